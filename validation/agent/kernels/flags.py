"""Sets torch's precision flags for one case, reads them back, and restores them."""

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Iterator
from typing import Any

import torch

_REDUCED = ("allow_fp16_reduced_precision_reduction", "allow_bf16_reduced_precision_reduction")


@functools.cache
def _switches(tf32: bool) -> list[tuple[Any, str, Any]]:
    backends = torch.backends
    matmul = backends.cuda.matmul
    switches: list[tuple[Any, str, Any]] = [
        (backends.cudnn, "allow_tf32", tf32),
        (backends.cudnn, "benchmark", False),
        *((matmul, name, False) for name in (*_REDUCED, "allow_fp16_accumulation")),
    ]
    if hasattr(backends.cudnn, "conv"):  # from torch 2.9 the older flags must agree with these
        switches += [(x, "fp32_precision", "tf32" if tf32 else "ieee") for x in (matmul, backends.cudnn.conv)]
        switches += [(backends.cudnn.rnn, "fp32_precision", "tf32" if tf32 else "ieee")]
        onednn = backends.mkldnn
        switches += [(x, "fp32_precision", "ieee") for x in (onednn.matmul, onednn.conv, onednn.rnn)]
    return switches


def read_flag(owner: Any, name: str) -> Any:
    """None where this release lacks the flag, or refuses to read it after a mix of old and new ones."""
    try:
        return getattr(owner, name)
    except (AttributeError, AssertionError, RuntimeError):
        return None


def _setting(owner: Any, name: str) -> Any:
    """A reduction's flag reads as one truth value, and setting that alone would switch split-K on."""
    value = read_flag(owner, name)
    return (value, False) if name in _REDUCED and read_flag(owner, f"{name}_split_k") is False else value


@contextlib.contextmanager
def precision_flags(precision: str) -> Iterator[list[str]]:
    """Yields the relaxations that torch reports as in force."""
    switches = _switches(precision == "tf32")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        before = [_setting(owner, name) for owner, name, _ in switches]
        try:
            matmul = torch.get_float32_matmul_precision()
        except RuntimeError:
            matmul = "highest"
        try:
            torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
            for (owner, name, value), was in zip(switches, before):
                if was is not None or name == "allow_tf32":
                    setattr(owner, name, value)
            yield _in_force()
        finally:
            torch.set_float32_matmul_precision(matmul)
            for (owner, name, _), was in zip(switches, before):
                if was is not None:
                    setattr(owner, name, was)


def _in_force() -> list[str]:
    matmul = torch.backends.cuda.matmul
    flags = {
        "matmul_tf32": matmul.allow_tf32,
        "conv_tf32": torch.backends.cudnn.allow_tf32,
        "narrow_sums": any(read_flag(matmul, name) for name in (*_REDUCED, "allow_fp16_accumulation")),
    }
    return [name for name, on in flags.items() if on]
