"""Judges random generators."""

from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, count, number
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive

SOUND = "A seed repeats its draws; none impossible"

SCORES = ("mean", "variance", "shape", "correlation")


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    worst = 0.0
    for name in criterion["entries"]:
        seen = data["entries"][name]
        if seen["same"] is not True:
            return decided(
                False,
                "A seed does not repeat its draws",
                f"{name}: the same seed or state gave other numbers.",
            )
        if impossible := count(seen["impossible"]):
            return decided(
                False, f"Impossible draws: {impossible:,}", f"{name} drew numbers outside its distribution."
            )
        score, statistic = max((number(seen[statistic]), statistic) for statistic in SCORES)
        if score > criterion["score"]:
            detail = f"{name}: over {3 * criterion['count']:,} draws; {criterion['score']} are allowed."
            return decided(False, f"The {statistic} is {score:g} standard errors off", detail)
        if seen["count"] != criterion["count"]:
            return inconclusive(Reason.TOO_FEW_SAMPLES, f"{name} drew {seen['count']} numbers")
        worst = max(worst, score)
    return decided(True, f"{SOUND}; at most {worst:g} standard errors")


TEST_TYPE = TestType(
    name="random",
    schema=None,
    judge=judge,
    method=(
        "Each entry point draws twice from one seed and once from another. Setting the seed again, or "
        "restoring the generator's state, must repeat the draws bit for bit. The three draws together are "
        "compared with the exact distribution: possible values, mean, variance, the distribution function at "
        "fixed points (shape), and the correlation at every lag. This finds gross faults; it does not "
        "certify a generator."
    ),
    depends_on=DEPENDS_ON,
)
