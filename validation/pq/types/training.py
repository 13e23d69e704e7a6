"""The `training` kind: step time, and the time until held-out data reaches a quality target."""

from typing import Annotated

from validation.pq.limits import Limit
from validation.pq.metrics import QUALITY, RESOURCES
from validation.pq.types.timed import Count, Data, Measurement, TimedTest, timed_type
from validation.schema.base import Text
from validation.schema.fields import OneOrMore
from validation.schema.inputs import FileRef, Freeze
from validation.schema.workload import EntryPoint


class TrainingTest(TimedTest):
    METRICS = RESOURCES | {"accuracy", "score", "step_ms", "time_to_quality_s"}

    trainer: EntryPoint
    data: FileRef
    held_out: FileRef
    inputs: Annotated[tuple[Text, ...], OneOrMore] = ()
    labels: Text | None = None
    batch_size: Count = 32
    evaluate_every: Count = 100  # steps
    max_steps: Count
    allow_on_cpu: Annotated[tuple[Text, ...], OneOrMore] = ()

    def _criterion(self, metric: str, key: str | None, limit: Limit) -> Data:
        # An interval would mean nothing, since training stops being watched at the first good result.
        return super()._criterion(metric, key, limit) | ({"exact": True} if metric in QUALITY else {})

    def expected(self, criterion: Data, limit: Limit) -> str:
        said = super().expected(criterion, limit)
        held_out = f"on held-out data, within {self.max_steps:,} steps"
        return said.replace("in the outputs of the timed run", held_out)

    def load(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        return {"scenarios": [{"name": "training", "size": self.batch_size}], "query_timeout_s": None}, ()

    def load_words(self, metric: str) -> str:
        return f"training in batches of {self.batch_size}"

    def measurement(self, freeze: Freeze) -> Measurement:
        (metric, _, limit), *others = (stated for stated in self.stated() if stated[0] in QUALITY)
        if others:
            raise ValueError("training has one target. Keep `accuracy` or `score`.")
        if limit.baselines:
            raise ValueError("training stops at its target. Compare `time_to_quality_s` with a baseline.")
        if self.data == self.held_out:
            raise ValueError("`held_out` is the training data. Name samples that the model never sees.")
        entry, code = self.trainer.frozen(freeze)
        files = {"data": freeze(self.data), "held_out": freeze(self.held_out)}
        goal = {"metric": metric, "low": limit.low, "high": limit.high}
        args = {
            **{
                key: {"file": file, "inputs": list(self.inputs), "labels": self.labels}
                for key, file in files.items()
            },
            "trainer": entry,
            "goal": goal | {"every": self.evaluate_every, "max_steps": self.max_steps},
            "allow_on_cpu": list(self.allow_on_cpu),
        }
        return Measurement("performance.training:measure", args, (*code, *files.values()))


TEST_TYPE = timed_type(
    "training",
    TrainingTest,
    "A model is built and warmed up, then thrown away. A new one, seeded by the repeat's number, is trained "
    "on shuffled batches, each step timed from host memory with the device synchronised. The tool runs it on "
    "the held-out data at fixed steps, until it first meets the target. Time to quality counts from the "
    "first step, with those evaluations. Training goes on to the end of the window.",
)
