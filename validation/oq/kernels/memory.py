"""The pattern test of a device's memory."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from validation.oq.kernels.common import DEPENDS_ON, count
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, Test, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive

MIB = 1 << 20
PATTERNS = 6


class MemoryTest(Test):
    mebibytes: Annotated[int, Field(ge=1)] = 64
    gpu_share: Annotated[float, Field(ge=0, le=0.95)] = 0  # of all of a GPU's memory

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        share = f" (on a GPU, ≥ {self.gpu_share * 100:g}% of its memory)" if self.gpu_share else ""
        size = {"mebibytes": self.mebibytes, "share": self.gpu_share}
        yield CaseDraft(
            request=Request(op="kernels.memory:patterns", args=size, timeout_s=1800),
            criterion=size | {"patterns": PATTERNS},
            expected=f"No wrong word in {PATTERNS} patterns over ≥ {self.mebibytes:,} MiB{share}",
        )


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    tested, wrong = count(data["bytes"]), sum(map(count, data["wrong"].values()))
    over = f"in {len(data['wrong'])} patterns over {tested // MIB:,} MiB"
    if wrong:
        first = data["first"]
        detail = (
            f"The first is at byte {first['byte']:,} of the tested memory, in pattern '{first['pattern']}'."
        )
        return decided(False, f"Wrong words: {wrong:,} {over}", detail)
    if data["control_seen"] is not True:
        detail = "A bit was flipped on purpose, and the device's own comparison did not find it."
        return decided(False, "The comparison misses a flipped bit", detail)
    on_gpu = any(proof["device"] != "cpu" for proof in data["ran_on"])
    needed = max(criterion["mebibytes"] * MIB, criterion["share"] * count(data["total"]) if on_gpu else 0)
    if tested < needed or len(data["wrong"]) != criterion["patterns"]:
        return inconclusive(Reason.TOO_FEW_SAMPLES, f"Tested only {over}")
    return decided(True, f"No wrong word {over}" + (f" of {data['total'] // MIB:,}" if on_gpu else ""))


TEST_TYPE = TestType(
    name="memory",
    schema=MemoryTest,
    judge=judge,
    method=(
        "Memory is taken from torch's allocator and filled with zeros, ones, alternating bits, a word "
        "derived from each address, and the inverses of the last two. Each pattern is written everywhere "
        "before any is read back. One bit is then flipped on purpose, and the comparison must find it."
    ),
    depends_on=DEPENDS_ON,
)
