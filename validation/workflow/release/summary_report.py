"""The summary of a qualification or requalification. Approving one that passes is the release."""

from collections.abc import Sequence
from dataclasses import dataclass

from validation.documents.content import change_control, inputs, operators, releases, revisions, workloads
from validation.ledger import clock
from validation.ledger.documents.change import holds_up_tests
from validation.ledger.documents.summary import SummaryReport
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View, report_id, summary_id
from validation.ledger.transaction import Actor, Transaction
from validation.schema.content import Section
from validation.schema.coverage import overall
from validation.schema.errors import WaitingError
from validation.schema.facts import Facts
from validation.schema.results import Verdict
from validation.verifier.releases.release import Release, configuration_items_of
from validation.verifier.releases.scope import assessment_in, scope_of
from validation.verifier.releases.summary import acceptable, release_mismatches
from validation.workflow.protocols import lifecycle_documents
from validation.workflow.records.run_reports import described, write_report
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import next_header, record_version, with_content
from validation.workflow.signing.refusals import signing_blocker
from validation.workflow.workspace import Workspace


def completed_run(view: View, protocol: Document, target: str) -> Run | None:
    """The protocol's last run, if that is complete and of this version."""
    run = view.last_run(protocol.event.id, target)
    return run if run and run.protocol.tests_as(protocol) and view.completion(run) else None


def _latest_runs(view: View, target: str) -> list[Run]:
    runs = []
    for protocol in view.protocols(target):
        if not (run := completed_run(view, protocol, target)):
            raise WaitingError(
                f"The last run of {view.label(protocol)} on {target} is missing, aborted or overruled. "
                f"Run it: `qualify run {protocol.event.id}`."
            )
        runs.append(run)
    if not runs:
        raise WaitingError("No protocol is approved yet. Have them signed: `qualify sign --pending`.")
    return runs


def _report_of(workspace: Workspace, transaction: Transaction, actor: Actor, run: Run) -> Document:
    """The run's report, written now if it has none that can still be approved."""
    view = transaction.view
    report = view.document(report_id(run.protocol.event.id, run.event.target))
    if report and view.run_of(report) is run and not view.rejected(report):
        return report
    return write_report(workspace, transaction, actor, run)


def _deviations(view: View, runs: Sequence[Run]) -> dict[Run, Document | None]:
    """Those since the last release, and those that are still open or that these runs rest on."""
    target = runs[0].event.target
    last, still_open = view.release(target), view.open_deviations(target)
    return {
        run: view.deviation(run)
        for run in view.deviating(target)
        if run in runs or run in still_open or not (last and run.entry.within(last.entry.past))
    }


@dataclass(frozen=True)
class ReleaseEvidence:
    """A target's latest runs, and whether they make a release."""

    runs: list[Run]
    shown: list[inputs.ReportedRun]
    newest: inputs.ReportedRun
    before: Release | None
    change: Document | None
    configuration_items: Facts
    outcome: Verdict
    deviations: dict[Run, Document | None]
    released: bool


def gather_evidence(workspace: Workspace, records: Records, target: str) -> ReleaseEvidence:
    view, requirements = records.view, workspace.requirements
    runs, change, before = _latest_runs(view, target), view.open_change(target), Release.of(records, target)
    shown = [described(records, run) for run in runs]
    newest = max(zip(runs, shown, strict=True), key=lambda pair: pair[0].entry.index)[1]
    moved = before.unseen_by_its_runs() if before else []
    moved += assessment_in(records, change).impact.changes if change else ()
    items = configuration_items_of(records, runs, requirements, moved)
    outcome = overall(requirements, {run.specification.id: run.results for run in shown})
    deviations = _deviations(view, runs)
    released = all(deviations.values()) and acceptable(requirements, [run.results for run in shown])
    released &= outcome == Verdict.PASS or any(run in deviations for run in runs)
    return ReleaseEvidence(runs, shown, newest, before, change, items, outcome, deviations, released)


def _changed(
    records: Records,
    change: Document,
    runs: Sequence[Run],
    shown: Sequence[inputs.ReportedRun],
    workspace: Workspace,
) -> list[Section]:
    view, release = records.view, Release.of(records, change.event.targets[0])
    assert release is not None
    assessment = assessment_in(records, change)
    anew = [each for run, each in zip(runs, shown, strict=True) if change.entry.within(run.entry.past)]
    measured = {(run.specification.id, r.test) for run in anew for r in run.results.results if not r.carried}
    measured |= {(run.specification.id, c.test) for run in anew for c in run.results.not_applicable}
    carried = {(run.specification.id, r.test) for run in anew for r in run.results.results if r.carried}
    tests = [
        test.model_copy(
            update={"action": "repeat" if (test.protocol, test.id) in measured - carried else "omit"}
        )
        for test in scope_of(records, change, view.approval(change))
    ]
    pairs = [
        (name, release.tested[name].results, run.results)
        for run in anew
        if (name := run.specification.id) in release.tested
    ]
    sections = [
        change_control.what_changed(assessment.impact),
        *change_control.scope(tests, workspace.requirements, done=True),
    ]
    sections.append(change_control.how_results_moved(release.label, pairs))
    if assessment.window:
        sections.append(
            change_control.work_done(assessment.window, clock.now(), assessment.path == "standing")
        )
    return sections


def summarise(
    workspace: Workspace,
    actor: Actor,
    conclusion: str,
    target_name: str | None = None,
    untested: Sequence[str] = (),
) -> Document:
    from validation.documents.render.word import summary_document

    target, requirements = workspace.target(target_name)[0], workspace.requirements
    with signed_transaction(
        workspace, actor, workspace.root / "system.yaml", workspace.requirements_file
    ) as transaction:
        records, view = transaction.records, transaction.view
        evidence, last = gather_evidence(workspace, records, target), view.release(target)
        check_evidence(workspace, records, evidence)
        runs, shown, newest, change = evidence.runs, evidence.shown, evidence.newest, evidence.change
        before, deviations = evidence.before, evidence.deviations
        outcome, released = evidence.outcome, evidence.released
        unwritten = [view.deviation_label(run) for run, document in deviations.items() if not document]
        if unwritten and outcome == Verdict.PASS:
            raise WaitingError(
                f"{unwritten[0]} is open, and a later pass does not close it. Write it up: `qualify "
                "deviation`."
            )
        reports = [_report_of(workspace, transaction, actor, run) for run in runs]
        view, cited = transaction.view, list(dict.fromkeys(filter(None, (change, *deviations.values()))))
        sections = _changed(records, change, runs, shown, workspace) if change else []
        specifications = [run.specification for run in shown]
        sections += revisions.since_release(before, specifications) if before else []
        sections += workloads.systems(specifications, (r for run in shown for r in run.results.results))
        points = releases.points(view, change, deviations, last, released)
        points[1:1] = assessment_in(records, change).earlier if change else ()
        points[:0] = revisions.first_page(records, runs, target) + workloads.uncompared(specifications)
        points[:0] = operators.open_points([result for run in shown for result in run.results.results])
        if before:
            known = workloads.references_in(each.specification for each in before.tested.values())
            # The last point says what it supersedes.
            points[-1:-1] = workloads.new_references(specifications, known, before.label)
        points += lifecycle_documents.package_points(workspace, view)
        sections += releases.sections(view, deviations, shown, newest, workspace.system, untested, released)
        summary = inputs.SummaryContent(
            target,
            requirements,
            shown,
            [(report.event.id, view.version(report)) for report in reports],
            conclusion.strip(),
            actor.name,
            title=releases.summary_title(after_change=change is not None),
            accepted=released and outcome != Verdict.PASS,
            carried=[r.protocol.event.id for r in runs if change and not change.entry.within(r.entry.past)],
            points=points,
            sections=sections + lifecycle_documents.package_section(workspace, view),
            matrix=lifecycle_documents.matrix_id(workspace, target),
        )
        reason = f"Results of {', '.join(run.label for run in shown)}"
        reason += f", after {view.label(change)}" if change else ""
        control = next_header(workspace, view, summary_id(target), actor.name, reason)
        document = record_version(
            transaction,
            actor,
            control,
            with_content(summary_document(control, summary, workspace.templates), summary),
            SummaryReport(
                target=target,
                basis=reports,
                cites=cited,
                outcome=outcome,
                released=released,
                requirements=requirements,
                inventory=newest.inventory,
                configuration_items=evidence.configuration_items,
                conclusion=summary.conclusion,
            ),
        )
        if released and (blocker := signing_blocker(records, document)):
            raise blocker.error("No release can be drafted.")
        lifecycle_documents.write_extracts(workspace, transaction, actor, summary, view.label(document))
        return document


def check_evidence(workspace: Workspace, records: Records, evidence: ReleaseEvidence) -> None:
    runs, facts, others = evidence.runs, evidence.newest.inventory.facts, evidence.configuration_items
    for run in evidence.shown:
        if stale := [
            item.id for item in run.specification.requirements if item not in workspace.requirements
        ]:
            raise WaitingError(
                f"{stale[0]} changed since {run.specification.id} was approved. "
                "Undo that, or have the protocol signed and run again."
            )
    view = records.view
    if (change := evidence.change) and view.rejected(change):
        raise WaitingError(f"{view.label(change)} was rejected. Go on with `qualify requalify`.")
    if change and change.is_part and holds_up_tests(view, change):
        raise WaitingError(
            f"The policy now wants {view.label(change)} signed. Go on with `qualify requalify`."
        )
    if not change and (release := Release.of(records, runs[0].event.target)) and release.overlooked:
        fact = next(iter(release.overlooked.values()))[0].fact
        raise WaitingError(
            f"{fact} was found to differ from {release.label}. Go on with `qualify requalify`."
        )
    if blocker := next(release_mismatches(view, records, runs, facts, others), None):
        remedy = (
            "Go on with `qualify requalify`."
            if view.release(runs[0].event.target)
            else "Run all on one: `qualify run`."
        )
        raise WaitingError(f"{blocker} {remedy}")
