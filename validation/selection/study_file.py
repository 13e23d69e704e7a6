"""Reads a study's file, and refuses one that could not be scored as written."""

from collections.abc import Iterator
from decimal import Decimal

from validation.iq.evaluation import check_condition
from validation.readers.yamlfile import Place, YamlFile
from validation.schema.errors import suggest
from validation.selection.metrics import ALL, CAN_BE_ZERO, OVERALL, TOTAL_COST, UNIT_COST, meaning
from validation.selection.money import Money
from validation.selection.study import Candidate, Study, StudyMetric

Mistakes = Iterator[tuple[Place, str]]


def study_in(file: YamlFile) -> Study:
    study = file.parse(Study)
    for place, message in _mistakes(study):
        raise file.error(place, message)
    return study


def _mistakes(study: Study) -> Mistakes:
    for key, listed in (("candidates", study.candidates), ("workloads", study.workloads)):
        names = [each.id for each in listed]
        for number, name in enumerate(names):
            if name in names[:number]:
                yield (key, number, "id"), f"{name} is used twice. Rename one."
    for number, workload in enumerate(study.workloads):
        if not workload.share:
            yield ("workloads", number, "share"), "a share of 0 counts for nothing. List it under `left_out`."
    if study.covered > 1:
        yield ("workloads",), f"the shares add up to {study.covered}. Make that at most 1."
    for name, criterion in study.metrics.items():
        for message in _of_metric(study, name, criterion):
            yield ("metrics", name), message
    if (total := sum((criterion.weight for criterion in study.metrics.values()), Decimal(0))) != 1:
        yield ("metrics",), f"the weights add up to {total}. Make that 1, or 100%."
    if not study.measured:
        yield ("candidates",), "no candidate is measured. Give each its `protocol`."
    for number, candidate in enumerate(study.candidates):
        for place, message in _of_candidate(study, candidate):
            yield ("candidates", number, *place), message
    for place, money in _amounts(study, ()):
        if study.costs and money.currency not in (None, study.costs.currency):
            advice = "No currency is converted here: write the amount at the rate that finance gives."
            yield place, f"this is in {money.currency}, and the study is in {study.costs.currency}. {advice}"


def _unknown_workload(study: Study, name: str) -> Iterator[str]:
    known = [workload.id for workload in study.workloads]
    if name not in known:
        yield f"there is no workload {name}. {suggest(name, known) or 'Add it under `workloads`.'}"


def _of_metric(study: Study, name: str, criterion: StudyMetric) -> Iterator[str]:
    try:
        higher = meaning(name).higher_is_better
    except ValueError as cause:
        yield str(cause)
        return
    for workload in sorted({*criterion.reference, *criterion.at_least, *criterion.at_most} - {ALL}):
        if name in OVERALL:
            yield f"{name} is of all workloads together. Write one number."
        yield from _unknown_workload(study, workload)
    if higher and criterion.at_most:
        yield "more is better here. Write `at_least`."
    if not higher and criterion.at_least:
        yield "less is better here. Write `at_most`."
    if criterion.weight and not (criterion.reference and all(criterion.reference.values())):
        yield "a weight needs a fixed `reference` above 0, such as today's system's value. Add it."
    if criterion.weight and name in CAN_BE_ZERO and study.normalisation == "ratio":
        yield f"{name} can be 0, which has no ratio. Make it a threshold, or state `normalisation: capped`."
    if name in (TOTAL_COST, UNIT_COST) and not study.costs:
        yield f"{name} needs the study's `costs`. Add them."


def _of_candidate(study: Study, candidate: Candidate) -> Mistakes:
    if not candidate.protocol and not candidate.claims:
        yield (), f"nothing measures {candidate.id}. Add its `protocol`."
    for workload in candidate.tests:
        yield from ((("tests", workload), message) for message in _unknown_workload(study, workload))
    if candidate.costs and not study.costs:
        yield ("costs",), "costs need a currency and a life. Add `costs` at the top of the study."
    prices = candidate.costs.once | candidate.costs.per_year if candidate.costs else {}
    if study.costs and candidate.protocol and not any(money.amount for money in prices.values()):
        yield (), f"{candidate.id} has no costs, and a missing price is not 0. Add its `costs`."
    try:
        check_condition(candidate.facts)
    except ValueError as cause:
        yield ("facts",), str(cause)
    for number, claim in enumerate(candidate.claims):
        place = ("claims", number)
        try:
            meaning(claim.metric)
        except ValueError as cause:
            yield place, str(cause)
        if claim.kind == "peak" and claim.metric not in study.readings:
            measured = ", ".join(study.readings)
            yield place, f"a peak bounds what is measured, and {claim.metric} is not. Use: {measured}."
        if claim.workload:
            yield from ((place, message) for message in _unknown_workload(study, claim.workload))


def _amounts(part: object, place: Place) -> Iterator[tuple[Place, Money]]:
    if isinstance(part, Money):
        yield place, part
    elif isinstance(part, tuple):
        for number, item in enumerate(part):
            yield from _amounts(item, (*place, number))
    elif isinstance(part, dict) or hasattr(part, "model_dump"):
        for key, item in (part if isinstance(part, dict) else vars(part)).items():
            yield from _amounts(item, (*place, key))
