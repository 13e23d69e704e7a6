"""Which of several changes moved a class, and what they do only together."""

from collections.abc import Iterator, Sequence

from validation.regression import wording
from validation.regression.analyses import before_after, noise, pairing
from validation.regression.analyses.lines import Data, LimitLine, chart, key_of, tally_of
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.wording import POINTS, UNKNOWN, listed
from validation.schema.exhibits import Exhibit, Table
from validation.stats.differences import contrast
from validation.stats.intervals import Interval
from validation.stats.rates import jointly
from validation.stats.tally import tally

INTERACTION = "interaction"


def _interaction(parts: Sequence[pairing.ClassPairs]) -> list[Data]:
    """Combined loss less the single losses, as a tally for each set of samples. The baseline comes first."""
    singles = len(parts) - 2
    sets: dict[object, list[tuple[int, pairing.ClassPairs]]] = {}
    for at, (part, times) in enumerate(zip(parts, (singles - 1, *[-1] * singles, 1), strict=True)):
        sets.setdefault(part.digest or at, []).append((times, part))
    return [
        tally(sum(times * part.wrong for times, part in own), own[0][1].cluster)._asdict()
        for own in sets.values()
    ]


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    """The runs are the baseline's repeats, one for each change, and the combined one."""
    repeats, names = shape["repeats"], shape["names"]
    parts = [pairing.parts(run) for run in (runs[0], *runs[repeats:])]
    comparisons = {
        name: pairing.joined(runs[0], runs[at], (names[0], name))
        if at not in shape["other_data"]
        else pairing.by_class(parts[0], parts[at - repeats + 1])
        for at, name in enumerate(names)
        if at >= repeats
    }
    notes = [note for own in comparisons.values() for note in own["notes"]]
    return {
        "noise": noise.spread(runs[:repeats], names[:repeats]),
        "comparison": comparisons.pop(names[-1]) | {"notes": notes},
        "singles": [{"name": name, "classes": own["classes"]} for name, own in comparisons.items()],
        "interactions": {
            key: _interaction([own[key] for own in parts])
            for key in parts[0]
            if all(key in own for own in parts)
        },
    }


def effects(rules: Data, counts: Data) -> dict[str, dict[str, Interval]]:
    """By class, the loss from each change and from their interaction. The intervals hold together."""
    key = key_of(rules)
    confidence = jointly(rules["confidence"], len(counts["noise"]) * (len(counts["singles"]) + 1))
    by_factor: dict[str, dict[str, Interval]] = {}
    singles = {own["name"]: {key(row["label"]): row for row in own["classes"]} for own in counts["singles"]}
    for label in (row["label"] for row in counts["noise"]):
        losses = {name: before_after.loss(rows[key(label)]) for name, rows in singles.items()}
        by_factor[label] = {name: loss[0](confidence, 1) for name, loss in losses.items() if loss}
        if sets := counts["interactions"].get(key(label)):
            by_factor[label][INTERACTION] = contrast([tally_of(own) for own in sets], confidence)
    return by_factor


def causes(rules: Data, counts: Data) -> dict[str, list[str]]:
    """By class, the effects that are clearly a loss beyond its noise floor, the largest first."""
    floors = {row["label"]: noise.floor_of(row) for row in counts["noise"]}
    return {
        label: sorted(
            (name for name in own if own[name].low > floors[label]), key=lambda name: -own[name].estimate
        )
        for label, own in effects(rules, counts).items()
    }


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    return before_after.lines(rules, counts)


def remark(rules: Data, counts: Data) -> str:
    named = [f"{' and '.join(own)} in {label}" for label, own in causes(rules, counts).items() if own]
    return (
        f"Causes of loss: {listed(named, 8, '; ')}"
        if named
        else "No single cause of loss stands out from noise"
    )


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    yield from before_after.exhibits(rules, counts, "Loss of accuracy with all changes combined")
    by_factor, blamed = effects(rules, counts), causes(rules, counts)
    names = [*(single["name"] for single in counts["singles"]), INTERACTION]
    body = [
        (
            row["label"],
            wording.number(noise.floor_of(row), POINTS),
            *(
                wording.figure(own[name], POINTS).replace(POINTS, "") if name in own else UNKNOWN
                for name in names
            ),
            " and ".join(blamed[row["label"]]) or "none shown",
        )
        for row, own in zip(counts["noise"], by_factor.values(), strict=True)
    ]
    note = (
        f"In points, with {wording.limit(rules['confidence'])} intervals that hold together. A cause is an "
        "effect whose whole interval lies above the noise floor; with few samples a real one can stay "
        "hidden. The interaction is the combined run's loss less the sum of the single losses."
    )
    header = ("Class", "Noise floor", *(f"{name} only" for name in names[:-1]), "Interaction", "Cause")
    yield Table("Loss of accuracy by cause", header, body, note)
    series = {name: {label: own[name] for label, own in by_factor.items() if name in own} for name in names}
    yield chart("Loss of accuracy by cause", "Loss of accuracy (points)", series, None)
    yield noise.table("Noise floor of the baseline", counts["noise"], rules)
