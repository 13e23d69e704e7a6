"""Documents and runs: approval before execution, and outcomes that follow from their basis."""

from validation.model.errors import RefusedError
from validation.model.results import Verdict
from validation.records.events import Issued, Rendered, RunEnded, RunStarted, WithdrawalProposed
from validation.records.graph import Node
from validation.records.rules.people import require
from validation.records.state import Document, Ending, Item, Person, Run, View, name_key

_EVIDENCE = {"protocol": ["specification"], "report": [], "summary": ["requirements"]}


def report_id(protocol: str, target: str) -> str:
    return f"{protocol}-R-{target}"


def summary_id(target: str) -> str:
    return f"SUM-{target}"


def _require_evidence(node: Node, *roles: str) -> None:
    if missing := [role for role in roles if not node.evidence(role)]:
        raise RefusedError(f"The entry names no {missing[0]}.")


def render(view: View, node: Node, event: Rendered, actor: Person) -> None:
    require(actor, sorted({"engineer", *view.policy.signatures[event.kind][0].by}), f"write a {event.kind}")
    _require_evidence(node, "rendered", *_EVIDENCE[event.kind])
    versions = view.state.documents.get(event.id, [])
    if versions and versions[0].event.kind != event.kind:
        raise RefusedError(f"{event.id} is already the ID of a {versions[0].event.kind}. Choose another.")
    makers = {name_key(actor.name)}
    if event.kind == "report":
        makers.add(name_key(_check_report(view, node, event).node.actor))
    elif event.kind == "summary":
        makers |= {name_key(run.node.actor) for run in _check_summary(view, node, event)}
    document = view.state.items[node.hash] = Document(node, frozenset(makers))
    view.state.documents.setdefault(event.id, versions).append(document)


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
    if not runs or len(reports) != len(items) or runs != latest or [r.protocol for r in runs] != protocols:
        raise RefusedError("A summary rests on the latest run of every approved protocol.")
    if event.outcome == Verdict.PASS and any(report.event.outcome != Verdict.PASS for report in reports):
        raise RefusedError("The summary says pass, but one of its reports does not.")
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
    if protocol.event.targets and event.target not in protocol.event.targets:
        raise RefusedError(f"{view.label(protocol)} is not for the target {event.target}.")
    node.rely_on(approval.node)
    run = view.state.runs[node.hash] = Run(node, event, protocol, approval)
    view.state.attempts.setdefault((protocol.event.id, event.target), []).append(run)


def end(view: View, node: Node, event: RunEnded, actor: Person) -> None:
    run = view.state.runs.get(event.run)
    if not run or run.node.hash != event.run or not run.node.within(view.seen):
        raise RefusedError("The run was never recorded as started.")
    if any(ending.node.within(view.seen) for ending in run.endings):
        raise RefusedError(f"{view.label(run)} has already ended.")
    if event.outcome != "aborted" and name_key(run.node.actor) != name_key(actor.name):
        raise RefusedError(f"Only {run.node.actor}, who started {view.label(run)}, can complete it.")
    _require_evidence(node, "inventory", "observations", "results")
    node.rely_on(run.node)
    run.endings.append(Ending(node, event))
    view.state.runs[node.hash] = run
