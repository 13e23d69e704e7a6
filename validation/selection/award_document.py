"""The report of a study: who won, by how much, on which runs, and at what cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from validation.ooxml.text import moment
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.selection import plan_document, wording
from validation.selection.award import Attempt, Award, BreakEven, CostOfOwnership, MetricReading, Ranking
from validation.selection.decision import ApprovedStudy
from validation.selection.metrics import ALL, EFFICIENCY, POWER, UNIT_COST
from validation.selection.money import CostTerms
from validation.selection.study import Study
from validation.selection.wording import MISSING, listed, share, spread, title
from validation.stats.limits import shown

_CHARTS_PER_METRIC = 4


@dataclass(frozen=True)
class AwardContext:
    versions: Sequence[ApprovedStudy]
    packages: Mapping[str, str]  # root to SHA-256
    dry_runs: int
    other_studies: Sequence[str]
    earlier: Sequence[tuple[str, str | None]]  # each earlier award, and its winner


def _bars(
    caption: str, axis: str, readings: Mapping[str, MetricReading], limit: float | None = None
) -> list[Exhibit]:
    values = list(readings.values())
    tops = [reading.value if reading.high is None else reading.high for reading in values]
    series = Series(axis, list(readings), [r.value for r in values], [r.low for r in values], tops, "bars")
    said = "; ".join(f"{name} {spread(reading)}" for name, reading in readings.items())
    limits = {} if limit is None else {"Threshold": limit}
    return [Chart(caption, said, "Candidate", axis, [series], y_limits=limits)] if readings else []


def _ranks(study: Study, ranking: Ranking, caption: str) -> Table:
    header, *rows = wording.rows(study, ranking)
    return Table(caption, header, rows)


def _ranking(study: Study, ranking: Ranking) -> Section:
    scored, parts, checks = {}, [], []
    for standing in ranking.standings:
        name = standing.candidate
        if standing.score:
            if standing.rank:
                scored[name] = standing.score
            for metric, weight in study.weights.items():
                part = standing.parts[metric]
                adds = shown(weight * part.value, 0, 4)
                parts.append((name, title(study, metric), share(weight), spread(part), adds))
        for threshold in standing.thresholds:
            required, actual = wording.required(study, threshold), wording.actual(standing, threshold)
            checks.append((name, required, actual, threshold.verdict.value.capitalize()))
    return Section(
        "Ranking",
        exhibits=[
            _ranks(study, ranking, "A score of 1 is the reference's"),
            *_bars("Scores of the ranked candidates, with their spread", "Score", scored),
            Table("Thresholds", ("Candidate", "Required", "Actual (spread)", "Verdict"), checks),
            Table("Award matrix", ("Candidate", "Metric", "Weight", "Normalised (spread)", "Adds"), parts),
        ],
    )


def _sensitivity(study: Study, ranking: Ranking) -> list[Section]:
    ranked = [standing.candidate for standing in ranking.standings if standing.rank]
    if len(ranked) < 2:
        return []
    shifts = {shift.metric: shift for shift in ranking.shifts}
    rows = []
    for metric, weight in study.weights.items():
        level = ("at no weight", "–", "–")
        if shift := shifts.get(metric):
            level = share(shift.weight), f"{(shift.weight - weight) * 100:+.1f} points", shift.rival
        rows.append((title(study, metric), share(weight), *level))
    text = (
        f"The nearest weight at which another candidate's score equals that of {ranked[0]}, while the other "
        "weights keep their proportions. The spreads overlap, which is a tie, before that."
    )
    table = Table("One weight at a time", ("Metric", "Weight", "Level at", "A move of", "With"), rows)
    return [Section("How far each weight must move", [text], [table])]


def _revisions(award: Award, versions: Sequence[ApprovedStudy]) -> list[Section]:
    exhibits: list[Exhibit] = []
    for ranking, version, later in zip(award.rankings, versions, versions[1:], strict=False):
        caption = f"Ranking under {ranking.label}. {wording.conclusion(ranking)[0]}"
        revised = f"Changes to {ranking.label}, approved {moment(later.approval.entry.time)}"
        exhibits += [
            _ranks(version.registered.study, ranking, caption),
            plan_document.changes(
                version.registered, later.registered, f"{revised} ({later.document.event.reason})"
            ),
        ]
    text = "The study was revised after its first approval, when results may have been known."
    return [Section("Ranking under earlier versions", [text], exhibits)] if exhibits else []


def _results(study: Study, ranking: Ranking) -> Section:
    raw = []
    for attempt in (attempt for attempt in ranking.attempts if attempt.verdict):
        origin = "" if attempt.origin == "measured" else f", {attempt.origin}"
        run = attempt.candidate, attempt.workload, attempt.label
        for metric, reading in attempt.readings.items():
            repeats = "; ".join(shown(value, 0, 4) for value in attempt.repeats[metric])
            raw.append((*run, title(study, metric) + origin, repeats, spread(reading)))
    header = ("Candidate", "Workload", "Run", "Metric", "Each repeat", "Figure (spread)")
    exhibits: list[Exhibit] = [Table("Every repeat of the runs that count", header, raw)]
    for metric in (metric for metric in study.weights if metric in study.readings):
        criterion = study.metrics[metric]
        limits = study.by_workload(metric, criterion.at_least or criterion.at_most)
        axis = title(study, metric)
        for workload in list(study.by_workload(metric, criterion.reference))[:_CHARTS_PER_METRIC]:
            readings = {
                standing.candidate: standing.readings[workload][metric]
                for standing in ranking.standings
                if metric in standing.readings[workload]
            }
            exhibits += _bars(f"{axis} of {workload}", axis, readings, limits.get(workload))
    mix = (study.work, POWER, EFFICIENCY)
    rows = [
        (s.candidate, *(spread(s.readings[ALL].get(metric)) for metric in mix)) for s in ranking.standings
    ]
    note = f"Both sums weigh the workloads by their shares. Power is read from the {study.meter} meter."
    exhibits.append(
        Table("Performance over power", ("Candidate", *(title(study, m) for m in mix)), rows, note)
    )
    return Section("Raw results and their spread", exhibits=exhibits)


def _cheaper_at(offer: BreakEven) -> str:
    fixed = {"always": "at any use", "never": "at no use"}
    return fixed.get(offer.owning_wins) or f"{offer.owning_wins} {offer.hours_per_day} hours a day"


def _present_values(
    study: Study, terms: CostTerms, ranking: Ranking, costs: Mapping[str, CostOfOwnership]
) -> Table:
    metered = ("power", "cooling") if terms.electricity else ()
    stated = sorted({item for cost in costs.values() for item in cost.lines} - set(metered))
    rows = []
    for item in (*stated, *metered):
        absent = MISSING if item in metered else "not stated"
        amounts = (f"{cost.lines[item]:,.2f}" if item in cost.lines else absent for cost in costs.values())
        rows.append((item.capitalize(), *amounts))
    totals = ("unknown" if cost.total is None else f"{cost.total:,.2f}" for cost in costs.values())
    rows.append(("Total", *totals))
    unit_costs = (ranking.standing(name).readings[ALL].get(UNIT_COST) for name in costs)
    work = {"tokens_per_s": "tokens", "max_rate_per_s": "queries"}.get(study.work, "samples")
    rows.append((f"Per million {work}", *(spread(each) if each else "unknown" for each in unit_costs)))
    return Table(f"Present values, in {terms.currency}", ("Item", *costs), rows)


def _costs(study: Study, ranking: Ranking) -> list[Section]:
    if not (terms := study.costs):
        return []
    costs = {standing.candidate: standing.cost for standing in ranking.standings if standing.cost}
    totals = {
        name: MetricReading.of(float(cost.total), float(cost.low), float(cost.high or "inf"))
        for name, cost in costs.items()
        if cost.total
    }
    cap = float(terms.cap.amount) if terms.cap else None
    exhibits: list[Exhibit] = [_present_values(study, terms, ranking, costs)]
    exhibits += _bars("Cost of ownership", terms.currency, totals, cap)
    offers = [
        (name, offer.name, f"{offer.total:,.2f}", str(offer.day or "not within the life"), _cheaper_at(offer))
        for name, cost in costs.items()
        for offer in cost.cloud
    ]
    if offers:
        renting = f"Renting ({terms.currency})"
        header = ("Candidate", "Cloud offer", renting, "Break-even", "Owning is cheaper")
        exhibits.append(Table(f"Against the cloud, at {terms.hours_per_day} hours a day", header, offers))
    text = [wording.cheapest(study, ranking), plan_document.COSTS]
    return [Section("Cost of ownership", text, [*exhibits, *plan_document.prices(study)])]


def _counts(attempt: Attempt) -> str:
    if attempt.verdict is None:
        figures = "".join(f"; {name} was {spread(reading)}" for name, reading in attempt.readings.items())
        return f"No: {attempt.why}{figures}"
    return f"Yes: {attempt.verdict}" + (f". {attempt.why}" if attempt.why else "")


def _runs(award: Award, context: AwardContext) -> Section:
    rows = {}  # each run once, as the newest version that lists it has it
    for ranking in award.rankings:
        only_under = "" if ranking is award.rankings[-1] else f"Only under {ranking.label}. "
        for attempt in ranking.attempts:
            run = attempt.candidate, attempt.workload, attempt.label
            started = f"{moment(attempt.started)} by {attempt.by}"
            row = (*run, started, attempt.stack or "–", only_under + _counts(attempt))
            rows[attempt.candidate, attempt.workload, attempt.run] = row
    text = [f"Dry runs of the approved protocols, which never count: {context.dry_runs}."]
    text += [
        f"{label} came before this report. Its winner: {winner or 'none'}."
        for label, winner in context.earlier
    ]
    if context.other_studies:
        text.append(f"Other approved studies in this workspace: {listed(context.other_studies)}.")
    header = ("Candidate", "Workload", "Run", "Started", "Stack", "Counts")
    table = Table("Formal runs of the candidates' protocols", header, list(rows.values()))
    return Section("Every run", text, [table])


def _gaps(study: Study, ranking: Ranking, context: AwardContext) -> Iterator[str]:
    for standing in ranking.standings:
        root = study.candidate(standing.candidate).root
        if root and root not in context.packages:
            yield f"No package was given for {standing.candidate}."
        elif root:
            yield (
                f"{standing.candidate} was measured in another workspace. Its package verifies, and cannot "
                "show runs that were made after its export, or in a copy of that workspace."
            )
        if not standing.rank:
            yield f"{standing.candidate} is not ranked. {wording.remark(study, standing).rstrip('.')}."
    for metric in study.readings:
        sources = sorted({a.sources[metric] for a in ranking.attempts if a.verdict and metric in a.sources})
        if sources:
            differ = ", which may not agree" if len(sources) > 1 else ""
            yield f"{title(study, metric)} was read from {listed(sources)}{differ}."
    pins = [
        pin for by_workload in context.versions[-1].registered.pins.values() for pin in by_workload.values()
    ]
    if any("short " in text for pin in pins for text in pin.expected):
        yield "Some windows are short, and are no evidence of sustained performance."


def _replay(study: Study, context: AwardContext) -> Section:
    rows = [
        ("qualify verify", "Recomputes every verdict, score and cost from the recorded study and runs."),
        ("qualify replay RUN", "Measures one of the runs again, from its frozen inputs, on any machine."),
        (f"qualify study show {study.id}", "Scores the study on all runs so far."),
        (f"qualify study workbook {study.id} sums.xlsx", "Writes the sums as live formulas."),
    ]
    tables = [Table("", ("Command", "Does"), rows)]
    if context.packages:
        tables.append(
            Table("Packages kept in the records", ("Root", "SHA-256"), list(context.packages.items()))
        )
    return Section("How to replay it", exhibits=tables)


def report(award: Award, context: AwardContext) -> DocumentContent:
    ranking, version = award.rankings[-1], context.versions[-1]
    study, approval = version.registered.study, version.approval
    headline, detail = wording.conclusion(ranking)
    points = [
        f"Under {old.label}, since revised: {wording.conclusion(old)[0]}." for old in award.rankings[:-1]
    ]
    if void := [attempt for attempt in ranking.attempts if not attempt.verdict]:
        points.append(f"Runs that do not count: {len({a.run for a in void})}. See “Every run”.")
    alone = "" if approval.event.independent else ", not independently"
    return DocumentContent(
        title=f"Selection report: {study.title}",
        lead="Outcome",
        headline=headline,
        detail=detail,
        alarming=not ranking.winner,
        facts=[
            ("Winner", ranking.winner or "None"),  # `verify` reads this
            ("Cost", wording.cheapest(study, ranking)),
            ("Study", f"{ranking.label}, approved {moment(approval.entry.time)} by {approval.by}{alone}"),
        ],
        points=points,
        sections=[
            _ranking(study, ranking),
            *_sensitivity(study, ranking),
            *_revisions(award, context.versions),
            *_costs(study, ranking),
            plan_document.gaps(version.registered, *_gaps(study, ranking, context)),
            plan_document.disclosure(study),
            plan_document.method(version.registered),
            plan_document.tests(version.registered),
            _results(study, ranking),
            _runs(award, context),
            *plan_document.claims(study),
            _replay(study, context),
        ],
    )
