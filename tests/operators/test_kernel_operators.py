"""The table from the library's kernels to operators, against the calls that those kernels make."""

from fnmatch import fnmatchcase

import pytest

from validation.agent.context import Context
from validation.agent.kernels import generators
from validation.agent.kernels.calls import Caller
from validation.agent.kernels.distributions import DISTRIBUTIONS
from validation.agent.kernels.problem import Problem
from validation.agent.operators.survey import Survey
from validation.agent.operators.watcher import Watcher
from validation.oq.operators.kernel_operators import OPERATORS
from validation.suite.protocol_file import Protocol, locate

FIELDS = ("kernel", "precision", "shape", "arguments")


def called(work, *args):
    survey = Survey()
    with Watcher(survey).watching():
        work(*args)
    return {operator for operator, _, _ in survey.ways}


def reaches(kernel, operators):
    return any(fnmatchcase(name, pattern) for name in operators for pattern in OPERATORS[kernel].split())


@pytest.mark.slow
def test_each_entry_point_of_a_kernel_calls_one_of_its_operators(tmp_path):
    requests = (case.request for case in Protocol(locate("oq")).freeze().cases if case.judge == "kernel/1")
    problems = {}
    for args in (request.args for request in requests if request.args["kernel"] != "fp8_matmul"):
        # A product with nothing to sum may be taken elementwise, which `mul`'s own cases test.
        if 0 not in args["shape"] and args["shape"] != [1, 1, 1] and args["precision"] != "tf32":
            problems.setdefault(args["kernel"], Problem(**{key: args[key] for key in FIELDS if key in args}))
    assert len(problems) > 150
    unreached = {}
    for kernel, problem in problems.items():
        for entry in problem.entries:
            operators = called(list, Caller(problem, "cpu").call(entry, "transposed", False))
            if operators and not reaches(kernel, operators):
                unreached[kernel, entry] = operators
    assert unreached == {}
    for name in DISTRIBUTIONS:
        assert reaches(name, called(generators.draws, Context(tmp_path, {}), name, "fp32", 2**14)), name
