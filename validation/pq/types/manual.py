"""The `manual` kind: scripted steps that a person carries out and signs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from validation.schema.base import Model, Text
from validation.schema.errors import InputError
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, Test, TestType
from validation.schema.results import Judgement, Reason, Verdict, inconclusive


class ScriptedStep(Model):
    do: Text
    expect: Text
    attachment: bool = False  # a screenshot or print-out is required


class ManualTest(Test):
    steps: Annotated[tuple[ScriptedStep, ...], Field(min_length=1)]

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        for number, step in enumerate(self.steps, 1):
            args = {"case": f"{self.id}/{number}"}
            yield CaseDraft(
                {"attachment": step.attachment},
                f"Do: {step.do}\nExpect: {step.expect}"
                + ("\nAttach the evidence." if step.attachment else ""),
                Request(op="manual", args=args, per_device=False, local=True),
                name=str(number),
            )


def read(args: dict[str, Any], locate: Callable[[str], Path]) -> dict[str, Any]:
    """A formal run takes the observation from signed entries instead."""
    raise InputError("A person carries this step out, with `qualify perform`. A dry run cannot.")


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    tries = data["performed"]
    if not tries:
        return inconclusive(Reason.NOT_MEASURED, "Nobody carried the step out.")
    actual = "\n".join(
        f"{each['observed']} ({'as' if each['as_expected'] else 'not as'} expected; "
        f"signed by {each['by']}, {each['time']}"
        + "".join(f"; {name}, SHA-256 {digest[:12]}" for name, digest in sorted(each["attachments"].items()))
        + ")"
        for each in tries
    )
    if not all(each["as_expected"] for each in tries):
        return Judgement(verdict=Verdict.FAIL, actual=actual)
    if criterion["attachment"] and not any(each["attachments"] for each in tries):
        return inconclusive(Reason.NOT_MEASURED, actual, "The required attachment is missing.")
    return Judgement(verdict=Verdict.PASS, actual=actual)


TEST_TYPE = TestType(
    name="manual",
    schema=ManualTest,
    judge=judge,
    method=(
        "A person carries out each step after the protocol is approved, and signs what they observed. "
        "The next run takes up every such signature. One that is not as expected fails the step, "
        "whatever a later try shows."
    ),
    depends_on=("*",),
    read=read,
    origin="observed by a person",
)
