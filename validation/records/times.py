"""When an entry was really made, as far as the other entries show. Its own date came from one clock."""

from bisect import bisect_right

from validation.records import clock
from validation.records.graph import Graph, Node


def _longest_in_order(nodes: list[Node]) -> list[Node]:
    """The most entries whose dates never run backwards."""
    ends: list[Node] = []
    before: dict[Node, Node | None] = {}
    for node in nodes:
        place = bisect_right(ends, node.time, key=lambda end: end.time)
        before[node] = ends[place - 1] if place else None
        ends[place : place + 1] = [node]
    found, last = [], ends[-1] if ends else None
    while last:
        found.append(last)
        last = before[last]
    return found


class Times:
    """An entry whose date contradicts most others, or lies ahead, was made between its neighbours."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._now, self._horizon = graph, clock.now(), clock.horizon()
        self._trusted: set[Node] | None = None

    def _bounds(self, node: Node) -> tuple[str, str]:
        if self._trusted is None:
            past = [each for each in self._graph.nodes if each.time <= self._horizon]
            dates = [each.time for each in past]
            self._trusted = set(past if dates == sorted(dates) else _longest_in_order(past))
        if node in self._trusted:
            return node.time, node.time
        first = max((each.time for each in self._trusted if each.within(node.past)), default="")
        last = min((each.time for each in self._trusted if node.within(each.past)), default=self._now)
        if first <= node.time <= last:  # it was only made on a parallel branch
            return node.time, node.time
        return first or min(node.time, last), max(first, last)

    def earliest(self, node: Node) -> str:
        return self._bounds(node)[0]

    def latest(self, node: Node) -> str:
        return self._bounds(node)[1]
