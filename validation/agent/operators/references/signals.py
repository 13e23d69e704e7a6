"""What turns sound into a spectrogram, and recurrent layers. A complex number is a last axis of two."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value
from ...kernels.catalogue import KERNELS
from ..formulas import Formula, Part, Reference, letters
from ..operands import NotAuditedError, Operand
from .elementwise import elementwise

TAKE_COMPLEX = ("fft_r2c", "abs")
_NORMS = ("backward", "ortho", "forward")
_LSTM = 2  # among oneDNN's kinds of layer


def _hann_window(results: list[Operand], length: int, periodic: bool = True) -> list[Formula]:
    def compute(part: Part) -> Any:
        angles = part(2 * math.pi / max(length - (not periodic), 1)) * part.places("a")
        return 0.5 - f.cos(angles) * 0.5 if length > 1 else 1

    return [Formula([(results[0], "a")], compute, fused=False)]


def _real_fft(results: list[Operand], x: Operand, dims: list[int], norm: int, one_sided: bool) -> Any:
    if len(dims) > 1 or not one_sided:
        raise NotAuditedError("only the half spectrum along one axis has a reference")
    dim = dims[0]
    axes = letters(x.ndim, dim)

    def compute(part: Part) -> Any:
        return KERNELS["rfft"].reference(part(x, axes).swap(dim, -1), norm=_NORMS[norm]).swap(dim, -2)

    return [Formula([(results[0], axes + ".")], compute)]


def _absolute(results: list[Operand], x: Operand) -> Any:
    if not x.is_complex:
        return elementwise(f.absolute)(results, x)
    axes = letters(results[0].ndim)

    def compute(part: Part) -> Value:
        pairs = part(x, axes + ".")
        return f.sqrt((pairs * pairs).sum(-1))

    return [Formula([(results[0], axes)], compute)]


def _lstm(results: list[Operand], x: Operand, *args: Any) -> list[Formula]:
    """Each step starts from the output that the layer gave before it, or the bound would grow without end."""
    of_input, of_state, *biases, state, cell, reverse, _, kind, size, _, has_biases = args[:12]
    if kind != _LSTM:
        raise NotAuditedError("only an LSTM has a reference")

    def compute(part: Part) -> Any:
        order = slice(None, None, -1 if reverse else 1)
        given, first = part.array(results[0], ".b.")[order], part.array(state, "b.")
        before = part.value(np.concatenate([first.reshape(1, -1, size), given[:-1]]))
        sums = (part(x, ".b.")[order] @ part(of_input, "..").swap()).stored() + before @ part(
            of_state, ".."
        ).swap()
        sums = sums + part(biases[0], ".") + part(biases[1], ".") if has_biases else sums
        enter, forget, candidate, leave = (sums[..., n * size : (n + 1) * size] for n in range(4))
        kept, added = f.sigmoid(forget), f.sigmoid(enter) * f.tanh(candidate)
        cells = [part(cell, "b.").reshape(1, -1, size)]
        for time in range(x.shape[0]):
            cells.append((kept[time : time + 1] * cells[-1] + added[time : time + 1]).detached())
        outputs = f.sigmoid(leave) * f.tanh(f.joined(cells[1:], 0))
        return outputs[order], outputs[-1], cells[-1]

    stated = [(results[0], ".b."), *((own.reshape(-1, size), "b.") for own in results[1:3])]
    return [Formula(stated, compute, fused=False)]


REFERENCES: dict[str, Reference] = {
    "hann_window": _hann_window,
    "fft_r2c": _real_fft,
    "abs": _absolute,
    "mkldnn_rnn_layer": _lstm,
}
