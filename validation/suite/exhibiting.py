"""The tables and charts that a run's kinds of test add to its report."""

from collections.abc import Iterator, Mapping, Sequence

from validation.agent.context import FAULT
from validation.model.exhibits import Exhibit, Table
from validation.model.facts import Facts
from validation.model.protocol import Specification
from validation.oq.models import outputs, reads
from validation.suite.judging import MALFORMED, Observations, earlier_data
from validation.suite.kinds import compares_outputs, kind_of, lists_reads
from validation.suite.planning import plan


def exhibits(
    specification: Specification,
    devices: Sequence[str],
    facts: Facts,
    observed: Observations,
    baselines: Mapping[str, Observations],
) -> Iterator[tuple[str, str, list[Exhibit]]]:
    """Test, device and exhibits. Cases that share an observation often yield the same one."""
    found: dict[tuple[str, str], list[Exhibit]] = {}
    for planned in plan(specification, facts, devices):
        kind, seen = kind_of(planned.case.judge), observed.steps.get(planned.step or "")
        if not (kind and kind.exhibits and seen and seen.data is not None) or FAULT in seen.data:
            continue
        try:
            made = list(kind.exhibits(planned.case.criterion, seen.data, earlier_data(baselines, planned)))
        except MALFORMED:
            made = [Table("", (), (), f"The observation of {planned.id} is too incomplete to be shown.")]
        kept = found.setdefault((planned.case.test, planned.device or ""), [])
        kept += [exhibit for exhibit in made if exhibit not in kept]
    yield from ((test, device, kept) for (test, device), kept in found.items() if kept)


def for_approval(specification: Specification) -> Iterator[Exhibit]:
    """What a protocol shows of the references and the lists of reads that it freezes."""
    for case in filter(compares_outputs, specification.cases):
        yield from outputs.for_approval(case.criterion)
    for case in filter(lists_reads, specification.cases):
        yield from reads.for_approval(case.criterion)
