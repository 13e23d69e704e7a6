"""The audit of a public model's operators, through the command, against one batch's forward pass."""

import json
import subprocess
import sys
import tempfile

from benchmarks.common import IMPORT_TORCH, QUALIFY, command, compare, medians, peak_megabytes
from tests.operators import public_models

BATCH, SAMPLES = 32, 256
HAS_GPU = "import sys, torch; sys.exit(not torch.cuda.is_available())"
FORWARD = """
import sys, timeit, torch
from tests.operators import public_models
name, size, device = sys.argv[1], int(sys.argv[2]), sys.argv[3]
model = public_models.load(device, name, public_models.fetched(name), "fp32")
with torch.no_grad():
    print(min(timeit.repeat(lambda: model(torch.arange(size)).cpu(), number=1, repeat=2)))
"""


def audit(name: str, device: str, batch: int = BATCH, samples: int = SAMPLES, repeats: int = 3) -> bool:
    plain = [sys.executable, "-c", FORWARD, name, str(batch), device]
    forward = float(subprocess.run(plain, capture_output=True, check=True).stdout)
    with tempfile.TemporaryDirectory() as folder:
        protocol = public_models.write_protocol(folder, name, "fp32", batch, samples)
        check = [*QUALIFY, "check", protocol, "--device", device]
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
    has_gpu = subprocess.run([sys.executable, "-c", HAS_GPU]).returncode == 0
    device = "cuda:0" if has_gpu else "cpu"
    return all([audit("distilbert", device), audit("resnet-50", device)])
