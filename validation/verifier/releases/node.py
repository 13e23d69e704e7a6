"""Where one node of a fleet stands, from its latest runs. The same code drafts a report, and judges it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from validation.ledger.documents.fleet_report import stands
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.schema.base import Digest, Model, digest_of
from validation.schema.coverage import trace
from validation.schema.facts import Change, Facts, changes, configuration, same, value_of
from validation.schema.results import Results, Verdict
from validation.schema.system import Requirement
from validation.schema.usage import SEEN
from validation.verifier.releases.gate import replaced
from validation.verifier.releases.release import (
    Release,
    changes_in,
    configuration_items_of,
    is_documentary,
    newest,
)
from validation.verifier.releases.summary import acceptable, facts_of, unlisted_workload

# The first two may be used.
Word = Literal[
    "released", "stands", "retired", "missing", "changed", "blocked", "inconclusive", "failed", "outlier"
]


class NodeConfigurations(Model):
    """The configuration of each node that took part in a run across a fleet, by its digest."""

    configurations: dict[str, Digest]


@dataclass
class NodeStanding:
    target: str
    word: Word
    why: str = ""
    runs: Sequence[Run] = ()  # the latest complete ones
    release: Release | None = None  # the one in force
    changes: Sequence[Change] = ()  # since that
    deviations: list[Document] = field(default_factory=list)  # that its release would cite

    @property
    def usable(self) -> bool:
        return self.word in ("released", "stands")


def why_missing(view: View, target: str, protocol: Document) -> str:
    run = view.last_run(protocol.event.id, target)
    if run is None or not run.protocol.tests_as(protocol):
        return f"{view.label(protocol)} has not been run."
    if (ending := view.ending(run)) is None:
        return "Its run has not been collected."
    return (
        " ".join(ending.event.notices)
        if ending.event.outcome == "aborted"
        else "It was left out of the fabric test."
    )


@dataclass(frozen=True)
class NodeJudge:
    """Of nodes that have a complete run of every protocol."""

    records: Records
    requirements: Sequence[Requirement]
    _members: dict[Run, NodeConfigurations] = field(default_factory=dict)

    def standing(self, target: str, results: Mapping[Run, Results]) -> NodeStanding:
        runs, view = list(results), self.records.view
        standing = NodeStanding(target, "released", runs=runs, release=Release.of(self.records, target))
        earlier = standing.release
        written = {
            run: view.deviation(run)
            for run in view.deviating(target)
            if run in runs
            or run in view.open_deviations(target)
            or not (earlier and run.entry.within(earlier.summary.entry.past))
        }
        standing.deviations = list(dict.fromkeys(filter(None, written.values())))
        refusal = self._stale(standing) or self._unpassed(standing, results, written)
        if refusal:
            standing.word, standing.why = refusal
        elif (
            earlier
            and not standing.changes
            and _own(runs) == _own(earlier.runs)
            and _approved(view, standing)
        ):
            standing.word, standing.why = "stands", f"Released by {earlier.label}."
        return standing

    def _unpassed(
        self, standing: NodeStanding, results: Mapping[Run, Results], written: Mapping[Run, Document | None]
    ) -> tuple[Word, str] | None:
        view = self.records.view
        for verdict in (Verdict.FAIL, Verdict.INCONCLUSIVE):
            for run, own in results.items():
                if own.verdict == verdict and not stands(run, standing.deviations):
                    tests = (
                        ", ".join(list(dict.fromkeys(r.test for r in own.unpassed))[:5])
                        or "nothing was tested"
                    )
                    word: Word = "failed" if verdict == Verdict.FAIL else "inconclusive"
                    return word, f"{run.protocol.event.id}: {tests}."
        if unwritten := [run for run, document in written.items() if document is None]:
            return "blocked", f"{view.deviation_label(unwritten[0])} must be written up."
        traced = trace(self.requirements, {run.entry.hash: own for run, own in results.items()})
        all_passed = all(own.verdict == Verdict.PASS for own in results.values())
        if gaps := [c for c in traced if not c.results or (all_passed and c.verdict != Verdict.PASS)]:
            return "inconclusive", f"No test of {gaps[0].requirement.id} passed."
        if not acceptable(self.requirements, list(results.values())):
            return "inconclusive", "A case was not measured, which no deviation can accept."
        excused = any(result.outside_use for own in results.values() for result in own.results)
        if excused and (unlisted := unlisted_workload(self.records, results)):
            return "blocked", unlisted
        return None

    def _stale(self, standing: NodeStanding) -> tuple[Word, str] | None:
        """A node that changed is tested again in full, so all its runs are of one configuration."""
        records, own, last = self.records, _own(standing.runs), newest(standing.runs)
        if not own:
            return "missing", "No protocol tests the node itself."
        facts = facts_of(records, last)
        for run in standing.runs:
            if run.event.nodes:
                if run not in self._members:
                    self._members[run] = records.parsed(run.endings[-1].entry, "members", NodeConfigurations)
                if self._members[run].configurations.get(standing.target) != digest_of(configuration(facts)):
                    return "changed", f"It was configured otherwise in {run.protocol.event.id}."
            elif run is not last and (moved := changes(facts_of(records, run), facts)):
                return "changed", f"Its runs differ in {moved[0].fact}."
            elif run.event.devices != last.event.devices:
                return "changed", "Its runs differ in their devices."
        return self._since_release(standing, standing.release, facts) if standing.release else None

    def _since_release(
        self, standing: NodeStanding, release: Release, facts: Facts
    ) -> tuple[Word, str] | None:
        own = _own(standing.runs)
        tested = {**facts, **configuration_items_of(self.records, standing.runs, self.requirements)}
        moved = {c.fact: c for c in changes({**release.facts, **release.surroundings}, tested)}
        oldest, first = min(run.endings[-1].entry.index for run in own), True
        for check in release.departures():
            for seen in (c for c in changes_in(self.records, check) if not is_documentary(c.fact)):
                now = value_of(tested, seen.fact)
                if oldest < check.index and (first or not same(seen.after, now)):
                    return "changed", f"{seen.fact} changed after it was tested."
                undone = Change(fact=seen.fact, before=seen.after, after=now, note="rolled back")
                moved |= {seen.fact: undone} if seen.fact not in moved else {}
                first = False
        standing.changes = list(moved.values())
        # A module that only a new run looked for is no change to what the others ran on.
        stack = [c.fact for c in standing.changes if not is_documentary(c.fact) and not _follows_protocol(c)]
        if stack and set(own) & set(release.runs):
            return "changed", f"{stack[0]} changed, and not every protocol was run again."
        return None


def _own(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if not run.event.nodes]


def _approved(view: View, standing: NodeStanding) -> bool:
    """Whether nothing has come up that only a new release can lift."""
    assert standing.release
    accepted = view.cited(standing.release.summary)
    held = standing.release.checks("outlier") or any(replaced(standing.release))
    return not held and all(d in accepted or d.event.retests for d in standing.deviations)


def _follows_protocol(change: Change) -> bool:
    return change.note in ("added", "removed") and change.fact.startswith(("module.", "input.", *SEEN))
