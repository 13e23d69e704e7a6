"""Tables with known errors, and the real loader, reader and judge without a target."""

import csv
import json

import yaml
from typer.testing import CliRunner

from validation.cli.app import app
from validation.judging.verdicts import judge
from validation.schema.errors import QualifyError
from validation.schema.facts import Inventory
from validation.schema.results import Observations
from validation.schema.system import Target
from validation.suite.exhibits import exhibits
from validation.suite.measure import measure, steps_of
from validation.suite.protocol_file import Protocol
from validation.target.session import Session

FACTS = {
    "gpu_model": "NVIDIA H100",
    "gpu_count": 1,
    "driver": "535.10",
    "framework": "torch 2.4",
    "precision": "fp16",
    "batch_size": 8,
    "model": "aaa",
    "data": "ddd",
}


def rows(prefix="sample", **classes):
    """Each class is (samples, the positions that are wrong)."""
    return [
        {"id": f"{prefix}-{name}-{at}", "label": name, "prediction": "other" if at in wrong else name}
        for name, (count, wrong) in classes.items()
        for at in range(count)
    ]


def write(path, table, **constants):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(table[0] | constants))
        writer.writeheader()
        writer.writerows(row | constants for row in table)
    return path


def command(*words):
    """The exit status, and the JSON or the error. In this process, since each new one imports pandas."""
    done = CliRunner().invoke(app, [*map(str, words), "--json"])
    if isinstance(done.exception, QualifyError):
        return done.exception.exit_status, str(done.exception)
    assert isinstance(done.exception, SystemExit | None), repr(done.exception)
    return done.exit_code, json.loads(done.stdout)


def protocol(folder, *tests):
    listed = [{"id": f"T{number or ''}", **test} for number, test in enumerate(tests)]
    header = {"id": "PQ-1", "kind": "pq", "title": "Regression", "reviewer": "QA"}
    (folder / "protocol.yaml").write_text(yaml.safe_dump(header | {"tests": listed}, sort_keys=False))
    return Protocol(folder / "protocol.yaml")


class Run(dict):
    """Results by case."""

    def __init__(self, folder, *tests, device="cpu", facts=None, env=None, **baselines):
        loaded = protocol(folder, *tests)
        frozen, facts = loaded.freeze(), facts or {}
        target = Target(device=device, env={"OMP_NUM_THREADS": "1"} | (env or {}))
        session = Session(target, frozen.inputs, loaded.paths(frozen.inputs), folder)
        seen = Observations(steps=dict(measure(session, steps_of(frozen, facts, [device]))))
        self.stored = seen.model_dump_json()
        self.observed = Observations.model_validate_json(self.stored)
        earlier = {name: run.observed for name, run in baselines.items()}
        results = judge(frozen, [device], Inventory(facts=facts), self.observed, earlier).results
        super().__init__({result.id: result for result in results})
        self.exhibits = [
            one for *_, own in exhibits(frozen, [device], facts, self.observed, earlier) for one in own
        ]
        assert all(one.caption for one in self.exhibits), "an observation could not be shown"

    def table(self, caption):
        """Rows as mappings, by their first cell."""
        found = next(one for one in self.exhibits if one.caption.startswith(caption) and hasattr(one, "rows"))
        return {row[0]: dict(zip(found.header, row, strict=True)) for row in found.rows}

    def expect(self, verdict, *words, case="T"):
        said = f"{self[case].verdict}: {self[case].actual} | {self[case].detail}"
        assert self[case].verdict == verdict and all(word in said for word in words), said
        return self
