"""Keeps the reference's threads out of torch's way."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from pathlib import Path

import numpy as np

_SETTERS = ("scipy_openblas_set_num_threads64_", "openblas_set_num_threads64_")


@functools.cache
def one_thread() -> None:
    """Idle OpenBLAS threads spin against torch's, which can double a run.

    Only the copy that NumPy's wheel keeps to itself is touched: a shared BLAS is under test.
    """
    for path in (Path(np.__file__).parents[1] / "numpy.libs").glob("lib*openblas*"):
        for name in _SETTERS:
            with contextlib.suppress(OSError, AttributeError):
                getattr(ctypes.CDLL(str(path)), name)(1)
