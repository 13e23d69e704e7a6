"""The `python` kind: a user's own check."""

from collections.abc import Iterator

from validation.model.base import Text
from validation.model.facts import Facts
from validation.model.inputs import Freeze
from validation.model.protocol import Check, Kind, Request, Test
from validation.model.results import Judgement, decided
from validation.model.workload import STACK_FACTS, EntryPoint, Positive
from validation.oq.models.common import TIMEOUT_S, Data


class OwnCheck(Test):
    check: EntryPoint
    expected: Text
    on_device: bool = False  # runs on each of the target's devices, and must use it
    timeout_s: Positive = TIMEOUT_S

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        check, inputs = self.check.frozen(freeze)
        request = Request(
            op="models.own_check:run",
            args={"check": check, "on_device": self.on_device},
            inputs=inputs,
            timeout_s=self.timeout_s,
            per_device=self.on_device,
            fresh=True,
        )
        yield Check({}, self.expected, request)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    return decided(data["passed"] is True, data["actual"], data.get("where", ""))


KIND = Kind(
    name="python",
    schema=OwnCheck,
    judge=judge,
    method=(
        "The site's own Python function, frozen by hash, runs in a fresh process on the target and decides "
        "the result. It passes only by returning True; False or a failed assertion fails. The tool records "
        "that decision and cannot recompute it."
    ),
    depends_on=STACK_FACTS,
)
