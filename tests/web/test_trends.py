"""Trends of a simulated board that slows down, under a limit that is then revised."""

import json
from base64 import b64decode
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import numpy
import pytest
import yaml
from matplotlib.figure import Figure

from tests.pq.support import board
from tests.stored import FORMAT_1
from tests.support.command import qualify
from tests.support.lab import QA, Lab
from tests.web.support import Reader
from validation.documents.render import trend_chart
from validation.documents.render.trend_chart import PlottedRun, TrendPlot
from validation.ledger.clock import moment
from validation.ledger.files import Folder
from validation.ledger.records import read
from validation.schema.errors import InputError
from validation.web.sources import WorkspaceSource
from validation.workflow.reports import trends


@pytest.mark.slow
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

    histories = trends.histories(lab.workspace.records(), "main")
    plots = {history.metric: trends.plot(history) for history in histories}
    latency = [(round(run.value), run.mark, run.upper_limit) for run in plots["latency-p50"].runs]
    assert latency == [(2, "Pass", 5), (8, "Fail", 6), (9, "Fail", 6)]
    assert [run.mark for run in plots["throughput"].runs] == ["No limit", "No limit", "Does not count"]
    began = [moment(run.began) for run in lab.view.state.all_runs()]
    assert [run.time for run in plots["latency-p50"].runs] == began

    page = Reader(WorkspaceSource(lab.root)).get("/targets/main").click("Trends")
    pictures = [b64decode(source.partition(",")[2]) for source in page.tree.xpath("//img/@src")]
    assert "so this figure does not count" in page.text and "Measured without a limit" in page.text
    assert len(pictures) == len(lab.workspace.records().specification(lab.view.document("PQ-1")).cases) - 1
    qualify("-C", lab.root, "history", "latency-p50", "--plot", tmp_path / "plots", expect=0)
    assert next(tmp_path.glob("plots/*")).read_bytes() in pictures


def test_results_from_before_they_kept_their_figure_have_trends_without_their_raw_log():
    records = read(Folder(FORMAT_1 / "gpu/records"))
    with mock.patch.object(trends, "raw_logs", side_effect=InputError("It is held outside Git.")):
        histories = trends.histories(records, "main")
    # As its signed report prints them.
    assert [history.points[0].value for history in histories] == [0.968, 1.92e-7, 1.11, 1.52, 61_000]


def plot_of(*runs):
    """A value and an upper limit for each of some days in January."""
    days = [datetime(2026, 1, 1 + 2 * number, tzinfo=UTC) for number in range(len(runs))]
    plotted = [
        PlottedRun(day, value, value, value, "Pass" if value <= limit else "Fail", upper_limit=limit)
        for day, (value, limit) in zip(days, runs, strict=True)
    ]
    return TrendPlot("Latency", "ms", plotted)


def test_a_limit_changes_between_two_runs_and_at_neither():
    plot = plot_of((4, 5), (4, 5), (5.5, 6))
    first, second = plot.limits
    assert (first.value, second.value, first.end.day, second.start.day) == (5, 6, 4, 4)
    assert first.start < plot.runs[0].time and plot.runs[-1].time < second.end
    assert plot.limit_in_words("Upper") == "Upper limit: 5, then 6 ms"


def test_a_distant_limit_is_named_and_does_not_flatten_the_data():
    plot = plot_of((2.0, 1000), (2.4, 1000))
    bottom, top = plot.scale
    assert bottom < 2.0 and 2.4 < top < 2.6
    assert plot.limit_in_words("Upper") == "Upper limit: 1,000 ms (off the scale)"
    assert plot_of((2.0, 3), (2.4, 3)).scale[1] > 3


def test_failures_alone_keep_their_own_marker_and_the_axis_has_dates():
    def drawn(plot):
        axes = Figure().subplots()
        trend_chart._draw(plot, axes)
        return axes

    passed, failed = (drawn(plot_of(*[(value, 5)] * 4)) for value in (4, 6))
    looks = [(axes.lines[0].get_marker(), axes.lines[0].get_color()) for axes in (passed, failed)]
    assert looks[0][0] != looks[1][0] and looks[0][1] != looks[1][1]
    assert "2026-01-03" in [label.get_text() for label in failed.get_xticklabels()]
