"""The entries that a document carries, so that it verifies on its own."""

from pydantic import ValidationError

from validation.model.base import Digest, Model, canonical
from validation.model.errors import DamagedError, RefusedError
from validation.records.entry import parse
from validation.records.graph import Node
from validation.records.ledger import Ledger
from validation.records.reading import Records
from validation.records.state import State


class _Carried(Model):
    entry: str  # the entry's file
    after: tuple[Digest, ...]  # its nearest ancestors among those carried


class Excerpt(Model):
    entries: tuple[_Carried, ...]  # parents first; the last is the document's newest signature


def excerpt(records: Records, last: Node) -> bytes:
    """`last`, what it directly rests on, and whatever decided who could sign."""
    state = records.ledger.state
    chosen, waiting = state.governance & last.past, [last]
    while waiting:
        node = waiting.pop()
        if not node.within(chosen):
            chosen |= node.bit
            waiting += [state.graph.nodes[index] for index in node.embeds]
    carried = []
    for node in state.graph.members(chosen):
        ancestors, nearest = node.past & chosen, []
        while ancestors:
            parent = state.graph.nodes[ancestors.bit_length() - 1]
            nearest.append(parent.hash)
            ancestors &= ~(parent.past | parent.bit)
        carried.append(_Carried(entry=records.files.read(node.path).decode(), after=tuple(nearest)))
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
