"""The `reference` command."""

from typing import Annotated

import typer

from validation.cli import common


def reference(
    protocol: Annotated[str, typer.Argument(help="A protocol file.")],
    test: Annotated[str, typer.Argument(help="The id of its language-model test.")],
    python: common.Python = None,
    device: common.Device = None,
    target: common.TargetName = None,
    launcher: common.Launcher = None,
    as_json: common.AsJson = False,
) -> None:
    """Write a language model's reference answers, for review and approval."""
    from pathlib import Path

    from validation.suite.loading import Protocol
    from validation.workflow.reference import write_reference

    chosen, detect = common.resolve_target(python, device, target, launcher)
    file = (common.invocation.folder or Path()) / protocol
    path, content = write_reference(Protocol(file), test, chosen, detect=detect)
    if as_json:
        common.emit({"path": str(path), "answers": len(content["answers"]), "made_on": content["made_on"]})
    else:
        common.say(
            f"Wrote {len(content['answers'])} answers to {path}. Read them, then approve the protocol."
        )
