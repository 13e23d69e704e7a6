"""The `collective` kind: exact answers first, then latency and bus bandwidth by message size."""

import functools
from collections.abc import Iterator
from typing import Annotated, Self, get_args

from pydantic import Field, model_validator

from validation.portable import exact_answers
from validation.pq.fabric import judging
from validation.pq.fabric.schema import (
    Ceiling,
    Data,
    Floor,
    Library,
    Operation,
    Shapes,
    Size,
    TimedFabricTest,
    limit_data,
    size_words,
)
from validation.schema.base import Model
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, Verdict
from validation.schema.workload import STACK_FACTS
from validation.stats.intervals import geometric_mean
from validation.stats.limits import shown

METRICS = {"latency_us": ("latency", "µs", False), "bus_gb_per_s": ("bus bandwidth", "GB/s", True)}


class AtSize(Model):
    size: Size
    operation: Operation = "all_reduce"
    shapes: Shapes = ()  # by default, all of the test's
    latency_us: Ceiling | None = None
    bus_gb_per_s: Floor | None = None

    @model_validator(mode="after")
    def _limits_something(self) -> Self:
        if not (self.latency_us or self.bus_gb_per_s):
            raise ValueError("give `latency_us` or `bus_gb_per_s`.")
        return self


class CollectiveTest(TimedFabricTest):
    library: Library
    operations: Annotated[tuple[Operation, ...], OneOrMore, Field(min_length=1)] = get_args(Operation)
    sizes: Annotated[tuple[Size, ...], OneOrMore] = ()  # timed for the report, beside those with limits
    limits: tuple[AtSize, ...] = ()

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        for limit in self.limits:
            if limit.operation not in self.operations or not set(limit.shapes) <= set(self.shapes):
                raise ValueError("a limit names an operation or a shape that the test lacks. Add it there.")
        sizes = sorted({*self.sizes, *(limit.size for limit in self.limits)})
        launches = self.repeats if sizes else 1
        work = {
            "name": "collectives",
            "operations": self.operations,
            "sizes": sizes,
            "iterations": self.iterations,
        }
        for shape in self.shapes:
            request = self.request(
                self.library, work | {"operations": [*self.operations]}, *[shape] * launches
            )
            rules = {"rules": self.rules(self.library, shape, launches), "sizes": sizes}
            where = self.where(self.library, shape)
            for operation in self.operations:
                expected = f"Every element is exact at every rank; {where}"
                name, title = f"{shape}/{operation}", self.titled(f"answers of {operation}, {shape}")
                yield CaseDraft(rules | {"operation": operation}, expected, request, name, title)
            for limit in (limit for limit in self.limits if shape in (limit.shapes or self.shapes)):
                for metric, (words, unit, higher) in METRICS.items():
                    if bound := getattr(limit, metric):
                        asked = {"operation": limit.operation, "size": limit.size, "metric": metric}
                        yield CaseDraft(
                            rules | asked | limit_data(bound) | {"unit": unit, "higher": higher},
                            f"{words.capitalize()} {bound.words(f' {unit}')}; {where}",
                            request,
                            f"{shape}/{limit.operation}/{limit.size}/{metric}",
                            self.titled(f"{words} of {limit.operation}, {size_words(limit.size)}, {shape}"),
                        )


def bus_gb_per_s(operation: str, size: int, ranks: int, seconds: float) -> float:
    """nccl-tests, doc/PERFORMANCE.md: the bytes over the time, scaled by the share that must cross a link."""
    moved = 4 * max(exact_answers.lengths(operation, exact_answers.count_for(operation, size, ranks), ranks))
    share = {"all_reduce": 2 * (ranks - 1) / ranks, "broadcast": 1}.get(operation, (ranks - 1) / ranks)
    return moved * share / seconds / 1e9


def _values(criterion: Data, data: Data) -> list[float]:
    operation, size, ranks = criterion["operation"], criterion["size"], len(data["each"][0]["ranks"])
    seconds = [judging.slowest(launch, f"{operation}/{size}") for launch in data["each"]]
    if criterion["metric"] == "latency_us":
        return [1e6 * each for each in seconds]
    return [bus_gb_per_s(operation, size, ranks, each) for each in seconds]


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    rules, operation = criterion["rules"], criterion["operation"]

    def trials(ranks: int) -> int:
        return len(exact_answers.trials(operation, rules["library"], ranks)) + len(criterion["sizes"])

    if refusal := judging.unproven(rules, data) or judging.wrong_answers(data, operation, trials):
        return refusal
    first = data["each"][0]
    if "metric" not in criterion:
        actual = f"Exact in {trials(len(first['ranks']))} trials; {judging.place_of(first)}"
        return Judgement(verdict=Verdict.PASS, actual=actual)
    if len(first["ranks"]) == 1:
        return Judgement(verdict=Verdict.FAIL, actual="One rank has no link to time.")
    return judging.judged(criterion, geometric_mean(_values(criterion, data)), judging.place_of(first))


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    first, sizes = data["each"][0], criterion["sizes"]
    if "metric" in criterion or not sizes or len(first["ranks"]) == 1:
        return
    operations = list(first["ranks"][0]["data"]["answers"])
    if criterion["operation"] != min(operations):
        return

    def figure(operation: str, size: int, metric: str) -> float:
        return geometric_mean(
            _values({"operation": operation, "size": size, "metric": metric}, data)
        ).estimate

    rows = [
        (size_words(size), *(" and ".join(shown(figure(o, size, m), 0) for m in METRICS) for o in operations))
        for size in sizes
    ]
    place = judging.place_of(first)
    yield Table(f"Latency in µs and bus bandwidth in GB/s, with {place}", ("Message", *operations), rows)
    if len(sizes) > 2:
        yield Chart(
            f"Bus bandwidth by message size, with {place}",
            "Bus bandwidth of each collective against the size of the message.",
            "Message (KiB)",
            "Bus bandwidth (GB/s)",
            [
                Series(o, [s / 1024 for s in sizes], [figure(o, s, "bus_gb_per_s") for s in sizes])
                for o in operations
            ],
            log_x=True,
        )


TEST_TYPE = TestType(
    name="collective",
    schema=CollectiveTest,
    judge=judge,
    compare=functools.partial(judging.compared, _values),
    exhibits=exhibits,
    method=(
        "Each rank sends whole numbers whose every partial sum is exact, in several types and odd lengths, "
        "and compares every element that it receives with the answer computed in NumPy. Latency is the "
        "slowest rank's time for one call, and bus bandwidth is as nccl-tests defines it. No time counts "
        f"unless the answers are exact. {judging.TIMING}"
    ),
    depends_on=STACK_FACTS,
)
