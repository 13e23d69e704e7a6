"""Why an open item cannot be signed, though the rules would admit the signature. It can be rejected."""

from collections.abc import Iterator
from itertools import chain

from validation.change import gate
from validation.change.gate import SUMMARISE, Objection
from validation.change.release import Release
from validation.model.results import Verdict
from validation.model.system import applies_to
from validation.records.events import WithdrawalProposed
from validation.records.reading import Records
from validation.records.rules import control, signing
from validation.records.state import Document, Item, View
from validation.workflow.recomputing import recomputed


def objection_to(records: Records, item: Item) -> Objection | None:
    """A request lacks what is held outside Git. Its reply is recomputed when it is imported."""
    found = (*_dropped_steps(records, item), *_overtaken(records.view, item))
    for objection in found or chain(unsound(records, item), _against_release(records, item)):
        if objection.state != "unseen" or not records.is_request:
            return objection
    return None


def unsound(records: Records, item: Item) -> Iterator[Objection]:
    """Recomputes every verdict that a document states."""
    # A broken copy of this tool must be able to sign that it failed its self-test.
    if not isinstance(item, Document) or (item.event.kind, item.event.outcome) == ("note", Verdict.FAIL):
        return
    view, event = records.view, item.event
    names = [name for report in view.basis(item) for name in report.event.basis] or event.basis
    runs = [view.state.runs[name] for name in names if name in view.state.runs]
    if event.kind != "change":
        yield from gate.doubts(records, runs, relied_on=event.kind != "deviation")
        yield from gate.doubts(records, (view.state.runs[name] for name in event.retests))
    if item.node.hash not in records.sound:
        found = recomputed(records, [item.node])
        remarks = [*found.problems, *found.overturned]
        yield from (Objection(str(remark), "verify", item.node) for remark in remarks)
        yield from (Objection(str(remark), "", item.node, "unseen") for remark in found.unseen)
        if not (remarks or found.unseen):
            records.sound.add(item.node.hash)


def _against_release(records: Records, item: Item) -> Iterator[Objection]:
    if isinstance(item, Document) and item.event.kind in control.RELEASES and item.event.released:
        for target in item.event.targets:
            yield from gate.objections(Release(records, item, target))


def lapsed(view: View, item: Item) -> str | None:
    """Why an item is open no longer."""
    if why := signing.closed(view, item):
        return why
    if isinstance(item, Document) and item.event.kind == "deviation":
        for run in (view.state.runs[name] for name in item.event.basis if name in view.state.runs):
            if (other := view.deviation(run)) and view.approval(other):
                return f"{view.label(other)} has closed {view.deviation_label(run)} already"
    return None


def _overtaken(view: View, item: Item) -> Iterator[Objection]:
    for document in signing.unapproved_basis(view, item):
        if why := lapsed(view, document):
            command = "deviation" if document.event.kind == "deviation" else SUMMARISE
            yield Objection(f"It rests on {view.label(document)}, but {why}.", command, item.node)


def _dropped_steps(records: Records, item: Item) -> Iterator[Objection]:
    """A protocol must not leave a target and take a failed manual step along."""
    view, event = records.view, item.node.event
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
                yield Objection(why, f"run {name}", step)
