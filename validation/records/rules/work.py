"""Documents and runs: approval before execution, and outcomes that follow from their basis."""

from validation.model.errors import RefusedError
from validation.model.results import Verdict
from validation.model.system import applies_to, fleet_of
from validation.records.events import Issued, Rendered, RunEnded, RunStarted, WithdrawalProposed
from validation.records.graph import Node
from validation.records.rules import control, fleet, studies
from validation.records.rules.people import require
from validation.records.state import (
    Document,
    Ending,
    Item,
    Person,
    Run,
    View,
    name_key,
    report_id,
    summary_id,
)

_EVIDENCE = {
    "protocol": ["specification"],
    "summary": ["requirements", "inventory", "surroundings"],
    "note": ["specification", "inventory", "observations", "results", "note"],
    "rules": ["rules"],
    "change": ["assessment"],
    "fleet": ["requirements", "roster"],
    "study": ["study"],
    "award": ["award", "content"],
}


def _require_evidence(node: Node, *roles: str) -> None:
    if missing := [role for role in roles if not node.evidence(role)]:
        raise RefusedError(f"The entry names no {missing[0]}.")


def render(view: View, node: Node, event: Rendered, actor: Person) -> None:
    require(actor, sorted({"engineer", *view.policy.needs(event.kind)[0].by}), f"write a {event.kind}")
    _require_evidence(node, "rendered", *_EVIDENCE.get(event.kind, ()))
    versions = view.state.documents.get(event.id, [])
    if versions and versions[0].event.kind != event.kind:
        raise RefusedError(f"{event.id} is already the ID of a {versions[0].event.kind}. Choose another.")
    makers, rests_on = {name_key(actor.name)}, {}
    if event.kind == "report":
        makers |= _executors(_check_report(view, node, event))
    elif event.kind == "summary":
        makers = makers.union(*(_executors(run) for run in _check_summary(view, node, event)))
    elif event.kind == "change":
        control.check_change(view, node, event)
    elif event.kind == "deviation":
        makers |= control.check_deviation(view, event)
    elif event.kind == "award":
        makers = makers.union(*map(_executors, studies.check_award(view, node, event)))
    elif event.kind == "fleet":
        rests_on = fleet.check_fleet(view, node, event)
        makers = makers.union(*(_executors(run) for runs in rests_on.values() for run in runs))
    document = view.state.items[node.hash] = Document(node, frozenset(makers), rests_on=rests_on)
    for name in (*rests_on, *{str(fleet_of(target)) for target in rests_on}):
        view.state.fleets.setdefault(name, []).append(document)
    for name in event.basis if event.kind in ("change", "deviation") else ():
        view.state.about.setdefault(name, []).append(document)
    view.state.documents.setdefault(event.id, versions).append(document)


def _executors(run: Run) -> set[str]:
    return {name_key(node.actor) for node in (run.node, *run.performed)}


def _check_report(view: View, node: Node, event: Rendered) -> Run:
    run = view.state.runs.get(event.basis[0]) if len(event.basis) == 1 else None
    ending = view.ending(run) if run else None
    if not run or not ending or ending.node.hash != event.basis[0]:
        raise RefusedError("A report rests on one ended run that counts.")
    target = run.event.target
    if (event.id, event.targets) != (report_id(run.protocol.event.id, target), (target,)):
        raise RefusedError("The report is not named after its protocol and target.")
    if event.outcome != ending.event.outcome:
        raise RefusedError(
            f"The report says {event.outcome}, but its run's outcome is {ending.event.outcome}."
        )
    node.rely_on(ending.node)
    return run


def _check_summary(view: View, node: Node, event: Rendered) -> list[Run]:
    if len(event.targets) != 1 or event.id != summary_id(event.targets[0]):
        raise RefusedError("The summary is not named after its target.")
    items = [view.state.items.get(name) for name in event.basis]
    reports = [
        i for i in items if isinstance(i, Document) and i.event.kind == "report" and view.counts(i.node)
    ]
    runs = [view.run_of(report) for report in reports]
    protocols = view.protocols(event.targets[0])
    latest = [view.last_run(protocol.event.id, event.targets[0]) for protocol in protocols]
    # Neither a failing protocol nor a failing run can be left out.
    whole = view.state.partial or (
        runs == latest and all(map(Document.tests_as, protocols, (run.protocol for run in runs)))
    )
    if not runs or len(reports) != len(items) or not whole:
        raise RefusedError("A summary rests on the latest run of every approved protocol.")
    if event.outcome == Verdict.PASS and any(report.event.outcome != Verdict.PASS for report in reports):
        raise RefusedError("The summary says pass, but one of its reports does not.")
    control.check_release(view, node, event, reports)
    node.rely_on(*(report.node for report in reports))
    return runs


def issue(view: View, node: Node, event: Issued) -> None:
    signature = view.state.signatures.get(event.signature)
    document = view.state.items[signature.event.item] if signature else None
    if not signature or not view.counts(signature.node) or not isinstance(document, Document):
        raise RefusedError("The issued file names no signature of a document.")
    if not signature.completes or sum(name.startswith("documents/") for name in node.subjects) != 1:
        raise RefusedError("Only a fully signed document is issued, as one file.")
    node.rely_on(signature.node)
    document.issues.append(node)


def withdraw(view: View, node: Node, event: WithdrawalProposed, actor: Person) -> None:
    require(actor, view.policy.signatures["protocol"][0].by, "withdraw a protocol")
    protocol = view.approved(event.protocol)
    if not protocol or protocol.event.kind != "protocol":
        raise RefusedError(f"{event.protocol} is not an approved protocol.")
    item = view.state.items[node.hash] = Item(node, frozenset({name_key(actor.name)}))
    view.state.withdrawals.setdefault(event.protocol, []).append(item)


def start(view: View, node: Node, event: RunStarted, actor: Person) -> None:
    require(actor, view.policy.signatures["report"][0].by, "execute a protocol")
    protocol = view.state.items.get(event.protocol)
    if not isinstance(protocol, Document) or protocol.event.kind != "protocol":
        raise RefusedError("The run names no protocol.")
    approval = view.approval(protocol)
    if not approval or view.approved(protocol.event.id) is not protocol:
        raise RefusedError(
            f"{view.label(protocol)} was not approved before the run, or was no longer in force."
        )
    if not applies_to(protocol.event.targets, event.target):
        raise RefusedError(f"{view.label(protocol)} is not for the target {event.target}.")
    if protocol.event.across != bool(event.nodes) or any(fleet_of(n) != event.target for n in event.nodes):
        raise RefusedError(f"{view.label(protocol)} runs across nodes exactly if it says so, in one fleet.")
    if retirement := view.retired(event.target):
        raise RefusedError(f"{event.target} was retired by {view.label(retirement)}. Name it anew to use it.")
    if event.change and not view.state.partial:
        change = view.open_change(event.target)
        if not change or change.node.hash != event.change or view.rejected(change):
            raise RefusedError("The run names no open change of its target.")
        if change.event.path not in control.PRE_APPROVED and not view.approval(change):
            raise RefusedError(f"{view.label(change)} was not approved before the run.")
    node.rely_on(approval.node)
    performed = view.performed(protocol, event.target)
    run = view.state.runs[node.hash] = Run(node, event, protocol, approval, performed)
    for target in (event.target, *event.nodes):
        view.state.attempts.setdefault((protocol.event.id, target), []).append(run)


def end(view: View, node: Node, event: RunEnded, actor: Person) -> None:
    run = view.state.runs.get(event.run)
    if not run or run.node.hash != event.run or not run.node.within(view.seen):
        raise RefusedError("The run was never recorded as started.")
    if any(ending.node.within(view.seen) for ending in run.endings):
        raise RefusedError(f"{view.label(run)} has already ended.")
    if event.outcome != "aborted" and name_key(run.node.actor) != name_key(actor.name):
        raise RefusedError(f"Only {run.node.actor}, who started {view.label(run)}, can complete it.")
    _require_evidence(node, "inventory", "observations", "results")
    if event.nodes:
        _require_evidence(node, "members")
    if not set(event.nodes) <= set(run.event.nodes):
        raise RefusedError(f"{view.label(run)} was not started for these nodes.")
    if event.carried and not view.state.partial:
        before = View(view.state, run.node.past)
        release = before.release(run.event.target) if run.event.change else None
        reports, approval = (view.basis(release), before.approval(release)) if release else ([], None)
        if not approval or all(report.event.basis != (event.carried_from,) for report in reports):
            raise RefusedError("Results are carried only under a change, from a run of the last release.")
        node.rely_on(approval.node, embed=False)
    node.rely_on(run.node)
    if not run.endings and (
        event.failed or event.concern or event.outcome in (Verdict.FAIL, Verdict.INCONCLUSIVE)
    ):
        for target in (run.event.target, *event.nodes):
            view.state.deviating.setdefault(target, []).append(run)
    run.endings.append(Ending(node, event))
    view.state.runs[node.hash] = run
