"""Works out again what entries claim: verdicts, releases and awards."""

from collections.abc import Iterator, Sequence

from validation.change import gate
from validation.change.checking import check_summary
from validation.change.fleet import check_report
from validation.change.release import Release
from validation.model.errors import DamagedError
from validation.records.graph import Node
from validation.records.reading import Records, Remark
from validation.records.rejudging import Rejudging
from validation.records.state import Document


def recomputed(records: Records, nodes: Sequence[Node] | None = None) -> Rejudging:
    """Of these entries; by default, of all. Each depends only on its ancestors and on evidence."""
    rejudging, nodes = Rejudging(records), records.ledger.nodes if nodes is None else nodes
    rejudging.check(nodes)
    view = rejudging.view
    for document in (view.state.items.get(node.hash) for node in nodes):
        if not isinstance(document, Document):
            continue
        if document.event.kind == "summary":
            rejudging.guarded(view.label(document), check_summary(records, document))
        elif document.event.kind == "fleet":
            rejudging.guarded(view.label(document), check_report(records, document))
        elif document.event.kind == "study":
            from validation.workflow.study.checking import check_study

            rejudging.guarded(view.label(document), check_study(records, document))
        elif document.event.kind == "award":
            from validation.workflow.study.checking import check_award

            rejudging.guarded(view.label(document), check_award(records, document))
            rejudging.recomputed += 1
    return rejudging


def undermined(records: Records) -> Iterator[Remark]:
    """Findings about approved documents, from all that the records hold now."""
    view = records.view
    for target in view.targets():
        yield from _void_releases(records, target)
    for run in dict.fromkeys(run for target in view.state.deviating for run in view.deviating(target)):
        reports = [
            view.label(d) for d in view.state.about.get(run.endings[0].node.hash, ()) if view.approval(d)
        ]
        if len(reports) > 1:
            yield Remark("closed_twice", view.deviation_label(run), f"{' and '.join(reports)} both close it.")
    if view.of_kind("award"):
        from validation.workflow.study.checking import superseded_awards

        yield from superseded_awards(view)


def _void_releases(records: Records, target: str) -> Iterator[Remark]:
    view, graph = records.view, records.ledger.state.graph
    for summary in view.releases(target):
        release, approval = Release(records, summary, target), view.approval(summary)
        assert approval
        # The answer holds until more is merged in beside the approval.
        key = f"{approval.node.hash} {target} {graph.alongside(approval.node).bit_count()}"
        try:
            then = [] if key in records.sound else _held(gate.at_approval(release))
            in_use = summary is view.release(target) and not view.retired(target)
            now = _held(gate.objections(release, recompute=False)) if in_use else []
        except DamagedError:
            continue  # the check of the files names it
        if not then:
            records.sound.add(key)
        for objection in then[:1]:
            yield Remark("release", release.label, f"It was approved against the records. {objection.why}")
        for objection in now[:1]:
            yield Remark("release", release.label, f"It does not stand for {target} now. {objection}")


def _held(objections: list[gate.Objection]) -> list[gate.Objection]:
    return [objection for objection in objections if objection.state != "unseen"]
