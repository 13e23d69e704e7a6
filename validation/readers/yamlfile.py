"""Read a user's YAML file into a schema, naming file and line for every mistake.

Scalars stay text until a schema says what they are, so `12.10` is not 12.1 and `NO` is not false.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from yaml.parser import ParserError
from yaml.reader import ReaderError
from yaml.scanner import ScannerError

from validation.readers.userfile import decoded, read_bytes
from validation.schema.encoding import NULLS
from validation.schema.errors import InputError, suggest
from validation.schema.fields import Unquoted, _listed

M = TypeVar("M", bound=BaseModel)
Place = Sequence[str | int]

# These count what aliases stand for, since those can multiply a small file without limit.
MAX_VALUES, MAX_CHARACTERS, MAX_DEPTH = 500_000, 50_000_000, 50
_PASTED_SPACE = re.compile(r"^ *-?[\xa0\u202f]|:[\xa0\u202f]", re.MULTILINE)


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
        """Of the last key or item along `place` that the file has."""
        node = marked = self._root
        for step in place:
            if isinstance(node, yaml.MappingNode):
                entries = {key.value: (key, value) for key, value in node.value}
                marked, node = entries.get(step, (marked, node))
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


def read_text(path: Path) -> str:
    return decoded(read_bytes(path), path)


class _LimitedComposer(yaml.composer.Composer):
    """Builds nodes in Python, where it can stop before they fill the memory or overflow the stack."""

    nodes = depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.nodes, self.depth = self.nodes + 1, self.depth + 1
        _within_limits(parent, self.nodes // 2, self.depth)  # a key and its value are two nodes
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def compose(text: str) -> Any:
    """libyaml is quicker; PyYAML's own parser has the last word on what it refuses, and says why better."""

    class PythonLoader(_LimitedComposer, yaml.BaseLoader):
        pass

    if yaml.__with_libyaml__:

        class LibyamlLoader(_LimitedComposer, yaml.CBaseLoader):
            def __init__(self, stream: str) -> None:
                yaml.CBaseLoader.__init__(self, stream)
                _LimitedComposer.__init__(self)

        with suppress(ScannerError, ParserError, ReaderError):
            return LibyamlLoader(text).get_single_node()
    return PythonLoader(text).get_single_node()


def read_yaml(path: Path) -> YamlFile:
    text = read_text(path)
    try:
        root = compose(text)
        if root is None:
            raise InputError(f"{path} is empty. Write its content, or remove the file.")
        return YamlFile(path, plain_data(root), root)
    except yaml.MarkedYAMLError as cause:
        mark = cause.problem_mark or cause.context_mark
        where = f", line {mark.line + 1}" if mark else ""
        remedy = cause.note or "Indent with spaces, and quote text that has ':', '>', '*' or '#'."
        if not cause.note and (pasted := _PASTED_SPACE.search(text)):
            line = text.count("\n", 0, pasted.end()) + 1
            remedy = f"Line {line} has a no-break space, which YAML takes for text. Type a plain one."
        raise InputError(f"{path}{where}: {cause.problem}. {remedy}") from cause
    except yaml.YAMLError as cause:
        raise InputError(f"{path}: {str(cause).splitlines()[0]}. Save it as plain UTF-8 text.") from cause
    except (ValueError, OverflowError) as cause:
        raise InputError(f"{path}: an escape or a number is out of range. Use single quotes.") from cause


def parse_value(text: str, place: str) -> Any:
    """A value on the command line, as a file would spell it."""
    try:
        return plain_data(root) if (root := compose(text)) else ""
    except yaml.YAMLError as cause:
        raise InputError(f"{place}: '{text[:60]}' is not a YAML value. Put text in quotes.") from cause


def _within_limits(node: yaml.Node, values: int, depth: int, characters: int = 0) -> None:
    if depth > MAX_DEPTH:
        problem = f"nested more than {MAX_DEPTH} deep, or an alias refers to itself"
        raise _mistake(node, problem, "Flatten it.")
    if values > MAX_VALUES or characters > MAX_CHARACTERS:
        most = f"{MAX_VALUES:,} values" if values > MAX_VALUES else f"{MAX_CHARACTERS:,} characters"
        raise _mistake(node, f"more than {most}", "Use fewer aliases, or split the file.")


def plain_data(node: yaml.Node) -> Any:
    """As dicts, lists and text."""
    return _DataBuilder().build(node)


class _DataBuilder:
    def __init__(self) -> None:
        self.values = self.characters = 0

    def build(self, node: yaml.Node, depth: int = 1) -> Any:
        self.values += 1
        _within_limits(node, self.values, depth, self.characters)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1)
        if node.tag.startswith("!"):
            raise _mistake(node, f"'{node.tag}' is read as a YAML tag", "Put the value in quotes.")
        assert isinstance(node, yaml.ScalarNode)
        text = self._text(node)
        if node.style:
            return text
        return None if text in NULLS else Unquoted(text)

    def _text(self, node: yaml.ScalarNode) -> str:
        text: str = node.value
        self.characters += len(text)
        if node.style == '"':
            # JSON escapes a rare character as two halves. One half alone, or a NUL, can be stored nowhere.
            with suppress(UnicodeError):
                if "\0" not in text:
                    return text.encode("utf-16", "surrogatepass").decode("utf-16")
            raise _mistake(node, "an escape stands for no character", "Use single quotes.")
        if not node.style and not text.isascii():
            # Pasted from Word or the web. As text, `not: “1.2”` would hold for every version.
            if re.fullmatch("[“„‘‚][^“”„]*[”“’‘]", text):
                raise _mistake(node, "the value is in curly quotes", "Type straight ones.")
            if text != text.strip():
                raise _mistake(node, "a no-break space stands beside the text", "Type a plain one.")
        return text

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _mistake(key, "a key must be plain text", "Put text that starts with '{' in quotes.")
            if (name := self._text(key)) in own:
                raise _mistake(key, f"duplicate key '{name}'", "Keep one of them.")
            if name != "<<":
                own[name] = self.build(value, depth)
                continue
            for source in _listed(self.build(value, depth)):
                if not isinstance(source, dict):
                    raise _mistake(value, "'<<' merges mappings only", "Point it at lines of 'key: value'.")
                merged = source | merged
        return merged | own


def _mistake(node: yaml.Node, problem: str, remedy: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark, note=remedy)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_list(self, items: Any) -> yaml.SequenceNode:
        return self.represent_sequence(
            "tag:yaml.org,2002:seq", items, all(isinstance(i, str | int) for i in items)
        )

    def represent_unquoted(self, text: Unquoted) -> yaml.ScalarNode:
        """What was read without quotes is written so, since that decides its type."""
        tag = self.resolve(yaml.ScalarNode, text, (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, str(text))


_Dumper.add_representer(list, _Dumper.represent_list)
_Dumper.add_representer(Unquoted, _Dumper.represent_unquoted)


def dumped(data: object, comment: str = "") -> str:
    """For people to read and edit."""
    text = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
    return f"# {comment}\n{text}" if comment else text
