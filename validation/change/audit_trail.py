"""The audit trail with the values that lie in the evidence: limits, facts and results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from validation.change.revisions import revision_of
from validation.ledger import trail as entries
from validation.ledger.events import RunEnded
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.state import Document
from validation.ledger.trail import TrailLine
from validation.schema.errors import DamagedError, InputError
from validation.schema.facts import sides
from validation.schema.results import Results, Verdict
from validation.verifier.releases.release import changes_in

MOST_LINES = 200


def _lines(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MOST_LINES
    return [*lines[:MOST_LINES], f"and {more:,} more"] if more > 0 else list(lines)


def _values(records: Records, entry: LedgerEntry) -> tuple[list[str], list[str]]:
    """Old and new."""
    state, event = records.ledger.state, entry.event
    item = state.items.get(entry.hash)
    if isinstance(item, Document) and (revision := revision_of(records, item)):
        differences = revision.differences
        return (
            [f"{each.subject}: {each.old}" for each in differences],
            [f"{each.subject}: {each.new} ({each.effect})" for each in differences],
        )
    if entry.evidence("changes"):  # of a check or an assessment
        changes = [(change.fact, *sides(change)) for change in changes_in(records, entry)]
        return [f"{fact}: {old}" for fact, old, _ in changes], [f"{fact}: {new}" for fact, _, new in changes]
    if isinstance(event, RunEnded) and entry.hash in state.runs:
        timed = state.runs[entry.hash].protocol.event.family == "pq"
        if timed or event.failed or event.inconclusive:
            results = records.parsed(entry, "results", Results).results
            told = (r for r in results if not r.carried and (timed or r.verdict != Verdict.PASS))
            return [], [f"{r.id}: {r.actual} ({r.verdict}; expected: {r.expected})" for r in told]
    return [], []


def line_of(records: Records, entry: LedgerEntry) -> TrailLine:
    line = entries.line_of(records.view, entry)
    try:
        old, new = _values(records, entry)
    except (InputError, DamagedError) as cause:  # one lost file must not cost the whole trail
        old, new = [], [f"Its values cannot be read here. {cause}"]
    first, second = (
        "\n".join(filter(None, (own, *_lines(more)))) for own, more in ((line.old, old), (line.new, new))
    )
    return replace(line, old=first, new=second)


def trail(records: Records) -> Iterator[TrailLine]:
    return (line_of(records, entry) for entry in records.ledger.entries)
