"""Trends of a simulated board that slows down, under a limit that is then revised."""

import json
from base64 import b64decode
from pathlib import Path

import numpy
import yaml

from tests.pq.support import board
from tests.support.lab import QA, Lab
from tests.web.support import Reader
from validation.ledger.files import Folder
from validation.ledger.records import read
from validation.web.sources import WorkspaceSource
from validation.workflow.reports import figure_trends


def test_each_figure_is_plotted_against_the_limit_of_its_own_run(tmp_path, bare):
    (tmp_path / "site").mkdir()
    for path in Path(numpy.__file__).parent.parent.glob("numpy*"):
        (tmp_path / "site" / path.name).symlink_to(path)
    lab = Lab.create(tmp_path / "lab", f"{bare}, env: {{PYTHONPATH: {tmp_path / 'site'}}}")
    test = board(folder := lab.root / "protocols", "state") | {"id": "PQ-01", "verifies": "URS-01"}
    lab.found()
    lab.enrol(QA, "qa")
    for pace_ms, limit, gain in ((2, 5, 2), (8, 6, 2), (9, 6, 3)):  # the last also computes wrongly
        test["limits"]["latency_ms"]["p50"]["at_most"] = limit
        (folder / "pq.yaml").write_text(
            yaml.safe_dump({"id": "PQ-1", "kind": "pq", "title": "T", "tests": [test]})
        )
        (folder / "state.json").write_text(json.dumps({"pace_s": pace_ms / 1e3, "gain": gain}))
        lab.sign_all()
        lab.run("PQ-1")

    found = figure_trends.trends(lab.workspace.records(), "main")
    charts = {t.points[0].result.id: figure_trends.chart(t) for t in found if t.plotted}
    latency = {series.name: [round(y) for y in series.y] for series in charts["PQ-01/latency-p50"].series}
    assert latency == {"Pass": [2], "Fail": [8, 9], "Upper limit": [5, 6, 6]}
    assert any(chart.y_limits == {"Upper limit: 64": 64} for chart in charts.values())
    page = Reader(WorkspaceSource(lab.root)).get("/targets/main").click("Trends")
    pictures = page.tree.xpath("//img/@src")
    assert "so this figure does not count" in page.text
    assert [b64decode(source.partition(",")[2])[:4] for source in pictures] == [b"\x89PNG"] * len(charts)


def test_results_from_before_they_kept_their_figure_have_trends_too():
    records = read(Folder(Path(__file__).parents[2] / "records/gpu/records"))
    found = {t.points[0].result.case: t.plotted[0][1].value for t in figure_trends.trends(records, "main")}
    # As its signed report prints them.
    assert list(found.values()) == [0.968, 1.92e-7, 1.11, 1.52, 61_000]
