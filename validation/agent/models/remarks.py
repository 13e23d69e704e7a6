"""What a workload warns of or raises, without what it quotes of its samples."""

from __future__ import annotations

import contextlib
import logging
import re
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .data import Batch

MAX_WARNINGS, MAX_TEXT, MAX_READ = 10, 300, 1 << 16
_WORD = re.compile(r"\w+(?:[.,]\d+)*")
_WARNING = re.compile(r"(?m)^(?:.*?:\d+: )?((?:\w*Warning|WARNING)\b.*)$")


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, Path):
        yield from value.parts[-2:]
        with contextlib.suppress(OSError), value.open("rb") as file:
            if b"\0" not in (start := file.read(MAX_READ)):
                yield start.decode(errors="replace")
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif isinstance(value, str):
        yield value
    elif getattr(getattr(value, "dtype", None), "kind", "") == "U":
        yield from value.reshape(-1).tolist()


def masked(message: str, batch: Batch | None) -> str:
    """Less the batch's words, anything in quotes, and numbers other than small ones and versions."""
    text = " ".join(message.split())[: 4 * MAX_TEXT]
    if batch is not None:
        names = batch.samples.names(batch.rows) if hasattr(batch, "samples") else []
        given = {word for own in texts_in([batch, names]) for word in _WORD.findall(own.casefold())}

        def word(found: re.Match[str]) -> str:
            plain = re.fullmatch(r"\D+\d{0,2}|\d{1,2}|\d+\.\d+\.\d+", found[0])
            return found[0] if plain and found[0].casefold() not in given else "…"

        text = _WORD.sub(word, re.sub(r"(?<!\w)'[^']*'|\"[^\"]*\"", "…", text))
        text = re.sub(r"…([\s,;-]*…)+", "…", text)
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"


def raised(cause: BaseException, batch: Batch | None) -> str:
    frames = [frame for frame in traceback.extract_tb(cause.__traceback__) if frame.filename.startswith("/")]
    own = [
        frame
        for frame in frames
        if "-packages/" not in frame.filename and "/lib/python" not in frame.filename
    ]
    where = "".join(f" at {Path(frame.filename).name}:{frame.lineno}" for frame in (own or frames)[-1:])
    return f"{type(cause).__name__}{where}: {masked(str(cause), batch)}".removesuffix(": ")


class Heard:
    """The warnings of Python and of `logging`. Those from before the first sample are kept whole."""

    def __init__(self) -> None:
        self.warnings: dict[str, None] = {}
        self.batch: Batch | None = None
        self._places: set[Any] = set()

    def _note(self, place: Any, kind: str, message: str) -> None:
        if len(self.warnings) < MAX_WARNINGS and place not in self._places:
            self._places.add(place)
            self.warnings[f"{kind}: {masked(message, self.batch)}"] = None

    def from_process(self, said: str) -> None:
        for line in _WARNING.findall(said):
            kind, _, message = line.partition(":")
            self._note(line[:40], masked(kind, self.batch), message)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        show, make = warnings.showwarning, logging.getLogRecordFactory()

        def shown(message: Any, category: Any, filename: str, lineno: int, *rest: Any, **more: Any) -> None:
            self._note((filename, lineno, category), category.__name__, str(message))
            show(message, category, filename, lineno, *rest, **more)

        def made(*args: Any, **kwargs: Any) -> logging.LogRecord:
            record = make(*args, **kwargs)
            if (record.levelno or 0) >= logging.WARNING:
                with contextlib.suppress(TypeError, ValueError):
                    self._note((record.pathname, record.lineno), record.name, record.getMessage())
            return record

        warnings.showwarning = shown
        logging.setLogRecordFactory(made)
        try:
            yield
        finally:
            warnings.showwarning = show
            logging.setLogRecordFactory(make)
