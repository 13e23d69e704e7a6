"""Tables and charts as a Word file that is no record, in the styles of those that are."""

from collections.abc import Sequence

from validation.documents.render import layout, template
from validation.documents.render.exhibits import ExhibitWriter, paragraph
from validation.ooxml import package
from validation.ooxml.package import BODY, TYPES, W
from validation.schema.exhibits import Exhibit

_NOTICE = "This file is not signed and is no record. The report of a formal run is."
_TEXT_WIDTH = 14_570  # in twentieths of a point
_LANDSCAPE = (
    '<w:sectPr xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">'
    '<w:headerReference w:type="default" r:id="rId4"/><w:pgSz w:w="16838" w:h="11906" w:orient="landscape"/>'
    '<w:pgMar w:top="1300" w:right="1134" w:bottom="1000" w:left="1134" w:header="560" w:footer="480" '
    'w:gutter="0"/></w:sectPr>'
)


def unsigned_document(title: str, exhibits: Sequence[Exhibit]) -> bytes:
    parts, types = template.load(template.find("record", None).read_bytes())
    writer = ExhibitWriter(_TEXT_WIDTH)
    body = "".join([paragraph(title, "Title"), *map(writer.exhibit, exhibits), _LANDSCAPE])
    contents = {
        BODY: ("document", f"<w:body>{body}</w:body>"),
        "word/header1.xml": ("hdr", paragraph(_NOTICE, "Mark")),
        "word/footer1.xml": ("ftr", ""),
    }
    for name, (tag, xml) in contents.items():
        root = package.parse(f'<w:{tag} xmlns:w="{W}">{xml}</w:{tag}>'.encode(), name)
        layout.mend(root, first_id=1)
        parts[name] = package.serialised(root)
    layout.add_pictures(parts, types, writer.pictures)
    return package.write(parts | {TYPES: template.types_part(types)})
