"""Judges a log of production against the approved limits, and records that as a run of its own kind.

It counts as no attempt at its protocol and has no report. One that fails is a deviation like any other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from validation.agent.main import plain
from validation.agent.models.classes import leading
from validation.agent.models.confidence import confidences
from validation.agent.models.recording import read_recording
from validation.judging.planning import step_name
from validation.judging.runs import baselines_of
from validation.ledger.events import RunStarted
from validation.ledger.state import Document, Run, View
from validation.ledger.transaction import Actor
from validation.regression.production import logs
from validation.regression.production.outputs import QualifiedOutputs
from validation.regression.wording import listed
from validation.schema.errors import InputError, WaitingError
from validation.schema.facts import Inventory
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.results import Observation, Observations, Results, Verdict
from validation.workflow.operation.status import PRODUCTION_FINDINGS
from validation.workflow.records.run_end import RunEvidence, end_run
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.runs.formal_run import next_number
from validation.workflow.workspace import Workspace


@dataclass(frozen=True)
class ApprovedLimits:
    protocol: Document
    specification: FrozenProtocol
    cases: Sequence[Case]  # of one test, which share their request

    @property
    def args(self) -> dict[str, Any]:
        assert self.cases[0].request
        return self.cases[0].request.args


@dataclass(frozen=True)
class ProductionCheck:
    run: str
    workload: str
    samples: int
    results: Results
    not_judged: Sequence[str]  # the parts that the log or the reference lacks
    notices: Sequence[str]
    deviation: str | None

    @property
    def message(self) -> str:
        judged = ", ".join(result.case.rpartition("/")[2] for result in self.results.results)
        said = f"Production of {self.workload} ({self.run}, {self.samples:,} samples): "
        said += f"{PRODUCTION_FINDINGS[self.results.verdict]}. Judged: {judged}."
        if self.not_judged:
            said += f" Not judged, for want of their columns: {', '.join(self.not_judged)}."
        return " ".join([said, *self.notices]) + (f" That opened {self.deviation}." if self.deviation else "")


def _approved(workspace: Workspace, target: str) -> Iterator[ApprovedLimits]:
    records = workspace.records()
    for protocol in records.view.protocols(target):
        specification = records.specification(protocol)
        for test in dict.fromkeys(case.test for case in specification.production):
            cases = [case for case in specification.production if case.test == test]
            yield ApprovedLimits(protocol, specification, cases)


def _limits_for(workspace: Workspace, target: str, workload: str | None) -> ApprovedLimits:
    approved = list(_approved(workspace, target))
    if not approved:
        raise WaitingError(
            f"No limits for production are approved for {target}. Add a test of `type: production` to the "
            "workload's protocol, if it has none, and have that signed: `qualify sign --pending`."
        )
    chosen = [own for own in approved if workload in (None, own.args["workload"], own.cases[0].test)]
    if len(chosen) != 1:
        known = listed(f"{own.args['workload']} ({own.cases[0].test})" for own in approved)
        raise InputError(f"Say with --workload which workload or test the log is for. Approved are: {known}.")
    return chosen[0]


def _approved_file(workspace: Workspace, limits: ApprovedLimits, name: str) -> Path:
    path = workspace.root / "protocols" / Path(name).expanduser()
    frozen = next(item for item in limits.specification.inputs if item.name == name)
    if not path.exists() or frozen.digest_at(path) != frozen.sha256:
        raise InputError(
            f"{path} is gone, or is not what was approved, so production cannot be judged. Restore it."
        )
    return path


def qualified_outputs(reference: Path, leaked: Sequence[int] = ()) -> QualifiedOutputs:
    recording = read_recording(reference, str(reference))
    rule, independent = recording.about["rule"], np.ones(len(recording), bool)
    independent[list(leaked)] = False
    one_number = recording.decisions is None and recording.lead == 1 and recording.width
    return QualifiedOutputs(
        classes=rule.get("classes", ()),
        decisions=recording.decisions,
        labels=None if recording.decisions is None else recording.labels,
        confidence=confidences(recording, rule),
        numbers=leading(recording).astype(float) if one_number else None,
        independent=independent,
    )


def _notices(view: View, limits: ApprovedLimits, target: str, digest: str) -> list[str]:
    """Refuses a log that nobody renewed: it would show steady production for ever, and close any drift."""
    remedy = "Give a log of recent production."
    if any(item.sha256 == digest for item in limits.specification.inputs):
        raise InputError(f"The log is the test or training data itself. {remedy}")
    earlier = [run for run in view.production_checks(target) if run.event.log == digest]
    for run in earlier:
        if any(ending.event.outcome == "pass" for ending in run.endings):
            raise InputError(f"The log is byte for byte that of {view.label(run)}, which passed. {remedy}")
    return [
        f"The log is byte for byte that of {view.label(run)}, so it tells nothing new."
        for run in earlier[-1:]
    ]


def check(
    workspace: Workspace, actor: Actor, target: str, log: Path, workload: str | None = None
) -> ProductionCheck:
    """Raises InputError, and records nothing, if the log cannot be judged."""
    if workspace.records().view.release(target) is None:
        raise WaitingError(
            f"{target} has no approved release, so there is no qualified data. See `qualify status`."
        )
    limits = _limits_for(workspace, target, workload)
    data, reference = (_approved_file(workspace, limits, limits.args[key]) for key in ("data", "reference"))
    workspace.progress.stage("Comparing production with the qualified data")
    seen = logs.observe(limits.args, data, qualified_outputs(reference, limits.args["leave_out"]), log)
    judged = [case for case in limits.cases if case.criterion["part"] in seen["measures"]]
    observed = Observations(steps={step_name(judged[0], None): Observation(data=plain(seen))})
    with signed_transaction(workspace, actor) as transaction:
        notices = _notices(transaction.view, limits, target, seen["sha256"])
        event = RunStarted(
            number=next_number(transaction.view),
            protocol=limits.protocol.entry.hash,
            target=target,
            devices=(),
            baselines=baselines_of(transaction.view, limits.specification.id, target),
            spool="",
            production=tuple(case.id for case in judged),
            log=seen["sha256"],
        )
        run: Run = transaction.view.state.runs[transaction.append(actor, event).hash]
        results = end_run(
            transaction, actor, run, RunEvidence(Inventory(facts={}), observed, notices=notices)
        )
        view = transaction.view
    return ProductionCheck(
        view.label(run),
        limits.args["workload"],
        seen["rows"],
        results,
        [case.criterion["part"] for case in limits.cases if case not in judged],
        notices,
        view.deviation_label(run) if results.verdict == Verdict.FAIL else None,
    )
