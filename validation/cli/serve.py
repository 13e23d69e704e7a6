"""`qualify serve`: the review page."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from validation.cli.common import finish, invocation, say, workspace, workspace_if_any
from validation.cli.signer import Request
from validation.schema.errors import InputError


def serve(
    package: Annotated[
        Path | None, typer.Argument(help="An exported package to read, in place of the workspace.")
    ] = None,
    request: Request = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Sign, fetch and publish nothing.")] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the pages as files, and serve nothing.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 0,
) -> None:
    """Read, sign and verify in a browser. Outside a workspace, the page asks for a request file."""
    from validation.web import server, sources
    from validation.web.server_state import ServerState

    if package and request:
        raise InputError("Name a package or give --request, not both.")
    source: sources.RecordSource | None = None
    if package:
        source = sources.PackageSource(package)
    elif request:
        source = sources.RequestSource(request)
    elif current := workspace() if export or read_only else workspace_if_any():
        source = sources.WorkspaceSource(current.root)
    if not export:
        server.serve(ServerState(source, read_only=read_only), port, invocation.progress)
        return
    from validation.web.export import write_site

    assert source is not None
    verification = write_site(source, export)
    say(f"Wrote {export / 'index.html'}.")
    if not verification.valid:
        say(f"The records do not verify, and every page says so. {verification.problems[0]}", aside=True)
        finish("fail")
