"""Pipelines and HTTP endpoints. Every server is the test's own, on loopback."""

import json
import socket
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler

import pytest

from tests.oq_models.support import assert_pass, assert_result
from tests.pq.support import BRIEF, run, serving, write_lines
from validation.portable.query_log import Queries

KEY = "k-5e1f0c"
LOOSE = {"latency_ms": {"p50": {"at_most": 20_000}}, "throughput_per_s": {"at_least": 0.1}}
WORDS = [f"word{number}" for number in range(12)]
PIPELINE = """
import time

def load(fault=None):
    def decode(files):
        time.sleep(0.005)
        return [file.read_text() for file in files]

    def answer(texts):
        return [text if fault == "wrong" else text.upper() for text in texts][fault == "drops":]

    return {"decode": decode, "answer": answer}

def on_device(device):
    import torch

    eye = torch.eye(2, device=device)
    return lambda rows: (torch.tensor(rows, device=device) @ eye).cpu()

def on_host(device):
    import torch

    torch.ones(1, device=device)
    return on_device("cpu")
"""


class Service(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    asked, cache = Counter(), set()

    def log_message(self, *_):
        pass

    def send(self, status, answer=None, **headers):
        body = json.dumps(answer).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def stream(self, text):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        pieces = [text] if self.path == "/buffered" else [text[:2], text[2:4], text[4:]]
        events = [{"choices": [{"text": piece}]} for piece in ("", *pieces)] + [
            {"usage": {"completion_tokens": 5}}
        ]
        for event in (*map(json.dumps, events), "[DONE]", None):
            line = f"data: {event}\n\n".encode() if event else b""
            self.wfile.write(b"%x\r\n%b\r\n" % (len(line), line))
            time.sleep(0.02 * ("choices" in str(event)))

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        text, path = raw.decode() if self.path == "/raw" else json.loads(raw)["prompt"], self.path
        self.asked[path] += 1
        if path.startswith("/cached") and raw not in self.cache:
            self.cache.add(raw)
            time.sleep(0.15)
        time.sleep({"/slow": 0.1, "/hangs": 3 * (text == "word5")}.get(path, 0))
        if self.headers["Authorization"] != f"Bearer {KEY}":
            self.send(401)
        elif path in ("/stream", "/buffered"):
            self.stream(text.upper())
        elif path == "/moved":
            self.send(307, Location="/elsewhere")
        elif path == "/flaky" and self.asked[path] == 25:
            self.send(503)
        else:
            self.send(200, {"choices": [{"text": text if path == "/wrong" else text.upper()}]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("services")
    (folder / "raw").mkdir()
    for word in WORDS:
        (folder / "raw" / word).write_text(word)
    write_lines(folder / "words.jsonl", [(word, word.upper()) for word in WORDS])
    write_lines(folder / "three.jsonl", [(word, word.upper()) for word in WORDS[:3]])
    write_lines(folder / "files.jsonl", [(word, word.upper()) for word in WORDS], "file")
    write_lines(folder / "outside.jsonl", [("../words.jsonl", "")], "file")
    write_lines(folder / "rows.jsonl", [([1.5, 2.5], [1.5, 2.5])])
    (folder / "broken.jsonl").write_text('{"input": 1, "answer": 1}\n\n{"input": 2}\n')
    (folder / "key").write_text(KEY + "\n")
    (folder / "pipeline.py").write_text(PIPELINE)
    return folder


def pipeline(requests="files.jsonl", function="load", **options):
    entry = {"entry": f"pipeline.py:{function}", "options": options}
    return {
        "type": "pipeline",
        "pipeline": entry,
        "requests": requests,
        "folder": "raw",
        "limits": LOOSE,
    } | BRIEF


@pytest.fixture(scope="module")
def results(folder):
    with serving(Service) as url, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and never listening

        def endpoint(path, keys=None, **test):
            service = {"url": url + path, "body": {"prompt": "{input}"}, "answer": "choices.0.text"}
            service |= {"headers": {"Authorization": {"env": "KEY", "prefix": "Bearer "}}, "connections": 4}
            usual = {"type": "endpoint", "requests": "words.jsonl", "limits": LOOSE, "allow_cache": True}
            return usual | BRIEF | {"endpoint": service | (keys or {})} | test

        tests = {name: endpoint(f"/{name}") for name in ("sound", "wrong", "moved", "flaky")}
        open_load = {"scenario": "server", "rate_per_s": 100, "min_queries": 40, "max_lag_ms": 400}
        streamed = {
            "limits": {"first_token_ms": {"p50": {"at_most": 19}}, "per_token_ms": {"p50": {"at_most": 1}}}
        }
        streamed |= {"scenario": "single-stream", "requests": "three.jsonl"}
        filed = {"headers": {"Authorization": {"file": str(folder / "key"), "prefix": "Bearer "}}}
        once = {"scenario": "single-stream", "allow_cache": False}
        tests |= {
            "raw": endpoint("/raw", filed, requests="files.jsonl", folder="raw"),
            "multistream": endpoint("/sound", scenario="multistream", batch_size=3),
            "unauthorised": endpoint("/sound", {"headers": {}}),
            "unset": endpoint("/sound", {"headers": {"Authorization": {"env": "UNSET"}}}),
            "misplaced": endpoint("/sound", {"answer": "choices.1.text"}),
            "down": endpoint("", {"url": f"http://127.0.0.1:{closed.getsockname()[1]}/"}),
            "hangs": endpoint("/hangs", scenario="single-stream", query_timeout_s=1),
            "open": endpoint("/slow", {"connections": 40}, **open_load | {"max_lag_ms": 20_000}),
            "starved": endpoint("/slow", {"connections": 2}, **open_load),
            "stream": endpoint("/stream", {"stream": True}, **streamed),
            "buffered": endpoint("/buffered", {"stream": True}, **streamed),
            "cached": endpoint("/cached", **once),
            "salted": endpoint("/cached-salted", {"body": {"prompt": "{input}", "salt": "{unique}"}}, **once),
            "pipeline": pipeline(),
            "pipeline-wrong": pipeline(fault="wrong"),
            "pipeline-drops": pipeline(fault="drops"),
            "outside": pipeline("outside.jsonl"),
            "broken": pipeline("broken.jsonl"),
        }
        return run(folder, tests, env={"KEY": KEY})


@pytest.mark.parametrize("test", ["sound", "raw", "multistream", "open", "salted", "pipeline"])
def test_a_sound_service_passes_on_every_request(results, test):
    assert_pass(*results.of(test))
    assert "12 of 12" in results[f"{test}/agreement"].actual
    assert results.charts(test)


@pytest.mark.parametrize("test", ["wrong", "pipeline-wrong"])
def test_wrong_answers_fail_however_fast(results, test):
    for result in results.of(test):
        assert_result(result, "fail", "0 of 12")


@pytest.mark.parametrize(("test", "cause"), [("flaky", "HTTP 503"), ("hangs", "timed out")])
def test_one_error_or_time_out_fails(results, test, cause):
    assert_result(results[f"{test}/latency-p50"], "fail", cause)


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("unauthorised", "HTTP 401"),
        ("unset", "UNSET holds no secret"),
        ("misplaced", "nothing at `answer`"),
        ("down", "ConnectionRefusedError"),
        ("moved", "HTTP 307"),
        ("starved", "fell behind"),
        ("cached", "as by a cache"),
        ("pipeline-drops", "Return one each"),
        ("outside", "line 1: its file is outside"),
        ("broken", "broken.jsonl, line 3"),
    ],
)
def test_what_was_not_measured_is_inconclusive(results, test, words):
    assert_result(results[f"{test}/latency-p50"], "inconclusive", words)
    assert "/elsewhere" not in Service.asked


def test_arrivals_do_not_wait_for_answers(results):
    log = Queries(results.data("open")["windows"][0]["log"])
    assert log.times["latency_ms"].min() >= 100
    assert (log.start[1:] < log.end[:-1]).mean() > 0.5


def test_a_stream_is_timed_by_its_text_and_counted_by_its_usage(results):
    assert_pass(results["stream/agreement"])
    assert_result(results["stream/first-token-p50"], "fail", "Misses")
    assert results["stream/per-token-p50"].verdict != "pass"
    assert set(Queries(results.data("stream")["windows"][0]["log"]).tokens.tolist()) == {5}
    assert_result(results["buffered/per-token-p50"], "inconclusive", "one piece")
    assert "Distribution of time per further token (single-stream)" not in results.charts("buffered")


def test_a_pipelines_time_is_split_by_stage(results):
    (decode, spent), (answer, _) = results.data("pipeline")["stages_ns"]
    assert (decode, answer) == ("decode", "answer") and spent >= 20 * 5e6
    assert "Time by stage | decode" in results.text("pipeline")


def test_no_secret_input_or_answer_enters_the_record(results):
    recorded = (
        results.observed.model_dump_json() + results.specification.model_dump_json() + repr(dict(results))
    )
    assert not any(text in recorded for text in (KEY, "word5", "WORD5"))


@pytest.mark.gpu
def test_a_pipeline_proves_its_device(folder):
    tests = {"never": pipeline(), **{name: pipeline("rows.jsonl", name) for name in ("on_device", "on_host")}}
    results = run(folder, tests, "cuda:0")
    assert_result(results["never/throughput"], "inconclusive", "never used cuda:0")
    assert_pass(*results.of("on_device"))
    assert_result(results["on_host/throughput"], "fail", "Ran on cpu")
