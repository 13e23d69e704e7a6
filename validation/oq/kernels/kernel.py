"""Kernels against a known answer or a float64 error bound."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from validation.model.base import Text
from validation.model.facts import Facts
from validation.model.inputs import Freeze
from validation.model.protocol import Check, Kind, Request
from validation.model.results import Judgement, Reason, decided, inconclusive
from validation.model.yamlfile import OneOrMore
from validation.oq.kernels.common import DEPENDS_ON, SHOWN, flags_for, number, where, wrong_flags
from validation.oq.kernels.matrix import (
    MAX_PROBLEMS,
    Matrix,
    Names,
    condition,
    known,
    name_of,
    request_arguments,
    solved,
)

if TYPE_CHECKING:
    from validation.agent.kernels.problem import Problem


class KernelTest(Matrix):
    # Left out: the known answer where any input has one, else the bound.
    oracle: Annotated[tuple[Literal["known_answer", "error_bound"], ...], OneOrMore] = ()
    layout: Names = ("contiguous",)
    n: Annotated[tuple[Text, ...], OneOrMore] = ()  # sizes and ranges, which one case takes in turn

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        from validation.agent.kernels.layouts import LAYOUTS

        known("layout", self.layout, LAYOUTS)
        layouts = [name for name in dict.fromkeys(self.layout) if name != "broadcast"]
        if self.n and "known_answer" in self.oracle:
            raise ValueError("a test with `n` is judged by the error bound. Remove `oracle`.")
        for problem in self.problems(swept=len(_sizes(self.n))):
            # Layouts share a case and its answer, but a broadcast operand has other values.
            variants = [(problem, layouts)] if layouts else []
            if "broadcast" in self.layout:
                variants.append((replace(problem, broadcast=True), ["contiguous"]))
            exact = problem.form.integer or (problem.definition.exact == "always" and not problem.gradients)
            for variant, own in variants:
                for oracle in self.oracle or ("known_answer" if exact and not self.n else "error_bound",):
                    if oracle == "known_answer":
                        yield _known_answer(variant, own)
                    else:
                        yield _error_bound(variant, own, self.n)


def _sizes(ranges: tuple[str, ...]) -> list[int]:
    sizes: list[int] = []
    for text in ranges:
        ends = re.fullmatch(r"([1-9]\d{0,5})(?: *[-–] *(\d{1,6}))?", text)
        if not ends or int(ends[2] or ends[1]) < int(ends[1]):
            raise ValueError(f"'{text}' is not a size or a range. Write `n` as in [1-33, 64].")
        sizes += range(int(ends[1]), int(ends[2] or ends[1]) + 1)
        if len(sizes) > MAX_PROBLEMS:
            raise ValueError(f"`n` takes more than {MAX_PROBLEMS:,} sizes. Shorten its ranges.")
    return sizes


def _results(problem: "Problem", layouts: list[str]) -> dict[str, int]:
    from validation.agent.kernels.catalogue.kernel import schedule

    calls = schedule(problem.entries, layouts, problem.gradients, 0 in problem.shape)
    return dict(+Counter(output=len(calls), gradient=sum(backward for _, _, backward in calls)))


def _count(results: int) -> str:
    return "the result" if results == 1 else f"all {results} results"


def _known_answer(problem: "Problem", layouts: list[str]) -> Check:
    problem, digests = solved(problem)
    results = _results(problem, layouts)
    hint = {part: digest[:SHOWN] for part, digest in digests.items()}
    return Check(
        name=name_of(problem, "exact"),
        request=Request(
            op="kernels.measure:known_answer",
            args=request_arguments(problem) | {"layouts": layouts, "hint": hint},
        ),
        criterion={"sha256": digests, "results": results, "flags": flags_for(problem.precision)},
        expected=f"{_digests(hint)} in {_count(sum(results.values()))}",
        when=condition(problem.precision, problem.kernel),
    )


def _error_bound(problem: "Problem", layouts: list[str], ranges: tuple[str, ...]) -> Check:
    if problem.form.integer or problem.form.bits < 8:
        raise ValueError(f"{problem.precision} has no error bound. Use `oracle: known_answer`.")
    sweep = _sizes(ranges)
    results = sum(_results(problem, layouts).values()) * (len(sweep) or 1)
    how = {"layouts": layouts} | ({"sweep": sweep} if sweep else {})
    return Check(
        name=name_of(problem, "bound"),
        request=Request(op="kernels.measure:error_bound", args=request_arguments(problem) | how),
        criterion={"worst": 1, "typical": 1, "results": results, "flags": flags_for(problem.precision)},
        expected=f"Worst and typical error ≤ 1 × bound in {_count(results)}"
        + f", for n = {', '.join(ranges)}" * bool(ranges),
        when=condition(problem.precision, problem.kernel),
    )


def _digests(digests: dict[str, str]) -> str:
    gradient = f", gradients {digests['gradient'][:SHOWN]}…" if "gradient" in digests else ""
    return f"SHA-256 {digests['output'][:SHOWN]}…{gradient}"


def _incomplete(found: object, wanted: object) -> Judgement:
    return inconclusive(Reason.NOT_MEASURED, f"Results measured: {found}; required: {wanted}")


def _judge_digests(criterion: dict[str, Any], data: dict[str, Any]) -> Judgement:
    wanted, total = criterion["sha256"], sum(criterion["results"].values())
    wrong = {part: [found for found in data[part] if found != wanted[part]] for part in wanted}
    if count := sum(data[part][found] for part in wanted for found in wrong[part]):
        shown = {part: (wrong[part] or [wanted[part]])[0] for part in wanted}
        return decided(False, f"{_digests(shown)}: {count} of {total} results differ", where(data))
    if (right := {part: data[part].get(wanted[part], 0) for part in wanted}) != criterion["results"]:
        return _incomplete(sum(right.values()), total)
    return decided(True, f"{_digests(wanted)} in {_count(total)}")


def judge_errors(criterion: dict[str, Any], data: dict[str, Any]) -> Judgement:
    worst, typical = number(data["worst"]), number(data["typical"])
    passed = worst <= criterion["worst"] and typical <= criterion["typical"]
    if passed and data["results"] != criterion["results"]:
        return _incomplete(data["results"], criterion["results"])
    margin = 1 - max(worst / criterion["worst"], typical / criterion["typical"])
    return decided(passed, f"Worst {worst:g}, typical {typical:g} × bound", where(data), margin)


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    if overwrote := data.get("overwrote"):
        return decided(False, "The kernel wrote outside its result", f"{overwrote} was changed.")
    return wrong_flags(criterion, data) or (_judge_digests if "sha256" in criterion else judge_errors)(
        criterion, data
    )


KIND = Kind(
    name="kernel",
    schema=KernelTest,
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
