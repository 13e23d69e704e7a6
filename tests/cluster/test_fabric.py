"""Real Gloo and Open MPI ranks on one machine. A fault is put in at the library's boundary."""

import copy
import itertools
import json
import math
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support.command import qualify
from validation.portable import exact_answers
from validation.portable.exact_answers import partner, turns
from validation.pq.fabric import collective, links
from validation.schema.errors import InputError
from validation.schema.results import Verdict
from validation.stats.intervals import geometric_mean
from validation.suite.protocol_file import Protocol

pytestmark = pytest.mark.needs("mpiexec")
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_mpi_yield_when_idle": 1,  # a waiting rank would spin, at the other worker's cost
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "GLOO_SOCKET_IFNAME": "lo",
}
# Runs in every process of the target, and patches a module once the agent has imported it.
SITE = """\
import builtins, os, signal, sys, time
real = builtins.__import__
def hook(*args, **kwargs):
    found = real(*args, **kwargs)
    groups = sys.modules.get("_qualify_agent.agent.fabric.groups")
    if groups and hasattr(groups, "Torch"):
        builtins.__import__ = real
        {fault}
    return found
builtins.__import__ = hook
def wrap(owner, name, after):
    inner = getattr(owner, name)
    setattr(owner, name, lambda *a, **k: after(lambda: inner(*a, **k), *a))
def rank():
    return int(os.environ.get("RANK") or os.environ["OMPI_COMM_WORLD_RANK"])
def tail_and_link():
    def gather(call, parts, _):
        call()
        parts[-1][-1:] += rank() == 1 and len(parts[0]) > 9999
    dist = sys.modules["torch.distributed"]
    wrap(dist, "all_gather", gather)
    wrap(dist, "send", lambda call, _, peer: (time.sleep(0.1 * (rank() + peer == 3)), call()))
def stall_and_crash(groups):
    for group in (groups.Torch, groups.Mpi):
        wrap(group, "bound", lambda call, *_: (time.sleep(600 * (rank() == 2)), call())[1])
    wrap(groups.Torch, "send", lambda call, *_: os.kill(os.getpid(), 11) if rank() == 1 else call())
"""
MODEL = """\
import os, torch

def load(faulty):
    torch.manual_seed(0)
    layer = torch.nn.Linear(4, 3)
    layer.bias.data += faulty * (os.environ["RANK"] == "1")
    return layer
"""


def protocol(folder, *tests, head=""):
    tests = [{"id": f"F-{number}", **test} for number, test in enumerate(tests, 1)]
    (folder / "p.yaml").write_text(f"id: P\nkind: pq\ntitle: T\n{head}tests: {json.dumps(tests)}\n")
    return folder / "p.yaml"


def checked(folder, *tests, fault=None, expect):
    (folder / "sitecustomize.py").write_text(SITE.format(fault=fault) if fault else "")
    env = OPEN_MPI | {
        "PYTHONPATH": os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])
    }
    ran = qualify("check", protocol(folder, *tests), "--device", "cpu", "--json", env=env, expect=expect)
    return {test["id"]: test for test in ran.json["tests"]}


def test_sound_libraries_pass_and_a_limit_out_of_reach_fails(tmp_path):
    limits = [
        {"size": "8 B", "latency_us": {"at_most": 1e9}},
        {"size": "1 MiB", "bus_gb_per_s": {"at_least": 1e9}},
    ]
    (tmp_path / "trace.csv").write_text(
        "Library;Operation;Bytes;Pause ms\nMPI;MPI_Allreduce;4096;0,5\nPyTorch;all-gather;65536;\n"
    )
    found = checked(
        tmp_path,
        {"type": "collective", "library": "gloo", "shapes": "1x3"},
        {"type": "collective", "library": "mpi", "shapes": "1x2", "limits": limits, "iterations": 2},
        {"type": "traffic", "library": "gloo", "shapes": "1x2", "trace": "trace.csv", "repeats": 2}
        | {"limits": {"mpi_s": {"at_most": 1e30}, "slowdown": {"at_most": 1e30}}},
        expect=1,
    )
    assert [name for name, test in found.items() if test["verdict"] != "pass"] == [
        "F-2/1x2/all_reduce/1048576/bus_gb_per_s"
    ]
    assert len(found) == 14 and found["F-3/1x2/mpi_s"]["figure"]["value"] > 0.0005


def test_a_wrong_tail_a_slow_link_and_a_rank_that_computes_otherwise_are_named(tmp_path):
    np.savez(tmp_path / "data.npz", inputs=np.random.default_rng(0).normal(size=(9, 4)))
    (tmp_path / "model.py").write_text(MODEL)
    scaling = {
        "type": "scaling",
        "library": "gloo",
        "shapes": ["1x1", "1x2"],
        "data": "data.npz",
        "max_error": 1e-5,
    }
    found = checked(
        tmp_path,
        {"type": "collective", "library": "gloo", "shapes": "1x2", "operations": ["all_gather", "broadcast"]},
        {"type": "links", "library": "gloo", "shapes": "1x3", "size": "4 KiB", "iterations": 1, "repeats": 3}
        | {"gb_per_s": {"at_least": 1e-12}, "below_median": 0.5},
        *(
            scaling | {"model": {"entry": "model.py:load", "options": {"faulty": faulty}}}
            for faulty in (0, 1)
        ),
        fault="tail_and_link()",
        expect=1,
    )
    assert [test["verdict"] for test in found.values()] == ["fail", "pass", "fail", "pass", "fail"]
    assert found["F-1/1x2/all_gather"]["detail"].startswith(
        "Rank 1, all_gather of 65,539 float32: element 131077"
    )
    assert "rank 1 to rank 2: " in found["F-2/1x3"]["detail"]
    assert int(found["F-4/1x2"]["detail"].split()[1]) >= 4


def test_a_hang_ends_with_the_ranks_named(tmp_path):
    test = {"type": "collective", "shapes": "1x3", "operations": "all_gather", "stall_s": 2}
    pairs = {"type": "links", "library": "gloo", "shapes": "1x2", "size": 8, "gb_per_s": {"at_least": 1}}
    *hung, crashed = checked(
        tmp_path,
        test | {"library": "gloo"},
        test | {"library": "mpi"},
        pairs,
        fault="stall_and_crash(groups)",
        expect=3,
    ).values()
    for each in hung:
        assert "ranks 0, 1 waited in all_gather of 1 float32; rank 2 never arrived" in each["actual"]
        assert each["reason"] == "timed_out"
    assert (
        crashed["reason"] == "crashed" and "rank 1: Its process was ended by signal 11" in crashed["actual"]
    )


def launch(seconds, ranks=2, **data):
    tally = {"checked": len(exact_answers.trials("all_reduce", "nccl", ranks)) + 1, "wrong": 0}
    own = {
        "answers": {"all_reduce": tally},
        "seconds": {"all_reduce/1000000": [seconds] * 5},
        "library": "nccl",
    }
    return {
        "ranks": [
            {"node": "", "data": own | {"machine": "m", "device": f"cuda:{r}"} | data} for r in range(ranks)
        ]
    }


def test_a_figure_needs_its_devices_its_launches_and_its_baseline(tmp_path):
    limit = {"size": "1 MB", "bus_gb_per_s": {"at_least": 0.5, "previous": 0.1}}
    test = {
        "type": "collective",
        "library": "nccl",
        "shapes": "1x2",
        "operations": "all_reduce",
        "limits": [limit],
    }
    criterion = Protocol(protocol(tmp_path, test)).freeze().cases[1].criterion
    data = {"each": [launch(seconds) for seconds in (0.00099, 0.001, 0.00101)]}
    passed = collective.judge(criterion, data, {})
    assert passed.verdict == Verdict.PASS and passed.figure.value == pytest.approx(1, rel=1e-3)
    faster = {"each": [launch(seconds) for seconds in (0.00079, 0.0008, 0.00081)]}
    assert collective.TEST_TYPE.compare(criterion, data, {"previous": faster}, passed).verdict == Verdict.FAIL
    assert collective.TEST_TYPE.compare(criterion, faster, {"previous": data}, passed).verdict == Verdict.PASS
    for wrong in ({"device": "cpu"}, {"device": "cuda:0"}, {"library": "gloo"}):
        assert collective.judge(criterion, {"each": [launch(0.001, **wrong)] * 3}, {}).verdict == Verdict.FAIL
    assert collective.judge(criterion, {"each": [launch(0.001, 3)] * 3}, {}).reason == "not_measured"
    skipped = copy.deepcopy(data)
    skipped["each"][0]["ranks"][0]["data"]["answers"]["all_reduce"]["checked"] -= 1
    for damaged in (skipped, {"each": data["each"][:2]}, {"each": [launch("nan")] * 3}):
        with pytest.raises(ValueError, match=r"missing|no interval"):
            collective.judge(criterion, damaged, {})
    assert links.TEST_TYPE.compare({"baselines": {}}, data, {}, passed) is passed


@pytest.mark.parametrize(
    ("operation", "bus"),
    [
        ("all_reduce", 1.75),
        ("all_gather", 0.875),
        ("reduce_scatter", 0.875),
        ("all_to_all", 0.875),
        ("broadcast", 1),
    ],
)
def test_bus_bandwidth_has_the_factors_of_nccl_tests_for_eight_ranks(operation, bus):
    assert collective.bus_gb_per_s(operation, 10**9, 8, 1.0) == bus


@given(st.sampled_from(exact_answers.OPERATIONS), st.integers(1, 5), st.sampled_from([1, 7, 1030]))
def test_the_answers_follow_from_the_collectives_definitions(operation, size, count):
    sent = [exact_answers.sent(operation, "float32", count, rank, size).tolist() for rank in range(size)]
    sums = [sum(column) for column in zip(*sent, strict=True)]
    for rank in range(size):
        own = slice(rank * count, (rank + 1) * count)
        wanted = {
            "all_reduce": sums,
            "reduce_scatter": sums[own],
            "all_gather": [*itertools.chain(*sent)],
            "all_to_all": [value for each in sent for value in each[own]],
            "broadcast": sent[-1],
        }
        assert (
            exact_answers.expected(operation, "float32", "sum", count, rank, size).tolist()
            == wanted[operation]
        )


@pytest.mark.parametrize("size", [2, 255, 256, 257, 1000])
def test_every_sum_fits_bfloat16(size):
    assert 0 < exact_answers.expected("all_reduce", "bfloat16", "sum", 1021, 0, size).max() <= 256


@given(st.integers(2, 20))
def test_each_pair_meets_once(size):
    met = [(r, partner(r, size, turn)) for turn in range(turns(size)) for r in range(size)]
    assert sorted(pair for pair in met if pair[1] is not None) == list(itertools.permutations(range(size), 2))


@given(
    st.lists(st.floats(0.5, 2), min_size=2, max_size=8, unique=True).filter(lambda v: max(v) > 1.01 * min(v))
)
def test_the_interval_is_scipys(values):
    found, wanted = (
        geometric_mean(values),
        stats.ttest_1samp([*map(math.log, values)], 0).confidence_interval(),
    )
    assert (found.low, found.high) == pytest.approx([*map(math.exp, wanted)])


@pytest.mark.parametrize(
    ("head", "test", "message"),
    [
        ("", {"shapes": "2x1"}, "across_nodes: true"),
        ("across_nodes: true\ntargets: farm\n", {"shapes": "2x1"}, "on all nodes"),
        ("", {"shapes": "2 by 1"}, "no shape"),
        ("", {"shapes": "1x2", "sizes": "1 M"}, "no size"),
        ("", {"shapes": "1x2", "limits": [{"size": 8, "latency_us": {"previous": 0.1}}]}, "needs `at_most`"),
    ],
)
def test_a_protocol_that_cannot_mean_what_it_says_is_refused(tmp_path, head, test, message):
    with pytest.raises(InputError, match=message):
        Protocol(protocol(tmp_path, {"type": "collective", "library": "gloo"} | test, head=head)).freeze()


@pytest.mark.gpu
def test_nccl_is_exact_on_one_gpu(tmp_path):
    assert len(checked(tmp_path, {"type": "collective", "library": "nccl", "shapes": "1x1"}, expect=0)) == 5
