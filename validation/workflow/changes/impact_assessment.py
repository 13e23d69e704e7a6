"""Impact assessments: of the present changes, or of a change that is only described."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from validation.change import plans, timeline
from validation.change.impact import Uses, assess, subjects
from validation.change.weakenings import weakenings_of_draft
from validation.judging.planning import plan
from validation.ledger.documents.change import ChangeRecord
from validation.ledger.documents.protocol import ProtocolVersion
from validation.ledger.state import Document, Signature, View, slug
from validation.ledger.transaction import Actor
from validation.schema.assessment import ChangePath, Impact, ImpactAssessment
from validation.schema.base import canonical
from validation.schema.errors import InputError, UnreachableError
from validation.schema.facts import Change, Inventory, changes
from validation.schema.system import applies_to, fleet_of
from validation.schema.usage import ANYTHING
from validation.suite.rehearsal import only_calls, rehearsals, rehearse
from validation.target.session import Session
from validation.verifier.releases.release import Release, changes_in, is_documentary, rules_in
from validation.verifier.releases.scope import adjusted, assessment_in, widened
from validation.verifier.releases.summary import unforeseen
from validation.workflow.protocols.drafts import Draft, intended, protocol_drafts, submit
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import next_id, write_record
from validation.workflow.targets.current_configuration import CurrentConfiguration, session_for
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class ChangeJustification:
    """What a person says about a change."""

    reason: str = ""
    reference: str = ""
    emergency: bool = False


def _seen_anew(
    workspace: Workspace, release: Release, present: CurrentConfiguration, forecast: Impact
) -> Uses:
    """What the tests that could be omitted, and the workloads, use on the target as it is now."""
    doubtful, pseudonymiser = (
        {(t.protocol, t.id) for t in forecast.tests if t.action != "repeat"},
        Pseudonymiser.of(workspace),
    )
    change, rehearsed = release.records.view.open_change(release.target), dict[bytes, set[str]]()
    late = used_late(release, change) if change else set()
    uses: dict[tuple[str, str], set[str]] = {}
    for name, tested in release.tested.items():
        session = session_for(workspace, tested, present.target)
        for planned in plan(tested.specification, present.inventory.facts, present.target.device):
            request, key = planned.case.request, (name, planned.case.test)
            if not (request and planned.step) or request.local:
                continue
            names = uses.setdefault(key, set() if request.op.startswith("kernels.") else set(late))
            if spot := next((spot for spot in present.spots if only_calls(request, spot.model)), None):
                names |= spot.used.names | ({ANYTHING} if spot.failure else set())
                continue
            for own in rehearsals(request) if key in doubtful else ():
                if (asked := canonical([own, planned.device])) not in rehearsed:
                    workspace.progress.stage(f"Watching {planned.case.test} on the changed stack")
                    rehearsed[asked] = pseudonymiser.used(rehearse(session, own, planned.device)).names
                names |= rehearsed[asked]
    return uses


def used_late(release: Release, change: Document) -> set[str]:
    """What any version of the assessment took to be unused, and a full pass then used."""
    view = release.records.view
    runs = [
        run for run in view.state.all_runs() if run.event.target == release.target and view.completion(run)
    ]
    versions = view.state.documents[change.event.id]
    return {name for version in versions for name in unforeseen(release.records, version, runs)}


def impact_of(
    workspace: Workspace,
    release: Release,
    changes: Sequence[Change],
    present: CurrentConfiguration | None = None,
    drafts: Sequence[Draft] | None = None,
) -> Impact:
    """Without the `present`, it is the forecast for a change that has not been made."""
    protocols = intended(workspace, protocol_drafts(workspace) if drafts is None else drafts)
    own, rules = (
        [each for each in protocols if applies_to(each.targets, release.target)],
        rules_in(release.records),
    )
    impact = assess(changes, release, own, rules)
    if all(is_documentary(change.fact) for change in changes):
        return impact
    if not fleet_of(release.target):
        if present and any(map(subjects, changes)):
            return assess(changes, release, own, rules, _seen_anew(workspace, release, present, impact))
        return impact
    full = {
        "action": "repeat",
        "reason": "A fleet's node is tested again in full.",
        "probes": (),
        "required": True,
    }
    return impact.model_copy(update={"tests": tuple(test.model_copy(update=full) for test in impact.tests)})


def foreseen(
    workspace: Workspace, release: Release, values: Mapping[str, str], staging: str | None
) -> list[Change]:
    changes = []
    if staging:
        approved = [each.specification for each in release.tested.values()]
        inventory, connection_error = observe_inventory(
            Session(workspace.target(staging)[1]), approved, Pseudonymiser.of(workspace), workspace.progress
        )
        if connection_error:
            raise UnreachableError(
                f"The staging target {staging} gave no inventory. {connection_error.message}"
            )
        changes = plans.staged(release.facts, inventory.facts)
    changes += plans.described(values, {**release.facts, **release.surroundings})
    return sorted({change.fact: change for change in changes}.values(), key=lambda change: change.fact)


def _next_id(release: Release) -> str:
    return next_id(release.records.view, f"CHG-{slug(release.target)}-")


def _record(
    workspace: Workspace,
    actor: Actor,
    release: Release,
    name: str,
    assessment: ImpactAssessment,
    reference: str,
    requests: Sequence[Document] = (),
    inventory: Inventory | None = None,
    drafts: Sequence[Draft] = (),
    *,
    one_step: bool = False,
) -> Document:
    from validation.documents.content import change_control, revisions

    repinned = drafts if one_step else ()
    sources = [path for draft in repinned for path in draft.sources]
    protocols = [each for each in intended(workspace, drafts) if applies_to(each.targets, release.target)]
    revised = revisions.since_release(release, protocols)
    weakened = [point for protocol in protocols for point in weakenings_of_draft(release.records, protocol)]
    with signed_transaction(workspace, actor, *sources) as transaction:
        view, rules = transaction.view, transaction.view.rules()
        facts = change_control.assessment_facts(
            release.target, release.label, view.label(rules) if rules else "", reference
        )
        record = change_control.assessment(
            assessment,
            workspace.requirements,
            facts,
            [*map(view.label, requests)],
            one_step=one_step,
        )
        [what_changed, *others] = record.sections
        record = replace(
            record,
            points=[*revisions.fitted(weakened), *record.points],
            sections=[what_changed, *revised, *others],
        )
        change = write_record(
            workspace,
            transaction,
            actor,
            name,
            record,
            assessment.reason or "Changes were detected",
            ChangeRecord(
                target=release.target,
                release=release.summary,
                assessment=assessment,
                inventory=inventory,
                requests=requests,
                reference=reference,
                one_step=one_step,
            ),
        )
        for draft in repinned:
            in_force = view.approved(draft.id)
            assert in_force and isinstance(draft.document, ProtocolVersion)
            version = replace(draft.document, change=change, signed=view.as_signed(in_force))
            reason = f"A pinned version moved, as {transaction.view.label(change)} found"
            submit(workspace, transaction, actor, replace(draft, document=version), reason)
        return change


def request_change(
    workspace: Workspace,
    actor: Actor,
    release: Release,
    changes: Sequence[Change],
    stated: ChangeJustification,
) -> Document:
    if not changes:
        raise InputError(
            "That describes no change. Give --set FACT=VALUE, or a --staging target that differs."
        )
    assessment = ImpactAssessment(
        impact=impact_of(workspace, release, changes), path="proposed", reason=stated.reason
    )
    return _record(workspace, actor, release, _next_id(release), assessment, stated.reference)


def _requests(release: Release, changes: Sequence[Change]) -> dict[Document, ImpactAssessment]:
    """The approved requests that these changes touch. One serves one release, and must precede the change."""
    view = release.records.view
    changes_of = [
        versions[-1]
        for versions in view.of_kind("change").values()
        if versions[0].event.targets == (release.target,)
    ]
    spent = {
        name for d in changes_of if d.event.basis != (release.summary.entry.hash,) for name in d.event.cites
    }
    requests = {}
    for document in changes_of:
        if (
            document.event.path != "proposed"
            or document.entry.hash in spent
            or not (approval := view.approval(document))
        ):
            continue
        request = assessment_in(release.records, document)
        earlier = [entry for entry in release.departures() if not approval.entry.within(entry.past)]
        already = [c for entry in earlier for c in changes_in(release.records, entry)]
        if plans.concerns(request.impact.changes, changes) and not plans.concerns(
            request.impact.changes, already
        ):
            requests[document] = request
    return requests


def _rollback(release: Release, inventory: Inventory, detected: Sequence[Change]) -> str | None:
    stack = [change for change in detected if not is_documentary(change.fact)]
    if stack and all(change.note == "rolled back" for change in stack):
        return release.label
    if not changes(release.facts, inventory.facts):
        return None
    earlier = (replace(release, summary=summary) for summary in release.records.view.releases(release.target))
    return next(
        (
            each.label
            for each, _ in zip(earlier, range(10), strict=False)
            if not changes(each.facts, inventory.facts)
        ),
        None,
    )


def _rulings(release: Release) -> list[Signature]:
    """What QA added to the open change, on any of its versions or records."""
    view = release.records.view
    return [ruling for version in view.assessments(release.summary) for ruling in view.rulings(version)]


def _ruled(view: View, approval: Signature) -> str:
    event, label = approval.event, view.label(view.state.items[approval.event.item])
    said = {
        f"widened the scope to {', '.join(event.repeat)}, which still holds": event.repeat,
        f"omitted {', '.join(event.omit)}, which does not hold for this version": event.omit,
        f"decided on the work done until then: {event.decision}": event.decision,
    }
    return f"On {label}, {approval.by} {'; and '.join(text for text, given in said.items() if given)}"


def record_assessment(
    workspace: Workspace,
    actor: Actor,
    release: Release,
    present: CurrentConfiguration,
    changes: Sequence[Change],
    stated: ChangeJustification,
    drafts: Sequence[Draft],
    *,
    one_step: bool,
) -> Document:
    """The first version of the open change, or the next. In `one_step`, the drafts only move pins."""
    view, impact = release.records.view, impact_of(workspace, release, changes, present, drafts)
    inventory = present.inventory
    stack, requests = (
        [change for change in changes if not is_documentary(change.fact)],
        _requests(release, changes),
    )
    unplanned, unrealised = plans.compared(
        [c for each in requests.values() for c in each.impact.changes], stack
    )
    path: ChangePath = "drift"
    if stated.emergency:
        path = "emergency"
    elif not stack:
        path = "standing" if impact.standing else "revision"
    elif requests and not unplanned:
        path = "planned"
        for request in requests:  # a narrowing was justified for its own request alone
            if (approval := view.approval(request)) and (len(requests) == 1 or not approval.event.omit):
                impact = impact.model_copy(update={"tests": adjusted(impact.tests, approval)})
    elif impact.standing:
        path = "standing"
    earlier, rulings = view.open_change(release.target), _rulings(release)
    for approval in rulings:
        impact = impact.model_copy(update={"tests": widened(impact.tests, approval)})
    if rulings and stack and path == "standing":
        path = "drift"  # QA has ruled on this change, and must see what came on top of it
    said = [
        stated.reason,
        earlier and assessment_in(release.records, earlier).reason,
        *(r.reason for r in requests.values()),
    ]
    numbers = [stated.reference, *(document.event.reference for document in (earlier, *requests) if document)]
    assessment = ImpactAssessment(
        impact=impact,
        path=path,
        reason=next(filter(None, said), ""),
        window=timeline.window(release) if stack else None,
        rollback=_rollback(release, inventory, changes),
        unplanned=tuple(unplanned) if requests else (),
        unrealised=tuple(unrealised),
        earlier=tuple(_ruled(view, approval) for approval in rulings),
    )
    name = earlier.event.id if earlier else _next_id(release)
    number = next(filter(None, numbers), "")
    return _record(
        workspace, actor, release, name, assessment, number, [*requests], inventory, drafts, one_step=one_step
    )
