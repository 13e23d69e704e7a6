"""Change control: assessments, deviations, checks, manual steps, and what a release needs."""

from validation.model.errors import RefusedError
from validation.model.system import fleet_of
from validation.records.events import Checked, Performed, Rendered
from validation.records.graph import Node
from validation.records.rules.people import require
from validation.records.state import Document, Item, Person, Run, View, name_key

PRE_APPROVED = ("planned", "standing", "emergency")  # the paths on which tests may run before the approval
RELEASES = ("summary", "fleet")


def cited(view: View, node: Node, event: Rendered, *kinds: str) -> list[Document]:
    """A document that verifies alone carries what a summary cites, and nothing further back."""
    items = [view.state.items.get(name) for name in event.cites]
    found = [i for i in items if isinstance(i, Document) and i.event.kind in kinds and view.counts(i.node)]
    if len(found) != len(items) and (event.kind in RELEASES or not view.state.partial):
        raise RefusedError(f"It cites what is no {' or '.join(kinds)} that counts.")
    node.rely_on(*(document.node for document in found), embed=event.kind in RELEASES)
    return found


def check_change(view: View, node: Node, event: Rendered) -> None:
    if event.path is None or len(event.targets) != 1:
        raise RefusedError("A change names its path and one target.")
    proposals = cited(view, node, event, "change")
    if view.state.partial:
        return
    if fleet_of(event.targets[0]) and event.path != "proposed":
        raise RefusedError("A node's change is assessed by its fleet report.")
    release = view.release(event.targets[0])
    approval = view.approval(release) if release else None
    if not release or not approval or event.basis != (release.node.hash,):
        raise RefusedError("A change is assessed against its target's present release.")
    if event.path == "planned" and not (proposals and all(map(view.approval, proposals))):
        raise RefusedError("A planned change rests on a request that was approved before.")
    node.rely_on(approval.node, embed=False)


def check_deviation(view: View, event: Rendered) -> set[str]:
    """Returns the executors, who may not close it."""
    if view.state.partial:
        return set()
    runs = [view.state.runs.get(name) for name in event.basis]
    known = [run for run in runs if run and run in view.deviating(run.event.target)]
    if not runs or known != runs or {run.event.target for run in known} != set(event.targets):
        raise RefusedError("A deviation is about runs on its target that did not pass.")
    if any(reviewer_of(run) not in (None, event.reviewer) for run in known):
        raise RefusedError("An inconclusive result goes to the reviewer whom its protocol names.")
    retests = [view.state.runs.get(name) for name in event.retests]
    if retests and not all(any(is_retest(view, later, run) for later in retests) for run in known):
        raise RefusedError("A retest is a later run of the same protocol on the same target, which passed.")
    return {name_key(run.node.actor) for run in (*known, *retests) if run}


def reviewer_of(run: Run) -> str | None:
    return run.protocol.event.reviewer if any(e.event.inconclusive for e in run.endings) else None


def is_retest(view: View, later: Run | None, run: Run) -> bool:
    ending = view.ending(later) if later else None
    return bool(
        later
        and ending
        and ending.event.outcome == "pass"
        and (later.protocol.event.id, later.event.target) == (run.protocol.event.id, run.event.target)
        and run.node.within(later.node.past)
    )


def accepts(deviation: Document, report: Document) -> bool:
    event = deviation.event
    return event.kind == "deviation" and not event.retests and report.event.basis[0] in event.basis


def check_release(view: View, node: Node, event: Rendered, reports: list[Document]) -> None:
    documents, target = cited(view, node, event, "change", "deviation"), event.targets[0]
    if any(document.event.targets != event.targets for document in documents):
        raise RefusedError("The summary cites a document about another target.")
    if not event.released:
        if event.outcome == "pass":
            raise RefusedError("A summary with a pass is a release.")
        return
    if not all(r.event.outcome == "pass" or any(accepts(d, r) for d in documents) for r in reports):
        raise RefusedError("A release needs each run to pass, or to be accepted with a deviation.")
    covered = {name for document in documents for name in document.event.basis}
    if left := [run for run in view.open_deviations(target) if run.endings[0].node.hash not in covered]:
        raise RefusedError(f"{view.deviation_label(left[0])} is open, so nothing can be released.")
    if (change := view.open_change(target)) and change not in documents:
        raise RefusedError(f"A release must cite {view.label(change)}, which is open.")


def overtaken(view: View, summary: Document) -> str | None:
    """Why a summary that was drafted can no longer be approved."""
    for document in view.cited(summary):
        # Two clones may have given one ID to reports on different runs.
        stays = document.event.kind == "deviation" and view.approval(document)
        if view.rejected(document) or not (stays or view.document(document.event.id) is document):
            return f"{view.label(document)}, which it cites, was rejected or revised"
        if any(s.event.repeat and not s.node.within(summary.node.past) for s in view.signatures(document)):
            return f"the scope of {view.label(document)} was widened since"
    for target in summary.event.targets if summary.event.released else ():
        for run in view.open_deviations(target):
            if not run.endings[0].node.within(summary.node.past):
                return f"{view.deviation_label(run)} has opened since"
    return next(filter(None, (_since(view, summary, *each) for each in summary.rests_on.items())), None)


def _since(view: View, report: Document, target: str, runs: list[Run]) -> str | None:
    """A fleet report is about a node's latest runs, and the changes that had been seen on it."""
    past = report.node.past
    for run in runs:
        for later in view.attempts(run.protocol.event.id, target):
            if not later.node.within(past) and view.completion(later):
                return f"{view.label(later)} has tested {target} since"
    release = View(view.state, past).release(target)
    checks = view.state.checks.get((release.node.hash, target), []) if release else []
    found = [
        n for n in checks if view.counts(n) and isinstance(n.event, Checked) and n.event.result == "differed"
    ]
    known = {node.evidence("changes") for node in found if node.within(past)}
    return f"{target} has changed since" if any(n.evidence("changes") not in known for n in found) else None


def lacks_decision(view: View, item: Item) -> Document | None:
    """The change whose window still needs QA's decision, if approving `item` would release it."""
    if not isinstance(item, Document) or not item.event.released:
        return None
    return next((change for change in (item, *view.cited(item)) if undecided(view, change)), None)


def undecided(view: View, change: Document) -> bool:
    return change.event.window and not any(s.event.decision for s in view.signatures(change))


def check(view: View, node: Node, event: Checked) -> None:
    release = view.state.items.get(event.release)
    if not isinstance(release, Document) or event.target not in (release.rests_on or release.event.targets):
        raise RefusedError("A check compares a target with one of its releases.")
    if not node.evidence("changes"):
        raise RefusedError("The entry names no changes.")
    view.state.checks.setdefault((event.release, event.target), []).append(node)


def perform(view: View, node: Node, event: Performed, actor: Person) -> None:
    require(actor, ["engineer", "qa", "reviewer"], "carry out a manual step")
    if "automation" in actor.roles:
        raise RefusedError("A manual step is carried out by a person, not by automation.")
    protocol = view.state.items.get(event.protocol)
    approval = view.approval(protocol) if protocol else None
    if not isinstance(protocol, Document) or not approval or view.approved(protocol.event.id) is not protocol:
        raise RefusedError("A manual step belongs to a protocol that is approved and in force.")
    view.state.performed.setdefault((protocol.event.id, event.target), []).append(node)
