"""Tests of the runs before a change against those after it."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from validation.regression import wording
from validation.regression.data.factors import covered
from validation.regression.schemas.configurations import Count, Names, RunConfiguration, RunSource, runs_of
from validation.regression.schemas.limits import PAIRED, Data, Margin, Share, feasible, sentence
from validation.regression.schemas.plan import MAX_RUNS, RegressionTest
from validation.regression.wording import PLAIN, POINTS
from validation.schema.base import Text
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request


class ChangedFactor(RunConfiguration):
    varies: Names = ()  # the facts that it changes; for the agent, by default, the keys that it gives

    def facts(self, base: RunConfiguration, default: Sequence[str] = ()) -> list[str]:
        keys = [key for key, value in self.given().items() if value != getattr(base, key)]
        facts = ["data" if key == "prompts" else key for key in keys if key not in ("predictions", "frozen")]
        return list(self.varies or facts or default)


class ComparisonTest(RegressionTest):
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


def two_sides(
    test: RegressionTest, before: RunConfiguration, after: ChangedFactor, count: int
) -> tuple[list[RunSource], Data]:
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
    runs = runs_of("before", old, count, dict.fromkeys(varies, "before"))
    runs += runs_of("after", new, count, dict.fromkeys(varies, "after"))
    return runs, {name: [name] for name in varies}


class BeforeAfterTest(ComparisonTest):
    before: RunConfiguration = Field(default_factory=RunConfiguration)
    after: ChangedFactor

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        runs, factors = two_sides(self, self.before, self.after, 1)
        rules = feasible(self.rules(runs, self.reading(joined="data" not in factors), {}, **self.targets()))
        yield from self.cases(runs, rules, freeze, self.words(), factors)


class RepeatedRunsTest(RegressionTest):
    samples_per_class: Count = 1
    runs: Annotated[int, Field(ge=2, le=MAX_RUNS // 2)]
    before: RunConfiguration = Field(default_factory=RunConfiguration)
    after: ChangedFactor = Field(default_factory=ChangedFactor)
    scores: Text | None = None  # a table with a row a run, in place of predictions
    higher_is_better: bool = True
    margin: Annotated[float, Field(ge=0)] = 0
    bar: Annotated[float, Field(gt=0.5, lt=1)] = 0.75
    per_class: bool = True

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        from validation.regression.analyses.feasibility import check_runs

        own = self.model_dump(include={"runs", "higher_is_better", "margin", "bar", "per_class"})
        scope = ", in each class and overall" if self.per_class and self.classes else ""
        words = (
            f"Of {self.runs} runs each, one before beats one after by more than "
            f"{wording.limit(self.margin, PLAIN)} with a probability of at most "
            f"{wording.limit(self.bar, PLAIN)}{scope}. "
        )
        if self.scores is None:
            self.need_labels()
            if self.margin >= 1 or not self.higher_is_better:
                raise ValueError(
                    "the score is accuracy: higher is better, and a margin of 1 could never fail. "
                    "Remove `higher_is_better`, and write the margin as a share: 0.02 is 2 points."
                )
            runs, factors = two_sides(self, self.before, self.after, self.runs)
            rules = self.rules(runs, self.reading(), {}, **own)
            check_runs(rules)
            yield from self.cases(runs, rules, freeze, words + self.sampling("Newcombe"), factors)
            return
        if self.before.given() or self.after.given() or self.given().keys() - {"frozen"}:
            raise ValueError("`scores` stand in place of predictions. Remove the one or the other.")
        rules = self.rules([], self.reading(), {}, **own)
        check_runs(rules)
        args = {"scores": self.scores, "reading": rules["reading"]}
        inputs = (freeze(self.scores),) if self.frozen else ()
        request = Request(op=str(self.type), args=args, inputs=inputs, local=True, per_device=False)
        words += f"{'Higher' if self.higher_is_better else 'Lower'} scores are better"
        yield self.check(rules, request, f"{words}; {wording.limit(self.confidence)} confidence")


class AttributionTest(ComparisonTest):
    baseline: RunConfiguration = Field(default_factory=RunConfiguration)
    repeats: Annotated[int, Field(ge=2)] = 3
    changes: Annotated[dict[Text, ChangedFactor], Field(min_length=2)]
    combined: RunConfiguration | None = None  # for the agent, by default, all changes at once

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        base = self.changed(self.baseline)
        if reserved := {"baseline", "combined", "interaction"} & self.changes.keys():
            raise ValueError(f"a change cannot be called '{reserved.pop()}'. Rename it.")
        factors = {name: change.facts(base, [name]) for name, change in self.changes.items()}
        facts = [fact for varied in factors.values() for fact in set(covered(varied))]
        if shared := [fact for fact in facts if facts.count(fact) > 1]:
            raise ValueError(f"two changes both vary {shared[0]}, so neither could be blamed. Separate them.")
        if base.predictions and self.combined is None:
            raise ValueError("name the predictions with every change at once in `combined`.")
        start = self.changed() if base.predictions else base  # a baseline's files are its own
        levels = dict.fromkeys(factors, "before")
        runs = runs_of("baseline", base, self.repeats, levels)
        for name, change in self.changes.items():
            runs += runs_of(name, start.changed(change), 1, levels | {name: "after"})
        combined = start.changed(*([self.combined] if self.combined else self.changes.values()))
        runs += runs_of("combined", combined, 1, dict.fromkeys(factors, "after"))
        data = [name for name, varied in factors.items() if "data" in varied]
        other_data = [at for at, run in enumerate(runs) if any(run.levels[name] == "after" for name in data)]
        shape = {"repeats": self.repeats, "other_data": other_data}
        rules = feasible(self.rules(runs, self.reading(joined=True), shape, **self.targets()))
        words = f"With {', '.join(factors)} changed together: {self.words()[0].lower()}{self.words()[1:]}"
        yield from self.cases(runs, rules, freeze, words, factors)
