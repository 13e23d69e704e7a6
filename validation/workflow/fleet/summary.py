"""Drafts what releases a target: the summary of a host, or the report of a fleet."""

from collections.abc import Sequence

from validation.ledger.rules.signatures import closed
from validation.ledger.state import Document, View
from validation.ledger.transaction import Actor
from validation.schema.errors import InputError
from validation.schema.requalification import AuthorsRemarks
from validation.workflow.fleet import fleet_report
from validation.workflow.release import requalification_record, summary_report
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import members


def summarise(
    workspace: Workspace,
    actor: Actor,
    conclusion: str,
    target: str | None = None,
    untested: Sequence[str] = (),
) -> Document:
    if not conclusion.strip():
        raise InputError("The summary needs your conclusion, in your own words. Give it with --conclusion.")
    if fleet := members(workspace, target):
        summary = fleet_report.summarise(workspace, actor, fleet, conclusion.strip(), untested)
    elif workspace.records().view.awaits_record(name := workspace.target(target)[0]):
        remarks = AuthorsRemarks(untested=tuple(untested))
        summary = requalification_record.draft_record(workspace, actor, name, conclusion.strip(), remarks)
    else:
        summary = summary_report.summarise(workspace, actor, conclusion, target, untested)
    before = View(workspace.records().view.state, summary.entry.past)
    replaced = before.document(summary.event.id)
    if replaced and not closed(before, replaced) and (signatures := before.signatures(replaced)):
        workspace.progress.warn(
            f"This replaces {before.label(replaced)}, which {signatures[-1].by} had signed as "
            f"{signatures[-1].event.meaning}. The new version must be signed from the start."
        )
    return summary
