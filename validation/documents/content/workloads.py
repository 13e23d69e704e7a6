"""What summaries and deviation reports say about the user's workloads."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePath

from validation.documents.content.wording import Wording
from validation.judging.test_types import compares_outputs
from validation.oq.models import outputs
from validation.oq.models.common import listed
from validation.schema.content import Section
from validation.schema.exhibits import Table
from validation.schema.protocol import Case, FrozenProtocol, Request
from validation.schema.results import Comparison, Result, Verdict
from validation.suite.rehearsal import models_in, services_in

WORDS = Wording("workloads")
MOST_FILES = 12


def _comparing(specifications: Iterable[FrozenProtocol]) -> Iterator[tuple[FrozenProtocol, Case]]:
    return ((each, case) for each in specifications for case in each.cases if compares_outputs(case))


def compared_tests(specifications: Iterable[FrozenProtocol]) -> set[tuple[str, str]]:
    """By protocol and test."""
    return {(specification.id, case.test) for specification, case in _comparing(specifications)}


def replacements(specification: FrozenProtocol) -> list[str]:
    stated = (case.criterion for _, case in _comparing([specification]))
    return [
        WORDS.text("replaced", workload=own["workload"], comparison=outputs.replacement(own))
        for own in stated
        if own["replaces"]
    ]


def references_in(specifications: Iterable[FrozenProtocol]) -> set[str]:
    """By hash."""
    return {
        item.sha256
        for specification, case in _comparing(specifications)
        for item in specification.inputs
        if item.name == case.criterion["files"]["reference"]
    }


def new_references(
    specifications: Iterable[FrozenProtocol], released: Collection[str], label: str
) -> list[str]:
    """A pass against a reference that the last release did not have says nothing of the time before."""
    points = []
    for specification, case in _comparing(specifications):
        if not references_in([specification.model_copy(update={"cases": (case,)})]) <= set(released):
            name, replaces = case.criterion["workload"], case.criterion["replaces"]
            points.append(
                WORDS.text(
                    "new_reference",
                    workload=name,
                    replaces=replaces,
                    release=label,
                    protocol=specification.id,
                )
            )
    return points


def uncompared(specifications: Sequence[FrozenProtocol]) -> list[str]:
    """A point for the first page, if tests run a user's model whose outputs nothing compares."""

    def files(request: Request) -> tuple[str, ...]:
        return tuple(service["url"] for service in services_in(request)) or request.inputs[:1]

    requests = (case.request for _, case in _comparing(specifications))
    compared = {PurePath(name).name for own in requests if own for name in (*files(own), *own.inputs)}
    tests = dict.fromkeys(
        case.test
        for each in specifications
        for case in each.cases
        if (own := case.request) and not own.op.startswith(("models.language:", "performance.generation:"))
        if own.args.get("pipeline") or services_in(own) or any("builtin" not in m for m in models_in(own))
        if compared.isdisjoint(PurePath(name).name for name in files(own))
    )
    return [WORDS.text("uncompared", tests=listed(tests, 5))] if tests else []


def systems(specifications: Iterable[FrozenProtocol], results: Iterable[Result]) -> list[Section]:
    """Which model, by hash, on which data and libraries."""
    libraries = {result.outputs.workload: result.outputs.libraries for result in results if result.outputs}
    tables = []
    for specification, case in _comparing(specifications):
        hashes, stated = {item.name: item.sha256 for item in specification.inputs}, case.criterion
        model = stated["files"]["model"]
        files = [("model", name) for name in model[:MOST_FILES]]
        files += [("data", name) for name in stated["files"]["data"]]
        files.append(("reference", stated["files"]["reference"]))
        rows = [
            WORDS.texts("runs_as", model=stated["model"]),
            WORDS.texts("libraries", libraries=libraries.get(stated["workload"], ())),
        ]
        roles = WORDS.entry("roles")
        rows += [[roles[role], f"{name.removeprefix('../')}\nSHA-256 {hashes[name]}"] for role, name in files]
        more = len(model) - MOST_FILES
        tables.append(
            WORDS.table("workload", rows, name=stated["workload"], more=more, protocol=specification.id)
        )
    return [WORDS.section("workloads", tables)] if tables else []


def sentences(results: Iterable[Result]) -> list[str]:
    """For a first page."""
    said = []
    for result in results:
        if comparison := result.outputs:
            parts = [comparison.sentence]
            if result.id != result.case:
                parts.append(WORDS.text("on_device", device=result.device))
            if comparison.cause:
                parts.append(comparison.cause)
            if comparison.warnings:
                parts.append(WORDS.text("warned", warnings=comparison.warnings))
            said.append(" ".join(parts))
            if comparison.first:
                said.append(comparison.first)
    return said


def across_nodes(results: Iterable[Result]) -> list[str]:
    """Those that changed first."""
    ordered = sorted(results, key=lambda result: result.verdict == Verdict.PASS)
    counts = Counter(said for result in ordered for said in sentences([result]))
    return [WORDS.text("on_nodes", nodes=count, sentence=said) for said, count in list(counts.items())[:6]]


def changed_classes(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    for comparison in comparisons:
        if comparison.classes:
            rows = [
                (before, after or WORDS.text("no_class"), f"{count:,}")
                for before, after, count in comparison.classes
            ]
            yield WORDS.table("changed_classes", rows, workload=comparison.workload)
        if comparison.warnings:
            warnings = [[text] for text in comparison.warnings]
            yield WORDS.table("warnings", warnings, workload=comparison.workload)
