"""Runs a command of the form `python script.py …` in the agent's process, where it can be traced."""

from __future__ import annotations

import gc
import re
import sys
import types
from importlib.machinery import SourceFileLoader
from pathlib import Path

from ..context import Context
from ..models.command import CommandError, CommandSource
from .tracer import Tracer, operands_of

# Calls that write for people, and not to the command's output.
_MESSAGE = re.compile(r"print$|(logging|warnings|loguru|tqdm)\.")


class TracedScript(CommandSource):
    def __init__(self, context: Context, words: list[str], tracer: Tracer) -> None:
        super().__init__(context, words)
        self.tracer, self.script = tracer, str(Path(words[1]).absolute())
        sys.path.insert(0, str(Path(self.script).resolve().parent))
        self.code = SourceFileLoader("__main__", self.script).get_code("__main__")

    def _run(self, source: Path, output: Path) -> None:
        sys.argv = self.filled(source, output)[1:]
        main = types.ModuleType("__main__")
        main.__file__ = self.script
        agent, sys.modules["__main__"] = sys.modules["__main__"], main  # where pickle finds its classes
        try:
            exec(self.code or "", vars(main))
        except SystemExit as ending:
            if ending.code:
                raise CommandError("The script exited with an error.") from None
        finally:
            sys.modules["__main__"] = agent
            self.tracer.caught(0, len(self.tracer.table.sites))
        vars(main).clear()
        gc.collect()  # which closes the files that it left open
        # Its output leaves through a file, so any call whose result is dropped may have written it.
        for place in self.tracer.places:
            if place.site.is_dropped and place.own and not _MESSAGE.match(place.own.callee.name):
                self.tracer.current.place.sources.update(operands_of(place))
