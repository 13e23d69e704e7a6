"""Judges what a run measured, and records its end."""

from dataclasses import dataclass

from validation.model.base import canonical
from validation.model.facts import Inventory, value_of
from validation.model.protocol import Specification
from validation.model.results import Results
from validation.records.events import RunEnded
from validation.records.rejudging import observed_in
from validation.records.state import Run
from validation.records.writing import Actor, Transaction
from validation.suite.judging import Observations, judge, judges
from validation.suite.planning import resolve

PRINTED = "The target printed to standard output. The text is kept apart from the measurements."


@dataclass(frozen=True)
class Measured:
    inventory: Inventory
    observed: Observations
    published: bool | None = None
    printed: str = ""


def end_run(
    transaction: Transaction, actor: Actor, run: Run, measured: Measured, *, aborted: bool = False
) -> Results:
    records, facts = transaction.records, measured.inventory.facts
    specification = records.parsed(run.protocol.node, "specification", Specification)
    baselines = observed_in(records, run.event.baselines)
    results = judge(specification, run.event.devices, measured.inventory, measured.observed, baselines)
    # Per-sample data and free text can never be erased from Git, so a site may keep them out.
    sensitive = "elsewhere" if records.store else "evidence"
    attached = {
        "evidence/inventory": canonical(measured.inventory),
        "evidence/results": canonical(results),
        f"{sensitive}/observations": canonical(measured.observed),
    }
    if measured.printed:
        attached[f"{sensitive}/output"] = measured.printed.encode()
    event = RunEnded(
        run=run.node.hash,
        outcome="aborted" if aborted else results.verdict,
        node=str(value_of(facts, "host.name") or "unknown"),
        devices=tuple(resolve(run.event.devices, facts)),
        judges=judges(specification),
        published=measured.published,
        notices=(PRINTED,) if measured.printed else (),
    )
    transaction.append(actor, event, attached)
    return results
