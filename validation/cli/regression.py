"""Commands for regression."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
