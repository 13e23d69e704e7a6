"""From `init` to a release, through updates, a deviation and a new reference."""

import hashlib

import pytest

from tests.change.support import Site
from tests.support.command import qualify
from tests.support.environments import install, lean_python
from tests.support.lab import ENGINEER, QA, git
from tests.web.support import Reader
from tests.workload.support import MODEL, SCORING, Drafted, samples, shorten, write_system, write_table
from validation.schema.errors import InputError
from validation.schema.system import Target
from validation.web.sources import WorkspaceSource
from validation.workflow.runs.replay import replay
from validation.workflow.signing.sign_items import ApprovalDecisions

# It swaps the last two classes of the samples whose first column is large, and says so.
FAULTY = SCORING.replace("return", "found =") + (
    "    found[found[:, 0] > 2, 1:] = found[found[:, 0] > 2, :0:-1]\n"
    "    __import__('warnings').warn('Saved by another version')\n    return found\n"
)
MOVED = samples()[samples()[:, 0] * 1.1 > 2]
SENTENCE = f"of 90 outputs, {len(MOVED)} changed, {(MOVED.argmax(1) != 0).sum()} of them to another class"
FINDING = "the values differ first at model.py:10, scoring.scores; scoring 1.0 → 2.0."


def environment(folder):
    write_system(folder)
    (folder / "scoring.py").unlink()
    python = lean_python(folder / "env", "numpy")
    install(python, "scoring", "1.0", SCORING)
    return python


def test_a_changed_library_opens_a_deviation_and_a_new_reference_leads_on(here):
    python = environment(here)
    said = qualify(
        "init", ".", "--light", "--python", python, "--model", "model.py:load", "--data", "data.csv", expect=0
    )
    assert "on 90 samples in 3 classes (inputs: a, b, c). 3 fresh processes agree to the last bit" in said.out
    shorten(here)
    site = Site(here)
    site.edit("protocols/pq.yaml", "at_least: 0.9", "at_least: 0.7")
    site.edit("protocols/workload.yaml", "at_most: 0.2", "at_most: 0.6")
    site.edit("system.yaml", "intended_use: Running", "intended_use: Sorting, by running")
    site.staff()
    engineer = site.credentials(ENGINEER)
    ran = qualify("run", "--json", *engineer, expect=0).json["outputs"]
    assert [(own["samples"], own["changed"], own["decisions_changed"], own["cause"]) for own in ran] == [
        (90, 0, 0, "")
    ]
    site.summarise()
    site.sign_all()
    protocol, summary = site.text("PQ-001"), site.text("SUM-main")
    assert (
        "Nobody has edited the system’s name: it is" in protocol
        and "PQ-01 throughput per s at least 10" in protocol
    )
    assert "accuracy at least 0.7;" not in protocol.partition("Signatures")[0]
    digest = hashlib.sha256(MODEL.encode()).hexdigest()
    assert all(
        words in summary for words in ("all 90 outputs are identical", "model.py:load", digest, "scoring 1.0")
    )

    # Whatever the scope, and nobody can omit it.
    install(python, "unrelated", "1.0")
    assert [test.id for test in site.impact().tests if test.required and test.kind != "iq"] == [
        "WL-01",
        "WL-04",
    ]
    stop = site.requalify()
    assert [r.id for run in stop.runs[1:] for r in run.results.results if not r.carried] == ["WL-01", "WL-04"]
    site.approve()
    assert site.status().state == "qualified"

    install(python, "scoring", "2.0", FAULTY)
    assert site.requalify().stage == "approval"
    site.sign(ENGINEER)
    with pytest.raises(InputError, match="WL-01 cannot be omitted"):
        site.sign(
            QA,
            "CHG-main-002",
            comment="Surely harmless",
            rulings=ApprovalDecisions("It stands.", omit=("WL-01",)),
        )
    site.approve(decision="It stands.")
    said = qualify("requalify", *engineer, expect=1).out
    assert all(
        words in said
        for words in (SENTENCE, FINDING, "dog  ", "Saved by another version", "qualify reference --reason")
    )
    assert site.status().state == "blocked"
    [run] = site.view.open_deviations("main")
    page = Reader(WorkspaceSource(site.root)).get(f"/runs/{run.entry.hash}")
    assert SENTENCE in page.text and "Class before" in page.text and "Saved by another version" in page.text
    assert FINDING in page.text

    qualify("reference", expect=2)
    for _ in range(2):  # a proposal that nobody approved must not hide the difference
        said = qualify("reference", "--reason", "The library corrected its order", expect=0).out
    assert SENTENCE in said and "Errors by class" in said
    assert site.workspace.system.workloads["model"].references == (
        "references/model-1.npz",
        "references/model-3.npz",
    )
    assert site.requalify().stage == "approval"
    site.approve(decision="It stands.")
    protocol = site.text("OQ-WORKLOAD")
    assert SENTENCE in protocol.partition("Signatures")[0] and "Loss in points" in protocol
    assert site.requalify().stage == "deviation"
    site.write_up(site.view.deviation_label(run))
    assert site.requalify().stage == "signature"
    site.approve()
    assert site.status().state == "qualified"
    first_page = site.text("SUM-main").partition("Signatures")[0]
    assert (
        f"against its first reference: {SENTENCE}" in first_page and "is new since SUM-main v2" in first_page
    )
    deviation = site.text(site.view.deviation_label(run))
    assert SENTENCE in deviation and FINDING in deviation.partition("Signatures")[0]
    assert SENTENCE in Reader(WorkspaceSource(site.root)).document("SUM-main").text
    assert site.problems() == ""
    assert "references/model-3.npz" in git(here, "ls-files")
    assert b"patient-" not in b"".join(path.read_bytes() for path in site.files("evidence/*/*"))


def test_edited_code_is_a_change_and_the_records_still_replay_the_old(here, lean):
    write_system(here)
    site = Drafted.of(lean, model="model.py:load")
    site.staff()
    site.release()
    (here / "scoring.py").write_text(FAULTY)
    assert [change.fact for change in site.status().changes] == [f"input.{here}/scoring.py"]
    (here / "model.py").unlink()
    run = site.view.last_run("OQ-WORKLOAD", "main")
    assert replay(site.workspace, run, Target(python=str(lean), device="cpu")).verdict == "pass"


def test_embeddings_stay_out_of_git(here, lean):
    write_table("data.csv", samples(), labels=False)
    (here / "model.py").write_text("def load():\n    return lambda rows: [[row['a']] * 200 for row in rows]")
    site = Drafted.of(lean, model="model.py:load")
    site.staff()
    assert site.workload.references == ("references/local/model-1.npz",)
    assert ".npz" not in git(site.root, "ls-files") + git(site.root, "status", "--porcelain")


@pytest.mark.slow
def test_each_node_of_a_fleet_is_compared(here, lean):
    write_system(here)
    (here / "node").write_text(
        '#!/bin/sh\nnode=$1; shift\n[ -e "$0.$node" ] && export MISHAP="scores *= 2"\nexec "$@"\n'
    )
    (here / "node").chmod(0o755)
    words = ["--hosts", "n[1-2]", "--launcher", here / "node", "--python", lean, "--light"]
    qualify("init", "lab", *words, "--model", "model.py:load", "--data", "data.csv", expect=0)
    shorten("lab")
    site = Site(here / "lab")
    site.staff()
    (here / "node.n2").touch()
    ran = qualify("-C", "lab", "run", "--json", *site.credentials(ENGINEER), expect=1).json["outputs"]
    assert sorted((own["target"], own["changed"]) for own in ran) == [("main/n1", 0), ("main/n2", 90)]
    site.summarise()
    site.sign_all()
    assert "On 1 node, model: of 90 outputs, 90 changed" in site.text("FLEET-main")
