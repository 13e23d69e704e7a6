"""The content of a fleet's report. Its body keeps its length however many nodes there are."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from validation.documents.content import fleet_figures, operators, workloads
from validation.documents.content.change_control import outcome
from validation.documents.content.fleet_figures import capped, named
from validation.documents.content.lifecycle import rated
from validation.documents.content.releases import disposition
from validation.documents.content.wording import Wording
from validation.judging.carry_forward import by_test
from validation.ledger.state import Document, Run, View
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.system import Requirement
from validation.verifier.releases.fleet import FleetSurvey
from validation.verifier.releases.node import NodeStanding

WORDS = Wording("fleets")
_OUTCOMES = ("pass", "fail", "inconclusive", "known limitation", "not applicable")


def _grouped(rows: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Target, word and reason, with the nodes that share both on one row."""
    groups: dict[tuple[str, str], list[str]] = {}
    for target, word, why in rows:
        groups.setdefault((word, why), []).append(target)
    return [(named(targets), word.replace("_", " ").upper(), why) for (word, why), targets in groups.items()]


def _left_out(survey: FleetSurvey) -> list[Section]:
    rows = _grouped((s.target, s.word, s.why) for s in survey.standings if not s.usable)
    exhibits = [capped(WORDS.table("left_out", rows))]
    alike: dict[tuple[str, str, str], list[str]] = {}
    for target, r in survey.unpassed:
        alike.setdefault((f"{r.id}\n{r.title}", r.expected, outcome(r)), []).append(target)
    if cases := [(named(targets), *cells) for cells, targets in alike.items()]:
        exhibits.append(WORDS.table("not_passed", cases[:20]))
    return [WORDS.section("left_out", exhibits)] if rows or cases else []


def _across(view: View, survey: FleetSurvey, figures: Mapping[Run, Sequence[Section]]) -> list[Section]:
    sections = []
    for run, results in survey.across.items():
        ending = run.endings[-1].event
        rows = [
            (r.id, r.expected, f"{outcome(r)}\n{r.detail}".strip())
            for r in sorted(results.results, key=lambda result: (result.verdict == "pass", not result.figure))
        ]
        table = capped(WORDS.table("across_results", rows), "held")
        sections.append(
            WORDS.section(
                "across",
                [table, *(exhibit for section in figures[run] for exhibit in section.exhibits)],
                protocol=run.protocol.event.id,
                run=view.label(run),
                nodes=named(ending.nodes),
                job=ending.job,
                outcome=ending.outcome,
            )
        )
    return sections


def _requirements(survey: FleetSurvey, requirements: Sequence[Requirement]) -> Section:
    rows, total = [], sum(standing.word != "retired" for standing in survey.standings)
    for item in requirements:
        tests = {
            name: list(dict.fromkeys(case.test for case in specification.cases if item.id in case.verifies))
            for name, specification in survey.specifications.items()
        }
        listed = [WORDS.text("tests_of", protocol=name, tests=own) for name, own in tests.items() if own]
        share = WORDS.text("share", part=survey.met[item.id], whole=total)
        rows.append((item.id, item.text, rated(item), "\n".join(listed), share))
    return WORDS.table_section("requirements", rows)


def _deviations(view: View, survey: FleetSurvey) -> list[Section]:
    groups: dict[Document | None, list[Run]] = {}
    since = (run for s in survey.standings if s.word != "stands" for run in view.deviating(s.target))
    for run in dict.fromkeys(since):
        groups.setdefault(view.deviation(run), []).append(run)
    rows = [
        (
            view.label(document) if document else fleet_figures.few(map(view.deviation_label, runs)),
            named({run.event.target for run in runs}),
            disposition(view, document)
            if not document or len(runs) < 6
            else WORDS.text("covers", runs=len(runs)),
        )
        for document, runs in reversed(groups.items())
    ]
    table = capped(WORDS.table("deviations", rows), "deviations")
    return [WORDS.section("deviations", [table])] if rows else []


def _tests(view: View, survey: FleetSurvey) -> Section:
    tables = []
    for name, specification in survey.specifications.items():
        rows = []
        for test, cases in by_test(specification).items():
            tally = survey.tallies.get((name, test), Counter())
            limits = dict.fromkeys(case.expected for case in cases)
            expected = "\n".join(limits) if len(limits) < 9 else WORDS.text("many_cases", cases=len(cases))
            counts = "\n".join(f"{tally[word]:,} {word}" for word in _OUTCOMES if tally[word])
            title = f"{test}\n{cases[0].title}".strip() if len(cases) == 1 else test
            rows.append((title, expected, counts or WORDS.text("not_run")))
        protocol = view.approved(name)
        approval = view.approval(protocol) if protocol else None
        assert protocol and approval
        label, time = view.label(protocol), moment(approval.entry.time)
        tables.append(WORDS.table("test_results", rows, protocol=label, approver=approval.by, time=time))
    return WORDS.section("by_test", tables)


def _attempts(view: View, survey: FleetSurvey, standing: NodeStanding) -> tuple[str, str, str]:
    """Its runs, their jobs, and every other attempt since its last release."""
    every = [run for name in survey.specifications for run in view.attempts(name, standing.target)]
    seen = standing.release.summary.entry.past if standing.release else 0
    others = [run for run in every if run not in standing.runs and not run.entry.within(seen)]
    ended = {run: view.ending(run) for run in (*standing.runs, *others)}
    jobs = dict.fromkeys(ending.event.job for ending in ended.values() if ending and ending.event.job)
    attempts = []
    for run in others:
        ending = ended[run]
        attempts.append(f"{view.label(run)} {ending.event.outcome if ending else WORDS.text('unended')}")
    return ", ".join(view.label(run) for run in standing.runs), ", ".join(jobs), ", ".join(attempts)


def _nodes(view: View, survey: FleetSurvey) -> Section:
    letters = {t: letter for letter, alike in fleet_figures.lettered(survey).items() for t in alike.targets}
    rows = [
        (named([s.target]), s.word.upper(), letters.get(s.target, ""), *_attempts(view, survey, s))
        for s in survey.standings
    ]
    return WORDS.table_section("nodes", rows)


def _points(survey: FleetSurvey, dry_runs: int) -> list[str]:
    runs = {run for standing in survey.released for run in standing.runs}
    odd = {point.target for spread in survey.spreads.values() for point in spread.outliers}
    twins = [target for targets in survey.machines.values() if len(targets) > 1 for target in targets]
    accepted = [
        s.target for s in survey.released if any(r.endings[-1].event.outcome != "pass" for r in s.runs)
    ]
    points = WORDS.texts(
        "points",
        outliers=named(odd),
        accepted=named(accepted),
        asks_decision=survey.asks_decision,
        twins=named(twins),
        unpublished=any(run.endings[-1].event.published is False for run in runs),
        dry_runs=dry_runs,
    )
    points += operators.open_points(list(survey.of_operators.values()))
    return [*points, *workloads.across_nodes(survey.comparisons)]


def concluded(text: str, author: str, untested: Sequence[str]) -> Section:
    gaps = [WORDS.table("untested", [(gap,) for gap in untested])] if untested else []
    return WORDS.section("conclusion", gaps, text=text, author=author)


def report(
    view: View,
    fleet: str,
    survey: FleetSurvey,
    requirements: Sequence[Requirement],
    conclusion: Section,
    changed: Sequence[Section],
    figures: Mapping[Run, Sequence[Section]],
    dry_runs: int,
) -> DocumentContent:
    counts = Counter(standing.word for standing in survey.standings)
    total, released = counts.total() - counts["retired"], [standing.target for standing in survey.released]
    runs = {run for standing in survey.standings for run in standing.runs}
    times = sorted(time for run in runs for time in (run.entry.time, run.endings[-1].entry.time))
    others = [f"{count:,} {word}" for word, count in counts.items() if word not in ("released", "stands")]
    if counts["stands"]:
        others.insert(0, WORDS.text("already_released", nodes=counts["stands"]))
    sections = [
        conclusion,
        *_left_out(survey),
        *fleet_figures.outliers(survey),
        *changed,
        *workloads.systems(survey.specifications.values(), survey.comparisons),
        *fleet_figures.configurations(survey),
        *fleet_figures.spreads(survey),
        *_across(view, survey, figures),
        _requirements(survey, requirements),
        *_deviations(view, survey),
        _tests(view, survey),
        _nodes(view, survey),
    ]
    return WORDS.document(
        "report",
        sections,
        alarming=survey.verdict != "pass",
        points=_points(survey, dry_runs),
        fleet=fleet,
        released=len(released),
        total=total,
        others=others,
        names=named(released, 400),
        protocols=[view.label(d) for name in survey.specifications if (d := view.approved(name))],
        executors=sorted({run.entry.actor for run in runs}),
        times=[moment(time) for time in times],
    )


def overview(
    view: View, title: str, fleet: str, states: Sequence[tuple[str, str, str]], own: Sequence[Section]
) -> DocumentContent:
    """For a periodic review or a retirement. `states` are each node's name, state and reason."""
    reports = [(view.label(d), moment(d.entry.time), named(d.event.targets)) for d in view.releases(fleet)]
    runs = dict.fromkeys(run for target, _, _ in states for run in view.deviating(target))
    still_open = {run for target, _, _ in states for run in view.open_deviations(target)}
    qualified = sum(state == "qualified" for _, state, _ in states)
    people = [
        (p.name, ", ".join(sorted(p.roles)) or WORDS.text("revoked"), p.expires[:10]) for p in view.people()
    ]
    sections = [
        *own,
        WORDS.table_section("states", _grouped(states)),
        WORDS.table_section("releases", reports),
        WORDS.table_section("people", people),
    ]
    return WORDS.document(
        "overview",
        sections,
        alarming=qualified < len(states),
        title=title,
        fleet=fleet,
        qualified=qualified,
        total=len(states),
        deviations=len(runs),
        still_open=len(still_open),
    )
