"""A target's state over time, from the records alone. Between two checks that disagree, nobody knows."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby
from typing import Literal

from validation.ledger import clock
from validation.ledger.events import Performed
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, slug
from validation.ledger.times import Times
from validation.schema.assessment import UnknownPeriod
from validation.schema.change_rules import Schedule
from validation.schema.system import fleet_of
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release, is_documentary

State = Literal[
    "qualified", "unknown", "in_requalification", "changed", "blocked", "not_qualified", "retired"
]
ALWAYS, FOR_EVER = "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"


@dataclass(frozen=True)
class Period:
    start: str
    end: str  # exclusive
    state: State
    why: str


def window(release: Release) -> UnknownPeriod:
    times, matched = Times(release.records.ledger.state.graph), _matches(release)
    departures = sorted({*release.overlooked, *release.departures()}, key=lambda entry: entry.index)
    # A difference that a later check no longer found was a passing edit of a document.
    later = [entry for entry in departures if not matched or not entry.within(matched[-1].past)]
    return UnknownPeriod(
        last_matched=times.earliest(matched[-1] if matched else release.last_run),
        first_differed=times.latest(later[0]) if later else clock.now(),
    )


def _matches(release: Release) -> list[LedgerEntry]:
    """Once its stack has differed, no check restores a release, even from a clone that did not know."""
    differed = [
        entry
        for entry, differences in release.sightings()
        if not all(is_documentary(c.fact) for c in differences)
    ]
    return [
        entry
        for entry in release.checks("matched")
        if all(entry.within(d.past) or (entry.time < d.time and not d.within(entry.past)) for d in differed)
    ]


class _Timeline:
    """What is bad begins as early as it can have, and what is good as late."""

    def __init__(self, records: Records, target: str) -> None:
        self.records, self.view, self.target = records, records.view, target
        self.times = Times(records.ledger.state.graph)
        self.releases = list(self.view.releases(target))[::-1]

    def approved_at(self, document: Document | None) -> str:
        approval = self.view.approval(document) if document else None
        return self.times.latest(approval.entry) if approval else FOR_EVER

    def under(self, release: Release, start: str, end: str, matches_now: bool) -> Iterator[Period]:
        """While one release was in force."""
        times, matched = self.times, set(_matches(release))
        points = sorted([*matched, *release.overlooked, *release.departures()], key=lambda entry: entry.index)
        seen = [(times.earliest(n), True) if n in matched else (times.latest(n), False) for n in points]
        seen.sort(key=lambda point: point[0])
        silent = [times.earliest(entry) for entry in release.checks("unreachable")]
        if matches_now:
            seen.append((clock.written(clock.moment(clock.now()) + timedelta(seconds=1)), True))
        assessments = self.view.assessments(release.summary)
        assessed = next((times.latest(document.entry) for document in assessments), FOR_EVER)
        since, held = times.earliest(release.last_run), True
        for time, holds in [*seen, (FOR_EVER, None)]:
            state: State
            if not held:
                state = "in_requalification" if since >= assessed else "changed"
                why = f"It was found to differ from {release.label}."
            elif holds and (unanswered := [each for each in silent if since <= each <= time]):
                state, why = (
                    "unknown",
                    f"It matched {release.label} at {since}, and gave no answer at {unanswered[0]}.",
                )
            elif holds:
                state, why = "qualified", f"It matched {release.label} before and after."
            else:
                outcome = "was not checked again" if holds is None else f"differed at {time}"
                state, why = "unknown", f"It matched {release.label} at {since}, and {outcome}."
            if max(since, start) < min(time, end):
                yield Period(max(since, start), min(time, end), state, why)
            since, held = max(since, time), bool(holds)

    def deviating(self, run: Run) -> Period:
        """Until the deviation is closed by a retest, or a release accepts it."""
        view, deviation = self.view, self.view.deviation(run)
        end = self.approved_at(deviation)
        released = self.approved_at(next((r for r in self.releases if run.entry.within(r.entry.past)), None))
        if deviation and not deviation.event.retests and not run.event.production:
            end = released
        elif run.event.nodes:
            retest = gate.cleared(view, run, self.target)
            end = max(end, min(self.times.latest(retest.entry) if retest else FOR_EVER, released))
        # A manual step failed when it was signed, not when a run took it up.
        steps = [n for n in run.performed if isinstance(n.event, Performed) and not n.event.as_expected]
        start = min(map(self.times.earliest, (run.entry, *steps)))
        return Period(start, end, "blocked", f"{view.deviation_label(run)} was open.")

    def objected(self, release: Release, start: str, end: str, asked: bool) -> Iterator[Period]:
        if release.summary is self.releases[-1]:
            blockers = gate.release_blockers(release)
        else:
            blockers = gate.permanent_blockers(release) if asked else [*gate.replaced(release)]
            blockers += [
                gate.ReleaseBlocker("It was an outlier.", "", n) for n in release.checks("outlier")[:1]
            ]
        shown = {*release.overlooked, *release.departures()}  # as are deviations, by layers of their own
        for blocker in reversed(blockers):
            if blocker.state != "unseen" and blocker.cause != "deviation" and blocker.since not in shown:
                since = self.times.earliest if blocker.state == "blocked" else self.times.latest
                yield Period(min(max(start, since(blocker.since)), end), end, blocker.state, blocker.why)


def periods(
    records: Records, target: str, *, matches_now: bool = False, asked: tuple[str, str] = ("", "")
) -> list[Period]:
    """Verdicts are recomputed for the release in force, and for those in force at the times `asked`."""
    line = _Timeline(records, target)
    times = [*map(line.approved_at, line.releases), FOR_EVER]
    # Later layers win.
    layers: list[Period] = []
    for summary, start, end in zip(line.releases, times, times[1:], strict=False):
        release = Release(records, summary, target)
        layers += line.under(release, start, end, matches_now and end == FOR_EVER)
        layers += line.objected(release, start, end, start < asked[1] and asked[0] < end)
    layers += map(line.deviating, line.view.deviating(target))
    layers.append(Period(ALWAYS, times[0], "not_qualified", "No release had been approved."))
    retired = line.view.retired(target)
    layers.append(Period(line.approved_at(retired), FOR_EVER, "retired", "It was retired."))
    cuts = sorted({time for period in layers for time in (period.start, period.end)})
    place, on_top = {time: number for number, time in enumerate(cuts)}, [layers[-2]] * (len(cuts) - 1)
    for period in layers:
        for number in range(place[period.start], place[period.end]):
            on_top[number] = period
    timeline = []
    for (state, why), group in groupby(range(len(on_top)), lambda n: (on_top[n].state, on_top[n].why)):
        numbers = list(group)
        timeline.append(Period(cuts[numbers[0]], cuts[numbers[-1] + 1], state, why))
    return timeline


def overdue(release: Release, schedule: Schedule) -> dict[str, str]:
    """What the approved schedule asks for and has not got: check, review, or a protocol's id."""
    view, target = release.records.view, release.target
    reviews = (view.approved(f"REV-{name}") for name in (slug(target), fleet_of(target) or target))
    review = max([list(view.releases(target))[-1], *filter(None, reviews)], key=lambda d: d.entry.index)
    approval = view.approval(review)
    assert approval
    duties = {
        "check": ("A check", [release.last_run, *release.checks("matched")][-1], schedule.check_every_days),
        "review": ("The periodic review", approval.entry, schedule.review_every_days),
    }
    for name, tested in release.tested.items():
        runs = reversed(view.attempts(name, target))
        whole = (r for r in runs if (e := view.completion(r)) and not e.event.carried)
        duties[name] = (f"A run of {name}", next(whole, tested.run).entry, schedule.rerun_every_days)
    times = Times(view.state.graph)
    due = {
        key: (what, clock.written(clock.moment(times.earliest(last)) + timedelta(days=days)))
        for key, (what, last, days) in duties.items()
        if days
    }
    return {key: f"{what} was due on {time[:10]}." for key, (what, time) in due.items() if time < clock.now()}
