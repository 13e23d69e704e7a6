"""What watching and `status` cost on DistilBERT, and requalifying against the tests that it repeats."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download

from benchmarks.common import QUALIFY, command, compare, medians, seconds
from tests.support.environments import install, lean_python
from validation.judging.carry_forward import only
from validation.schema.facts import Inventory
from validation.schema.progress import Progress
from validation.schema.requalification import RequalificationClaims
from validation.target.session import Session, Step
from validation.workflow.targets.observe import observe, observe_inventory
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FILES = ["*.json", "*.txt", "*.safetensors"]
SAMPLES = 1000
WORDS = ["the", "film", "was", "a", "fine", "dull", "long", "story", "with", "good", "bad", "acting", "no"]

LOAD_AND_ANSWER = """\
import csv, sys, torch, transformers

model = transformers.AutoModelForSequenceClassification.from_pretrained(sys.argv[1])
texts = [row["text"] for row in csv.DictReader(open(sys.argv[2]))][:32]
with torch.no_grad():
    model(**transformers.AutoTokenizer.from_pretrained(sys.argv[1])(texts, padding=True, return_tensors="pt"))
"""
SCALING = "def scaled(row):\n    return [2 * value for value in row.values()]\n"
MODEL = "import scaling\n\ndef load():\n    return lambda rows: [scaling.scaled(row) for row in rows]\n"


class Lab:
    def __init__(self, folder: Path, *words: object) -> None:
        self.folder = folder
        folder.mkdir()
        (secret := folder.with_suffix(".secret")).write_text("a benchmark's passphrase")
        self.engineer, self.qa = (("--as", name, "--passphrase-file", secret) for name in ("Engineer", "QA"))
        self.qualify("init", folder, *words)
        self.qualify("people", "enrol", *self.engineer[1:])
        self.qualify("people", "enrol", *self.qa[1:], "--role", "qa")

    def qualify(self, *words: object, status: int = 0) -> None:
        done = subprocess.run([*QUALIFY, *map(str, words)], cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr

    def sign(self) -> None:
        self.qualify("sign", "--pending", *self.engineer)
        self.qualify("sign", "--pending", *self.qa)

    def qualification(self) -> None:
        self.sign()
        self.qualify("run", *self.engineer)
        self.qualify("summarise", "--conclusion", "Fit for use.", *self.engineer)
        self.sign()

    def requalification(self) -> None:
        self.qualify("requalify", *self.engineer, status=3)
        self.qualify("sign", "--pending", "--conclusion", "Still fit for use.", *self.engineer)
        self.qualify("sign", "--pending", *self.qa)


def unrelated_package(lab: Lab, python: Path, what: str) -> bool:
    full = seconds(lab.qualification)
    install(python, "unrelated", "1.1")
    ours = seconds(lab.requalification)
    lab.qualify("status")
    return compare(f"requalifying {what}, in 3 commands", ours, "a full qualification", full, 0.2)


def harmless_update(lab: Lab, python: Path) -> bool:
    """A package that the workload loads gets a new version. The floor is one pass over the same steps."""
    lab.qualification()
    install(python, "scaling", "1.1", SCALING)
    ours = seconds(lambda: lab.qualify("requalify", *lab.engineer, status=3))
    workspace = Workspace(lab.folder)
    records, mask, progress = workspace.records(), Pseudonymiser.of(workspace), Progress()
    record, target = records.view.document("SUM-main"), workspace.target(None)[1]
    assert record and record.is_record and record.event.released
    retested = records.parsed(record.entry, "claims", RequalificationClaims).retested
    protocols = [records.specification(each) for each in records.view.protocols("main")]
    inventory = records.parsed(record.entry, "inventory", Inventory)

    def tests() -> None:
        for frozen in protocols:
            session = workspace.protocols[frozen.id].session(target, frozen.inputs)
            observe(session, only(frozen, retested[frozen.id]), inventory, target.device, mask, progress)

    one_inventory = seconds(lambda: observe_inventory(Session(target), protocols, mask, progress))
    what = f"from a harmless update to its record, less one inventory of {one_inventory:.1f} s"
    return compare(what, ours - one_inventory, "the tests that it repeats", seconds(tests), 1.3)


def own_model(scratch: Path, *packages: str) -> tuple[Lab, Path]:
    """With the protocols as `init` drafts them."""
    python, draw = lean_python(scratch / "own", "numpy", *packages), random.Random(0)
    install(python, "scaling", "1.0", SCALING)
    (model := scratch / "model.py").write_text(MODEL)
    rows = (f"{draw.random()},{draw.random()}\n" for _ in range(SAMPLES))
    (data := scratch / "rows.csv").write_text("a,b\n" + "".join(rows))
    return Lab(scratch / "third", "--python", python, "--model", f"{model}:load", "--data", data), python


def watching(lab: Lab) -> bool:
    """Whole processes, from their start to their last answer."""
    workspace = Workspace(lab.folder)
    protocol = workspace.protocols["OQ-WORKLOAD"]
    frozen = protocol.freeze()
    asked = frozen.cases[0].request
    args = {key: asked.args[key] for key in ("model", "data", "batch_size", "reference")}
    step = Step(asked.model_copy(update={"op": "models.spot:check", "args": args | {"seconds": 1e9}}), "cpu")
    session = protocol.session(workspace.target(None)[1], frozen.inputs)

    def checked(seen) -> None:
        assert [each.data["samples"] for each in seen] == [SAMPLES]

    ours, plain = medians(lambda: checked(session.watch([step])[0]), lambda: checked(session.run([step])))
    return compare("a watched pass of DistilBERT", ours, "an unwatched one", plain, 1.25)


def update() -> bool:
    with tempfile.TemporaryDirectory() as name:
        os.environ["QUALIFY_HOME"] = f"{name}/home"
        return harmless_update(*own_model(Path(name), "torch"))


def unrelated() -> bool:
    with tempfile.TemporaryDirectory() as name:
        scratch, draw = Path(name), random.Random(0)
        os.environ["QUALIFY_HOME"] = f"{scratch}/home"
        model, data = snapshot_download(DISTILBERT, allow_patterns=FILES), scratch / "reviews.csv"
        data.write_text(
            "text\n" + "".join(" ".join(draw.choices(WORDS, k=20)) + "\n" for _ in range(SAMPLES))
        )
        pythons = [lean_python(scratch / "stack", "torch", "numpy")]
        pythons.append(lean_python(scratch / "env", "torch", "transformers"))
        for python in pythons:
            install(python, "unrelated", "1.0")
        met = [unrelated_package(Lab(scratch / "first", "--python", pythons[0]), pythons[0], "the stack")]
        lab = Lab(scratch / "second", "--python", pythons[1], "--model", model, "--data", data)
        met += [unrelated_package(lab, pythons[1], "DistilBERT"), watching(lab)]
        floor = command([pythons[1], "-c", LOAD_AND_ANSWER, model, data])
        ours, theirs = medians(lambda: lab.qualify("status"), floor, repeats=5)
        return all([*met, compare("status", ours, "loading it and answering a batch", theirs, 2)])


if __name__ == "__main__":
    sections = {"unrelated": unrelated, "update": update}
    sys.exit(not all([sections[name]() for name in sys.argv[1:] or sections]))  # noqa: C419
