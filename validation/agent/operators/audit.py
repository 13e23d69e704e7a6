"""Checks each call that a watcher shows it, and keeps the counts and errors by operator."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..kernels.deviation import rounded_up
from .calls import Call, Operands, kernel_of, name_of, takes_lists, tensors_in
from .comparison import Errors, compare
from .drawing import DrawnCall
from .layers import LayerNames
from .operands import NotAuditedError, dtype_of
from .precision import Precision, precision_of
from .references import REFERENCES
from .references.signals import TAKE_COMPLEX
from .watcher import is_custom

Data = dict[str, Any]
# A call that repeats an earlier one is checked as thoroughly until this many elements are spent on
# such calls, then briefly, and after so many of them not at all: generation repeats without end.
THOROUGH_REPEATS, MAX_REPEATS = 1 << 24, 10_000
MAX_FAILURES = 5


@dataclass
class OperatorTally:
    """Of one operator, in one precision, on one device."""

    calls: int = 0
    distinct: int = 0
    checked: int = 0  # calls
    failed: int = 0
    elements: int = 0  # in the results of the distinct calls
    compared: int = 0
    worst: float = 0
    typical: float = 0
    unaudited: dict[str, int] = field(default_factory=dict)  # distinct calls, by the reason
    layer: str = ""  # of the first of those


@dataclass(frozen=True)
class FailedCall:
    call: DrawnCall
    layer: str
    precision: Precision
    errors: Errors


@dataclass
class _Pending:
    """A call that is about to be made."""

    call: Call
    signature: tuple[Any, ...]
    precision: Precision
    tally: OperatorTally
    first: bool  # of its signature
    thorough: bool
    operands: Operands | None = None


def _reference(operator: Any) -> Any:
    if is_custom(operator):
        raise NotAuditedError("it is a custom operator")
    if kernel_of(operator) in REFERENCES:
        return REFERENCES[kernel_of(operator)]
    draws = any("nondeterministic_seeded" in str(tag) for tag in operator.tags)
    raise NotAuditedError("it draws random numbers" if draws else "it has no reference")


def _same_bits(one: Any, other: Any) -> bool:
    """Of the main result. Others may hold padding that nothing wrote."""
    pairs = zip(tensors_in(one), tensors_in(other))
    return all(first.equal(second) for first, second in itertools.islice(pairs, 1))


class Audit:
    def __init__(self) -> None:
        self.tallies: dict[tuple[str, Precision, str], OperatorTally] = {}
        self.failures: list[FailedCall] = []
        self.calls = self.elements = 0  # of all results, checked or not
        self._audited: dict[tuple[Any, ...], bool] = {}  # by signature
        self._failed: set[tuple[Any, ...]] = set()
        self._repeats = self._spent_on_repeats = 0
        self._generator, self._layers = np.random.default_rng(0), LayerNames()

    def __call__(self, call: Call, run: Callable[[], Any]) -> Any:
        self._layers.note(call)
        pending = [self._prepared(own) for own in call.for_each_tensor()]
        twin = call.copied().make() if self._needs_twin(pending) else None
        result = run()
        for number, own in enumerate(pending):
            returned = result[number : number + 1] if takes_lists(call.operator) and result else result
            if twin is not None and not _same_bits(twin, returned):
                own.thorough = True
                self._check(own, twin)
            own.tally.checked += self._check(own, returned)
        self.calls += 1
        self.elements += sum(tensor.numel() for tensor in tensors_in(result))
        return result

    def _needs_twin(self, pending: list[_Pending]) -> bool:
        """A brief check would miss one wrong element. So the call is made twice, which shows a rare fault."""
        if len(pending) != 1 or pending[0].thorough or not pending[0].operands:
            return False
        operator = pending[0].call.operator
        return not (takes_lists(operator) or kernel_of(operator) == "native_dropout")

    def _prepared(self, call: Call) -> _Pending:
        tensors, asked = call.tensors, {parameter.name: value for parameter, value in call.arguments}
        devices = [tensor.device for tensor in tensors] + [asked.get("device")]
        device = next((own.type for own in devices if own is not None and own.type != "cpu"), "cpu")
        dtypes = set(map(dtype_of, tensors))
        if asked.get("dtype"):
            dtypes.add(str(asked["dtype"]).removeprefix("torch."))
        precision = precision_of(kernel_of(call.operator), dtypes, device)
        tally = self.tallies.setdefault((name_of(call.operator), precision, device), OperatorTally())
        signature = (*call.signature, precision)
        first = signature not in self._audited
        thorough = first or self._spent_on_repeats < THOROUGH_REPEATS
        pending = _Pending(call, signature, precision, tally, first, thorough)
        tally.calls, tally.distinct = tally.calls + 1, tally.distinct + pending.first
        self._repeats += not pending.first
        if self._audited.setdefault(signature, True) and (pending.first or self._repeats <= MAX_REPEATS):
            try:
                _reference(call.operator)
                pending.operands = Operands(call, kernel_of(call.operator) in TAKE_COMPLEX)
            except NotAuditedError as cause:
                self._unaudited(pending, str(cause))
        return pending

    def _unaudited(self, pending: _Pending, reason: str) -> None:
        tally, pending.operands, self._audited[pending.signature] = pending.tally, None, False
        tally.unaudited[reason] = tally.unaudited.get(reason, 0) + 1
        tally.layer = tally.layer or self._layers.of(pending.call)

    def _check(self, pending: _Pending, returned: Any) -> bool:
        """Whether all its results had a reference."""
        if not (operands := pending.operands):
            return False
        errors, reference = Errors(), _reference(pending.call.operator)
        try:
            for formula in reference(operands.results(returned), *operands.args, **operands.kwargs):
                compare(formula, pending.precision, pending.thorough, self._generator, errors)
        except NotAuditedError as cause:
            self._unaudited(pending, str(cause))
        except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError):
            self._unaudited(pending, "its reference does not take these arguments")
        self._count(pending, errors)
        return self._audited[pending.signature]

    def _count(self, pending: _Pending, errors: Errors) -> None:
        call, tally = pending.call, pending.tally
        tally.worst, tally.typical = max(tally.worst, errors.worst), max(tally.typical, errors.typical)
        if pending.first:
            tally.elements += errors.elements
            tally.compared += errors.compared
        else:
            self._spent_on_repeats += errors.work
        if errors.element:
            tally.failed += 1
            if pending.signature not in self._failed and len(self.failures) < MAX_FAILURES:
                layer = self._layers.of(call)
                self.failures.append(FailedCall(DrawnCall.like(call), layer, pending.precision, errors))
            self._failed.add(pending.signature)

    def rows(self) -> list[Data]:
        return [
            {"operator": operator, "precision": precision.name, "note": precision.note, "device": device}
            | vars(tally)
            | {"worst": rounded_up(tally.worst), "typical": rounded_up(tally.typical)}
            for (operator, precision, device), tally in self.tallies.items()
        ]
