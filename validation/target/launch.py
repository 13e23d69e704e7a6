"""The command that starts the agent, and the code that is sent to it."""

import functools
import importlib.util
import json
import shlex
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path

from validation.agent.boot import PACKAGE as MOUNT
from validation.schema.shipped import PACKAGE
from validation.schema.system import Target
from validation.target import containers

_READ_AND_RUN = "import sys;exec(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))"
# An MPI launcher gives its input to the first rank only.
SHARE_AND_RUN = (
    "import sys,io;sys.path[:1]==['']and sys.path.pop(0);from mpi4py.MPI import COMM_WORLD as w;"
    "s=sys.stdin.buffer;d=w.bcast(None if w.rank else s.read(int(s.readline())));"
    f"sys.stdin=io.TextIOWrapper(io.BytesIO(d));{_READ_AND_RUN}"
)


def command(target: Target) -> list[str]:
    return behind(target.launcher, [*target.through(), *started(target, _READ_AND_RUN)])


def started(target: Target, code: str, wrapper: Sequence[str] = ()) -> list[str]:
    """The target's interpreter running `code`, in the target's environment."""
    python = target.python or ("python3" if target.is_indirect else sys.executable)
    if not target.is_indirect and python.startswith("~"):
        python = str(Path(python).expanduser())
    return within(target, [*wrapper, python, "-B", "-c", code])  # -B: no bytecode is left in the target


def within(target: Target, words: list[str]) -> list[str]:
    if target.env:
        words = ["env", *(f"{name}={value}" for name, value in target.env.items()), *words]
    preparation = [shlex.join(["module", "load", *target.modules])] if target.modules else []
    if target.setup:
        preparation.append(shlex.join([".", target.setup]))
    # The host's modules provide the runtime; the set-up script lies in the image.
    if target.container and target.container.image:
        inside = [preparation.pop()] if target.setup else []
        words = containers.wrapped(target.container, _prepared(inside, words, login=False))
    return _prepared(preparation, words, login=bool(target.modules))


def behind(launcher: Sequence[str], words: list[str]) -> list[str]:
    if launcher and Path(launcher[0]).name == "ssh":
        # ssh hands its arguments to a remote shell as one line, and must never wait for a password.
        program, *options = launcher
        return [program, "-T", "-o", "BatchMode=yes", *options, shlex.join(words)]
    return [*launcher, *words]


def _prepared(preparation: list[str], words: list[str], *, login: bool) -> list[str]:
    script = "{ " + " && ".join(preparation) + '; } </dev/null && exec "$@"'
    return ["bash", "-lc" if login else "-c", script, "qualify", *words] if preparation else words


@functools.cache
def payload() -> bytes:
    files = (path for folder in ("agent", "portable") for path in (PACKAGE / folder).rglob("*.py"))
    sources = {f"{MOUNT}/{path.relative_to(PACKAGE).as_posix()}": path.read_text("utf-8") for path in files}
    sources[f"{MOUNT}/__init__.py"] = ""
    # Carried along, since the target may have no pynvml, or one that shadows NVIDIA's.
    pynvml = importlib.util.find_spec("pynvml")
    if pynvml and pynvml.origin:
        sources[f"{MOUNT}/agent/_pynvml.py"] = Path(pynvml.origin).read_text("utf-8")
    parts = (PACKAGE / "agent/boot.py").read_bytes(), zlib.compress(json.dumps(sources).encode(), 1)
    return b"".join(b"%d\n%b" % (len(part), part) for part in parts)
