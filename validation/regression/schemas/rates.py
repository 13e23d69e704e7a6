"""Tests of one set of predictions against limits."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import Field

from validation.regression import wording
from validation.regression.data import spelling
from validation.regression.schemas.configurations import Names, RunSource
from validation.regression.schemas.limits import (
    NUMERIC,
    Ceiling,
    Data,
    Floor,
    LimitBound,
    MagnitudeCeiling,
    Margin,
    RegressionLimits,
    Share,
    feasible,
    sentence,
)
from validation.regression.schemas.plan import RegressionTest
from validation.regression.wording import POINTS
from validation.schema.base import Model, Text
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft


class RateLimits(RegressionLimits):
    error_rate: Ceiling | None = None
    overall_error_rate: Margin | None = None
    subgroup_error_rate: Margin | None = None
    condition_error_rate: Ceiling | None = None
    sensitivity: Floor | None = None
    specificity: Floor | None = None
    precision: Floor | None = None
    auroc: Floor | None = None
    mae: MagnitudeCeiling | None = None
    rmse: MagnitudeCeiling | None = None
    bias: MagnitudeCeiling | None = None


class DriftMargins(Model):
    previous: Margin
    launch: Margin


class ReplacedProcess(Model):
    column: Text  # its decision on each sample
    margin: Margin


class UndecidedLimits(Model):
    below: Share  # a confidence
    share: Margin
    error_rate: Margin  # among the samples that were decided
    column: Text = "confidence"  # of imported predictions


class GroupedTest(RegressionTest):
    by: Names = ()
    expected: dict[Text, Names] = Field(default_factory=dict)  # the values that each of `by` must show

    def grouping(self) -> Data:
        self.need_labels()
        if (self.columns.label or "label").casefold() in map(str.casefold, self.by):
            raise ValueError("rates are always by class. Remove the label from `by`.")
        if unknown := sorted(self.expected.keys() - set(self.by)):
            raise ValueError(f"'{unknown[0]}' is under `expected`, and not in `by`. Add it there.")
        return {name: list(values) for name, values in self.expected.items()}

    def conditions(self) -> str:
        named = [
            f"{n} ({wording.listed(self.expected[n], 30)})" if n in self.expected else n for n in self.by
        ]
        return f"; by {', '.join(named)}" if named else ""


class ErrorRatesTest(GroupedTest):
    limits: RateLimits
    prevalence: dict[Text, Share] = Field(default_factory=dict)
    drift: DriftMargins | None = None
    replaced: ReplacedProcess | None = None
    undecided: UndecidedLimits | None = None

    def method_details(self) -> list[str]:
        limits = self.limits.bounds()
        applies = {
            "AUROC takes the wider of DeLong's and Newcombe's intervals.": "auroc" in limits,
            "Mean errors take Student's t.": self.tolerance is not None,
            "A subgroup is one value of one column, over all classes.": "subgroup_error_rate" in limits,
            "Earlier runs are those that the target was qualified on.": self.drift,
            "The process that the model replaces is compared on the same samples.": self.replaced,
            wording.LOSS: self.drift or self.replaced,
        }
        return [text for text, used in applies.items() if used] + super().method_details()

    def _other_columns(self) -> set[str]:
        names = (*self.inputs, self.columns.label or "label", self.columns.prediction)
        return {name.casefold() for name in names}

    def _shape(self) -> Data:
        """What the counts must hold. It names only what is asked for, so that older baselines still fit."""
        shape: Data = {"keep": bool(self.drift)}
        if self.limits.subgroup_error_rate:
            shape["subgroups"] = True
        if self.replaced:
            shape["replaced"] = {"column": self.replaced.column}
        if self.undecided:
            shape["undecided"] = {"column": self.undecided.column, "below": self.undecided.below}
        return shape

    def _frozen_bound(self, name: str, bound: Margin) -> Data:
        self._check_bound(
            name, bound.frozen(), [spelling.key(own, self.exact_labels) for own in self.classes]
        )
        return bound.frozen()

    def _check_consistent(self, limits: Mapping[str, LimitBound]) -> None:
        if not limits:
            raise ValueError(
                "there is no limit, so it could never fail. Add one of: "
                f"{', '.join(RateLimits.model_fields)}."
            )
        for name in limits:
            if name in NUMERIC and self.tolerance is None:
                raise ValueError(f"{name} is for numeric outputs. Give their `tolerance`.")
            if name in ("specificity", "precision", "auroc") and len(self.classes) < 2:
                raise ValueError(f"{name} needs two classes or more. List them in `classes`.")
            if name in ("condition_error_rate", "subgroup_error_rate") and not self.by:
                raise ValueError(f"{name} has no {name.partition('_')[0]}s. Name their columns in `by`.")
            if name in ("overall_error_rate", "subgroup_error_rate") and limits[name].own:
                raise ValueError(f"{name} is for no single class. Remove `for`.")
        if (self.replaced or self.undecided) and not self.classes:
            raise ValueError("`replaced` and `undecided` are for decisions. List the `classes`.")
        if self.replaced and self.replaced.column.casefold() in self._other_columns():
            raise ValueError(
                f"'{self.replaced.column}' is an input, the label or the prediction. Name a column that "
                "holds only the replaced process's decisions."
            )
        weighted, classes = ({spelling.key(name) for name in own} for own in (self.prevalence, self.classes))
        if weighted and (
            weighted != classes or not math.isclose(sum(self.prevalence.values()), 1, abs_tol=0.01)
        ):
            raise ValueError("`prevalence` must give every class a share, and the shares must add up to 1.")
        if self.drift and self.drift.launch.at_most < self.drift.previous.at_most:
            raise ValueError(
                "the margin against launch is tighter than that against the previous run. Swap them."
            )

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        expected, limits, auroc = self.grouping(), self.limits.bounds(), self.limits.auroc
        self._check_consistent(limits)
        scored: tuple[str, ...] = ()
        if auroc:
            scored = self.classes if auroc.at_least else tuple(auroc.own)
        reading = self.reading(
            by=self.by,
            prevalence=tuple(self.prevalence.items()),
            metrics=bool({"sensitivity", "specificity", "precision"} & limits.keys()),
            scores=scored,
        )
        runs = [RunSource("predictions", self.changed(), self.predictions)]
        drift = {name: margin.frozen() for name, margin in self.drift or ()}
        own = {"limits": self.limits.frozen(), "expected": expected, "drift": drift}
        rules = feasible(self.rules(runs, reading, self._shape(), **own))
        request = self.request(runs, rules, freeze)
        shares = ", ".join(f"{name} {wording.limit(share)}" for name, share in self.prevalence.items())
        words = sentence(self.limits.words(), self.sampling()) + self.conditions()
        yield self.check(rules, request, f"{words}; reweighted to {shares}" if shares else words)
        if self.drift:
            words = (
                f"Loss of accuracy in each class {self.drift.previous.words(POINTS)} since the previous "
                f"qualified run, and {self.drift.launch.words(POINTS)} since the first, which sets the "
                "baseline"
            )
            yield self.check(rules, request, words, "drift", "against earlier runs")
        if self.replaced:
            margin = {"margin": self._frozen_bound("margin", self.replaced.margin)}
            words = (
                f"Loss of accuracy in each class {self.replaced.margin.words(POINTS)}, against the decisions "
                f"in '{self.replaced.column}' on the same samples"
            )
            yield self.check(rules | margin, request, words, "replaced", "against the replaced process")
        if undecided := self.undecided:
            bounds = {
                name: self._frozen_bound(name, getattr(undecided, name)) for name in ("share", "error_rate")
            }
            words = (
                f"Below a confidence of {wording.limit(undecided.below)} a sample is undecided. Their share "
                f"{undecided.share.words()}; error rate among the rest {undecided.error_rate.words()}"
            )
            yield self.check(rules | {"undecided": bounds}, request, words, "undecided", "undecided samples")


class FleetLimits(RegressionLimits):
    error_rate: Margin


class FleetRatesTest(GroupedTest):
    by: Annotated[Names, Field(min_length=1)]
    limits: FleetLimits
    installed: Text | None = None  # a table of the combinations that exist
    date: Text | None = None
    protocol_version: Text | None = None  # for files without such a column

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        if not self.predictions:
            raise ValueError("a fleet's predictions are imported. Name their files in `predictions`.")
        runs = [RunSource("fleet", self.changed(), self.predictions)]
        shape = {"date": self.date, "installed": self.installed and freeze(self.installed)}
        own = {
            "limits": self.limits.frozen(),
            "expected": self.grouping(),
            "protocol_version": self.protocol_version,
        }
        rules = feasible(self.rules(runs, self.reading(by=self.by), shape, **own))
        words = sentence([f"in every row, {self.limits.words()[0]}"], self.sampling()) + self.conditions()
        yield self.check(rules, self.request(runs, rules, freeze), words)
