"""Types of field for the files that people write, in which a scalar is text until its type is known."""

import re
import shlex
from typing import Annotated, Any

from pydantic import BeforeValidator, StringConstraints


class Unquoted(str):
    """A scalar written without quotes: a number or a truth value where no schema says otherwise."""


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if re.fullmatch(r"[-+]?(0|[1-9]\d*)", value):
        return int(value)
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?", value):
        return float(value)
    return str(value)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _words(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else value


Command = Annotated[tuple[str, ...], BeforeValidator(_words)]

Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]

FreeForm = Annotated[dict[str, Any], BeforeValidator(_typed)]

OneOrMore = BeforeValidator(_listed)  # lets `verifies: URS-01` stand for a list of one
