"""A dry run: measures and judges, and is never evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from validation.judging.intended_use import may_be_excused
from validation.judging.planning import default_device
from validation.judging.test_types import lists_use
from validation.judging.verdicts import judge
from validation.ledger.events import Noticed
from validation.ledger.times import Times
from validation.oq.models.common import listed
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.schema.progress import Progress
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations, Reason, Results, Verdict
from validation.schema.shipped import shipped
from validation.schema.system import Target
from validation.suite.protocol_file import Protocol
from validation.target.session import Session
from validation.verifier.releases.release import Release
from validation.workflow.targets.observe import observe, observe_inventory
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class DryRun:
    specification: FrozenProtocol
    results: Results
    observed: Observations
    printed: str
    inventory: Inventory
    devices: Sequence[str]


def dry_run(
    protocol: Protocol,
    target: Target,
    progress: Progress,
    *,
    detect: bool = False,
    only: Sequence[str] = (),
    workspace: Workspace | None = None,
    baselines: Mapping[str, Observations] | None = None,
) -> DryRun:
    """With `detect`, the target's GPUs are used if it has any, in place of its stated device."""
    specification = prepared(protocol, progress, only, workspace)
    session = protocol.session(target, specification.inputs)
    return try_out(session, specification, Pseudonymiser.of(workspace), progress, baselines, detect=detect)


def prepared(
    protocol: Protocol, progress: Progress, only: Sequence[str], workspace: Workspace | None
) -> FrozenProtocol:
    progress.stage(f"Preparing {protocol.id}")
    specification = _selected(protocol.freeze(), only)
    if (
        workspace
        and workspace.records().view.approved(protocol.id)
        and not protocol.path.is_relative_to(shipped("protocols"))
    ):
        # Logged first, so that stopping a dry run that goes badly does not hide it.
        workspace.notice("dry_run", protocol.id, f"{len(specification.cases)} cases")
    return specification


def try_out(
    session: Session,
    specification: FrozenProtocol,
    pseudonymiser: Pseudonymiser,
    progress: Progress,
    baselines: Mapping[str, Observations] | None,
    *,
    detect: bool = False,
) -> DryRun:
    inventory, connection_error = observe_inventory(session, [specification], pseudonymiser, progress)
    devices = (default_device(inventory.facts),) if detect else session.target.device
    if connection_error:
        observed = Observations(steps={}, lost=connection_error)
    else:
        observed = observe(session, specification, inventory, devices, pseudonymiser, progress)
    results = judge(specification, devices, inventory, observed, baselines)
    return DryRun(specification, results, observed, session.printed, inventory, devices)


def _selected(specification: FrozenProtocol, only: Sequence[str]) -> FrozenProtocol:
    if not only:
        return specification
    patterns = [pattern.partition("@")[0] for pattern in only]
    cases = tuple(
        case
        for case in specification.cases
        if any(pattern in (case.id, case.test) or fnmatchcase(case.id, pattern) for pattern in patterns)
    )
    if not cases:
        raise InputError(
            f"{specification.id} has no case {', '.join(only)}. Give a test id, a case id or a pattern."
        )
    if any(map(may_be_excused, cases)):  # so that a fault is judged as the whole protocol would
        cases += tuple(case for case in specification.cases if lists_use(case) and case not in cases)
    return specification.model_copy(update={"cases": cases})


def note_result(workspace: Workspace, target: str, ran: DryRun, *, whole: bool) -> None:
    """A failure of an approved protocol on its own target stands in `status`, until one passes."""
    name, broken = ran.specification.id, (Reason.RAISED, Reason.CRASHED)
    if not workspace.records().view.approved(name):
        return
    if failed := [r.id for r in ran.results.unpassed if r.verdict == Verdict.FAIL or r.reason in broken]:
        workspace.notice("failed_dry_run", name, listed(failed, 5), target)
        return
    release = (
        Release.of(workspace.records(), target) if whole and ran.results.verdict == Verdict.PASS else None
    )
    if release and name in failed_dry_runs(release, workspace.unsealed().values()):
        workspace.notice("passed_dry_run", name, "", target)


def failed_dry_runs(release: Release, unsealed: Iterable[Noticed]) -> dict[str, Noticed]:
    """By protocol, until it passes as a dry run or is run formally."""
    view, entries = release.records.view, release.records.ledger.entries
    first = min(run.entry.index for run in release.runs)
    sealed = (entry.event for entry in entries[first:] if isinstance(entry.event, Noticed))
    own = (notice for notice in (*sealed, *unsealed) if notice.target == release.target)
    last = {notice.about: notice for notice in sorted(own, key=lambda notice: notice.time)}
    times = Times(view.state.graph)
    return {
        name: notice
        for name, notice in last.items()
        if notice.what == "failed_dry_run"
        if not ((run := view.last_run(name, release.target)) and times.earliest(run.entry) > notice.time)
    }
