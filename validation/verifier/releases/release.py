"""What a target was released on, and what has been recorded about it since."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from validation.ledger.envelope import parse
from validation.ledger.events import StatusChecked
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.state import Document, Run
from validation.portable.files import combined
from validation.schema.change_rules import ChangeRules
from validation.schema.facts import Change, Changes, Fact, Facts, Inventory, Value, changes, same, value_of
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Results
from validation.schema.system import Requirement, Requirements, fleet_of
from validation.schema.usage import State, Usage, together

T = TypeVar("T", LedgerEntry, Run, Document)
_PAPER = ("protocol.", "requirement.")


def is_documentary(fact: str) -> bool:
    """Whether a change is to the documents or this tool, and not to what computes."""
    return fact == "tool" or fact.startswith(_PAPER)


def configuration_items(
    protocols: Mapping[str, str | None],
    inputs: Mapping[str, str | None],
    members: Mapping[str, Mapping[str, str]],
    modules: Mapping[str, str],
    reads: Mapping[str, State],
    requirements: Iterable[Requirement],
    devices: Sequence[str],
    tool: str,
) -> dict[str, Fact]:
    """What is under change control beside the inventory, as facts, so that one comparison serves."""
    values: dict[str, Value] = {"target.device": list(devices), "tool": tool, **reads}
    values |= {f"input.{name}/{file}": own for name, files in members.items() for file, own in files.items()}
    values |= {f"requirement.{item.id}": f"{item.text} ({item.risk} risk)" for item in requirements}
    for family, digests in (("protocol", protocols), ("input", inputs), ("module", modules)):
        values |= {f"{family}.{name}": digest for name, digest in digests.items()}
    return {name: Fact(value=value, source="change control") for name, value in values.items()}


def usage_in(records: Records, run: Run) -> Usage:
    entry = run.endings[-1].entry
    return records.parsed(entry, "usage", Usage) if entry.evidence("usage") else Usage()


def changes_in(records: Records, entry: LedgerEntry) -> list[Change]:
    """What a check or an assessment found."""
    return list(records.parsed(entry, "changes", Changes).changes)


def rules_in(records: Records) -> ChangeRules:
    document = records.view.rules()
    return records.parsed(document.entry, "rules", ChangeRules) if document else ChangeRules()


@dataclass(frozen=True)
class RecordedRun:
    """One protocol of a release. Evidence is read only when it is needed."""

    records: Records
    run: Run

    @functools.cached_property
    def specification(self) -> FrozenProtocol:
        return self.records.executed(self.run)

    @functools.cached_property
    def results(self) -> Results:
        return self.records.parsed(self.run.endings[-1].entry, "results", Results)

    @functools.cached_property
    def usage(self) -> Usage:
        return usage_in(self.records, self.run)


def newest(runs: Sequence[Run]) -> Run:
    """Of those on the target itself: a run across a fleet holds only one node's inventory."""
    return max(runs, key=lambda run: (not run.event.nodes, run.entry.index))


def configuration_items_of(
    records: Records,
    runs: Sequence[Run],
    requirements: Iterable[Requirement],
    moved: Iterable[Change] = (),
) -> Facts:
    """What a release on these runs holds. `moved` has what an omitted test never saw change."""
    usages, assessed = (
        [usage_in(records, run) for run in sorted(runs, key=lambda run: run.entry.index)],
        [*moved],
    )
    modules = {name: digest for usage in usages for name, digest in usage.modules.items()}
    modules |= {
        c.fact.removeprefix("module."): str(c.after) for c in assessed if c.fact.startswith("module.")
    }
    reads: list[dict[str, Any]] = [dict(usage.reads) for usage in usages]
    for change in (c for c in assessed if isinstance(c.after, str | list)):
        for own in (own for own in reads if change.fact in own and own[change.fact] == change.before):
            own[change.fact] = change.after
    specifications, last = [RecordedRun(records, run).specification for run in runs], newest(runs)
    inputs = {item.name: item.sha256 for each in specifications for item in each.inputs}
    members = (pair for usage in usages for pair in usage.members.items())
    return configuration_items(
        {each.id: each.source for each in specifications},
        inputs,
        {name: files for name, files in members if combined(files) == inputs.get(name)},
        modules,
        together(reads, (name for usage in usages for name in usage.written)),
        requirements,
        last.event.devices,
        str(parse(records.files.read(last.entry.path)).statement.predicate.tool),
    )


@dataclass(frozen=True)
class Release:
    records: Records
    summary: Document  # or a fleet report
    target: str

    @classmethod
    def of(cls, records: Records, target: str) -> "Release | None":
        summary = records.view.release(target)
        return cls(records, summary, target) if summary else None

    @property
    def label(self) -> str:
        return self.records.view.label(self.summary)

    @functools.cached_property
    def tested(self) -> dict[str, RecordedRun]:
        runs = self.records.view.released_on(self.summary, self.target)
        return {run.protocol.event.id: RecordedRun(self.records, run) for run in runs}

    @property
    def last_run(self) -> LedgerEntry:
        """When its configuration was last observed."""
        return max((run.entry for run in self.runs), key=lambda entry: entry.index)

    @functools.cached_property
    def facts(self) -> Facts:
        node = newest(self.runs).endings[-1].entry if fleet_of(self.target) else self.summary.entry
        return self.records.parsed(node, "inventory", Inventory).facts

    @functools.cached_property
    def surroundings(self) -> Facts:
        if fleet_of(self.target):
            requirements = self.records.parsed(self.summary.entry, "requirements", Requirements).requirements
            return configuration_items_of(self.records, self.runs, requirements)
        return self.records.parsed(self.summary.entry, "surroundings", Inventory).facts

    @property
    def runs(self) -> list[Run]:
        return [each.run for each in self.tested.values()]

    def unseen_by_its_runs(self) -> list[Change]:
        """What earlier changes moved, whose tests were omitted."""
        own = configuration_items_of(self.records, self.runs, ())
        return [c for c in changes(own, self.surroundings) if c.note == "changed"]

    def read_otherwise(self, usage: Usage) -> list[Change]:
        """What a later run read or imported, and found to be other than it is in this release."""
        seen: dict[str, Value] = {
            **usage.reads,
            **{f"module.{name}": own for name, own in usage.modules.items()},
        }
        known = {name: fact for name, fact in self.surroundings.items() if name in seen}
        return changes(
            known, {name: fact.model_copy(update={"value": seen[name]}) for name, fact in known.items()}
        )

    def checks(self, *results: str) -> list[LedgerEntry]:
        nodes = self.records.ledger.state.checks.get((self.summary.entry.hash, self.target), ())
        seen = self.records.view.seen
        return [
            n
            for n in nodes
            if isinstance(n.event, StatusChecked) and n.event.result in results and n.within(seen)
        ]

    def departures(self) -> list[LedgerEntry]:
        """The checks and assessments that found a difference, oldest first."""
        assessments = [document.entry for document in self.records.view.assessments(self.summary)]
        return sorted([*self.checks("differed"), *assessments], key=lambda entry: entry.index)

    def changes_seen(self) -> list[Change]:
        distinct = {entry.evidence("changes"): entry for entry in self.departures()}.values()
        return [c for entry in distinct for c in changes_in(self.records, entry)]

    def sightings(self) -> Iterator[tuple[LedgerEntry, list[Change]]]:
        """Every difference from this release that was recorded. One that was seen again counts once."""
        yield from self.overlooked.items()
        first = {entry.evidence("changes"): entry for entry in reversed(self.departures())}
        for entry in reversed(first.values()):
            yield entry, changes_in(self.records, entry)

    @functools.cached_property
    def overlooked(self) -> dict[LedgerEntry, list[Change]]:
        """Differences that were recorded while it awaited approval, or on a clone that lacked it."""
        view, summary = self.records.view, self.summary
        differences = unassessed(
            self.records,
            self.target,
            view.change_of(summary) or summary,
            [d for d in view.releases(self.target) if d.entry.index < summary.entry.index],
            lambda: {**self.facts, **self.surroundings},
        )
        approval = view.approval(summary)
        for name in view.of_kind("protocol"):
            for run in _beyond(view.state.attempts.get((name, self.target), []), summary.entry.past):
                # A run that knew of the approval is compared with this release as it starts.
                if run.event.nodes or (approval and approval.entry.within(run.entry.past)):
                    continue
                for ending in view.counted(run.endings):
                    facts = self.records.parsed(ending.entry, "inventory", Inventory).facts
                    moved = changes(self.facts, facts) if facts else []
                    if moved := moved or self.read_otherwise(usage_in(self.records, run)):
                        differences[ending.entry] = moved
        return dict(sorted(differences.items(), key=lambda pair: pair[0].index))


def _beyond(things: Sequence[T], past: int) -> Iterator[T]:
    """Those, newest first, that are not among `past`."""
    oldest = (~past & (past + 1)).bit_length() - 1
    for thing in reversed(things):
        if (entry := thing if isinstance(thing, LedgerEntry) else thing.entry).index < oldest:
            return
        if not entry.within(past):
            yield thing


def unassessed(
    records: Records,
    target: str,
    document: Document,
    releases: Sequence[Document],
    facts: Callable[[], Facts],
) -> dict[LedgerEntry, list[Change]]:
    """How the checks against `releases` that `document` did not know of differ from it, and from `facts`."""
    view, past = records.view, document.entry.past | document.entry.bit
    names = [release.entry.hash for release in releases]
    recorded = [entry for name in names for entry in _beyond(view.state.checks.get((name, target), []), past)]
    recorded += [change.entry for name in names for change in _beyond(view.state.about.get(name, []), past)]
    if not (
        recorded := [entry for entry in recorded if entry.within(view.seen) and entry.evidence("changes")]
    ):
        return {}
    if document.event.kind == "change":
        known = changes_in(records, document.entry)
    else:  # a node's report assesses what had been seen before it
        before = Release.of(replace(records, seen=past & ~document.entry.bit), target)
        known = before.changes_seen() if before and fleet_of(target) else []
    known, values, differences = [c for c in known if not is_documentary(c.fact)], facts(), {}
    for entry in recorded:
        result = entry.event.result if isinstance(entry.event, StatusChecked) else "differed"
        if result == "differed":
            seen = [c for c in changes_in(records, entry) if not any(_covers(k, c) for k in known)]
        elif result == "matched" and entry.time > document.entry.time and document.event.kind == "change":
            seen = [
                Change(fact=c.fact, before=c.after, after=c.before) for c in known if c.note != "rolled back"
            ]
        else:
            continue
        moved = [Change(fact=c.fact, before=value_of(values, c.fact), after=c.after) for c in seen]
        if moved := [c for c in moved if not is_documentary(c.fact) and not same(c.before, c.after)]:
            differences[entry] = moved
    return differences


def _covers(known: Change, seen: Change) -> bool:
    """A spot check's words depend on how many samples it ran."""
    spotted = seen.fact.startswith("outputs.") and "rolled back" not in (known.note, seen.note)
    return known.fact == seen.fact and (spotted or same(known.after, seen.after))
