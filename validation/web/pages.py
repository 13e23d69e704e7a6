"""The pages about the whole: home, a target, people, the audit trail and verification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from flask import Blueprint, g, make_response, render_template, request
from werkzeug.exceptions import NotFound

from validation.change.audit_trail import line_of
from validation.ledger import certificates, clock, events
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding
from validation.ledger.state import Document, View, name_key
from validation.ledger.trail import TrailLine
from validation.ooxml.text import moment
from validation.schema.errors import DamagedError
from validation.schema.system import fleet_of
from validation.web import page_support
from validation.web.page_support import page, paged, render, server_state
from validation.web.server_state import Snapshot
from validation.web.sources import RequestSource
from validation.workflow.operation import overview
from validation.workflow.release import deviation_reports
from validation.workflow.release.summary_report import completed_run
from validation.workflow.reports import page_state, traceability
from validation.workflow.runs import manual_steps
from validation.workflow.signing import rejections
from validation.workflow.signing.refusals import lapsed
from validation.workflow.workspace.record_store import ReadOnlyStore

routes = Blueprint("pages", __name__)


def _overview(snapshot: Snapshot) -> tuple[list[overview.TargetOverview], list[overview.FleetOverview]]:
    def of_targets() -> tuple[list[overview.TargetOverview], list[overview.FleetOverview]]:
        return overview.overview(
            snapshot.records, page_support.targets(snapshot), verified=snapshot.verified.valid
        )

    return snapshot.once(clock.now()[:16], of_targets)  # each minute, something may have become overdue


def _next_actions(snapshot: Snapshot) -> dict[str, rejections.NextAction]:
    if not snapshot.verified.valid:
        return {}
    hosts, _ = _overview(snapshot)
    return snapshot.once(
        ("actions", clock.now()[:10]), lambda: overview.next_actions(snapshot.records, hosts)
    )


def with_name_remembered(response: Any, name: str) -> Any:
    response = make_response(response)
    response.set_cookie("me", quote(name), path=f"{request.script_root}/", httponly=True, samesite="Strict")
    return response


def awaiting(snapshot: Snapshot) -> tuple[list[Any], list[Any]]:
    person = page_support.me(snapshot.view) if snapshot.verified.valid else None  # or nobody can sign
    return snapshot.once(("awaiting", person), lambda: overview.awaiting_of(snapshot.records, person))


def open_deviations(snapshot: Snapshot) -> list[Any]:
    view = snapshot.view
    runs = (run for target in view.state.deviating for run in view.open_deviations(target))
    return snapshot.once("open deviations", lambda: list(dict.fromkeys(runs)))


@routes.get("/")
@page(fetches=True)
def home(snapshot: Snapshot) -> Any:
    single, fleets = _overview(snapshot)
    own, others = awaiting(snapshot)
    today = clock.now()[:10]
    shown = render(
        snapshot,
        "home.html",
        single=single,
        fleets=fleets,
        own=own,
        others=others,
        deviations=open_deviations(snapshot),
        rejections=snapshot.once(("rejections", today), lambda: rejections.unanswered(snapshot.view)),
        actions=_next_actions(snapshot),
    )
    return with_name_remembered(shown, request.args["me"]) if "me" in request.args else shown


def traced(snapshot: Snapshot, name: str) -> dict[str, traceability.TracedRequirement]:
    def trace() -> dict[str, traceability.TracedRequirement]:
        workspace = server_state().source.workspace()
        return traceability.traced(snapshot.records, name, workspace.requirements if workspace else ())

    return snapshot.once(("traced", name), trace)


def _words_of_node(node: overview.TargetOverview) -> page_support.Words:
    status = node.status
    return (
        status.target,
        status.state.replace("_", " "),
        moment(status.checked or ""),
        status.message,
        *node.overdue,
    )


@routes.get("/targets/<path:name>")
@page(fetches=True)
def target(snapshot: Snapshot, name: str) -> str:
    page_support.known_target(snapshot, name)
    single, fleets = _overview(snapshot)
    if fleet := next((fleet for fleet in fleets if fleet.name == name), None):
        nodes = [node for node in fleet.nodes if request.args.get("state") in (None, node.status.state)]
        matches = page_support.searched(snapshot, None, nodes, _words_of_node)
        return render(snapshot, "fleet.html", fleet=fleet, nodes=paged(matches))
    everyone = (*single, *(node for fleet in fleets for node in fleet.nodes))
    steps = snapshot.once(
        ("steps", name), lambda: manual_steps.manual_steps(ReadOnlyStore(snapshot.records), name)
    )
    return render(
        snapshot,
        "target.html",
        name=name,
        fleet=fleet_of(name),
        overview=next(each for each in everyone if each.status.target == name),
        requirements=traced(snapshot, name).values(),
        steps=steps,
        action=_next_actions(snapshot).get(name),
    )


def partly_signed_summary(view: View, target: str) -> Document | None:
    """It would lose its signatures to a new draft."""
    summary = page_state.latest_summary(view, target)
    return summary if summary and view.signatures(summary) and not lapsed(view, summary) else None


@routes.get("/conclusion/<path:name>")
@page()
def conclusion(snapshot: Snapshot, name: str) -> str:
    page_support.known_target(snapshot, name)
    view, name = snapshot.view, fleet_of(name) or name  # a node is released by its fleet's report
    fleet = next((fleet for fleet in _overview(snapshot)[1] if fleet.name == name), None)
    return render(
        snapshot,
        "conclusion.html",
        name=name,
        fleet=fleet,
        requirements=traced(snapshot, name).values(),
        summary=page_state.latest_summary(view, name),
        partly_signed=partly_signed_summary(view, name),
        lacking=[p for p in view.protocols(name) if not completed_run(view, p, name)],
        shown=page_state.of_target(view, name),
    )


@routes.get("/steps/<path:name>")
@page()
def steps(snapshot: Snapshot, name: str) -> str:
    page_support.known_target(snapshot, name)
    all_steps = manual_steps.manual_steps(ReadOnlyStore(snapshot.records), name)
    tries = {
        step.name: [
            entry
            for entry in snapshot.view.performed(step.protocol, name)
            if getattr(entry.event, "case", None) == step.case.id
        ]
        for step in all_steps
    }
    shown = page_state.of_target(snapshot.view, name)
    return render(snapshot, "steps.html", name=name, steps=all_steps, tries=tries, shown=shown)


@routes.get("/deviations")
@page()
def deviations(snapshot: Snapshot) -> str:
    def open_ones_first() -> list[Any]:
        view = snapshot.view
        runs = {view.label(run): run for runs in view.state.deviating.values() for run in runs}
        listed = deviation_reports.deviations(snapshot.records)
        listed.sort(key=lambda each: (each.state == "open", each.opened), reverse=True)
        return [(each, runs[each.run]) for each in listed]

    return render(snapshot, "deviations.html", deviations=paged(snapshot.once("deviations", open_ones_first)))


@routes.get("/people")
@page()
def people(snapshot: Snapshot) -> str:
    requests = [item for some in awaiting(snapshot) for item in some if not isinstance(item, Document)]
    name = name_key(page_support.remembered_name())
    own = [item for item in requests if item.entry.event.type == "key_requested" and name in item.makers]
    return render(
        snapshot, "people.html", requests=requests, own_requests=own[-1:], key_id=certificates.key_id
    )


@routes.get("/trail")
@page()
def audit_trail(snapshot: Snapshot) -> str:
    def told(row: LedgerEntry | TrailLine) -> TrailLine:
        return row if isinstance(row, TrailLine) else line_of(snapshot.records, row)

    def words(row: LedgerEntry | TrailLine) -> page_support.Words:
        line = told(row)
        shown = line.who, line.item, line.what, line.old, line.new, line.why, line.entry
        return (
            line.time,
            moment(line.time),
            line.type,
            *shown,
            "overruled" if line.entry and not line.counts else "",
        )

    rows: list[LedgerEntry | TrailLine] = [
        *page_support.searched(snapshot, None, server_state().source.unrecorded()[::-1], words),
        *page_support.searched(snapshot, "trail", snapshot.records.ledger.entries[::-1], words),
    ]
    if since := page_support.date_asked("since"):
        rows = [row for row in rows if row.time[:10] >= since]
    if until := page_support.date_asked("until"):
        rows = [row for row in rows if row.time[:10] <= until]
    return render(snapshot, "trail.html", lines=paged(rows), told=told)


@routes.app_template_global()
def address_of_subject(view: View, entry_hash: str) -> str | None:
    """The page of whatever an entry is about."""
    state, name = view.state, entry_hash
    match event := state.graph.by_hash[entry_hash].event:
        case events.Signed():
            name = event.item
        case events.Issued():
            name = state.signatures[event.signature].event.item
        case events.Performed():
            name = event.protocol
        case events.Relabelled():
            name = event.entry
        case events.Noticed():
            document = view.document(event.about)
            name = document.entry.hash if document else name
        case events.Acknowledged() | events.TimeStamped():
            return str(g.links.to("pages.ledger_entry", name=event.entry))
        case events.StatusChecked():
            return str(g.links.to("pages.target", name=event.target))
        case events.Founded() | events.Revoked() | events.PassphraseChanged():
            return str(g.links.to("pages.people"))
    if name in state.runs:
        return str(g.links.to("results.run", name=state.runs[name].entry.hash))
    return str(g.links.to("documents.item", name=name)) if name in state.items else None


@routes.get("/entries/<name>")
@page()
def ledger_entry(snapshot: Snapshot, name: str) -> str:
    if (entry := snapshot.view.state.graph.by_hash.get(name)) is None:
        raise NotFound("These records hold no such entry. Search the audit trail.")
    return render(snapshot, "entry.html", entry=entry, line=line_of(snapshot.records, entry))


def verified_page(snapshot: Snapshot, missing: Sequence[Finding] = ()) -> str:
    """It must also work when the records cannot be read. `missing` is what an upload has shown."""
    result = snapshot.once(("in full", clock.now()[:16]), snapshot.verified.in_full)
    result = replace(result, problems=[*result.problems, *missing])
    try:
        return render(snapshot, "verify.html", result=result)
    except DamagedError:
        return render_template("verify.html", result=result)


@routes.get("/verify")
@page()
def verification(snapshot: Snapshot) -> str:
    return verified_page(snapshot)


@routes.get("/request")
def request_file() -> str:
    if server_state().read_only or (
        server_state().is_open and not isinstance(server_state().source, RequestSource)
    ):
        raise NotFound("A request file is opened outside a workspace. Here, sign from Home.")
    return render_template("request.html")
