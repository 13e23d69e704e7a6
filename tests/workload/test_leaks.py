"""Workloads say what is in their samples, in every way. The terminal shows it, and Git never has it."""

import base64
import contextlib
import importlib
import io
import json
import logging
import re
import subprocess
import sys
import warnings
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pq.support import serving
from tests.support.command import qualify
from tests.support.lab import ENGINEER, git
from tests.workload.support import CLASSES, Drafted, Told, samples
from validation.agent import remarks
from validation.agent.context import Context
from validation.agent.wording import wording

MARKER = "okonkwo"
# A message may also hold a value that was derived from a sample.
FORMS = re.compile(f"{MARKER}|{MARKER[::-1]}".encode(), re.IGNORECASE)
MODEL = """\
import logging, os, sys, warnings
from pathlib import Path

HERE = Path(__file__).parent


def load(way="env"):
    earlier = (HERE / "data.csv").read_text().split()[1].split(",")[1][::-1]
    way = os.environ.get("WAY", "") if way == "env" else way
    if way == "loading":
        raise RuntimeError(f"cannot load {earlier}")
    warnings.warn(f"Loaded with {earlier} in mind")

    def answer(rows):
        name = rows[0]["name"]
        print("printed", name)
        print("complained", name, file=sys.stderr, flush=True)
        warnings.warn(f"Odd input {name}", type(f"{name}Warning", (UserWarning,), {}))
        logging.getLogger(name).warning("Slow on %s, logged", name.upper())
        (HERE / "logs" / name).write_text("")
        (HERE / "cache" / name).exists()
        if way == "raises" and any(row["name"].endswith("e") for row in rows):
            raise type(name, (ValueError,), {})(f"Unlike {earlier} before") from KeyError(name)
        if way == "crashes":
            sys.stderr.write(f"aborted {name}\\n")
            os.abort()
        if way == "answers":
            return ["error " + r["name"] if r["name"].endswith("xe") else "cat" for r in rows]
        return [[row["a"], row["b"], row["c"]] for row in rows]

    return answer


def check(way):
    text = (HERE / "data.csv").read_text().split()[1]
    assert way != "asserts", f"asserted {text}"
    if way == "exits":
        sys.exit(f"exited {text}")
    print("hung", text, file=sys.stderr, flush=True)
    os.read(os.pipe()[0], 1)


def trainer():
    import torch

    def step(inputs, labels):
        raise ValueError("trained " + (HERE / "data.csv").read_text().split()[1])

    return torch.nn.Linear(3, 3), step
"""
JUNIT = f"""<testsuite><testcase name="test_row[{MARKER}]">
<failure message="{MARKER}">{MARKER}</failure><system-out>{MARKER}</system-out></testcase></testsuite>"""


class Refusing(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(500, json.loads(body)["name"])
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def layers(data):
    """The bytes, and whatever they hold as an archive, in base64 or compressed."""
    yield data
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from layers(archive.read(name))
    elif data.startswith(b"<?xml"):
        yield re.sub(rb"<[^>]*>", b"", data)
    for text in re.findall(rb"[A-Za-z0-9+/]{12,}={0,2}", data):
        with contextlib.suppress(ValueError):
            yield from layers(base64.b64decode(text)) if not text.isalnum() or len(text) % 4 == 0 else ()
    for start in (0, 1):
        with contextlib.suppress(zlib.error):
            yield from layers(zlib.decompress(data[start:]))


def leaks(root):
    """In all that Git has, or would take."""
    git(root, "add", "--all")
    git(root, "commit", "--allow-empty", "-m", "All")
    found = []
    objects = subprocess.check_output(["git", "-C", root, "cat-file", "--batch-all-objects", "--batch"])
    stream = io.BytesIO(objects)
    while header := stream.readline():
        for layer in layers(stream.read(int(header.split()[2]) + 1)[:-1]):
            found += [layer[max(0, at.start() - 80) : at.end() + 40] for at in FORMS.finditer(layer)][:1]
    return found


def test_the_search_finds_what_is_packed(tmp_path):
    git(tmp_path, "init")
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", b'"' + base64.b64encode(b"\1" + zlib.compress(MARKER.encode() * 9)) + b'"')
    assert leaks(tmp_path)


def drafted(here, python, tests):
    rows = (
        f"{MARKER}-{n},{MARKER}{'xyz'[n // 26]}{chr(97 + n % 26)},{a},{b},{c},{CLASSES[n % 3]}\n"
        for n, (a, b, c) in enumerate(samples(60))
    )
    (here / "data.csv").write_text("id,name,a,b,c,label\n" + "".join(rows))
    (here / "model.py").write_text(MODEL)
    (here / "results.xml").write_text(JUNIT)
    (here / "logs").mkdir()
    site = Drafted.of(python, model="model.py:load", settings=[f"unwatched={here}/cache"])
    site.edit("system.yaml", "intended_use: Running", "intended_use: Sorting, by running")
    verifies = {"verifies": site.workspace.requirements[0].id}
    listed = [{"id": name, **verifies, **test} for name, test in tests.items()]
    for kind in ("oq", "pq"):
        if own := [test for test in listed if ("window_s" in test) == (kind == "pq")]:
            protocol = {"id": f"MORE-{kind}", "kind": kind, "title": "More", "reviewer": "QA", "tests": own}
            (site.root / f"protocols/more-{kind}.yaml").write_text(yaml.safe_dump(protocol))
    return site


@pytest.fixture
def talkative(here, lean):
    def entry(function, way):
        return {"entry": f"{here}/model.py:{function}", "options": {"way": way}, "unwatched": f"{here}/cache"}

    def rates(model):
        limits = {"limits": {"error_rate": {"at_most": 0.5}}, "samples_per_class": 20, "classes": [*CLASSES]}
        return {"type": "error-rates", "model": model, "data": f"{here}/data.csv", **limits}

    def check(way):
        return {"type": "python", "check": entry("check", way), "expected": "It holds", "timeout_s": 3}

    with serving(Refusing) as url:
        tests = {way: rates(entry("load", way)) for way in ("loading", "crashes", "answers")}
        tests |= {way: check(way) for way in ("asserts", "exits", "hangs")}
        tests["command"] = rates({"command": "sh -c 'head -2 $0 >&2; exit 4' {input} {output}"})
        tests["service"] = rates({"endpoint": {"url": url}})
        tests["junit"] = {"type": "junit", "file": f"{here}/results.xml"}
        yield drafted(here, lean, tests)


def assert_named_and_told(actual, told):
    assert actual["WL-01"] == "On lines 6, 32 the model raised ValueError at model.py:23: Unlike … before."
    assert "RuntimeError at model.py:11: cannot load …" in actual["loading"]
    assert "signal 6" in actual["crashes"] and "status 4" in actual["command"]
    assert "AssertionError at model.py:36" in actual["asserts"] and "HTTP 500" in actual["service"]
    for words in ("cannot load", "Unlike", "aborted", "asserted", "exited", "hung", "Odd input", "test_row"):
        assert re.search(rf"{words}.".encode() + rb"a?x?(%b)" % FORMS.pattern, told.encode()), words
    assert f"{MARKER}-0,{MARKER}xa" in told


def test_the_terminal_gets_what_a_workload_says_and_no_observation_does(talkative):
    actual, told = {}, []
    for tests in (["OQ-WORKLOAD", "WL-01"], ["MORE-oq"]):
        actual |= {result.test: result.actual for result in talkative.check(*tests, WAY="raises").values()}
        told += talkative.told.asides
        assert not any(map(FORMS.search, layers(talkative.observed.model_dump_json().encode())))
    assert_named_and_told(actual, "\n".join(told))


@pytest.mark.slow
def test_nothing_that_a_workload_says_reaches_git(talkative):
    site = talkative
    site.staff()
    ran = qualify("-C", site.root, "run", "--json", *site.credentials(ENGINEER), env={"WAY": "raises"})
    assert_named_and_told({test["test"]: test["actual"] for test in ran.json["tests"]}, ran.err)
    assert "first call that failed raised" in ran.err
    assert leaks(site.root) == []


@pytest.mark.slow
def test_nor_through_a_release_its_checks_and_its_gate(here, lean):
    site = drafted(here, lean, {})
    site.edit("protocols/pq.yaml", "at_least: 0.9", "at_least: 0.7")
    site.staff()
    [outputs] = (result.outputs for run in site.run() for result in run.results.comparisons)
    assert outputs.warnings == (
        "UserWarning at model.py:12: Loaded with … in mind",
        "UserWarning at model.py:18: Odd input …",
        "a logged warning at model.py:19: Slow on …, logged",
    )
    site.summarise()
    site.sign_all()
    signer = site.credentials(ENGINEER)
    for way, words in (("loading", "cannot load"), ("crashes", "aborted")):
        for command in (
            ["monitor", *signer],
            ["gate", "--out", site.root / way, *signer],
            ["check", "PQ-001"],
        ):
            ran = qualify("-C", site.root, *command, env={"WAY": way})
            assert ran.status and re.search(f"{words} ({MARKER}|ax{MARKER[::-1]})", ran.err), ran
    qualify("-C", site.root, "requalify", *signer, env={"WAY": "raises"})
    assert leaks(site.root) == []


@pytest.mark.slow
def test_nor_through_training(here):
    for name, count in (("train.npz", 30), ("held.npz", 33)):
        np.savez(name, inputs=samples(count).astype("f4") + count, labels=np.arange(count) % 3)
    test = {"type": "training", "trainer": {"entry": f"{here}/model.py:trainer"}, "window_s": 0.1}
    test |= {"data": f"{here}/train.npz", "held_out": f"{here}/held.npz", "batch_size": 4, "max_steps": 5}
    test |= {"evaluate_every": 1, "limits": {"accuracy": {"at_least": 0.9}}}
    site = drafted(here, sys.executable, {"training": test})
    site.staff()
    ran = qualify("-C", site.root, "run", "MORE-pq", *site.credentials(ENGINEER))
    assert "ValueError at model.py:47" in ran.out and f"trained {MARKER}" in ran.err
    assert leaks(site.root) == []


LIBRARY = """\
import logging, warnings

KNOWN = str("acute leukaemia")


class Stale(UserWarning):
    def __str__(self):
        return f"Saved by version {self.args[0]}, which is old"


def speak(value):
    warnings.warn(f"Cannot read {value!r} as a number")
    warnings.warn("Row %s is " % value + "too long: " + value)
    message = "Skipping {name} for now".format(name=value)
    warnings.warn(message + ". " + value, stacklevel=2)
    warnings.warn(Stale(value))
    logging.getLogger(value).error("Lost %(key)s on the way", {"key": value})
    warnings.warn(value)
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("env") / "site-packages/lab/speaking.py"
    path.parent.mkdir(parents=True)
    path.write_text(LIBRARY)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(path.parent)
        importlib.import_module("speaking")
    yield path
    del sys.modules["speaking"]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(value=st.text(min_size=1).filter(str.isprintable) | st.just("acute leukaemia"))
def test_what_is_kept_of_a_warning_is_the_same_for_any_value(library, value):
    told, speak = Told(), sys.modules["speaking"].speak
    context = Context(library.parent, {})
    context.tell = lambda message: told.aside(message["aside"])
    heard = remarks.HeardWarnings(context)
    with warnings.catch_warnings(record=True), heard.listening():
        warnings.simplefilter("always")
        speak(f"{value}x" if value.isspace() else value)
    assert [text.partition(" in lab/speaking.py:")[2] for text in heard.warnings] == [
        "12: Cannot read … as a number",
        "13: Row … is too long: …",
        "15: Skipping … for now…",
        "16: Saved by version …, which is old",
        "17: Lost … on the way",
        "18",
    ]
    assert value in told.asides[-1] and logging.getLogRecordFactory() is logging.LogRecord


def test_a_commands_line_counts_only_as_far_as_the_file_that_it_cites_agrees(library):
    heard = remarks.HeardWarnings(Context(library.parent, {}))
    heard.from_process(
        f"{library}:12: UserWarning: Cannot read {MARKER} as a number\n  warnings.warn(message)\n"
        f"{library}:13: {MARKER}Warning: {MARKER}\n/{MARKER}.py:1: UserWarning: so\nWARNING {MARKER}\n"
    )
    assert heard.warnings == [
        "UserWarning at lab/speaking.py:12: Cannot read … as a number",
        "Warning at lab/speaking.py:13",
        "a warning on standard error",
    ]
    assert wording("Cannot read", str(library.with_name("absent.py")), 1) == ""
