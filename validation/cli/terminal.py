"""Progress on standard error: a live bar on a terminal, plain lines elsewhere."""

import sys
import time
from datetime import timedelta
from typing import Any

from validation.schema.progress import Progress

LINE_EVERY_S = 15


def printable(text: str) -> str:
    """With its control characters made visible."""
    return "".join(c if c.isprintable() or c == "\n" else c.encode("unicode_escape").decode() for c in text)


class Terminal(Progress):
    def __init__(self) -> None:
        self._bar: Any = None
        self._line, self._quiet_until, self._told = False, 0.0, ""
        self._done, self._total, self._started, self._counted = 0, 0, 0.0, 0.0
        self._process, self._reached, self._asides = (0, 1), 0.0, set[str]()

    def stage(self, text: str, total: int | None = None) -> None:
        self.end()
        self._done, self._total, self._process, self._reached = 0, total or 0, (0, 1), 0.0
        self._started = self._counted = time.monotonic()
        if total and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            label = progress.TextColumn("{task.description}", markup=False)
            columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            self._bar = progress.Progress(
                label,
                *columns,
                progress.TextColumn("{task.fields[left]}"),
                console=Console(stderr=True),
                redirect_stdout=False,
                refresh_per_second=2,  # it may share the processors with a timed window
            )
            self._bar.add_task(text, total=total, left="")
            self._bar.start()
        else:
            print(text + (f" ({total} to measure)" if total else ""), file=sys.stderr)

    def advance(self) -> None:
        self._done, self._process = self._done + 1, (0, 1)
        self.within(0)

    def process(self, number: int, count: int) -> None:
        self._process = number, count

    def within(self, share: float) -> None:
        number, count = self._process
        now, reached = time.monotonic(), self._done + (number + min(max(share, 0), 1)) / count
        self._reached = reached = min(max(self._reached, reached), self._total)
        if not reached:
            return
        seconds = round((now - self._started) * (self._total - reached) / reached)
        # The first hundredth is mostly start-up, and foretells nothing.
        can_tell = self._total / 100 <= reached < self._total
        left = f"about {timedelta(seconds=seconds)} left" if can_tell else ""
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=reached, left=left)
        elif left and now >= self._counted + LINE_EVERY_S:
            print(f"  {reached / self._total:.0%}, {left}", file=sys.stderr)
            self._counted = now

    def aside(self, text: str) -> None:
        if text not in self._asides:
            self._asides.add(text)
            print(printable(text), file=sys.stderr)

    def update(self, text: str) -> None:
        if text == self._told:
            return
        if sys.stderr.isatty():
            print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
            self._line, self._told = True, text
        elif time.monotonic() >= self._quiet_until:  # a log wants a line now and then, not each change
            print(text, file=sys.stderr)
            self._quiet_until, self._told = time.monotonic() + 2, text

    def warn(self, text: str) -> None:
        print(f"Warning: {printable(text)}", file=sys.stderr)

    def end(self) -> None:
        if self._line:
            print(file=sys.stderr)
            self._line = False
        if self._bar:
            self._bar.stop()
            self._bar = None
