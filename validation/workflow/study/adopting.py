"""Starts the winner's qualification: a workspace with the requirements and tests that it won on."""

import copy
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validation.model.errors import InputError, RefusedError, WaitingError
from validation.model.protocol import Specification
from validation.model.system import Requirement, Target
from validation.model.yamlfile import read_yaml
from validation.pq.limits import Limits
from validation.records.rules.studies import overtaken
from validation.records.state import Document
from validation.selection import wording
from validation.selection.award import Threshold
from validation.selection.metrics import OVERALL, POWER, meaning, split
from validation.selection.pins import pin_of
from validation.selection.study import Candidate, Pin, Study
from validation.selection.writing import yaml_bytes
from validation.suite.loading import Protocol
from validation.workflow import drafting
from validation.workflow.study.awarding import recorded
from validation.workflow.study.registering import protocol_of
from validation.workflow.workspace import Workspace

_COMMENT = "Carried on from {}. Check it against what production needs, before signing."


@dataclass(frozen=True)
class Winner:
    award: Document
    label: str
    study: Study
    candidate: Candidate
    pins: dict[str, Pin]
    thresholds: Sequence[Threshold]
    protocol: Protocol
    frozen: Specification


def winner_of(workspace: Workspace, name: str) -> Winner:
    document, registered, award = recorded(workspace, name)
    view, ranking = workspace.records().view, award.rankings[-1]
    label = view.label(document)
    if not view.approval(document):
        raise WaitingError(f"{label} is not approved. See `qualify pending`.")
    if why := overtaken(view, document):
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


def _tighten(limits: dict[str, Any], name: str, limit: float) -> None:
    metric, key = split(name)
    own = limits.setdefault(metric, {})
    own = own.setdefault(key, {}) if key else own
    side, stricter = ("at_least", max) if meaning(name).higher_is_better else ("at_most", min)
    if "reference" in own:
        stated = next(
            found for _, _, found in Limits.model_validate({metric: {key: own} if key else own}).each()
        )
        for word in ("reference", "lower", "upper"):
            own.pop(word, None)
        own |= {word: v for word, v in (("at_least", stated.low), ("at_most", stated.high)) if v is not None}
    own[side] = stricter(limit, float(own.get(side, limit)))


def _carried(winner: Winner, known: Sequence[Requirement]) -> tuple[dict[str, Any], list[Requirement]]:
    """The winner's tests alone, with each threshold as a requirement and a limit."""
    data = read_yaml(winner.protocol.path).data
    wanted = {pin.test for pin in winner.pins.values()}
    tests = {test["id"]: copy.deepcopy(test) for test in data["tests"] if test["id"] in wanted}
    for case in (case for case in winner.frozen.cases if case.test in wanted):
        tests[case.test]["verifies"] = list(case.verifies)
    verified = {name for test in tests.values() for name in test["verifies"]}
    requirements = [requirement for requirement in known if requirement.id in verified]
    limited = (t for t in winner.thresholds if t.metric not in (*OVERALL, POWER) and t.limit is not None)
    for number, threshold in enumerate(limited, 1):
        test, name = tests[winner.pins[threshold.workload].test], f"{winner.study.id[:56]}-T{number}"
        _tighten(test["limits"], str(threshold.metric), threshold.limit or 0)
        test["verifies"].append(name)
        requirements.append(Requirement(id=name, text=f"{wording.required(winner.study, threshold)}."))
    purpose = (
        f"{winner.candidate.id} won {winner.label} (entry {winner.award.node.hash[:16]}) on these tests."
    )
    kept = {key: value for key, value in data.items() if key not in ("targets", "tests", "known_limitations")}
    return kept | {
        "purpose": f"{data.get('purpose') or ''} {purpose}".strip(),
        "tests": [*tests.values()],
    }, requirements


def _copy_inputs(winner: Winner, new: Workspace) -> list[Path]:
    """Returns the code among them, which goes under change control."""
    tests, code = {pin.test for pin in winner.pins.values()}, []
    used = {name for c in winner.frozen.cases if c.test in tests and c.request for name in c.request.inputs}
    for name, source in winner.protocol.paths([i for i in winner.frozen.inputs if i.name in used]).items():
        place = (new.root / "protocols" / Path(name).expanduser()).resolve()
        if place.is_relative_to(new.root.resolve()):
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(source, place) if source.is_dir() else shutil.copyfile(source, place)
            code += [place] * (place.suffix == ".py")
        elif place != source.resolve():
            new.progress.warn(
                f"{name} lies outside the new workspace. Correct its path in protocols/pq.yaml."
            )
    return code


def adopt(workspace: Workspace, winner: Winner, folder: Path, target: Target) -> Workspace:
    drafting.check_free(folder)
    protocol, carried = _carried(winner, workspace.requirements)
    found = drafting.survey(target, workspace.progress, detect=False)
    site = workspace.system.model_dump(mode="json", include={"risk", "risk_scheme"}, exclude_defaults=True)
    if workspace.store and workspace.system.privacy:
        site["privacy"] = workspace.system.privacy.model_dump() | {"store": str(workspace.store)}
    new = drafting.create(folder, found, workspace.progress, system=site)
    # With torch, the last is for the library's PQ, which the winner's replaces.
    drafted = new.requirements[:-1] if found.has("torch") else new.requirements
    taken, timed = {each.id for each in carried}, new.root / "protocols/pq.yaml"
    paths = [path for name in ("iq", "oq") if (path := timed.with_stem(name)).exists()]
    # The winner's requirements keep their numbers, and a drafted one gives way.
    renamed = {each.id: f"{each.id}-STACK" for each in drafted if each.id in taken}
    for path in paths:
        text = re.sub(r"URS-\d+", lambda name: renamed.get(name[0], name[0]), path.read_text("utf-8"))
        path.write_text(text, "utf-8")
    listed = [each.model_copy(update={"id": renamed.get(each.id, each.id)}) for each in drafted] + carried
    stated = {"requirements": [each.model_dump(exclude_defaults=True) for each in listed]}
    new.requirements_file.write_bytes(yaml_bytes(_COMMENT.format(winner.label), stated))
    timed.write_bytes(yaml_bytes(_COMMENT.format(winner.label), protocol))
    new.commit(
        f"Carry on from {winner.label}",
        "qualify",
        new.requirements_file,
        *paths,
        timed,
        *_copy_inputs(winner, new),
    )
    return new
