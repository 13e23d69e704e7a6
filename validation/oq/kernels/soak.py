"""A known answer, repeated to catch rare corruption."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from validation.model.facts import Facts
from validation.model.inputs import Freeze
from validation.model.protocol import Check, Kind, Request
from validation.model.results import Judgement, Reason, decided, inconclusive
from validation.oq.kernels.common import (
    DEPENDS_ON,
    SHOWN,
    count,
    flags_for,
    number,
    where,
    wrong_flags,
)
from validation.oq.kernels.matrix import Matrix, condition, name_of, request_arguments, solved


class SoakTest(Matrix):
    repeats: Annotated[int, Field(ge=1)] = 1000  # of each entry point
    seconds: Annotated[float, Field(ge=0, le=7 * 86400)] = 0

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        if self.gradients:
            raise ValueError("a soak has no gradients. Remove `gradients`, or use `type: repeatability`.")
        for stated in self.problems():
            problem, digests = solved(stated)
            calls, hint = self.repeats * len(problem.entries), digests["output"][:SHOWN]
            how = {"repeats": self.repeats, "seconds": self.seconds, "hint": {"output": hint}}
            yield Check(
                name=name_of(problem),
                request=Request(
                    op="kernels.repeats:soak",
                    args=request_arguments(problem) | how,
                    timeout_s=300 + self.seconds + calls / 10,
                ),
                criterion={
                    "sha256": digests["output"],
                    "calls": calls,
                    "seconds": self.seconds,
                    "flags": flags_for(problem.precision),
                },
                expected=f"SHA-256 {hint}… in each of ≥ {calls:,} calls"
                + f", for ≥ {self.seconds:g} s" * bool(self.seconds),
                when=condition(problem.precision, problem.kernel),
            )


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    calls, seconds = sum(map(count, data["output"].values())), number(data["seconds"])
    if wrong := calls - data["output"].get(criterion["sha256"], 0):
        return decided(False, f"{wrong:,} of {calls:,} calls gave another result", where(data))
    if calls < criterion["calls"] or not criterion["seconds"] <= seconds < float("inf"):
        return inconclusive(Reason.TOO_FEW_SAMPLES, f"Only {calls:,} calls, in {seconds:g} s")
    actual = f"SHA-256 {criterion['sha256'][:SHOWN]}… in each of {calls:,} calls, for {seconds:g} s"
    return wrong_flags(criterion, data) or decided(True, actual)


KIND = Kind(
    name="soak",
    schema=SoakTest,
    judge=judge,
    method=(
        "A kernel with a known answer is called through each entry point in turn, for at least the stated "
        "number of calls and time. Every result is copied to the host and compared there with the answer "
        "whose SHA-256 was computed with NumPy when this protocol was frozen."
    ),
    depends_on=DEPENDS_ON,
)
