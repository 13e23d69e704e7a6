"""What is recorded of a failed call: where it was, and lines that show the fault with torch alone."""

from __future__ import annotations

import contextlib
import math
from typing import Any

from ..kernels.deviation import rounded_up
from .audit import Audit, FailedCall
from .comparison import WorstElement
from .watcher import Watcher

Data = dict[str, Any]
# Tried in turn. They are fixed, so that the lines tell nothing of the real operands' size.
SCALES = ("", ".mul(30)", ".mul(1e3)", ".mul(1e5)", ".mul(1e-3)", ".mul(1e-6)", ".add(100)", ".add(4096)")
_FLAGS = {
    "tf32": ['torch.set_float32_matmul_precision("high")'],
    "bf16": ['torch.set_float32_matmul_precision("medium")'],
    "fp32": ["torch.backends.cudnn.allow_tf32 = False"],
}


def _wrong_element(set_up: list[str], call: str) -> WorstElement | None:
    names: Data = {}
    audit = Audit()
    exec("\n".join(set_up), names)
    with Watcher(audit).watching():
        exec(call, names)
    element = audit.failures[0].errors.element if audit.failures else None
    return element if element and element.wrong else None


def _assertion(element: WorstElement) -> str:
    value = f"{element.result}{element.at or ''}.item()"
    if not math.isfinite(element.reference):
        return f'assert str({value}) == "{element.reference}"  # {element.given!r}'
    return f"assert abs({value} - {element.reference!r}) <= {element.limit!r}  # {element.given!r}"


def _lines(failure: FailedCall) -> tuple[list[str], bool]:
    """And whether they show the fault."""
    drawn, precision = failure.call, failure.precision
    flagged = precision.factor or (precision.name == "fp32" and "cuda" in "".join(drawn.draws))
    call = [*(_FLAGS[precision.name] if flagged else ()), drawn.call]
    for scale in SCALES:
        with contextlib.suppress(Exception):  # drawn values need not suit the operator
            if element := _wrong_element(drawn.set_up(scale), drawn.call):
                return [*drawn.set_up(scale), *call, _assertion(element)], True
    return [*drawn.set_up(""), *call], False


def recorded(failure: FailedCall) -> Data:
    element, (lines, shown) = failure.errors.element, _lines(failure)
    assert element
    return {
        "operator": failure.call.operator,
        "layer": failure.layer,
        "operands": failure.call.operands,
        "precision": failure.precision.name,
        "worst": rounded_up(failure.errors.worst),
        "typical": rounded_up(failure.errors.typical),
        **{key: getattr(element, key) for key in ("result", "shape", "at", "wrong", "sampled")},
        "lines": lines,
        "shown": shown,
    }
