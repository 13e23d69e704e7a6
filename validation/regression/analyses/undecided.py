"""A model that leaves a sample undecided below a confidence: how many, and the errors among the rest."""

from collections.abc import Iterator

import numpy as np

from validation.regression import wording
from validation.regression.analyses import rates
from validation.regression.analyses.lines import (
    LONE,
    Data,
    LimitLine,
    interval_note,
    limit_for,
    settle,
    tally_of,
    verdict_table,
    with_planned,
)
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.wording import METHODS, PERCENT, UNKNOWN
from validation.schema.errors import InputError
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.stats.claims import IntervalClaim
from validation.stats.tally import Array, Tally, tallies, tally

BINS = 10
QUANTITIES = {"share": "share left undecided", "error_rate": "error rate among the decided"}


def _some(values: Array, rows: Array) -> Array:
    return None if values is None else values[rows]


def reduce(samples: Predictions, reading: PredictionColumns, stated: Data) -> Data:
    confidence = samples.confidence if samples.table is None else samples.table.numbers(stated["column"])
    if len(rows := np.flatnonzero(~((confidence >= 0) & (confidence <= 1)))):
        raise InputError(
            f"The confidence is empty, or not between 0 and 1, at {samples.where(rows)}. Correct it."
        )
    undecided, weights = confidence < stated["below"], rates.weights_of(samples, reading)
    decided, codes, count = ~undecided, samples.label.codes, len(samples.label.keys)
    wrong, clusters = samples.wrong[decided], _some(samples.cluster, decided)
    shares, errors = (
        tallies(undecided, codes, count, samples.cluster),
        tallies(wrong, codes[decided], count, clusters),
    )
    bins = np.searchsorted(np.linspace(0, 1, BINS + 1)[1:-1], confidence)
    sums = np.bincount(bins, confidence, BINS)
    return {
        "overall": {
            "share": tally(undecided, samples.cluster, weights)._asdict(),
            "error_rate": tally(wrong, clusters, _some(weights, decided))._asdict(),
        },
        "classes": [
            {"label": samples.label.names[c], "share": shares[c]._asdict(), "error_rate": errors[c]._asdict()}
            for c in samples.classes()
        ],
        "bins": [
            {"from": at / BINS, "confidence": float(sums[at] / right.n), "right": right._asdict()}
            for at, right in enumerate(tallies(~samples.wrong, bins, BINS, samples.cluster))
            if right.n
        ],
    }


def _line(subject: str, row: Data, metric: str, limit: float, rules: Data) -> LimitLine:
    if not (seen := tally_of(row.get(metric))).n:
        return LimitLine(subject, QUANTITIES[metric], None, obstacle="no such samples")
    claim = IntervalClaim(rates.error_rate(seen, rules), seen.n, limit)
    return LimitLine(subject, QUANTITIES[metric], claim, obstacle=LONE * seen.lone)


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    own, every = counts["undecided"], []
    for metric, bound in rules["undecided"].items():
        every.append(_line("all classes", own["overall"], metric, bound["limit"], rules))
        for row in with_planned(own["classes"], rules["classes"], rules):
            if (limit := limit_for(bound | {"limit": None}, row["label"], rules)) is not None:
                every.append(_line(row["label"], row, metric, limit, rules))
    return every


def _rate(seen: Tally, rules: Data) -> str:
    return wording.figure(rates.error_rate(seen, rules)(rules["confidence"], 1)) if seen.n else UNKNOWN


def calibration_error(bins: list[Data]) -> float:
    """The mean gap between confidence and accuracy, with each bin weighted by its samples."""
    gaps = [abs(own["confidence"] - own["right"]["mean"]) for own in bins]
    return float(np.average(gaps, weights=[own["right"]["n"] for own in bins]))


def _calibration(bins: list[Data], rules: Data) -> Chart:
    rights = [rates.error_rate(tally_of(own["right"]), rules)(rules["confidence"], 1) for own in bins]
    y, low, high = ([100 * getattr(own, end) for own in rights] for end in ("estimate", "low", "high"))
    diagonal = [100 * bins[0]["from"], 100]
    gap = f"{wording.number(calibration_error(bins), PERCENT)} points"
    return Chart(
        f"Calibration: confidence and accuracy differ by {gap} on average",
        f"The share of right decisions against confidence, in {BINS} bins. The mean gap is {gap}.",
        "Confidence (%)",
        "Right (%)",
        [
            Series("Measured", [100 * own["confidence"] for own in bins], y, low, high, "points"),
            Series("Perfect calibration", diagonal, diagonal),
        ],
        x_limits={"Undecided below": 100 * rules["shape"]["undecided"]["below"]},
    )


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    own, note = counts["undecided"], interval_note(rules, METHODS[rules["interval"]])
    caption = f"Undecided below a confidence of {wording.limit(rules['shape']['undecided']['below'])}"
    yield verdict_table(caption, settle(lines(rules, counts), rules), note)
    body = []
    for row in own["classes"]:
        share, errors = tally_of(row["share"]), tally_of(row["error_rate"])
        body.append(
            (row["label"], f"{share.n:,}", _rate(share, rules), f"{errors.events:,}", _rate(errors, rules))
        )
    header = ("Class", "Samples", "Undecided", "Errors among the rest", "Their rate")
    yield Table("Undecided samples by class", header, body, note)
    yield _calibration(own["bins"], rules)
