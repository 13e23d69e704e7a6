"""Tells a regression from noise, class by class."""

from validation.model.protocol import Kind

KINDS: tuple[Kind, ...] = ()
