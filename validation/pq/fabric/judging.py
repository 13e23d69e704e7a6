"""What the fabric's judges share: proof of the ranks' places, and a figure against its limits."""

import statistics
from collections.abc import Callable, Sequence

from validation.pq.fabric.schema import NAMES, Data
from validation.pq.judging.baselines import against_baselines, beside
from validation.pq.judging.verdicts import within
from validation.pq.judging.windows import UnmeasuredError
from validation.schema.hostlist import compress
from validation.schema.results import Judgement, Reason, Verdict, figure_of, inconclusive
from validation.stats.intervals import Interval, geometric_mean
from validation.stats.limits import shown

Values = Callable[[Data, Data], list[float]]  # criterion and observation to one value for each launch
TIMING = (
    "Each launch starts new processes. A figure is the geometric mean over the launches, and passes if "
    "its whole 95% t interval meets the limit."
)


def place_of(launch: Data) -> str:
    ranks = launch["ranks"]
    nodes, machines = {own["node"] for own in ranks}, {own["data"]["machine"] for own in ranks}
    words = f"{len(ranks)} rank{'s' if len(ranks) > 1 else ''}"
    words += f" on {compress(nodes)[:200]}" if len(nodes) > 1 else ""
    return words + (
        f", which are {len(machines)} machine{'s' if len(machines) > 1 else ''}"
        if len(machines) < len(nodes)
        else ""
    )


def misplaced(rules: Data, launch: Data, shape: Sequence[int]) -> Judgement | None:
    """Why a launch says nothing about the fabric that the protocol names."""
    ranks, library = launch["ranks"], rules["library"]
    nodes = [own["node"] for own in ranks]
    if any(nodes.count(node) != shape[1] for node in set(nodes)) or shape[0] not in (0, len(set(nodes))):
        return inconclusive(Reason.NOT_MEASURED, f"The ranks were not placed as asked: {place_of(launch)}.")
    if shape[0] == 0 and len(set(nodes)) < 2:
        return inconclusive(Reason.NOT_MEASURED, "Only one node took part, so nothing crossed between nodes.")
    machines = {(own["node"], own["data"]["machine"]) for own in ranks}
    if len(machines) > len(set(nodes)):
        return inconclusive(Reason.NOT_MEASURED, "One node's ranks ran on several machines.")
    if len({machine for _, machine in machines}) < len(machines) and not rules["shared"]:
        detail = "No network was crossed. If that is meant, state `shared_machine: true`."
        return inconclusive(Reason.NOT_MEASURED, f"Ran with {place_of(launch)}.", detail)
    if library != "mpi" and any(own["data"]["library"] != library for own in ranks):
        return Judgement(verdict=Verdict.FAIL, actual=f"It did not run through {NAMES[library]}.")
    cards = {
        (own["node"], own["data"]["device"]) for own in ranks if own["data"]["device"].startswith("cuda")
    }
    if library == "nccl" and len(cards) < len(ranks):
        return Judgement(verdict=Verdict.FAIL, actual="Not every rank ran on a GPU of its own.")
    return None


def unproven(rules: Data, data: Data) -> Judgement | None:
    if len(data["each"]) != rules["launches"]:
        raise ValueError("a launch is missing")
    return next(filter(None, (misplaced(rules, launch, rules["shape"]) for launch in data["each"])), None)


def wrong_answers(data: Data, key: str, count: Callable[[int], int]) -> Judgement | None:
    """`count` gives the trials that each of so many ranks must have checked."""
    for launch in data["each"]:
        tallies = [own["data"]["answers"][key] for own in launch["ranks"]]
        if bad := [rank for rank, tally in enumerate(tallies) if tally["wrong"] != 0]:
            node = launch["ranks"][bad[0]]["node"]
            return Judgement(
                verdict=Verdict.FAIL,
                actual=(
                    f"{sum(t['wrong'] for t in tallies):,} wrong elements, "
                    f"at {len(bad)} of {place_of(launch)}"
                ),
                detail=f"Rank {bad[0]}{f' ({node})' if node else ''}, {tallies[bad[0]]['first']}.",
            )
        if any(tally["checked"] != count(len(tallies)) for tally in tallies):
            raise ValueError("a trial is missing")
    return None


def slowest(launch: Data, key: str) -> float:
    """A collective is done when its last rank is. The median over the rounds."""
    rounds = zip(*(own["data"]["seconds"][key] for own in launch["ranks"]), strict=True)
    return float(statistics.median(max(map(float, seconds)) for seconds in rounds))


def judged(criterion: Data, interval: Interval, basis: str) -> Judgement:
    low, high, unit = criterion["low"], criterion["high"], criterion["unit"]
    limit = low if criterion["higher"] else high
    value, least, most = (shown(number, limit) for number in (interval.estimate, interval.low, interval.high))
    verdict, undecided = within(interval, low, high), "The interval includes the limit. Raise `repeats`."
    unused = (interval.low - limit if criterion["higher"] else limit - interval.high) / limit
    return Judgement(
        verdict=verdict,
        actual=f"{f'{value} {unit}'.strip()}; 95% interval {least} to {most}; {basis}",
        reason=Reason.WITHIN_NOISE if verdict == Verdict.INCONCLUSIVE else None,
        detail=undecided if verdict == Verdict.INCONCLUSIVE else "",
        margin=unused if verdict == Verdict.PASS else None,
        figure=figure_of(interval.estimate, unit, criterion["higher"]),
    )


def compared(
    values: Values, criterion: Data, data: Data, baselines: dict[str, Data], passed: Judgement
) -> Judgement:
    if not criterion.get("baselines"):
        return passed
    # Another number of ranks is another measurement.
    alike = {
        k: v for k, v in baselines.items() if len(v["each"][0]["ranks"]) == len(data["each"][0]["ranks"])
    }

    def against(name: str, share: float) -> tuple[Verdict, str, float | None]:
        try:
            ours, theirs = (geometric_mean(values(criterion, seen)) for seen in (data, alike[name]))
        except LookupError as cause:
            raise UnmeasuredError(f"The {name} baseline has no such figure.") from cause
        return beside(ours, theirs, name, share, criterion["higher"], f" {criterion['unit']}".rstrip())

    return against_baselines(criterion["baselines"], alike, against, passed)
