"""Traces requirements to results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validation.schema.results import Result, Results, Verdict, conclude
from validation.schema.system import Requirement


@dataclass(frozen=True)
class Coverage:
    requirement: Requirement
    results: Mapping[tuple[str, str], Sequence[Result]]  # by protocol and test; empty for a gap

    @property
    def verdict(self) -> Verdict:
        return Results(results=tuple(r for results in self.results.values() for r in results)).verdict


def trace(requirements: Sequence[Requirement], runs: Mapping[str, Results]) -> list[Coverage]:
    """`runs` holds each protocol's results, by the protocol's id."""
    by_requirement: dict[str, dict[tuple[str, str], list[Result]]] = {item.id: {} for item in requirements}
    for protocol, results in runs.items():
        for result in results.results:
            for name in by_requirement.keys() & result.verifies:
                by_requirement[name].setdefault((protocol, result.test), []).append(result)
    return [Coverage(item, by_requirement[item.id]) for item in requirements]


def overall(requirements: Sequence[Requirement], runs: Mapping[str, Results]) -> Verdict:
    """A pass needs every run to pass and every requirement to have a passing test."""
    return conclude(
        [*(run.verdict for run in runs.values()), *(c.verdict for c in trace(requirements, runs))]
    )
