"""What a run's timed tests observed, and their raw logs as rows."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from validation.judging.planning import PlannedCase, plan
from validation.judging.test_types import TIMED, type_of
from validation.ledger.records import Records
from validation.ledger.state import Run
from validation.portable.query_log import ANSWERED, FAILED, TIMED_OUT
from validation.pq.judging.verdicts import discounted
from validation.pq.judging.windows import Data, queries_of
from validation.schema.base import digest_of
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.schema.results import Observations
from validation.workflow.records.history import find_run
from validation.workflow.workspace import Workspace

STATUS = {ANSWERED: "answered", FAILED: "failed", TIMED_OUT: "timed out"}


@dataclass(frozen=True)
class RawLog:
    """One timed test on one device."""

    planned: PlannedCase  # the test's first case
    data: Data
    model: str  # the start of a hash of the test's code, model and data

    @property
    def rules(self) -> Data:
        rules: Data = self.planned.case.criterion["rules"]
        return rules

    @functools.cached_property
    def discounted(self) -> str | None:
        return discounted(self.data, self.rules)


def raw_logs(records: Records, run: Run) -> Iterator[RawLog]:
    entry, specification = run.endings[-1].entry, records.specification(run.protocol)
    if not any(type_of(judge) in TIMED for judge in specification.methods):
        return
    facts = records.parsed(entry, "inventory", Inventory).facts
    steps = records.parsed(entry, "observations", Observations).steps
    for planned in plan(specification, facts, run.event.devices):
        if type_of(planned.case.judge) not in TIMED or not planned.case.criterion.get("exhibits"):
            continue
        observation, request = steps.get(planned.step or ""), planned.case.request
        if observation and observation.data and request:
            files = sorted(item.sha256 for item in specification.inputs if item.name in request.inputs)
            model = request.args.get("model", {}).get("builtin") or digest_of(files)[:8]
            yield RawLog(planned, observation.data, model)


QUERY_COLUMNS = (
    *("device", "repeat", "scenario", "first_sample", "samples", "batch", "status"),
    *("due_ms", "sent_ms", "ended_ms", "latency_ms", "tokens"),
)


def queries(workspace: Workspace, label: str, test: str) -> Iterator[tuple[Any, ...]]:
    """A row for each timed query of a formal run's test."""
    measured = list(raw_logs(workspace.records(), find_run(workspace, label)))
    if not (chosen := [one for one in measured if one.planned.case.test == test]):
        known = ", ".join(dict.fromkeys(one.planned.case.test for one in measured))
        raise InputError(
            f"{label} timed no test {test}. " + (f"Name one of: {known}." if known else "Name another run.")
        )
    return (
        (one.planned.device or "", number, window["scenario"], *row)
        for one in chosen
        for number, repeat in enumerate(one.data["each"], 1)
        for window in repeat["windows"]
        for row in _rows(window, repeat["quality"]["of"])
    )


def _rows(window: Data, total: int) -> Iterator[tuple[Any, ...]]:
    log = queries_of(window)
    first = ((window["log"]["position"] + log.samples.cumsum() - log.samples) % total).tolist()
    blank = [""] * len(log)
    times = (column.round(6).tolist() for column in (log.due, log.start, log.end, log.end - log.due))
    return zip(
        blank if window["scenario"] == "training" else first,  # whose batches are shuffled
        log.samples.tolist(),
        log.batch.tolist(),
        map(STATUS.get, log.status.tolist()),
        *times,
        blank if log.tokens is None else log.tokens.tolist(),
        strict=True,
    )
