"""One verdict for a deployment or a pull request, with the files that CI systems read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from validation.judging.runs import baselines_of, observed_in
from validation.ledger.transaction import Actor
from validation.ooxml.text import visible
from validation.schema.base import canonical
from validation.schema.facts import printed
from validation.schema.results import Verdict, conclude
from validation.schema.system import Target
from validation.storage.disk import replace_file
from validation.verifier.releases.gate import release_blockers
from validation.verifier.releases.release import Release
from validation.verifier.verify import verify
from validation.workflow.changes.impact_assessment import impact_of
from validation.workflow.operation.status import TargetStatus, status, verdict_of
from validation.workflow.records.status_checks import append_check, result_of
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.reports import inspection_package
from validation.workflow.runs.dry_run import dry_run
from validation.workflow.targets.current_configuration import observe_configuration
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_outside_records

FILES = {"junit": "junit.xml", "summary": "summary.md", "bundle": "evidence.zip"}
_MOST_ROWS = 50


@dataclass(frozen=True)
class GateCheck:
    suite: str
    id: str
    verdict: Verdict
    text: str


@dataclass(frozen=True)
class GateResult:
    verdict: Verdict
    status: TargetStatus | None  # None: the records do not verify
    lines: Sequence[GateCheck]
    files: dict[str, Path]


def gate(
    workspace: Workspace, name: str, target: Target, folder: Path, actor: Actor | None, *, candidate: bool
) -> GateResult:
    """For a `candidate`, a change is no failure in itself: the tests that it reaches are tried."""
    files = {key: folder / file for key, file in FILES.items()}
    for path in files.values():
        check_outside_records(workspace, path)
        path.unlink(missing_ok=True)  # or an earlier pass could be taken for this one's
    problems = verify(workspace.root).problems
    lines = [
        GateCheck(
            "records", "verify", Verdict.FAIL if problems else Verdict.PASS, "; ".join(map(str, problems[:5]))
        )
    ]
    current = None if problems else status(workspace, name, target)
    release = Release.of(workspace.records(), name) if current and current.state != "retired" else None
    tried = bool(
        candidate and current and current.state in ("changed", "in_requalification") and current.changes
    )
    if current and release and tried:
        lines += _try(workspace, release, target, current)
    elif current:
        lines.append(
            GateCheck("target", name, verdict_of(current.state), f"{current.state}: {current.message}")
        )
    verdict = conclude(line.verdict for line in lines)
    written = {"junit": _junit(lines), "summary": _markdown(name, verdict, current, lines, tried)}
    for key, data in written.items():
        replace_file(files[key], data)
    if actor and current and release:
        attached = {f"evidence/{FILES[key]}": data for key, data in written.items()}
        result = "tried" if candidate else result_of(current.state, current.changes)
        attached["evidence/lines"] = canonical(lines)
        with signed_transaction(workspace, actor) as transaction:
            append_check(transaction, actor, release, result, current.changes, verdict, attached)
        inspection_package.export(workspace, files["bundle"])
    return GateResult(verdict, current, lines, {key: path for key, path in files.items() if path.exists()})


def _try(workspace: Workspace, release: Release, target: Target, current: TargetStatus) -> list[GateCheck]:
    view = release.records.view
    blocks = (blocker for blocker in release_blockers(release) if blocker.state == "blocked")
    lines = [GateCheck("target", release.label, Verdict.FAIL, str(blocker)) for blocker in blocks]
    tests: dict[str, list[str]] = {}
    for test in impact_of(
        workspace, release, current.changes, observe_configuration(workspace, release, target)
    ).tests:
        if test.action != "omit":
            tests.setdefault(test.protocol, []).append(test.id)
    for name, ids in tests.items():
        if name not in workspace.protocols:
            lines.append(GateCheck(name, "file", Verdict.INCONCLUSIVE, "The protocol's file is gone."))
            continue
        if workspace.protocols[name].across_nodes:
            continue  # one node cannot try it
        baselines = observed_in(release.records, baselines_of(view, name, release.target))
        ran = dry_run(
            workspace.protocols[name],
            target,
            workspace.progress,
            only=ids,
            workspace=workspace,
            baselines=baselines,
        )
        lines += [
            GateCheck(
                name, result.id, result.verdict, f"Expected: {result.expected}. Actual: {result.actual}"
            )
            for result in ran.results.results
            if not result.limitation
        ]
    return lines or [GateCheck("target", release.target, Verdict.INCONCLUSIVE, "No test was run.")]


def _junit(lines: Sequence[GateCheck]) -> bytes:
    """What is inconclusive is an error, never a skip: CI shows a skip as green."""
    root = ElementTree.Element("testsuites", name="qualify")
    for name in dict.fromkeys(line.suite for line in lines):
        own = [line for line in lines if line.suite == name]
        verdicts = [line.verdict for line in own]
        counts = {
            "tests": len(own),
            "failures": verdicts.count(Verdict.FAIL),
            "errors": verdicts.count(Verdict.INCONCLUSIVE),
        }
        suite = ElementTree.SubElement(
            root, "testsuite", {key: str(n) for key, n in counts.items()}, name=name
        )
        for line in own:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=visible(line.id))
            if line.verdict != Verdict.PASS:
                tag = "failure" if line.verdict == Verdict.FAIL else "error"
                ElementTree.SubElement(case, tag, message=visible(line.text))
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~#!@$]", r"\\\g<0>", " ".join(visible(text).split())[:300])


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    lines = [header, ["---"] * len(header), *([_text(cell) for cell in row] for row in rows[:_MOST_ROWS])]
    more = ["", f"… and {len(rows) - _MOST_ROWS} more."] if len(rows) > _MOST_ROWS else []
    return ["", *(f"| {' | '.join(line)} |" for line in lines), *more] if rows else []


def _markdown(
    name: str, verdict: Verdict, current: TargetStatus | None, lines: Sequence[GateCheck], tried: bool
) -> bytes:
    passed = sum(line.verdict == Verdict.PASS for line in lines)
    parts = [
        f"## Qualification gate for {_text(name)}: {verdict.upper()}",
        "",
        f"{passed} of {len(lines)} checks passed.",
    ]
    if current:
        trial = (
            "The change was tried in a dry run, which is not evidence: it still needs `qualify requalify`."
        )
        parts += ["", trial if tried else _text(current.message)]
        parts += _table(
            ("Fact", "Before", "After"),
            [(c.fact, printed(c.before), printed(c.after)) for c in current.changes],
        )
    unpassed = [
        (f"{line.suite} {line.id}", line.verdict.upper(), line.text)
        for line in lines
        if line.verdict != Verdict.PASS
    ]
    return "\n".join([*parts, *_table(("Check", "Verdict", "Why"), unpassed), ""]).encode()
