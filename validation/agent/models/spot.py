"""The spot check: a few of a workload's samples, against its reference."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ..context import Context
from . import sources
from .comparison import ReferenceComparer
from .data import load_samples
from .passes import one_pass
from .recording import read_recording

Data = dict[str, Any]
FEWEST, CONFIRMED = 8, 3


def check(
    context: Context, model: Data, data: Data, batch_size: int, reference: Data, seconds: float
) -> Data:
    """It takes as many samples as took `seconds` when the reference was recorded, evenly spread."""
    samples = load_samples(context, data, stored=True)
    approved = read_recording(context.file(reference["file"]), reference["file"])
    yardstick = ReferenceComparer(approved, reference["tolerance"], reference["rounding"])
    source, total, order = sources.load(context, model, samples), len(samples), np.argsort(approved.samples)

    def changed(rows: Sequence[int]) -> Any:
        digests = samples.digests_at(np.array(rows))
        partners = order[np.searchsorted(approved.samples, digests, sorter=order) % len(order)]
        if (approved.samples[partners] != digests).any():
            raise NotMeasuredError(
                "The reference is of other samples than the data now holds. "
                "Restore the data, or propose a new reference: `qualify reference`."
            )
        now = one_pass(context, source, samples, batch_size, rows)
        return np.array(rows)[yardstick.differences(now, np.arange(len(rows)), partners).changed]

    count = min(total, max(FEWEST, int(total * seconds / max(approved.about["seconds"], 0.05))))
    if count == total:
        return {"samples": total, "of": total, "changed": bool(len(changed(range(total))))}
    # An output may depend on its neighbours, so one that differs runs again among those that it had.
    suspects = changed(np.linspace(0, total - 1, count).round().astype(int).tolist())
    starts = np.unique(suspects // batch_size)[:CONFIRMED] * batch_size
    differs = any(len(changed(range(start, min(start + batch_size, total)))) for start in starts.tolist())
    return {"samples": count, "of": total, "changed": differs}
