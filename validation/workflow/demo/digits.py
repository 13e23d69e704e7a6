"""The demonstration's workload: a small classifier of scikit-learn's handwritten digits."""

import importlib.util
import os
from pathlib import Path
from typing import Any

import numpy as np

from validation.schema.inputs import FileRef
from validation.schema.workload import ModelSource, Workload

WARMUP_S, WINDOW_S = 0.1, 0.9
WINDOWS_S = 4 * (WARMUP_S + WINDOW_S)  # for latency and for throughput, before and after the update
HELD_OUT, HIDDEN, STEPS = 600, 48, 150

ENTRY_POINT = '''"""A classifier of 8 x 8 images of handwritten digits, with grey values from 0 to 255."""

import numpy as np
import torch

import pixels


def load(weights):
    with np.load(weights) as file:
        state = {name: torch.from_numpy(file[name]) for name in file}
    hidden = len(state["1.bias"])
    model = torch.nn.Sequential(
        pixels.Scaled(), torch.nn.Linear(64, hidden), torch.nn.ReLU(), torch.nn.Linear(hidden, 10)
    )
    model.load_state_dict(state)
    return model.eval()
'''
HELPER = '''"""Prepares images for the classifier."""

import torch


class Scaled(torch.nn.Module):
    def forward(self, images):
        return images.flatten(1) / 255
'''
UPDATE = "pixels.py now multiplies by 1/255, where it divided by 255."


def _digits() -> tuple[Any, Any]:
    # Importing scikit-learn takes a second or more, and reading its file takes next to none.
    spec = importlib.util.find_spec("sklearn")
    file = Path(spec.origin if spec and spec.origin else "").parent / "datasets" / "data" / "digits.csv.gz"
    if file.is_file():
        table = np.loadtxt(file, delimiter=",")
        return table[:, :-1] / 16, table[:, -1].astype(np.int64)
    from sklearn.datasets import load_digits

    pixels, labels = load_digits(return_X_y=True)
    return pixels / 16, labels


def _forward(weights: list[Any], pixels: Any) -> tuple[Any, Any]:
    hidden = np.maximum(np.einsum("ni,hi->nh", pixels, weights[0]) + weights[1], 0)
    return hidden, np.einsum("nh,ch->nc", hidden, weights[2]) + weights[3]


def _train(pixels: Any, labels: Any, random: Any) -> list[Any]:
    """Gradient descent with momentum. einsum starts no threads, which crawl on a busy machine."""
    weights = [random.normal(0, 0.2, shape) for shape in ((HIDDEN, 64), HIDDEN, (10, HIDDEN), 10)]
    speeds = [np.zeros_like(weight) for weight in weights]
    for step in range(STEPS):
        rows = random.randint(len(labels), size=128)
        hidden, scores = _forward(weights, pixels[rows])
        shares = np.exp(scores - scores.max(1, keepdims=True))
        outer = (shares / shares.sum(1, keepdims=True) - np.eye(10)[labels[rows]]) / len(rows)
        inner = np.einsum("nc,ch->nh", outer, weights[2]) * (hidden > 0)
        first, second = np.einsum("nh,ni->hi", inner, pixels[rows]), np.einsum("nc,nh->ch", outer, hidden)
        for weight, speed, slope in zip(
            weights, speeds, (first, inner.sum(0), second, outer.sum(0)), strict=True
        ):
            speed[...] = 0.9 * speed + slope
            weight -= 0.3 * (1 - step / STEPS) * speed
    return [weight.astype(np.float32) for weight in weights]


def write_workload(folder: Path) -> None:
    """Writes the entry point, its helper, its weights and held-out images."""
    pixels, labels = _digits()
    random = np.random.RandomState(0)  # the one generator whose stream NumPy keeps fixed
    held, seen = np.split(random.permutation(len(labels)), [HELD_OUT])
    weights = _train(pixels[seen], labels[seen], random)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "digits.py").write_text(ENTRY_POINT, "utf-8")
    (folder / "pixels.py").write_text(HELPER, "utf-8")
    state: Any = dict(zip(("1.weight", "1.bias", "3.weight", "3.bias"), weights, strict=True))
    np.savez(folder / "digits-weights.npz", **state)
    np.savez_compressed(
        folder / "digits-held-out.npz",
        inputs=(255 * pixels[held]).reshape(-1, 8, 8).astype(np.float32),
        labels=labels[held],
        reference=_forward(weights, pixels[held])[1],
    )


def update(folder: Path) -> None:
    """A harmless one, which moves only the outputs' last digits."""
    (folder / "pixels.py").write_text(HELPER.replace("/ 255", "* (1 / 255)"), "utf-8")


def workload(folder: Path) -> Workload:
    files: dict[str, FileRef] = {"weights": "digits-weights.npz"}
    model = ModelSource(entry="digits.py:load", files=files, uses=("pixels.py",))
    stated = Workload(model=model, data="digits-held-out.npz", batch_size=50)
    return stated.moved(lambda name: os.path.normpath(folder.absolute() / name))


def timed_test() -> dict[str, Any]:
    return {
        "title": "Handwritten digit classifier",
        "workload": "digits",
        "warmup_s": WARMUP_S,
        "window_s": WINDOW_S,
        "repeats": 1,
        "limits": {
            "accuracy": {"at_least": 0.9},
            "output_error": {"at_most": 0.01},
            "latency_ms": {"p50": {"at_most": 100}, "p99": {"at_most": 1000}},
            "throughput_per_s": {"at_least": 100},
        },
    }
