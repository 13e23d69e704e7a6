"""Where each run of a regression test gets its predictions from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from validation.regression import wording
from validation.schema.base import Model, Text
from validation.schema.fields import OneOrMore
from validation.schema.inputs import FileRef
from validation.schema.workload import ModelSource

Names = Annotated[tuple[Text, ...], OneOrMore]
Count = Annotated[int, Field(ge=1)]
Precision = Literal[
    "as-loaded", "fp32", "tf32", "bf16", "fp16", "autocast-bf16", "autocast-fp16", "compile", "int8", "int4"
]


class RunConfiguration(Model):
    """Files of predictions made elsewhere, or a model and its samples for the agent to run."""

    predictions: Names = ()
    frozen: bool = False  # the files exist now, and approval fixes their hashes
    model: ModelSource | None = None
    data: FileRef | None = None
    prompts: FileRef | None = None
    precision: Precision = "as-loaded"
    batch_size: Count | None = None

    def given(self) -> dict[str, Any]:
        return {
            key: getattr(self, key) for key in RunConfiguration.model_fields if key in self.model_fields_set
        }

    def changed(self, *others: "RunConfiguration") -> "RunConfiguration":
        """With the keys that the others give, of which the last wins."""
        keys = self.given()
        for other in others:
            keys |= other.given()
        return RunConfiguration(**keys)


@dataclass(frozen=True)
class RunSource:
    name: str
    configuration: RunConfiguration
    files: tuple[str, ...] = ()
    levels: Mapping[str, str] = field(default_factory=dict)  # of each factor that the test varies


def runs_of(
    name: str, configuration: RunConfiguration, count: int, levels: Mapping[str, str]
) -> list[RunSource]:
    """Imported repeats are a list of files, or one name with `{repeat}` for 1, 2 and so on."""
    files = list(configuration.predictions)
    if len(files) == 1 and "{repeat}" in files[0]:
        files = [files[0].replace("{repeat}", str(number)) for number in range(1, count + 1)]
    if files and len(files) != count:
        raise ValueError(
            f"{name} needs {wording.counted(count, 'file')} of predictions, not {len(files)}. "
            "Name one for each run."
        )
    runs = []
    for at in range(count):
        run_name = f"{name}, run {at + 1}" if count > 1 else name
        runs.append(RunSource(run_name, configuration, (files[at],) if files else (), levels))
    return runs
