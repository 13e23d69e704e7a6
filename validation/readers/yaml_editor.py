"""Changes values in a YAML file, and leaves its comments and layout as they are."""

import json
import textwrap
from collections.abc import Iterator

import yaml

from validation.readers.yamlfile import compose

NodeMapping = dict[str, yaml.Node]


def fields_of(node: yaml.Node) -> NodeMapping:
    return {key.value: value for key, value in node.value}


def mappings_in(node: yaml.Node | None) -> Iterator[NodeMapping]:
    """At any depth."""
    if isinstance(node, yaml.MappingNode):
        yield fields_of(node)
        for _, value in node.value:
            yield from mappings_in(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from mappings_in(item)


class YamlEditor:
    """The parser says where each value stands. Edits are collected, and must not overlap."""

    def __init__(self, text: str) -> None:
        self.root = compose(text)
        self._text = text
        self._edits: dict[tuple[int, int], str] = {}  # a span, and what replaces it

    def is_anchored(self, node: yaml.Node) -> bool:
        """Whether other places may share the value."""
        return self._text[node.start_mark.index] == "&"

    def replace(self, node: yaml.Node, value: object, *, quoted: bool = False) -> None:
        """Of a scalar, or of a collection in brackets."""
        if quoted:
            written = json.dumps(value, ensure_ascii=False)
        else:
            in_list = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True, width=10_000)
            written = in_list.strip()[1:-1]
        self._edits[node.start_mark.index, node.end_mark.index] = written

    def insert_after(self, mapping: yaml.Node, key: str, lines: str) -> None:
        """Further lines of a mapping, below a key whose value is on one line."""
        at = self._line_end(fields_of(mapping)[key].start_mark.index)
        indented = textwrap.indent(lines, " " * mapping.start_mark.column)
        self._edits[at, at] = self._edits.get((at, at), "") + indented

    def remove_item(self, item: yaml.Node) -> None:
        """Of a list with dashes. The comments below it are about what follows, and stay."""
        start = self._text.rfind("\n", 0, item.start_mark.index) + 1
        lines = self._text[start : item.end_mark.index].splitlines(keepends=True)
        while not lines[-1].strip() or lines[-1].lstrip().startswith("#"):
            lines.pop()
        end = self._line_end(start + len("".join(lines)) - 1)
        between_empty_lines = self._text.endswith("\n\n", 0, start) and self._text.startswith("\n", end)
        self._edits[start, end + 1 if between_empty_lines else end] = ""

    def text(self, below: str | None = None) -> str:
        """With the edits. `below` names a top-level key, up to whose line all is left out."""
        position = 0
        if below:
            key = next(key for key, _ in self.root.value if key.value == below)
            position = self._line_end(key.start_mark.index)
        pieces = []
        for (start, end), written in sorted(self._edits.items()):
            if start >= position:
                pieces += [self._text[position:start], written]
                position = end
        return "".join(pieces) + self._text[position:]

    def _line_end(self, index: int) -> int:
        return self._text.find("\n", index) + 1 or len(self._text)
