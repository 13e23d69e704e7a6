"""The `inference` kind: a model that answers arrays."""

from typing import Any

from validation.model.base import Text
from validation.model.protocol import Freeze
from validation.model.workload import ModelTest
from validation.pq import scenarios
from validation.pq.metrics import FULL_WINDOW_S, SERVING
from validation.pq.timed import Workload, kind

BUILTIN_SAMPLES = 128
ARRAY_QUALITY = frozenset(("accuracy", "agreement", "output_error"))


def roles(quality: list[str], labels: str | None, reference: str | None) -> dict[str, str | None]:
    """The arrays that the quality targets need."""
    needed = {"labels": labels} if "accuracy" in quality else {}
    return needed | ({"reference": reference} if quality != ["accuracy"] else {})


class Inference(scenarios.Serving, ModelTest):
    METRICS = SERVING | ARRAY_QUALITY
    DEFAULT_QUALITY = "output_error"

    labels: Text | None = None
    reference: Text | None = None

    def timed_workload(self, freeze: Freeze) -> Workload:
        arrays = roles(self.quality(), self.labels, self.reference)
        args, inputs = self.workload(freeze, BUILTIN_SAMPLES, **arrays)
        if self.model.builtin:
            args["data"]["reference"] = _reference(self.model.builtin)
        return Workload("performance.inference:measure", args, inputs)


def _reference(model: str) -> str:
    """Computed here, when the protocol is frozen, and never by the stack under test."""
    from validation.agent.models import data, recipes

    return data.pack(recipes.forward(model, recipes.inputs(model, BUILTIN_SAMPLES))["head"])


def draft_test(entry: str, data: str) -> dict[str, Any]:
    """A test of a user's classifier, with limits for the user to edit."""
    return {
        "title": "The production model",
        "model": {"entry": entry},
        "data": data,
        "batch_size": 32,
        "warmup_s": 5,
        "window_s": FULL_WINDOW_S,
        "repeats": 3,
        "limits": {
            "accuracy": {"at_least": 0.9},
            "latency_ms": {"p50": {"at_most": 100}, "p99": {"at_most": 500}},
            "throughput_per_s": {"at_least": 10},
        },
    }


KIND = kind(
    "inference",
    Inference,
    f"Each call is timed from host memory to host memory, with the device synchronised. {scenarios.METHOD}",
)
