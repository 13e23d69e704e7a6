"""A user's file as bytes, as text or as an archive, within a limit. docs/limits.md lists them."""

import copy
import io
import os
import re
import zipfile
import zlib
from pathlib import Path

from validation.portable.textfile import NotTextError, decode
from validation.schema.encoding import stated
from validation.schema.errors import InputError

MAX_TEXT_FILE = 16 << 20
MAX_OFFICE_FILE = 64 << 20  # a Word file or a picture, unpacked
_CHUNK = 1 << 20


def read_bytes(path: Path, limit: int = MAX_TEXT_FILE) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            chunks = [file.read(size)] if size <= limit else []
            # A pipe or a device states no size, and may never end.
            while size <= limit and (chunk := file.read(_CHUNK)):
                chunks.append(chunk)
                size += len(chunk)
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    if size > limit:
        raise InputError(f"{path} is larger than {limit >> 20:,} MiB. Check the path, or split the file.")
    return b"".join(chunks)


def decoded(raw: bytes, path: Path | str, *, nuls: bool = False) -> str:
    """`path` is the file that it came from, or words for another source."""
    other = stated(path if isinstance(path, Path) else None)
    try:
        return decode(raw, str(path), other, nuls=nuls)
    except NotTextError as cause:
        raise InputError(str(cause)) from cause


def typed(text: str, place: str) -> str:
    """An argument or a file's name, whose bytes Python keeps if they are not in the locale's encoding."""
    return decoded(os.fsencode(text), place) if re.search("[\udc80-\udcff]", text) else text


def checked_archive(raw: bytes, limit: int) -> zipfile.ZipFile:
    """An Office file that is safe to unpack whole. Raises ValueError, saying what the file is or does."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(raw))
        if sum(entry.file_size for entry in archive.infolist()) > limit:
            raise OverflowError  # not a ValueError, which below means damage
        for entry in archive.infolist():
            # zipfile cuts an entry to its stated size only after unpacking it all, so test the size.
            longer = copy.copy(entry)
            longer.file_size += 1
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile  # ECMA-376 Part 2 allows no other, and they unpack without bound
            with archive.open(longer) as file:
                if sum(map(len, iter(lambda: file.read(_CHUNK), b""))) != entry.file_size:
                    raise zipfile.BadZipFile
    except OverflowError:
        raise ValueError(f"is too large: it unpacks to more than {limit >> 20:,} MiB") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as cause:
        raise ValueError("is damaged") from cause
    return archive
