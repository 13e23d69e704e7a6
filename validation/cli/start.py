"""Commands that make a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from validation.cli import results
from validation.cli.common import AsJson, Device, Launcher, Python, emit, finish, invocation, say
from validation.schema.errors import InputError

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]


Store = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep sensitive evidence here, outside Git, and use pseudonyms."),
]


def _within(folder: Path) -> Path:
    return (invocation.folder or Path()) / folder


def demo(
    folder: Folder,
    python: Python = None,
    device: Device = None,
    launcher: Launcher = None,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Qualify this machine from start to signed documents, then update its model's code and requalify it.

    Uses throwaway signers, a short selection of the OQ tests and short windows. Nothing is downloaded.
    """
    from validation.workflow.demo.demonstration import demo
    from validation.workflow.demo.digits import UPDATE
    from validation.workflow.targets.options import ad_hoc

    folder = _within(folder)
    shown = demo(
        folder, ad_hoc(python, device, launcher), invocation.progress, detect=device is None, store=store
    )
    every = [*shown.runs, *shown.retests]
    if as_json:
        runs = [{"run": run.label, "protocol": run.protocol, "verdict": run.results.verdict} for run in every]
        outputs = results.runs_as_data(every)["outputs"]
        emit({"verdict": shown.verdict, "runs": runs, "outputs": outputs, "documents": shown.documents})
    else:
        for run in every:
            if run in shown.retests[:1]:
                say(f"Then an update: {UPDATE}")
            again = ["qualify", "-C", str(folder), "check", run.protocol]
            results.show(f"{run.protocol} ({run.label})", run.results, run.observed, run.printed, again)
        if shown.retests and shown.verdict == "pass":
            say("The update is released, and the stack is qualified.")
        say(f"{len(shown.documents)} signed documents are in {shown.documents[-1].parent}.")
        say(f"Open {shown.documents[-1]}")
    finish(shown.verdict)


def init(
    folder: Folder,
    python: Python = None,
    device: Device = None,
    launcher: Launcher = None,
    hosts: Annotated[
        str | None, typer.Option(metavar="LIST", help="A fleet of SSH hosts: gpu[01-04].")
    ] = None,
    slurm: Annotated[
        str | None, typer.Option(metavar="SETTINGS", help="A fleet under Slurm: 'partition=gpu gpus=8'.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE", help="FILE.py:FUNCTION, a Hugging Face or MLflow folder, .onnx or .pt2."
        ),
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar="'CMD {input} {output}'", help="A program that writes a CSV file.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="A service that is posted one sample a request."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            "--data", metavar="DATA", help="A table, a folder or an .npz file; labels are optional."
        ),
    ] = None,
    training: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="What the model was trained on. No test sample may be in it."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Subgroups that are judged apart, such as a site or a camera."),
    ] = None,
    replaces: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The decisions of the process that the model replaces."),
    ] = None,
    undecided_below: Annotated[
        float | None,
        typer.Option(metavar="CONFIDENCE", help="Below this, production leaves a sample undecided."),
    ] = None,
    file: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=PATH", help="A file that the function takes, such as weights."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any other key of the workload: batch_size=8."),
    ] = None,
    light: Annotated[bool, typer.Option("--light", help="Only protocols, reports and the summary.")] = False,
    store: Store = None,
    as_json: AsJson = False,
) -> None:
    """Make a workspace, with requirements and protocols drafted from the target and your own system."""
    from tempfile import TemporaryDirectory

    from validation.workflow.setup import new_workspace, workload_options
    from validation.workflow.setup import workload_tests as own_tests
    from validation.workflow.setup.model_questions import NO_QUESTIONS, ModelQuestions
    from validation.workflow.targets.options import ad_hoc

    sources = sum(map(bool, (model, command, url)))
    subgroups = dict.fromkeys(name.strip() for names in by or () for name in names.split(",") if name.strip())
    questions = ModelQuestions(tuple(subgroups), replaces, undecided_below)
    about_it = file or settings or training or questions != NO_QUESTIONS
    if sources != bool(data) or (about_it and not data):
        raise InputError(
            "A system is measured on data. Give --data with one of --model, --command and --url, or none."
        )
    folder, progress = _within(folder), invocation.progress
    new_workspace.check_free(folder)
    system = new_workspace.privacy(folder, store) | ({"documents": {"set": "light"}} if light else {})
    workload = data and workload_options.workload_of(
        workload_options.WorkloadOptions(
            data, model, command, url, file or (), settings or (), training, questions
        ),
        folder,
    )
    if workload and not (python or launcher or hosts or slurm):
        python = workload_options.interpreter_in(workload.model.command)
    surveyed = new_workspace.survey(
        ad_hoc(python, device, launcher, hosts, slurm), progress, detect=device is None
    )
    with TemporaryDirectory() as scratch:
        if workload:
            surveyed = new_workspace.with_workload(
                surveyed, workload, folder, Path(scratch), progress, questions=questions
            )
        workspace = new_workspace.create(folder, surveyed, progress, system=system)
    warnings = list(own_tests.warnings(surveyed.recorded, questions)) if surveyed.recorded else []
    for warning in warnings:
        progress.warn(warning)
    if as_json:
        named = {"workloads": [*workspace.system.workloads], "warnings": warnings}
        emit(
            {
                "workspace": workspace.root,
                "device": surveyed.target.device,
                "pinned": surveyed.loaded,
                **named,
            }
        )
        return
    if surveyed.recorded:
        say(own_tests.described(workspace, surveyed.recorded))
    say(
        f"Drafted {folder}, for {', '.join(surveyed.target.device)}. "
        "Edit system.yaml, requirements.yaml and protocols/."
    )
    say("Then, in that folder, enrol yourself: qualify people enrol 'YOUR NAME'")
