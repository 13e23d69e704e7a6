"""The `pipeline` spelling of a workload: an entry point, and a file of requests."""

from __future__ import annotations

from typing import Any

from ..context import Context
from . import inference

Data = dict[str, Any]


def measure(
    context: Context, pipeline: Data, allow_on_cpu: list[str], plan: Data, repeat: int = 1, **requests: Any
) -> Data:
    return inference.measure(
        context, {"entry": pipeline, "allow_on_cpu": allow_on_cpu}, requests, plan, repeat
    )
