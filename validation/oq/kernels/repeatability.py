"""Repeatability within a run, and drift from the last qualified run."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from validation.oq.kernels.common import flags_for
from validation.oq.kernels.matrix import Matrix, condition, name_of, request_arguments
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request


class RepeatabilityTest(Matrix):
    repeats: Annotated[int, Field(ge=2, le=1_000_000)] = 20
    promise: Literal["same_bits", "same_bits_if_deterministic", "none"] = "same_bits"
    drift: Annotated[float, Field(ge=0)] | None = None  # unit roundoffs from the last qualified run

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        for problem in self.problems():
            same = self.promise != "none"
            expected = (
                f"{'Same bits' if same else 'Noise floor measured'} in {self.repeats} calls, within bound"
            )
            how = {"repeats": self.repeats, "deterministic": self.promise == "same_bits_if_deterministic"}
            yield CaseDraft(
                name=name_of(problem),
                request=Request(op="kernels.repeats:repeatability", args=request_arguments(problem) | how),
                criterion={
                    "same_bits": same,
                    "results": self.repeats,
                    "worst": 1,
                    "typical": 1,
                    "drift": self.drift,
                    "unit": problem.form.unit,
                    "flags": flags_for(problem.precision),
                },
                expected=expected + ("" if self.drift is None else f"; drift ≤ {self.drift:g} u + noise"),
                when=condition(problem.precision, problem.kernel),
            )
