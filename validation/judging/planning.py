"""Decides, from the facts alone, which cases apply and on which devices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from validation.iq.evaluation import applies
from validation.schema.base import canonical, digest_of
from validation.schema.facts import Fact, Facts, value_of
from validation.schema.protocol import Case, Condition, FrozenProtocol


@dataclass(frozen=True)
class PlannedCase:
    id: str
    case: Case
    device: str | None
    step: str | None = None  # names the observation; cases with equal requests share one
    excluded: str | None = None  # why the case does not apply
    obstacle: str | None = None  # why it applies, or may apply, but cannot be measured


def gpu_count(facts: Facts) -> int:
    count = value_of(facts, "torch.device.count")
    return count if isinstance(count, int) else 0


def default_device(facts: Facts) -> str:
    """A GPU that torch cannot use is a fault to report, not a reason to test the CPU instead."""
    built_for_gpu = value_of(facts, "torch.backend") in ("cuda", "rocm")
    return "cuda" if gpu_count(facts) or (built_for_gpu and value_of(facts, "gpu.count")) else "cpu"


def resolve(devices: Sequence[str], facts: Facts) -> list[str]:
    """`cuda` is every GPU. With none it is cuda:0, so that the missing device shows in each result."""
    every = [f"cuda:{index}" for index in range(max(gpu_count(facts), 1))]
    return list(
        dict.fromkeys(name for device in devices for name in (every if device == "cuda" else [device]))
    )


def device_facts(device: str, facts: Facts) -> dict[str, Fact] | None:
    """The `device.*` facts for conditions and proofs, or None if torch does not see the device."""
    kind, _, index = device.partition(":")
    if kind == "cpu":
        sources = {"device.name": "cpu.model", "device.memory": "host.memory"}
    elif int(index) < gpu_count(facts):
        sources = {
            f"device.{k}": f"torch.device.{index}.{k}" for k in ("name", "uuid", "capability", "memory")
        }
    else:
        return None
    known = {name: facts[source] for name, source in sources.items() if source in facts}
    return known | {"device.type": Fact(value=kind, source="the target's device")}


def step_name(case: Case, device: str | None) -> str:
    return digest_of([case.request, device])


def plan(specification: FrozenProtocol, facts: Facts, devices: Sequence[str]) -> Iterator[PlannedCase]:
    resolved = resolve(devices, facts)
    for device in (None, *resolved):
        own = {} if device is None else device_facts(device, facts)
        known = {**facts, **(own or {})}
        decided: dict[bytes, tuple[bool | None, str]] = {b"{}": (True, "")}
        for case in specification.cases:
            if bool(case.request and case.request.per_device) != (device is not None):
                continue
            name = f"{case.id}@{device}" if device and len(resolved) > 1 else case.id
            if own is None:
                yield PlannedCase(name, case, device, obstacle=_missing(str(device), facts))
                continue
            if (key := canonical(case.when)) not in decided:
                decided[key] = _applies(case.when, known)
            holds, why = decided[key]
            if holds:
                step = step_name(case, device) if case.request else None
                yield PlannedCase(name, case, device, step=step)
            elif holds is None:
                yield PlannedCase(name, case, device, obstacle=f"Cannot tell whether the case applies: {why}")
            else:
                yield PlannedCase(name, case, device, excluded=why)


def _applies(condition: Condition, facts: Facts) -> tuple[bool | None, str]:
    """Under `either`, a kind lists conditions of which one must hold."""
    rest = applies({name: wanted for name, wanted in condition.items() if name != "either"}, facts)
    if rest[0] is False or "either" not in condition:
        return rest
    outcomes = [applies(option, facts) for option in condition["either"]]
    if any(holds for holds, _ in outcomes):
        return rest
    return None if any(holds is None for holds, _ in outcomes) else False, "; or ".join(
        w for _, w in outcomes
    )


def _missing(device: str, facts: Facts) -> str:
    count = facts.get("torch.device.count")
    cause = (count and count.reason) or f"torch sees {gpu_count(facts)} GPUs"
    return f"The target has no {device}: {cause}"
