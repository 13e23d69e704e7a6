"""Performance qualification: production workloads, measured."""

from validation.model.protocol import Kind

KINDS: tuple[Kind, ...] = ()
