"""What each version of a document revised. It is derived from the records, so the oldest have it too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from validation.change.differences import Difference, between_protocols, between_rules, between_sections
from validation.ledger.records import Records
from validation.ledger.state import RULES, Document, View
from validation.schema.change_rules import ChangeRules
from validation.schema.content import DocumentContent, Section

HEADING = "What this version changes"  # of the section that prints a revision, which is no part of the next
_known: dict[tuple[str, str], list[Difference]] = {}  # by the two entries, since a search reads them all


@dataclass(frozen=True)
class Revision:
    earlier: Document
    differences: Sequence[Difference]


def version_before(view: View, name: str) -> Document | None:
    """What a new version is set beside: the last that was approved or, failing that, the last."""
    versions = list(view.counted(view.state.documents.get(name, ())))[::-1]
    return next(filter(view.approval, versions), None) or next(iter(versions), None)


def text_before(view: View, name: str, *, holds_rules: bool) -> Document | None:
    """The change rules may have moved between the plan and a document of their own."""
    own, rules = version_before(view, name), view.rules() if holds_rules else None
    return (rules or own) if name == RULES else (own or rules)


def _sections(content: DocumentContent) -> list[Section]:
    return [section for section in content.sections if section.title != HEADING]


def _content(records: Records, document: Document) -> DocumentContent:
    return TypeAdapter(DocumentContent).validate_json(records.evidence(document.entry, "content"))


def _rules(records: Records, document: Document) -> ChangeRules | None:
    return records.parsed(document.entry, "rules", ChangeRules) if document.entry.evidence("rules") else None


def against_text(
    records: Records, name: str, earlier: Document, content: DocumentContent, rules: ChangeRules | None
) -> list[Difference]:
    """Of the change rules, or of a plan, which may hold them. `records` stand as before it."""
    old_rules = _rules(records, records.view.rules() or earlier)
    of_rules = between_rules(old_rules, rules) if old_rules and rules else []
    if RULES in (name, earlier.event.id):
        return of_rules
    printed = between_sections(_sections(_content(records, earlier)), _sections(content))
    told = tuple(f": {each.subject.removeprefix('Rule ')}" for each in of_rules)
    return of_rules + [each for each in printed if not each.subject.endswith(told)]


def between(records: Records, old: Document, new: Document) -> list[Difference]:
    key = old.entry.hash, new.entry.hash
    if key not in _known:
        if new.event.kind == "protocol":
            _known[key] = between_protocols(records.specification(old), records.specification(new))
        else:
            then = replace(records, seen=new.entry.past)
            _known[key] = against_text(then, new.event.id, old, _content(records, new), _rules(records, new))
    return _known[key]


def revision_of(records: Records, document: Document) -> Revision | None:
    """Of a protocol, the change rules or a plan. Raises as reading their evidence does."""
    then = View(records.ledger.state, document.entry.past)
    earlier = text_before(then, document.event.id, holds_rules=bool(document.entry.evidence("rules")))
    if earlier is None or document.event.kind not in ("protocol", "rules", "plan"):
        return None
    return Revision(earlier, between(records, earlier, document))
