"""Random generators."""

import itertools
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.oq.kernels.judges.generators import SOUND
from validation.oq.kernels.matrix import Names, check_names, condition
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, Test

LIMIT = 8  # standard errors; a normal score passes it once in 10^15


class RandomTest(Test):
    distribution: Names
    precision: Names = ("fp32",)
    draws: Annotated[int, Field(ge=2**14, le=2**24)] = 2**15

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        from validation.agent.kernels.distributions import DISTRIBUTIONS

        check_names("distribution", self.distribution, DISTRIBUTIONS)
        check_names("precision", self.precision, ("fp64", "fp32", "bf16", "fp16"))
        for name, precision in itertools.product(self.distribution, self.precision):
            yield CaseDraft(
                name=f"{name}-{precision}",
                request=Request(
                    op="kernels.generators:draws",
                    args={"distribution": name, "precision": precision, "count": self.draws},
                ),
                criterion={"entries": list(DISTRIBUTIONS[name].entries), "count": self.draws, "score": LIMIT},
                expected=f"{SOUND}; statistics within {LIMIT} standard errors",
                when=condition(precision),
            )
