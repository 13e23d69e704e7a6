"""Judges repeatability within a run, and drift from the last qualified run."""

import math
from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, count, number, wrong_flags
from validation.oq.kernels.judges.kernel import judge_errors
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, Verdict, decided

NOISE_ALLOWANCE = 4  # times the baseline's noise floor, which a sample of 32 estimates only roughly


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    accurate = wrong_flags(criterion, data) or judge_errors(criterion, data)
    if accurate.verdict != Verdict.PASS:
        return accurate
    distinct, noise, calls = count(data["distinct"]), number(data["noise"]), criterion["results"]
    if distinct == 1:
        return decided(True, f"Same bits in {calls} calls, within bound", margin=accurate.margin)
    return decided(
        distinct > 1 and math.isfinite(noise) and not criterion["same_bits"],
        f"{distinct} results in {calls} calls; noise floor {noise:g} u",
        f"{data['second']} differs from the first, by a root mean square of up to {noise:g} unit roundoffs.",
    )


def compare(
    criterion: dict[str, Any], data: dict[str, Any], baselines: dict[str, dict[str, Any]], so_far: Judgement
) -> Judgement:
    if criterion["drift"] is None:
        return so_far
    if "previous" not in baselines:
        return decided(True, f"{so_far.actual}; no baseline yet")
    before = baselines["previous"]
    if before["sha256"] == data["sha256"]:
        return decided(True, f"{so_far.actual}; same as the baseline")
    was, now = ([float(x) for x in run["sample"]] for run in (before, data))
    drift = number(math.dist(was, now) / (math.hypot(*was) or math.ulp(0)) / criterion["unit"])
    limit = criterion["drift"] + NOISE_ALLOWANCE * number(before["noise"])
    # With no drift allowed and no noise, the digests decide: a change may lie outside the sample.
    passed = 0 < limit < math.inf and drift <= limit
    shown = math.ceil(drift * 100) / 100 if not passed and math.isfinite(drift) else round(drift, 2)
    detail = (
        f"The result differs from the last qualified run's. Its sample moved by {drift:.6g} unit roundoffs; "
        f"{limit:g} are allowed."
    )
    return decided(passed, f"{so_far.actual}; drift {shown:g} u", detail)


TEST_TYPE = TestType(
    name="repeatability",
    schema=None,
    judge=judge,
    compare=compare,
    method=(
        "One call is repeated on the same inputs, with cuDNN's deterministic algorithms. Every distinct "
        "result must meet the float64 error bound. Where the same bits are promised there may be only one; "
        "elsewhere the largest root mean square difference is recorded as the noise floor, in unit roundoffs "
        "(u) of the result. Where a drift is stated, the digest and a fixed sample of 32 elements are "
        "compared with the last qualified run's, allowing that drift plus four times that run's noise floor."
    ),
    depends_on=DEPENDS_ON,
)
