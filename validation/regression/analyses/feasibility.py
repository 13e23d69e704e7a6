"""Refuses a plan whose samples could never pass its limits, or never fail them."""

import math
from collections.abc import Callable, Iterator

from validation.regression import wording
from validation.regression.analyses import before_after, rates
from validation.regression.analyses.lines import Data, limit_for
from validation.regression.data.columns import ALL
from validation.schema.results import Verdict
from validation.stats.claims import IntervalClaim, smallest
from validation.stats.rates import MIN_FOR_MEAN, jointly
from validation.stats.tally import Tally

Claimed = Callable[
    [int, int | None, float], IntervalClaim
]  # from samples a class, clusters and a share of mistakes


def _tally(n: int, clusters: int | None, share: float, mean: float | None = None) -> Data:
    """The kindest case: mistakes spread evenly over the clusters."""
    mean = share if mean is None else mean
    return Tally(n, round(share * n), mean, share - mean**2, n, clusters, clusters or 0)._asdict()


def _claimed(metric: str, limit: float, rules: Data) -> Claimed:
    classes, runs = max(len(rules["classes"]), 1), len(rules["shape"]["names"])

    def claim(n: int, clusters: int | None, share: float) -> IntervalClaim:
        own, others = _tally(n, clusters, share), _tally(n * max(classes - 1, 1), clusters, share)
        if metric == "margin":
            loss_claim = before_after.loss({"change": own if share == 1 else _tally(n, clusters, share, 0)})
            assert loss_claim
            return IntervalClaim(loss_claim[0], n, limit)
        if metric in ("overall_error_rate", "subgroup_error_rate"):
            own = _tally(n * classes, clusters, share)
        if metric == "flip_rate":
            own = _tally(n, clusters, min(share, 1 - 1 / runs))
        row = {"errors": own, "precision": own, "specificity": others, "auroc": [own, others]}
        interval = rates.estimator(row, metric if metric in rates.METRICS else "error_rate", rules)[0]
        return IntervalClaim(interval, n, limit, metric in rates.METRICS)

    return claim


def _limits(rules: Data) -> Iterator[tuple[str, float]]:
    bounds = [
        *rules["limits"].items(),
        *(("margin", b) for b in (rules.get("margin"), *rules.get("drift", {}).values())),
    ]
    for metric, bound in bounds:
        limits = (limit_for(bound, name, rules) for name in rules["classes"] or [ALL])
        yield from ((metric, limit) for limit in limits if limit is not None)
    yield from (("error_rate", limit) for limit in rules.get("new_classes", {}).values())


def _refuse_hopeless(metric: str, limit: float, rules: Data, passing: float, failing: float) -> None:
    n, clusters, claim = (
        rules["samples_per_class"],
        rules["clusters_per_class"],
        _claimed(metric, limit, rules),
    )
    # Only mistakes can show that mistakes do not cluster, so with clusters a few may do better than none.
    room = 1 - limit if metric in rates.METRICS else limit
    shares = [0.0, *(room * part for part in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if clusters)]

    def passes(n: int) -> bool:
        return any(claim(n, clusters, share).verdict(passing) == Verdict.PASS for share in shares)

    def fails(n: int) -> bool:
        return claim(n, clusters, 1).verdict(failing) == Verdict.FAIL

    for word, outcome, possible in (("pass", "flawless", passes), ("fail", "wholly wrong", fails)):
        if not possible(n):
            needed = smallest(possible, n)
            remedy = (
                f"Plan at least {needed:,} samples a class"
                if needed
                else "Plan more clusters"
                if clusters
                else ""
            )
            raise ValueError(
                f"{metric} {wording.limit(limit)} could never {word}: {n:,} {outcome} samples a class would "
                f"not decide it. {f'{remedy}, or change' if remedy else 'Change'} the limit; `qualify plan` "
                "helps."
            )


def check(rules: Data) -> None:
    limits = list(_limits(rules))
    failing = jointly(rules["confidence"], len(limits))
    for metric, limit in dict.fromkeys(limits):
        if metric not in (*rates.NUMERIC, "length_change"):
            _refuse_hopeless(
                metric, limit, rules, failing if rules["joint"] else rules["confidence"], failing
            )
        elif rules["samples_per_class"] < MIN_FOR_MEAN:
            raise ValueError(f"{metric} could never pass on so few samples. Plan at least {MIN_FOR_MEAN}.")


def check_runs(rules: Data) -> None:
    from validation.stats.ranks import superiority

    rows = 1 + len(rules["classes"]) * rules["per_class"]
    failing = jointly(rules["confidence"], rows)

    def decides(runs: int) -> bool:
        passes = (
            superiority(0, runs, runs, failing if rules["joint"] else rules["confidence"]).high
            <= rules["bar"]
        )
        return passes and 2 / math.comb(2 * runs, runs) <= 1 - failing

    if not decides(rules["runs"]):
        raise ValueError(
            f"{rules['runs']} runs against {rules['runs']} could never fail: no order of them is "
            f"significant. Plan at least {smallest(decides)} runs."
        )
