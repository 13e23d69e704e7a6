"""The commands, in the order of a qualification."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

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
    regression,
    selftest,
    serve,
    sign,
    start,
    study,
    watch,
)
from validation.cli.common import invocation
from validation.version import __version__

app = typer.Typer(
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


_COMMANDS: tuple[Callable[..., None], ...] = (
    start.demo,
    start.init,
    inventory.inventory,
    execute.check,
    reference.reference,
    sign.pending,
    sign.sign,
    serve.serve,
    execute.perform,
    execute.run,
    fleet.collect,
    sign.summarise,
    watch.status,
    change.impact,
    change.change,
    change.requalify,
    change.deviation,
    watch.monitor,
    watch.gate,
    watch.replay,
    watch.review,
    watch.retire,
    *regression.COMMANDS,
    *performance.COMMANDS,
    inspect.verify,
    inspect.log,
    inspect.export,
    inspect.pdf,
    sign.request,
    sign.record_approval,
    documents.note,
    documents.audit_trail,
    documents.retrieve,
    documents.reissue,
    people.policy,
    people.withdraw,
    inspect.acknowledge,
    inspect.timestamp,
    inspect.root,
    inspect.schemas,
    selftest.self_test,
)
for command in _COMMANDS:
    app.command()(command)
app.command("import")(sign.import_reply)
app.add_typer(people.app, name="people")
app.add_typer(study.app, name="study")
app.add_typer(documents.templates, name="templates")
examples.add_to(app)
