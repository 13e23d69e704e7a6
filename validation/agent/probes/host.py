"""The machine: firmware, CPU, memory, and whether its silicon is real."""

from __future__ import annotations

import os
import platform
import re
from pathlib import Path

from .containers import runtime_of
from .report import ROOT, FactReporter, UnreadableError, cause_of, text_of, text_or_empty

GIB = 1 << 30
_DMI = {
    "host.maker": "sys_vendor",
    "host.model": "product_name",
    "host.serial": "product_serial",
    "host.bios.vendor": "bios_vendor",
    "host.bios.version": "bios_version",
    "host.bios.date": "bios_date",
}
_HYPERVISORS = {
    "KVM": "KVM",
    "QEMU": "QEMU",
    "VMware": "VMware",
    "VirtualBox": "VirtualBox",
    "Xen": "Xen",
    "Microsoft Corporation Virtual Machine": "Hyper-V",
    "Parallels": "Parallels",
    "Apple Virtualization": "Apple Virtualization",
    "OpenStack": "KVM",
    "Google Compute Engine": "KVM",
    "Amazon EC2": "Nitro",
}
_CLOCKS = {"kvm-clock": "KVM", "hyperv": "Hyper-V", "xen": "Xen"}


def probe(report: FactReporter, root: Path = ROOT) -> None:
    # A container's name is drawn anew at each start.
    role = "configuration" if runtime_of(root, os.environ) in ("none", "apptainer", "enroot") else "context"
    report.put("host.name", os.uname().nodename, "uname", role=role)
    for name, file in _DMI.items():
        report.read_file(name, root, f"sys/class/dmi/id/{file}")
    serial = "sys/class/dmi/id/product_serial"
    if (root / serial).exists() and not os.access(root / serial, os.R_OK):
        # Only root may read it, and who asks is no change of the machine.
        report.put("host.serial", None, f"/{serial}", reason=cause_of(PermissionError()), role="context")
    report.read("host.bmc.version", "/sys/class/ipmi", lambda: _bmc(root))
    if memory := report.read_file("host.memory", root, "proc/meminfo", _memory):
        installed, source = _installed(root, memory)
        report.put("host.memory_rounded", round(installed / GIB) * GIB, source)
    report.read("host.numa", "/sys/devices/system/node", lambda: _numa(root))
    cpu = _cpuinfo(text_or_empty(root / "proc/cpuinfo"))
    _cpu(report, root, cpu)
    source = "CPU flags, DMI and clock sources"
    if report.read("host.silicon", source, lambda: _silicon(root, cpu)[0]):
        report.put("host.hypervisor", _silicon(root, cpu)[1], source)


def _memory(meminfo: str) -> int:
    return int(meminfo.partition("MemTotal:")[2].split()[0]) * 1024


def _installed(root: Path, usable: int) -> tuple[int, str]:
    """Usable memory moves a little at each boot, so it can round either way. The count of blocks does not."""
    folder = "sys/devices/system/memory"
    size = int(text_or_empty(root / folder / "block_size_bytes") or "0", 16)
    total = size * len(list(root.glob(f"{folder}/memory[0-9]*")))
    return (total, f"/{folder}") if total >= usable else (usable, "/proc/meminfo")


def _bmc(root: Path) -> str:
    for path in sorted(root.glob("sys/class/ipmi/ipmi*/device/bmc/firmware_revision")):
        return text_of(path)
    raise UnreadableError("Not provided: the kernel knows no BMC.")


def _numa(root: Path) -> list[str]:
    nodes = sorted(root.glob("sys/devices/system/node/node[0-9]*"), key=lambda path: int(path.name[4:]))
    if not nodes:
        raise UnreadableError("Not provided: the kernel shows no NUMA nodes.")
    return [f"{node.name}: CPUs {text_of(node / 'cpulist') or 'none'}" for node in nodes]


def _cpuinfo(text: str) -> dict[str, list[str]]:
    """Each key's distinct values."""
    by_key: dict[str, set[str]] = {}
    for line in set(text.splitlines()):
        key, _, value = line.partition(":")
        by_key.setdefault(key.strip(), set()).add(" ".join(value.split()))
    return {key: sorted(values) for key, values in by_key.items()}


def _cpu(report: FactReporter, root: Path, cpu: dict[str, list[str]]) -> None:
    def field(*keys: str) -> list[str]:
        for key in keys:
            if key in cpu:
                return cpu[key]
        raise UnreadableError(f"Not provided: the kernel tells no {keys[0]}.")

    def model() -> str:
        if "CPU part" in cpu:  # Arm tells numbers only
            return f"implementer {', '.join(field('CPU implementer'))} part {', '.join(cpu['CPU part'])}"
        return ", ".join(field("model name", "cpu", "uarch"))

    def distinct(pattern: str) -> set[str]:
        texts = {text_or_empty(path) for path in root.glob(f"sys/devices/system/cpu/cpu[0-9]*/{pattern}")} - {
            ""
        }
        if not texts:
            raise UnreadableError(f"Not provided: the kernel shows no CPU {pattern.partition('/')[0]}.")
        return texts

    report.read("cpu.model", "/proc/cpuinfo", model)
    report.put("cpu.architecture", platform.machine(), "uname")
    report.read("cpu.microcode", "/proc/cpuinfo", lambda: ", ".join(field("microcode")))
    report.read(
        "cpu.flags", "/proc/cpuinfo", lambda: sorted(set(" ".join(field("flags", "Features")).split()))
    )
    report.read("cpu.threads", "/proc/cpuinfo", lambda: len(field("processor")))
    source = "/sys/devices/system/cpu"
    report.read("cpu.sockets", source, lambda: len(distinct("topology/physical_package_id")))
    report.read("cpu.cores", source, lambda: len(distinct("topology/thread_siblings_list")))
    report.read("cpu.governor", source, lambda: ", ".join(sorted(distinct("cpufreq/scaling_governor"))))
    report.read("cpu.available", "sched_getaffinity", lambda: len(os.sched_getaffinity(0)))


def _silicon(root: Path, cpu: dict[str, list[str]]) -> tuple[str, str]:
    """Real, virtual or emulated; and by what."""
    model = " ".join(cpu.get("model name", []) + cpu.get("vendor_id", []))
    dmi = " ".join(text_or_empty(root / "sys/class/dmi/id" / name) for name in ("sys_vendor", "product_name"))
    clocks = text_or_empty(root / "sys/devices/system/clocksource/clocksource0/available_clocksource")
    by_clock = next((name for clock, name in _CLOCKS.items() if clock in clocks), None)
    by_dmi = next((name for text, name in _HYPERVISORS.items() if text in dmi), None)
    on_x86 = bool(re.fullmatch(r"x86_64|i\d86", platform.machine()))
    if "VirtualApple" in model:
        return "emulated", "Rosetta"
    # Under user-mode emulation the kernel describes another processor than the program sees.
    kernel_machine = text_or_empty(root / "proc/sys/kernel/arch")
    if (cpu.keys() & {"flags", "Features"} and on_x86 != ("flags" in cpu)) or kernel_machine not in (
        "",
        platform.machine(),
    ):
        return "emulated", "user-mode emulator"
    if "QEMU TCG" in model or (on_x86 and "QEMU Virtual CPU" in model and clocks and not by_clock):
        return "emulated", "QEMU"
    if "Sun Jan 10 15:06:54 PST 2016" in text_or_empty(root / "proc/version"):  # gVisor's fixed date
        return "virtual", "gVisor"
    if "hypervisor" in " ".join(cpu.get("flags", [])).split():
        return "virtual", by_clock or by_dmi or "unknown"
    if by_clock or (by_dmi and "metal" not in dmi) or (root / "proc/device-tree/hypervisor").exists():
        return "virtual", by_clock or by_dmi or "unknown"
    if (
        "flags" in cpu
        or dmi.strip()
        or "virt" not in (text_or_empty(root / "proc/device-tree/compatible") or "virt")
    ):
        return "real", "none"
    raise UnreadableError("Not provided: neither the CPU nor the firmware tells.")
