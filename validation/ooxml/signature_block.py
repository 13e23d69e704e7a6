"""The block of status and signatures, as format 1 writes it.

Verification compares these bytes, so another look needs another format beside this one. The block
uses no style, so that it looks the same in every template.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lxml import etree

from validation.ooxml.package import BODY
from validation.ooxml.text import in_run, moment
from validation.schema.errors import DamagedError

START = b'<w:bookmarkStart w:id="900000" w:name="QualifySignatures"/>'
END = b'<w:bookmarkEnd w:id="900000"/>'

_COLUMNS = (1500, 3500, 2640, 2000)
_LINE = 'w:val="single" w:sz="4" w:space="0" w:color="8C96A0"'
_TABLE = (
    '<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/><w:tblBorders>'
    + "".join(f"<w:{side} {_LINE}/>" for side in ("top", "left", "bottom", "right", "insideH", "insideV"))
    + '</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar>'
    '<w:left w:w="80" w:type="dxa"/><w:right w:w="80" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>'
    + "".join(f'<w:gridCol w:w="{width}"/>' for width in _COLUMNS)
    + "</w:tblGrid>"
)


def _paragraph(text: str, *, bold: bool = False, size: int = 18, keep_with_next: bool = False) -> str:
    keep = "<w:keepNext/>" if keep_with_next else ""
    return (
        f'<w:p><w:pPr>{keep}<w:spacing w:before="50" w:after="50"/></w:pPr>'
        f'<w:r><w:rPr><w:b w:val="{bold:d}"/><w:vanish w:val="0"/><w:color w:val="000000"/>'
        f'<w:sz w:val="{size}"/></w:rPr><w:t xml:space="preserve">{in_run(text)}</w:t></w:r></w:p>'
    )


def _row(cells: Sequence[str], *, header: bool = False) -> str:
    fill = "E4E9EF" if header else "FFFFFF"
    row = "".join(
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>'
        f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/></w:tcPr>{cell}</w:tc>'
        for width, cell in zip(_COLUMNS, cells, strict=True)
    )
    properties = "<w:trPr><w:tblHeader/></w:trPr>" if header else ""
    return f"<w:tr>{properties}{row}</w:tr>"


def _meaning(meaning: str) -> str:
    return _paragraph(meaning[:1].upper() + meaning[1:], bold=True)


def written(block: SignatureBlock) -> bytes:
    titles = ("Meaning", "Name", "Date and time", "Record entry")
    rows = [
        _row(
            [
                _meaning(signature.meaning),
                _paragraph(signature.name) + (_paragraph(signature.note, size=16) if signature.note else ""),
                _paragraph(moment(signature.time)),
                _paragraph(signature.entry[:16], size=16),
            ]
        )
        for signature in block.signatures
    ]
    rows += [
        _row([_meaning(meaning), _paragraph("Not yet signed"), _paragraph(""), _paragraph("")])
        for meaning in block.outstanding
    ]
    header = _row([_paragraph(title, bold=True, keep_with_next=True) for title in titles], header=True)
    table = f"{_TABLE}{header}{''.join(rows)}</w:tbl>" if rows else ""
    closing = (
        "Each signature is bound to this content, and can be verified only in the signed Word file."
        if block.signatures
        else "Nobody has signed this document."
    )
    status = _paragraph(f"Document status: {block.status}", bold=True, size=22, keep_with_next=True)
    return (status + table + _paragraph(closing, size=16)).encode()


_TAG = re.compile(rb"<[^<>]*>?")
_SAMPLE = (
    _TABLE
    + _row([_paragraph("\n\t", bold=True, size=22, keep_with_next=True)] * 4, header=True)
    + _row([_paragraph(""), _paragraph("", size=16)] * 2)
    + "</w:tbl>"
)
_KNOWN_TAGS = frozenset(_TAG.findall(_SAMPLE.encode()))


def holds_only_text(xml: bytes) -> bool:
    """Whether a block is free of fields, pictures, hidden runs and all else that `written` never uses."""
    return all(tag[0] in _KNOWN_TAGS for tag in _TAG.finditer(xml))


class _NoTree:
    def close(self) -> None:
        """With this as its target, a parser checks form and keeps nothing in memory."""


def split(body: bytes) -> tuple[bytes, bytes, bytes]:
    """The body up to and with the block's opening mark, the block, and the rest."""
    if body.count(START) > 1 or body.count(END) > 1:
        raise DamagedError("The document has a second signature block.")
    before, start, rest = body.partition(START)
    block, end, after = rest.partition(END)
    if not start or not end:
        raise DamagedError("The document has no signature block.")
    # The text so far closes like this only if the block stands in the body itself, where it is seen.
    parser = etree.XMLParser(target=_NoTree(), resolve_entities=False)  # type: ignore[arg-type]
    try:
        etree.fromstring(before + start + end + b"</w:body></w:document>", parser)
    except etree.XMLSyntaxError as cause:
        raise DamagedError(f"{BODY} was altered, or its signature block was moved out of sight.") from cause
    return before + start, block, end + after


@dataclass(frozen=True)
class PrintedSignature:
    name: str
    meaning: str  # authored, executed, reviewed, approved or rejected
    time: str
    entry: str  # the hash of the signature's entry
    note: str = ""  # such as "approved externally, recorded by …", or a reason


@dataclass(frozen=True)
class SignatureBlock:
    """The one part of a document that signing changes."""

    status: str  # "Approved", "Awaiting signature", "Approved, not independently approved", "Rejected"
    signatures: Sequence[PrintedSignature] = ()
    outstanding: Sequence[str] = ()  # meanings still needed, in order
