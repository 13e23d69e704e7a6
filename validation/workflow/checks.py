"""Records that a target was compared with its release."""

from collections.abc import Mapping, Sequence
from typing import Literal

from validation.change.release import Release
from validation.model.base import canonical
from validation.model.facts import Change, Changes
from validation.model.results import Verdict
from validation.records.events import Checked
from validation.records.writing import Actor
from validation.workflow.acting import acting
from validation.workflow.workspace import Workspace


def record_check(
    workspace: Workspace,
    actor: Actor,
    release: Release,
    result: Literal["matched", "differed", "unreachable", "tried"],
    found: Sequence[Change],
    gate: Verdict | None = None,
    attached: Mapping[str, bytes] | None = None,
) -> str:
    """Returns the entry's hash."""
    event = Checked(target=release.target, release=release.summary.node.hash, result=result, gate=gate)
    evidence = {"evidence/changes": canonical(Changes(changes=tuple(found))), **(attached or {})}
    with acting(workspace, actor) as transaction:
        return transaction.append(actor, event, evidence).hash


def result_of(state: str, found: Sequence[Change]) -> Literal["matched", "differed", "unreachable"]:
    return "unreachable" if state == "unreachable" else "differed" if found else "matched"
