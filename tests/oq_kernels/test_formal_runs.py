"""Known limitations, the baseline oracle and shared runs, in a workspace with signed records."""

from importlib.metadata import version

import pytest

from tests.oq_kernels import faults
from tests.support.lab import QA, Lab
from tests.support.office import text_of

HEAD = "id: OQ-001\nkind: oq\ntitle: Kernels\n"
CASE, REASON = "T-1/gelu-fp32-67-bound", "No model here uses GELU."
LIMITED = f"""\
known_limitations:
  - {{cases: {CASE}, versions: {{package.torch: "%s"}}, reason: {REASON}}}
tests:
  - {{id: T-1, verifies: URS-01, kernel: [gelu, relu], shape: 67}}
"""
DRIFT = "tests: [{id: T-1, verifies: URS-01, type: repeatability, kernel: exp, shape: 1031, drift: 1}]\n"
SHARED = """\
tests:
  - {id: T-1, verifies: URS-01, kernel: neg, shape: [%s]}
  - {id: T-2, verifies: URS-01, type: variations, kernel: [relu, amax], precision: [fp32, bf16], shape: 3x5}
"""
# Two roundoffs: well within the error bound.
NUDGE = "import torch\nreal = torch.exp\ntorch.exp = lambda x: real(x) * (1 + 2.0**-23)\n"


@pytest.fixture
def lab(tmp_path):
    lab = Lab.create(tmp_path / "lab")
    (lab.root / "protocols/IQ-001.yaml").unlink()
    lab.found()
    lab.enrol(QA, "qa")
    return lab


def approve(lab, text):
    (lab.root / "protocols/OQ-001.yaml").write_text(HEAD + text)
    lab.sign_all()


def results(lab):
    [completed] = lab.run()
    return completed.results


@pytest.mark.slow
def test_a_known_limitation_holds_for_its_versions_only_and_stays_printed(lab, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", faults.stack(tmp_path / "site", "gelu_is_approximated")["PYTHONPATH"])
    approve(lab, LIMITED % version("torch"))
    accepted = results(lab)
    assert accepted.verdict == "pass"
    assert [(r.id, r.verdict) for r in accepted.results if r.limitation] == [(CASE, "fail")]
    lab.sign_all()
    assert sum(REASON in text_of(path) for path in lab.files("**/*.docx")) >= 2  # protocol and report
    assert lab.problems() == ""
    approve(lab, LIMITED % "2.0.0")
    assert results(lab).verdict == "fail"


@pytest.mark.slow
def test_drift_within_the_bound_fails_against_the_qualified_run(lab, tmp_path, monkeypatch):
    approve(lab, DRIFT)
    assert "no baseline yet" in results(lab).results[0].actual
    lab.sign_all()
    lab.summarise()
    lab.sign_all()
    (tmp_path / "sitecustomize.py").write_text(NUDGE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    [drifted] = results(lab).results
    assert drifted.verdict == "fail"
    assert "within bound; drift" in drifted.actual
    assert lab.problems() == ""


@pytest.mark.slow
def test_a_run_that_several_agents_share_is_watched_recorded_and_verified(lab):
    sizes = ", ".join(map(str, range(1, 1001)))
    approve(lab, SHARED % sizes)
    shared = results(lab)
    assert (shared.verdict, len(shared.results)) == ("pass", 1004)
    lab.sign_all()
    assert any("varying empty, single" in text_of(path) for path in lab.files("**/*.docx"))
    assert lab.problems() == ""
