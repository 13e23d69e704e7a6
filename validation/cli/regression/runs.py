"""Commands that take predictions or tables out of a protocol's tests."""

import re
from pathlib import Path
from typing import Annotated, get_args

import typer

from validation.cli import common
from validation.cli.regression.options import Out, destinations, here, option, show
from validation.schema.errors import InputError


def predict(
    protocol: Annotated[str, typer.Argument(help="A protocol file.")],
    test: Annotated[str, typer.Argument(help="The id of a regression test that has a `model`.")],
    out: Annotated[Path, option("FILE", "A new .csv, .xlsx or .parquet file.")],
    precision: Annotated[str | None, option("NAME", "In place of the test's, such as bf16.")] = None,
    batch_size: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="In place of the test's.")
    ] = None,
    python: common.Python = None,
    device: common.Device = None,
    target: common.TargetName = None,
    launcher: common.Launcher = None,
    as_json: common.AsJson = False,
) -> None:
    """Write a target's predictions and facts to a table, to compare with another target's."""
    from validation.regression.schemas.configurations import Precision
    from validation.storage.disk import replace_file
    from validation.suite.protocol_file import Protocol
    from validation.workflow.reports.run_tables import check_new
    from validation.workflow.runs import predictions

    if precision not in (None, *get_args(Precision)):
        raise InputError(f"--precision: '{precision}' is unknown. Use: {', '.join(get_args(Precision))}.")
    check_new(path := here(out), ".csv", ".xlsx", ".parquet")
    chosen, detect = common.resolve_target(python, device, target, launcher)
    changes = {key: value for key, value in (("precision", precision), ("batch_size", batch_size)) if value}
    columns, facts = predictions.predict(
        Protocol(here(Path(protocol))), test, chosen, changes, common.invocation.progress, detect=detect
    )
    replace_file(path, predictions.table_bytes(path, columns, facts))
    if as_json:
        common.emit({"path": path, "samples": len(columns["id"]), "facts": facts})
    else:
        common.say(f"Wrote {len(columns['id']):,} predictions to {path}.")


def tables(
    source: Annotated[
        str, typer.Argument(help="A recorded run such as RUN-0003, or a protocol for a dry run.")
    ],
    out: Out = None,
    python: common.Python = None,
    device: common.Device = None,
    target: common.TargetName = None,
    launcher: common.Launcher = None,
    as_json: common.AsJson = False,
) -> None:
    """Print the tables of a run's report, or write them to a spreadsheet."""
    from validation.schema.exhibits import Table
    from validation.suite.protocol_file import Protocol, locate
    from validation.workflow.reports import run_tables as own
    from validation.workflow.runs.dry_run import dry_run

    paths = destinations(out)
    if re.fullmatch(r"RUN-[\w.-]+", source, re.IGNORECASE) and not here(Path(source)).exists():
        title, (shown, sheets) = source.upper(), own.of_run(common.workspace(), source)
    else:
        current = common.workspace_if_any()
        protocol = (current and current.protocol(source)) or Protocol(locate(source))
        chosen, detect = common.resolve_target(python, device, target, launcher)
        ran = dry_run(protocol, chosen, common.invocation.progress, detect=detect, workspace=current)
        title, (shown, sheets) = f"{protocol.id} (dry run)", own.of_dry_run(ran)
    for path in paths:
        own.write(path, title, shown, sheets)
        common.say(f"Wrote {path}.", aside=True)
    if as_json:
        common.emit({"tables": [table for table in shown if isinstance(table, Table)]})
    elif not paths:
        show(shown)
