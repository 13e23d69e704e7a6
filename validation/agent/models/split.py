"""Which operators a model ran on which device, seen at torch's dispatcher."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from ..devices import identity

# The operators that carry a model's arithmetic, under every name that back ends give them.
HEAVY = re.compile(
    r"mm(_|$)|matmul|linear(?<!bilinear)|conv(?!ert)|attention|rnn|lstm|gru|mv$|dot$|einsum|embedding"
)
COPIES = ("_to_copy", "copy_", "to", "_copy_from", "_copy_from_and_resize")
NO_ARITHMETIC = re.compile(
    r"(new_)?(empty|zeros|ones|full)|lift_fresh|detach|clone|_unsafe_view|_?pin_memory|is_"
)


def tensors(value: Any) -> list[Any]:
    return [leaf for leaf in tree_flatten(value)[0] if isinstance(leaf, torch.Tensor)]


def _is_data(tensor: Any) -> bool:
    """Sound models keep lengths, shapes and single numbers on the host."""
    return bool(tensor.is_floating_point() and tensor.numel() > 1)


class Split:
    def __init__(self) -> None:
        self.operators: dict[str, Counter[str]] = {}
        self._left = False  # data has gone from a device to the host

    def begin(self) -> None:
        self._left = False

    def note(self, operator: Any, given: list[Any], made: list[Any]) -> None:
        name = str(getattr(operator, "__name__", operator)).split(".")[0]
        if not made or getattr(operator, "is_view", False) or NO_ARITHMETIC.match(name):
            return
        if name in COPIES:
            self._copied(given[1] if name == "copy_" else given[0], made[0])
            return
        place = next((t.device for t in (*made, *given) if t.device.type != "cpu"), made[0].device)
        self._count(str(place), name)

    def _copied(self, source: Any, copy: Any) -> None:
        outward = source.device.type != "cpu" and copy.device.type == "cpu"
        inward = source.device.type == "cpu" and copy.device.type != "cpu"
        if outward and _is_data(source):
            self._left = True
        elif inward and self._left and _is_data(source):
            # What happened on the host may be NumPy or another runtime, which torch cannot see.
            self._count("cpu", "round_trip")
            self._left = False

    def _count(self, place: str, name: str) -> None:
        self.operators.setdefault(place, Counter())[name] += 1

    def watch(self, work: Callable[[], Any]) -> Any:
        def dispatch(_: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = operator(*args, **(kwargs or {}))
            self.note(operator, tensors((args, kwargs)), tensors(result))
            return result

        # Set after the class exists, or torch would import its compiler, which takes seconds.
        mode: Any = type("Watch", (TorchDispatchMode,), {})
        mode.__torch_dispatch__ = (
            torch._dynamo.disable(dispatch) if "torch._dynamo" in sys.modules else dispatch
        )
        with mode():
            return work()

    def ran_on(self, outputs: list[Any]) -> list[dict[str, Any]]:
        """Every device that computed. The host counts unless it only prepared or received data."""
        places = {place for place in self.operators if place != "cpu"}
        held = {str(output.device) for output in outputs}
        heavy = {place for place, names in self.operators.items() if any(map(HEAVY.search, names))}
        round_trip = "round_trip" in self.operators.get("cpu", ())
        if "cpu" in heavy or round_trip or (not heavy and held <= {"cpu"}):
            places.add("cpu")
        return [identity(torch.device(place)) for place in sorted(places | (held - {"cpu"}))]
