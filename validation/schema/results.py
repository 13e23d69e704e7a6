"""Observations, verdicts and results."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, Literal

from validation.portable.errors import FAULT
from validation.schema.base import Model, later
from validation.schema.facts import Change


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class Reason(StrEnum):
    """Why a result is inconclusive."""

    NOT_MEASURED = "not_measured"
    WITHIN_NOISE = "within_noise"
    TOO_FEW_SAMPLES = "too_few_samples"
    RAISED = "raised"
    CRASHED = "crashed"
    TIMED_OUT = "timed_out"
    UNREACHABLE = "unreachable"
    STACK_CHANGED = "stack_changed"


def conclude(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing tested is no pass."""
    seen = set(verdicts)
    if Verdict.FAIL in seen:
        return Verdict.FAIL
    return Verdict.PASS if seen == {Verdict.PASS} else Verdict.INCONCLUSIVE


class Observation(Model):
    """What the agent saw in one step: `data`, or else a `failure` and its `message`."""

    data: dict[str, Any] | None = None
    failure: Reason | None = None
    message: str = ""
    trace: str = ""  # a traceback or the end of standard error, for whoever investigates

    @property
    def sound(self) -> bool:
        """Whether the step got to its end."""
        return self.data is not None and FAULT not in self.data


class Figure(Model):
    """The number behind a verdict, which can be set beside other nodes'."""

    value: float
    unit: str
    higher_is_better: bool


def figure_of(value: float, unit: str, higher_is_better: bool) -> Figure | None:
    return Figure(value=value, unit=unit, higher_is_better=higher_is_better) if math.isfinite(value) else None


class Comparison(Model):
    """A workload's outputs, against its reference."""

    workload: str
    result: Literal["identical", "equivalent", "changed"]
    sentence: str
    samples: int
    changed: int  # beyond the tolerance
    decisions_changed: int
    unit: str  # what `rows` count: a table's lines, an array's rows or a folder's files
    rows: tuple[int, ...]  # the first of those that changed
    classes: tuple[tuple[str, str, int], ...]  # of the outputs that changed: before, after, how many
    warnings: tuple[str, ...]
    first: str  # a sentence on the first reference, once it has been replaced
    cause: str
    libraries: tuple[str, ...]  # the main ones that it loads, with their versions


class OperatorCoverage(Model):
    """How much of a workload's calls the audit checked."""

    workload: str
    sentence: str
    operators: int
    audited: int  # the operators of which every distinct call was checked
    distinct_calls: int  # that were checked
    precisions: tuple[str, ...]
    not_audited: tuple[str, ...]  # open points


class Judgement(Model):
    verdict: Verdict
    actual: str  # what was seen, in words and units; never rounded so as to contradict the verdict
    reason: Reason | None = None
    detail: str = ""  # for what did not pass: where, and by how much
    margin: float | None = None  # the share of a numeric limit that was left unused
    figure: Figure | None = None
    outputs: Comparison | None = later(None)
    operators: OperatorCoverage | None = later(None)

    @property
    def is_fault(self) -> bool:
        """A wrong or refused computation. Only that can be accepted, and never what was not measured."""
        return self.verdict == Verdict.FAIL or self.reason in (Reason.RAISED, Reason.CRASHED)


def decided(passed: bool, actual: str, detail: str = "", margin: float | None = None) -> Judgement:
    if passed:
        return Judgement(verdict=Verdict.PASS, actual=actual, margin=margin)
    return Judgement(verdict=Verdict.FAIL, actual=actual, detail=detail)


def inconclusive(reason: Reason, actual: str, detail: str = "") -> Judgement:
    return Judgement(verdict=Verdict.INCONCLUSIVE, reason=reason, actual=actual, detail=detail)


class Result(Judgement):
    id: str  # the case, with `@device` where a run has several devices
    case: str
    test: str
    title: str
    verifies: tuple[str, ...]
    expected: str
    device: str | None  # None: the case is about the whole node
    evidence: str  # SHA-256 of the observation or inventory that was judged
    origin: str = "measured"
    limitation: str | None = None  # the approved reason why this failure does not block
    carried: str | None = None  # the earlier run that measured it
    outside_use: bool = later(False)  # the limitation is that no workload calls the kernel in this way


class NotApplicable(Model):
    id: str
    test: str
    title: str
    reason: str


class Results(Model):
    results: tuple[Result, ...]
    not_applicable: tuple[NotApplicable, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return conclude(result.verdict for result in self.results if result.limitation is None)

    @property
    def comparisons(self) -> list[Result]:
        """Those that compared a workload's outputs with its reference."""
        return [result for result in self.results if result.outputs]

    @property
    def unpassed(self) -> list[Result]:
        """Those that block a pass."""
        return [result for result in self.results if result.verdict != Verdict.PASS and not result.limitation]


class Observations(Model):
    steps: dict[str, Observation]
    lost: Observation | None = None  # why the target gave no inventory, and so nothing was measured
    moved: tuple[Change, ...] = ()  # how the stack differed when the measuring ended
