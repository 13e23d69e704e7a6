"""OQ of whole models, and of checks and results that users bring."""

from validation.model.protocol import Kind
from validation.oq.models import compute_split, invariance, junit, language, outputs, own_check, parity, reads

KINDS: tuple[Kind, ...] = tuple(
    module.KIND for module in (parity, outputs, reads, invariance, compute_split, language, own_check, junit)
)
