"""The pages about the whole: home, a target, people, the audit trail and verification."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from flask import Blueprint, make_response, render_template, request
from werkzeug.exceptions import NotFound

from validation.ledger import certificates, clock
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding
from validation.ledger.state import Document
from validation.ledger.trail import TrailLine, line_of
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
from validation.workflow.workspace.record_store import ReadOnlyStore

routes = Blueprint("pages", __name__)


def _overview(snapshot: Snapshot) -> tuple[list[overview.TargetOverview], list[overview.FleetOverview]]:
    def found() -> tuple[list[overview.TargetOverview], list[overview.FleetOverview]]:
        return overview.overview(
            snapshot.records, page_support.targets(snapshot), verified=snapshot.verified.valid
        )

    return snapshot.once(clock.now()[:16], found)  # each minute, something may have become overdue


def remembering(response: Any, name: str) -> Any:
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
    (single, fleets), (own, others) = _overview(snapshot), awaiting(snapshot)
    shown = render(
        snapshot,
        "home.html",
        single=single,
        fleets=fleets,
        own=own,
        others=others,
        deviations=open_deviations(snapshot),
    )
    return remembering(shown, request.args["me"]) if "me" in request.args else shown


def traced(snapshot: Snapshot, name: str) -> dict[str, traceability.TracedRequirement]:
    def trace() -> dict[str, traceability.TracedRequirement]:
        workspace = server_state().source.workspace()
        return traceability.traced(snapshot.records, name, workspace.requirements if workspace else ())

    return snapshot.once(("traced", name), trace)


@routes.get("/targets/<path:name>")
@page(fetches=True)
def target(snapshot: Snapshot, name: str) -> str:
    page_support.known_target(snapshot, name)
    single, fleets = _overview(snapshot)
    if fleet := next((fleet for fleet in fleets if fleet.name == name), None):
        nodes = [node for node in fleet.nodes if request.args.get("state") in (None, node.status.state)]
        found = page_support.searched(snapshot, None, nodes, lambda node: [node.status.target])
        return render(snapshot, "fleet.html", fleet=fleet, nodes=paged(found))
    everyone = (*single, *(node for fleet in fleets for node in fleet.nodes))
    steps = snapshot.once(
        ("steps", name), lambda: manual_steps.manual_steps(ReadOnlyStore(snapshot.records), name)
    )
    return render(
        snapshot,
        "target.html",
        name=name,
        fleet=fleet_of(name),
        standing=next(each for each in everyone if each.status.target == name),
        requirements=traced(snapshot, name).values(),
        steps=steps,
    )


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
        lacking=[p for p in view.protocols(name) if not completed_run(view, p, name)],
        shown=page_state.of_target(view, name),
    )


@routes.get("/steps/<path:name>")
@page()
def steps(snapshot: Snapshot, name: str) -> str:
    page_support.known_target(snapshot, name)
    found = manual_steps.manual_steps(ReadOnlyStore(snapshot.records), name)
    tries = {
        step.name: [
            entry
            for entry in snapshot.view.performed(step.protocol, name)
            if getattr(entry.event, "case", None) == step.case.id
        ]
        for step in found
    }
    shown = page_state.of_target(snapshot.view, name)
    return render(snapshot, "steps.html", name=name, steps=found, tries=tries, shown=shown)


@routes.get("/deviations")
@page()
def deviations(snapshot: Snapshot) -> str:
    def listed() -> list[Any]:
        view = snapshot.view
        runs = {view.label(run): run for runs in view.state.deviating.values() for run in runs}
        found = sorted(
            deviation_reports.deviations(snapshot.records),
            key=lambda d: (d.state == "open", d.opened),
            reverse=True,
        )
        return [(each, runs[each.run]) for each in found]

    return render(snapshot, "deviations.html", deviations=paged(snapshot.once("deviations", listed)))


@routes.get("/people")
@page()
def people(snapshot: Snapshot) -> str:
    requests = [item for some in awaiting(snapshot) for item in some if not isinstance(item, Document)]
    return render(snapshot, "people.html", requests=requests, key_id=certificates.key_id)


@routes.get("/trail")
@page()
def audit_trail(snapshot: Snapshot) -> str:
    def told(row: LedgerEntry | TrailLine) -> TrailLine:
        return row if isinstance(row, TrailLine) else line_of(snapshot.view, row)

    def words(row: LedgerEntry | TrailLine) -> page_support.Words:
        line = told(row)
        return line.time, line.who, line.type, line.item, line.what, line.old, line.new, line.why, line.entry

    found: list[LedgerEntry | TrailLine] = [
        *page_support.searched(snapshot, None, server_state().source.unrecorded()[::-1], words),
        *page_support.searched(snapshot, "trail", snapshot.records.ledger.entries[::-1], words),
    ]
    if since := request.args.get("since"):
        found = [row for row in found if row.time[:10] >= since]
    if until := request.args.get("until"):
        found = [row for row in found if row.time[:10] <= until]
    return render(snapshot, "trail.html", lines=paged(found), told=told)


@routes.get("/entries/<name>")
@page()
def ledger_entry(snapshot: Snapshot, name: str) -> str:
    if (entry := snapshot.view.state.graph.by_hash.get(name)) is None:
        raise NotFound("These records hold no such entry. Search the audit trail.")
    return render(snapshot, "entry.html", entry=entry, line=line_of(snapshot.view, entry))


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
        raise NotFound("A request file is opened outside a workspace.")
    return render_template("request.html")
