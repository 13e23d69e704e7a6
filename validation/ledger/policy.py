"""Roles, meanings, and which signatures each kind of document needs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from validation.schema.base import Model, Text, later
from validation.schema.fields import OneOrMore

Role = Literal["administrator", "engineer", "reviewer", "qa", "automation"]
Meaning = Literal["authored", "executed", "reviewed", "approved", "authorised", "rejected"]
DocumentKind = Literal[
    "protocol",
    "report",
    "summary",
    "rules",
    "change",
    "deviation",
    "review",
    "retirement",
    "plan",
    "extract",
    "note",
    "fleet",
    "study",
    "award",
]

JUDGING_ROLES: frozenset[Role] = frozenset({"reviewer", "qa"})
INDEPENDENT: frozenset[Meaning] = frozenset({"reviewed", "approved"})
_FIRST: dict[DocumentKind, Meaning] = {"protocol": "authored", "report": "executed", "summary": "authored"}


class RequiredSignature(Model):
    meaning: Meaning
    by: Annotated[tuple[Role, ...], OneOrMore, Field(min_length=1)]

    def __str__(self) -> str:
        return f"{self.meaning} by {' or '.join(self.by)}"


class TimeAuthority(Model):
    url: Annotated[str, Field(pattern=r"^https?://")]
    root: Text  # the authority's root certificate, as PEM


class Policy(Model):
    signatures: dict[DocumentKind, tuple[RequiredSignature, ...]]  # in the order of signing
    alone: bool = True  # until someone else is an approver, authors may approve their own work, marked so
    external: tuple[DocumentKind, ...] = ()  # kinds whose review or approval may be given elsewhere
    time_authority: TimeAuthority | None = None
    approval_before_testing: bool = later(False)  # an unplanned change is approved before its tests run
    separate_documents: bool = later(False)  # each assessment, protocol and report is signed on its own

    @model_validator(mode="after")
    def _keeps_independence(self) -> Self:
        for kind in _FIRST | self.signatures:
            needs, first = self.signatures.get(kind, ()), _FIRST.get(kind, "authored")
            if len(needs) < 2 or needs[0].meaning != first or needs[-1].meaning != "approved":
                raise ValueError(f"a {kind} must be {first} first and approved last. Correct its list.")
            if first != "executed" and "automation" in needs[0].by:
                raise ValueError(f"automation only executes. Remove it from the {kind}'s list.")
            if any(n.meaning not in INDEPENDENT or not JUDGING_ROLES.issuperset(n.by) for n in needs[1:]):
                raise ValueError(f"once {first}, a {kind} is reviewed or approved, by reviewer or qa only.")
        return self

    def needs(self, kind: DocumentKind) -> tuple[RequiredSignature, ...]:
        """A kind that is not listed is signed as a summary is. A note takes only its author."""
        needs = self.signatures.get(kind, self.signatures["summary"])
        return needs[:1] if kind == "note" else needs

    def record_replaces(self, kind: DocumentKind) -> bool:
        """Whether signing a requalification record stands for signing a report, change or moved pin.

        It never does if the site wants a review of that kind which a summary does not get, or lets only
        the summary be approved elsewhere.
        """
        if self.separate_documents or (self.approval_before_testing and kind != "report"):
            return False
        if "summary" in self.external and kind not in self.external:
            return False
        given = iter(self.needs("summary")[1:])
        return all(
            any(own.meaning == need.meaning and set(own.by) <= set(need.by) for own in given)
            for need in self.needs(kind)[1:]
        ) and (kind == "report" or self.record_replaces("report"))

    @property
    def plan_may_hold_rules(self) -> bool:
        """Not if the site wants the change rules signed otherwise than a plan."""
        only_plan_is_external = "plan" in self.external and "rules" not in self.external
        return self.needs("plan") == self.needs("rules") and not only_plan_is_external

    @property
    def approvers(self) -> frozenset[Role]:
        return frozenset(role for needs in self.signatures.values() for role in needs[-1].by)


def default_policy() -> Policy:
    authored, approved = (
        RequiredSignature(meaning="authored", by=("engineer",)),
        RequiredSignature(meaning="approved", by=("qa",)),
    )
    executed = RequiredSignature(meaning="executed", by=("engineer", "automation"))
    return Policy(
        signatures={
            "protocol": (authored, approved),
            "report": (executed, approved),
            "summary": (authored, approved),
        }
    )
