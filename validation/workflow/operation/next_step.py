"""The command that takes a workspace one step nearer to a release."""

from validation.ledger.documents.releases import lacks_conclusion
from validation.ledger.records import Records
from validation.ledger.state import Document, View, fleet_id
from validation.schema.errors import InputError
from validation.schema.system import fleet_of
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release
from validation.workflow.release.summary_report import completed_run
from validation.workflow.signing.pending import open_items, refused, signers
from validation.workflow.workspace import Workspace

_SIGN = "qualify sign --pending"


def next_step(workspace: Workspace, *, drafts: bool = False) -> str:
    """`drafts`: edited files await their author's signature."""
    records = workspace.records()
    view = records.view
    if not view.state.founding:
        return "qualify people enrol 'YOUR NAME'"
    stuck = refused(records)
    if items := [item for item in open_items(view) if view.label(item) not in stuck]:
        if not (drafts or view.approvers_ever() or any(not isinstance(item, Document) for item in items)):
            return f"qualify people enrol 'THEIR NAME' --role qa  # or {_SIGN} --alone"
        sign = f"{_SIGN} --conclusion TEXT" if any(lacks_conclusion(view, item) for item in items) else _SIGN
        return f"{sign}  # {view.label(items[0])} is to be {signers(view, items[0])}"
    try:
        targets = workspace.system.targets
    except InputError:  # what was just signed stands, and the next command explains the mistake
        return "qualify status"
    if drafts:
        return _SIGN
    if not any(map(view.protocols, targets)):
        ended = [name for name in view.of_kind("protocol") if not view.approved(name)]
        return (
            f"qualify sign {' '.join(ended)}  # to submit again what was rejected or withdrawn"
            if ended
            else _SIGN
        )
    for name, target in targets.items():
        if view.retired(name):
            continue
        if step := _for_fleet(view, name) if target.is_fleet else _for_target(records, name):
            named = len(targets) > 1 and step.partition(" ")[0] in ("run", "summarise", "requalify", "status")
            return f"qualify {step}" + f" --target {name}" * named
    return next((f"qualify {each.command}" for each in stuck.values() if each.command), "qualify status")


def _for_fleet(view: View, name: str) -> str | None:
    if not view.protocols(name):
        return None
    if not any(fleet_of(target) == name for target in view.targets()):
        return "run"
    return "status" if view.document(fleet_id(name)) else gate.SUMMARISE


def _for_target(records: Records, name: str) -> str | None:
    view = records.view
    if view.open_deviations(name):
        return "deviation"
    if release := Release.of(records, name):
        return next((each.command for each in gate.release_blockers(release) if each.command), None)
    if not view.protocols(name):
        return None
    if owed := next(gate.runs_owed(records, name), None):
        return owed[1].command
    ran = all(completed_run(view, protocol, name) for protocol in view.protocols(name))
    return gate.SUMMARISE if ran else "run"
