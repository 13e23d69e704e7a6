"""Protocols that spell a workload out, as every workspace did before workloads had names."""

import json

import numpy as np
import pytest

from tests.change.support import Site
from tests.support.environments import install, lean_python
from tests.workload.support import SCORING, samples
from validation.schema.base import digest_of
from validation.suite.protocol_file import Protocol

FORMS = """\
id: P
kind: pq
title: Every form
tests:
  - {id: A, model: &m {entry: "m.py:load", code: c.py, files: {w: w}, options: {k: 1}},
     data: d.npz, limits: &l {accuracy: {at_least: 0.9}}}
  - {id: B, type: pipeline, pipeline: *m, requests: r.jsonl, folder: f, allow_on_cpu: mm, limits: *l}
  - {id: C, type: endpoint, endpoint: {url: "https://example.org/", ca: w}, requests: r.jsonl, limits: *l}
  - {id: D, type: batch-invariance, model: {onnx: w, providers: X}, data: d.npz, batch_sizes: 2, max_error: 0}
  - {id: E, type: parity, model: {huggingface: f}, data: d.npz, inputs: [a, b], modes: bf16, max_error: 0.1}
  - {id: F, type: error-rates, model: {exported: w}, data: d.npz, classes: [a, b],
     samples_per_class: 99, limits: {error_rate: 0.1}}
"""
TIMED = """\
id: PQ-001
kind: pq
title: Serving
tests:
  - id: PQ-1
    verifies: URS-03
    model: {entry: "../workloads/model.py:load"}
    data: ../held-out.npz
    window_s: 0.05
    warmup_s: 0
    repeats: 1
    limits: {accuracy: {at_least: 0.9}}
"""


def test_they_freeze_to_the_bytes_that_the_first_release_gave(tmp_path):
    """So approvals, baselines and carried results hold. The digest is from that release."""
    (tmp_path / "f").mkdir()
    for name in ("m.py", "c.py", "w", "d.npz", "r.jsonl", "f/Thumbs.db"):
        (tmp_path / name).write_text(name)
    (tmp_path / "p.yaml").write_text(FORMS)
    frozen = Protocol(tmp_path / "p.yaml").freeze()
    # A method's prose is only printed. Its name and version are what a verdict rests on.
    unworded = frozen.model_copy(update={"methods": dict.fromkeys(frozen.methods, "")})
    assert digest_of(unworded) == "1e8825e75808eeca646266862b03467df47c155d1ff652698d2d72a9d1619838"


@pytest.mark.slow
def test_the_next_requalification_drafts_the_comparison_and_says_what_it_cannot_show(tmp_path):
    python = lean_python(tmp_path / "env", "numpy")
    site = Site.drafted(tmp_path)
    install(python, "scoring", "1.0", SCORING)
    (site.root / "workloads").mkdir()
    (site.root / "workloads/model.py").write_text(
        "import scoring\n\ndef load():\n    return scoring.scores\n"
    )
    np.savez(site.root / "held-out.npz", inputs=samples(), labels=np.arange(90) % 3)
    (site.root / "protocols/pq.yaml").write_text(TIMED)
    with (site.root / "system.yaml").open("a") as file:
        file.write("# Ours.\n")
    site.staff()
    site.release()
    assert "No test compares every output of the model in PQ-1" in site.text("SUM-main")

    install(python, "unrelated", "1.1")
    stop = site.requalify()
    assert (stop.stage, "cannot show whether this one moved" in stop.revised[0]) == ("approval", True)
    assert "# Ours.\nworkloads:\n  model:\n" in (site.root / "system.yaml").read_text()
    site.approve(decision="It stands.")
    assert site.requalify().stage == "signature"
    site.approve()
    assert "was recorded after SUM-main v1, so it cannot show" in site.text("SUM-main")
    assert "No test compares" not in site.text("SUM-main")
    assert site.status().state == "qualified"

    install(python, "scoring", "1.1", SCORING.replace("1.1", "30"))
    assert site.requalify().revised == []
    site.approve(decision="It stands.")
    stop = site.requalify()
    assert stop.stage == "deviation" and "90 changed, none of them" in json.dumps(
        [r.actual for r in stop.runs[-2].results.results]
    )
    assert site.problems() == ""
