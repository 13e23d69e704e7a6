"""The precision flags that model tests record."""

import json
import subprocess
import sys

READ = """
import json, torch
from validation.agent.models import flags

off = flags.current()
torch.backends.cuda.matmul.allow_fp16_accumulation = True
on = flags.current()

from validation.agent.kernels.flags import precision_flags

for setting in (False, False), (False, True), (True, True):
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = setting
    with precision_flags("fp32"):
        pass
    assert torch._C._get_cublas_allow_bf16_reduced_precision_reduction() == setting
    assert flags.current().get(f"{flags.SUMS[1]}_split_k", True) == setting[1]
print(json.dumps([off, on, [*flags.NEW, *flags.SUMS]]))
"""


# In torch 2.0, asking for an unknown flag is an AssertionError.
OLD = """
import torch
from validation.agent.models import flags

kind = type(torch.backends.cuda.matmul)
def older(self, name, present=kind.__getattr__):
    assert name != "allow_fp16_accumulation"
    return present(self, name)
kind.__getattr__ = older
print(*flags.current())
"""


def test_a_release_without_fp16_accumulation_has_its_flags_read():
    names = subprocess.check_output([sys.executable, "-c", OLD], text=True).split()
    assert "cuda.matmul.allow_fp16_reduced_precision_reduction" in names


def test_fp16_accumulation_and_split_k_are_recorded_only_when_set_and_are_restored():
    off, on, as_before = json.loads(subprocess.check_output([sys.executable, "-c", READ]))
    assert list(off) == as_before  # earlier predictions hold a digest of exactly these
    assert on == off | {"cuda.matmul.allow_fp16_accumulation": True}
