"""The `production` type of test. A protocol fixes its limits, and only `monitor --production` judges it."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr

from validation.regression import wording
from validation.regression.leaks.independence import leaked_rows
from validation.regression.schemas.configurations import Names
from validation.regression.schemas.limits import Share
from validation.schema.base import Model, Text
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import Case, CaseDraft, Request, TestType
from validation.schema.results import Judgement
from validation.schema.workload_tests import WorkloadTest

Data = dict[str, Any]
Part = Literal["inputs", "subgroups", "predictions", "confidence", "errors"]
Effect = Annotated[float, Field(gt=0, le=2)]
_PARTS: dict[Part, str] = {
    "inputs": "Each input's missing values, and its numbers, categories, length or image quality",
    "subgroups": "The share of each subgroup",
    "predictions": "The share of each predicted class, or the predicted number",
    "confidence": "The mean confidence",
    "errors": "The rise in the error rate of the samples that people reviewed",
}


class ProductionLimits(Model):
    alarm_beyond: Effect = 0.2
    pass_within: Effect = 0.5
    error_rate: Share | None = None  # of the reviewed samples


class ProductionTest(WorkloadTest):
    limits: ProductionLimits = Field(default_factory=ProductionLimits)
    confidence: Annotated[float, Field(ge=0.8, le=0.9999)] = 0.95
    by: Names = ()
    ignore: Names = ()  # inputs that move by design, such as a date
    requires: Annotated[tuple[Part, ...], OneOrMore] = ()  # a log without them is refused
    prevalence: dict[Text, Share] = Field(default_factory=dict)
    _leaked: list[int] = PrivateAttr(default_factory=list)

    def with_files(self, path_of: Callable[[str], Path]) -> Self:
        test = self.model_copy()
        test._leaked = leaked_rows(self.subject, path_of)
        return test

    def _refuse_senseless(self) -> None:
        if not isinstance(self.subject.data, str):
            raise ValueError(
                "production is compared with the workload's `data`, on this machine. Name it here."
            )
        if self.limits.pass_within < self.limits.alarm_beyond:
            raise ValueError("`pass_within` is less than `alarm_beyond`. Swap them.")
        if self.prevalence and not math.isclose(sum(self.prevalence.values()), 1, abs_tol=0.01):
            raise ValueError("the shares in `prevalence` must add up to 1.")
        if "subgroups" in self.requires and not self.by:
            raise ValueError("it requires subgroups, and has none. Name their columns in `by`.")
        if self.when:
            raise ValueError("a production check takes no inventory. Remove `when`.")

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        self._refuse_senseless()
        subject, limits = self.subject, self.limits
        [data], reference = subject.frozen_data(freeze)[1], subject.frozen_reference(freeze)["file"]
        # New patients and batches are what production should bring.
        ignored = [*self.ignore, *subject.separate_by]
        args = self.model_dump(mode="json", include={"workload", "by", "requires", "prevalence"}) | {
            "data": data,
            "reference": reference,
            "layout": subject.layout.model_dump(mode="json"),
            "labels": subject.labels or "label",
            "ignore": ignored,
            "leave_out": self._leaked,
        }
        request = Request(op="production", args=args, inputs=(data, reference), local=True, per_device=False)
        for part, words in _PARTS.items():
            if part == "subgroups" and not self.by:
                continue
            if part == "inputs" and bool(ignored):
                words += f", but for {', '.join(ignored)}"
            if part == "subgroups":
                words += f" ({', '.join(self.by)})"
            words += (
                f": no effect is shown to be beyond {limits.alarm_beyond:g} standard deviations, and each is "
                f"shown to be within {limits.pass_within:g}"
            )
            if part == "errors" and limits.error_rate:
                words += f"; the rate is at most {wording.limit(limits.error_rate)}"
            shares = ", ".join(f"{name} {wording.limit(share)}" for name, share in self.prevalence.items())
            words += (f"; reweighted to {shares}" if shares else "") + (
                ". Every log must have it" if part in self.requires else ""
            )
            criterion = limits.model_dump() | {"confidence": self.confidence, "part": part}
            title = f"{self.title}: {part}" if self.title else part.capitalize()
            yield CaseDraft(criterion, words, request, part, title)


def for_approval(cases: tuple[Case, ...]) -> Iterator[Table]:
    if cases:
        yield Table(
            "Limits for production",
            ("Case", "Expected, against the qualified data"),
            [(case.id, case.expected) for case in cases],
            "No run of this protocol judges these. Each later check of a production log judges those that "
            "the log has columns for, and a drift opens a deviation.",
        )


def _judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    from validation.regression.production import verdicts  # few commands need NumPy

    return verdicts.judge(criterion, data)


def _exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    from validation.regression.production import verdicts

    return verdicts.exhibits(criterion, data)


TEST_TYPE = TestType(
    name="production",
    schema=ProductionTest,
    judge=_judge,
    method=(
        "A log of production is compared with the qualified data and outputs, by effect size. A difference "
        "of means is divided by the larger standard deviation, with Student's t; a difference of shares is "
        "Cohen's h, with Wilson's intervals. A measure has drifted if its interval is wholly beyond the "
        "alarm limit, and if it also differs from zero at 99.5% confidence over all measures of the check "
        "together (Bonferroni). A check passes if none has, and every interval is within the second limit. "
        "Otherwise it is inconclusive, which opens no deviation."
    ),
    depends_on=(),
    exhibits=_exhibits,
    origin="imported",
    in_production=True,
)
