"""What may be recorded of an error or a warning: its type, its place, and its wording in the source.

The message itself may quote a sample, so it is for the terminal only.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import logging
import re
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from .context import Context
from .watching.hooks import in_site
from .wording import wording

Place = tuple[str, int]
MAX_WARNINGS = 10
NEAREST = 4  # frames, in which a message is looked for
_PYTHON_WARNING = re.compile(r"(/.*?\.py):(\d{1,6}): (\w+): (.*)")
_ANY_WARNING = re.compile(r"(?im)^(?:/.*?\.py:\d+: \w*|\S.{0,60}?|)warning\b.*$")
_REPORTING = re.compile(r"/lib/python[\d.]+t?/((_py_)?warnings|logging/__init__)\.py$")


def kind(category: type) -> str:
    """Its name, or else a base's: a class that no module holds may be named after a value."""
    for own in category.__mro__:
        module: Any = sys.modules.get(own.__module__)
        with contextlib.suppress(AttributeError):
            if functools.reduce(getattr, own.__qualname__.split("."), module) is own:
                return str(own.__name__)
    return "Exception"


@functools.cache
def _is_source(file: str) -> bool:
    with contextlib.suppress(OSError):
        return bool(re.fullmatch(r"/.*\.py", file)) and not _REPORTING.search(file) and Path(file).is_file()
    return False


def _places(frames: Iterable[tuple[FrameType, int]]) -> list[Place]:
    """The agent's own modules have no file on the target."""
    others = ((own.f_code.co_filename, line) for own, line in frames if own.f_globals is not globals())
    return [(file, line) for file, line in others if _is_source(file)]


def _is_library(file: str) -> bool:
    return in_site(file) or "/lib/python" in file


def _named(place: Place) -> str:
    """A library's file from its package on."""
    file, line = place
    name = re.split("/(?:site|dist)-packages/", file)[-1] if in_site(file) else Path(file).name
    return f"{name}:{line}"


def _described(name: str, message: str, places: Sequence[Place], category: type | None = None) -> str:
    """`places` start where it was raised. The nearest line of the user's own comes first."""
    own = [place for place in places if not _is_library(place[0])][:1]
    where = ", in ".join(map(_named, dict.fromkeys([*own, *places[:1]])))
    sources: list[tuple[str, int | str]] = [*places[:NEAREST]]
    if category:  # which may word its own message
        sources.append((str(getattr(sys.modules.get(category.__module__), "__file__", "")), name))
    text = max((wording(message, *own) for own in sources if _is_source(own[0])), key=len, default="")
    return name + (f" at {where}" if where else "") + (f": {text}" if text else "")


def raised(cause: BaseException) -> str:
    places = _places(traceback.walk_tb(cause.__traceback__))[::-1]
    return _described(kind(type(cause)), str(cause), places, type(cause))


def in_full(cause: BaseException) -> str:
    """For the terminal only."""
    chain: list[BaseException] = []
    link: BaseException | None = cause
    while link and link not in chain:
        chain.append(link)
        link = link.__cause__
    lines = []
    for link in chain:
        lines.append(f"{'From ' if link is not cause else ''}{type(link).__name__}: {link}")
        frames = list(traceback.walk_tb(link.__traceback__))[::-1]
        places = _places(frames) or [(frame.f_code.co_filename, line) for frame, line in frames[:1]]
        lines += [f"  at {file}:{line}" for file, line in places]
    return "\n".join(lines)


def _of_a_process(line: str) -> str:
    """Any line may be a sample's, so a name counts only if Python or the file that it cites has it."""
    match = _PYTHON_WARNING.fullmatch(line)
    with contextlib.suppress(OSError, ValueError):
        if match and int(match[2]) <= len((source := Path(match[1]).read_bytes()).splitlines()):
            known = hasattr(builtins, match[3]) or re.search(rb"\b%b\b" % match[3].encode(), source)
            return _described(match[3] if known else "Warning", match[4], [(match[1], int(match[2]))])
    return "a warning on standard error"


class HeardWarnings:
    """The warnings of Python, of `logging` and of a command: the first from each place."""

    def __init__(self, context: Context) -> None:
        self._tell = context.tell
        self._heard: dict[Any, tuple[str, str, list[Place], type | None]] = {}
        self._lines: dict[Any, str] = {}

    @property
    def warnings(self) -> list[str]:
        """It reads source files, which is none of the workload's doing: ask once its reads are known."""
        described = [_described(*own) for own in self._heard.values()]
        return list(dict.fromkeys([*described, *map(_of_a_process, self._lines.values())]))

    def _note(self, name: str, message: str, places: list[Place], category: type | None = None) -> None:
        if len(self._heard) < MAX_WARNINGS:
            self._heard.setdefault((name, *places[:2]), (name, message, places, category))

    def from_process(self, said: str) -> None:
        for line in _ANY_WARNING.findall(said):
            if len(self._lines) < MAX_WARNINGS:
                match = _PYTHON_WARNING.fullmatch(line)
                self._lines.setdefault(match.group(1, 2, 3) if match else line[:40], line)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        show, make = warnings.showwarning, logging.getLogRecordFactory()

        def here() -> list[Place]:
            return _places(traceback.walk_stack(sys._getframe())) if len(self._heard) < MAX_WARNINGS else []

        def shown(message: Any, category: Any, *rest: Any, **more: Any) -> None:
            self._note(kind(category), str(message), here(), category)
            show(message, category, *rest, **more)

        def made(*args: Any, **kwargs: Any) -> logging.LogRecord:
            record = make(*args, **kwargs)
            if (record.levelno or 0) >= logging.WARNING:
                level = "warning" if record.levelno < logging.ERROR else "error"
                with contextlib.suppress(TypeError, ValueError):
                    self._note(f"a logged {level}", record.getMessage(), here())
            return record

        warnings.showwarning = shown
        logging.setLogRecordFactory(made)
        try:
            yield
        finally:
            warnings.showwarning = show
            logging.setLogRecordFactory(make)
            for text in (*(f"{own[0]}: {own[1]}" for own in self._heard.values()), *self._lines.values()):
                self._tell({"aside": f"The workload raised {text}"})
