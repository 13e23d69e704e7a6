"""Random generators."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from validation.model.facts import Facts
from validation.model.inputs import Freeze
from validation.model.protocol import Check, Kind, Request, Test
from validation.model.results import Judgement, Reason, decided, inconclusive
from validation.oq.kernels.common import DEPENDS_ON, count, number
from validation.oq.kernels.matrix import Names, condition, known

LIMIT = 8  # standard errors; a normal score passes it once in 10^15
SOUND = "A seed repeats its draws; none impossible"
SCORES = ("mean", "variance", "shape", "correlation")


class RandomTest(Test):
    distribution: Names
    precision: Names = ("fp32",)
    draws: Annotated[int, Field(ge=2**14, le=2**24)] = 2**15

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        from validation.agent.kernels.distributions import DISTRIBUTIONS

        known("distribution", self.distribution, DISTRIBUTIONS)
        known("precision", self.precision, ("fp64", "fp32", "bf16", "fp16"))
        for name, precision in itertools.product(self.distribution, self.precision):
            yield Check(
                name=f"{name}-{precision}",
                request=Request(
                    op="kernels.generators:draws",
                    args={"distribution": name, "precision": precision, "count": self.draws},
                ),
                criterion={"entries": list(DISTRIBUTIONS[name].entries), "count": self.draws, "score": LIMIT},
                expected=f"{SOUND}; statistics within {LIMIT} standard errors",
                when=condition(precision),
            )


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


KIND = Kind(
    name="random",
    schema=RandomTest,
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
