"""What an inspector asks about a model, from `init` to a drift in production and its closure."""

import csv

import numpy as np
import pytest
from PIL import Image

from tests.change.support import OneStepSite
from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, git
from tests.support.ssh import running_sshd
from tests.web.support import Reader
from tests.workload.support import CLASSES, MODEL, SCORING, shorten
from validation.web.sources import WorkspaceSource

CAUSE = ["--cause", "A new supplier", "--impact", "None on released batches", "--action", "Went back"]


def drawn(count, seed, shift=0.0):
    """The class is the largest of three columns, but for noise. An inspector errs on every tenth sample."""
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=count)
    values = random.normal(size=(count, 3)) + 4 * np.eye(3)[labels] + [shift, 0, 0]
    scores = np.exp(1.1 * values)
    return [
        {
            "id": f"sample-{seed}-{at}",
            **dict(zip("abc", values[at].round(6), strict=True)),
            "site": "AB"[at % 2],
            "inspector": CLASSES[(labels[at] + (at % 10 == 0)) % 3],
            "label": CLASSES[labels[at]],
            "prediction": CLASSES[values[at].argmax()],
            "confidence": round(scores[at].max() / scores[at].sum(), 2),
        }
        for at in range(count)
    ]


def write(path, rows, *without):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, [n for n in rows[0] if n not in without], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def drafted(here, lean, training, *options, model=MODEL):
    (here / "model.py").write_text(model)
    (here / "scoring.py").write_text(SCORING)
    write(here / "data.csv", drawn(600, 1), "prediction", "confidence")
    write(here / "train.csv", training, "prediction", "confidence")
    words = ["--python", lean, "--model", "model.py:load", "--data", "data.csv", "--training", "train.csv"]
    said = qualify(
        "init", "lab", "--light", *words, "--by", "site", "--replaces", "inspector", *options, expect=0
    )
    shorten(here / "lab")
    return OneStepSite(here / "lab"), said


def test_leaked_samples_fail_and_count_for_nothing(here, lean):
    # This model also takes the site as an input.
    copies = [row | {"id": "other", "label": "eel"} for row in drawn(600, 1)[10:40]]
    model = MODEL.replace("        exec(", '        assert rows[0]["site"]\n        exec(')
    site, said = drafted(here, lean, drawn(50, 2) + copies, model=model)
    assert "30 of the 600 test samples are also in the training data" in said.err
    assert "(inputs: a, b, c, site as text)" in said.out

    def check(*only, expect):
        words = [word for name in only for word in ("--only", name)]
        return qualify("-C", "lab", "check", "OQ-WORKLOAD", *words, "--json", expect=expect).json["tests"]

    [leaks] = check("WL-05", expect=1)
    assert leaks["actual"].startswith("30 of the 600 test samples (5%) leaked")
    assert "Exact copies: lines 12, 13, 14" in leaks["detail"]
    site.edit("protocols/workload.yaml", "leaked_share: 0", "leaked_share: 0.05")
    check("WL-05", expect=0)
    tables = qualify("-C", "lab", "tables", "lab/protocols/workload.yaml", expect=0).out
    assert "30 samples also in the training data, left out" in " ".join(tables.split()) and " 570 " in tables
    site.edit("protocols/workload.yaml", "type: independence", "type: outputs")
    site.edit("protocols/workload.yaml", "leaked_share: 0.05", "")
    site.edit(
        "protocols/workload.yaml", "training data\n    workload: model\n    limits:", "x\n    workload: model"
    )
    assert "Add a test of `type: independence`" in qualify("-C", "lab", "check", "OQ-WORKLOAD", expect=2).err


@pytest.mark.slow
def test_from_the_report_to_a_drift_and_its_closure(here, lean):
    stated = ["--set", "data_source=Lines 1 and 2 in March", "--undecided-below", "0.6"]
    site, said = drafted(here, lean, drawn(500, 2), *stated)
    assert "(inputs: a, b, c)" in said.out
    site.staff()
    engineer = site.credentials(ENGINEER)

    def monitor(rows, *without, expect):
        write(here / "log.csv", rows, "inspector", *without)
        return qualify("-C", "lab", "monitor", "--production", here / "log.csv", *engineer, expect=expect)

    def status(expect):
        return qualify("-C", "lab", "status", expect=expect).out

    qualify("-C", "lab", "check", "OQ-WORKLOAD", "--only", "WL-05", expect=0)
    site.release()
    assert "Limits for production" in site.text("OQ-WORKLOAD")
    report = " ".join(site.text("OQ-WORKLOAD-R-main").split())
    for sentence in (
        "Lines 1 and 2 in March",
        "Not stated by the site.",
        "None of the 600 test samples is among the 500 training samples (WL-05: pass)",
        "In 2 formal runs on 1 model, and in 1 dry run",
        "3 fresh processes gave identical outputs on all 600 samples",
        "site A",
        "The model against the process that it replaces",
        "Calibration: confidence and accuracy differ by",
    ):
        assert sentence in report

    assert (
        "no drift. Judged: inputs, subgroups, predictions, confidence, errors."
        in monitor(drawn(1000, 3), expect=0).out
    )
    entries = len(site.files("entries/*/*run*"))
    assert "has no column 'b'" in monitor(drawn(1000, 4), "b", expect=2).err
    assert len(site.files("entries/*/*run*")) == entries

    drifted = drawn(1000, 5, shift=1.5)
    drifted[7] |= {"id": "Patient-Zero", "a": 4.3219876, "site": "Secretville"}
    said = monitor(drifted, "label", expect=1).out
    assert "a: mean went from" in said and "That opened DEV-0005" in said
    assert "BLOCKED. Open: DEV-0005 (a drift in production)" in status(1)
    assert "a drift in production" in Reader(WorkspaceSource(site.root)).get("/").text
    page = Reader(WorkspaceSource(site.root)).get("/deviations").click("DEV-0005").click("Trends")
    assert "DEV-0005" in page.text and "a: mean went from" in page.text and page.tree.xpath("//img")
    kept = git(site.root, "log", "-p") + "".join(path.read_text("latin-1") for path in site.files("**/*"))
    assert not any(secret in kept for secret in ("Patient-Zero", "4.3219876", "Secretville", "sample-5-"))

    # Neither a run of the protocol nor a log of outputs alone retests it.
    site.run("OQ-WORKLOAD")
    assert "for want of their columns: inputs" in monitor(drawn(1000, 6), "a", "b", "c", expect=1).out
    assert (
        "Judge a later one" in qualify("-C", "lab", "deviation", "DEV-0005", *CAUSE, *engineer, expect=3).err
    )
    monitor(drawn(1000, 7), expect=1)
    qualify("-C", "lab", "deviation", "DEV-0005", *CAUSE, *engineer, expect=0)
    site.sign_all()
    assert "It is a check of production" in site.text("DEV-0005")
    assert "The largest effects" in site.text("DEV-0005") and "no drift (RUN-0008)" in status(0)

    assert "byte for byte that of RUN-0005" in monitor(drifted, "label", expect=1).out
    qualify("-C", "lab", "deviation", "DEV-0009", *CAUSE, "--accept", "Harmless", *engineer, expect=0)
    site.sign_all()
    status(0)
    assert "too few samples to rule a drift out" in monitor(drawn(30, 8), expect=3).out
    status(0)

    qualify("-C", "lab", "review", "--conclusion", "Fit.", *engineer, expect=0)
    site.sign_all()
    review = " ".join(site.text("REV-main").split())
    assert "6 checks of production: 3 no drift, 2 drift, 1 inconclusive" in review
    assert "The largest effect in each check" in review and "DEV-0005. Retested in RUN-0008; closed" in review

    # A lasting drift ends with a qualification on data like production's.
    monitor(drawn(1000, 9, shift=0.9), "label", expect=1)
    write(here / "data.csv", drawn(900, 10, shift=0.9), "prediction", "confidence")
    qualify("-C", "lab", "reference", "--reason", "Samples of the new supplier", expect=0)
    site.requalify()
    site.sign_all()
    site.requalify()
    assert "no drift" in monitor(drawn(1000, 11, shift=0.9), "label", expect=1).out
    qualify("-C", "lab", "deviation", "DEV-0011", *CAUSE, *engineer, expect=0)
    for signer in (ENGINEER, QA):
        site.sign(signer, "DEV-0011")
    site.requalify()
    site.conclude()
    site.decide()
    status(0)
    assert "None of the 900 test samples is among the 500 training samples" in site.text("SUM-main")
    assert "In 2 formal runs on 1 model, and in 0 dry runs" in site.text("SUM-main")
    assert site.problems() == ""


@pytest.mark.slow
@pytest.mark.needs("sshd", "ssh", "ssh-keygen")
def test_a_drift_blocks_every_node_of_a_fleet(here, lean):
    (here / "sshd").mkdir()
    with running_sshd(here / "sshd", "127.0.0.1", "127.0.0.2") as launcher:
        site, _ = drafted(
            here, lean, drawn(50, 2), "--hosts", "127.0.0.[1-2]", "--launcher", launcher("user")
        )
        site.edit("protocols/pq.yaml", "outliers:", "# outliers:")
        site.staff()
        engineer = site.credentials(ENGINEER)
        qualify("-C", "lab", "run", *engineer, expect=0)
        site.summarise()
        site.sign_all()
        write(here / "log.csv", drawn(1000, 5, shift=1.5))
        ran = qualify(
            "-C", "lab", "monitor", "--production", "../log.csv", "--json", *engineer, expect=1
        ).json
        assert [node["state"] for node in ran["targets"]] == ["blocked"] * 2
        deviation = ran["production"]["deviation"]
        qualify("-C", "lab", "deviation", deviation, *CAUSE, "--accept", "Harmless", *engineer, expect=0)
        site.sign_all()
        qualify("-C", "lab", "status", "--recorded", expect=0)
        qualify("-C", "lab", "review", "--conclusion", "Fit.", *engineer, expect=0)
        site.sign_all()
    assert "1 check of production: 1 drift" in site.text("REV-main") and site.problems() == ""


@pytest.mark.slow
def test_a_generative_model_is_marked_and_unchecked_independence_is_said(here, lean):
    (here / "model.py").write_text(
        "def load():\n    return lambda texts: [f'In short: {len(t)}' for t in texts]\n"
    )
    (here / "data.csv").write_text("text\n" + "".join(f"{'word ' * count}\n" for count in range(1, 41)))
    qualify(
        "init", "lab", "--light", "--python", lean, "--model", "model.py:load", "--data", "data.csv", expect=0
    )
    site = OneStepSite(here / "lab")
    site.staff()
    site.run("OQ-WORKLOAD")
    site.sign_all()
    report = site.text("OQ-WORKLOAD-R-main")
    assert "is generative. Such a model is outside the draft of EU GMP Annex 22" in report
    assert "Independence was not checked" in report
    refused = qualify(
        "-C", "lab", "monitor", "--production", "../data.csv", *site.credentials(ENGINEER), expect=3
    )
    assert "release" in refused.err


PICTURE_MODEL = """\
def load():
    return lambda paths: [["dark", "light"][sum(path.read_bytes()[-1024:]) > 128 * 1024] for path in paths]
"""


@pytest.mark.slow
def test_folders_of_images_leak_and_drift(here, lean):
    def pictures(name, seed, contrast=20):
        random = np.random.default_rng(seed)
        for label, level in (("dark", 90), ("light", 160)):
            (here / name / label).mkdir(parents=True)
            for at in range(100):
                pixels = np.kron(random.normal(level, contrast, (8, 8)), np.ones((4, 4)))
                Image.fromarray(np.uint8(pixels)).save(here / name / label / f"{at:03}.pgm")

    for name, *drawing in (("data", 0), ("train", 1), ("steady", 2), ("flat", 3, 5)):
        pictures(name, *drawing)
    Image.open(here / "data/dark/004.pgm").resize((64, 64)).save(here / "train/dark/copy.jpg")
    (here / "model.py").write_text(PICTURE_MODEL)
    words = ["--python", lean, "--model", "model.py:load", "--data", "data", "--training", "train"]
    said = qualify("init", "lab", "--light", *words, expect=0).err
    assert "resized or saved again: file 5. The files: dark/004.pgm" in said
    (here / "train/dark/copy.jpg").unlink()
    shorten(here / "lab")
    site = OneStepSite(here / "lab")
    site.edit("protocols/workload.yaml", "samples_per_class: 99", "samples_per_class: 100")
    site.staff()
    site.release()
    monitor = ["-C", "lab", "monitor", *site.credentials(ENGINEER), "--production"]
    assert "no drift. Judged: inputs, predictions." in qualify(*monitor, "../steady", expect=0).out
    assert "images: contrast went from" in qualify(*monitor, "../flat", expect=1).out
    # Neither can show that the drift has ended.
    assert "which passed. Give a log of recent" in qualify(*monitor, "../steady", expect=1).err
    assert "the test or training data itself" in qualify(*monitor, "../data", expect=1).err
    assert len(site.workspace.records().view.production_checks("main")) == 2
