"""The `pipeline` kind: a user's code from raw data to the answer that is served."""

from typing import Annotated

from validation.model.base import Text
from validation.model.protocol import FileRef, Freeze
from validation.model.workload import EntryPoint
from validation.model.yamlfile import OneOrMore
from validation.pq import scenarios
from validation.pq.metrics import SERVING
from validation.pq.timed import Data, Workload, kind

ANSWER_QUALITY = frozenset(("accuracy", "agreement", "rouge_l"))


class Requests(scenarios.Serving):
    """A test that sends the lines of a file, each with its expected answer."""

    DEFAULT_QUALITY = "agreement"

    requests: FileRef
    folder: FileRef | None = None  # of the files that the lines name

    def frozen_requests(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        files = {"requests": freeze(self.requests), "folder": freeze(self.folder) if self.folder else None}
        return files, tuple(filter(None, files.values()))


class Pipeline(Requests):
    METRICS = SERVING | ANSWER_QUALITY

    pipeline: EntryPoint
    allow_on_cpu: Annotated[tuple[Text, ...], OneOrMore] = ()

    def timed_workload(self, freeze: Freeze) -> Workload:
        (entry, code), (args, files) = self.pipeline.frozen(freeze), self.frozen_requests(freeze)
        args |= {"pipeline": entry, "allow_on_cpu": list(self.allow_on_cpu)}
        return Workload("performance.pipeline:measure", args, (*code, *files))


KIND = kind(
    "pipeline",
    Pipeline,
    "Raw inputs go through all of the pipeline's stages, with the device synchronised after each, and its "
    f"answers are compared with the expected ones. {scenarios.METHOD}",
)
