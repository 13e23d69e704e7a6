"""Calls a user's code where it lies. Of the modules beside it, it may import only frozen ones."""

from __future__ import annotations

import functools
import importlib.util
import inspect
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ..portable.errors import NotMeasuredError
from .context import Context
from .watching.hooks import in_site

FINDERS, PATH = list(sys.meta_path), list(sys.path)  # before any user's folder joins them
_STACK = [os.path.realpath(folder) for folder in PATH if folder]


def needs(module: str) -> Any:
    """A library that only some tests use, and that the target must bring."""
    package = module.partition(".")[0]
    if importlib.util.find_spec(package) is None:
        raise NotMeasuredError(f"The target lacks {package}. Name an interpreter that has it.")
    return importlib.import_module(module)


def call_entry(context: Context, entry: dict[str, Any]) -> Any:
    return bound_entry(context, entry)()


def _imported(context: Context, path: Path, others: list[Path]) -> ModuleType:
    root, names = path.parent, [path.stem]
    while context.holds(str(root / "__init__.py")) and (root / "__init__.py").is_file():
        root, names = root.parent, [root.name, *names]
    folders = list(dict.fromkeys([root, path.parent, *(other.parent for other in others)]))
    sys.path[:0] = map(str, folders)
    context.code_folders += folders
    if len(names) > 1:
        return importlib.import_module(".".join(names).removesuffix(".__init__"))
    name = path.stem if path.stem not in sys.modules else f"_workload_{path.stem}"
    spec: Any = importlib.util.spec_from_file_location(name, path)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled here: cached bytecode may be older than the source that was hashed.
    exec(spec.loader.source_to_code(path.read_bytes(), str(path)), module.__dict__)
    return module


def bound_entry(context: Context, entry: dict[str, Any]) -> functools.partial[Any]:
    context.unwatch(entry.get("unwatched", ()))
    first, *others = [context.file(name) for name in entry["code"]]
    try:
        module = _imported(context, first, others)
    except ModuleNotFoundError as cause:
        raise NotMeasuredError(
            f"{first.name} cannot import {cause.name}. Name an interpreter that has it or, "
            "if it is yours, list it under `code`."
        ) from cause
    function = getattr(module, entry["function"], None)
    if not callable(function):
        raise NotMeasuredError(f"{entry['code'][0]} has no function '{entry['function']}'. Correct `entry`.")
    arguments = {key: context.file(file) for key, file in entry["files"].items()}
    if "device" in inspect.signature(function).parameters:
        arguments["device"] = context.device  # type: ignore[assignment]
    try:
        inspect.signature(function).bind(**arguments, **entry["options"])
    except TypeError as cause:
        raise NotMeasuredError(
            f"{entry['function']}() cannot be called: {cause}. It gets only `device`, `files` and `options`. "
            "A function of a batch is what it must return."
        ) from None
    return functools.partial(function, **arguments, **entry["options"])


def is_own(file: str, folders: list[Path]) -> bool:
    """Whether a module is the user's, and not one that the interpreter finds by itself."""
    return not in_site(file) and _lies_outside_stack(file, frozenset(folders))


@functools.cache  # it is asked of every module after every step, and tracing slows each look at a path
def _lies_outside_stack(file: str, folders: frozenset[Path]) -> bool:
    return not f"{os.path.realpath(file)}/".startswith(_stack_without(folders))


@functools.cache
def _stack_without(folders: frozenset[Path]) -> tuple[str, ...]:
    own = [folder.resolve() for folder in folders]
    return tuple(f"{folder}/" for folder in _STACK if not any(each.is_relative_to(folder) for each in own))


def own_modules(context: Context) -> list[str]:
    files = (
        vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType
    )
    paths = {os.path.normpath(file) for file in files if isinstance(file, str) and file.startswith("/")}
    return sorted(file for file in paths if is_own(file, context.code_folders) and Path(file).is_file())


def refuse_unfrozen(context: Context) -> None:
    for file in own_modules(context) if context.code_folders else ():
        beside = any(Path(file).is_relative_to(folder) for folder in context.code_folders)
        made_now = context.origin(file).startswith(str(context.scratch))
        if beside and not made_now and not context.holds(file):
            raise NotMeasuredError(
                f"The workload imports {Path(file).name}, which is not frozen. "
                "List it under `uses` of its model, or under `code`."
            )
