"""Trends of a simulated board that slows down, under a limit that is then revised."""

import json
import shutil
from base64 import b64decode
from pathlib import Path

import numpy
import yaml

from tests.pq.support import board
from tests.support.lab import QA, Lab
from tests.web.support import Reader
from validation.web.sources import Live, Packaged
from validation.workflow import trending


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

    charts = {
        c.caption.split()[0]: c for c in map(trending.chart, trending.trends(lab.workspace.records(), "main"))
    }
    latency = {series.name: [round(y) for y in series.y] for series in charts["PQ-01/latency-p50"].series}
    assert latency == {"Pass": [2], "Fail": [8, 9], "Upper limit": [5, 6, 6]}
    assert any(chart.y_limits == {"Upper limit: 64": 64} for chart in charts.values())
    pictures = Reader(Live(lab.root)).get("/targets/main").click("Trends").tree.xpath("//img/@src")
    assert [b64decode(source.partition(",")[2])[:4] for source in pictures] == [b"\x89PNG"] * len(charts)


def test_results_from_before_they_kept_their_figure_have_trends_too(tmp_path):
    example = shutil.copytree(Path(__file__).parents[2] / "records/gpu", tmp_path / "gpu")
    records = Packaged(example).verified().records
    found = {t.points[0].result.id: t.points[0].figure.value for t in trending.trends(records, "main")}
    # As its signed report prints them.
    assert (found["PQ-01/accuracy"], round(found["PQ-01/latency-p50"], 2)) == (581 / 600, 1.11)

    [run] = records.view.attempts("PQ-001", "main")
    next(example.rglob(run.endings[0].node.evidence("observations"))).unlink()
    page = Reader(Packaged(example)).get("/trends/main")
    assert page.text.count("Not plotted, but listed below") == 5 and "581 of 600 samples" in page.text
