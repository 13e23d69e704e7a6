"""What code adds to a filled template: contents, unique ids, properties and the embedded data."""

import copy
import re

from lxml import etree

from validation.documents.inputs import Control
from validation.documents.package import (
    DECLARATION,
    RELATIONSHIPS_NS,
    ROOT_RELATIONSHIPS,
    Parts,
    W,
    parse,
    serialised,
)
from validation.documents.sealing import DATA, NAMESPACE, PROOF
from validation.documents.template import RELATIONSHIPS_TYPE, Types
from validation.documents.text import escaped

CONTENTS = "\ue000contents\ue000"  # stands where the template's `{{ contents }}` was
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
_CORE = "docProps/core.xml"
_STORES = {DATA: "{6F0B7C1E-52A4-4D37-9A61-3C8E0D5B7A01}", PROOF: "{6F0B7C1E-52A4-4D37-9A61-3C8E0D5B7A02}"}
_CELL_ORDER = (
    *("cnfStyle", "tcW", "gridSpan", "hMerge", "vMerge", "tcBorders", "shd", "noWrap", "tcMar"),
    *("textDirection", "tcFitText", "vAlign", "hideMark", "headers"),
)


def _w(name: str) -> str:
    return f"{{{W}}}{name}"


def in_schema_order(source: str) -> str:
    """docxtpl puts the cell properties that it adds first or last, and Word minds their order."""

    def ordered(found: re.Match[str]) -> str:
        children = list(re.finditer(r"<w:(\w+)(?:(?: [^<]*?)?/>|>.*?</w:\1>)", found[1]))
        if sum(len(child[0]) for child in children) != len(found[1]):
            return found[0]
        children.sort(key=lambda child: (*_CELL_ORDER, child[1]).index(child[1]))
        return f"<w:tcPr>{''.join(child[0] for child in children)}</w:tcPr>"

    return re.sub(r"<w:tcPr>(.*?)</w:tcPr>", ordered, source)


def add_contents(body: etree._Element, styles: bytes | None) -> None:
    """Links without page numbers, which only a field update could keep right."""
    place = next((p for p in body.iterchildren(_w("p")) if CONTENTS in _text(p)), None)
    if place is None or styles is None:
        return
    # Word translates a style's id, but never its name.
    names = parse(styles, "word/styles.xml").iterfind(f"{_w('style')}/{_w('name')}")
    heading = {name.getparent().get(_w("styleId")) for name in names if name.get(_w("val")) == "heading 1"}  # type: ignore[union-attr]
    used = body.iterfind(f"{_w('p')}/{_w('pPr')}/{_w('pStyle')}")
    headings = [next(style.iterancestors(_w("p"))) for style in used if style.get(_w("val")) in heading]
    for number, paragraph in enumerate(headings, 1):
        mark, anchor = str(900_000 + number), f"_Section{number}"
        paragraph.insert(1, body.makeelement(_w("bookmarkStart"), {_w("id"): mark, _w("name"): anchor}))
        etree.SubElement(paragraph, _w("bookmarkEnd"), {_w("id"): mark})
        entry = body.makeelement(_w("p"))
        entry.extend(copy.deepcopy(properties) for properties in place.iterchildren(_w("pPr")))
        link = etree.SubElement(entry, _w("hyperlink"), {_w("anchor"): anchor})
        etree.SubElement(etree.SubElement(link, _w("r")), _w("t")).text = _text(paragraph)
        place.addprevious(entry)
    body.remove(place)


def _text(paragraph: etree._Element) -> str:
    return "".join(text.text or "" for text in paragraph.iter(_w("t")))


def mend(root: etree._Element, first_id: int) -> None:
    """Loops and conditions can leave what Word refuses: empty tables and cells, and repeated ids."""
    for table in list(root.iter(_w("tbl"))):
        if table.find(f".//{_w('tr')}") is None:
            next(table.iterancestors()).remove(table)
    closers = (_w("p"), _w("sdt"))
    for cell in root.iter(_w("tc"), _w("hdr"), _w("ftr")):
        if not len(cell) or cell[-1].tag not in closers:
            etree.SubElement(cell, _w("p"))
    for number, drawing in enumerate(root.iter("{*}docPr"), first_id):
        drawing.set("id", str(number))
    seen = set()
    for mark in list(root.iter(_w("bookmarkStart"), _w("bookmarkEnd"))):
        if (mark.tag, mark.get(_w("id"))) in seen:
            next(mark.iterancestors()).remove(mark)
        seen.add((mark.tag, mark.get(_w("id"))))


def add_properties(parts: Parts, types: Types, control: Control, title: str) -> None:
    revision = control.history[-1]
    parts[_CORE] = (
        f"{DECLARATION}<cp:coreProperties "
        'xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
        f"<dc:title>{escaped(title)}</dc:title><dc:subject>{escaped(control.system.name)}</dc:subject>"
        f"<dc:creator>{escaped(revision.author)}</dc:creator>"
        f"<dc:identifier>{escaped(control.id)}</dc:identifier>"
        f"<cp:version>{escaped(revision.version)}</cp:version>"
        f'<dcterms:created xsi:type="dcterms:W3CDTF">{escaped(revision.time)}</dcterms:created>'
        "</cp:coreProperties>"
    ).encode()
    types[_CORE] = "application/vnd.openxmlformats-package.core-properties+xml"
    _relate(parts, types, ROOT_RELATIONSHIPS, f"{RELATIONSHIPS_NS}/metadata/core-properties", _CORE)


def add_stores(parts: Parts, types: Types, data: bytes) -> None:
    """The printed data and a place for the proof, as custom XML, which Word keeps and never shows."""
    parts[DATA] = f'{DECLARATION}<data xmlns="{NAMESPACE}">{escaped(data.decode())}</data>'.encode()
    parts[PROOF] = b""
    for name, item in _STORES.items():
        folder, _, file = name.partition("/")
        properties = file.replace("item", "itemProps")
        parts[f"{folder}/{properties}"] = (
            f'{DECLARATION}<ds:datastoreItem xmlns:ds="{_OFFICE}/customXml" ds:itemID="{item}">'
            f'<ds:schemaRefs><ds:schemaRef ds:uri="{NAMESPACE}"/></ds:schemaRefs></ds:datastoreItem>'
        ).encode()
        types[name] = "application/xml"
        types[f"{folder}/{properties}"] = (
            "application/vnd.openxmlformats-officedocument.customXmlProperties+xml"
        )
        _relate(
            parts, types, f"{folder}/_rels/{file}.rels", f"{_OFFICE}/relationships/customXmlProps", properties
        )
        _relate(
            parts, types, "word/_rels/document.xml.rels", f"{_OFFICE}/relationships/customXml", f"../{name}"
        )


def _relate(parts: Parts, types: Types, name: str, kind: str, target: str) -> None:
    root = parse(parts.get(name, f'<Relationships xmlns="{RELATIONSHIPS_NS}"/>'.encode()), name)
    taken = {item.get("Id") for item in root}
    free = next(f"rId{number}" for number in range(1, len(root) + 2) if f"rId{number}" not in taken)
    etree.SubElement(root, f"{{{RELATIONSHIPS_NS}}}Relationship", Id=free, Type=kind, Target=target)
    parts[name], types[name] = serialised(root), RELATIONSHIPS_TYPE
