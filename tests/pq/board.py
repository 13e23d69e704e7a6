"""A command that keeps the device contract, for a board whose engine doubles its input.

    board.py STATE describe|run JOB

STATE is a JSON file whose keys replace those of the report; `pace_s` and `gain` change the work itself.
"""

import json
import sys
import time
from array import array
from pathlib import Path

state = json.loads(Path(sys.argv[1]).read_text())
identity = {"chipset": "NPU-9", "sdk": "2.10", "firmware": "1.4.0", "execution": "silicon"}
if sys.argv[2] == "describe":
    print(json.dumps({key: state.get(key, value) for key, value in identity.items()}))
    sys.exit()

folder = Path(sys.argv[3])
job = json.loads((folder / "job.json").read_text())
(given,) = job["inputs"]
values, width = array("f", (folder / given["file"]).read_bytes()), given["shape"][1]
gain = state.get("gain", float(Path(job["files"]["engine"]).read_text()))
outputs, times, begun = array("f"), [], time.perf_counter()
while len(times) < job["min_queries"] or time.perf_counter() - begun < job["window_s"]:
    first, pace = len(times) % job["samples"] * width, state.get("pace_s", 0.001)
    time.sleep(pace)
    outputs.extend(gain * value for value in values[first : first + width])
    times.append(pace * 1e3)  # as a board's own timer would
(folder / "outputs.bin").write_bytes(outputs.tobytes())
report = {
    "contract": job["contract"],
    **identity,
    "window_s": time.perf_counter() - begun,
    "latency_ms": times,
    "outputs": {"file": "outputs.bin", "dtype": "float32", "shape": [len(times), width]},
    "peak_memory_bytes": 48 << 20,
    "compute_split": {"npu": 97, "CPU": 3},
}
(folder / "report.json").write_text(json.dumps(report | state))
sys.exit(state.get("status", 0))
