"""A whole qualification in one call, through the same use cases as any other."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from shutil import copy
from tempfile import TemporaryDirectory
from typing import Any

from validation.ledger.transaction import Actor
from validation.schema.errors import InputError
from validation.schema.progress import Progress
from validation.schema.results import Verdict, conclude
from validation.schema.system import Target
from validation.storage import keys
from validation.workflow.changes.impact_assessment import ChangeJustification
from validation.workflow.changes.requalification import requalify
from validation.workflow.demo import digits
from validation.workflow.release.summary_report import summarise
from validation.workflow.runs import formal_run
from validation.workflow.setup import new_workspace
from validation.workflow.setup.workload_tests import as_written
from validation.workflow.signing import people
from validation.workflow.signing.pending import pending_for
from validation.workflow.signing.sign_items import ApprovalDecisions, NewSignature, sign
from validation.workflow.workspace import Workspace

ENGINEER, QA = "Demo Engineer", "Demo QA"
SYSTEM = {
    "name": "Demonstration system",
    "intended_use": (
        "A demonstration only: classifying images of handwritten digits. "
        "It runs a short selection "
        "of the library's OQ tests, and measures performance in windows of about a second."
    ),
    "risk": "low",
    "environment": "Whichever machine the demonstration runs on, shared with other work.",
}
_STANDS_IN = " In a real qualification, a person writes this conclusion."
_CONCLUSIONS = {
    Verdict.PASS: "Every test of the demonstration passed.",
    Verdict.FAIL: "At least one test of the demonstration failed, so the stack is not qualified.",
    Verdict.INCONCLUSIVE: (
        "At least one test of the demonstration gave no verdict, so the stack is not qualified."
    ),
}


@dataclass(frozen=True)
class Demonstration:
    verdict: Verdict
    runs: list[formal_run.RunResult]
    retests: list[formal_run.RunResult]  # after the update, which only a qualified stack gets
    documents: list[Path]  # the summary last


def _drafted(
    folder: Path, surveyed: new_workspace.TargetSurvey, progress: Progress, system: dict[str, Any]
) -> Workspace:
    workload, test = digits.workload(folder / "workloads"), digits.timed_test()
    with TemporaryDirectory() as scratch:
        try:
            surveyed = new_workspace.with_workload(
                surveyed, workload, folder, Path(scratch), progress, processes=2
            )
        except InputError as cause:
            # The timed test runs the same model, so the documents will show that it does not run.
            progress.warn(str(cause))
            written = as_written(workload.moved(lambda path: f"../workloads/{Path(path).name}"), folder)
            test = {key: value for key, value in test.items() if key != "workload"} | written
        files = sorted((folder / "workloads").iterdir())
        return new_workspace.create(
            folder, surveyed, progress, system=system, oq="oq-quick", pq_test=test, also=files
        )


def demo(
    folder: Path, target: Target, progress: Progress, *, detect: bool, store: Path | None = None
) -> Demonstration:
    new_workspace.check_free(folder, "workloads")
    system: dict[str, Any] = SYSTEM | new_workspace.privacy(folder, store)
    if store:  # its protocols name the reference there, and people pass a demonstration's documents on
        system["privacy"]["store"] = os.path.relpath(store.resolve(), folder.resolve())
    with ThreadPoolExecutor(1) as pool, TemporaryDirectory() as scratch:
        # While the target is busy importing torch.
        trained = pool.submit(digits.write_workload, Path(scratch))
        # The keys live in memory only, so nobody can sign as these people afterwards.
        made = pool.submit(lambda: [keys.in_memory(keys.generate()) for _ in range(3)])
        surveyed = new_workspace.survey(target, progress, detect=detect)
        progress.stage("Training a classifier of handwritten digits")
        trained.result()
        (folder / "workloads").mkdir(parents=True)
        for file in Path(scratch).iterdir():
            copy(file, folder / "workloads")
        workspace = _drafted(folder, surveyed, progress, system)
        recovery, first, second = made.result()
    engineer, qa = Actor(ENGINEER, first), Actor(QA, second)
    people.found(workspace, engineer, recovery, demonstration=True)
    people.request_key(workspace, qa, ["qa"])
    signed = _sign_all(workspace, engineer, qa)
    runs, retests = (
        formal_run.run(workspace, engineer, formal_run.prepare(workspace)),
        list[formal_run.RunResult](),
    )
    verdict = conclude(run.results.verdict for run in runs)
    progress.stage("Writing the summary")
    summary = summarise(workspace, engineer, _CONCLUSIONS[verdict] + _STANDS_IN)
    signed += _sign_all(workspace, engineer, qa)
    verdict = summary.event.outcome or verdict
    if summary.event.released and workspace.system.workloads:
        retests = _updated(workspace, engineer, qa, signed)
        verdict = conclude(run.results.verdict for run in retests)
    issued = [signature.file for signature in signed if signature.file]
    documents = [folder / "records" / file for file in sorted(issued, key=lambda f: summary.event.id in f)]
    return Demonstration(verdict, runs, retests, documents)


def _updated(
    workspace: Workspace, engineer: Actor, qa: Actor, signed: list[NewSignature]
) -> list[formal_run.RunResult]:
    """Through change control, as after any update."""
    workspace.progress.stage(f"Updating the workload: {digits.UPDATE}")
    digits.update(workspace.root / "workloads")
    conclusion = f"The update moved no output beyond the tolerance.{_STANDS_IN}"
    runs: list[formal_run.RunResult] = []
    for decision in ("No work was done on the stack in that time.", ""):
        stop = requalify(
            workspace,
            *workspace.target(None),
            lambda: engineer,
            ChangeJustification(digits.UPDATE),
            lambda _: conclusion,
        )
        runs += stop.runs
        signed += _sign_all(workspace, engineer) + _sign_all(
            workspace, qa, rulings=ApprovalDecisions(decision)
        )
    return runs


def _sign_all(
    workspace: Workspace, *actors: Actor, rulings: ApprovalDecisions | None = None
) -> list[NewSignature]:
    made = []
    for actor in actors:
        records = workspace.records()
        tasks = pending_for(workspace, records.ledger.signer(records.view, actor.name))
        made += sign(workspace, actor, tasks, rulings=rulings)
    return made
