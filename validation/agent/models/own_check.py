"""Runs a user's own Python check."""

from __future__ import annotations

import sys
from typing import Any

from ...portable.errors import NotMeasuredError
from .. import remarks
from ..context import Context
from ..entry import bound_entry

MAX_TEXT = 300


def _outcome(context: Context, check: Any) -> dict[str, Any]:
    try:
        result = check()
    except AssertionError as cause:
        context.tell({"aside": f"The check raised {remarks.in_full(cause)}"})
        return {"passed": False, "actual": remarks.raised(cause)}
    passed, actual = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
    if getattr(passed, "shape", None) == ():  # a NumPy or torch truth value
        passed = passed.item()
    if not isinstance(passed, bool):
        raise NotMeasuredError(
            f"The check returned {type(passed).__name__}. Return True or False, or that and what was seen."
        )
    return {
        "passed": passed,
        "actual": f"The check returned {passed}" if actual is None else str(actual)[:MAX_TEXT],
    }


def run(context: Context, check: dict[str, Any], on_device: bool) -> dict[str, Any]:
    if sys.flags.optimize:
        raise NotMeasuredError("Python would skip the check's assertions. Unset PYTHONOPTIMIZE.")
    function = bound_entry(context, check)
    if not on_device:
        if "device" in function.keywords:
            raise NotMeasuredError(f"{check['function']}() takes a device. Add `on_device: true`.")
        return _outcome(context, function)
    import torch

    from ..devices import identity
    from .split import DeviceSplit

    split = DeviceSplit()
    outcome = split.watch(lambda: _outcome(context, function))
    # A check may well compute its expected values on the host.
    places = sorted(set(split.operators) - {"cpu"}) or ["cpu"]
    return {**outcome, **split.report(), "ran_on": [identity(torch.device(place)) for place in places]}
