"""Seeded random splits of a table's samples into training and test sets."""

import hashlib
from collections import Counter, defaultdict
from pathlib import Path

from validation.readers.spreadsheets import Sheet
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.tables import read_predictions
from validation.schema.errors import InputError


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
    sizes, rarest = Counter(labels), dict[int, int]()
    for unit, label in zip(units, labels, strict=True):
        rarest[unit] = min(rarest.get(unit, label), label, key=lambda code: (sizes[code], code))
    strata = defaultdict(list)
    for unit, label in rarest.items():
        strata[label].append(unit)
    if lone := [samples.label.names[label] for label, own in strata.items() if len(own) < 2]:
        what = "cluster" if reading.cluster else "sample"
        raise InputError(
            f"{path}: class '{lone[0]}' has one {what} to split. Add more, or leave the class out."
        )
    tested = []
    for number in range(1, count + 1):
        # A hash, since no library's generator promises the same stream for years.
        order = {unit: hashlib.sha256(f"{seed} {number} {unit}".encode()).digest() for unit in rarest}
        takes = ((own, min(max(round(share * len(own)), 1), len(own) - 1)) for own in strata.values())
        tested.append({unit for own, take in takes for unit in sorted(own, key=order.__getitem__)[:take]})
    rows = [
        [*row, *("test" if unit in chosen else "train" for chosen in tested)]
        for row, unit in zip(cells, units, strict=True)
    ]
    return Sheet("Splits", [*columns, *(f"split_{n}" for n in range(1, count + 1))], rows), samples.notes
