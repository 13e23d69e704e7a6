"""Commands for documents and their templates."""

from pathlib import Path
from typing import Annotated

import typer

from validation.cli import results
from validation.cli.common import AsJson, TargetName, emit, finish, say, workspace, workspace_if_any
from validation.cli.signer import As, PassphraseFile, Reason, done, drafted, identify, stated
from validation.schema.errors import InputError

templates = typer.Typer(help="Copy the Word templates out, and check edited ones.", no_args_is_help=True)


def _folder() -> Path:
    current = workspace_if_any()
    return current.templates if current else Path("templates")


@templates.command()
def copy(
    names: Annotated[
        list[str] | None, typer.Argument(help="protocol, report, summary or record; by default all.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write the shipped templates into templates/, where they replace them."""
    from validation.documents.render import template
    from validation.storage.disk import replace_file

    if unknown := [name for name in names or () if name not in template.NAMES]:
        raise InputError(f"There is no template {unknown[0]}. Use one of: {', '.join(template.NAMES)}.")
    paths = {name: _folder() / f"{name}.docx" for name in names or template.NAMES}
    if taken := [own for path in paths.values() for own in (path, path.with_suffix(".xml")) if own.exists()]:
        raise InputError(f"{taken[0]} exists, and would be lost. Move it away, or name only the others.")
    for name, path in paths.items():
        replace_file(path, template.editable(name))
    if as_json:
        emit({"files": [*paths.values()]})
    else:
        say(f"Wrote {', '.join(map(str, paths.values()))}. Edit them in Word, then: qualify templates check")


@templates.command()
def check(
    files: Annotated[list[Path] | None, typer.Argument(help="By default, those in templates/.")] = None,
    as_json: AsJson = False,
) -> None:
    """Try templates on made-up results. Names an unknown field or a missing mandatory part."""
    from validation.documents.render import template, template_check

    files = files or [
        path for path in sorted(_folder().glob("[!.~]*")) if path.suffix.lower() in (".docx", ".xml")
    ]
    if not files:
        raise InputError(f"{_folder()} has no template. Begin with `qualify templates copy`.")
    for path in files:
        if path.stem.lower() not in template.NAMES or path.suffix.lower() not in (".docx", ".xml"):
            raise InputError(
                f"{path} replaces no template. Name it after one of: {', '.join(template.NAMES)}."
            )
        template_check.check(path, path.stem.lower())
    if as_json:
        emit({"files": files})
    else:
        say(f"Usable: {', '.join(map(str, files))}. To give a document the new look: qualify reissue ID")


def reissue(
    items: Annotated[list[str], typer.Argument(metavar="DOCUMENT...", help="By ID.")],
    reason: Reason,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Draft a document's next version from the same records, as after a new template or a rejection."""
    from validation.workflow.reports.reissue import reissue

    place, reason = workspace(), stated(reason, "--reason")
    actor = identify(place, name, passphrase_file).unlock()
    labels = [
        place.records().view.label(document)
        for document in [reissue(place, actor, item, reason) for item in items]
    ]
    done(
        place,
        as_json,
        f"Drafted {', '.join(labels)}. Read (`qualify pending`), then `qualify sign --pending`.",
        items=labels,
    )


def retrieve(
    item: Annotated[str, typer.Argument(help="A document ID, or a version such as 'SUM-main v1'.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write it.")] = Path(),
    regenerate: Annotated[
        bool, typer.Option("--regenerate", help="Also render it again, and compare.")
    ] = False,
    data: Annotated[
        bool,
        typer.Option("--data", help="Also write the cases, results or inventory that it carries, as CSV."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write out any version of a document: the signed file, or a reading copy if none was issued."""
    from validation.workflow.reports import reading_copies

    place = workspace()
    document, path = reading_copies.retrieve(place, item, out)
    tables, same = [], None
    if data:
        from validation.workflow.reports.document_data import write_tables

        tables = write_tables(place, document, out)
    if regenerate:
        from validation.workflow.reports.reissue import regenerates

        same = regenerates(place, document)
    told = {
        None: "",
        True: " The records give the same bytes.",
        False: " Rendered again, it differs; the tool or its libraries may have changed since.",
    }
    written = ", ".join(map(str, [path, *tables]))
    done(place, as_json, f"Wrote {written}.{told[same]}", file=path, tables=tables, regenerates=same)
    finish("inconclusive" if same is False else "pass")


def audit_trail(name: As = None, passphrase_file: PassphraseFile = None, as_json: AsJson = False) -> None:
    """Draft the audit trail as a document, for signature."""
    from validation.workflow.protocols.lifecycle_documents import audit_trail

    place = workspace()
    drafted(place, audit_trail(place, identify(place, name, passphrase_file).unlock()), as_json)


def note(
    protocol: Annotated[str, typer.Argument(help="A file, a workspace's protocol id, or iq, oq or pq.")],
    conclusion: Annotated[str, typer.Option(help="What the run is for, in your own words.")],
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Run a protocol and draft one benchmark note, which only its author signs. It is no qualification."""
    from validation.workflow.runs.note import note

    place, conclusion = workspace(), stated(conclusion, "--conclusion")
    chosen, actor = place.protocol_or_library(protocol), identify(place, name, passphrase_file).unlock()
    document, ran = note(place, actor, chosen, *place.target(target), conclusion)
    if not as_json:
        results.show(chosen.id, ran.results, ran.observed, ran.printed, ["qualify", "check", protocol])
    drafted(place, document, as_json)
    finish(ran.results.verdict)
