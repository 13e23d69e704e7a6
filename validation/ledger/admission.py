"""Admits entries one by one, parents first. It reads no file and no clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import assert_never

from validation.ledger import certificates, events
from validation.ledger.envelope import Envelope
from validation.ledger.graph import LedgerEntry
from validation.ledger.rules import change_control, people, runs, signatures
from validation.ledger.rules.documents import issue, render, withdraw
from validation.ledger.state import RECOVERY, Person, SignableItem, State, View, name_key
from validation.schema.errors import RefusedError

_RECOVERY_MAY = (events.Signed, events.Revoked, events.RolesRequested, events.TimeStamped)


@dataclass
class Ledger:
    state: State = field(default_factory=State)

    @property
    def view(self) -> View:
        return View(self.state)

    @property
    def entries(self) -> list[LedgerEntry]:
        return self.state.graph.entries

    def admit(self, envelope: Envelope) -> LedgerEntry:
        """Add a valid entry. For any other, raise RefusedError and change nothing."""
        entry = self.place(envelope)
        self.check_links(envelope)
        self.apply(entry, envelope)
        return entry

    def place(self, envelope: Envelope, after: Sequence[str] | None = None) -> LedgerEntry:
        """The entry's node, not yet added. An excerpt names its ancestors by `after`."""
        graph, predicate = self.state.graph, envelope.statement.predicate
        past = 0
        for name in predicate.parents if after is None else after:
            parent = graph.by_hash.get(name)
            # Past a gap, assume that all came before, so that one lost file makes one problem.
            past |= parent.past | parent.bit if parent else graph.everything
        index = len(graph.entries)
        subjects = {subject.name: subject.digest.sha256 for subject in envelope.statement.subject}
        return LedgerEntry(
            hash=envelope.hash,
            index=index,
            sequence=predicate.sequence,
            parents=predicate.parents,
            time=predicate.time,
            actor=predicate.actor,
            event=predicate.event,
            subjects=subjects,
            past=past,
            support=1 << index,
        )

    def check_links(self, envelope: Envelope) -> None:
        graph, predicate = self.state.graph, envelope.statement.predicate
        if missing := [name for name in predicate.parents if name not in graph.by_hash]:
            raise RefusedError(f"It follows entry {missing[0][:16]}, which is missing or altered.")
        if predicate.sequence != 1 + max(
            (graph.by_hash[name].sequence for name in predicate.parents), default=0
        ):
            raise RefusedError("Its sequence number does not follow from its parents.")

    def apply(self, entry: LedgerEntry, envelope: Envelope) -> None:
        event, state = entry.event, self.state
        if entry.hash in state.graph.by_hash:
            raise RefusedError("The entry occurs twice.")
        if isinstance(event, events.Founded):
            if (
                state.graph.entries
                or entry.parents
                or envelope.statement.predicate.workspace
                or not event.chain
            ):
                raise RefusedError("It founds another workspace, with a foreign root.")
            _authenticate(envelope, certificates.key_of(event.chain[0]))
            people.found(state, entry, event)
            state.governance |= entry.support
            state.graph.add(entry)
            return
        if (
            not state.founding
            or envelope.statement.predicate.workspace != self.entries[0].hash
            or not entry.past
        ):
            raise RefusedError("It belongs to another workspace, or the founding entry is missing.")
        view = View(state, entry.past)
        if isinstance(event, events.KeyRequested):
            _authenticate(envelope, event.public_key)
            people.request_key(view, entry, event)
            state.graph.add(entry)
        else:
            state.graph.add(entry, self._dispatch(view, entry, self._actor(view, entry, envelope)) or ())

    def _actor(self, view: View, entry: LedgerEntry, envelope: Envelope) -> Person:
        person = self.signer(view, entry.actor)
        if person.name == RECOVERY and not isinstance(entry.event, _RECOVERY_MAY):
            raise RefusedError(
                "The recovery key only restores and revokes people. "
                "For anything else, sign with your own key."
            )
        if person.name != entry.actor:
            raise RefusedError(f"It misspells the name of {person.name}.")
        _authenticate(envelope, person.key)
        if entry.time > person.expires:
            raise RefusedError(
                f"The certificate of {person.name} expired on {person.expires[:10]}. "
                "Ask for a new one with `qualify people enrol`."
            )
        entry.rely_on(person.entry)
        entry.exposed_to += (people.topic_of(person.name),)
        return person

    def signer(self, view: View, name: str) -> Person:
        founding = self.state.founding
        if founding and name == RECOVERY:
            return people.person_from(self.entries[0], RECOVERY, ["administrator"], (founding.recovery,))
        person = view.person(name)
        if person is None:
            raise RefusedError(f"{name} is not enrolled. See `qualify people list`.")
        if not person.roles:
            raise RefusedError(
                f"{name} was revoked on {person.entry.time[:10]} and can no longer sign. "
                "To sign again, they must enrol anew: `qualify people enrol`."
            )
        return person

    def _dispatch(self, view: View, entry: LedgerEntry, actor: Person) -> tuple[str, ...] | None:
        match event := entry.event:
            case events.Signed():
                return signatures.sign(view, entry, event, actor)
            case events.DocumentWritten():
                render(view, entry, event, actor)
            case events.Issued():
                issue(view, entry, event)
            case events.RunStarted():
                runs.start(view, entry, event, actor)
            case events.RunEnded():
                runs.end(view, entry, event, actor)
            case events.StatusChecked():
                change_control.check(view, entry, event)
            case events.Performed():
                change_control.perform(view, entry, event, actor)
            case events.WithdrawalProposed():
                withdraw(view, entry, event, actor)
            case events.RolesRequested():
                people.request_roles(view, entry, event)
            case events.Revoked():
                vetoes = people.revoke(view, entry, event, actor)
                self.state.governance |= entry.support
                return vetoes
            case events.PolicyProposed():
                people.require(actor, ["administrator"], "propose a policy")
                self.state.items[entry.hash] = SignableItem(entry, frozenset({name_key(actor.name)}))
            case events.Relabelled() | events.Acknowledged() | events.TimeStamped():
                self._remark(view, event, actor)
            case events.PassphraseChanged() | events.Noticed() | events.Founded() | events.KeyRequested():
                pass
            case _:
                assert_never(event)
        return None

    def _remark(
        self, view: View, event: events.Relabelled | events.Acknowledged | events.TimeStamped, actor: Person
    ) -> None:
        about = self.state.graph.by_hash.get(event.entry)
        if not about or not about.within(view.seen):
            raise RefusedError(
                "It names an entry that does not come before it. `qualify log` lists the entries."
            )
        if isinstance(event, events.Acknowledged):
            people.require(actor, ["administrator", "qa"], "acknowledge a clock")
        if isinstance(event, events.Relabelled):
            self.state.suffixes[event.entry] = event.suffix


def _authenticate(envelope: Envelope, key: str) -> None:
    if envelope.key != certificates.key_id(key):
        raise RefusedError(f"It is not signed with the enrolled key of {envelope.statement.predicate.actor}.")
    if not certificates.verifies(key, envelope.signature, envelope.signed):
        raise RefusedError("Its signature does not match its content.")
