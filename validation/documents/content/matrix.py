"""A kernel test as the lists that it crosses, read back from its frozen cases."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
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
    of_kernels = all(case.request and case.request.op.startswith("kernels.") for case in cases)
    return of_kernels and "precision" in _arguments(cases[0])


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
    if axis == "only" and "variations" in arguments:  # the tool lists every entry point there
        return []
    if not value:
        return [WORDS.entry("usual")[axis]] if axis in WORDS.entry("usual") else []
    if axis == "gradients":
        return [WORDS.text("given")]
    if axis == "shape":
        return [_word([size or "n" for size in value] if "sweep" in arguments else value)]
    if axis == "layouts" and arguments.get("broadcast"):
        return [WORDS.text("broadcast")]
    return list(value) if axis in ("layouts", "only") else [_word(value)]


def axes(cases: Sequence[Case]) -> list[SimpleNamespace]:
    """Without those on which every case is as usual."""
    stated = []
    for axis, name in WORDS.entry("axes").items():
        values = list(dict.fromkeys(value for case in cases for value in _values(axis, _arguments(case))))
        if values and values != [WORDS.entry("usual").get(axis)]:
            stated.append(SimpleNamespace(name=name, values=values))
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
    by_text: dict[str, list[Case]] = {}
    for case in cases:
        text = _LEADING_DIGESTS.sub(WORDS.text("known_answer"), _PARTICULARS.sub("", case.expected))
        by_text.setdefault(text, []).append(case)
    return [WORDS.text("expected", scope=_scope(own, cases), text=text) for text, own in by_text.items()]


def groups(tests: Iterable[SimpleNamespace]) -> list[SimpleNamespace]:
    """By method and requirement, each with what most of its tests expect, if several agree."""
    grouped: dict[tuple[str, tuple[str, ...]], list[SimpleNamespace]] = {}
    for test in tests:
        grouped.setdefault((test.method, test.verifies), []).append(test)
    stated = []
    for (method, verifies), own in grouped.items():
        [(usual, count)] = Counter(tuple(test.expected) for test in own).most_common(1)
        stated.append(
            SimpleNamespace(
                method=method, verifies=verifies, tests=own, expected=[*usual] if count > 1 else []
            )
        )
    return stated


def conditions(cases: Iterable[Case]) -> list[SimpleNamespace]:
    """Each clause of the cases' conditions once, with the cases that it holds back."""
    clauses: dict[bytes, tuple[dict[str, Any], list[Case]]] = {}
    for case in cases:
        for fact, written in sorted(case.when.items()):
            clause = {fact: written}
            clauses.setdefault(canonical(clause), (clause, []))[1].append(case)
    return [
        SimpleNamespace(
            when=fact_views.condition(clause),
            cases=len(own),
            precisions=list(filter(None, dict.fromkeys(_arguments(case).get("precision") for case in own))),
            tests=list(dict.fromkeys(case.test for case in own)),
        )
        for clause, own in sorted(clauses.values(), key=lambda group: -len(group[1]))
    ]
