"""The periodic review, and the retirement that ends a target's life."""

from validation.change import timeline
from validation.change.release import Release, Tested, rules_in
from validation.documents import review_records
from validation.model.results import Results
from validation.model.system import Target
from validation.records import clock
from validation.records.state import Document, slug
from validation.records.writing import Actor
from validation.workflow.acting import acting
from validation.workflow.detecting import released
from validation.workflow.rendering import write_record
from validation.workflow.status import status
from validation.workflow.workspace import Workspace


def _history(release: Release, since: str, matches_now: bool) -> review_records.History:
    records, target = release.records, release.target
    view, now = records.view, clock.now()
    attempts = (run for (_, name), runs in view.state.attempts.items() if name == target for run in runs)
    runs = sorted((run for run in attempts if run.node.time >= since), key=lambda run: run.node.index)
    trends: dict[str, list[tuple[str, Results]]] = {}
    for run in runs:
        if run.protocol.event.family == "pq" and run.endings and run.endings[-1].event.outcome != "aborted":
            trends.setdefault(run.protocol.event.id, []).append(
                (view.label(run), Tested(records, run).results)
            )
    periods = timeline.periods(records, target, matches_now=matches_now, asked=(since, now))
    return review_records.History(
        view=view,
        target=target,
        since=since,
        until=now,
        runs=runs,
        trends=trends,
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
    since = last.node.time if last else view.state.graph.nodes[0].time
    history = _history(release, since, now.state in ("qualified", "overdue"))
    record = review_records.review(history, now.state, now.message, conclusion, actor.name)
    with acting(workspace, actor) as transaction:
        reason = f"Review from {since[:10]} to {history.until[:10]}"
        attached = {"evidence/conclusion": conclusion.encode()}
        return write_record(
            workspace,
            transaction,
            actor,
            f"REV-{slug(name)}",
            record,
            reason,
            attached,
            kind="review",
            targets=(name,),
        )


def retire(workspace: Workspace, actor: Actor, name: str, reason: str, retention: str) -> Document:
    release = released(workspace, name)
    history = _history(release, release.records.ledger.nodes[0].time, matches_now=False)
    record = review_records.retirement(history, reason, retention)
    with acting(workspace, actor) as transaction:
        return write_record(
            workspace,
            transaction,
            actor,
            f"RET-{slug(name)}",
            record,
            reason,
            {},
            kind="retirement",
            targets=(name,),
        )
