"""Errors that the command line prints without a traceback. Each message names a remedy."""

import difflib
from typing import Any


class QualifyError(Exception):
    exit_status = 2


class InputError(QualifyError):
    """A file, argument or passphrase is wrong."""


class RefusedError(QualifyError):
    """The rules of the records forbid the action."""


class DamagedError(QualifyError):
    """The records cannot be relied on."""

    exit_status = 1


class WaitingError(QualifyError):
    """A person must act first."""

    exit_status = 3


class UnreachableError(QualifyError):
    """The target gave no usable answer."""

    exit_status = 3


def suggest(typed: str, known: Any) -> str:
    """'Did you mean …?' for the nearest of `known`, or nothing."""
    by_case = {str(name).lower(): name for name in known}
    near = difflib.get_close_matches(typed.lower(), sorted(by_case), n=1)
    return f"Did you mean '{by_case[near[0]]}'?" if near else ""
