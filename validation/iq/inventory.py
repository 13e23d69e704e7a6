"""Gives each of the target's readings its role as a fact."""

import re
from typing import Any

from validation.iq import catalogue, gpus
from validation.iq.probes import Probes
from validation.schema.facts import Fact, Facts, value_of

Readings = dict[str, dict[str, Any]]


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
