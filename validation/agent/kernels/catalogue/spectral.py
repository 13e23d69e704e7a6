"""Fourier transforms. A complex number is a last axis of two."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from .kernel import Kernel, one


def _dft(z: Value, inverse: bool) -> Value:
    """Unscaled, along the axis before the pair. Each of the log n passes adds to the error of all."""
    n, data = z.shape[-2], z.v[..., 0] + 1j * z.v[..., 1]
    y = np.fft.ifft(data, norm="forward") if inverse else np.fft.fft(data)
    size = np.sqrt(np.square(z.v).sum((-1, -2), keepdims=True))
    carried = None if z.e is None else np.sqrt(np.square(z.e).sum((-1, -2), keepdims=True))
    own = 2 * math.log2(2 * n) * z.rules.work * size
    return z.result(np.stack([y.real, y.imag], -1), (own, carried), (z, lambda g: _dft(g, not inverse)))


def _transform(z: Value, inverse: bool, n: int | None, norm: str) -> Value:
    n = n or z.shape[-2]
    widths = [(0, 0)] * (z.v.ndim - 2) + [(0, max(n - z.shape[-2], 0)), (0, 0)]
    y = _dft(z.take(np.pad(z.places + 1, widths)[..., :n, :] - 1), inverse)
    return y / math.sqrt(n) if norm == "ortho" else y / n if inverse == (norm == "backward") else y


def _complex(x: Value) -> Value:
    return f.joined([x[..., None], x.lift(np.zeros((*x.shape, 1)))], -1)


def _rfft(x: Value, *, n: int | None = None, norm: str = "backward") -> Value:
    y = _transform(_complex(x), False, n, norm)
    return y[..., : y.shape[-2] // 2 + 1, :]


def _irfft(z: Value, *, norm: str = "backward") -> Value:
    if z.shape[-2] < 2:
        raise ValueError("half a spectrum has at least two frequencies")
    mirrored = z[..., -2:0:-1, :] * np.array([1.0, -1.0])
    return _transform(f.joined([z, mirrored], -2), True, None, norm)[..., 0]


def _fft2(z: Value, *, norm: str = "backward") -> Value:
    return _transform(_transform(z, False, None, norm).swap(-2, -3), False, None, norm).swap(-2, -3)


def _pairs(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes, 2)]


def _half_spectrum(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    z = np.array(draw.main(*sizes, 2))
    z[..., [0, -1], 1] = 0  # as in the transform of any real signal
    return [z]


def _kernel(name: str, operands: Any, reference: Any, shape: str = "any") -> Kernel:
    def call(torch: Any, x: Any, **arguments: Any) -> Any:
        y = getattr(torch.fft, name)(
            x if operands is one else torch.complex(x[..., 0], x[..., 1]), **arguments
        )
        return torch.view_as_real(y.resolve_conj()) if y.is_complex() else y

    return Kernel(shape, operands, reference, {f"torch.fft.{name}": call})


KERNELS = {
    "fft": _kernel("fft", _pairs, lambda z, *, n=None, norm="backward": _transform(z, False, n, norm)),
    "ifft": _kernel("ifft", _pairs, lambda z, *, n=None, norm="backward": _transform(z, True, n, norm)),
    "rfft": _kernel("rfft", one, _rfft),
    "irfft": _kernel("irfft", _half_spectrum, _irfft),
    "fft2": _kernel("fft2", _pairs, _fft2, "...xW"),
}
