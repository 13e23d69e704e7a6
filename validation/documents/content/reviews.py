"""The content of a periodic review, and of a retirement."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validation.change.timeline import Period
from validation.documents.content.change_control import PATHS, outcome
from validation.documents.content.releases import disposition
from validation.ledger.events import StatusChecked
from validation.ledger.state import Document, Run, View
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.schema.results import Results

_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


@dataclass(frozen=True)
class ReviewPeriod:
    view: View
    target: str
    since: str
    until: str
    runs: Sequence[Run]
    trends: Mapping[str, Sequence[tuple[str, Results]]]  # each PQ protocol's runs, by label
    periods: Sequence[Period]
    overdue: Sequence[str]

    def documents(self, kind: str) -> list[Document]:
        """The latest version of each that was written in the period."""
        latest = (self.view.document(name) for name in self.view.state.documents)
        own = (d for d in latest if d and d.event.kind == kind and self.target in d.event.targets)
        return [document for document in own if document.entry.time >= self.since]


def _standing(view: View, document: Document) -> str:
    approval = view.approval(document)
    return (
        f"Approved by {approval.by}"
        if approval
        else "Rejected"
        if view.rejected(document)
        else "Awaiting signature"
    )


def _states(history: ReviewPeriod) -> Section:
    rows = [
        (
            moment(max(p.start, history.since)),
            moment(min(p.end, history.until)),
            p.state.replace("_", " "),
            _TIME.sub(lambda time: moment(time[0]), p.why),
        )
        for p in history.periods
    ]
    recorded = history.view.state.checks.items()
    nodes = (node for (_, target), nodes in recorded if target == history.target for node in nodes)
    checks = Counter(
        n.event.result for n in nodes if isinstance(n.event, StatusChecked) and n.time >= history.since
    )
    counted = ", ".join(f"{number:,} {result}" for result, number in checks.items()) or "none"
    return Section(
        "State over time", [f"Recorded checks: {counted}."], [Table("", ("From", "To", "State", "Why"), rows)]
    )


def _events(history: ReviewPeriod) -> list[Section]:
    view = history.view
    changes = [
        (
            view.label(d),
            moment(d.entry.time),
            PATHS[d.event.path or "drift"],
            d.event.reason,
            _standing(view, d),
        )
        for d in history.documents("change")
    ]
    unclosed = view.open_deviations(history.target)
    deviations = [
        (
            view.deviation_label(run),
            view.label(run.protocol),
            moment(run.began),
            disposition(view, view.deviation(run)),
        )
        for run in view.deviating(history.target)
        if run in unclosed or run.entry.time >= history.since
    ]
    outcomes: dict[str, Counter[str]] = {}
    for run in history.runs:
        ended = run.endings[-1].event.outcome if run.endings else "aborted"
        outcomes.setdefault(run.protocol.event.id, Counter())[str(ended)] += 1
    names = ("pass", "fail", "inconclusive", "aborted")
    runs = [(protocol, *(str(count[name]) for name in names)) for protocol, count in outcomes.items()]
    return [
        Section("Changes", exhibits=[Table("", ("Change", "Assessed", "Path", "Reason", "Status"), changes)]),
        Section(
            "Deviations", exhibits=[Table("", ("Deviation", "Protocol", "Opened", "Disposition"), deviations)]
        ),
        Section("Runs", exhibits=[Table("", ("Protocol", *map(str.capitalize, names)), runs)]),
    ]


def _trends(history: ReviewPeriod) -> Section:
    exhibits: list[Exhibit] = []
    for protocol, runs in history.trends.items():
        cases: dict[str, list[tuple[str, float | None, str]]] = {}
        for label, results in runs:
            for result in (result for result in results.results if not result.carried):
                cases.setdefault(result.id, []).append((label, result.margin, outcome(result)))
        rows = [
            (name, *(f"{label}: {text}" for label, _, text in (seen[0], seen[-1])))
            for name, seen in cases.items()
        ]
        exhibits.append(Table(f"First and last results of {protocol}", ("Case", "First", "Last"), rows))
        margins = {
            name: [(label, 100 * m) for label, m, _ in seen if m is not None] for name, seen in cases.items()
        }
        tightest = sorted(
            (name for name in margins if len(margins[name]) > 1), key=lambda name: margins[name][-1][1]
        )[:6]
        series = [
            Series(name, [x for x, _ in margins[name]], [y for _, y in margins[name]]) for name in tightest
        ]
        if series:
            described = f"The share of each limit left unused, run by run. The tightest is now {tightest[0]}."
            exhibits.append(
                Chart(
                    f"Room to the limits of {protocol}",
                    described,
                    "Run",
                    "Limit unused (%)",
                    series,
                    y_limits={"limit": 0},
                )
            )
    return Section(
        "Trends", [] if exhibits else ["No performance protocol was run in this period."], exhibits
    )


def _open(history: ReviewPeriod) -> list[str]:
    view = history.view
    change = view.open_change(history.target)
    points = [f"{view.deviation_label(run)} is open." for run in view.open_deviations(history.target)]
    return points + ([f"{view.label(change)} is not yet released."] if change else [])


def review(history: ReviewPeriod, state: str, message: str, conclusion: str, author: str) -> DocumentContent:
    people = [
        (
            person.name,
            ", ".join(sorted(person.roles)) or "revoked",
            person.entry.time[:10],
            person.expires[:10],
        )
        for person in history.view.people()
    ]
    return DocumentContent(
        title="Periodic review",
        lead=(
            "This document looks back over a period, and asks whether the target is still in its "
            "qualified state."
        ),
        headline=f"State now: {state.replace('_', ' ')}",
        detail=message,
        alarming=state != "qualified",
        facts=[("Target", history.target), ("Period", f"{moment(history.since)} to {moment(history.until)}")],
        points=[*_open(history), *history.overdue],
        sections=[
            Section("Conclusion", [f"In the words of {author}:", conclusion]),
            _states(history),
            *_events(history),
            _trends(history),
            Section(
                "People", exhibits=[Table("", ("Name", "Roles", "Since", "Certificate expires"), people)]
            ),
        ],
    )


def retirement(history: ReviewPeriod, reason: str, retention: str) -> DocumentContent:
    return DocumentContent(
        title="Retirement",
        lead="This document ends a target's use. Its records stay, and still verify.",
        headline=f"Target {history.target} is to be retired",
        detail="Once this is approved, no run is accepted on it, and its state is retired.",
        facts=[("Target", history.target), ("Reason", reason)],
        points=_open(history),
        sections=[Section("Retention of records and data", [retention]), _states(history), *_events(history)],
    )
