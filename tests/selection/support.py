"""Studies scored on stated figures, and a real workspace whose candidates are stand-in boards."""

import json
import sys
from pathlib import Path

import numpy as np

from tests.support.lab import ENGINEER, QA, Lab, actor
from tests.support.office import text_of
from validation.selection.award import Attempt, MetricReading
from validation.selection.scores import rank
from validation.selection.study import Study
from validation.workflow.study import award_report

HEAD = {"id": "S", "title": "T", "scope": "All", "disclosure": {"run_by": "Us", "relationships": "None"}}
TERMS = {"currency": "EUR", "start": "2027-01-01", "years": 3, "hours_per_day": 10}
SPEED, DELAY = "throughput_per_s", "latency_ms.p99"
METRICS = {SPEED: {"weight": "0.6", "reference": 100}, DELAY: {"weight": "0.4", "reference": 10}}


def study_of(names, metrics=METRICS, shares=None, each=None, **more):
    return Study.model_validate(
        HEAD
        | {
            "candidates": [{"id": name, "protocol": "P", **(each or {}).get(name, {})} for name in names],
            "workloads": [{"id": name, "share": share} for name, share in (shares or {"w": 1}).items()],
            "metrics": metrics,
            **more,
        }
    )


def attempt(name, figures, workload="w", verdict="pass"):
    """A figure is a number, or its value, low and high."""
    readings = {m: MetricReading.of(*(f if isinstance(f, tuple) else (f, f, f))) for m, f in figures.items()}
    about = {"run": "0" * 64, "label": "RUN-0001", "started": "", "by": "", "verdict": verdict}
    return Attempt(candidate=name, workload=workload, readings=readings, **about)


def ranked(study, *attempts):
    return rank(study, attempts, "0" * 64, "S v1")


def scored(figures, metrics=METRICS, **more):
    return ranked(study_of(figures, metrics, **more), *(attempt(*pair) for pair in figures.items()))


TEST = """\
  - id: {name}
    verifies: URS-01
    type: device
    command: [{python}, -IS, {board}, {state}]
    identity: {{chipset: NPU-9, sdk: "2.10", firmware: 1.4.0}}
    files: {{engine: engine.txt}}
    data: data.npz
    warmup_s: 0
    window_s: 0.02
    min_queries: 12
    repeats: 2
    limits:
      latency_ms:
        p50: {{at_most: 1000}}
"""
STUDY = """\
id: S-1
title: "Boards <b>&</b> {{ 7 * 7 }}"
scope: Two boards.
disclosure: {run_by: The lab, relationships: The supplier lent board B.}
workloads:
  - {id: w, share: 80%}
metrics:
  latency_ms.p50: {weight: 70%, reference: 4, at_most: 50}
  total_cost: {weight: 30%, reference: 1000}
costs: {currency: EUR, start: 2027-01-01, years: 2, hours_per_day: 8}
candidates:
  - id: quick
    protocol: PQ-1
    tests: {w: A}
    costs: {once: {hardware: 2000}}
  - id: cheap
    protocol: PQ-1
    tests: {w: B}
    costs: {once: {hardware: 1000}}
"""


class Bench(Lab):
    """The boards report 2 ms and 4 ms: quick scores 0.7 × 2 + 0.3 × 0.5 = 1.55, and cheap scores 1."""

    @classmethod
    def drafted(cls, root, python, boards):
        bench = cls(Lab.create(root, python).root)
        (root / "protocols/IQ-001.yaml").unlink()
        board = Path(__file__).parents[1] / "pq/board.py"
        tests = (TEST.format(name=n, python=sys.executable, board=board, state=boards / n) for n in "AB")
        (root / "protocols/pq.yaml").write_text(
            "id: PQ-1\nkind: pq\ntitle: Boards\ntests:\n" + "".join(tests)
        )
        (root / "protocols/engine.txt").write_text("2")
        inputs = np.arange(1, 9, dtype=np.float32).reshape(4, 2)
        np.savez(root / "protocols/data.npz", inputs=inputs, reference=2 * inputs)
        bench.found()
        bench.enrol(QA, "qa")
        return bench

    def copy(self, root):
        return Bench(super().copy(root).root)

    def write_study(self, text=STUDY):
        (self.root / "studies").mkdir(exist_ok=True)
        (self.root / "studies/study.yaml").write_text(text)

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        (self.root / name).write_text(text.replace(old, new))

    def register(self):
        self.sign(ENGINEER, "S-1")
        self.sign(QA, "S-1")

    def ranking(self, *packages):
        workspace = self.workspace
        return award_report.score(workspace, award_report.gather(workspace, "S-1", packages))[1].rankings[-1]

    def award(self, *packages, name=ENGINEER):
        workspace = self.workspace
        return award_report.write_award(
            workspace, actor(name), award_report.gather(workspace, "S-1", packages)
        )

    def issue(self, *packages):
        """Returns the signed report's text."""
        self.award(*packages)
        self.sign(ENGINEER, "S-1-AWARD")
        self.sign(QA, "S-1-AWARD")
        return text_of(self.files("documents/S-1-AWARD-v*")[-1])


def set_boards(folder, **states):
    for name, state in ({"A": {"pace_s": 0.002}, "B": {"pace_s": 0.004}} | states).items():
        (folder / name).write_text(json.dumps(state))
