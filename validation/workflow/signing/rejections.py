"""What was rejected and is still unanswered, by whom and why, and who acts next."""

from dataclasses import dataclass
from datetime import timedelta

from validation.ledger import clock
from validation.ledger.events import KeyRequested
from validation.ledger.state import Document, SignableItem, Signature, View
from validation.ooxml.text import moment
from validation.verifier.releases.gate import SUMMARISE

SHOWN_FOR = timedelta(days=30)  # a rejected request, which needs no answer
_UNDO_OR_RESUBMIT = "undo the change, or give a reason to submit it again"


@dataclass(frozen=True)
class NextAction:
    people: tuple[str, ...]  # any one of them
    what: str  # follows "You must" or a name and "must"
    command: str = ""  # of `qualify`
    optional: bool = False

    def sentence(self, reader: str | None = None) -> str:
        who = "You" if reader in self.people else " or ".join(self.people) or "An engineer"
        return f"{who} {'may' if self.optional else 'must'} {self.what}."

    def __str__(self) -> str:
        return f"{self.sentence()} To go on: qualify {self.command}" if self.command else self.sentence()


@dataclass(frozen=True)
class Rejection:
    item: SignableItem
    label: str
    signature: Signature
    next: NextAction

    @property
    def reason(self) -> str:
        event = self.signature.event
        more_tests = f"More tests are wanted: {', '.join(event.repeat)}." if event.repeat else ""
        return f"{more_tests} {event.comment}".strip()

    def __str__(self) -> str:
        by, when = self.signature.by, moment(self.signature.entry.time)
        return f'{self.label} was rejected by {by} at {when}: "{self.reason}"\n{self.next}'


def engineers(view: View) -> tuple[str, ...]:
    return tuple(person.name for person in view.people() if "engineer" in person.roles)


def rejection_of(view: View, item: SignableItem) -> Rejection | None:
    if not view.rejected(item):
        return None
    return Rejection(item, view.label(item), view.signatures(item)[-1], _next_action(view, item))


def unanswered(view: View) -> list[Rejection]:
    """Newest first."""
    signatures = (each for each in view.state.signatures.values() if each.event.meaning == "rejected")
    items = dict.fromkeys(view.state.items[each.event.item] for each in view.counted(signatures))
    rejections = (rejection_of(view, item) for item in reversed(items))
    return [each for each in rejections if each and not _is_answered(view, each)]


def _is_answered(view: View, rejection: Rejection) -> bool:
    item, signed = rejection.item, rejection.signature.entry
    if rejection.next.optional and clock.moment(clock.now()) - clock.moment(signed.time) > SHOWN_FOR:
        return True
    if not isinstance(item, Document):
        return any(
            _asks_the_same(item, other) and signed.within(other.entry.past)
            for other in view.state.items.values()
        )
    if view.document(item.event.id) is not item:
        return True
    if item.event.kind == "deviation":
        return all(view.deviation(view.state.runs[name]) for name in item.event.basis)
    # Whoever approved a later release did so with this rejection in the records.
    releases = [view.release(target) for target in item.event.targets or view.targets()]
    return bool(releases) and all(release and signed.within(release.entry.past) for release in releases)


def _asks_the_same(item: SignableItem, other: SignableItem) -> bool:
    return (other.entry.actor, other.entry.event.type) == (item.entry.actor, item.entry.event.type)


def _next_action(view: View, item: SignableItem) -> NextAction:
    asker = (item.entry.actor,)
    if isinstance(item.entry.event, KeyRequested):
        return NextAction(asker, "ask to be enrolled again, with a new key", optional=True)
    if not isinstance(item, Document):
        return NextAction(asker, "ask again. Until then, all stays as it was", optional=True)
    if item.event.path == "proposed":
        return NextAction(asker, "request it again. Until then, the change must not be made", optional=True)
    return NextAction(engineers(view), *_answer_to(view, item))


def _answer_to(view: View, document: Document) -> tuple[str, str]:
    """What an engineer does about a rejected document, and the command."""
    event, name = document.event, document.event.id
    target = next(iter(event.targets), "")
    on_target = f" --target {target}" if len(view.targets()) > 1 else ""
    match event.kind:
        case "protocol" | "plan" | "rules" | "study":
            what = "correct what it is drawn from, and submit the next version"
            if in_force := view.approved(name):
                what += f". Until that is approved, {view.label(in_force)} stays in force"
            return what, f"sign {name}"
        case "change":
            return _UNDO_OR_RESUBMIT, f"requalify --reason TEXT{on_target}"
        case "deviation":
            return "investigate further, and write the report again", "deviation"
        case "summary" if view.signatures(document)[-1].event.repeat:
            return "run those tests, which drafts the record's next version", f"requalify{on_target}"
        case "summary" if document.is_record:
            return _UNDO_OR_RESUBMIT, f"requalify --reason TEXT{on_target}"
        case "summary" if view.open_change(target):
            return "do what the reason asks, and requalify again", f"requalify{on_target}"
        case "summary":
            return "do what the reason asks, and draft the summary again", SUMMARISE + on_target
        case "fleet":
            fleet = name.removeprefix("FLEET-")
            return "do what the reason asks, and draft the report again", f"{SUMMARISE} --target {fleet}"
        case "report":
            protocol = view.run_of(document).protocol.event.id
            what = f"run {protocol} again if its results are in doubt, and then draft the summary anew"
            return f"{what}. That writes the report's next version too", SUMMARISE + on_target
        case "review":
            return "write the review again", f"review --conclusion TEXT{on_target}"
        case "retirement" | "award" | "note" | "extract":
            return "do what the reason asks, and draft it again", ""
