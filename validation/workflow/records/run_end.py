"""Judges what a run measured, and records its end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from validation.judging.carry_forward import only, usage_of, with_carried
from validation.judging.planning import resolve
from validation.judging.runs import count_unpassed, manual_steps, results_of
from validation.judging.verdicts import judges
from validation.ledger.events import Performed, RunEnded
from validation.ledger.state import Run
from validation.ledger.transaction import Actor, Transaction
from validation.schema.base import canonical
from validation.schema.facts import Inventory, value_of
from validation.schema.results import Observations, Results, Verdict
from validation.schema.usage import ProcessUsage
from validation.suite.measure import steps_of
from validation.verifier.releases.node import NodeConfigurations
from validation.verifier.releases.release import RecordedRun, Release
from validation.workflow.records.status_checks import append_check

PRINTED = "The target printed to standard output. The text is kept outside Git."


@dataclass(frozen=True)
class RunEvidence:
    inventory: Inventory
    observed: Observations
    published: bool | None = None
    printed: str = ""
    used: Mapping[str, Sequence[ProcessUsage]] = field(default_factory=dict)
    carried: tuple[str, ...] = ()
    source: RecordedRun | None = None  # where the carried tests were measured
    job: str = ""
    members: NodeConfigurations | None = None  # of a run across a fleet
    lost: str = ""  # why its node gave no more
    gone: bool = False  # whatever it had measured
    began: str | None = None
    notices: Sequence[str] = ()


def _unjudged(run: Run, results: Results) -> str:
    """A failed manual step whose case was since removed, renamed or made conditional."""
    judged = {result.case for result in results.results if result.verdict == Verdict.FAIL}
    return " ".join(
        f"{entry.actor} had signed {event.case} as not as expected, "
        f"and this run does not judge it: {event.observed}"
        for entry in run.performed
        if isinstance(event := entry.event, Performed) and not event.as_expected and event.case not in judged
    )


def end_run(
    transaction: Transaction, actor: Actor, run: Run, measured: RunEvidence, *, aborted: bool = False
) -> Results:
    records, facts, devices = transaction.records, measured.inventory.facts, run.event.devices
    specification = records.executed(run)
    anew = only(specification, {case.test for case in specification.cases} - set(measured.carried))
    usage = usage_of(anew, facts, devices, measured.used)
    steps, source = measured.observed.steps | manual_steps(run, specification), None
    if measured.carried and measured.source:
        # The observations come along, so that this run can be a baseline for every test.
        source, earlier = measured.source.run.endings[-1].entry, measured.source.usage
        held = records.parsed(source, "observations", Observations).steps
        names = steps_of(only(specification, measured.carried), facts, devices)
        steps = {name: held[name] for name in names if name in held} | steps
        usage = with_carried(usage, earlier, measured.carried)
    observed = measured.observed.model_copy(update={"steps": steps})
    carried_from = source.hash if source else None
    results = results_of(
        records, run, specification, measured.inventory, observed, measured.carried, carried_from
    )
    # Per-sample data and free text can never be erased from Git, so a site may keep them out.
    sensitive = "elsewhere" if records.store else "evidence"
    attached = {
        "evidence/inventory": canonical(measured.inventory),
        "evidence/results": canonical(results),
        "evidence/usage": canonical(usage),
        f"{sensitive}/observations": canonical(observed),
    }
    if measured.printed and records.store:
        attached["elsewhere/output"] = measured.printed.encode()
    if measured.members:
        attached["evidence/members"] = canonical(measured.members)
    failed, inconclusive = count_unpassed(results, aborted=aborted)
    event = RunEnded(
        run=run.entry.hash,
        outcome="aborted" if aborted else results.verdict,
        node=str(value_of(facts, "host.name") or (run.event.target if run.event.production else "unknown")),
        devices=tuple(resolve(devices, facts)),
        judges=judges(specification),
        published=measured.published,
        notices=tuple(filter(None, (measured.lost, measured.printed and PRINTED, *measured.notices))),
        began=measured.began,
        job=measured.job,
        nodes=tuple(measured.members.configurations) if measured.members else (),
        failed=failed,
        inconclusive=inconclusive,
        carried=measured.carried,
        carried_from=carried_from,
        concern=measured.lost if measured.gone else "" if aborted else _unjudged(run, results),
    )
    compared = not (run.event.change or run.event.nodes or run.event.production)
    release = Release.of(records, run.event.target) if compared else None
    if release and (moved := release.read_otherwise(usage)):
        append_check(transaction, actor, release, "differed", moved)
    transaction.append(actor, event, attached)
    return results
