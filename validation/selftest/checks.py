"""What a check is, and how it is decided. None of it uses the judgement that is under test."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from validation.schema.protocol import FrozenProtocol, Phase
from validation.schema.results import Verdict
from validation.schema.system import Target
from validation.suite.protocol_file import Protocol

Prepared = TypeVar("Prepared")


class NotRunError(Exception):
    """The check could not be made."""


@dataclass(frozen=True)
class SelfCheck(Generic[Prepared]):
    title: str
    expected: str
    find: Callable[[Prepared], str]  # it passes only by returning `expected`, to the letter


@dataclass(frozen=True)
class SelfTestPart(Generic[Prepared]):
    """One requirement on the tool."""

    id: str
    title: str
    requirement: str
    method: str  # and where the expected values come from
    prepare: Callable[[Path, Target], Prepared]  # given an empty folder, and an interpreter with torch
    checks: Sequence[SelfCheck[Prepared]]


@dataclass(frozen=True)
class SelfCheckResult:
    id: str
    part: str
    title: str
    expected: str
    actual: str
    made: bool

    @property
    def verdict(self) -> Verdict:
        if not self.made:
            return Verdict.INCONCLUSIVE
        return Verdict.PASS if self.actual == self.expected else Verdict.FAIL


def verdict_of(results: Sequence[SelfCheckResult]) -> Verdict:
    """Not `conclude`, which a faulty copy would otherwise use to pass itself."""
    if any(each.verdict is Verdict.FAIL for each in results):
        return Verdict.FAIL
    return Verdict.PASS if results and all(each.made for each in results) else Verdict.INCONCLUSIVE


def _why(cause: Exception) -> str:
    said = str(cause) if isinstance(cause, NotRunError) else f"{type(cause).__name__}: {cause}"
    return f"Not run. {said[:300]}"


def run_part(part: SelfTestPart[Prepared], folder: Path, target: Target) -> Iterator[SelfCheckResult]:
    """One result for each check, whatever a faulty copy raises."""
    obstacle = None
    try:
        prepared = part.prepare(folder, target)
    except Exception as cause:
        obstacle = _why(cause)
    for number, check in enumerate(part.checks, 1):
        try:
            actual, made = (obstacle, False) if obstacle else (str(check.find(prepared)), True)
        except Exception as cause:
            actual, made = _why(cause), False
        yield SelfCheckResult(f"{part.id}-{number:02}", part.id, check.title, check.expected, actual, made)


def write_protocol(path: Path, kind: Phase, test: str) -> Path:
    """With one test, whose keys are written as in YAML."""
    path.write_text(f"id: P\nkind: {kind}\ntitle: Self-test\ntests: [{{id: T, {test}}}]\n", "utf-8")
    return path


def frozen(folder: Path, kind: Phase, test: str) -> FrozenProtocol:
    return Protocol(write_protocol(folder / "protocol.yaml", kind, test)).freeze()


def only(items: Sequence[Any]) -> Any:
    if len(items) != 1:
        raise NotRunError(f"There are {len(items)} cases in place of one.")
    return items[0]
