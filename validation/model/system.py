"""The schemas of `system.yaml` and `requirements.yaml`."""

import re
import shlex
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from validation.model.base import Identifier, Model, Text
from validation.model.yamlfile import OneOrMore

Risk = Annotated[
    Literal["high", "medium", "low"],
    BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value),
]


def device_name(text: str) -> str:
    name = text.strip().lower()
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d*))?", name):
        raise ValueError(f"'{text}' is not a device. Write cpu, cuda (every GPU) or cuda:N.")
    return name


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


Command = Annotated[tuple[str, ...], BeforeValidator(_words)]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Container(Model):
    """With `image`, the tool starts the container and observes its digest. Without, `digest` is a claim."""

    runtime: Literal["docker", "podman", "apptainer", "singularity", "enroot"]
    image: Annotated[str, StringConstraints(pattern=r"^[^\s-][^\n]*$")] | None = None
    digest: Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")] | None = None
    options: Command = ()  # for the runtime, such as `--gpus all` or `--nv`
    program: Text | None = None  # the runtime's path, if it is not on the PATH

    @model_validator(mode="after")
    def _complete(self) -> "Container":
        if self.image is None and (self.digest is None or self.options or self.program):
            raise ValueError(
                "name the `image` to start, or only the `digest` of one that the launcher starts."
            )
        return self


class Target(Model):
    """A Python interpreter, how to reach it, and the devices to qualify."""

    python: Text | None = None  # None: this tool's interpreter, or `python3` behind a launcher
    # Stated, never detected at run time: a run must not pass on the CPU because the GPU is gone.
    device: Annotated[tuple[Annotated[str, AfterValidator(device_name)], ...], OneOrMore, Field(min_length=1)]
    launcher: Command = ()
    container: Container | None = None
    env: dict[Variable, str] = Field(default_factory=dict)
    modules: Annotated[tuple[Text, ...], OneOrMore] = ()
    setup: Text | None = None  # a script on the target, sourced before the interpreter starts
    start_timeout_s: Annotated[float, Field(gt=0)] = 120


class Privacy(Model):
    store: Text  # a folder outside Git, for per-sample and free-text evidence
    pseudonyms: bool = False


class System(Model):
    name: Text
    description: Text
    intended_use: Text
    risk: Risk
    targets: Annotated[dict[Identifier, Target], Field(min_length=1)]
    privacy: Privacy | None = None
    built_by: Annotated[tuple[Text, ...], OneOrMore] = ()  # a release says whether they also tested it


class Requirement(Model):
    id: Identifier
    text: Text
    risk: Risk = "medium"


class Requirements(Model):
    requirements: Annotated[tuple[Requirement, ...], Field(min_length=1)]

    @field_validator("requirements")
    @classmethod
    def _unique(cls, value: tuple[Requirement, ...]) -> tuple[Requirement, ...]:
        if twice := [name for name, count in Counter(item.id for item in value).items() if count > 1]:
            raise ValueError(f"{', '.join(twice)} is used twice. Give each requirement its own id.")
        return value
