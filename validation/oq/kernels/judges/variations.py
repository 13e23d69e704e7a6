"""Judges a kernel's variations against its error bound."""

from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, count
from validation.oq.kernels.judges import kernel
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, Reason, Verdict, inconclusive


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    refused = sum(map(count, data["refused"].values()))
    required = criterion["results"] - min(refused, criterion["may_refuse"])
    judgement = kernel.judge(criterion | {"results": required}, data, facts)
    if judgement.verdict != Verdict.PASS or not refused:
        return judgement
    if not required:
        return inconclusive(Reason.NOT_MEASURED, "torch refused every call", "Vary something that it takes.")
    return judgement.model_copy(update={"actual": f"{judgement.actual}; torch refused {refused}"})


TEST_TYPE = TestType(
    name="variations",
    schema=None,
    judge=judge,
    method=(
        "A small problem is changed in one way at a time: each size is set to 0 and to 1; each operand holds "
        "NaN, infinity or zeros; each operand, the gradient and the output take each memory layout; or a "
        "mask keeps whole blocks. The variations that have an answer were listed when this protocol was "
        "frozen. Each result is compared element by element with a float64 NumPy reference, under the error "
        "bound of a kernel test. Where a formula meets an infinity or a zero, an element whose reference has "
        "no value (such as 0 / 0) is not judged, and NaN may stand for an infinity. torch may refuse an "
        "empty operand or a given output with an error, which is no wrong answer; the result counts those "
        "calls. New host memory is filled with vast numbers beforehand. Operands, and the memory between and "
        "after their elements, must come back unchanged."
    ),
    depends_on=DEPENDS_ON,
)
