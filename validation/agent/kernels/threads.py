"""Keeps idle threads from spinning against busy ones. No number of threads under test is changed."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import importlib
import os
from pathlib import Path

import numpy as np

_SETTERS = ("scipy_openblas_set_num_threads64_", "openblas_set_num_threads64_")


def import_torch() -> None:
    """Idle OpenMP workers spin for milliseconds, so thousands of small calls crawl on a busy machine."""
    chosen = os.environ.keys() & {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"}
    if not chosen:
        os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        importlib.import_module("torch")
    finally:
        if not chosen:
            del os.environ["GOMP_SPINCOUNT"]


@functools.cache
def quiet_reference() -> None:
    """Idle OpenBLAS threads spin against torch's, which can double a run.

    Only the copy that NumPy's wheel keeps to itself is touched: a shared BLAS is under test.
    """
    for path in (Path(np.__file__).parents[1] / "numpy.libs").glob("lib*openblas*"):
        for name in _SETTERS:
            with contextlib.suppress(OSError, AttributeError):
                getattr(ctypes.CDLL(str(path)), name)(1)


import_torch()  # OpenMP reads its settings as it loads
