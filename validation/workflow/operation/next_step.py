"""The command that takes a workspace one step nearer to a release."""

from validation.ledger.documents.releases import lacks_conclusion
from validation.ledger.records import Records
from validation.ledger.state import Document, View, fleet_id
from validation.schema.errors import InputError
from validation.schema.system import applies_to, fleet_of
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release
from validation.workflow.release.summary_report import completed_run
from validation.workflow.signing import rejections
from validation.workflow.signing.pending import can_be_signed, open_items, refused, signers
from validation.workflow.signing.rejections import NextAction
from validation.workflow.workspace import Workspace

_SIGN = "qualify sign --pending"
_IN_WORDS = {
    "sign": "submit its protocols for approval",
    "run": "run its tests",
    "deviation": "find the cause of what did not pass, retest, and write the deviation up",
    "summarise": "write the conclusion, which drafts the summary",
    "requalify": "requalify it",
    "verify": "restore what does not verify, from Git or a backup",
}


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
    ended = [name for name in view.of_kind("protocol") if not view.approved(name)]
    if any(map(view.protocols, targets)):
        rejected = {each.item for each in rejections.unanswered(view)}
        ended = [name for name in ended if view.document(name) in rejected and _has_file(workspace, name)]
    elif not ended:
        return _SIGN
    if ended:
        return f"qualify sign {' '.join(ended)}  # to submit again what was rejected or withdrawn"
    for name, target in targets.items():
        if view.retired(name):
            continue
        if step := _for_fleet(view, name) if target.is_fleet else _for_target(records, name):
            return f"qualify {_on_target(step, name) if len(targets) > 1 else step}"
    return next((f"qualify {each.command}" for each in stuck.values() if each.command), "qualify status")


def _has_file(workspace: Workspace, protocol: str) -> bool:
    try:
        return protocol in workspace.protocols
    except InputError:  # it is being corrected
        return True


def _on_target(command: str, target: str) -> str:
    takes_one = command.partition(" ")[0] in ("run", "summarise", "requalify", "status")
    return f"{command} --target {target}" if takes_one else command


def next_action(records: Records, target: str, *, name_it: bool) -> NextAction | None:
    """What an engineer must do for a target, unless it waits for a signature."""
    view = records.view
    for item in open_items(view):
        if not isinstance(item, Document) or item.event.kind in ("report", "review", "note"):
            continue  # the work goes on while these await signature
        if item.event.kind == "summary" and not item.event.released:
            continue  # it only records a failure
        if applies_to(item.event.targets, target) and can_be_signed(records, item):
            return None
    command = _for_target(records, target) if view.protocols(target) else "sign --pending"
    if not command or not (what := _IN_WORDS.get(command.partition(" ")[0])):
        return None
    return NextAction(rejections.engineers(view), what, _on_target(command, target) if name_it else command)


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
