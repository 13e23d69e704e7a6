"""The entries that a document carries, so that it verifies on its own."""

from pydantic import ValidationError

from validation.ledger.admission import Ledger
from validation.ledger.envelope import parse
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.state import State
from validation.schema.base import Digest, Model, canonical
from validation.schema.errors import DamagedError, RefusedError


class _Carried(Model):
    entry: str  # the entry's file
    after: tuple[Digest, ...]  # its nearest ancestors among those carried


class Excerpt(Model):
    entries: tuple[_Carried, ...]  # parents first; the last is the document's newest signature


def excerpt(records: Records, last: LedgerEntry) -> bytes:
    """`last`, what it directly rests on, and whatever decided who could sign."""
    state = records.ledger.state
    chosen, waiting = state.governance & last.past, [last]
    while waiting:
        entry = waiting.pop()
        if not entry.within(chosen):
            chosen |= entry.bit
            waiting += [state.graph.entries[index] for index in entry.embeds]
    carried = []
    for entry in state.graph.members(chosen):
        ancestors, nearest = entry.past & chosen, []
        while ancestors:
            parent = state.graph.entries[ancestors.bit_length() - 1]
            nearest.append(parent.hash)
            ancestors &= ~(parent.past | parent.bit)
        carried.append(_Carried(entry=records.files.read(entry.path).decode(), after=tuple(nearest)))
    return canonical(Excerpt(entries=tuple(carried)))


def carried(proof: bytes) -> tuple[_Carried, ...]:
    try:
        entries = Excerpt.model_validate_json(proof).entries
    except ValidationError as cause:
        raise DamagedError("Its embedded entries are unreadable.") from cause
    if not entries:
        raise DamagedError("It embeds no entries.")
    return entries


def replay(proof: bytes) -> Ledger:
    """The embedded entries, judged by the same rules as a workspace's."""
    ledger = Ledger(State(partial=True))
    known = ledger.state.graph.by_hash
    for item in carried(proof):
        try:
            entry = parse(item.entry.encode())
            sequence = entry.statement.predicate.sequence
            if any(name not in known or known[name].sequence >= sequence for name in item.after):
                raise RefusedError("It is out of order.")
            after = [*item.after, *(name for name in entry.statement.predicate.parents if name in known)]
            ledger.apply(ledger.place(entry, after), entry)
        except (DamagedError, RefusedError) as cause:
            raise DamagedError(f"An embedded entry is invalid: {cause}") from cause
    return ledger
