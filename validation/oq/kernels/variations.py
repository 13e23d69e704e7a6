"""A kernel with each of its sizes, operands and masks varied in turn."""

from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Annotated

from validation.oq.kernels.common import flags_for
from validation.oq.kernels.judges.kernel import results_in_words
from validation.oq.kernels.matrix import (
    NO_ANSWER,
    Matrix,
    Names,
    check_has_bound,
    check_names,
    condition,
    exact_answer,
    name_of,
    request_arguments,
)
from validation.schema.base import Text
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request

if TYPE_CHECKING:
    from validation.agent.kernels.problem import Problem
    from validation.agent.kernels.variations import Recipe, Variation


class VariationsTest(Matrix):
    # Kinds of variation, or single ones by name.
    vary: Names = ("empty", "single", "nan", "infinity", "zero", "layout", "out")
    without: Annotated[tuple[Text, ...], OneOrMore] = ()  # names, in which * stands for any text

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        from validation.agent.kernels.variations import distinct_entries

        last, variations = None, {}
        for problem in self.problems():
            check_has_bound(problem)
            problem.only = problem.only or distinct_entries(problem)
            # Every precision has the same variations, and choosing them is most of the work.
            if (in_fp32 := replace(problem, precision="fp32")) != last:
                last, variations = in_fp32, self._chosen(in_fp32)
            yield self._case(problem, variations)

    def _chosen(self, problem: "Problem") -> dict[str, "Variation"]:
        from validation.agent.kernels.variations import KINDS, recipes_for

        exact_answer(problem)
        recipes, chosen = recipes_for(problem), {}
        check_names("variation", self.vary, [*KINDS, *recipes])
        for pattern in self.without:
            if not any(fnmatchcase(name, pattern) for name in recipes):
                raise ValueError(f"no variation is named '{pattern}'. Correct it under `without`.")
        for name, recipe in recipes.items():
            wanted = name in self.vary or recipe.kind in self.vary
            left_out = any(fnmatchcase(name, pattern) for pattern in self.without)
            if wanted and not left_out and (variation := _if_defined(recipe)):
                chosen[name] = variation
        if not chosen:
            raise ValueError(f"{name_of(problem)} has none of the variations under `vary`. Name another.")
        return chosen

    def _case(self, problem: "Problem", variations: dict[str, "Variation"]) -> CaseDraft:
        counts = [(variation.results, variation.may_refuse) for variation in variations.values()]
        results = sum(count for count, _ in counts)
        may_refuse = sum(count for count, allowed in counts if allowed)
        expected = f"Worst and typical error ≤ 1 × bound in {results_in_words(results)}"
        expected += f", varying {', '.join(self.vary)}"
        if self.without:
            expected += f", without {', '.join(self.without)}"
        if may_refuse:
            expected += f"; torch may refuse {may_refuse}"
        return CaseDraft(
            name=name_of(problem),
            request=Request(
                op="kernels.measure:varied", args=request_arguments(problem) | {"variations": [*variations]}
            ),
            criterion={
                "worst": 1,
                "typical": 1,
                "results": results,
                "may_refuse": may_refuse,
                "flags": flags_for(problem.precision),
            },
            expected=expected,
            when=condition(problem.precision, problem.kernel),
        )


def _if_defined(recipe: "Recipe") -> "Variation | None":
    """Some have no answer: the largest of no elements, the variance of one, a filter beyond its input."""
    import numpy as np

    if not recipe.may_be_undefined:
        return recipe.build()
    try:
        variation = recipe.build()
        parts, _ = variation.problem.exact()
    except NO_ANSWER:
        return None
    return None if any(np.isnan(x.v).any() for part in parts.values() for x in part) else variation
