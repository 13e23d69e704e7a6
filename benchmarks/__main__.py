"""Runs one area's benchmark, or all. Exits non-zero on a miss."""

import subprocess
import sys
from pathlib import Path

folder = Path(__file__).parent
known = sorted(path.stem for path in folder.glob("[a-z]*.py") if "__main__" in path.read_text("utf-8"))
areas = sys.argv[1:] or known
if unknown := set(areas) - set(known):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. The areas are: {', '.join(known)}.")
statuses = [subprocess.run([sys.executable, "-m", f"benchmarks.{area}"]).returncode for area in areas]
sys.exit(any(statuses))
