"""Who may sign what, in which order, and what the last signature brings about."""

from datetime import timedelta

from validation.ledger import clock
from validation.ledger.documents.registry import document_type
from validation.ledger.documents.releases import lacks_conclusion, lacks_decision, takes_conclusion
from validation.ledger.events import (
    ExternalApproval,
    KeyRequested,
    PolicyProposed,
    RolesRequested,
    Signed,
    WithdrawalProposed,
)
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import INDEPENDENT, RequiredSignature
from validation.ledger.rules import people
from validation.ledger.state import (
    RECOVERY,
    RELEASES,
    AdoptedPolicy,
    Document,
    Person,
    SignableItem,
    Signature,
    View,
    name_key,
    summary_id,
)
from validation.schema.errors import RefusedError


def _named_reviewer(item: SignableItem) -> str | None:
    return item.event.reviewer if isinstance(item, Document) and item.event.kind == "deviation" else None


def needs(view: View, item: SignableItem) -> tuple[RequiredSignature, ...]:
    """By the policy in force at signing, so that an item drafted early escapes no later rule."""
    event = item.entry.event
    if isinstance(item, Document):
        wanted = view.policy.needs(item.event.kind)
        if _named_reviewer(item) and all(need.meaning != "reviewed" for need in wanted):
            return (wanted[0], RequiredSignature(meaning="reviewed", by=("reviewer", "qa")), *wanted[1:])
        return wanted
    if isinstance(event, WithdrawalProposed):
        return view.policy.signatures["protocol"]
    if isinstance(event, KeyRequested | RolesRequested):
        contested = people.needs_approver(view, item, event)
    else:
        contested = bool(view.approvers_ever() - item.makers)
    approved = RequiredSignature(meaning="approved", by=tuple(sorted(view.policy.approvers)))
    return (people.AUTHORISED, approved) if contested else (people.AUTHORISED,)


def outstanding(view: View, item: SignableItem) -> tuple[RequiredSignature, ...]:
    """What an item still needs; nothing once it is approved or rejected."""
    if isinstance(item, Document) and item.is_part:
        return ()
    line = view.signatures(item)
    if line and (line[-1].completes or line[-1].event.meaning == "rejected"):
        return ()
    wanted = needs(view, item)
    met = 0
    for signature in line:
        if met < len(wanted) - 1 and signature.event.meaning == wanted[met].meaning:
            met += 1
    return wanted[met:]


def closed(view: View, item: SignableItem) -> str | None:
    """Why an item takes no more signatures."""
    event = item.entry.event
    if not view.counts(item.entry):
        return "it rests on an entry that was overruled"
    if isinstance(item, Document) and item.is_part:
        change = item if item.event.kind == "change" else view.change_of(item)
        record = f" {summary_id(change.event.targets[0])}" if change else ""
        return f"it is part of the requalification record{record}, which is signed in its place"
    if view.rejected(item):
        return "it was rejected"
    if view.approval(item):
        return "it is fully signed"
    if isinstance(item, Document) and view.document(item.event.id) is not item:
        return "a later version replaces it"
    if isinstance(item, Document):
        return document_type(item.event.kind).overtaken(view, item)
    if isinstance(event, KeyRequested | RolesRequested) and people.is_stale(view, item, event):
        return "the person's key or roles have changed since"
    if isinstance(event, PolicyProposed):
        adopted = view.latest(view.state.policies)
        if adopted and not adopted.entry.within(item.entry.past):
            return "the policy has changed since"
    return None


def works_alone(view: View, item: SignableItem, person: Person) -> bool:
    """Whether this person's review or approval could only be their own, with nobody else to give it."""
    me = name_key(person.name)
    return (
        view.policy.alone
        and (isinstance(item, Document) or isinstance(item.entry.event, WithdrawalProposed))
        and me in view.makers(item)
        and not view.approvers_ever() - {me}
    )


def check_signer(view: View, item: SignableItem, person: Person, *, alone: bool = False) -> RequiredSignature:
    """The need that this person's own signature would meet."""
    need, label = outstanding(view, item)[0], view.label(item)
    me, event = name_key(person.name), item.entry.event
    if person.name == RECOVERY:
        if not isinstance(event, KeyRequested | RolesRequested):
            raise RefusedError(
                "The recovery key only restores people's keys and roles. "
                "For anything else, sign with your own key."
            )
        return need
    if "automation" in person.roles and need.meaning != "executed":
        raise RefusedError(
            f"{person.name} is automation, which executes and never approves. A person must sign this."
        )
    if need.meaning in INDEPENDENT:
        if alone and works_alone(view, item, person):
            return need
        _check_independent(view, item, need, person.name)
    elif need.meaning == "authorised":
        if (
            me in item.makers
            and isinstance(event, KeyRequested | RolesRequested)
            and not people.is_rotation(event)
        ):
            raise RefusedError(
                "Nobody grants themselves a role. Ask another administrator, or use the recovery key."
            )
    elif not takes_conclusion(view, item):  # whoever concludes is its author
        maker = (
            view.run_of(item).entry
            if isinstance(item, Document) and need.meaning == "executed"
            else item.entry
        )
        if name_key(maker.actor) != me:
            raise RefusedError(
                f"{label} must first be signed as {need.meaning} by {maker.actor}. Ask them to."
            )
    people.require(person, need.by, f"sign {label} as {need.meaning}")
    return need


def _check_independent(view: View, item: SignableItem, need: RequiredSignature, name: str) -> None:
    line = view.signatures(item)
    # Authorising an enrolment is not making it: an administrator who is an approver gives both.
    if name_key(name) in view.makers(item):
        raise RefusedError(f"{name} wrote or executed {view.label(item)}, so another person must sign it.")
    if any(name_key(s.by) == name_key(name) and s.event.meaning == need.meaning for s in line):
        raise RefusedError(
            f"{name} has already signed {view.label(item)} as {need.meaning}. "
            "The next signature is another person's."
        )
    # Anyone with the role stands in for a named reviewer who is not enrolled, has left or took part.
    named = view.person(_named_reviewer(item) or "")
    first = need.meaning == "reviewed" and len(line) == 1
    if (
        first
        and named
        and named.roles & set(need.by)
        and name_key(named.name) not in {*item.makers, name_key(name)}
    ):
        raise RefusedError(
            f"{view.label(item)} goes to {named.name}, whom the protocol names as reviewer. "
            "Ask them to sign it."
        )


def _check_external(
    view: View, entry: LedgerEntry, item: SignableItem, external: ExternalApproval, recorder: Person
) -> RequiredSignature:
    need = outstanding(view, item)[0]
    if not isinstance(item, Document) or item.event.kind not in view.policy.external:
        raise RefusedError(
            "The policy allows no external approval of this. See `external` in `qualify policy`."
        )
    if need.meaning not in INDEPENDENT:
        raise RefusedError(
            f"{view.label(item)} must first be signed as {need.meaning}. `qualify pending` says by whom."
        )
    if recorder.name == RECOVERY or "automation" in recorder.roles:
        raise RefusedError("Only an enrolled person records an external approval. Name one with --as.")
    if name_key(external.approver) == name_key(recorder.name):
        raise RefusedError("Nobody records their own approval. Use `qualify sign`.")
    _check_independent(view, item, need, external.approver)
    if known := view.person(external.approver):
        people.require(known, need.by, f"sign as {need.meaning}")
    day = timedelta(days=1)  # the approver's date is in their own time zone
    if (
        not clock.moment(item.entry.time).date() - day
        <= external.date
        <= clock.moment(entry.time).date() + day
    ):
        raise RefusedError(
            f"The approval's date must lie between {item.entry.time[:10]}, when it was written, and today. "
            "Check the date on the signed copy."
        )
    if not entry.evidence("signed-copy"):
        raise RefusedError("An external approval needs its signed copy. Attach it.")
    return need


def unapproved_basis(view: View, item: SignableItem) -> list[Document]:
    """The reports, change and deviations that must be approved before their summary is."""
    return [document for document in _rested_on(view, item) if not view.approval(document)]


def _rested_on(view: View, item: SignableItem) -> list[Document]:
    if isinstance(item, Document) and item.event.kind in RELEASES:
        return [document for document in view.basis(item) + view.cited(item) if not document.is_part]
    return []


def _check_additions(view: View, item: SignableItem, event: Signed, completes: bool) -> None:
    kind = item.event.kind if isinstance(item, Document) else None
    sends_back = (
        isinstance(item, Document)
        and item.is_record
        and event.meaning == "rejected"
        and outstanding(view, item)[0].meaning in INDEPENDENT
        and bool(event.repeat)
    )
    if event.conclusion and not (event.meaning == "authored" and takes_conclusion(view, item)):
        raise RefusedError("A conclusion goes with the author's signature on a requalification record.")
    if event.meaning == "authored" and not event.conclusion.strip() and lacks_conclusion(view, item):
        raise RefusedError(
            f"{view.label(item)} needs your conclusion, in your own words. Give it with --conclusion TEXT."
        )
    if (event.omit or (event.repeat and not sends_back)) and not (kind == "change" and completes):
        raise RefusedError(
            "A scope is widened or narrowed by whoever approves the change. Leave out --repeat and --omit."
        )
    if event.omit and not event.comment.strip():
        raise RefusedError("Narrowing a scope needs its justification. Give it with --comment.")
    if event.decision and not sends_back and not (kind in ("change", *RELEASES) and completes):
        raise RefusedError(
            "A decision on the work done goes with the approval of a change or its release. "
            "Leave out --decision."
        )
    if completes and not event.decision.strip() and (change := lacks_decision(view, item)):
        raise RefusedError(
            f"{view.label(change)} asks for a decision on the work done before this release. "
            "Give it with --decision TEXT."
        )


def sign(view: View, entry: LedgerEntry, event: Signed, person: Person) -> tuple[str, ...]:
    item = view.state.items.get(event.item)
    if item is None or not item.entry.within(view.seen):
        raise RefusedError("The signature names nothing that awaits one.")
    label, asked = view.label(item), item.entry.event
    if why := closed(view, item):
        raise RefusedError(f"{label} cannot be signed: {why}. `qualify pending` lists what can.")
    if event.content != (item.event.content if isinstance(item, Document) else None):
        raise RefusedError(f"The signature is for other content than {label}. Read it again, and then sign.")
    if event.external:
        need = _check_external(view, entry, item, event.external, person)
    else:
        need = check_signer(view, item, person, alone=not event.independent)
    rejects = event.meaning == "rejected"
    if event.meaning != need.meaning and not rejects:
        raise RefusedError(
            f"{label} must next be signed as {need.meaning}, not as {event.meaning}. See `qualify pending`."
        )
    if rejects and not event.comment.strip() and not event.repeat:
        raise RefusedError("A rejection needs its reason. Say what must change.")
    earlier = view.signatures(item)
    completes = not rejects and len(outstanding(view, item)) == 1
    if completes and (waiting := unapproved_basis(view, item)):
        raise RefusedError(
            f"{label} rests on {view.label(waiting[0])}, which is not approved. Sign that first."
        )
    _check_additions(view, item, event, completes)
    if event.meaning == "authorised" and isinstance(asked, KeyRequested | RolesRequested):
        people.check_certificate(view, item, asked, event.chain)

    entry.rely_on(item.entry, *(signature.entry for signature in earlier))
    signature = view.state.signatures[entry.hash] = Signature(entry, event, person, earlier, completes)
    vetoes: tuple[str, ...] = (f"on {item.entry.hash}",) if rejects else ()
    if not rejects:
        entry.exposed_to += (f"on {item.entry.hash}",)
    if completes:
        vetoes = _take_effect(view, item, signature)
    item.signatures.append(signature)
    return vetoes


def _take_effect(view: View, item: SignableItem, signature: Signature) -> tuple[str, ...]:
    entry, asked = signature.entry, item.entry.event
    if isinstance(asked, KeyRequested | RolesRequested):
        view.state.governance |= entry.support
        return people.grant(view, entry, item, asked, (*signature.earlier, signature)[0].event.chain)
    if isinstance(asked, PolicyProposed):
        view.state.governance |= entry.support
        view.state.policies.append(AdoptedPolicy(entry, asked.policy))
    entry.rely_on(*(approval.entry for d in _rested_on(view, item) if (approval := view.approval(d))))
    if isinstance(item, Document) and item.event.released and (change := view.change_of(item)):
        # A decision that was given on an earlier record of this change.
        decided = [s for s in view.rulings(change) if s.event.decision and s.event.item != change.entry.hash]
        entry.rely_on(*(ruling.entry for ruling in decided[-1:]))
    return ()
