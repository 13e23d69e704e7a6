"""What code adds to a filled template: contents, unique ids, properties and the embedded data."""

import copy
import re
from collections.abc import Iterable
from typing import Any, cast

from lxml import etree

from validation.documents.content.inputs import DocumentHeader
from validation.documents.render.template import RELATIONSHIPS_TYPE, Types
from validation.ooxml.package import (
    DECLARATION,
    RELATIONSHIPS_NS,
    ROOT_RELATIONSHIPS,
    Parts,
    W,
    parse,
    serialised,
)
from validation.ooxml.sealing import DATA, NAMESPACE, PROOF
from validation.ooxml.text import escaped, in_run, visible

CONTENTS = "<?contents?>"  # stands where the template's `{{ contents }}` was
_PAPER = {"A4": ("11906", "16838"), "Letter": ("12240", "15840")}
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

    def rank(name: str) -> int:
        return _CELL_ORDER.index(name) if name in _CELL_ORDER else len(_CELL_ORDER)

    def ordered(match: re.Match[str]) -> str:
        children = list(re.finditer(r"<w:(\w+)(?:(?: [^<]*?)?/>|>.*?</w:\1>)", match[1]))
        if sum(len(child[0]) for child in children) != len(match[1]):
            return match[0]
        children.sort(key=lambda child: rank(child[1]))
        return f"<w:tcPr>{''.join(child[0] for child in children)}</w:tcPr>"

    return re.sub(r"<w:tcPr>(.*?)</w:tcPr>", ordered, source)


def _select(root: etree._Element, path: str) -> list[Any]:
    return cast(list[Any], root.xpath(path, namespaces={"w": W}))


def add_contents(root: etree._Element, styles: bytes) -> None:
    """Links without page numbers, which only a field update could keep right."""
    places = _select(root, "w:body//processing-instruction('contents')/ancestor::w:p[1]")
    if not places:
        return
    place = places[0]
    # Word translates a style's id, but never its name.
    named = "w:style[w:name/@w:val='heading 1' or w:name/@w:val='Heading 1']/@w:styleId"
    style = _select(parse(styles, "word/styles.xml"), named)
    used = _select(root, "w:body/w:p/w:pPr/w:pStyle")
    headings = [mark.getparent().getparent() for mark in used if mark.get(_w("val")) in style]
    for number, paragraph in enumerate(headings, 1):
        mark, anchor = str(900_000 + number), f"_Section{number}"
        paragraph.insert(1, root.makeelement(_w("bookmarkStart"), {_w("id"): mark, _w("name"): anchor}))
        etree.SubElement(paragraph, _w("bookmarkEnd"), {_w("id"): mark})
        entry = root.makeelement(_w("p"))
        entry.extend(copy.deepcopy(properties) for properties in place.iterchildren(_w("pPr")))
        link = etree.SubElement(entry, _w("hyperlink"), {_w("anchor"): anchor})
        etree.SubElement(etree.SubElement(link, _w("r")), _w("t")).text = _text(paragraph)
        place.addprevious(entry)
    place.getparent().remove(place)


def add_points(root: etree._Element, points: Iterable[str]) -> None:
    """Under the title, those that the template did not print. A site's may be older than the field."""
    body = _select(root, "w:body")[0]
    missing = [point for point in points if printed(point) not in _text(body)]
    for place, point in enumerate(missing, 1):
        run = f'<w:r><w:rPr><w:b/></w:rPr><w:t xml:space="preserve">{in_run(point)}</w:t></w:r>'
        body.insert(place, parse(f'<w:p xmlns:w="{W}">{run}</w:p>'.encode(), "a point"))


def printed(text: str) -> str:
    """As it is among a document's text, in which breaks and tabs are elements."""
    return re.sub("[\n\t]", "", visible(text))


def _text(paragraph: etree._Element) -> str:
    return "".join(text.text or "" for text in paragraph.iter(_w("t")))


def set_paper(root: etree._Element, paper: str) -> None:
    for size in root.iter(_w("pgSz")):
        sides = ("h", "w") if size.get(_w("orient")) == "landscape" else ("w", "h")
        size.attrib.pop(_w("code"), "")
        size.attrib.update({_w(side): length for side, length in zip(sides, _PAPER[paper], strict=True)})


def mend(root: etree._Element, first_id: int) -> None:
    """Loops and conditions can leave what Word refuses: empty tables and cells, and repeated ids."""
    for table in _select(root, "/descendant::w:tbl[not(descendant::w:tr[1])]"):
        table.getparent().remove(table)
    unclosed = "/descendant::w:tc[not(w:p or w:sdt) or *[last()][self::w:tbl]]"
    for holder in _select(root, unclosed) + _select(root, "/w:hdr[not(*)] | /w:ftr[not(*)]"):
        etree.SubElement(holder, _w("p"))
    # Word cuts off a row that may not split and is taller than a page.
    tall = "/descendant::w:tr[string-length() > 900 or descendant::w:br[15]]/w:trPr/w:cantSplit"
    for rule in _select(root, tall):
        rule.getparent().remove(rule)
    for number, drawing in enumerate(root.iter("{*}docPr"), first_id):
        drawing.set("id", str(number))
    seen = set()
    for mark in list(root.iter(_w("bookmarkStart"), _w("bookmarkEnd"))):
        if (mark.tag, mark.get(_w("id"))) in seen:
            next(mark.iterancestors()).remove(mark)
        seen.add((mark.tag, mark.get(_w("id"))))


def add_properties(parts: Parts, types: Types, header: DocumentHeader, title: str) -> None:
    revision = header.history[-1]
    parts[_CORE] = (
        f"{DECLARATION}<cp:coreProperties "
        'xmlns:cp="http://schemas.openxmlformats.org/package/2006/metadata/core-properties" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
        f"<dc:title>{escaped(title)}</dc:title><dc:subject>{escaped(header.system.name)}</dc:subject>"
        f"<dc:creator>{escaped(revision.author)}</dc:creator>"
        f"<dc:identifier>{escaped(header.id)}</dc:identifier>"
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


def add_pictures(parts: Parts, types: Types, pictures: dict[str, bytes]) -> None:
    """Each is related from the parts that show it, under its name."""
    if not pictures:
        return
    for part in [part for part in parts if re.fullmatch(r"word/\w+\.xml", part)]:
        embedded = {name.decode() for name in re.findall(rb':embed="(\w+)"', parts[part])}
        for name in sorted(embedded & pictures.keys()):
            target = f"media/qualify-{name}.png"
            parts[f"word/{target}"], types[f"word/{target}"] = pictures[name], "image/png"
            relationships = f"word/_rels/{part.removeprefix('word/')}.rels"
            _relate(parts, types, relationships, f"{_OFFICE}/relationships/image", target, name)


def _relate(parts: Parts, types: Types, name: str, kind: str, target: str, identifier: str = "") -> None:
    root = parse(parts.get(name, f'<Relationships xmlns="{RELATIONSHIPS_NS}"/>'.encode()), name)
    taken = {item.get("Id") for item in root}
    free = next(f"rId{number}" for number in range(1, len(root) + 2) if f"rId{number}" not in taken)
    etree.SubElement(
        root, f"{{{RELATIONSHIPS_NS}}}Relationship", Id=identifier or free, Type=kind, Target=target
    )
    parts[name], types[name] = serialised(root), RELATIONSHIPS_TYPE
