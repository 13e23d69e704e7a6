"""The one validation plan, whose sections are all the documents that precede the protocols."""

from collections.abc import Sequence
from dataclasses import replace

from validation.documents.content import change_control, lifecycle, regulations
from validation.documents.content.wording import Wording
from validation.ledger.policy import Policy
from validation.schema.change_rules import ChangeRules
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Exhibit
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.system import Requirement, System

WORDS = Wording("plan")
_SHARED = Wording("lifecycle")


def combined(
    system: System,
    requirements: Sequence[Requirement],
    protocols: Sequence[FrozenProtocol],
    policy: Policy,
    rules: ChangeRules | None,
) -> DocumentContent:
    plan = lifecycle.plan(system, requirements, protocols, policy, deliverables=())
    scope, stages, acceptance, responsibilities, _, after_release = plan.sections
    sections = [
        scope,
        _description(system),
        WORDS.table_section("requirements", lifecycle.requirement_rows(requirements), system=system),
        _risks(system, requirements, protocols),
        _configuration(protocols),
        stages,
        acceptance,
        responsibilities,
        WORDS.section("deliverables"),
        after_release,
    ]
    if rules:
        sections.append(_as_section(WORDS.text("rules.title"), change_control.rules(rules)))
    sections.append(_cross_reference())
    points = [
        *plan.points,
        *lifecycle.user_requirements(system, requirements).points,
        *lifecycle.risks(system, requirements, protocols).points,
    ]
    return replace(
        plan,
        lead=WORDS.text("lead", with_rules=rules is not None),
        sections=sections,
        facts=list(dict([*plan.facts, *lifecycle.description(system, protocols).facts]).items()),
        points=list(dict.fromkeys(points)),
    )


def _description(system: System) -> Section:
    section = WORDS.table_section("description", lifecycle.target_rows(system))
    return replace(section, text=[system.description, *_SHARED.section("data_flow", system=system).text])


def _risks(
    system: System, requirements: Sequence[Requirement], protocols: Sequence[FrozenProtocol]
) -> Section:
    rows = [(item.id, *lifecycle.risk_cells(item, protocols)) for item in lifecycle.by_risk(requirements)]
    tables = [WORDS.table("risks", rows), WORDS.table("rigour", lifecycle.rigour_rows())]
    return WORDS.section("risks", tables, system=system)


def _items(cases: Sequence[Case]) -> str:
    titles, packages = [], []
    for case in cases:
        family, _, name = case.criterion.get("fact", "").partition(".")
        if family == "package":
            packages.append(name)
        else:
            titles.append(case.title or case.id)
    return "; ".join(titles + WORDS.texts("packages", names=packages))


def _configuration(protocols: Sequence[FrozenProtocol]) -> Section:
    """It names no value and no hash, so that a moved pin or a new model leaves the plan as it is."""
    checked: dict[tuple[str, str], list[Case]] = {}
    files: dict[tuple[str, bool], list[str]] = {}
    for protocol in protocols:
        for case in protocol.cases:
            if case.request is None:
                checked.setdefault((", ".join(case.verifies), protocol.id), []).append(case)
        for item in protocol.inputs:
            files.setdefault((item.name, item.on_target), []).append(protocol.id)
    specified = [(verifies, _items(cases), protocol) for (verifies, protocol), cases in checked.items()]
    tables = [WORDS.table("specified", specified)]
    if files:
        rows = [
            (name.removeprefix("../"), _SHARED.text("kept", on_target=on_target), ", ".join(frozen_by))
            for (name, on_target), frozen_by in files.items()
        ]
        tables.append(WORDS.table("files", rows))
    return WORDS.section("configuration", tables)


def _cross_reference() -> Section:
    content = regulations.cross_reference()
    section = _as_section(WORDS.text("regulations.title"), content, notes=True)
    return replace(section, text=[f"{content.headline}. {content.detail}", *content.points])


def _as_section(title: str, content: DocumentContent, *, notes: bool = False) -> Section:
    """Its sections' titles become captions. With `notes`, their text goes into those."""
    text, exhibits = [content.lead], list[Exhibit]()
    for section in content.sections:
        caption = section.title
        if notes and section.text:
            caption = f"{caption}. {' '.join(section.text)}"
        else:
            text += section.text
        exhibits += [replace(exhibit, caption=exhibit.caption or caption) for exhibit in section.exhibits]
    return Section(title, text, exhibits)
