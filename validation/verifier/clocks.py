"""Clocks that ran backwards or ahead, and time stamps."""

from collections.abc import Iterable

from validation.ledger import clock, events, timestamps
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding, Records
from validation.ledger.state import View
from validation.schema.errors import DamagedError


class Clocks:
    def __init__(self) -> None:
        self._backwards: dict[str, str] = {}
        self._contradicted: dict[str, str] = {}  # by a time authority
        self._explanations: dict[str, str] = {}  # each with the entry that it is about
        self._latest = ""

    def add(self, records: Records, entries: Iterable[LedgerEntry]) -> list[Finding]:
        """Problems: time stamps that are not genuine."""
        known, problems = records.ledger.state.graph.by_hash, []
        for entry in entries:
            self._latest = max(self._latest, entry.time)
            for parent in filter(None, map(known.get, entry.parents)):
                if entry.time < parent.time:
                    self._backwards[entry.hash] = (
                        f"The clock ran backwards: {entry.time} follows {parent.time}."
                    )
            if type(entry.event) is events.Acknowledged:
                self._explanations[entry.hash] = entry.event.entry
            elif type(entry.event) is events.TimeStamped:
                try:
                    if difference := _check_stamp(records, entry, entry.event):
                        self._contradicted[entry.hash] = difference
                except DamagedError as cause:
                    problems.append(Finding("invalid", entry.path, str(cause)))
        return problems

    def findings(self, view: View) -> list[Finding]:
        known, horizon = view.state.graph.by_hash, clock.horizon()
        ahead = {
            entry.hash: f"It is dated {entry.time}, which is in the future by this machine's clock."
            for entry in (known.values() if self._latest > horizon else ())
            if entry.time > horizon
        }
        explained = {about for own, about in self._explanations.items() if view.counts(known[own])}
        wrong = self._backwards | ahead | self._contradicted
        return [
            Finding(
                "clock", known[name].path, f"{wrong[name]} Explain it with `qualify acknowledge {name[:16]}`."
            )
            for name in sorted(wrong.keys() - explained, key=lambda name: known[name].index)
        ]


def _check_stamp(records: Records, entry: LedgerEntry, event: events.TimeStamped) -> str | None:
    authority = View(records.ledger.state, entry.past).policy.time_authority
    if authority is None or not entry.evidence("token"):
        raise DamagedError("The time stamp has no token, or the policy names no authority.")
    stamped = timestamps.stamped_at(records.evidence(entry, "token"), authority, event.entry)
    if abs(stamped - clock.moment(entry.time)) > clock.TOLERANCE:
        return f"It is dated {entry.time}, but the time authority says {clock.written(stamped)}."
    return None
