"""Asks the target for its facts."""

from collections.abc import Sequence
from typing import Any

from validation.iq import image
from validation.iq.inventory import assemble, in_order
from validation.iq.probes import merged
from validation.schema.facts import Inventory, value_of
from validation.schema.protocol import Request
from validation.schema.results import Observation, Reason
from validation.target import containers
from validation.target.session import Session, Step

# The agent stops a silent probe by itself. This leaves time to hash large models on slow disks.
TIMEOUT_S = 4 * 3600


def take_inventory(
    session: Session, probes: Sequence[dict[str, Any]] = (), *, hashing: bool = True
) -> Inventory | Observation:
    """The target's facts, or the observation that says why it gave none.

    From then on the session starts no other container image than the one that it saw here.
    Without `hashing`, the facts that need installed files to be read are unreadable.
    """
    wanted = merged(probes)
    request = Request(
        op="probes.inventory:take",
        args=wanted.model_dump(mode="json") | {"hashing": hashing},
        timeout_s=TIMEOUT_S,
    )
    (observation,) = session.run([Step(request)])
    if observation.data is None:
        return observation
    try:
        readings = dict(observation.data["facts"])
        runtime = readings.get("container.runtime", {}).get("value")
        readings |= image.readings(session.target.container, observation.data["image"], runtime)
        facts = assemble(readings, observation.data["stopped"], wanted)
    except (AttributeError, LookupError, TypeError, ValueError) as cause:
        return Observation(
            failure=Reason.CRASHED, message="The target sent a malformed inventory.", trace=repr(cause)[:2000]
        )
    if digest := value_of(facts, "container.digest"):
        session.target = containers.pinned(session.target, str(digest))
    return Inventory(facts=dict(sorted(facts.items(), key=lambda item: in_order(item[0]))))
