"""Asks the target for its facts, and gives each its role."""

import re
from collections.abc import Sequence
from typing import Any

from validation.iq import catalogue, gpus, image
from validation.iq.probes import Probes, merged
from validation.model.facts import Fact, Facts, Inventory, value_of
from validation.model.protocol import Request
from validation.model.results import Observation, Reason
from validation.target import containers
from validation.target.session import Session, Step

# The agent stops a silent probe by itself. This leaves time to hash large models on slow disks.
TIMEOUT_S = 4 * 3600
Readings = dict[str, dict[str, Any]]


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


def in_order(name: str) -> str:
    """A sort key that puts gpu.2 before gpu.10."""
    return re.sub(r"\.(\d)\.", r".0\1.", name)


def assemble(readings: Readings, stopped: dict[str, str | None], probes: Probes) -> dict[str, Fact]:
    """`stopped` has every probe, with the reason if it did not reach its end."""
    readings, stopped = dict(readings), dict(stopped)
    stopped["gpu"] = gpus.number(readings, stopped)
    for probe, reason in stopped.items():
        source = f"the {probe} probe"
        readings[f"probe.{probe}"] = {"value": None if reason else True, "source": source, "reason": reason}
        for name in catalogue.BY_PROBE[probe] if reason else ():
            if not re.search(r"\.N\.|\.NAME", name):
                readings.setdefault(name, {"value": None, "source": source, "reason": reason})
    for family, names in (("site", probes.site), ("artifact", probes.artifacts)):
        for name in names:
            unread = {"value": None, "source": "the protocol's probe", "reason": stopped["site"]}
            readings.setdefault(f"{family}.{name}", unread)
    for name, site in probes.site.items():
        readings[f"site.{name}"] |= {"role": site.role, "unit": site.unit, "identifying": site.identifying}
    gpus.derive(readings)
    facts = {}
    for name, reading in readings.items():
        entry = catalogue.entry_of(name)
        facts[name] = Fact(
            **{"role": entry.role, "unit": entry.unit, "identifying": entry.identifying} | reading
        )
    return facts


def loaded_by_stack(facts: Facts) -> list[str]:
    """The distributions that importing torch and NumPy loads."""
    loaded = value_of(facts, "loaded.distributions")
    return list(loaded) if isinstance(loaded, list) else []
