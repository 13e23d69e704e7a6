"""Freezes the test that measures a candidate, so that no easier one can stand in for it."""

from validation.judging.test_types import TIMED, type_of
from validation.schema.base import digest_of
from validation.schema.protocol import FrozenProtocol
from validation.selection.study import PinnedTest


def pin_of(specification: FrozenProtocol, test: str) -> PinnedTest | None:
    """None unless it is a timed test. Titles, requirements and other tests are no part of it."""
    cases = [case for case in specification.cases if case.test == test]
    if not cases or type_of(cases[0].judge) not in TIMED or not (request := cases[0].request):
        return None
    hashes = {item.name: item.sha256 for item in specification.inputs if item.name in request.inputs}
    plan = {key: value for key, value in request.args["plan"].items() if key not in ("meter", "powercap")}
    data = request.args.get("data") or {}
    samples = hashes.get(data.get("file", "")) if isinstance(data, dict) else hashes.get(data)
    return PinnedTest(
        protocol=specification.id,
        test=test,
        digest=digest_of([request, hashes, [(case.id, case.criterion, case.when) for case in cases]]),
        conditions=digest_of([plan, samples, cases[0].criterion["rules"]["targets"]]),
        expected=tuple(case.expected for case in cases),
    )
