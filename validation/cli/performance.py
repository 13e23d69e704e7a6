"""Commands for performance."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
