"""What the catalogue says about a kernel. Entry points are handed torch, so nothing here imports it."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..inputs import Draw

Entry = Callable[..., Any]  # torch, the operands, the arguments
Arguments = Mapping[str, Any]
Operands = Callable[[Draw, Sequence[int], Arguments], Sequence[Any]]


@dataclass(frozen=True)
class Kernel:
    shape: str  # the sizes that a protocol gives, such as "MxKxN"; "any" is the first operand's own shape
    operands: Operands
    reference: Callable[..., Any]  # its keyword-only parameters are the kernel's arguments
    entries: Mapping[str, Entry]
    # Where a known answer exists: "integers" for sums of small whole numbers, "always" for any input.
    exact: str | None = None
    # Where a 16-bit kernel keeps its intermediate results in fp32: "never", "forward" or "always".
    fused: str = "forward"
    differentiable: int | None = None  # how many of the leading operands have a gradient; None: all
    options: tuple[str, ...] = ()  # arguments that only shape the operands
    transform: bool = False  # may be computed by FFT or Winograd, which are not exact on whole numbers
    masks: bool = False  # the reference uses infinities of its own
    narrow: tuple[int, ...] = ()  # the operands that may have a size of 1 where the others have more
    structured: tuple[int, ...] = ()  # those whose rows cannot repeat: regular matrices, permutations
    result: Callable[[str, Arguments], str] = field(default=lambda precision, arguments: precision)

    @functools.cached_property
    def arguments(self) -> dict[str, bool]:
        """Each argument's name, and whether it is required."""
        parameters = inspect.signature(self.reference).parameters.values()
        own = {p.name: p.default is p.empty for p in parameters if p.kind == p.KEYWORD_ONLY}
        return {**own, **dict.fromkeys(self.options, False)}


@functools.cache
def in_place(entry: str) -> bool:
    return entry.endswith(("_", "(inplace=True)")) or entry.startswith("operator.i")


def has_gradient(entry: str) -> bool:
    return not (in_place(entry) or entry.endswith("(out=)"))


@functools.cache
def _parts(name: str) -> tuple[str, list[str], str]:
    path, _, variant = name.partition("(")
    root, *rest = path.split(".")
    return root, rest, variant


def _call(name: str, torch: Any, /, *operands: Any, **arguments: Any) -> Any:
    """Looks the name up at each call, as a user's code does."""
    root, rest, variant = _parts(name)
    if root == "Tensor":
        return getattr(operands[0], rest[0])(*operands[1:], **arguments)
    roots = {"torch": torch, "F": torch.nn.functional, "nn": torch.nn, "operator": operator}
    function = functools.reduce(getattr, rest, roots[root])
    if root == "nn":
        return function(**arguments)(*operands)
    if variant == "out=)":
        out = function(*operands, **arguments).fill_(7)
        function(*operands, **arguments, out=out)
        return out
    return function(*operands, **arguments, **({"inplace": True} if variant else {}))


def named(names: str) -> dict[str, Entry]:
    """Entry points that take the operands and arguments as they are."""
    return {name: functools.partial(_call, name) for name in names.split()}


def is_named(entry: Entry) -> bool:
    return isinstance(entry, functools.partial) and entry.func is _call


def usual(name: str, more: str = "") -> dict[str, Entry]:
    return named(f"torch.{name} Tensor.{name} {more}")


def one(draw: Draw, shape: Sequence[int], arguments: Arguments) -> list[Any]:
    return [draw.main(*shape)]


def two(draw: Draw, shape: Sequence[int], arguments: Arguments) -> list[Any]:
    return [draw.main(*shape), draw.other(*shape)]


def per_axis(value: Any, count: int) -> list[int]:
    return list(value) if isinstance(value, (list, tuple)) else [value] * count


def result_count(calls: Sequence[tuple[str, str, bool]]) -> int:
    """Each call gives an output, and one that goes backward gives gradients too."""
    return len(calls) + sum(backward for _, _, backward in calls)


def schedule(
    entries: Sequence[str], layouts: Sequence[str], gradients: bool, swept: bool = False
) -> list[tuple[str, str, bool]]:
    """Entry point, layout and whether to go backward, for each call of a case.

    Every entry point meets every layout. The backward pass, which entry points share, runs for the
    first entry point in every layout and for the others in the first layout, unless sizes are swept.
    """
    calls = []
    for layout in layouts:
        calls += [(entry, layout, False) for entry in entries]
        backward = entries if layout == layouts[0] and not swept else entries[:1]
        calls += [(entry, layout, True) for entry in backward if gradients and has_gradient(entry)]
    return calls
