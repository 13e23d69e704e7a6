"""The `pipeline` kind: a user's code from raw data to the answer that is served."""

from validation.pq.metrics import SERVING
from validation.pq.types import scenarios
from validation.pq.types.timed import Measurement, timed_type
from validation.schema.inputs import FileRef, Freeze
from validation.schema.workload import EntryPoint, ModelSource, Names, Workload
from validation.schema.workload_tests import WorkloadTest

ANSWER_QUALITY = frozenset(("accuracy", "agreement", "rouge_l"))


class PipelineTest(scenarios.ServingTest, WorkloadTest):
    METRICS = SERVING | ANSWER_QUALITY
    DEFAULT_QUALITY = "agreement"

    workload: None = None  # a named one is timed as `inference`
    pipeline: EntryPoint
    requests: FileRef
    folder: FileRef | None = None  # of the files that the lines name
    allow_on_cpu: Names = ()

    def spelt_out(self) -> Workload:
        model = ModelSource(**dict(self.pipeline), allow_on_cpu=self.allow_on_cpu)
        return Workload(model=model, requests=self.requests, folder=self.folder)

    def measurement(self, freeze: Freeze) -> Measurement:
        args, inputs = self.subject.frozen(freeze)
        own = {"pipeline": args["model"]["entry"], "allow_on_cpu": list(self.allow_on_cpu)}
        return Measurement("performance.pipeline:measure", args["data"] | own, inputs)


TEST_TYPE = timed_type(
    "pipeline",
    PipelineTest,
    "Raw inputs go through all of the pipeline's stages, with the device synchronised after each, and its "
    "answers are compared with the expected ones.",
)
