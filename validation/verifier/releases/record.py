"""What a requalification record claims. The same code drafts its claims, and later judges them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from validation.judging.carry_forward import by_test, only
from validation.judging.test_types import compares_outputs
from validation.judging.verdicts import judge
from validation.ledger.records import Records
from validation.ledger.state import Document, Run
from validation.ooxml.sealing import embedded_data
from validation.schema.errors import DamagedError
from validation.schema.facts import Inventory, changes
from validation.schema.requalification import ComparedOutputs, MovedPin, RequalificationClaims
from validation.schema.results import Observations, Results
from validation.verifier.releases.pins import moved_pins
from validation.verifier.releases.release import RecordedRun, Release, changes_in

_SUBJECTS = {
    "changes": "what changed",
    "pins": "which version pins moved",
    "outputs": "whether outputs moved",
    "retested": "what was retested",
    "not_retested": "what was not retested",
}


def _compared(results: Results) -> list[ComparedOutputs]:
    counts = {"result", "samples", "changed", "decisions_changed"}
    return [
        ComparedOutputs(case=result.id, **result.outputs.model_dump(include=counts))
        for result in results.results
        if result.outputs and not result.carried
    ]


def _pins(records: Records, target: str) -> Iterator[MovedPin]:
    view = records.view
    for protocol in view.protocols(target):
        in_force, change = view.approved(protocol.event.id), view.change_of(protocol)
        if in_force and change and in_force is not protocol:
            facts = records.parsed(change.entry, "inventory", Inventory).facts
            pins = moved_pins(records.specification(in_force), records.specification(protocol), facts)
            if pins is None:
                raise DamagedError(
                    f"{view.label(protocol)} differs from {view.label(in_force)} in more than the versions "
                    f"that {view.label(change)} found."
                )
            yield from pins


def claims_of(records: Records, change: Document, runs: Sequence[Run]) -> RequalificationClaims:
    """As `records` stand before the record is written."""
    retested, not_retested, outputs = {}, {}, []
    for run in runs:
        tested = RecordedRun(records, run)
        name, tests = tested.specification.id, list(by_test(tested.specification))
        carried = set(tests)
        if change.entry.within(run.entry.past):
            carried = set(run.endings[-1].event.carried)
            outputs += _compared(tested.results)
        retested[name] = tuple(test for test in tests if test not in carried)
        not_retested[name] = tuple(test for test in tests if test in carried)
    return RequalificationClaims(
        changes=tuple(changes_in(records, change.entry)),
        pins=tuple(_pins(records, change.event.targets[0])),
        outputs=tuple(outputs),
        retested=retested,
        not_retested=not_retested,
    )


def check_record(records: Records, record: Document) -> Iterator[str]:
    """Its outcome and its release are checked as any summary's are."""
    records = replace(records, seen=record.entry.past)
    view, target = records.view, record.event.targets[0]
    change, release, runs = (
        view.change_of(record),
        Release.of(records, target),
        view.released_on(record, target),
    )
    assert change and release
    claimed = records.parsed(record.entry, "claims", RequalificationClaims)
    recomputed = claims_of(records, change, runs)
    for name, subject in _SUBJECTS.items():
        if getattr(claimed, name) != getattr(recomputed, name):
            yield f"What it says of {subject} does not follow from its assessment and runs."
    listed = {each.fact for each in claimed.changes}
    for each in changes(release.facts, records.parsed(change.entry, "inventory", Inventory).facts):
        if each.fact not in listed:
            yield f"It leaves out that {each.fact} changed."
    data = embedded_data(records.evidence(record.entry, "rendered"))
    inside = [Results.model_validate(run["results"]) for run in data["runs"]]
    if RequalificationClaims.model_validate(data["claims"]) != claimed:
        yield "Its Word file holds other claims than its entry."
    if inside != [RecordedRun(records, run).results for run in runs]:
        yield "Its Word file holds other results than its runs."
    # Last, since the observations may be held elsewhere.
    observed = [
        each for run in runs if change.entry.within(run.entry.past) for each in _observed(records, run)
    ]
    if observed != list(claimed.outputs):
        yield f"What it says of {_SUBJECTS['outputs']} does not follow from the observations."


def _observed(records: Records, run: Run) -> list[ComparedOutputs]:
    specification, ending = RecordedRun(records, run).specification, run.endings[-1]
    tests = {case.test for case in specification.cases if compares_outputs(case)} - set(ending.event.carried)
    if not tests:
        return []
    inventory = records.parsed(ending.entry, "inventory", Inventory)
    observations = records.parsed(ending.entry, "observations", Observations)
    return _compared(judge(only(specification, tests), run.event.devices, inventory, observations))
