"""The fused back ends of scaled dot-product attention, and the parts of the fused transformer layer.

The letters are b for a sample, g for a head of keys, r for a head of queries that shares it, q for a query.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value
from ...kernels.formats import Array
from ..formulas import Formula, Part, PartlyDefined, Reference, letters
from ..operands import NotAuditedError, Operand


@dataclass(frozen=True)
class AttentionCall:
    query: Operand
    key: Operand
    value: Operand
    mask: Operand | None
    dropout: float
    causal: bool
    stated_scale: float | None

    def __post_init__(self) -> None:
        if self.dropout:
            raise NotAuditedError("it draws random numbers")

    @property
    def scale(self) -> float:
        return 1 / math.sqrt(self.query.shape[-1]) if self.stated_scale is None else self.stated_scale

    def grouped(self, operand: Operand) -> Operand:
        operand = operand.reshape(*[1] * (4 - operand.ndim), *operand.shape)
        return operand.split(1, min(operand.shape[1], self.key.shape[1]))

    def by_query(self, log_sums: Operand) -> Operand:
        """Some back ends pad them."""
        batch, heads, queries, _ = self.query.shape
        return self.grouped(log_sums.viewed(lambda own: own.reshape(batch, heads, -1, 1)[:, :, :queries]))

    def scores(self, part: Part, axes: str, queries: Array) -> Value:
        query, key = part(self.grouped(self.query), axes), part(self.grouped(self.key), axes[:3] + "..")
        scores: Value = (query @ key.swap()) * self.scale
        if self.mask is not None:
            scores = scores + part(self.grouped(self.mask), axes)
        if self.causal:
            part.rules.special = True
            scores = f.where(np.arange(self.key.shape[2]) <= queries[:, None], scores, -np.inf)
        return scores

    def forward(self, results: list[Operand]) -> list[Formula]:
        # The logarithms of the sums matter only to a gradient, and are not always computed without one.
        saved = any(own.requires_grad for own in (self.query, self.key, self.value)) and bool(
            results[1] and results[1].size
        )

        def compute(part: Part) -> Any:
            scores = self.scores(part, "bgrq.", part.places("q"))
            # Releases disagree about a query with no key.
            no_key = np.isneginf(scores.v).all(-1, keepdims=True)
            y = f.softmax(scores, -1).stored() @ part(self.grouped(self.value), "bgr..")
            return PartlyDefined(y, no_key), PartlyDefined(f.logsumexp(scores, -1), no_key) if saved else None

        (_, _, queries, width), keys = self.query.shape, self.key.shape[2]
        stated = [
            (self.grouped(results[0]), "bgrq."),
            (self.by_query(results[1]) if saved else None, "bgrq."),
        ]
        return [Formula(stated, compute, reads=keys * max(2, width // queries))]

    def backward(self, results: list[Operand], gradient: Operand, y: Operand, sums: Operand) -> list[Formula]:
        def compute(part: Part) -> Any:
            query, key, value, given, flowing = (
                part(self.grouped(own), "bg...") for own in (self.query, self.key, self.value, y, gradient)
            )
            scores = self.scores(part, "bg...", np.arange(self.query.shape[2]))
            shares = f.exp(scores - part(self.by_query(sums), "bg..."))
            shares = f.where(np.isneginf(scores.v), 0, shares).stored()
            along = (flowing * given).stored().sum(-1, keepdims=True)
            of_scores = (shares * (flowing @ value.swap() - along)).stored() * self.scale
            of_key, of_value = (of_scores.swap() @ query).stored(), (shares.swap() @ flowing).stored()
            return of_scores @ key, of_key.sum(2), of_value.sum(2)

        stated = [(own and self.grouped(own), "bg...") for own in results[:3]]
        reads = 4 * self.query.shape[2] * self.key.shape[2] * (self.query.shape[1] // self.key.shape[1])
        # Blocks of queries and keys are added to the gradients in memory.
        return [Formula(stated, compute, reads=reads, stored_parts=1 + self.key.shape[2] // 128)]


def _on_cpu(results: list[Operand], *args: Any, attn_mask: Any, scale: Any) -> Any:
    query, key, value, dropout, causal = args
    return AttentionCall(query, key, value, attn_mask, dropout, causal, scale).forward(results)


def _flash(results: list[Operand], *args: Any, scale: Any = None) -> Any:
    query, key, value, dropout, causal, _ = args
    return AttentionCall(query, key, value, None, dropout, causal, scale).forward(results)


def _with_bias(results: list[Operand], *args: Any, scale: Any = None) -> Any:
    query, key, value, mask, _, dropout, causal = args[:7]
    return AttentionCall(query, key, value, mask, dropout, causal, scale).forward(results)


def _on_cpu_backward(results: list[Operand], *args: Any, attn_mask: Any, scale: Any) -> Any:
    gradient, query, key, value, y, sums, dropout, causal = args
    return AttentionCall(query, key, value, attn_mask, dropout, causal, scale).backward(
        results, gradient, y, sums
    )


def _flash_backward(results: list[Operand], *args: Any, scale: Any) -> Any:
    gradient, query, key, value, y, sums, _, _, _, _, dropout, causal, _, _ = args
    return AttentionCall(query, key, value, None, dropout, causal, scale).backward(results, gradient, y, sums)


def _efficient_backward(results: list[Operand], *args: Any, scale: Any) -> Any:
    gradient, query, key, value, mask, y, sums, _, _, dropout, wanted, causal = args
    if wanted[3]:
        raise NotAuditedError("the gradient of its mask has no reference")
    return AttentionCall(query, key, value, mask, dropout, causal, scale).backward(results, gradient, y, sums)


def _cudnn_backward(results: list[Operand], *args: Any, scale: Any) -> Any:
    gradient, query, key, value, y, sums, _, _, mask, _, _, _, _, dropout, causal = args
    return AttentionCall(query, key, value, mask, dropout, causal, scale).backward(results, gradient, y, sums)


def _into_heads(results: list[Operand], projected: Operand, bias: Operand, heads: int) -> Iterator[Formula]:
    """Adds the bias to the queries, keys and values, and scales the queries."""
    batch, length, width = projected.shape
    width //= 3 * heads
    projected, bias = projected.reshape(batch, length, 3, heads, width), bias.reshape(3, heads, 1, width)

    def third(number: int) -> Formula:
        x = projected.viewed(lambda own: own[:, :, number].swapaxes(1, 2))
        start, scale = bias.viewed(lambda own: own[number]), 1.0 if number else width**-0.5
        return Formula(
            [(results[number], "bhle")], lambda part: (part(x, "bhle") + part(start, "hle")) * scale, False
        )

    return map(third, range(3))


def _masked_softmax(results: list[Operand], x: Operand, mask: Operand, dim: int | None, kind: Any) -> Any:
    dim = -1 if dim is None else dim
    axes = letters(x.ndim, dim)
    if kind == 1 and mask.ndim == 2 and x.ndim == 4:  # by sample and key
        mask = mask.reshape(x.shape[0], 1, 1, -1)

    def compute(part: Part) -> PartlyDefined:
        part.rules.special = True
        hidden = part.array(mask, axes)
        # The powers wait for their sum in the result.
        y = f.softmax(f.where(hidden, -np.inf, part(x, axes)), dim).stored()
        return PartlyDefined(y, np.isnan(y.v) & hidden)

    return [Formula([(results[0], axes)], compute)]


REFERENCES: dict[str, Reference] = {
    "scaled_dot_product_flash_attention_for_cpu": _on_cpu,
    "scaled_dot_product_flash_attention_for_cpu_backward": _on_cpu_backward,
    "scaled_dot_product_flash_attention": _flash,
    "scaled_dot_product_flash_attention_backward": _flash_backward,
    "scaled_dot_product_efficient_attention": _with_bias,
    "scaled_dot_product_efficient_attention_backward": _efficient_backward,
    "scaled_dot_product_cudnn_attention": _with_bias,
    "scaled_dot_product_cudnn_attention_backward": _cudnn_backward,
    "transform_bias_rescale_qkv": _into_heads,
    "masked_softmax": _masked_softmax,
}
