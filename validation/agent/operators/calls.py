"""One call at torch's dispatcher: what tells it from others, and its arguments as a reference takes them."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from .operands import NotAuditedError, Operand, dtype_of, is_plain

# These say where and how a result is kept, which the result itself shows.
_OF_THE_RESULT = ("dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking")
# Any other scalar may be a sample's value, as in `x * row["dose"]`. It is treated as an operand.
_SETTINGS = (
    "beta",
    "exponent",
    "negative_slope",
    "threshold",
    "ord",
    "p",
    "correction",
    "min_val",
    "max_val",
)
_UNDECLARED_WRITES = ("running_mean", "running_var")


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    keyword: bool
    written: bool
    holds_data: bool  # a number in its place is an operand, and no setting

    @property
    def is_output(self) -> bool:
        return self.keyword and self.written


@functools.cache
def parameters_of(operator: Any) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(
            argument.name,
            argument.default_value,
            argument.kwarg_only,
            bool(argument.alias_info and argument.alias_info.is_write) or argument.name in _UNDECLARED_WRITES,
            any(kind in str(argument.type) for kind in ("Tensor", "number", "Scalar"))
            and argument.name not in _SETTINGS,
        )
        for argument in operator._schema.arguments
    )


@functools.cache
def name_of(operator: Any) -> str:
    """Without its overload. torch's own have no namespace."""
    return str(operator._schema.name).removeprefix("aten::")


@functools.cache
def kernel_of(operator: Any) -> str:
    """The name that its forms in place and for lists share."""
    name = name_of(operator).removeprefix("_foreach_")
    return name.strip("_").removeprefix("i") if name.startswith("__i") else name.strip("_")


def takes_lists(operator: Any) -> bool:
    return name_of(operator).startswith(("_foreach_", "_fused_adam"))


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from tensors_in(item)


def storage_of(tensor: Any) -> int:
    return int(tensor.data_ptr() - tensor.storage_offset() * tensor.element_size())


def variable(parameter: Parameter, number: int | None = None) -> str:
    name = "x" if parameter.name in ("self", "input") else parameter.name
    return name if number is None else f"{name}{number}"


def is_seed(tensor: Any) -> bool:
    """Attention on CUDA hands its generator's state on to its gradient, in one of these forms."""
    return bool(tensor.numel() <= 2 and (tensor.is_meta or dtype_of(tensor) == "uint64"))


def _signature(value: Any, holds_data: bool) -> Any:
    if isinstance(value, torch.Tensor):
        if not is_plain(value):
            return value.dtype, value.layout
        return value.dtype, value.shape, value.stride(), value.device, value.storage_offset() > 0
    if isinstance(value, (list, tuple)):
        return tuple(_signature(item, holds_data) for item in value)
    if holds_data or not isinstance(value, (int, float, str, torch.dtype)):
        return type(value)
    return value


@dataclass(frozen=True)
class Call:
    operator: Any
    arguments: Sequence[tuple[Parameter, Any]]  # all of them, with the defaults

    @classmethod
    def of(cls, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Call:
        arguments = [
            (parameter, args[number] if number < len(args) else kwargs.get(parameter.name, parameter.default))
            for number, parameter in enumerate(parameters_of(operator))
        ]
        return cls(operator, arguments)

    @property
    def tensors(self) -> list[Any]:
        return [tensor for _, value in self.arguments for tensor in tensors_in(value)]

    @property
    def written(self) -> list[Any]:
        return [t for parameter, value in self.arguments if parameter.written for t in tensors_in(value)]

    @property
    def signature(self) -> tuple[Any, ...]:
        """Equal for calls with the same types, shapes, strides, devices and settings."""
        return self.operator, *(_signature(value, own.holds_data) for own, value in self.arguments)

    def copied(self) -> Call:
        """The same call, on copies of what it overwrites."""
        copies = (
            value.clone() if parameter.written and value is not None else value
            for parameter, value in self.arguments
        )
        return replace(self, arguments=list(zip(parameters_of(self.operator), copies)))

    def make(self) -> Any:
        args = (value for parameter, value in self.arguments if not parameter.keyword)
        return self.operator(*args, **{own.name: value for own, value in self.arguments if own.keyword})

    def for_each_tensor(self) -> list[Call]:
        """An optimiser's call on lists, as one call for each of its tensors."""
        if not takes_lists(self.operator):
            return [self]

        def one(value: Any, number: int) -> Any:
            return value[number : number + 1] if isinstance(value, (list, tuple)) else value

        return [
            Call(self.operator, [(parameter, one(value, number)) for parameter, value in self.arguments])
            for number in range(len(self.arguments[0][1]))
        ]


class Operands:
    """A call's arguments for its reference. Made before the call, since that may overwrite some."""

    def __init__(self, call: Call, takes_complex: bool) -> None:
        self._takes_complex = takes_complex
        self._overwritten = {storage_of(tensor) for tensor in call.written if is_plain(tensor)}
        self.args: list[Any] = []
        self.kwargs: dict[str, Any] = {}
        for parameter, value in call.arguments:
            if parameter.is_output or (parameter.keyword and parameter.name in _OF_THE_RESULT):
                continue
            converted = self._converted(parameter, value)
            if takes_lists(call.operator) and isinstance(converted, list):
                converted = converted[0] if converted else None
            if parameter.keyword:
                self.kwargs[parameter.name] = converted
            else:
                self.args.append(converted)

    def _operand(self, name: str, tensor: Any) -> Operand:
        if tensor.is_complex() and not self._takes_complex:
            raise NotAuditedError("its reference takes no complex numbers")
        return Operand.of(name, tensor)

    def _converted(self, parameter: Parameter, value: Any, number: int | None = None) -> Any:
        if isinstance(value, (list, tuple)):
            return [self._converted(parameter, item, place) for place, item in enumerate(value)]
        if isinstance(value, complex):
            raise NotAuditedError("its reference takes no complex numbers")
        if not isinstance(value, torch.Tensor):
            return value
        if parameter.name.startswith("philox_"):
            return None
        operand = self._operand(variable(parameter, number), value)
        if storage_of(value) not in self._overwritten:
            return operand
        return replace(operand.kept(), after=operand)

    def results(self, returned: Any) -> list[Any]:
        """A call that returns nothing leaves its result in its first operand."""
        if isinstance(returned, torch.Tensor):
            return [self._operand("y", returned)]
        if not returned:
            return [self.args[0].after]
        return [
            self._operand(f"y[{number}]", own) if isinstance(own, torch.Tensor) and not is_seed(own) else None
            for number, own in enumerate(returned)
        ]
