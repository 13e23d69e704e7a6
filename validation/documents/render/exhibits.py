"""Tables and charts as WordprocessingML. Their columns vary, so a template cannot lay them out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from types import SimpleNamespace as View

from markupsafe import Markup

from validation.documents.render import charts, logo
from validation.ooxml.text import escaped, in_run
from validation.schema.content import Section
from validation.schema.exhibits import Chart, Exhibit, Table

_WIDTH = 9640  # twentieths of a point
_EMU_PER_INCH = 914_400
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"


def paragraph(text: str, style: str, *, strong: bool = False, lead: bool = False) -> str:
    emphasis = '<w:rPr><w:rStyle w:val="Strong"/></w:rPr>' * strong
    return (
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{"<w:keepNext/>" * lead}</w:pPr>'
        f'<w:r>{emphasis}<w:t xml:space="preserve">{in_run(text)}</w:t></w:r></w:p>'
    )


def _widths(table: Table, letter: int, text_width: int) -> list[int]:
    """Room for each column's longest word, and the rest by how much text it holds."""
    least, wanted = [], []
    for column in zip(*filter(None, [table.header]), *table.rows[:300], strict=True):
        word = max((len(word) for cell in column for word in cell.split()), default=1)
        least.append(200 + letter * min(word, 22))
        wanted.append(max(min(sum(map(len, column)) / len(column), 70) - word / 2, 1))
    spare = max(text_width - sum(least), 0)
    widths = [own + spare * share / sum(wanted) for own, share in zip(least, wanted, strict=True)]
    return [int(text_width * width / sum(widths)) for width in widths]


def _table(table: Table, text_width: int) -> str:
    small = len(table.header) > 6 or len(table.rows) > 60
    style, widths = "Small" if small else "TableText", _widths(table, 75 if small else 95, text_width)

    def row(cells: Sequence[str], *, header: bool = False) -> str:
        written = []
        for number, (cell, width) in enumerate(zip(cells, widths, strict=True)):
            label = header or (number == 0 and not table.header)
            fill = (
                f'<w:shd w:val="clear" w:color="auto" w:fill="{"E4E9EF" if header else "F2F4F7"}"/>' * label
            )
            text = paragraph(cell, style, strong=label, lead=header)
            written.append(f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{fill}</w:tcPr>{text}</w:tc>')
        return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * header}</w:trPr>{''.join(written)}</w:tr>"

    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        '<w:tbl><w:tblPr><w:tblStyle w:val="Record"/><w:tblW w:w="5000" w:type="pct"/>'
        f'<w:tblLayout w:type="fixed"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>'
        f"{row(table.header, header=True) if table.header else ''}{''.join(map(row, table.rows))}</w:tbl>"
    )


def _drawing(name: str, description: str, inches: tuple[float, float]) -> str:
    """A run with the picture whose relationship is `name`. Its id is made unique later."""
    size = 'cx="{}" cy="{}"'.format(*(int(side * _EMU_PER_INCH) for side in inches))
    described = " ".join(escaped(description).replace('"', "&quot;").split())
    return (
        "<w:r><w:drawing>"
        f'<wp:inline xmlns:wp="{_DRAWING}/wordprocessingDrawing" '
        f'xmlns:a="{_DRAWING}/main" xmlns:pic="{_DRAWING}/picture" '
        'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">'
        f'<wp:extent {size}/><wp:docPr id="1" name="{name}" descr="{described}"/>'
        f'<a:graphic><a:graphicData uri="{_DRAWING}/picture"><pic:pic><pic:nvPicPr>'
        f'<pic:cNvPr id="1" name="{name}"/><pic:cNvPicPr/></pic:nvPicPr>'
        f'<pic:blipFill><a:blip r:embed="{name}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>'
        f'<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/>'
        "</a:prstGeom></pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
    )


def logo_in_text(png: bytes | None) -> Markup:
    """For a tag, which stands within a run's text."""
    drawing = _drawing("logo", "Logo", logo.inches(png)) if png else ""
    return Markup(drawing and f'</w:t></w:r>{drawing}<w:r><w:t xml:space="preserve">')


class Gallery:
    """Numbers one document's exhibits, and keeps its pictures."""

    def __init__(self, text_width: int = _WIDTH) -> None:
        self._text_width = text_width
        self.pictures: dict[str, bytes] = {}  # by relationship id
        self._numbers: Counter[str] = Counter()

    def sections(self, sections: Iterable[Section]) -> list[View]:
        return [
            View(title=s.title, text=list(s.text), exhibits=[self.exhibit(e) for e in s.exhibits])
            for s in sections
        ]

    def exhibit(self, exhibit: Exhibit) -> Markup:
        if isinstance(exhibit, Chart):
            caption = self._caption("Figure", exhibit.caption)
            number = self._numbers["Figure"]
            self.pictures[f"chart{number}"] = charts.png(exhibit)
            drawing = _drawing(f"chart{number}", exhibit.description, charts.INCHES)
            return Markup(f"<w:p><w:pPr><w:keepNext/></w:pPr>{drawing}</w:p>{paragraph(caption, 'Caption')}")
        xml = (
            paragraph(self._caption("Table", exhibit.caption), "Caption", lead=True)
            if exhibit.caption
            else ""
        )
        xml += _table(exhibit, self._text_width) if exhibit.rows else paragraph("None.", "TableText")
        return Markup(xml + (paragraph(exhibit.note, "TableText") if exhibit.note else paragraph("", "Gap")))

    def _caption(self, name: str, text: str) -> str:
        self._numbers[name] += 1
        return f"{name} {self._numbers[name]}. {text}"
