"""The documents that are drawn from the workspace's files or its records: the plan, and the extracts."""

from collections.abc import Callable, Sequence
from functools import partial

from validation.change.audit_trail import trail
from validation.documents.content import extracts, lifecycle, plan, regulations
from validation.documents.content.inputs import SummaryContent
from validation.documents.content.wording import Wording
from validation.ledger.documents.extract import Extract
from validation.ledger.documents.lifecycle import LifecycleDocument
from validation.ledger.state import Document, View
from validation.ledger.transaction import Actor, Transaction
from validation.schema.content import DocumentContent, Section
from validation.schema.protocol import FrozenProtocol
from validation.schema.system import DOCUMENT_IDS
from validation.verifier.signature_blocks import block_of
from validation.workflow.protocols.drafts import (
    Draft,
    content_draft,
    plan_holds_rules,
    signing_policy,
    written_rules,
)
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record
from validation.workflow.workspace import Workspace

WORDS = Wording("lifecycle")


def lifecycle_drafts(
    workspace: Workspace, protocols: Sequence[FrozenProtocol], *, asked: bool = False
) -> list[Draft]:
    """A new version is due whenever the content would differ."""
    system, requirements = workspace.system, workspace.requirements
    policy, chosen = signing_policy(workspace), system.documents.chosen
    rules = written_rules(workspace) if plan_holds_rules(workspace) else None
    ordered = sorted(protocols, key=lambda protocol: (protocol.kind, protocol.id))
    writers: dict[str, Callable[[], DocumentContent]] = {
        "plan": partial(lifecycle.plan, system, requirements, ordered, policy, chosen),
        "description": partial(lifecycle.description, system, ordered),
        "requirements": partial(lifecycle.user_requirements, system, requirements),
        "risks": partial(lifecycle.risks, system, requirements, ordered),
        "configuration": partial(lifecycle.configuration, system, ordered),
        "regulations": regulations.cross_reference,
    }
    if system.documents.is_combined:
        writers["plan"] = partial(plan.combined, system, requirements, ordered, policy, rules)
    drafts = []
    for name in (name for name in chosen if name in writers):
        content = writers[name]()
        document = LifecycleDocument(content=content, rules=rules if name == "plan" else None)
        sources = [workspace.root / "system.yaml", workspace.requirements_file]
        if document.rules and workspace.rules_file.exists():
            sources.append(workspace.rules_file)
        drafts.append(content_draft(workspace, DOCUMENT_IDS[name], content, document, sources, asked=asked))
    return list(filter(None, drafts))


def _early_documents(workspace: Workspace, view: View) -> dict[str, Document | None]:
    """The latest version of each that precedes the tests, by ID."""
    chosen = (
        name for name in workspace.system.documents.chosen if name not in ("traceability", "audit-trail")
    )
    return {DOCUMENT_IDS[name]: view.document(DOCUMENT_IDS[name]) for name in chosen}


def package_section(workspace: Workspace, view: View) -> list[Section]:
    """For a summary: how the documents that precede the tests stand."""
    rows = []
    for name, document in _early_documents(workspace, view).items():
        if document:
            rows.append((view.label(document), document.event.title, block_of(view, document).status))
        else:
            rows.append((name, "", WORDS.text("not_written")))
    return [WORDS.table_section("package", rows)] if rows else []


def package_points(workspace: Workspace, view: View) -> list[str]:
    """For a summary's first page."""
    unapproved = [
        view.label(document) if document else name
        for name, document in _early_documents(workspace, view).items()
        if not (document and view.approval(document))
    ]
    return [WORDS.text("unapproved", documents=unapproved)] if unapproved else []


def matrix_id(workspace: Workspace, target: str) -> str:
    """Of the traceability matrix that goes with a summary. Empty if the set has none."""
    return (
        f"{DOCUMENT_IDS['traceability']}-{target}"
        if "traceability" in workspace.system.documents.chosen
        else ""
    )


def write_extracts(
    workspace: Workspace, transaction: Transaction, actor: Actor, summary: SummaryContent, label: str
) -> None:
    """What goes with a summary. Later audit trails are written on request, since each holds all before it."""
    chosen, target = workspace.system.documents.chosen, summary.target
    if name := matrix_id(workspace, target):
        record = extracts.traceability(summary, label)
        write_record(
            workspace, transaction, actor, name, record, f"Goes with {label}", Extract(target=target)
        )
    if "audit-trail" in chosen and not transaction.view.release(target):
        _write_trail(workspace, transaction, actor)


def _write_trail(workspace: Workspace, transaction: Transaction, actor: Actor) -> Document:
    lines = list(trail(transaction.records))
    reason = f"Up to entry {lines[-1].sequence}"
    return write_record(
        workspace,
        transaction,
        actor,
        DOCUMENT_IDS["audit-trail"],
        extracts.audit_trail(lines),
        reason,
        Extract(),
    )


def audit_trail(workspace: Workspace, actor: Actor) -> Document:
    with signed_transaction(workspace, actor) as transaction:
        return _write_trail(workspace, transaction, actor)
