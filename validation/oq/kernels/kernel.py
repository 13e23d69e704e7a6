"""Kernels against a known answer or a float64 error bound."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from validation.oq.kernels.common import SHOWN, flags_for
from validation.oq.kernels.judges.kernel import (
    known_answer_in_words,
    results_in_words,
)
from validation.oq.kernels.matrix import (
    MAX_PROBLEMS,
    Matrix,
    Names,
    check_has_bound,
    check_names,
    condition,
    name_of,
    request_arguments,
    solved,
)
from validation.schema.base import Text
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request

if TYPE_CHECKING:
    from validation.agent.kernels.problem import Problem


class KernelTest(Matrix):
    # Left out: the known answer where any input has one, else the bound.
    oracle: Annotated[tuple[Literal["known_answer", "error_bound"], ...], OneOrMore] = ()
    layout: Names = ("contiguous",)
    n: Annotated[tuple[Text, ...], OneOrMore] = ()  # sizes and ranges, which one case takes in turn

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        from validation.agent.kernels.layouts import LAYOUTS

        check_names("layout", self.layout, LAYOUTS)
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


def _known_answer(problem: "Problem", layouts: list[str]) -> CaseDraft:
    problem, digests = solved(problem)
    results = _results(problem, layouts)
    hint = {part: digest[:SHOWN] for part, digest in digests.items()}
    return CaseDraft(
        name=name_of(problem, "exact"),
        request=Request(
            op="kernels.measure:known_answer",
            args=request_arguments(problem) | {"layouts": layouts, "hint": hint},
        ),
        criterion={"sha256": digests, "results": results, "flags": flags_for(problem.precision)},
        expected=known_answer_in_words(hint, sum(results.values())),
        when=condition(problem.precision, problem.kernel),
    )


def _error_bound(problem: "Problem", layouts: list[str], ranges: tuple[str, ...]) -> CaseDraft:
    check_has_bound(problem)
    sweep = _sizes(ranges)
    results = sum(_results(problem, layouts).values()) * (len(sweep) or 1)
    how = {"layouts": layouts} | ({"sweep": sweep} if sweep else {})
    return CaseDraft(
        name=name_of(problem, "bound"),
        request=Request(op="kernels.measure:error_bound", args=request_arguments(problem) | how),
        criterion={"worst": 1, "typical": 1, "results": results, "flags": flags_for(problem.precision)},
        expected=f"Worst and typical error ≤ 1 × bound in {results_in_words(results)}"
        + (f", for n = {', '.join(ranges)}" if ranges else ""),
        when=condition(problem.precision, problem.kernel),
    )
