"""The model against the process that it replaces, on the same samples and class by class."""

from collections.abc import Iterator

import numpy as np

from validation.regression.analyses import before_after
from validation.regression.analyses.lines import Data, LimitLine
from validation.regression.data import spelling
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.schema.errors import InputError
from validation.schema.exhibits import Exhibit
from validation.stats.tally import Array, tallies, tally

TITLE = "The model against the process that it replaces"
QUANTITY = "loss against the replaced process"


def _wrong(samples: Predictions, reading: PredictionColumns, column: str) -> Array:
    """A decision that names no class is refused: to count it as wrong would flatter the model."""
    codes, texts = samples.replaced if samples.table is None else samples.table.coded(column)
    places = {key: code for code, key in enumerate(samples.label.keys) if key}
    decisions = np.array([places.get(spelling.key(text, reading.exact_labels), -1) for text in texts])[codes]
    if len(rows := np.flatnonzero(decisions < 0)):
        raise InputError(
            f"'{column}' is empty, or names no class, at {samples.where(rows)}. "
            "Write the replaced process's decisions as the labels are written."
        )
    return decisions != samples.label.codes


def reduce(samples: Predictions, reading: PredictionColumns, stated: Data) -> Data:
    before, codes, count = (
        _wrong(samples, reading, stated["column"]),
        samples.label.codes,
        len(samples.label.keys),
    )
    change = samples.wrong.astype(np.int8) - before
    changes, errors = (
        tallies(change, codes, count, samples.cluster),
        np.bincount(codes[before], minlength=count),
    )
    return {
        "classes": [
            {"label": samples.label.names[c], "change": changes[c]._asdict(), "errors_before": int(errors[c])}
            for c in samples.classes()
        ],
        "overall": {"change": tally(change, samples.cluster)._asdict(), "errors_before": int(errors.sum())},
    }


def _rows_and_lines(rules: Data, counts: Data) -> list[tuple[Data, LimitLine]]:
    return before_after.rows_and_lines(counts["replaced"], rules["margin"], rules, QUANTITY)


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    return [line for _, line in _rows_and_lines(rules, counts)]


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    settled = before_after.settled_together({TITLE: _rows_and_lines(rules, counts)}, rules)[TITLE]
    note = f"Before is the process in '{rules['shape']['replaced']['column']}', and after is the model."
    yield from before_after.shown(TITLE, settled, rules["margin"], rules, [note])
