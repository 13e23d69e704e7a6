"""Makes the example records of a GPU.

python -m tests.gpu_proof.example_records make PACKAGE.zip DEVICE
python -m tests.gpu_proof.example_records unpack PACKAGE.zip records/gpu
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CARD = re.compile(rb"GPU-[0-9a-f]{8}-[0-9a-f]{4}-")


def qualify(*words, env=None):
    if subprocess.run([sys.executable, "-m", "validation", *words], env=env).returncode:
        sys.exit(f"`qualify {' '.join(map(str, words))}` failed, so the records are as they were. See above.")


def make(package, device):
    Path(package).unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"QUALIFY_HOME": f"{folder}/home"}
        qualify("demo", f"{folder}/lab", "--device", device, "--store", f"{folder}/store", env=env)
        qualify("-C", f"{folder}/lab", "export", "--with-held", Path(package).absolute(), env=env)


def unpack(package, place):
    """Only a package that verifies, and that names no card, replaces what is there."""
    qualify("verify", package)
    with zipfile.ZipFile(package) as archive:
        if named := [name for name in archive.namelist() if CARD.search(archive.read(name))]:
            sys.exit(f"{package}: {named[0]} holds a card's UUID. Correct the pseudonyms, and make it anew.")
        shutil.rmtree(place, ignore_errors=True)
        archive.extractall(place)


if __name__ == "__main__":
    {"make": make, "unpack": unpack}[sys.argv[1]](*sys.argv[2:])
