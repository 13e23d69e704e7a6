"""The scope of a change, as its assessment proposed it and its approval left it."""

from collections.abc import Iterable, Sequence

from validation.ledger.records import Records
from validation.ledger.state import Document, Signature
from validation.schema.assessment import ImpactAssessment, ScopeDecision
from validation.schema.errors import InputError
from validation.schema.requalification import RequalificationClaims


def check_adjustment(tests: Sequence[ScopeDecision], repeat: Sequence[str], omit: Sequence[str]) -> None:
    if unknown := [name for name in (*repeat, *omit) if not any(test.among([name]) for test in tests)]:
        raise InputError(
            f"The assessment has no test {unknown[0]}. Name a test, a protocol, or iq, oq or pq."
        )
    if fixed := [test for test in tests if test.required and test.among(omit)]:
        raise InputError(f"{fixed[0].id} cannot be omitted. {fixed[0].reason}")


def widened(tests: Iterable[ScopeDecision], approval: Signature) -> tuple[ScopeDecision, ...]:
    repeated = {"action": "repeat", "reason": f"Widened by {approval.by}."}
    return tuple(
        test.model_copy(update=repeated)
        if test.action != "repeat" and test.among(approval.event.repeat)
        else test
        for test in tests
    )


def adjusted(tests: Sequence[ScopeDecision], approval: Signature | None) -> tuple[ScopeDecision, ...]:
    if approval is None:
        return tuple(tests)
    omitted = {"action": "omit", "reason": f"Narrowed by {approval.by}: {approval.event.comment}"}
    return tuple(
        test.model_copy(update=omitted)
        if test is wider and test.action != "omit" and not test.required and test.among(approval.event.omit)
        else wider
        for test, wider in zip(tests, widened(tests, approval), strict=True)
    )


def assessment_in(records: Records, change: Document) -> ImpactAssessment:
    return records.parsed(change.entry, "assessment", ImpactAssessment)


def scope_of(records: Records, change: Document, approval: Signature | None) -> tuple[ScopeDecision, ...]:
    tests = adjusted(assessment_in(records, change).impact.tests, approval)
    for ruling in records.view.rulings(change):
        if ruling.event.meaning == "rejected":  # of a record, which was sent back for more tests
            tests = widened(tests, ruling)
    return tests


def not_repeated(records: Records, record: Document) -> list[ScopeDecision]:
    """What QA can add to the scope of a requalification record."""
    change = records.view.change_of(record)
    assert change
    left = records.parsed(record.entry, "claims", RequalificationClaims).not_retested
    return [t for t in assessment_in(records, change).impact.tests if t.id in left.get(t.protocol, ())]


def check_widening(records: Records, record: Document, repeat: Sequence[str]) -> None:
    view = records.view
    change = view.change_of(record)
    assert change
    check_adjustment(assessment_in(records, change).impact.tests, repeat, ())
    if not any(test.among(repeat) for test in not_repeated(records, record)):
        raise InputError(
            f"{view.label(record)} repeated {', '.join(repeat)} already. Approve it, or reject it."
        )
