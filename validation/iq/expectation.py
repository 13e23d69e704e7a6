"""What a protocol may expect of one fact: its grammar, its wording and its truth.

Truth has three values. None is "cannot tell", and neither `not` nor `any` turns it into a pass.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from validation.iq import catalogue, patterns, versions
from validation.iq.values import compare
from validation.schema.errors import suggest
from validation.schema.facts import Fact

_RELATIONS = {"same_as": "==", "at_least": ">=", "at_most": "<=", "compatible_with": ""}
_SETS = {"contains": "contains", "excludes": "contains none of", "only": "contains nothing but"}
_KEYS = ("equals", "matches", "one_of", "all_of", "not", *_SETS, *_RELATIONS)
_COMPARISON = re.compile(r"(==|!=|>=|<=|~=|>|<)\s*([^\s<>=!~].*)")
_WORDS = {"==": "", "!=": "not ", ">=": "at least ", "<=": "at most ", ">": "above ", "<": "below "}
_NOT_A_LIST = "nearly every list differs from this one. To forbid an item, write {excludes: [ITEM]}"
_CUT = re.compile(r"and \d+ more \(sha256 \w+\)")  # the last item of a list that was too long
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

    def leaves(self) -> list["Expectation"]:
        return [leaf for part in self.parts for leaf in part.leaves()] or [self]

    def others(self) -> list[str]:
        """The other facts that it names."""
        return [leaf.texts[0] for leaf in self.leaves() if leaf.form in _RELATIONS]


def every(truths: Iterable[bool | None]) -> bool | None:
    seen = set(truths)
    return False if False in seen else None if None in seen else True


def _scalar(written: Any) -> str:
    if written is None or isinstance(written, dict | list | tuple):
        raise ValueError("a value is missing or is not plain text. Write one, or `present` or `absent`")
    return str(written).lower() if isinstance(written, bool) else str(written)


def _items(written: Any, name: str) -> tuple[str, ...]:
    items = written if isinstance(written, list | tuple) else [written]
    return tuple(catalogue.item_key(name, _scalar(item)) for item in items)


def _chosen(text: str, name: str) -> str:
    choices = catalogue.entry_of(name).choices
    if choices and text not in choices:
        raise ValueError(f"{name} is never '{text}'. Write one of: {', '.join(choices)}")
    return text


def parse(written: Any, name: str) -> Expectation:
    """Raises ValueError, with a remedy, for what could never be judged of the fact `name`."""
    is_list = catalogue.entry_of(name).form == "list"
    if isinstance(written, list | tuple):
        return Expectation("set", _items(written, name)) if is_list else _keyed("one_of", written, name)
    if isinstance(written, dict):
        if not written:
            raise ValueError("the expectation is empty. Write a value")
        return _all([_keyed(key, value, name) for key, value in written.items()])
    text = _scalar(written).strip()
    if text in ("present", "absent"):
        return Expectation(text)
    if not text.startswith(("<", ">", "=", "!=", "~=")):
        return _comparison("==", text, name)
    matches = [_COMPARISON.fullmatch(clause.strip()) for clause in text.split(",")]
    if not all(clause and not re.search(r"[<>]|[=!]=", clause[2]) for clause in matches):
        raise ValueError(
            f"'{text}' is not a range. Write it like '>=1.2, <2', or use `equals:` for such text"
        )
    return _all([_comparison(clause[1], clause[2], name) for clause in matches if clause])


def _all(parts: list[Expectation]) -> Expectation:
    return parts[0] if len(parts) == 1 else Expectation("all_of", parts=tuple(parts))


def _comparison(operator: str, text: str, name: str) -> Expectation:
    entry = catalogue.entry_of(name)
    if entry.form == "list" and operator == "!=" and text != "none":
        raise ValueError(_NOT_A_LIST)
    text = catalogue.item_key(name, _chosen(text, name))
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
        part = parse(written, name)
        if form == "list" and any(
            leaf.form in ("==", "set") and leaf.texts not in ((), ("none",)) for leaf in part.leaves()
        ):
            raise ValueError(_NOT_A_LIST)
        return Expectation(key, parts=(part,))
    if key == "equals":
        if form == "list":
            return Expectation("set", _items(written, name))
        return Expectation(key, (_chosen(_scalar(written), name),))
    if key == "matches":
        patterns.compiled(_scalar(written))
        return Expectation(key, (_scalar(written),))
    if key in _SETS:
        if form != "list":
            raise ValueError(f"`{key}` is for lists, and {name} is none. Use `matches` or `one_of`")
        if not _items(written, name):
            raise ValueError(f"`{key}` needs at least one item. Write `none` for an empty list")
        return Expectation(key, _items(written, name))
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
        return every(truths) if kind == "all_of" else _negated(every(map(_negated, truths)))
    if kind in ("present", "absent"):
        return (fact is None) == (kind == "absent")
    if kind == "not" and expectation.parts[0].form == "present":
        return fact is None
    if fact is None:
        return False
    if kind == "not":
        (part,) = expectation.parts
        if part.form == "matches" and isinstance(fact.value, list):  # no item does, rather than not all
            return _lacks(any(patterns.matches(part.texts[0], item) for item in fact.value), fact.value)
        return _negated(holds(part, fact, form, lookup))
    if kind in _RELATIONS:
        return _related(kind, fact, form, lookup(texts[0]))
    items = set(fact.value) if isinstance(fact.value, list) else {_scalar(fact.value)}
    if kind == "matches":
        return bool(items) and all(patterns.matches(texts[0], item) for item in items)
    if kind in ("set", "equals"):
        return items == set(texts)
    if kind in _SETS:
        return _among(kind, items, set(texts))
    return compare(fact, form, kind, texts[0])


def _negated(truth: bool | None) -> bool | None:
    return None if truth is None else not truth


def _lacks(is_present: bool, items: Iterable[str]) -> bool:
    if not is_present and any(map(_CUT.fullmatch, items)):
        raise ValueError("the list is too long to be recorded whole")
    return not is_present


def _among(kind: str, items: set[str], wanted: set[str]) -> bool:
    """An item such as "torch: nn/init.py" also goes by its package's name."""
    names = [{item, item.partition(": ")[0]} for item in items]
    if kind == "only":
        return all(own & wanted for own in names)
    known = set().union(*names)
    return _lacks(bool(known & wanted), items) if kind == "excludes" else not _lacks(known >= wanted, items)


def _related(kind: str, fact: Fact, form: str, other: Fact | None) -> bool | None:
    if other is None or other.value is None:
        return None
    if kind == "compatible_with":
        return versions.compatible(form, str(fact.value), str(other.value))
    if isinstance(fact.value, list) and isinstance(other.value, list) and kind == "same_as":
        return set(fact.value) == set(other.value)
    return compare(fact, form, _RELATIONS[kind], f"{_scalar(other.value)} {other.unit or ''}".strip())
