"""A Word file as a mapping of part names to bytes.

Programs disagree about irregular archives, and Word must see what was verified. So the reader accepts
one layout only: entries end to end, then a directory that repeats their headers, then nothing.
"""

import io
import re
import struct
import zipfile
import zlib

from lxml import etree

from validation.schema.errors import DamagedError, InputError

Parts = dict[str, bytes]

TYPES = "[Content_Types].xml"
ROOT_RELATIONSHIPS = "_rels/.rels"
BODY = "word/document.xml"
W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
TYPES_NS = "http://schemas.openxmlformats.org/package/2006/content-types"
RELATIONSHIPS_NS = "http://schemas.openxmlformats.org/package/2006/relationships"
DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

MOST_BYTES = 256 << 20
MOST_PARTS = 2000
PART_NAME = re.compile(r"\[Content_Types\]\.xml|([\w-][\w.-]*/)*[\w.-]*[\w-]", re.ASCII)

_END = struct.Struct("<4s4H2LH")
_SHARED = struct.Struct("<5H3L2H")  # the fields that an entry's two headers have in common
_DIRECTORY = struct.Struct("<4sH26s3H2L")
_HARMLESS_FLAGS = 0x0806  # the compression level, and names in UTF-8
_SHAREPOINT = re.compile(rb"schemas\.microsoft\.com/(sharepoint/|office/2006/metadata/)")


def write(parts: Parts) -> bytes:
    if sum(map(len, parts.values())) > MOST_BYTES or len(parts) > MOST_PARTS:
        raise InputError("The document would be too large to open or verify. Split the protocol.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(parts):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 0  # the same bytes on every operating system
            archive.writestr(entry, parts[name], zipfile.ZIP_DEFLATED, 4)
    return buffer.getvalue()


def read(docx: bytes) -> Parts:
    end = len(docx) - _END.size
    if b"PK\x05\x06" not in docx:
        raise DamagedError("The file is not a Word document, or is cut short.")
    if end < 0 or not docx.startswith(b"PK\x05\x06", end):
        raise DamagedError("The document has bytes after its archive, or is cut short.")
    _, disk, first_disk, on_disk, count, size, start, comment = _END.unpack_from(docx, end)
    if start + size < end or not docx.startswith(b"PK\x03\x04"):
        raise DamagedError("The document has bytes before its archive, or between its entries.")
    if disk or first_disk or comment or on_disk != count or start + size != end or count > MOST_PARTS:
        raise DamagedError("The document's ZIP directory is inconsistent.")
    parts: Parts = {}
    seen, listed, stored, room = set(), start, 0, MOST_BYTES
    for _ in range(count):
        name, data, listed, stored = _entry(docx, listed, stored, room)
        if name.lower() in seen:
            raise DamagedError(f"The document has a duplicate ZIP entry, {name}.")
        seen.add(name.lower())
        parts[name] = data
        room -= len(data)
    if (stored, listed) != (start, end):
        raise DamagedError("The document has bytes that its ZIP directory does not list.")
    return parts


def _entry(docx: bytes, listed: int, stored: int, room: int) -> tuple[str, bytes, int, int]:
    """The entry listed and stored at these offsets, and the offsets of the next."""
    if not docx.startswith(b"PK\x01\x02", listed) or listed + _DIRECTORY.size > len(docx):
        raise DamagedError("The document's ZIP directory is inconsistent.")
    _, _, shared, comment, disk, _, _, offset = _DIRECTORY.unpack_from(docx, listed)
    _, flags, method, _, _, crc, packed, size, length, extra = _SHARED.unpack(shared)
    listed += _DIRECTORY.size
    raw_name = docx[listed : listed + length]
    name = raw_name.decode("latin-1")
    if length > 255 or not PART_NAME.fullmatch(name):
        raise DamagedError(f"The document has a ZIP entry that is not a part: {name[:80]!a}.")
    header = b"PK\x03\x04" + shared + raw_name
    if offset != stored or disk or not docx.startswith(header, stored):
        raise DamagedError(f"The ZIP entry {name} is inconsistent with the ZIP directory.")
    if extra or comment or flags & ~_HARMLESS_FLAGS or method not in (0, 8):
        raise DamagedError(f"The ZIP entry {name} was repacked: another program has saved the document.")
    if size > room:
        raise DamagedError(f"The document is too large: {name} takes it past {MOST_BYTES >> 20} MiB.")
    stored += len(header)
    data = docx[stored : stored + packed]
    unpacked = _inflated(data, size) if method else data
    if unpacked is None or len(unpacked) != size or zlib.crc32(unpacked) != crc:
        raise DamagedError(f"The ZIP entry {name} is inconsistent with its size or checksum.")
    return name, unpacked, listed + length, stored + packed


def _inflated(data: bytes, size: int) -> bytes | None:
    stream = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        unpacked = stream.decompress(data, size + 1)
    except zlib.error:
        return None
    return unpacked if stream.eof and not stream.unused_data else None


def marked_by_sharepoint(docx: bytes) -> bool:
    """Only to explain a refusal, so any archive will do. Rendering drops such parts from a template."""
    try:
        with zipfile.ZipFile(io.BytesIO(docx)) as archive:
            items = [
                entry
                for entry in archive.infolist()[:MOST_PARTS]
                if entry.filename.lower().startswith("customxml/") and entry.compress_type in (0, 8)
            ]
            return any(_SHAREPOINT.search(archive.open(entry).read(4096)) for entry in items)
    except Exception:  # zipfile has many errors for a damaged archive
        return False


def parse(xml: bytes, name: str, *, long_text: bool = False) -> etree._Element:
    """`long_text` lifts the parser's limit of 10 MB on one text, which the results of several GPUs pass."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=long_text)
    try:
        root = etree.fromstring(xml, parser)
    except etree.XMLSyntaxError as cause:
        raise DamagedError(f"{name} is not well-formed XML: {cause.msg}.") from cause
    if root.getroottree().docinfo.internalDTD is not None:
        raise DamagedError(f"{name} declares a document type or entities.")
    return root


def serialised(root: etree._Element) -> bytes:
    return DECLARATION.encode() + etree.tostring(root, encoding="utf-8", with_tail=False)


def content_types(parts: Parts) -> dict[str, str]:
    """Each part's content type; empty where the package gives none."""
    listed = parse(parts[TYPES], TYPES)
    default = {
        entry.get("Extension", "").lower(): entry.get("ContentType", "")
        for entry in listed.iter(f"{{{TYPES_NS}}}Default")
    }
    override = {
        entry.get("PartName", "").lower(): entry.get("ContentType", "")
        for entry in listed.iter(f"{{{TYPES_NS}}}Override")
    }
    return {
        name: override.get(f"/{name.lower()}") or default.get(name.lower().rpartition(".")[2], "")
        for name in parts
        if name != TYPES
    }
