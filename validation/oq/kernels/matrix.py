"""The matrix that a protocol states in a few lines, and its expansion into problems."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields, replace
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from validation.schema.base import Text
from validation.schema.errors import suggest
from validation.schema.fields import FreeForm, OneOrMore
from validation.schema.protocol import Condition, Test

if TYPE_CHECKING:
    from validation.agent.kernels.problem import Parts, Problem

Names = Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]
MAX_PROBLEMS = 100_000  # in one test, each size of a sweep included
NO_ANSWER = (ArithmeticError, LookupError, MemoryError, TypeError, ValueError)  # as a reference raises it
SPREADS = (15, 3, 1, 1 / 4, 1 / 16, 1 / 64, 1 / 256)
# The torch releases from which these kernels exist in 16 bits on a CPU.
CPU_SINCE: dict[str, dict[str, tuple[str, ...]]] = {
    "bf16": {"2.1": ("pad",), "2.3": ("interpolate",), "2.5": ("bce",), "2.6": ("mse_loss",)},
    "fp16": {
        "2.5": ("bce", "cross_entropy", "nll_loss"),
        "2.6": ("mse_loss", "pad"),
        "2.10": ("smooth_l1_loss",),
    },
}


def check_names(what: str, names: Iterable[str], choices: Iterable[str]) -> None:
    choices = list(choices)
    for name in names:
        if name not in choices:
            remedy = suggest(name, choices) or f"Use one of: {', '.join(choices) or 'none'}."
            raise ValueError(f"unknown {what} '{name}'. {remedy}")


def sizes_of(shape: str, swept: bool = False) -> list[int]:
    """In a swept shape, n is given as 0."""
    sizes = [size.strip() for size in re.split("[xX×]", shape)]
    if swept != ("n" in sizes):
        raise ValueError(
            f"a test with `n` has n in each shape, as in 3xn, and no other does. Correct {shape}."
        )
    if not all(re.fullmatch(r"n|[1-9]\d{0,11}", size) for size in sizes):
        raise ValueError(f"'{shape}' is not a shape. Write sizes from 1 joined by x, such as 64x128x32.")
    return [0 if size == "n" else int(size) for size in sizes]


def condition(precision: str, kernel: str = "") -> Condition:
    """Where a precision exists at all."""
    since = next(
        (release for release, names in CPU_SINCE.get(precision, {}).items() if kernel in names), None
    )
    if precision == "tf32":
        return {"device.type": "cuda", "torch.backend": "cuda", "device.capability": ">=8.0"}
    if precision == "fp16":
        return {"either": [{"device.type": "cuda"}, {"torch.version": f">={since or '2.3'}"}]}
    if precision == "bf16":
        cpu = {"device.type": "cpu"} | ({"torch.version": f">={since}"} if since else {})
        return {"either": [cpu, {"device.capability": ">=8.0"}]}
    return {}


class Matrix(Test):
    kernel: Names
    precision: Names = ("fp32",)
    shape: Names
    values: Names = ("plain",)
    arguments: Annotated[tuple[FreeForm, ...], OneOrMore, Field(min_length=1)] = ({},)
    entry_points: Annotated[tuple[Text, ...], OneOrMore] = ()
    gradients: bool = False

    def problems(self, swept: int = 0) -> Iterator["Problem"]:
        """`swept` is the number of sizes that n takes."""
        from validation.agent.kernels.catalogue import KERNELS
        from validation.agent.kernels.formats import FORMATS
        from validation.agent.kernels.inputs import VALUES
        from validation.agent.kernels.problem import Problem

        check_names("kernel", self.kernel, KERNELS)
        check_names("precision", self.precision, FORMATS)
        check_names("values", self.values, VALUES)
        axes = self.kernel, self.shape, self.arguments, self.values, self.precision
        if (count := math.prod(map(len, axes)) * (swept or 1)) > MAX_PROBLEMS:
            raise ValueError(
                f"its lists multiply to {count:,} problems, over {MAX_PROBLEMS:,}. Shorten them."
            )
        for kernel, shape, arguments, values, precision in itertools.product(*axes):
            gradients = self.gradients and KERNELS[kernel].differentiable != 0 and "int" not in precision
            sizes = sizes_of(shape, bool(swept))
            problem = Problem(kernel, precision, sizes, values, dict(arguments), gradients)
            problem.only = list(self.entry_points)
            _check(problem)
            yield problem


def _check(problem: "Problem") -> None:
    kernel, name = problem.definition, problem.kernel
    check_names(f"argument of {name}:", problem.arguments, kernel.arguments)
    check_names(f"entry point of {name}:", problem.only, kernel.entries)
    if missing := [
        key for key, needed in kernel.arguments.items() if needed and key not in problem.arguments
    ]:
        raise ValueError(f"{name} needs the argument {missing[0]}. Add it under `arguments`.")
    rank, axes = len(problem.shape), len(kernel.shape.split("x"))
    if kernel.shape != "any" and (rank < axes if "..." in kernel.shape else rank != axes):
        raise ValueError(f"a shape of {name} is {kernel.shape}. Correct {_shape(problem)}.")


def _word(value: object) -> str:
    if isinstance(value, list):
        return "x".join(map(_word, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _shape(problem: "Problem") -> str:
    return "x".join(str(size or "n") for size in problem.shape)


def name_of(problem: "Problem", *more: str) -> str:
    """Safe to paste into a shell."""
    words = [problem.kernel, problem.precision, _shape(problem)]
    if problem.values != "plain":
        words.append(problem.values)
    if problem.broadcast:
        words.append("broadcast")
    words += [f"{key}={_word(value)}" for key, value in problem.arguments.items()]
    return re.sub(r"[^\w.=+-]", "_", "-".join([*words, *more]))


def request_arguments(problem: "Problem") -> dict[str, Any]:
    """Without what is empty, since every run stores it."""
    given = {field.name: getattr(problem, field.name) for field in fields(problem)}
    defaults = {field.name: field.default for field in fields(problem) if field.default is not MISSING}
    return {name: value for name, value in given.items() if value and value != defaults.get(name)}


def check_has_bound(problem: "Problem") -> None:
    if problem.form.integer or problem.form.bits < 8:
        raise ValueError(
            f"{problem.precision} has no error bound. Use `type: kernel` with `oracle: known_answer`."
        )


def exact_answer(problem: "Problem") -> tuple["Parts", float]:
    try:
        return problem.exact()
    except NO_ANSWER as cause:
        raise ValueError(f"{name_of(problem)} cannot be computed: {cause}. Correct the test.") from cause


def solved(problem: "Problem") -> tuple["Problem", dict[str, str]]:
    """The problem with inputs on which every order of summation is exact, and its digests."""
    from validation.agent.kernels.problem import digest

    kernel, form = problem.definition, problem.form
    if not kernel.exact:
        raise ValueError(f"{problem.kernel} has no known answer. Use `oracle: error_bound`.")
    spreads: tuple[float, ...] = (0,)
    if kernel.exact == "integers":
        check_names(
            "values for a known answer:", [problem.values], ("plain", "positive", "ones", "nan", "infinity")
        )
        spreads = SPREADS[0 if form.bits > 11 and not kernel.transform else 1 :]
    # fp8 factors are summed in a wider accumulator, of which 11 bits are safe everywhere.
    limit = 2.0 ** (11 if form.bits < 7 else form.bits)
    while spreads:
        trial = replace(problem, spread=spreads[0])
        parts, reach = exact_answer(trial)
        if not trial.spread or reach <= limit:
            return trial, {name: digest((x.dtype, x.v) for x in part) for name, part in parts.items()}
        # A sum shrinks at most with the square of the spread, so some steps cannot be enough.
        spreads = tuple(s for s in spreads[1:] if reach * (s / trial.spread) ** 2 <= limit)
    raise ValueError(f"the sums of {name_of(problem)} outgrow its format. Use `oracle: error_bound`.")
