"""Reads a plan from standard input, runs its steps, and writes one marked line for each."""

from __future__ import annotations

import contextlib
import faulthandler
import importlib
import json
import math
import os
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from ..portable import textfile
from ..portable.errors import FAULT, FaultError, NotMeasuredError
from . import entry, janitor, remarks
from .context import Context

MAX_TEXT = 4000
# Compilers and drivers would otherwise leave their caches in the user's home folder.
CACHES = ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUDA_CACHE_PATH", "MIOPEN_CUSTOM_CACHE_DIR")


def plain(value: Any) -> Any:
    """JSON has no NaN or infinity, so they travel as text."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(float(value))
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "backslashreplace").decode()
    return plain(value.tolist()) if hasattr(value, "tolist") else value


class Channel:
    """Owns the real standard output. What the target prints is caught, and reported apart."""

    def __init__(self, marker: str, scratch: Path) -> None:
        self.marker = marker
        sys.stdout.flush()
        self.pipe = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(scratch / "stdout", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 1)
        self.caught = (scratch / "stdout").open("rb", buffering=0)

    def send(self, message: dict[str, Any]) -> None:
        with contextlib.suppress(Exception):
            sys.stdout.flush()
        if printed := self.caught.read(MAX_TEXT):
            message["printed"] = printed.decode(errors="replace")
            self.caught.seek(0, os.SEEK_END)
        self.write(message)

    def write(self, message: dict[str, Any]) -> None:
        self.pipe.write(f"\n{self.marker}{json.dumps(message, default=repr)}\n".encode())
        self.pipe.flush()


def receive_files(stdin: IO[bytes], files: list[tuple[str, int]], scratch: Path) -> None:
    for place, size in files:
        path = scratch / place
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            while size:
                chunk = stdin.read(min(size, 1 << 20))
                if not chunk:
                    raise EOFError("the controller stopped sending")
                size -= file.write(chunk)


def link_neighbours(context: Context, names: list[str]) -> None:
    """Where the target has the controller's folders too, a staged file finds what lies beside it there."""
    places = [context.place(name) for name in names]
    for folder in sorted({place.parent for place in places}, reverse=True):
        with contextlib.suppress(OSError):
            if not any(folder.is_relative_to(place) for place in places):
                for neighbour in Path(context.origin(str(folder))).iterdir():
                    if not os.path.lexists(folder / neighbour.name):
                        (folder / neighbour.name).symlink_to(neighbour)


def measure(step: dict[str, Any], context: Context) -> dict[str, Any]:
    context.device, context.private = step["device"] or "cpu", step["private"]
    module, _, function = step["op"].partition(":")

    def operation() -> Any:
        data = getattr(importlib.import_module(f"{__package__}.{module}"), function)(context, **step["args"])
        entry.refuse_unfrozen(context)
        return data

    return told(context, attempt(operation, context))


def told(context: Context, outcome: dict[str, Any]) -> dict[str, Any]:
    if said := outcome.pop("said", ""):
        context.tell({"aside": said})
    return outcome


def attempt(operation: Callable[[], Any], context: Context | None = None) -> dict[str, Any]:
    """What it returned or why it did not, as an observation, and what is `said` to the terminal only."""
    try:
        return {"data": plain(operation())}
    except FaultError as cause:
        return {"data": {FAULT: plain(str(cause))}}
    except NotMeasuredError as cause:
        said = {"said": plain(f"Because of {remarks.in_full(cause.__cause__)}")} if cause.__cause__ else {}
        return {"failure": "not_measured", "message": plain(str(cause)), **said}
    except (Exception, SystemExit) as cause:
        if isinstance(cause, ModuleNotFoundError) and cause.name in ("torch", "numpy"):
            message = f"The target lacks {cause.name}. Name an interpreter that has it."
            return {"failure": "not_measured", "message": message}
        if context and context.private:
            texts = {"message": remarks.raised(cause), "said": f"It raised {remarks.in_full(cause)}"}
        else:
            texts = {
                "message": f"{type(cause).__name__}: {cause}".splitlines()[0][:300],
                "trace": traceback.format_exc()[-MAX_TEXT:].replace(
                    str(context.scratch if context else "\0"), ""
                ),
            }
        return {"failure": "raised", **plain(texts)}


def poisoned(device: str) -> bool:
    """After some CUDA errors every later call fails, whatever it computes."""
    torch = sys.modules.get("torch")
    try:
        if torch is not None and device != "cpu" and torch.cuda.is_initialized():
            torch.cuda.synchronize(device)
    except Exception:
        return True
    return False


def main() -> None:
    stdin = sys.stdin.buffer
    plan = json.loads(stdin.readline())
    if "mpi" in plan:  # it needs no files, and a fork would upset MPI's transports
        importlib.import_module(f"{__package__}.fabric.mpi").main(plan["marker"], plan["mpi"])
    scratch = Path(tempfile.mkdtemp(prefix="qualify-"))
    try:
        receive_files(stdin, plan["files"], scratch)
    except BaseException:
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    janitor.watch(scratch, lifeline)
    import resource  # here, since the controller imports this module, and may run on Windows

    from .watching import events

    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    faulthandler.enable()
    context = Context(scratch, plan["inputs"], plan["folder"], plan["staged"], plan["root"], plan["checked"])
    textfile.stated = plan["encoding"]
    if plan["staged"]:
        link_neighbours(context, [name for name, item in plan["inputs"].items() if not item["on_target"]])
    for name in CACHES:
        os.environ.setdefault(name, str(scratch / "cache" / name))
    tempfile.tempdir = str(scratch)
    channel = Channel(plan["marker"], scratch)
    context.tell = lambda message: channel.write({"meanwhile": plain(message)})
    if plan["watch"]:
        events.start(context, plan["traced"])
    channel.send({"ready": True})
    for number, step in enumerate(plan["steps"]):
        observation = measure(step, context)
        if plan["watch"] and events.disturbed(context):
            channel.send({"disturbed": True})
            break
        last = "failure" in observation and poisoned(context.device)
        channel.send({"step": number, "observation": observation, "last": last})
        if last:
            break
    # In a container the janitor dies with this process. Skipping Python's shutdown saves seconds.
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)
