"""The `endpoint` kind: an HTTP service, as its clients see it."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from validation.agent.probes.variables import SECRET
from validation.model.base import Model
from validation.model.protocol import FileRef, Freeze
from validation.model.yamlfile import FreeForm
from validation.pq import scenarios
from validation.pq.metrics import SERVING, TOKEN_METRICS
from validation.pq.pipeline import ANSWER_QUALITY, Requests
from validation.pq.site import Secret, Url
from validation.pq.timed import Data, Workload, kind


class SecretHeader(Secret):
    prefix: Annotated[str, Field(pattern=r"^[ -~]*$", max_length=20)] = ""  # "Bearer "


class Service(Model):
    url: Url
    headers: dict[str, Any] = Field(default_factory=dict)
    ca: FileRef | None = None
    body: FreeForm = Field(default_factory=dict)  # with {input} and {unique}; by default the input itself
    answer: str = ""  # its place in the response: choices.0.text
    stream: bool = False
    tokens: str = "usage.completion_tokens"  # where a stream counts its tokens, if it does
    connections: Annotated[int, Field(ge=1, le=1000)] = 64

    @field_validator("headers")
    @classmethod
    def _no_secret(cls, headers: Data) -> Data:
        checked: Data = {}
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
                raise ValueError(f"'{name}' is not a header's name. Use letters, digits and '-'.")
            private = SECRET.search(name) or re.search("authorization|cookie", name, re.IGNORECASE)
            if isinstance(value, str) and value.isprintable() and not private:
                checked[name] = str(value)
                continue
            try:
                checked[name] = SecretHeader.model_validate(value).model_dump()
            except ValueError:
                raise ValueError(
                    f"{name} must be one line, and a secret must stay on the target. "
                    'Write {env: VARIABLE} or {file: PATH}, with `prefix: "Bearer "` if it needs one.'
                ) from None
        return checked

    @field_validator("body")
    @classmethod
    def _takes_the_input(cls, body: Data) -> Data:
        if body and "{input}" not in repr(body):
            raise ValueError('it never holds the request. Write "{input}", in quotes, where that belongs.')
        return body


class Endpoint(Requests):
    METRICS = (SERVING | TOKEN_METRICS | ANSWER_QUALITY) - {"host_memory_mib"}

    endpoint: Service
    gpu: Annotated[int, Field(ge=0)] | None = None  # the target's GPU that serves it, as NVML numbers them
    allow_cache: bool = False

    def size(self, scenario: str) -> int:
        return super().size(scenario) if scenario == "multistream" else 1

    def batching(self, scenario: str) -> str:
        return f", over up to {self.endpoint.connections} connections"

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
            if metric in TOKEN_METRICS and not self.endpoint.stream:
                raise ValueError(f"`{metric}` needs a streamed answer. Add `stream: true` to `endpoint`.")
            if self.gpu is None and (
                key in ("gpu", "cpu") or metric in ("device_memory_mib", "other_processes")
            ):
                raise ValueError(f"`{metric}` needs the service to run on the target. Name its `gpu`.")

    def timed_workload(self, freeze: Freeze) -> Workload:
        args, inputs = self.frozen_requests(freeze)
        ca = freeze(self.endpoint.ca) if self.endpoint.ca else None
        args |= {"service": self.endpoint.model_dump() | {"ca": ca}, "gpu": self.gpu}
        return Workload(
            "performance.endpoint:measure", args, (*inputs, *filter(None, [ca])), per_device=False
        )


KIND = kind(
    "endpoint",
    Endpoint,
    "The target posts one request for each sample and times it to the end of the response. Nothing is tried "
    "twice, and any status but 2xx is an error. The service is not restarted between repeats, and its device "
    "is not proven. New requests are sent twice beforehand: if the second answer comes much sooner, a cache "
    f"would be measured, and the run is inconclusive. {scenarios.METHOD}",
)
