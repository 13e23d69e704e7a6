"""From a file that people edit, a protocol or the change rules, to a version that can be signed."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validation.model.base import canonical, digest_of, sha256
from validation.model.errors import InputError
from validation.model.inputs import CODE
from validation.model.protocol import Specification
from validation.model.system import PAPERS
from validation.model.yamlfile import read_yaml
from validation.records.policy import DocumentKind
from validation.records.rules.signing import closed
from validation.records.state import RULES, Document, View
from validation.records.writing import Actor, Transaction
from validation.workflow.rendering import Rendered, control_of, record_version, render_record
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.documents.inputs import Control
    from validation.suite.loading import Protocol

_RESERVED = ("NOTE-", "FLEET-", "TRACE-", "SUM-", "CHG-", "DEV-", "REV-", "RET-", "REQ-")


@dataclass(frozen=True)
class Draft:
    """A file that differs from its last version, frozen as it was when listed."""

    id: str
    kind: DocumentKind
    title: str
    reason: str
    sources: list[Path]  # committed with the signature
    render: Callable[["Control"], Rendered]
    attached: Mapping[str, bytes]
    fields: Mapping[str, Any] = field(default_factory=dict)
    specification: Specification | None = None


def difference(workspace: Workspace, protocol: "Protocol", frozen: Specification) -> str | None:
    """What has changed since a protocol was frozen."""
    from validation.suite.kinds import kind_of

    requirements = protocol.traced(workspace.requirements)
    if requirements != frozen.requirements:
        return "The requirements changed"
    if protocol.source(requirements, frozen.inputs) != frozen.source:
        return f"{protocol.path.name}{' or its workload' * bool(protocol.workloads)} changed"
    for item in frozen.inputs:
        try:
            if not item.on_target and item.digest_at(protocol.path_of(item.name)) != item.sha256:
                return f"{item.name} changed"
        except OSError as cause:
            raise InputError(
                f"{protocol.path}: cannot read {protocol.path_of(item.name)}: {cause.strerror}. "
                "Restore it, or correct the path."
            ) from cause
    if any((kind := kind_of(judge)) is None or kind.label != judge for judge in frozen.methods):
        return "The tool's judgement changed"
    return None


def due(view: View, name: str, differs: Callable[[Document], str | None], asked: bool) -> str | None:
    """The reason for a new version. One that was rejected or withdrawn is redone only when `asked`."""
    reason, in_force = "First version", view.approved(name)
    for document in dict.fromkeys(filter(None, (in_force, view.document(name)))):
        what = differs(document)
        ended = document is not in_force and (view.rejected(document) or view.approval(document))
        if what is None and not (asked and ended):
            return None
        reason = what or "Submitted again"
    return reason


def if_due(view: View, draft: Draft, asked: bool) -> Draft | None:
    """For a draft whose `source` is a digest of all that it says. Its own reason is that of a revision."""

    def differs(document: Document) -> str | None:
        return None if document.event.source == draft.fields["source"] else draft.reason

    reason = due(view, draft.id, differs, asked)
    return replace(draft, reason=reason) if reason else None


def check_unreserved(path: Path, *names: str) -> None:
    for name in names:
        if name in (RULES, *PAPERS.values()) or name.startswith(_RESERVED):
            raise InputError(f"{path}: {name} is kept for other documents. Choose another id.")


def draft_of(workspace: Workspace, protocol: "Protocol", *, asked: bool = False) -> Draft | None:
    records = workspace.records()
    if unknown := [name for name in protocol.targets if name not in workspace.system.targets]:
        raise InputError(f"{protocol.path}: system.yaml has no target {unknown[0]}. Correct `targets`.")
    for name in protocol.targets or workspace.system.targets:
        protocol.check_target(name, workspace.system.targets[name])
    check_unreserved(protocol.path, protocol.id)
    latest = records.view.document(protocol.id)
    if latest and latest.event.kind != "protocol":
        raise InputError(
            f"{protocol.path}: {protocol.id} is the ID of a {latest.event.kind}. Choose another."
        )

    def differs(document: Document) -> str | None:
        return difference(workspace, protocol, records.specification(document))

    reason = due(records.view, protocol.id, differs, asked)
    return _protocol_draft(workspace, protocol, reason) if reason else None


def _protocol_draft(workspace: Workspace, protocol: "Protocol", reason: str) -> Draft:
    frozen = protocol.freeze(protocol.traced(workspace.requirements))
    attached, sources = {"evidence/specification": canonical(frozen)}, [protocol.path]
    # Code is kept in the records. Models and data are named by hash only.
    for item in (item for item in frozen.inputs if not item.on_target and item.name.endswith(CODE)):
        sources.append(Path(os.path.normpath(protocol.path_of(item.name))))
        attached[f"evidence/code/{item.name}"] = code = protocol.path_of(item.name).read_bytes()
        if sha256(code) != item.sha256:
            raise InputError(f"{item.name} changed while it was being read. Try again.")

    def render(control: "Control") -> Rendered:
        from validation.documents.render import protocol_document

        return Rendered(protocol_document(control, frozen, workspace.templates))

    fields = {
        "family": frozen.kind,
        "source": frozen.source,
        "targets": frozen.targets,
        "across": frozen.across_nodes,
        "reviewer": frozen.reviewer,
    }
    references = (protocol.path_of(item.name) for item in frozen.inputs if not item.on_target)
    sources += [
        path for path in map(Path, map(os.path.normpath, references)) if path.parent == workspace.references
    ]
    sources += [workspace.requirements_file, workspace.root / "system.yaml"]
    return Draft(frozen.id, "protocol", frozen.title, reason, sources, render, attached, fields, frozen)


def rules_draft(workspace: Workspace, *, asked: bool = False) -> Draft | None:
    path = workspace.rules_file
    if not path.exists():
        return None
    from validation.change.rules import Rules

    rules = read_yaml(path).parse(Rules)

    def render(control: "Control") -> Rendered:
        from validation.documents import change_records

        return render_record(workspace, control, change_records.rules(rules))

    attached, fields = {"evidence/rules": canonical(rules)}, {"source": digest_of(rules)}
    reason = f"{path.name} changed"
    draft = Draft(RULES, "rules", "Change control rules", reason, [path], render, attached, fields)
    return if_due(workspace.records().view, draft, asked)


def protocol_drafts(workspace: Workspace) -> list[Draft]:
    return [draft for protocol in workspace.protocols.values() if (draft := draft_of(workspace, protocol))]


def intended(workspace: Workspace, drafts: Sequence[Draft]) -> list[Specification]:
    """The protocols as they will be once `drafts`, and what awaits signature, are approved."""
    records, found = workspace.records(), {draft.id: draft.specification for draft in drafts}
    view = records.view
    for name in view.of_kind("protocol"):
        if name not in found:
            latest = view.document(name)
            document = latest if latest and not closed(view, latest) else view.approved(name)
            if document:
                found[name] = records.specification(document)
    return [specification for specification in found.values() if specification]


def submit(
    workspace: Workspace, transaction: Transaction, actor: Actor, draft: Draft, reason: str = ""
) -> Document:
    control = control_of(workspace, transaction.view, draft.id, actor.name, reason or draft.reason)
    return record_version(
        transaction, actor, control, draft.render(control), draft.attached, kind=draft.kind, **draft.fields
    )
