"""Installation qualification: the inventory, and tests of its facts."""

from validation.iq.fact import KIND, applies, check_condition
from validation.iq.inventory import Probes, take_inventory

KINDS = (KIND,)
__all__ = ["KINDS", "Probes", "applies", "check_condition", "take_inventory"]
