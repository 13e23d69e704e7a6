"""Joins what NVML, AMD SMI and torch each say about the GPUs."""

import contextlib
import re
from typing import Any

Readings = dict[str, dict[str, Any]]
_FAULTS = {
    "ecc.uncorrected": "uncorrected ECC errors",
    "ecc.deferred": "deferred ECC errors",
    "retired_pages.pending": "page retirement pending",
    "retired_pages.failed": "page retirement failed",
    "remapped_rows.pending": "row remapping pending",
    "remapped_rows.failed": "row remapping failed",
}


def _value(readings: Readings, name: str) -> Any:
    return readings.get(name, {}).get("value")


def number(readings: Readings, stopped: dict[str, str | None]) -> str | None:
    """Puts each vendor's cards under `gpu.N`, NVIDIA's first. Returns why some facts may be lacking."""
    # A desktop's built-in Radeon is no part of a CUDA stack; `pci.gpus` still lists it.
    bystander = _value(readings, "torch.backend") == "cuda" and _value(readings, "amd.smi") is None
    total, unknown, sources = 0, None, []
    for vendor in ("nvidia", "amd"):
        count = readings.pop(f"{vendor}.gpu.count", {"value": None, "reason": stopped[vendor]})
        own = {name: readings.pop(name) for name in list(readings) if name.startswith(f"{vendor}.gpu.")}
        if vendor == "amd" and bystander:
            continue
        for name, reading in own.items():
            _, _, index, rest = name.split(".", 3)
            readings[f"gpu.{total + int(index)}.{rest}"] = reading
        if count["value"] is None:
            unknown = unknown or count.get("reason") or "Not read."
        elif count["value"]:
            total += count["value"]
            sources.append(count["source"])
    source = " and ".join(sources) or "NVML and the amdgpu driver"
    readings["gpu.count"] = {"value": None if unknown else total, "source": source, "reason": unknown}
    return unknown or stopped["nvidia"] or (None if bystander else stopped["amd"])


def _indices(readings: Readings, pattern: str) -> list[int]:
    return sorted(int(match[1]) for name in readings if (match := re.fullmatch(pattern, name)))


def derive(readings: Readings) -> None:
    cards = _indices(readings, r"gpu\.(\d+)\.vendor")
    for index in cards:
        readings[f"gpu.{index}.memory_faults"] = _memory_faults(readings, index)
    for index in _indices(readings, r"torch\.device\.(\d+)\.uuid"):
        readings[f"torch.device.{index}.gpu"] = _card_of(readings, index, cards)


def _memory_faults(readings: Readings, index: int) -> dict[str, Any]:
    """A counter that the card does not have is no fault; one that could not be read leaves it open."""
    seen = {words: readings.get(f"gpu.{index}.{name}") for name, words in _FAULTS.items()}
    faults = [words for words, reading in seen.items() if reading and reading["value"]]
    reasons = [reading["reason"] for reading in seen.values() if reading and reading["value"] is None]
    gap = next((reason for reason in reasons if not reason.startswith("Not supported")), None)
    gap = gap or readings["probe.gpu"]["reason"]
    source = "the ECC, retired-page and remapped-row counters that the card has"
    if gap and not faults:
        return {"value": None, "source": source, "reason": gap}
    return {"value": faults, "source": source}


def _spellings(uuid: str) -> set[str]:
    """ROCm's torch spells the sixteen characters of a card's unique id as the bytes of a UUID."""
    digits = uuid.lower().removeprefix("gpu-").removeprefix("mig-").replace("-", "")
    with contextlib.suppress(ValueError):
        return {digits, bytes.fromhex(digits).decode("ascii").lower()}
    return {digits}


def _card_of(readings: Readings, index: int, cards: list[int]) -> dict[str, Any]:
    source = "matching UUIDs"
    uuid = readings[f"torch.device.{index}.uuid"]
    if uuid["value"] is None:
        return {"value": None, "source": source, "reason": uuid["reason"]}
    for card in cards:
        known = [_value(readings, f"gpu.{card}.uuid"), *(_value(readings, f"gpu.{card}.mig.uuids") or ())]
        if any(_spellings(uuid["value"]) & _spellings(other) for other in known if other):
            return {"value": card, "source": source}
    return {"value": None, "source": source, "reason": "No match: the driver lists no GPU with this UUID."}
