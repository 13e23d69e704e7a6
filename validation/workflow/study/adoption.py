"""Starts the winner's qualification: a workspace with the requirements and tests that it won on."""

import copy
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validation.ledger.documents.award import outdated
from validation.ledger.state import Document
from validation.pq.limits import PerformanceLimits
from validation.pq.metrics import METRICS
from validation.pq.types.timed import TimedTest
from validation.readers.yaml_editor import YamlEditor, mappings_in
from validation.readers.yamlfile import dumped, read_yaml
from validation.schema.errors import InputError, RefusedError, WaitingError
from validation.schema.protocol import FrozenProtocol
from validation.schema.system import Requirement, Target
from validation.selection import wording
from validation.selection.award import ThresholdResult
from validation.selection.metrics import EFFICIENCY, OVERALL, POWER, TOTAL_COST, UNIT_COST, meaning, split
from validation.selection.pins import pin_of
from validation.selection.study import Candidate, PinnedTest, Study
from validation.suite.protocol_file import Protocol
from validation.workflow.setup import new_workspace
from validation.workflow.study.award_report import recorded
from validation.workflow.study.registration import protocol_of
from validation.workflow.workspace import Workspace

_COMMENT = "Carried on from {}. Check it against what production needs, before signing."
_ENERGY = {"throughput_per_s": "energy_j_per_sample", "tokens_per_s": "energy_j_per_token"}


@dataclass(frozen=True)
class Winner:
    award: Document
    label: str
    study: Study
    candidate: Candidate
    pins: dict[str, PinnedTest]
    thresholds: Sequence[ThresholdResult]
    protocol: Protocol
    frozen: FrozenProtocol


def winner_of(workspace: Workspace, name: str) -> Winner:
    document, registered, award = recorded(workspace, name)
    view, ranking = workspace.records().view, award.rankings[-1]
    label = view.label(document)
    if not view.approval(document):
        raise WaitingError(f"{label} is not approved. See `qualify pending`.")
    if why := outdated(view, document):
        raise WaitingError(f"{label} is out of date: {why}. Score it again with `qualify study award`.")
    if ranking.winner is None:
        raise RefusedError(f"{label} names no winner. Measure again or revise the study, and score it again.")
    candidate, pins = registered.study.candidate(ranking.winner), registered.pins[ranking.winner]
    protocol = protocol_of(workspace, str(candidate.protocol))
    frozen = protocol.freeze() if protocol else None
    if not protocol or not frozen or any(pin_of(frozen, pin.test) != pin for pin in pins.values()):
        raise InputError(
            f"{candidate.protocol} is no longer what {candidate.id} won on. Restore it from Git."
        )
    thresholds = ranking.standing(candidate.id).thresholds
    return Winner(document, label, registered.study, candidate, pins, thresholds, protocol, frozen)


def _as_limit(study: Study, threshold: ThresholdResult) -> tuple[str, str, float] | None:
    """The workload, PQ metric and limit that say the same. A price, or a sum over tests, has none."""
    name, limit = str(threshold.metric), threshold.limit or 0
    if name not in OVERALL:
        return threshold.workload, f"{POWER}.{study.meter}" if name == POWER else name, limit
    if name == EFFICIENCY and limit and len(study.workloads) == 1 and study.work in _ENERGY:
        return study.workloads[0].id, f"{_ENERGY[study.work]}.{study.meter}", 1 / limit
    return None


def _by_hand(winner: Winner, threshold: ThresholdResult, name: str) -> dict[str, Any]:
    required = wording.required(winner.study, threshold)
    known = meaning(str(threshold.metric)).title
    prices = "the prices that were paid and " if threshold.metric in (TOTAL_COST, UNIT_COST) else ""
    do = (
        f"Work out this figure as {winner.label} does, from {prices}what {winner.protocol.id} measures on "
        f"this target: {known}."
    )
    steps = [{"do": do, "expect": required, "attachment": True}]
    return {"id": name, "verifies": [name], "type": "manual", "title": known, "steps": steps}


def _tighten(limits: dict[str, Any], name: str, limit: float) -> None:
    metric, key = split(name)
    own = limits.setdefault(metric, {})
    own = own.setdefault(key, {}) if key else own
    side, stricter = ("at_least", max) if METRICS[metric].higher_is_better else ("at_most", min)
    if "reference" in own:
        stated = next(
            stated_limit
            for _, _, stated_limit in PerformanceLimits.model_validate(
                {metric: {key: own} if key else own}
            ).each()
        )
        for word in ("reference", "lower", "upper"):
            own.pop(word, None)
        own |= {word: v for word, v in (("at_least", stated.low), ("at_most", stated.high)) if v is not None}
    own[side] = stricter(limit, float(own.get(side, limit)))


def _carried(winner: Winner, known: Sequence[Requirement]) -> tuple[dict[str, Any], list[Requirement]]:
    """Protocols by file: the winner's tests, with each threshold as a requirement and a limit or a step."""
    data = read_yaml(winner.protocol.path).data
    wanted = {pin.test for pin in winner.pins.values()}
    tests = {test["id"]: copy.deepcopy(test) for test in data["tests"] if test["id"] in wanted}
    for case in (case for case in winner.frozen.cases if case.test in wanted):
        tests[case.test]["verifies"] = list(case.verifies)
    verified = {name for test in tests.values() for name in test["verifies"]}
    requirements = [requirement for requirement in known if requirement.id in verified]
    steps, limitable = [], {t.id: t.METRICS for t in winner.protocol.tests if isinstance(t, TimedTest)}
    for number, threshold in enumerate((t for t in winner.thresholds if t.limit is not None), 1):
        name = f"{winner.study.id[:56]}-T{number}"
        limit = _as_limit(winner.study, threshold)
        if limit and split(limit[1])[0] in limitable[winner.pins[limit[0]].test]:
            test = tests[winner.pins[limit[0]].test]
            _tighten(test["limits"], *limit[1:])
            test["verifies"].append(name)
        else:
            steps.append(_by_hand(winner, threshold, name))
        requirements.append(Requirement(id=name, text=f"{wording.required(winner.study, threshold)}."))
    purpose = (
        f"{winner.candidate.id} won {winner.label} (entry {winner.award.entry.hash[:16]}) on these tests."
    )
    kept = {key: value for key, value in data.items() if key not in ("targets", "tests", "known_limitations")}
    timed = kept | {"purpose": f"{data.get('purpose') or ''} {purpose}".strip(), "tests": [*tests.values()]}
    # Apart, since these steps need what the timed tests measure.
    costs = {
        "id": f"{winner.protocol.id[:58]}-COSTS",
        "kind": "pq",
        "title": "Cost and efficiency",
        "tests": steps,
    }
    return {"pq.yaml": timed} | ({"costs.yaml": costs} if steps else {}), requirements


def _copy_inputs(winner: Winner, new: Workspace) -> list[Path]:
    """Returns the code among them, which goes under change control."""
    tests, code = {pin.test for pin in winner.pins.values()}, []
    used = {name for c in winner.frozen.cases if c.test in tests and c.request for name in c.request.inputs}
    for name, source in winner.protocol.paths([i for i in winner.frozen.inputs if i.name in used]).items():
        place = (new.root / "protocols" / Path(name).expanduser()).resolve()
        if place.is_relative_to(new.root.resolve()):
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(source, place) if source.is_dir() else shutil.copyfile(source, place)
            if place.suffix == ".py":
                code.append(place)
        elif place != source.resolve():
            new.progress.warn(
                f"{name} lies outside the new workspace. Correct its path in protocols/pq.yaml."
            )
    return code


def _rename_requirements(protocol: Path, renamed: dict[str, str]) -> None:
    editor = YamlEditor(protocol.read_text("utf-8"))
    for fields in mappings_in(editor.root):
        for requirement in fields["verifies"].value if "verifies" in fields else ():
            editor.replace(requirement, renamed.get(requirement.value, requirement.value))
    protocol.write_text(editor.text(), "utf-8")


def adopt(workspace: Workspace, winner: Winner, folder: Path, target: Target) -> Workspace:
    new_workspace.check_free(folder)
    protocols, carried = _carried(winner, workspace.requirements)
    surveyed = new_workspace.survey(target, workspace.progress, detect=False)
    site = workspace.system.model_dump(mode="json", include={"risk", "risk_scheme"}, exclude_defaults=True)
    if workspace.store and workspace.system.privacy:
        site["privacy"] = workspace.system.privacy.model_dump() | {"store": str(workspace.store)}
    new = new_workspace.create(folder, surveyed, workspace.progress, system=site)
    # With torch, the last is for the library's PQ, which the winner's replaces.
    drafted = new.requirements[:-1] if surveyed.has("torch") else new.requirements
    taken, timed = {each.id for each in carried}, new.root / "protocols/pq.yaml"
    paths = [path for name in ("iq", "oq") if (path := timed.with_stem(name)).exists()]
    # The winner's requirements keep their numbers, and a drafted one gives way.
    renamed = {each.id: f"{each.id}-STACK" for each in drafted if each.id in taken}
    for path in paths:
        _rename_requirements(path, renamed)
    listed = [each.model_copy(update={"id": renamed.get(each.id, each.id)}) for each in drafted] + carried
    stated = {"requirements": [each.model_dump(exclude_defaults=True) for each in listed]}
    new.requirements_file.write_text(dumped(stated, _COMMENT.format(winner.label)), "utf-8")
    for name, protocol in protocols.items():
        paths.append(timed.with_name(name))
        paths[-1].write_text(dumped(protocol, _COMMENT.format(winner.label)), "utf-8")
    new.commit(
        f"Carry on from {winner.label}",
        "qualify",
        new.requirements_file,
        *paths,
        *_copy_inputs(winner, new),
    )
    return Workspace(folder, workspace.progress)  # which has not read the drafted requirements
