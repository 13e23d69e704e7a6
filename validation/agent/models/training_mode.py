"""A model in training mode drops values at random, and normalises by the batch. Nothing here changes that."""

from __future__ import annotations

import contextlib
import gc
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ...portable.errors import FaultError
from .source_base import is_module


def _acts_on_mode(module: Any) -> bool:
    """A linear layer is the same in either mode, and so is dropout of nothing."""
    if not getattr(module, "training", False):
        return False
    kinds = " ".join(
        [getattr(module, "original_name", ""), *(kind.__name__ for kind in type(module).__mro__)]
    )
    forward = None if "Script" in kinds else getattr(type(module), "forward", None)
    if forward and not str(getattr(forward, "__module__", "")).startswith("torch."):
        names = getattr(getattr(inspect.unwrap(forward), "__code__", None), "co_names", ())
        if "training" in names:
            return True
    if re.search("Dropout|RNNBase|MultiheadAttention", kinds):
        return bool(getattr(module, "p", getattr(module, "dropout", 1)))
    if re.search("BatchNorm|InstanceNorm", kinds):
        return bool(getattr(module, "track_running_stats", True))
    return "RReLU" in kinds


def _refuse_any(modules: Iterable[tuple[str, Any]]) -> None:
    for name, module in modules:
        if _acts_on_mode(module):
            layer = f"its layer {name} ({type(module).__name__})" if name else f"its {type(module).__name__}"
            raise FaultError(
                f"The model was left in training mode, in which {layer} gives other answers than in use. "
                "Call .eval() on it where it is loaded."
            )


def refuse(model: Any) -> None:
    if is_module(model):
        _refuse_any(model.named_modules())


def refuse_in_call(call: Callable[[], Any]) -> None:
    """A function hides its modules. If any module is in training mode, a call shows whether it is used."""
    torch = sys.modules.get("torch")
    if torch is None:
        return
    if any(issubclass(type(thing), torch.nn.Module) and _acts_on_mode(thing) for thing in gc.get_objects()):
        from .split import uncompiled

        used: list[tuple[str, Any]] = []
        hook = torch.nn.modules.module.register_module_forward_pre_hook(lambda own, _: used.append(("", own)))
        with hook, uncompiled(), contextlib.suppress(Exception):  # which the real call raises again
            call()
        _refuse_any(used)
