"""Judges a formal run, with the baselines, manual steps and carried results that the records hold."""

from collections.abc import Iterator, Sequence

from validation.judging.carry_forward import by_test, joined, only
from validation.judging.planning import step_name
from validation.judging.verdicts import judge
from validation.ledger.events import Performed
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observation, Observations, Results, Verdict


def baselines_of(view: View, protocol: str, target: str) -> dict[str, str]:
    """The first and the last run of a protocol that the target was qualified on."""
    releases = list(view.releases(target))

    def first(summaries: Iterator[Document]) -> str | None:
        for summary in summaries:
            for run in view.released_on(summary, target):
                if run.protocol.event.id == protocol and (ending := view.ending(run)):
                    return ending.entry.hash
        return None

    baselines = {"launch": first(reversed(releases)), "previous": first(iter(releases))}
    return {name: entry for name, entry in baselines.items() if entry}


def observed_in(records: Records, baselines: dict[str, str]) -> dict[str, Observations]:
    nodes = records.ledger.state.graph.by_hash
    read = {
        entry: records.parsed(nodes[entry], "observations", Observations) for entry in set(baselines.values())
    }
    return {name: read[entry] for name, entry in baselines.items()}


def manual_steps(run: Run, specification: FrozenProtocol) -> dict[str, Observation]:
    """What people signed for each manual case, as that case's observation."""
    steps = {}
    for case in (case for case in specification.cases if case.request and case.request.op == "manual"):
        tries = [
            {
                "by": entry.actor,
                "time": entry.time,
                "entry": entry.hash,
                "observed": entry.event.observed,
                "as_expected": entry.event.as_expected,
                "attachments": {n.split("/", 1)[1]: d for n, d in entry.subjects.items() if n != "root"},
            }
            for entry in run.performed
            if isinstance(entry.event, Performed) and entry.event.case == case.id
        ]
        steps[step_name(case, None)] = Observation(data={"performed": tries})
    return steps


def results_of(
    records: Records,
    run: Run,
    specification: FrozenProtocol,
    inventory: Inventory,
    observed: Observations,
    carried: Sequence[str] = (),
    carried_from: str | None = None,
    inventory_digest: str | None = None,
) -> Results:
    """Judges what the run measured. Results that it carried stay as their own run judged them."""
    own = only(specification, by_test(specification).keys() - set(carried))
    observed = observed.model_copy(update={"steps": observed.steps | manual_steps(run, own)})
    baselines = observed_in(records, run.event.baselines)
    results = judge(own, run.event.devices, inventory, observed, baselines, inventory_digest)
    if not carried or not carried_from:
        return results
    state = records.ledger.state
    earlier = records.parsed(state.graph.by_hash[carried_from], "results", Results)
    return joined(specification, results, earlier, carried, records.view.label(state.runs[carried_from]))


def count_unpassed(results: Results, *, aborted: bool) -> tuple[int, int]:
    """The failed and the inconclusive results. What an aborted run never reached is neither."""
    verdicts = [result.verdict for result in results.results if result.limitation is None]
    return verdicts.count(Verdict.FAIL), 0 if aborted else verdicts.count(Verdict.INCONCLUSIVE)
