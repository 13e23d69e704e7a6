"""The demo against a bare import of torch, and `--help` against a bare interpreter."""

import sys
import tempfile
from pathlib import Path

from benchmarks.common import IMPORT_TORCH, QUALIFY, command, compare, medians
from validation.workflow.demo.digits import WINDOWS_S


def demo() -> None:
    with tempfile.TemporaryDirectory() as folder:
        command([*QUALIFY, "demo", Path(folder) / "demo"])()


def main() -> bool:
    command(IMPORT_TORCH)()  # fills the page cache for both
    ours, floor = medians(demo, command(IMPORT_TORCH))
    met = compare(f"demo, less its {WINDOWS_S:g} s of windows", ours - WINDOWS_S, "import torch", floor, 15)
    ours, floor = medians(command([*QUALIFY, "--help"]), command([sys.executable, "-c", "pass"]), repeats=21)
    return compare("--help", ours, "bare interpreter", floor, 15) and met


if __name__ == "__main__":
    sys.exit(not main())
