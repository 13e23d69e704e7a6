"""The content of the documents that precede the tests."""

from collections import Counter
from collections.abc import Sequence

from validation.documents.content.views import FAMILIES
from validation.judging.carry_forward import by_test
from validation.ledger.policy import Policy
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.schema.protocol import FrozenProtocol
from validation.schema.system import Requirement, Risk, System, Target

_GAMP = {1: "infrastructure software", 3: "standard software", 4: "configured software", 5: "custom software"}
_RIGOUR: dict[Risk, str] = {
    "high": "Scripted tests that this tool measures or a person signs, with expected beside actual.",
    "medium": "Scripted tests. Their results may be imported from another runner or from the supplier.",
    "low": "Any recorded test, a manual one or the supplier's included.",
}


def rated(requirement: Requirement) -> str:
    return requirement.risk.capitalize() + (f" ({requirement.rating})" if requirement.rating else "")


def _category(system: System) -> str:
    return f"{system.gamp_category}: {_GAMP[system.gamp_category]}" if system.gamp_category else "Not stated"


def _verifying(requirement: Requirement, protocols: Sequence[FrozenProtocol]) -> dict[str, list[str]]:
    found = {
        p.id: [*dict.fromkeys(c.test for c in p.cases if requirement.id in c.verifies)] for p in protocols
    }
    return {name: tests for name, tests in found.items() if tests}


def _gaps(requirements: Sequence[Requirement], protocols: Sequence[FrozenProtocol]) -> list[str]:
    untested = [item.id for item in requirements if not _verifying(item, protocols)]
    return [f"No test verifies {', '.join(untested[:10])}{' and others' * (len(untested) > 10)}."] * bool(
        untested
    )


def plan(
    system: System,
    requirements: Sequence[Requirement],
    protocols: Sequence[FrozenProtocol],
    policy: Policy,
    titles: Sequence[str],
) -> DocumentContent:
    stages = [(FAMILIES[p.kind], f"{p.id} {p.title}", p.purpose, f"{len(by_test(p)):,}") for p in protocols]
    missing = [name.lower() for kind, name in FAMILIES.items() if all(p.kind != kind for p in protocols)]
    signatures = [
        (kind.capitalize(), ", then ".join(map(str, needs)))
        for kind, needs in sorted(policy.signatures.items())
    ]
    criteria = (
        "Each protocol is approved, with its expected results, before it is run. Every run is recorded.",
        (
            "A result that is missing, skipped or from the wrong device is no pass. A run that does not "
            "pass opens a deviation."
        ),
        "The system is released when every requirement has a result, every run has passed or is accepted "
        "with a deviation, no deviation is open, and QA has approved the summary.",
    )
    afterwards = (
        (
            "Each later change is assessed under the approved change control rules, and the affected "
            "tests are repeated."
        ),
        "Periodic reviews confirm the state, until a retirement ends it.",
    )
    return DocumentContent(
        title="Validation plan",
        lead="This document says what is to be qualified, how, by whom, and when it counts as done.",
        headline=f"Protocols planned: {len(protocols)}",
        detail=f"They verify {len(requirements)} requirements, on: {', '.join(system.targets)}.",
        facts=[("GxP risk", system.risk.capitalize()), ("GAMP category", _category(system))],
        points=_gaps(requirements, protocols) + [f"No {name} is planned." for name in missing],
        sections=[
            Section(
                "Scope",
                [
                    f"Intended use: {system.intended_use}",
                    (
                        "The plan covers the compute stack and the workloads that its protocols name. It "
                        "does not cover the process that uses their results."
                    ),
                ],
            ),
            Section("Stages", exhibits=[Table("", ("Stage", "Protocol", "Purpose", "Tests"), stages)]),
            Section("Acceptance", criteria),
            Section(
                "Responsibilities",
                ["Whoever wrote or executed a thing cannot approve it while another approver exists."],
                [Table("", ("Document", "Signatures"), signatures)],
            ),
            Section(
                "Deliverables",
                [", ".join([*titles, "each protocol and its report", "and the summary report."])],
            ),
            Section("After the release", afterwards),
        ],
    )


def _reached(target: Target, private: bool) -> str:
    ways = (
        [f"Through {target.launcher[0] if private else ' '.join(target.launcher)}"]
        if target.launcher
        else ["Locally"]
    )
    if target.slurm:
        partition = f" in the partition {target.slurm.partition}" * bool(target.slurm.partition)
        ways = [*ways[: bool(target.launcher)], f"As Slurm jobs{partition}"]
    elif target.hosts:
        ways = [f"Through ssh, on {len(target.hosts)} hosts"]
    if target.container:
        ways.append(f"in a {target.container.runtime} container")
    if target.python and not private:
        ways.append(f"with {target.python}")
    return ", ".join(ways)


def _targets(system: System) -> Table:
    """Variables are named without their values, which may be secrets."""
    private = bool(system.privacy and system.privacy.pseudonyms)
    rows = [
        (
            name,
            ", ".join(t.device),
            _reached(t, private),
            ", ".join([*t.modules, *t.env, *["a set-up script"] * bool(t.setup)]) or "The caller's",
        )
        for name, t in system.targets.items()
    ]
    return Table("", ("Target", "Devices", "Reached", "Environment"), rows)


def description(system: System, protocols: Sequence[FrozenProtocol]) -> DocumentContent:
    inputs = {item.name: item.on_target for protocol in protocols for item in protocol.inputs}
    files = [(name, "On the target" if there else "Sent for each run") for name, there in inputs.items()]
    flow = (
        (
            "The qualifying tool sends an agent to each target, which measures and is then gone. Nothing "
            "is installed there."
        ),
        "Observations are judged and recorded in the workspace. Models and data are recorded by hash only.",
        "Observations are kept in a store outside Git."
        if system.privacy
        else "Observations are kept in Git, with the records.",
    )
    return DocumentContent(
        title="System description",
        lead="This document says what the system is, what it is for, and where its boundary lies.",
        headline=system.name,
        detail=f"GxP risk: {system.risk}. Targets: {len(system.targets)}.",
        facts=[("GAMP category", _category(system)), ("Built by", ", ".join(system.built_by))],
        sections=[
            Section("Description", [system.description]),
            Section("Intended use", [system.intended_use]),
            Section("Targets", exhibits=[_targets(system)]),
            Section("Models, data and code", exhibits=[Table("", ("File", "Kept"), files)]),
            Section("Flow of data during qualification", flow),
        ],
    )


def user_requirements(system: System, requirements: Sequence[Requirement]) -> DocumentContent:
    risks = Counter(item.risk for item in requirements)
    rows = [(item.id, item.text, rated(item)) for item in requirements]
    return DocumentContent(
        title="User requirements",
        lead="This document says what the system must do, and under which conditions.",
        headline=f"Requirements: {len(requirements):,}",
        detail=", ".join(f"{risks[risk]} of {risk} risk" for risk in _RIGOUR) + ".",
        points=["The operating environment is not stated."] * (not system.environment),
        sections=[
            Section("Intended use", [system.intended_use]),
            Section("Operating environment", [system.environment or "Not stated."], [_targets(system)]),
            Section("Requirements", exhibits=[Table("", ("ID", "Requirement", "Risk"), rows)]),
        ],
    )


def risks(
    system: System, requirements: Sequence[Requirement], protocols: Sequence[FrozenProtocol]
) -> DocumentContent:
    from validation.judging.test_types import type_of

    rows, points = [], _gaps(requirements, protocols)
    for item in sorted(requirements, key=lambda item: list(_RIGOUR).index(item.risk)):
        cases = [case for protocol in protocols for case in protocol.cases if item.id in case.verifies]
        origins = {case.origin or getattr(type_of(case.judge), "origin", "measured") for case in cases}
        tests = "; ".join(f"{name}: {len(tests)}" for name, tests in _verifying(item, protocols).items())
        rows.append(
            (
                f"{item.id} {item.text}",
                item.hazard or "Not stated",
                rated(item),
                tests or "None",
                ", ".join(sorted(origins)),
            )
        )
        if item.risk == "high" and origins == {"imported"}:
            points.append(f"{item.id} is of high risk, and rests on imported results alone.")
    return DocumentContent(
        title="Risk assessment",
        lead=(
            "This document rates the system and each requirement, and sets the rigour of the testing by that."
        ),
        headline=f"GxP risk: {system.risk}",
        detail=f"GAMP category: {_category(system)}.",
        points=points + ["The GAMP category is not stated."] * (not system.gamp_category),
        sections=[
            Section(
                "Rigour by risk",
                exhibits=[
                    Table("", ("Risk", "Evidence needed"), [(k.capitalize(), v) for k, v in _RIGOUR.items()])
                ],
            ),
            Section(
                "Requirements by risk",
                ["The ratings are the author's."],
                [Table("", ("Requirement", "What could go wrong", "Risk", "Tests", "Results are"), rows)],
            ),
        ],
    )


def configuration(system: System, protocols: Sequence[FrozenProtocol]) -> DocumentContent:
    from validation.documents.content.fact_views import condition

    rows = [
        (
            case.title,
            case.expected + (f"\nWhere {condition(case.when)}" if case.when else ""),
            f"{protocol.id} {case.test}",
        )
        for protocol in protocols
        for case in protocol.cases
        if case.request is None
    ]
    inputs = {item.name: item.sha256 for protocol in protocols for item in protocol.inputs}
    return DocumentContent(
        title="Configuration specification",
        lead=(
            "This document says how the system is to be configured. The installation qualification "
            "checks that it is."
        ),
        headline=f"Specified items: {len(rows):,}",
        detail=f"Models, data and code fixed by hash: {len(inputs)}.",
        sections=[
            Section("Targets", exhibits=[_targets(system)]),
            Section(
                "Hardware and software",
                ["Whatever is not specified here is still recorded by each run, and under change control."],
                [Table("", ("Item", "Specified", "Checked by"), rows)],
            ),
            Section("Models, data and code", exhibits=[Table("", ("File", "SHA-256"), list(inputs.items()))]),
        ],
    )
