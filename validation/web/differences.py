"""Old beside new, above a document or a run. It is derived from the records, so the oldest have it too."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from validation.change.weakenings import weakenings
from validation.documents.content import revisions
from validation.ledger.records import Records
from validation.ledger.state import Document, Run
from validation.schema.content import Section
from validation.schema.errors import DamagedError, InputError
from validation.verifier.releases.release import Release, changes_in


@dataclass(frozen=True)
class ShownDifferences:
    weakenings: list[str] = field(default_factory=list)  # loosened limits and removed tests
    sections: list[Section] = field(default_factory=list)
    absent: str = ""  # why they cannot be shown


def _not_shown(cause: Exception) -> ShownDifferences:
    return ShownDifferences(absent=f"This cannot be compared with earlier versions here. {cause}")


def of_run(records: Records, run: Run) -> ShownDifferences:
    try:
        return ShownDifferences(weakenings(records, [run]))
    except (InputError, DamagedError) as cause:
        return _not_shown(cause)


def of_document(records: Records, document: Document, runs: Sequence[Run], printed: str) -> ShownDifferences:
    """`runs` are those that it relies on. A weakening that it has `printed` itself is not said twice."""
    event, then = document.event, replace(records, seen=document.entry.past)
    try:
        sections = list(filter(None, [revisions.revision_section(records, document)]))
        if event.kind == "change" and event.path != "proposed":
            sections = _protocols_of_change(records, document)
        sentences = weakenings(then, runs, event.targets[0] if event.kind == "summary" else None)
    except (InputError, DamagedError) as cause:
        return _not_shown(cause)
    return ShownDifferences([each for each in sentences if each not in printed], sections)


def _protocols_of_change(records: Records, change: Document) -> list[Section]:
    view = records.view
    sources = {each.fact: each.after for each in changes_in(records, change.entry)}
    revised = {
        name: records.specification(version)
        for name, versions in view.of_kind("protocol").items()
        for version in versions
        if version.event.source == sources.get(f"protocol.{name}")
    }
    release = Release(records, view.basis(change)[0], change.event.targets[0])
    return revisions.since_release(release, list(revised.values()))
