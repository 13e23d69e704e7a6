"""Judges a kernel against its known answer or its error bound."""

from typing import Any

from validation.oq.kernels.common import DEPENDS_ON, SHOWN, number, where, wrong_flags
from validation.schema.facts import Facts
from validation.schema.protocol import TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive


def results_in_words(results: int) -> str:
    return "the result" if results == 1 else f"all {results} results"


def digests_in_words(digests: dict[str, str]) -> str:
    gradient = f", gradients {digests['gradient'][:SHOWN]}…" if "gradient" in digests else ""
    return f"SHA-256 {digests['output'][:SHOWN]}…{gradient}"


def known_answer_in_words(digests: dict[str, str], results: int) -> str:
    return f"The known answer in {results_in_words(results)} ({digests_in_words(digests)})"


def _incomplete(measured: object, wanted: object) -> Judgement:
    return inconclusive(Reason.NOT_MEASURED, f"Results measured: {measured}; required: {wanted}")


def _judge_digests(criterion: dict[str, Any], data: dict[str, Any]) -> Judgement:
    wanted, total = criterion["sha256"], sum(criterion["results"].values())
    wrong = {part: [sha256 for sha256 in data[part] if sha256 != wanted[part]] for part in wanted}
    if count := sum(data[part][sha256] for part in wanted for sha256 in wrong[part]):
        shown = {part: (wrong[part] or [wanted[part]])[0] for part in wanted}
        actual = f"{count} of {total} results differ from the known answer ({digests_in_words(shown)})"
        return decided(False, actual, where(data))
    if (right := {part: data[part].get(wanted[part], 0) for part in wanted}) != criterion["results"]:
        return _incomplete(sum(right.values()), total)
    return decided(True, known_answer_in_words(wanted, total))


def judge_errors(criterion: dict[str, Any], data: dict[str, Any]) -> Judgement:
    worst, typical = number(data["worst"]), number(data["typical"])
    passed = worst <= criterion["worst"] and typical <= criterion["typical"]
    if passed and data["results"] != criterion["results"]:
        return _incomplete(data["results"], criterion["results"])
    margin = 1 - max(worst / criterion["worst"], typical / criterion["typical"])
    actual = (
        f"{'Within' if passed else 'Beyond'} the error bound. Worst {worst:g}, typical {typical:g} × bound"
    )
    return decided(passed, actual, where(data), margin)


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    if overwrote := data.get("overwrote"):
        return decided(False, "The kernel wrote outside its result", f"{overwrote} was changed.")
    return wrong_flags(criterion, data) or (_judge_digests if "sha256" in criterion else judge_errors)(
        criterion, data
    )


TEST_TYPE = TestType(
    name="kernel",
    schema=None,
    judge=judge,
    method=(
        "Inputs are drawn from SHAKE-128. Each case sets torch's precision flags, reads them back, and calls "
        "the kernel through each of its entry points in each stated memory layout, with gradients where "
        "stated. A case named 'exact' has inputs on which any order of summation gives the same bits; every "
        "result must have the SHA-256 that was computed with NumPy when this protocol was frozen. A case "
        "named 'bound' is compared element by element with a float64 NumPy reference. Its bound follows "
        "from the format, the length of each sum and the conditioning of the formula: no element may exceed "
        "it (worst), and the root mean square beyond rounding may not exceed a quarter of it (typical). "
        "Operands, and the memory between and after their elements, must come back unchanged."
    ),
    depends_on=DEPENDS_ON,
)
