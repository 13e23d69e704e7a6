"""AMD's driver and GPUs: through AMD SMI where the target has it, and else through sysfs."""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import amdgpu
from .managers import rocm_folder
from .report import ROOT, FactReporter, UnreadableError, cause_of, scrubbed, text_or_empty

Readers = Mapping[str, Callable[[], Any]]
NOT_SUPPORTED = "Not supported: this GPU or driver does not have it."
# By amdsmi_status_t.
_CAUSES = {
    **dict.fromkeys((2, 3, 40), NOT_SUPPORTED),
    5: "Old driver: its AMD SMI lacks this function.",
    10: "Permission denied: AMD SMI refuses this user. Join the groups render and video.",
    34: "Driver not loaded: AMD SMI is installed, but amdgpu is not running.",
}
_LINKS = {"PCIEXPRESS": "PCIe", "PCIE": "PCIe", "XGMI": "XGMI"}


class _Smi:
    def __init__(self, folder: Path) -> None:
        sys.path.append(str(folder / "share/amd_smi"))  # where ROCm keeps the module for pip to install
        try:
            self.module: Any = importlib.import_module("amdsmi")
        except ModuleNotFoundError as error:
            raise UnreadableError("Not installed: the target has no amdsmi.") from error
        except (AttributeError, ImportError, KeyError, OSError) as error:
            raise UnreadableError(
                f"Library mismatch: amdsmi does not fit its library: {scrubbed(str(error))}"
            ) from error
        self.call("init")
        self.handles = self.call("get_processor_handles")

    def call(self, function: str, *arguments: Any) -> Any:
        try:
            return getattr(self.module, f"amdsmi_{function}")(*arguments)
        except AttributeError as error:
            raise UnreadableError(_CAUSES[5]) from error
        except self.module.AmdSmiLibraryException as error:
            code = error.get_error_code()
            raise UnreadableError(_CAUSES.get(code, f"AMD SMI error: it returned {code}.")) from error

    def constant(self, name: str) -> Any:
        try:
            return functools.reduce(getattr, f"AmdSmi{name}".split("."), self.module)
        except AttributeError as error:
            raise UnreadableError(_CAUSES[5]) from error

    def version(self) -> str:
        version = self.call("get_lib_version")
        return ".".join(
            str(version[part]) for part in ("year", "major", "minor", "release") if part in version
        )

    def readers(self, handle: Any) -> Readers:
        def get(what: str, *keys: str, of: tuple[str, ...] = ()) -> Any:
            value = self.call(f"get_{what}", handle, *map(self.constant, of))
            for key in keys:
                value = value[key]
            if value in ("N/A", ""):
                raise UnreadableError(NOT_SUPPORTED)
            return value

        def pages() -> list[int]:
            listed = get("gpu_bad_page_info")  # ROCm 6.0 says in words that there are none
            return [] if listed == "No bad pages found." else [page["status"] for page in listed]

        def errors(kind: str) -> Any:
            if not get("gpu_ecc_enabled"):  # the library would add up no counters, and answer 0
                raise UnreadableError(NOT_SUPPORTED)
            if kind not in (counts := get("gpu_total_ecc_count")):  # ROCm 6.0 has no deferred count
                raise UnreadableError(NOT_SUPPORTED)
            return counts[kind]

        def watts(key: str) -> float:
            if not (cap := float(get("power_cap_info", key))):  # what the library could not read stays 0
                raise UnreadableError(NOT_SUPPORTED)
            return cap if cap < 10**4 else cap / 10**6  # ROCm 6.0 gives one in watts, the rest in microwatts

        def architecture() -> str:
            name = str(get("gpu_asic_info", "target_graphics_version"))
            if len(name) > len("gfx1100"):  # all ones
                raise UnreadableError(NOT_SUPPORTED)
            return {"gfx9008": "gfx908", "gfx9010": "gfx90a"}.get(name, name)  # ROCm 6.3 counts in decimal

        def firmware() -> list[str]:
            blocks = get("fw_info", "fw_list")
            return [f"{b['fw_name'].name.replace('AMDSMI_FW_ID_', '')} {b['fw_version']}" for b in blocks]

        return {
            "name": lambda: get("gpu_asic_info", "market_name"),
            # As the ROCm runtime spells it, not amdsmi_get_gpu_device_uuid, which torch's does not match.
            "uuid": lambda: f"GPU-{int(get('gpu_asic_info', 'asic_serial'), 16):016x}",
            "serial": lambda: get("gpu_board_info", "product_serial"),
            "part_number": lambda: get("gpu_board_info", "model_number"),
            "vbios": lambda: get("gpu_vbios_info", "part_number"),  # what sysfs calls vbios_version
            "architecture": architecture,
            "memory": lambda: get("gpu_memory_total", of=("MemoryType.VRAM",)),
            "firmware": firmware,
            "ecc.enabled": lambda: bool(get("gpu_ecc_enabled") & amdgpu.MEMORY_BLOCK),
            "ecc.corrected": lambda: errors("correctable_count"),
            "ecc.uncorrected": lambda: errors("uncorrectable_count"),
            "ecc.deferred": lambda: errors("deferred_count"),
            "retired_pages.count": lambda: len(pages()),
            "retired_pages.pending": lambda: 1 in pages(),
            "retired_pages.failed": lambda: 2 in pages(),
            "partition.compute": lambda: get("gpu_compute_partition"),
            "partition.memory": lambda: get("gpu_memory_partition"),
            "power.limit": lambda: watts("power_cap"),
            "power.default_limit": lambda: watts("default_power_cap"),
            "clock.max": lambda: get("clock_info", "max_clk", of=("ClkType.GFX",)),
            "clock.max_memory": lambda: get("clock_info", "max_clk", of=("ClkType.MEM",)),
            "temperature": lambda: get(
                "temp_metric", of=("TemperatureType.HOTSPOT", "TemperatureMetric.CURRENT")
            ),
            "pcie.address": lambda: get("gpu_device_bdf"),
            "pcie.width": lambda: get("pcie_info", "pcie_metric", "pcie_width"),
            "pcie.max_width": lambda: get("pcie_info", "pcie_static", "max_pcie_width"),
            "pcie.replays": lambda: get("pcie_info", "pcie_metric", "pcie_replay_count"),
            "topology": lambda: [self.link(handle, other) for other in self.handles if other is not handle],
        }

    def link(self, handle: Any, other: Any) -> str:
        link = self.call("topo_get_link_type", handle, other)
        # The numbers changed between releases, so the module's own names decide.
        kinds = getattr(self.module, "AmdSmiIoLinkType", None) or self.module.AmdSmiLinkType
        kind = _LINKS.get(kinds(link["type"]).name.rpartition("_")[2], "other")
        return f"{self.call('get_gpu_device_bdf', other)}: {kind}, {link['hops']} hops"


def probe(report: FactReporter, environ: Mapping[str, str], root: Path = ROOT) -> None:
    smi, failure = None, ""

    def start() -> str | None:
        nonlocal smi, failure
        try:
            smi = _Smi(rocm_folder(root, environ))
        except Exception as error:
            failure = cause_of(error)
            if failure.startswith("Not installed"):
                return None
            raise
        return smi.version()

    report.read("amd.smi", "AMD SMI", start)
    cards: list[tuple[Readers, Readers]] = []
    if smi and smi.handles:
        for handle in smi.handles:
            device = root / "sys/bus/pci/devices" / smi.call("get_gpu_device_bdf", handle)
            own = dict(smi.readers(handle))
            if (device / "unique_id").exists():  # without libdrm, AMD SMI gives its decimal digits as hex
                del own["uuid"]
            cards.append((own, amdgpu.readers(device, root)))
    else:
        cards = [({}, amdgpu.readers(device, root)) for device in amdgpu.devices(root)]
    report.put("amd.gpu.count", len(cards), "AMD SMI" if smi and smi.handles else "sysfs")
    if cards:
        _either(
            report,
            "amd.driver",
            (lambda: smi.call("get_gpu_driver_info", smi.handles[0])["driver_version"])
            if cards[0][0] and smi
            else None,
            lambda: text_or_empty(root / "sys/module/amdgpu/version") or "in the kernel",
        )
    for index, (first, second) in enumerate(cards):
        report.put(f"amd.gpu.{index}.vendor", "AMD", "amdgpu")
        for detail in {**first, **second}:
            _either(report, f"amd.gpu.{index}.{detail}", first.get(detail), second.get(detail))
    status = "ok" if cards else "no driver"
    if cards and failure.startswith("Library mismatch"):
        status = "library mismatch"
    if any(amdgpu.lost(device) for device in amdgpu.devices(root)):
        status = "GPU lost"
    report.put("amd.status", status, "AMD SMI and sysfs")


def _either(
    report: FactReporter, name: str, first: Callable[[], Any] | None, second: Callable[[], Any] | None
) -> None:
    """AMD SMI's answer; failing that sysfs's; failing both, AMD SMI's reason."""
    if first and report.read(name, "AMD SMI", first) is not None:
        return
    if second and first:
        with contextlib.suppress(Exception):
            report.put(name, second(), "sysfs")
    elif second:
        report.read(name, "sysfs", functools.partial(_supported, second))


def _supported(reader: Callable[[], Any]) -> Any:
    try:
        return reader()
    except FileNotFoundError as error:  # amdgpu makes a file only for what the card has
        raise UnreadableError(NOT_SUPPORTED) from error
