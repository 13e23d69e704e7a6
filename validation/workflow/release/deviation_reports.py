"""Writes up the deviation that a run opened by not passing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from validation.documents.content import releases, revisions
from validation.documents.content.wording import Wording
from validation.ledger.documents.deviation import DeviationReport, Investigation, first_retest, reviewer_of
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.ledger.transaction import Actor
from validation.schema.errors import InputError, WaitingError
from validation.schema.system import fleet_of
from validation.workflow.records.run_reports import described, for_deviation
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record
from validation.workflow.signing.pending import can_be_signed, signers
from validation.workflow.workspace import Workspace

WORDS = Wording("releases")


@dataclass(frozen=True)
class Deviation:
    id: str
    run: str
    protocol: str
    target: str
    outcome: str
    opened: str
    state: str  # open or closed
    next: str
    reviewer: str | None


def _all(view: View) -> list[Run]:
    return list(dict.fromkeys(run for target in view.state.deviating for run in view.deviating(target)))


def report_on(records: Records, run: Run) -> Document | None:
    """The report that closed a run's deviation, or that still can."""
    document = records.view.deviation(run)
    return (
        document
        if document and (records.view.approval(document) or can_be_signed(records, document))
        else None
    )


def deviations(records: Records) -> list[Deviation]:
    view, listed = records.view, []
    for run in _all(view):
        document, ending = report_on(records, run), run.endings[0]
        closed = document and view.approval(document)
        step = "" if closed else signers(view, document) if document else "an engineer writes it up"
        listed.append(
            Deviation(
                view.deviation_label(run),
                view.label(run),
                view.label(run.protocol),
                run.event.target,
                ending.event.outcome,
                ending.entry.time,
                "closed" if closed else "open",
                step,
                reviewer_of(run),
            )
        )
    return listed


def _named(view: View, name: str) -> Run:
    """Until the next signing, two clones' runs may share a number."""
    runs = [r for r in _all(view) if name.upper() in (view.deviation_label(r).upper(), view.label(r).upper())]
    if not runs:
        raise InputError(f"There is no deviation {name}. `qualify deviation` lists them.")
    if not (still_open := [run for run in runs if run in view.open_deviations(run.event.target)]):
        raise InputError(
            f"{view.deviation_label(runs[0])} is closed. `qualify deviation` lists the open ones."
        )
    return still_open[0]


def _retest(view: View, run: Run) -> Run:
    name = run.protocol.event.id
    retest = first_retest(view, run)
    if retest is None and run.event.production:
        raise WaitingError(
            f"No log with the columns of {view.label(run)} has passed since. Judge a later one "
            "(`qualify monitor --production FILE`), or say with --accept why the drift can stand."
        )
    if retest is None:
        raise WaitingError(
            f"No run of {name} has passed since {view.label(run)}. Retest it (`qualify run {name}`), "
            "or say with --accept why the results can stand."
        )
    return retest


def write_up(
    workspace: Workspace,
    actor: Actor,
    names: Sequence[str],
    investigation: Investigation,
    reference: str = "",
) -> Document:
    """One report may cover several deviations with one cause. It takes the first one's ID."""
    # By the numbers that were listed: signing settles a clash, and so may change them.
    listed = workspace.records().view
    starts = {_named(listed, name).entry.hash for name in names}
    with signed_transaction(workspace, actor) as transaction:
        view, records = transaction.view, transaction.records
        runs = sorted((view.state.runs[start] for start in starts), key=lambda run: run.entry.index)
        name = view.deviation_label(runs[0])
        for run in runs:
            if run not in view.open_deviations(run.event.target):
                raise InputError(
                    f"{view.deviation_label(run)} was closed meanwhile. See `qualify deviation`."
                )
            if (other := report_on(records, run)) and other.event.id != name:
                raise InputError(
                    f"{view.label(other)} covers {view.deviation_label(run)}, and awaits signature. "
                    f"Reject it first, or revise it by naming {other.event.id} as well."
                )
        targets, reviewers = (
            sorted({run.event.target for run in runs}),
            {*filter(None, map(reviewer_of, runs))},
        )
        if len({fleet_of(target) or target for target in targets}) > 1 or len(reviewers) > 1:
            raise InputError("These deviations have different targets or reviewers. Write them up apart.")
        retests = [] if investigation.accepted else list(dict.fromkeys(_retest(view, run) for run in runs))
        reviewer = next(iter(reviewers), None)
        facts = [
            *WORDS.facts(
                "deviation_facts",
                covers=map(view.deviation_label, runs),
                targets=targets,
                reference=reference,
            ),
            *(
                (WORDS.text("about", run=view.label(run)), why)
                for run in runs
                if (why := run.endings[0].event.concern)
            ),
            *(
                (WORDS.text("about", run=view.label(run)), WORDS.text("drift"))
                for run in runs
                if run.event.production
            ),
            *(
                (WORDS.text("about", run=view.label(run)), notice)
                for run in (*runs, *retests)
                if run.event.production
                for notice in run.endings[0].event.notices
            ),
        ]
        shown, later = (
            [for_deviation(records, run) for run in runs],
            [described(records, run) for run in retests],
        )
        content = releases.deviation(investigation, shown, later, facts, reviewer)
        return write_record(
            workspace,
            transaction,
            actor,
            name,
            replace(content, points=[*revisions.first_page(records, retests or runs), *content.points]),
            f"Investigation of {', '.join(map(view.label, runs))}",
            DeviationReport(
                runs=runs,
                retests=retests,
                investigation=investigation,
                reviewer=reviewer,
                reference=reference,
            ),
        )
