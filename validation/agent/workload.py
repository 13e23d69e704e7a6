"""Loads a user's code and data from frozen inputs."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import inspect
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .context import Context, NotMeasuredError


def needs(module: str) -> Any:
    """A library that only some tests use, and that the target must bring."""
    package = module.partition(".")[0]
    if importlib.util.find_spec(package) is None:
        raise NotMeasuredError(f"The target lacks {package}. Name an interpreter that has it.")
    return importlib.import_module(module)


def call_entry(context: Context, entry: dict[str, Any]) -> Any:
    """Call an entry point. Of the user's code, only what the protocol froze can be imported."""
    return bound_entry(context, entry)()


def bound_entry(context: Context, entry: dict[str, Any]) -> functools.partial[Any]:
    folder = Path(tempfile.mkdtemp(dir=context.scratch))
    paths = [context.file(name) for name in entry["code"]]
    for path in paths:
        (folder / path.name).symlink_to(path.absolute())
    sys.path.insert(0, str(folder))
    name = paths[0].stem if paths[0].stem not in sys.modules else f"_workload_{paths[0].stem}"
    spec: Any = importlib.util.spec_from_file_location(name, folder / paths[0].name)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except ModuleNotFoundError as cause:
        if cause.name in ("torch", "numpy"):
            raise
        raise NotMeasuredError(
            f"{entry['code'][0]} cannot import {cause.name}. If it is yours, list it under `code`."
        ) from cause
    function = getattr(module, entry["function"], None)
    if not callable(function):
        raise NotMeasuredError(f"{entry['code'][0]} has no function '{entry['function']}'. Correct `entry`.")
    arguments = {key: context.file(file) for key, file in entry["files"].items()}
    if "device" in inspect.signature(function).parameters:
        arguments["device"] = context.device  # type: ignore[assignment]
    return functools.partial(function, **arguments, **entry["options"])


def load_model(context: Context, entry: dict[str, Any]) -> Any:
    """The callable that an entry point returns. A module is moved to the device and set to evaluate."""
    import torch

    model = call_entry(context, entry)
    if not callable(model):
        raise NotMeasuredError(f"{entry['function']}() returned {type(model).__name__}. Return the model.")
    return model.to(context.device).eval() if isinstance(model, torch.nn.Module) else model


@contextlib.contextmanager
def _npz(context: Context, name: str) -> Iterator[Any]:
    import numpy as np

    path = context.file(name)
    try:
        with np.load(path, allow_pickle=False) as file:
            yield file
    except (NotMeasuredError, MemoryError):
        raise
    except Exception as cause:
        raise NotMeasuredError(
            f"{name} is not an .npz file of plain arrays. Write it with numpy.savez; no pickle is loaded."
        ) from cause


def array_names(context: Context, name: str) -> list[str]:
    with _npz(context, name) as file:
        return list(file)


def load_arrays(context: Context, name: str, *wanted: str) -> list[Any]:
    """Arrays of an .npz file. Nothing is ever unpickled."""
    with _npz(context, name) as file:
        if missing := [key for key in wanted if key not in file.files]:
            raise NotMeasuredError(f"{name} has no array '{missing[0]}'; it has {', '.join(file)}.")
        return [file[key] for key in wanted]
