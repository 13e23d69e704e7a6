"""Facts about a target, and conditions on them, as templates see them."""

import json
from collections import Counter
from collections.abc import Mapping
from types import SimpleNamespace as View

from validation.iq.expectation import parse
from validation.iq.values import show
from validation.schema.facts import Facts, value_of
from validation.schema.protocol import Condition

_STACK = (
    "os.name",
    "cpu.model",
    "gpu.count",
    "gpu.0.name",
    "nvidia.driver",
    "python.version",
    "package.torch",
    "package.numpy",
)


def stack(*runs: Facts) -> list[View]:
    """The few facts by which a reader recognises the system. Where runs differ, none speaks for the rest."""
    found = []
    for name in _STACK:
        if any(value_of(facts, name) is not None for facts in runs):
            values = list(dict.fromkeys(show(facts[name]) for facts in runs if name in facts))
            found.append(View(name=name, value=" / ".join(values), differs=len(values) > 1))
    return found


def inventory(facts: Facts) -> list[View]:
    """By name, with the long lists of packages last, where they bury nothing."""
    sizes = Counter(name.partition(".")[0] for name in facts if not name.startswith("gpu."))
    ordered = sorted(facts.items(), key=lambda item: (sizes[item[0].partition(".")[0]] > 60, item[0]))
    return [View(name=name, value=show(fact), role=fact.role, source=fact.source) for name, fact in ordered]


def device(name: str, facts: Facts) -> str:
    fact = "cpu.model" if name == "cpu" else f"torch.device.{name.partition(':')[2]}.name"
    model = value_of(facts, fact)
    return f"{name} ({model})" if model else name


def condition(when: Condition) -> str:
    return "; ".join(
        " or ".join(f"({condition(option)})" for option in written)
        if fact == "either"
        else f"{fact}: {parse(written, fact)}"
        for fact, written in sorted(when.items())
    )


def listed(values: Mapping[str, object]) -> str:
    return "; ".join(f"{name}: {_plain(value)}" for name, value in sorted(values.items()) if value)


def _plain(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
