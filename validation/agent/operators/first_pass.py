"""The first pass of a reference, which also looks at what the workload asks of torch, if it loads that."""

from __future__ import annotations

import sys
from typing import Any

from ..context import Context
from ..models import reference
from ..models.data import Samples
from ..models.source_base import Source


def record(context: Context, model: dict[str, Any], **args: Any) -> dict[str, Any]:
    def calls(source: Source, samples: Samples, size: int) -> dict[str, Any]:
        if "torch" not in sys.modules or not source.in_process or "onnx" in model:
            return {}
        from .measure import first_look

        return {"torch": first_look(context, source, samples, size)}

    return reference.record(context, model, **args, also=calls)
