"""A kernel test as the lists that it crosses, read back from its frozen cases."""

import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace as View
from typing import Any

from validation.documents.content import fact_views
from validation.documents.content.wording import Wording
from validation.schema.base import canonical
from validation.schema.protocol import Case

WORDS = Wording("matrix")
_MOST_NAMED = 6
# What differs from case to case, and is no limit: how many results there are, and their digests.
_PARTICULARS = re.compile(r",? in (all \d+ results|the result)| \(SHA-256 [^)]*\)|; torch may refuse \d+")
_LEADING_DIGESTS = re.compile(r"^SHA-256 \w+…(, gradients \w+…)?")  # in protocols of the first release


def is_matrix(cases: Sequence[Case]) -> bool:
    return len(cases) > 1 and all(case.request and case.request.op.startswith("kernels.") for case in cases)


def _arguments(case: Case) -> dict[str, Any]:
    assert case.request
    return case.request.args


def _word(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return "×".join(map(_word, value))
    if isinstance(value, dict):
        return " ".join(f"{key}={_word(value[key])}" for key in sorted(value))
    return str(value)


def _values(axis: str, arguments: dict[str, Any]) -> Iterable[str]:
    value = arguments.get(axis)
    if not value:
        return [WORDS.entry("usual")[axis]] if axis in WORDS.entry("usual") else []
    if axis == "gradients":
        return [WORDS.text("given")]
    if axis == "shape":
        return [_word([size or "n" for size in value] if "sweep" in arguments else value)]
    if axis == "layouts" and arguments.get("broadcast"):
        return [WORDS.text("broadcast")]
    return list(value) if axis in ("layouts", "only") else [_word(value)]


def axes(cases: Sequence[Case]) -> list[View]:
    """Without those on which every case is as usual."""
    stated = []
    for axis, name in WORDS.entry("axes").items():
        values = list(dict.fromkeys(value for case in cases for value in _values(axis, _arguments(case))))
        if values and values != [WORDS.entry("usual").get(axis)]:
            stated.append(View(name=name, values=values))
    return stated


def _scope(some: Sequence[Case], every: Sequence[Case]) -> list[str]:
    """The few precisions or kernels that set `some` of a test's cases apart."""
    for axis in ("precision", "kernel"):
        values = list(dict.fromkeys(_arguments(case).get(axis, "") for case in some))
        if len(values) <= _MOST_NAMED and any(_arguments(case).get(axis, "") not in values for case in every):
            return values
    return []


def expected(cases: Sequence[Case]) -> list[str]:
    """Each criterion once."""
    groups: dict[str, list[Case]] = {}
    for case in cases:
        text = _LEADING_DIGESTS.sub(WORDS.text("known_answer"), _PARTICULARS.sub("", case.expected))
        groups.setdefault(text, []).append(case)
    return [WORDS.text("expected", scope=_scope(own, cases), text=text) for text, own in groups.items()]


def conditions(cases: Iterable[Case]) -> list[View]:
    """Each clause of the cases' conditions once, with the cases that it holds back."""
    groups: dict[bytes, tuple[dict[str, Any], list[Case]]] = {}
    for case in cases:
        for fact, written in sorted(case.when.items()):
            clause = {fact: written}
            groups.setdefault(canonical(clause), (clause, []))[1].append(case)
    return [
        View(
            when=fact_views.condition(clause),
            cases=len(own),
            precisions=list(filter(None, dict.fromkeys(_arguments(case).get("precision") for case in own))),
            tests=list(dict.fromkeys(case.test for case in own)),
        )
        for clause, own in sorted(groups.values(), key=lambda group: -len(group[1]))
    ]
