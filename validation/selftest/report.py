"""The self-test as a signed document. It is recorded as a note, whose verdicts `verify` recomputes."""

import platform
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from validation.documents.inputs import Record, Section
from validation.iq.fact import KIND
from validation.model.base import canonical, digest_of
from validation.model.exhibits import Table
from validation.model.facts import Fact, Inventory
from validation.model.protocol import Case, Specification
from validation.model.results import Reason, Result, Results, Verdict
from validation.records.rejudging import Note
from validation.records.tool import this_tool
from validation.records.writing import Actor
from validation.selftest.checks import Checked, Part, verdict_of
from validation.suite.judging import Observations, judges
from validation.workflow.acting import acting
from validation.workflow.pending import named_for
from validation.workflow.rendering import next_id, write_record
from validation.workflow.signing import sign
from validation.workflow.workspace import Workspace

TITLE = "Self-test report"
_SCOPE = (
    "The checks are a sample, which covers these requirements and no others. They use no GPU, scheduler, "
    "container, hardware token or time authority, and say nothing about the stack that is to be qualified.",
    "The tool ran them on itself. That can show a faulty installation or library, but not a copy that was "
    "altered to deceive: compare the digest of its source with that of a copy that you trust.",
    "This report is evidence for an assessment of the tool. It makes no claim of compliance.",
)


def _installation() -> Iterator[tuple[str, str]]:
    yield "Source, SHA-256", this_tool().digest
    yield "Python", f"{platform.python_implementation()} {platform.python_version()}"
    yield "Platform", f"{sys.platform}, {platform.machine()}"
    libraries = []
    with suppress(metadata.PackageNotFoundError):
        for needed in map(Requirement, metadata.requires("gxp-validation") or ()):
            with suppress(metadata.PackageNotFoundError):
                if "extra" not in str(needed.marker):
                    libraries.append(f"{needed.name} {metadata.version(needed.name)}")
    yield "Libraries", ", ".join(libraries) or "Unknown: the tool was not installed as a package."


def _passed(found: Sequence[Checked]) -> str:
    return f"{sum(each.verdict is Verdict.PASS for each in found)} of {len(found)}"


def _results(part: Part[Any], found: Sequence[Checked]) -> Section:
    rows = [(c.id, c.title, c.expected, c.actual, c.verdict.upper()) for c in found]
    table = Table("", ("Check", "Input", "Expected", "Actual", "Verdict"), rows)
    return Section(part.title, [part.method], [table])


def content(parts: Sequence[Part[Any]], found: Sequence[Checked], *, by_person: bool) -> Record:
    own = [(part, [each for each in found if each.part == part.id]) for part in parts]
    traced = [(p.id, p.requirement, _passed(checks), verdict_of(checks).upper()) for p, checks in own]
    points = [
        f"{part.title}: {verdict_of(checks).upper()}. {_passed(checks)} checks passed."
        for part, checks in own
        if verdict_of(checks) is not Verdict.PASS
    ]
    if not by_person:
        points.append(
            "The checks were really run, but no person signed: the key was made for this report and "
            "discarded. For a report to file, a person runs the self-test in a workspace, in their own name."
        )
    return Record(
        title=TITLE,
        lead="This report records how the installed copy of the tool answered inputs with known answers.",
        headline=f"Outcome: {verdict_of(found).upper()}",
        detail=f"{_passed(found)} checks passed.",
        alarming=verdict_of(found) is not Verdict.PASS,
        facts=[("Tested", str(this_tool()))],
        points=points,
        sections=[
            Section("Requirements", exhibits=[Table("", ("ID", "Requirement", "Passed", "Verdict"), traced)]),
            Section("Scope", _SCOPE),
            Section("Installation", exhibits=[Table("", (), [*_installation()])]),
            *(_results(part, checks) for part, checks in own),
        ],
    )


def evidence(found: Sequence[Checked], claimed: Verdict | None = None) -> dict[str, bytes]:
    """Each answer is stored as a fact, and each check as a test of it. `claimed` forges the verdicts."""
    facts, cases = {}, []
    for each in found:
        name, (value, why) = f"site.{each.id}", (each.actual, None) if each.made else (None, each.actual)
        facts[name] = Fact(value=value, reason=why, source="self-test")
        cases.append(
            Case(
                id=each.id,
                test=each.id,
                title=each.title,
                verifies=(each.part,),
                judge=KIND.label,
                request=None,
                criterion={"fact": name, "expect": {"equals": each.expected}},
                expected=each.expected,
            )
        )
    inventory = Inventory(facts=facts)
    specification = Specification(
        id="SELF-TEST",
        kind="oq",
        title=TITLE,
        purpose="",
        reviewer=None,
        source=digest_of(cases),
        requirements=(),
        inputs=(),
        probes={},
        methods={KIND.label: KIND.method},
        limitations=(),
        cases=tuple(cases),
    )
    results = (
        Result(
            **case.model_dump(include={"id", "test", "title", "verifies", "expected"}),
            case=case.id,
            verdict=claimed or each.verdict,
            reason=None if each.made else Reason.NOT_MEASURED,
            actual=each.actual,
            device=None,
            evidence=digest_of(inventory),
        )
        for case, each in zip(cases, found, strict=True)
    )
    stored = {
        "specification": specification,
        "inventory": inventory,
        "observations": Observations(steps={}),
        "results": Results(results=tuple(results)),
        "note": Note(devices=("cpu",), judges=judges(specification)),
    }
    return {f"evidence/{role}": canonical(data) for role, data in stored.items()}


def draft(
    workspace: Workspace, actor: Actor, record: Record, attached: Mapping[str, bytes], outcome: Verdict
) -> str:
    with acting(workspace, actor) as transaction:
        name = next_id(transaction.view, "SELF-TEST-")
        fields = {"kind": "note", "outcome": outcome}
        write_record(workspace, transaction, actor, name, record, "A self-test", attached, **fields)
    return name


def issue(
    workspace: Workspace, actor: Actor, record: Record, attached: Mapping[str, bytes], outcome: Verdict
) -> Path:
    name = draft(workspace, actor, record, attached, outcome)
    records = workspace.records()
    (made,) = sign(
        workspace, actor, named_for(workspace, records.ledger.signer(records.view, actor.name), [name])
    )
    return workspace.folder.path / str(made.file)
