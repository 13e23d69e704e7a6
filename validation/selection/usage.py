"""What a log says that production spends its time or money on, and the few entries that cover most of it."""

import math
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from validation.schema.errors import InputError


@dataclass(frozen=True)
class OperatorCall:
    """An operator's arguments, as torch's profiler records them."""

    op: str
    shapes: tuple[object, ...]
    types: tuple[str, ...]
    values: tuple[str, ...]


@dataclass(frozen=True)
class LoggedUse:
    name: str
    amount: float
    count: int
    call: OperatorCall | None = None


@dataclass(frozen=True)
class UsageLog:
    path: Path
    measure: str  # what the amounts are
    used: Sequence[LoggedUse]


@dataclass(frozen=True)
class ReducedLog:
    log: UsageLog
    chosen: Sequence[LoggedUse]
    left_out: Sequence[LoggedUse]
    total: float

    def share(self, *used: LoggedUse) -> float:
        return math.fsum(each.amount for each in used) / self.total


@dataclass(frozen=True)
class SweepComparison:
    """A candidate's time for the logged mix, relative to the first candidate's."""

    candidate: str
    full: float
    reduced: float
    error: float


def reduce(log: UsageLog, cover: float) -> ReducedLog:
    """The largest first, which is the smallest set that reaches the share."""
    used = sorted((each for each in log.used if each.amount > 0), key=lambda each: (-each.amount, each.name))
    if not used:
        raise InputError(f"{log.path} holds no {log.measure} above 0. Name a log of work that ran.")
    total, count = math.fsum(each.amount for each in used), len(used)
    if cover < 1:
        reached = list(accumulate(each.amount for each in used))
        count = bisect_left(reached, cover * total * (1 - 1e-12)) + 1  # less a trifle for rounding
    return ReducedLog(log, used[:count], used[count:], total)


def sweep_errors(reduction: ReducedLog, path: Path) -> list[SweepComparison]:
    from validation.readers.table_reader import read_table

    rows = read_table(path, ("name", "candidate", "seconds"))
    everything = [*reduction.chosen, *reduction.left_out]
    # macOS may save an accent apart from its letter.
    logged = {unicodedata.normalize("NFC", each.name): each.name for each in everything}
    names = [logged.get(unicodedata.normalize("NFC", name), name) for name in rows.texts("name")]
    times: dict[str, dict[str, float]] = {}
    cells = zip(rows.texts("candidate"), names, rows.numbers("seconds").tolist(), strict=True)
    for row, (candidate, name, seconds) in enumerate(cells):
        if not (candidate and name and 0 < seconds < math.inf):
            raise rows.error(row, "a name, a candidate and seconds above 0 are needed. Fill them in.")
        if name in times.setdefault(candidate, {}):
            raise rows.error(row, f"{candidate} has {name} twice. Keep one row.")
        times[candidate][name] = seconds
    for candidate, own in times.items():
        if lacking := next((each.name for each in everything if each.name not in own), None):
            raise InputError(f"{path} is no full sweep: {candidate} has no row for '{lacking}'. Add it.")
    if len(times) < 2:
        raise InputError(f"{path} has one candidate. Put the logged system first, and add the others.")
    base, *others = times

    def relative(candidate: str, used: Sequence[LoggedUse]) -> float:
        scaled = (each.amount * times[candidate][each.name] / times[base][each.name] for each in used)
        return math.fsum(scaled) / math.fsum(each.amount for each in used)

    pairs = {name: (relative(name, everything), relative(name, reduction.chosen)) for name in others}
    errors = [
        SweepComparison(name, full, reduced, reduced / full - 1) for name, (full, reduced) in pairs.items()
    ]
    return [SweepComparison(base, 1, 1, 0), *errors]


def sweep_words(errors: Sequence[SweepComparison]) -> str:
    first, *others = errors
    differences = ", ".join(f"{each.error:+.1%} for {each.candidate}" for each in others)
    if sorted(errors, key=lambda each: each.full) == sorted(errors, key=lambda each: each.reduced):
        order = "The order of the candidates is the same"
    else:
        order = "It changes the candidates' order"
    return f"Against the full sweep, its time relative to {first.candidate} is off by {differences}. {order}."
