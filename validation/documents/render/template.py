"""Reads a template, as a .docx or as Word's single-file XML, into tidy parts."""

import html
import posixpath
from base64 import b64decode
from pathlib import Path

from lxml import etree

from validation.ooxml import package
from validation.ooxml.package import BODY, DECLARATION, ROOT_RELATIONSHIPS, TYPES, TYPES_NS, Parts, W
from validation.readers.userfile import MAX_OFFICE_FILE, checked_archive
from validation.schema.errors import InputError
from validation.schema.shipped import shipped

NAMES = ("protocol", "report", "summary", "record")
RELATIONSHIPS_TYPE = "application/vnd.openxmlformats-package.relationships+xml"
_BODY_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
_FLAT = "{http://schemas.microsoft.com/office/2006/xmlPackage}"
# The template's own properties, signatures and data say nothing about the documents made from it.
_LEFT_OUT = ("docprops/", "_xmlsignatures/", "customxml/", "[trash]/")
# Word's editing marks split tags; the others would change a document, or ask to, when it is opened.
_DROPPED = (
    "proofErr",
    "lastRenderedPageBreak",
    "attachedTemplate",
    "updateFields",
    "dataBinding",
    "mailMerge",
)
_OWN_IDS = ("paraId", "textId")  # must be unique, so a loop may not copy them

Types = dict[str, str]


class TemplateFault(Exception):
    """What is wrong with a template, and the remedy. The caller adds the file's name."""


def find(name: str, folder: Path | None) -> Path:
    names = (f"{name}.docx", f"{name}.xml")
    own = sorted(path for path in folder.glob("*") if path.name.lower() in names) if folder else []
    if len(own) > 1:
        raise InputError(f"{own[0]} and {own[1].name} both replace the {name} template. Remove one.")
    return own[0] if own else shipped("templates") / f"{name}.xml"


def load(template: bytes) -> tuple[Parts, Types]:
    parts, types = _unzipped(template) if template.startswith(b"PK") else _unflattened(template)
    _name_body(parts, types)
    if types.get(BODY) != _BODY_TYPE or ROOT_RELATIONSHIPS not in parts:
        raise TemplateFault("it is not a plain Word document. Save it as Word Document or Word XML Document")
    parts = {name: data for name, data in parts.items() if not name.lower().startswith(_LEFT_OUT)}
    for name in list(parts):
        if not package.PART_NAME.fullmatch(name):
            raise TemplateFault(f"its part {name!a} has an unusual name. Save it again in Word")
        if name.lower().endswith((".xml", ".rels")):
            root = package.parse(parts[name], name)
            if name == BODY and (root.prefix, root.tag) != ("w", f"{{{W}}}document"):
                raise TemplateFault("it is in another dialect, such as Strict. Save it as Word Document")
            if name.endswith(".rels"):
                _tidy_relationships(root, name, parts)
            elif root.tag.startswith(f"{{{W}}}"):
                _tidy(root)
            parts[name] = package.serialised(root)
            if name.endswith(".rels") and not len(root):
                del parts[name]
    return parts, {name: types[name] for name in parts}


def _name_body(parts: Parts, types: Types) -> None:
    """ECMA-376 leaves the main part's name free, and Word for the web calls it document2.xml."""
    body = next((name for name in parts if types[name] == _BODY_TYPE), BODY)
    if BODY in parts or posixpath.dirname(body) != "word" or not parts.keys() >= {body, ROOT_RELATIONSHIPS}:
        return
    relationships = f"word/_rels/{posixpath.basename(body)}.rels"
    for old, new in ((body, BODY), (relationships, "word/_rels/document.xml.rels")):
        if old in parts:
            parts[new], types[new] = parts.pop(old), types.pop(old)
    parts[ROOT_RELATIONSHIPS] = parts[ROOT_RELATIONSHIPS].replace(body.encode(), BODY.encode())


def editable(name: str) -> bytes:
    """A shipped template as a .docx, since LibreOffice cannot open Word's single-file XML."""
    parts, types = load(find(name, None).read_bytes())
    return package.write(parts | {TYPES: types_part(types)})


def types_part(types: Types) -> bytes:
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{html.escape(content_type)}"/>'
        for name, content_type in sorted(types.items())
        if not name.endswith(".rels") and content_type != "application/xml"
    )
    return (
        f'{DECLARATION}<Types xmlns="{TYPES_NS}">'
        f'<Default Extension="rels" ContentType="{RELATIONSHIPS_TYPE}"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>'
    ).encode()


def _unzipped(template: bytes) -> tuple[Parts, Types]:
    try:
        with checked_archive(template, MAX_OFFICE_FILE) as archive:
            parts = {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
    except ValueError as cause:
        raise TemplateFault(f"it is not a Word document, or {cause}. Save it again in Word") from cause
    if TYPES not in parts:
        raise TemplateFault("it is not a Word document. Save it again in Word")
    types = package.content_types(parts)
    del parts[TYPES]
    return parts, types


def _unflattened(template: bytes) -> tuple[Parts, Types]:
    parts, types = {}, {}
    for part in package.parse(template, "the file").iterfind(f"{_FLAT}part"):
        name = part.get(f"{_FLAT}name", "").removeprefix("/")
        types[name] = part.get(f"{_FLAT}contentType", "")
        if (root := part.find(f"{_FLAT}xmlData/*")) is not None:
            parts[name] = package.serialised(root).replace(f' xmlns:pkg="{_FLAT[1:-1]}"'.encode(), b"", 1)
            continue
        try:
            parts[name] = b64decode(part.findtext(f"{_FLAT}binaryData", ""))
        except ValueError as cause:
            raise TemplateFault(f"its part {name} is damaged. Save it again in Word") from cause
    return parts, types


def _tidy_relationships(root: etree._Element, name: str, parts: Parts) -> None:
    folder = posixpath.dirname(posixpath.dirname(name))
    spellings = {part.lower(): part for part in parts}
    root.text = None  # programs disagree on whether a signature covers this white space
    for item in list(root):
        kind, target = item.get("Type", "").rpartition("/")[2], item.get("Target", "")
        item.tail = None
        if item.get("TargetMode") != "External":
            part = posixpath.normpath(posixpath.join("/", folder, target))[1:]
            if part not in parts and part.lower() in spellings:  # ECMA-376 compares names without case
                item.set("Target", posixpath.relpath(f"/{spellings[part.lower()]}", f"/{folder}"))
            elif part not in parts and not (kind == "hyperlink" and target.startswith("#")):
                root.remove(item)
        elif kind == "attachedTemplate":
            root.remove(item)
        elif kind != "hyperlink":
            raise TemplateFault(f"it links to {target}, which a signature cannot cover. Embed it instead")


def _tidy(root: etree._Element) -> None:
    if next(root.iter(*(f"{{{W}}}{tag}" for tag in ("ins", "del", "moveFrom", "moveTo"))), None) is not None:
        raise TemplateFault("it has tracked changes. Accept or reject them")
    dropped = [f"{{{W}}}{tag}" for tag in _DROPPED]
    etree.strip_elements(root, *dropped, "{*}dataBinding", etree.Comment)
    for element in root.iter():
        # The line breaks that make a template readable in a diff are no part of its text.
        element.tail = None
        if len(element):
            element.text = None
        elif element.tag == f"{{{W}}}t":
            element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
        for key in element.attrib:
            if (local := str(key).rpartition("}")[2]) in _OWN_IDS or local.startswith("rsid"):
                del element.attrib[key]
