"""Keeps idle threads and the garbage collector from slowing thousands of small calls.

No number of threads under test is changed.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import gc
import importlib
import os
from pathlib import Path

import numpy as np

_SETTERS = ("scipy_openblas_set_num_threads64_", "openblas_set_num_threads64_")
_BRIEF_SPINNING = {"GOMP_SPINCOUNT": "1000", "KMP_BLOCKTIME": "0"}


def import_torch() -> None:
    """Idle OpenMP workers spin for milliseconds, so thousands of small calls crawl on a busy machine."""
    chosen = os.environ.keys() & {"OMP_WAIT_POLICY", *_BRIEF_SPINNING}
    settings = {} if chosen else _BRIEF_SPINNING
    os.environ.update(settings)
    try:
        importlib.import_module("torch").get_num_threads()  # LLVM's OpenMP starts at its first use
    finally:
        for name in settings:
            del os.environ[name]


@functools.cache
def quiet_reference() -> None:
    """Idle OpenBLAS threads spin against torch's, which can double a run.

    Only the copy that NumPy's wheel keeps to itself is touched: a shared BLAS is under test.
    """
    for path in (Path(np.__file__).parents[1] / "numpy.libs").glob("lib*openblas*"):
        for name in _SETTERS:
            with contextlib.suppress(OSError, AttributeError):
                getattr(ctypes.CDLL(str(path)), name)(1)


gc.set_threshold(100_000)  # each full search walks the million objects of torch
import_torch()  # OpenMP reads its settings as it loads
