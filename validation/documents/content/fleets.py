"""The content of a fleet's report. Its body keeps its length however many nodes there are."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from validation.documents.content import fleet_figures, workloads
from validation.documents.content.change_control import outcome
from validation.documents.content.fleet_figures import capped, named, nodes
from validation.documents.content.lifecycle import rated
from validation.documents.content.releases import disposition
from validation.judging.carry_forward import by_test
from validation.ledger.state import Document, Run, View
from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.schema.system import Requirement
from validation.verifier.releases.fleet import FleetSurvey
from validation.verifier.releases.node import NodeStanding

_OUTCOMES = ("pass", "fail", "inconclusive", "known limitation", "not applicable")


def _grouped(rows: Iterable[tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    """Target, word and reason, with the nodes that share both on one row."""
    groups: dict[tuple[str, str], list[str]] = {}
    for target, word, why in rows:
        groups.setdefault((word, why), []).append(target)
    return [(named(targets), word.replace("_", " ").upper(), why) for (word, why), targets in groups.items()]


def _left_out(found: FleetSurvey) -> list[Section]:
    rows = _grouped((s.target, s.word, s.why) for s in found.standings if not s.usable)
    exhibits = [capped("", ("Nodes", "Standing", "Why"), rows)]
    alike: dict[tuple[str, str, str], list[str]] = {}
    for target, r in found.unpassed:
        alike.setdefault((f"{r.id}\n{r.title}", r.expected, outcome(r)), []).append(target)
    if cases := [(named(targets), *cells) for cells, targets in alike.items()]:
        note = "These are the first few. A deviation report lists them all."
        exhibits.append(
            Table("Results that did not pass", ("Node", "Case", "Expected", "Actual"), cases[:20], note)
        )
    return [Section("Nodes that are not released", exhibits=exhibits)] * bool(rows or cases)


def _across(view: View, found: FleetSurvey, figures: Mapping[Run, Sequence[Section]]) -> list[Section]:
    sections = []
    for run, results in found.across.items():
        ending = run.endings[-1].event
        job = f", in job {ending.job}" * bool(ending.job)
        rows = [
            (r.id, r.expected, f"{outcome(r)}\n{r.detail}".strip())
            for r in sorted(results.results, key=lambda result: (result.verdict == "pass", not result.figure))
        ]
        sections.append(
            Section(
                f"Across the nodes: {run.protocol.event.id}",
                [f"{view.label(run)} ran on {named(ending.nodes)}{job}. Outcome: {ending.outcome.upper()}."],
                [
                    capped("", ("Case", "Expected", "Actual"), rows, "The records hold them."),
                    *(exhibit for section in figures[run] for exhibit in section.exhibits),
                ],
            )
        )
    return sections


def _requirements(found: FleetSurvey, requirements: Sequence[Requirement]) -> Section:
    rows, total = [], sum(standing.word != "retired" for standing in found.standings)
    for item in requirements:
        tests = {
            name: list(dict.fromkeys(case.test for case in specification.cases if item.id in case.verifies))
            for name, specification in found.specifications.items()
        }
        listed = [f"{p}: {', '.join(t) if len(t) < 6 else f'{len(t)} tests'}" for p, t in tests.items() if t]
        rows.append(
            (item.id, item.text, rated(item), "\n".join(listed), f"{found.met[item.id]:,} of {total:,}")
        )
    return Section(
        "Requirements", exhibits=[Table("", ("ID", "Text", "Risk", "Tests", "Nodes that meet it"), rows)]
    )


def _deviations(view: View, found: FleetSurvey) -> list[Section]:
    groups: dict[Document | None, list[Run]] = {}
    since = (run for s in found.standings if s.word != "stands" for run in view.deviating(s.target))
    for run in dict.fromkeys(since):
        groups.setdefault(view.deviation(run), []).append(run)
    rows = [
        (
            view.label(document) if document else fleet_figures.few(map(view.deviation_label, runs)),
            named({run.event.target for run in runs}),
            disposition(view, document) if not document or len(runs) < 6 else f"Covers {len(runs):,} runs",
        )
        for document, runs in reversed(groups.items())
    ]
    table = capped("", ("Deviation", "Nodes", "Disposition"), rows, "`qualify deviation` lists them.")
    return [Section("Deviations", exhibits=[table])] * bool(rows)


def _tests(view: View, found: FleetSurvey) -> Section:
    tables = []
    for name, specification in found.specifications.items():
        rows = []
        for test, cases in by_test(specification).items():
            tally = found.tallies.get((name, test), Counter())
            limits = dict.fromkeys(case.expected for case in cases)
            expected = "\n".join(limits) if len(limits) < 9 else f"{len(cases):,} cases: see the protocol"
            counts = "\n".join(f"{tally[word]:,} {word}" for word in _OUTCOMES if tally[word])
            rows.append(
                (f"{test}\n{cases[0].title * (len(cases) == 1)}".strip(), expected, counts or "Not run")
            )
        protocol = view.approved(name)
        approval = view.approval(protocol) if protocol else None
        assert protocol and approval
        caption = f"{view.label(protocol)}, approved by {approval.by} at {moment(approval.entry.time)}"
        tables.append(Table(caption, ("Test", "Expected", "Results over all nodes"), rows))
    return Section("Appendix: results by test", exhibits=tables)


def _attempts(view: View, found: FleetSurvey, standing: NodeStanding) -> tuple[str, str, str]:
    """Its runs, their jobs, and every other attempt since its last release."""
    every = [run for name in found.specifications for run in view.attempts(name, standing.target)]
    seen = standing.release.summary.entry.past if standing.release else 0
    others = [run for run in every if run not in standing.runs and not run.entry.within(seen)]
    ended = {run: view.ending(run) for run in (*standing.runs, *others)}
    return (
        ", ".join(view.label(run) for run in standing.runs),
        ", ".join(
            dict.fromkeys(ending.event.job for ending in ended.values() if ending and ending.event.job)
        ),
        ", ".join(
            f"{view.label(run)} {e.event.outcome if (e := ended[run]) else 'unended'}" for run in others
        ),
    )


def _nodes(view: View, found: FleetSurvey) -> Section:
    letters = {t: letter for letter, alike in fleet_figures.lettered(found).items() for t in alike.targets}
    rows = [
        (named([s.target]), s.word.upper(), letters.get(s.target, ""), *_attempts(view, found, s))
        for s in found.standings
    ]
    header = ("Node", "Standing", "Group", "Runs", "Slurm jobs", "Other attempts")
    return Section("Appendix: the nodes", exhibits=[Table("", header, rows)])


def _points(found: FleetSurvey, dry_runs: int) -> list[str]:
    runs = {run for standing in found.released for run in standing.runs}
    odd = {point.target for spread in found.spreads.values() for point in spread.outliers}
    twins = [target for targets in found.machines.values() if len(targets) > 1 for target in targets]
    accepted = [
        s.target for s in found.released if any(r.endings[-1].event.outcome != "pass" for r in s.runs)
    ]
    said = {
        f"Outliers among their peers: {named(odd)}.": odd,
        f"Accepted with a deviation: {named(accepted)}.": accepted,
        "QA must decide on the work done on the nodes that changed.": found.asks_decision,
        f"Not separate machines, by their host names: {named(twins)}.": twins,
        "The start of some runs could not be published before measuring.": any(
            run.endings[-1].event.published is False for run in runs
        ),
        f"Dry runs of these protocols that were logged: {dry_runs}.": dry_runs,
    }
    return [
        *(text for text, holds in said.items() if holds),
        *workloads.across_nodes(found.comparisons),
    ]


def report(
    view: View,
    fleet: str,
    found: FleetSurvey,
    requirements: Sequence[Requirement],
    conclusion: Section,
    changed: Sequence[Section],
    figures: Mapping[Run, Sequence[Section]],
    dry_runs: int,
) -> DocumentContent:
    counts = Counter(standing.word for standing in found.standings)
    total, released = counts.total() - counts["retired"], [standing.target for standing in found.released]
    runs = {run for standing in found.standings for run in standing.runs}
    times = sorted(time for run in runs for time in (run.entry.time, run.endings[-1].entry.time))
    others = (f"{count:,} {word}" for word, count in counts.items() if word not in ("released", "stands"))
    standing = [f"{counts['stands']:,} already released and unchanged in the records"] * bool(
        counts["stands"]
    )
    return DocumentContent(
        title="Fleet report",
        lead=(
            "This document sets a fleet's nodes side by side. Approving it releases the nodes that it names."
        ),
        headline=f"Releases {len(released):,} of {nodes(total)}",
        detail=f"The others: {rest}."
        if (rest := ", ".join([*standing, *others]))
        else "No node is left out.",
        alarming=found.verdict != "pass",
        facts=[
            ("Fleet", fleet),
            ("Released", named(released, 400) or "No node"),
            (
                "Protocols",
                ", ".join(view.label(d) for name in found.specifications if (d := view.approved(name))),
            ),
            ("Executed by", ", ".join(sorted({run.entry.actor for run in runs}))),
            ("Executed", f"{moment(times[0])} to {moment(times[-1])}" if times else ""),
        ],
        points=_points(found, dry_runs),
        sections=[
            conclusion,
            *_left_out(found),
            *fleet_figures.outliers(found),
            *changed,
            *workloads.systems(found.specifications.values(), found.comparisons),
            *fleet_figures.configurations(found),
            *fleet_figures.spreads(found),
            *_across(view, found, figures),
            _requirements(found, requirements),
            *_deviations(view, found),
            _tests(view, found),
            _nodes(view, found),
        ],
    )


def overview(
    view: View, title: str, fleet: str, states: Sequence[tuple[str, str, str]], own: Sequence[Section]
) -> DocumentContent:
    """For a periodic review or a retirement. `states` are each node's name, state and reason."""
    reports = [(view.label(d), moment(d.entry.time), named(d.event.targets)) for d in view.releases(fleet)]
    runs = dict.fromkeys(run for target, _, _ in states for run in view.deviating(target))
    still_open = {run for target, _, _ in states for run in view.open_deviations(target)}
    qualified = sum(state == "qualified" for _, state, _ in states)
    people = [(p.name, ", ".join(sorted(p.roles)) or "Revoked", p.expires[:10]) for p in view.people()]
    return DocumentContent(
        title=title,
        lead="This document says how each node of a fleet stands, and on which reports.",
        headline=f"{qualified:,} of {nodes(len(states))} qualified",
        detail=f"Deviations so far: {len(runs):,}, of which {len(still_open):,} are open.",
        alarming=qualified < len(states),
        facts=[("Fleet", fleet)],
        sections=[
            *own,
            Section("The nodes", exhibits=[Table("", ("Nodes", "State", "Why"), _grouped(states))]),
            Section("Releases", exhibits=[Table("", ("Report", "Written", "Nodes"), reports)]),
            Section("People", exhibits=[Table("", ("Name", "Roles", "Certificate until"), people)]),
        ],
    )
