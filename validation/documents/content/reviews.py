"""The content of a periodic review, and of a retirement."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validation.change.timeline import Period
from validation.documents.content import production
from validation.documents.content.change_control import PATHS, outcome
from validation.documents.content.production import ReviewedCheck
from validation.documents.content.releases import disposition
from validation.documents.content.wording import Wording
from validation.ledger.events import StatusChecked
from validation.ledger.state import Document, Run, View
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Chart, Exhibit, Series
from validation.schema.results import Results

WORDS = Wording("reviews")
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
    production: Sequence[ReviewedCheck] | None = None  # None: no limits are approved for it

    def documents(self, kind: str) -> list[Document]:
        """The latest version of each that was written in the period."""
        latest = (self.view.document(name) for name in self.view.state.documents)
        own = (d for d in latest if d and d.event.kind == kind and self.target in d.event.targets)
        return [document for document in own if document.entry.time >= self.since]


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
    counts = [f"{number:,} {result}" for result, number in checks.items()]
    return WORDS.table_section("states", rows, checks=counts)


def _events(history: ReviewPeriod) -> list[Section]:
    view = history.view
    changes = [
        (
            view.label(d),
            moment(d.entry.time),
            PATHS[d.event.path or "drift"],
            d.event.reason,
            WORDS.text("status", approval=view.approval(d), rejected=view.rejected(d)),
        )
        for d in history.documents("change")
    ]
    unclosed = view.open_deviations(history.target)
    deviations = [
        (
            view.deviation_label(run),
            view.label(run.protocol),
            moment(run.began),
            disposition(view, view.deviation(run), precedes=False),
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
        WORDS.table_section("changes", changes),
        WORDS.table_section("deviations", deviations),
        WORDS.table_section("runs", runs),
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
        exhibits.append(WORDS.table("first_and_last", rows, protocol=protocol))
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
            exhibits.append(
                Chart(
                    WORDS.text("margins.caption", protocol=protocol),
                    WORDS.text("margins.description", tightest=tightest[0]),
                    WORDS.text("margins.x_label"),
                    WORDS.text("margins.y_label"),
                    series,
                    y_limits={WORDS.text("margins.limit"): 0},
                )
            )
    return WORDS.section("trends", exhibits, any_run=bool(exhibits))


def _open(history: ReviewPeriod) -> list[str]:
    view = history.view
    unclosed = view.open_deviations(history.target)
    points = [WORDS.text("open_deviation", deviation=view.deviation_label(run)) for run in unclosed]
    if change := view.open_change(history.target):
        points.append(WORDS.text("open_change", change=view.label(change)))
    return points


def review(history: ReviewPeriod, state: str, message: str, conclusion: str, author: str) -> DocumentContent:
    people = [
        (
            person.name,
            ", ".join(sorted(person.roles)) or WORDS.text("revoked"),
            person.entry.time[:10],
            person.expires[:10],
        )
        for person in history.view.people()
    ]
    sections = [
        WORDS.section("conclusion", author=author, text=conclusion),
        _states(history),
        *_events(history),
        _trends(history),
        *([] if history.production is None else [production.section(history.production)]),
        WORDS.table_section("people", people),
    ]
    return WORDS.document(
        "review",
        sections,
        alarming=state != "qualified",
        points=[*_open(history), *history.overdue],
        state=state,
        message=message,
        target=history.target,
        since=moment(history.since),
        until=moment(history.until),
    )


def retirement(history: ReviewPeriod, reason: str, retention: str) -> DocumentContent:
    sections = [WORDS.section("retention", text=retention), _states(history), *_events(history)]
    return WORDS.document("retirement", sections, points=_open(history), target=history.target, reason=reason)
