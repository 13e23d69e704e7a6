"""The documents' fixed prose, from `templates/wording/`. Python supplies the facts, and the files the words.

Each text there is a Jinja template, with the filters of the Word templates. Users' text is only ever a value.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import yaml

from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Exhibit, Table
from validation.schema.shipped import shipped

if TYPE_CHECKING:
    from jinja2 import Environment, Template

Rows = Sequence[Sequence[str]]


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def some(names: Sequence[str], most: int) -> str:
    """The first few of a list that may be long."""
    listed = ", ".join(names[:most])
    return f"{listed} and others" if len(names) > most else listed


FILTERS: dict[str, Any] = {"counted": counted, "number": "{:,}".format, "some": some}


@dataclass(frozen=True)
class Wording:
    """One file. A key such as `plan.scope` is a path within it, and `fields` fill the tags."""

    file: str

    def entry(self, key: str) -> Any:
        """As it is written, with no tag filled."""
        entry = _read(self.file)
        for name in key.split("."):
            entry = entry[name]
        return entry

    def text(self, key: str, /, **fields: object) -> str:
        return _fill(self.entry(key), fields)

    def texts(self, key: str, /, **fields: object) -> list[str]:
        """A list, without the items that come out empty."""
        return _fill_each(self.entry(key), fields)

    def facts(self, key: str, /, **fields: object) -> list[tuple[str, str]]:
        """Names and values, for a first page."""
        return _fill_values(self.entry(key), fields)

    def table(self, key: str, rows: Rows, /, **fields: object) -> Table:
        """From `caption`, `header` and `note`. Each may be absent."""
        entry = self.entry(key)
        caption, note = _fill(entry.get("caption", ""), fields), _fill(entry.get("note", ""), fields)
        return Table(caption, _fill_each(entry.get("header", ()), fields), rows, note)

    def section(self, key: str, exhibits: Sequence[Exhibit] = (), /, **fields: object) -> Section:
        """From `title`, and the paragraphs under `text`."""
        entry = self.entry(key)
        return Section(_fill(entry["title"], fields), _fill_each(entry.get("text", ()), fields), exhibits)

    def table_section(self, key: str, rows: Rows, /, **fields: object) -> Section:
        """A section and its one table, from one entry."""
        return self.section(key, [self.table(key, rows, **fields)], **fields)

    def document(
        self,
        key: str,
        sections: Sequence[Section],
        /,
        *,
        alarming: bool = False,
        facts: Sequence[tuple[str, str]] = (),
        points: Sequence[str] = (),
        **fields: object,
    ) -> DocumentContent:
        """From `title`, `lead`, `headline` and `detail`. Its `facts` and `points` follow those given."""
        entry = self.entry(key)
        return DocumentContent(
            title=_fill(entry["title"], fields),
            lead=_fill(entry["lead"], fields),
            headline=_fill(entry["headline"], fields),
            detail=_fill(entry["detail"], fields),
            sections=sections,
            alarming=alarming,
            facts=[*facts, *_fill_values(entry.get("facts", {}), fields)],
            points=[*points, *_fill_each(entry.get("points", ()), fields)],
        )


@functools.cache
def _read(file: str) -> Any:
    # The base loader reads every value as text, so that `No` and `11.10` stay as they are written.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    return yaml.load((shipped("templates") / "wording" / f"{file}.yaml").read_bytes(), loader)


def _fill(text: str, fields: Mapping[str, object]) -> str:
    return _compiled(text).render(fields) if "{" in text else text


def _fill_each(texts: Sequence[str], fields: Mapping[str, object]) -> list[str]:
    filled = (_fill(text, fields) for text in texts)
    return [text for text in filled if text]


def _fill_values(texts: Mapping[str, str], fields: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, _fill(text, fields)) for name, text in texts.items()]


@functools.cache
def environment() -> "Environment":
    from jinja2 import Environment, StrictUndefined  # most commands write no document

    jinja = Environment(undefined=StrictUndefined)
    jinja.filters |= FILTERS
    return jinja


@functools.cache
def _compiled(text: str) -> "Template":
    return environment().from_string(text)
