"""The `reference` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli import common, results
from validation.cli.signer import done, stated
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.schema.system import Target


def reference(
    name: Annotated[
        str | None, typer.Argument(metavar="[WORKLOAD]", help="By default the only one. Or a protocol file.")
    ] = None,
    test: Annotated[str | None, typer.Argument(help="After a protocol: its language-model test.")] = None,
    reason: Annotated[str, typer.Option(help="Why the outputs may change.")] = "",
    reads: Annotated[bool, typer.Option("--reads", help="Only the list of what it reads.")] = False,
    python: common.Python = None,
    device: common.Device = None,
    target: common.TargetName = None,
    launcher: common.Launcher = None,
    as_json: common.AsJson = False,
) -> None:
    """Propose a workload's present outputs and reads as its reference, for QA's approval.

    With a protocol and a test, write that language model's reference answers.
    """
    if name and test:
        _answers(name, test, common.resolve_target(python, device, target, launcher), as_json)
        return
    from validation.workflow.setup.new_reference import propose, propose_reads
    from validation.workflow.targets.options import overridden

    if launcher:
        raise InputError(
            "A workload's reference is recorded on a target of system.yaml. Name it with --target."
        )
    place = common.workspace()
    target_name, chosen = place.target(target, fleet=True)
    chosen, released = overridden(chosen, python, device), place.records().view.release(target_name)
    go_on = (
        "It counts once QA has approved it. Go on with: "
        f"qualify {'requalify' if released else 'sign --pending'}"
    )
    if reads:
        name, differs = propose_reads(place, name, target_name, chosen)
        said = f"Listed what {name} reads now. {go_on}" if differs else f"{name} reads what its list says."
        done(place, as_json, said, workload=name, differs=differs)
        return
    proposal = propose(place, name, target_name, chosen, reason and stated(reason, "--reason"))
    if as_json:
        common.emit({"workload": proposal.workload, "path": proposal.path, "outputs": proposal.found})
        return
    common.say(proposal.said)
    for table in proposal.tables:
        results.show_table(table)
    common.say(go_on)


def _answers(protocol: str, test: str, target: "tuple[Target, bool]", as_json: bool) -> None:
    from validation.suite.protocol_file import Protocol
    from validation.workflow.setup.language_reference import write_reference

    file = (common.invocation.folder or Path()) / protocol
    path, content = write_reference(
        Protocol(file), test, target[0], common.invocation.progress, detect=target[1]
    )
    if as_json:
        common.emit({"path": str(path), "answers": len(content["answers"]), "made_on": content["made_on"]})
    else:
        common.say(
            f"Wrote {len(content['answers'])} answers to {path}. Read them, then approve the protocol."
        )
