"""What a protocol says about each kind of regression test."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from validation.model.base import Model, Text
from validation.model.protocol import Check, FileRef, Freeze, Request
from validation.model.workload import ModelSource
from validation.model.yamlfile import OneOrMore
from validation.regression import spelling, wording
from validation.regression.factors import covered
from validation.regression.plan import (
    MAX_RUNS,
    Bound,
    Ceiling,
    Configuration,
    Count,
    Data,
    Floor,
    Margin,
    Names,
    Planned,
    Precision,
    Run,
    Share,
    Size,
    runs_of,
)
from validation.regression.wording import PERCENT, PLAIN, POINTS

PAIRED = "Tango's for the same samples, else Newcombe's"
NUMERIC = ("mae", "rmse", "bias")
WORDS = {
    "overall_error_rate": "error rate over all classes",
    "condition_error_rate": "error rate in each condition",
    "auroc": "AUROC",
    "mae": "mean absolute error",
    "rmse": "root mean squared error",
    "bias": "size of the mean error",
    "length_change": "change of mean output length",
}


def feasible(rules: Data) -> Data:
    from validation.regression import feasibility  # it needs NumPy, which most commands do not

    feasibility.check(rules)
    return rules


class Limits(Model):
    def bounds(self) -> dict[str, Bound]:
        return {name: bound for name, bound in self if bound is not None}

    def frozen(self) -> Data:
        return {name: bound.frozen() for name, bound in self.bounds().items()}

    def words(self) -> list[str]:
        plain = (*NUMERIC, "auroc")
        return [
            f"{WORDS.get(name, name.replace('_', ' '))} {bound.words(PLAIN if name in plain else PERCENT)}"
            for name, bound in self.bounds().items()
        ]


def sentence(parts: Sequence[str], sampling: str) -> str:
    limits = "; ".join(parts)
    return f"{limits[0].upper()}{limits[1:]}. {sampling}"


class RateLimits(Limits):
    error_rate: Ceiling | None = None
    overall_error_rate: Margin | None = None
    condition_error_rate: Ceiling | None = None
    sensitivity: Floor | None = None
    specificity: Floor | None = None
    precision: Floor | None = None
    auroc: Floor | None = None
    mae: Size | None = None
    rmse: Size | None = None
    bias: Size | None = None


class Drift(Model):
    previous: Margin
    launch: Margin


class Grouped(Planned):
    by: Names = ()
    expected: dict[Text, Names] = Field(default_factory=dict)  # the values that each of `by` must show

    def grouping(self) -> Data:
        self.need_labels()
        if (self.columns.label or "label").casefold() in map(str.casefold, self.by):
            raise ValueError("rates are always by class. Remove the label from `by`.")
        if unknown := sorted(self.expected.keys() - set(self.by)):
            raise ValueError(f"'{unknown[0]}' is expected, and not in `by`. Add it there.")
        return {name: list(values) for name, values in self.expected.items()}

    def conditions(self) -> str:
        named = [
            f"{n} ({wording.listed(self.expected[n], 30)})" if n in self.expected else n for n in self.by
        ]
        return f"; by {', '.join(named)}" * bool(named)


class ErrorRates(Grouped):
    limits: RateLimits
    prevalence: dict[Text, Share] = Field(default_factory=dict)
    drift: Drift | None = None

    def _sensible(self, limits: Mapping[str, Bound]) -> None:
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
        if "condition_error_rate" in limits and not self.by:
            raise ValueError("condition_error_rate has no conditions. Name their columns in `by`.")
        if self.limits.overall_error_rate and self.limits.overall_error_rate.own:
            raise ValueError("overall_error_rate is for no single class. Remove `for`.")
        weighted, classes = ({spelling.key(name) for name in own} for own in (self.prevalence, self.classes))
        if weighted and (
            weighted != classes or not math.isclose(sum(self.prevalence.values()), 1, abs_tol=0.01)
        ):
            raise ValueError("`prevalence` must give every class a share, and the shares must add up to 1.")
        if self.drift and self.drift.launch.at_most < self.drift.previous.at_most:
            raise ValueError(
                "the margin against launch is tighter than that against the previous run. Swap them."
            )

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        expected, limits, auroc = self.grouping(), self.limits.bounds(), self.limits.auroc
        self._sensible(limits)
        reading = self.reading(
            by=self.by,
            prevalence=tuple(self.prevalence.items()),
            metrics=bool({"sensitivity", "specificity", "precision"} & limits.keys()),
            scores=() if auroc is None else self.classes if auroc.at_least else tuple(auroc.own),
        )
        runs = [Run("predictions", self.changed(), self.predictions)]
        drift = {name: margin.frozen() for name, margin in self.drift or ()}
        own = {"limits": self.limits.frozen(), "expected": expected, "drift": drift}
        rules = feasible(self.rules(runs, reading, {"keep": bool(drift)}, **own))
        request = self.request(runs, rules, freeze)
        shares = ", ".join(f"{name} {wording.limit(share)}" for name, share in self.prevalence.items())
        words = sentence(self.limits.words(), self.sampling()) + self.conditions()
        yield self.check(rules, request, words + f"; reweighted to {shares}" * bool(shares))
        if self.drift:
            words = (
                f"Loss of accuracy in each class {self.drift.previous.words(POINTS)} since the previous "
                f"qualified run, and {self.drift.launch.words(POINTS)} since the first, which sets the "
                "baseline"
            )
            yield self.check(rules, request, words, "drift", "against earlier runs")


class FleetLimits(Limits):
    error_rate: Margin


class Fleet(Grouped):
    by: Annotated[Names, Field(min_length=1)]
    limits: FleetLimits
    installed: Text | None = None  # a table of the combinations that exist
    date: Text | None = None
    protocol_version: Text | None = None  # for files without such a column

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        if not self.predictions:
            raise ValueError("a fleet's predictions are imported. Name their files in `predictions`.")
        runs = [Run("fleet", self.changed(), self.predictions)]
        shape = {"date": self.date, "installed": self.installed and freeze(self.installed)}
        own = {
            "limits": self.limits.frozen(),
            "expected": self.grouping(),
            "protocol_version": self.protocol_version,
        }
        rules = feasible(self.rules(runs, self.reading(by=self.by), shape, **own))
        words = sentence([f"in every row, {self.limits.words()[0]}"], self.sampling()) + self.conditions()
        yield self.check(rules, self.request(runs, rules, freeze), words)


class Change(Configuration):
    varies: Names = ()  # the facts that it changes; for the agent, by default, the keys that it gives

    def facts(self, base: Configuration, default: Sequence[str] = ()) -> list[str]:
        own = [key for key, value in self.given().items() if value != getattr(base, key)]
        found = ["data" if key == "prompts" else key for key in own if key not in ("predictions", "frozen")]
        return list(self.varies or found or default)


class Compared(Planned):
    margin: Margin
    new_classes: dict[Text, Share] = Field(default_factory=dict)  # each one's highest error rate

    def known_classes(self) -> tuple[str, ...]:
        return (*self.classes, *self.new_classes)

    def targets(self) -> Data:
        self.need_labels()
        return {"margin": self.margin.frozen(), "new_classes": self.new_classes}

    def words(self) -> str:
        new = [
            f"error rate of the new class {n} at most {wording.limit(v)}" for n, v in self.new_classes.items()
        ]
        return sentence(
            [f"loss of accuracy in each class {self.margin.words(POINTS)}", *new], self.sampling(PAIRED)
        )


def two_sides(test: Planned, before: Configuration, after: Change, count: int) -> tuple[list[Run], Data]:
    """The runs before and after, and the factors that tell them apart."""
    old, new = test.changed(before), test.changed(before, after)
    if new.predictions:  # each side's files are its own, and so is whether they are frozen
        new = test.changed(after)
    varies = after.facts(old)
    if not varies and new.predictions:
        raise ValueError("say what changed: add `varies` to `after`, such as `varies: driver`.")
    if not varies:
        raise ValueError(
            "`after` equals `before`, so it could never fail. Change a key, or test the noise-floor."
        )
    sides = (("before", old), ("after", new))
    runs = [run for name, own in sides for run in runs_of(name, own, count, dict.fromkeys(varies, name))]
    return runs, {name: [name] for name in varies}


class BeforeAfter(Compared):
    before: Configuration = Field(default_factory=Configuration)
    after: Change

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        runs, factors = two_sides(self, self.before, self.after, 1)
        rules = feasible(self.rules(runs, self.reading(joined="data" not in factors), {}, **self.targets()))
        yield from self.cases(runs, rules, freeze, self.words(), factors)


class RepeatedRuns(Planned):
    samples_per_class: Count = 1
    runs: Annotated[int, Field(ge=2, le=MAX_RUNS // 2)]
    before: Configuration = Field(default_factory=Configuration)
    after: Change = Field(default_factory=Change)
    scores: Text | None = None  # a table with a row a run, in place of predictions
    higher_is_better: bool = True
    margin: Annotated[float, Field(ge=0)] = 0
    bar: Annotated[float, Field(gt=0.5, lt=1)] = 0.75
    per_class: bool = True

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        from validation.regression.feasibility import check_runs

        own = self.model_dump(include={"runs", "higher_is_better", "margin", "bar", "per_class"})
        words = (
            f"Of {self.runs} runs each, one before beats one after by more than "
            f"{wording.limit(self.margin, PLAIN)} with a probability of at most "
            f"{wording.limit(self.bar, PLAIN)}"
            f"{', in each class and overall' * bool(self.per_class and self.classes)}. "
        )
        if self.scores is None:
            self.need_labels()
            if self.margin >= 1 or not self.higher_is_better:
                raise ValueError(
                    "the score is accuracy: higher is better, and a margin of 1 could never fail."
                )
            runs, factors = two_sides(self, self.before, self.after, self.runs)
            check_runs(rules := self.rules(runs, self.reading(), {}, **own))
            yield from self.cases(runs, rules, freeze, words + self.sampling("Newcombe"), factors)
            return
        if self.before.given() or self.after.given() or self.given().keys() - {"frozen"}:
            raise ValueError("`scores` stand in place of predictions. Remove the one or the other.")
        check_runs(rules := self.rules([], self.reading(), {}, **own))
        args = {"scores": self.scores, "reading": rules["reading"]}
        inputs = (freeze(self.scores),) if self.frozen else ()
        request = Request(op=str(self.type), args=args, inputs=inputs, local=True, per_device=False)
        words += f"{'Higher' if self.higher_is_better else 'Lower'} scores are better"
        yield self.check(rules, request, f"{words}; {wording.limit(self.confidence)} confidence")


class NoiseLimits(Limits):
    flip_rate: Margin


class NoiseFloor(Planned):
    repeats: Annotated[int, Field(ge=2)] = 5
    limits: NoiseLimits

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        runs = runs_of("unchanged", self.changed(), self.repeats, {})
        rules = feasible(self.rules(runs, self.reading(joined=True), {}, limits=self.limits.frozen()))
        words = sentence([f"over {self.repeats} fresh processes, {self.limits.words()[0]}"], self.sampling())
        yield from self.cases(runs, rules, freeze, words, {})


class Vary(Model):
    """Each factor's levels; the first is the reference. For imported files a level is just a name."""

    gpu_model: Names = ()
    gpu_count: Names = ()
    driver: Names = ()
    framework: Names = ()
    precision: Names = ()
    batch_size: Annotated[tuple[Count, ...], OneOrMore] = ()
    model: Names | dict[Text, ModelSource] = ()
    data: Names | dict[Text, FileRef] = ()


class GridLimits(Limits):
    flip_rate: Ceiling | None = None
    length_change: Size | None = None


class Grid(Planned):
    vary: Vary
    design: Literal["one-at-a-time", "crossed"] = "one-at-a-time"
    repeats: Count = 1  # of the first configuration, for its noise floor
    margin: Margin | None = None
    limits: GridLimits = Field(default_factory=GridLimits)

    def _points(self) -> list[dict[str, str]]:
        levels = {name: [str(level) for level in own] for name, own in self.vary if own}
        if not levels or any(len(set(own)) != len(own) or len(own) < 2 for own in levels.values()):
            raise ValueError("give `vary` a factor, and each factor two different levels or more.")
        if self.design == "crossed":
            points = itertools.islice(itertools.product(*levels.values()), MAX_RUNS + 1)
            return [dict(zip(levels, point, strict=True)) for point in points]
        first = {name: own[0] for name, own in levels.items()}
        return [first, *(first | {name: level} for name, own in levels.items() for level in own[1:])]

    def _configuration(self, point: Mapping[str, str], repeated: bool) -> Configuration:
        own: dict[str, Any] = {}
        if self.predictions:
            if len(self.predictions) > 1 or any(f"{{{name}}}" not in self.predictions[0] for name in point):
                pattern = "-".join(f"{{{name}}}" for name in (*point, *["repeat"] * (self.repeats > 1)))
                raise ValueError(f'name the files by one pattern, such as `predictions: "{pattern}.csv"`.')
            own["predictions"] = (
                self.predictions[0] if repeated else self.predictions[0].replace("{repeat}", "1")
            )
            for name, level in point.items():
                own["predictions"] = own["predictions"].replace(f"{{{name}}}", level)
            return self.changed(Configuration(**own))
        for name, level in point.items():
            levels = getattr(self.vary, name)
            if name not in Configuration.model_fields:
                raise ValueError(
                    f"one target cannot vary {name}. Run `qualify predict` on each, and import the files."
                )
            if name == "model" and not isinstance(levels, dict):
                raise ValueError("give each model a name and a source, such as `old: {onnx: old.onnx}`.")
            if name == "precision" and level not in get_args(Precision):
                raise ValueError(f"'{level}' is not a precision. Use: {', '.join(get_args(Precision))}.")
            own["prompts" if name == "data" and self.prompts else name] = (
                levels[level] if isinstance(levels, dict) else level
            )
        return self.changed(Configuration(**own))

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        points, runs, limits = self._points(), list[Run](), self.limits
        for at, point in enumerate(points):
            name = ", ".join(f"{factor} {level}" for factor, level in point.items())
            runs += runs_of(name, self._configuration(point, not at), 1 if at else self.repeats, point)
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
        words += f"{'; '.join([*loss, *limits.words()])}. {self.sampling(PAIRED * bool(loss))}"
        named = [name for name in points[0] if name not in ("model", "data")]
        yield from self.cases(runs, rules, freeze, words, {name: [name] for name in points[0]}, named)


class Attribution(Compared):
    baseline: Configuration = Field(default_factory=Configuration)
    repeats: Annotated[int, Field(ge=2)] = 3
    changes: Annotated[dict[Text, Change], Field(min_length=2)]
    combined: Configuration | None = None  # for the agent, by default, all changes at once

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        base = self.changed(self.baseline)
        if reserved := {"baseline", "combined", "interaction"} & self.changes.keys():
            raise ValueError(f"a change cannot be called '{reserved.pop()}'. Rename it.")
        factors = {name: change.facts(base, [name]) for name, change in self.changes.items()}
        facts = [fact for own in factors.values() for fact in set(covered(own))]
        if shared := [fact for fact in facts if facts.count(fact) > 1]:
            raise ValueError(f"two changes both vary {shared[0]}, so neither could be blamed. Separate them.")
        if base.predictions and self.combined is None:
            raise ValueError("name the predictions with every change at once in `combined`.")
        start, levels = self.changed() if base.predictions else base, dict.fromkeys(factors, "before")
        runs = runs_of("baseline", base, self.repeats, levels)
        for name, change in self.changes.items():
            runs += runs_of(name, start.changed(change), 1, levels | {name: "after"})
        combined = start.changed(*([self.combined] if self.combined else self.changes.values()))
        runs += runs_of("combined", combined, 1, dict.fromkeys(factors, "after"))
        data = [name for name, own in factors.items() if "data" in own]
        other_data = [at for at, run in enumerate(runs) if any(run.levels[name] == "after" for name in data)]
        shape = {"repeats": self.repeats, "other_data": other_data}
        rules = feasible(self.rules(runs, self.reading(joined=True), shape, **self.targets()))
        words = f"With {', '.join(factors)} changed together: {self.words()[0].lower()}{self.words()[1:]}"
        yield from self.cases(runs, rules, freeze, words, factors)
