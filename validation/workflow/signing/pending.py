"""What awaits signature, and from whom."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from validation.ledger.events import KeyRequested, RolesRequested
from validation.ledger.policy import INDEPENDENT, Meaning, RequiredSignature
from validation.ledger.records import Records
from validation.ledger.rules import people, signatures
from validation.ledger.state import RULES, Document, Person, SignableItem, View, name_key
from validation.ledger.trail import describe
from validation.schema.errors import InputError, RefusedError, WaitingError, suggest
from validation.schema.system import DOCUMENT_IDS
from validation.verifier.releases.gate import ReleaseBlocker
from validation.workflow.protocols.drafts import Draft, draft_of, intended, protocol_drafts, rules_draft
from validation.workflow.signing.refusals import lapsed, rejected_change_of, signing_blocker
from validation.workflow.study import study_files
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.record_store import RecordStore

RECOVERY_NEEDED = "with the recovery key, since nobody else can"


@dataclass(frozen=True)
class SigningTask:
    """One signature to be made. It names exactly what was listed."""

    label: str
    title: str
    meaning: Meaning
    subject: str | Draft  # an item's entry, or a protocol that is not recorded yet
    independent: bool = True


def open_items(view: View) -> list[SignableItem]:
    """Oldest first, so a report comes before its summary."""
    newest = {versions[-1] for versions in view.state.documents.values()}
    if view.overruled:
        newest = {document for name in view.state.documents if (document := view.document(name))}
    items = (item for item in view.state.items.values() if item in newest or not isinstance(item, Document))
    return [item for item in items if not lapsed(view, item)]


def refusal(records: Records, item: SignableItem) -> str | None:
    """Why an open item can only be rejected, and the way on."""
    blocker = signing_blocker(records, item)
    return str(blocker) if blocker else None


def can_be_signed(records: Records, item: SignableItem) -> bool:
    return not lapsed(records.view, item) and not signing_blocker(records, item)


def refused(records: Records) -> dict[str, ReleaseBlocker]:
    """The open items that can only be rejected, by label."""
    view = records.view
    return {view.label(item): why for item in open_items(view) if (why := signing_blocker(records, item))}


def signers(view: View, item: SignableItem) -> str:
    """What an item still needs, and from whom."""
    steps = []
    for need, names in _candidates(view, item):
        if not names and _is_about_a_person(item):
            steps.append(f"{need.meaning} {RECOVERY_NEEDED}")
        else:
            steps.append(f"{need.meaning} by {' or '.join(names or need.by)}")
    return ", then ".join(steps)


def needs_recovery_key(view: View, item: SignableItem) -> bool:
    """Whether nobody who is enrolled can give a request's next signature, as when the only approver asks."""
    return _is_about_a_person(item) and any(not names for _, names in _candidates(view, item)[:1])


def _is_about_a_person(item: SignableItem) -> bool:
    return isinstance(item.entry.event, KeyRequested | RolesRequested)


def _candidates(view: View, item: SignableItem) -> list[tuple[RequiredSignature, list[str]]]:
    """Each signature that is outstanding, with the people who could give it."""
    candidates = []
    for number, need in enumerate(signatures.outstanding(view, item)):
        people = [person for person in view.people() if person.roles & set(need.by)]
        if number == 0:
            people = [person for person in people if _may_sign(view, item, person)]
        else:
            people = [person for person in people if name_key(person.name) not in view.makers(item)]
        candidates.append((need, [person.name for person in people]))
    return candidates


def _may_sign(view: View, item: SignableItem, person: Person) -> bool:
    with suppress(RefusedError):
        return bool(signatures.check_signer(view, item, person, alone=True))
    return False


def find_item(view: View, name: str) -> SignableItem:
    """By document ID (its latest version), by label, or by the name of a person who has a request open."""
    named: dict[str, SignableItem] = {}
    for item in open_items(view):
        if isinstance(item.entry.event, KeyRequested | RolesRequested):
            person = name_key(people.subject_of(item.entry, item.entry.event))
            if person == name_key(name) and person in named:
                raise InputError(
                    f"{name} has several requests open. Name one by its label: `qualify pending`."
                )
            named[person] = item
    named |= {name_key(key): view.document(key) or known[-1] for key, known in view.state.documents.items()}
    if name_key(name) in named:
        return named[name_key(name)]
    for item in reversed(view.state.items.values()):
        number = item.event.number if isinstance(item, Document) else ""
        if name_key(name) == name_key(view.label(item)) or (number and name_key(name) == name_key(number)):
            return item
    hint = suggest(name, view.state.documents) or "See `qualify pending`."
    raise InputError(f"There is no item {name}. {hint}")


def _task(view: View, item: SignableItem, person: Person, alone: bool) -> SigningTask:
    if why := lapsed(view, item):
        raise RefusedError(f"{view.label(item)} cannot be signed: {why}.")
    try:
        need = signatures.check_signer(view, item, person, alone=alone)
    except RefusedError as refusal:
        message = str(refusal)
        for given in view.signatures(item):
            if given.signer.name == person.name and given.event.meaning not in INDEPENDENT:
                message = f"{view.label(item)} is already signed as {given.event.meaning}. {message}"
        if signatures.works_alone(view, item, person):
            message += " If you work alone, sign with --alone; the records then say so."
        raise RefusedError(message) from None
    own = need.meaning in INDEPENDENT and name_key(person.name) in view.makers(item)
    return SigningTask(
        view.label(item), describe(view, item), need.meaning, item.entry.hash, independent=not own
    )


def _other_drafts(workspace: Workspace, protocols: Sequence[Draft], *, asked: bool = False) -> list[Draft]:
    drafts = list(filter(None, [rules_draft(workspace, asked=asked)]))
    if workspace.system.documents.chosen:
        from validation.workflow.protocols.lifecycle_documents import lifecycle_drafts

        drafts = (
            lifecycle_drafts(workspace, intended(workspace, protocols, as_signed=True), asked=asked) + drafts
        )
    return drafts


def _studies(workspace: Workspace, *, asked: bool = False) -> dict[Path, tuple[str, Draft | None]]:
    if not study_files(workspace):
        return {}
    from validation.workflow.study.registration import study_drafts

    # Unless a study is asked for, one that is half written must hold up nothing else.
    return study_drafts(workspace, asked=asked, skip_mistaken=not asked)


def _study_named(place: RecordStore, view: View, name: str) -> tuple[str, Draft | None] | None:
    """By its id or its file."""
    if not isinstance(place, Workspace) or not _may_be_file(view, name, "study"):
        return None
    with suppress(InputError):  # a person's request is signed even while a study is half written
        if not isinstance(find_item(view, name), Document):
            return None
    places = {Path(name).resolve(), (place.root / name).resolve()}
    studies = _studies(place, asked=True).items()
    for path, (study, draft) in studies:
        if study == name or path.resolve() in places:
            return study, draft
    return None


def drafts_in(workspace: Workspace) -> list[Draft]:
    protocols = protocol_drafts(workspace)
    for draft in protocols:
        source = draft.document.fields()["source"]
        if change := rejected_change_of(workspace.records(), draft.id, source):
            label = workspace.records().view.label(change)
            workspace.progress.warn(f"The revision of {draft.id} is left out, since {label} was rejected.")
            protocols = [other for other in protocols if other is not draft]
    studies = [draft for _, draft in _studies(workspace).values() if draft]
    return _other_drafts(workspace, protocols) + protocols + studies


def draft_task(view: View, draft: Draft) -> SigningTask:
    name = draft.id
    version = 1 + max((document.event.version for document in view.state.documents.get(name, ())), default=0)
    first, space, rest = draft.reason.partition(" ")
    reason = (first.lower() if first.isalpha() else first) + space + rest  # a file or an ID keeps its case
    return SigningTask(f"{name} v{version}", f"{draft.title} ({reason})", "authored", draft)


def _authors(place: RecordStore, person: Person) -> Workspace | None:
    roles = place.records().view.policy.signatures["protocol"][0].by
    return place if isinstance(place, Workspace) and person.roles & set(roles) else None


def pending_for(place: RecordStore, person: Person, *, alone: bool = False) -> list[SigningTask]:
    records, workspace = place.records(), _authors(place, person)
    view = records.view
    drafts = drafts_in(workspace) if workspace else []
    revised = {draft.id for draft in drafts}
    tasks: list[SigningTask] = []
    approving: set[SignableItem] = set()
    for item in open_items(view):
        if isinstance(item, Document) and item.event.id in revised:
            continue
        last = len(signatures.outstanding(view, item)) == 1
        if last and not approving.issuperset(signatures.unapproved_basis(view, item)):
            continue
        with suppress(RefusedError):
            task = _task(view, item, person, alone)
            if not signing_blocker(records, item):
                tasks.append(task)
                if last:
                    approving.add(item)
    return tasks + [draft_task(view, draft) for draft in drafts]


def named_for(
    place: RecordStore, person: Person, names: Sequence[str], *, alone: bool = False
) -> list[SigningTask]:
    view, workspace = place.records().view, _authors(place, person)
    drafts, items = {}, set()
    for name in names:
        protocol = place.protocol(name) if isinstance(place, Workspace) and _may_be_file(view, name) else None
        draft = draft_of(workspace, protocol, asked=True) if workspace and protocol else None
        if workspace and name in (RULES, *DOCUMENT_IDS.values()):
            others = _other_drafts(workspace, protocol_drafts(workspace), asked=True)
            draft = next((other for other in others if other.id == name), None)
        written = protocol.id if protocol else None
        if not protocol and not draft and (study := _study_named(place, view, name)):
            written, draft = study[0], study[1] if workspace else None
        if draft:
            drafts[draft.id] = draft_task(view, draft)
        elif written and not view.document(written):
            raise WaitingError(f"{written} must first be signed by its author, an engineer.")
        else:
            items.add(find_item(view, written or name))
    oldest_first = sorted(items, key=lambda item: item.entry.index)
    return [*(_task(view, item, person, alone) for item in oldest_first), *drafts.values()]


def _may_be_file(view: View, name: str, kind: str = "protocol") -> bool:
    """Reading the protocols is slow, and a broken one should not hold up a report."""
    document = view.document(name)
    return not name.startswith("REQ-") and (document is None or document.event.kind == kind)


def draft_path(place: RecordStore, view: View, document: Document) -> Path:
    return place.drafts / f"{document.event.id}-v{view.version(document)}.docx"
