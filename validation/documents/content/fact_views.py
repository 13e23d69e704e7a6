"""Facts about a target, and conditions on them, as templates see them."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from types import SimpleNamespace

from validation.iq.catalogue import title_of
from validation.iq.expectation import parse
from validation.iq.values import show
from validation.schema.facts import Fact, Facts, value_of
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
# An IQ report prints these facts, tested or not: what tells this machine from others, and signs of trouble.
_IDENTITY = (
    *("host.name", "host.maker", "host.model", "host.serial", "container.digest", "container.content"),
    *("gpu.*.serial", "gpu.*.vbios", "env.*"),
)
_TROUBLE_IF_ANY = (
    *("packages.altered", "packages.damaged", "packages.duplicate", "packages.editable", "packages.missing"),
    *("packages.shadowed", "packages.unrecorded", "loaded.altered", "gpu.*.memory_faults"),
    *("gpu.*.ecc.*corrected", "gpu.*.remapped_rows.*", "gpu.*.retired_pages.*"),
)
_TROUBLE_IF_FALSE = ("probe.*", "clock.synchronised")


def stack(*runs: Facts) -> list[SimpleNamespace]:
    """The few facts by which a reader recognises the system. Where runs differ, none speaks for the rest."""
    shown = []
    for name in _STACK:
        if any(value_of(facts, name) is not None for facts in runs):
            values = list(dict.fromkeys(show(facts[name]) for facts in runs if name in facts))
            shown.append(SimpleNamespace(name=name, value=" / ".join(values), differs=len(values) > 1))
    return shown


def _among(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_trouble(name: str, fact: Fact) -> bool:
    if fact.value is False:
        return _among(name, _TROUBLE_IF_FALSE)
    return bool(fact.value) and _among(name, _TROUBLE_IF_ANY)


def notable(facts: Facts, tested: Collection[str]) -> list[SimpleNamespace]:
    """What matters among the facts that no test prints. Signs of trouble come first."""
    shown = [
        SimpleNamespace(name=name, title=title_of(name), value=show(fact), warning=_is_trouble(name, fact))
        for name, fact in sorted(facts.items())
        if _is_trouble(name, fact) or (fact.value and _among(name, _IDENTITY))
        if not _among(name, tested)
    ]
    return sorted(shown, key=lambda fact: not fact.warning)


def unreadable(facts: Facts) -> list[SimpleNamespace]:
    names: dict[str, list[str]] = {}
    for name, fact in sorted(facts.items()):
        if fact.value is None:
            names.setdefault(fact.reason or "", []).append(name)
    return [SimpleNamespace(reason=reason, names=own) for reason, own in names.items()]


def inventory(facts: Facts) -> list[SimpleNamespace]:
    """By name, with the long lists of packages last, where they bury nothing."""
    sizes = Counter(name.partition(".")[0] for name in facts if not name.startswith("gpu."))
    ordered = sorted(facts.items(), key=lambda item: (sizes[item[0].partition(".")[0]] > 60, item[0]))
    return [
        SimpleNamespace(name=name, value=show(fact), role=fact.role, source=fact.source)
        for name, fact in ordered
    ]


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
