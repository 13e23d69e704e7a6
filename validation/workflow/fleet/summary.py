"""Drafts what releases a target: the summary of a host, or the report of a fleet."""

from collections.abc import Sequence

from validation.ledger.state import Document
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
        return fleet_report.summarise(workspace, actor, fleet, conclusion.strip(), untested)
    name = workspace.target(target)[0]
    if workspace.records().view.awaits_record(name):
        remarks = AuthorsRemarks(untested=tuple(untested))
        return requalification_record.draft_record(workspace, actor, name, conclusion.strip(), remarks)
    return summary_report.summarise(workspace, actor, conclusion, target, untested)
