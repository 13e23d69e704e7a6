"""The precision delivered against the precision declared."""

import itertools
from collections.abc import Iterator

from validation.oq.kernels.common import flags_for
from validation.oq.kernels.matrix import Names, check_names, condition, sizes_of
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, Test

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

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        check_names("kernel for a precision probe:", self.kernel, PROBED)
        check_names("precision", self.precision, DECLARED)
        for kernel, shape, precision in itertools.product(self.kernel, self.shape, self.precision):
            sizes = sizes_of(shape)
            if len(sizes) != 3 or min(sizes[0], sizes[2]) < LEAST_ROWS or sizes[1] < 3 or max(sizes) > 8192:
                raise ValueError(
                    f"a probe's shape is MxKxN, with M and N from {LEAST_ROWS}, K from 3, "
                    f"and none above 8192. Correct {shape}."
                )
            factor, summed, nearest = DECLARED[precision]
            yield CaseDraft(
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
                + ("; rounds to nearest" if nearest else ""),
                when=condition(precision),
            )
