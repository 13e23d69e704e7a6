"""The distributions that a protocol can name, and how far a sample lies from one."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .formats import Array

_WEIGHTS = (0.125, 0.5, 0.0, 0.375)


@dataclass(frozen=True)
class Distribution:
    entries: Mapping[str, Callable[[Any, Any], Any]]  # given torch and an empty tensor of the size wanted
    cdf: Callable[[float], float]
    points: tuple[float, ...]  # where the sample's distribution function is compared
    mean: float
    deviation: float
    kurtosis: float
    possible: Callable[[Array], Array]


def _discrete(entries: Any, chances: Mapping[float, float]) -> Distribution:
    mean = sum(x * p for x, p in chances.items())
    second, fourth = (sum((x - mean) ** k * p for x, p in chances.items()) for k in (2, 4))
    return Distribution(
        entries,
        lambda at: sum(p for x, p in chances.items() if x <= at),
        tuple(chances),
        mean,
        math.sqrt(second),
        fourth / second**2,
        lambda x: np.isin(x, [value for value, p in chances.items() if p]),
    )


def _uniform(entries: Any, possible: Callable[[Array], Array]) -> Distribution:
    return Distribution(entries, lambda at: at, tuple(np.arange(1, 16) / 16), 0.5, 12**-0.5, 1.8, possible)


def _like(x: Any) -> dict[str, Any]:
    return {"dtype": x.dtype, "device": x.device}


def _is_permutation(rows: Array) -> Array:
    return np.rint(np.sort(rows, 1) * rows.shape[1]) == np.arange(rows.shape[1])


DISTRIBUTIONS = {
    "uniform": _uniform(
        {
            "torch.rand": lambda t, x: t.rand(len(x), **_like(x)),
            "torch.rand_like": lambda t, x: t.rand_like(x),
            "Tensor.uniform_": lambda t, x: x.uniform_(0, 4) / 4,
        },
        lambda x: (x >= 0) & (x < 1),
    ),
    "normal": Distribution(
        {
            "torch.randn": lambda t, x: t.randn(len(x), **_like(x)),
            "torch.randn_like": lambda t, x: t.randn_like(x),
            "torch.normal": lambda t, x: t.normal(0.0, 0.5, x.shape, **_like(x)) * 2,
            "Tensor.normal_": lambda t, x: x.normal_(1, 2).double() / 2 - 0.5,
        },
        lambda at: (1 + math.erf(at / math.sqrt(2))) / 2,
        tuple(np.arange(-7, 8) / 2),
        0,
        1,
        3,
        lambda x: np.abs(x) < 9,
    ),
    "exponential": Distribution(
        {"Tensor.exponential_": lambda t, x: x.exponential_(2) * 2},
        lambda at: 1 - math.exp(-at),
        tuple(np.arange(1, 16) / 4),
        1,
        1,
        9,
        lambda x: (x >= 0) & (x < 50),
    ),
    "integer": _discrete(
        {
            "torch.randint": lambda t, x: t.randint(-3, 8, x.shape, device=x.device),
            "Tensor.random_": lambda t, x: x.random_(-3, 8),
        },
        dict.fromkeys(range(-3, 8), 1 / 11),
    ),
    "bernoulli": _discrete(
        {
            "torch.bernoulli": lambda t, x: t.bernoulli(x.fill_(0.375)),
            "Tensor.bernoulli_": lambda t, x: x.bernoulli_(0.375),
        },
        {0: 0.625, 1: 0.375},
    ),
    "dropout": _discrete(
        {
            "F.dropout": lambda t, x: t.nn.functional.dropout(x.fill_(3), 0.75),
            "nn.Dropout": lambda t, x: t.nn.Dropout(0.75)(t.nn.Dropout(0.5).eval()(x.fill_(3))),
            "torch.dropout": lambda t, x: t.dropout(x.fill_(3), 0.75, True),
        },
        {0: 0.75, 12: 0.25},
    ),
    "multinomial": _discrete(
        {
            "torch.multinomial": lambda t, x: t.multinomial(x.new_tensor(_WEIGHTS), len(x), True),
            "torch.multinomial(one per row)": lambda t, x: t.multinomial(
                x.new_tensor(_WEIGHTS).repeat(len(x), 1), 1
            )[:, 0],
        },
        dict(enumerate(_WEIGHTS)),
    ),
    "permutation": _uniform(
        {"torch.randperm": lambda t, x: t.randperm(len(x), device=x.device).double() / len(x)},
        _is_permutation,
    ),
}


@np.errstate(all="ignore")
def statistics(distribution: Distribution, rows: Array, unit: float) -> dict[str, Any]:
    """Standard scores of three independent draws, less what rounding to `unit` can explain."""
    count, scaled = rows.size, (rows - distribution.mean) / distribution.deviation

    def score(difference: float, variance: float) -> float:
        return float(np.maximum(abs(difference) - 4 * unit, 0) / math.sqrt(variance / count))

    shares = [(np.count_nonzero(rows <= at) / count, distribution.cdf(at)) for at in distribution.points]
    # One transform gives the correlation at every lag, within each draw and between them.
    spectrum = np.fft.rfft(scaled.ravel())
    lags = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, count)[1:]
    lags[count // 2 - 1] /= math.sqrt(2)  # at half the length each product occurs twice
    return {
        "impossible": int(count - np.count_nonzero(distribution.possible(rows))),
        "mean": score(scaled.mean(), 1),
        "variance": score(np.square(scaled).mean() - 1, distribution.kurtosis - 1),
        "shape": max(score(seen - p, p * (1 - p)) for seen, p in shares if 1e-9 < p < 1 - 1e-9),
        "correlation": float(np.abs(lags).max() / math.sqrt(count)),
    }
