"""How sure a classifier is of each decision, between 0 and 1. The controller borrows this."""

from __future__ import annotations

from typing import Any

import numpy as np

from .classes import Rule
from .recording import Recording

NAMES = ("confidence", "probability", "score")


def _highest(scores: Any) -> Any:
    """Scores that are not all between 0 and 1 are taken for logits."""
    if not ((scores < 0) | (scores > 1)).any():
        return scores.max(1)
    with np.errstate(all="ignore"):
        return np.exp(scores.max(1) - np.logaddexp.reduce(scores, 1))


def confidences(recording: Recording, rule: Rule) -> Any:
    """None if the outputs hold no confidence."""
    if not recording.width or rule["by"] == "none":
        return None
    names = [name.lower() for name in recording.about.get("names", ())]
    named = next((names.index(name) for name in NAMES if names.count(name) == 1), None)
    if rule["by"] in ("best", "threshold") and "confidence" not in names:
        span = slice(recording.lead)
    elif named is not None:
        span = slice(named, named + 1)
    else:  # the numbers beside a stated class
        span = slice(recording.lead if rule["by"] == "number" else 0, None)
    scores = np.concatenate([table[:, span] for table in recording.tables()])
    if rule["by"] == "threshold" and "confidence" not in names:
        score = scores[:, 0]
        second = 0.5 + np.tanh(score / 2) / 2 if ((score < 0) | (score > 1)).any() else score
        return np.where(score >= rule["threshold"], second, 1 - second)
    if scores.shape[1] == 1:
        return None if ((scores < 0) | (scores > 1)).any() else scores[:, 0]
    return _highest(scores) if rule["by"] == "best" or scores.shape[1] == len(rule["classes"]) else None
