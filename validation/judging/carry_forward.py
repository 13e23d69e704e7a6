"""Runs that measure only some of a protocol's tests, and carry the others forward."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from validation.judging.planning import plan
from validation.portable.fact_names import unnamed
from validation.schema.facts import Facts
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.results import Results
from validation.schema.usage import GPU, SEEN, ProcessUsage, Usage, compact, together


def by_test(specification: FrozenProtocol) -> dict[str, list[Case]]:
    tests: dict[str, list[Case]] = {}
    for case in specification.cases:
        tests.setdefault(case.test, []).append(case)
    return tests


def only(specification: FrozenProtocol, tests: Collection[str]) -> FrozenProtocol:
    return specification.model_copy(
        update={"cases": tuple(c for c in specification.cases if c.test in tests)}
    )


def unchanged(old: FrozenProtocol, new: FrozenProtocol) -> set[str]:
    """The tests whose cases, inputs and known limitations are the same in both."""
    before, inputs = by_test(old), {item.name for item in new.inputs if item in old.inputs}
    relisted = {
        case
        for one, other in ((old, new), (new, old))
        for limitation in one.limitations
        if limitation not in other.limitations
        for case in limitation.cases
    }
    return {
        test
        for test, cases in by_test(new).items()
        if cases == before.get(test)
        and all(
            c.id not in relisted and inputs.issuperset(c.request.inputs if c.request else ()) for c in cases
        )
    }


def joined(
    specification: FrozenProtocol, measured: Results, earlier: Results, tests: Collection[str], label: str
) -> Results:
    """`measured`, with the earlier run's results for `tests`, in the protocol's order."""
    carried = [
        r.model_copy(update={"carried": r.carried or label}) for r in earlier.results if r.test in tests
    ]
    place = {test: number for number, test in enumerate(by_test(specification))}
    excluded = (case for case in earlier.not_applicable if case.test in tests)
    return Results(
        results=tuple(sorted((*measured.results, *carried), key=lambda result: place[result.test])),
        not_applicable=(*measured.not_applicable, *excluded),
    )


def usage_of(
    specification: FrozenProtocol,
    facts: Facts,
    devices: Sequence[str],
    used: Mapping[str, Sequence[ProcessUsage]],
) -> Usage:
    """`used` holds each step's processes. Tests that shared a process each get all that it used."""
    steps: dict[str, set[tuple[str, bool]]] = {test: set() for test in by_test(specification)}
    for planned in plan(specification, facts, devices):
        if planned.step and planned.case.request and not planned.case.request.local:
            steps[planned.case.test].add((planned.step, planned.device not in (None, "cpu")))
    processes = {step: used.get(step) or [ProcessUsage()] for own in steps.values() for step, _ in own}
    every = {id(process): process for own in processes.values() for process in own}
    names = {key: process.names for key, process in every.items()}
    written = sorted({unnamed(name) for process in every.values() for name in process.written})
    reads, tests = together((process.reads for process in every.values()), written), {}
    for test, own in steps.items():
        keys = {id(process) for step, _ in own for process in processes[step]}
        subjects = {GPU for _, on_gpu in own if on_gpu}.union(*(names[key] for key in keys))
        tests[test] = {name for name in subjects if name in reads or not name.startswith(SEEN)}

    def merged(*fields: str) -> dict[str, Any]:
        return {
            k: v for process in every.values() for field in fields for k, v in getattr(process, field).items()
        }

    return Usage(
        tests=compact(tests),
        modules=merged("modules"),
        watched=True,
        unseen=sorted({why for process in every.values() for why in process.unseen}),
        reads=reads,
        members=merged("members"),
        written=written,
        hints=merged("variables", "unwatched"),
        environment=merged("environment"),
    )


def with_carried(usage: Usage, earlier: Usage, carried: Collection[str]) -> Usage:
    """The tests that were not measured again keep what they used in the earlier run."""
    tests = {test: (earlier if test in carried else usage).of(test) for test in (*usage.tests, *carried)}
    kept = {name for test in carried for name in tests[test]}
    update = {
        "tests": compact(tests),
        "reads": {fact: state for fact, state in earlier.reads.items() if fact in kept} | usage.reads,
        "written": tuple(sorted({*earlier.written, *usage.written})),
        "unseen": tuple(sorted({*earlier.unseen, *usage.unseen})),
    }
    merged = ("modules", "members", "hints", "environment")
    return Usage(
        watched=True, **update, **{key: getattr(earlier, key) | getattr(usage, key) for key in merged}
    )
