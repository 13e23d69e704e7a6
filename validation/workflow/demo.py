"""A whole qualification in one call, through the same use cases as any other."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from shutil import copy
from tempfile import TemporaryDirectory

from validation.model.results import Verdict, conclude
from validation.model.system import Target
from validation.records import keys
from validation.records.writing import Actor
from validation.workflow import digits, drafting, people, running
from validation.workflow.pending import pending_for
from validation.workflow.progress import Progress
from validation.workflow.releasing import summarise
from validation.workflow.signing import Made, sign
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
    runs: list[running.Completed]
    documents: list[Path]  # the summary last


def demo(
    folder: Path, target: Target, progress: Progress, *, detect: bool, store: Path | None = None
) -> Demonstration:
    drafting.check_free(folder, "workloads")
    system = SYSTEM | drafting.privacy(folder, store)
    with ThreadPoolExecutor(1) as pool, TemporaryDirectory() as scratch:
        # While the target is busy importing torch.
        trained = pool.submit(digits.write_workload, Path(scratch))
        # The keys live in memory only, so nobody can sign as these people afterwards.
        made = pool.submit(lambda: [keys.in_memory(keys.generate()) for _ in range(3)])
        found = drafting.survey(target, progress, detect=detect)
        progress.stage("Training a classifier of handwritten digits")
        test = trained.result()
        (folder / "workloads").mkdir(parents=True)
        files = [Path(copy(file, folder / "workloads")) for file in Path(scratch).iterdir()]
        recovery, first, second = made.result()
    workspace = drafting.create(
        folder, found, progress, system=system, oq="oq-quick", pq_test=test, also=files
    )
    engineer, qa = Actor(ENGINEER, first), Actor(QA, second)
    people.found(workspace, engineer, recovery, demonstration=True)
    people.request_key(workspace, qa, ["qa"])
    signed = _sign_all(workspace, engineer, qa)
    runs = running.run(workspace, engineer, running.prepare(workspace))
    verdict = conclude(run.results.verdict for run in runs)
    progress.stage("Writing the summary")
    conclusion = f"{_CONCLUSIONS[verdict]} In a real qualification, a person writes this conclusion."
    summary = summarise(workspace, engineer, conclusion)
    signed += _sign_all(workspace, engineer, qa)
    issued = [signature.file for signature in signed if signature.file]
    documents = [folder / "records" / file for file in sorted(issued, key=lambda f: summary.event.id in f)]
    return Demonstration(summary.event.outcome or verdict, runs, documents)


def _sign_all(workspace: Workspace, *actors: Actor) -> list[Made]:
    made = []
    for actor in actors:
        records = workspace.records()
        made += sign(
            workspace, actor, pending_for(workspace, records.ledger.signer(records.view, actor.name))
        )
    return made
