"""Which entries came before which, and which were overruled on a parallel branch.

A set of entries is an integer with one bit for each, so that asking about ancestry costs
the same after ten years as after a day.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from validation.ledger.events import Event
from validation.schema.errors import RefusedError


@dataclass(eq=False, slots=True)
class LedgerEntry:
    """An entry in its place."""

    hash: str
    index: int
    sequence: int
    parents: tuple[str, ...]
    time: str
    actor: str
    event: Event
    subjects: dict[str, str]  # name to SHA-256
    past: int  # its ancestors
    support: int = 0  # itself and all that it relies on: it counts only if each of them does
    exposed_to: tuple[str, ...] = ()  # topics on which a parallel entry overrules it
    embeds: tuple[int, ...] = ()  # the indexes of the entries that go with it into a document

    @property
    def bit(self) -> int:
        return 1 << self.index

    @property
    def path(self) -> str:
        name = f"{self.sequence:06}-{self.event.type.replace('_', '-')}-{self.hash[:16]}.json"
        return f"entries/{self.sequence // 1000:03}/{name}"

    def within(self, entries: int) -> bool:
        return bool(entries >> self.index & 1)

    def rely_on(self, *others: "LedgerEntry", embed: bool = True) -> None:
        for other in others:
            self.support |= other.support
            if embed:
                self.embeds += (other.index,)

    def require_evidence(self, *roles: str) -> None:
        if missing := [role for role in roles if not self.evidence(role)]:
            raise RefusedError(f"The entry names no {missing[0]}.")

    def evidence(self, role: str) -> str | None:
        return self.subjects.get(f"evidence/{role}") or self.subjects.get(f"elsewhere/{role}")


@dataclass
class Graph:
    entries: list[LedgerEntry] = field(default_factory=list)  # parents first
    by_hash: dict[str, LedgerEntry] = field(default_factory=dict)
    heads: dict[str, LedgerEntry] = field(default_factory=dict)
    _vetoes: dict[str, list[LedgerEntry]] = field(default_factory=dict)
    _victims: dict[LedgerEntry, int] = field(default_factory=dict)

    @property
    def everything(self) -> int:
        return (1 << len(self.entries)) - 1

    def members(self, entries: int) -> Iterator[LedgerEntry]:
        while entries:
            lowest = entries & -entries
            yield self.entries[lowest.bit_length() - 1]
            entries ^= lowest

    def alongside(self, entry: LedgerEntry) -> int:
        """The entries that neither came before this one nor knew of it."""
        parallel, reach = (entry.bit - 1) & ~entry.past, entry.sequence
        for later in map(self.entries.__getitem__, range(entry.index + 1, len(self.entries))):
            if later.sequence > reach + 1:  # its parents all knew of it
                break
            if not entry.within(later.past):
                parallel, reach = parallel | later.bit, max(reach, later.sequence)
        return parallel

    def add(self, entry: LedgerEntry, vetoes: Iterable[str] = ()) -> None:
        """`vetoes` are the topics on which this entry overrules those parallel to it."""
        for topic in entry.exposed_to:
            for veto in self._vetoes.get(topic, ()):
                if not veto.within(entry.past):
                    self._victims[veto] = self._victims.get(veto, 0) | entry.bit
        for topic in vetoes:
            self._vetoes.setdefault(topic, []).append(entry)
            for other in self.members(self.everything & ~entry.past):
                if topic in other.exposed_to:
                    self._victims[entry] = self._victims.get(entry, 0) | other.bit
        self.entries.append(entry)
        self.by_hash[entry.hash] = entry
        for parent in entry.parents:
            self.heads.pop(parent, None)
        self.heads[entry.hash] = entry

    def overruled(self, seen: int) -> int:
        """The entries that lost to a revocation or rejection among `seen`."""
        if not self._victims:
            return 0
        vetoes = [veto for veto in self._victims if veto.within(seen)]
        # A leaver cannot undo others' work by back-dating a veto. Two who revoke each other both lose.
        contested = self._victims_of(vetoes)
        beaten = self._victims_of(veto for veto in vetoes if not veto.support & contested)
        live = [veto for veto in vetoes if not veto.support & beaten]
        return self._victims_of(live) & ~sum(veto.bit for veto in live)

    def _victims_of(self, vetoes: Iterable[LedgerEntry]) -> int:
        victims = 0
        for veto in vetoes:
            victims |= self._victims[veto]
        return victims
