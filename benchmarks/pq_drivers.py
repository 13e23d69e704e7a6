"""Puts one function under load in two ways: through our harness, and through MLCommons LoadGen."""

import itertools
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from validation.agent.context import Context
from validation.agent.performance import harness
from validation.agent.performance.telemetry import Monitor
from validation.portable.query_log import Queries, rank

SEEDS = itertools.count(1)  # so that the spread between runs includes that of the arrivals
Figures = dict[str, float]  # p50, p90 and p99 in ms, and samples a second under `rate`


def observe(
    system: harness.SystemUnderTest,
    scenario: str,
    seconds: float,
    size: int = 1,
    rate: float | None = None,
    queries: int = 1,
    device: str = "cpu",
) -> dict[str, Any]:
    """As the agent does it, with quality scored and sensors read at the pace of a full window."""
    context = Context(Path(), {})
    context.device = device
    plan = {
        "scenarios": [{"name": scenario, "size": size, "rate_per_s": rate, "max_wait_ms": 0}],
        "warmup_s": 0,
        "window_s": seconds,
        "min_queries": queries,
        "query_timeout_s": 60,
        "meter": None,
        "powercap": None,
    }
    return harness.Harness(
        context, system, plan, Monitor.of(context, plan | {"window_s": 60}), next(SEEDS)
    ).run()


def ours(system: harness.SystemUnderTest, scenario: str, seconds: float, **options: Any) -> Figures:
    log = Queries(observe(system, scenario, seconds, **options)["windows"][0]["log"])
    figures = {f"p{share}": rank(log.times["latency_ms"], share / 100) for share in (50, 90, 99)}
    return figures | {"rate": float(log.samples.sum()) / log.seconds}


def loadgen(
    serve: Callable[[int, int], Any] | None,
    scenario: str,
    seconds: float,
    size: int = 1,
    rate: float = 1000,
    expected_ms: float = 1,
) -> Figures:
    """Through the binding's fast entry point, without tracing. With no `serve`, queries end at once."""
    import mlperf_loadgen as lg

    complete, response = lg.QuerySamplesComplete, lg.QuerySampleResponse

    def nothing(ids: list[int], _: list[int]) -> None:
        complete([response(one, 0, 0) for one in ids])

    def work(ids: list[int], indices: list[int]) -> None:
        for at in range(0, len(ids), size):
            serve(indices[at], len(ids[at : at + size]))
            nothing(ids[at : at + size], [])

    settings, logging = lg.TestSettings(), lg.LogSettings()
    settings.scenario = getattr(lg.TestScenario, scenario.title().replace("-", ""))
    settings.schedule_rng_seed = next(SEEDS)
    settings.mode = lg.TestMode.PerformanceOnly
    settings.min_duration_ms, settings.min_query_count = int(seconds * 1e3), 1
    settings.server_target_qps = settings.offline_expected_qps = rate
    settings.server_coalesce_queries = size > 1
    settings.single_stream_expected_latency_ns = expected_ms * 1e6
    logging.enable_trace = logging.log_output.copy_summary_to_stdout = False
    system = lg.ConstructFastSUT(work if serve else nothing, lambda: None)
    library = lg.ConstructQSL(size if scenario == "offline" else 64, 1, lambda _: None, lambda _: None)
    with tempfile.TemporaryDirectory() as folder:
        logging.log_output.outdir = folder
        lg.StartTestWithLogSettings(system, library, settings, logging)
        lines = (Path(folder) / "mlperf_log_detail.txt").read_text().splitlines()
    lg.DestroyQSL(library)
    lg.DestroyFastSUT(system)
    entries = (json.loads(line.partition(" ")[2]) for line in lines if '"key": "result_' in line)
    results = {entry["key"]: entry["value"] for entry in entries}
    figures = {
        f"p{share}": results[f"result_{share}.00_percentile_latency_ns"] / 1e6 for share in (50, 90, 99)
    }
    rates = (
        "result_samples_per_second",
        "result_completed_samples_per_sec",
        "result_qps_with_loadgen_overhead",
    )
    return figures | {"rate": next(results[key] for key in rates if key in results)}


def side_by_side(
    system: Callable[[], harness.SystemUnderTest], seconds: float, rounds: int, size: int, device: str = "cpu"
) -> dict[str, tuple[list[float], list[float]]]:
    """Each figure in every round, ours and LoadGen's, taken in turns on the same model."""
    serve = system().serve
    alone = ours(system(), "single-stream", seconds, device=device)
    loads = {
        "single-stream": ({}, {"expected_ms": alone["p50"]}, ("p50", "p90")),
        "server": ({"rate": alone["rate"] / 2}, {"rate": alone["rate"] / 2}, ("p50", "p90")),
        "offline": ({"size": size}, {"size": size}, ("rate",)),
    }
    loads["offline"][1]["rate"] = ours(system(), "offline", seconds, size=size, device=device)["rate"]
    found: dict[str, tuple[list[float], list[float]]] = {}
    for _ in range(rounds):
        for scenario, (own, peer, names) in loads.items():
            pair = (
                ours(system(), scenario, seconds, device=device, **own),
                loadgen(serve, scenario, seconds, **peer),
            )
            for name in names:
                for values, figures in zip(
                    found.setdefault(f"{scenario} {name}", ([], [])), pair, strict=True
                ):
                    values.append(figures[name])
    return found


def agree(first: list[float], second: list[float]) -> bool:
    """The medians differ by no more than either's runs differ among themselves."""
    first, second = sorted(first), sorted(second)
    gap = abs(first[len(first) // 2] - second[len(second) // 2])
    return gap <= max(first[-1] - first[0], second[-1] - second[0])
