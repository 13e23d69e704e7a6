"""Each kind of test on imported predictions."""

import pytest

from tests.regression.support import FACTS, Run, protocol, rows, write
from validation.schema.errors import InputError

PLAN = {"classes": ["ok", "crack"], "samples_per_class": 400}
RATES = PLAN | {"type": "error-rates", "predictions": "p.csv", "limits": {"error_rate": 0.05}}
PAIR = {"before": {"predictions": "b.csv"}, "after": {"predictions": "a.csv", "varies": "driver"}}
BEFORE_AFTER = PLAN | PAIR | {"type": "before-after", "margin": 0.02}
GRID = PLAN | {"type": "grid", "margin": 0.02, "predictions": "{gpu_model}-{precision}.csv"}
GRID["vary"] = {"gpu_model": ["H100", "A100"], "precision": ["fp16", "int8"]}
REPEATED = PLAN | {"type": "repeated-runs", "runs": 6, "margin": 0.01}
REPEATED |= {
    "before": {"predictions": "b{repeat}.csv"},
    "after": {"predictions": "a{repeat}.csv", "varies": "model"},
}
NOISE = PLAN | {
    "type": "noise-floor",
    "predictions": "{repeat}.csv",
    "repeats": 3,
    "limits": {"flip_rate": 0.02},
}
ATTRIBUTION = PLAN | {
    "type": "attribution",
    "margin": 0.05,
    "baseline": {"predictions": "base{repeat}.csv"},
    "changes": {name: {"predictions": f"{name}.csv"} for name in ("hardware", "model", "data")},
    "combined": {"predictions": "all.csv"},
}


def table(ok=(), crack=(), prefix="sample", n=400):
    return rows(prefix, ok=(n, ok), crack=(n, crack))


@pytest.mark.parametrize(
    ("written", "verdict", "said"),
    [
        (table(crack=range(4)), "pass", "crack: error rate 1%"),
        (table(crack=range(60)), "fail", "crack: error rate 15%"),
        (table(crack=range(16)), "inconclusive", "more samples like these would decide"),
        (table()[:400], "inconclusive", "crack: error rate unknown: no samples"),
        (table(n=399), "inconclusive", "399 of the 400 planned samples"),
        (
            [*table(), {"id": "x", "label": "", "prediction": "ok"}],
            "inconclusive",
            "empty label, left out: line 802",
        ),
        ([*table(), table(ok=[0])[0]], "inconclusive", "duplicate IDs"),
    ],
)
def test_error_rates(tmp_path, written, verdict, said):
    write(tmp_path / "p.csv", written)
    run = Run(tmp_path, RATES).expect(verdict, said)
    assert run["T"].origin == "imported" and "sample-" not in run.stored


def test_a_frozen_file_is_bound_by_approval(tmp_path):
    write(tmp_path / "p.csv", table())
    assert [len(protocol(tmp_path, RATES | {"frozen": own}).freeze().inputs) for own in (False, True)] == [
        0,
        1,
    ]


def test_conditions_are_judged_and_an_untested_one_is_unknown(tmp_path):
    test = RATES | {"by": "light", "limits": {"condition_error_rate": 0.1}}
    lit = [
        row | {"light": "night" if at % 400 < 50 else "day"} for at, row in enumerate(table(crack=range(25)))
    ]
    write(tmp_path / "p.csv", lit)
    Run(tmp_path, test).expect("fail", "night, crack: error rate 50%")
    write(tmp_path / "p.csv", table(), light="day")
    Run(tmp_path, test).expect("pass")
    Run(tmp_path, test | {"expected": {"light": ["Day", "night"]}}).expect("inconclusive", "night, ok")


@pytest.mark.parametrize(
    ("limits", "verdict", "said"),
    [
        ({"sensitivity": 0.9, "specificity": 0.9, "precision": 0.9}, "pass", "6 pass"),
        ({"sensitivity": {"for": {"ok": 0.98}}}, "fail", "ok: sensitivity 95%"),
        ({"specificity": {"for": {"crack": 0.98}}}, "fail", "crack: specificity 95%"),
        ({"precision": {"for": {"crack": 0.98}}}, "fail", "crack: precision 95.2%"),
        ({"auroc": {"for": {"crack": 0.9}}}, "pass", "AUROC 0.975"),
        ({"auroc": {"for": {"crack": 0.99}}}, "fail", "AUROC 0.975"),
        ({"overall_error_rate": 0.01}, "fail", "all classes: error rate 2.5%"),
    ],
)
def test_other_metrics(tmp_path, limits, verdict, said):
    called = [
        row | {"prediction": row["prediction"].replace("other", "crack")}
        for row in table(ok=range(20), n=400)
    ]
    write(tmp_path / "p.csv", [row | {"score": int(row["prediction"] == "crack")} for row in called])
    Run(tmp_path, RATES | {"limits": limits}).expect(verdict, said)


def test_oversampling_cannot_flatter_the_precision(tmp_path):
    write(
        tmp_path / "p.csv",
        [r | {"prediction": r["prediction"].replace("other", "crack")} for r in table(range(20))],
    )
    test = RATES | {
        "limits": {"precision": {"for": {"crack": 0.9}}},
        "prevalence": {"ok": 0.99, "crack": 0.01},
    }
    Run(tmp_path, test).expect("fail", "precision 16.8%")  # 0.01 / (0.01 + 0.99 × 0.05)


def test_numeric_outputs(tmp_path):
    test = {"type": "error-rates", "predictions": "p.csv", "samples_per_class": 100, "tolerance": 1}
    values = [{"label": at, "prediction": at + (0.1, 0.5)[at % 2]} for at in range(100)]
    write(tmp_path / "p.csv", values)
    Run(tmp_path, test | {"limits": {"mae": 0.4, "rmse": 0.5, "error_rate": 0.05}}).expect("pass")
    Run(tmp_path, test | {"limits": {"bias": 0.2}}).expect("fail", "mean error 0.3")
    write(tmp_path / "p.csv", [*values, {"label": 1, "prediction": "nan"}])
    Run(tmp_path, test | {"limits": {"mae": 0.4}}).expect("inconclusive", "NaN prediction")


def test_a_slow_leak_passes_each_step_and_fails_against_launch(tmp_path):
    test = RATES | {"limits": {"error_rate": 0.5}, "drift": {"previous": 0.02, "launch": 0.03}}
    runs, verdicts = [], []
    for step in range(6):
        write(tmp_path / "p.csv", table(crack=range(20 * step), n=2000)[:: (-1) ** step])
        runs.append(Run(tmp_path, test, **({"previous": runs[-1], "launch": runs[0]} if runs else {})))
        verdicts.append(runs[-1]["T/drift"].verdict)
    assert verdicts == ["pass", "pass", "pass", "inconclusive", "inconclusive", "fail"]
    runs[0].expect("pass", "sets the baseline", case="T/drift")
    runs[-1].expect("fail", "crack: loss since the launch baseline 5 points", case="T/drift")
    assert runs[-1].table("Loss of accuracy since the previous")["crack"]["Verdict"] == "pass"
    assert len(runs[-1].stored) < 2500 and "sample-" not in runs[-1].stored
    Run(tmp_path, test, previous=runs[-1]).expect("inconclusive", "byte for byte", case="T/drift")
    write(tmp_path / "p.csv", table(crack=range(400), prefix="other", n=2000))
    unpaired = Run(tmp_path, test, previous=runs[-1]).expect("fail", "15 points", case="T/drift")
    assert unpaired.table("Loss of accuracy since")["crack"]["McNemar p"] == "unpaired"


@pytest.mark.parametrize(
    ("facts", "verdict", "said"),
    [
        ({"driver": "535.1"}, "pass", "Only driver differed"),
        (
            {"driver": "550", "precision": "int8"},
            "fail",
            "precision differs between before and after: fp16 and int8",
        ),
        ({}, "fail", "driver was to differ"),
        ({"driver": "550", "framework": ""}, "inconclusive", "Not recorded with every run: framework"),
        ({"driver": "550", "engine": "e2"}, "inconclusive", "engine"),
    ],
)
def test_only_the_intended_factor_may_differ(tmp_path, facts, verdict, said):
    write(tmp_path / "b.csv", table(), **FACTS), write(tmp_path / "a.csv", table(), **FACTS | facts)
    Run(tmp_path, BEFORE_AFTER).expect("pass").expect(verdict, said, case="T/factors")
    ignoring = Run(tmp_path, BEFORE_AFTER | {"ignore": ["precision", "framework", "engine", "driver"]})
    assert (ignoring["T/factors"].verdict == "pass") == bool(facts)


def test_before_and_after_shows_flips_both_ways_and_names_no_id(tmp_path):
    (
        write(tmp_path / "b.csv", table(crack=range(10))),
        write(tmp_path / "a.csv", table(crack=range(10, 60))[1:]),
    )
    run = Run(tmp_path, BEFORE_AFTER).expect("fail", "crack: loss 10 points", "1 unmatched ID")
    assert [run.table("Loss")["crack"][key] for key in ("Lost", "Gained")] == ["50", "10"]
    assert "sample-" not in run.stored


@pytest.mark.parametrize(
    ("design", "verdict", "count"), [("one-at-a-time", "pass", 3), ("crossed", "fail", 4)]
)
def test_a_crossed_grid_finds_what_one_factor_at_a_time_misses(tmp_path, design, verdict, count):
    for gpu in ("H100", "A100"):
        for precision in ("fp16", "int8"):
            wrong = range(80 * ((gpu, precision) == ("A100", "int8")))
            facts = FACTS | {"gpu_model": f"NVIDIA {gpu}", "precision": precision}
            write(tmp_path / f"{gpu}-{precision}.csv", table(crack=wrong), **facts)
    run = Run(tmp_path, GRID | {"design": design}).expect(verdict).expect("pass", case="T/factors")
    assert len(run.table("Configurations")) == count
    assert run.table("Flips")["crack"]["Flip rate (interval)"].startswith("5% " if count == 4 else "0% ")
    write(tmp_path / "A100-fp16.csv", table(), **FACTS | {"gpu_model": "NVIDIA L4"})
    Run(tmp_path, GRID).expect("fail", "records gpu_model NVIDIA L4, not A100", case="T/factors")


@pytest.mark.parametrize(
    ("changed", "limits", "verdict", "said"),
    [
        (0, {"flip_rate": 0.05, "length_change": 0.05}, "pass", "2 pass"),
        (100, {"flip_rate": 0.05}, "fail", "flip rate 25%"),
        (100, {"length_change": 0.05}, "fail", "change of mean length 50%"),
    ],
)
def test_a_grid_of_generated_answers(tmp_path, changed, limits, verdict, said):
    for count, own in ((1, 0), (2, changed)):
        answers = [
            {"id": at, "prediction": "Secret" if at < own else "secret", "length": 20 if at < own else 10}
            for at in range(200)
        ]
        write(tmp_path / f"{count}.csv", answers, **FACTS | {"gpu_count": count})
    test = {
        "type": "grid",
        "predictions": "{gpu_count}.csv",
        "vary": {"gpu_count": [1, 2]},
        "samples_per_class": 200,
    }
    run = Run(tmp_path, test | {"limits": limits}).expect(verdict, said).expect("pass", case="T/factors")
    assert "ecret" not in run.stored


@pytest.mark.parametrize(("flipped", "verdict", "floor"), [(1, "pass", "0.25"), (90, "fail", "22.5")])
def test_the_noise_floor(tmp_path, flipped, verdict, floor):
    for repeat in (1, 2, 3):
        write(
            tmp_path / f"{repeat}.csv",
            table(crack=range(flipped * (repeat == 2)))[:: (-1) ** repeat],
            **FACTS,
        )
    run = Run(tmp_path, NOISE).expect(verdict).expect("pass", "Nothing differed", case="T/factors")
    assert run.table("Noise floor")["crack"]["Range (points)"] == floor
    write(tmp_path / "3.csv", table()[1:], **FACTS)
    Run(tmp_path, NOISE).expect("inconclusive", "unmatched IDs")


@pytest.mark.parametrize(("worse", "verdict"), [(0, "pass"), (5, "inconclusive"), (20, "fail")])
def test_repeated_runs(tmp_path, worse, verdict):
    for repeat in range(1, 7):
        write(tmp_path / f"b{repeat}.csv", table(crack=range(repeat)), **FACTS)
        write(tmp_path / f"a{repeat}.csv", table(crack=range(repeat + worse)), **FACTS | {"model": "b"})
    run = Run(tmp_path, REPEATED).expect(verdict).expect("pass", case="T/factors")
    assert run.table("Repeated runs")["crack"]["Cohen's d"] == {0: "0", 5: "2.67", 20: "10.7"}[worse]


def test_repeated_runs_from_scores_and_with_lower_as_better(tmp_path):
    test = {"type": "repeated-runs", "runs": 4, "scores": "s.csv"}
    scores = [
        {"configuration": side, "score": at + 10 * (side == "Before")}
        for side in ("Before", "after")
        for at in range(4)
    ]
    write(tmp_path / "s.csv", scores)
    assert Run(tmp_path, test).expect("fail").table("Repeated")["all samples"]["Mann-Whitney p"] == "0.029"
    Run(tmp_path, test | {"higher_is_better": False}).expect("pass")
    Run(tmp_path, test | {"higher_is_better": False, "runs": 5}).expect(
        "inconclusive", "4 of the 5 planned runs"
    )


@pytest.mark.parametrize(
    ("hurt", "dents", "verdict", "said"),
    [
        ((), 0, "pass", "No single cause"),
        (("hardware", "all"), 0, "fail", "Causes of loss: hardware in crack"),
        (("all",), 0, "fail", "Causes of loss: interaction in crack"),
        (("hardware", "all", "base2"), 0, "fail", "No single cause"),
        ((), 100, "fail", "dent: error rate 25%"),
    ],
)
def test_attribution(tmp_path, hurt, dents, verdict, said):
    changes = {"hardware": {"gpu_model": "L4"}, "model": {"model": "b"}, "data": {"data": "e"}}
    changes["all"] = changes["hardware"] | changes["model"] | changes["data"]
    for name in ("base1", "base2", "base3", *changes):
        new = rows(dent=(400, range(dents))) if name in ("data", "all") else []
        write(
            tmp_path / f"{name}.csv",
            table(crack=range(80 * (name in hurt))) + new,
            **FACTS | changes.get(name, {}),
        )
    run = Run(tmp_path, ATTRIBUTION | {"new_classes": {"dent": 0.05}})
    run.expect(verdict, said).expect("pass", case="T/factors")
    assert Run(tmp_path, ATTRIBUTION)["T"].verdict != "pass"  # the new class has no target


def test_the_fleet_passes_only_when_every_row_is_tested_on_one_stack(tmp_path):
    test = RATES | {"type": "fleet", "by": "unit", "predictions": ["1.csv", "2.csv"], "protocol_version": "3"}
    (
        write(tmp_path / "1.csv", table(), unit="U1", model="a"),
        write(tmp_path / "2.csv", table(), unit="U2", model="b"),
    )
    assert Run(tmp_path, test).expect("pass", "4 pass").table("Stacks")["S2"]["Hash or version"] == "3"
    untested = Run(tmp_path, test | {"expected": {"unit": ["U3"]}}).expect("inconclusive", "U3, ok")
    assert untested.table("Fleet")["U3"]["Error rate"] == "unknown"
    write(tmp_path / "2.csv", table(prefix="later"), unit="U1", model="b")
    Run(tmp_path, test).expect("inconclusive", "mixes several of: model")
    write(tmp_path / "2.csv", table(ok=range(99)), unit="U2")
    Run(tmp_path, test).expect("fail", "U2, ok")


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (RATES | {"samples_per_class": 50}, "could never pass: 50 flawless samples .* at least 89 samples"),
        (RATES | {"samples_per_class": 20, "limits": {"error_rate": 0.95}}, "could never fail"),
        (RATES | {"limits": {"error_rate": 5}}, "could never pass, or never fail"),
        (RATES | {"limits": {}}, "could never fail"),
        (RATES | {"limits": {"sensitivity": 0.999}}, "could never pass"),
        (RATES | {"limits": {"error_rate": {"for": {"crak": 0.05}}}}, "'crak', which is not in `classes`"),
        (RATES | {"classes": []}, "List the `classes`"),
        (RATES | {"classes": ["1", "1.0"]}, "listed twice"),
        (RATES | {"cluster": "patient"}, "go together"),
        (RATES | {"cluster": "patient", "clusters_per_class": 2}, "could never pass"),
        (RATES | {"prevalence": {"ok": 0.5, "crack": 0.1}}, "add up to 1"),
        (RATES | {"drift": {"previous": 0.001, "launch": 0.05}}, "margin 0.1% could never pass"),
        (RATES | {"drift": {"previous": 0.05, "launch": 0.02}}, "Swap them"),
        (RATES | {"batch_size": 4}, "no effect on imported"),
        (BEFORE_AFTER | {"samples_per_class": 188}, "at least 189 samples"),
        (BEFORE_AFTER | {"margin": 0}, "could never pass"),
        (BEFORE_AFTER | {"after": {"predictions": "b.csv", "varies": "driver"}}, "compared with itself"),
        (BEFORE_AFTER | {"after": {"predictions": "a.csv"}}, "say what changed"),
        (BEFORE_AFTER | {"ignore": "colour"}, "not a recorded fact"),
        (REPEATED | {"runs": 3, "per_class": False}, "could never fail.* at least 4 runs"),
        (REPEATED | {"runs": 4}, "at least 5 runs"),
        (NOISE | {"limits": {"flip_rate": 0.7}}, "could never fail"),
        (NOISE | {"predictions": "one.csv"}, "needs 3 files"),
        (GRID | {"margin": None}, "could never fail"),
        (GRID | {"predictions": "{gpu_model}.csv"}, "one pattern"),
        (GRID | {"predictions": []}, "one target cannot vary gpu_model"),
        (ATTRIBUTION | {"combined": None}, "in `combined`"),
    ],
)
def test_a_hopeless_plan_is_refused(tmp_path, test, said):
    with pytest.raises(InputError, match=said):
        protocol(tmp_path, test).freeze()


def test_a_protocol_states_only_the_methods_that_its_limits_need(tmp_path):
    def stated(**more):
        (tmp_path / "p.csv").write_text("label,prediction\nok,ok\n")
        [method] = protocol(tmp_path, RATES | more).freeze().methods.values()
        return [topic for topic in ("Holm", "DeLong", "Tango", "design effect") if topic in method]

    assert stated() == ["Holm"]
    assert stated(limits={"auroc": 0.8}) == ["Holm", "DeLong"]
    assert stated(drift={"previous": 0.05, "launch": 0.05}) == ["Holm", "Tango"]
    assert stated(cluster="patient", clusters_per_class=200) == ["Holm", "design effect"]
