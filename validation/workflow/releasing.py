"""The summary of a qualification or requalification. Approving one that passes is the release."""

from collections.abc import Sequence

from validation.change.assessment import assessment_in, scope_of
from validation.change.checking import acceptable, misfits
from validation.change.release import Release, surroundings_of
from validation.documents import change_records, inputs, release_records, workload_records
from validation.model.base import canonical
from validation.model.coverage import overall
from validation.model.errors import InputError, WaitingError
from validation.model.facts import Facts, Inventory
from validation.model.results import Verdict
from validation.model.system import Requirements
from validation.records import clock
from validation.records.reading import Records
from validation.records.state import Document, Run, View, report_id, summary_id
from validation.records.writing import Actor, Transaction
from validation.workflow import papers
from validation.workflow.acting import acting
from validation.workflow.fleet import reporting
from validation.workflow.fleet.members import members
from validation.workflow.refusing import objection_to
from validation.workflow.rendering import control_of, record_version, with_content
from validation.workflow.reporting import described, write_report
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
        if run in runs or run in still_open or not (last and run.node.within(last.node.past))
    }


def _changed(
    records: Records, change: Document, runs: Sequence[Run], shown: Sequence[inputs.Run], workspace: Workspace
) -> list[inputs.Section]:
    view, release = records.view, Release.of(records, change.event.targets[0])
    assert release is not None
    found = assessment_in(records, change)
    anew = [each for run, each in zip(runs, shown, strict=True) if change.node.within(run.node.past)]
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
        change_records.what_changed(found.impact),
        *change_records.scope(tests, workspace.requirements, done=True),
    ]
    sections.append(
        inputs.Section(
            "How the results moved", [f"Before is as in {release.label}."], change_records.moved(pairs)
        )
    )
    if found.window:
        sections.append(change_records.work_done(found.window, clock.now(), found.path == "standing"))
    return sections


def summarise(
    workspace: Workspace,
    actor: Actor,
    conclusion: str,
    target_name: str | None = None,
    untested: Sequence[str] = (),
) -> Document:
    from validation.documents.render import summary_document

    if not conclusion.strip():
        raise InputError("The summary needs your conclusion, in your own words. Give it with --conclusion.")
    if found := members(workspace, target_name):
        return reporting.summarise(workspace, actor, found, conclusion.strip(), untested)
    target, requirements = workspace.target(target_name)[0], workspace.requirements
    with acting(workspace, actor, workspace.root / "system.yaml", workspace.requirements_file) as transaction:
        records, view = transaction.records, transaction.view
        runs, change, last = _latest_runs(view, target), view.open_change(target), view.release(target)
        shown = [described(records, run) for run in runs]
        newest = max(zip(runs, shown, strict=True), key=lambda pair: pair[0].node.index)[1]
        before = Release.of(records, target)
        moved = before.unseen_by_its_runs() if before else []
        moved += assessment_in(records, change).impact.changes if change else ()
        others = surroundings_of(records, runs, requirements, moved)
        _check(workspace, records, runs, shown, newest.inventory.facts, others)
        outcome = overall(requirements, {run.specification.id: run.results for run in shown})
        deviations = _deviations(view, runs)
        unwritten = [view.deviation_label(run) for run, document in deviations.items() if not document]
        if unwritten and outcome == Verdict.PASS:
            raise WaitingError(
                f"{unwritten[0]} is open, and a later pass does not close it. Write it up: `qualify "
                "deviation`."
            )
        released = not unwritten and acceptable(requirements, [run.results for run in shown])
        released &= outcome == Verdict.PASS or any(run in deviations for run in runs)
        reports = [_report_of(workspace, transaction, actor, run) for run in runs]
        view, cited = transaction.view, list(dict.fromkeys(filter(None, (change, *deviations.values()))))
        sections = _changed(records, change, runs, shown, workspace) if change else []
        specifications = [run.specification for run in shown]
        sections += workload_records.systems(
            specifications, (r for run in shown for r in run.results.results)
        )
        points = release_records.points(view, change, deviations, last, released)
        points[1:1] = assessment_in(records, change).earlier if change else ()
        points[:0] = workload_records.uncompared(specifications)
        if before:
            known = workload_records.references_in(each.specification for each in before.tested.values())
            # The last point says what it supersedes.
            points[-1:-1] = workload_records.new_references(specifications, known, before.label)
        sections += release_records.sections(
            view, deviations, shown, newest, workspace.system, untested, released
        )
        summary = inputs.Summary(
            target,
            requirements,
            shown,
            [(report.event.id, view.version(report)) for report in reports],
            conclusion.strip(),
            actor.name,
            title="Requalification report" if change else "Qualification summary report",
            accepted=released and outcome != Verdict.PASS,
            carried=[r.protocol.event.id for r in runs if change and not change.node.within(r.node.past)],
            points=points,
            sections=sections + papers.package_section(workspace, view),
        )
        reason = f"Results of {', '.join(run.label for run in shown)}"
        reason += f", after {view.label(change)}" if change else ""
        control = control_of(workspace, view, summary_id(target), actor.name, reason)
        document = record_version(
            transaction,
            actor,
            control,
            with_content(summary_document(control, summary, workspace.templates), summary),
            {
                "evidence/requirements": canonical(Requirements(requirements=requirements)),
                "evidence/conclusion": summary.conclusion.encode(errors="replace"),
                "evidence/inventory": canonical(newest.inventory),
                "evidence/surroundings": canonical(Inventory(facts=dict(others))),
            },
            kind="summary",
            targets=(target,),
            basis=tuple(report.node.hash for report in reports),
            cites=tuple(document.node.hash for document in cited),
            outcome=outcome,
            released=released,
        )
        if released and (objection := objection_to(records, document)):
            raise objection.error("No release can be drafted.")
        papers.write_extracts(workspace, transaction, actor, summary, view.label(document))
        return document


def _check(
    workspace: Workspace,
    records: Records,
    runs: Sequence[Run],
    shown: Sequence[inputs.Run],
    facts: Facts,
    others: Facts,
) -> None:
    for run in shown:
        if stale := [
            item.id for item in run.specification.requirements if item not in workspace.requirements
        ]:
            raise WaitingError(
                f"{stale[0]} changed since {run.specification.id} was approved. "
                "Undo that, or have the protocol signed and run again."
            )
    view = records.view
    if (change := view.open_change(runs[0].event.target)) and view.rejected(change):
        raise WaitingError(f"{view.label(change)} was rejected. Go on with `qualify requalify`.")
    if not change and (release := Release.of(records, runs[0].event.target)) and release.overlooked:
        fact = next(iter(release.overlooked.values()))[0].fact
        raise WaitingError(
            f"{fact} was found to differ from {release.label}. Go on with `qualify requalify`."
        )
    if objection := next(misfits(view, records, runs, facts, others), None):
        remedy = (
            "Go on with `qualify requalify`."
            if view.release(runs[0].event.target)
            else "Run all on one: `qualify run`."
        )
        raise WaitingError(f"{objection} {remedy}")
