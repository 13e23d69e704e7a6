"""Starts watching, and reads back what happened."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..context import Context
from . import hooks, tracer

PATH_EVENTS = (hooks.READ, hooks.OPENED_TO_WRITE, hooks.WRITTEN, hooks.SOUGHT, hooks.LINK)
NOT_TRACED = "tracing was denied"


@dataclass
class PathAccess:
    first: str  # the state in which it was found
    kinds: set[str] = field(default_factory=set)


@dataclass
class WatchedEvents:
    paths: dict[str, PathAccess] = field(default_factory=dict)
    names: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # the other kinds


def _folder(context: Context) -> Path:
    return context.scratch / "watch"


def start(context: Context, traced: bool) -> None:
    (folder := _folder(context)).mkdir()
    (folder / hooks.EVENTS).touch()
    loader: Any = hooks.__loader__
    (folder / "sitecustomize.py").write_text(loader.get_source(hooks.__name__), "utf-8")
    if not (traced and tracer.start(folder)):
        (folder / hooks.DENIED).touch()
        hooks.EventLog(str(folder)).tell(hooks.UNSEEN, NOT_TRACED)
    others = filter(None, [context.environ.get("PYTHONPATH")])
    context.for_children["PYTHONPATH"] = os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), *others])
    hooks.install(str(folder))


def disturbed(context: Context) -> bool:
    return (_folder(context) / tracer.DISTURBED).exists()


def plain_path(path: str) -> str:
    """With no `..`, and with its other links left as links."""
    while "/../" in f"{path}/":
        before, _, after = f"{path}/".partition("/../")
        path = f"{os.path.dirname(os.path.realpath(before or '/'))}/{after}".rstrip("/")
    return "/" + os.path.normpath(path or "/").lstrip("/")


def so_far(context: Context) -> WatchedEvents:
    """Empty for a process that is not watched."""
    events, file = WatchedEvents(), _folder(context) / hooks.EVENTS
    fields = iter(os.fsdecode(file.read_bytes()).split("\0") if file.exists() else ())
    for kind, name, state in zip(fields, fields, fields):
        if kind in PATH_EVENTS:
            events.paths.setdefault(plain_path(name), PathAccess(state)).kinds.add(kind)
        else:
            is_folder = kind in (hooks.IMPORTED_FROM, hooks.LISTED)
            events.names[kind].add(context.origin(plain_path(name)) if is_folder else name)
    return events
