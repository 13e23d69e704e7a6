"""How much runs on the same samples disagree: the flip rate, and the noise floor of repeats."""

import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from validation.regression import wording
from validation.regression.analyses import pairing
from validation.regression.analyses.lines import (
    Data,
    LimitLine,
    interval_note,
    limit_for,
    settle,
    shortfall,
    tally_of,
    verdict_table,
    with_planned,
)
from validation.regression.analyses.rates import error_rate
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.wording import METHODS, PERCENT, POINTS
from validation.schema.errors import InputError
from validation.schema.exhibits import Exhibit, Table
from validation.stats.claims import IntervalClaim
from validation.stats.differences import disagreement
from validation.stats.tally import Array, tallies


def in_step(runs: Sequence[Predictions], names: Sequence[str]) -> list[Array]:
    """For each run, its rows in the order of the first run's."""
    orders = []
    for run, name in zip(runs, names, strict=True):
        ours, theirs = pairing.aligned(runs[0], run)
        order = np.full(len(runs[0]), -1)
        order[ours] = np.arange(len(run))[theirs]
        for samples, rows, own in ((runs[0], ours, names[0]), (run, theirs, name)):
            if len(alone := np.delete(np.arange(len(samples)), rows)):
                raise InputError(
                    f"{names[0]} and {name} have unmatched IDs; only in {own}: {samples.where(alone)}. "
                    "Run both on the same samples."
                )
        orders.append(order)
    return orders


def spread(runs: Sequence[Predictions], names: Sequence[str]) -> list[Data]:
    """For each class, its flips and each run's errors."""
    first, keys, answers, errors = runs[0], dict[str, int](), [], []
    count = len(first.label.keys)
    for run, name, order in zip(runs, names, in_step(runs, names), strict=True):
        codes = pairing.recoded(run, keys)
        if len(differ := np.flatnonzero(codes[run.label.codes[order]] != first.label.codes)):
            raise InputError(f"{names[0]} and {name} differ in labels: {first.where(differ)}. Correct them.")
        answers.append(codes[run.prediction[order]])
        errors.append(np.bincount(first.label.codes[run.wrong[order]], minlength=count))
    classes = first.classes()
    flips = tallies(disagreement(np.array(answers)), first.label.codes, max(classes) + 1, first.cluster)
    return [
        {
            "label": first.label.names[c],
            "flips": flips[c]._asdict(),
            "errors": [int(own[c]) for own in errors],
        }
        for c in classes
    ]


def floor_of(row: Data) -> float:
    """The largest change of accuracy between two runs."""
    return float((max(row["errors"]) - min(row["errors"])) / row["flips"]["n"])


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    return {"noise": spread(runs, shape["names"])}


def flip_lines(rows: Sequence[Data], rules: Data) -> list[LimitLine]:
    limit_lines = []
    for row in with_planned(rows, rules["classes"], rules):
        seen, limit = (
            tally_of(row.get("flips")),
            limit_for(rules["limits"].get("flip_rate"), row["label"], rules),
        )
        if limit is not None:
            claim = IntervalClaim(error_rate(seen, rules), seen.n, limit) if seen.n else None
            limit_lines.append(LimitLine(row["label"], "flip rate", claim, obstacle=shortfall(seen, rules)))
    return limit_lines


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    return flip_lines(counts["noise"], rules)


def table(caption: str, rows: Sequence[Data], rules: Data) -> Table:
    labelled, body = rules["reading"].get("label", "label") is not None, []
    for row in rows:
        seen = tally_of(row["flips"])
        shares = [1 - errors / seen.n for errors in row["errors"]]
        accuracy = (
            " to ".join(wording.number(share, PERCENT) for share in (min(shares), max(shares))) + "%",
            wording.number(floor_of(row), POINTS),
            wording.number(statistics.stdev(shares), POINTS),
        )
        flips = wording.figure(error_rate(seen, rules)(rules["confidence"], 1))
        body.append((row["label"], f"{seen.n:,}", f"{seen.events:,}", flips, *accuracy * labelled))
    header = ("Class", "Samples", "Ever flipped", "Flip rate (interval)")
    more = ("Accuracy", "Range (points)", "Standard deviation (points)") if labelled else ()
    return Table(f"{caption} ({len(rows[0]['errors'])} runs)", (*header, *more), body, wording.FLIPS)


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    note = interval_note(rules, METHODS[rules["interval"]])
    yield verdict_table("Limits and verdicts", settle(lines(rules, counts), rules), note)
    yield table("Noise floor", counts["noise"], rules)
