"""What a document says, as plain data. It is stored as the document's `content`."""

from collections.abc import Sequence
from dataclasses import dataclass

from validation.schema.exhibits import Exhibit


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()  # paragraphs
    exhibits: Sequence[Exhibit] = ()


@dataclass(frozen=True)
class DocumentContent:
    """Any other document: an assessment, a deviation report, a review."""

    title: str
    lead: str
    headline: str
    detail: str
    sections: Sequence[Section]
    alarming: bool = False
    facts: Sequence[tuple[str, str]] = ()
    points: Sequence[str] = ()
