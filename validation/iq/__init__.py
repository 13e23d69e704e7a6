"""Installation qualification: the inventory, and tests of its facts."""

from validation.iq.drafting import draft_tests
from validation.iq.evaluation import PSEUDONYM, applies, check_condition
from validation.iq.fact import KIND
from validation.iq.inventory import loaded_by_stack, take_inventory
from validation.iq.probes import Probes, merged
from validation.iq.values import show

KINDS = (KIND,)
__all__ = [
    "KINDS",
    "PSEUDONYM",
    "Probes",
    "applies",
    "check_condition",
    "draft_tests",
    "loaded_by_stack",
    "merged",
    "show",
    "take_inventory",
]
