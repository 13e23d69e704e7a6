"""The content of the traceability matrix, the audit trail and a benchmark note."""

from collections.abc import Sequence
from types import SimpleNamespace

from validation.documents.content import fact_views, views
from validation.documents.content.change_control import outcome
from validation.documents.content.inputs import SummaryContent
from validation.documents.content.lifecycle import rated
from validation.documents.content.wording import Wording
from validation.ledger.trail import TrailLine
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.facts import Facts
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Result, Results, Verdict

WORDS = Wording("extracts")


def _tests_by_verdict(tests: Sequence[SimpleNamespace]) -> str:
    groups: dict[tuple[str, str, bool], list[str]] = {}
    for test in tests:
        groups.setdefault((test.protocol, test.verdict, test.carried), []).append(test.id)
    lines = [
        WORDS.text("tests_with_verdict", protocol=protocol, verdict=verdict, carried=carried, tests=ids)
        for (protocol, verdict, carried), ids in groups.items()
    ]
    return "\n".join(lines) or WORDS.text("no_result")


def traceability(summary: SummaryContent, label: str) -> DocumentContent:
    fields, runs = views.summary(summary), {run.specification.id: run.label for run in summary.runs}
    forward = [
        (item.id, item.text, rated(item), _tests_by_verdict(view.tests), view.verdict)
        for item, view in zip(summary.requirements, fields["requirements"], strict=True)
    ]
    backward = [
        (
            test.protocol,
            f"{test.id} {test.title}",
            ", ".join(test.verifies) if test.traced else WORDS.text("no_requirement"),
            runs[test.protocol],
            test.verdict,
        )
        for test in fields["tests"]
    ]
    unmet = [f"{view.id}: {view.verdict}." for view in fields["requirements"] if view.verdict != "PASS"]
    sections = [
        WORDS.table_section("forward", sorted(forward, key=lambda row: row[-1] == "PASS")),
        WORDS.table_section("backward", backward),
    ]
    return WORDS.document(
        "traceability",
        sections,
        alarming=bool(unmet),
        points=unmet[:10],
        met=len(forward) - len(unmet),
        requirements=len(forward),
        tests=len(backward),
        target=summary.target,
        summary=label,
    )


def audit_trail(lines: Sequence[TrailLine]) -> DocumentContent:
    rows = [
        (
            str(line.sequence),
            moment(line.time),
            line.who,
            WORDS.text("what", line=line),
            line.old,
            line.new,
            line.why,
        )
        for line in lines
    ]
    return WORDS.document(
        "audit_trail",
        [WORDS.table_section("entries", rows)],
        entries=len(lines),
        start=moment(lines[0].time),
        end=moment(lines[-1].time),
        last_entry=lines[-1].entry or "",
        overruled=sum(not line.counts for line in lines),
    )


def _noted(result: Result) -> tuple[str, ...]:
    actual = outcome(result) if result.origin == "measured" else f"{outcome(result)}\n({result.origin})"
    return f"{result.id}\n{result.title}", result.expected, actual, result.device or WORDS.text("no_device")


def note(
    specification: FrozenProtocol, results: Results, facts: Facts, figures: Sequence[Section], conclusion: str
) -> DocumentContent:
    ordered = sorted(results.results, key=lambda result: result.verdict == Verdict.PASS)
    stack = [(fact.name, fact.value) for fact in fact_views.stack(facts)]
    stack += [(item.name, f"SHA-256 {item.sha256}") for item in specification.inputs]
    sections = [
        WORDS.section("conclusion", text=conclusion),
        WORDS.table_section("results", [_noted(result) for result in ordered]),
        *figures,
        WORDS.table_section("stack", stack),
        Section(WORDS.text("methods.title"), list(specification.methods.values())),
    ]
    return WORDS.document(
        "note",
        sections,
        alarming=results.verdict != Verdict.PASS,
        protocol=specification,
        results=results,
        passed=sum(result.verdict == Verdict.PASS for result in ordered),
    )
