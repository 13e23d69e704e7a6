"""The audit trail: each entry as who, what, when, old and new value, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import assert_never

from validation.ledger import certificates, events
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import Policy
from validation.ledger.rules import people
from validation.ledger.state import Document, Person, Run, SignableItem, Signature, View


@dataclass(frozen=True)
class TrailLine:
    sequence: int | None  # None, like `entry`, for what is not recorded yet
    time: str
    who: str
    type: str
    item: str
    what: str
    old: str
    new: str
    why: str
    entry: str | None
    counts: bool  # False: overruled by a rejection or revocation on a parallel branch


@dataclass(frozen=True)
class _Told:
    item: str
    what: str
    old: str = ""
    new: str = ""
    why: str = ""


@dataclass(frozen=True)
class EndOfValidity:
    """What ended a version's time in force: a later version, or a withdrawal."""

    item: SignableItem
    approval: Signature

    @property
    def withdrawn(self) -> bool:
        return not isinstance(self.item, Document)


def trail(view: View) -> Iterator[TrailLine]:
    return (line_of(view, node) for node in view.state.graph.entries)


def line_of(view: View, entry: LedgerEntry) -> TrailLine:
    told = vars(_tell(view, entry))
    if number := _sites_number(view, entry):
        told["why"] = f"{told['why']} (Site's number: {number})".lstrip()
    common = entry.sequence, entry.time, entry.actor, entry.event.type
    return TrailLine(*common, **told, entry=entry.hash, counts=view.counts(entry))


def _sites_number(view: View, entry: LedgerEntry) -> str:
    """Of the change or deviation that an entry writes, signs or runs under."""
    event, name = entry.event, entry.hash
    if isinstance(event, events.Signed):
        name = event.item
    elif isinstance(event, events.RunStarted):
        name = event.change or ""
    document = view.state.items.get(name)
    if not isinstance(document, Document):
        return ""
    change = view.change_of(document)
    return document.event.reference or (change.event.reference if change else "")


def ended_by(view: View, item: SignableItem) -> EndOfValidity | None:
    """Whichever came first, so that a later version does not hide a withdrawal."""
    if not isinstance(item, Document) or not view.approval(item):
        return None
    name, own = item.event.id, item.entry
    later = (d for d in view.state.documents[name] if d.entry.index > own.index and view.approval(d))
    withdrawals = (w for w in view.state.withdrawals.get(name, ()) if not w.entry.within(own.past))
    ends = [
        EndOfValidity(by, approval)
        for by in (*islice(later, 1), *withdrawals)
        if (approval := view.approval(by))
    ]
    return min(ends, key=lambda end: end.approval.entry.index, default=None)


def policy_text(policy: Policy) -> str:
    parts = [f"{kind}: {', '.join(map(str, needs))}" for kind, needs in sorted(policy.signatures.items())]
    parts.append(f"working alone: {'allowed' if policy.alone else 'not allowed'}")
    parts.append(f"external approval: {', '.join(policy.external) or 'none'}")
    parts.append(f"time authority: {policy.time_authority.url if policy.time_authority else 'none'}")
    if policy.approval_before_testing:
        parts.append("a change is approved before testing")
    if policy.separate_documents:
        parts.append("a change has separate documents")
    return "; ".join(parts)


def _holding(roles: Iterable[str], key: str) -> str:
    return f"{', '.join(sorted(roles))}; key {certificates.key_id(key)[:16]}"


def _standing(person: Person | None) -> str:
    if person is None:
        return "not enrolled"
    return _holding(person.roles, person.key) if person.roles else "revoked"


def describe(view: View, item: SignableItem) -> str:
    """What a signer is asked to sign."""
    if isinstance(item, Document):
        event = item.event
        if event.kind == "fleet":
            return (
                f"{event.title} (releases {len(event.targets)} node{'s' if len(event.targets) != 1 else ''})"
            )
        notes = [
            event.outcome,
            event.path,
            event.released and event.outcome != "pass" and "accepted with deviation",
            item.is_record and not event.released and "no release",
        ]
        return event.title + (f" ({', '.join(str(note) for note in notes if note)})" if any(notes) else "")
    told = _tell(view, item.entry)
    return f"{told.what.removeprefix('asked for ')}: {told.new}"


def _tell(view: View, entry: LedgerEntry) -> _Told:
    state, before = view.state, View(view.state, entry.past)
    match event := entry.event:
        case events.Founded():
            founder = _holding(event.roles, certificates.key_of(event.chain[0]))
            return _Told(event.system, "founded the workspace", new=f"{founder}; {policy_text(event.policy)}")
        case events.KeyRequested():
            known = before.person(entry.actor)
            what = "key rotation" if event.endorsement else "a replacement key" if known else "enrolment"
            new = _holding(event.roles, event.public_key)
            return _Told(
                view.label(state.items[entry.hash]),
                f"asked for {what} of {entry.actor}",
                _standing(known),
                new,
                event.reason,
            )
        case events.RolesRequested():
            label, old = view.label(state.items[entry.hash]), _standing(before.person(event.person))
            return _Told(
                label,
                f"asked for new roles of {event.person}",
                old,
                ", ".join(sorted(event.roles)),
                event.reason,
            )
        case events.Revoked():
            return _Told(
                event.person, "revoked", _standing(before.person(event.person)), "revoked", event.reason
            )
        case events.PassphraseChanged():
            return _Told(entry.actor, "changed their passphrase")
        case events.PolicyProposed():
            old, new = policy_text(before.policy), policy_text(event.policy)
            return _Told(
                view.label(state.items[entry.hash]), "asked for a new policy", old, new, event.reason
            )
        case events.WithdrawalProposed():
            label = view.label(state.items[entry.hash])
            return _Told(
                label, f"asked for withdrawal of {event.protocol}", "in force", "withdrawn", event.reason
            )
        case events.DocumentWritten():
            earlier = before.document(event.id)
            old = f"v{view.version(earlier)}, content {earlier.event.content[:16]}" if earlier else ""
            new = f"v{event.version}, content {event.content[:16]}"
            return _Told(
                view.label(state.items[entry.hash]), f"drafted the {event.kind}", old, new, event.reason
            )
        case events.Signed():
            return _tell_signature(view, before, entry, event)
        case events.Issued():
            label = view.label(state.items[state.signatures[event.signature].event.item])
            return _Told(
                label,
                "issued the signed file",
                new=next(n for n in entry.subjects if n.startswith("documents/")),
            )
        case events.RunStarted():
            run = state.runs[entry.hash]
            if event.production:
                what = f"checked the production of {event.target} against {view.label(run.protocol)}"
                return _Told(view.label(run), what, new=f"log {event.log}")
            return _Told(
                view.label(run), f"started {view.label(run.protocol)} on {event.target}", new=_progress(run)
            )
        case events.RunEnded():
            what = (
                "recorded the run as aborted"
                if event.outcome == "aborted"
                else "recorded the finding"
                if state.runs[entry.hash].event.production
                else f"completed the run on {event.node}"
            ) + (f" (job {event.job})" if event.job else "")
            return _Told(
                view.label(state.runs[entry.hash]), what, "started", event.outcome, " ".join(event.notices)
            )
        case events.StatusChecked():
            what = f"compared it with {view.label(state.items[event.release])}"
            return _Told(
                event.target, what, new=event.result + (f"; gate: {event.gate}" if event.gate else "")
            )
        case events.Performed():
            new = "as expected" if event.as_expected else "not as expected"
            what = f"carried out {event.case} on {event.target}"
            return _Told(view.label(state.items[event.protocol]), what, new=new, why=event.observed)
        case events.Noticed():
            what = f"a {event.what.replace('_', ' ')}" + (
                " attempt" if event.what == "failed_signing" else ""
            )
            if event.target:
                what += f" on {event.target}"
            return _Told(event.about, f"recorded {what} of {event.time}", new=event.detail)
        case events.Relabelled():
            thing = state.runs.get(event.entry) or state.items.get(event.entry)
            label = view.label(thing) if thing else event.entry[:16]
            return _Told(
                label,
                "settled a clash of numbers",
                label.removesuffix(event.suffix),
                label,
                "Two clones used one number.",
            )
        case events.Acknowledged():
            return _Told(event.entry[:16], "acknowledged a wrong clock", why=event.comment)
        case events.TimeStamped():
            return _Told(event.entry[:16], "obtained a time stamp")
        case _:
            assert_never(event)


def _progress(run: Run) -> str:
    return "started" if run.endings else "started; no end is recorded, so it was aborted or is still running"


def _tell_signature(view: View, before: View, entry: LedgerEntry, event: events.Signed) -> _Told:
    item, signature = view.state.items[event.item], view.state.signatures[entry.hash]
    what = f"signed as {event.meaning}" + ("" if event.independent else ", not independently")
    if external := event.external:
        what = (
            f"recorded as {event.meaning} externally by {external.approver} "
            f"({external.system}, {external.reference})"
        )
    old, new = signature.earlier[-1].event.meaning if signature.earlier else "unsigned", str(event.meaning)
    asked = item.entry.event
    if signature.completes and isinstance(asked, events.KeyRequested | events.RolesRequested):
        name = people.subject_of(item.entry, asked)
        after = View(view.state, entry.past | entry.bit).person(name)
        return _Told(
            view.label(item),
            what,
            f"{name}: {_standing(before.person(name))}",
            _standing(after),
            event.comment,
        )
    if signature.completes and isinstance(asked, events.PolicyProposed):
        return _Told(
            view.label(item), what, policy_text(before.policy), policy_text(asked.policy), event.comment
        )
    return _Told(view.label(item), what, old, new, remarks(event))


def remarks(event: events.Signed) -> str:
    """Signature blocks print this, so its wording is a format."""
    notes = {
        "Scope widened by": ", ".join(event.repeat) and f"{', '.join(event.repeat)}.",
        "Scope narrowed by": ", ".join(event.omit) and f"{', '.join(event.omit)}.",
        "Conclusion:": event.conclusion,
        "": event.comment,
        "Decision on the work done:": event.decision,
    }
    return " ".join(f"{lead} {text}".lstrip() for lead, text in notes.items() if text)


def headline(view: View, entries: Iterable[LedgerEntry]) -> str:
    """A commit message."""
    lines = [f"{told.item}: {told.what}" for told in (_tell(view, entry) for entry in entries)]
    lines = ["".join(filter(str.isprintable, line))[:200] for line in lines]
    return lines[0] if len(lines) == 1 else f"Record {len(lines)} entries\n\n" + "\n".join(lines[:100])
