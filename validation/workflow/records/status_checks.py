"""Records that a target was compared with its release."""

from collections.abc import Mapping, Sequence
from typing import Literal

from validation.ledger.events import StatusChecked
from validation.ledger.transaction import Actor, Transaction
from validation.schema.base import canonical
from validation.schema.facts import Change, Changes
from validation.schema.results import Verdict
from validation.verifier.releases.release import Release

Found = Literal["matched", "differed", "unreachable", "tried", "outlier"]


def append_check(
    transaction: Transaction,
    actor: Actor,
    release: Release,
    result: Found,
    changes: Sequence[Change],
    gate: Verdict | None = None,
    attached: Mapping[str, bytes] | None = None,
) -> None:
    event = StatusChecked(target=release.target, release=release.summary.entry.hash, result=result, gate=gate)
    evidence = {"evidence/changes": canonical(Changes(changes=tuple(changes))), **(attached or {})}
    transaction.append(actor, event, evidence)


def result_of(state: str, changes: Sequence[Change]) -> Found:
    return "unreachable" if state == "unreachable" else "differed" if changes else "matched"
