"""The `batch-invariance` kind: a sample's output must not depend on its neighbours."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.model.facts import Facts
from validation.model.protocol import Check, Freeze, Kind
from validation.model.results import Judgement
from validation.model.workload import STACK_FACTS, ModelTest
from validation.model.yamlfile import OneOrMore
from validation.oq.models.common import ERROR_METHOD, Data, judge_outputs, request, titled
from validation.oq.models.parity import FP32
from validation.stats.limits import exactly


class BatchInvariance(ModelTest):
    batch_sizes: Annotated[tuple[Annotated[int, Field(ge=2)], ...], OneOrMore, Field(min_length=1)]
    max_error: Annotated[float, Field(ge=0, lt=1)] | None = None

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        if self.max_error is None and not self.model.builtin:
            raise ValueError("only you know what error your model can bear. Add `max_error`; 0 means equal.")
        limit = 2 * FP32 if self.max_error is None else self.max_error  # both sides may err
        args, inputs = self.workload(freeze, max(self.batch_sizes))
        asked = request(self, "invariance", args | {"batch_sizes": list(self.batch_sizes)}, inputs)
        for size in self.batch_sizes:
            expected = f"Relative error at most {exactly(limit)} between batches of {size} and single samples"
            title = titled(self, f"batches of {size}")
            yield Check({"size": size, "limit": limit}, expected, asked, f"batch-{size}", title)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    return judge_outputs(data["sizes"][str(criterion["size"])], criterion["limit"])


KIND = Kind(
    name="batch-invariance",
    schema=BatchInvariance,
    judge=judge,
    method=f"Each sample runs alone, which gives its reference, and then in batches. {ERROR_METHOD}",
    depends_on=STACK_FACTS,
)
