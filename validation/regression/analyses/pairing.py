"""Brings the samples of two runs together, by ID or class by class."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from validation.portable.packing import pack
from validation.regression.analyses.lines import Data
from validation.regression.data.samples import Predictions
from validation.regression.wording import counted
from validation.schema.errors import InputError
from validation.stats.tally import Array, tallies, tally

EVERY = slice(None)


class ClassPairs(NamedTuple):
    """One class of one run, in an order that depends only on which samples it has."""

    label: str
    digest: str | None  # of the samples' IDs, if they have any
    wrong: Array
    cluster: Array


Parts = Mapping[str, ClassPairs]  # by the class's key


def aligned(before: Predictions, after: Predictions) -> tuple[Array, Array]:
    """The rows of each that the other has too, in one order."""
    if np.array_equal(before.ids, after.ids):
        return EVERY, EVERY
    ours, theirs = before.id_order, after.id_order
    if len(ours) == len(theirs):
        partners = np.empty_like(theirs)
        partners[ours] = theirs
        if np.array_equal(before.ids, after.ids[partners]):
            return EVERY, partners
    old, new = before.ids[ours], after.ids[theirs]
    places = np.minimum(np.searchsorted(new, old), len(new) - 1)
    shared = new[places] == old
    return ours[shared], theirs[places[shared]]


def recoded(samples: Predictions, keys: dict[str, int]) -> Array:
    """Maps a run's codes to a vocabulary that several runs share, and that grows with them."""
    return np.array([keys.setdefault(key, len(keys)) for key in samples.label.keys], np.intp)


def joined(before: Predictions, after: Predictions, names: Sequence[str]) -> Data:
    """Sample by sample. `names` are those of the two runs."""
    ours, theirs = aligned(before, after)
    keys: dict[str, int] = {}
    old, new = before.label.codes, after.label.codes
    recoded(before, keys)
    labels = recoded(after, keys)
    titles = dict(zip(labels.tolist(), after.label.names, strict=False)) | {
        c: before.label.names[c] for c in before.classes()
    }
    new = labels[new]
    shared = old[ours]
    if not len(shared):
        raise InputError(
            f"No ID is in both {names[0]} and {names[1]}. If the samples differ, compare them unpaired."
        )
    if len(differ := np.flatnonzero(shared != new[theirs])):
        rows = np.sort(np.arange(len(after))[theirs][differ])
        raise InputError(
            f"{names[0]} and {names[1]} give {counted(len(rows), 'sample')} different labels; in {names[1]}: "
            f"{after.where(rows)}. Correct the labels or the IDs."
        )
    clusters = None if before.cluster is None else before.cluster[ours]
    was = before.wrong[ours]
    change = after.wrong[theirs].view(np.int8) - was.view(np.int8)
    changes, errors = (
        tallies(change, shared, len(keys), clusters),
        np.bincount(shared[was], minlength=len(keys)),
    )
    sizes = [np.bincount(codes, minlength=len(keys)) for codes in (old, new)]
    classes = []
    for code in np.flatnonzero(sizes[0] + sizes[1]).tolist():
        row: Data = {
            "label": titles[code],
            "unmatched": int(sizes[0][code] + sizes[1][code]) - 2 * changes[code].n,
        }
        if changes[code].n:
            row |= {"change": changes[code]._asdict(), "errors_before": int(errors[code])}
        elif not sizes[0][code]:
            own = new == code
            row |= {"after": tally(after.wrong[own], _some(after.cluster, own))._asdict(), "unmatched": 0}
        classes.append(row)
    notes = []
    for samples, rows, name in ((before, ours, names[0]), (after, theirs, names[1])):
        if len(samples) > len(shared):
            alone = np.delete(np.arange(len(samples)), rows)
            notes.append(f"{counted(len(alone), 'unmatched ID')}, only in {name}: {samples.where(alone)}.")
    whole = {"change": tally(change, clusters)._asdict(), "errors_before": int(errors.sum())}
    return {"classes": classes, "overall": whole, "notes": notes}


def _some(clusters: Array, rows: Array) -> Array:
    return None if clusters is None else clusters[rows]


def parts(samples: Predictions) -> dict[str, ClassPairs]:
    known = samples.ids is not None and bool(samples.ids.all())
    order = samples.id_order if known else np.arange(len(samples))
    for codes in (samples.cluster, samples.label.codes):
        if codes is not None:  # narrow codes sort in linear time
            order = order[np.argsort(codes[order].astype(np.min_scalar_type(codes.max())), kind="stable")]
    by_part, classes = {}, samples.classes()
    for code, rows in zip(
        classes, np.split(order, np.cumsum(np.bincount(samples.label.codes)[classes])), strict=False
    ):
        digest = hashlib.sha256(samples.ids[rows].astype("<u8").tobytes()).hexdigest()[:32] if known else None
        label = samples.label
        by_part[label.keys[code]] = ClassPairs(
            label.names[code], digest, samples.wrong[rows], _some(samples.cluster, rows)
        )
    return by_part


def by_class(before: Parts, after: Parts) -> Data:
    """A class is paired if both runs have exactly the same samples of it."""
    classes, changes = [], []
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        row: Data = {"label": (old or after[key]).label, "unmatched": 0}
        if old and new and old.digest and old.digest == new.digest:
            changes.append((new.wrong.astype(np.int8) - old.wrong, old.cluster))
            row |= {"change": tally(*changes[-1])._asdict(), "errors_before": int(old.wrong.sum())}
        else:
            row |= {
                side: tally(p.wrong, p.cluster)._asdict()
                for side, p in (("before", old), ("after", new))
                if p
            }
        classes.append(row)
    whole = None
    if changes:  # over other samples, a total would mix a loss with a new mix of classes
        values, clusters = zip(*changes, strict=True)
        pooled = tally(np.concatenate(values), None if clusters[0] is None else np.concatenate(clusters))
        whole = {
            "change": pooled._asdict(),
            "errors_before": sum(row.get("errors_before", 0) for row in classes),
        }
    return {"classes": classes, "overall": whole, "notes": []}


def kept(samples: Predictions) -> Data:
    """What a later run pairs with: a bit a sample, and no ID."""
    return {
        key: {
            "label": part.label,
            "digest": part.digest,
            "n": len(part.wrong),
            "wrong": pack(np.packbits(part.wrong).view(np.int8)),
            "cluster": None if part.cluster is None else pack(part.cluster),
        }
        for key, part in parts(samples).items()
    }
