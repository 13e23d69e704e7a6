"""The `links` kind: each pair of ranks exchanges a message, which finds the slow link."""

import functools
import statistics
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.portable.exact_answers import partner, turns
from validation.pq.fabric import judging
from validation.pq.fabric.schema import Data, Floor, Library, Size, TimedFabricTest, limit_data, size_words
from validation.pq.limits import Share
from validation.pq.metrics import percent
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, Reason, Verdict, conclude
from validation.schema.workload import STACK_FACTS
from validation.stats.intervals import Interval, geometric_means
from validation.stats.limits import at_least, shown

Pair = tuple[int, int]
FEWEST_ALIKE = 3


class LinksTest(TimedFabricTest):
    library: Library
    size: Size
    gb_per_s: Floor
    below_median: Share | None = None  # by how much a link may be slower than the others of its sort
    rounds: Annotated[int, Field(ge=1)] = 63  # each pair meets, up to 64 ranks

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        work = {"name": "links", "size": self.size, "iterations": self.iterations, "most_turns": self.rounds}
        for shape in self.shapes:
            if shape == (1, 1):
                raise ValueError("one rank has no link. Remove the shape 1x1.")
            request = self.request(self.library, work, *[shape] * self.repeats)
            asked = {
                "rules": self.rules(self.library, shape, self.repeats),
                "size": self.size,
                "rounds": self.rounds,
            }
            asked |= limit_data(self.gb_per_s) | {"unit": "GB/s", "higher": True, "share": self.below_median}
            expected = f"Each link returns {size_words(self.size)} intact, at {self.gb_per_s.words(' GB/s')}"
            if self.below_median:
                expected += f", and at most {percent(self.below_median)} below the median of its sort"
            expected += f"; {self.where(self.library, shape)}"
            yield CaseDraft(asked, expected, request, str(shape), self.titled(f"links, {shape}"))


def _speeds(criterion: Data, data: Data) -> dict[Pair, list[float]]:
    size = len(data["each"][0]["ranks"])
    met = (
        (rank, partner(rank, size, t))
        for t in range(min(turns(size), criterion["rounds"]))
        for rank in range(size)
    )
    moved = 2 * 4 * max(criterion["size"] // 4, 1) / 1e9
    return {
        (one, other): [moved / launch["ranks"][one]["data"]["seconds"][str(other)] for launch in data["each"]]
        for one, other in met
        if other is not None and one < other
    }


def _slowest(criterion: Data, data: Data) -> list[float]:
    return min(_speeds(criterion, data).values(), key=statistics.geometric_mean)


def _name(ranks: list[Data], *ends: int) -> str:
    return " to ".join(
        f"rank {end}" + (f" ({ranks[end]['node']})" if ranks[end]["node"] else "") for end in ends
    )


def _floors(criterion: Data, ranks: list[Data], bandwidths: dict[Pair, Interval]) -> dict[Pair, float]:
    """Links within a node and between nodes are two sorts, each with its own median."""
    floors = dict.fromkeys(bandwidths, float(criterion["low"]))
    for inside in (True, False) if criterion["share"] else ():
        alike = [pair for pair in bandwidths if (ranks[pair[0]]["node"] == ranks[pair[1]]["node"]) == inside]
        if len(alike) >= FEWEST_ALIKE:
            usual = statistics.median(bandwidths[pair].estimate for pair in alike)
            floors |= dict.fromkeys(alike, max(criterion["low"], usual * (1 - criterion["share"])))
    return floors


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    if refusal := judging.unproven(criterion["rules"], data):
        return refusal
    speeds, ranks = _speeds(criterion, data), data["each"][0]["ranks"]
    for one, other in speeds:
        if any(launch["ranks"][one]["data"]["wrong"][str(other)] != 0 for launch in data["each"]):
            return Judgement(
                verdict=Verdict.FAIL, actual=f"Data came back altered: {_name(ranks, one, other)}"
            )
    bandwidths = dict(zip(speeds, geometric_means([*speeds.values()]), strict=True))
    # One slow link fails the test, so that side is corrected for their number.
    wide = dict(zip(speeds, geometric_means([*speeds.values()], 1 - 0.05 / len(speeds)), strict=True))
    floors = _floors(criterion, ranks, bandwidths)
    verdicts = {
        pair: at_least(Interval(own.estimate, own.low, wide[pair].high), floors[pair])
        for pair, own in bandwidths.items()
    }
    worst = min(bandwidths, key=lambda pair: bandwidths[pair].estimate)
    where = judging.place_of(data["each"][0])
    basis = f"the slowest of {len(bandwidths):,} links, {_name(ranks, *worst)}; {where}"
    own = judging.judged(criterion, bandwidths[worst], basis)
    verdict = conclude([*verdicts.values(), *([own.verdict] if criterion["high"] is not None else [])])
    if verdict == Verdict.PASS:
        return own
    slow = sorted(
        (p for p in bandwidths if verdicts[p] == verdict),
        key=lambda pair: bandwidths[pair].estimate / floors[pair],
    )
    told = [
        f"{_name(ranks, *p)}: {shown(bandwidths[p].estimate, floors[p])} GB/s, against {shown(floors[p], 0)}"
        for p in slow[:5]
    ]
    common = [
        rank
        for rank, count in Counter(end for pair in slow for end in pair).items()
        if count == len(slow) > 1
    ]
    detail = (
        f"{'Slow' if verdict == Verdict.FAIL else 'Perhaps slow'}, {len(slow)} "
        f"of {len(bandwidths):,}: {'; '.join(told)}."
    )
    detail += f" All of them touch {_name(ranks, common[0])}." if common else ""
    reason = Reason.WITHIN_NOISE if verdict == Verdict.INCONCLUSIVE else None
    return own.model_copy(update={"verdict": verdict, "reason": reason, "detail": detail, "margin": None})


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    means = {pair: statistics.geometric_mean(values) for pair, values in _speeds(criterion, data).items()}
    ranks = data["each"][0]["ranks"]
    rows = [
        (_name(ranks, *pair), shown(means[pair], 0)) for pair in sorted(means, key=means.__getitem__)[:10]
    ]
    note = f"The median of {len(means):,} links is {shown(statistics.median(means.values()), 0)} GB/s."
    yield Table(f"The slowest links, with {judging.place_of(data['each'][0])}", ("Link", "GB/s"), rows, note)


TEST_TYPE = TestType(
    name="links",
    schema=LinksTest,
    judge=judge,
    compare=functools.partial(judging.compared, _slowest),
    exhibits=exhibits,
    method=(
        "The ranks meet in pairs, in a round robin. One sends a message, the other returns it, and the first "
        "checks it and keeps the time. Each launch starts new processes. "
        "A link's speed is the geometric mean "
        "over the launches, with a 95% t interval from the spread that all links show. Every link must pass; "
        "one fails only after Bonferroni's correction. Links within a node and between nodes each have their "
        f"own median, if there are {FEWEST_ALIKE} of them. A baseline is compared by the slowest link."
    ),
    depends_on=STACK_FACTS,
)
