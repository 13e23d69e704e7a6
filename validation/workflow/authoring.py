"""From a protocol's file to a version that can be signed."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from validation.model.base import canonical, sha256
from validation.model.errors import InputError
from validation.model.protocol import Specification
from validation.records.state import Document
from validation.records.writing import Actor, Transaction
from validation.workflow.rendering import control_of, record_version
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.suite.loading import Protocol


@dataclass(frozen=True)
class Draft:
    """A protocol whose file differs from its last version, frozen as it was when listed."""

    protocol: "Protocol"
    specification: Specification
    reason: str

    @property
    def code(self) -> dict[str, Path]:
        """Kept in the records. Models and data are named by hash only."""
        paths = self.protocol.paths(self.specification.inputs)
        return {name: path for name, path in paths.items() if path.suffix == ".py"}


def difference(workspace: Workspace, protocol: "Protocol", frozen: Specification) -> str | None:
    """What has changed since a protocol was frozen."""
    from validation.suite.kinds import kind_of

    requirements = protocol.traced(workspace.requirements)
    if requirements != frozen.requirements:
        return "The requirements changed"
    if protocol.source(requirements, frozen.inputs) != frozen.source:
        return f"{protocol.path.name} changed"
    for item in frozen.inputs:
        try:
            if not item.on_target and protocol.input(item.name) != item:
                return f"{item.name} changed"
        except ValueError as cause:
            raise InputError(f"{protocol.path}: {cause}") from cause
    if any((kind := kind_of(judge)) is None or kind.label != judge for judge in frozen.methods):
        return "The tool's judgement changed"
    return None


def draft_of(workspace: Workspace, protocol: "Protocol", *, asked: bool = False) -> Draft | None:
    """A new version, if one is due. One that was rejected or withdrawn is redone only when `asked`."""
    records = workspace.records()
    view, reason = records.view, "First version"
    if unknown := [name for name in protocol.targets if name not in workspace.system.targets]:
        raise InputError(f"{protocol.path}: system.yaml has no target {unknown[0]}. Correct `targets`.")
    latest, in_force = view.document(protocol.id), view.approved(protocol.id)
    if latest and latest.event.kind != "protocol":
        raise InputError(
            f"{protocol.path}: {protocol.id} is the ID of a {latest.event.kind}. Choose another."
        )
    for document in dict.fromkeys(filter(None, (in_force, latest))):
        what = difference(workspace, protocol, records.parsed(document.node, "specification", Specification))
        ended = document is not in_force and (view.rejected(document) or view.approval(document))
        if what is None and not (asked and ended):
            return None
        reason = what or "Submitted again"
    return Draft(protocol, protocol.freeze(protocol.traced(workspace.requirements)), reason)


def submit(
    workspace: Workspace, transaction: Transaction, actor: Actor, draft: Draft, reason: str = ""
) -> Document:
    from validation.documents.render import protocol_document

    specification = draft.specification
    attached = {"evidence/specification": canonical(specification)}
    for item in specification.inputs:
        if item.name in draft.code:
            attached[f"evidence/code/{item.name}"] = code = draft.code[item.name].read_bytes()
            if sha256(code) != item.sha256:
                raise InputError(f"{item.name} changed while it was being signed. Sign again.")
    control = control_of(workspace, transaction.view, specification.id, actor.name, reason or draft.reason)
    return record_version(
        transaction,
        actor,
        control,
        protocol_document(control, specification, workspace.root / "templates"),
        attached,
        kind="protocol",
        family=specification.kind,
        source=specification.source,
        targets=specification.targets,
    )
