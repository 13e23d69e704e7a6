"""The `junit` kind: results that another test runner produced."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from validation.oq.models.common import Data, listed
from validation.schema.base import Text
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import FileRef, Freeze
from validation.schema.protocol import CaseDraft, Request, Test, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive
from validation.schema.workload import STACK_FACTS

WORDS = {
    "passed": "passed",
    "failed": "failed",
    "errors": "raised",
    "flaky": "passed on a retry",
    "skipped": "not run",
}


class JunitTest(Test):
    file: FileRef
    select: Annotated[tuple[Text, ...], OneOrMore] = ()  # names or patterns; none means every test
    min_tests: Annotated[int, Field(ge=1)] = 1

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        file = freeze(self.file)
        args = {"file": file, "select": list(self.select)}
        request = Request(op="models.junit:read", args=args, inputs=(file,), per_device=False)
        chosen = f" matching {listed(self.select, 3)}" if self.select else ""
        expected = f"Every imported test{chosen} passed, and there are at least {self.min_tests:,}"
        yield CaseDraft({"min_tests": self.min_tests}, expected, request)


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    counts = {outcome: data["counts"].get(outcome, 0) for outcome in WORDS}
    actual = "Imported: " + ", ".join(f"{n:,} {WORDS[o]}" for o, n in counts.items() if n or o == "passed")
    if data["timestamp"]:
        actual += f"; dated {data['timestamp']}"
    detail = " ".join(
        f"{WORDS[o].capitalize()}: {listed(names)}." for o, names in sorted(data["names"].items()) if names
    )
    if counts["failed"]:
        return decided(False, actual, detail)
    for outcome, reason in (
        ("errors", Reason.RAISED),
        ("flaky", Reason.WITHIN_NOISE),
        ("skipped", Reason.NOT_MEASURED),
    ):
        if counts[outcome]:
            return inconclusive(reason, actual, detail)
    if data["unexplained"]:
        detail = f"The totals of suite '{data['unexplained'][0]}' tell of problems that no test shows."
        return inconclusive(Reason.NOT_MEASURED, actual, detail)
    if data["unmatched"]:
        return inconclusive(Reason.NOT_MEASURED, actual, f"No test matches {listed(data['unmatched'])}.")
    if counts["passed"] < criterion["min_tests"]:
        return inconclusive(Reason.TOO_FEW_SAMPLES, actual, f"Expected at least {criterion['min_tests']:,}.")
    return decided(True, actual, "")


TEST_TYPE = TestType(
    name="junit",
    schema=JunitTest,
    judge=judge,
    method=(
        "Results are imported from a JUnit XML file that this protocol freezes by hash. The tool did not "
        "run these tests, and cannot tell where or on which stack they ran. Every selected test must have "
        "passed; one that was skipped, raised or needed a retry makes the case inconclusive."
    ),
    depends_on=STACK_FACTS,
    origin="imported",
)
