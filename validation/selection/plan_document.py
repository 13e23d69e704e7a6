"""A study's pre-registration, and the parts of it that its report repeats."""

from collections.abc import Iterator
from typing import Any

from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.selection import wording
from validation.selection.decision import QUOTED
from validation.selection.metrics import ALL, meaning
from validation.selection.money import Money
from validation.selection.study import Candidate, RegisteredStudy, Study
from validation.stats.limits import exactly

RUNS = (
    "A run counts only if it began after the approval that registered its test, target and device. All such "
    "runs on a candidate's newest stack count together: a figure is their median, and its spread spans the "
    "intervals of all their repeats. Every other run is listed, with the reason why it does not count."
)
SCORES = (
    "Thresholds come first. One is cleared if the whole spread is within it, and a candidate that misses "
    "one, or a limit of its protocol, is out. Each weighted figure is then divided by its fixed reference "
    "(the reference by the figure, where less is better){}, averaged over the workloads by their shares, "
    "and summed by weight. No score depends on another candidate."
)
WINNER = (
    "A score's spread takes every figure at its worst, and at its best. Candidates whose spreads overlap are "
    "tied. There is a winner only if each other candidate is out, or wholly behind it. Nothing stands in for "
    "a missing measurement."
)
COSTS = (
    "Costs that occur once fall at the start, and yearly ones at the end of each year of 365 days. Each "
    "line's present value is rounded to the cent. Work is the measured rate over the hours of use, and is "
    "not discounted. A cloud offer is taken to do the same work in an hour, which was not measured."
)


def _leaves(value: Any, place: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = {item.get("id", str(number)): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, place if key in (ALL, "amount") else f"{place} {key}".strip())
    elif value not in (None, ""):
        yield place, "; ".join(map(str, value)) if isinstance(value, list) else str(value)


def differences(before: RegisteredStudy, after: RegisteredStudy) -> list[tuple[str, str, str]]:
    """What, its old value and its new one."""
    old, new = (
        dict(_leaves(each["study"] | {"tests": each["pins"]}, ""))
        for each in (before.model_dump(mode="json"), after.model_dump(mode="json"))
    )
    return [(key, old.get(key, "–"), new.get(key, "–")) for key in old | new if old.get(key) != new.get(key)]


def changes(before: RegisteredStudy, after: RegisteredStudy, caption: str) -> Table:
    return Table(caption, ("What", "Before", "After"), differences(before, after))


def _numbers(numbers: dict[str, float]) -> str:
    listed = sorted(numbers.items())
    return "; ".join(exactly(value) if name == ALL else f"{name}: {exactly(value)}" for name, value in listed)


def _where(candidate: Candidate) -> str:
    if not candidate.protocol:
        return "Not measured, and never ranked"
    facts = "".join(f"; {name} is {value}" for name, value in candidate.facts.items())
    elsewhere = f", in the workspace with root {candidate.root}" if candidate.root else ""
    return f"Target {candidate.target} ({candidate.device}){elsewhere}{facts}"


def disclosure(study: Study) -> Section:
    stated = study.disclosure
    rows = [
        ("Scope", study.scope),
        ("Run by", stated.run_by),
        ("Commercial relationships", stated.relationships),
    ]
    return Section("Scope and disclosure", exhibits=[Table("", (), rows)])


def method(registered: RegisteredStudy) -> Section:
    study = registered.study
    criteria = []
    for name, criterion in sorted(study.metrics.items(), key=lambda pair: (-pair[1].weight, pair[0])):
        weight = wording.share(criterion.weight) if criterion.weight else "–"
        threshold = "–"
        if limits := criterion.at_least or criterion.at_most:
            threshold = f"{'at least' if meaning(name).higher_is_better else 'at most'} {_numbers(limits)}"
        criteria.append((wording.title(study, name), weight, _numbers(criterion.reference) or "–", threshold))
    measures = f"Performance is {meaning(study.work).title.lower()}, and power is the {study.meter} meter's."
    capped = ", capped at 1" if study.normalisation == "capped" else ""
    candidates = [(each.id, each.title, _where(each)) for each in study.candidates]
    workloads = [(each.id, each.title, wording.share(each.share)) for each in study.workloads]
    tables = [
        Table("Candidates", ("ID", "Title", "Measured on"), candidates),
        Table("Workloads", ("ID", "Title", "Share"), workloads, study.basis),
        Table(
            "Metrics, weights and thresholds",
            ("Metric", "Weight", "Reference", "Threshold"),
            criteria,
            measures,
        ),
    ]
    return Section("Method", [RUNS, SCORES.format(capped), WINNER], tables)


def tests(registered: RegisteredStudy) -> Section:
    rows = [
        (name, workload, f"{pin.protocol} {pin.test}", "\n".join(pin.expected), pin.digest[:12])
        for name, pins in registered.pins.items()
        for workload, pin in pins.items()
    ]
    foreign = (
        f"Another workspace's runs count only if the purpose of its protocol quotes the first {QUOTED} "
        "digits of the entry that approves this study, which nobody can know beforehand."
    )
    text = [foreign] if any(candidate.root for candidate in registered.study.candidates) else []
    header = ("Candidate", "Workload", "Test", "Its own limits", "Digest")
    return Section("Tests", text, [Table("Each is frozen with its code, model and data", header, rows)])


def _amount(money: Money | None) -> str:
    return f"{money.amount:,.2f}" if money else "–"


def prices(study: Study) -> list[Table]:
    if not (terms := study.costs):
        return []
    power = terms.electricity
    stated = [
        ("Life", f"{terms.years} years from {terms.start}, in use {terms.hours_per_day} hours a day"),
        ("Discount rate", wording.share(terms.discount_rate) if terms.discount_rate else "None"),
        (
            "Electricity",
            f"{power.per_kwh.amount} {terms.currency} a kWh, {study.meter} meter; PUE {power.pue}"
            if power
            else "Not priced",
        ),
        ("Budget cap", f"{_amount(terms.cap)} {terms.currency}" if terms.cap else "None"),
    ]
    items, offers = [], []
    for candidate in study.candidates:
        if costs := candidate.costs:
            for item in sorted(costs.once | costs.per_year):
                items.append(
                    (candidate.id, item, _amount(costs.once.get(item)), _amount(costs.per_year.get(item)))
                )
            for offer in costs.cloud:
                pays_for = "every hour" if offer.reserved else "hours of use"
                offers.append(
                    (candidate.id, offer.name, pays_for, str(offer.per_hour.amount), _amount(offer.upfront))
                )
    header = ("Instead of", "Offer", "Pays for", "Per hour", "Upfront")
    return [
        Table("Terms", (), stated),
        Table(f"Prices as stated, in {terms.currency}", ("Candidate", "Item", "Once", "Each year"), items),
        *([Table(f"Cloud prices as stated, in {terms.currency}", header, offers)] if offers else []),
    ]


def claims(study: Study) -> list[Section]:
    kinds = {"peak": "Vendor's peak", "published": "Published", "estimate": "Estimate"}
    rows = []
    for candidate in study.candidates:
        for claim in candidate.claims:
            metric, workload = wording.title(study, claim.metric), claim.workload or "any"
            rows.append(
                (candidate.id, kinds[claim.kind], metric, workload, exactly(claim.value), claim.source)
            )
    text = "None of these is ranked. A vendor's peak is only a bound: a measurement beyond it does not count."
    table = Table("Stated figures", ("Candidate", "Kind", "Metric", "Workload", "Value", "Source"), rows)
    return [Section("Figures that were not measured", [text], [table])] if rows else []


def gaps(registered: RegisteredStudy, *more: str) -> Section:
    study = registered.study
    text = [f"The workloads cover {wording.share(study.covered)} of the work, by the shares stated."]
    if study.covered < 1 or study.left_out:
        text[0] += " What is left out is a risk to the decision: a candidate may do it worse."
    for workload in study.workloads:
        if len({pins[workload.id].conditions for pins in registered.pins.values()}) > 1:
            text.append(
                f"The candidates' tests of {workload.id} differ in load, window, data or quality target."
            )
    if study.costs:
        text.append(
            "Power outside the hours of use is not measured, and is in no cost."
            if study.costs.electricity
            else "Electricity is not priced, so power and cooling are in no cost."
        )
    if study.meter != "system":
        text.append(f"Power is that of the {study.meter.upper()} alone, without the rest of the system.")
    rows = [
        (each.name, "unknown" if each.share is None else wording.share(each.share)) for each in study.left_out
    ]
    return Section(
        "Coverage gaps", [*text, *more], [Table("Left out", ("Work", "Share"), rows)] if rows else []
    )


def plan(registered: RegisteredStudy, previous: RegisteredStudy | None) -> DocumentContent:
    study = registered.study
    sections = [disclosure(study), method(registered), tests(registered)]
    if previous:
        note = "Results may be known by now, so the report ranks under every approved version."
        sections.insert(0, Section("Revision", [note], [changes(previous, registered, "What it changes")]))
    if study.costs:
        sections.append(Section("Cost of ownership", [COSTS], prices(study)))
    return DocumentContent(
        title=f"Selection study: {study.title}",
        lead="Pre-registration",
        headline=f"Compares {wording.listed([candidate.id for candidate in study.measured])}",
        detail="Approval fixes how the candidates are measured and scored. A run counts only once "
        "its test is registered.",
        sections=[*sections, *claims(study), gaps(registered)],
    )
