"""What the fabric's kinds of test share: shapes, sizes, limits and the request."""

import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from validation.pq.limits import Limit
from validation.schema.fields import OneOrMore
from validation.schema.protocol import Request, Test
from validation.schema.workload import Positive

Data = dict[str, Any]
Operation = Literal["all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast"]
Library = Literal["nccl", "gloo", "mpi"]
NAMES = {"nccl": "NCCL", "gloo": "Gloo", "mpi": "MPI"}
MAX_BYTES = 16 << 30
START_S, WHOLE_S = 120, 6 * 3600
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30}


class Shape(NamedTuple):
    nodes: int  # 0: all that take part
    ranks: int  # on each

    def __str__(self) -> str:
        return f"{self.nodes or 'all'}x{self.ranks}"

    @property
    def words(self) -> str:
        nodes = (
            "every node"
            if not self.nodes
            else "one node"
            if self.nodes == 1
            else f"each of {self.nodes} nodes"
        )
        return f"{self.ranks} rank{'s' if self.ranks > 1 else ''} on {nodes}"


def _shape(text: Any) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(all|[1-9]\d{0,4})\s*[x×]\s*([1-9]\d{0,2})", str(text).strip().lower())):
        raise ValueError(f"'{text}' is no shape. Write nodes x ranks on each, such as 2x8 or allx1.")
    return 0 if match[1] == "all" else int(match[1]), int(match[2])


def bytes_of(text: Any) -> int:
    match = re.fullmatch(r"(\d{1,12})\s*(?:([kmg]i?)?b)?", str(text).strip().lower())
    if not match or not 0 < (size := int(match[1]) * _UNITS[match[2] or ""]) <= MAX_BYTES:
        raise ValueError(f"'{text}' is no size from 1 B to 16 GiB. Write it like 8 B, 64 KiB or 1 GB.")
    return size


def size_words(size: int) -> str:
    unit = next((name for name in ("Gi", "Mi", "Ki") if size % _UNITS[name.lower()] == 0), "")
    return f"{size // _UNITS[unit.lower()]:,} {unit}B"


def _bounded(side: str) -> AfterValidator:
    def check(limit: Limit) -> Limit:
        bound = limit.low if side == "at_least" else limit.high
        if bound is None or bound <= 0:
            raise ValueError(f"this limit needs `{side}` above 0, or a `reference` with its share. Add it.")
        return limit

    return AfterValidator(check)


Size = Annotated[int, BeforeValidator(bytes_of)]
Shapes = Annotated[tuple[Annotated[Shape, BeforeValidator(_shape)], ...], OneOrMore]
Floor = Annotated[Limit, _bounded("at_least")]
Ceiling = Annotated[Limit, _bounded("at_most")]


class FabricTest(Test):
    shapes: Annotated[Shapes, Field(min_length=1)]
    stall_s: Annotated[Positive, Field(le=3600)] = 120  # without progress, after which the ranks are named
    shared_machine: bool = False  # whether several nodes may be one machine

    def rules(self, library: str, shape: Shape, launches: int) -> Data:
        return {"library": library, "shape": list(shape), "launches": launches, "shared": self.shared_machine}

    def where(self, library: str, shape: Shape) -> str:
        shared = ", which may share a machine" if self.shared_machine and shape.nodes != 1 else ""
        return f"{NAMES[library]} with {shape.words}{shared}"

    def titled(self, part: str) -> str:
        return f"{self.title}: {part}" if self.title else part[0].upper() + part[1:]

    def request(self, library: str, work: Data, *shapes: Shape, inputs: tuple[str, ...] = ()) -> Request:
        """One launch for each of `shapes`."""
        mpi = library == "mpi" or work["name"] == "traffic"
        return Request(
            op="fabric.ranks:run",
            args={"library": library, "mpi": mpi, "work": work, "stall_s": self.stall_s, "start_s": START_S},
            each=tuple({"shape": list(shape)} for shape in shapes),
            inputs=inputs,
            timeout_s=WHOLE_S,
            per_device=False,
        )


class TimedFabricTest(FabricTest):
    repeats: Annotated[int, Field(ge=2, le=100)] = 3
    iterations: Annotated[int, Field(ge=1, le=100_000)] = 20


def limit_data(limit: Limit) -> Data:
    return {"low": limit.low, "high": limit.high, "baselines": limit.baselines}
