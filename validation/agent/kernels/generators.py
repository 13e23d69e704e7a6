"""Random generators: the same draws from a seed, and the right distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch

from ..context import Context
from ..devices import ran_on
from .distributions import DISTRIBUTIONS, statistics
from .formats import FORMATS
from .tensors import Bits

SEED = 20240229


def draws(context: Context, distribution: str, precision: str, count: int) -> dict[str, Any]:
    chosen, device, form = DISTRIBUTIONS[distribution], context.device, FORMATS[precision]
    like = torch.empty(count, dtype=getattr(torch, form.dtype), device=device)
    states = torch.random if device == "cpu" else torch.cuda
    where = () if device == "cpu" else (device,)
    scores, outputs = {}, []
    with torch.random.fork_rng([] if device == "cpu" else range(torch.cuda.device_count())):
        for name, entry in chosen.entries.items():

            def draw(seed: int | None = None, entry: Any = entry) -> Any:
                if seed is not None:
                    torch.manual_seed(seed)
                outputs.append(entry(torch, like.clone()))
                return Bits.read(outputs[-1]).values

            first = draw(SEED)
            state = states.get_rng_state(*where)
            second = draw()
            states.set_rng_state(state, *where)
            resumed, again, other = draw(), draw(SEED), draw(SEED + 1)
            scores[name] = {
                "same": bool(np.array_equal(first, again) and np.array_equal(second, resumed)),
                "count": min(first.size, second.size, other.size),
                **statistics(chosen, np.stack([first, second, other]), form.unit if form.bits < 24 else 0),
            }
    rounded = {
        name: {
            k: math.ceil(v * 100) / 100 if isinstance(v, float) and v < 1e300 else v for k, v in seen.items()
        }
        for name, seen in scores.items()
    }
    return {"ran_on": ran_on(*outputs), "entries": rounded}
