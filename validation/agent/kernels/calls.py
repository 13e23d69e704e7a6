"""Calls a kernel through each of its entry points, in each layout."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from ..devices import identity
from .catalogue.kernel import in_place, schedule
from .layouts import layout_of
from .problem import Problem
from .tensors import Bits, PlacedTensor
from .threads import quiet_reference


class GradientError(RuntimeError):
    """torch gave the output, and raised an error for its gradient."""


@dataclass
class Answer:
    part: str  # "output" or "gradient"
    arrays: list[Bits]
    call: str  # the first call that gave these bits
    count: int = 1
    layouts: list[str] = field(default_factory=list)  # of every call that gave them
    raised: str = ""  # what torch said, if it gave no gradient

    @classmethod
    def kept(cls, part: str, arrays: list[Bits], call: str, raised: str = "") -> Answer:
        """With its own copy, since a CPU tensor shares memory with what was read from it."""
        return cls(part, [Bits(bits.dtype, bits.array.copy()) for bits in arrays], call, raised=raised)

    @property
    def missing(self) -> str | None:
        return f"missing, since torch raised “{self.raised}”" if self.raised else None


class Caller:
    def __init__(self, problem: Problem, device: str) -> None:
        quiet_reference()
        self.problem, self.device = problem, device
        dtype = problem.form.dtype
        self._operands = [None if x is None else Bits.of(x, dtype) for x in problem.operands]
        self._placed: dict[tuple[int, str], PlacedTensor | None] = {}  # by operand and layout
        self._layout = ""
        self._seeds: dict[Any, Bits] = {}
        self._passed, self._leaves = problem.passed, problem.differentiable
        self.overwrote: str | None = None  # the first call that wrote where it must not
        self._devices: set[Any] = set()

    @property
    def ran_on(self) -> list[dict[str, Any]]:
        return [identity(device) for device in sorted(self._devices, key=str)]

    def _tensors(self, layout: str) -> list[Any]:
        if layout != self._layout:
            wanted = [(n, layout_of(f"operand {n + 1}", layout)) for n in range(len(self._operands))]
            self._layout = layout
            self._placed = {key: self._placed.get(key) or self._place(*key) for key in wanted}
        return [x and x.tensor for x in self._placed.values()]

    def _place(self, number: int, layout: str) -> PlacedTensor | None:
        bits = self._operands[number]
        return bits and PlacedTensor(bits, self.device, layout, number)

    def _note(self, intact: bool, what: str) -> None:
        if not intact and self.overwrote is None:
            self.overwrote = what

    def _read(self, tensors: Sequence[Any]) -> list[Bits]:
        self._devices.update(tensor.device for tensor in tensors)
        return [Bits.read(tensor) for tensor in tensors]

    def call(self, entry: str, layout: str, backward: bool) -> Iterator[tuple[str, list[Bits]]]:
        tensors = self._tensors(layout)
        own = None
        if in_place(entry) and (first := self._operands[0]):
            own = PlacedTensor(Bits(first.dtype, first.array), self.device, layout_of("operand 1", layout))
            tensors[0] = own.tensor
        leaves = self._leaves if backward else []
        for number in leaves:
            tensors[number] = tensors[number].detach().requires_grad_()
        with torch.enable_grad() if backward else contextlib.nullcontext():
            outputs = self._outputs(entry, layout, tensors)
        if layout.endswith(" out"):
            outputs = self._written_to_out(entry, layout, tensors, outputs)
        if own:
            self._note(own.intact(written=True), f"{entry}, {layout}: the memory around operand 1")
        yield "output", self._read(tensors[:1] if own else outputs)
        if backward:
            seed = self._seed(outputs[0], layout)
            try:
                outputs[0].backward(seed)
            except RuntimeError as cause:
                raise GradientError(str(cause).partition("\n")[0].strip()) from cause
            yield "gradient", self._read([tensors[number].grad for number in leaves])

    def _outputs(self, entry: str, layout: str, tensors: list[Any], **out: Any) -> list[Any]:
        try:
            answer = self.problem.definition.entries[entry](torch, *tensors, **self._passed, **out)
        except Exception as cause:
            raise RuntimeError(f"{entry}, {layout}: {type(cause).__name__}: {cause}") from cause
        return list(answer) if isinstance(answer, (tuple, list)) else [answer]

    def _written_to_out(self, entry: str, layout: str, tensors: list[Any], like: list[Any]) -> list[Any]:
        """The tensors given as `out` start as NaN, so that it shows if a kernel reads or skips any."""
        stale = (Bits.read(tensor).stale() for tensor in like)
        placed = [PlacedTensor(bits, self.device, layout_of("out", layout)) for bits in stale]
        outputs = [x.tensor for x in placed]
        self._outputs(entry, layout, tensors, out=tuple(outputs) if len(outputs) > 1 else outputs[0])
        self._note(all(x.intact(written=True) for x in placed), f"{entry}, {layout}: the memory around out")
        return outputs

    def _seed(self, output: Any, layout: str) -> Any:
        form = tuple(output.shape), str(output.dtype)[len("torch.") :]
        if form not in self._seeds:
            self._seeds[form] = Bits.of(self.problem.seed(form[0]), form[1])
        return self._seeds[form].tensor(self.device, layout_of("gradient", layout))

    def distinct(self, layouts: Sequence[str], swept: bool = False, may_refuse: bool = False) -> list[Answer]:
        """Most calls give the same bits, which then need examining only once."""
        answers: list[tuple[Any, Answer]] = []  # a list, since hashing large results costs more
        calls = schedule(self.problem.entries, layouts, self.problem.gradients, swept)
        for layout, some in itertools.groupby(calls, lambda call: call[1]):
            for entry, _, backward in some:
                for part, arrays, raised in self._results(entry, layout, backward, may_refuse):
                    key = part, [bits.key for bits in arrays]
                    for other, answer in answers:
                        if other == key:
                            answer.count += 1
                            break
                    else:
                        answer = Answer.kept(part, arrays, f"{entry}, {layout}", raised)
                        answers.append((key, answer))
                    answer.layouts.append(layout)
            for number, placed in enumerate(self._placed.values(), 1):
                self._note(not placed or placed.intact(), f"{layout}: operand {number}")
        return [answer for _, answer in answers]

    def _results(
        self, entry: str, layout: str, backward: bool, may_refuse: bool
    ) -> Iterator[tuple[str, list[Bits], str]]:
        """A gradient that raises is a wrong gradient. The other calls go on, to show what else is wrong."""
        try:
            yield from ((part, arrays, "") for part, arrays in self.call(entry, layout, backward))
        except GradientError as cause:
            if not may_refuse:
                yield "gradient", [], str(cause)
        except RuntimeError:
            if not may_refuse:
                raise
