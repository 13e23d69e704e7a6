"""What a log says that production spends its time or money on, and the few entries that cover most of it."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from validation.schema.errors import InputError


@dataclass(frozen=True)
class Call:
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
    call: Call | None = None


@dataclass(frozen=True)
class UsageLog:
    path: Path
    measure: str  # what the amounts are
    used: Sequence[LoggedUse]


@dataclass(frozen=True)
class Reduction:
    log: UsageLog
    chosen: Sequence[LoggedUse]
    left_out: Sequence[LoggedUse]
    total: float

    def share(self, *used: LoggedUse) -> float:
        return math.fsum(each.amount for each in used) / self.total


@dataclass(frozen=True)
class SweepError:
    """A candidate's time for the logged mix, relative to the first candidate's."""

    candidate: str
    full: float
    reduced: float
    error: float


def reduce(log: UsageLog, cover: float) -> Reduction:
    """The largest first, which is the smallest set that reaches the share."""
    used = sorted((each for each in log.used if each.amount > 0), key=lambda each: (-each.amount, each.name))
    if not used:
        raise InputError(f"{log.path} holds no {log.measure} above 0. Name a log of work that ran.")
    total, reached, count = math.fsum(each.amount for each in used), 0.0, 0
    while count < len(used) and (cover == 1 or reached < cover * total * (1 - 1e-12)):
        reached, count = reached + used[count].amount, count + 1
    return Reduction(log, used[:count], used[count:], total)


def sweep_errors(reduction: Reduction, path: Path) -> list[SweepError]:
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
    found = [SweepError(name, full, reduced, reduced / full - 1) for name, (full, reduced) in pairs.items()]
    return [SweepError(base, 1, 1, 0), *found]


def sweep_words(errors: Sequence[SweepError]) -> str:
    full, reduced = (
        [e.candidate for e in sorted(errors, key=lambda e: getattr(e, k))] for k in ("full", "reduced")
    )
    each = ", ".join(f"{e.error:+.1%} for {e.candidate}" for e in errors[1:])
    order = (
        "The order of the candidates is the same" if full == reduced else "It changes the candidates' order"
    )
    return f"Against the full sweep, its time relative to {errors[0].candidate} is off by {each}. {order}."
