"""One run's predictions, in the one form that every analysis takes."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from validation.portable.packing import unpack
from validation.regression.data import spelling
from validation.regression.data.columns import ALL, PredictionColumns
from validation.regression.wording import counted, listed
from validation.schema.errors import InputError
from validation.stats.tally import Array

Data = dict[str, Any]
Column = tuple[Array, Sequence[str]]  # each row's index into some texts
DOUBTFUL = ("na", "n/a", "null", "-", "?")


class CodedColumn(NamedTuple):
    codes: Array
    names: list[str]
    keys: list[str]  # what the spellings of a name have in common; "" is a missing value


@dataclass
class Predictions:
    label: CodedColumn
    prediction: Array  # in the codes of `label`
    wrong: Array
    ids: Array = None  # hashed
    cluster: Array = None
    conditions: dict[str, CodedColumn] = field(default_factory=dict)
    scores: dict[str, Array] = field(default_factory=dict)
    error: Array = None  # of a numeric output
    length: Array = None
    facts: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # imported: name to SHA-256
    missing: int = 0  # samples without a label, or without a prediction
    notes: list[str] = field(default_factory=list)
    where: Callable[[Array], str] = lambda rows: f"position {listed(rows[:6].tolist(), 5)}"
    table: Any = None  # the rows behind imported samples

    def __len__(self) -> int:
        return len(self.wrong)

    def classes(self) -> list[int]:
        """The codes that occur as labels."""
        return np.flatnonzero(np.bincount(self.label.codes)).tolist()

    def described(self) -> Data:
        known = {"files": self.files, "missing": self.missing, "notes": self.notes, "facts": self.facts}
        return known | {"n": len(self), "right": len(self) - int(self.wrong.sum())}


def fold(columns: Sequence[Column], key: Callable[[str], str]) -> tuple[list[CodedColumn], list[list[str]]]:
    """The columns in one vocabulary, and each set of spellings that became one name.

    A name is its most common spelling in the first column that has it.
    """
    spellings: dict[str, dict[str, None]] = {}
    keyed = [[key(text) for text in texts] for _, texts in columns]
    for (codes, texts), keys in zip(columns, keyed, strict=True):
        counts = np.bincount(codes, minlength=len(texts))
        for at in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            spellings.setdefault(keys[at], {})[texts[at]] = None
    keys = sorted(spellings, key=spelling.natural if len(spellings) < 20_000 else None)
    names = [spelling.tidy(next(iter(spellings[k]))) if k else "" for k in keys]
    names = [
        k if name != k and name.replace(",", ".").startswith(f"{k}.") else name
        for k, name in zip(keys, names, strict=True)
    ]
    number = {k: at for at, k in enumerate(keys)}
    folded = [
        CodedColumn(np.array([number.get(k, 0) for k in own], np.intp)[codes], names, keys)
        for (codes, _), own in zip(columns, keyed, strict=True)
    ]
    return folded, [list(spellings[k]) for k in keys if k and len(spellings[k]) > 1]


def spelt(what: str, merged: Sequence[Sequence[str]]) -> list[str]:
    sets = [" = ".join(f"'{text[:40]}'" for text in texts[:6]) for texts in merged]
    return [f"{what} that differ only in spelling count as one: {listed(sets, 8, '; ')}."] * bool(sets)


def class_predictions(
    label: Column, prediction: Column, reading: PredictionColumns, where: Callable[[Array], str]
) -> Predictions:
    (truth, answer), merged = fold([label, prediction], lambda text: spelling.key(text, reading.exact_labels))
    samples = Predictions(
        truth, answer.codes, truth.codes != answer.codes, notes=spelt("Labels", merged), where=where
    )
    labels = set(samples.classes())
    if strange := [f"'{name[:40]}'" for at, name in enumerate(truth.names) if name and at not in labels]:
        samples.notes.append(f"Predictions that match no label count as errors: {listed(strange, 5)}.")
    if doubtful := [f"'{truth.names[at]}'" for at in sorted(labels) if truth.keys[at].lower() in DOUBTFUL]:
        samples.notes.append(
            f"{listed(doubtful)} is read as a class. If it means no label, empty those cells."
        )
    alike = defaultdict(list)
    for at in sorted(labels) if not reading.exact_labels else ():
        alike[re.sub(r"[ _.-]", "", truth.keys[at])].append(f"'{truth.names[at][:40]}'")
    if near := [" and ".join(own) for key, own in alike.items() if len(own) > 1 and not key.isdecimal()]:
        samples.notes.append(f"Labels that differ in punctuation are kept apart: {listed(near, 5, '; ')}.")
    if "" in truth.keys:
        _unanswered(samples, answer.codes == truth.keys.index(""))
    return samples


def numeric(truth: Array, output: Array, tolerance: float, where: Callable[[Array], str]) -> Predictions:
    with np.errstate(invalid="ignore"):
        error = output - truth
        # 1.1 - 1.0 is within 0.1, whatever binary fractions make of it.
        wrong = ~(np.abs(error) <= tolerance + 4 * np.finfo(float).eps * np.abs(truth))
    label = CodedColumn(np.zeros(len(truth), np.intp), [ALL], [ALL, "out of tolerance"])
    samples = Predictions(label, wrong.astype(np.intp), wrong, error=error, where=where)
    _unanswered(samples, ~np.isfinite(output))
    return samples


def unlabelled(prediction: Column, where: Callable[[Array], str]) -> Predictions:
    """Answers in free text differ if anything in them does."""
    [answer], _ = fold([prediction], lambda text: text if spelling.key(text, exact=True) else "")
    count = len(answer.codes)
    label = CodedColumn(np.zeros(count, np.intp), [ALL], [ALL, *answer.keys])
    samples = Predictions(label, answer.codes + 1, np.zeros(count, bool), where=where)
    if "" in answer.keys:
        _unanswered(samples, answer.codes == answer.keys.index(""))
    return samples


def _unanswered(samples: Predictions, empty: Array) -> None:
    if len(rows := np.flatnonzero(empty)):
        samples.missing += len(rows)
        samples.notes.append(
            f"{counted(len(rows), 'sample')} with an empty or NaN prediction, counted as wrong: "
            f"{samples.where(rows)}."
        )


def add_groups(samples: Predictions, conditions: Mapping[str, Column], cluster: Column | None) -> None:
    def key(text: str) -> str:
        return spelling.key(text, versions=True)

    for name, column in conditions.items():
        [found], merged = fold([column], key)
        samples.conditions[name] = found
        samples.notes += spelt(f"Values of '{name}'", merged)
        if "" in found.keys:
            rows = np.flatnonzero(found.codes == found.keys.index(""))
            samples.notes.append(
                f"{counted(len(rows), 'sample')} with an empty '{name}', grouped apart: "
                f"{samples.where(rows)}."
            )
    if cluster:
        [found], merged = fold([cluster], key)
        samples.cluster = found.codes
        if merged:  # unnamed, since a cluster may be a patient
            samples.notes.append(
                f"{counted(len(merged), 'cluster')} with several spellings, each taken as one."
            )
        if "" in found.keys:
            rows = np.flatnonzero(found.codes == found.keys.index(""))
            samples.notes.append(
                f"{counted(len(rows), 'sample')} with an empty cluster, taken as one: {samples.where(rows)}."
            )


def column_of(packed: Data) -> Column:
    return unpack(packed["codes"]), packed["values"]


def observed_predictions(data: Data, reading: PredictionColumns) -> Predictions:
    """From what the agent observed."""
    where = Predictions.where
    if "output" in data:
        truth = unpack(data["truth"])
        samples = numeric(truth, unpack(data["output"]), reading.tolerance or 0.0, where)
        own, bare = samples.label.codes, ~np.isfinite(truth)
    elif "label" in data:
        own, texts = column_of(data["label"])
        samples = class_predictions((own, texts), column_of(data["prediction"]), reading, where)
        bare = np.array([not key for key in samples.label.keys])[samples.label.codes]
    else:
        samples = unlabelled(column_of(data["prediction"]), where)
        own, bare = samples.label.codes, np.zeros(0, bool)
        samples.length = unpack(data["length"]) if "length" in data else None
    if bare.any():
        raise InputError(
            f"The data has no label at {where(np.flatnonzero(bare))}. Label or remove those samples."
        )
    # A sample is known by its class's digest and its place in the class.
    samples.ids = np.zeros(len(own), np.uint64)
    for code, digest in enumerate(data["digests"]):
        rows = np.flatnonzero(own == code)
        seed = hashlib.sha256(f"{digest}{samples.label.keys[samples.label.codes[rows[0]]]}".encode())
        samples.ids[rows] = np.uint64(int(seed.hexdigest()[:15], 16)) + np.arange(len(rows), dtype=np.uint64)
    conditions = {name: column_of(packed) for name, packed in data.get("conditions", {}).items()}
    add_groups(samples, conditions, column_of(data["cluster"]) if data.get("cluster") else None)
    samples.scores = {name: unpack(packed) for name, packed in data.get("scores", {}).items()}
    samples.facts = data["facts"]
    if repeated := data.get("repeated"):
        samples.notes.append(
            f"{counted(repeated, 'row')} that repeat a sample were left out: each counts once."
        )
    return samples
