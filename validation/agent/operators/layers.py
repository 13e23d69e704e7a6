"""Names the layer that makes a call, from Python's stack: a hook could switch a fused path off."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import torch

from ..watching.hooks import in_site
from .calls import Call, storage_of
from .operands import is_plain


def in_backward() -> bool:
    return bool(torch._C._current_graph_task_id() != -1)


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def _is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    library = in_site(file) or "/lib/python" in file
    ours = str(frame.f_globals.get("__name__")).startswith(__name__.partition(".")[0])
    return file.endswith(".py") and not library and not ours


class LayerNames:
    def __init__(self) -> None:
        self._models: dict[int, tuple[Any, dict[int, str]]] = {}  # each with its modules' names, by id
        self._of_nodes: dict[int, str] = {}  # by autograd's number for a forward call

    def _on_stack(self) -> str:
        owners = (frame.f_locals.get("self") for frame in _frames() if "self" in frame.f_code.co_varnames[:1])
        modules = [owner for owner in owners if isinstance(owner, torch.nn.Module)]
        if not modules:
            return ""
        inner, model = modules[0], modules[-1]
        if id(model) not in self._models:
            self._models[id(model)] = model, {id(own): name for name, own in model.named_modules()}
        name = self._models[id(model)][1].get(id(inner))
        return f"{name} ({type(inner).__name__})" if name else type(inner).__name__

    def note(self, call: Call) -> None:
        """A gradient is computed with no layer on the stack, so that of its forward call is kept."""
        numbered = getattr(torch.autograd, "_get_sequence_nr", None)
        if numbered and torch.is_grad_enabled() and any(tensor.requires_grad for tensor in call.tensors):
            self._of_nodes.setdefault(numbered() - 1, self._on_stack())

    def _of_parameter(self, call: Call) -> str:
        storages = {storage_of(tensor) for tensor in call.tensors if is_plain(tensor)}
        for model, _ in self._models.values():
            for name, parameter in model.named_parameters():
                tensors = [own for own in (parameter, parameter.grad) if own is not None and is_plain(own)]
                if storages.intersection(map(storage_of, tensors)):
                    return f"the update of {name}"
        return ""

    def of(self, call: Call) -> str:
        """The layer, the parameter, or else the line of the user's code."""
        with contextlib.suppress(AttributeError):
            if layer := in_backward() and self._of_nodes.get(
                torch._C._current_autograd_node()._sequence_nr()
            ):
                return f"the gradient of {layer}"
        lines = (f"{Path(own.f_code.co_filename).name}:{own.f_lineno}" for own in _frames() if _is_users(own))
        return self._on_stack() or self._of_parameter(call) or next(lines, "no layer")
