"""The `intended-use` type: the calls that a workload makes, and so the faults that cannot reach it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from validation.oq.models.common import Data, listed
from validation.oq.operators.common import WatchedTest, unseen
from validation.oq.operators.kernel_operators import OPERATORS
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive
from validation.schema.workload import STACK_FACTS

# Soaks, memory and repeatability show faults of the hardware, which no workload is safe from.
TYPES_OF_KERNELS = ("kernel", "variations", "precision", "huge_tensor", "random")
_DTYPES = {
    "fp64": ("float64", "complex128"),
    "fp32": ("float32", "complex64"),
    "tf32": ("float32", "complex64"),
    "bf16": ("bfloat16",),
    "fp16": ("float16", "complex32"),
    "fp8_e4m3": ("float8_e4m3fn",),
    "fp8_e5m2": ("float8_e5m2",),
    **{name: (name,) for name in ("int8", "int32", "int64")},
}
# The layouts of a workload's operand that can meet a fault in each of the library's. Any can meet one
# in another, since a kernel may first make its operands contiguous.
_STRIDED = (
    "transposed",
    "first_transposed",
    "second_transposed",
    "channels_last",
    "heads_last",
    "sliced",
    "padded",
)
_LAYOUTS = {
    **dict.fromkeys(_STRIDED, ("strided", "broadcast")),
    "broadcast": ("broadcast",),
    "empty": ("empty",),
}


class IntendedUseTest(WatchedTest):
    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        expected = (
            "Every call that {name} makes of torch is seen. A kernel's fault then blocks only if that kernel "
            "is called in that way"
        )
        return self.drafts(freeze, "survey", expected, {"operators": OPERATORS})


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    if not_seen := unseen(data):
        return inconclusive(
            Reason.NOT_MEASURED,
            f"Not all calls of {criterion['workload']} were seen, so every fault blocks.",
            f"Not seen: {'; '.join(not_seen)}. Remove this test, and approve a known limitation for any "
            "fault that cannot reach the workload.",
        )
    operators = {operator for operator, _, _ in data["calls"]}
    gradients = "with" if data["gradients"] else "without"
    samples = f"{data['samples']:,} of {data['of']:,} samples"
    return decided(True, f"It calls {len(operators):,} operators on {samples}, {gradients} gradients")


def _kernel(request: Data) -> tuple[str, str]:
    """A case's kernel as the table of operators names it, and in words."""
    kernel = request.get("kernel") or request["distribution"]
    if not kernel.startswith("conv") or request.get("arguments", {}).get("groups", 1) == 1:
        return kernel, kernel
    shapes = request.get("variations") or ["shape " + "x".join(map(str, request["shape"]))]
    if all(re.fullmatch(r"shape [\dx]+x1", shape) for shape in shapes):
        return "grouped_narrow", f"grouped {kernel} with a filter of width 1"
    return "grouped", f"grouped {kernel}"


@dataclass(frozen=True)
class Use:
    """What the workloads of a protocol were seen to call, on one device."""

    names: Sequence[str]
    surveys: Sequence[Data]
    operators: Mapping[str, str]  # by the library's kernel, as approved

    def _calls(self, kernel: str, part: str) -> list[tuple[str, str]]:
        """The types and layouts of their operands. Any operator may reach a kernel that is not listed."""
        patterns = self.operators.get(kernel, "*").split()
        return [
            (dtype, layout)
            for survey in self.surveys
            if part == "output" or survey["gradients"]
            for operator, dtype, layout in survey["calls"]
            if any(fnmatchcase(operator.removesuffix("_backward"), pattern) for pattern in patterns)
        ]

    def _why_not(self, request: Data, layout: str, part: str) -> str | None:
        """Why a fault in one layout and part cannot reach the workloads."""
        kernel, named = _kernel(request)
        precision, dtypes = request["precision"], _DTYPES.get(request["precision"])
        if not self._calls(kernel, "output"):
            return f"no call of {named}"
        if not (calls := self._calls(kernel, part)):
            return f"no gradient of {named}"
        if not (layouts := {own for dtype, own in calls if not dtypes or dtype in dtypes}):
            return f"no call of {named} in {precision}"
        if layout in _LAYOUTS and layouts.isdisjoint(_LAYOUTS[layout]):
            return f"no call of {named} in {precision} on {_LAYOUTS[layout][0]} operands"
        return None

    def excuse(self, request: Data, observed: Data) -> str | None:
        """Why a failed case lies outside the use, if it does."""
        wrong = observed.get("wrong")
        if not wrong or observed.get("overwrote"):  # then any of its calls may be at fault
            wrong = [(layout, "output") for layout in request.get("layouts", ["any"])]
        if request.get("broadcast"):
            wrong = [("broadcast", part) for _, part in wrong]
        reasons = [self._why_not(request, layout, part) for layout, part in wrong]
        if not reasons or not all(reasons):
            return None
        seen = " and ".join(dict.fromkeys(filter(None, reasons)))
        return f"Outside the intended use: watching {listed(self.names)} showed {seen}."


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    ways: dict[str, tuple[set[str], set[str]]] = {}
    for operator, dtype, layout in data["calls"]:
        dtypes, layouts = ways.setdefault(operator, (set(), set()))
        dtypes.add(dtype)
        layouts.add(layout)
    rows = [(operator, *(", ".join(sorted(own)) for own in way)) for operator, way in sorted(ways.items())]
    yield Table(f"What {criterion['workload']} calls", ("Operator", "Types", "Layouts of operands"), rows)


TEST_TYPE = TestType(
    name="intended-use",
    schema=IntendedUseTest,
    judge=judge,
    method=(
        "The workload answers every sample while its calls are listed at torch's dispatcher. A trainer "
        "takes two steps. The rule that approval accepts is this. A case of a kernel that fails in the same "
        "run is a fault outside the intended use, and does not block, if no listed call reaches that kernel "
        "in that way: in its precision, on operands of its layout if only some layouts are wrong, and with "
        "gradients if only those are wrong. Sizes and values excuse nothing, and nor is a soak, a memory "
        "test or a lack of repeatability excused. If any call cannot be seen, every fault blocks. Such a "
        "fault is never carried forward beside a new list of calls, and no release rests on it while any "
        "protocol runs a model whose calls are not listed."
    ),
    depends_on=STACK_FACTS,
    exhibits=exhibits,
)
