"""What a requalification record holds beside its runs, as it is stored."""

from typing import Literal

from validation.schema.base import Model
from validation.schema.facts import Change


class MovedPin(Model):
    protocol: str
    test: str
    fact: str
    before: str
    after: str


class ComparedOutputs(Model):
    """One workload on one device, against its reference."""

    case: str
    result: Literal["identical", "equivalent", "changed"]
    samples: int
    changed: int
    decisions_changed: int


class RequalificationClaims(Model):
    """All of it follows from the assessment and the runs, and `verify` works it out again."""

    changes: tuple[Change, ...]
    pins: tuple[MovedPin, ...]  # which its approval accepts
    outputs: tuple[ComparedOutputs, ...]
    retested: dict[str, tuple[str, ...]]  # tests, by protocol
    not_retested: dict[str, tuple[str, ...]]


class AuthorsRemarks(Model):
    """What a person said of the change. The record's next version keeps it."""

    reason: str = ""
    reference: str = ""  # the site's own number
    untested: tuple[str, ...] = ()
