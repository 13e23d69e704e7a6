"""Reads a protocol file, and freezes it into a specification."""

import functools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from validation.iq.evaluation import check_condition
from validation.iq.probes import Probes
from validation.judging.test_types import BY_PHASE, REGRESSION, TEST_TYPES
from validation.readers import defaults
from validation.readers.inputs import frozen_input
from validation.readers.yamlfile import Place, read_yaml
from validation.regression.leaks import independence
from validation.schema.base import Identifier, Model, Text, digest_of
from validation.schema.errors import InputError, suggest
from validation.schema.fields import OneOrMore
from validation.schema.inputs import DataSet, FileRef, Input
from validation.schema.protocol import (
    Case,
    Condition,
    FrozenProtocol,
    KnownLimitation,
    OutlierRule,
    Phase,
    Test,
    TestType,
)
from validation.schema.shipped import shipped
from validation.schema.system import Requirement, System, Target
from validation.schema.workload import Workload
from validation.suite.schemas import schema_of
from validation.target.ranks import is_spread
from validation.target.session import Session

MAX_CASES = 100_000


class Header(Model):
    id: Identifier
    kind: Annotated[Phase, BeforeValidator(lambda value: str(value).lower())]
    title: Text
    purpose: str = ""
    reviewer: Text | None = None  # who decides inconclusive results
    targets: Annotated[tuple[Identifier, ...], OneOrMore] = ()
    device: Literal["cpu"] | None = None  # leaves out the cases that only a GPU can run
    across_nodes: bool = False
    outliers: OutlierRule | None = None
    probes: Probes = Field(default_factory=Probes)
    known_limitations: tuple[KnownLimitation, ...] = ()
    tests: Annotated[tuple[dict[str, Any], ...], Field(min_length=1)]


def _library() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("protocols").glob("*.yaml"))}


def in_library(name: str) -> bool:
    return name in _library() and not Path(name).is_file()


def locate(name: str) -> Path:
    """A protocol file, or one of the library's by its name."""
    if not in_library(name) and not Path(name).exists():
        raise InputError(f"There is no protocol {name}. Name a file, or one of: {', '.join(_library())}.")
    return _library()[name] if in_library(name) else Path(name)


class Protocol:
    """A protocol file. Its header and tests are checked at once; cases are expanded on demand."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = read_yaml(path)
        self._header = self._file.parse(Header)
        self.id, self.kind, self.targets = self._header.id, self._header.kind, self._header.targets
        self.across_nodes = self._header.across_nodes
        self.workloads: dict[str, Workload] = {}  # those that its tests name, with paths from its folder
        self._tests = [self._test(number) for number in range(len(self._header.tests))]
        seen: set[str] = set()
        for number, (_, test) in enumerate(self._tests):
            if test.id in seen:
                raise self._file.error(("tests", number, "id"), f"{test.id} is used twice. Rename one test.")
            seen.add(test.id)

    def _test(self, number: int) -> tuple[TestType, Test]:
        written = self._header.tests[number]
        name = str(written.get("type") or BY_PHASE[self.kind][0].name)
        if name not in TEST_TYPES:
            remedy = suggest(name, TEST_TYPES) or f"Use one of: {', '.join(TEST_TYPES)}."
            raise self._file.error(("tests", number, "type"), f"unknown type '{name}'. {remedy}")
        test = self._file.parse(schema_of(TEST_TYPES[name]), "tests", number)
        self._check(test.when, ("tests", number, "when"))
        try:
            test = test.with_workloads(self._workload)
        except ValueError as cause:
            raise self._file.error(("tests", number, "workload"), f"{test.id}: {cause}") from cause
        return TEST_TYPES[name], test

    def _workload(self, name: str) -> Workload:
        folder = self.path.parent.absolute()
        root = next((path for path in (folder, *folder.parents) if (path / "system.yaml").is_file()), None)
        if root is None:
            raise ValueError(f"no system.yaml names the workload {name}. Keep the protocol in its workspace.")
        if name not in self.workloads:
            known = read_yaml(root / "system.yaml").parse(System).workloads
            if name not in known:
                remedy = suggest(name, known) or "Add it under `workloads`."
                raise ValueError(f"system.yaml has no workload {name}. {remedy}")
            up = os.path.relpath(root, folder)
            self.workloads[name] = known[name].moved(
                lambda path: path if path.startswith(("/", "~")) else Path(up, path).as_posix()
            )
        return self.workloads[name]

    @property
    def tests(self) -> list[Test]:
        return [test for _, test in self._tests]

    def check_target(self, name: str, target: Target) -> None:
        if self._header.device and set(target.device) != {self._header.device}:
            raise self._file.error(
                ("device",),
                f"it was drafted for a CPU, and would test too little of {name}'s GPUs. Replace it with what "
                "`qualify init` drafts for that target, or name the others in `targets`.",
            )

    def _check(self, condition: Condition, place: Place) -> None:
        try:
            check_condition(condition)
        except ValueError as cause:
            raise self._file.error(place, str(cause)) from cause

    def path_of(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    def paths(self, inputs: Sequence[Input]) -> dict[str, Path]:
        return {item.name: self.path_of(item.name) for item in inputs if not item.on_target}

    def session(self, target: Target, inputs: Sequence[Input]) -> Session:
        return Session(target, inputs, self.paths(inputs), self.path.parent)

    def traced(self, requirements: Sequence[Requirement]) -> tuple[Requirement, ...]:
        """The requirements that the tests verify. Approval wants every test to verify one."""
        known = {requirement.id for requirement in requirements}
        for number, (_, test) in enumerate(self._tests):
            place = ("tests", number, "verifies")
            if not test.verifies:
                raise self._file.error(place, f"{test.id} verifies no requirement. Add `verifies: [ID]`.")
            if unknown := sorted(set(test.verifies) - known):
                raise self._file.error(
                    place, f"{unknown[0]} is not among the requirements. Add or correct it."
                )
        if not self._header.reviewer and any(kind in REGRESSION for kind, _ in self._tests):
            message = "a statistical test can be borderline. Name who decides that: add `reviewer: NAME`."
            raise self._file.error((), message)
        verified = {name for _, test in self._tests for name in test.verifies}
        return tuple(requirement for requirement in requirements if requirement.id in verified)

    def source(self, requirements: Sequence[Requirement], inputs: Sequence[Input]) -> str:
        """Comments, layout and line endings are no part of what is approved."""
        named = {
            name: own.model_dump(mode="json", exclude_defaults=True) for name, own in self.workloads.items()
        }
        return digest_of([self._file.data, list(requirements), list(inputs), *filter(None, [named])])

    def input(self, ref: FileRef | DataSet) -> Input:
        return frozen_input(ref, self.path_of)

    def _probes(self) -> dict[str, Any]:
        stated = self._header.probes.model_dump(mode="json", exclude_defaults=True)
        for number, (_, test) in enumerate(self._tests):
            wanted = Probes.model_validate({"site": test.site_facts()}).model_dump(
                mode="json", exclude_defaults=True
            )
            for name, probe in wanted.get("site", {}).items():
                if stated.setdefault("site", {}).setdefault(name, probe) != probe:
                    raise self._file.error(("tests", number), f"site.{name} is read in two ways. Rename one.")
        return stated

    def _methods(self) -> dict[str, str]:
        sentences: dict[str, list[str]] = {}
        for kind, test in self._tests:
            sentences.setdefault(kind.label, [kind.method]).extend(test.method_details())
        return {label: " ".join(dict.fromkeys(own)) for label, own in sentences.items()}

    def freeze(self, requirements: Sequence[Requirement] = ()) -> FrozenProtocol:
        inputs: dict[str, Input] = {}

        @functools.cache
        def freeze(ref: FileRef | DataSet) -> str:
            frozen = self.input(ref)
            if inputs.setdefault(frozen.name, frozen) != frozen:
                raise ValueError(f"{frozen.name} is named twice with different hashes. Keep one.")
            return frozen.name

        cases: dict[str, Case] = {}
        for number, (kind, test) in enumerate(self._tests):
            try:
                for check in test.with_files(self.path_of).checks(freeze):
                    if self._header.device and needs_gpu(_both(test.when, check.when or {})):
                        continue
                    case = Case(
                        id=f"{test.id}/{check.name}" if check.name else test.id,
                        test=test.id,
                        title=check.title or test.title,
                        verifies=test.verifies,
                        judge=kind.label,
                        request=check.request,
                        criterion=check.criterion,
                        expected=check.expected,
                        when=_both(test.when, check.when or {}),
                        origin=check.origin,
                        depends_on=test.depends_on,
                    )
                    if cases.setdefault(case.id, case) is not case:
                        raise ValueError(f"case {case.id} occurs twice. Remove the repeated value.")
                    if len(cases) > MAX_CASES:
                        raise ValueError(f"the protocol has more than {MAX_CASES:,} cases. Split it.")
                if not cases or next(reversed(cases.values())).test != test.id:
                    raise ValueError("the test has no case. Widen or remove it.")
            except ValueError as cause:
                raise self._file.error(("tests", number), f"{test.id}: {cause}") from cause
        for number, limitation in enumerate(self._header.known_limitations):
            if unknown := [name for name in limitation.cases if name not in cases]:
                message = f"there is no case {unknown[0]}. Copy its id from the failed result."
                raise self._file.error(("known_limitations", number, "cases"), message)
            self._check(limitation.versions, ("known_limitations", number, "versions"))
        self._check_reach(cases.values())
        self._check_leaks(cases.values())
        of_production = {test.id for kind, test in self._tests if kind.in_production}
        if len(of_production) == len(self._tests):
            raise self._file.error(
                ("tests",), "no run could pass it. Move this test to the workload's protocol."
            )
        return FrozenProtocol(
            id=self.id,
            kind=self.kind,
            title=self._header.title,
            purpose=self._header.purpose,
            reviewer=self._header.reviewer,
            targets=self.targets,
            source=self.source(requirements, list(inputs.values())),
            requirements=tuple(requirements),
            inputs=tuple(inputs.values()),
            probes=self._probes(),
            methods=self._methods(),
            limitations=self._header.known_limitations,
            cases=tuple(case for case in cases.values() if case.test not in of_production),
            production=tuple(case for case in cases.values() if case.test in of_production),
            across_nodes=self.across_nodes,
            outliers=self._header.outliers,
            defaults=defaults.unedited_limits(self.path, self._file.data, self.workloads),
            workloads=tuple(workload.statement(name) for name, workload in self.workloads.items()),
        )

    def _check_leaks(self, cases: Iterable[Case]) -> None:
        """Leaked samples are left out of every rate. How many may be is for the approver to decide."""
        requests = {case.test: case.request for case in cases if case.request}
        limited = {request.args["data"] for request in requests.values() if request.op == independence.NAME}
        for number, (_, test) in enumerate(self._tests):
            for run in requests[test.id].each if test.id in requests else ():
                if run.get("leave_out") and run["data"] not in limited:
                    message = (
                        f"{test.id}: {len(run['leave_out']):,} of its samples are also in the training data. "
                        "Add a test of `type: independence`, which names them and limits their share."
                    )
                    raise self._file.error(("tests", number), message)

    def _check_reach(self, cases: Iterable[Case]) -> None:
        """A run across nodes counts for each of them, so it must use them all, and test nothing else."""
        every, verified, everywhere = False, set[str](), set[str]()
        for case in cases:
            spread = case.request.each if case.request and is_spread(case.request) else ()
            nodes = {launch["shape"][0] for launch in spread}
            verified |= set(case.verifies)
            if 0 in nodes and not case.when:
                every, everywhere = True, everywhere | set(case.verifies)
            if self.across_nodes and not nodes:
                message = f"{case.test} tests one node. Move it to a protocol without `across_nodes`."
                raise self._file.error(("across_nodes",), message)
            if not self.across_nodes and nodes - {1}:
                message = f"{case.test} needs several nodes. Put it in a protocol with `across_nodes: true`."
                raise self._file.error(("tests",), message)
        if self.across_nodes and every and (partly := sorted(verified - everywhere)):
            message = f"{partly[0]} is tested on only some nodes. Add a shape such as allx1 to a test of it."
            raise self._file.error(("across_nodes",), message)
        if self.across_nodes and not (every and self.targets and not self._header.outliers):
            raise self._file.error(
                ("across_nodes",),
                (
                    "this needs `targets`, a test without `when` on all nodes "
                    "(such as allx1), and no `outliers`."
                ),
            )


def needs_gpu(condition: Condition) -> bool:
    wanted = condition.get("device.type")
    options = condition.get("either")
    only = wanted == "cuda" or (isinstance(wanted, dict) and "cuda" in wanted.get("all_of", ()))
    return only or bool(options and all(map(needs_gpu, options)))


def _both(first: Condition, second: Condition) -> Condition:
    """Where both name a fact, both expectations must hold."""
    shared = {name: {"all_of": [first[name], second[name]]} for name in first if name in second}
    return first | second | shared
