"""A stored Word file's body as plain blocks, so that the page shows the very text that is signed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from validation.ooxml import package
from validation.web.page_support import picture

W = f"{{{package.W}}}"
_EMBED = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}embed"
_MARKS = {f"{W}br": "\n", f"{W}cr": "\n", f"{W}tab": "\t", f"{W}noBreakHyphen": "-"}
_LOOKS = {
    "title": "title",
    "heading 1": "heading",
    "heading 2": "subheading",
    "heading 3": "subheading",
    "caption": "strong",
    "lead": "strong",
    "outcome": "strong",
    "list bullet": "bullet",
}


@dataclass(frozen=True)
class Paragraph:
    text: str
    look: str = ""
    anchor: str = ""
    leads_to: str = ""
    pictures: list[tuple[str, str]] = field(default_factory=list)  # source and description


@dataclass(frozen=True)
class Cell:
    blocks: "list[Block]"
    span: int
    tone: str


@dataclass(frozen=True)
class WordTable:
    rows: list[tuple[bool, list[Cell]]]  # whether it is a header, and its cells


@dataclass(frozen=True)
class FoldedSection:
    heading: Paragraph
    blocks: "list[Block]"
    lines: int


Block = Paragraph | WordTable | FoldedSection
MOST_LINES = 40  # paragraphs and rows, in a section that is shown unfolded


def folded(body: list[Block]) -> list[Block]:
    """Long sections are folded under their headings. What precedes the first, the outcome, never is."""
    shown: list[Block] = []
    for heading, section in _sections(body, "heading"):
        if heading and _lines(section) > MOST_LINES:
            shown.append(FoldedSection(heading, _with_subsections_folded(section), _lines(section)))
        else:
            shown += [heading, *section] if heading else section
    return shown


def _with_subsections_folded(section: list[Block]) -> list[Block]:
    shown: list[Block] = []
    for heading, part in _sections(section, "subheading"):
        if heading and part:
            shown.append(FoldedSection(heading, part, _lines(part)))
        else:
            shown += [heading] if heading else part
    return shown


def _sections(body: list[Block], look: str) -> list[tuple[Paragraph | None, list[Block]]]:
    sections: list[tuple[Paragraph | None, list[Block]]] = [(None, [])]
    for block in body:
        if isinstance(block, Paragraph) and block.look == look:
            sections.append((block, []))
        else:
            sections[-1][1].append(block)
    return sections


def _lines(section: list[Block]) -> int:
    return sum(len(block.rows) if isinstance(block, WordTable) else 1 for block in section)


def blocks(docx: bytes) -> list[Block]:
    parts = package.read(docx)
    return list(_BodyReader(parts).within(package.parse(parts[package.BODY], package.BODY)))


def _value(element: etree._Element, path: str, name: str = "val") -> str:
    child = element.find("/".join(W + step for step in path.split("/")))
    return "" if child is None else child.get(W + name, "")


def _tone(fill: str) -> str:
    """A site's template has its own colours, so only their hue is kept."""
    if not re.fullmatch(r"[0-9A-Fa-f]{6}", fill) or fill.upper() == "FFFFFF":
        return ""
    red, green, blue = bytes.fromhex(fill)
    if green > max(red, blue) + 5:
        return "good"
    if red <= blue + 10:
        return "shaded"
    return "wait" if green > blue + 10 else "bad"


def _children(element: etree._Element, *tags: str) -> Iterator[etree._Element]:
    """Also those inside a wrapper, such as a content control."""
    for child in element.iterchildren("*"):
        yield from [child] if child.tag.removeprefix(W) in tags else _children(child, *tags)


class _BodyReader:
    def __init__(self, parts: package.Parts) -> None:
        def listed(name: str) -> list[etree._Element]:
            return list(package.parse(parts[name], name).iterchildren("*")) if name in parts else []

        self._styles = {s.get(f"{W}styleId"): _value(s, "name").lower() for s in listed("word/styles.xml")}
        self._files = {
            link.get("Id"): parts.get(f"word/{link.get('Target')}", b"")
            for link in listed("word/_rels/document.xml.rels")
        }

    def within(self, element: etree._Element) -> Iterator[Block]:
        for child in _children(element, "p", "tbl"):
            if child.tag == f"{W}tbl":
                yield WordTable([self._row(row) for row in _children(child, "tr")])
            elif (paragraph := self._paragraph(child)).text.strip() or paragraph.pictures:
                yield paragraph

    def _row(self, row: etree._Element) -> tuple[bool, list[Cell]]:
        cells = []
        for cell in _children(row, "tc"):
            span, fill = _value(cell, "tcPr/gridSpan"), _value(cell, "tcPr/shd", "fill")
            cells.append(Cell(list(self.within(cell)), int(span) if span.isdecimal() else 1, _tone(fill)))
        return row.find(f"{W}trPr/{W}tblHeader") is not None, cells

    def _paragraph(self, element: etree._Element) -> Paragraph:
        pieces = (piece for run in element.iter(f"{W}r") for piece in run.iterchildren(f"{W}t", *_MARKS))
        text = "".join(_MARKS.get(piece.tag) or piece.text or "" for piece in pieces)
        pictures = []
        for drawing in element.iter(f"{W}drawing"):
            described = "".join(each.get("descr", "") for each in drawing.iter("{*}docPr"))
            for data in (self._files.get(blip.get(_EMBED), b"") for blip in drawing.iter("{*}blip")):
                if data.startswith(b"\x89PNG"):
                    pictures.append((picture(data), described))
                else:
                    text += " [A picture that only the Word file shows.]"
        anchor, leads_to = _value(element, "bookmarkStart", "name"), _value(element, "hyperlink", "anchor")
        look = _LOOKS.get(self._styles.get(_value(element, "pPr/pStyle"), ""), "")
        return Paragraph(text, look, anchor, leads_to, pictures)
