"""The content of the traceability matrix, the audit trail and a benchmark note."""

from collections.abc import Sequence
from types import SimpleNamespace

from validation.documents.content import fact_views, views
from validation.documents.content.change_control import outcome
from validation.documents.content.inputs import SummaryContent
from validation.documents.content.lifecycle import rated
from validation.ledger.trail import TrailLine
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.schema.facts import Facts
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Results, Verdict


def traceability(summary: SummaryContent, label: str) -> DocumentContent:
    fields, runs = views.summary(summary), {run.specification.id: run.label for run in summary.runs}

    def tests(found: Sequence[SimpleNamespace]) -> str:
        groups: dict[tuple[str, str], list[str]] = {}
        for test in found:
            groups.setdefault(
                (test.protocol, test.verdict.lower() + ", carried forward" * test.carried), []
            ).append(test.id)
        return (
            "\n".join(f"{name} ({verdict}): {', '.join(ids)}" for (name, verdict), ids in groups.items())
            or "Gap: no result"
        )

    forward = [
        (item.id, item.text, rated(item), tests(view.tests), view.verdict)
        for item, view in zip(summary.requirements, fields["requirements"], strict=True)
    ]
    backward = [
        (
            test.protocol,
            f"{test.id} {test.title}",
            ", ".join(test.verifies) if test.traced else "Gap: no requirement",
            runs[test.protocol],
            test.verdict,
        )
        for test in fields["tests"]
    ]
    unmet = [f"{row[0]}: {row[-1]}." for row in forward if row[-1] != "PASS"]
    return DocumentContent(
        title="Traceability matrix",
        lead="This document traces each requirement to its tests and their results, and each test back.",
        headline=f"Requirements whose tests passed: {len(forward) - len(unmet):,} of {len(forward):,}",
        detail=f"Tests: {len(backward):,}.",
        alarming=bool(unmet),
        facts=[("Target", summary.target), ("Goes with", label)],
        points=unmet[:10],
        sections=[
            Section(
                "Requirements to tests",
                exhibits=[
                    Table(
                        "",
                        ("Requirement", "Text", "Risk", "Tests", "Verdict"),
                        sorted(forward, key=lambda row: row[-1] == "PASS"),
                    )
                ],
            ),
            Section(
                "Tests to requirements",
                exhibits=[Table("", ("Protocol", "Test", "Verifies", "Run", "Verdict"), backward)],
            ),
        ],
    )


def audit_trail(lines: Sequence[TrailLine]) -> DocumentContent:
    rows = [
        (
            str(line.sequence),
            moment(line.time),
            line.who,
            f"{line.item}: {line.what}" + " (overruled)" * (not line.counts),
            line.old,
            line.new,
            line.why,
        )
        for line in lines
    ]
    overruled = sum(not line.counts for line in lines)
    return DocumentContent(
        title="Audit trail",
        lead="This document lists every entry of the records, up to the moment when it was written.",
        headline=f"Entries: {len(lines):,}",
        detail=(
            f"From {moment(lines[0].time)} to {moment(lines[-1].time)}. Later signatures, its own too, "
            "are in the records."
        ),
        facts=[("Last entry", lines[-1].entry or "")],
        points=[f"Entries that a parallel rejection or revocation overruled: {overruled}."] * bool(overruled),
        sections=[
            Section(
                "Entries", exhibits=[Table("", ("No.", "When", "Who", "What", "Old", "New", "Why"), rows)]
            )
        ],
    )


def note(
    specification: FrozenProtocol, results: Results, facts: Facts, figures: Sequence[Section], conclusion: str
) -> DocumentContent:
    ordered = sorted(results.results, key=lambda result: result.verdict == Verdict.PASS)
    rows = [
        (
            f"{r.id}\n{r.title}",
            r.expected,
            outcome(r) + f"\n({r.origin})" * (r.origin != "measured"),
            r.device or "Whole node",
        )
        for r in ordered
    ]
    passed = sum(result.verdict == Verdict.PASS for result in ordered)
    stack = [(fact.name, fact.value) for fact in fact_views.stack(facts)]
    return DocumentContent(
        title="Benchmark note",
        lead=f"This note records one run of {specification.id}: {specification.title}.",
        headline=f"Outcome: {results.verdict.upper()}",
        detail=(
            f"{passed:,} of {len(ordered):,} results passed. Cases that did not apply: "
            f"{len(results.not_applicable):,}."
        ),
        alarming=results.verdict != Verdict.PASS,
        points=[
            "This is no qualification: its limits need not have been approved, and other runs may "
            "have gone unrecorded."
        ],
        sections=[
            Section("Conclusion", [conclusion]),
            Section("Results", exhibits=[Table("", ("Case", "Expected", "Actual", "Device"), rows)]),
            *figures,
            Section(
                "Stack",
                exhibits=[
                    Table(
                        "",
                        (),
                        stack + [(item.name, f"SHA-256 {item.sha256}") for item in specification.inputs],
                    )
                ],
            ),
            Section("Methods", list(specification.methods.values())),
        ],
    )
