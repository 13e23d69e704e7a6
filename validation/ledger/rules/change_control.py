"""Status checks and manual steps."""

from validation.ledger.events import Performed, StatusChecked
from validation.ledger.graph import LedgerEntry
from validation.ledger.rules.people import require
from validation.ledger.state import Document, Person, View
from validation.schema.errors import RefusedError


def check(view: View, entry: LedgerEntry, event: StatusChecked) -> None:
    release = view.state.items.get(event.release)
    if not isinstance(release, Document) or event.target not in (release.rests_on or release.event.targets):
        raise RefusedError("The status check names no release of its target.")
    if not entry.evidence("changes"):
        raise RefusedError("The entry names no changes.")
    view.state.checks.setdefault((event.release, event.target), []).append(entry)


def perform(view: View, entry: LedgerEntry, event: Performed, actor: Person) -> None:
    require(actor, ["engineer", "qa", "reviewer"], "carry out a manual step")
    if "automation" in actor.roles:
        raise RefusedError(
            "A manual step is carried out by a person, not by automation. Name that person with --as."
        )
    protocol = view.state.items.get(event.protocol)
    if not isinstance(protocol, Document) or protocol not in (
        view.approved(protocol.event.id),
        view.repinned(protocol.event.id, event.target),
    ):
        raise RefusedError(
            "A manual step belongs to a protocol that is approved and in force. This one's is not: "
            "see `qualify pending`."
        )
    view.state.performed.setdefault((protocol.event.id, event.target), []).append(entry)
