"""Compares the outputs: predicted classes or numbers, confidence, and errors where people have reviewed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from validation.regression.data import spelling
from validation.regression.data.samples import Column
from validation.regression.production.measures import MISSING, NEW, Comparer, Measure, coded_as
from validation.regression.wording import listed
from validation.schema.errors import InputError
from validation.stats.effects import moments
from validation.stats.tally import Array

# A model that is always 99.9% sure has not drifted at 99.8%, nor where its log rounds to 1.00.
CONFIDENCE_DEVIATION = 0.05


@dataclass(frozen=True)
class QualifiedOutputs:
    """From the approved reference. What the workload does not give is None."""

    classes: Sequence[str]
    decisions: Array  # places in `classes`; below zero, none or another answer
    labels: Array
    confidence: Array
    numbers: Array  # the one quantity that it predicts
    independent: Array  # the rows that are not in the training data


def class_codes(qualified: QualifiedOutputs, values: Column, column: str, log: Path) -> Array:
    """A number may stand for the class at that place, as it may in the labels."""
    keys = [spelling.key(name) for name in qualified.classes]
    known = {} if any(key.isdecimal() for key in keys) else {str(at): at for at in range(len(keys))}
    known |= {key: at for at, key in enumerate(keys)}
    codes = coded_as([spelling.key(text) for text in values[1]], values[0], known)
    if (codes == NEW).any() and not (codes >= 0).any():
        raise InputError(
            f"{log}: no value of '{column}' is a class that was qualified ({listed(qualified.classes)}). "
            "Write the classes by those names."
        )
    return codes


def predictions(comparer: Comparer, qualified: QualifiedOutputs, predicted: Array) -> Iterator[Measure]:
    yield from comparer.categories("prediction", qualified.decisions, predicted, qualified.classes)


def confidence(
    comparer: Comparer, qualified: QualifiedOutputs, logged: Array, log: Path
) -> Iterator[Measure]:
    if ((logged < 0) | (logged > 1)).any():
        raise InputError(
            f"{log}: 'confidence' is not between 0 and 1. Log a probability, not a logit or a percentage."
        )
    given = np.isfinite(logged)
    yield comparer.share("confidence", "missing", np.isnan(qualified.confidence), ~given)
    yield comparer.mean("confidence", "mean", qualified.confidence, logged[given], CONFIDENCE_DEVIATION)


def errors(
    comparer: Comparer, qualified: QualifiedOutputs, predicted: Array, labels: Array
) -> Iterator[Measure]:
    """A row with an empty label was not reviewed. A rare class has too few reviews to rule a rise out."""
    was_wrong = (qualified.decisions != qualified.labels) | (qualified.labels < 0)
    is_wrong = (predicted != labels) | (labels == NEW)

    def measure(subject: str, tested: Array, reviewed: Array) -> Measure:
        tested = tested & qualified.independent
        weights = None if comparer.weights is None else comparer.weights[tested]
        sides = moments(was_wrong[tested], weights), moments(is_wrong[reviewed])
        return Measure(subject, "error rate", "share", *sides, rise_only=True)

    yield measure("all classes", True, labels != MISSING)
    for code, name in enumerate(qualified.classes):
        if (labels == code).any():
            yield replace(measure(name, qualified.labels == code, labels == code), alarm_only=True)
