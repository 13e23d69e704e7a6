"""Subgroups, the replaced process and undecided samples, as further limits of `error-rates`."""

import numpy as np
import pytest
from scipy import special, stats
from sklearn.calibration import calibration_curve

from tests.regression.support import Run, rows, write
from validation.agent.models.confidence import confidences
from validation.agent.models.outputs import outputs_from
from validation.agent.models.recording import recording_of
from validation.schema.exhibits import Chart

TEST = {"type": "error-rates", "predictions": "p.csv", "classes": ["ok", "crack"], "samples_per_class": 100}


def run(folder, table, limits=(), **keys):
    write(folder / "p.csv", table)
    return Run(folder, TEST | {"limits": {"error_rate": 0.2, **dict(limits)}} | keys)


def test_each_subgroup_is_judged_on_its_own_and_a_small_one_says_what_it_needs(tmp_path):
    def table(wrong, sites):
        return [
            row | {"site": sites(at), "camera": f"{sites(at)}{at % 2}"}
            for at, row in enumerate(rows(ok=(500, wrong), crack=(500, ())))
        ]

    def judged(*args, **keys):
        return run(tmp_path, table(*args), {"subgroup_error_rate": 0.1}, by=["site", "camera"], **keys)["T"]

    assert judged((), lambda at: "AB"[at < 100]).verdict == "pass"  # though no site has the other's cameras
    hidden = judged(range(30), lambda at: "AB"[at < 100])
    assert hidden.verdict == "fail" and "site B: error rate 30%" in hidden.detail
    # With none wrong, Agresti-Coull's upper bound first reaches 10% at 42 samples.
    small = judged((), lambda at: "AB"[at < 10])
    assert small.reason == "too_few_samples" and "with 10 of the 42 samples that it needs" in small.detail
    assert "site C" in judged((), lambda at: "A", expected={"site": ["A", "C"]}).detail


def test_the_model_is_compared_with_the_replaced_process_by_class(tmp_path):
    def judged(model_wrong, spelt=str):
        people = rows(ok=(400, range(40)), crack=(400, range(4)))
        other = {"ok": "crack", "crack": "ok"}
        table = [
            row | {"inspector": spelt(row["label"] if old["prediction"] != "other" else other[row["label"]])}
            for row, old in zip(rows(ok=(400, ()), crack=(400, model_wrong)), people, strict=True)
        ]
        return run(tmp_path, table, replaced={"column": "inspector", "margin": 0.02})

    assert judged(range(4), str.upper)["T/replaced"].verdict == "pass"
    worse = judged(range(2, 32))  # better over all, and worse on cracks
    assert (worse["T"].verdict, worse["T/replaced"].verdict) == ("pass", "fail")
    [table, _] = [own for own in worse.exhibits if "replaces" in own.caption]
    crack = next(row for row in table.rows if row[0] == "crack")
    assert crack[2:6] == ["99%", "92.5%", "28", "2"] and stats.binomtest(2, 30).pvalue < 1e-4
    assert crack[8] == "< 0.0001"
    assert "names no class" in judged((), lambda name: name[0])["T/replaced"].actual


def test_undecided_samples_and_calibration_agree_with_scikit_learn(tmp_path):
    random = np.random.default_rng(0)
    confidence = random.beta(8, 1, 2000).round(2)
    right = random.random(2000) < confidence
    labels = rows(ok=(1000, np.flatnonzero(~right[:1000])), crack=(1000, np.flatnonzero(~right[1000:])))
    table = [row | {"confidence": own} for row, own in zip(labels, confidence, strict=True)]

    def judged(share, error_rate):
        return run(tmp_path, table, undecided={"below": 0.8, "share": share, "error_rate": error_rate})

    passed, decided = judged(0.2, 0.1), confidence >= 0.8
    assert passed["T/undecided"].verdict == "pass"
    assert f"share left undecided {100 * (~decided).mean():.3g}%" in judged(0.1, 0.1)["T/undecided"].detail
    errors = judged(0.2, 0.03)["T/undecided"]
    assert errors.verdict == "fail" and f"the decided {100 * (~right[decided]).mean():.3g}%" in errors.detail
    [chart] = [own for own in passed.exhibits if isinstance(own, Chart) and "Calibration" in own.caption]
    accuracy, mean = calibration_curve(right, confidence, n_bins=10)
    assert chart.series[0].x == pytest.approx(100 * mean) and chart.series[0].y == pytest.approx(
        100 * accuracy
    )
    table[5]["confidence"] = ""
    assert "not between 0 and 1, at line 7" in judged(0.2, 0.1)["T/undecided"].actual


LOGITS = np.array([[2.0, -1, 0], [0, 0.5, 3]])


@pytest.mark.parametrize(
    ("result", "by", "expected"),
    [
        (LOGITS, "best", special.softmax(LOGITS, 1).max(1)),
        (special.softmax(LOGITS, 1), "best", special.softmax(LOGITS, 1).max(1)),
        (np.array([0.9, 0.2]), "threshold", [0.9, 0.8]),
        (np.array([3.0, -2]), "threshold", special.expit([3, 2])),
        (
            [{"label": "a", "confidence": 0.7, "ms": 40}, {"label": "b", "confidence": 0.6, "ms": 9}],
            "text",
            [0.7, 0.6],
        ),
        ([{"label": "a", "ms": 40.0}, {"label": "b", "ms": 9.0}], "text", None),
        (["a", "b"], "text", None),
        (np.array([0, 1]), "number", None),
    ],
)
def test_confidence_is_read_from_what_a_model_returns(result, by, expected):
    rule = {"by": by, "classes": ["a", "b", "c"], "threshold": 0.5}
    read = confidences(recording_of([outputs_from(result, 2)]), rule)
    assert read is None if expected is None else read == pytest.approx(expected)
