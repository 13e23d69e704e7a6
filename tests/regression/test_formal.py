"""Through approval, formal runs, signed reports and verification."""

import zipfile

import openpyxl
import pytest
import yaml

from tests.regression.support import command, rows, write
from tests.support.lab import QA, Lab
from validation.schema.errors import InputError
from validation.workflow.reports import trends

PLAN = {
    "verifies": "URS-01",
    "predictions": "../p.csv",
    "classes": ["ok", "crack"],
    "samples_per_class": 1000,
}
TESTS = [
    PLAN
    | {
        "id": "R-1",
        "type": "error-rates",
        "limits": {"error_rate": 0.2},
        "drift": {"previous": 0.035, "launch": 0.035},
    },
    PLAN | {"id": "R-2", "type": "fleet", "by": "unit", "limits": {"error_rate": 0.2}},
]
HEADER = {"id": "PQ-001", "kind": "pq", "title": "Defect classifier"}


@pytest.fixture
def lab(tmp_path, bare):
    lab = Lab.create(tmp_path / "lab", bare)
    lab.found()
    lab.enrol(QA, "qa")
    return lab


def test_a_leak_is_caught_against_the_recorded_launch_baseline(lab, tmp_path):
    path = lab.root / "protocols" / "PQ-001.yaml"
    path.write_text(yaml.safe_dump(HEADER | {"tests": TESTS}))
    with pytest.raises(InputError, match="reviewer"):
        lab.sign_all()
    path.write_text(yaml.safe_dump(HEADER | {"reviewer": QA, "tests": TESTS}))
    lab.sign_all()
    for lost in (0, 20, 60):
        write(lab.root / "p.csv", rows(ok=(1000, ()), crack=(1000, range(lost))), unit="U1", model="m-1")
        lab.run(*["PQ-001"] * bool(lost))
        if lost < 60:
            lab.sign_all()
            lab.summarise()
            lab.sign_all()
    label = lab.view.label(list(lab.view.state.runs.values())[-1])
    histories = trends.histories(lab.workspace.records(), "main")
    assert {history.test for history in histories} == {test["id"] for test in TESTS}
    leak = next(history for history in histories if history.judged[-1].verdict == "fail")
    # The first had no baseline to compare with, and a failure has no room left.
    assert [each.run for each in leak.unplotted] == ["RUN-0002", label] and leak.unit == trends.ROOM
    status, found = command("-C", lab.root, "tables", label, "--out", tmp_path / "run.xlsx")
    assert status == 0, found
    crack = {
        table["caption"]: table["rows"][0][-1] for table in found["tables"] if "since" in table["caption"]
    }
    assert crack["R-1: Loss of accuracy since the launch baseline"] == "fail"
    assert crack["R-1: Loss of accuracy since the previous run"].startswith("inconclusive")
    assert list(openpyxl.load_workbook(tmp_path / "run.xlsx").worksheets[0].values)[1][:4] == (
        "U1",
        "crack",
        1000,
        60,
    )
    lab.sign_all()
    texts = [zipfile.ZipFile(file).read("word/document.xml").decode() for file in lab.files("**/*.docx")]
    assert any("since the launch baseline" in text and "Limits of this report" in text for text in texts)
    (lab.root / "p.csv").unlink()  # the verdicts are recomputed without it
    assert lab.problems() == ""
    assert not any(b"sample-crack" in file.read_bytes() for file in lab.files("**/*"))
