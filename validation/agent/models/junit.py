"""Counts the results in a JUnit XML file."""

from __future__ import annotations

import re
from collections import Counter
from fnmatch import fnmatchcase
from typing import Any
from xml.etree import ElementTree

from ...portable.errors import NotMeasuredError
from ..context import Context

NAMED = 10  # of each outcome but a pass
# Child elements, and the `status` or `result` attributes that GoogleTest and CTest write, worst first.
OUTCOMES = {
    "failed": {"failure", "fail", "failed", "rerunfailure"},
    "errors": {"error", "rerunerror"},
    "flaky": {"flakyfailure", "flakyerror"},
    "skipped": {"skipped", "skip", "notrun", "disabled", "suppressed", "ignored", "pending"},
}
PASSING = {"", "run", "completed", "pass", "passed", "success", "ok"}


class _RefusedError(ValueError):
    pass


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, name: str, public: str, system: str) -> None:
        raise _RefusedError("it declares a document type, whose entities are not expanded")


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _outcome(case: Any) -> str:
    stated = {case.get(key, "").lower() for key in ("status", "result")}
    signs = stated | {_tag(child) for child in case}
    otherwise = "passed" if stated <= PASSING else "skipped"
    return next((outcome for outcome, words in OUTCOMES.items() if signs & words), otherwise)


def _cases(element: Any) -> list[Any]:
    return [item for item in element.iter() if _tag(item) == "testcase"]


def _unexplained(suite: Any) -> bool:
    """A suite can report a crash, or lost tests, that none of its cases shows."""
    outcomes = [_outcome(case) for case in _cases(suite)]
    broken = int(suite.get("failures") or 0) + int(suite.get("errors") or 0)
    if any(_tag(child) in ("error", "failure") for child in suite):
        return True
    if broken and not {"failed", "errors"} & set(outcomes):
        return True
    skipped = int(suite.get("skipped") or 0) + int(suite.get("disabled") or 0)
    return bool(skipped and "skipped" not in outcomes) or (
        bool(int(suite.get("tests") or 0)) and not outcomes
    )


def _name(case: Any) -> str:
    return ".".join(part for part in (case.get("classname"), case.get("name")) if part)


def _bare(name: str) -> str:
    """Runners put a test's parameters, which may be samples, in brackets after its name."""
    return re.sub(r"(?s)[\[(](?!\)$).*", "[…]", name)[:200]


def _matches(case: Any, pattern: str) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for name in (_name(case), case.get("name", "")))


def read(context: Context, file: str, select: list[str]) -> dict[str, Any]:
    try:
        root = ElementTree.fromstring(
            context.file(file).read_bytes(), ElementTree.XMLParser(target=_Builder())
        )
        if _tag(root) not in ("testsuite", "testsuites"):
            raise _RefusedError(f"it starts with <{_tag(root)}>")
        suites = [item for item in root.iter() if _tag(item) in ("testsuite", "testsuites")]
        unexplained = [_bare(suite.get("name", "")) for suite in suites if _unexplained(suite)]
    except (ElementTree.ParseError, ValueError, LookupError, OSError) as cause:
        why = cause if isinstance(cause, (_RefusedError, ElementTree.ParseError)) else "it cannot be counted"
        raise NotMeasuredError(f"{file} is not JUnit XML: {why}. Export the results again.") from cause
    chosen = [case for case in _cases(root) if not select or any(_matches(case, p) for p in select)]
    outcomes = [(_outcome(case), _name(case)) for case in chosen]
    names = {kind: [name for outcome, name in outcomes if outcome == kind][:NAMED] for kind in OUTCOMES}
    if shortened := [name for own in names.values() for name in own if _bare(name) != name]:
        context.tell({"aside": f"Not passed in {file}: {', '.join(shortened)}"})
    return {
        "counts": Counter(outcome for outcome, _ in outcomes),
        "names": {kind: list(dict.fromkeys(map(_bare, own))) for kind, own in names.items()},
        "unmatched": [pattern for pattern in select if not any(_matches(case, pattern) for case in chosen)],
        "unexplained": unexplained[:NAMED],
        "timestamp": min(
            (suite.get("timestamp", "")[:40] for suite in suites if suite.get("timestamp")), default=None
        ),
    }
