"""Old beside new, as documents and pages show it."""

from collections.abc import Sequence
from dataclasses import replace

from validation.change.differences import Difference, between_protocols
from validation.change.revisions import HEADING, Revision, revision_of
from validation.change.weakenings import weakenings
from validation.documents.content.wording import Wording
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.schema.content import Section
from validation.schema.exhibits import Table
from validation.schema.protocol import FrozenProtocol
from validation.verifier.releases.release import Release

WORDS = Wording("revisions")
MOST_ROWS, MOST_POINTS = 60, 4


def table(differences: Sequence[Difference]) -> Table:
    rows = [(each.subject, each.old, each.new, each.effect.capitalize()) for each in differences[:MOST_ROWS]]
    return WORDS.table("differences", rows, more=len(differences) - MOST_ROWS)


def section(view: View, revision: Revision, author: str, reason: str) -> Section:
    earlier, approved = view.label(revision.earlier), bool(view.approval(revision.earlier))
    text = [WORDS.text("revision.text", earlier=earlier, approved=approved, author=author, reason=reason)]
    if not revision.differences:
        return Section(HEADING, [*text, WORDS.text("revision.same")])
    return Section(HEADING, text, [table(revision.differences)])


def revision_section(records: Records, document: Document) -> Section | None:
    """Of a version that is recorded, whether or not its own file has one."""
    if not (revision := revision_of(records, document)):
        return None
    return section(records.view, revision, document.entry.actor, document.event.reason)


def since_release(release: Release, protocols: Sequence[FrozenProtocol]) -> list[Section]:
    """For an assessment or a summary: each protocol beside the version that was released."""
    tables = []
    for protocol in protocols:
        tested = release.tested.get(protocol.id)
        if tested and (differences := between_protocols(tested.specification, protocol)):
            version = release.records.view.version(tested.run.protocol)
            caption = WORDS.text("protocols.caption", protocol=protocol.id, version=version)
            tables.append(replace(table(differences), caption=caption))
    return [Section(WORDS.text("protocols.title"), exhibits=tables)] if tables else []


def fitted(points: Sequence[str], most: int = MOST_POINTS) -> list[str]:
    """As many as a first page has room for."""
    if len(points) <= most:
        return list(points)
    return [*points[:most], WORDS.text("more", count=len(points) - most)]


def first_page(records: Records, runs: Sequence[Run], target: str | None = None) -> list[str]:
    return fitted(weakenings(records, runs, target))
