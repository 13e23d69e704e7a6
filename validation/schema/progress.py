"""How a use case tells what it is doing. This base class stays silent."""

from collections.abc import Callable


class Progress:
    def stage(self, text: str, total: int | None = None) -> None:
        """A new stage, of `total` steps if that is known."""

    def advance(self) -> None:
        """One more step of the stage is done."""

    def within(self, share: float) -> None:
        """That share of the present step's process is done."""

    def process(self, number: int, count: int) -> None:
        """The present step takes `count` processes, of which this one starts. It counts from 0."""

    def aside(self, text: str) -> None:
        """For the person at the terminal only. It may name or quote samples, and is never recorded."""

    def update(self, text: str) -> None:
        """How things stand now, in place of what was last said so. It may be said again and again."""

    def warn(self, text: str) -> None:
        """Something that the user must hear, though the work goes on."""


class Asides(Progress):
    """For work that runs beside other work: it passes on only what a workload says."""

    def __init__(self, hear: Callable[[str], None]) -> None:
        self._hear = hear

    def aside(self, text: str) -> None:
        self._hear(text)
