"""A fleet in use: each node's state, the timer's check, the periodic review and the end."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

from validation.change import timeline
from validation.ledger.documents.retirement import Retirement
from validation.ledger.documents.review import PeriodicReview
from validation.ledger.state import Document
from validation.ledger.transaction import Actor
from validation.schema.content import Section
from validation.schema.errors import UnreachableError
from validation.schema.facts import Change
from validation.target.fleet import Fleet, Lost
from validation.target.nodes import OnNode
from validation.verifier.releases.release import Release, rules_in
from validation.workflow.operation.status import TargetStatus, recorded_status, status_by
from validation.workflow.records.status_checks import append_check, result_of
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record
from validation.workflow.targets.current_configuration import (
    Contents,
    CurrentConfiguration,
    contents_of,
    differences,
    observe_configuration,
)
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import FleetNodes

T = TypeVar("T")


def on_each(
    workspace: Workspace,
    members: FleetNodes,
    names: Sequence[str],
    work: Callable[[str, OnNode], T],
    wait_s: float | None,
) -> Iterator[tuple[str, T | Lost]]:
    fleet, by_host = Fleet(members.target), {members.hosts[name]: name for name in names}

    def report(queue: object) -> None:
        workspace.progress.update(str(queue))

    with fleet.tidy():
        groups = [(host,) for host in by_host]
        for (host,), outcome in fleet.each(
            groups, lambda on: work(by_host[on[0].host], on[0]), report, wait_s
        ):
            yield by_host[host], outcome


def statuses(
    workspace: Workspace, members: FleetNodes, seen: Callable[[str, CurrentConfiguration], None] | None = None
) -> list[TargetStatus]:
    """Only released nodes are asked. One that gets no job within `start_timeout_s` is unreachable."""
    records, quiet = workspace.records(), Workspace(workspace.root)
    asked = [name for name in members.names if records.view.release(name) and not records.view.retired(name)]
    answers: dict[str, list[Change] | Lost] = {}
    shared: Contents = {}
    pseudonymiser = members.pseudonymiser(workspace)
    for release in filter(None, (Release.of(records, name) for name in asked[:1])):
        contents_of(workspace, release, shared)

    def ask(name: str, target: OnNode) -> tuple[Release, CurrentConfiguration] | Lost:
        release = Release.of(records, name)
        assert release
        try:
            return release, observe_configuration(quiet, release, target, shared)
        except UnreachableError as cause:
            return Lost(str(cause))

    def look(release: Release) -> list[Change]:
        if isinstance(answer := answers[release.target], Lost):
            raise UnreachableError(pseudonymiser.text(answer.why))
        return answer

    try:
        for name, node_status in (
            on_each(workspace, members, asked, ask, members.target.start_timeout_s) if asked else ()
        ):
            try:
                answers[name] = (
                    node_status if isinstance(node_status, Lost) else differences(workspace, *node_status)
                )
            except UnreachableError as cause:
                answers[name] = Lost(str(cause))
            if seen and not isinstance(node_status, Lost):
                seen(name, node_status[1])
    except UnreachableError as cause:
        answers = dict.fromkeys(asked, Lost(str(cause)))
    busy = {name for name, answer in answers.items() if isinstance(answer, Lost) and answer.busy}
    notices = workspace.unsealed().values()
    return [replace(status_by(records, name, look, notices), busy=name in busy) for name in members.names]


def record_checks(workspace: Workspace, actor: Actor, node_statuses: Sequence[TargetStatus]) -> None:
    with signed_transaction(workspace, actor) as transaction:
        for status in (status for status in node_statuses if status.summary and not status.busy):
            release = Release.of(transaction.records, status.target)
            if release and release.label == status.summary:
                append_check(
                    transaction, actor, release, result_of(status.state, status.changes), status.changes
                )


def lapsed_runs(workspace: Workspace, node_statuses: Sequence[TargetStatus]) -> dict[str, list[str]]:
    """The protocols that the schedule wants repeated, by node."""
    records, due = workspace.records(), {}
    schedule = rules_in(records).schedule
    for status in (status for status in node_statuses if status.state in ("qualified", "overdue")):
        release = Release.of(records, status.target)
        assert release
        if lapsed := [name for name in timeline.overdue(release, schedule) if name in release.tested]:
            due[status.target] = lapsed
    return due


def write_overview(
    workspace: Workspace,
    actor: Actor,
    members: FleetNodes,
    kind: Literal["review", "retirement"],
    texts: dict[str, str],
) -> Document:
    from validation.documents.content import production
    from validation.documents.content.fleets import overview
    from validation.workflow.operation.production_history import reviewed_checks

    stem, title = {"review": ("REV", "Periodic review"), "retirement": ("RET", "Retirement")}[kind]
    records = workspace.records()
    rows = (
        statuses(workspace, members)
        if kind == "review"
        else [recorded_status(records, n) for n in members.hosts]
    )
    states = [(status.target, status.state, status.message) for status in rows]
    with signed_transaction(workspace, actor) as transaction:
        own = [Section(heading, [text]) for heading, text in texts.items()]
        if kind == "review":
            last = transaction.view.approved(f"{stem}-{members.fleet}")
            checks = reviewed_checks(records, members.fleet, last.entry.time if last else "")
            own += [] if checks is None else [production.section(checks)]
        record = overview(transaction.view, f"{title} of a fleet", members.fleet, states, own)
        document = (PeriodicReview if kind == "review" else Retirement)(target=members.fleet)
        name, reason = f"{stem}-{members.fleet}", texts.get("Reason", title)
        return write_record(workspace, transaction, actor, name, record, reason, document)
