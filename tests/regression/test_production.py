"""Production against the qualified data: what alarms, what stays quiet, and what is refused."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageFilter
from scipy import stats
from statsmodels.stats.proportion import proportion_effectsize

from tests.regression.drift_simulations import CRITERION, shares
from validation.readers import large_table
from validation.readers.table_reader import read_table
from validation.regression.production import logs, verdicts
from validation.regression.production.outputs import QualifiedOutputs
from validation.schema.errors import InputError
from validation.stats.effects import Moments, mean_shift, moments, share_shift

CLASSES = ["ok", "crack"]
OUTPUTS = ["prediction", "confidence", "label"]


def table(seed, count=1000, cracks=0.2, wrong=0.02):
    random = np.random.default_rng(seed)
    label = (random.random(count) < cracks) * 1
    return pd.DataFrame(
        {
            "weight": random.normal(500 + 10 * label, 5),
            "line": random.choice(["north", "south", "east"], count, p=[0.6, 0.3, 0.1]),
            "remark": [f"note {seed}-{at} " + "word " * random.integers(5, 15) for at in range(count)],
            "label": np.take(CLASSES, label),
            "prediction": np.take(CLASSES, label ^ (random.random(count) < wrong)),
            "confidence": random.beta(20, 1, count),
        }
    )


def outputs_of(frame):
    labels, decisions = (
        np.array([CLASSES.index(v) for v in frame[name]]) for name in ("label", "prediction")
    )
    return QualifiedOutputs(CLASSES, decisions, labels, frame["confidence"].to_numpy(), None, labels >= 0)


def observed(data, reference, log, **stated):
    args = {
        "layout": {"apart": []},
        "by": [],
        "ignore": [],
        "requires": [],
        "prevalence": {},
        "labels": "label",
    }
    return json.loads(json.dumps(logs.observe(args | stated, data, reference, log)))


def drifted(seen):
    judged = verdicts.judged(CRITERION, seen)
    assert "inconclusive" not in {m.verdict for m in judged if m.counts} or "fail" in {
        m.verdict for m in judged
    }
    return {measure.name for measure in judged if measure.verdict == "fail"}


@pytest.fixture
def check(tmp_path):
    def check(log, qualified=table(0), **stated):  # noqa: B008
        qualified.drop(columns=OUTPUTS[:2]).to_csv(tmp_path / "data.csv", index=False)
        log.to_csv(tmp_path / "log.csv", index=False)
        return observed(tmp_path / "data.csv", outputs_of(qualified), tmp_path / "log.csv", **stated)

    return check


def test_effects_agree_with_scipy_and_statsmodels():
    random = np.random.default_rng(0)
    before, after = random.normal(size=400), random.normal(size=400)
    after = (after - after.mean()) / after.std() * before.std() + before.mean() + 0.01
    ours, theirs = mean_shift(moments(before), moments(after), 0.95), stats.ttest_ind(after, before)
    interval = np.divide(theirs.confidence_interval(), stats.tstd(before))
    assert (ours.low, ours.high) == pytest.approx(interval, abs=3e-4)  # ours has fewer degrees of freedom
    shift = share_shift(Moments(500, 0.01), Moments(10**12, 0.04), 0.95)
    wilson = stats.binomtest(5, 500).proportion_ci(method="wilson")
    expected = [proportion_effectsize(0.04, share) for share in (0.01, wilson.high, wilson.low)]
    assert (shift.estimate, shift.low, shift.high) == pytest.approx(expected, abs=1e-5)


def test_steady_production_passes_every_part(check):
    seen = check(table(1).round({"confidence": 2}))
    assert list(seen["measures"]) == ["inputs", "predictions", "confidence", "errors"]
    assert {verdicts.judge(CRITERION | {"part": part}, seen).verdict for part in seen["measures"]} == {"pass"}


def every(frame, nth, name, value):
    return frame.assign(**{name: frame[name].where(frame.index % nth != 0, value)})


@pytest.mark.parametrize(
    ("change", "measure"),
    [
        (lambda t: t.assign(weight=t.weight + 4), "weight: mean"),
        (lambda t: t.assign(weight=2 * t.weight - t.weight.mean()), "weight: spread"),
        (lambda t: every(t, 20, "weight", -999), "weight: outside the tested range"),
        (lambda t: every(t, 10, "weight", np.nan), "weight: missing"),
        (lambda t: every(t, 3, "line", "east"), "line: category ranked 3"),
        (lambda t: every(t, 10, "line", "west"), "line: categories that were not tested"),
        (lambda t: t.assign(remark=t.remark.str[:30]), "remark: length"),
        (lambda t: every(t, 10, "remark", ""), "remark: missing"),
        (lambda t: t.assign(prediction="ok", label=""), "prediction: share of crack"),
        (lambda t: t.assign(confidence=t.confidence - 0.05), "confidence: mean"),
        (lambda t: table(1, wrong=0.15), "all classes: error rate"),
    ],
)
def test_each_kind_of_drift_is_found_and_named(check, change, measure):
    seen = check(change(table(1)))
    assert measure in drifted(seen) and "west" not in json.dumps(seen) and "north" not in json.dumps(seen)


def test_a_large_log_does_not_alarm_on_a_trifle(check):
    qualified, log = table(0, 5000), table(1, 20_000)
    log["weight"] += 0.1 * log.weight.std()
    assert stats.ttest_ind(log.weight, qualified.weight).pvalue < 1e-4
    assert drifted(check(log, qualified)) == set()


def test_fewer_errors_are_no_drift_and_a_limit_on_their_rate_holds(check):
    assert not any("error" in name for name in drifted(check(table(1, wrong=0), table(0, wrong=0.15))))
    seen, criterion = check(table(1, wrong=0.04)), CRITERION | {"part": "errors"}
    assert [verdicts.judge(criterion | {"error_rate": r}, seen).verdict for r in (0.01, 0.1)] == [
        "fail",
        "pass",
    ]


def test_a_short_log_is_inconclusive(check):
    result = verdicts.judge(CRITERION | {"part": "inputs"}, check(table(1, 30)))
    assert (result.verdict, result.reason) == ("inconclusive", "too_few_samples")


def test_oversampled_classes_are_reweighted(check):
    balanced, log = table(0, 2000, cracks=0.5), table(1, cracks=0.05)
    assert {"weight: mean", "prediction: share of crack"} <= drifted(check(log, balanced))
    assert drifted(check(log, balanced, prevalence={"ok": 0.95, "crack": 0.05})) == set()


def test_a_log_may_hold_only_inputs_or_only_outputs(check):
    assert list(check(table(1).drop(columns=OUTPUTS))["measures"]) == ["inputs"]
    assert list(check(table(1)[OUTPUTS[:2]])["measures"]) == ["predictions", "confidence"]
    with pytest.raises(InputError, match="no inputs to judge, which the protocol requires"):
        check(table(1)[OUTPUTS[:2]], requires=["inputs"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="line"), "has no column 'line'"),
        (lambda t: t[["prediction"]].assign(wieght=1), "has no column 'weight', 'line', 'remark'"),
        (lambda t: t[:0], "a header and no rows"),
        (lambda t: t[:29], "29 samples, too few"),
        (
            lambda t: t.assign(weight="heavy"),
            "line 2: 'heavy' in 'weight'.* held numbers when it was qualified",
        ),
        (lambda t: t.assign(line=1), "'line' holds numbers, and held text"),
        (lambda t: t.assign(prediction="good"), "no value of 'prediction' is a class"),
        (lambda t: t.assign(confidence=95), "not between 0 and 1"),
        (lambda t: every(t, 9, "weight", 1e300), "too large"),
    ],
)
def test_a_log_that_cannot_be_judged_is_refused(check, change, message):
    with pytest.raises(InputError, match=message):
        check(change(table(1)))


def test_a_folder_of_tables_is_one_log_and_each_must_be_whole(check, tmp_path):
    whole, log = check(table(1)), tmp_path / "days"
    log.mkdir()
    table(1)[:500].to_csv(log / "1.csv", index=False)
    table(1)[500:].to_csv(log / "2.csv", index=False)
    assert observed(tmp_path / "data.csv", outputs_of(table(0)), log)["measures"] == whole["measures"]
    table(2).drop(columns="line").to_csv(log / "3.csv", index=False)
    with pytest.raises(InputError, match=r"3\.csv has no column 'line'"):
        observed(tmp_path / "data.csv", outputs_of(table(0)), log)


NO_OUTPUTS = QualifiedOutputs((), None, None, None, None, None)


def test_images_that_are_darker_or_blurred_drift(tmp_path):
    def folder(name, seed, change=lambda image: image):
        random = np.random.default_rng(seed)
        (tmp_path / name).mkdir()
        for at in range(150):
            pixels = random.normal(random.uniform(100, 150), random.uniform(10, 25), (20, 20))
            change(Image.fromarray(pixels.astype(np.uint8))).save(tmp_path / name / f"{at}.png")
        return tmp_path / name

    data = folder("data", 0)
    assert drifted(observed(data, NO_OUTPUTS, folder("steady", 1))) == set()
    darker = drifted(observed(data, NO_OUTPUTS, folder("dark", 2, lambda i: i.point(lambda v: v - 20))))
    assert "images: brightness" in darker and "images: sharpness" not in darker
    blurred = drifted(observed(data, NO_OUTPUTS, folder("blur", 3, lambda i: i.filter(ImageFilter.SMOOTH))))
    assert "images: sharpness" in blurred and "images: brightness" not in blurred
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="is empty"):
        observed(data, NO_OUTPUTS, tmp_path / "empty")


def test_measurements_with_a_detection_limit_are_judged_as_numbers(check):
    qualified = every(table(0), 50, "weight", "<490")
    assert drifted(check(every(table(1), 50, "weight", "<490"), qualified)) == set()
    assert (
        drifted(check(every(table(1), 2000, "weight", 500.0), every(table(0), 2000, "weight", "<490")))
        == set()
    )
    heavier = table(1).assign(weight=lambda t: t.weight + 100)
    assert "weight: mean" in drifted(check(every(heavier, 50, "weight", "<490"), qualified))
    assert "weight: text in place of a number" in drifted(
        check(every(table(1), 3, "weight", "<490"), qualified)
    )


@pytest.mark.parametrize(
    ("cell", "measure"),
    [
        (list, "x[1]: mean"),
        (lambda row: list(np.repeat(row, 130)), "x: mean of its numbers: mean"),
        (lambda row: {"a": row[0], "b": row[1]}, "x.b: mean"),
    ],
)
def test_numbers_within_lists_and_objects_are_judged(tmp_path, cell, measure):
    random = np.random.default_rng(0)
    for name, shift in (("data", 0), ("steady", 0), ("shifted", 2)):
        rows = random.normal([0, shift], 1, (500, 2))
        pd.DataFrame({"x": [cell(row) for row in rows]}).to_parquet(tmp_path / f"{name}.parquet")
    steady, shifted = (
        drifted(observed(tmp_path / "data.parquet", NO_OUTPUTS, tmp_path / f"{name}.parquet"))
        for name in ("steady", "shifted")
    )
    assert steady == set() and measure in shifted


def test_a_table_of_image_paths_is_judged_by_its_images(tmp_path):
    random = np.random.default_rng(0)
    for name, level in (("data", 120), ("steady-under-a-longer-name", 120), ("dark", 80)):
        paths = [f"{name}-{at:03}.png" for at in range(150)]
        for path in paths:
            pixels = random.normal(level + random.uniform(-20, 20), 15, (8, 8))
            Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / path)
        pd.DataFrame({"picture": paths}).to_csv(tmp_path / f"{name}.csv", index=False)

    def judged(name):
        return drifted(observed(tmp_path / "data.csv", NO_OUTPUTS, tmp_path / f"{name}.csv"))

    assert judged("steady-under-a-longer-name") == set() and "picture: brightness" in judged("dark")
    (tmp_path / "dark-001.png").unlink()
    with pytest.raises(InputError, match="line 3: 'picture' names no image"):
        judged("dark")


def test_arrays_are_judged_element_by_element(tmp_path):
    random = np.random.default_rng(0)
    for name, inputs in (("data", 0), ("log", [0, 0, 1, 0])):
        np.savez(tmp_path / name, inputs=random.normal(inputs, 1, (500, 4)))
    np.savez(tmp_path / "other", inputs=np.zeros((500, 5)))
    names = drifted(observed(tmp_path / "data.npz", NO_OUTPUTS, tmp_path / "log.npz"))
    assert {name.partition(":")[0] for name in names} == {"inputs[2]"}
    with pytest.raises(InputError, match=r"shape \(5,\) a sample"):
        observed(tmp_path / "data.npz", NO_OUTPUTS, tmp_path / "other.npz")


@pytest.mark.parametrize("trials", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_steady_production_seldom_alarms_and_half_a_deviation_is_found(trials):
    assert shares(trials, 1000, 1000)["fail"] <= 0.01
    assert shares(trials, 100, 1000)["fail"] <= 0.01
    assert shares(trials, 1000, 1000, shift=0.5)["fail"] >= 0.95


@pytest.mark.parametrize("remark", ["plain", 'with "quotes", and a comma', "on\ntwo lines"])
def test_a_large_log_read_in_pieces_is_the_same_table(tmp_path, monkeypatch, remark):
    monkeypatch.setattr(large_table, "PIECE", 2000)
    frame, path = every(every(table(1, 200), 7, "remark", remark), 5, "weight", np.nan), tmp_path / "log.csv"
    frame.to_csv(path, index=False)
    (pieces, digest), whole = large_table.read_large_table(path, ["prediction"]), read_table(path, ())
    assert (pieces.column("line").num_chunks > 5) == ("\n" not in remark)
    assert digest == hashlib.sha256(path.read_bytes()).hexdigest() and pieces.place(199) == whole.place(199)
    assert pieces.texts("remark") == frame.remark.str.strip().tolist()
    assert np.array_equal(pieces.numbers("weight"), frame.weight, equal_nan=True)
