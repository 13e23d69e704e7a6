"""Answers a planner's questions: how many samples, how many runs, and which margins."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from validation.regression.analyses.lines import Data
from validation.regression.wording import METHODS, PERCENT, POINTS, counted, limit, number
from validation.schema.errors import InputError
from validation.stats import sample_sizes
from validation.stats.claims import smallest
from validation.stats.intervals import samples_to_bound

BAR = 0.75
Answer = tuple[Data, list[str]]


@dataclass(frozen=True)
class Design:
    confidence: float
    method: str
    power: float
    classes: int  # that must all pass
    available: int | None
    cluster_size: int | None
    correlation: float

    def clustered(self, independent: int | None) -> Answer:
        """Samples for each class, from the independent ones needed."""
        if independent is None:
            raise InputError("No feasible number of samples would do. Leave more room to the limit.")
        if (size := self.cluster_size) is None:
            return {"samples": independent}, [f"{counted(independent, 'sample')} of each class."]
        clusters = smallest(
            lambda k: sample_sizes.clustered_worth(k, size, self.correlation, self.confidence) >= independent
        )
        assert clusters is not None
        said = [
            f"{counted(clusters * size, 'sample')} of each class, in {clusters:,} clusters of {size:,}.",
            f"That is worth {independent:,} independent samples at a correlation of {self.correlation:g}. A "
            "run with next to no errors or flips counts each cluster once, and would need up to "
            f"{independent:,} clusters.",
        ]
        return {"samples": clusters * size, "clusters": clusters, "independent_samples": independent}, said

    def powered(self, power_at: Callable[[int], float], what: str) -> Answer:
        each = self.power ** (1 / self.classes)
        data, said = self.clustered(sample_sizes.for_power(power_at, each))
        together = f" in all {self.classes} classes at once" if self.classes > 1 else ""
        said.append(f"With them, {what} passes{together} at least {limit(self.power)} of the time.")
        if self.available is not None:
            worth = float(self.available)
            if size := self.cluster_size:
                worth = sample_sizes.clustered_worth(
                    self.available // size, size, self.correlation, self.confidence
                )
            data["power"] = (
                power_at(min(int(worth), sample_sizes.MAX_PLANNED)) ** self.classes if worth >= 1 else 0.0
            )
            said.append(f"With the {self.available:,} at hand, it passes {data['power']:.0%} of the time.")
            if data["power"] < self.power:
                data["splits"] = sample_sizes.for_runs(BAR, self.power, self.confidence)
                said.append(
                    f"One test set lacks power. If you can retrain, compare the two ways of training on "
                    f"{data['splits']} random splits: `qualify splits TABLE --count {data['splits']}`, then "
                    "a repeated-runs test. That judges the way of training; only more samples judge one "
                    "model."
                )
        return data, said


def width(design: Design, rate: float, wanted: float) -> Answer:
    data, said = design.clustered(sample_sizes.for_width(rate, wanted, design.confidence, design.method))
    interval = f"{limit(design.confidence)} {METHODS[design.method]} interval"
    return data, [*said, f"At a rate of {limit(rate)}, the {interval} is then {limit(wanted, POINTS)} wide."]


def error_rate(design: Design, rate: float, most: float) -> Answer:
    if rate >= most:
        raise InputError(
            f"An error rate of {limit(rate)} could never pass a limit of {limit(most)}. Raise the limit."
        )
    power_at = functools.partial(
        sample_sizes.rate_power, rate=rate, limit=most, confidence=design.confidence, method=design.method
    )
    data, said = design.powered(power_at, f"an error rate of {limit(rate)} against a limit of {limit(most)}")
    if rate == 0:
        data["one_sided_exact"] = samples_to_bound(1 - most, design.confidence)
        said.append(
            f"Verdicts use two-sided intervals; a one-sided exact bound needs {data['one_sided_exact']:,}."
        )
    return data, said


def margin(design: Design, most: float, flips: float, loss: float) -> Answer:
    if loss >= most:
        raise InputError(f"A loss of {limit(loss, POINTS)} could never pass that margin. Raise the margin.")
    if loss > flips:
        raise InputError("A loss comes from flips, so --flips cannot be less than --loss. Raise it.")
    power_at = functools.partial(
        sample_sizes.margin_power, flips=flips, loss=loss, margin=most, confidence=design.confidence
    )
    change = f"a change that flips {limit(flips)} of the samples and loses {limit(loss, POINTS)}"
    return design.powered(power_at, f"{change}, against a margin of {limit(most, POINTS)},")


def costs(miss: float, false_reject: float, prevalence: float, budget: float) -> Answer:
    misses, rejects = sample_sizes.margins_from_costs(miss, false_reject, prevalence, budget)
    if max(misses, rejects) >= 1:
        raise InputError(
            "That budget would pay for a class that is always wrong, so it could never fail. Lower it."
        )
    said = [
        f"Margin for the defective class (misses): {misses:.3g}, or {number(misses, PERCENT)} points.",
        f"Margin for the good class (false rejects): {rejects:.3g}, or {number(rejects, PERCENT)} points.",
        f"Each may add half of the {budget:g} an item. For the samples they need: qualify plan --margin M",
    ]
    return {"miss_margin": misses, "false_reject_margin": rejects}, said
