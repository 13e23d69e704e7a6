"""Tests of how predictions vary, within one configuration and across several."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from validation.regression.schemas.configurations import (
    Count,
    Names,
    Precision,
    RunConfiguration,
    RunSource,
    runs_of,
)
from validation.regression.schemas.limits import (
    PAIRED,
    Ceiling,
    MagnitudeCeiling,
    Margin,
    RegressionLimits,
    feasible,
    sentence,
)
from validation.regression.schemas.plan import MAX_RUNS, RegressionTest
from validation.regression.wording import POINTS
from validation.schema.base import Model, Text
from validation.schema.fields import OneOrMore
from validation.schema.inputs import FileRef, Freeze
from validation.schema.protocol import CaseDraft
from validation.schema.workload import ModelSource


class NoiseLimits(RegressionLimits):
    flip_rate: Margin


class NoiseFloorTest(RegressionTest):
    repeats: Annotated[int, Field(ge=2)] = 5
    limits: NoiseLimits

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        runs = runs_of("unchanged", self.changed(), self.repeats, {})
        rules = feasible(self.rules(runs, self.reading(joined=True), {}, limits=self.limits.frozen()))
        words = sentence([f"over {self.repeats} fresh processes, {self.limits.words()[0]}"], self.sampling())
        yield from self.cases(runs, rules, freeze, words, {})


class GridFactors(Model):
    """Each factor's levels; the first is the reference. For imported files a level is just a name."""

    gpu_model: Names = ()
    gpu_count: Names = ()
    driver: Names = ()
    framework: Names = ()
    precision: Names = ()
    batch_size: Annotated[tuple[Count, ...], OneOrMore] = ()
    model: Names | dict[Text, ModelSource] = ()
    data: Names | dict[Text, FileRef] = ()


class GridLimits(RegressionLimits):
    flip_rate: Ceiling | None = None
    length_change: MagnitudeCeiling | None = None


class GridTest(RegressionTest):
    vary: GridFactors
    design: Literal["one-at-a-time", "crossed"] = "one-at-a-time"
    repeats: Count = 1  # of the first configuration, for its noise floor
    margin: Margin | None = None
    limits: GridLimits = Field(default_factory=GridLimits)

    def _points(self) -> list[dict[str, str]]:
        levels = {name: [str(level) for level in given] for name, given in self.vary if given}
        if not levels or any(len(set(each)) != len(each) or len(each) < 2 for each in levels.values()):
            raise ValueError("give `vary` a factor, and each factor two different levels or more.")
        if self.design == "crossed":
            points = itertools.islice(itertools.product(*levels.values()), MAX_RUNS + 1)
            return [dict(zip(levels, point, strict=True)) for point in points]
        first = {name: each[0] for name, each in levels.items()}
        return [first, *(first | {name: level} for name, each in levels.items() for level in each[1:])]

    def _configuration(self, point: Mapping[str, str], repeated: bool) -> RunConfiguration:
        if self.predictions:
            if len(self.predictions) > 1 or any(f"{{{name}}}" not in self.predictions[0] for name in point):
                pattern = "-".join(
                    f"{{{name}}}" for name in ([*point, "repeat"] if self.repeats > 1 else point)
                )
                raise ValueError(f'name the files by one pattern, such as `predictions: "{pattern}.csv"`.')
            file = self.predictions[0] if repeated else self.predictions[0].replace("{repeat}", "1")
            for name, level in point.items():
                file = file.replace(f"{{{name}}}", level)
            return self.changed(RunConfiguration(predictions=(file,)))
        keys: dict[str, Any] = {}
        for name, level in point.items():
            levels = getattr(self.vary, name)
            if name not in RunConfiguration.model_fields:
                raise ValueError(
                    f"one target cannot vary {name}. Run `qualify predict` on each, and import the files."
                )
            if name == "model" and not isinstance(levels, dict):
                raise ValueError("give each model a name and a source, such as `old: {onnx: old.onnx}`.")
            if name == "precision" and level not in get_args(Precision):
                raise ValueError(f"'{level}' is not a precision. Use: {', '.join(get_args(Precision))}.")
            key = "prompts" if name == "data" and self.prompts else name
            keys[key] = levels[level] if isinstance(levels, dict) else level
        return self.changed(RunConfiguration(**keys))

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        points, runs, limits = self._points(), list[RunSource](), self.limits
        for at, point in enumerate(points):
            name = ", ".join(f"{factor} {level}" for factor, level in point.items())
            is_reference = at == 0
            count = self.repeats if is_reference else 1
            runs += runs_of(name, self._configuration(point, is_reference), count, point)
        other_data = [at for at, run in enumerate(runs) if run.levels.get("data") != points[0].get("data")]
        if self.margin:
            self.need_labels()
        elif other_data or not limits.bounds():
            raise ValueError(
                "some configuration could never fail. Add `margin`, or on the same data `limits`."
            )
        if limits.bounds() and len(points) - len(other_data) < 2:
            raise ValueError("flips and lengths need two configurations with the same data. Remove `limits`.")
        if limits.length_change and (self.reading().label or other_data):
            raise ValueError("length_change is for generated answers to the same prompts. Remove it.")
        own = {"limits": limits.frozen(), "margin": self.margin and self.margin.frozen()}
        shape = {"repeats": self.repeats, "other_data": other_data}
        rules = feasible(self.rules(runs, self.reading(joined=True), shape, **own))
        loss = [f"loss of accuracy in each class {self.margin.words(POINTS)}"] if self.margin else []
        varied = "; ".join(f"{name} {', '.join(map(str, levels))}" for name, levels in self.vary if levels)
        words = f"Against the first of {len(points)} configurations ({self.design}: {varied}): "
        words += f"{'; '.join([*loss, *limits.words()])}. {self.sampling(PAIRED if loss else '')}"
        named = [name for name in points[0] if name not in ("model", "data")]
        yield from self.cases(runs, rules, freeze, words, {name: [name] for name in points[0]}, named)
