"""Seeded simulations of the check of production. Run as a module, it prints the figures of the docs."""

from dataclasses import asdict

import numpy as np

from validation.regression.production import verdicts
from validation.regression.production.measures import Comparer
from validation.regression.production.test_type import ProductionLimits
from validation.schema.results import conclude

CRITERION = ProductionLimits().model_dump() | {"confidence": 0.95}
# Each gives a draw of so many values, and has a standard deviation of 1.
COLUMNS = (
    lambda random, n: random.normal(size=n),
    lambda random, n: random.uniform(size=n) * 12**0.5,
    lambda random, n: random.lognormal(size=n) / 2.161,
    lambda random, n: random.standard_t(3, size=n) / 3**0.5,
    lambda random, n: random.poisson(1, size=n) * 1.0,
    lambda random, n: random.exponential(size=n) * (random.random(n) < 0.05) / 0.312,
    lambda random, n: np.where(random.random(n) < 0.03, np.nan, random.normal(size=n)),
)


def one_check(random, qualified, logged, shift=0.0, shifted=0):
    """The verdict on 20 inputs of seven shapes, with three predicted classes and their confidence."""
    comparer, measures = Comparer(), []
    for at in range(20):
        before, after = (COLUMNS[at % len(COLUMNS)](random, n) for n in (qualified, logged))
        measures += comparer.number_column(str(at), before, after + shift * (at == shifted))
    classes = (random.choice(3, n, p=[0.9, 0.08, 0.02]) for n in (qualified, logged))
    measures += comparer.categories("prediction", *classes, ["ok", "scratch", "crack"])
    measures.append(
        comparer.mean("confidence", "mean", *(random.beta(9, 1, n) for n in (qualified, logged)), 0.05)
    )
    judged = verdicts.judged(CRITERION, {"measures": {"inputs": list(map(asdict, measures))}})
    return conclude(measure.verdict for measure in judged if measure.counts)


def shares(trials, qualified, logged, shift=0.0):
    """Of each verdict. The shifted column takes each shape in turn."""
    random = np.random.default_rng([qualified, logged, round(100 * shift)])
    seen = [one_check(random, qualified, logged, shift, trial % 20) for trial in range(trials)]
    return {verdict: seen.count(verdict) / trials for verdict in ("fail", "inconclusive", "pass")}


if __name__ == "__main__":
    for case in (
        (1000, 100, 100),
        (1000, 100, 1000),
        (1000, 300, 1000),
        (1000, 1000, 1000),
        (1000, 300, 1000, 0.5),
        (1000, 1000, 1000, 0.5),
        (50, 10_000, 100_000, 0.1),
    ):
        print("Trials, qualified samples, logged samples, shift:", case, shares(*case), flush=True)
