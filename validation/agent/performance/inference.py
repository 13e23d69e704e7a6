"""Times a model in a closed loop: one sample at a time for latency, then in batches for throughput."""

from __future__ import annotations

import itertools
import math
import time
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..context import Context
from ..models import flags, sources
from ..models.data import Samples, load_samples
from .histogram import histogram
from .quality import Quality

GROUPS = 20  # of consecutive batches; their scatter gives the throughput's interval
MIN_BATCHES = 10
WARMUP_CALLS = 3


def _loop(
    model: Any, samples: Samples, size: int, seconds: float, calls: int, quality: Quality
) -> tuple[Sequence[int], Sequence[int], float]:
    """Samples and nanoseconds of each call, and the seconds that the loop lasted."""
    counts, times = array("q"), array("q")
    total, clock = len(samples), time.perf_counter_ns
    begun = clock()
    for start in itertools.cycle(range(0, total, size)):
        batch = samples.batch(start, size)
        before = clock()
        output = model(batch)
        after = clock()
        times.append(after - before)
        counts.append(min(size, total - start))
        quality.add(start, counts[-1], output)
        if after - begun >= seconds * 1e9 and len(times) >= calls:
            break
    return counts, times, (after - begun) / 1e9


def measure(
    context: Context,
    model: dict[str, Any],
    data: dict[str, Any],
    batch_size: int,
    warmup_s: float,
    window_s: float,
    min_queries: int | None,
) -> dict[str, Any]:
    """With `min_queries` None, no latency is measured."""
    samples = load_samples(context, data)
    loaded = sources.load(context, model)
    quality, discarded = Quality(samples), Quality(samples)
    found: dict[str, Any] = {}
    if min_queries is not None:
        _loop(loaded, samples, 1, warmup_s, WARMUP_CALLS, discarded)
        _, times, lasted = _loop(loaded, samples, 1, window_s, min_queries, quality)
        found["latency"] = {**histogram(times), "window_s": lasted}
    one_pass = math.ceil(len(samples) / batch_size)
    loaded(samples.batch((one_pass - 1) * batch_size, batch_size))  # a short last batch is a shape of its own
    _loop(loaded, samples, batch_size, warmup_s, WARMUP_CALLS, discarded)
    counts, times, lasted = _loop(loaded, samples, batch_size, window_s, max(one_pass, MIN_BATCHES), quality)
    starts = np.unique(np.arange(GROUPS) * len(times) // GROUPS)
    found["throughput"] = {
        "samples": np.add.reduceat(counts, starts),
        "ns": np.add.reduceat(times, starts),
        "batch_size": max(counts),
        "window_s": lasted,
    }
    # After the timed run, so that watching costs it nothing and a fall back during it still shows.
    sizes = {batch_size} if min_queries is None else {1, batch_size}
    proof = loaded.proof(*(samples.batch(0, size) for size in sorted(sizes)))
    return {
        **found,
        **proof,
        "quality": quality.report(),
        "flags": flags.current(),
        "threads": torch.get_num_threads(),
    }
