"""Orders versions as their makers mean them."""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.version import InvalidVersion, Version

SIGNS = {"==": (0,), "!=": (-1, 1), ">=": (0, 1), "<=": (-1, 0), ">": (1,), "<": (-1,)}


def sign(first: Any, second: Any) -> int:
    return int(first > second) - int(first < second)


def _parts(text: str) -> list[tuple[int, int, str]]:
    """Numbers and words; a pre-release's word sorts below nothing, which counts as zero."""
    text = re.sub(r"^v(?=\d)", "", text.strip().lower())
    release = re.match(r"\d+(\.\d+)*", text)
    if not release or ", " in text:  # the latter: two copies of a library are loaded
        raise ValueError(f"'{text}' is not a version")
    numbers = [int(number) for number in release[0].split(".")]
    parts = [(0, number, "") for number in numbers + [0] * (8 - len(numbers))]
    for part in re.findall(r"\d+|[a-z]+", text[release.end() :]):
        early = part in ("rc", "alpha", "beta", "dev", "pre")
        parts.append((0, int(part), "") if part.isdigit() else (-1 if early else 1, 0, part))
    return parts


def _general(first: str, second: str) -> int:
    pairs = zip_longest(_parts(first), _parts(second), fillvalue=(0, 0, ""))
    return next((sign(a, b) for a, b in pairs if a != b), 0)


def _hexadecimal(first: str, second: str) -> int:
    def fields(text: str) -> list[int]:
        if not re.fullmatch(r"(0x)?[0-9a-f]+(\.[0-9a-f]+)*", text, re.IGNORECASE):
            raise ValueError(f"'{text}' is not a hexadecimal version")
        return [int(field, 16) for field in text.split(".")]

    return next((sign(a, b) for a, b in zip_longest(fields(first), fields(second), fillvalue=0) if a != b), 0)


def _cudnn(text: str) -> str:
    """cuDNN's own numbers: 8902 is 8.9.2, and from 9 on there is one more digit: 90100 is 9.1.0."""
    if not re.fullmatch(r"\d{4,6}", text):
        return text
    major, rest = divmod(int(text), 1000 if len(text) == 4 else 10000)
    return f"{major}.{rest // 100}.{rest % 100}"


def _cuda(text: str) -> str:
    """CUDA's own numbers: 12040 is 12.4."""
    return f"{int(text) // 1000}.{int(text) % 1000 // 10}" if re.fullmatch(r"\d{4,5}", text) else text


def _epoch_version_release(text: str) -> tuple[int, str, str]:
    match = re.fullmatch(r"(?:(\d+):)?([0-9A-Za-z]\S*?)(?:-([^-\s]+))?", text)
    if not match:
        raise ValueError(f"'{text}' is not a package version")
    return int(match[1] or 0), match[2], match[3] or ""


def _debian_part(first: str, second: str) -> int:
    def key(letters: str) -> list[int]:
        return [*(-1 if c == "~" else ord(c) + (0 if c.isalpha() else 256) for c in letters), 0]

    runs = (re.findall(r"(\D*)(\d*)", text) for text in (first, second))
    for (a, m), (b, n) in zip_longest(*runs, fillvalue=("", "")):
        if order := sign(key(a), key(b)) or sign(int(m or 0), int(n or 0)):
            return order
    return 0


def _debian(first: str, second: str) -> int:
    a, b = _epoch_version_release(first), _epoch_version_release(second)
    return sign(a[0], b[0]) or _debian_part(a[1], b[1]) or _debian_part(a[2], b[2])


def _rpm_key(text: str) -> list[tuple[int, int, str]]:
    marks = {"~": -1, "^": 1}
    return [
        *(
            (3, int(p), "") if p.isdigit() else (marks.get(p, 2), 0, p)
            for p in re.findall(r"\d+|[A-Za-z]+|[~^]", text)
        ),
        (0, 0, ""),
    ]


def _rpm(first: str, second: str) -> int:
    a, b = _epoch_version_release(first), _epoch_version_release(second)
    release = sign(_rpm_key(a[2]), _rpm_key(b[2])) if a[2] and b[2] else 0
    return sign(a[0], b[0]) or sign(_rpm_key(a[1]), _rpm_key(b[1])) or release


def _conda(first: str, second: str) -> int:
    """`version=build`. The build counts only where both have one."""
    (a, _, build_a), (b, _, build_b) = first.partition("="), second.partition("=")
    try:
        order = sign(Version(a), Version(b))
    except InvalidVersion:
        order = _general(a, b)
    return order or (sign(build_a, build_b) if build_a and build_b else 0)


def _pep440(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        # A vendor's suffix, as in Jetson's 2.0.0.nv23.05, means what a local version means.
        match = re.fullmatch(r"(\d+(?:\.\d+)*(?:(?:a|b|rc)\d+)?)[.+_-]?([A-Za-z0-9._+-]*)", text)
        if not match:
            raise ValueError(f"'{text}' is not a version") from None
        return Version("+".join(filter(None, [match[1], ".".join(re.findall(r"[A-Za-z0-9]+", match[2]))])))


def _python(actual: str, operator: str, expected: str) -> bool:
    wanted = expected if expected.endswith(".*") else _pep440(expected)
    try:
        return Specifier(f"{operator}{wanted}").contains(_pep440(actual), prereleases=True)
    except InvalidSpecifier:
        if isinstance(wanted, str) or operator not in SIGNS:
            raise ValueError(f"'{operator}{expected}' is not a version range") from None
        return sign(_pep440(actual), wanted) in SIGNS[operator]  # PEP 440 has no ">=2.1+cpu"


_SPELLINGS = {"cudnn": _cudnn, "cuda": _cuda}
_ORDERS: dict[str, Callable[[str, str], int]] = {
    **dict.fromkeys(("version", "kernel", "cuda", "cudnn"), _general),
    **dict.fromkeys(("hex", "vbios"), _hexadecimal),
    "debian": _debian,
    "rpm": _rpm,
    "conda": _conda,
}
SCHEMES = ("python", *_ORDERS)


def spelt(scheme: str, text: str) -> str:
    return _SPELLINGS.get(scheme, str)(text)


def satisfies(scheme: str, actual: str, operator: str, expected: str) -> bool:
    """Raises ValueError where the scheme cannot order the two."""
    if scheme == "python":
        return _python(actual, operator, expected)
    actual, expected = spelt(scheme, actual), spelt(scheme, expected)
    if operator == "~=":
        series = expected.rpartition(".")[0]
        if not series:
            raise ValueError(f"'~={expected}' needs two parts, as in ~=12.4")
        return satisfies(scheme, actual, ">=", expected) and satisfies(scheme, actual, "==", f"{series}.*")
    if expected.endswith(".*"):
        if operator not in ("==", "!="):
            raise ValueError(f"'{operator}{expected}' is not a version range")
        if "*" in (series := expected[:-2]):
            raise ValueError(f"'{expected}' is not a series of versions. Write one `*`, as in 12.*")
        start = re.match(rf"[^.]+(\.[0-9A-Za-z]+){{{series.count('.')}}}", actual)
        return bool(start and satisfies(scheme, start[0], "==", series)) == (operator == "==")
    try:
        return _ORDERS[scheme](actual, expected) in SIGNS[operator]
    except ValueError:
        # Firmware is often named, not numbered, as AMD's VBIOS 113-M3000100-102 is.
        if operator in ("==", "!="):
            return (actual.lower() == expected.lower()) == (operator == "==")
        raise


def compatible(scheme: str, offered: str, needed: str) -> bool:
    """NVIDIA's rules for what a program was built with."""
    have, need = _parts(spelt(scheme, offered)), _parts(spelt(scheme, needed))
    if scheme == "cuda":  # a driver runs any runtime of its own major version, and older ones
        return have[0] >= need[0] if need[0][1] >= 11 else have[:2] >= need[:2]
    return have[0] == need[0] and have[1] >= need[1]
