"""Operational qualification: is the arithmetic right?"""

from validation.model.protocol import Kind

KINDS: tuple[Kind, ...] = ()
