"""Tensors with more elements than a 32-bit index can reach."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from validation.oq.kernels.common import SHOWN, flags_for
from validation.oq.kernels.matrix import Matrix, condition, name_of, request_arguments, solved
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request

if TYPE_CHECKING:
    from validation.agent.kernels.problem import Problem

HEADROOM = 3  # times the tensors' own size, for workspaces and for whatever else runs
_BYTES = {"float64": 8, "int64": 8, "float32": 4, "int32": 4, "bfloat16": 2, "float16": 2}


class HugeTest(Matrix):
    elements: Annotated[int, Field(ge=1)] = 2**31  # the first operand has more than this
    axis: Annotated[int, Field(ge=0)] = 0

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        if self.gradients:
            raise ValueError("a huge tensor has no gradients. Remove `gradients`.")
        for stated in self.problems():
            problem, digests = solved(stated)
            block, hint = problem.operands[0], digests["output"][:SHOWN]
            periods = self.elements // block.size + 2
            how = {"axis": self.axis, "periods": periods, "hint": {"output": hint}}
            memory = math.ceil(HEADROOM * periods * self._bytes_per_period(problem) / 2**30)
            yield CaseDraft(
                name=name_of(problem),
                request=Request(
                    op="kernels.memory:huge", args=request_arguments(problem) | how, timeout_s=1800
                ),
                criterion={
                    "sha256": digests["output"],
                    "elements": periods * block.size,
                    "flags": flags_for(problem.precision),
                },
                expected=f"The known answer in each block of {periods * block.size:,} elements "
                f"(SHA-256 {hint}…)",
                when=condition(problem.precision, problem.kernel) | {"device.memory": f">={memory} GiB"},
            )

    def _bytes_per_period(self, problem: "Problem") -> int:
        """Also shows, on two periods, that the answer repeats as the input does."""
        import numpy as np

        first, outputs = problem.operands[0], problem.exact()[0]["output"]
        repeated = [x is not None and x.shape == first.shape for x in problem.operands]
        doubled = replace(problem)
        try:
            pairs = zip(problem.operands, repeated, strict=True)
            doubled.operands = [np.concatenate([x, x], self.axis) if tiled else x for x, tiled in pairs]
            wanted = np.concatenate([outputs[0].v] * 2, self.axis)
            periodic = len(outputs) == 1 and np.array_equal(doubled.exact()[0]["output"][0].v, wanted)
        except (LookupError, ValueError):
            periodic = False
        if not periodic:
            raise ValueError(
                f"{name_of(problem)} does not treat the slices along axis {self.axis} one by one. "
                "Choose another axis, shape or kernel."
            )
        taken = sum(repeated) * first.size * _BYTES.get(problem.form.dtype, 1)
        return int(taken + outputs[0].v.size * _BYTES.get(outputs[0].dtype, 1))
