"""Seeded random splits of a table's samples into training and test sets."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from validation.readers.spreadsheets import Sheet
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.tables import read_predictions
from validation.schema.errors import InputError


def _test_set(strata: Iterable[list[int]], share: float, seed: str) -> set[int]:
    """At least one unit of each stratum is tested, and at least one is not."""
    chosen: set[int] = set()
    for units in strata:
        # By a hash, since no library's generator promises the same stream for years.
        shuffled = sorted(units, key=lambda unit: hashlib.sha256(f"{seed} {unit}".encode()).digest())
        chosen.update(shuffled[: min(max(round(share * len(units)), 1), len(units) - 1)])
    return chosen


def split(
    path: Path, reading: PredictionColumns, count: int, share: float, seed: int
) -> tuple[Sheet, list[str]]:
    """Each class is split in proportion, and a cluster stays whole; it goes with its rarest class."""
    assert reading.label is not None
    samples = read_predictions({str(path): path}, reading.model_copy(update={"prediction": reading.label}))
    columns = [*reading.id, reading.label, *filter(None, [reading.cluster])]
    cells = list(zip(*map(samples.table.texts, columns), strict=True))
    labels = samples.label.codes.tolist()
    units = (samples.ids if samples.cluster is None else samples.cluster).tolist()
    class_sizes = Counter(labels)
    rarest: dict[int, int] = {}  # each unit's class
    for unit, label in zip(units, labels, strict=True):
        rarest[unit] = min(rarest.get(unit, label), label, key=lambda code: (class_sizes[code], code))
    strata = defaultdict(list)
    for unit, label in rarest.items():
        strata[label].append(unit)
    for label, members in strata.items():
        if len(members) < 2:
            what = "cluster" if reading.cluster else "sample"
            raise InputError(
                f"{path}: class '{samples.label.names[label]}' has one {what} to split. "
                "Add more, or leave the class out."
            )
    tested = [_test_set(strata.values(), share, f"{seed} {number}") for number in range(1, count + 1)]
    rows = [
        [*row, *("test" if unit in chosen else "train" for chosen in tested)]
        for row, unit in zip(cells, units, strict=True)
    ]
    return Sheet("Splits", [*columns, *(f"split_{n}" for n in range(1, count + 1))], rows), samples.notes
