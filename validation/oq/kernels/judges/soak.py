"""Judges a known answer that was repeated many times."""

from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, SHOWN, count, number, where, wrong_flags
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    calls, seconds = sum(map(count, data["output"].values())), number(data["seconds"])
    if wrong := calls - data["output"].get(criterion["sha256"], 0):
        return decided(False, f"{wrong:,} of {calls:,} calls gave another result", where(data))
    if calls < criterion["calls"] or not criterion["seconds"] <= seconds < float("inf"):
        return inconclusive(Reason.TOO_FEW_SAMPLES, f"Only {calls:,} calls, in {seconds:g} s")
    digest = f"SHA-256 {criterion['sha256'][:SHOWN]}…"
    actual = f"The known answer in each of {calls:,} calls, for {seconds:g} s ({digest})"
    return wrong_flags(criterion, data) or decided(True, actual)


TEST_TYPE = TestType(
    name="soak",
    schema=None,
    judge=judge,
    method=(
        "A kernel with a known answer is called through each entry point in turn, for at least the stated "
        "number of calls and time. Every result is copied to the host and compared there with the answer "
        "whose SHA-256 was computed with NumPy when this protocol was frozen."
    ),
    depends_on=DEPENDS_ON,
)
