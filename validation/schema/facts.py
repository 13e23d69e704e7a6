"""What is known about a target, and how two inventories differ."""

from collections.abc import Mapping
from typing import Literal

from validation.schema.base import Model

Value = str | bool | int | float | list[str] | None


class Fact(Model):
    value: Value  # None: unreadable, and `reason` says why
    # A difference in configuration is a change; health is judged against limits; context is only recorded.
    role: Literal["configuration", "health", "context"] = "configuration"
    source: str
    unit: str | None = None
    reason: str | None = None
    identifying: bool = False  # a serial number, host name or path, which a pseudonym can replace


Facts = Mapping[str, Fact]


class Inventory(Model):
    facts: dict[str, Fact]


class Change(Model):
    fact: str
    before: Value
    after: Value
    note: Literal["changed", "added", "removed", "now unreadable", "now readable", "rolled back"] = "changed"


class Changes(Model):
    changes: tuple[Change, ...]


def printed(value: Value) -> str:
    return "nothing" if value in (None, []) else ", ".join(value) if isinstance(value, list) else str(value)


def value_of(facts: Facts, name: str) -> Value:
    return facts[name].value if name in facts else None


def configuration(facts: Facts) -> dict[str, Value]:
    """The readable configuration, in a form that is equal for equal machines."""
    known = {name: fact.value for name, fact in facts.items() if fact.role == "configuration"}
    return {name: sorted(v) if isinstance(v, list) else v for name, v in known.items() if v is not None}


def same(one: Value, other: Value) -> bool:
    """The order of a list is no difference."""
    return sorted(one) == sorted(other) if isinstance(one, list) and isinstance(other, list) else one == other


def changes(before: Facts, after: Facts) -> list[Change]:
    """Every configuration fact that differs."""
    differences = []
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old and new and old.value == new.value:
            continue
        was, now = value_of(before, name), value_of(after, name)
        if all(fact.role != "configuration" for fact in (old, new) if fact):
            continue
        # Such as a serial number that only root may read.
        if any(fact.value is None and fact.role == "context" for fact in (old, new) if fact):
            continue
        if same(was, now):
            continue
        if old is None or new is None:
            differences.append(Change(fact=name, before=was, after=now, note="removed" if old else "added"))
        elif was is None or now is None:
            differences.append(
                Change(
                    fact=name, before=was, after=now, note="now readable" if was is None else "now unreadable"
                )
            )
        else:
            differences.append(Change(fact=name, before=was, after=now))
    return differences


def _short(value: Value) -> str:
    text = printed(value)
    is_digest = len(text) == 64 and not text.strip("0123456789abcdef")
    return f"SHA-256 {text[:12]}…" if is_digest else text


def sides(change: Change) -> tuple[str, str]:
    """Before and after, short enough to read."""
    if isinstance(change.before, list) and isinstance(change.after, list) and len(change.before) > 6:
        lost, gained = (
            sorted({*a} - {*b}) for a, b in ((change.before, change.after), (change.after, change.before))
        )
        return f"only before: {printed(lost)}", f"only after: {printed(gained)}"
    return _short(change.before), "unreadable" if change.note == "now unreadable" else _short(change.after)
