"""Asks the target for its facts."""

from collections.abc import Sequence
from typing import Any

from validation.model.base import Model
from validation.model.facts import Inventory
from validation.model.protocol import Request
from validation.model.results import Observation
from validation.target.session import Session, Step


class Probes(Model):
    """What a protocol adds to the inventory."""


def take_inventory(session: Session, probes: Sequence[dict[str, Any]] = ()) -> Inventory | Observation:
    """The target's facts, or the observation that says why it gave none."""
    (observation,) = session.run([Step(Request(op="probes:basics"))])
    return observation if observation.failure else Inventory.model_validate({"facts": observation.data})
