"""What leaves the records valid, but an inspector should be told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from validation.ledger.records import Finding
from validation.ledger.state import RECOVERY, Document, Run, View


def labels(view: View) -> dict[str, list[Run | Document]]:
    by_label: dict[str, list[Run | Document]] = defaultdict(list)
    groups: list[Sequence[Run | Document]] = [view.state.all_runs(), *view.state.documents.values()]
    for thing in chain.from_iterable(groups):
        by_label[view.label(thing)].append(thing)
    return by_label


def clashes(view: View) -> list[list[Run | Document]]:
    """Runs or document versions that share a label, the earliest first."""
    return [
        sorted(group, key=lambda thing: thing.entry.index)
        for group in labels(view).values()
        if len(group) > 1
    ]


def loose_ends(view: View) -> Iterator[Finding]:
    """Findings: what is valid, but what an inspector should be told."""
    state = view.state
    for entry in state.graph.entries:
        if view.overruled and not view.counts(entry):
            message = (
                "It does not count: a parallel rejection or revocation overruled it, or what it rests on."
            )
            yield Finding("overruled", entry.path, message)
        if entry.actor == RECOVERY:
            yield Finding("recovery_key", entry.path, "It was signed with the recovery key, not by a person.")
    for run in state.all_runs():
        if not run.endings:
            yield Finding(
                "unended_run", view.label(run), "No end is recorded: it was aborted, or is still running."
            )
    for signature in state.signatures.values():
        if not signature.event.independent:
            label = view.label(state.items[signature.event.item])
            yield Finding("not_independent", label, f"It was not independently {signature.event.meaning}.")
    for group in clashes(view):
        yield Finding(
            "clash", view.label(group[0]), "Two clones used this number. The next signing settles it."
        )
    unvouched = [
        person.name
        for history in state.people.values()
        for person in view.counted(history)
        if person.roles & view.policy.approvers and not View(state, person.entry.past).approvers_ever()
    ]
    if len(unvouched) > 1:
        message = (
            "Each was enrolled as the first approver, on parallel branches. The records cannot tell who was."
        )
        yield Finding("first_approvers", ", ".join(unvouched), message)
