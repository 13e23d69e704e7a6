"""Works out again what entries claim: verdicts, releases and awards."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding, Records
from validation.ledger.state import Document
from validation.schema.errors import DamagedError
from validation.verifier.foreign_packages import OpenPackage
from validation.verifier.releases import gate
from validation.verifier.releases.fleet import check_report
from validation.verifier.releases.release import Release
from validation.verifier.releases.summary import check_summary
from validation.verifier.verdicts import Recomputation


def recompute(records: Records, entries: Sequence[LedgerEntry], open_package: OpenPackage) -> Recomputation:
    """Each entry's claims depend only on its ancestors and on evidence."""
    recomputation = Recomputation(records)
    recomputation.check(entries)
    for document in (recomputation.view.state.items.get(entry.hash) for entry in entries):
        if isinstance(document, Document):
            label = recomputation.view.label(document)
            recomputation.guarded(label, _false_claims(records, document, open_package))
            if document.event.kind == "award":
                recomputation.recomputed += 1
    return recomputation


def _false_claims(records: Records, document: Document, open_package: OpenPackage) -> Iterator[str]:
    match kind := document.event.kind:
        case "summary":
            yield from check_summary(records, document)
        case "fleet":
            yield from check_report(records, document)
        case "study" | "award":
            from validation.verifier import awards  # it needs SciPy, and few records hold a study

            if kind == "study":
                yield from awards.check_study(records, document)
            else:
                yield from awards.check_award(records, document, open_package)
        case "report" | "deviation" | "note":
            pass  # their runs are recomputed
        case "protocol" | "rules" | "plan" | "change" | "review" | "retirement" | "extract":
            pass  # they state no verdict
        case _:
            assert_never(kind)


def undermined(records: Records) -> Iterator[Finding]:
    """Findings about approved documents, from all that the records hold now."""
    view = records.view
    for target in view.targets():
        yield from _void_releases(records, target)
    for run in dict.fromkeys(run for target in view.state.deviating for run in view.deviating(target)):
        reports = [
            view.label(d) for d in view.state.about.get(run.endings[0].entry.hash, ()) if view.approval(d)
        ]
        if len(reports) > 1:
            yield Finding(
                "closed_twice", view.deviation_label(run), f"{' and '.join(reports)} both close it."
            )
    if view.of_kind("award"):
        from validation.verifier.awards import superseded_awards

        yield from superseded_awards(view)


def _void_releases(records: Records, target: str) -> Iterator[Finding]:
    view, graph = records.view, records.ledger.state.graph
    for summary in view.releases(target):
        release, approval = Release(records, summary, target), view.approval(summary)
        assert approval
        # The answer holds until more is merged in beside the approval.
        key = f"{approval.entry.hash} {target} {graph.alongside(approval.entry).bit_count()}"
        try:
            then = [] if key in records.sound else _held(gate.at_approval(release))
            in_use = summary is view.release(target) and not view.retired(target)
            now = _held(gate.release_blockers(release, recompute=False)) if in_use else []
        except DamagedError:
            continue  # the check of the files names it
        if not then:
            records.sound.add(key)
        for blocker in then[:1]:
            yield Finding("release", release.label, f"It was approved against the records. {blocker.why}")
        for blocker in now[:1]:
            yield Finding("release", release.label, f"It does not stand for {target} now. {blocker}")


def _held(objections: list[gate.ReleaseBlocker]) -> list[gate.ReleaseBlocker]:
    return [blocker for blocker in objections if blocker.state != "unseen"]
