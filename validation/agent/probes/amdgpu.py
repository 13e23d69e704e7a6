"""What the amdgpu kernel driver shows of a card in sysfs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .adapters import numa_node, pci_id
from .report import UnreadableError, text_of, text_or_empty

MEMORY_BLOCK = 1  # the memory controller's bit among the blocks that have ECC
_GENERATIONS = {2.5: 1, 5: 2, 8: 3, 16: 4, 32: 5, 64: 6}  # by GT/s


def devices(root: Path) -> list[Path]:
    return sorted(root.glob("sys/bus/pci/drivers/amdgpu/*:*:*"))


def lost(device: Path) -> bool:
    """A card that has left the bus answers with all ones."""
    with contextlib.suppress(OSError), (device / "config").open("rb") as config:
        return config.read(2) == b"\xff\xff"
    return False


def _architecture(device: Path, root: Path) -> str:
    domain, bus, slot, function = (int(part, 16) for part in re.split(r"[:.]", device.name))
    for path in sorted(root.glob("sys/class/kfd/kfd/topology/nodes/*/properties")):
        node = {key: int(value) for key, value in re.findall(r"(\w+) (\d+)", text_or_empty(path))}
        if (node.get("domain"), node.get("location_id")) == (domain, bus << 8 | slot << 3 | function):
            major, rest = divmod(node["gfx_target_version"], 10000)
            return f"gfx{major}{rest // 100:x}{rest % 100:x}"
    raise UnreadableError("Not provided: the compute driver does not list this GPU.")


def readers(device: Path, root: Path) -> dict[str, Callable[[], Any]]:
    def text(name: str) -> str:
        if content := text_of(device / name):
            return content
        raise FileNotFoundError(name)

    def every(pattern: str) -> list[Path]:
        if paths := sorted(device.glob(pattern)):
            return paths
        raise FileNotFoundError(pattern)

    def sensor(pattern: str) -> int:
        return int(text_of(every(f"hwmon/*/{pattern}")[-1]))

    def errors(kind: str) -> int:
        """Only some blocks count deferred errors, and only in later drivers."""
        if counts := re.findall(rf"(?m)^{kind}: (\d+)", "\n".join(map(text_of, every("ras/*_err_count")))):
            return sum(map(int, counts))
        raise FileNotFoundError(kind) if kind == "de" else ValueError(f"no count `{kind}`")

    def pages() -> list[str]:
        return [line.split()[-1] for line in text_of(device / "ras/gpu_vram_bad_pages").splitlines()]

    def highest(name: str) -> int:
        return max(map(int, re.findall(r"(\d+)\s*Mhz", text(name), re.IGNORECASE)))

    return {
        "name": lambda: text_or_empty(device / "product_name") or f"AMD {pci_id(device)}",
        "uuid": lambda: f"GPU-{int(text('unique_id'), 16):016x}",
        "serial": lambda: text("serial_number"),
        "part_number": lambda: text("product_number"),
        "vbios": lambda: text("vbios_version"),
        "architecture": lambda: _architecture(device, root),
        "memory": lambda: int(text("mem_info_vram_total")),
        "firmware": lambda: [
            f"{path.name.replace('_fw_version', '').upper()} {text_of(path)}"
            for path in every("fw_version/*")
        ],
        "ecc.enabled": lambda: bool(int(re.findall(r"0x\w+", text("ras/features"))[0], 16) & MEMORY_BLOCK),
        "ecc.corrected": lambda: errors("ce"),
        "ecc.uncorrected": lambda: errors("ue"),
        "ecc.deferred": lambda: errors("de"),
        "retired_pages.count": lambda: len(pages()),
        "retired_pages.pending": lambda: "P" in pages(),
        "retired_pages.failed": lambda: "F" in pages(),
        "partition.compute": lambda: text("current_compute_partition"),
        "partition.memory": lambda: text("current_memory_partition"),
        "power.limit": lambda: sensor("power1_cap") / 10**6,
        "power.default_limit": lambda: sensor("power1_cap_default") / 10**6,
        "clock.max": lambda: highest("pp_dpm_sclk"),
        "clock.max_memory": lambda: highest("pp_dpm_mclk"),
        "temperature": lambda: sensor("temp[12]_input") // 1000,  # the hot spot, or else the edge
        "pcie.address": lambda: device.name,
        "pcie.device": lambda: pci_id(device),
        "pcie.generation": lambda: _GENERATIONS[float(text("current_link_speed").split()[0])],
        "pcie.width": lambda: int(text("current_link_width")),
        "pcie.max_generation": lambda: _GENERATIONS[float(text("max_link_speed").split()[0])],
        "pcie.max_width": lambda: int(text("max_link_width")),
        "pcie.replays": lambda: int(text("pcie_replay_count")),
        "numa_node": lambda: numa_node(device),
    }
