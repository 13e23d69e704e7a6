"""Runs every part, and issues the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from validation.ledger.rules.people import require
from validation.ledger.transaction import Actor
from validation.schema.progress import Progress
from validation.schema.results import Verdict
from validation.schema.system import Target
from validation.selftest import kernels, records, report, statistics, throwaway, verdicts
from validation.selftest.checks import SelfCheckResult, SelfTestPart, run_part, verdict_of
from validation.storage.disk import replace_file
from validation.verifier.word_files import check_alone
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.signers import attempt

PARTS: Sequence[SelfTestPart[Any]] = (verdicts.PART, statistics.PART, kernels.PART, records.PART)
Signer = tuple[Workspace, Actor]


@dataclass(frozen=True)
class SelfTest:
    checks: Sequence[SelfCheckResult]
    report: Path | None
    obstacle: str | None = None  # why there is no report

    @property
    def verdict(self) -> Verdict:
        overall = verdict_of(self.checks)
        return Verdict.INCONCLUSIVE if overall is Verdict.PASS and not self.report else overall


def self_test(target: Target, progress: Progress, out: Path | None, signer: Signer | None = None) -> SelfTest:
    """The report goes into the signer's records, if there is a signer, and to `out`."""
    if signer:
        _check_role(*signer)
    results: list[SelfCheckResult] = []
    with TemporaryDirectory(prefix="qualify-") as scratch:
        for part in PARTS:
            progress.stage(f"Checking {part.title.lower()}", len(part.checks))
            (folder := Path(scratch, part.id)).mkdir()
            for each in run_part(part, folder, target):
                results.append(each)
                progress.advance()
        progress.stage("Signing the report")
        try:
            issued = _issued(results, signer, Path(scratch, "report"))
            check_alone(docx := issued.read_bytes())
            if out:
                replace_file(out, docx)
        except Exception as cause:  # a copy that cannot sign must still say what it found
            return SelfTest(results, None, f"{type(cause).__name__}: {cause}")
    return SelfTest(results, out or issued)


def _check_role(workspace: Workspace, actor: Actor) -> None:
    """Before the work, so that none is wasted."""
    held = workspace.records()
    with attempt(workspace, actor.name):
        person = held.ledger.signer(held.view, actor.name)
        require(person, held.view.policy.needs("note")[0].by, "sign a self-test")


def _issued(results: Sequence[SelfCheckResult], signer: Signer | None, folder: Path) -> Path:
    record = report.content(PARTS, results, by_person=signer is not None)
    if signer is None:
        actor = throwaway.actor("Self-test")
        signer = throwaway.founded(folder, actor, Target(device=("cpu",))), actor
    return report.issue(*signer, record, report.note(results))
