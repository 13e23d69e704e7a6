"""Works out again what entries claim: verdicts, releases and awards."""

from collections.abc import Iterator, Sequence

from validation.change.checking import check_summary
from validation.change.fleet import check_report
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
        elif document.event.kind == "award":
            from validation.workflow.study.checking import check_award

            rejudging.guarded(view.label(document), check_award(records, document))
            rejudging.recomputed += 1
    return rejudging


def undermined(records: Records) -> Iterator[Remark]:
    """Findings about approved documents, from all that the records hold now."""
    if records.view.of_kind("award"):
        from validation.workflow.study.checking import superseded_awards

        yield from superseded_awards(records.view)
