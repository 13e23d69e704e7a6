"""What a protocol adds to the inventory, under its `probes` key."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from validation.iq.catalogue import Role
from validation.portable.variables import SECRET
from validation.schema.base import Identifier, Model, Text
from validation.schema.errors import InputError
from validation.schema.fields import Command, OneOrMore, Variable

Seconds = Annotated[float, Field(gt=0, le=3600)]


def _anchored(path: str) -> str:
    if not path.startswith(("/", "~")):
        raise ValueError(f"'{path}' would depend on the working folder. Write the target's full path.")
    return path


TargetPath = Annotated[Text, AfterValidator(_anchored)]


class SiteFact(Model):
    """`site.NAME`: what a command prints on the target, or what a file there holds."""

    command: Command = ()
    file: TargetPath | None = None
    pattern: Text | None = None  # picks the value: its first group, or all that it matches
    type: Literal["text", "number"] = "text"
    unit: Text | None = None
    role: Role = "configuration"
    identifying: bool = False
    timeout_s: Seconds = 30

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.command) == bool(self.file):
            raise ValueError("a site fact has one source. Give either `command` or `file`.")
        if self.unit and self.type != "number":
            raise ValueError("only a number has a unit. Add `type: number`.")
        try:
            re.compile(self.pattern or "")
        except re.error as cause:
            raise ValueError(f"'{self.pattern}' is not a regular expression: {cause}. Correct it.") from cause
        return self


class Probes(Model):
    site: dict[Identifier, SiteFact] = Field(default_factory=dict)
    artifacts: dict[Identifier, TargetPath] = Field(default_factory=dict)  # `artifact.NAME`
    env: Annotated[tuple[Variable, ...], OneOrMore] = ()  # beyond the allow-list
    timeout_s: Seconds | None = None  # how long a probe may stay silent

    @field_validator("env")
    @classmethod
    def _no_secret(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if secret := next((name for name in names if SECRET.search(name)), None):
            raise ValueError(f"{secret} looks like a secret, and records can never be erased. Remove it.")
        return names


def merged(dumped: Sequence[dict[str, Any]]) -> Probes:
    """One inventory serves several protocols, so a name must mean the same in all."""
    every = [Probes.model_validate(item) for item in dumped]
    named: dict[str, dict[str, Any]] = {"site": {}, "artifacts": {}}
    for probes in every:
        for key, known in named.items():
            for name, probe in getattr(probes, key).items():
                if known.setdefault(name, probe) != probe:
                    raise InputError(
                        f"Two protocols define '{name}' under probes: {key} differently. Rename one."
                    )
    return Probes(
        **named,
        env=tuple(sorted({name for probes in every for name in probes.env})),
        timeout_s=max((probes.timeout_s for probes in every if probes.timeout_s), default=None),
    )
