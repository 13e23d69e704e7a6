"""Performance qualification: production workloads, measured."""

from validation.model.protocol import Kind
from validation.pq.inference import KIND, draft_test

KINDS: tuple[Kind, ...] = (KIND,)
__all__ = ["KINDS", "draft_test"]
