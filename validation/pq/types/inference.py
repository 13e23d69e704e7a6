"""The `inference` kind: any workload, timed."""

from validation.pq.metrics import SERVING
from validation.pq.types import scenarios
from validation.pq.types.timed import Data, Measurement, timed_type
from validation.schema.base import Text
from validation.schema.inputs import Freeze
from validation.schema.workload import Workload
from validation.schema.workload_tests import ModelTest

BUILTIN_SAMPLES = 128
ARRAY_QUALITY = frozenset(("accuracy", "agreement", "output_error"))


def roles(quality: list[str], labels: str | None, reference: str | None) -> dict[str, str | None]:
    """The arrays that the quality targets need."""
    needed = {"labels": labels} if "accuracy" in quality else {}
    return needed | ({"reference": reference} if quality != ["accuracy"] else {})


def scored(subject: Workload, quality: list[str], freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
    """A named workload's `model` and `data`, with what its outputs are scored against."""
    if other := sorted(set(quality) - {"accuracy", "agreement"}):
        raise ValueError(f"`{other[0]}` needs expected outputs in the data. Limit `agreement` or `accuracy`.")
    args, inputs = subject.frozen(freeze, **({"labels": None} if "accuracy" in quality else {}))
    if "agreement" not in quality or subject.requests:
        return args, inputs
    args["data"]["recorded"] = recorded = subject.frozen_reference(freeze)
    return args, (*inputs, recorded["file"])


class InferenceTest(scenarios.ServingTest, ModelTest):
    METRICS = SERVING | ARRAY_QUALITY

    labels: Text | None = None
    reference: Text | None = None

    def default_quality(self) -> str:
        return "agreement" if self.workload else "output_error"

    def size(self, scenario: str) -> int:
        named = self.workload and not self.batch_size and scenario == "offline"
        return self.subject.batch_size if named else super().size(scenario)

    def measurement(self, freeze: Freeze) -> Measurement:
        subject, quality = self.subject, self.quality()
        if subject.model.endpoint:
            raise ValueError("a service is timed as its clients see it. Add `type: endpoint`.")
        if subject.model.command and self.limits.host_memory_mib:
            raise ValueError("a command's memory is not measured. Remove `host_memory_mib`.")
        if self.workload and not (self.labels or self.reference or "output_error" in quality):
            args, inputs = scored(subject, quality, freeze)
        else:
            args, inputs = self.frozen_workload(
                freeze, BUILTIN_SAMPLES, **roles(quality, self.labels, self.reference)
            )
        if subject.model.builtin:
            args["data"]["reference"] = _reference(subject.model.builtin)
        return Measurement("performance.inference:measure", args, inputs, subject.model.in_process)


def _reference(model: str) -> str:
    """Computed here, when the protocol is frozen, and never by the stack under test."""
    from validation.portable import recipes
    from validation.portable.recipes import pack

    return pack(recipes.forward(model, recipes.inputs(model, BUILTIN_SAMPLES))["head"])


TEST_TYPE = timed_type(
    "inference",
    InferenceTest,
    "Each call is timed from host memory to host memory, with the device synchronised.",
)
