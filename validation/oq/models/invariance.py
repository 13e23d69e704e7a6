"""The `batch-invariance` kind: a sample's output must not depend on its neighbours."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.oq.models.common import ERROR_METHOD, Data, judge_outputs, request, titled
from validation.oq.models.parity import FP32
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement
from validation.schema.workload import STACK_FACTS
from validation.schema.workload_tests import ModelTest
from validation.stats.limits import exactly


class BatchInvarianceTest(ModelTest):
    batch_sizes: Annotated[tuple[Annotated[int, Field(ge=2)], ...], OneOrMore, Field(min_length=1)]
    max_error: Annotated[float, Field(ge=0, lt=1)] | None = None
    samples: Annotated[int, Field(ge=2)] | None = None  # the first so many; by default all

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        subject, limit = self.subject, self.max_error
        own: Data = {"batch_sizes": list(self.batch_sizes)}
        if limit is None and subject.references:
            limit, own["allowance"] = subject.tolerance, subject.allowance
        if limit is None and not subject.model.builtin:
            raise ValueError("only you know what error your model can bear. Add `max_error`; 0 means equal.")
        limit = 2 * FP32 if limit is None else limit  # both sides may err
        args, inputs = self.frozen_workload(freeze, max(self.batch_sizes))
        asked = request(
            self, "invariance", args | own | ({"most": self.samples} if self.samples else {}), inputs
        )
        for size in self.batch_sizes:
            expected = f"Relative error at most {exactly(limit)} between batches of {size} and single samples"
            if "allowance" in own:
                expected += ", measured as against the reference outputs"
            expected += f", on the first {self.samples:,} samples" if self.samples else ""
            title = titled(self, f"batches of {size}")
            yield CaseDraft({"size": size, "limit": limit}, expected, asked, f"batch-{size}", title)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    return judge_outputs(data["sizes"][str(criterion["size"])], criterion["limit"])


TEST_TYPE = TestType(
    name="batch-invariance",
    schema=BatchInvarianceTest,
    judge=judge,
    method=f"Each sample runs alone, which gives its reference, and then in batches. {ERROR_METHOD}",
    depends_on=STACK_FACTS,
)
