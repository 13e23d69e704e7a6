"""A program from torch.export. No pickle's code is run."""

from __future__ import annotations

import contextlib
import importlib
import pickle
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from ...portable.errors import NotMeasuredError
from .. import remarks
from ..context import Context
from .data import Batch, size_of
from .source_base import GraphModel, PythonModel, as_arrays

# Members of an exported archive that torch would unpickle unrestricted, or load as a library.
UNSAFE_MEMBER = re.compile(r"custom_obj_|opaque_obj_|aotinductor/|\.so$")


@contextlib.contextmanager
def _tensors_only(name: str) -> Iterator[None]:
    """torch.export.load retries without `weights_only` when a file holds more than tensors."""
    original = torch.load

    def restricted(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **{**kwargs, "weights_only": True})

    torch.load = restricted
    try:
        yield
    except Exception as cause:
        pickled = isinstance(cause, pickle.UnpicklingError)
        said = "it holds pickled objects" if pickled else remarks.raised(cause).rstrip(".")
        raise NotMeasuredError(
            f"Cannot load {name}: {said}. Export it again with plain tensors, or use an entry point."
        ) from cause
    finally:
        torch.load = original


def _program(context: Context, name: str) -> Any:
    path = context.file(name)
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < (2, 6):
        raise NotMeasuredError("Loading an exported program safely needs torch 2.6. Use an entry point.")
    if not zipfile.is_zipfile(path):
        raise NotMeasuredError(f"{name} is not an exported program. Write it with torch.export.save.")
    with zipfile.ZipFile(path) as archive:
        if unsafe := [member for member in archive.namelist() if UNSAFE_MEMBER.search(member)]:
            raise NotMeasuredError(f"{name} holds pickled objects or code ({unsafe[0]}). Use an entry point.")
    with _tensors_only(name), path.open("rb") as file:
        program = torch.export.load(file)
    passes = importlib.import_module("torch.export.passes")
    return passes.move_to_device_pass(program, context.device)


class ExportedModel(GraphModel, PythonModel):
    def __init__(self, context: Context, name: str, allow_on_cpu: Sequence[str]) -> None:
        program = _program(context, name)
        super().__init__(program.module(), context.device, allow_on_cpu)
        self.names = list(program.graph_signature.user_inputs)
        first = next(node.meta["val"] for node in program.graph.nodes if node.name == self.names[0])
        self.fixed_size = first.shape[0] if first.ndim and isinstance(first.shape[0], int) else None
        self.dtype = self.dtype or (first.dtype if first.is_floating_point() else None)
        self.takes_floats = first.is_floating_point()

    def forward(self, batch: Batch) -> Any:
        arrays, count = as_arrays(batch, self.names), size_of(batch)
        if self.fixed_size not in (None, count):  # it is only watched; `result` fills and cuts its batches
            rows = [min(row, count - 1) for row in range(self.fixed_size or 0)]
            arrays = {name: array[rows] for name, array in arrays.items()}
        if self.takes_floats and len(arrays) == 1:  # a table may spell its floats as whole numbers
            arrays = {
                name: array if array.dtype.kind == "f" else array * 1.0 for name, array in arrays.items()
            }
        return super().forward(arrays)

    def run(self, arrays: dict[str, Any]) -> Any:
        return PythonModel.result(self, arrays)
