"""The precision delivered against the precision declared."""

import itertools
from collections.abc import Iterator
from typing import Any

from validation.model.facts import Facts
from validation.model.inputs import Freeze
from validation.model.protocol import Check, Kind, Request, Test
from validation.model.results import Judgement, decided
from validation.oq.kernels.common import DEPENDS_ON, count, flags_for, wrong_flags
from validation.oq.kernels.matrix import Names, condition, known, sizes_of

# Fraction bits of a factor and of a sum, and whether a result is rounded to nearest.
# Tensor cores cut their fp32 sums short, which TF32 shows and a 16-bit result hides.
DECLARED = {
    "fp64": (52, 52, True),
    "fp32": (23, 23, True),
    "tf32": (10, 23, False),
    "fp16": (10, 23, True),
    "bf16": (7, 23, True),
}
PROBED = ("matmul", "bmm", "addmm", "linear", "mv", "conv1d", "conv2d", "conv3d", "sum", "cumsum")
LEAST_ROWS = 52  # one for each bit of fp64


class PrecisionTest(Test):
    kernel: Names
    precision: Names = ("fp32",)
    shape: Names = ("128x64x128",)

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        known("kernel for a precision probe:", self.kernel, PROBED)
        known("precision", self.precision, DECLARED)
        for kernel, shape, precision in itertools.product(self.kernel, self.shape, self.precision):
            sizes = sizes_of(shape)
            if len(sizes) != 3 or min(sizes[0], sizes[2]) < LEAST_ROWS or sizes[1] < 3 or max(sizes) > 8192:
                raise ValueError(
                    f"a probe's shape is MxKxN, with M and N from {LEAST_ROWS}, K from 3, "
                    f"and none above 8192. Correct {shape}."
                )
            factor, summed, nearest = DECLARED[precision]
            yield Check(
                name=f"{kernel}-{precision}-{'x'.join(map(str, sizes))}",
                request=Request(
                    op="kernels.probe:delivered",
                    args={"kernel": kernel, "precision": precision, "shape": sizes},
                ),
                criterion={
                    "factor_bits": factor,
                    "sum_bits": summed,
                    "nearest": nearest,
                    "flags": flags_for(precision),
                },
                expected=f"Fraction bits: factors ≥ {factor}, sums ≥ {summed}"
                + "; rounds to nearest" * nearest,
                when=condition(precision),
            )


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


KIND = Kind(
    name="precision",
    schema=PrecisionTest,
    judge=judge,
    method=(
        "With the case's precision flags set and read back, the kernel multiplies 1 + 2^-k by 1 and adds "
        "2^-k between +1 and -1 (scaled), for each k, in each factor and at several places. The largest k up "
        "to which every result is exact is the number of fraction bits delivered. Sums that fall between two "
        "numbers of the format show how results are rounded."
    ),
    depends_on=DEPENDS_ON,
)
