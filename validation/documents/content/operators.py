"""What first pages say about the audit of a workload's operators, and about faults outside its use."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace

from validation.documents.content.wording import Wording
from validation.judging.test_types import lists_use
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Result

WORDS = Wording("operators")


def rules(specification: FrozenProtocol) -> list[str]:
    """What approving the protocol accepts."""
    names = [case.criterion["workload"] for case in specification.cases if lists_use(case)]
    return [WORDS.text("rule", workloads=names)] if names else []


def coverage(results: Iterable[Result]) -> list[str]:
    audits = ((result, result.operators) for result in results if result.operators)
    return [
        WORDS.text(
            "coverage",
            workload=audit.workload,
            coverage=audit.sentence,
            device=result.device if result.id != result.case else "",
        )
        for result, audit in audits
    ]


def open_points(results: Sequence[Result]) -> list[str]:
    audits = (result.operators for result in results if result.operators)
    points = [
        WORDS.text("not_audited", workload=audit.workload, parts=audit.not_audited)
        for audit in audits
        if audit.not_audited
    ]
    if excused := [result.test for result in results if result.outside_use]:
        points.append(WORDS.text("outside_use", cases=len(excused), tests=list(dict.fromkeys(excused))))
    return list(dict.fromkeys(points))


def limitations(results: Iterable[Result]) -> list[SimpleNamespace]:
    """The tests with faults outside the intended use, as a summary lists known limitations."""
    tests: dict[str, dict[str, None]] = {}
    for result in (result for result in results if result.outside_use):
        tests.setdefault(str(result.limitation), {})[result.test] = None
    only_on = WORDS.text("only_on")
    return [SimpleNamespace(cases=list(own), versions=only_on, reason=why) for why, own in tests.items()]
