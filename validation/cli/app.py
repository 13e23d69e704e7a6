"""The commands, grouped by who needs them, with the main path first."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command_name

from validation.cli import (
    change,
    documents,
    examples,
    execute,
    fleet,
    inspect,
    inventory,
    people,
    performance,
    reference,
    selftest,
    serve,
    sign,
    start,
    study,
    watch,
)
from validation.cli.common import invocation
from validation.cli.regression import analyses, planning, runs
from validation.version import __version__

# By the heading that `--help` prints. A command is named after its function, unless `_NAMES` has it.
_COMMANDS: dict[str, tuple[Callable[..., None] | typer.Typer, ...]] = {
    "A first qualification, step by step": (
        start.demo,
        start.init,
        execute.check,
        people.app,
        sign.pending,
        sign.sign,
        execute.run,
        sign.summarise,
        watch.status,
    ),
    "For the lab, after an update and in operation": (
        change.impact,
        change.requalify,
        change.change,
        change.deviation,
        watch.monitor,
        watch.gate,
        performance.history,
    ),
    "For the QA reviewer": (
        serve.serve,
        sign.request,
        sign.import_reply,
        sign.record_approval,
        watch.review,
        inspect.acknowledge,
    ),
    "For an inspection": (
        inspect.verify,
        inspect.log,
        documents.audit_trail,
        documents.retrieve,
        inspect.pdf,
        inspect.export,
        watch.replay,
        inspect.root,
    ),
    "For the validation engineer": (
        inventory.inventory,
        reference.reference,
        execute.perform,
        fleet.collect,
        runs.tables,
        performance.queries,
        documents.note,
        documents.reissue,
        people.withdraw,
        watch.retire,
        study.app,
    ),
    "For the model's owner: error rates and regressions": (
        planning.plan,
        planning.splits,
        runs.predict,
        analyses.error_rates,
        analyses.compare,
        analyses.fleet,
    ),
    "For the administrator": (
        people.policy,
        documents.templates,
        inspect.timestamp,
        inspect.schemas,
        selftest.self_test,
    ),
}
_NAMES: dict[object, str] = {
    sign.import_reply: "import",
    people.app: "people",
    study.app: "study",
    documents.templates: "templates",
}


def _name(command: Any) -> str:
    return _NAMES.get(command) or get_command_name(command.__name__)


class _GroupedHelp(TyperGroup):
    """Typer groups commands only through Rich, which is slow to load."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for heading, commands in _COMMANDS.items():
            rows = []
            for name in map(_name, commands):
                first_sentence = self.commands[name].get_short_help_str(limit=200)
                rows.append((name.ljust(width), first_sentence))
            with formatter.section(heading):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_GroupedHelp,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Exit status: 0 pass, 1 fail, 2 bad input, 3 inconclusive, unreachable or awaiting a person.",
)


def _version(asked: bool) -> None:
    if asked:
        print(f"gxp-validation {__version__}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="The workspace to work in.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of the files that are not Unicode: cp1250. Any command takes it."),
    ] = None,
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Qualify an AI compute stack, and issue signed Word documents. To see it work: qualify demo DIR"""
    from validation.schema.encoding import stating

    invocation.folder = folder
    context.with_resource(stating(encoding, folder or Path()))


for commands in _COMMANDS.values():
    for command in commands:
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=_name(command))
        else:
            app.command(_name(command))(command)
examples.add_to(app)
