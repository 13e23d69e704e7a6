"""Runs: approval before execution, and one end for each start."""

from validation.ledger.documents.change import holds_up_tests
from validation.ledger.events import RunEnded, RunStarted
from validation.ledger.graph import LedgerEntry
from validation.ledger.rules.people import require
from validation.ledger.state import (
    Document,
    Person,
    Run,
    RunEnd,
    View,
    name_key,
)
from validation.schema.errors import RefusedError
from validation.schema.results import Verdict
from validation.schema.system import applies_to, fleet_of


def start(view: View, entry: LedgerEntry, event: RunStarted, actor: Person) -> None:
    require(actor, view.policy.signatures["report"][0].by, "execute a protocol")
    protocol = view.state.items.get(event.protocol)
    if not isinstance(protocol, Document) or protocol.event.kind != "protocol":
        raise RefusedError("The run names no protocol.")
    name, approval = protocol.event.id, view.approval(view.as_signed(protocol))
    in_force = protocol in (view.approved(name), view.repinned(name, event.target))
    # A Word file does not carry the earlier records that accepted a pin: there would be no end to them.
    if not approval or not (in_force or (protocol.is_part and view.state.partial)):
        raise RefusedError(
            f"{view.label(protocol)} was not approved before the run, or was no longer in force. "
            "See `qualify pending`."
        )
    if event.production and (event.change or event.nodes or fleet_of(event.target)):
        raise RefusedError("A check of production is of a whole target, and belongs to no change.")
    if not applies_to(protocol.event.targets, event.target):
        raise RefusedError(
            f"{view.label(protocol)} is not for the target {event.target}. Name another with --target."
        )
    if protocol.event.across != bool(event.nodes) or any(fleet_of(n) != event.target for n in event.nodes):
        raise RefusedError(
            f"{view.label(protocol)} and its run disagree on whether it runs across nodes, or the nodes are "
            "not of one fleet."
        )
    if retirement := view.retired(event.target):
        raise RefusedError(f"{event.target} was retired by {view.label(retirement)}. Name it anew to use it.")
    if event.change and not view.state.partial:
        change = view.open_change(event.target)
        if not change or change.entry.hash != event.change or view.rejected(change):
            raise RefusedError("The run names no open change of its target. Run `qualify requalify` again.")
        if holds_up_tests(view, change):
            raise RefusedError(
                f"{view.label(change)} was not approved before the run. See `qualify pending`."
            )
    entry.rely_on(approval.entry)
    if protocol.is_part:
        entry.rely_on(protocol.entry)
        if accepted := view.approval(protocol):
            entry.rely_on(accepted.entry, embed=False)
    if event.production:
        run = view.state.runs[entry.hash] = Run(entry, event, protocol, approval, [])
        view.state.production.setdefault(event.target, []).append(run)
        return
    performed = view.performed(protocol, event.target)
    run = view.state.runs[entry.hash] = Run(entry, event, protocol, approval, performed)
    for target in (event.target, *event.nodes):
        view.state.attempts.setdefault((protocol.event.id, target), []).append(run)


def end(view: View, entry: LedgerEntry, event: RunEnded, actor: Person) -> None:
    run = view.state.runs.get(event.run)
    if not run or run.entry.hash != event.run or not run.entry.within(view.seen):
        raise RefusedError("The run was never recorded as started.")
    if any(ending.entry.within(view.seen) for ending in run.endings):
        raise RefusedError(f"{view.label(run)} has already ended.")
    if event.outcome != "aborted" and name_key(run.entry.actor) != name_key(actor.name):
        raise RefusedError(f"Only {run.entry.actor}, who started {view.label(run)}, can complete it.")
    entry.require_evidence("inventory", "observations", "results")
    if event.nodes:
        entry.require_evidence("members")
    if not set(event.nodes) <= set(run.event.nodes):
        raise RefusedError(f"{view.label(run)} was not started for these nodes.")
    if event.carried and not view.state.partial:
        before = View(view.state, run.entry.past)
        release = before.release(run.event.target) if run.event.change else None
        reports, approval = (view.basis(release), before.approval(release)) if release else ([], None)
        sources = [report.event.basis[0] for report in reports]
        if release and release.is_record:
            sources = list(release.event.basis)
        if not approval or event.carried_from not in sources:
            raise RefusedError(
                "Results are carried only under a change, from a run of the last release. These are not: "
                "run `qualify requalify` again."
            )
        entry.rely_on(approval.entry, embed=False)
    entry.rely_on(run.entry)
    if run.event.production:
        # A log that is too short says nothing against the system. A drift concerns every node that serves.
        nodes = [node for node in view.state.fleets if fleet_of(node) == run.event.target]
        for target in (run.event.target, *nodes) if event.failed and not run.endings else ():
            view.state.deviating.setdefault(target, []).append(run)
    elif not run.endings and (
        event.failed or event.concern or event.outcome in (Verdict.FAIL, Verdict.INCONCLUSIVE)
    ):
        for target in (run.event.target, *event.nodes):
            view.state.deviating.setdefault(target, []).append(run)
    run.endings.append(RunEnd(entry, event))
    view.state.runs[entry.hash] = run
