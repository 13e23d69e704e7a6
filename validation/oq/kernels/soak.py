"""A known answer, repeated to catch rare corruption."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.oq.kernels.common import (
    SHOWN,
    flags_for,
)
from validation.oq.kernels.matrix import Matrix, condition, name_of, request_arguments, solved
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request


class SoakTest(Matrix):
    repeats: Annotated[int, Field(ge=1)] = 1000  # of each entry point
    seconds: Annotated[float, Field(ge=0, le=7 * 86400)] = 0

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        if self.gradients:
            raise ValueError("a soak has no gradients. Remove `gradients`, or use `type: repeatability`.")
        for stated in self.problems():
            problem, digests = solved(stated)
            calls, hint = self.repeats * len(problem.entries), digests["output"][:SHOWN]
            how = {"repeats": self.repeats, "seconds": self.seconds, "hint": {"output": hint}}
            duration = f", for ≥ {self.seconds:g} s" if self.seconds else ""
            yield CaseDraft(
                name=name_of(problem),
                request=Request(
                    op="kernels.repeats:soak",
                    args=request_arguments(problem) | how,
                    timeout_s=300 + self.seconds + calls / 10,
                ),
                criterion={
                    "sha256": digests["output"],
                    "calls": calls,
                    "seconds": self.seconds,
                    "flags": flags_for(problem.precision),
                },
                expected=f"The known answer in each of ≥ {calls:,} calls{duration} (SHA-256 {hint}…)",
                when=condition(problem.precision, problem.kernel),
            )
