"""A site's logo, as a picture of bounded size."""

import functools
import io
import warnings
from pathlib import Path

from validation.readers.userfile import MAX_OFFICE_FILE, read_bytes
from validation.schema.errors import InputError

PIXELS = (720, 150)  # 61 by 13 mm, at DPI
DPI = 300
MAX_PIXELS = 50_000_000


@functools.lru_cache(maxsize=1)
def _as_png(data: bytes) -> bytes:
    from PIL import Image, ImageOps

    with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "BMP", "TIFF")) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        fitted = ImageOps.contain((ImageOps.exif_transpose(image) or image).convert("RGBA"), PIXELS)
    buffer = io.BytesIO()
    fitted.save(buffer, "PNG")
    return buffer.getvalue()


def read_logo(path: Path) -> bytes:
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _as_png(read_bytes(path, MAX_OFFICE_FILE))
    except Image.DecompressionBombError as cause:
        raise InputError(
            f"system.yaml: the logo {path} has over {MAX_PIXELS:,} pixels. Shrink it."
        ) from cause
    except (InputError, OSError, SyntaxError, TypeError, ValueError) as cause:
        raise InputError(f"system.yaml: the logo {path} cannot be read. Name a PNG or JPEG file.") from cause


def inches(png: bytes) -> tuple[float, float]:
    """From the width and height in its header."""
    return int.from_bytes(png[16:20]) / DPI, int.from_bytes(png[20:24]) / DPI
