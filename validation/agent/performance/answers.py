"""Scores text and other JSON against written answers. Only counts leave here."""

from __future__ import annotations

import json
import math
from typing import Any

from ...portable.errors import NotMeasuredError
from ..models.data import text_digests, together
from .quality import Counted

TOLERANCE = 0.01  # of numbers with a fraction, relative to the expected ones
MAX_WAITING = 10_000
_NOTHING = object()


def as_json(value: Any) -> Any:
    """A copy, since a system may reuse its buffer."""
    if isinstance(value, (list, tuple)):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def finite(value: Any) -> bool:
    if isinstance(value, (list, dict)):
        return all(map(finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def agrees(answer: Any, expected: Any) -> bool:
    """Text but for the space around it, whole numbers exactly, and other numbers within the tolerance."""
    if isinstance(expected, str):
        return isinstance(answer, str) and answer.strip() == expected.strip()
    if isinstance(expected, dict):
        same_keys = isinstance(answer, dict) and answer.keys() == expected.keys()
        return same_keys and all(agrees(answer[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        if not isinstance(answer, list) or len(answer) != len(expected):
            return False
        if all(isinstance(item, float) for item in expected) and all(map(_is_number, answer)):
            return math.dist(answer, expected) <= TOLERANCE * math.hypot(*expected)
        return all(map(agrees, answer, expected))
    if isinstance(expected, float):
        return _is_number(answer) and abs(answer - expected) <= TOLERANCE * abs(expected)
    return bool(answer == expected and _is_number(answer) == _is_number(expected))


def rouge_l(answer: Any, expected: Any) -> float:
    """The F-measure of the longest common subsequence of words, split at spaces and regardless of case."""
    if not isinstance(expected, str):
        raise NotMeasuredError("`rouge_l` compares text, and an expected answer is none. Use `agreement`.")
    ours, theirs = answer.casefold().split() if isinstance(answer, str) else [], expected.casefold().split()
    if ours == theirs:
        return float(isinstance(answer, str))
    longest = [0] * (len(theirs) + 1)
    for word in ours:
        above = longest[:]
        for place, other in enumerate(theirs):
            longest[place + 1] = above[place] + 1 if word == other else max(above[place + 1], longest[place])
    return 2 * longest[-1] / (len(ours) + len(theirs))


class Answers:
    """A sample counts once, by its worst answer. Answers are scored after the run, and each only once."""

    def __init__(self, expected: list[Any], metrics: list[str], digests: Any) -> None:
        self.expected, self.overlap = expected, "rouge_l" in metrics
        self._digests = together([digests, text_digests(map(json.dumps, expected))])
        self._last: list[Any] = [_NOTHING] * len(expected)
        self._waiting: list[tuple[int, Any]] = []
        self._wrong: set[int] = set()
        self._not_finite: set[int] = set()
        self._overlaps: dict[int, float] = {}

    def taken(self, result: Any, count: int) -> Any:
        return as_json(result)

    def add(self, position: int, count: int, answers: Any) -> None:
        if not isinstance(answers, list) or len(answers) != count:
            raise NotMeasuredError(f"{count} inputs did not give a list of {count} answers. Return one each.")
        for at, answer in enumerate(answers, position):
            sample = at % len(self._last)
            if answer != self._last[sample]:
                self._last[sample] = answer
                self._waiting.append((sample, answer))
        if len(self._waiting) > MAX_WAITING:
            self._score()

    def settle(self) -> None:
        if len(self._waiting) > MAX_WAITING // 2:
            self._score()

    def _score(self) -> None:
        waiting, self._waiting = self._waiting, []
        for sample, answer in waiting:
            if not finite(answer):
                self._not_finite.add(sample)
            if not agrees(answer, self.expected[sample]):
                self._wrong.add(sample)
            if self.overlap:
                score = rouge_l(answer, self.expected[sample])
                self._overlaps[sample] = min(score, self._overlaps.get(sample, 1.0))

    def report(self, sent: int) -> dict[str, Any]:
        self._score()
        counted = Counted(self._digests, sent, [answer is not _NOTHING for answer in self._last])
        right = counted.right(list(self._wrong))
        scores = {**counted.report(list(self._not_finite)), "accuracy": right, "agreement": right}
        return {**scores, "rouge_l": counted.sum_of_least(self._overlaps)} if self.overlap else scores
