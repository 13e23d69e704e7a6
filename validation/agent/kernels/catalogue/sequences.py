"""Attention, by each back end and mask, and recurrent layers."""

from __future__ import annotations

import contextlib
import importlib
import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from ..masks import with_one_per_row
from .kernel import Kernel

BACKENDS = {
    "math": "MATH",
    "flash": "FLASH_ATTENTION",
    "efficient": "EFFICIENT_ATTENTION",
    "cudnn": "CUDNN_ATTENTION",
}


def _mask(draw: Any, kind: str | None, batch: int, heads: int, queries: int, keys: int) -> Any:
    """Every query keeps a key, since releases disagree about a row with none."""
    if kind is None:
        return None
    if kind == "padding":
        return np.arange(keys) <= draw.index(keys, batch, 1, 1, 1)
    if kind not in ("boolean", "additive", "lowest"):
        raise ValueError(f"'{kind}' is no mask; there are boolean, additive, lowest and padding")
    allowed = draw.mask(batch, heads, queries, keys)
    if draw.pattern:
        allowed = with_one_per_row(allowed)
    else:
        allowed |= np.arange(keys) == draw.index(keys, batch, heads, queries, 1)
    if kind == "lowest":
        # Half of it, so that no score overflows when it is added.
        return np.where(allowed, 0.0, -draw.form.largest / 2)
    return allowed if kind == "boolean" else np.where(allowed, draw.other(*allowed.shape), -np.inf)


def _operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    batch, heads, queries, keys, width = sizes
    shared = batch, arguments.get("key_heads", heads), keys, width
    query = draw.main(batch, heads, queries, width)
    return [
        query,
        draw.other(*shared),
        draw.other(*shared),
        _mask(draw, arguments.get("mask"), batch, heads, queries, keys),
    ]


def _attention(
    q: Value,
    k: Value,
    v: Value,
    mask: Any,
    *,
    is_causal: bool = False,
    scale: float | None = None,
    backend: str = "",
) -> Value:
    if not q.shape[1]:
        raise ValueError("attention has at least one head")
    if mask is not None and len(mask.shape) < 2:
        raise ValueError("a mask has an axis for the queries and one for the keys")
    if k.shape[1] != q.shape[1]:
        group = np.arange(q.shape[1]) // (q.shape[1] // k.shape[1])
        k, v = k[:, group].stored(), v[:, group].stored()
    scores = (q @ k.swap()) * (1 / math.sqrt(q.shape[-1]) if scale is None else scale)
    scores = scores.moved(lambda same: same, Value.stored)
    if is_causal:
        mask = np.tri(*scores.shape[-2:], dtype=bool)
    if mask is not None:
        scores = scores + mask if isinstance(mask, Value) else f.where(mask, scores, -np.inf)
    return f.softmax(scores, -1).stored() @ v


def _call_attention(
    torch: Any, q: Any, k: Any, v: Any, mask: Any, backend: str = "", **arguments: Any
) -> Any:
    chosen: Any = contextlib.nullcontext()
    if backend:
        attention = importlib.import_module("torch.nn.attention")
        chosen = attention.sdpa_kernel(getattr(attention.SDPBackend, BACKENDS[backend]))
    if k.shape[1] != q.shape[1]:
        arguments["enable_gqa"] = True
    with chosen:
        return torch.nn.functional.scaled_dot_product_attention(q, k, v, attn_mask=mask, **arguments)


def _weights(draw: Any, *shapes: tuple[int, ...]) -> list[Any]:
    return [draw.between(-(shape[-1] ** -0.5), shape[-1] ** -0.5, *shape) for shape in shapes]


def _multi_head(x: Value, w_in: Value, b_in: Value, w_out: Value, b_out: Value, *, heads: int) -> Value:
    batch, length, width = x.shape
    projected = (x @ w_in.swap() + b_in).reshape(batch, length, 3, heads, width // heads)
    q, k, v = (projected[:, :, part].swap(1, 2) for part in range(3))
    return _attention(q, k, v, None).swap(1, 2).reshape(batch, length, width) @ w_out.swap() + b_out


def _holding(module: Any, tensors: Any) -> Any:
    for (name, _), tensor in zip(list(module.named_parameters()), tensors):
        owner, _, leaf = name.rpartition(".")
        module.get_submodule(owner)._parameters[leaf] = tensor
    return module


def _call_multi_head(weights: bool, training: bool) -> Any:
    def call(torch: Any, x: Any, *parameters: Any, heads: int) -> Any:
        module = _holding(torch.nn.MultiheadAttention(x.shape[-1], heads, batch_first=True), parameters)
        return module.train(training)(x, x, x, need_weights=weights)[0]

    return call


def _recurrent(name: str, gates: int, step: Any) -> Kernel:
    def operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
        rows = gates * sizes[3]
        return [draw.main(*sizes[:3]), *_weights(draw, (rows, sizes[2]), (rows, sizes[3]), (rows,), (rows,))]

    def reference(x: Value, w_x: Value, w_h: Value, b_x: Value, b_h: Value) -> Value:
        size = w_h.shape[1]
        state = cell = x.lift(np.zeros((x.shape[1], size)))
        outputs = []
        for time in range(x.shape[0]):
            sums = x[time] @ w_x.swap() + b_x, state @ w_h.swap() + b_h
            new, old = ([part[:, n * size : (n + 1) * size] for n in range(gates)] for part in sums)
            state, cell = step(new, old, state, cell)
            outputs.append(state.reshape(1, *state.shape))
        return f.joined(outputs, 0)

    def call(torch: Any, x: Any, *parameters: Any) -> Any:
        layer = getattr(torch.nn, name)(x.shape[-1], parameters[1].shape[1])
        return _holding(layer, parameters)(x)[0]

    return Kernel("TxNxInxHidden", operands, reference, {f"nn.{name}": call}, fused="never")


def _lstm(new: list[Value], old: list[Value], state: Value, cell: Value) -> tuple[Value, Value]:
    enter, forget, candidate, leave = (a + b for a, b in zip(new, old))
    cell = f.sigmoid(forget) * cell + f.sigmoid(enter) * f.tanh(candidate)
    return f.sigmoid(leave) * f.tanh(cell), cell


def _gru(new: list[Value], old: list[Value], state: Value, cell: Value) -> tuple[Value, Value]:
    reset, update = f.sigmoid(new[0] + old[0]), f.sigmoid(new[1] + old[1])
    candidate = f.tanh(new[2] + reset * old[2])
    return candidate + update * (state - candidate), cell


KERNELS = {
    "attention": Kernel(
        "BxHeadsxQueriesxKeysxWidth",
        _operands,
        _attention,
        {"F.scaled_dot_product_attention": _call_attention},
        fused="always",
        differentiable=3,
        options=("mask", "key_heads"),
        masks=True,
        narrow=(3,),
    ),
    "multi_head_attention": Kernel(
        "BxLxE",
        lambda draw, sizes, arguments: [
            draw.main(*sizes),
            *_weights(draw, (3 * sizes[2], sizes[2]), (3 * sizes[2],), (sizes[2], sizes[2]), (sizes[2],)),
        ],
        _multi_head,
        {
            "nn.MultiheadAttention": _call_multi_head(False, True),
            "nn.MultiheadAttention(need_weights=True)": _call_multi_head(True, True),
            "nn.MultiheadAttention.eval()": _call_multi_head(False, False),
        },
        fused="never",
    ),
    "lstm": _recurrent("LSTM", 4, _lstm),
    "gru": _recurrent("GRU", 3, _gru),
}
