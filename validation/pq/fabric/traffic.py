"""The `traffic` kind: a trace of MPI and PyTorch collectives, replayed alone and together."""

import functools
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, Self, get_args

from pydantic import PrivateAttr

from validation.portable.cells import name_key
from validation.pq.fabric import judging
from validation.pq.fabric.schema import MAX_BYTES, Ceiling, Data, Operation, TimedFabricTest, limit_data
from validation.schema.base import Model, Text
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement
from validation.schema.workload import STACK_FACTS
from validation.stats.intervals import geometric_mean
from validation.stats.limits import shown

MAX_EVENTS = 100_000
SIDES = {"mpi": "mpi", "torch": "torch", "pytorch": "torch", "nccl": "torch", "gloo": "torch"}
METRICS = {
    "mpi_s": ("MPI alone", "s"),
    "torch_s": ("PyTorch alone", "s"),
    "together_s": ("both together", "s"),
    "slowdown": ("together, over the slower one alone", ""),
}
Event = tuple[str, str, int, float]


class TrafficLimits(Model):
    mpi_s: Ceiling | None = None
    torch_s: Ceiling | None = None
    together_s: Ceiling | None = None
    slowdown: Ceiling | None = None


def read_trace(path: Path) -> list[Event]:
    from validation.readers.table_reader import read_table

    table = read_table(path, ("library", "operation", "bytes"))
    if len(table) > MAX_EVENTS:
        raise table.error(MAX_EVENTS, f"a trace has at most {MAX_EVENTS:,} rows. Keep a typical stretch.")
    known = {name.replace("_", ""): name for name in get_args(Operation)}
    pauses = table.numbers("pause_ms") if "pause_ms" in table else [0.0] * len(table)
    columns = zip(
        table.texts("library"), table.texts("operation"), table.numbers("bytes"), pauses, strict=True
    )
    events = []
    for row, (library, written, size, pause) in enumerate(columns):
        operation = known.get("".join(filter(str.isalpha, name_key(written))).removeprefix("mpi"))
        operation = operation or {"bcast": "broadcast"}.get(
            name_key(written).removeprefix("mpi").lstrip("_ ")
        )
        if library.lower() not in SIDES:
            raise table.error(row, f"'{library[:40]}' is no library. Write mpi or torch.")
        if not operation:
            raise table.error(
                row, f"'{written[:40]}' is no collective. Write one of: {', '.join(known.values())}."
            )
        if not 1 <= size <= MAX_BYTES or size % 1 or pause < 0 or math.isinf(pause):
            raise table.error(row, "write `bytes` as a whole number up to 16 GiB, and no negative pause.")
        events.append(
            (SIDES[library.lower()], operation, int(size), 0.0 if math.isnan(pause) else pause / 1000)
        )
    return events


class TrafficTest(TimedFabricTest):
    library: Literal["nccl", "gloo"]  # for PyTorch's part
    trace: Text
    limits: TrafficLimits
    _events: list[Event] = PrivateAttr(default_factory=list)

    def with_files(self, path_of: Callable[[str], Path]) -> Self:
        self._events[:] = read_trace(path_of(self.trace))
        return self

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        freeze(self.trace)
        distinct = {side: len({e[1:3] for e in self._events if e[0] == side}) for side in ("mpi", "torch")}
        if not all(distinct.values()):
            raise ValueError(
                f"{self.trace} needs rows of both mpi and torch. For one alone, use `collective`."
            )
        work = {"name": "traffic", "events": [[*event[:3], float(event[3])] for event in self._events]}
        for shape in self.shapes:
            request = self.request(self.library, work, *[shape] * self.repeats)
            rules = {"rules": self.rules(self.library, shape, self.repeats), "distinct": distinct}
            for metric, (words, unit) in METRICS.items():
                if bound := getattr(self.limits, metric):
                    yield CaseDraft(
                        rules | limit_data(bound) | {"metric": metric, "unit": unit, "higher": False},
                        f"{self.trace}, {words}: {bound.words(f' {unit}'.rstrip())}; "
                        f"MPI and {self.where(self.library, shape)}",
                        request,
                        f"{shape}/{metric}",
                        self.titled(f"{words}, {shape}"),
                    )


def _values(criterion: Data, data: Data) -> list[float]:
    if criterion["metric"] != "slowdown":
        return [judging.slowest(launch, criterion["metric"].removesuffix("_s")) for launch in data["each"]]
    return [
        judging.slowest(launch, "together") / max(judging.slowest(launch, side) for side in ("mpi", "torch"))
        for launch in data["each"]
    ]


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    refusal = judging.unproven(criterion["rules"], data)
    for side, count in criterion["distinct"].items():
        refusal = refusal or judging.wrong_answers(data, side, functools.partial(lambda n, _: int(n), count))
    if refusal:
        return refusal
    return judging.judged(
        criterion, geometric_mean(_values(criterion, data)), judging.place_of(data["each"][0])
    )


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    rows = [
        (
            words[0].upper() + words[1:],
            f"{shown(geometric_mean(_values({'metric': m}, data)).estimate, 0)} {unit}",
        )
        for m, (words, unit) in METRICS.items()
    ]
    yield Table(f"The trace replayed with {judging.place_of(data['each'][0])}", (), rows)


TEST_TYPE = TestType(
    name="traffic",
    schema=TrafficTest,
    judge=judge,
    compare=functools.partial(judging.compared, _values),
    exhibits=exhibits,
    method=(
        "Each distinct call of the trace is first checked against its exact answer. Every rank then replays "
        "MPI's calls alone, PyTorch's alone, and both at once in two "
        "threads, with the trace's pauses. A time "
        f"is the slowest rank's. {judging.TIMING}"
    ),
    depends_on=STACK_FACTS,
)
