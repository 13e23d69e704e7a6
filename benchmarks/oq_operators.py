"""The audit of a public model's operators, through the command, against one batch's forward pass."""

import json
import subprocess
import sys
import tempfile

from benchmarks.common import IMPORT_TORCH, QUALIFY, command, compare, medians, peak_megabytes
from tests.operators import public_models

BATCH, SAMPLES = 32, 256
FORWARD = """
import sys, timeit, torch
from tests.operators import public_models
name, size = sys.argv[1], int(sys.argv[2])
model = public_models.load("cpu", name, public_models.fetched(name), "fp32")
with torch.no_grad():
    print(min(timeit.repeat(lambda: model(torch.arange(size)), number=1, repeat=2)))
"""


def audit(name: str, batch: int = BATCH, samples: int = SAMPLES, repeats: int = 3) -> bool:
    plain = [sys.executable, "-c", FORWARD, name, str(batch)]
    forward = float(subprocess.run(plain, capture_output=True, check=True).stdout)
    with tempfile.TemporaryDirectory() as folder:
        protocol = public_models.write_protocol(folder, name, "fp32", batch, samples)
        check = [*QUALIFY, "check", protocol, "--device", "cpu"]
        [result] = json.loads(subprocess.run([*check, "--json"], capture_output=True).stdout)["tests"]
        print(f"{name}: {result['verdict']}, {result['actual']}")
        ours, importing = medians(command(check), command(IMPORT_TORCH), repeats=repeats)
        memory = peak_megabytes(check)
    floor = max(("one batch's forward pass", forward), ("import torch", importing), key=lambda pair: pair[1])
    return all(
        [
            compare(f"The audit of {name}", ours, *floor, 10),
            compare("Its memory", memory, "the model with one batch", peak_megabytes(plain), 2, "MB"),
        ]
    )


def audits() -> bool:
    return all([audit("distilbert"), audit("resnet-50")])
