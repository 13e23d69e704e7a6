"""Commands for whoever inspects the records."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from validation.cli.common import AsJson, emit, finish, invocation, say, workspace
from validation.cli.signer import As, PassphraseFile, done, identify, stated
from validation.schema.errors import InputError

MAX_SHOWN = 40
Day = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="In UTC, inclusive.")
]


def verify(
    path: Annotated[Path | None, typer.Argument(help="A workspace, an exported package or a .docx.")] = None,
    trust: Annotated[
        str | None, typer.Option(metavar="FILE", help="The root certificate, or its SHA-256.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="DOCX", help="An issued document or entry hash, held elsewhere."),
    ] = None,
    remote: Annotated[
        bool, typer.Option("--remote", help="Fetch the Git remote, and compare with it.")
    ] = False,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Evidence that is held outside Git.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check that nothing was altered, and recompute every verdict. Offline."""
    from validation.storage.workspace_folder import WorkspaceFolder
    from validation.verifier.anchors import Anchors
    from validation.verifier.verify import verify

    here = invocation.folder or Path.cwd()
    path = here if path is None else path if path.exists() else here / path
    context = WorkspaceFolder.around(invocation.folder or path.parent)
    if sys.stderr.isatty():
        invocation.progress.stage(f"Verifying {path}")
    result = verify(path, Anchors(trust, against or (), remote, store), context)
    if as_json:
        emit({"valid": result.valid, **vars(result)})
    else:
        for heading, remarks in (("PROBLEM", result.problems), ("Finding", result.findings)):
            for remark in remarks[:MAX_SHOWN]:
                say(f"{heading}: {remark}")
            if len(remarks) > MAX_SHOWN:
                say(f"… and {len(remarks) - MAX_SHOWN} more; --json lists them all.")
        if result.root:
            say(f"Root: {result.root}\nNewest: {', '.join(result.heads)}")
        counts = ", ".join(f"{name}: {number:,}" for name, number in result.checked.items())
        if not result.valid:
            say("Do not rely on this copy. Keep it as evidence, and compare it with one held elsewhere.")
        say(f"{'VALID' if result.valid else 'NOT VALID'}{f' ({counts})' if counts else ''}")
    finish("pass" if result.valid else "fail")


def log(
    who: Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's entries.")] = None,
    types: Annotated[list[str] | None, typer.Option("--type", help="Such as signed or run_ended.")] = None,
    item: Annotated[str | None, typer.Option(help="A document ID, a run or a request.")] = None,
    search: Annotated[
        str, typer.Option(metavar="TEXT", help="Such as a limit, a version or the site's change number.")
    ] = "",
    since: Day = None,
    until: Day = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Export for a spreadsheet.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the audit trail: who, what, when, old and new value, and why."""
    from validation.workflow.records import history

    place = workspace()
    first, last = (day.date() if day else None for day in (since, until))
    lines = history.selected(
        history.audit_trail(place),
        who=who,
        types=types or (),
        item=item,
        since=first,
        until=last,
        search=search,
    )
    if out:
        history.export(place, lines, out)
    if as_json:
        emit({"entries": lines})
    elif out:
        say(f"Wrote {len(lines)} lines to {out}.")
    else:
        for line in lines:
            mark = (
                " [not yet in the records]" if line.entry is None else "" if line.counts else " [overruled]"
            )
            say(f"{line.time}  {line.who or '(no key)'}  {line.item}: {line.what}{mark}")
            for heading, text in (("old", line.old), ("new", line.new), ("why", line.why)):
                if text:
                    say(f"    {heading}: " + text.replace("\n", "\n         "))


def export(
    file: Annotated[Path, typer.Argument(help="The package to write, such as inspection.zip.")],
    with_held: Annotated[
        bool, typer.Option("--with-held", help="Include evidence held outside Git.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write an inspection package, which verifies without Git."""
    from validation.workflow.reports import inspection_package

    place = workspace()
    inspection_package.export(place, file, with_held=with_held)
    done(place, as_json, f"Wrote {file}. To check it: qualify verify {file}", package=file)


def root(as_json: AsJson = False) -> None:
    """Print the workspace's root certificate, for `verify --trust`."""
    from validation.ledger import certificates

    founding = workspace().records().view.state.founding
    if founding is None:
        raise InputError("There is no root yet. Found the workspace with `qualify people enrol NAME`.")
    if as_json:
        emit({"pem": certificates.pem(founding.root), "sha256": certificates.fingerprint(founding.root)})
    else:
        print(certificates.pem(founding.root), end="")


def pdf(
    items: Annotated[list[str], typer.Argument(metavar="DOCUMENT...", help="Issued documents, by ID.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write them.")] = Path(),
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Write signed PDF/A copies. Needs LibreOffice."""
    from validation.storage.disk import replace_file
    from validation.workflow.reports import reading_copies
    from validation.workflow.workspace.output_files import check_destination

    place = workspace()
    documents = dict(reading_copies.issued(place, item) for item in items)
    paths = {file: out / Path(file).with_suffix(".pdf") for file in documents}
    for path in paths.values():
        check_destination(place, path)
    who = identify(place, name, passphrase_file)
    actor = who.unlock()
    for file, docx in documents.items():
        place.progress.stage(f"Converting {file}")
        replace_file(paths[file], reading_copies.pdf_copy(place, who.person, actor, file, docx))
    done(place, as_json, "\n".join(f"Wrote {path}" for path in paths.values()), files=[*paths.values()])


def acknowledge(
    entry: Annotated[str, typer.Argument(help="The entry that `verify` names.")],
    comment: Annotated[str, typer.Option(help="What was wrong with the clock.")],
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Explain a clock finding, under your signature."""
    from validation.ledger.events import Acknowledged
    from validation.workflow.records.history import find_entry
    from validation.workflow.signing.people import record

    place = workspace()
    event = Acknowledged(entry=find_entry(place, entry), comment=stated(comment, "--comment"))
    record(place, identify(place, name, passphrase_file).unlock(), event)
    done(place, as_json, f"Acknowledged the clock at {event.entry[:16]}.")


def timestamp(name: As = None, passphrase_file: PassphraseFile = None, as_json: AsJson = False) -> None:
    """Have the policy's time authority stamp the newest entry."""
    from validation.workflow.records.transaction import signed_transaction, stamp

    place = workspace()
    actor = identify(place, name, passphrase_file).unlock()
    with signed_transaction(place, actor) as transaction:
        stamp(transaction, actor)
    done(place, as_json, "The records are time-stamped up to the newest entry.")


def schemas(folder: Annotated[Path, typer.Argument(metavar="DIR")], as_json: AsJson = False) -> None:
    """Write the JSON Schemas of the stored format, and of the YAML files for an editor."""
    from validation.storage.disk import replace_file
    from validation.workflow.protocols import editor_schemas
    from validation.workflow.reports.format_schemas import schemas

    folder, by_name = (invocation.folder or Path()) / folder, schemas() | editor_schemas.schemas()
    for name, text in by_name.items():
        replace_file(folder / name, text)
    if as_json:
        emit({"files": [folder / name for name in by_name]})
    else:
        say(f"Wrote {len(by_name)} schemas to {folder}.")
