"""NVIDIA's driver and GPUs, through libnvidia-ml.so.1 as the dynamic loader finds it."""

from __future__ import annotations

import contextlib
import functools
import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .adapters import NVIDIA, numa_node, pci_gpus
from .report import ROOT, FactReporter, UnreadableError, text_or_empty

MAX_LINKS = 36
# By NVML's return code: the cause's name, and what it means.
_CAUSES = {
    3: ("Not supported", "this GPU or driver does not have it."),
    4: ("Permission denied", "NVML refuses this user or container."),
    8: ("Insufficient power", "a GPU's power cables are not attached properly."),
    9: ("Driver not loaded", "NVML is installed, but the kernel module is not running."),
    10: ("Timed out", "NVML gave up waiting for the GPU."),
    11: ("Interrupt fault", "the kernel found a problem with a GPU's interrupts."),
    12: ("No driver", "libnvidia-ml.so.1 was not found."),
    13: ("Old driver", "its NVML lacks this function."),
    14: ("Corrupted InfoROM", "contact the card's vendor."),
    15: ("GPU lost", "it has fallen off the bus. Reset it or restart the machine."),
    16: ("Reset required", "the GPU must be reset before use."),
    17: ("Permission denied", "the operating system or a control group blocks the GPU."),
    18: (
        "Driver/library mismatch",
        "the loaded kernel module is of another version than NVML. Restart the machine.",
    ),
    22: ("Not supported", "this vGPU has no ECC."),
    26: ("Not supported", "this driver has retired the function."),
}
_ARCHITECTURES = dict(
    enumerate(("Kepler", "Maxwell", "Pascal", "Volta", "Turing", "Ampere", "Ada", "Hopper", "Blackwell"), 2)
) | {13: "Rubin"}
_VIRTUALISATION = dict(enumerate(("none", "pass-through", "vGPU", "vGPU host", "vSGA host")))
_COMPUTE_MODES = dict(enumerate(("default", "exclusive thread", "prohibited", "exclusive process")))
_PATHS = {
    0: "same board",
    10: "one PCIe switch",
    20: "PCIe switches",
    30: "host bridge",
    40: "NUMA node",
    50: "system",
}

Call = Callable[..., Any]


class NvmlError(UnreadableError):
    def __init__(self, code: int) -> None:
        self.code = code
        self.name, meaning = _CAUSES.get(code, ("NVML error", f"it returned {code}."))
        super().__init__(f"{self.name}: {meaning}")


def _caller() -> Call:
    nvml = importlib.import_module(f"{str(__package__).rpartition('.')[0]}._pynvml")

    def call(function: str, *arguments: Any) -> Any:
        try:
            value = getattr(nvml, f"nvml{function}")(*arguments)
        except nvml.NVMLError as error:
            raise NvmlError(error.value) from error
        except UnicodeDecodeError as error:
            raise UnreadableError("Undecodable: the driver's answer is not text.") from error
        if isinstance(value, (bytes, str)) and not value.strip():
            raise NvmlError(3)
        return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value

    return call


def probe(report: FactReporter, root: Path = ROOT) -> None:
    _kernel_module(report, root)
    call = _caller()
    system: dict[str, Callable[[], Any]] = {
        "nvidia.driver": lambda: call("SystemGetDriverVersion"),
        "nvidia.nvml": lambda: call("SystemGetNVMLVersion"),
        "cuda.driver": lambda: _cuda(call),
    }
    try:
        call("Init")
    except NvmlError as error:
        # A CPU node often shares its image with GPU nodes.
        no_gpu = error.code == 12 or (error.code == 9 and not _on_bus(root))
        cause = re.sub(r"^[A-Z](?=[a-z])", lambda first: first[0].lower(), error.name)
        report.put("nvidia.status", "no driver" if no_gpu else cause, "NVML")
        for name in (*system, "nvidia.gpu.count"):
            report.unreadable(name, "NVML", str(error))
        if no_gpu:
            report.put("nvidia.gpu.count", 0, "NVML")
        return
    _kernel_module(report, root)  # after a boot, it may be NVML's start that loads the module
    for name, reader in system.items():
        report.read(name, "NVML", reader)
    count = report.read("nvidia.gpu.count", "NVML", lambda: call("DeviceGetCount"))
    cards = [_Card(call, index, count, root) for index in range(count or 0)]
    # One fact of every card at a time, so that a card that hangs does not cost the others their names.
    readers = [card.readers() for card in cards]
    for detail in readers[0] if readers else ():
        for index, own in enumerate(readers):
            report.read(
                f"nvidia.gpu.{index}.{detail}", "sysfs" if detail == "numa_node" else "NVML", own[detail]
            )
    lost = any(card.lost for card in cards)
    report.put("nvidia.status", "GPU lost" if lost else "NVML error" if count is None else "ok", "NVML")


def _on_bus(root: Path) -> bool:
    with contextlib.suppress(OSError):
        return any(f" {NVIDIA}:" in device for device in pci_gpus(root))
    return False


def _kernel_module(report: FactReporter, root: Path) -> None:
    source = "/proc/driver/nvidia/version"
    banner = text_or_empty(root / source[1:]).partition("\n")[0]
    if match := re.search(r"\s(\d+\.\d+(\.\d+)?)(\s|$)", banner):
        report.put("nvidia.kernel_module", match[1], source)
        report.put("nvidia.kernel_module_type", "open" if "Open Kernel" in banner else "proprietary", source)
    elif (root / "sys/module/nvidia/version").exists():
        report.read_file("nvidia.kernel_module", root, "sys/module/nvidia/version")


def _cuda(call: Call) -> str:
    try:
        number = call(
            "SystemGetCudaDriverVersion_v2"
        )  # asks libcuda, which may be a newer compatibility build
    except NvmlError:
        number = call("SystemGetCudaDriverVersion")
    return f"{number // 1000}.{number % 1000 // 10}"


def _address(pci: Any) -> str:
    return f"{pci.domain:04x}:{pci.bus:02x}:{pci.device:02x}.0"


class _Card:
    def __init__(self, call: Call, index: int, count: int, root: Path) -> None:
        self.call, self.index, self.count, self.root = call, index, count, root
        self.lost = False
        self.handle = functools.cache(lambda number: call("DeviceGetHandleByIndex", number))

    def get(self, what: str, *arguments: Any) -> Any:
        handle = None
        try:
            handle = self.handle(self.index)
            return self.call(f"DeviceGet{what}", handle, *arguments)
        except NvmlError as error:
            # For a card that has left the bus, drivers often refuse the handle with "unknown error".
            self.lost |= error.code in (15, 16) or (handle is None and error.code not in (4, 17))
            raise

    def named(self, what: str, names: dict[int, str]) -> str:
        number = self.get(what)
        return names.get(number, f"unknown ({number})")

    def watts(self, what: str) -> float:
        milliwatts = int(self.get(what))
        return milliwatts / 1000 if milliwatts % 1000 else milliwatts // 1000

    def readers(self) -> dict[str, Callable[[], Any]]:
        get = self.get
        return {
            "vendor": lambda: "NVIDIA",
            "name": lambda: get("Name"),
            "uuid": lambda: get("UUID"),
            "serial": lambda: get("Serial"),
            "vbios": lambda: get("VbiosVersion"),
            "part_number": lambda: get("BoardPartNumber"),
            "capability": lambda: "{}.{}".format(*get("CudaComputeCapability")),
            "architecture": lambda: self.named("Architecture", _ARCHITECTURES),
            "memory": lambda: get("MemoryInfo").total,
            "inforom.image": lambda: get("InforomImageVersion"),
            "inforom.oem": lambda: get("InforomVersion", 0),
            "inforom.ecc": lambda: get("InforomVersion", 1),
            "inforom.power": lambda: get("InforomVersion", 2),
            "gsp_firmware": lambda: get("GspFirmwareVersion"),
            "virtualisation": lambda: self.named("VirtualizationMode", _VIRTUALISATION),
            "compute_mode": lambda: self.named("ComputeMode", _COMPUTE_MODES),
            "persistence": lambda: bool(get("PersistenceMode")),
            "ecc.enabled": lambda: bool(get("EccMode")[0]),
            "ecc.enabled_after_reset": lambda: bool(get("EccMode")[1]),
            "ecc.corrected": lambda: get("TotalEccErrors", 0, 0),
            "ecc.uncorrected": lambda: get("TotalEccErrors", 1, 0),
            "ecc.lifetime_corrected": lambda: get("TotalEccErrors", 0, 1),
            "ecc.lifetime_uncorrected": lambda: get("TotalEccErrors", 1, 1),
            "retired_pages.count": lambda: sum(len(get("RetiredPages", cause)) for cause in (0, 1)),
            "retired_pages.pending": lambda: bool(get("RetiredPagesPendingStatus")),
            "remapped_rows.corrected": lambda: get("RemappedRows")[0],
            "remapped_rows.uncorrected": lambda: get("RemappedRows")[1],
            "remapped_rows.pending": lambda: bool(get("RemappedRows")[2]),
            "remapped_rows.failed": lambda: bool(get("RemappedRows")[3]),
            "mig.enabled": lambda: bool(get("MigMode")[0]),
            "mig.devices": lambda: self.slices("Name"),
            "mig.uuids": lambda: self.slices("UUID"),
            "power.limit": lambda: self.watts("PowerManagementLimit"),
            "power.default_limit": lambda: self.watts("PowerManagementDefaultLimit"),
            "power.enforced_limit": lambda: self.watts("EnforcedPowerLimit"),
            "clock.max": lambda: get("MaxClockInfo", 1),
            "clock.max_memory": lambda: get("MaxClockInfo", 2),
            "clock.application": lambda: get("ApplicationsClock", 0),
            "temperature": lambda: get("Temperature", 0),
            "pcie.address": lambda: _address(get("PciInfo")),
            "pcie.device": lambda: "{1:04x}:{0:04x}".format(*divmod(get("PciInfo").pciDeviceId, 1 << 16)),
            "pcie.generation": lambda: get("CurrPcieLinkGeneration"),
            "pcie.width": lambda: get("CurrPcieLinkWidth"),
            "pcie.max_generation": lambda: get("MaxPcieLinkGeneration"),
            "pcie.max_width": lambda: get("MaxPcieLinkWidth"),
            "pcie.replays": lambda: get("PcieReplayCounter"),
            "numa_node": lambda: numa_node(self.root / "sys/bus/pci/devices" / _address(get("PciInfo"))),
            "nvlink.active": lambda: len(self.links()),
            "nvlink.peers": lambda: [
                f"{link}: {_address(get('NvLinkRemotePciInfo', link))}" for link in self.links()
            ],
            "topology": self.topology,
        }

    def slices(self, what: str) -> list[str]:
        instances = []
        for number in range(self.get("MaxMigDeviceCount") if self.get("MigMode")[0] else 0):
            try:
                instances.append(self.call(f"DeviceGet{what}", self.get("MigDeviceHandleByIndex", number)))
            except NvmlError as error:
                if error.code != 6:  # an empty slot
                    raise
        return instances

    def links(self) -> list[int]:
        states = {}
        for link in range(MAX_LINKS):
            try:
                states[link] = self.get("NvLinkState", link)
            except NvmlError as error:
                if error.code not in (2, 3):  # no such link
                    raise
        if not states:
            raise NvmlError(3)
        return [link for link, active in states.items() if active]

    def topology(self) -> list[str]:
        others = [number for number in range(self.count) if number != self.index]
        levels = {number: self.get("TopologyCommonAncestor", self.handle(number)) for number in others}
        return [f"GPU {number}: {_PATHS.get(level, level)}" for number, level in levels.items()]
