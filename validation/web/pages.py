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
from validation.web import showing
from validation.web.desk import VerifiedRecords
from validation.web.showing import desk, page, paged, render
from validation.web.sources import Requested
from validation.workflow.operation import overview
from validation.workflow.release import deviation_reports
from validation.workflow.release.summary_report import completed_run
from validation.workflow.reports import page_state, traceability
from validation.workflow.runs import manual_steps
from validation.workflow.workspace.record_store import ReadOnlyStore

routes = Blueprint("pages", __name__)


def _overview(reading: VerifiedRecords) -> tuple[list[overview.TargetOverview], list[overview.FleetOverview]]:
    def found() -> tuple[list[overview.TargetOverview], list[overview.FleetOverview]]:
        return overview.overview(reading.records, showing.targets(reading), verified=reading.verified.valid)

    return reading.once(clock.now()[:16], found)  # each minute, something may have become overdue


def remembering(response: Any, name: str) -> Any:
    response = make_response(response)
    response.set_cookie("me", quote(name), path=f"{request.script_root}/", httponly=True, samesite="Strict")
    return response


def awaiting(reading: VerifiedRecords) -> tuple[list[Any], list[Any]]:
    person = showing.me(reading.view) if reading.verified.valid else None  # or nobody can sign
    return reading.once(("awaiting", person), lambda: overview.awaiting_of(reading.records, person))


def open_deviations(reading: VerifiedRecords) -> list[Any]:
    view = reading.view
    runs = (run for target in view.state.deviating for run in view.open_deviations(target))
    return reading.once("open deviations", lambda: list(dict.fromkeys(runs)))


@routes.get("/")
@page(fetches=True)
def home(reading: VerifiedRecords) -> Any:
    (single, fleets), (own, others) = _overview(reading), awaiting(reading)
    shown = render(
        reading,
        "home.html",
        single=single,
        fleets=fleets,
        own=own,
        others=others,
        deviations=open_deviations(reading),
    )
    return remembering(shown, request.args["me"]) if "me" in request.args else shown


def traced(reading: VerifiedRecords, name: str) -> dict[str, traceability.TracedRequirement]:
    def trace() -> dict[str, traceability.TracedRequirement]:
        workspace = desk().source.workspace()
        return traceability.traced(reading.records, name, workspace.requirements if workspace else ())

    return reading.once(("traced", name), trace)


@routes.get("/targets/<path:name>")
@page(fetches=True)
def target(reading: VerifiedRecords, name: str) -> str:
    showing.known_target(reading, name)
    single, fleets = _overview(reading)
    if fleet := next((fleet for fleet in fleets if fleet.name == name), None):
        nodes = [node for node in fleet.nodes if request.args.get("state") in (None, node.status.state)]
        found = showing.searched(reading, None, nodes, lambda node: [node.status.target])
        return render(reading, "fleet.html", fleet=fleet, nodes=paged(found))
    everyone = (*single, *(node for fleet in fleets for node in fleet.nodes))
    steps = reading.once(
        ("steps", name), lambda: manual_steps.manual_steps(ReadOnlyStore(reading.records), name)
    )
    return render(
        reading,
        "target.html",
        name=name,
        fleet=fleet_of(name),
        standing=next(each for each in everyone if each.status.target == name),
        requirements=traced(reading, name).values(),
        steps=steps,
    )


@routes.get("/conclusion/<path:name>")
@page()
def conclusion(reading: VerifiedRecords, name: str) -> str:
    showing.known_target(reading, name)
    view, name = reading.view, fleet_of(name) or name  # a node is released by its fleet's report
    fleet = next((fleet for fleet in _overview(reading)[1] if fleet.name == name), None)
    return render(
        reading,
        "conclusion.html",
        name=name,
        fleet=fleet,
        requirements=traced(reading, name).values(),
        lacking=[p for p in view.protocols(name) if not completed_run(view, p, name)],
        shown=page_state.of_target(view, name),
    )


@routes.get("/steps/<path:name>")
@page()
def steps(reading: VerifiedRecords, name: str) -> str:
    showing.known_target(reading, name)
    found = manual_steps.manual_steps(ReadOnlyStore(reading.records), name)
    tries = {
        step.name: [
            entry
            for entry in reading.view.performed(step.protocol, name)
            if getattr(entry.event, "case", None) == step.case.id
        ]
        for step in found
    }
    shown = page_state.of_target(reading.view, name)
    return render(reading, "steps.html", name=name, steps=found, tries=tries, shown=shown)


@routes.get("/deviations")
@page()
def deviations(reading: VerifiedRecords) -> str:
    def listed() -> list[Any]:
        view = reading.view
        runs = {view.label(run): run for runs in view.state.deviating.values() for run in runs}
        found = sorted(
            deviation_reports.deviations(reading.records),
            key=lambda d: (d.state == "open", d.opened),
            reverse=True,
        )
        return [(each, runs[each.run]) for each in found]

    return render(reading, "deviations.html", deviations=paged(reading.once("deviations", listed)))


@routes.get("/people")
@page()
def people(reading: VerifiedRecords) -> str:
    requests = [item for some in awaiting(reading) for item in some if not isinstance(item, Document)]
    return render(reading, "people.html", requests=requests, key_id=certificates.key_id)


@routes.get("/trail")
@page()
def audit_trail(reading: VerifiedRecords) -> str:
    def told(row: LedgerEntry | TrailLine) -> TrailLine:
        return row if isinstance(row, TrailLine) else line_of(reading.view, row)

    def words(row: LedgerEntry | TrailLine) -> showing.Words:
        line = told(row)
        return line.time, line.who, line.type, line.item, line.what, line.old, line.new, line.why, line.entry

    found: list[LedgerEntry | TrailLine] = [
        *showing.searched(reading, None, desk().source.unrecorded()[::-1], words),
        *showing.searched(reading, "trail", reading.records.ledger.entries[::-1], words),
    ]
    if since := request.args.get("since"):
        found = [row for row in found if row.time[:10] >= since]
    if until := request.args.get("until"):
        found = [row for row in found if row.time[:10] <= until]
    return render(reading, "trail.html", lines=paged(found), told=told)


@routes.get("/entries/<name>")
@page()
def entry(reading: VerifiedRecords, name: str) -> str:
    if (node := reading.view.state.graph.by_hash.get(name)) is None:
        raise NotFound("These records hold no such entry. Search the audit trail.")
    return render(reading, "entry.html", node=node, line=line_of(reading.view, node))


def verified_page(reading: VerifiedRecords, missing: Sequence[Finding] = ()) -> str:
    """It must also work when the records cannot be read. `missing` is what an upload has shown."""
    result = reading.once(("in full", clock.now()[:16]), reading.verified.in_full)
    result = replace(result, problems=[*result.problems, *missing])
    try:
        return render(reading, "verify.html", result=result)
    except DamagedError:
        return render_template("verify.html", result=result)


@routes.get("/verify")
@page()
def verification(reading: VerifiedRecords) -> str:
    return verified_page(reading)


@routes.get("/request")
def request_file() -> str:
    if desk().read_only or (desk().is_open and not isinstance(desk().source, Requested)):
        raise NotFound("A request file is opened outside a workspace.")
    return render_template("request.html")
