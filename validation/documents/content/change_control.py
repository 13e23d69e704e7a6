"""The content of the documents of change control."""

from collections import Counter
from collections.abc import Iterable, Sequence

from validation.change.impact import SPECIFIED
from validation.documents.content.lifecycle import rated
from validation.ledger import clock
from validation.ooxml.text import moment
from validation.schema.assessment import Impact, ImpactAssessment, ScopeDecision, UnknownPeriod
from validation.schema.change_rules import ChangeRules
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.schema.facts import Change, sides
from validation.schema.results import Result, Results
from validation.schema.system import Requirement
from validation.schema.usage import SEEN

PATHS = {
    "proposed": "Planned change, not yet made",
    "planned": "Planned change, made as approved",
    "standing": "Standing change, approved in advance",
    "emergency": "Emergency change",
    "drift": "Unapproved change",
    "revision": "Revision of documents or of the tool",
}
_WAITS = {
    "proposed": "Make the change only once this request is approved.",
    "planned": "The tests may run at once, since the request was approved.",
    "standing": "The tests may run at once, since the approved rules foresee this change.",
    "emergency": "The tests may run at once. The approval follows, before the release.",
}
_MOST_MOVED = 150


def what_changed(impact: Impact) -> Section:
    def rule(change: Change) -> str:
        if change.fact.startswith(SPECIFIED):
            return "the tests that name it"
        usual = "the tests that use it" if change.fact.startswith(SEEN) else "none: all is repeated"
        return impact.rules.get(change.fact, usual)

    rows = [(change.fact, *sides(change), change.note, rule(change)) for change in impact.changes]
    return Section("What changed", exhibits=[Table("", ("Fact", "Before", "After", "How", "Rule"), rows)])


def grouped(tests: Iterable[ScopeDecision]) -> Table:
    groups: dict[tuple[str, str], list[ScopeDecision]] = {}
    for test in tests:
        groups.setdefault((test.protocol, test.reason), []).append(test)
    rows = [
        (
            protocol,
            ", ".join(t.id for t in group) if len(group) > 1 else f"{group[0].id} {group[0].title}",
            why,
        )
        for (protocol, why), group in groups.items()
    ]
    return Table("", ("Protocol", "Tests", "Reason"), rows)


def scope(
    tests: Sequence[ScopeDecision], requirements: Sequence[Requirement], *, done: bool
) -> list[Section]:
    rows = []
    for item in requirements:
        actions = Counter(test.action for test in tests if item.id in test.verifies)
        repeated = actions.total() - actions["omit"]
        rows.append((item.id, item.text, rated(item), f"{repeated} of {actions.total()}"))
    titles = ("Tests repeated", "Tests not repeated") if done else ("Tests to repeat", "Tests to omit")
    carried = "Their results are carried forward, labelled with the run that measured them."
    return [
        Section(
            "Requirements affected",
            exhibits=[Table("", ("Requirement", "Text", "Risk", "Tests repeated"), rows)],
        ),
        Section(titles[0], exhibits=[grouped(test for test in tests if test.action != "omit")]),
        Section(titles[1], [carried], [grouped(test for test in tests if test.action == "omit")]),
    ]


def _length(start: str, end: str) -> str:
    minutes = max((clock.moment(end) - clock.moment(start)).total_seconds(), 0) / 60
    return (
        f"{minutes:.1f} min"
        if minutes < 120
        else f"{minutes / 60:.1f} h"
        if minutes < 4320
        else f"{minutes / 1440:.1f} days"
    )


def work_done(window: UnknownPeriod, now: str, standing: bool) -> Section:
    first = window.first_differed
    rows = [
        ("Unknown", moment(window.last_matched), moment(first), _length(window.last_matched, first)),
        (
            "Changed, and not released",
            moment(first),
            "The approval of the release",
            f"{_length(first, now)} at {moment(now)}",
        ),
    ]
    asked = (
        "The approved rules foresee this change, so approving the release accepts the work done in "
        "these periods."
        if standing
        else "QA must decide whether the work done in these periods stands, or is to be checked or repeated. "
        "The decision is printed with QA's signature, on the assessment or on the release."
    )
    return Section(
        "Work done before the release",
        ["The change happened between the last check that matched and the first that differed.", asked],
        [Table("", ("State", "From", "To", "Length"), rows)],
    )


def assessment(
    found: ImpactAssessment,
    requirements: Sequence[Requirement],
    facts: Sequence[tuple[str, str]],
    requests: Sequence[str],
) -> DocumentContent:
    impact, path = found.impact, found.path
    omitted = sum(test.action == "omit" for test in impact.tests)
    points = [_WAITS.get(path, "The tests wait for this assessment's approval.")]
    if found.window and path != "standing":
        points.append(f"QA must decide on the work done since {moment(found.window.last_matched)}.")
    points += found.earlier
    if found.unplanned:
        points.append(f"What happened goes beyond {', '.join(requests)}.")
    if unknown := [t for t in impact.tests if t.reason.startswith("No approved rule")]:
        points.append(f"A change that no approved rule knows repeats {len(unknown)} tests.")
    sections = [what_changed(impact)]
    if requests:
        rows = [("Happened, but not as approved", ", ".join(found.unplanned) or "Nothing")]
        rows.append(("Approved, but did not happen", ", ".join(found.unrealised) or "Nothing"))
        sections.append(Section(f"Compared with {', '.join(requests)}", exhibits=[Table("", (), rows)]))
    sections += scope(impact.tests, requirements, done=False)
    if found.window:
        sections.append(work_done(found.window, clock.now(), path == "standing"))
    limits = (
        "Use is what a test and its child processes opened, ran or looked for in the released run"
        + (
            ". The tests are watched again once the change is made, which may widen this scope."
            if path == "proposed"
            else ", and when they were watched again on the changed stack."
        ),
        (
            "Whoever approves may widen the scope, or narrow it with a justification. The signature "
            "block then says so."
        ),
    )
    return DocumentContent(
        title="Change request and impact assessment" if path == "proposed" else "Impact assessment",
        lead=(
            "This document says what changed on the target, which tests it can affect, and why the "
            "others need not run."
        ),
        headline=PATHS[path] + (f": a return to {found.rollback}" if found.rollback else ""),
        detail=f"Facts that differ: {len(impact.changes)}. "
        f"Tests to repeat: {len(impact.tests) - omitted} of {len(impact.tests)}.",
        alarming=path in ("drift", "emergency"),
        facts=[*facts, ("Reason", found.reason or "None was given.")],
        points=points,
        sections=[*sections, Section("Limits of this assessment", limits)],
    )


def moved(pairs: Sequence[tuple[str, Results, Results]]) -> list[Table]:
    """Each protocol's results before beside after: other verdicts first, then figures that differ."""
    tables = []
    for protocol, before, after in pairs:
        old = {result.id: result for result in before.results}
        anew = [result for result in after.results if not result.carried]
        differing = [r for r in anew if r.id not in old or outcome(old[r.id]) != outcome(r)]
        differing.sort(
            key=lambda r: (r.id in old and old[r.id].verdict == r.verdict, _gain(old.get(r.id), r))
        )
        rows = [
            (f"{r.id}\n{r.title}".strip(), r.expected, outcome(old.get(r.id)), outcome(r)) for r in differing
        ]
        note = f"Results measured again: {len(anew):,}. The same as before: {len(anew) - len(rows):,}."
        note += f" {len(rows) - _MOST_MOVED:,} more differ; both reports list them." * (
            len(rows) > _MOST_MOVED
        )
        tables.append(
            Table(
                f"Results of {protocol} that differ",
                ("Case", "Expected", "Before", "After"),
                rows[:_MOST_MOVED],
                note,
            )
        )
    return tables


def _gain(old: Result | None, new: Result) -> float:
    return new.margin - old.margin if old and old.margin is not None and new.margin is not None else 0


def outcome(result: Result | None) -> str:
    return f"{result.verdict.upper()}: {result.actual}" if result else "Not tested"


def rules(approved: ChangeRules) -> DocumentContent:
    rows = []
    for rule in approved.rules:
        narrowing = ["that were seen to use it"] * rule.only_users
        narrowing += [f"from {rule.from_risk} risk upward"] * (rule.from_risk != "low")
        if rule.probe:
            narrowing.append(
                f"unless {', '.join(rule.probe.tests)} passes with {rule.probe.margin:.0%} to spare"
            )
        when = ", ".join(rule.changes) + ", where no test loads it" * rule.only_if_unused
        repeats = ", ".join([f"{', '.join(rule.repeat)} tests", *narrowing])
        rows.append((rule.id, when, repeats, "Yes" if rule.standing else "No", rule.why))
    names = {
        "check_every_days": "Check",
        "rerun_every_days": "Run of each protocol",
        "review_every_days": "Periodic review",
    }
    schedule = [
        (names[key], f"Every {days} days" if days else "Not scheduled") for key, days in approved.schedule
    ]
    off = ", ".join(approved.no_spot_check)
    schedule.append(("Spot check of outputs", f"Switched off for {off}" if off else "With every check"))
    always = (
        (
            "For each changed fact, the first rule that applies decides. A change that no rule knows "
            "repeats everything."
        ),
        "Whatever the rules say, the installation qualification is repeated, and so is each test "
        "whose cases, "
        "inputs, requirements or declared facts changed, and each whose dependencies were not all seen.",
        "A standing change is approved by this document, so its tests need not wait. Its assessment and its "
        "release are still signed.",
    )
    return DocumentContent(
        title="Change control rules",
        lead="These rules decide which tests a change repeats, and how often the system is checked.",
        headline=f"Rules: {len(rows)}",
        detail=f"Standing, and so approved in advance: {sum(rule.standing for rule in approved.rules)}.",
        sections=[
            Section("Rules", always, [Table("", ("Rule", "Change", "Repeats", "Standing", "Why"), rows)]),
            Section("Schedule", exhibits=[Table("", (), schedule)]),
        ],
    )
