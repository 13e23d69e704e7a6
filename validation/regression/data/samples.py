"""One run's predictions, in the one form that every analysis takes."""

import functools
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
MAX_SORTED_NATURALLY = 20_000  # names; more are free text, which nobody reads in order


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
    confidence: Array = None  # this and the next are measured; imported ones are read from `table`
    replaced: Any = None  # a Column: the decisions of the process that the model replaces
    facts: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # imported: name to SHA-256
    missing: int = 0  # samples without a label, or without a prediction
    notes: list[str] = field(default_factory=list)
    where: Callable[[Array], str] = lambda rows: f"position {listed(rows[:6].tolist(), 5)}"
    table: Any = None  # the rows behind imported samples

    def __len__(self) -> int:
        return len(self.wrong)

    @functools.cached_property
    def id_order(self) -> Array:
        """The rows, in the order of their IDs' hashes."""
        return sort_hashes(self.ids).order

    def classes(self) -> list[int]:
        """The codes that occur as labels."""
        return np.flatnonzero(np.bincount(self.label.codes)).tolist()

    def described(self) -> Data:
        known = {"files": self.files, "missing": self.missing, "notes": self.notes, "facts": self.facts}
        return known | {"n": len(self), "right": len(self) - int(self.wrong.sum())}


class SortedHashes(NamedTuple):
    order: Array
    close: Array  # a few rows, ascending, among which are all whose hashes are equal


def sort_hashes(hashes: Array) -> SortedHashes:
    """A stable `argsort`, several times as fast: each row's number replaces its hash's lowest bits."""
    row_bits = np.uint64((1 << len(hashes).bit_length()) - 1)
    packed = hashes & ~row_bits
    packed |= np.arange(len(hashes), dtype=np.uint64)
    packed.sort()
    # Neighbours that agree in the bits that are left are put in order by their whole hashes.
    tied = np.flatnonzero((packed[1:] ^ packed[:-1]) <= row_bits)
    tied = np.union1d(tied, tied + 1)
    packed &= row_bits
    order = packed.view(np.int64)
    close = order[tied]
    order[tied] = close[np.argsort(hashes[close], kind="stable")]
    return SortedHashes(order, np.sort(close))


def _merge_spellings(
    columns: Sequence[Column], key_of: Callable[[str], str]
) -> tuple[list[CodedColumn], list[list[str]]]:
    """The columns in one vocabulary, and each set of spellings that became one name.

    A name is its most common spelling in the first column that has it.
    """
    spellings: dict[str, dict[str, None]] = {}
    keys_by_column = [[key_of(text) for text in texts] for _, texts in columns]
    for (codes, texts), column_keys in zip(columns, keys_by_column, strict=True):
        counts = np.bincount(codes, minlength=len(texts))
        commonest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        for at in commonest_first.tolist():
            spellings.setdefault(column_keys[at], {})[texts[at]] = None
    keys = sorted(spellings, key=spelling.natural if len(spellings) < MAX_SORTED_NATURALLY else None)
    names = [_printed_name(key, next(iter(spellings[key]))) for key in keys]
    code_of = {key: code for code, key in enumerate(keys)}
    recoded = []
    for (codes, _), column_keys in zip(columns, keys_by_column, strict=True):
        new_codes = np.array([code_of.get(key, 0) for key in column_keys], np.intp)
        recoded.append(CodedColumn(new_codes[codes], names, keys))
    return recoded, [list(spellings[key]) for key in keys if key and len(spellings[key]) > 1]


def _printed_name(key: str, commonest: str) -> str:
    name = spelling.tidy(commonest) if key else ""
    is_padded_number = name.replace(",", ".").startswith(f"{key}.")  # 1.0 is printed as 1
    return key if is_padded_number else name


def _note_spellings(samples: Predictions, what: str, merged: Sequence[Sequence[str]]) -> None:
    if sets := [" = ".join(f"'{text[:40]}'" for text in texts[:6]) for texts in merged]:
        samples.notes.append(f"{what} that differ only in spelling count as one: {listed(sets, 8, '; ')}.")


def _note_rows(samples: Predictions, rows: Array, what: str) -> None:
    if len(rows):
        samples.notes.append(f"{counted(len(rows), 'sample')} with {what}: {samples.where(rows)}.")


def _note_unanswered(samples: Predictions, rows: Array) -> None:
    samples.missing += len(rows)
    _note_rows(samples, rows, "an empty or NaN prediction, counted as wrong")


def _empty_rows(column: CodedColumn) -> Array:
    return np.flatnonzero(column.codes == column.keys.index("")) if "" in column.keys else ()


def class_predictions(
    label: Column, prediction: Column, columns: PredictionColumns, where: Callable[[Array], str]
) -> Predictions:
    key_of = functools.partial(spelling.key, exact=columns.exact_labels)
    (truth, answer), merged = _merge_spellings([label, prediction], key_of)
    samples = Predictions(truth, answer.codes, truth.codes != answer.codes, where=where)
    _note_spellings(samples, "Labels", merged)
    _note_doubtful_classes(samples, columns.exact_labels)
    _note_unanswered(samples, _empty_rows(answer))
    return samples


def _note_doubtful_classes(samples: Predictions, exact_labels: bool) -> None:
    names, keys, classes = samples.label.names, samples.label.keys, samples.classes()
    others = sorted(set(range(len(names))) - set(classes))
    if unknown := [f"'{names[code][:40]}'" for code in others if names[code]]:
        samples.notes.append(f"Predictions that match no label count as errors: {listed(unknown, 5)}.")
    if doubtful := [f"'{names[code]}'" for code in classes if keys[code].lower() in DOUBTFUL]:
        samples.notes.append(
            f"{listed(doubtful)} is read as a class. If it means no label, empty those cells."
        )
    if exact_labels:
        return
    alike = defaultdict(list)
    for code in classes:
        alike[re.sub(r"[ _.-]", "", keys[code])].append(f"'{names[code][:40]}'")
    if near := [
        " and ".join(group) for key, group in alike.items() if len(group) > 1 and not key.isdecimal()
    ]:
        samples.notes.append(f"Labels that differ in punctuation are kept apart: {listed(near, 5, '; ')}.")


def numeric_predictions(
    truth: Array, output: Array, tolerance: float, where: Callable[[Array], str]
) -> Predictions:
    with np.errstate(invalid="ignore"):
        error = output - truth
        # 1.1 - 1.0 is within 0.1, whatever binary fractions make of it.
        wrong = ~(np.abs(error) <= tolerance + 4 * np.finfo(float).eps * np.abs(truth))
    label = CodedColumn(np.zeros(len(truth), np.intp), [ALL], [ALL, "out of tolerance"])
    samples = Predictions(label, wrong.astype(np.intp), wrong, error=error, where=where)
    _note_unanswered(samples, np.flatnonzero(~np.isfinite(output)))
    return samples


def unlabelled_predictions(prediction: Column, where: Callable[[Array], str]) -> Predictions:
    """Answers in free text differ if anything in them does."""
    [answer], _ = _merge_spellings([prediction], lambda text: text if spelling.key(text, exact=True) else "")
    count = len(answer.codes)
    label = CodedColumn(np.zeros(count, np.intp), [ALL], [ALL, *answer.keys])
    samples = Predictions(label, answer.codes + 1, np.zeros(count, bool), where=where)
    _note_unanswered(samples, _empty_rows(answer))
    return samples


def add_groups(samples: Predictions, conditions: Mapping[str, Column], cluster: Column | None) -> None:
    key_of = functools.partial(spelling.key, versions=True)
    for name, column in conditions.items():
        [condition], merged = _merge_spellings([column], key_of)
        samples.conditions[name] = condition
        _note_spellings(samples, f"Values of '{name}'", merged)
        _note_rows(samples, _empty_rows(condition), f"an empty '{name}', grouped apart")
    if cluster:
        [clusters], merged = _merge_spellings([cluster], key_of)
        samples.cluster = clusters.codes
        if merged:  # unnamed, since a cluster may be a patient
            samples.notes.append(
                f"{counted(len(merged), 'cluster')} with several spellings, each taken as one."
            )
        _note_rows(samples, _empty_rows(clusters), "an empty cluster, taken as one")


def column_of(packed: Data) -> Column:
    return unpack(packed["codes"]), packed["values"]


def observed_predictions(data: Data, columns: PredictionColumns) -> Predictions:
    """From what the agent observed."""
    where = Predictions.where
    if "output" in data:
        truth = unpack(data["truth"])
        samples = numeric_predictions(truth, unpack(data["output"]), columns.tolerance or 0.0, where)
        agent_classes, unlabelled = samples.label.codes, np.flatnonzero(~np.isfinite(truth))
    elif "label" in data:
        label = column_of(data["label"])
        samples = class_predictions(label, column_of(data["prediction"]), columns, where)
        agent_classes, unlabelled = label[0], _empty_rows(samples.label)
    else:
        samples = unlabelled_predictions(column_of(data["prediction"]), where)
        agent_classes, unlabelled = samples.label.codes, np.zeros(0, np.intp)
        samples.length = unpack(data["length"]) if "length" in data else None
    if len(unlabelled):
        raise InputError(f"The data has no label at {where(unlabelled)}. Label or remove those samples.")
    # A sample is known by its class's digest and its place in the class.
    samples.ids = np.zeros(len(agent_classes), np.uint64)
    for code, digest in enumerate(data["digests"]):
        rows = np.flatnonzero(agent_classes == code)
        seed = hashlib.sha256(f"{digest}{samples.label.keys[samples.label.codes[rows[0]]]}".encode())
        samples.ids[rows] = np.uint64(int(seed.hexdigest()[:15], 16)) + np.arange(len(rows), dtype=np.uint64)
    conditions = {name: column_of(packed) for name, packed in data.get("conditions", {}).items()}
    add_groups(samples, conditions, column_of(data["cluster"]) if data.get("cluster") else None)
    samples.scores = {name: unpack(packed) for name, packed in data.get("scores", {}).items()}
    samples.confidence = unpack(data["confidence"]) if "confidence" in data else None
    samples.replaced = column_of(data["replaced"]) if "replaced" in data else None
    samples.facts = data["facts"]
    if leaked := data.get("leaked"):
        samples.notes.append(f"{counted(leaked, 'sample')} also in the training data, left out.")
    if repeated := data.get("repeated"):
        samples.notes.append(
            f"{counted(repeated, 'row')} that repeat a sample were left out: each counts once."
        )
    return samples
