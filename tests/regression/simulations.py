"""The seeded simulations of docs/statistics.md: `python -m tests.regression.simulations` prints them."""

import itertools

import numpy as np

from validation.portable.packing import mixed
from validation.regression.analyses import attribution, before_after, steps
from validation.regression.analyses.lines import settle, verdict_of
from validation.regression.analyses.standalone import rules_of
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import class_predictions
from validation.stats.rates import rate
from validation.stats.tally import tallies

CLASSES = 20
READING = PredictionColumns(joined=True)
# Correlation, and the coverage to reach: that of the design effect with Student's t.
FLOORS = {0.01: 0.95, 0.1: 0.92, 0.3: 0.87}
# Samples a class, the share that flips each way, and the margin.
UNCHANGED = [(30, 0.05, 0.02), (200, 0.05, 0.02), (200, 0.05, 0.0), (2000, 0.02, 0.0)]
PAST_MARGIN = [(200, 0.0, 0.02), (1000, 0.0, 0.02), (1000, 0.03, 0.02), (100, 0.01, 0.05)]
CAUSES = ("hardware", "model", "data", "interaction", None)


def shares(random, mean, correlation, shape):
    size = 1 / correlation - 1
    return random.beta(mean * size, (1 - mean) * size, shape)


def coverage(correlation, trials, clusters=(5, 10, 20, 50), sizes=(10, 20, 50), rates=(0.02, 0.05, 0.1, 0.3)):
    """The worst over a beta-binomial grid."""
    random, found = np.random.default_rng(1), []
    for count, size, truth in itertools.product(clusters, sizes, rates):
        wrong = random.random((trials, count, size)) < shares(random, truth, correlation, (trials, count, 1))
        trial, cluster, _ = np.indices(wrong.shape).reshape(3, -1)
        intervals = [
            rate(seen, "agresti-coull", 0.95) for seen in tallies(wrong.ravel(), trial, trials, cluster)
        ]
        found.append(np.mean([own.low <= truth <= own.high for own in intervals]))
    return min(found)


def run_of(wrong, first_id=0, cluster=None):
    """From a row of errors for each class."""
    labels, names = np.indices(wrong.shape)[0].ravel(), [str(code) for code in range(len(wrong) + 1)]
    samples = class_predictions((labels, names), (labels + wrong.ravel(), names), READING, str)
    samples.ids, samples.cluster = (
        mixed(np.arange(wrong.size, dtype=np.uint64) + np.uint64(first_id + 1)),
        cluster,
    )
    return samples


def verdict(random, shape, lost, gained, margin, cluster=None):
    draw, rules = random.random(shape), rules_of(READING, margin={"limit": margin, "for": {}})
    runs = [run_of(draw > 1 - gained, cluster=cluster), run_of(draw < lost, cluster=cluster)]
    counts = steps.reduced("before-after", runs, READING, {"names": ["before", "after"]})
    return verdict_of(settle(before_after.lines(rules, counts), rules), "")


def false_alarms(n, flips, margin, trials):
    random = np.random.default_rng(2)
    return np.mean([verdict(random, (CLASSES, n), flips, flips, margin) == "fail" for _ in range(trials)])


def false_passes(n, flips, margin, trials, correlation=None):
    """One class alone, so that no other class can keep it from passing. Clusters hold 20 samples."""
    random, loss, found = np.random.default_rng(3), margin * 1.001, []
    for _ in range(trials):
        lost, cluster = flips + loss, None
        if correlation:
            cluster = np.arange(n) // 20
            lost = shares(random, lost, correlation, n // 20)[cluster]
        found.append(verdict(random, (1, n), lost, flips, margin, cluster) == "pass")
    return np.mean(found)


def blamed(cause, trials):
    """How often exactly the planted cause is named: 15 points in one of 5 classes of 1,000 samples."""
    random, shape, found = np.random.default_rng(4), (5, 1000), []
    names = ["1", "2", "3", "hardware", "model", "data", "combined"]
    for _ in range(trials):
        hard = {data: random.random(shape) for data in (False, True)}
        runs = []
        for name in names:
            limits, other = np.full((5, 1), 0.05), name in ("data", "combined")
            limits[0] += 0.15 * (cause is not None and name in (cause, "combined"))
            runs.append(run_of((hard[other] < limits) ^ (random.random(shape) < 0.005), other * 10**6))
        counts = steps.reduced(
            "attribution", runs, READING, {"names": names, "repeats": 3, "other_data": [5, 6]}
        )
        named = {label: own for label, own in attribution.causes(rules_of(READING), counts).items() if own}
        found.append(named == ({"0": [cause]} if cause else {}))
    return np.mean(found)


if __name__ == "__main__":
    for correlation in FLOORS:
        print(f"Coverage at correlation {correlation}: {coverage(correlation, 4000):.1%}")
    for case in UNCHANGED:
        print(f"Unchanged {case} fails: {false_alarms(*case, 1000):.1%}")
    for case in PAST_MARGIN:
        print(f"Past the margin {case} passes: {false_passes(*case, 4000):.1%}")
    print(f"Past the margin in clusters passes: {false_passes(2000, 0.005, 0.02, 4000, 0.1):.1%}")
    for cause in CAUSES:
        print(f"Cause {cause} is found: {blamed(cause, 500):.1%}")
