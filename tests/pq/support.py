"""Runs PQ tests through the real loader, agent and judge, and builds observations for the judge alone."""

import json
import sys
import threading
from array import array
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np

from tests.oq_models.support import ONE_THREAD, inventory, write_protocol
from validation.agent.main import plain
from validation.agent.performance.log import CallLog
from validation.documents.render.charts import png
from validation.judging.verdicts import judge
from validation.schema.exhibits import Chart
from validation.schema.results import Observation, Observations
from validation.schema.system import Target
from validation.suite.exhibits import exhibits
from validation.suite.measure import measure, steps_of
from validation.suite.protocol_file import Protocol
from validation.target.session import Session

MS = 1_000_000
BRIEF = {"warmup_s": 0, "window_s": 0.05, "repeats": 1}


class Judged(dict):
    """Results by case id."""

    def __init__(self, specification, observed, device="cpu", baselines=None):
        self.specification, self.observed, self.device = specification, observed, device
        self.baselines = baselines or {}
        results = judge(specification, [device], inventory(), observed, self.baselines).results
        super().__init__({result.id: result for result in results})

    def of(self, test):
        found = [result for result in self.values() if result.test == test]
        assert found, test
        return found

    def data(self, test):
        """Of the test's first repeat."""
        cases = tuple(case for case in self.specification.cases if case.test == test)
        (step,) = steps_of(
            self.specification.model_copy(update={"cases": cases}), inventory().facts, [self.device]
        )
        return self.observed.steps[step].data["each"][0]

    def exhibits(self, test):
        cases = tuple(case for case in self.specification.cases if case.test == test)
        own = self.specification.model_copy(update={"cases": cases})
        ((_, _, found),) = exhibits(own, [self.device], inventory().facts, self.observed, self.baselines)
        assert "too incomplete" not in repr(found)
        return found

    def text(self, test):
        """What its tables say."""
        tables = [table for table in self.exhibits(test) if not isinstance(table, Chart)]
        return "\n".join(" | ".join(row) for t in tables for row in (t.header, *t.rows, [t.note]))

    def charts(self, test):
        charts = [chart for chart in self.exhibits(test) if isinstance(chart, Chart)]
        assert all(png(chart).startswith(b"\x89PNG") for chart in charts)
        return [chart.caption for chart in charts]


def run(folder, tests, device="cpu", env=None):
    protocol = Protocol(write_protocol(folder, tests, "pq"))
    specification = protocol.freeze()
    target = Target(device=device, env=ONE_THREAD | (env or {}))
    session = Session(target, specification.inputs, protocol.paths(specification.inputs))
    steps = steps_of(specification, inventory().facts, [device])
    return Judged(specification, Observations(steps=dict(measure(session, steps))), device)


def repeated(*repeats):
    return Observation(
        data=json.loads(json.dumps(plain({"each": repeats, "ran_on": repeats[0].get("ran_on")})))
    )


def frozen(folder, **test):
    for name in ("model.py", "data.npz", "held.npz", "lines.jsonl", "trace.csv"):
        (folder / name).touch()
    return Protocol(write_protocol(folder, {"T": test}, "pq")).freeze()


def closed(times_ms, size=1, failed=(), telemetry=None):
    """A window of calls that follow each other at once."""
    log, took = CallLog(0), np.round(np.array(times_ms) * MS).astype(np.int64)
    log.end, log.start = array("q", took.cumsum()), array("q", took.cumsum() - took)
    log.size = array("q", [size] * len(took))
    for call in failed:
        log.fail(call, RuntimeError("a patient's name"))
    return {"scenario": "single-stream", "size": size, "log": log.stored(), "telemetry": telemetry or {}}


def repeat(window, **changes):
    quality = {"samples": 1000, "of": 1000, "answered": 1000, "not_finite": 0, "worst_sample": 7}
    quality |= {"accuracy": 950, "output_error": 0.001} | changes.pop("quality", {})
    return {"windows": [window], "quality": quality, "ran_on": [{"device": "cpu"}]} | changes


def judged(folder, limits, *repeats, baselines=None, **test):
    """An inference test's results for these repeats; each baseline is a list of repeats too."""
    usual = {"scenario": "single-stream", "window_s": 0.1, "repeats": len(repeats)}
    test = {"model": {"entry": "model.py:load"}, "data": "data.npz", "limits": limits} | usual | test
    specification = frozen(folder, **test)
    (step,) = steps_of(specification, inventory().facts, ["cpu"])
    earlier = {name: Observations(steps={step: repeated(*run)}) for name, run in (baselines or {}).items()}
    return Judged(specification, Observations(steps={step: repeated(*repeats)}), baselines=earlier)


def write_lines(path, pairs, key="input"):
    path.write_text("".join(json.dumps({key: given, "answer": answer}) + "\n" for given, answer in pairs))


@contextmanager
def serving(handler, tls=None):
    """A server on a free loopback port; yields its address."""

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, request, address):
            pass  # clients hang up on purpose

    server = Server(("127.0.0.1", 0), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def board(folder, name, **state):
    """A device test of board.py, whose state is in NAME.json."""
    x = np.arange(1, 13, dtype="f4").reshape(6, 2)
    np.savez(folder / "board.npz", inputs=x, reference=2 * x)
    (folder / "engine.bin").write_text("2")
    (folder / f"{name}.json").write_text(json.dumps(state))
    return BRIEF | {
        "type": "device",
        "command": [
            sys.executable,
            "-S",
            str(Path(__file__).with_name("board.py")),
            str(folder / f"{name}.json"),
        ],
        "identity": {"chipset": "NPU-9", "sdk": "2.10", "firmware": "1.4.0"},
        "files": {"engine": "engine.bin"},
        "data": "board.npz",
        "limits": {
            "latency_ms": {"p50": {"at_most": 5}},
            "device_memory_mib": {"at_most": 64},
            "accelerator_share": {"at_least": 0.95},
        },
    }
