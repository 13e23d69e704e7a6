import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from tests.regression.support import command, protocol, rows, write
from tests.support.command import qualify
from validation.readers.table_reader import read_table
from validation.regression.data import identifiers
from validation.regression.data.samples import sort_hashes


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rates(tmp_path, text, *options):
    (tmp_path / "t.csv").write_text(text)
    status, found = command("error-rates", "t.csv", *options)
    assert status == 0, found
    return {tuple(r["group"].values()): (r["n"], r["errors"]) for r in found["rows"]}, " ".join(
        found["notes"]
    )


def compare(tmp_path, before, after, *options):
    write(tmp_path / "before.csv", before), write(tmp_path / "after.csv", after)
    return command("compare", "before.csv", "after.csv", "--margin", 0.02, *options)


def verdicts(found):
    return {row["label"]: row["verdict"] for row in found["classes"]}


def test_error_rates_agree_with_pandas_and_statsmodels():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(3, size=900) for name in ("Camera", "label", "prediction")})
    frame.to_csv("t.csv", index=False)
    found = qualify("error-rates", "t.csv", "--by", "camera,label", "--json", expect=0).json["rows"]
    expected = (frame.label != frame.prediction).groupby([frame.Camera, frame.label]).agg(["size", "sum"])
    for row, ((camera, label), (n, errors)) in zip(found, expected.iterrows(), strict=True):
        assert (row["group"], row["n"], row["errors"]) == (
            {"camera": str(camera), "label": str(label)},
            n,
            errors,
        )
        assert (row["low"], row["high"]) == pytest.approx(
            proportion_confint(errors, n, method="agresti_coull")
        )
    joint = command(
        "error-rates", "t.csv", "--by", "camera,label", "--joint", "--interval", "clopper-pearson"
    )[1]
    first = joint["rows"][0]
    assert first["high"] == pytest.approx(
        proportion_confint(first["errors"], first["n"], 0.05 / 9, "beta")[1]
    )


def test_metrics_and_reweighting_agree_with_scikit_learn():
    random = np.random.default_rng(1)
    label = np.arange(800) % 2
    score = label + random.normal(0, 0.7, 800)
    called, weight = (score > 0.5) * 1, np.where(label, 0.02, 0.98)
    pd.DataFrame({"label": label, "prediction": called, "score": score}).to_parquet("t.parquet")
    options = ["--metrics", "--auroc", "1", "--prevalence", "1=0.02", "--prevalence", "0=0.98"]
    found = command("error-rates", "t.parquet", *options)[1]
    assert found["overall"]["rate"] == pytest.approx(
        1 - metrics.accuracy_score(label, called, sample_weight=weight)
    )
    assert {
        name: own["estimate"] for name, own in found["classes"][1].items() if name != "label"
    } == pytest.approx(
        {
            "sensitivity": metrics.recall_score(label, called),
            "specificity": metrics.recall_score(label, called, pos_label=0),
            "precision": metrics.precision_score(label, called, sample_weight=weight),
            "auroc": metrics.roc_auc_score(label, score),
        }
    )
    assert "Check: 0" in command("error-rates", "t.parquet", "--prevalence", "1=0.5")[1]


def test_numeric_errors_agree_with_scikit_learn():
    truth = np.arange(200.0)
    output = truth + np.random.default_rng(2).normal(0.2, 1, 200)
    pd.DataFrame({"label": truth, "prediction": output}).to_csv("t.csv", sep=";", decimal=",")
    [row] = command("error-rates", "t.csv", "--tolerance", 1.5)[1]["rows"]
    assert row["errors"] == (abs(output - truth) > 1.5).sum()
    assert row["mae"]["estimate"] == pytest.approx(metrics.mean_absolute_error(truth, output))
    assert row["rmse"]["estimate"] == pytest.approx(metrics.mean_squared_error(truth, output) ** 0.5)
    assert row["bias"]["low"] < 0.2 < row["bias"]["high"]


def test_spellings_are_merged_and_named(tmp_path):
    text = "label,prediction\n1,1.0\n1.0,1\nCat, cat\nCat,CAT \nNone,none\n2,2.000000e+00\n2,3\n"
    found, notes = rates(tmp_path, text, "--by", "label")
    assert found == {("1",): (2, 0), ("2",): (2, 1), ("Cat",): (2, 0), ("None",): (1, 0)}
    assert "'1' = '1.0'" in notes and "match no label count as errors: '3'" in notes
    assert rates(tmp_path, text, "--exact-labels")[0] == {(): (7, 7)}


def test_labels_that_may_be_one_are_named(tmp_path):
    found, notes = rates(tmp_path, "label,prediction\nno-go,no go\nno go,no go\nNA,NA\n")
    assert found == {(): (3, 1)} and "'no go' and 'no-go'" in notes and "'NA' is read as a class" in notes


def test_versions_are_not_merged_and_empty_groups_are_kept(tmp_path):
    found, notes = rates(tmp_path, "driver,label,prediction\n535.1,a,a\n535.10,a,b\n,a,a\n", "--by", "driver")
    assert found == {("535.1",): (1, 0), ("535.10",): (1, 1), ("",): (1, 0)}
    assert "empty 'driver', grouped apart: line 4" in notes


def test_empty_labels_and_predictions_are_named(tmp_path):
    found, notes = rates(tmp_path, "id,label,prediction\nk,a,a\nl,,\nm,a,\nn,nan,nan\n")
    assert found == {(): (2, 1)}
    assert "2 samples with an empty label, left out: lines 3, 5 (id l, n)" in notes
    assert "counted as wrong: line 4 (id m)" in notes


def test_duplicates_are_named_and_copies_counted_once(tmp_path):
    head = "id,camera,label,prediction\n1,top,a,a\n2,top,a,b\n"
    found, notes = rates(tmp_path, head + "2,top,a,b\n")
    assert found == {(): (2, 1)} and "1 duplicate row, counted once: line 4 (id 2)" in notes
    found, notes = rates(tmp_path, head + "2,side,a,a\n")
    assert found == {(): (3, 1)} and "duplicate IDs" in notes
    assert "duplicate" not in rates(tmp_path, head + "2,side,a,a\n", "--by", "camera")[1]
    assert rates(tmp_path, head + "2,top,a,b\n", "--cluster", "id")[0] == {(): (3, 2)}


def test_one_cluster_is_said_to_bound_nothing(tmp_path):
    write(tmp_path / "t.csv", rows(a=(500, range(5))), patient="P1")
    [row] = command("error-rates", "t.csv", "--cluster", "patient")[1]["rows"]
    assert (row["low"], row["high"]) == (0, 1) and "one cluster" in row["note"]


@given(
    st.lists(st.text("ab01é.-_", min_size=1, max_size=20).filter(lambda t: not t.endswith(".0")), min_size=1)
)
def test_equal_ids_and_only_those_hash_alike(tmp_path_factory, ids):
    path = tmp_path_factory.getbasetemp() / "ids.csv"
    hashes = []
    for own in (ids, [*(f" {name} " for name in ids), "a much longer ID than all of the others"]):
        hashes.append(
            identifiers.hashed(read_table(write(path, [{"id": name} for name in own]), ["id"]), ["id"])
        )
    assert hashes[0].tolist() == hashes[1][:-1].tolist()
    assert len(set(hashes[0].tolist())) == len(set(ids))


@given(st.lists(st.integers(0, 2**64 - 1) | st.integers(0, 40), min_size=1))
def test_the_quick_order_is_a_stable_sort(numbers):
    hashes = np.array(numbers, np.uint64)
    order, close = sort_hashes(hashes)
    assert order.tolist() == np.argsort(hashes, kind="stable").tolist()
    assert {row for row, number in enumerate(numbers) if numbers.count(number) > 1} <= set(close.tolist())


def test_a_collapsed_rare_class_fails_behind_an_unchanged_total(tmp_path):
    write(tmp_path / "before.csv", rows(common=(3000, range(30)), rare=(30, ())))
    write(tmp_path / "after.csv", rows(common=(3000, ()), rare=(30, range(30)))[::-1])
    found = qualify("compare", "before.csv", "after.csv", "--margin", 0.02, "--json", expect=1).json
    assert found["verdict"] == "fail" and verdicts(found) == {"common": "pass", "rare": "fail"}
    assert [found["overall"][key] for key in ("loss", "lost", "gained")] == [0, 30, 30]


def test_too_few_samples_are_inconclusive_and_the_stated_number_decides(tmp_path):
    status, found = compare(tmp_path, rows(a=(20, ())), rows(a=(20, ())))
    assert (status, found["verdict"]) == (3, "inconclusive")
    enough = 20 + found["classes"][0]["more_samples"]
    assert [compare(tmp_path, rows(a=(n, ())), rows(a=(n, ())))[0] for n in (enough - 1, enough)] == [3, 0]


def test_small_losses_that_are_clear_only_together_fail(tmp_path):
    before, after = (rows(**{f"c{n}": (100, range(wrong)) for n in range(20)}) for wrong in (0, 4))
    status, found = compare(tmp_path, before, after)
    assert status == 1 and set(verdicts(found).values()) == {"inconclusive"}


def test_files_of_different_formats_and_spellings_join(tmp_path):
    frame = pd.DataFrame({"id": range(600), "label": np.arange(600) % 2}).assign(prediction=lambda f: f.label)
    frame.to_json("before.jsonl", orient="records", lines=True)
    frame.astype(float).sample(frac=1, random_state=0).to_csv("after.csv", sep=";", decimal=",", index=False)
    status, found = command("compare", "before.jsonl", "after.csv", "--margin", "2%")
    assert status == 0 and verdicts(found) == {"0": "pass", "1": "pass"}


def test_what_is_missing_never_passes(tmp_path):
    sound = rows(a=(500, ()), b=(500, ()))
    status, found = compare(tmp_path, sound, sound[1:])
    assert status == 3 and verdicts(found) == {"a": "inconclusive", "b": "pass"}
    assert "1 unmatched ID, only in before.csv: line 2 (id sample-a-0)" in found["notes"][0]
    assert verdicts(compare(tmp_path, sound, sound[:500])[1])["b"] == "inconclusive"
    for key in ("label", "prediction"):
        gap = [sound[0] | {key: ""}, *sound[1:]]
        assert [compare(tmp_path, gap, gap, *allowed)[0] for allowed in ((), ("--max-missing", 1))] == [3, 0]
    coded = [row | {"prediction": "0"} for row in sound]
    status, found = compare(tmp_path, coded, coded)
    assert status == 3 and "No prediction is right" in found["notes"][-1]


def test_samples_that_cannot_be_paired_are_refused(tmp_path):
    sound = rows(a=(300, ()))
    for after, said in (
        (
            [*sound, sound[3] | {"prediction": "b"}],
            "duplicate IDs and differ otherwise: lines 5, 302 (id sample-a-3)",
        ),
        ([sound[0] | {"label": "b"}, *sound[1:]], "different labels; in after.csv: line 2"),
        ([sound[0] | {"id": " "}, *sound[1:]], "line 2: 'id' is empty"),
        (rows("new", a=(300, ())), "No ID is in both"),
    ):
        status, message = compare(tmp_path, sound, after)
        assert status == 2 and said in message
    assert compare(tmp_path, sound, rows("new", a=(300, ())), "--unpaired")[0] == 0
    assert compare(tmp_path, sound, rows("new", a=(300, range(40))), "--unpaired")[0] == 1


def test_a_new_class_needs_a_target_and_a_class_may_have_its_own_margin(tmp_path):
    before, after = rows(a=(300, ())), rows(a=(300, ()), new=(300, range(15)))
    statuses = [
        compare(tmp_path, before, after, *own)[0]
        for own in ([], ["--new-class", "new=0.1"], ["--new-class", "new=0.01"])
    ]
    assert statuses == [3, 0, 1]
    assert compare(tmp_path, before, before, "--class-margin", "A=0.001")[0] == 3
    assert compare(tmp_path, before, before, "--class-margin", "typo=0.001")[0] == 2


@pytest.mark.parametrize("margin", ["2", "-0.1", "nan", "1", "two"])
def test_a_margin_that_is_no_share_is_refused(margin):
    assert command("compare", "a", "b", f"--margin={margin}") == (
        2,
        f"--margin: '{margin}' is not a share between 0 and 1. Write 0.02 for 2%, or for two points.",
    )


def test_the_fleet_report_has_every_combination_with_its_stack_and_dates(tmp_path):
    stack = {
        "model_hash": "m1",
        "engine": "e1",
        "driver": "535.10",
        "container_digest": "sha256:c1",
        "protocol": "2",
    }
    dated = [
        row | {"date": f"2026-03-{1 + at % 28:02}"}
        for at, row in enumerate(rows(ok=(200, [0]), crack=(90, ())))
    ]
    write(tmp_path / "one.csv", dated, unit="=U1", camera="top", **stack)
    write(tmp_path / "two.csv", rows(ok=(200, ())), unit="U2", camera="side")
    words = ["fleet", "one.csv", "two.csv", "--by", "unit,camera", "--limit", 0.1]
    status, found = command(*words, "--out", "f.xlsx", "--out", "f.docx")
    assert (
        status == 3 and len(found["rows"]) == 8 and "5 of 8 combinations were not tested." in found["limits"]
    )
    header, *body = openpyxl.load_workbook("f.xlsx").worksheets[0].values
    sheet = {row[:3]: dict(zip(header[3:], row[3:], strict=True)) for row in body}
    low, high = proportion_confint(1, 200, method="agresti_coull")
    assert list(sheet["=U1", "top", "ok"].values()) == [
        *(200, 1, 0.005, pytest.approx(low), pytest.approx(high), "m1", "e1", "535.10", "sha256:c1", "2"),
        *("2026-03-01", "2026-03-28", "pass"),
    ]
    assert set(sheet["U2", "side", "crack"].values()) == {0, "unknown", "inconclusive"}
    assert sheet["U2", "side", "ok"]["model"] == "unknown"
    document = zipfile.ZipFile("f.docx").read("word/document.xml").decode()
    assert all(text in document for text in ("sha256:c1", "unknown", "Limits of this report"))
    assert "is not signed" in docx.Document("f.docx").sections[0].header.paragraphs[0].text
    assert "exists" in command(*words, "--out", "f.xlsx")[1]
    write(tmp_path / "units.csv", [{"unit": "=U1", "camera": "top"}, {"unit": "U3", "camera": "top"}])
    groups = [row["group"] for row in command(*words, "--installed", "units.csv")[1]["rows"]]
    assert len(groups) == 5 and {"unit": "U3", "camera": "top", "label": "ok"} in groups


def test_the_planner_answers_each_question():
    assert command("plan", "--rate", 0.1, "--width", 0.1, "--interval", "wilson")[1] == {"samples": 141}
    assert command("plan", "--rate", 0, "--limit", 0.01)[1]["one_sided_exact"] == 299
    # With no flips, Tango's bound is z² / (n + z²).
    assert command("plan", "--margin", 0.02, "--flips", 0)[1] == {"samples": 189}
    costs = ["--miss-cost", 500, "--false-reject-cost", 2, "--prevalence", 0.01, "--budget", 0.1]
    found = command("plan", *costs)[1]
    assert 0.01 * 500 * found["miss_margin"] == pytest.approx(0.05) == 0.99 * 2 * found["false_reject_margin"]
    question = ["plan", "--margin", 0.02, "--flips", 0.02]
    alone, weak, clustered = (
        command(*question, *own)[1]
        for own in (["--available", 900], ["--available", 100], ["--cluster-size", 21])
    )
    assert "splits" not in alone and weak["power"] < 0.5 and weak["splits"] >= 4
    assert clustered["samples"] / alone["samples"] == pytest.approx(1 + 20 * 0.1, rel=0.1)
    assert command("plan", "--rate", 0.1, "--limit", 0.05)[0] == command("plan")[0] == 2


def test_splits_keep_proportions_and_clusters_and_repeat_with_their_seed(tmp_path):
    write(
        tmp_path / "t.csv",
        [row | {"patient": at // 5} for at, row in enumerate(rows(a=(200, ()), b=(50, ())))],
    )
    for name, seed in (("1.csv", 0), ("2.csv", 0), ("3.csv", 1)):
        assert (
            command("splits", "t.csv", "--count", 3, "--cluster", "patient", "--seed", seed, "--out", name)[0]
            == 0
        )
    first, again, other = (pd.read_csv(f"{number}.csv") for number in (1, 2, 3))
    assert first.equals(again) and not first.equals(other) and not first.split_1.equals(first.split_2)
    assert first[first.split_1 == "test"].label.value_counts().to_dict() == {"a": 40, "b": 10}
    assert first.groupby("patient").split_1.nunique().max() == 1


def test_the_tables_of_a_dry_run(tmp_path, bare):
    write(tmp_path / "p.csv", rows(a=(100, range(7))))
    test = {"type": "error-rates", "predictions": "p.csv", "classes": "a", "samples_per_class": 100}
    path = protocol(tmp_path, test | {"limits": {"error_rate": 0.2}}).path
    status, found = command("tables", path, "--python", bare, "--out", "t.xlsx")
    assert status == 0 and found["tables"][1]["rows"][0][:4] == ["a", "100", "7", "7%"]
    assert openpyxl.load_workbook("t.xlsx").sheetnames[1] == "2 Error rate by class"
