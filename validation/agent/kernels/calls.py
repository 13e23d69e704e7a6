"""Calls a kernel through each of its entry points, in each layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from ..devices import identity
from .catalogue.kernel import in_place, schedule
from .problem import Problem
from .tensors import Bits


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
        self.problem, self.device = problem, device
        dtype = problem.form.dtype
        self._operands = [None if x is None else Bits.of(x, dtype) for x in problem.operands]
        self._placed: dict[str, list[Any]] = {}
        self._seed: Bits | None = None
        self._devices: set[Any] = set()

    @property
    def ran_on(self) -> list[dict[str, Any]]:
        return [identity(device) for device in sorted(self._devices, key=str)]

    def _tensors(self, layout: str) -> list[Any]:
        if layout not in self._placed:
            self._placed = {
                layout: [x and x.tensor(self.device, layout, n) for n, x in enumerate(self._operands)]
            }
        return list(self._placed[layout])

    def _read(self, tensors: Sequence[Any]) -> list[Bits]:
        self._devices.update(tensor.device for tensor in tensors)
        return [Bits.read(tensor) for tensor in tensors]

    def call(self, entry: str, layout: str, backward: bool) -> Iterator[tuple[str, list[Bits]]]:
        problem, tensors = self.problem, self._tensors(layout)
        if in_place(entry) and (first := self._operands[0]):
            tensors[0] = Bits(first.dtype, first.array).tensor(self.device, layout)
        leaves = problem.differentiable if backward else []
        for number in leaves:
            tensors[number] = tensors[number].detach().requires_grad_()
        try:
            answer = problem.definition.entries[entry](torch, *tensors, **problem.passed)
        except Exception as cause:
            raise RuntimeError(f"{entry}, {layout}: {type(cause).__name__}: {cause}") from cause
        outputs = list(answer) if isinstance(answer, (tuple, list)) else [answer]
        yield "output", self._read(tensors[:1] if in_place(entry) else outputs)
        if backward:
            shape = tuple(outputs[0].shape)
            if self._seed is None or self._seed.array.shape != shape:
                self._seed = Bits.of(problem.seed(shape), str(outputs[0].dtype)[len("torch.") :])
            outputs[0].backward(self._seed.tensor(self.device, layout))
            yield "gradient", self._read([tensors[number].grad for number in leaves])

    def distinct(self, layouts: Sequence[str]) -> list[Answer]:
        """Most calls give the same bits, which then need examining only once."""
        seen: list[tuple[Any, Answer]] = []
        for entry, layout, backward in schedule(self.problem.entries, layouts, self.problem.gradients):
            for part, arrays in self.call(entry, layout, backward):
                key = part, [bits.key for bits in arrays]
                if same := next((answer for other, answer in seen if other == key), None):
                    same.count += 1
                else:
                    seen.append((key, Answer.kept(part, arrays, f"{entry}, {layout}")))
        return [answer for _, answer in seen]
