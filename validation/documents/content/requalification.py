"""The requalification record. It must stay within four pages, so every list in it has a limit."""

import functools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from validation.change.differences import between_protocols
from validation.documents.content import change_control, releases, workloads
from validation.documents.content.inputs import ReportedRun
from validation.documents.content.wording import Wording
from validation.ledger.documents.releases import undecided
from validation.ledger.state import Document, View
from validation.ooxml.text import moment
from validation.oq.models.common import listed
from validation.schema.assessment import ImpactAssessment
from validation.schema.content import DocumentContent, Section
from validation.schema.coverage import trace
from validation.schema.exhibits import Table
from validation.schema.facts import Change, sides
from validation.schema.protocol import FrozenProtocol
from validation.schema.requalification import AuthorsRemarks, RequalificationClaims
from validation.schema.results import Result, Verdict
from validation.schema.system import Requirement, System
from validation.verifier.releases.release import Release, is_documentary, rules_in
from validation.verifier.releases.scope import assessment_in, scope_of

WORDS = Wording("requalification")
MOST_CHANGES, MOST_PROTOCOLS, MOST_ROWS, MOST_RESULTS, MOST_NAMED = 10, 8, 5, 4, 3
CELL = 150  # characters


@dataclass(frozen=True)
class Requalification:
    release: Release  # the one before
    change: Document
    claims: RequalificationClaims
    runs: Sequence[ReportedRun]  # each protocol's latest
    newest: ReportedRun
    requirements: Sequence[Requirement]
    outcome: Verdict
    deviations: releases.Deviations
    released: bool
    remarks: AuthorsRemarks
    conclusion: str
    author: str
    models: Sequence[Section]  # what a report would say of a model or data set that changed
    weakenings: Sequence[str]  # loosened limits and removed tests
    system: System

    @property
    def view(self) -> View:
        return self.release.records.view

    @property
    def assessment(self) -> ImpactAssessment:
        return assessment_in(self.release.records, self.change)

    @property
    def specifications(self) -> list[FrozenProtocol]:
        return [run.specification for run in self.runs]

    @functools.cached_property
    def measured(self) -> list[tuple[str, Result]]:
        """The results that are newer than the change, each with its protocol."""
        retested = {(name, test) for name, tests in self.claims.retested.items() for test in tests}
        results = ((run.specification.id, result) for run in self.runs for result in run.results.results)
        return [(name, result) for name, result in results if (name, result.test) in retested]


def _brief(text: str, width: int = CELL) -> str:
    text = " ".join(text.split())
    return text if len(text) <= width else textwrap.wrap(text, width - 2)[0] + " …"


def _cut(table: Table, most: int = MOST_ROWS) -> list[Table]:
    """Nothing, if there is no row."""
    note = table.note
    if len(table.rows) > most:
        note = f"{WORDS.text('not_printed', count=len(table.rows) - most)} {note}".strip()
    rows = [[*map(_brief, row)] for row in table.rows[:most]]
    return [replace(table, rows=rows, note=note)] if rows else []


def _some(sentences: Sequence[str], most: int = MOST_NAMED) -> list[str]:
    more = len(sentences) - most
    return [*sentences[:most], WORDS.text("more", count=more)] if more > 0 else list(sentences)


def _telling_first(record: Requalification) -> list[Change]:
    """What the tests use says more than what they do not, and a version more than the hashes beside it."""
    pinned, rules = {pin.fact for pin in record.claims.pins}, record.assessment.impact.rules
    standing = {rule.id for rule in rules_in(record.release.records).rules if rule.standing}
    repinned = {f"protocol.{pin.protocol}" for pin in record.claims.pins}  # which only restates the version

    def rank(change: Change) -> tuple[bool, ...]:
        fact, is_hash = change.fact, any(side.startswith("SHA-256") for side in sides(change))
        is_package = fact.startswith("package.")
        return fact not in pinned, is_documentary(fact), rules.get(fact) in standing, is_hash, not is_package

    return sorted((change for change in record.claims.changes if change.fact not in repinned), key=rank)


def _main_changes(changes: Sequence[Change]) -> list[str]:
    main: list[str] = []
    for change in changes[:MOST_NAMED]:
        if not main or change.fact.startswith("package."):
            before, after = (_brief(side, 40) for side in sides(change))
            fact = _brief(change.fact.removeprefix("package.").removeprefix("input.").removeprefix("../"), 80)
            plain = not before.startswith("SHA-256")
            main.append(
                WORDS.text("change", fact=fact, before=before, after=after, plain=plain, how=change.note)
            )
    return main


def _new_references(record: Requalification) -> list[str]:
    known = workloads.references_in(each.specification for each in record.release.tested.values())
    return workloads.new_references(record.specifications, known, record.release.label)


def _outputs_in_brief(record: Requalification) -> str:
    results = {each.result for each in record.claims.outputs}
    expected = workloads.compared_tests(record.specifications)
    compared = [
        (protocol, result) for protocol, result in record.measured if (protocol, result.test) in expected
    ]
    if "changed" in results:
        return WORDS.text("outputs.changed")
    if not expected:
        return WORDS.text("outputs.none")
    reached = {(protocol, result.test) for protocol, result in compared}
    if reached != expected or any(result.verdict != Verdict.PASS for _, result in compared):
        return WORDS.text("outputs.unseen")
    if _new_references(record):
        return WORDS.text("outputs.new")
    return WORDS.text("outputs.identical") if results == {"identical"} else WORDS.text("outputs.equivalent")


def _comparisons(record: Requalification) -> list[Result]:
    """Those that changed first."""
    compared = (result for _, result in record.measured if result.outputs)
    return sorted(compared, key=lambda result: result.verdict == Verdict.PASS)


def _earlier_versions(record: Requalification) -> Iterator[str]:
    """What people said of this change's earlier records and assessments."""
    view = record.view
    for change in view.state.documents[record.change.event.id]:
        for earlier in view.counted([change, *change.records]):
            for signature in view.signatures(earlier)[-1:]:
                event, name, label = signature.event, signature.by, view.label(earlier)
                if event.repeat and earlier.is_record:
                    yield WORDS.text("sent_back", name=name, record=label, tests=event.repeat)
                elif event.meaning == "rejected":
                    yield WORDS.text("rejected", name=name, record=label, comment=_brief(event.comment, 300))


def _points(record: Requalification) -> list[str]:
    view, assessment = record.view, record.assessment
    points = [*record.weakenings, *workloads.uncompared(record.specifications)]
    points += _some(_new_references(record), 2)
    deviations = [
        f"{view.deviation_label(run)}: {releases.disposition(view, report)}."
        for run, report in record.deviations.items()
    ]
    points += _some(deviations[::-1]) + _some([*_earlier_versions(record)][::-1], 2)
    measured = [run for run in record.runs if record.claims.retested[run.specification.id]]
    if unpublished := [run.label for run in measured if run.published is False]:
        points.append(WORDS.text("unpublished", runs=unpublished))
    if assessment.unplanned:
        points.append(WORDS.text("unplanned", facts=assessment.unplanned))
    if record.released and (pins := record.claims.pins):
        versions = [f"{pin.fact.removeprefix('package.')} {_brief(pin.after, 40)}" for pin in pins]
        points.append(WORDS.text("pins", versions=versions))
    if assessment.window and undecided(view, record.change):
        points.append(WORDS.text("decision_due", time=moment(assessment.window.last_matched)))
    return points


def _what_changed(record: Requalification, changes: Sequence[Change]) -> Section:
    pins, assessment, rows = {pin.fact: pin for pin in record.claims.pins}, record.assessment, []
    revised, revisions = set(), []
    for protocol in record.specifications:
        tested = record.release.tested.get(protocol.id)
        for each in between_protocols(tested.specification, protocol) if tested else ():
            revised.add(f"protocol.{protocol.id}")
            if each.effect != "version moved" and not each.subject.startswith("The file "):  # those are facts
                revisions.append(
                    (f"{protocol.id}: {each.subject}", each.old, each.new, each.effect.capitalize())
                )
    for change in (change for change in changes if change.fact not in revised):
        remark = "" if change.note == "changed" else change.note.capitalize()
        if change.fact in pins:
            remark = WORDS.text("pin_follows", pin=pins[change.fact])
        rows.append((change.fact, *(_brief(side, 70) for side in sides(change)), remark))
    rows[MOST_ROWS:MOST_ROWS] = revisions
    return WORDS.section(
        "what_changed",
        _cut(WORDS.table("changes", rows, cut=len(rows) > MOST_CHANGES), MOST_CHANGES),
        release=record.release.label,
        path=change_control.PATHS[assessment.path],
        rollback=assessment.rollback,
    )


def _outputs(record: Requalification) -> Section:
    sentences = workloads.sentences(_comparisons(record))
    # The first has room for its cause and its warning.
    text = [_brief(each, 300 if number else 900) for number, each in enumerate(sentences)]
    return Section(WORDS.text("moved_outputs"), _some(text) or [_outputs_in_brief(record)])


def _other_attempts(record: Requalification) -> list[str]:
    """No run since the last release may vanish, though only each protocol's latest counts."""
    view, latest, since = record.view, {run.label for run in record.runs}, record.release.summary.entry
    runs = (run for each in record.specifications for run in view.attempts(each.id, record.newest.target))
    outcomes = [
        (view.label(run), run.endings[-1].event.outcome if run.endings else "unfinished")
        for run in sorted(runs, key=lambda run: -run.entry.index)
        if not run.entry.within(since.past) and view.label(run) not in latest
    ]
    outcomes.sort(key=lambda pair: pair[1] == Verdict.PASS)
    return [f"{label} ({outcome})" for label, outcome in outcomes]


def _retested(record: Requalification) -> Section:
    rows = []
    for run in sorted(record.runs, key=lambda run: run.results.verdict == Verdict.PASS):
        name, title = run.specification.id, _brief(run.specification.title, 60)
        repeated = len(record.claims.retested[name])
        tests = repeated + len(record.claims.not_retested[name])
        rows.append(
            WORDS.texts(
                "protocol", run=run, title=title, repeated=repeated, tests=tests, time=moment(run.started)
            )
        )
    results = {run.specification.id: run.results for run in record.runs}
    traced = trace(record.requirements, results)
    return WORDS.section(
        "retested",
        _cut(WORDS.table("protocols", rows), MOST_PROTOCOLS) + _moved(record),
        unmet=[each.requirement.id for each in traced if each.verdict != Verdict.PASS],
        attempts=_other_attempts(record),
        dry_runs=sum(run.dry_runs for run in record.runs),
        imported=sum(result.origin != "measured" for _, result in record.measured),
        limitations=sum(bool(result.limitation) for own in results.values() for result in own.results),
    )


def _moved(record: Requalification) -> list[Table]:
    """What did not pass or, if all did, the results that came nearest to their limits."""
    earlier = {
        (name, result.id): result
        for name, run in record.release.tested.items()
        for result in run.results.results
    }
    unpassed = [(name, r) for name, r in record.measured if r.verdict != Verdict.PASS and not r.limitation]
    unpassed.sort(key=lambda pair: pair[1].verdict != Verdict.FAIL)
    moved = [
        (name, result)
        for name, result in record.measured
        if result.margin is not None and not result.outputs
        if (before := earlier.get((name, result.id))) and before.actual != result.actual
    ]
    moved.sort(key=lambda pair: pair[1].margin or 0)
    rows = [
        (
            f"{result.id}: {_brief(result.title, 50)}",
            _brief(result.expected, 110),
            _brief(change_control.outcome(earlier.get((name, result.id))), 110),
            _brief(change_control.outcome(result), 110),
        )
        for name, result in unpassed or moved
    ]
    return _cut(WORDS.table("results", rows, unpassed=bool(unpassed)), MOST_RESULTS)


def _not_retested(record: Requalification) -> Section:
    view, groups = record.view, dict[tuple[str, str], list[str]]()
    for test in scope_of(record.release.records, record.change, view.approval(record.change)):
        if test.id in record.claims.not_retested.get(test.protocol, ()):
            groups.setdefault((test.protocol, test.reason), []).append(test.id)
    rows = [
        (protocol, listed(tests, MOST_NAMED), reason)
        for (protocol, reason), tests in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]
    table = WORDS.table("omitted", rows, change=view.label(record.change))
    return WORDS.section("not_retested", _cut(table), any=any(record.claims.not_retested.values()))


def _model(record: Requalification) -> list[Section]:
    """The first table of the first such section: where the data came from, and how often it was used."""
    for section in record.models:
        for table in (each for each in section.exhibits if isinstance(each, Table)):
            rows = [[_brief(cell, 2 * CELL) for cell in row] for row in table.rows]
            return [replace(section, exhibits=[replace(table, rows=rows)])]
    return []


def _work_done(record: Requalification) -> Iterator[str]:
    view, assessment = record.view, record.assessment
    if window := assessment.window:
        matched, differed = moment(window.last_matched), moment(window.first_differed)
        yield WORDS.text(
            "work_done", matched=matched, differed=differed, standing=assessment.path == "standing"
        )
    yield from (_brief(ruling, 300) for ruling in assessment.earlier[-2:])
    for ruling in [ruling for ruling in view.rulings(record.change) if ruling.event.decision][-1:]:
        document, decision = (
            view.label(view.state.items[ruling.event.item]),
            _brief(ruling.event.decision, 400),
        )
        yield WORDS.text("decided", document=document, name=ruling.by, decision=decision)


def _release(record: Requalification) -> Section:
    stated = [(said, WORDS.text("stated")) for said in record.remarks.untested]
    others = releases.untested_configurations(record.view, record.runs, record.newest, record.system)
    tables = _cut(WORDS.table("untested", others), MOST_NAMED)
    if stated:  # what a person stated is never cut
        rest = tables[0] if tables else WORDS.table("untested", [])
        tables = [replace(rest, rows=[*stated, *rest.rows])]
    section = WORDS.section(
        "release",
        tables if record.released else [],
        released=record.released,
        run=record.newest,
        before=record.release.label,
        independence=releases.independence(record.runs, record.system),
    )
    return replace(section, text=[*section.text, *_work_done(record)])


def content(record: Requalification) -> DocumentContent:
    claims = record.claims
    changes = _telling_first(record)
    repeated, left = (sum(map(len, tests.values())) for tests in (claims.retested, claims.not_retested))
    main, first = _main_changes(changes), next((each.outputs for each in _comparisons(record)), None)
    return WORDS.document(
        "record",
        [
            _what_changed(record, changes),
            _outputs(record),
            _retested(record),
            _not_retested(record),
            *_model(record),
            _release(record),
        ],
        alarming=not (record.released and record.outcome == Verdict.PASS),
        points=_points(record),
        released=record.released,
        outcome=record.outcome.value,
        run=record.newest,
        outputs=_outputs_in_brief(record),
        comparison=_brief(f"{first.sentence} {first.first}", 400) if first else "",
        repeated=repeated,
        tests=repeated + left,
        changed=main,
        more=len(changes) - len(main),
        reason=_brief(record.remarks.reason, 400),
        reference=record.remarks.reference,
        conclusion=record.conclusion,
        author=record.author,
    )
