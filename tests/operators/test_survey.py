"""The list of calls that excuses rest on: no way of calling a kernel may be missing from it."""

import gc
import socket
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch

from tests.operators.test_workspace import checked
from validation.agent.operators.survey import Survey
from validation.agent.operators.unseen import PROCESSES, UnseenWork
from validation.agent.operators.watcher import Watcher
from validation.oq.operators.intended_use import Use
from validation.oq.operators.kernel_operators import OPERATORS

X = torch.eye(3) + 1
INDEX = torch.tensor([[1], [2], [2]])


def excuse(work, kernel, layout, precision="fp32"):
    survey = Survey()
    with Watcher(survey, opens_unaudited=True).watching():
        work()
    use = Use(["model"], [{"calls": survey.ways, "gradients": False}], OPERATORS)
    return use.excuse({"kernel": kernel, "precision": precision}, {"wrong": [[layout, "output"]]})


@pytest.mark.parametrize(
    ("kernel", "layout", "reaching", "other"),
    [
        # torch 2.5.1 is wrong for this index, which passes for contiguous.
        ("gather", "transposed", lambda: X.gather(0, INDEX.T), lambda: X.gather(0, INDEX)),
        ("add", "broadcast", lambda: X + X[0], lambda: X + X),
        ("mul", "broadcast", lambda: X * 2, lambda: X * X),
        ("addmm", "broadcast", lambda: torch.addmm(X[0], X, X), lambda: X @ X),
        ("eigh", "contiguous", lambda: torch.linalg.pinv(X, hermitian=True), lambda: torch.linalg.pinv(X)),
    ],
)
def test_a_kernel_that_is_reached_indirectly_is_not_excused(kernel, layout, reaching, other):
    assert excuse(reaching, kernel, layout) is None
    assert excuse(other, kernel, layout)


def test_a_product_with_narrowed_factors_reaches_the_16_bit_kernel():
    assert excuse(lambda: X @ X, "matmul", "contiguous", "bf16")
    flags = torch.backends.mkldnn.matmul
    before, flags.fp32_precision = flags.fp32_precision, "bf16"
    try:
        assert excuse(lambda: X @ X, "matmul", "contiguous", "bf16") is None
    finally:
        flags.fp32_precision = before


def test_a_backends_own_convolution_counts_as_grouped():
    survey, x, weight = Survey(), torch.ones(1, 4, 3, 3), torch.ones(4, 2, 2, 2)
    with Watcher(survey).watching():
        torch.mkldnn_convolution(x, weight, None, [0, 0], [1, 1], [1, 1], 2)
    assert {name for name, _, _ in survey.ways} == {"grouped_mkldnn_convolution"}


def test_a_worker_or_a_connection_from_before_the_watched_pass_is_noticed(monkeypatch):
    monkeypatch.setattr(threading, "_profile_hook", None)
    monkeypatch.setitem(sys.modules, "torch._dynamo.utils", None)
    monkeypatch.setitem(sys.modules, "multiprocessing", None)
    # Other tests have left servers running in this process.
    others = [own for own in gc.get_objects() if issubclass(type(own), subprocess.Popen)]
    for other in others:
        monkeypatch.setattr(other, "poll", lambda: 0)
    unseen = UnseenWork()
    with subprocess.Popen("cat", stdin=subprocess.PIPE):
        assert unseen.kinds() == [PROCESSES]
    assert unseen.kinds() == []
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()):
        assert unseen.kinds() == [PROCESSES]
    assert unseen.kinds() == []


MODEL = """\
import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale, self.shift = {at_load}, None

    def forward(self, x):
        if self.shift is None:
            self.shift = {at_first_call}
        return {each_call} * self.scale + self.shift


def filled(x):
    y = torch.empty_like(x)
    y.numpy()[:] = 1  # as a native extension fills its result
    return y


def load():
    return Net().eval()
"""


def surveyed(folder, **parts):
    np.savez(folder / "data.npz", inputs=np.ones((9, 3), np.float32))
    (folder / "model.py").write_text(
        MODEL.format(**{"at_load": 2, "at_first_call": 1, "each_call": "x"} | parts)
    )
    ran = checked(folder, "--json", type="intended-use", model={"entry": "model.py:load"}, data="data.npz")
    return ran.json["tests"][0]


@pytest.mark.preload("numpy", "torch")
def test_what_is_computed_once_is_listed(tmp_path):
    once = {"at_load": "torch.ones(1).erf()", "at_first_call": "torch.ones(1).sin()"}
    without, with_once = (int(surveyed(tmp_path, **parts)["actual"].split()[2]) for parts in ({}, once))
    assert with_once - without == len({"ones", "erf", "sin"})


@pytest.mark.preload("numpy", "torch")
def test_a_native_kernel_excuses_nothing(tmp_path):
    result = surveyed(tmp_path, each_call="filled(x)")
    assert result["verdict"] == "inconclusive" and "a native or Triton kernel" in result["detail"]
