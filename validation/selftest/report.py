"""The self-test as a signed document. It is recorded as a note, whose verdicts `verify` recomputes."""

import platform
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from validation.documents.content.wording import Wording
from validation.iq.fact import TEST_TYPE
from validation.judging.verdicts import judges
from validation.ledger.documents.note import BenchmarkNote, NotedRun
from validation.ledger.tool import this_tool
from validation.ledger.transaction import Actor
from validation.schema.base import digest_of
from validation.schema.content import DocumentContent, Section
from validation.schema.facts import Fact, Inventory
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.results import Observations, Reason, Result, Results, Verdict
from validation.selftest.checks import SelfCheckResult, SelfTestPart, verdict_of
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import next_id, write_record
from validation.workflow.signing.pending import named_for
from validation.workflow.signing.sign_items import sign
from validation.workflow.workspace import Workspace

WORDS = Wording("self_test")


def _installation() -> list[list[str]]:
    libraries = []
    with suppress(metadata.PackageNotFoundError):
        for needed in map(Requirement, metadata.requires("gxp-validation") or ()):
            with suppress(metadata.PackageNotFoundError):
                if "extra" not in str(needed.marker):
                    libraries.append(f"{needed.name} {metadata.version(needed.name)}")
    return [
        WORDS.texts("source", digest=this_tool().digest),
        WORDS.texts(
            "python", implementation=platform.python_implementation(), version=platform.python_version()
        ),
        WORDS.texts("platform", system=sys.platform, machine=platform.machine()),
        WORDS.texts("libraries", libraries=libraries),
    ]


def _passed(results: Sequence[SelfCheckResult]) -> str:
    return WORDS.text(
        "share", passed=sum(each.verdict is Verdict.PASS for each in results), total=len(results)
    )


def _results(part: SelfTestPart[Any], results: Sequence[SelfCheckResult]) -> Section:
    rows = [(c.id, c.title, c.expected, c.actual, c.verdict.upper()) for c in results]
    return WORDS.table_section("part", rows, part=part)


def content(
    parts: Sequence[SelfTestPart[Any]], results: Sequence[SelfCheckResult], *, by_person: bool
) -> DocumentContent:
    own = [(part, [each for each in results if each.part == part.id]) for part in parts]
    traced = [(p.id, p.requirement, _passed(checks), verdict_of(checks).upper()) for p, checks in own]
    points = [
        WORDS.text("not_passed", part=part.title, verdict=verdict_of(checks), passed=_passed(checks))
        for part, checks in own
        if verdict_of(checks) is not Verdict.PASS
    ]
    sections = [
        WORDS.table_section("requirements", traced),
        WORDS.section("scope"),
        WORDS.table_section("installation", _installation()),
        *(_results(part, checks) for part, checks in own),
    ]
    return WORDS.document(
        "report",
        sections,
        alarming=verdict_of(results) is not Verdict.PASS,
        points=points,
        verdict=verdict_of(results),
        passed=_passed(results),
        tool=this_tool(),
        by_person=by_person,
    )


def note(checks: Sequence[SelfCheckResult], claimed: Verdict | None = None) -> BenchmarkNote:
    """Each answer is stored as a fact, and each check as a test of it. `claimed` forges the verdicts."""
    facts, cases = {}, []
    for each in checks:
        name, (value, why) = f"site.{each.id}", (each.actual, None) if each.made else (None, each.actual)
        facts[name] = Fact(value=value, reason=why, source="self-test")
        cases.append(
            Case(
                id=each.id,
                test=each.id,
                title=each.title,
                verifies=(each.part,),
                judge=TEST_TYPE.label,
                request=None,
                criterion={"fact": name, "expect": {"equals": each.expected}},
                expected=each.expected,
            )
        )
    inventory = Inventory(facts=facts)
    specification = FrozenProtocol(
        id="SELF-TEST",
        kind="oq",
        title=WORDS.text("report.title"),
        purpose="",
        reviewer=None,
        source=digest_of(cases),
        requirements=(),
        inputs=(),
        probes={},
        methods={TEST_TYPE.label: TEST_TYPE.method},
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
        for case, each in zip(cases, checks, strict=True)
    )
    return BenchmarkNote(
        target=None,
        outcome=claimed or verdict_of(checks),
        protocol=specification,
        run=NotedRun(devices=("cpu",), judges=judges(specification)),
        inventory=inventory,
        observations=Observations(steps={}),
        results=Results(results=tuple(results)),
    )


def draft(workspace: Workspace, actor: Actor, content: DocumentContent, document: BenchmarkNote) -> str:
    with signed_transaction(workspace, actor) as transaction:
        name = next_id(transaction.view, "SELF-TEST-")
        write_record(workspace, transaction, actor, name, content, "A self-test", document)
    return name


def issue(workspace: Workspace, actor: Actor, content: DocumentContent, document: BenchmarkNote) -> Path:
    name = draft(workspace, actor, content, document)
    records = workspace.records()
    (made,) = sign(
        workspace, actor, named_for(workspace, records.ledger.signer(records.view, actor.name), [name])
    )
    return workspace.folder.path / str(made.file)
