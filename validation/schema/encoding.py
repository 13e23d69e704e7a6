"""Which encoding a person has stated for files that are not Unicode."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from validation.schema.errors import InputError

NULLS = {"", "~", "null", "Null", "NULL"}  # as YAML spells no value


@dataclass
class _Command:
    encoding: str | None = None  # its option
    folder: Path | None = None  # where it works


command = _Command()


def checked(name: str) -> str:
    """Raises ValueError. An encoding that spells everything in ASCII would pass for UTF-8."""
    with suppress(LookupError, ValueError):
        spelt = "éж日한".encode(name, "ignore")
        if not spelt or not spelt.isascii():
            return name
    raise ValueError(f"'{name}' is no encoding that can be read. Write one such as cp1252, cp1250 or cp932.")


@contextmanager
def stating(encoding: str | None, folder: Path | None) -> Iterator[None]:
    before = command.encoding, command.folder
    try:
        command.encoding, command.folder = encoding and checked(encoding), folder
    except ValueError as cause:
        raise InputError(f"--encoding: {cause}") from cause
    try:
        yield
    finally:
        command.encoding, command.folder = before


def _in_workspace(start: Path) -> str | None:
    folders = (start.absolute(), *start.absolute().parents)
    with suppress(StopIteration, OSError, yaml.YAMLError, RecursionError, ValueError):
        path = next(path for folder in folders if (path := folder / "system.yaml").is_file())
        # The file may itself be in the encoding that it states. That line is ASCII, and no other is used.
        text = (raw := path.read_bytes()).decode(json.detect_encoding(raw), "replace")
        root = yaml.compose(text, yaml.BaseLoader) if "encoding" in text else None
        for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
            if key.value == "encoding" and isinstance(value, yaml.ScalarNode) and value.value not in NULLS:
                try:
                    return checked(value.value)
                except ValueError as cause:
                    raise InputError(f"{path}, line {key.start_mark.line + 1}: encoding: {cause}") from cause
    return None


def stated(near: Path | None = None) -> str | None:
    """By the option, or else by the workspace around `near`, or else by the command's."""
    encodings = (_in_workspace(place) for place in (near, command.folder) if place)
    return command.encoding or next(filter(None, encodings), None)
