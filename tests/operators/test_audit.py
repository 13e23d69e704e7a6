"""What the audit sees, what it says that it did not see, and what it records of a failure."""

import json
import re
import subprocess
import sys
import threading

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from tests.operators.support import audited, unaudited, wrong
from tests.oq_kernels import faults
from validation.agent.main import plain
from validation.agent.operators import audit as auditing
from validation.agent.operators import precision
from validation.agent.operators.reproduction import recorded
from validation.agent.operators.survey import Survey
from validation.agent.operators.unseen import PROCESSES, THREADS, UnseenWork
from validation.agent.operators.watcher import Watcher


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def nudged(*place):
    def spoil(y):
        y[place] += 0.01

    return spoil


@pytest.mark.parametrize(
    ("operator", "work", "place"),
    [
        ("mm", lambda: torch.rand(700, 64) @ torch.rand(64, 900), (345, 678)),
        ("convolution", lambda: F.conv2d(torch.rand(3, 4, 70, 70), torch.rand(20, 4, 3, 3)), (1, 7, 33, 41)),
        ("relu", lambda: torch.rand(50, 60, 70).relu_(), (23, 31, 45)),
    ],
)
def test_one_element_inside_a_large_result_is_found(operator, work, place):
    [failure] = audited(work, operator, nudged(*place)).failures
    assert (failure.errors.element.at, failure.errors.element.wrong) == (list(place), 1)


def test_a_rare_fault_inside_a_repeated_call_is_found(monkeypatch):
    monkeypatch.setattr(auditing, "THOROUGH_REPEATS", 0)
    x, calls = torch.rand(300, 300), iter(range(5))

    def rarely(y):
        if next(calls) == 3:
            y[123, 211] += 0.01

    audit = audited(lambda: [x.tanh_() for _ in range(5)], "tanh", rarely)
    [row] = audit.rows()
    assert (row["distinct"], row["calls"], row["checked"], row["failed"]) == (1, 5, 5, 1)
    assert audit.failures[0].errors.element.at == [123, 211]


def test_making_a_call_twice_changes_no_result_statistic_or_random_draw(monkeypatch):
    monkeypatch.setattr(auditing, "THOROUGH_REPEATS", 0)

    def trained():
        torch.manual_seed(0)
        layers = [nn.Sequential(nn.BatchNorm1d(4), nn.ReLU(True), nn.Dropout()) for _ in range(3)]
        model = nn.Sequential(*layers)
        return [model(torch.rand(9, 4)), *model.buffers()]

    watched = []
    assert wrong(audited(lambda: watched.extend(trained()))) == set()
    assert all(map(torch.equal, watched, trained()))


def test_strides_and_settings_make_a_call_distinct_and_a_samples_value_does_not():
    x = torch.rand(4, 4)
    audit = audited(lambda: [x.softmax(0), x.softmax(1), x.T.exp(), x.exp(), x * 0.1, x * 0.2])
    assert {row["operator"]: row["distinct"] for row in audit.rows()} == {"_softmax": 2, "exp": 2, "mul": 1}


def test_inference_mode_and_autocast_show_the_kernels_that_run():
    layer, x = nn.Sequential(nn.Linear(4, 4), nn.LayerNorm(4)), torch.rand(2, 4)
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
        rows = audited(lambda: layer(x)).rows()
    assert {("addmm", "bf16"), ("native_layer_norm", "bf16")} <= {
        (r["operator"], r["precision"]) for r in rows
    }
    assert all(row["checked"] == row["calls"] for row in rows)


def test_a_fused_layer_stays_fused_and_is_audited_within():
    layer, x, outputs = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval(), torch.rand(2, 5, 8), []
    with torch.no_grad():
        audit = audited(lambda: outputs.append(layer(x)))
        assert torch.equal(outputs[0], layer(x))
    assert {"_transform_bias_rescale_qkv", "_addmm_activation"} <= {row["operator"] for row in audit.rows()}
    assert unaudited(audit) == {}


def test_a_tensor_that_was_read_can_still_be_resized():
    x = torch.ones(3)
    audited(lambda: x.add_(1))
    assert x.resize_(3000).shape == (3000,)


def test_a_custom_operator_is_named_and_its_own_calls_are_audited():
    library = torch.library.Library("site", "DEF")
    library.define("smooth(Tensor x) -> Tensor")
    library.impl("smooth", lambda x: x.tanh(), "CPU")
    x = torch.rand(9)
    audit = audited(lambda: torch.ops.site.smooth(x), "tanh", nudged(3))
    assert (unaudited(audit), wrong(audit)) == ({"site::smooth": ["it is a custom operator"]}, {"tanh"})


def test_a_kernel_outside_the_dispatcher_is_noticed():
    def work():
        y = torch.empty(3)
        y.numpy()[:] = 1  # as a native extension fills its result
        return y * 2

    assert audited(work).watcher.filled_elsewhere
    assert not audited(lambda: torch.empty(3).fill_(1) * torch.empty(3).new_ones(3)).watcher.filled_elsewhere


def in_a_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


@pytest.mark.parametrize(
    ("work", "kinds"),
    [
        (lambda: in_a_thread(lambda: torch.ones(2).exp()), [THREADS]),
        (lambda: in_a_thread(lambda: sum(range(9))), []),
        (lambda: subprocess.run("true"), [PROCESSES]),
    ],
)
def test_work_in_other_threads_and_processes_is_noticed(work, kinds, monkeypatch):
    monkeypatch.setattr(threading, "_profile_hook", None)
    monkeypatch.setitem(sys.modules, "torch._dynamo.utils", None)
    monkeypatch.setitem(sys.modules, "multiprocessing", None)
    unseen = UnseenWork()
    with unseen.listening():
        work()
    assert unseen.kinds() == kinds


@pytest.fixture
def declare_tf32():
    """Takes the owner of one of torch's flags."""
    before = []

    def declare(owner):
        before.append((owner, owner.fp32_precision))
        owner.fp32_precision = "tf32"

    yield declare
    for owner, value in before:
        owner.fp32_precision = value


def in_tf32(a, b):
    return torch.mm(*((x.view(torch.int32) & -(1 << 13)).view(torch.float32) for x in (a, b)))


def test_tf32_is_within_its_bound_only_where_the_flags_declare_it(declare_tf32):
    a, b = torch.randn(40, 64), torch.randn(64, 40)
    coarse = in_tf32(a, b)
    assert wrong(audited(lambda: a @ b, "mm", lambda y: y.copy_(coarse))) == {"mm"}
    declare_tf32(torch.backends.mkldnn.matmul)
    [row] = audited(lambda: a @ b, "mm", lambda y: y.copy_(coarse)).rows()
    assert (row["precision"], row["worst"] < 1, row["typical"] < 1) == ("tf32", True, True)


def test_cudas_flags_are_read_as_torch_documents_them(declare_tf32):
    def declared(operator, dtype):
        return (own := precision.precision_of(operator, {dtype}, "cuda")).name, own.note

    declare_tf32(torch.backends.cudnn.conv)  # torch's default
    assert (declared("convolution", "float32")[0], declared("addmm", "float32")[0]) == ("tf32", "fp32")
    declare_tf32(torch.backends.cuda.matmul)
    assert (declared("addmm", "float32")[0], declared("gelu", "float32")[0]) == ("tf32", "fp32")
    assert declared("bmm", "bfloat16") == ("bf16", "partial sums in 16 bits")


def test_a_failure_names_its_layer_and_its_lines_show_it_with_torch_alone():
    model = nn.Sequential(nn.Linear(8, 67), nn.Sequential(nn.GELU()))
    secret = torch.full((3, 8), 0.987654)
    with faults.installed(faults.FAULTS["gelu_is_approximated"]), torch.no_grad():
        [failure] = audited(lambda: model(secret) * 0.456789).failures
        record = recorded(failure)
        with pytest.raises(AssertionError):
            exec("\n".join(record["lines"]), {})
    exec("\n".join(record["lines"]), {})
    assert (record["layer"], record["operator"]) == ("1.0 (GELU)", "aten.gelu.default")
    assert (record["operands"], record["shown"]) == (["float32[3, 67]"], True)
    stored = json.dumps(plain(record))
    assert not any(repr(value)[:7] in stored for value in (failure.errors.element.given, 0.987654))


def test_a_number_that_came_from_a_sample_is_not_recorded():
    x = torch.rand(9)
    [failure] = audited(lambda: x * 0.456789, "mul", nudged(0)).failures
    record = recorded(failure)
    assert (record["lines"][-1], record["shown"]) == ("y = torch.ops.aten.mul.Tensor(x, 0.3)", False)
    assert re.fullmatch(r"\w+\.py:\d+", record["layer"])  # with no layer, the line that calls


@pytest.mark.parametrize(
    ("operator", "layer"),
    [("tanh_backward", "the gradient of 1 (Tanh)"), ("addcdiv", "the update of 0.weight")],
)
def test_a_failure_in_training_names_the_layer_or_the_parameter(operator, layer):
    model = nn.Sequential(nn.Linear(4, 3), nn.Tanh())
    optimiser, x = torch.optim.Adam(model.parameters()), torch.rand(2, 4)

    def step():
        model(x).sum().backward()
        optimiser.step()

    assert audited(step, operator, nudged(0)).failures[0].layer == layer


def test_torchs_open_fault_in_group_normalisation_is_found_and_reproduced():
    x = (torch.randn(2, 4, 5, 7) + 4096).contiguous(memory_format=torch.channels_last)
    assert wrong(audited(lambda: F.group_norm(x.contiguous(), 2))) == set()
    [failure] = audited(lambda: F.group_norm(x, 2)).failures
    with pytest.raises(AssertionError):
        exec("\n".join(recorded(failure)["lines"]), {})


def test_a_survey_lists_kernels_by_type_and_layout():
    x, survey = torch.rand(2, 4, 5, 5), Survey()
    last, wide, narrow = (
        x.contiguous(memory_format=torch.channels_last),
        torch.rand(4, 2, 3, 3),
        torch.rand(4, 2, 3, 1),
    )
    with Watcher(survey).watching():
        F.conv2d(x, wide, groups=2), F.conv2d(last, narrow, groups=2), x[:0].exp_(), x[:1].expand_as(x).sum()
    assert not survey.gradients
    assert {(kernel, layout) for kernel, _, layout in survey.ways} == {
        ("grouped_convolution", "contiguous"),
        ("grouped_narrow_convolution", "contiguous"),
        ("grouped_narrow_convolution", "strided"),
        ("exp", "empty"),
        ("sum", "broadcast"),
    }
