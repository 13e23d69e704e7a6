"""Calls a kernel through each of its entry points, in each layout."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..devices import identity
from .catalogue.kernel import in_place, schedule
from .problem import Problem
from .tensors import Bits, Placed
from .threads import quiet_reference


@dataclass
class Answer:
    part: str  # "output" or "gradient"
    arrays: list[Bits]
    call: str  # the first call that gave these bits
    count: int = 1

    @classmethod
    def kept(cls, part: str, arrays: list[Bits], call: str) -> Answer:
        """With its own copy, since a CPU tensor shares memory with what was read from it."""
        return cls(part, [Bits(bits.dtype, bits.array.copy()) for bits in arrays], call)


class Caller:
    def __init__(self, problem: Problem, device: str) -> None:
        quiet_reference()
        self.problem, self.device = problem, device
        dtype = problem.form.dtype
        self._operands = [None if x is None else Bits.of(x, dtype) for x in problem.operands]
        self._placed: dict[str, list[Placed | None]] = {}
        self._seeds: dict[Any, Bits] = {}
        self._passed, self._leaves = problem.passed, problem.differentiable
        self.overwrote: str | None = None  # the first call that wrote where it must not
        self._devices: set[Any] = set()

    @property
    def ran_on(self) -> list[dict[str, Any]]:
        return [identity(device) for device in sorted(self._devices, key=str)]

    def _tensors(self, layout: str) -> list[Any]:
        if layout not in self._placed:
            self._placed = {
                layout: [x and Placed(x, self.device, layout, n) for n, x in enumerate(self._operands)]
            }
        return [x and x.tensor for x in self._placed[layout]]

    def _note(self, intact: bool, what: str) -> None:
        if not intact and self.overwrote is None:
            self.overwrote = what

    def _read(self, tensors: Sequence[Any]) -> list[Bits]:
        self._devices.update(tensor.device for tensor in tensors)
        return [Bits.read(tensor) for tensor in tensors]

    def call(self, entry: str, layout: str, backward: bool) -> Iterator[tuple[str, list[Bits]]]:
        problem, tensors = self.problem, self._tensors(layout)
        own = None
        if in_place(entry) and (first := self._operands[0]):
            own = Placed(Bits(first.dtype, first.array), self.device, layout)
            tensors[0] = own.tensor
        leaves = self._leaves if backward else []
        for number in leaves:
            tensors[number] = tensors[number].detach().requires_grad_()
        try:
            with torch.enable_grad() if backward else contextlib.nullcontext():
                answer = problem.definition.entries[entry](torch, *tensors, **self._passed)
        except Exception as cause:
            raise RuntimeError(f"{entry}, {layout}: {type(cause).__name__}: {cause}") from cause
        outputs = list(answer) if isinstance(answer, (tuple, list)) else [answer]
        if own:
            self._note(own.intact(written=True), f"{entry}, {layout}: the memory around operand 1")
        yield "output", self._read(tensors[:1] if own else outputs)
        if backward:
            outputs[0].backward(self._seed(outputs[0], layout))
            yield "gradient", self._read([tensors[number].grad for number in leaves])

    def _seed(self, output: Any, layout: str) -> Any:
        form = tuple(output.shape), str(output.dtype)[len("torch.") :]
        if form not in self._seeds:
            self._seeds[form] = Bits.of(self.problem.seed(form[0]), form[1])
        return self._seeds[form].tensor(self.device, layout)

    def distinct(self, layouts: Sequence[str], swept: bool = False) -> list[Answer]:
        """Most calls give the same bits, which then need examining only once."""
        seen: list[tuple[Any, Answer]] = []
        calls = schedule(self.problem.entries, layouts, self.problem.gradients, swept)
        for layout, some in itertools.groupby(calls, lambda call: call[1]):
            for entry, _, backward in some:
                for part, arrays in self.call(entry, layout, backward):
                    key = part, [bits.key for bits in arrays]
                    if same := next((answer for other, answer in seen if other == key), None):
                        same.count += 1
                    else:
                        seen.append((key, Answer.kept(part, arrays, f"{entry}, {layout}")))
            for number, placed in enumerate(self._placed[layout], 1):
                self._note(not placed or placed.intact(), f"{layout}: operand {number}")
        return [answer for _, answer in seen]
