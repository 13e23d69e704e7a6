"""From a file in studies/ to a pre-registration that can be signed."""

from pathlib import Path
from typing import TYPE_CHECKING

from validation.ledger.documents.award import award_id
from validation.ledger.documents.study import StudyVersion
from validation.ledger.state import Document
from validation.readers.yamlfile import YamlFile, read_yaml
from validation.schema.errors import InputError, suggest
from validation.schema.protocol import FrozenProtocol
from validation.selection.pins import pin_of
from validation.selection.study import Candidate, PinnedTest, RegisteredStudy, Study
from validation.selection.study_file import study_in
from validation.suite.protocol_file import Protocol
from validation.workflow.protocols.drafts import Draft, check_unreserved, due
from validation.workflow.records.versions import RenderedDocument, render_record
from validation.workflow.study import study_files
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.documents.content.inputs import DocumentHeader

MIN_REPEATS = 2


def protocol_of(workspace: Workspace, name: str) -> Protocol | None:
    """One that only another workspace runs lies outside protocols/, and is named by its path."""
    beside = workspace.root / "studies" / name
    return workspace.protocol(name) or (Protocol(beside) if beside.is_file() else None)


def _placed(workspace: Workspace, candidate: Candidate) -> Candidate:
    """With its target and its one device. Raises ValueError."""
    targets, name, device = workspace.system.targets, candidate.target, candidate.device
    if candidate.root and not (name and device):
        raise ValueError("another workspace measures it. Add its `target` and `device` there.")
    if not candidate.root:
        name = name or (next(iter(targets)) if len(targets) == 1 else "")
        if (target := targets.get(name.partition("/")[0])) is None:
            raise ValueError(f"name its `target`, one of: {', '.join(targets)}.")
        if target.is_fleet and "/" not in name:
            raise ValueError(
                f"{name} has several nodes. Name the one that is measured: `target: {name}/NODE`."
            )
        try:
            name, _ = workspace.target(name)
        except InputError as cause:
            raise ValueError(str(cause)) from cause
        if not device and len(target.device) > 1:
            raise ValueError(f"name its `device`, one of: {', '.join(target.device)}.")
        device = device or target.device[0]
        if not {device, device.partition(":")[0]} & set(target.device):
            raise ValueError(f"{name} has no {device}. Name one of: {', '.join(target.device)}.")
    return candidate.model_copy(update={"target": name, "device": "cuda:0" if device == "cuda" else device})


def _pin(specification: FrozenProtocol, test: str, workload: str) -> PinnedTest:
    if (pin := pin_of(specification, test)) is None:
        raise ValueError(
            f"{specification.id} has no timed test {test}. Name the one that measures it: "
            f"`tests: {{{workload}: TEST}}`."
        )
    rules = next(case for case in specification.cases if case.test == test).criterion["rules"]
    if rules["repeats"] < MIN_REPEATS:
        raise ValueError(f"one repeat shows no spread. Raise `repeats` of {test} in {specification.id}.")
    return pin


def _register(workspace: Workspace, file: YamlFile, study: Study) -> RegisteredStudy:
    frozen: dict[str, FrozenProtocol] = {}
    candidates, pins = list(study.candidates), {}
    for number, candidate in enumerate(study.candidates):
        if not (name := candidate.protocol):
            continue
        try:
            if name not in frozen:
                protocol = protocol_of(workspace, name) if candidate.root else workspace.protocol(name)
                if protocol is None:
                    hint = suggest(name, workspace.protocols) or "Add it to protocols/."
                    raise ValueError(f"there is no protocol {name}. {hint}")
                frozen[name] = protocol.freeze()
            candidates[number] = _placed(workspace, candidate)
            pins[candidate.id] = {
                w.id: _pin(frozen[name], candidate.tests.get(w.id, w.id), w.id) for w in study.workloads
            }
        except ValueError as cause:
            raise file.error(("candidates", number), f"{candidate.id}: {cause}") from cause
    return RegisteredStudy(study=study.model_copy(update={"candidates": tuple(candidates)}), pins=pins)


def _draft(workspace: Workspace, path: Path, registered: RegisteredStudy, asked: bool) -> Draft | None:
    from validation.selection import plan_document

    records, study = workspace.records(), registered.study
    check_unreserved(path, study.id, award_id(study.id))
    earlier = records.view.document(study.id)
    taken = {*workspace.protocols, *([study.id] if earlier and earlier.event.kind != "study" else [])}
    if {study.id, award_id(study.id)} & taken or study.id.endswith(award_id("")):
        raise InputError(f"{path}: {study.id} is the ID of another document. Choose another.")

    def differs(document: Document) -> str | None:
        changed = plan_document.differences(
            records.parsed(document.entry, "study", RegisteredStudy), registered
        )
        return (
            f"Changed: {', '.join(dict.fromkeys(row[0].split()[0] for row in changed))}" if changed else None
        )

    before = records.view.approved(study.id)
    previous = records.parsed(before.entry, "study", RegisteredStudy) if before else None

    def render(control: "DocumentHeader") -> RenderedDocument:
        return render_record(workspace, control, plan_document.plan(registered, previous))

    if not (reason := due(records.view, study.id, differs, asked)):
        return None
    return Draft(study.id, study.title, reason, [path], render, StudyVersion(study=registered))


def study_drafts(
    workspace: Workspace, *, asked: bool = False, skip_mistaken: bool = False
) -> dict[Path, tuple[str, Draft | None]]:
    """Each file's study, with a draft if the file differs from its last version."""
    studies: dict[Path, tuple[str, Draft | None]] = {}
    for path in study_files(workspace):
        try:
            file = read_yaml(path)
            study = study_in(file)
            if twin := next((other for other, (name, _) in studies.items() if name == study.id), None):
                raise InputError(f"{twin} and {path} are both {study.id}. Give one another id.")
            studies[path] = study.id, _draft(workspace, path, _register(workspace, file, study), asked)
        except InputError as mistake:
            if not skip_mistaken:
                raise
            workspace.progress.warn(f"A study is left out until it is corrected. {mistake}")
    return studies
