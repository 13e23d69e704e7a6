"""Repeats a recorded run from its frozen inputs, on any target, and compares. It is never evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from validation.judging.carry_forward import only
from validation.judging.runs import observed_in
from validation.ledger.state import Run
from validation.schema.errors import InputError
from validation.schema.facts import Change, changes
from validation.schema.inputs import Input
from validation.schema.results import Result, Verdict, conclude
from validation.schema.system import Target
from validation.target.session import Session
from validation.verifier.releases.release import RecordedRun
from validation.verifier.releases.summary import facts_of
from validation.workflow.runs.dry_run import try_out
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class ReplayedCase:
    id: str
    recorded: str  # a verdict, or "not applicable"
    replayed: str
    before: str
    after: str
    identical: bool  # the very same observation, or the same fact

    @property
    def verdict(self) -> Verdict:
        if self.replayed == Verdict.INCONCLUSIVE or "not applicable" in (self.recorded, self.replayed):
            return Verdict.INCONCLUSIVE
        return Verdict.PASS if self.recorded == self.replayed else Verdict.FAIL


@dataclass(frozen=True)
class Replay:
    changes: Sequence[Change]  # from the recorded stack to this one
    tests: Sequence[ReplayedCase]
    left_out: Sequence[str]  # manual and imported tests, which no target can repeat

    @property
    def verdict(self) -> Verdict:
        """A pass says that the verdicts agree, and not that they are passes."""
        return conclude(test.verdict for test in self.tests)


def _find(workspace: Workspace, run: Run, item: Input, scratch: Path, folders: Sequence[Path]) -> Path:
    name = Path(item.name).expanduser()
    for path in (workspace.root / "protocols" / name, *(folder / name.name for folder in folders)):
        if path.exists() and item.digest_at(path) == item.sha256:
            return path
    if run.protocol.entry.evidence(f"code/{item.name}"):
        path = scratch / item.sha256
        path.write_bytes(workspace.records().evidence(run.protocol.entry, f"code/{item.name}"))
        return path
    raise InputError(
        f"The run read {item.name} with SHA-256 {item.sha256[:16]}…, and the records hold only its hash. "
        "Name a folder that has that version with --inputs DIR."
    )


def replay(workspace: Workspace, run: Run, target: Target, folders: Sequence[Path] = ()) -> Replay:
    records = workspace.records()
    recorded = RecordedRun(records, run)
    cases = recorded.specification.cases
    left_out = list(dict.fromkeys(case.test for case in cases if case.request and case.request.local))
    specification = only(recorded.specification, {case.test for case in cases}.difference(left_out))
    needed = {name for case in specification.cases if case.request for name in case.request.inputs}
    with TemporaryDirectory() as scratch:
        sent = [item for item in specification.inputs if item.name in needed and not item.on_target]
        home = workspace.root / "protocols"
        paths = {item.name: home / Path(item.name).expanduser() for item in sent}
        located = {item.name: _find(workspace, run, item, Path(scratch), folders) for item in sent}
        stand_ins = {name: path for name, path in located.items() if path != paths[name]}
        workspace.notice("dry_run", specification.id, f"a replay of {records.view.label(run)}")
        session = Session(target, specification.inputs, paths, home, stand_ins=stand_ins)
        baselines = observed_in(records, run.event.baselines)
        ran = try_out(session, specification, Pseudonymiser.of(workspace), workspace.progress, baselines)
    before = [result for result in recorded.results.results if result.test not in left_out]
    # Where each side has one device, a GPU's results can be compared with a CPU's.
    single = all(result.id == result.case for result in (*before, *ran.results.results))
    old, new = ({_key(r, single): r for r in results} for results in (before, ran.results.results))
    tests = [_compared(name, old.get(name), new.get(name)) for name in old | new]
    return Replay(changes(facts_of(records, run), ran.inventory.facts), tests, left_out)


def _key(result: Result, single: bool) -> str:
    return result.case if single or not result.device else f"{result.case}@{result.device}"


def _compared(name: str, old: Result | None, new: Result | None) -> ReplayedCase:
    recorded, replayed = (result.verdict.value if result else "not applicable" for result in (old, new))
    before, after = (result.actual if result else "" for result in (old, new))
    identical = bool(old and new and (old.evidence == new.evidence or (not old.device and before == after)))
    return ReplayedCase(name, recorded, replayed, before, after, identical)
