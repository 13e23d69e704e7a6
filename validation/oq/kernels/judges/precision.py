"""Judges the precision delivered against the precision declared."""

from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, count, wrong_flags
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, decided


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    faults = [
        f"{what} keep {data[key]} fraction bits, not {criterion[key]}."
        for what, key in (("Factors", "factor_bits"), ("Sums", "sum_bits"))
        if count(data[key]) < criterion[key]
    ]
    nearest = data["nearest"] is True
    if criterion["nearest"] and not nearest:
        faults.append("A sum of two terms was not rounded to nearest, ties to even.")
    rounding = "rounds to nearest" if nearest else "does not round to nearest"
    actual = f"Fraction bits: factors {data['factor_bits']}, sums {data['sum_bits']}; {rounding}"
    return wrong_flags(criterion, data) or decided(not faults, actual, " ".join(faults))


TEST_TYPE = TestType(
    name="precision",
    schema=None,
    judge=judge,
    method=(
        "With the case's precision flags set and read back, the kernel multiplies 1 + 2^-k by 1 and adds "
        "2^-k between +1 and -1 (scaled), for each k, in each factor and at several places. The largest k up "
        "to which every result is exact is the number of fraction bits delivered. Sums that fall between two "
        "numbers of the format show how results are rounded."
    ),
    depends_on=DEPENDS_ON,
)
