"""The cost of each further node against ReFrame, on one Slurm; and 1,000 simulated nodes against 100."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.common import QUALIFY, command, compare, medians, peak_megabytes, seconds
from tests.cluster.simulated import Simulated
from tests.cluster.support import Farm
from tests.support.lab import ENGINEER
from tests.support.slurm import running_slurm
from validation.schema.system import Target
from validation.target.inventory import take_inventory
from validation.target.session import Session

PEER, FEW, MANY = "reframe-hpc==4.*", 2, 18
SETTINGS = """\
site_configuration = {
    "systems": [{"name": "test", "hostnames": [".*"], "partitions": [{
        "name": "main", "scheduler": "squeue", "launcher": "srun", "access": ["--partition=main"],
        "environs": ["builtin"], "max_jobs": 100,
    }]}],
}
"""
CHECK = """\
import reframe as rfm
import reframe.utility.sanity as sn

@rfm.simple_test
class Interpreter(rfm.RunOnlyRegressionTest):
    node = parameter([f"n{{number}}" for number in range(1, {count} + 1)])
    valid_systems = valid_prog_environs = ["*"]
    executable, executable_opts, exclusive_access = "{python}", ["--version"], True

    @run_before("run")
    def place(self):
        self.job.pin_nodes = [self.node]

    @sanity_function
    def recent(self):
        return sn.assert_found(r"Python 3", self.stdout)
"""


def reframe(folder: Path, python: Path, count: int) -> Callable[[], object]:
    home = Path(__file__).parents[1] / ".cache/reframe"
    if not (home / "bin/reframe").exists():
        command([sys.executable, "-m", "venv", home])()
        command([home / "bin/pip", "install", PEER])()
    (folder / "settings.py").write_text(SETTINGS)
    (folder / f"check{count}.py").write_text(CHECK.format(count=count, python=python))
    words = [home / "bin/reframe", "-C", folder / "settings.py", "-c", folder / f"check{count}.py", "--run"]
    env = os.environ | {"HOME": str(folder)}
    return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL, cwd=folder, env=env)


def inventories(python: Path) -> None:
    target = Target(device=("cpu",), python=str(python))
    with ThreadPoolExecutor(MANY) as pool:
        list(pool.map(lambda _: take_inventory(Session(target)), range(MANY)))


def per_node(folder: Path) -> bool:
    """The slope between two sizes, so that neither tool's start counts. Each asks for Python's version."""
    with running_slurm(MANY):
        farm = Farm.approved(folder, "slurm: {partition: main}")
        run = [*QUALIFY, "-C", farm.root, "run", "IQ-001", *farm.credentials(ENGINEER), "--nodes"]
        ours = [command([*run, f"n[1-{count}]"]) for count in (FEW, MANY)]
        theirs = [reframe(folder, folder / "env/bin/python", count) for count in (FEW, MANY)]
        times = medians(*ours, *theirs, functools.partial(inventories, folder / "env/bin/python"))
    own, peer = ((many - few) / (MANY - FEW) for few, many in (times[:2], times[2:4]))
    print(
        f"{FEW} and {MANY} nodes: ours {times[0]:.1f} and {times[1]:.1f} s, "
        f"ReFrame {times[2]:.1f} and {times[3]:.1f} s"
    )
    print(f"Of ours, {times[4] / MANY:.3f} s is the node's inventory, which real nodes take side by side")
    return compare("Each further node", own, "ReFrame", peer, 1)


def simulated(folder: Path, count: int) -> tuple[float, float]:
    """Seconds and peak megabytes to start, judge, record and report, without making up the data."""
    lab = Simulated.approved(folder / f"simulated-{count}", count)
    lab.credentials(ENGINEER)
    started = []
    took = seconds(
        lambda: started.extend(
            lab.measure(slow={"n0007": {3: 1.3}}, facts={"n0011": {"cpu.microcode": "0x1f"}})
        )
    )
    started[1]()
    peaks = []
    for words in (["collect"], ["summarise", "--conclusion", "Simulated."]):
        whole = [*QUALIFY, "-C", lab.root, *words, *lab.credentials(ENGINEER)]
        took += seconds(lambda: peaks.append(peak_megabytes(whole)))  # noqa: B023
    assert len(lab.view.document("FLEET-farm").event.targets) == count - 1
    return took, max(peaks)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["QUALIFY_HOME"] = f"{name}/home"
        met = [per_node(Path(name))]
        (few, _), (many, memory) = (simulated(Path(name), count) for count in (100, 1000))
        met.append(compare("1,000 simulated nodes of 8 GPUs", many, "100 nodes", few, 12))
        met.append(compare("Their memory", memory, "the limit", 2000, 1, "MB"))
    sys.exit(not all(met))
