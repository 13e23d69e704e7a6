"""One case as numbers: its operands, and what a sound kernel may answer."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .bounded import Rules, Value, gradients
from .catalogue import KERNELS
from .catalogue.kernel import Kernel
from .formats import FORMATS, Array, Format
from .inputs import Draw

ALLOWANCE = 4  # an element may be this many estimates off, beyond the rounding of the result
TF32_PRODUCT = 2.0**-10


@dataclass(frozen=True)
class Expected:
    dtype: str
    v: Array
    estimate: Array = 0.0
    form: Format | None = None  # None: an index or a truth value


Parts = dict[str, list[Expected]]  # "output", and "gradient" where asked for


@dataclass
class Problem:
    kernel: str
    precision: str
    shape: list[int]
    values: str = "plain"
    arguments: dict[str, Any] = field(default_factory=dict)
    gradients: bool = False
    broadcast: bool = False
    spread: float = 0
    only: list[str] = field(default_factory=list)  # entry points; none: all
    pattern: str = ""  # of its masks; none: at random
    broadcast_gradient: bool = False  # one number flows back into every element, as after a sum

    @property
    def entries(self) -> list[str]:
        # Python's operators take no arguments.
        usable = (name for name in self.definition.entries if not (self.passed and "operator." in name))
        return self.only or list(usable)

    @property
    def definition(self) -> Kernel:
        return KERNELS[self.kernel]

    @property
    def form(self) -> Format:
        return FORMATS[self.precision]

    @property
    def passed(self) -> dict[str, Any]:
        """The arguments that reach the kernel; the others only shape its operands."""
        return {k: v for k, v in self.arguments.items() if k not in self.definition.options}

    def _draw(self, purpose: str, values: str) -> Draw:
        label = f"{purpose} {self.kernel} {'x'.join(map(str, self.shape))}"
        return Draw(label, self.form, values, self.spread, self.broadcast, self.pattern)

    @cached_property
    def operands(self) -> list[Array]:
        with np.errstate(all="ignore"):
            draw = self._draw("operands", self.values)
            return list(self.definition.operands(draw, self.shape, self.arguments))

    @property
    def differentiable(self) -> list[int]:
        operands = self.operands[: self.definition.differentiable]
        return [n for n, operand in enumerate(operands) if operand is not None and operand.dtype.kind == "f"]

    @cached_property
    def _seeds(self) -> dict[tuple[int, ...], Array]:
        return {}

    def seed(self, shape: tuple[int, ...]) -> Array:
        """The gradient that flows into the first output."""
        if self.broadcast_gradient:
            # A short number: the roundings of equal terms share a sign, which the bound does not allow for.
            return np.broadcast_to(0.75, shape)
        if shape not in self._seeds:
            with np.errstate(all="ignore"):
                self._seeds[shape] = self._draw("gradient", "plain").other(*shape)
        return self._seeds[shape]

    def rules(self, fused: bool) -> Rules:
        form = self.form
        # In fp64 the reference errs as much as the kernel does.
        work, store = (2 * form.unit,) * 2 if form.bits > 24 else (2.0**-24, form.unit)
        flushed = form.smallest if form.bits > 24 else 2.0**-126
        store_floor = max(form.smallest * form.unit, flushed)
        step, floor = (work, flushed) if fused else (store, store_floor)
        factor = TF32_PRODUCT if self.precision == "tf32" else 0
        return Rules(work, step, store, factor, floor, store_floor)

    def _evaluate(self, rules: Rules, backward: bool) -> Parts:
        rules.special = self.values in ("nan", "infinity", "masked", "extreme") or self.definition.masks
        operands = [Value(rules, x) if x is not None and x.dtype.kind == "f" else x for x in self.operands]
        answer = self.definition.reference(*operands, **self.passed)
        outputs = answer if isinstance(answer, tuple) else (answer,)
        form = FORMATS[self.definition.result(self.precision, self.arguments)]
        parts = {"output": [_expected(output, form) for output in outputs]}
        if backward:
            leaves = [operands[number] for number in self.differentiable]
            derivatives = gradients(outputs[0], self.seed(outputs[0].shape), leaves)
            parts["gradient"] = [_expected(gradient, self.form) for gradient in derivatives]
        return parts

    def bounded(self) -> Parts:
        fused = self.definition.fused
        with np.errstate(all="ignore"):
            if not (self.gradients and fused == "forward" and self.form.bits < 24):
                return self._evaluate(self.rules(fused != "never"), self.gradients)
            return {**self._evaluate(self.rules(False), True), **self._evaluate(self.rules(True), False)}

    def exact(self) -> tuple[Parts, float]:
        """The known answer, and how large a partial sum may grow on the way to it."""
        rules = Rules()
        with np.errstate(all="ignore"):
            parts = self._evaluate(rules, self.gradients)
            rounded = {
                name: [Expected(x.dtype, x.form.round(x.v) if x.form else x.v) for x in part]
                for name, part in parts.items()
            }
        return rounded, rules.reach


def _expected(output: Any, form: Format) -> Expected:
    if isinstance(output, Value):
        return Expected(form.dtype, output.v, output.error, form)
    output = np.asarray(output)
    return Expected(output.dtype.name, output.astype(np.float64))


def digest(arrays: Iterable[tuple[str, Array]]) -> str:
    """SHA-256 of types, shapes and values as little-endian float64, with one zero and one NaN."""
    hashed = hashlib.sha256()
    for dtype, values in arrays:
        flat = np.ravel(values) + 0.0
        flat[np.isnan(flat)] = np.nan
        hashed.update(f"{dtype} {list(np.shape(values))}\n".encode())
        hashed.update(flat.astype("<f8", copy=False).data)
    return hashed.hexdigest()
