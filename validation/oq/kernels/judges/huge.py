"""Judges a kernel on a huge tensor."""

from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, SHOWN, count, where, wrong_flags
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    digest = f"SHA-256 {data['sha256'][:SHOWN]}…"
    if data["sha256"] != criterion["sha256"]:
        return decided(False, f"A wrong answer in the first block ({digest})", where(data))
    if count(data["wrong_runs"]):
        detail = (
            f"{data['wrong_runs']} runs of up to 2^24 output elements hold a difference; "
            f"the first starts at block {data['first_wrong_period']:,}."
        )
        return decided(False, "Later blocks differ from the first", detail)
    if data["elements"] != criterion["elements"]:
        return inconclusive(Reason.NOT_MEASURED, f"The operand had {data['elements']} elements")
    actual = f"The known answer in each block of {data['elements']:,} elements ({digest})"
    return wrong_flags(criterion, data) or decided(True, actual)


TEST_TYPE = TestType(
    name="huge_tensor",
    schema=None,
    judge=judge,
    method=(
        "A small block with a known answer is repeated along one axis until the operand passes the stated "
        "number of elements, and the kernel is called once. The first block of the output must have the "
        "SHA-256 computed with NumPy when this protocol was frozen; every other block is compared with it on "
        "the device. A case applies where the device has three times the memory that its tensors need."
    ),
    depends_on=DEPENDS_ON,
)
