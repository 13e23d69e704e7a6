"""Predictions that the agent makes. Each run is a process that imports torch, so the default set has few."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.regression.support import Run, command, protocol
from validation.schema.errors import InputError
from validation.schema.system import Target
from validation.workflow.targets import inventory

CLASSES = ["ok", "scratch", "crack"]
SOUND = {"entry": "models.py:load"}
PLAN = {"model": SOUND, "data": "data.npz", "classes": CLASSES, "samples_per_class": 200}
RATES = PLAN | {"type": "error-rates", "limits": {"error_rate": 0.15, "auroc": 0.85}, "by": "light"}
RATES |= {"cluster": "patient", "clusters_per_class": 100, "columns": {"id": "ids"}}
GRID = PLAN | {"type": "grid", "margin": 0.02, "vary": {"precision": ["fp32", "bf16"]}}
slow = pytest.mark.slow


def faulty(fault):
    return {"model": SOUND | {"options": {"fault": fault}}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Ten of `ok` are wrong. Half of `crack` lead by less than bf16 can hold."""
    folder, labels = tmp_path_factory.mktemp("agent"), np.repeat([0, 1, 2], 200)
    inputs = np.eye(3)[labels]
    inputs[:10], inputs[500:] = [0, 1, 0], [1, 0, 1.001]
    inputs[:, 1] -= np.arange(600) / 1e6  # no two samples are the same
    names = np.array([f"secret-{at}" for at in range(600)])
    arrays = {"ids": names, "patient": names[np.arange(600) % 100], "light": np.array(["day", "night"] * 300)}
    np.savez(folder / "data.npz", inputs=inputs, labels=labels, first=inputs[:, 0] + 0.25, **arrays)
    np.savez(folder / "other.npz", inputs=2 * inputs, labels=labels)
    lines = (json.dumps({"prompt": "3 " * (at % 4) + str(2 + 2 * (at % 5))}) for at in range(80))
    (folder / "prompts.jsonl").write_text("\n".join(lines))
    shutil.copy(Path(__file__).with_name("models.py"), folder)
    return folder


def on(device):
    return {
        "device": device,
        "facts": None if device == "cpu" else inventory.take(Target(device=device), hashing=False).facts,
    }


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def test_rates_and_a_grid_of_precisions(folder, device):
    run = Run(folder, RATES, GRID, **on(device)).expect("pass")
    assert [run.table("Error rate by class")[name]["Errors"] for name in CLASSES] == ["10", "0", "0"]
    assert run["T"].origin == "measured" and "secret" not in run.stored and len(run.stored) < 8000
    run.expect("fail", "crack: loss with precision bf16 50 points", case="T1")
    run.expect("pass", "Only precision differed", case="T1/factors")
    assert run.table("Flips")["crack"]["Flip rate (interval)"].startswith("25% ")
    assert run.table("Facts")["gpu_count"]["Value"] == ("0" if device == "cpu" else "1")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)])
def test_written_predictions_import_with_their_facts(folder, tmp_path, device):
    path = protocol(folder, RATES).path
    status, written = command(
        "predict", path, "T", "--out", tmp_path / "p.csv", "--precision", "bf16", "--device", device
    )
    assert status == 0, written
    table = pd.read_csv(tmp_path / "p.csv")
    assert table[table.label != table.prediction].groupby("label").size().to_dict() == {
        "crack": 100,
        "ok": 10,
    }
    assert {"gpu_model", "driver", "framework", "model", "data", "date"} < set(written["facts"])
    assert (table.id[7], table.precision[0], table.light[1]) == ("secret-7", "bf16", "night")
    imported = {key: value for key, value in RATES.items() if key not in ("model", "data", "columns")}
    Run(tmp_path, imported | {"predictions": "p.csv"}).expect("fail", "crack: error rate 50%")


def test_outputs_that_are_nan_are_wrong_and_never_pass(folder):
    test = RATES | faulty("nan") | {"batch_size": 600, "limits": {"error_rate": 0.15}}
    Run(folder, test).expect("inconclusive", "1 sample with an empty or NaN prediction")


@slow
def test_numeric_outputs(folder):
    test = {
        "type": "error-rates",
        "data": "data.npz",
        "samples_per_class": 600,
        "tolerance": 0.3,
        **faulty("number"),
    }
    Run(folder, test | {"columns": {"label": "first"}, "limits": {"mae": 0.2}}).expect("fail", "error 0.25 ")


@slow
def test_the_noise_floor_shows_what_differs_between_processes(folder):
    test = PLAN | {"type": "noise-floor", "repeats": 2, "limits": {"flip_rate": 0.03}}
    Run(folder, test, test | faulty("random")).expect("pass", "flip rate 0%").expect("fail", case="T1")


@slow
def test_attribution_blames_the_model_and_not_the_data(folder):
    changes = {"batch": {"batch_size": 7}, "model": faulty("blind"), "data": {"data": "other.npz"}}
    run = Run(folder, PLAN | {"type": "attribution", "margin": 0.1, "repeats": 2, "changes": changes})
    run.expect("fail", "Causes of loss: model in crack").expect("pass", case="T/factors")


@slow
def test_a_measured_run_pairs_with_its_baseline(folder):
    test = PLAN | {
        "type": "error-rates",
        "limits": {"error_rate": 0.15},
        "drift": {"previous": 0.02, "launch": 0.04},
    }
    first = Run(folder, test)
    Run(folder, test, previous=first, launch=first).expect("pass", "8 pass", case="T/drift")


@pytest.mark.parametrize(
    "device", [pytest.param("cpu", marks=slow), pytest.param("cuda:0", marks=pytest.mark.gpu)]
)
def test_generated_answers_flip_and_change_in_length(folder, device):
    models = {
        name: {"entry": "models.py:countdown", "options": {"step": step}}
        for name, step in (("a", 1), ("b", 2))
    }
    test = {
        "type": "grid",
        "prompts": "prompts.jsonl",
        "samples_per_class": 80,
        "limits": {"length_change": 0.1},
    }
    run = Run(
        folder, test | {"model": models["a"], "vary": {"batch_size": [1, 8], "model": models}}, **on(device)
    )
    run.expect("fail", "model b: change of mean length 50%").expect("pass", case="T/factors")
    first, batched, _ = run.table("Configurations").values()
    assert first["Output length: mean ± SD (range)"].startswith("6 ± ")
    assert batched["Answers unlike the first's"].startswith("0% ")


@pytest.mark.parametrize(
    ("test", "said"),
    [
        (GRID | {"vary": {"precision": ["fp32", "fp7"]}}, "'fp7' is not a precision"),
        (GRID | {"data": None}, "give the model either"),
        (PLAN | {"type": "before-after", "margin": 0.02, "after": {"model": SOUND}}, "could never fail"),
    ],
)
def test_a_configuration_that_cannot_run_is_refused(folder, test, said):
    with pytest.raises(InputError, match=said):
        protocol(folder, test).freeze()
