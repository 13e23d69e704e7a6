"""What the kinds of model test share."""

from collections.abc import Iterable
from typing import Any

from validation.schema.protocol import Request, Test
from validation.schema.results import Judgement, decided
from validation.schema.workload_tests import ModelTest
from validation.stats.limits import shown

Data = dict[str, Any]
TIMEOUT_S = 900
ERROR_METHOD = (
    "A sample's relative error is the norm of its difference from the reference, divided by the norm of "
    "its reference, or by the median such norm if that is larger. The worst sample is judged, and an "
    "output that is not finite fails."
)


def request(
    test: ModelTest, function: str, args: Data, inputs: tuple[str, ...], fresh: bool = False
) -> Request:
    return Request(
        op=f"models.measure:{function}",
        args=args,
        inputs=inputs,
        timeout_s=test.timeout_s or TIMEOUT_S,
        per_device=test.subject.model.in_process,
        fresh=fresh or not test.subject.model.builtin,
    )


def titled(test: Test, part: str) -> str:
    return f"{test.title}: {part}" if test.title else part[0].upper() + part[1:]


def listed(items: Iterable[object], most: int = 10) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def judge_outputs(seen: Data, limit: float) -> Judgement:
    worst, where = float(seen["worst_error"]), f"Sample {seen['worst_sample']} (counted from 0)"
    if seen["samples"] < 1:
        raise ValueError("no sample was compared")
    if seen["not_finite"]:
        actual = f"NaN or infinity in the outputs of {seen['not_finite']:,} of {seen['samples']:,} samples"
        return decided(False, actual, f"{where} is the first.")
    if other := seen.get("other_answers"):
        return decided(False, "Other answers than alone", f"Samples {listed(other)} (counted from 0).")
    actual = f"Largest relative error {shown(worst, limit)} in {seen['samples']:,} samples"
    detail = f"{where} is over the limit by {shown(worst - limit, 0)}."
    return decided(worst <= limit, actual, detail, 1 - worst / limit if limit else None)
