"""Names what a line calls, and whose it is."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from dataclasses import dataclass
from typing import Any

from ..models.source_base import is_module
from ..remarks import kind as name_of_class
from ..watching.hooks import in_site
from .sites import TRACER

_STALE_MEMORY = ("empty", "empty_like", "new_empty")


@dataclass(frozen=True)
class Callee:
    name: str = ""  # such as pandas.Series.std
    module: str = ""
    is_traced: bool = False  # the user's own function or a torch module, whose inside is seen
    gives_stale_memory: bool = False


def identity(function: Any) -> Any:
    """Equal for the calls of one function, whatever object it is bound to."""
    if isinstance(function, (types.FunctionType, types.MethodType)):
        return getattr(function, "__code__", None)
    if isinstance(function, types.BuiltinFunctionType):
        return function.__name__
    return function if isinstance(function, type) else type(function)


def _is_rewritten(function: Any) -> bool:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return TRACER in getattr(code, "co_names", ())


def _module_holding(function: Any, name: str) -> str:
    """Some native functions, such as OpenCV's, do not say where they are from."""
    for module_name, module in list(sys.modules.items()):
        is_public = "." not in module_name and in_site(str(getattr(module, "__file__", "")))
        if is_public and vars(module).get(name) is function:
            return module_name
    return ""


def _named(function: Any) -> tuple[str, str]:
    """Its module, and its name within that."""
    if isinstance(function, type):
        return function.__module__, name_of_class(function)
    if not (inspect.isroutine(function) or hasattr(function, "__wrapped__") or hasattr(function, "nin")):
        return type(function).__module__, name_of_class(type(function))
    name, owner = function.__name__, getattr(function, "__self__", None)
    if owner is None or isinstance(owner, types.ModuleType) or type(owner).__name__ == "PyCapsule":
        return getattr(function, "__module__", None) or _module_holding(function, name), name
    owner_class = owner if isinstance(owner, type) else type(owner)
    return owner_class.__module__, f"{name_of_class(owner_class)}.{name}"


def describe(function: Any) -> Callee:
    while isinstance(function, functools.partial):
        function = function.func
    if function is None:
        return Callee()
    try:
        module, name = _named(function)
        is_traced = is_module(function) or _is_rewritten(function) or _is_rewritten(type(function).__call__)
    except Exception:  # a proxy may refuse any question
        return Callee()
    package = module.partition(".")[0]
    shown = name if package in ("", "builtins") else f"{package.lstrip('_')}.{name}"
    return Callee(shown, package, is_traced, name.rpartition(".")[2] in _STALE_MEMORY)
