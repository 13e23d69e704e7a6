"""Pooling and resizing, plane by plane."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...kernels.bounded import Value, gradients
from ...kernels.catalogue import KERNELS
from ..formulas import Formula, Part, Reference, index_of
from ..operands import NotAuditedError, Operand

OnPlanes = Callable[..., Any]  # takes the planes, then the operator's other arguments


def _batched(operand: Operand, rank: int) -> Operand:
    return operand.reshape(*[1] * (rank + 2 - operand.ndim), *operand.shape)


def _per_axis(sizes: Sequence[int], rank: int) -> list[int] | None:
    return list(sizes) * rank if len(sizes) == 1 else list(sizes) or None


def _forward(rank: int, formula: OnPlanes) -> Reference:
    def reference(results: list[Operand], x: Operand, *args: Any) -> list[Formula]:
        axes, planes = "nc" + "." * rank, _batched(x, rank)
        stated = [(_batched(results[0], rank), axes)]
        reads = math.prod(x.shape[-rank:])
        return [Formula(stated, lambda part: formula(part(planes, axes), *args), False, reads)]

    return reference


def _backward(rank: int, formula: OnPlanes, arguments: Callable[..., Sequence[Any]]) -> Reference:
    """Of a formula that is linear, so that any input serves. `arguments` picks the formula's own."""

    def reference(results: list[Operand], gradient: Operand, *args: Any) -> list[Formula]:
        axes = "nc" + "." * rank

        def compute(part: Part) -> Value:
            flowing = part(_batched(gradient, rank), axes)
            x = part.value(np.zeros(flowing.shape[:2] + results[0].shape[-rank:]))
            return gradients(formula(x, *arguments(*args)), flowing, [x])[0]

        reads = math.prod(gradient.shape[-rank:])
        return [Formula([(_batched(results[0], rank), axes)], compute, False, reads)]

    return reference


def _max_pool(rank: int) -> Reference:
    def reference(results: list[Operand], x: Operand, *args: Any) -> list[Formula]:
        axes = "nc" + "." * rank
        x, values, indices = (_batched(own, rank) for own in (x, *results))
        names = ("kernel_size", "stride", "padding", "dilation")
        settings = {name: _per_axis(sizes, rank) for name, sizes in zip(names, args)}

        def compute(part: Part) -> Any:
            own = part(x, axes)
            y, places = KERNELS["max_pool2d"].reference(
                own, **settings, ceil_mode=args[4], return_indices=True
            )
            flat = (*own.shape[:2], -1)
            return y, index_of(own.v.reshape(flat), part.array(indices, axes), places.reshape(flat), -1)

        return [Formula([(values, axes), (indices, axes)], compute, reads=math.prod(x.shape[2:]))]

    return reference


def _max_pool_backward(rank: int) -> Reference:
    def reference(results: list[Operand], gradient: Operand, *args: Any) -> list[Formula]:
        axes, plane = "nc" + "." * rank, results[0].shape[-rank:]

        def compute(part: Part) -> Any:
            flowing, places = part(_batched(gradient, rank), axes), part.array(_batched(args[-1], rank), axes)
            planes = flowing.shape[:2]
            starts = np.arange(math.prod(planes)).reshape(*planes, *[1] * rank) * math.prod(plane)
            return flowing.scatter(starts + places, (*planes, *plane))

        return [Formula([(_batched(results[0], rank), axes)], compute, fused=False)]

    return reference


def _avg_pool(x: Value, *args: Any) -> Any:
    *sizes, ceil_mode, count_include_pad, divisor = args
    if divisor:
        raise NotAuditedError("it has a divisor of its own")
    settings = {
        name: _per_axis(own, x.v.ndim - 2) for name, own in zip(("kernel_size", "stride", "padding"), sizes)
    }
    return KERNELS["avg_pool2d"].reference(
        x, **settings, ceil_mode=ceil_mode, count_include_pad=count_include_pad
    )


def _adaptive_avg_pool(x: Value, size: list[int]) -> Any:
    return KERNELS["adaptive_avg_pool2d"].reference(x, output_size=size)


def _resized(mode: str, antialias: bool) -> OnPlanes:
    def formula(x: Value, size: list[int], *args: Any) -> Any:
        nearest = mode.startswith("nearest")
        for before, after, scale in zip(x.shape[2:], size, args[not nearest :]):
            if scale and before * scale != after:
                raise NotAuditedError("its scale gives no whole size")
            # Where a source lies just between two, the rounding of the ratio decides.
            sources = (np.arange(after) + 0.5 * (mode == "nearest-exact")) * before / after
            rounded = np.float32(np.arange(after) + 0.5 * (mode == "nearest-exact")) * np.float32(
                before / after
            )
            if nearest and (np.floor(sources) != np.floor(rounded)).any():
                raise NotAuditedError("the rounding of its scale decides which element is nearest")
        corners = not nearest and args[0]
        return KERNELS["interpolate"].reference(
            x, size=size, mode=mode, align_corners=corners, antialias=antialias
        )

    return formula


def _resizings() -> dict[str, Reference]:
    modes = {f"nearest{rank}d": (rank, "nearest") for rank in (1, 2, 3)}
    modes |= {f"nearest_exact{rank}d": (rank, "nearest-exact") for rank in (1, 2, 3)}
    modes |= {"linear1d": (1, "linear"), "bilinear2d": (2, "bilinear"), "trilinear3d": (3, "trilinear")}
    modes |= {"bicubic2d": (2, "bicubic"), "bilinear2d_aa": (2, "bilinear"), "bicubic2d_aa": (2, "bicubic")}
    references = {}
    for name, (rank, mode) in modes.items():
        formula = _resized(mode, name.endswith("_aa"))
        references[f"upsample_{name}"] = _of_floats(_forward(rank, formula))
        references[f"upsample_{name}_backward"] = _backward(
            rank, formula, lambda size, _, *rest: (size, *rest)
        )
    return references


def _of_floats(reference: Reference) -> Reference:
    def refusing_bytes(results: list[Operand], x: Operand, *args: Any) -> Any:
        if not x.is_float:
            raise NotAuditedError("it resizes whole numbers, which each back end rounds in its own way")
        return reference(results, x, *args)

    return refusing_bytes


def _pools(rank: int) -> dict[str, Reference]:
    def adaptive_backward(results: list[Operand], gradient: Operand, x: Operand) -> Any:
        return _backward(rank, _adaptive_avg_pool, lambda: [list(gradient.shape[-rank:])])(results, gradient)

    return {
        f"max_pool{rank}d_with_indices": _max_pool(rank),
        f"max_pool{rank}d_with_indices_backward": _max_pool_backward(rank),
        f"avg_pool{rank}d": _forward(rank, _avg_pool),
        f"avg_pool{rank}d_backward": _backward(rank, _avg_pool, lambda x, *settings: settings),
        f"adaptive_avg_pool{rank}d": _forward(rank, _adaptive_avg_pool),
        f"adaptive_avg_pool{rank}d_backward": adaptive_backward,
    }


def _pixel_shuffle(results: list[Operand], x: Operand, factor: int) -> list[Formula]:
    def compute(part: Part) -> Any:
        return KERNELS["pixel_shuffle"].reference(part(_batched(x, 2), "n..."), upscale_factor=factor)

    return [Formula([(_batched(results[0], 2), "n...")], compute)]


REFERENCES: dict[str, Reference] = {**_pools(2), **_pools(3), **_resizings(), "pixel_shuffle": _pixel_shuffle}
