"""Drafts the tests of what a workload asks of torch, from the calls that its first batch made."""

from collections.abc import Iterator
from typing import Any

from validation.oq.operators.audit import PRECISIONS
from validation.oq.operators.common import unseen
from validation.workflow.setup.reference_run import ReferenceRun

Data = dict[str, Any]
_HANDS_OVER = {"to_copy", "copy", "clone"}  # arrays reach any function as tensors


def _calls(recorded: ReferenceRun) -> Data | None:
    """None unless it computes with torch."""
    calls: Data = recorded.seen.get("torch") or {}
    return calls if {operator for operator, _, _ in calls.get("calls", ())} - _HANDS_OVER else None


def audit(name: str, recorded: ReferenceRun) -> list[Data]:
    if not (calls := _calls(recorded)):
        return []
    test = {"type": "operators", "title": "Each operator call is right", "workload": name}
    seen = [precision for precision in PRECISIONS if precision in calls["precisions"]]
    return [test | {"precision": seen[-1]} if seen else test]


def intended_use(name: str, recorded: ReferenceRun, requirement: str) -> Data | None:
    """Only where all its calls can be seen: otherwise torch's open faults would block every release."""
    if not (calls := _calls(recorded)) or unseen(calls):
        return None
    title = "The intended use: a kernel's fault blocks only if the workload calls it in that way"
    return {
        "id": "OQ-USE",
        "verifies": [requirement],
        "type": "intended-use",
        "title": title,
        "workload": name,
    }


def warnings(recorded: ReferenceRun) -> Iterator[str]:
    if error := (recorded.seen.get("torch") or {}).get("error"):
        yield f"No audit of its operators was drafted. {error}"
    elif (calls := _calls(recorded)) and (not_seen := unseen(calls)):
        yield (
            f"The audit of its operators will not see {'; or '.join(not_seen)}. So any fault that the "
            "library's OQ finds blocks release. For torch's open faults, run `qualify check oq-open-faults`."
        )
