"""What summaries and deviation reports say about the user's workloads."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePath

from validation.judging.test_types import compares_outputs
from validation.oq.models import outputs
from validation.oq.models.common import listed
from validation.schema.content import Section
from validation.schema.exhibits import Table
from validation.schema.protocol import Case, FrozenProtocol, Request
from validation.schema.results import Comparison, Result, Verdict
from validation.suite.rehearsal import models_in, services_in

MOST_FILES = 12


def _comparing(specifications: Iterable[FrozenProtocol]) -> Iterator[tuple[FrozenProtocol, Case]]:
    return ((each, case) for each in specifications for case in each.cases if compares_outputs(case))


def replacements(specification: FrozenProtocol) -> list[str]:
    stated = (case.criterion for _, case in _comparing([specification]))
    return [
        f"{own['workload']} gets a new reference. {outputs.replacement(own)}"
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
                (
                    f"The reference of {name} is new since {label}. "
                    f"{specification.id} sets it beside the one before."
                )
                if replaces
                else (
                    f"The reference of {name} was recorded after {label}, "
                    "so it cannot show whether outputs moved since."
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
    said = f"No test compares every output of the model in {listed(tests, 5)} with a reference"
    return [f"{said}, so a change in its answers may go unnoticed."] * bool(tests)


def systems(specifications: Iterable[FrozenProtocol], results: Iterable[Result]) -> list[Section]:
    """Which model, by hash, on which data and libraries."""
    libraries = {result.outputs.workload: result.outputs.libraries for result in results if result.outputs}
    tables = []
    for specification, case in _comparing(specifications):
        hashes, stated = {item.name: item.sha256 for item in specification.inputs}, case.criterion
        files = [("Model", name) for name in stated["files"]["model"]]
        more = f"{len(files) - MOST_FILES:,} more files are in {specification.id}." * (
            len(files) > MOST_FILES
        )
        files = [*files[:MOST_FILES], *(("Data", name) for name in stated["files"]["data"])]
        files.append(("Reference", stated["files"]["reference"]))
        rows = [("Runs as", stated["model"][0].upper() + stated["model"][1:])]
        rows += [("Main libraries", ", ".join(libraries.get(stated["workload"], ())) or "None were seen")]
        rows += [(role, f"{name.removeprefix('../')}\nSHA-256 {hashes[name]}") for role, name in files]
        tables.append(Table(stated["workload"], (), rows, more))
    return [Section("The workloads", exhibits=tables)] if tables else []


def sentences(results: Iterable[Result]) -> list[str]:
    """For a first page."""
    found = []
    for result in results:
        if result.outputs:
            device = f" On {result.device}." if result.id != result.case else ""
            count = len(result.outputs.warnings)
            warned = (
                f" It raised {count} warning{'s' * (count > 1)}: {result.outputs.warnings[0]}"
                if count
                else ""
            )
            found += [f"{result.outputs.sentence}{device}{warned}", *filter(None, [result.outputs.first])]
    return found


def across_nodes(results: Iterable[Result]) -> list[str]:
    """Those that changed first."""
    ordered = sorted(results, key=lambda result: result.verdict == Verdict.PASS)
    counts = Counter(said for result in ordered for said in sentences([result]))
    return [f"On {count:,} node{'s' * (count > 1)}, {said}" for said, count in list(counts.items())[:6]]


def changed_classes(comparisons: Sequence[Comparison]) -> Iterator[Table]:
    for found in comparisons:
        if found.classes:
            rows = [(before, after or "none", f"{count:,}") for before, after, count in found.classes]
            yield Table(
                f"Outputs of {found.workload} that changed", ("Class before", "Class after", "Outputs"), rows
            )
        if found.warnings:
            yield Table(
                f"Warnings that {found.workload} raised", ("Warning",), [[text] for text in found.warnings]
            )
