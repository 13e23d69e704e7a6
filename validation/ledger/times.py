"""When an entry was really made, as far as the other entries show. Its own date came from one clock."""

from bisect import bisect_right

from validation.ledger import clock
from validation.ledger.graph import Graph, LedgerEntry


def _longest_in_order(entries: list[LedgerEntry]) -> list[LedgerEntry]:
    """The most entries whose dates never run backwards."""
    ends: list[LedgerEntry] = []
    before: dict[LedgerEntry, LedgerEntry | None] = {}
    for entry in entries:
        place = bisect_right(ends, entry.time, key=lambda end: end.time)
        before[entry] = ends[place - 1] if place else None
        ends[place : place + 1] = [entry]
    longest, last = [], ends[-1] if ends else None
    while last:
        longest.append(last)
        last = before[last]
    return longest


class Times:
    """An entry whose date contradicts most others, or lies ahead, was made between its neighbours."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._now, self._horizon = graph, clock.now(), clock.horizon()
        self._trusted: set[LedgerEntry] | None = None

    def _bounds(self, entry: LedgerEntry) -> tuple[str, str]:
        if self._trusted is None:
            past = [each for each in self._graph.entries if each.time <= self._horizon]
            dates = [each.time for each in past]
            self._trusted = set(past if dates == sorted(dates) else _longest_in_order(past))
        if entry in self._trusted:
            return entry.time, entry.time
        first = max((each.time for each in self._trusted if each.within(entry.past)), default="")
        last = min((each.time for each in self._trusted if entry.within(each.past)), default=self._now)
        if first <= entry.time <= last:  # it was only made on a parallel branch
            return entry.time, entry.time
        return first or min(entry.time, last), max(first, last)

    def earliest(self, entry: LedgerEntry) -> str:
        return self._bounds(entry)[0]

    def latest(self, entry: LedgerEntry) -> str:
        return self._bounds(entry)[1]
