"""Read a user's YAML file into a schema, naming file and line for every mistake.

Scalars stay text until a schema says what they are, so `12.10` is not 12.1 and `NO` is not false.
"""

import codecs
import difflib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError
from pydantic_core import ErrorDetails

from validation.model.errors import InputError

M = TypeVar("M", bound=BaseModel)
Place = Sequence[str | int]

MAX_VALUES = 1_000_000  # aliases can multiply a small file without limit
_NULLS = {"", "~", "null", "Null", "NULL"}


class _Unquoted(str):
    """A scalar written without quotes: a number or a truth value where no schema says otherwise."""


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, _Unquoted):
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


FreeForm = Annotated[dict[str, Any], BeforeValidator(_typed)]
OneOrMore = BeforeValidator(_listed)  # lets `verifies: URS-01` stand for a list of one


@dataclass(frozen=True)
class YamlFile:
    path: Path
    data: Any
    _root: yaml.Node

    def parse(self, schema: type[M], *place: str | int) -> M:
        """The part of the file at `place`, as `schema`."""
        data = self.data
        for step in place:
            data = data[step]
        try:
            return schema.model_validate(data)
        except ValidationError as cause:
            lines = [str(self._explain(schema, place, error)) for error in _distinct(cause.errors())]
            raise InputError("\n".join(lines)) from cause

    def error(self, place: Place, message: str) -> InputError:
        return InputError(f"{self.path}, line {self._line(place)}: {message}")

    def _line(self, place: Place) -> int:
        node = marked = self._root
        for step in place:
            if isinstance(node, yaml.MappingNode):
                marked, node = next(((k, v) for k, v in node.value if k.value == step), (marked, node))
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                marked = node = node.value[step]
        return int(marked.start_mark.line) + 1

    def _explain(self, schema: type[BaseModel], start: Place, error: ErrorDetails) -> InputError:
        place = (*start, *error["loc"])
        key = next((step for step in reversed(place) if isinstance(step, str) and _is_key(step)), None)
        if error["type"] == "extra_forbidden":
            known = _keys(schema) - {key}
            return self.error(place, f"unknown key '{key}'. {suggest(str(key), known) or 'Remove it.'}")
        if error["type"] == "missing":
            return self.error(place, f"'{key}' is missing. Add it.")
        message = _PLAIN_WORDS.get(error["type"]) or error["msg"].removeprefix("Value error, ")
        given = error["input"]
        if error["type"] != "value_error" and isinstance(given, str | None):
            message += f", not '{given[:60]}'" if given else ", not empty"
        return self.error(place, f"{key}: {message}" if key else message)


_PLAIN_WORDS = {
    "model_type": "Write lines of 'key: value' here",
    "dict_type": "Write lines of 'key: value' here",
    "tuple_type": "Write a list here",
    "list_type": "Write a list here",
    "string_type": "Write text here",
}


def _is_key(step: str) -> bool:
    # pydantic also puts the names of union members and validators in a location.
    return "[" not in step and step not in ("str", "int", "float", "bool")


def _distinct(errors: list[ErrorDetails]) -> list[ErrorDetails]:
    """Without the complaints that a list is too short once its bad items are dropped."""
    causes = [error for error in errors if error["type"] != "too_short"]
    return (causes or errors)[:10]


def _keys(annotation: Any) -> set[str | None]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        own: set[str | None] = {field.alias or name for name, field in fields.items()}
        return own.union(*(_keys(f.annotation) for f in fields.values() if f.annotation is not annotation))
    return set().union(*map(_keys, get_args(annotation)))


def suggest(typed: str, known: Any) -> str:
    """'Did you mean …?' for the nearest of `known`, or nothing."""
    by_case = {str(name).lower(): name for name in known}
    near = difflib.get_close_matches(typed.lower(), sorted(by_case), n=1)
    return f"Did you mean '{by_case[near[0]]}'?" if near else ""


def read_text(path: Path) -> str:
    """A text file as editors save it: UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    try:
        raw = path.read_bytes()
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            return raw.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not a text file. Save it as UTF-8.")


def _compose(text: str) -> Any:
    """libyaml is quicker; PyYAML's own parser has the last word on what it refuses, and says why better."""
    if yaml.__with_libyaml__:
        # Nodes are built in Python, where deep nesting raises instead of overflowing the stack.
        class Quick(yaml.composer.Composer, yaml.CBaseLoader):
            def __init__(self, stream: str) -> None:
                yaml.CBaseLoader.__init__(self, stream)
                yaml.composer.Composer.__init__(self)

        with suppress(yaml.YAMLError, UnicodeError):
            return Quick(text).get_single_node()
    return yaml.compose(text, yaml.BaseLoader)


def read_yaml(path: Path) -> YamlFile:
    try:
        root = _compose(read_text(path))
        if root is None:
            raise InputError(f"{path} is empty. Write its content, or remove the file.")
        return YamlFile(path, _Builder().build(root), root)
    except yaml.MarkedYAMLError as cause:
        mark = cause.problem_mark or cause.context_mark
        where = f", line {mark.line + 1}" if mark else ""
        remedy = cause.note or "Indent with spaces, and quote text that has ':', '>', '*' or '#'."
        raise InputError(f"{path}{where}: {cause.problem}. {remedy}") from cause
    except yaml.YAMLError as cause:
        raise InputError(f"{path}: {str(cause).splitlines()[0]}. Save it as plain UTF-8 text.") from cause
    except RecursionError as cause:
        raise InputError(f"{path} is nested too deeply, or an alias refers to itself. Flatten it.") from cause


class _Builder:
    def __init__(self) -> None:
        self.values = 0

    def build(self, node: yaml.Node) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise _mistake(node, f"more than {MAX_VALUES:,} values", "Use fewer aliases, or split the file.")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        if node.tag.startswith("!"):
            raise _mistake(node, f"'{node.tag}' is read as a YAML tag", "Put the value in quotes.")
        if isinstance(node, yaml.ScalarNode) and node.style:
            return node.value
        return None if node.value in _NULLS else _Unquoted(node.value)

    def _mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _mistake(key, "a key must be plain text", "Put text that starts with '{' in quotes.")
            if key.value in own:
                raise _mistake(key, f"duplicate key '{key.value}'", "Keep one of them.")
            if key.value != "<<":
                own[key.value] = self.build(value)
                continue
            for source in _listed(self.build(value)):
                if not isinstance(source, dict):
                    raise _mistake(value, "'<<' merges mappings only", "Point it at lines of 'key: value'.")
                merged = source | merged
        return merged | own


def _mistake(node: yaml.Node, problem: str, remedy: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark, note=remedy)
