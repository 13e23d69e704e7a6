"""The whole path, on a target that holds only torch and NumPy."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import office, warm
from tests.support.command import qualify
from tests.support.environments import install, lean_python
from tests.support.office import text_of
from validation.ledger.files import Folder
from validation.ledger.records import read
from validation.schema.results import Observation
from validation.workflow.workspace.pseudonyms import Pseudonymiser

ROOT = Path(__file__).parents[2]
ISSUED = {
    "VAL-PLAN",
    *(f"{kind}-001{report}" for kind in ("IQ", "OQ", "PQ") for report in ("-R-main", "")),
    *("OQ-WORKLOAD", "OQ-WORKLOAD-R-main", "TRACE-main", "AUDIT-TRAIL", "SUM-main", "CHG-main-001"),
}
REVISED = {"OQ-WORKLOAD", "PQ-001", "SUM-main"}
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
sys.path.append({root!r})
from tests.support import warm
from validation.cli import main
warm.configure({cold}, {libraries})
main()
"""


def contents(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    python = lean_python(folder / "env", "torch", "numpy")
    install(python, "unrelated", "1.0")
    before = contents(folder / "env")
    words = [
        sys.executable,
        "-c",
        WITHOUT_TORCH.format(root=str(ROOT), cold=warm.cold, libraries=warm.libraries),
        "demo",
        folder / "Démo 1",
        "--python",
        python,
        "--device",
        "cpu",
    ]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert contents(folder / "env") == before
    return folder / "Démo 1", python, done.stdout


def documents(folder):
    return sorted((folder / "records/documents").iterdir())


def document(folder, name="SUM-main"):
    return max((folder / "records/documents").glob(f"{name}-v*"))


def test_it_ends_in_signed_documents_that_verify(demo):
    folder, _, said = demo
    for version, names in (("-v1-", ISSUED), ("-v2-", REVISED)):
        assert {
            path.name.partition(version)[0] for path in documents(folder) if version in path.name
        } == names
    assert "digits: all 600 outputs are identical." in said.partition("Then an update")[0]
    sentence = re.search(r"digits: all 600 outputs are equivalent, the largest difference is .*", said)[0]
    assert sentence in text_of(document(folder)).partition("Signatures")[0]
    assert text_of(document(folder)).count("Where the data came from") == 1  # the update changed its code
    assert said.splitlines()[-1] == f"Open {document(folder)}"
    found = qualify("-C", folder, "verify", "--json", expect=0).json
    assert {finding["kind"] for finding in found["findings"]} == {
        "root_not_pinned",
        "end_unknown",
        "demonstration",
    }
    assert found["checked"]["verdicts"] > 50
    assert subprocess.run(["git", "status", "--porcelain"], cwd=folder, capture_output=True).stdout == b""


def test_only_what_is_loaded_is_pinned(demo):
    pinned = re.findall(r"fact: package\.(\S+)", (demo[0] / "protocols/iq.yaml").read_text())
    assert {"torch", "numpy"} <= set(pinned)
    assert "unrelated" not in pinned
    with zipfile.ZipFile(document(demo[0], "IQ-001-R-main")) as report:
        assert b"package.unrelated" in report.read("customXml/item1.xml")


@pytest.mark.needs("soffice", "pdftotext")
def test_libreoffice_accepts_each_signature_and_every_page_is_marked(demo, tmp_path):
    signed = office.signatures(*documents(demo[0]))
    assert [[(intact, "Demo QA" in signer) for intact, signer in each] for each in signed] == [
        [(True, True)]
    ] * (len(ISSUED) + len(REVISED))
    [pdf] = office.convert([document(demo[0])], tmp_path)
    pages = office.pages(pdf)
    for number, page in enumerate(pages, 1):
        assert all(words in page for words in ("DEMONSTRATION", "SUM-main", f"Page {number} of {len(pages)}"))


def test_one_changed_byte_of_a_document_fails(demo, tmp_path):
    shutil.copytree(demo[0], tmp_path / "copy")
    target = document(tmp_path / "copy")
    with zipfile.ZipFile(document(demo[0])) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"PASS: approving", b"PASs: approving"))
    assert target.name in qualify("verify", tmp_path / "copy", expect=1).out
    qualify("verify", target, expect=1)


def test_status_notices_a_new_version_and_impact_spares_the_tests(demo):
    folder, python, _ = demo
    assert qualify("-C", folder, "status", "--json", expect=0).json["state"] == "qualified"
    install(python, "unrelated", "1.1")
    changes = qualify("-C", folder, "status", "--json", expect=1).json["changes"]
    assert ("package.unrelated", "1.0", "1.1") in [(c["fact"], c["before"], c["after"]) for c in changes]
    repeated = qualify("-C", folder, "impact", "--json").json["repeat"]
    assert [test["id"] for test in repeated if test["kind"] != "iq"] == ["WL-01", "WL-04"]
    install(python, "unrelated", "1.0")


def test_a_target_without_torch_gives_signed_records_of_that(bare, tmp_path):
    assert qualify("demo", tmp_path, "--python", bare, "--json", expect=3).json["verdict"] == "inconclusive"
    assert "does not release the target" in text_of(document(tmp_path))
    qualify("verify", tmp_path, expect=0)
    assert qualify("-C", tmp_path, "status", "--json", expect=3).json["state"] == "not_qualified"


@pytest.mark.parametrize("example", ["cpu", "gpu"])
def test_the_example_records_still_verify(example, tmp_path):
    assert (
        qualify("verify", ROOT / "records" / example, "--json", expect=0).json["checked"]["documents"] >= 16
    )
    personal = re.compile(rb"GPU-[0-9a-f]{8}-|[\"> ]/(home|root|tmp|work)/")
    for path in (path for path in (ROOT / "records" / example).rglob("*") if path.is_file()):
        data = (
            zipfile.ZipFile(path).read("word/document.xml") if zipfile.is_zipfile(path) else path.read_bytes()
        )
        assert not personal.search(data), path
    copy = shutil.copytree(ROOT / "records" / example, tmp_path / "copy")
    next(copy.glob("records/documents/*")).unlink()
    qualify("verify", copy, expect=1)


def test_the_cpu_example_has_a_change_and_a_closed_deviation():
    view = read(Folder(ROOT / "records/cpu/records")).view
    cited = view.cited(view.release("main"))
    approved = [document.event.kind for document in cited if view.approval(document)]
    assert approved == ["change", "deviation", "protocol"]  # whose pin of NumPy moved
    assert view.deviating("main") and not view.open_deviations("main")


def test_a_card_gets_its_pseudonym_in_every_repeat():
    proof = {"device": "cuda:0", "uuid": "GPU-1234"}
    masked = (
        Pseudonymiser(b"key")
        .observation(Observation(data={"ran_on": [proof], "each": [{"ran_on": [proof]}]}))
        .data
    )
    assert "GPU-1234" not in str(masked) and masked["each"][0]["ran_on"] == masked["ran_on"]


@pytest.mark.gpu
def test_on_a_gpu(tmp_path):
    qualify("demo", tmp_path, expect=0)
    assert "cuda:0 (" in text_of(document(tmp_path))
    qualify("-C", tmp_path, "status", expect=0)
    qualify("-C", tmp_path, "status", env={"CUDA_VISIBLE_DEVICES": ""}, expect=1)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_installed_outside_the_checkout(source, demo, bare, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    options = ["--no-deps", "--no-build-isolation"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *options, "--wheel-dir", tmp_path, ROOT], check=True)
    origin = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run(
        [*pip, "install", *options, "--no-compile", "--target", tmp_path / "site", origin], check=True
    )
    (tmp_path / "work").mkdir()
    here = {
        "cwd": tmp_path / "work",
        "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        "check": True,
    }
    where = subprocess.run(
        [sys.executable, "-c", "import validation; print(validation.__file__)"], capture_output=True, **here
    )
    assert str(tmp_path) in where.stdout.decode()
    # On a bare interpreter it needs every shipped file too, and takes seconds.
    python, status, count = (bare, 3, 8) if source == "wheel" else (demo[1], 0, len(ISSUED) + len(REVISED))
    words = [tmp_path / "site/bin/qualify", "demo", "demo", "--python", python]
    assert subprocess.run(words, **here | {"check": False}).returncode == status
    assert len(documents(tmp_path / "work/demo")) == count
    assert list(tmp_path.glob("site/validation/_shipped/protocols/oq-quick.yaml"))
