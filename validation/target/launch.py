"""The command that starts the agent, and the code that is sent to it."""

import functools
import importlib.util
import json
import shlex
import sys
import zlib
from pathlib import Path

from validation.agent.boot import PACKAGE as MOUNT
from validation.model.shipped import PACKAGE
from validation.model.system import Target
from validation.target import containers

_READ_AND_RUN = "import sys;exec(sys.stdin.buffer.read(int(sys.stdin.buffer.readline())))"


def command(target: Target) -> list[str]:
    contained = bool(target.container and target.container.image)
    python = target.python or ("python3" if target.launcher or contained else sys.executable)
    if not target.launcher and not contained:
        python = str(Path(python).expanduser()) if python.startswith("~") else python
    words = [python, "-B", "-c", _READ_AND_RUN]  # -B: no bytecode is left in the target
    if target.env:
        words = ["env", *(f"{name}={value}" for name, value in target.env.items()), *words]
    preparation = [shlex.join(["module", "load", *target.modules])] if target.modules else []
    if target.setup:
        preparation.append(shlex.join([".", target.setup]))
    if contained:  # the host's modules provide the runtime; the set-up script lies in the image
        inside = [preparation.pop()] if target.setup else []
        words = containers.wrapped(target.container, _prepared(inside, words, login=False))
    words = _prepared(preparation, words, login=bool(target.modules))
    if target.launcher and Path(target.launcher[0]).name == "ssh":
        # ssh hands its arguments to a remote shell as one line, and must never wait for a password.
        program, *options = target.launcher
        return [program, "-T", "-o", "BatchMode=yes", *options, shlex.join(words)]
    return [*target.launcher, *words]


def _prepared(preparation: list[str], words: list[str], *, login: bool) -> list[str]:
    script = "{ " + " && ".join(preparation) + '; } </dev/null && exec "$@"'
    return ["bash", "-lc" if login else "-c", script, "qualify", *words] if preparation else words


@functools.cache
def payload() -> bytes:
    folder = PACKAGE / "agent"
    sources = {
        f"{MOUNT}/{path.relative_to(folder).as_posix()}": path.read_text("utf-8")
        for path in folder.rglob("*.py")
    }
    # Carried along, since the target may have no pynvml, or one that shadows NVIDIA's.
    pynvml = importlib.util.find_spec("pynvml")
    if pynvml and pynvml.origin:
        sources[f"{MOUNT}/_pynvml.py"] = Path(pynvml.origin).read_text("utf-8")
    parts = (folder / "boot.py").read_bytes(), zlib.compress(json.dumps(sources).encode(), 1)
    return b"".join(b"%d\n%b" % (len(part), part) for part in parts)
