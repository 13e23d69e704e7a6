"""Performance qualification: production workloads, measured."""

from validation.model.protocol import Kind
from validation.pq import device, endpoint, fabric, generation, inference, manual, pipeline, training

TIMED: tuple[Kind, ...] = tuple(
    module.KIND for module in (inference, generation, training, endpoint, pipeline, device)
)
KINDS = (*TIMED, manual.KIND, *fabric.KINDS)
__all__ = ["KINDS", "TIMED"]
