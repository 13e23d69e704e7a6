"""Commands for choosing a stack. A study is pre-registered with `qualify sign`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from validation.cli import common
from validation.cli.common import AsJson, emit, say, say_table
from validation.cli.signer import As, PassphraseFile, done, drafted, identify
from validation.schema.errors import InputError

app = typer.Typer(
    rich_markup_mode=None, no_args_is_help=True, help="Choose a stack, with weights signed before measuring."
)
Study = Annotated[str, typer.Argument(metavar="STUDY", help="The id of a study in studies/.")]
Packages = Annotated[
    list[Path] | None,
    typer.Option("--package", metavar="FILE", help="The export of a workspace that measured a candidate."),
]


def _create(files: Mapping[Path, bytes]) -> None:
    from validation.workflow.workspace.output_files import check_outside_records

    for path in files:
        if place := common.workspace_if_any():
            check_outside_records(place, path)
        if path.exists():
            raise InputError(f"{path} exists, and would be overwritten. Remove it, or name another place.")
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as cause:
            raise InputError(f"Cannot write {path}: {cause.strerror}. Name another place.") from cause


@app.command()
def shapes(
    log: Annotated[Path, typer.Argument(help="A torch profiler trace, the output of sacct, or a table.")],
    cover: Annotated[float, typer.Option(help="The share of run time or cost to cover.")] = 0.9,
    by: Annotated[str, typer.Option(metavar="A,B", help="The columns that name a workload.")] = "",
    weight: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column to sum, or a Slurm resource: billing.")
    ] = None,
    sweep: Annotated[Path | None, typer.Option(metavar="FILE", help="Times of a full sweep.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Draft a protocol and a study here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Pick the few kernel shapes or workloads that cover most of a log. Needs no workspace."""
    from validation.selection import shapes_draft, usage
    from validation.selection.logs import read_log

    if not 0 < cover <= 1:
        raise InputError(f"--cover is a share above 0 and up to 1, such as 0.9, and not {cover:g}.")
    columns = [name.strip() for name in by.split(",") if name.strip()]
    reduced = usage.reduce(read_log(log, columns, weight), cover)
    errors = usage.sweep_errors(reduced, sweep) if sweep else []
    made, unfinished = shapes_draft.draft(reduced, errors) if out else ({}, [])
    files = {(out or Path()) / name: content for name, content in made.items()}
    if files:
        _create(files)
    if as_json:
        chosen, left_out = (
            [{"name": each.name, "share": reduced.share(each), "count": each.count} for each in part]
            for part in (reduced.chosen, reduced.left_out)
        )
        told = {"measure": reduced.log.measure, "covered": reduced.share(*reduced.chosen), "sweep": errors}
        emit(told | {"chosen": chosen, "left_out": left_out, "files": [*files], "unfinished": unfinished})
        return
    say(shapes_draft.summary(reduced, errors))
    say_table([(f"  {reduced.share(u):6.1%}", f"{u.count:,} ×", u.name) for u in reduced.chosen])
    if reduced.left_out:
        say("Left out, at a risk to the decision:")
        say_table([(f"  {row['share']:6.1%}", row["name"]) for row in shapes_draft.left_out(reduced)])
    if out:
        protocol, study = out / shapes_draft.PROTOCOL, out / shapes_draft.STUDY
        say(f"Drafted {protocol} and {study}. Complete both before signing.")
    if unfinished:
        say(f"Supply the model and data of {', '.join(unfinished)}, where the protocol names them.")


@app.command()
def show(study: Study, package: Packages = None, as_json: AsJson = False) -> None:
    """Score an approved study on the runs so far, and record nothing. Exits 0 if it has a winner."""
    from validation.selection import wording
    from validation.selection.decision import QUOTED
    from validation.workflow.study import award_report

    place = common.workspace()
    version, scored = award_report.score(place, award_report.gather(place, study, package or ()))
    ranking, stated, approval = scored.rankings[-1], version.registered.study, version.approval.entry.hash
    if as_json:
        told = {"verdict": ranking.outcome, "winner": ranking.winner, "approval": approval[:QUOTED]}
        emit(told | {"rankings": scored.rankings})
        common.finish(ranking.outcome)
    say(f"{ranking.label} (approval {approval[:QUOTED]}). {'. '.join(wording.conclusion(ranking))}")
    say_table([(f"  {row[0]}", *row[1:]) for row in wording.rows(stated, ranking)])
    for attempt in (attempt for attempt in ranking.attempts if not attempt.verdict):
        say(f"{attempt.label} does not count for {attempt.workload} of {attempt.candidate}: {attempt.why}")
    for earlier in scored.rankings[:-1]:
        say(f"Under {earlier.label}: {wording.conclusion(earlier)[0]}.")
    if stated.costs:
        say(wording.cheapest(stated, ranking))
    common.finish(ranking.outcome)


@app.command()
def award(
    study: Study,
    package: Packages = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Score an approved study on the runs so far, and draft its report for signature."""
    from validation.workflow.study import award_report

    place = common.workspace()
    evidence = award_report.gather(place, study, package or ())
    drafted(
        place,
        award_report.write_award(place, identify(place, name, passphrase_file).unlock(), evidence),
        as_json,
    )


@app.command()
def workbook(
    study: Study,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .xlsx file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write the sums of a study's newest report as live formulas."""
    from validation.selection.workbook import workbook
    from validation.workflow.study import award_report

    if file.suffix.lower() != ".xlsx":
        raise InputError(f"Formulas need an Excel workbook. End {file} in .xlsx.")
    place = common.workspace()
    document, registered, scored = award_report.recorded(place, study)
    view = place.records().view
    source = f"{view.label(document)}, {'approved' if view.approval(document) else 'not approved'}"
    _create({file: workbook(registered.study, scored.rankings[-1], source)})
    done(place, as_json, f"Wrote {file}, with the sums of {source}.", workbook=file)


@app.command()
def adopt(
    study: Study,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    python: common.Python = None,
    device: common.Device = None,
    launcher: common.Launcher = None,
    as_json: AsJson = False,
) -> None:
    """Make a workspace that qualifies the winner, with the requirements and tests that it won on."""
    from validation.workflow.study import adoption
    from validation.workflow.targets.options import ad_hoc

    place = common.workspace()
    winner = adoption.winner_of(place, study)
    won = winner.candidate
    if python or launcher:
        target = ad_hoc(python, device or won.device, launcher)
    elif won.root:
        raise InputError(
            f"{won.id} was measured elsewhere. Name your own machine with --python or --launcher."
        )
    else:
        target = common.stated_target(place, won.target, None, device or won.device)[1]
    new = adoption.adopt(place, winner, folder, target)
    message = f"Drafted {folder}, to qualify {won.id}. Edit it, and there: qualify people enrol 'YOUR NAME'"
    done(place, as_json, message, workspace=new.root, winner=won.id)
