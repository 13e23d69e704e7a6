"""Our load generator beside MLCommons LoadGen and a bare loop. Name sections to run only those."""

import functools
import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from benchmarks.common import compare
from benchmarks.pq_drivers import Figures, agree, loadgen, observe, ours, side_by_side
from validation.agent.devices import peak_memory
from validation.agent.main import plain
from validation.agent.models.data import Samples
from validation.agent.performance import harness
from validation.agent.performance.inference import TimedModel
from validation.agent.performance.quality import Quality

BOUND_MS = 15  # MLPerf's for ResNet-50, at p99
MAX_RATE = 8e6
QUERIES = 270_336


class Empty(harness.SystemUnderTest):
    """Does no work, and still has every output scored."""

    def __init__(self, width: int = 1) -> None:
        self.samples, outputs = 1024, np.ones((1024, width), np.float32)
        self.quality = Quality(Samples({"inputs": outputs}, reference=outputs), ["output_error"])
        self.keep, self.outputs = self.quality.add, [outputs[:count] for count in range(1025)]

    def serve(self, position: int, count: int) -> Any:
        return self.outputs[count]


def latency() -> bool:
    met = []
    for scenario, seconds, options in (("single-stream", 0.2, {}), ("server", 1, {"rate": 1000})):
        own = functools.partial(ours, scenario=scenario, seconds=seconds, **options)
        peer = functools.partial(loadgen, None, scenario, seconds, expected_ms=0.002, **options)
        rounds = [(own(Empty()), peer()) for _ in range(7)]
        for name in ("p50", "p99"):
            # Each one's best round, since other work on the machine can only add to a latency.
            best = [min(pair[side][name] for pair in rounds) * 1e3 for side in (0, 1)]
            met.append(compare(f"Added latency, {scenario}, {name}", best[0], "LoadGen", best[1], 1, "µs"))
    return all(met)


def _highest(run: Callable[[float], Figures]) -> float:
    """The same bisection for both. A rate gets a second try, since one hiccup of the machine breaks it."""
    low, high = 1e4, MAX_RATE
    while high / low > 1.12:
        middle = math.sqrt(low * high)
        holds = any(run(middle)["p99"] <= BOUND_MS for _ in range(2))
        low, high = (middle, high) if holds else (low, middle)
    return low


def rate() -> bool:
    met = []
    for size, how in ((1, "one query a call"), (1024, "queries coalesced")):
        own = _highest(lambda at, size=size: ours(Empty(), "server", 0.3, size=size, rate=at))
        peer = _highest(lambda at, size=size: loadgen(None, "server", 0.3, size, at))
        print(
            f"Highest rate with p99 within {BOUND_MS} ms, {how}: ours {own:,.0f}/s, LoadGen {peer:,.0f}/s, "
            f"ratio {own / peer:.2f}, target above 1: {'met' if own > peer else 'MISSED'}"
        )
        met.append(own > peer)
    return all(met)


def _growth(scenario: str) -> tuple[float, int]:
    system, before = Empty(1000), peak_memory()["host_memory_bytes"]
    text = json.dumps(plain(observe(system, scenario, 0.01, rate=50_000, queries=QUERIES)))
    return (peak_memory()["host_memory_bytes"] - before) / 1e6, len(text)


def memory() -> bool:
    met = []
    for scenario in ("single-stream", "server"):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            grown, size = fresh.submit(_growth, scenario).result()
        what = f"Memory for {QUERIES:,} queries of 1,000 outputs, {scenario} (record {size / 1e6:.2f} MB)"
        met.append(compare(what, grown, "allowed", 50, 1, "MB"))
    return all(met)


def _network(device: str) -> tuple[Any, Any, Callable[[], TimedModel], int]:
    """A plain network with ResNet-18's layers, its images, the system that serves them, and a batch size."""
    import torch
    from torch import nn

    from validation.agent.models.source_base import PythonModel

    torch.manual_seed(0)
    layers, width = [nn.Conv2d(3, 64, 7, 2, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for out in (64,) * 4 + (128,) * 4 + (256,) * 4 + (512,) * 4:
        layers += [nn.Conv2d(width, out, 3, 1 + (out != width), 1), nn.BatchNorm2d(out), nn.ReLU()]
        width = out
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000))
    network, size = network.to(device).eval(), 4 if device == "cpu" else 64
    images = np.random.default_rng(0).random((4 * size, 3, 224, 224), np.float32)
    samples = Samples({"inputs": images}, reference=np.ones((len(images), 1000), np.float32))
    return (
        network,
        images,
        lambda: TimedModel(PythonModel(network, device), samples, Quality(samples, ["output_error"])),
        size,
    )


def _devices() -> list[str]:
    import torch

    return ["cpu", *["cuda:0"] * torch.cuda.is_available()]


def _offline(device: str, rounds: int = 15, seconds: float = 0.6) -> bool:
    import torch

    network, images, system, size = _network(device)
    batches = torch.from_numpy(images).split(size)

    def bare() -> float:
        with torch.no_grad():
            for batch in batches[: harness.WARMUP_CALLS]:
                network(batch.to(device)).cpu()
            begun, calls = time.perf_counter(), 0
            while (spent := time.perf_counter() - begun) < seconds or calls < harness.MIN_CALLS:
                network(batches[calls % len(batches)].to(device)).cpu()
                calls += 1
        return calls * size / spent

    pairs = [
        (ours(system(), "offline", seconds, size=size, device=device)["rate"], bare()) for _ in range(rounds)
    ]
    ratios = sorted(own / floor for own, floor in pairs)
    ratio, (own, floor) = statistics.median(ratios), map(statistics.median, zip(*pairs, strict=True))
    print(
        f"Offline throughput with telemetry, {device}: ours {own:,.1f}/s, bare loop {floor:,.1f}/s, median "
        f"ratio of {rounds} turns {ratio:.4f} (quartiles {ratios[rounds // 4]:.4f}, "
        f"{ratios[3 * rounds // 4]:.4f}), target at least 0.99: {'met' if ratio >= 0.99 else 'MISSED'}"
    )
    return ratio >= 0.99


def offline() -> bool:
    return all([_offline(device) for device in _devices()])  # noqa: C419


def agreement() -> bool:
    device, met = _devices()[-1], []
    _, _, system, size = _network(device)
    for name, sides in side_by_side(system, 0.6 if device != "cpu" else 3, 5, size, device).items():
        own, peer = (f"{statistics.median(side):.4g} ({min(side):.4g} to {max(side):.4g})" for side in sides)
        met.append(agree(*sides))
        print(f"Agreement, {device}, {name}: ours {own}, LoadGen {peer}: {'met' if met[-1] else 'MISSED'}")
    return all(met)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (latency, rate, memory, offline, agreement)}
    sys.exit(not all([sections[name]() for name in sys.argv[1:] or sections]))  # noqa: C419
