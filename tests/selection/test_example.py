"""The manual's example, as it stands: three precisions, really measured."""

import re
import shutil
import sys
from unittest import mock

import pytest

from tests.path.test_manual import ROOT, blocks, follow
from tests.selection.support import Bench
from tests.support.command import qualify
from tests.support.environments import lean_python
from tests.support.lab import QA, Lab
from tests.support.office import text_of
from validation.ledger.records import Records

EXAMPLE = ROOT / "docs/examples/study"


@pytest.mark.slow
def test_three_precisions_from_pre_registration_to_a_signed_report(tmp_path):
    (tmp_path / "secret").write_text("typed at the prompt")
    (folder := tmp_path / "study").mkdir()
    python = lean_python(tmp_path / "env", "torch", "numpy")
    script = blocks("docs/selection.md", "sh")[0].replace("--light", f"--light --python {python}")
    script = re.sub(r"(?m)^.*( --as | enrol ).*", r"\g<0> --passphrase-file ../secret", script)
    said = follow(f"EXAMPLE={EXAMPLE}\n{script}", folder)
    assert "VALID" in said and "conclude: qualify study award STUDY-001" in said
    (ranking,) = qualify("-C", folder, "study", "show", "STUDY-001", "--json").json["rankings"]
    standings = {standing["candidate"]: standing for standing in ranking["standings"]}
    assert {name: s["verdict"] for name, s in standings.items()} == {
        "fp64": "pass",
        "fp32": "pass",
        "bf16": "fail",
    }
    errors = [standings[n]["readings"]["classify"]["output_error"]["value"] for n in ("fp64", "fp32", "bf16")]
    assert errors[0] < 2**-40 < errors[1] < 2**-16 < errors[2]
    # 20,000 once, and 7,000 a year times the annuity factor 2.723248 (3 years at 5%), each line rounded.
    assert float(standings["fp64"]["cost"]["total"]) == pytest.approx(39062.74, abs=0.02)
    (report,) = folder.glob("records/documents/STUDY-001-AWARD-v1-*.docx")
    assert "Monthly retraining" in text_of(report)


@pytest.mark.slow
def test_metered_power_reaches_the_costs(tmp_path):
    bench = Bench(Lab.create(tmp_path / "lab", lean_python(tmp_path / "env", "torch", "numpy")).root)
    (bench.root / "protocols/IQ-001.yaml").unlink()
    for name in ("pq.yaml", "model.py"):
        shutil.copy(EXAMPLE / name, bench.root / "protocols")
    follow(f"{sys.executable} protocols/model.py", bench.root)
    meter = "meter: {ipmi: [echo, 'Instantaneous power reading: 200 Watts'], interval_s: 0.05}"
    bench.edit("protocols/pq.yaml", "verifies: URS-05", f"verifies: URS-01\n    {meter}")
    bench.edit("protocols/pq.yaml", "window_s: 0.5", "window_s: 2")
    bench.write_study((EXAMPLE / "study.yaml").read_text().replace("STUDY-001", "S-1"))
    bench.edit("studies/study.yaml", "discount_rate: 5%", "electricity: {per_kwh: 0.25, pue: 1.5}")
    bench.found()
    bench.enrol(QA, "qa")
    bench.sign_all()
    bench.run()
    lines = bench.ranking().standing("fp64").cost.lines
    assert (lines["power"], lines["cooling"]) == (876, 438)  # 0.2 kW × 16 h × 1,095 days × 0.25
    assert "Mean power (W) was read from" in bench.issue()
    assert bench.problems() == ""

    # The same observations, had they proved another device.
    parsed = Records.parsed

    def elsewhere(records, node, role, schema):
        found = parsed(records, node, role, schema)
        for step in found.steps.values() if role == "observations" else ():
            step.data["ran_on"] = [{"device": "cuda:0"}]
        return found

    with mock.patch.object(Records, "parsed", elsewhere):
        assert [attempt.verdict for attempt in bench.ranking().attempts] == [None] * 3
