import io
import resource
import struct
import subprocess
import zipfile
import zlib
from os import environ
from pathlib import Path

from tests.support.command import COMMAND

ROOT = Path(__file__).parents[2]
RECORDS = ROOT / "tests/stored/format-1/cpu/records"
CAP = 1536 << 20
# Each thread reserves address space, and libraries start one for every core.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"), "1")


def capped(*arguments, expect=2, command=COMMAND, cap=CAP):
    """What the command says under a cap on its memory, which must not be why it stops."""
    done = subprocess.run(
        [*command, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap, cap)),
        env=environ | ONE_THREAD | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == expect and "Traceback" not in done.stderr, done.stderr[-3000:]
    return done.stdout + done.stderr


def deflated_zeros(mebibytes):
    """A raw deflate stream, made without compressing it all."""
    stream = zlib.compressobj(wbits=-15)
    return (stream.compress(bytes(1 << 20)) + stream.flush(zlib.Z_FULL_FLUSH)) * mebibytes + stream.flush()


def bomb(name, stated):
    """A ZIP archive whose one entry holds 3 GiB, and states its size as `stated`."""
    data, name = deflated_zeros(3072), name.encode()
    shared = struct.pack("<5H3L2H", 20, 0, 8, 0, 33, 0, len(data), stated, len(name), 0)
    stored = b"PK\3\4" + shared + name + data
    listed = b"PK\1\2\x14\0" + shared + bytes(14) + name
    return stored + listed + struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, len(listed), len(stored), 0)


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()
