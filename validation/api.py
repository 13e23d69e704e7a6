"""What `validation` exports. It reads and measures; signing takes a person at the command line.

The types are its own, so that the internal ones stay free to change.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from validation.schema.errors import QualifyError as QualifyError

StrPath = str | os.PathLike[str]
Value = str | bool | int | float | list[str] | None
Verdict = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Result:
    id: str
    title: str
    verdict: Verdict
    expected: str
    actual: str


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """True only if the verdict is pass."""

    verdict: Verdict
    tests: tuple[Result, ...]
    not_applicable: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.verdict == "pass"


@dataclass(frozen=True, kw_only=True)
class Change:
    fact: str
    before: Value
    after: Value


@dataclass(frozen=True, kw_only=True)
class Status:
    """True only if the state is qualified."""

    state: str
    message: str
    changes: tuple[Change, ...]

    def __bool__(self) -> bool:
        return self.state == "qualified"


@dataclass(frozen=True, kw_only=True)
class Remark:
    kind: str
    place: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Verification:
    """True only if valid."""

    valid: bool
    problems: tuple[Remark, ...]
    findings: tuple[Remark, ...]

    def __bool__(self) -> bool:
        return self.valid


def _text(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def inventory(*, python: StrPath | None = None) -> dict[str, Value]:
    """The facts of an interpreter's stack, by default this one's. An unreadable fact is None."""
    from validation.workflow.targets.inventory import take
    from validation.workflow.targets.options import ad_hoc

    return {name: fact.value for name, fact in take(ad_hoc(_text(python), None)).facts.items()}


def check(
    protocol: StrPath,
    *,
    python: StrPath | None = None,
    device: str | None = None,
    only: Sequence[str] = (),
    encoding: str | None = None,
) -> Outcome:
    """A dry run of a file, or of the library's iq, oq or pq. It is never evidence."""
    from validation.schema.encoding import stating
    from validation.schema.progress import Progress
    from validation.suite.protocol_file import Protocol, in_library, locate
    from validation.workflow.runs.dry_run import dry_run
    from validation.workflow.targets.options import ad_hoc
    from validation.workflow.workspace import Workspace

    path = locate(name := os.fspath(protocol))
    with stating(encoding, path.parent):
        results = dry_run(
            Protocol(path),
            ad_hoc(_text(python), device),
            Progress(),
            detect=device is None,
            only=[only] if isinstance(only, str) else only,
            # A workspace logs each dry run of its approved protocols.
            workspace=None if in_library(name) else Workspace.around(path.parent),
        ).results
    return Outcome(
        verdict=results.verdict.value,
        tests=tuple(
            Result(id=r.id, title=r.title, verdict=r.verdict.value, expected=r.expected, actual=r.actual)
            for r in results.results
        ),
        not_applicable=tuple(case.id for case in results.not_applicable),
    )


def status(workspace: StrPath, *, target: str | None = None) -> Status:
    """Is one target, or one node as FLEET/NODE, right now what was qualified?"""
    from validation.schema.encoding import stating
    from validation.workflow.operation.status import status
    from validation.workflow.workspace import Workspace

    place = Workspace.open(Path(workspace))
    with stating(None, place.root):
        current = status(place, *place.target(target))
    changes = tuple(Change(fact=c.fact, before=c.before, after=c.after) for c in current.changes)
    return Status(state=current.state, message=current.message, changes=changes)


def verify(path: StrPath, *, trust: StrPath | None = None) -> Verification:
    """A workspace, an exported package or one document. `trust` is the root's certificate or SHA-256."""
    from validation.storage.workspace_folder import WorkspaceFolder
    from validation.verifier.anchors import Anchors
    from validation.verifier.verify import verify

    result = verify(Path(path), Anchors(_text(trust)), WorkspaceFolder.around(Path(path).parent))
    problems, findings = (
        tuple(Remark(kind=r.kind, place=r.place, message=r.message) for r in remarks)
        for remarks in (result.problems, result.findings)
    )
    return Verification(valid=result.valid, problems=problems, findings=findings)
