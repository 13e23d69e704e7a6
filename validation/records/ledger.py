"""Admits entries one by one, parents first. It reads no file and no clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import assert_never

from validation.model.errors import RefusedError
from validation.records import certificates, events
from validation.records.entry import Entry
from validation.records.graph import Node
from validation.records.rules import control, people, signing, work
from validation.records.state import RECOVERY, Item, Person, State, View, name_key

_RECOVERY_MAY = (events.Signed, events.Revoked, events.RolesRequested, events.TimeStamped)


@dataclass
class Ledger:
    state: State = field(default_factory=State)

    @property
    def view(self) -> View:
        return View(self.state)

    @property
    def nodes(self) -> list[Node]:
        return self.state.graph.nodes

    def admit(self, entry: Entry) -> Node:
        """Add a valid entry. For any other, raise RefusedError and change nothing."""
        node = self.place(entry)
        self.check_links(entry)
        self.apply(node, entry)
        return node

    def place(self, entry: Entry, after: Sequence[str] | None = None) -> Node:
        """The entry's node, not yet added. An excerpt names its ancestors by `after`."""
        graph, predicate = self.state.graph, entry.statement.predicate
        past = 0
        for name in predicate.parents if after is None else after:
            parent = graph.by_hash.get(name)
            # Past a gap, assume that all came before, so that one lost file makes one problem.
            past |= parent.past | parent.bit if parent else graph.everything
        index = len(graph.nodes)
        subjects = {subject.name: subject.digest.sha256 for subject in entry.statement.subject}
        return Node(
            hash=entry.hash,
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

    def check_links(self, entry: Entry) -> None:
        graph, predicate = self.state.graph, entry.statement.predicate
        if missing := [name for name in predicate.parents if name not in graph.by_hash]:
            raise RefusedError(f"It follows entry {missing[0][:16]}, which is missing or altered.")
        if predicate.sequence != 1 + max(
            (graph.by_hash[name].sequence for name in predicate.parents), default=0
        ):
            raise RefusedError("Its sequence number does not follow from its parents.")

    def apply(self, node: Node, entry: Entry) -> None:
        event, state = node.event, self.state
        if node.hash in state.graph.by_hash:
            raise RefusedError("The entry occurs twice.")
        if isinstance(event, events.Founded):
            if state.graph.nodes or node.parents or entry.statement.predicate.workspace or not event.chain:
                raise RefusedError("It founds another workspace, with a foreign root.")
            _authenticate(entry, certificates.key_of(event.chain[0]))
            people.found(state, node, event)
            state.governance |= node.support
            state.graph.add(node)
            return
        if not state.founding or entry.statement.predicate.workspace != self.nodes[0].hash or not node.past:
            raise RefusedError("It belongs to another workspace, or the founding entry is missing.")
        view = View(state, node.past)
        if isinstance(event, events.KeyRequested):
            _authenticate(entry, event.public_key)
            people.request_key(view, node, event)
            state.graph.add(node)
        else:
            state.graph.add(node, self._dispatch(view, node, self._actor(view, node, entry)) or ())

    def _actor(self, view: View, node: Node, entry: Entry) -> Person:
        person = self.signer(view, node.actor)
        if person.name == RECOVERY and not isinstance(node.event, _RECOVERY_MAY):
            raise RefusedError("The recovery key only restores and revokes people.")
        if person.name != node.actor:
            raise RefusedError(f"It misspells the name of {person.name}.")
        _authenticate(entry, person.key)
        if node.time > person.expires:
            raise RefusedError(
                f"The certificate of {person.name} expired on {person.expires[:10]}. "
                "Ask for a new one with `qualify people enrol`."
            )
        node.rely_on(person.node)
        node.exposed_to += (people.topic_of(person.name),)
        return person

    def signer(self, view: View, name: str) -> Person:
        founding = self.state.founding
        if founding and name == RECOVERY:
            return people.person_from(self.nodes[0], RECOVERY, ["administrator"], (founding.recovery,))
        person = view.person(name)
        if person is None:
            raise RefusedError(f"{name} is not enrolled. See `qualify people list`.")
        if not person.roles:
            raise RefusedError(f"{name} was revoked on {person.node.time[:10]} and can no longer sign.")
        return person

    def _dispatch(self, view: View, node: Node, actor: Person) -> tuple[str, ...] | None:
        match event := node.event:
            case events.Signed():
                return signing.sign(view, node, event, actor)
            case events.Rendered():
                work.render(view, node, event, actor)
            case events.Issued():
                work.issue(view, node, event)
            case events.RunStarted():
                work.start(view, node, event, actor)
            case events.RunEnded():
                work.end(view, node, event, actor)
            case events.Checked():
                control.check(view, node, event)
            case events.Performed():
                control.perform(view, node, event, actor)
            case events.WithdrawalProposed():
                work.withdraw(view, node, event, actor)
            case events.RolesRequested():
                people.request_roles(view, node, event)
            case events.Revoked():
                vetoes = people.revoke(view, node, event, actor)
                self.state.governance |= node.support
                return vetoes
            case events.PolicyProposed():
                people.require(actor, ["administrator"], "propose a policy")
                self.state.items[node.hash] = Item(node, frozenset({name_key(actor.name)}))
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
            raise RefusedError("It is about no earlier entry.")
        if isinstance(event, events.Acknowledged):
            people.require(actor, ["administrator", "qa"], "acknowledge a clock")
        if isinstance(event, events.Relabelled):
            self.state.suffixes[event.entry] = event.suffix


def _authenticate(entry: Entry, key: str) -> None:
    if entry.key != certificates.key_id(key):
        raise RefusedError(f"It is not signed with the enrolled key of {entry.statement.predicate.actor}.")
    if not certificates.verifies(key, entry.signature, entry.signed):
        raise RefusedError("Its signature does not match its content.")
