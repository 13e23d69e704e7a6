"""A small system as a user would have it, and `init` and `check` on it without a new controller each time."""

import csv
import functools
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tests.change.support import Site
from validation.judging.verdicts import judge
from validation.schema.facts import Inventory
from validation.schema.progress import Progress
from validation.schema.system import Target
from validation.workflow.setup import new_workspace
from validation.workflow.setup import workload_tests as own_tests
from validation.workflow.setup.workload_options import WorkloadOptions, workload_of
from validation.workflow.targets.observe import observe
from validation.workflow.workspace.pseudonyms import Pseudonymiser

CLASSES = ("cat", "dog", "eel")
# The class is the largest of three columns. The variable MISHAP holds code that spoils it.
MODEL = """\
import os
from pathlib import Path

import numpy as np
import scoring


def load():
    def answer(rows):
        scores = scoring.scores([[row["a"], row["b"], row["c"]] for row in rows])
        exec(os.environ.get("MISHAP", ""))
        return scores

    return answer
"""
SCORING = "import numpy as np\n\n\ndef scores(rows):\n    return np.float32(rows) * np.float32(1.1)\n"
COMMAND = """\
import csv, os, sys

rows = list(csv.DictReader(open(sys.argv[1])))
assert "label" not in rows[0]
out = []
for row in rows:
    scores = [float(row[key]) for key in "abc"]
    best = ("cat", "dog", "eel")[scores.index(max(scores))]
    out.append({"id": row["id"], "prediction": best, "top": max(scores)})
out.reverse()
exec(os.environ.get("MISHAP", ""))
with open(sys.argv[2], "w", newline="") as file:
    writer = csv.DictWriter(file, ["id", "prediction", "top"])
    writer.writeheader()
    writer.writerows(out)
"""


def samples(count=90):
    """Sample n is of class n mod 3, and stands on line n + 2."""
    values = np.random.RandomState(0).uniform(1, 2, (count, 3))
    values[np.arange(count), np.arange(count) % 3] += 2
    return values


def write_table(path, values, labels=True):
    with Path(path).open("w", newline="") as file:
        rows = (
            [f"patient-{n}", *row, *[CLASSES[np.argmax(row)]] * labels]
            for n, row in enumerate(values.tolist())
        )
        csv.writer(file).writerows([["id", "a", "b", "c", *["label"] * labels], *rows])


def write_system(folder, count=90):
    for name, text in (("model.py", MODEL), ("scoring.py", SCORING), ("predict.py", COMMAND)):
        (folder / name).write_text(text)
    write_table(folder / "data.csv", samples(count))


class Told(Progress):
    def __init__(self):
        self.asides, self.shares = [], []

    def aside(self, text):
        self.asides.append(text)

    def within(self, share):
        self.shares.append(share)


@functools.cache
def surveyed(python, launcher=()):
    return new_workspace.survey(
        Target(python=python, device="cpu", launcher=launcher), Progress(), detect=False
    )


class Drafted(Site):
    @classmethod
    def of(cls, python=sys.executable, data="data.csv", launcher=(), folder="lab", **options):
        workload = workload_of(WorkloadOptions(Path(data), **options), Path(folder))
        with TemporaryDirectory() as scratch:
            found = surveyed(str(python), tuple(launcher))
            found = new_workspace.with_workload(
                found, workload, Path(folder), Path(scratch), Progress(), processes=2
            )
            light = {"documents": {"set": "light"}}
            site = cls(
                new_workspace.create(Path(folder), found, Progress(), system=light, oq="oq-quick").root
            )
            site.found_by, site.said = found, "\n".join(own_tests.warnings(found.recorded))
        shorten(site.root)
        return site

    @property
    def workload(self):
        [workload] = self.workspace.system.workloads.values()
        return workload

    def check(self, protocol="OQ-WORKLOAD", *tests, **env):
        """Results by case, and what the terminal alone was told as `self.told`."""
        loaded, self.told = self.workspace.protocol(protocol), Told()
        whole = loaded.freeze()
        specification = whole.model_copy(
            update={"cases": tuple(c for c in whole.cases if not tests or c.test in tests)}
        )
        inventory = Inventory(facts=self.found_by.facts)
        session = loaded.session(self.found_by.reached.model_copy(update={"env": env}), whole.inputs)
        self.observed = observe(session, specification, inventory, ["cpu"], Pseudonymiser(), self.told)
        return {r.id: r for r in judge(specification, ["cpu"], inventory, self.observed).results}

    def compared(self, **env):
        return self.check("OQ-WORKLOAD", "WL-01", **env)["WL-01"]

    def passes(self):
        results = self.check() | self.check("PQ-001")
        assert {r.id: (r.actual, r.detail) for r in results.values() if r.verdict != "pass"} == {}
        return results


def shorten(root):
    """Brief windows, and the median alone."""
    path = Path(root, "protocols/pq.yaml")
    text = re.sub(r"(warmup_s|window_s): \d+", r"\1: 0.05", path.read_text()).replace(
        "repeats: 3", "repeats: 1"
    )
    path.write_text(re.sub(r" +p9\d:\n.*\n", "", text))
