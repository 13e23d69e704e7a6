"""What the sample inputs of torch's operator database try, and the library's protocols do not.

    python -m tests.oq_kernels.gaps

Both are watched at torch's dispatcher, in fp32 and forward only. A trait is an operator, one of its
parameters and a property of what was passed, such as (aten.gather, index, a size of 1).
"""

import contextlib
import dataclasses
import importlib
import warnings
from collections import Counter

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from validation.agent.kernels.calls import Caller
from validation.agent.kernels.catalogue import KERNELS
from validation.agent.kernels.problem import Problem
from validation.agent.kernels.variations import recipes_for
from validation.suite.protocol_file import Protocol, locate

FIELDS = {field.name for field in dataclasses.fields(Problem)}
LARGEST = 20_000  # elements; larger operands show no other trait


def properties(value, parameter):
    if isinstance(value, torch.Tensor):
        yield from ["no elements"] * (value.numel() == 0)
        yield from ["a size of 1"] * (1 in value.shape)
        yield from ["no axes"] * (value.ndim == 0)
        yield from ["strided"] * (not value.is_contiguous())
        if value.is_floating_point():
            yield from ["NaN or infinity"] * (not value.isfinite().all())
    elif isinstance(value, list | tuple) and any(isinstance(item, torch.Tensor) for item in value):
        for item in value:
            yield from properties(item, parameter)
    elif parameter.has_default_value() and value not in (None, parameter.default_value):
        yield "not the default"


class Traits(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operators, self.seen = set(), set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        if not operator.is_view:
            name, parameters = operator.overloadpacket.__name__, operator._schema.arguments
            given = dict(zip((parameter.name for parameter in parameters), args, strict=False)) | (
                kwargs or {}
            )
            self.operators.add(name)
            for parameter in parameters:
                value = given.get(parameter.name)
                self.seen |= {(name, parameter.name, what) for what in properties(value, parameter)}
        return result


def calls_of(arguments):
    stated = Problem(**{name: value for name, value in arguments.items() if name in FIELDS})
    stated.gradients = False
    if "variations" in arguments:
        recipes = recipes_for(stated)
        variations = (recipes[name].build() for name in arguments["variations"] if name in recipes)
        return [(variation.problem, variation.layouts) for variation in variations]
    problems = [
        dataclasses.replace(stated, shape=[size or n for size in stated.shape])
        for n in arguments.get("sweep", [0])[:2]
    ]
    return [(problem, arguments["layouts"]) for problem in problems if problem.operands[0].size <= LARGEST]


def of_the_library(cases, judge):
    traits = Traits()
    for case in cases:
        if case.judge.startswith(judge) and case.request.args["precision"] in ("fp32", "int64"):
            for problem, layouts in calls_of(case.request.args):
                caller = Caller(problem, "cpu")
                with traits:
                    caller.distinct(layouts, may_refuse=True)
    return traits


def of_the_database():
    database = importlib.import_module("torch.testing._internal.common_methods_invocations").op_db
    entries = (entry for kernel in KERNELS.values() for entry in kernel.entries)
    ours = {entry.partition("(")[0].rpartition(".")[2] for entry in entries} | set(KERNELS)
    shared = [info for info in database if info.name.rpartition(".")[2] in ours]
    shared = [info for info in shared if not info.name.startswith(("masked.", "special.", "sparse."))]
    traits, count = Traits(), 0
    for info in (info for info in shared if torch.float32 in info.supported_dtypes("cpu")):
        for sample in info.sample_inputs("cpu", torch.float32):
            with traits, contextlib.suppress(RuntimeError):
                info.op(sample.input, *sample.args, **sample.kwargs)
                count += 1
    names = [{info.name for info in infos} for infos in (shared, database)]
    print(f"{count:,} samples of {len(names[0])} functions, of the database's {len(names[1])}")
    return traits


def main():
    warnings.simplefilter("ignore")
    cases = [case for name in ("oq", "oq-open-faults") for case in Protocol(locate(name)).freeze().cases]
    plain, varied, theirs = (
        of_the_library(cases, "kernel/"),
        of_the_library(cases, "variations/"),
        of_the_database(),
    )
    wanted = {trait for trait in theirs.seen if trait[0] in plain.operators | varied.operators}
    missed = wanted - plain.seen - varied.seen
    print("Property: in the database, in the kernel tests, with the variations")
    for what, count in sorted(Counter(trait[2] for trait in wanted).items()):
        met = [sum(trait[2] == what for trait in some) for some in (wanted & plain.seen, wanted - missed)]
        print(f"{what}: {count}, {met[0]}, {met[1]}")
        print("  missed:", *sorted(f"{name}({given})" for name, given, own in missed if own == what))
    print("Operators not called:", *sorted(theirs.operators - plain.operators - varied.operators))


if __name__ == "__main__":
    main()
