"""How many bits survive a kernel's multiplications and additions, and how it rounds."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..context import Context
from .calls import Caller
from .flags import precision_flags
from .formats import FORMATS, Array
from .problem import Problem

# Each kernel as the product of an MxK matrix and a KxN one: its arguments, operands and MxN result.
SHAPED: dict[str, tuple[dict[str, Any], Any, Any]] = {
    "matmul": ({}, lambda a, b: [a, b], lambda y: y),
    "bmm": ({}, lambda a, b: [np.stack([a, a]), np.stack([b, b])], lambda y: y[1]),
    "addmm": ({}, lambda a, b: [np.zeros((len(a), b.shape[1])), a, b], lambda y: y),
    "linear": ({}, lambda a, b: [a, b.T, None], lambda y: y),
    "mv": ({}, lambda a, b: [a, b[:, 0]], lambda y: y[:, None]),
    "conv1d": ({}, lambda a, b: [a.T[None], b.T[..., None], None], lambda y: y[0].T),
    "conv2d": ({}, lambda a, b: [a.T[None, :, None], b.T[..., None, None], None], lambda y: y[0, :, 0].T),
    "conv3d": (
        {},
        lambda a, b: [a.T[None, :, None, None], b.T[..., None, None, None], None],
        lambda y: y[0, :, 0, 0].T,
    ),
    "sum": ({"dim": 1}, lambda a, b: [a], lambda y: y[:, None]),
    "cumsum": ({"dim": 1}, lambda a, b: [a], lambda y: y[:, -1:]),
}
WITHOUT_SECOND_MATRIX = ("mv", "sum", "cumsum")


class _Probe:
    def __init__(self, device: str, kernel: str, precision: str, shape: list[int]) -> None:
        self.device, self.kernel, self.precision, self.shape = device, kernel, precision, shape
        self.ran_on: list[dict[str, Any]] = []

    def _sums(self, a: Array, b: Array) -> list[Array]:
        arguments, operands, result = SHAPED[self.kernel]
        problem = Problem(self.kernel, self.precision, self.shape, arguments=arguments)
        problem.operands = operands(a, b)
        caller = Caller(problem, self.device)
        answers = caller.distinct(["contiguous"])
        self.ran_on += [proof for proof in caller.ran_on if proof not in self.ran_on]
        return [result(answer.arrays[0].values) for answer in answers]

    def survive(self, terms: list[tuple[float, ...]], wanted: list[float]) -> Array:
        """Whether each set of terms sums to what is wanted, wherever in either factor the terms lie."""
        rows, length, columns = self.shape
        right = np.ones(len(terms), bool)
        for side, count in enumerate((rows,) if self.kernel in WITHOUT_SECOND_MATRIX else (rows, columns)):
            which = np.arange(count) % len(terms)
            matrix = np.zeros((count, length))
            for row, probe in enumerate(which.tolist()):
                # Neighbours, or as far apart as lanes and blocks are; in each order.
                turn = row // len(terms)
                gap = min((1, 16, length // 3, 2)[turn % 4], length // 3)
                for number, term in enumerate(terms[probe]):
                    matrix[row, (row + gap * ((number + turn + turn // 4) % 3)) % length] = term
            pair = (np.ones((rows, length)), matrix.T) if side else (matrix, np.ones((length, columns)))
            for sums in self._sums(*pair):
                good = ((sums.T if side else sums) == np.array(wanted)[which, None]).all(1)
                right[which[~good]] = False
        return right


def _leading(right: Array) -> int:
    return len(right) if right.all() else int(np.argmin(right))


@np.errstate(all="ignore")
def delivered(context: Context, kernel: str, precision: str, shape: list[int]) -> dict[str, Any]:
    form, probe = FORMATS[precision], _Probe(context.device, kernel, precision, shape)
    fine = [1 + 2.0**-bit for bit in range(1, form.bits)]
    big = 2.0**12  # so that the smallest term is still a normal number in fp16
    small = [big * 2.0**-bit for bit in range(1, max(form.bits, 24))]
    step = 2 * form.unit
    pairs = [
        (sign * start, sign * step * part)
        for sign in (1, -1)
        for start in (1, 1 + step)
        for part in (0.25, 0.5, 0.75)
    ]
    with precision_flags(precision) as flags:
        factor = probe.survive([(x,) for x in fine], fine)
        summed = probe.survive([(big, x, -big) for x in small], small)
        rounded = probe.survive(list(pairs), [float(form.round(a + b)) for a, b in pairs])
    return {
        "flags": flags,
        "ran_on": probe.ran_on,
        "factor_bits": _leading(factor),
        "sum_bits": _leading(summed),
        "nearest": bool(rounded.all()),
    }
