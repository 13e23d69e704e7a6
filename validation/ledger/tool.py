"""Which tool wrote an entry."""

import functools

from validation.schema.base import Digest, Model, digest_of, sha256
from validation.schema.shipped import PACKAGE
from validation.version import __version__


class Tool(Model):
    version: str
    digest: Digest  # of its Python source

    def __str__(self) -> str:
        return f"gxp-validation {self.version} ({self.digest[:12]})"


@functools.cache
def this_tool() -> Tool:
    sources = {
        name: sha256(path.read_bytes().replace(b"\r\n", b"\n"))
        for path in PACKAGE.rglob("*.py")
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith("_shipped/")
    }
    return Tool(version=__version__, digest=digest_of(sources))
