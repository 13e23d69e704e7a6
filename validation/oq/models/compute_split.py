"""The `compute-split` kind: which operators ran on which device or execution provider."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.oq.models.common import Data, listed, request
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive
from validation.schema.workload import STACK_FACTS
from validation.schema.workload_tests import ModelTest

HOST = ("cpu", "CPUExecutionProvider")


class ComputeSplitTest(ModelTest):
    batch_size: Annotated[int, Field(ge=1)] = 8

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        model = self.subject.model
        if not model.in_process:
            raise ValueError("the operators of another process cannot be seen. Remove the test.")
        args, inputs = self.frozen_workload(freeze, self.batch_size)
        asked = request(self, "compute_split", args | {"batch_size": self.batch_size}, inputs)
        expected = f"Every operator runs on {' or '.join(model.providers) or 'the device under test'}"
        if model.allow_on_cpu:
            expected += f"; allowed on the CPU: {', '.join(model.allow_on_cpu)}"
        yield CaseDraft({"allow_on_cpu": list(model.allow_on_cpu)}, expected, asked)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    operators = dict(sorted(data["operators"].items()))
    actual = "Operators: " + ", ".join(f"{sum(names.values()):,} on {at}" for at, names in operators.items())
    strays = []
    for place, names in operators.items():
        allowed = criterion["allow_on_cpu"] if place in HOST else ()
        counts = [f"{name} × {count}" for name, count in sorted(names.items()) if name not in allowed]
        if counts and place not in data["intended"]:
            strays.append(f"On {place}, not {' or '.join(data['intended'])}: {listed(counts)}.")
    if not strays and not operators.keys() & set(data["intended"]):
        return inconclusive(Reason.NOT_MEASURED, f"No operator was seen on {' or '.join(data['intended'])}.")
    return decided(not strays, actual, " ".join(strays))


TEST_TYPE = TestType(
    name="compute-split",
    schema=ComputeSplitTest,
    judge=judge,
    method=(
        "One call of the model is watched at torch's dispatcher, or read from ONNX Runtime's profile, and "
        "each operator is counted where it ran. Arithmetic anywhere else than intended fails, unless the "
        "protocol allows that operator on the CPU. So does data that leaves the device and comes back "
        "(round_trip), or an output that changes after it left (outside_torch). Host work on shapes, "
        "lengths and single numbers is recorded, and not judged."
    ),
    depends_on=STACK_FACTS,
)
