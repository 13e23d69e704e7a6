"""Operational qualification: is the arithmetic right?"""

from validation.model.protocol import Kind
from validation.oq import kernels, models

KINDS: tuple[Kind, ...] = (*kernels.KINDS, *models.KINDS)
