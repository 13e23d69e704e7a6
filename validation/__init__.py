"""Qualify an AI compute stack. These names and the `qualify` command are public; the modules are not."""

from typing import TYPE_CHECKING

from validation.version import __version__

if TYPE_CHECKING:
    from validation.api import (
        Change,
        Outcome,
        QualifyError,
        Remark,
        Result,
        Status,
        Verification,
        check,
        inventory,
        status,
        verify,
    )
else:  # hidden from type checkers, so that they still report a misspelt name

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'validation' has no attribute '{name}'")
        from validation import api

        return getattr(api, name)

    def __dir__():
        return __all__


__all__ = [
    "Change",
    "Outcome",
    "QualifyError",
    "Remark",
    "Result",
    "Status",
    "Verification",
    "__version__",
    "check",
    "inventory",
    "status",
    "verify",
]
