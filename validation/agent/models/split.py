"""Which operators a model ran on which device, seen at torch's dispatcher."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from ..devices import identity
from .placement import HEAVY, PlacementTally

COPIES = ("_to_copy", "copy_", "to", "_copy_from", "_copy_from_and_resize")
NO_ARITHMETIC = re.compile(
    r"(new_)?(empty|zeros|ones|full)|lift_fresh|detach|clone|_unsafe_view|_?pin_memory"
)
# Host work that torch cannot see: data left the device and came back, or changed after it left.
ROUND_TRIP, OUTSIDE_TORCH = "round_trip", "outside_torch"


def tensors(value: Any) -> list[Any]:
    return [leaf for leaf in tree_flatten(value)[0] if isinstance(leaf, torch.Tensor)]


def uncompiled() -> Any:
    """Compiled kernels bypass the dispatcher and hooks, so a compiled model is watched running uncompiled."""
    stance = getattr(sys.modules.get("torch._dynamo"), "set_stance", None)
    return stance("force_eager") if stance else contextlib.nullcontext()


def _is_data(tensor: Any) -> bool:
    """Sound models keep lengths, shapes and single numbers on the host."""
    return bool(
        (tensor.is_floating_point() or tensor.is_complex() or tensor.is_quantized) and tensor.numel() > 1
    )


def _on_host(tensor: Any) -> bool:
    return bool(tensor.device.type == "cpu")


class DeviceSplit(PlacementTally):
    def __init__(self) -> None:
        super().__init__()
        self.precisions: set[Any] = set()  # of the heavy operators' results
        self._held: set[str] = set()  # the devices that held the outputs
        self._host_read = False  # the host has seen any tensor of a device, tokens and pixels included
        self._left = False  # data has gone from a device to the host
        self._on_host: list[Any] = []  # what torch made on the host since the device last computed

    def _note(self, operator: Any, given: list[Any], made: list[Any]) -> None:
        name = str(getattr(operator, "__name__", operator)).split(".")[0]
        if not made:
            return
        if name in COPIES:
            self._copied(given[1] if name == "copy_" and len(given) > 1 else given[0], made[0])
        elif name == "lift_fresh" and not _on_host(made[0]):  # torch.tensor() hides its copy
            self._arrived(made[0])
        elif getattr(operator, "is_view", False) or NO_ARITHMETIC.match(name):
            return
        elif device := next((t.device for t in (*made, *given) if not _on_host(t)), None):
            self.count(str(device), name)
            self._on_host = []
        elif HEAVY.search(name) or any(map(_is_data, (*given, *made))):
            self.count("cpu", name)
        else:
            self.bookkeeping[name] += 1
        if HEAVY.search(name):
            self.precisions.add(made[0].dtype)
        if _on_host(made[0]):
            self._on_host = [*self._on_host[-15:], made[0]]

    def _copied(self, source: Any, copy: Any) -> None:
        if _on_host(source) and not _on_host(copy):
            self._arrived(copy)
        elif _on_host(copy) and not _on_host(source):
            self._host_read |= source.numel() > 1
            self._left |= _is_data(source)

    def _arrived(self, tensor: Any) -> None:
        if self._left and _is_data(tensor):
            self.count("cpu", ROUND_TRIP)
            self._left = False

    def watch(self, work: Callable[[], Any]) -> Any:
        def dispatch(_: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = operator(*args, **(kwargs or {}))
            self._note(operator, tensors((args, kwargs)), tensors(result))
            return result

        # Set after the class exists, or torch would import its compiler, which takes seconds.
        mode: Any = type("Watch", (TorchDispatchMode,), {})
        compiler = sys.modules.get("torch._dynamo")
        mode.__torch_dispatch__ = compiler.disable(dispatch) if compiler else dispatch
        self._left, self._on_host = False, []
        with uncompiled(), mode():
            return work()

    def returned(self, output: Any) -> None:
        if isinstance(output, torch.Tensor) and not _on_host(output):
            self._held.add(str(output.device))
        elif not any(_same(output, tensor) for tensor in self._on_host):
            self.count("cpu", OUTSIDE_TORCH)

    def ran_on(self, allowed: Sequence[str] = ()) -> list[dict[str, Any]]:
        """Every device that computed. The host counts unless it only prepared or finished the data."""
        places = set(self.operators) - {"cpu"}
        round_trip = ROUND_TRIP in self.operators.get("cpu", ()) and ROUND_TRIP not in allowed
        computed = any(map(self.heavy_on, places)) or (self._held and not self._host_read)
        if self.heavy_on("cpu", allowed) or round_trip or not computed:
            places.add("cpu")
        return [identity(torch.device(place)) for place in sorted(places | self._held)]


def _same(output: Any, tensor: Any) -> bool:
    values = (
        output.detach().double().numpy() if isinstance(output, torch.Tensor) else np.asarray(output, float)
    )
    if tensor.is_quantized or values.size != tensor.numel():
        return False
    return np.array_equal(values.ravel(), tensor.detach().double().numpy().ravel(), equal_nan=True)
