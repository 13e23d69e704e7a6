"""The built-in models in NumPy float64: weights, inputs and every layer's output. Free of torch.

Weights and inputs come from SHAKE-128 and have 8 significant bits, so they are the same on every
stack and exact in every tested precision. Approved references depend on them: never change one.
"""

from __future__ import annotations

import base64
import hashlib
import math
from typing import Any

import numpy as np

CLASSES, WIDTH, HEADS, TOKENS, VOCABULARY = 10, 64, 4, 17, 256
EPSILON = 1e-5

Arrays = dict[str, Any]


def _bytes(label: str, shape: tuple[int, ...]) -> Any:
    stream = hashlib.shake_128(label.encode()).digest(math.prod(shape))
    return np.frombuffer(stream, np.uint8).reshape(shape).astype(np.int64)


def _uniform(label: str, *shape: int) -> Any:
    return (_bytes(label, shape) - 127.5) / 128


def _dense(name: str, *shape: int) -> Arrays:
    scale = 2.0 ** (1 - (math.prod(shape[1:]).bit_length() - 1) // 2)  # keeps activations near 1
    return {
        f"{name}.weight": _uniform(name, *shape) * scale,
        f"{name}.bias": _uniform(f"{name}+", shape[0]) / 8,
    }


def _near_one(label: str, size: int) -> Any:
    return 0.75 + (_bytes(label, (size,)) // 8) / 64


def _norm(name: str, size: int) -> Arrays:
    return {f"{name}.weight": _near_one(name, size), f"{name}.bias": _uniform(f"{name}+", size) / 8}


def weights(model: str) -> Arrays:
    if model == "convnet":
        return {
            **_dense("stem", 16, 3, 3, 3),
            **_norm("norm", 16),
            "norm.running_mean": _uniform("mean", 16) / 4,
            "norm.running_var": _near_one("variance", 16),
            **_dense("depthwise", 16, 1, 3, 3),
            **_dense("pointwise", 16, 16, 1, 1),
            **_dense("strided", 32, 16, 3, 3),
            **_dense("hidden", WIDTH, 128),
            **_dense("head", CLASSES, WIDTH),
        }
    by_name = {
        "embed.weight": _uniform("embed", VOCABULARY, WIDTH),
        "place": _uniform("place", TOKENS, WIDTH),
    }
    for block in ("blocks.0", "blocks.1"):
        by_name |= _norm(f"{block}.norm1", WIDTH) | _norm(f"{block}.norm2", WIDTH)
        by_name |= _dense(f"{block}.qkv", 3 * WIDTH, WIDTH) | _dense(f"{block}.mix", WIDTH, WIDTH)
        by_name |= _dense(f"{block}.up", 2 * WIDTH, WIDTH) | _dense(f"{block}.down", WIDTH, 2 * WIDTH)
    return by_name | _norm("norm", WIDTH) | _dense("head", CLASSES, WIDTH)


def inputs(model: str, samples: int) -> Any:
    if model != "convnet":
        return _bytes("tokens", (samples, TOKENS))
    # Coarse patches make the images differ after pooling, as noise alone would not.
    patches = _bytes("patches", (samples, 3, 2, 2)).repeat(8, 2).repeat(8, 3)
    return ((3 * patches + _bytes("images", (samples, 3, 16, 16))) // 4 - 127.5) / 128


class _Pass:
    """One forward pass, which keeps each layer's output under the name of its torch module."""

    def __init__(self, model: str) -> None:
        self.w = weights(model)
        self.layers: Arrays = {}

    def keep(self, name: str, x: Any) -> Any:
        self.layers[name] = x
        return x

    def linear(self, name: str, x: Any) -> Any:
        return self.keep(name, x @ self.w[f"{name}.weight"].T + self.w[f"{name}.bias"])

    def conv(self, name: str, x: Any, stride: int = 1) -> Any:
        kernel = self.w[f"{name}.weight"]
        edge = (kernel.shape[-1] // 2,) * 2
        padded = np.pad(x, ((0, 0), (0, 0), edge, edge))
        view = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape[2:], (2, 3))  # type: ignore[call-overload,unused-ignore]
        view = view[:, :, ::stride, ::stride]
        if kernel.shape[1] == 1:
            y = np.einsum("nchwij,cij->nchw", view, kernel[:, 0])
        else:
            y = np.tensordot(view, kernel, ((1, 4, 5), (1, 2, 3))).transpose(0, 3, 1, 2)
        return self.keep(name, y + self.w[f"{name}.bias"][:, None, None])

    def batch_norm(self, name: str, x: Any) -> Any:
        keys = ("running_mean", "running_var", "weight", "bias")
        mean, variance, weight, bias = (self.w[f"{name}.{key}"][:, None, None] for key in keys)
        return self.keep(name, (x - mean) / np.sqrt(variance + EPSILON) * weight + bias)

    def layer_norm(self, name: str, x: Any) -> Any:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + EPSILON)
        return self.keep(name, x * self.w[f"{name}.weight"] + self.w[f"{name}.bias"])

    def attention(self, name: str, qkv: Any) -> Any:
        q, k, v = qkv.reshape(len(qkv), TOKENS, 3, HEADS, -1).transpose(2, 0, 3, 1, 4)
        scores = np.where(np.tri(TOKENS) > 0, q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1]), -np.inf)
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        mixed = shares / shares.sum(-1, keepdims=True) @ v
        return self.keep(name, mixed.transpose(0, 2, 1, 3).reshape(len(qkv), TOKENS, WIDTH))

    def gelu(self, name: str, x: Any) -> Any:
        erf = np.fromiter(map(math.erf, (x / math.sqrt(2)).ravel().tolist()), float).reshape(x.shape)
        return self.keep(name, x * (1 + erf) / 2)


def _tiles(x: Any) -> Any:
    return x.reshape(*x.shape[:2], x.shape[2] // 2, 2, x.shape[3] // 2, 2)


def forward(model: str, x: Any) -> Arrays:
    """Every layer's output, in order. The model's own output is `head`."""
    run = _Pass(model)
    if model == "convnet":
        x = np.maximum(run.batch_norm("norm", run.conv("stem", x)), 0)
        x = run.keep("max_pool", _tiles(x).max((3, 5)))
        x = x + run.conv("pointwise", np.maximum(run.conv("depthwise", x), 0))
        x = run.keep("mean_pool", _tiles(run.conv("strided", x, 2)).mean((3, 5)))
        run.linear("head", np.maximum(run.linear("hidden", x.reshape(len(x), -1)), 0))
        return run.layers
    x = run.keep("embed", run.w["embed.weight"][x]) + run.w["place"]
    for block in ("blocks.0", "blocks.1"):
        qkv = run.linear(f"{block}.qkv", run.layer_norm(f"{block}.norm1", x))
        x = x + run.linear(f"{block}.mix", run.attention(f"{block}.attention", qkv))
        wide = run.linear(f"{block}.up", run.layer_norm(f"{block}.norm2", x))
        x = x + run.linear(f"{block}.down", run.gelu(f"{block}.gelu", wide))
    run.linear("head", run.layer_norm("norm", x)[:, -1])
    return run.layers


def pack(array: Any) -> str:
    return base64.b64encode(np.asarray(array, "<f4").tobytes()).decode()
