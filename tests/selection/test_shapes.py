"""Reducing logs. Traces come from torch's own profiler, whose totals are the expected values."""

import gzip
import json
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.support.command import qualify
from validation.schema.errors import InputError
from validation.selection.logs import read_log
from validation.selection.usage import LoggedUse, UsageLog, reduce, sweep_errors, sweep_words

PROFILE = """
import json, torch, torch.nn.functional as F
torch.set_num_threads(1)
r = torch.randn
x, w, b, image, k, q = r(64, 256), r(128, 256), r(128), r(2, 4, 17, 16), r(6, 2, 3, 3), r(2, 2, 9, 8)
half, wide, bias = x.bfloat16(), r(256, 128), r(6)
with torch.profiler.profile(record_shapes=True) as profile:
    for _ in range(3):
        F.linear(x, w, b)
    F.linear(x, w), F.conv2d(image, k, bias, 2, 1, 2, 2), F.conv2d(image[:, :2], k), half @ half.T
    F.scaled_dot_product_attention(q, q, q, is_causal=True), torch.addmm(b, x, wide, alpha=2)
    torch.relu(x), x + x, x * 0.5, torch.sort(x)
profile.export_chrome_trace("trace.json")
tops = [event for event in profile.events() if event.cpu_parent is None]
print(json.dumps([(event.name, event.cpu_time_total / 1e6) for event in tops]))
"""
CALL = """
import sys, numpy, torch, yaml
sys.path.insert(0, "workloads")
import kernels
for test in yaml.safe_load(open("protocols/shapes.yaml"))["tests"]:
    if "options" in test["model"]:
        data = numpy.load(f"workloads/{test['id']}.npz")
        got = kernels.load("cpu", **test["model"]["options"])(torch.from_numpy(data["inputs"])).numpy()
        numpy.testing.assert_allclose(got, data["reference"], rtol=0.005, atol=1e-5, err_msg=test["title"])
        print(test["title"].split()[0])
"""
SACCT = """\
JobID|JobName|Elapsed|AllocTRES
1|train|1-00:00:00|billing=8,cpu=8,gres/gpu=1,mem=64G
1.batch|batch|1-00:00:00|cpu=8,gres/gpu=1,mem=64G
1.0|python|23:59:00|cpu=8,gres/gpu=1,mem=64G
2_1|fold|06:00:00|billing=64,cpu=64,gres/gpu=8
2_2|fold|30:00|billing=64,cpu=64,gres/gpu=8
3|prepare|01:00:00|billing=2,cpu=2
4|waiting|00:00:00|
"""


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def amounts(path, *options):
    return {used.name: used.amount for used in read_log(path, *options).used if used.amount}


def written(folder, text, name="log.txt"):
    (folder / name).write_text(text)
    return folder / name


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trace")
    return folder / "trace.json", json.loads(python(PROFILE, folder))


def test_a_real_trace_counts_nested_operators_once(trace, tmp_path):
    path, tops = trace
    found = amounts(path)
    assert sum(found.values()) == approx(sum(seconds for _, seconds in tops), rel=1e-3)
    assert found["linear 64x256 128x256 128 float"] == approx(sum(s for _, s in tops[:3]), rel=1e-3)
    assert {used.name: used.count for used in read_log(path).used}["linear 64x256 128x256 128 float"] == 3
    (tmp_path / "t.json.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert amounts(tmp_path / "t.json.gz") == found


def test_the_drafted_tests_agree_with_torch(trace, tmp_path):
    told = qualify("study", "shapes", trace[0], "--cover", 1, "--out", tmp_path, "--json", expect=0).json
    ops = {"linear", "conv2d", "matmul", "scaled_dot_product_attention", "addmm", "relu", "add", "mul"}
    called = python(CALL, tmp_path).split()
    assert (set(called), len(called)) == (ops, 10)
    assert len(told["unfinished"]) == len(told["chosen"]) - 10
    assert "would be overwritten" in qualify("study", "shapes", trace[0], "--out", tmp_path, expect=2).err


@pytest.mark.slow
def test_the_drafted_protocol_passes(trace, tmp_path):
    qualify("study", "shapes", trace[0], "--cover", 1, "--out", tmp_path, expect=0)
    protocol = yaml.safe_load((path := tmp_path / "protocols/shapes.yaml").read_text())
    brief = {"warmup_s": 0, "window_s": 0.3, "repeats": 1}
    protocol["tests"] = [test | brief for test in protocol["tests"] if "options" in test["model"]]
    path.write_text(yaml.safe_dump(protocol))
    assert qualify("check", path, "--device", "cpu", "--json").json["verdict"] == "pass"


def test_on_a_gpu_the_kernels_time_counts(tmp_path):
    def event(cat, name, ts, dur, link, **args):
        place = {"ph": "X", "pid": 1, "tid": cat, "ts": ts, "dur": dur}
        return place | {"cat": cat, "name": name, "args": {"External id": link, **args}}

    shaped = {"Input Dims": [[2, 3], [3, 4]], "Input type": ["c10::Half"] * 2}
    events = [
        event("cpu_op", "aten::matmul", 0, 10, 1, **shaped),
        event("cpu_op", "aten::mm", 1, 8, 2, **shaped),
        event("kernel", "gemm", 20, 3e6, 2),
        event("kernel", "fused", 4e6, 1e6, 9),
    ]
    path = written(tmp_path, json.dumps({"traceEvents": events}))
    assert amounts(path) == {"matmul 2x3 3x4 Half": 3, "fused": 1}


def test_sacct_counts_jobs_and_not_their_steps(tmp_path):
    path = written(tmp_path, SACCT)
    assert amounts(path) == {"train": 86400, "fold": 23400, "prepare": 3600}
    assert amounts(path, (), "gres/gpu") == {"train": 86400, "fold": 8 * 23400}
    assert amounts(written(tmp_path, SACCT.replace("\n", "|\n")), (), "billing")["prepare"] == 7200


def test_what_is_left_out_goes_into_the_study(tmp_path):
    path = written(tmp_path, "Model;Batch;Cost\na;1;60,5\nb;8;10\na ;1;19,5\na;8;10\n")
    said = qualify(
        "study", "shapes", path, "--by", "model,batch", "--weight", "cost", "--cover", 0.8, "--out", tmp_path
    )
    assert "1 of 3 entries cover 80.0%" in said.out
    study = yaml.safe_load((tmp_path / "studies/shapes.yaml").read_text())
    assert study["workloads"] == [{"id": "W-01", "title": "a 1", "share": 0.8}]
    assert study["left_out"] == [{"name": "a 8", "share": 0.1}, {"name": "b 8", "share": 0.1}]


@given(st.lists(st.integers(1, 1000), min_size=1, max_size=8), st.integers(1, 100))
def test_no_smaller_set_covers_the_share(sizes, percent):
    found = reduce(
        UsageLog(Path(), "time", [LoggedUse(str(n), s, 1) for n, s in enumerate(sizes)]), percent / 100
    )
    assert 100 * sum(used.amount for used in found.chosen) >= percent * sum(sizes)
    assert all(100 * sum(c) < percent * sum(sizes) for c in combinations(sizes, len(found.chosen) - 1))


def test_the_error_of_the_reduced_sweep(tmp_path):
    reduction = reduce(read_log(written(tmp_path, "workload,seconds\na,80\nb,20\n")), 0.8)
    sweep = "name,candidate,seconds\na,old,2\nb,old,1\na,new,1\nb,new,4\n"
    errors = sweep_errors(reduction, written(tmp_path, sweep))
    # In full 0.8 × ½ + 0.2 × 4 = 1.2, and from a alone 0.5.
    np.testing.assert_allclose([errors[1].full, errors[1].reduced, errors[1].error], [1.2, 0.5, -7 / 12])
    assert "-58.3% for new. It changes the candidates' order" in sweep_words(errors)
    with pytest.raises(InputError, match="new has no row for 'b'"):
        sweep_errors(reduction, written(tmp_path, sweep.removesuffix("b,new,4\n")))


def test_a_sweep_matches_accents_however_they_were_saved(tmp_path):
    reduction = reduce(read_log(written(tmp_path, "workload,seconds\ncafé,1\n")), 1)
    sweep = "name,candidate,seconds\ncafé,old,2\ncafe\u0301,new,1\n"
    assert sweep_errors(reduction, written(tmp_path, sweep))[1].full == 0.5


@pytest.mark.parametrize(
    ("text", "weight", "message"),
    [
        ("workload,seconds\na,1\nb,\n", None, "line 3: 'seconds' is empty"),
        ("workload,seconds\na,-1\n", None, "line 2: 'seconds' is empty, negative"),
        ("workload,seconds\na,0\n", None, "holds no seconds above 0"),
        ("workload,seconds\na,1\nb,2\nTotal,3\n", None, "line 4: 'Total' sums the other rows"),
        ("model,seconds\na,1\n", None, "no column 'workload'"),
        (SACCT.replace("06:00:00", "INVALID"), None, "line 5: 'INVALID' in 'Elapsed'"),
        (SACCT, "gpu", "one of: billing, cpu, gres/gpu"),
        ("JobID   JobName\n------- -------\n1       a+\n", None, "sacct --parsable2"),
        ('{"traceEvents": [', None, "cut off"),
        ('{"traceEvents": [1]}', None, "not a whole profiler trace"),
        ('{"traceEvents": []}', None, "record_shapes=True"),
    ],
)
def test_a_bad_log_is_refused(tmp_path, text, weight, message):
    with pytest.raises(InputError, match=r"log\.txt") as caught:
        reduce(read_log(written(tmp_path, text), (), weight), 0.9)
    assert message in str(caught.value)
