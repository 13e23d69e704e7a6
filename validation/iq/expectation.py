"""What a protocol may expect of one fact: its grammar, its wording and its truth.

Truth has three values. None is "cannot tell", and neither `not` nor `any` turns it into a pass.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from validation.iq import catalogue, versions
from validation.iq.values import compare
from validation.model.facts import Fact
from validation.model.yamlfile import suggest

_RELATIONS = {"same_as": "==", "at_least": ">=", "at_most": "<=", "compatible_with": ""}
_SETS = {"contains": "contains", "excludes": "contains none of", "only": "contains nothing but"}
_KEYS = ("equals", "matches", "one_of", "all_of", "not", *_SETS, *_RELATIONS)
_COMPARISON = re.compile(r"(==|!=|>=|<=|~=|>|<)\s*([^\s<>=!~].*)")
_WORDS = {"==": "", "!=": "not ", ">=": "at least ", "<=": "at most ", ">": "above ", "<": "below "}
_SAMPLES: dict[str, Any] = {"number": 1, "flag": True, "list": [], "digest": "0" * 64}

Lookup = Callable[[str], Fact | None]  # another fact; None if it is absent


@dataclass(frozen=True)
class Expectation:
    form: str  # a key of the grammar, an operator, "present", "absent" or "set"
    texts: tuple[str, ...] = ()
    parts: tuple["Expectation", ...] = ()

    def __str__(self) -> str:
        joined = ", ".join(text or "(empty)" for text in self.texts)
        if self.form in ("all_of", "one_of", "not"):
            words = [f"({part})" if len(part.parts) > 1 else str(part) for part in self.parts]
            if self.form == "not":
                return f"not {words[0]}"
            return (" and " if self.form == "all_of" else " or ").join(words)
        if self.form == "set":
            return f"exactly {joined}" if joined else "none"
        if self.form == "equals":
            return joined
        start = _WORDS.get(self.form, f"{_SETS.get(self.form, self.form.replace('_', ' '))} ")
        return f"{start}{joined}".strip()

    def others(self) -> list[str]:
        """The other facts that it names."""
        own = list(self.texts) if self.form in _RELATIONS else []
        return own + [name for part in self.parts for name in part.others()]


def every(truths: Iterable[bool | None]) -> bool | None:
    seen = set(truths)
    return False if False in seen else None if None in seen else True


def _scalar(written: Any) -> str:
    if written is None or isinstance(written, dict | list | tuple):
        raise ValueError("a value is missing or is not plain text. Write one, or `present` or `absent`")
    return str(written).lower() if isinstance(written, bool) else str(written)


def _scalars(written: Any) -> tuple[str, ...]:
    return tuple(map(_scalar, written if isinstance(written, list | tuple) else [written]))


def parse(written: Any, name: str) -> Expectation:
    """Raises ValueError, with a remedy, for what could never be judged of the fact `name`."""
    is_list = catalogue.entry_of(name).form == "list"
    if isinstance(written, list | tuple):
        return Expectation("set", _scalars(written)) if is_list else _keyed("one_of", written, name)
    if isinstance(written, dict):
        if not written:
            raise ValueError("the expectation is empty. Write a value")
        return _all([_keyed(key, value, name) for key, value in written.items()])
    text = _scalar(written).strip()
    if text in ("present", "absent"):
        return Expectation(text)
    if not text.startswith(("<", ">", "=", "!=", "~=")):
        return _comparison("==", text, name)
    found = [_COMPARISON.fullmatch(clause.strip()) for clause in text.split(",")]
    if not all(clause and not re.search(r"[<>]|[=!]=", clause[2]) for clause in found):
        raise ValueError(
            f"'{text}' is not a range. Write it like '>=1.2, <2', or use `equals:` for such text"
        )
    return _all([_comparison(clause[1], clause[2], name) for clause in found if clause])


def _all(parts: list[Expectation]) -> Expectation:
    return parts[0] if len(parts) == 1 else Expectation("all_of", parts=tuple(parts))


def _comparison(operator: str, text: str, name: str) -> Expectation:
    entry = catalogue.entry_of(name)
    if not name.startswith("site."):  # whose type the probe decides
        # Trying it on a sample shows at once what would never compare.
        sample = Fact(value=_SAMPLES.get(entry.form, "1.0.0"), unit=entry.unit, source="")
        compare(sample, entry.form, operator, text)
    if entry.form in versions.SCHEMES and operator != "==" and re.search(r"\s", text):
        raise ValueError(f"'{text}' is not a version. Separate the parts of a range with commas")
    return Expectation(operator, (text,))


def _keyed(key: str, written: Any, name: str) -> Expectation:
    form = catalogue.entry_of(name).form
    if key in ("one_of", "all_of"):
        if not isinstance(written, list | tuple) or not written:
            raise ValueError(f"`{key}` needs a list of expectations. Write at least one")
        return Expectation(key, parts=tuple(parse(part, name) for part in written))
    if key == "not":
        return Expectation(key, parts=(parse(written, name),))
    if key == "equals":
        return (
            Expectation("set", _scalars(written)) if form == "list" else Expectation(key, (_scalar(written),))
        )
    if key == "matches":
        try:
            re.compile(_scalar(written))
        except re.error as cause:
            raise ValueError(f"'{written}' is not a regular expression: {cause}. Correct it") from cause
        return Expectation(key, (_scalar(written),))
    if key in _SETS:
        if form != "list":
            raise ValueError(f"`{key}` is for lists, and {name} is none. Use `matches` or `one_of`")
        if not _scalars(written):
            raise ValueError(f"`{key}` needs at least one item. Write `none` for an empty list")
        return Expectation(key, _scalars(written))
    if key in _RELATIONS:
        other = catalogue.checked(_scalar(written), device=name.startswith("device."))
        if "*" in other and other.partition("*")[:2] != name.partition("*")[:2]:
            raise ValueError(f"{other} stands for several facts. Name one, or use the same `*` as in {name}")
        if key == "compatible_with" and form not in ("cuda", "cudnn"):
            raise ValueError("`compatible_with` is for CUDA and cuDNN versions, such as cuda.driver. Use one")
        return Expectation(key, (other,))
    remedy = suggest(str(key), _KEYS) or f"Use one of: {', '.join(_KEYS)}."
    raise ValueError(f"unknown expectation '{key}'. {remedy}")


def holds(expectation: Expectation, fact: Fact | None, form: str, lookup: Lookup) -> bool | None:
    """`fact` is None if absent. Raises ValueError where the value cannot be compared."""
    kind, texts = expectation.form, expectation.texts
    if fact is not None and fact.value is None:
        return None
    if kind in ("all_of", "one_of"):
        truths = {holds(part, fact, form, lookup) for part in expectation.parts}
        return (
            every(truths)
            if kind == "all_of"
            else True
            if True in truths
            else None
            if None in truths
            else False
        )
    if kind in ("present", "absent"):
        return (fact is None) == (kind == "absent")
    if kind == "not" and expectation.parts[0].form == "present":
        return fact is None
    if fact is None:
        return False
    if kind == "not":
        truth = holds(expectation.parts[0], fact, form, lookup)
        return None if truth is None else not truth
    if kind in _RELATIONS:
        return _related(kind, fact, form, lookup(texts[0]))
    items = set(fact.value) if isinstance(fact.value, list) else {_scalar(fact.value)}
    if kind == "matches":
        return bool(items) and all(re.fullmatch(texts[0], item, re.DOTALL) for item in items)
    if kind in ("set", "equals"):
        return items == set(texts)
    if kind in _SETS:
        wanted = set(texts)
        return {"contains": items >= wanted, "excludes": not items & wanted, "only": items <= wanted}[kind]
    return compare(fact, form, kind, texts[0])


def _related(kind: str, fact: Fact, form: str, other: Fact | None) -> bool | None:
    if other is None or other.value is None:
        return None
    if kind == "compatible_with":
        return versions.compatible(form, str(fact.value), str(other.value))
    if isinstance(fact.value, list) and isinstance(other.value, list) and kind == "same_as":
        return set(fact.value) == set(other.value)
    return compare(fact, form, _RELATIONS[kind], f"{_scalar(other.value)} {other.unit or ''}".strip())
