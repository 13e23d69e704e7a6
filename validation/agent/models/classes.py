"""Which class each output stands for, under the names that the labels have. Free of torch."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ...portable.textfile import text_of
from .outputs import are_probabilities
from .recording import Recording

MAX_CLASSES = 5000
MAX_GUESSED = 100  # without labels, more numbers than this are taken for an embedding
RECURS = 5  # without labels, an answer that fewer samples got names no class
NONE, OTHER = -1, -2  # no class; an answer that names none of the known ones
Rule = dict[str, Any]  # `by` (text, number, threshold, best or none), `classes`, and what `by` needs


def class_key(value: Any) -> str:
    """1 and 1.0 are one class, as are Cat and cat. Empty for a missing value."""
    text = " ".join(unicodedata.normalize("NFKC", text_of(value)).replace("\u200b", "").casefold().split())
    whole = re.fullmatch(r"([-+]?\d{1,30})([.,]0*)?", text, re.ASCII)
    return str(int(whole[1])) if whole else "" if text == "nan" else text


def is_number(name: str) -> bool:
    return class_key(name).lstrip("-").isdecimal()


def coded_labels(labels: Any) -> tuple[Any, list[str]]:
    """Each label's place among the sorted names, or NONE if it is empty."""
    distinct, codes = np.unique(
        labels.astype(np.int8) if labels.dtype.kind == "b" else labels, return_inverse=True
    )
    texts = list(map(text_of, distinct.tolist()))
    spelt: dict[str, str] = {}
    for at in np.argsort(-np.bincount(codes), kind="stable").tolist():
        key = class_key(texts[at])
        spelt.setdefault(key, key if is_number(key) else " ".join(texts[at].split()))
    spelt.pop("", None)
    names = sorted(spelt.values(), key=int if all(map(is_number, spelt)) else None)
    places = {class_key(name): at for at, name in enumerate(names)}
    return np.array([places.get(class_key(text), NONE) for text in texts])[codes], names


def _matched(own: Sequence[str], labels: Sequence[str]) -> list[str]:
    """A model's names, each replaced by the label that spells it or one of its synonyms."""

    def plain(name: str) -> str:
        return class_key(name).replace("_", " ")

    known, names = {plain(label): label for label in labels}, list(own)
    for spellings in (lambda name: [name], lambda name: name.split(",")[:1], lambda name: name.split(",")):
        for at, name in enumerate(own):
            key = next((key for key in map(plain, spellings(name)) if key in known), None)
            if key is not None and names[at] not in labels:
                names[at] = known.pop(key)
    return names


def _in_order(count: int, labels: Sequence[str], own: Sequence[str], stated: Sequence[str]) -> list[str]:
    """The names of `count` classes, by their index."""
    if stated:
        if len(stated) < count:
            raise NotMeasuredError(
                f"The model has {count} classes, and `classes` names {len(stated)}. Add the rest."
            )
        return list(stated)
    own = own if len(own) == count and not all(re.fullmatch(r"LABEL_\d+", name) for name in own) else ()
    numbers = [str(at) for at in range(count)]
    if own and set(labels) <= set(matched := _matched(own, labels)):
        return matched
    if all(map(is_number, labels)):
        return numbers
    if len(labels) == count and not own:
        return list(labels)  # as scikit-learn and ImageFolder number them
    known = f"its own are {', '.join(own[:5])}" if own else "has no names for them"
    raise NotMeasuredError(
        f"The labels ({', '.join(labels[:5])}) are not the model's classes: it has {count}, and {known}. "
        "List the label of each of its outputs, in order, under `classes`."
    )


def leading(recording: Recording) -> Any:
    return np.concatenate([table[:, 0] for table in recording.tables()])


def _recurring(recording: Recording) -> list[str]:
    """The answers that several different samples got. None at all if most are free text."""
    if recording.samples is None:
        return []
    rows = np.unique(recording.samples, return_index=True)[1]
    digests, counts = np.unique(recording.stated[rows], return_counts=True)
    answers = [recording.answers.get(digest) for digest in digests.tolist()]
    if None in answers or len(answers) > min(MAX_GUESSED, len(rows) // RECURS):
        return []
    return [answer for answer, count in zip(answers, counts) if answer and count >= RECURS]


def rule_for(
    recording: Recording, source: Any, labels: Sequence[str] = (), order: Sequence[str] = ()
) -> Rule:
    """`labels` are the classes in the data, and `order` is what a test says of the model's outputs."""
    stated = source.classes or (() if source.own_classes else order)
    if recording.stated.any():
        # Names are recorded, and any other answer may be an error that quotes its sample.
        names = {class_key(name): name for name in (*stated, *labels) or _recurring(recording) if name}
        return (
            {"by": "text", "classes": sorted(names.values())}
            if names and not source.generates
            else {"by": "none"}
        )
    if not recording.lead or not recording.width or source.embeds:
        return {"by": "none"}
    if recording.lead > 1:
        first = next(recording.tables())[:, : recording.lead]
        scores = labels or stated or source.own_classes or recording.lead <= MAX_GUESSED
        if source.threshold is not None:
            raise NotMeasuredError(f"The model gives {recording.lead} scores a sample. Remove `threshold`.")
        if not (scores or are_probabilities(first).all()):
            return {"by": "none"}
        keys = list(dict.fromkeys(recording.about.get("names", ())[: recording.lead]))
        named = len(keys) == recording.lead and set(labels) <= set(_matched(keys, labels))
        own = source.own_classes or (keys if named else ())
        return {"by": "best", "classes": _in_order(recording.lead, labels, own, stated)}
    if source.threshold is not None:
        classes = _in_order(2, labels, (), stated or (labels if len(labels) == 2 else ()))
        return {"by": "threshold", "threshold": source.threshold, "classes": classes}
    values = np.unique(leading(recording))
    values = values[np.isfinite(values)]
    if (values % 1 != 0).any() or len(values) > (MAX_CLASSES if labels else MAX_GUESSED):
        return {"by": "none"}
    if stated or not all(map(is_number, labels)):
        count = max(len(stated or labels), int(values.max(initial=0)) + 1)
        classes = _in_order(count, labels, (), stated)
        return {"by": "number", "classes": classes, "numbers": list(range(len(classes)))}
    numbers = sorted({*map(int, values), *map(int, labels)})
    return {"by": "number", "classes": list(map(str, numbers)), "numbers": numbers}


def decisions(recording: Recording, rule: Rule) -> Any:
    """Each output's place in the rule's classes."""
    best = np.full(len(recording), NONE)
    if rule["by"] == "text":
        places = {class_key(name): at for at, name in enumerate(rule["classes"])}
        distinct, codes = np.unique(recording.stated, return_inverse=True)
        keys = [class_key(recording.answers.get(digest, "\0")) for digest in distinct.tolist()]
        return np.array([places.get(key, OTHER) if key else NONE for key in keys])[codes]
    if rule["by"] == "none" or not recording.width or not recording.lead:
        return best
    if rule["by"] == "best":
        scores = (table[:, : recording.lead] for table in recording.tables())
        best = np.concatenate([np.where(np.isfinite(own.max(1)), own.argmax(1), NONE) for own in scores])
        return np.where(best < len(rule["classes"]), best, OTHER)
    values = leading(recording)
    if rule["by"] == "threshold":
        return np.where(np.isfinite(values), values >= rule["threshold"], NONE)
    places = np.minimum(np.searchsorted(rule["numbers"], values), len(rule["numbers"]) - 1)
    known = np.array(rule["numbers"])[places] == values
    return np.where(known, places, np.where(np.isfinite(values), OTHER, NONE))


def name_of(code: int, rule: Rule) -> str:
    return str({NONE: "", OTHER: "another answer"}.get(code) if code < 0 else rule["classes"][code])


def label_places(codes: Any, labels: Sequence[str], rule: Rule) -> Any:
    """Each label's place in the rule's classes, or NONE. A number may stand for the class at that place."""
    classes = rule.get("classes", ())
    places = {str(at): at for at in range(len(classes))} if not any(map(is_number, classes)) else {}
    places |= {class_key(name): at for at, name in enumerate(classes)}
    return np.array([*(places.get(class_key(name), NONE) for name in labels), NONE])[codes]
