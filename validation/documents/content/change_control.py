"""The content of the documents of change control."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from validation.change.impact import SPECIFIED
from validation.documents.content.lifecycle import rated
from validation.documents.content.wording import Wording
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

WORDS = Wording("change_control")
PATHS: Mapping[str, str] = WORDS.entry("paths")
_MOST_MOVED = 150


def what_changed(impact: Impact) -> Section:
    def rule(change: Change) -> str:
        if change.fact.startswith(SPECIFIED):
            return WORDS.text("without_rule.specified")
        if change.fact in impact.rules:
            return impact.rules[change.fact]
        if change.fact.startswith(SEEN):
            return WORDS.text("without_rule.seen")
        return WORDS.text("without_rule.unknown")

    rows = [(change.fact, *sides(change), change.note, rule(change)) for change in impact.changes]
    return WORDS.table_section("what_changed", rows)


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
    return WORDS.table("tests", rows)


def scope(
    tests: Sequence[ScopeDecision], requirements: Sequence[Requirement], *, done: bool
) -> list[Section]:
    rows = []
    for item in requirements:
        actions = Counter(test.action for test in tests if item.id in test.verifies)
        share = WORDS.text("share", part=actions.total() - actions["omit"], whole=actions.total())
        rows.append((item.id, item.text, rated(item), share))
    return [
        WORDS.table_section("requirements_affected", rows),
        WORDS.section("repeated", [grouped(test for test in tests if test.action != "omit")], done=done),
        WORDS.section("omitted", [grouped(test for test in tests if test.action == "omit")], done=done),
    ]


def _length(start: str, end: str) -> str:
    minutes = max((clock.moment(end) - clock.moment(start)).total_seconds(), 0) / 60
    if minutes < 2 * 60:
        return f"{minutes:.1f} min"
    if minutes < 72 * 60:
        return f"{minutes / 60:.1f} h"
    return f"{minutes / (24 * 60):.1f} days"


def work_done(window: UnknownPeriod, now: str, standing: bool) -> Section:
    matched, differed = window.last_matched, window.first_differed
    rows = [
        WORDS.texts(
            "unknown_period", start=moment(matched), end=moment(differed), length=_length(matched, differed)
        ),
        WORDS.texts("changed_period", start=moment(differed), now=moment(now), length=_length(differed, now)),
    ]
    return WORDS.table_section("work_done", rows, standing=standing)


def assessment_facts(target: str, release: str, rules: str, reference: str) -> list[tuple[str, str]]:
    return WORDS.facts("assessment_facts", target=target, release=release, rules=rules, reference=reference)


def assessment(
    assessed: ImpactAssessment,
    requirements: Sequence[Requirement],
    facts: Sequence[tuple[str, str]],
    requests: Sequence[str],
    *,
    one_step: bool = False,
) -> DocumentContent:
    impact, path = assessed.impact, assessed.path
    points = [WORDS.entry("when_tests_run").get(path) or WORDS.text("tests_wait")]
    if one_step:
        points = [WORDS.text("one_step")]
    if assessed.window and path != "standing":
        points.append(WORDS.text("decision_due", time=moment(assessed.window.last_matched)))
    points += assessed.earlier
    sections = [what_changed(impact)]
    if requests:
        rows = [
            WORDS.texts("unplanned", facts=assessed.unplanned),
            WORDS.texts("unrealised", facts=assessed.unrealised),
        ]
        sections.append(WORDS.table_section("compared", rows, requests=requests))
    sections += scope(impact.tests, requirements, done=False)
    if assessed.window:
        sections.append(work_done(assessed.window, clock.now(), path == "standing"))
    sections.append(WORDS.section("limits", proposed=path == "proposed", one_step=one_step))
    return WORDS.document(
        "assessment",
        sections,
        alarming=path in ("drift", "emergency"),
        facts=facts,
        points=points,
        assessment=assessed,
        path=PATHS[path],
        requests=requests,
        repeated=sum(test.action != "omit" for test in impact.tests),
        unknown=sum(test.reason.startswith("No approved rule") for test in impact.tests),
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
        tables.append(
            WORDS.table(
                "moved",
                rows[:_MOST_MOVED],
                protocol=protocol,
                measured=len(anew),
                same=len(anew) - len(rows),
                more=len(rows) - _MOST_MOVED,
            )
        )
    return tables


def before_and_after(protocol: str, released_run: str, before: Results, after: Results) -> Section:
    return WORDS.section("before_and_after", moved([(protocol, before, after)]), run=released_run)


def how_results_moved(release: str, pairs: Sequence[tuple[str, Results, Results]]) -> Section:
    return WORDS.section("how_results_moved", moved(pairs), release=release)


def _gain(old: Result | None, new: Result) -> float:
    return new.margin - old.margin if old and old.margin is not None and new.margin is not None else 0


def outcome(result: Result | None) -> str:
    return f"{result.verdict.upper()}: {result.actual}" if result else WORDS.text("not_tested")


def rules(approved: ChangeRules) -> DocumentContent:
    rows = [
        (
            rule.id,
            WORDS.text("rule.change", rule=rule),
            WORDS.text("rule.repeats", rule=rule),
            WORDS.text("rule.standing", rule=rule),
            rule.why,
        )
        for rule in approved.rules
    ]
    names = WORDS.entry("scheduled")
    schedule = [[names[key], WORDS.text("interval", days=days)] for key, days in approved.schedule]
    schedule.append(WORDS.texts("spot_check", off=approved.no_spot_check))
    sections = [WORDS.table_section("rule_list", rows), WORDS.table_section("schedule", schedule)]
    return WORDS.document("rules", sections, rules=approved.rules)
