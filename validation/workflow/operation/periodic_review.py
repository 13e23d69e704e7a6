"""The periodic review, and the retirement that ends a target's life."""

from validation.change import timeline
from validation.documents.content import reviews
from validation.ledger import clock
from validation.ledger.documents.retirement import Retirement
from validation.ledger.documents.review import PeriodicReview
from validation.ledger.state import Document, slug
from validation.ledger.transaction import Actor
from validation.schema.results import Results
from validation.schema.system import Target
from validation.verifier.releases.release import RecordedRun, Release, rules_in
from validation.workflow.operation.production_history import reviewed_checks
from validation.workflow.operation.status import status
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record
from validation.workflow.targets.current_configuration import released
from validation.workflow.workspace import Workspace


def _history(release: Release, since: str, matches_now: bool) -> reviews.ReviewPeriod:
    records, target = release.records, release.target
    view, now = records.view, clock.now()
    attempts = (run for (_, name), runs in view.state.attempts.items() if name == target for run in runs)
    runs = sorted((run for run in attempts if run.entry.time >= since), key=lambda run: run.entry.index)
    trends: dict[str, list[tuple[str, Results]]] = {}
    for run in runs:
        if run.protocol.event.family == "pq" and run.endings and run.endings[-1].event.outcome != "aborted":
            trends.setdefault(run.protocol.event.id, []).append(
                (view.label(run), RecordedRun(records, run).results)
            )
    periods = timeline.periods(records, target, matches_now=matches_now, asked=(since, now))
    return reviews.ReviewPeriod(
        view=view,
        target=target,
        since=since,
        until=now,
        runs=runs,
        trends=trends,
        production=reviewed_checks(records, target, since),
        periods=[period for period in periods if period.end > since and period.start <= now],
        overdue=[
            text
            for key, text in timeline.overdue(release, rules_in(records).schedule).items()
            if key != "review"
        ],
    )


def review(workspace: Workspace, actor: Actor, name: str, target: Target, conclusion: str) -> Document:
    """It covers the time since the last approved review."""
    release, now = released(workspace, name), status(workspace, name, target)
    view = release.records.view
    last = view.approved(f"REV-{slug(name)}")
    since = last.entry.time if last else view.state.graph.entries[0].time
    history = _history(release, since, now.state in ("qualified", "overdue"))
    record = reviews.review(history, now.state, now.message, conclusion, actor.name)
    with signed_transaction(workspace, actor) as transaction:
        reason = f"Review from {since[:10]} to {history.until[:10]}"
        return write_record(
            workspace,
            transaction,
            actor,
            f"REV-{slug(name)}",
            record,
            reason,
            PeriodicReview(target=name, conclusion=conclusion),
        )


def retire(workspace: Workspace, actor: Actor, name: str, reason: str, retention: str) -> Document:
    release = released(workspace, name)
    history = _history(release, release.records.ledger.entries[0].time, matches_now=False)
    record = reviews.retirement(history, reason, retention)
    with signed_transaction(workspace, actor) as transaction:
        return write_record(
            workspace, transaction, actor, f"RET-{slug(name)}", record, reason, Retirement(target=name)
        )
