"""A fact's value: in words, and compared with what a protocol wrote."""

import re
from fractions import Fraction

from validation.iq import versions
from validation.schema.facts import Fact

_BINARY = {"TiB": 1 << 40, "GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10}
# Each unit that facts have, and what a protocol may write in its place.
UNITS: dict[str, dict[str, int | Fraction]] = {
    "B": {"B": 1, "kB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12, **_BINARY},
    "W": {"W": 1, "kW": 1000, "mW": Fraction(1, 1000)},
    "MHz": {"MHz": 1, "GHz": 1000},
    "Mb/s": {"Mb/s": 1, "Gb/s": 1000},
    "°C": {"°C": 1, "C": 1},
}
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "enabled"), True),
    **dict.fromkeys(("false", "no", "off", "disabled"), False),
}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"


def show(fact: Fact) -> str:
    """A fact's value in words, with its unit and without rounding."""
    value = fact.value
    if value is None:
        return f"unreadable ({fact.reason})" if fact.reason else "unreadable"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, str):
        return value or "(empty)"
    if fact.unit == "B":
        for unit, size in _BINARY.items():
            if value >= size:
                return (
                    f"{value / size:.1f} {unit} ({value:,} B)" if value % size else f"{value // size} {unit}"
                )
    return f"{str(value).removesuffix('.0')} {fact.unit or ''}".strip()


def quantity(text: str, unit: str | None) -> Fraction:
    """A number in the fact's unit. A bare number is refused: '>=80' is not meant as 80 bytes."""
    match = re.fullmatch(rf"({_NUMBER})\s*(\S*)", text)
    scales = UNITS.get(unit or "", {unit or "": 1})
    if match and match[2] in scales:
        return Fraction(match[1]) * scales[match[2]]
    if unit:
        raise ValueError(f"'{text}' is not a quantity. Write a number and one of: {', '.join(scales)}")
    raise ValueError(f"'{text}' is not a number. Write one without a unit")


def _flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError(f"'{text}' is neither true nor false. Write one of these")
    return _FLAGS[text.lower()]


def _digest(text: str) -> str:
    digits = text.lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError(f"'{text}' is not a SHA-256 digest. Write all 64 hexadecimal digits")
    return digits


def _text(actual: str, operator: str, expected: str) -> bool:
    if operator in ("==", "!="):
        return (actual == expected) == (operator == "==")
    as_version = versions.satisfies("version", actual, operator, expected)
    decimal = operator in versions.SIGNS and all(re.fullmatch(_NUMBER, text) for text in (actual, expected))
    if decimal and as_version != (versions.sign(float(actual), float(expected)) in versions.SIGNS[operator]):
        raise ValueError(
            f"{actual} and {expected} order differently as numbers and as versions. "
            f"Write {expected}.0 for a version, or give the probe `type: number`"
        )
    return as_version


def compare(fact: Fact, form: str, operator: str, expected: str) -> bool:
    """Raises ValueError, with a remedy, where the two cannot be compared."""
    value = fact.value
    if form in versions.SCHEMES and isinstance(value, str | list):
        # Two copies of a library can be loaded, and RPM installs kernels side by side.
        several = value if isinstance(value, list) else [value] if value == expected else value.split(", ")
        truths = {versions.satisfies(form, version, operator, expected) for version in several}
        if len(truths) > 1:
            raise ValueError("only some of the versions found meet the expectation")
        return truths.pop()
    if isinstance(value, int | float) and not isinstance(value, bool) and operator in versions.SIGNS:
        return versions.sign(Fraction(str(value)), quantity(expected, fact.unit)) in versions.SIGNS[operator]
    if isinstance(value, str) and form != "digest":
        return _text(value, operator, expected)
    if operator not in ("==", "!="):
        raise ValueError(f"'{operator}' does not apply to this fact. Write its exact value")
    if isinstance(value, bool):
        same = value == _flag(expected)
    elif isinstance(value, list):
        same = set(value) == (set() if expected == "none" else {expected})
    else:
        same = _digest(str(value)) == _digest(expected)
    return same == (operator == "==")
