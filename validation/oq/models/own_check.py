"""The `python` kind: a user's own check."""

from collections.abc import Iterator

from validation.oq.models.common import TIMEOUT_S, Data
from validation.schema.base import Text
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, Test, TestType
from validation.schema.results import Judgement, decided
from validation.schema.workload import STACK_FACTS, EntryPoint, Positive


class PythonTest(Test):
    check: EntryPoint
    expected: Text
    on_device: bool = False  # runs on each of the target's devices, and must use it
    timeout_s: Positive = TIMEOUT_S

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        check, inputs = self.check.frozen(freeze)
        request = Request(
            op="models.own_check:run",
            args={"check": check, "on_device": self.on_device},
            inputs=inputs,
            timeout_s=self.timeout_s,
            per_device=self.on_device,
            fresh=True,
        )
        yield CaseDraft({}, self.expected, request)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    return decided(data["passed"] is True, data["actual"], data.get("where", ""))


TEST_TYPE = TestType(
    name="python",
    schema=PythonTest,
    judge=judge,
    method=(
        "The site's own Python function, frozen by hash, runs in a fresh process on the target and decides "
        "the result. It passes only by returning True; False or a failed assertion fails. The tool records "
        "that decision and cannot recompute it."
    ),
    depends_on=STACK_FACTS,
)
