"""The content of the documents that precede the tests."""

from collections import Counter
from collections.abc import Sequence

from validation.documents.content.wording import Rows, Wording
from validation.judging.carry_forward import by_test
from validation.ledger.policy import Policy
from validation.schema.content import DocumentContent
from validation.schema.protocol import FrozenProtocol
from validation.schema.system import Requirement, System, Target

WORDS = Wording("lifecycle")
_RISKS = ("high", "medium", "low")


def rated(requirement: Requirement) -> str:
    risk = requirement.risk.capitalize()
    return f"{risk} ({requirement.rating})" if requirement.rating else risk


def gamp_category(system: System) -> str:
    return WORDS.text("category", category=system.gamp_category)


def _verifying_tests(requirement: Requirement, protocols: Sequence[FrozenProtocol]) -> dict[str, set[str]]:
    """By protocol."""
    tests: dict[str, set[str]] = {}
    for protocol in protocols:
        for case in protocol.cases:
            if requirement.id in case.verifies:
                tests.setdefault(protocol.id, set()).add(case.test)
    return tests


def _untested(requirements: Sequence[Requirement], protocols: Sequence[FrozenProtocol]) -> list[str]:
    untested = [item.id for item in requirements if not _verifying_tests(item, protocols)]
    return WORDS.texts("untested", untested=untested)


def plan(
    system: System,
    requirements: Sequence[Requirement],
    protocols: Sequence[FrozenProtocol],
    policy: Policy,
    deliverables: Sequence[str],
) -> DocumentContent:
    families = WORDS.entry("families")
    stages = [(families[p.kind], f"{p.id} {p.title}", p.purpose, f"{len(by_test(p)):,}") for p in protocols]
    planned = {protocol.kind for protocol in protocols}
    points = _untested(requirements, protocols)
    points += [WORDS.text("missing_stage", family=families[kind]) for kind in families if kind not in planned]
    signatures = [
        (kind.capitalize(), WORDS.text("signatures", needs=needs))
        for kind, needs in sorted(policy.signatures.items())
    ]
    sections = [
        WORDS.section("scope", system=system),
        WORDS.table_section("stages", stages),
        WORDS.section("acceptance"),
        WORDS.table_section("responsibilities", signatures),
        WORDS.section("deliverables", titles=[WORDS.entry("deliverable")[name] for name in deliverables]),
        WORDS.section("after_release"),
    ]
    return WORDS.document(
        "plan",
        sections,
        points=points,
        system=system,
        protocols=protocols,
        requirements=requirements,
        category=gamp_category(system),
    )


def _reached(target: Target, private: bool) -> str:
    ways = []
    if target.launcher:
        command = target.launcher[0] if private else " ".join(target.launcher)
        ways.append(WORDS.text("reached.launcher", command=command))
    if target.slurm:
        ways.append(WORDS.text("reached.slurm", partition=target.slurm.partition))
    elif target.hosts:
        ways = [WORDS.text("reached.hosts", hosts=len(target.hosts))]
    elif not target.launcher:
        ways.append(WORDS.text("reached.locally"))
    if target.container:
        ways.append(WORDS.text("reached.container", runtime=target.container.runtime))
    if target.python and not private:
        ways.append(WORDS.text("reached.python", python=target.python))
    return ", ".join(ways)


def target_rows(system: System) -> Rows:
    """Variables are named without their values, which may be secrets."""
    private = bool(system.privacy and system.privacy.pseudonyms)
    return [
        (
            name,
            ", ".join(target.device),
            _reached(target, private),
            WORDS.text("variables", names=[*target.modules, *target.env], setup=target.setup),
        )
        for name, target in system.targets.items()
    ]


def file_rows(protocols: Sequence[FrozenProtocol]) -> Rows:
    inputs = {item.name: item.on_target for protocol in protocols for item in protocol.inputs}
    return [(name, WORDS.text("kept", on_target=on_target)) for name, on_target in inputs.items()]


def description(system: System, protocols: Sequence[FrozenProtocol]) -> DocumentContent:
    sections = [
        WORDS.section("described", system=system),
        WORDS.section("intended_use", system=system),
        WORDS.table_section("targets", target_rows(system)),
        WORDS.table_section("files", file_rows(protocols)),
        WORDS.section("data_flow", system=system),
    ]
    return WORDS.document("description", sections, system=system, category=gamp_category(system))


def requirement_rows(requirements: Sequence[Requirement]) -> Rows:
    return [(item.id, item.text, rated(item)) for item in requirements]


def user_requirements(system: System, requirements: Sequence[Requirement]) -> DocumentContent:
    sections = [
        WORDS.section("intended_use", system=system),
        WORDS.section("environment", [WORDS.table("targets", target_rows(system))], system=system),
        WORDS.table_section("requirement_list", requirement_rows(requirements)),
    ]
    counts = Counter(item.risk for item in requirements)
    return WORDS.document("requirements", sections, system=system, risks=counts)


def _origins(requirement: Requirement, protocols: Sequence[FrozenProtocol]) -> set[str]:
    """Where its tests' results come from: measured, imported and so on."""
    from validation.judging.test_types import type_of

    cases = (case for protocol in protocols for case in protocol.cases if requirement.id in case.verifies)
    return {case.origin or getattr(type_of(case.judge), "origin", "measured") for case in cases}


def by_risk(requirements: Sequence[Requirement]) -> list[Requirement]:
    return sorted(requirements, key=lambda item: _RISKS.index(item.risk))


def risk_cells(requirement: Requirement, protocols: Sequence[FrozenProtocol]) -> tuple[str, str, str, str]:
    tests = "; ".join(f"{name}: {len(own)}" for name, own in _verifying_tests(requirement, protocols).items())
    return (
        requirement.hazard or WORDS.text("not_stated"),
        rated(requirement),
        tests or WORDS.text("no_tests"),
        ", ".join(sorted(_origins(requirement, protocols))),
    )


def rigour_rows() -> Rows:
    return [(risk.capitalize(), needed) for risk, needed in WORDS.entry("evidence_needed").items()]


def risks(
    system: System, requirements: Sequence[Requirement], protocols: Sequence[FrozenProtocol]
) -> DocumentContent:
    rows, points = [], _untested(requirements, protocols)
    for item in by_risk(requirements):
        rows.append((f"{item.id} {item.text}", *risk_cells(item, protocols)))
        if item.risk == "high" and _origins(item, protocols) == {"imported"}:
            points.append(WORDS.text("imported_only", requirement=item.id))
    sections = [WORDS.table_section("rigour", rigour_rows()), WORDS.table_section("by_risk", rows)]
    return WORDS.document("risks", sections, points=points, system=system, category=gamp_category(system))


def configuration(system: System, protocols: Sequence[FrozenProtocol]) -> DocumentContent:
    from validation.documents.content.fact_views import condition

    rows = [
        (
            case.title,
            WORDS.text("specified_value", expected=case.expected, condition=condition(case.when)),
            f"{protocol.id} {case.test}",
        )
        for protocol in protocols
        for case in protocol.cases
        if case.request is None
    ]
    inputs = {item.name: item.sha256 for protocol in protocols for item in protocol.inputs}
    sections = [
        WORDS.table_section("targets", target_rows(system)),
        WORDS.table_section("specified", rows),
        WORDS.table_section("hashes", list(inputs.items())),
    ]
    return WORDS.document("configuration", sections, specified=len(rows), inputs=len(inputs))
