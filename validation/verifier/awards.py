"""`verify` for studies: an award is computed again from the study and the runs as they stood."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from validation.judging.verdicts import MALFORMED
from validation.ledger.documents.award import outdated
from validation.ledger.records import Finding, Records
from validation.ledger.state import Document, View
from validation.schema.base import sha256
from validation.schema.errors import DamagedError
from validation.selection import award_document, plan_document
from validation.selection.award import Award
from validation.selection.decision import basis_of, decide, versions_of
from validation.selection.study import RegisteredStudy
from validation.verifier import foreign_packages
from validation.verifier.study_tables import misprints

_WORDING = ("why", "label")


def _differences(was: Any, now: Any, place: str) -> Iterator[str]:
    """Another machine's NumPy may differ in the last digits."""
    if isinstance(was, dict) and isinstance(now, dict) and was.keys() == now.keys():
        for key in (key for key in was if key not in _WORDING or isinstance(was[key], dict)):
            yield from _differences(was[key], now[key], f"{place}.{key}")
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for number, pair in enumerate(zip(was, now, strict=True)):
            yield from _differences(pair[0], pair[1], f"{place}[{number}]")
    elif was != now and not (
        isinstance(was, float) and isinstance(now, float) and math.isclose(was, now, rel_tol=1e-6)
    ):
        yield f"{place} is recorded as {str(was)[:60]}, but the study and its runs give {str(now)[:60]}."


def check_award(
    records: Records, document: Document, open_package: foreign_packages.OpenPackage
) -> Iterator[str]:
    earlier = [
        d for d in records.view.state.documents[document.event.id] if d.entry.index < document.entry.index
    ]
    then, event = replace(records, seen=document.entry.past), document.event
    opened = foreign_packages.all_opened(
        kept := foreign_packages.kept_in(records, document.entry), open_package
    )
    for before in (d for d in earlier[-1:] if then.view.counts(d.entry)):
        for root, older in foreign_packages.all_opened(
            foreign_packages.kept_in(records, before.entry), open_package
        ).items():
            if not foreign_packages.extends(opened.get(root), older):
                yield f"It leaves out entries of a package that {records.view.label(before)} had."
    versions = versions_of(then, records.view.cited(document)[0].event.id)
    try:
        award, stored = decide(then, versions, opened), records.parsed(document.entry, "award", Award)
        content = records.evidence(document.entry, "content")
        printed = dict(json.loads(content)["facts"]).get("Winner")
    except MALFORMED as cause:
        raise DamagedError(f"Its study or its content is malformed: {cause!r}.") from cause
    ranking = award.rankings[-1]
    if event.basis != basis_of(then, versions):
        yield "It does not name every run of its candidates."
    if event.outcome != ranking.outcome:
        yield f"It is recorded as {event.outcome}, but the study and its runs give {ranking.outcome}."
    if printed != (ranking.winner or "None"):
        yield f"It prints {printed} as the winner, but the study and its runs give {ranking.winner}."
    differences = _differences(stored.model_dump(mode="json"), award.model_dump(mode="json"), "award")
    if difference := next(differences, None):
        yield difference
        return
    # From the stored figures, which round as they did. The rest of the context is only in prose.
    context = award_document.AwardContext(
        versions, {root: sha256(data) for root, data in kept.items()}, 0, (), ()
    )
    yield from misprints(content, award_document.report(stored, context))


def check_study(records: Records, document: Document) -> Iterator[str]:
    view, entry = replace(records, seen=document.entry.past).view, document.entry
    versions = (d.entry for d in view.state.documents[document.event.id] if d.entry.index < entry.index)
    if any(all(d.evidence(role) == entry.evidence(role) for role in ("study", "content")) for d in versions):
        return  # it was issued again, with what was checked then
    before = view.approved(document.event.id)
    previous = records.parsed(before.entry, "study", RegisteredStudy) if before else None
    due = plan_document.plan(records.parsed(entry, "study", RegisteredStudy), previous)
    yield from misprints(records.evidence(entry, "content"), due)


def superseded_awards(view: View) -> Iterator[Finding]:
    for name in view.of_kind("award"):
        if (signed := view.approved(name)) and (why := outdated(view, signed)):
            yield Finding("superseded", view.label(signed), f"{why}. Score it again.")
