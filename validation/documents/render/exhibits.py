"""Tables and charts as WordprocessingML. Their columns vary, so a template cannot lay them out."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace

from markupsafe import Markup

from validation.documents.content.wording import Wording
from validation.documents.render import charts, logo
from validation.ooxml.text import escaped, in_run
from validation.schema.content import Section
from validation.schema.exhibits import Chart, Exhibit, Table

WORDS = Wording("exhibits")
_WIDTH = 9640  # twentieths of a point
_EMU_PER_INCH = 914_400
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"


def paragraph(text: str, style: str, *, strong: bool = False, keep_with_next: bool = False) -> str:
    emphasis = '<w:rPr><w:rStyle w:val="Strong"/></w:rPr>' if strong else ""
    keep = "<w:keepNext/>" if keep_with_next else ""
    return (
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{keep}</w:pPr>'
        f'<w:r>{emphasis}<w:t xml:space="preserve">{in_run(text)}</w:t></w:r></w:p>'
    )


def _widths(table: Table, letter_width: int, text_width: int) -> list[int]:
    """Room for each column's longest word, and the rest by how much text it holds."""
    rows = [table.header, *table.rows[:300]] if table.header else table.rows[:300]
    least, wanted = [], []
    for column in zip(*rows, strict=True):
        longest_word = max((len(word) for cell in column for word in cell.split()), default=1)
        mean_length = sum(map(len, column)) / len(column)
        least.append(200 + letter_width * min(longest_word, 22))
        wanted.append(max(min(mean_length, 70) - longest_word / 2, 1))
    spare = max(text_width - sum(least), 0)
    widths = [own + spare * share / sum(wanted) for own, share in zip(least, wanted, strict=True)]
    return [int(text_width * width / sum(widths)) for width in widths]


def _table(table: Table, text_width: int) -> str:
    small = len(table.header) > 6 or len(table.rows) > 60
    style, widths = "Small" if small else "TableText", _widths(table, 75 if small else 95, text_width)

    def row(cells: Sequence[str], *, header: bool = False) -> str:
        written = []
        for number, (cell, width) in enumerate(zip(cells, widths, strict=True)):
            is_label = header or (number == 0 and not table.header)
            colour = "E4E9EF" if header else "F2F4F7"
            fill = f'<w:shd w:val="clear" w:color="auto" w:fill="{colour}"/>' if is_label else ""
            text = paragraph(cell, style, strong=is_label, keep_with_next=header)
            written.append(f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{fill}</w:tcPr>{text}</w:tc>')
        repeat = "<w:tblHeader/>" if header else ""
        return f"<w:tr><w:trPr><w:cantSplit/>{repeat}</w:trPr>{''.join(written)}</w:tr>"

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


class ExhibitWriter:
    """Writes and numbers one document's tables and charts, and keeps its pictures."""

    def __init__(self, text_width: int = _WIDTH, *, refer_to_repeats: bool = False) -> None:
        self.pictures: dict[str, bytes] = {}  # by relationship id
        self._text_width = text_width
        self._refer_to_repeats = refer_to_repeats
        self._numbered: list[Table] = []

    def sections(self, sections: Iterable[Section]) -> list[SimpleNamespace]:
        return [
            SimpleNamespace(title=s.title, text=list(s.text), exhibits=[self.exhibit(e) for e in s.exhibits])
            for s in sections
        ]

    def exhibit(self, exhibit: Exhibit) -> Markup:
        return Markup(self._chart(exhibit) if isinstance(exhibit, Chart) else self._captioned(exhibit))

    def _chart(self, chart: Chart) -> str:
        number = len(self.pictures) + 1
        self.pictures[f"chart{number}"] = charts.png(chart)
        drawing = _drawing(f"chart{number}", chart.description, charts.INCHES)
        caption = WORDS.text("figure", number=number, caption=chart.caption)
        return f"<w:p><w:pPr><w:keepNext/></w:pPr>{drawing}</w:p>{paragraph(caption, 'Caption')}"

    def _captioned(self, table: Table) -> str:
        is_repeat = self._refer_to_repeats and table.rows and table in self._numbered
        xml = ""
        if table.caption:
            self._numbered.append(table)
            caption = WORDS.text("table", number=len(self._numbered), caption=table.caption)
            xml = paragraph(caption, "Caption", keep_with_next=True)
        if is_repeat:
            return xml + paragraph(
                WORDS.text("repeated", number=self._numbered.index(table) + 1), "TableText"
            )
        xml += _table(table, self._text_width) if table.rows else paragraph(WORDS.text("empty"), "TableText")
        return xml + (paragraph(table.note, "TableText") if table.note else paragraph("", "Gap"))
