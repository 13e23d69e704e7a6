"""Why an open item cannot be signed, though the rules would admit the signature. It can be rejected."""

from collections.abc import Iterator
from itertools import chain

from validation.ledger.events import WithdrawalProposed
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.rules import signatures
from validation.ledger.state import RELEASES, Document, SignableItem, View, summary_id
from validation.schema.results import Verdict
from validation.schema.system import applies_to
from validation.verifier.releases import gate
from validation.verifier.releases.gate import SUMMARISE, ReleaseBlocker
from validation.verifier.releases.release import Release, changes_in
from validation.verifier.verify import recomputed


def signing_blocker(records: Records, item: SignableItem) -> ReleaseBlocker | None:
    """A request lacks what is held outside Git. Its reply is recomputed when it is imported."""
    blockers = chain(
        _dropped_steps(records, item),
        _overtaken(records.view, item),
        _of_rejected_change(records, item),
        unsound(records, item),
        _against_release(records, item),
    )
    for blocker in blockers:
        if blocker.state != "unseen" or not records.is_request:
            return blocker
    return None


def unsound(records: Records, item: SignableItem) -> Iterator[ReleaseBlocker]:
    """Recomputes every verdict that a document states."""
    # A broken copy of this tool must be able to sign that it failed its self-test.
    if not isinstance(item, Document) or (item.event.kind, item.event.outcome) == ("note", Verdict.FAIL):
        return
    view, event = records.view, item.event
    names = [name for report in view.basis(item) for name in report.event.basis] or event.basis
    runs = [view.state.runs[name] for name in names if name in view.state.runs]
    if event.kind != "change":
        yield from gate.recompute_runs(records, runs, relied_on=event.kind != "deviation")
        yield from gate.recompute_runs(records, (view.state.runs[name] for name in event.retests))
    if item.entry.hash not in records.sound:
        checked = recomputed(records, [item.entry])
        remarks = [*checked.problems, *checked.overturned]
        yield from (ReleaseBlocker.damage(remark, item.entry) for remark in remarks)
        yield from (ReleaseBlocker(str(remark), "", item.entry, "unseen") for remark in checked.unseen)
        checked.remember_if_clean(item.entry)


def _against_release(records: Records, item: SignableItem) -> Iterator[ReleaseBlocker]:
    if isinstance(item, Document) and item.event.kind in RELEASES and item.event.released:
        for target in item.event.targets:
            yield from gate.release_blockers(Release(records, item, target))


def lapsed(view: View, item: SignableItem) -> str | None:
    """Why an item is open no longer."""
    if why := signatures.closed(view, item):
        return why
    if isinstance(item, Document) and item.event.kind == "deviation":
        for run in (view.state.runs[name] for name in item.event.basis if name in view.state.runs):
            if (other := view.deviation(run)) and view.approval(other):
                return f"{view.label(other)} has closed {view.deviation_label(run)} already"
    if (summary := summary_of_matrix(view, item)) and not view.approval(summary):
        rejected = (
            each for each in (summary, *view.basis(summary), *view.cited(summary)) if view.rejected(each)
        )
        if document := next(rejected, None):
            return f"it goes with {view.label(summary)}, and {view.label(document)} was rejected"
    return None


def summary_of_matrix(view: View, item: SignableItem) -> Document | None:
    """The summary that a traceability matrix was written with."""
    if not isinstance(item, Document) or item.event.kind != "extract" or not item.event.targets:
        return None
    return View(view.state, item.entry.past).document(summary_id(item.event.targets[0]))


def rejected_change_of(
    records: Records, protocol: str, source: str | None, written: LedgerEntry | None = None
) -> Document | None:
    """The rejected change that this revision of a protocol belongs to, unless it was submitted again."""
    view = records.view

    def includes(change: Document) -> bool:
        return any(
            (c.fact, c.after) == (f"protocol.{protocol}", source) for c in changes_in(records, change.entry)
        )

    for versions in view.of_kind("change").values():
        for number, change in enumerate(versions):
            if change.event.path == "proposed" or not view.rejected(change) or not includes(change):
                continue
            later = versions[number + 1 :]
            # Once the change was undone, the same revision may be wanted for another reason.
            is_earlier = not later or (written is not None and written.within(later[0].entry.past))
            if is_earlier and not any(map(includes, later)):
                return change
    return None


def _of_rejected_change(records: Records, item: SignableItem) -> Iterator[ReleaseBlocker]:
    if not isinstance(item, Document) or item.event.kind != "protocol":
        return
    if change := rejected_change_of(records, item.event.id, item.event.source, item.entry):
        why = f"It belongs to the change {records.view.label(change)}, which was rejected."
        yield ReleaseBlocker(why, "requalify", item.entry)


def _overtaken(view: View, item: SignableItem) -> Iterator[ReleaseBlocker]:
    for document in signatures.unapproved_basis(view, item):
        if why := lapsed(view, document):
            command = "deviation" if document.event.kind == "deviation" else SUMMARISE
            why = f"It rests on {view.label(document)}, but {why}. An engineer must draft it again."
            yield ReleaseBlocker(why, command, item.entry)


def _dropped_steps(records: Records, item: SignableItem) -> Iterator[ReleaseBlocker]:
    """A protocol must not leave a target and take a failed manual step along."""
    view, event = records.view, item.entry.event
    if isinstance(item, Document) and item.event.kind == "protocol":
        name = item.event.id
    elif isinstance(event, WithdrawalProposed):
        name = event.protocol
    else:
        return
    in_force = view.approved(name)
    for target in (target for own, target in view.state.performed if own == name):
        stays = isinstance(item, Document) and applies_to(item.event.targets, target)
        if in_force and applies_to(in_force.event.targets, target) and not stays:
            for step in gate.failed_steps(view, name, target):
                why = (
                    f"{step.actor} signed a step of {name} on {target} as not as expected. "
                    "Run the approved version first, so that this becomes a deviation."
                )
                yield ReleaseBlocker(why, f"run {name}", step)
