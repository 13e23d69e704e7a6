"""What a report says about a model and its test data, beside the results: what Annex 22 asks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from validation.documents.content.wording import Wording
from validation.judging.test_types import compares_outputs
from validation.regression.leaks import independence
from validation.regression.wording import listed
from validation.schema.content import Section
from validation.schema.exhibits import Table
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.results import Results

WORDS = Wording("model_evidence")
MOST_MODELS = 20
_GENERATIVE = ("models.language:", "performance.generation:", "predictions.generate:")


@dataclass(frozen=True)
class DataUse:
    """The formal runs that tried one model on a data set."""

    model: str  # its files, and a digest of them
    runs: Sequence[str]
    people: Sequence[str]
    first: str
    last: str


@dataclass(frozen=True)
class DataHistory:
    uses: Sequence[DataUse]
    dry_runs: int


def data_sets_of(case: Case) -> list[str]:
    """The inputs on which a case has the user's model answer."""
    if case.request is None or case.request.local:
        return []
    named = (own.get("data") for own in (case.request.args, *case.request.each))
    files = (data.get("file") if isinstance(data, dict) else data for data in named)
    return list(dict.fromkeys(name for name in files if name in case.request.inputs))


def judged_data_sets(specification: FrozenProtocol) -> list[str]:
    """The data sets on which a protocol judges answers. Timing a model on one says nothing of that."""
    cases = (
        case
        for case in specification.cases
        if compares_outputs(case) or (case.request and case.request.op.startswith("predictions.predict:"))
    )
    return list(dict.fromkeys(name for case in cases for name in data_sets_of(case)))


def _independence(specification: FrozenProtocol, results: Results, data: str) -> str:
    searches = {
        case.id
        for case in specification.cases
        if case.request and case.request.op == independence.NAME and case.request.args["data"] == data
    }
    said = [WORDS.text("searched", result=result) for result in results.results if result.case in searches]
    return " ".join(said) or WORDS.text("not_checked")


def _determinism(cases: Sequence[Case], results: Results) -> Iterator[str]:
    for case in cases:
        own = [result for result in results.results if result.case == case.id]
        if compares_outputs(case):
            yield WORDS.text("repeated", stated=case.criterion)
            yield from (WORDS.text("compared", result=result) for result in own)
        elif case.judge.startswith("noise-floor/") and not case.criterion["case"] and case.request:
            yield from (WORDS.text("noise_floor", processes=len(case.request.each), result=r) for r in own)


def _uses(name: str, history: DataHistory) -> Table:
    rows = [
        (use.model, f"{len(use.runs):,}", ", ".join(use.runs[-3:]), listed(use.people), use.first, use.last)
        for use in history.uses[-MOST_MODELS:]
    ]
    return WORDS.table("uses", rows, data=name, earlier=len(history.uses) - len(rows))


def _about(
    specification: FrozenProtocol, results: Results, data: str, history: DataHistory
) -> Iterator[Table]:
    stated = next((own for own in specification.workloads if own.data == data), None)
    cases = [case for case in specification.cases if data in data_sets_of(case)]
    digest = next(item.sha256 for item in specification.inputs if item.name == data)
    name, runs = PurePath(data).name, {run for use in history.uses for run in use.runs}
    values = (
        f"{name}\nSHA-256 {digest}",
        (stated and stated.data_source) or WORDS.text("not_stated"),
        (stated and stated.label_source) or WORDS.text("not_stated"),
        _independence(specification, results, data),
        WORDS.text("used", runs=len(runs), models=len(history.uses), dry_runs=history.dry_runs),
        " ".join(_determinism(cases, results)) or WORDS.text("not_repeated"),
    )
    rows = list(zip(WORDS.texts("rows"), values, strict=True))
    yield WORDS.table("about", rows, workload=stated and stated.name, data=name)
    yield _uses(name, history)


def sections(
    specification: FrozenProtocol, results: Results, histories: dict[str, DataHistory]
) -> list[Section]:
    """`histories` has one for each of `judged_data_sets`."""
    tables = [table for data, own in histories.items() for table in _about(specification, results, data, own)]
    stated = {own.data for own in specification.workloads if own.generative}
    generative = dict.fromkeys(
        case.test
        for case in specification.cases
        if case.request and (case.request.op.startswith(_GENERATIVE) or stated & set(case.request.inputs))
    )
    return [WORDS.section("section", tables, generative=list(generative))] if tables or generative else []
