"""The `endpoint` kind: an HTTP service, as its clients see it."""

from typing import Annotated

from pydantic import Field

from validation.pq.metrics import SERVING, TOKEN_METRICS
from validation.pq.types import scenarios
from validation.pq.types.inference import scored
from validation.pq.types.pipeline import ANSWER_QUALITY
from validation.pq.types.timed import Data, Measurement, timed_type
from validation.schema.inputs import FileRef, Freeze
from validation.schema.service import Service
from validation.schema.workload import ModelSource, Workload
from validation.schema.workload_tests import WorkloadTest


class EndpointTest(scenarios.ServingTest, WorkloadTest):
    METRICS = (SERVING | TOKEN_METRICS | ANSWER_QUALITY) - {"host_memory_mib"}
    DEFAULT_QUALITY = "agreement"
    SPELT_OUT = ("endpoint", "requests", "folder")

    endpoint: Service | None = None
    requests: FileRef | None = None
    folder: FileRef | None = None  # of the files that the lines name
    gpu: Annotated[int, Field(ge=0)] | None = None  # the target's GPU that serves it, as NVML numbers them
    allow_cache: bool = False

    def spelt_out(self) -> Workload:
        if not (self.endpoint and self.requests):
            raise ValueError("it names nothing to call. Add `workload: NAME`, or `endpoint` and `requests`.")
        return Workload(model=ModelSource(endpoint=self.endpoint), requests=self.requests, folder=self.folder)

    @property
    def service(self) -> Service:
        if (service := self.subject.model.endpoint) is None:
            raise ValueError(f"{self.workload} is no service. Remove `type`.")
        return service

    def size(self, scenario: str) -> int:
        return super().size(scenario) if scenario == "multistream" else 1

    def batching(self, scenario: str) -> str:
        return f", over up to {self.service.connections} connections"

    def rules(self) -> Data:
        return super().rules() | {"allow_cache": self.allow_cache}

    def load(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        load, inputs = super().load(freeze)
        return load | {"query_timeout_s": self.query_timeout_s or scenarios.QUERY_TIMEOUT_S}, inputs

    def _refuse_senseless(self) -> None:
        super()._refuse_senseless()
        if self.max_wait_ms is not None or (self.batch_size and self.scenario != "multistream"):
            raise ValueError("a service forms its own batches. Remove `batch_size` and `max_wait_ms`.")
        for metric, key, _ in self.stated():
            if metric in TOKEN_METRICS and not self.service.stream:
                raise ValueError(f"`{metric}` needs a streamed answer. Add `stream: true` to `endpoint`.")
            if self.gpu is None and (
                key in ("gpu", "cpu") or metric in ("device_memory_mib", "other_processes")
            ):
                raise ValueError(f"`{metric}` needs the service to run on the target. Name its `gpu`.")

    def measurement(self, freeze: Freeze) -> Measurement:
        if self.workload and not self.subject.requests:
            args, inputs = scored(self.subject, self.quality(), freeze)
        else:
            data, inputs = self.subject.frozen_data(freeze)
            service, ca = self.service.frozen(freeze)
            args, inputs = data | {"service": service}, (*inputs, *ca)
        return Measurement("performance.endpoint:measure", args | {"gpu": self.gpu}, inputs, per_device=False)


TEST_TYPE = timed_type(
    "endpoint",
    EndpointTest,
    "The target posts one request for each sample and times it to the end of the response. Nothing is tried "
    "twice, and any status but 2xx is an error. The service is not restarted between repeats, and its device "
    "is not proven. New requests are sent twice beforehand: if the second answer comes much sooner, a cache "
    "would be measured, and the run is inconclusive.",
)
