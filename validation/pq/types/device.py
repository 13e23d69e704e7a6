"""The `device` kind: a board or engine without Python, which reports through a command."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.pq.types.inference import ARRAY_QUALITY, roles
from validation.pq.types.timed import Data, Measurement, TimedTest, timed_type
from validation.schema.base import Model, Text
from validation.schema.fields import Command, OneOrMore
from validation.schema.inputs import FileRef, Freeze
from validation.schema.protocol import CaseDraft
from validation.schema.workload import Positive

IDENTITY = ("chipset", "sdk", "firmware", "execution")


class DeviceIdentity(Model):
    chipset: Text
    sdk: Text
    firmware: Text


class DeviceTest(TimedTest):
    METRICS = ARRAY_QUALITY | {
        *("latency_ms", "throughput_per_s", "error_rate", "sustained", "device_memory_mib"),
        *("accelerator_share", "cost_per_run", "cost_per_million_samples"),
    }
    DEFAULT_QUALITY = "output_error"

    command: Annotated[Command, Field(min_length=1)]
    identity: DeviceIdentity
    files: dict[str, FileRef] = Field(
        default_factory=dict
    )  # the engine, and whatever else it must not change
    data: FileRef
    inputs: Annotated[tuple[Text, ...], OneOrMore] = ()
    labels: Text | None = None
    reference: Text | None = None
    query_timeout_s: Positive | None = None

    def site_facts(self) -> dict[str, Data]:
        """So that a new chipset, SDK or firmware is a change of the target."""
        describe = [*self.command, "describe"]
        return {
            f"{self.id[:50]}.{key}": {"command": describe, "pattern": rf'"{key}"\s*:\s*"((?:[^"\\]|\\.)*)"'}
            for key in IDENTITY
        }

    def rules(self) -> Data:
        return super().rules() | {"identity": self.identity.model_dump()}

    def load(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        scenario = {"name": "single-stream", "size": 1}
        return {"scenarios": [scenario], "query_timeout_s": self.query_timeout_s}, ()

    def load_words(self, metric: str) -> str:
        return "single stream"

    def measurement(self, freeze: Freeze) -> Measurement:
        if self.meter or self.powercap or (self.prices and self.prices.per_kwh):
            raise ValueError(
                "the command keeps its own time, so no meter fits it. Remove `meter` and `per_kwh`."
            )
        files, file = {key: freeze(ref) for key, ref in self.files.items()}, freeze(self.data)
        data = {
            "file": file,
            "inputs": list(self.inputs),
            **roles(self.quality(), self.labels, self.reference),
        }
        args = {"command": list(self.command), "files": files, "data": data}
        return Measurement("performance.device:measure", args, (file, *files.values()), per_device=False)

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        checks, wanted = list(super().checks(freeze)), self.identity
        yield CaseDraft(
            checks[0].criterion | {"metric": "identity", "baselines": {}, "exhibits": False},
            f"{wanted.chipset} with SDK {wanted.sdk} and firmware {wanted.firmware}, on silicon",
            checks[0].request,
            "identity",
            f"{self.title}: device" if self.title else "Device",
        )
        yield from checks


TEST_TYPE = timed_type(
    "device",
    DeviceTest,
    "A command is given the inputs, never the expected outputs, and reports the device's identity, outputs, "
    "latencies, peak memory and compute split. The tool scores the outputs, and checks that the reported "
    "times fit within the time that the command ran; the rest is taken as reported. Nothing passes on an "
    "emulator, or on another device than the protocol names.",
    "device-reported",
)
