"""The tables and charts that a run's kinds of test add to its report."""

from collections.abc import Iterator, Mapping, Sequence

from validation.judging.planning import plan
from validation.judging.test_types import compares_outputs, lists_reads, type_of
from validation.judging.verdicts import MALFORMED, earlier_data
from validation.oq.models import outputs, reads
from validation.portable.errors import FAULT
from validation.regression.production import test_type as production
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations


def exhibits(
    specification: FrozenProtocol,
    devices: Sequence[str],
    facts: Facts,
    observed: Observations,
    baselines: Mapping[str, Observations],
) -> Iterator[tuple[str, str, list[Exhibit]]]:
    """Test, device and exhibits. Cases that share an observation often yield the same one."""
    by_test: dict[tuple[str, str], list[Exhibit]] = {}
    for planned in plan(specification, facts, devices):
        kind, seen = type_of(planned.case.judge), observed.steps.get(planned.step or "")
        if not (kind and kind.exhibits and seen and seen.data is not None) or FAULT in seen.data:
            continue
        try:
            made = list(kind.exhibits(planned.case.criterion, seen.data, earlier_data(baselines, planned)))
        except MALFORMED:
            made = [Table("", (), (), f"The observation of {planned.id} is too incomplete to be shown.")]
        kept = by_test.setdefault((planned.case.test, planned.device or ""), [])
        kept += [exhibit for exhibit in made if exhibit not in kept]
    yield from ((test, device, kept) for (test, device), kept in by_test.items() if kept)


def for_approval(specification: FrozenProtocol) -> Iterator[Exhibit]:
    """What a protocol shows of the references and the lists of reads that it freezes."""
    for case in filter(compares_outputs, specification.cases):
        yield from outputs.for_approval(case.criterion)
    for case in filter(lists_reads, specification.cases):
        yield from reads.for_approval(case.criterion)
    yield from production.for_approval(specification.production)
