"""From a file that people edit, a protocol or the change rules, to a version that can be signed."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from validation.change.differences import between_protocols
from validation.change.revisions import Revision, against_text, text_before, version_before
from validation.change.weakenings import in_words, weakenings_of_draft
from validation.ledger.documents.base import DocumentType
from validation.ledger.documents.change_rules import RulesVersion
from validation.ledger.documents.lifecycle import LifecycleDocument
from validation.ledger.documents.protocol import ProtocolVersion
from validation.ledger.documents.registry import ID_PREFIXES
from validation.ledger.policy import Policy, default_policy
from validation.ledger.records import Records
from validation.ledger.rules.signatures import closed
from validation.ledger.state import RULES, Document, View
from validation.ledger.transaction import Actor, Transaction
from validation.oq.models.common import listed
from validation.readers.yamlfile import read_yaml
from validation.schema.base import canonical, sha256
from validation.schema.change_rules import ChangeRules
from validation.schema.content import DocumentContent
from validation.schema.errors import InputError
from validation.schema.inputs import CODE
from validation.schema.protocol import FrozenProtocol
from validation.schema.system import DOCUMENT_IDS
from validation.verifier.releases.release import rules_in
from validation.workflow.records.versions import RenderedDocument, next_header, record_version, render_record
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.documents.content.inputs import DocumentHeader
    from validation.suite.protocol_file import Protocol

_RESERVED = (*ID_PREFIXES, "REQ-")


@dataclass(frozen=True)
class Draft:
    """A file that differs from its last version, frozen as it was when listed."""

    id: str
    title: str
    reason: str
    sources: list[Path]  # committed with the signature
    render: Callable[["DocumentHeader"], RenderedDocument]
    document: DocumentType

    @property
    def specification(self) -> FrozenProtocol | None:
        return self.document.protocol if isinstance(self.document, ProtocolVersion) else None


def difference(workspace: Workspace, protocol: "Protocol", frozen: FrozenProtocol) -> str | None:
    """What has changed since a protocol was frozen."""
    from validation.judging.test_types import type_of

    requirements = protocol.traced(workspace.requirements)
    if requirements != frozen.requirements:
        return "The requirements changed"
    if protocol.source(requirements, frozen.inputs) != frozen.source:
        return f"{protocol.path.name}{' or its workload' if protocol.workloads else ''} changed"
    for item in frozen.inputs:
        try:
            if not item.on_target and item.digest_at(protocol.path_of(item.name)) != item.sha256:
                return f"{item.name} changed"
        except OSError as cause:
            raise InputError(
                f"{protocol.path}: cannot read {protocol.path_of(item.name)}: {cause.strerror}. "
                "Restore it, or correct the path."
            ) from cause
    if any((kind := type_of(judge)) is None or kind.label != judge for judge in frozen.methods):
        return "The tool's judgement changed"
    return None


def due(view: View, name: str, differs: Callable[[Document], str | None], asked: bool) -> str | None:
    """The reason for a new version. One that was rejected or withdrawn is redone only when `asked`."""
    reason, in_force, latest = "First version", view.approved(name), view.document(name)
    if latest and latest.is_part:  # nobody signs it, so it counts only while it is tested or in force
        in_force, latest = (in_force and view.repinned(name)) or in_force, None
    for document in dict.fromkeys(filter(None, (in_force, latest))):
        what = differs(document)
        ended = document is not in_force and (view.rejected(document) or view.approval(document))
        if what is None and not (asked and ended):
            return None
        reason = what or "Submitted again"
    return reason


def content_draft(
    workspace: Workspace,
    name: str,
    content: DocumentContent,
    document: DocumentType,
    sources: list[Path],
    *,
    asked: bool,
) -> Draft | None:
    """For a kind whose `source` is a digest of all that it says. None if no new version is due."""
    records = workspace.records()
    view = records.view

    def render(control: "DocumentHeader") -> RenderedDocument:
        from validation.documents.content import revisions

        rules = document.rules if isinstance(document, RulesVersion | LifecycleDocument) else None
        if not (earlier := text_before(view, name, holds_rules=rules is not None)):
            return render_record(workspace, control, content)
        revision = Revision(earlier, against_text(records, name, earlier, content, rules))
        section = revisions.section(view, revision, control.history[-1].author, control.history[-1].reason)
        points = revisions.fitted([in_words(each) for each in revision.differences if each.weakens])
        shown = replace(content, points=[*points, *content.points], sections=[section, *content.sections])
        return render_record(workspace, control, shown)

    def differs(version: Document) -> str | None:
        if version.event.source != document.fields()["source"]:
            return _revision_reason(workspace, version, content, sources)
        if version.entry.evidence("rules") and view.approval(version) and view.rules() is not version:
            return "Other change rules were approved since"
        return None

    reason = due(view, name, differs, asked)
    return Draft(name, content.title, reason, sources, render, document) if reason else None


def _revision_reason(
    workspace: Workspace, version: Document, content: DocumentContent, sources: Sequence[Path]
) -> str:
    if len(sources) == 1:
        return f"{sources[0].name} changed"
    earlier = json.loads(workspace.records().evidence(version.entry, "content"))["sections"]
    known = {canonical(section) for section in earlier}
    revised = [section.title for section in content.sections if canonical(section) not in known]
    return f"Revised: {', '.join(revised)}" if revised else "Its sources changed"


def check_unreserved(path: Path, *names: str) -> None:
    for name in names:
        if name in (RULES, *DOCUMENT_IDS.values()) or name.startswith(_RESERVED):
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


def render_protocol(
    records: Records, control: "DocumentHeader", frozen: FrozenProtocol, templates: Path
) -> RenderedDocument:
    """Beside the version before it, as `records` stand."""
    from validation.documents.content import revisions
    from validation.documents.render.word import protocol_document

    sections = []
    if earlier := version_before(records.view, frozen.id):
        revision = Revision(earlier, between_protocols(records.specification(earlier), frozen))
        sections = [
            revisions.section(records.view, revision, control.history[-1].author, control.history[-1].reason)
        ]
    points = revisions.fitted(weakenings_of_draft(records, frozen))
    return RenderedDocument(protocol_document(control, frozen, templates, points, sections))


def _protocol_draft(workspace: Workspace, protocol: "Protocol", reason: str) -> Draft:
    frozen = protocol.freeze(protocol.traced(workspace.requirements))
    code, sources = {}, [protocol.path]
    for item in (item for item in frozen.inputs if not item.on_target and item.name.endswith(CODE)):
        sources.append(Path(os.path.normpath(protocol.path_of(item.name))))
        code[item.name] = protocol.path_of(item.name).read_bytes()
        if sha256(code[item.name]) != item.sha256:
            raise InputError(f"{item.name} changed while it was being read. Try again.")

    records = workspace.records()
    if earlier := version_before(records.view, frozen.id):
        differences = between_protocols(records.specification(earlier), frozen)
        for effect in ("loosened", "removed"):
            if subjects := [each.subject for each in differences if each.effect == effect]:
                reason += f"; {listed(subjects, 3)} {effect}"
    render = partial(render_protocol, records, frozen=frozen, templates=workspace.templates)
    references = (protocol.path_of(item.name) for item in frozen.inputs if not item.on_target)
    sources += [
        path for path in map(Path, map(os.path.normpath, references)) if path.parent == workspace.references
    ]
    sources += [workspace.requirements_file, workspace.root / "system.yaml"]
    return Draft(
        frozen.id, frozen.title, reason, sources, render, ProtocolVersion(protocol=frozen, code=code)
    )


def written_rules(workspace: Workspace) -> ChangeRules | None:
    """Deleting their file does not end the rules that are in force."""
    path, records = workspace.rules_file, workspace.records()
    if path.exists():
        return read_yaml(path).parse(ChangeRules)
    return rules_in(records) if records.view.rules() else None


def signing_policy(workspace: Workspace) -> Policy:
    """The default, until the first person is enrolled."""
    view = workspace.records().view
    return view.policy if view.state.founding else default_policy()


def plan_holds_rules(workspace: Workspace) -> bool:
    return workspace.system.documents.is_combined and signing_policy(workspace).plan_may_hold_rules


def rules_draft(workspace: Workspace, *, asked: bool = False) -> Draft | None:
    """Of the change rules as a document of their own."""
    path = workspace.rules_file
    if plan_holds_rules(workspace) or not path.exists() or not (rules := written_rules(workspace)):
        return None
    from validation.documents.content import change_control

    document = RulesVersion(rules=rules)
    return content_draft(workspace, RULES, change_control.rules(rules), document, [path], asked=asked)


def protocol_drafts(workspace: Workspace) -> list[Draft]:
    return [draft for protocol in workspace.protocols.values() if (draft := draft_of(workspace, protocol))]


def intended(
    workspace: Workspace, drafts: Sequence[Draft], *, as_signed: bool = False
) -> list[FrozenProtocol]:
    """The protocols as they will be once `drafts`, and what awaits signature, are approved.

    `as_signed` leaves out the pins that requalification records moved, so that those revise no plan.
    """
    records, by_id = workspace.records(), {draft.id: draft.specification for draft in drafts}
    view = records.view
    for name in view.of_kind("protocol"):
        if name not in by_id:
            latest = view.document(name)
            document = latest if latest and not closed(view, latest) else view.approved(name)
            if not document and latest and view.rejected(latest) and name in workspace.protocols:
                document = latest  # it is to be corrected, so the plan keeps it
            if document:
                document = view.as_signed(document) if as_signed else view.repinned(name) or document
                by_id[name] = records.specification(document)
    return [specification for specification in by_id.values() if specification]


def submit(
    workspace: Workspace, transaction: Transaction, actor: Actor, draft: Draft, reason: str = ""
) -> Document:
    control = next_header(workspace, transaction.view, draft.id, actor.name, reason or draft.reason)
    return record_version(transaction, actor, control, draft.render(control), draft.document)
