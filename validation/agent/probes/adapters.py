"""What sits on the PCI bus: GPUs whatever their driver, and network and InfiniBand adapters."""

from __future__ import annotations

import array
import fcntl
import functools
import socket
import struct
from pathlib import Path

from .report import ROOT, FactReporter, UnreadableError, text_of, text_or_empty

SIOCETHTOOL, ETHTOOL_GDRVINFO = 0x8946, 3
NVIDIA = "10de"


def pci_id(device: Path) -> str:
    return ":".join(text_of(device / part).replace("0x", "") for part in ("vendor", "device"))


def pci_gpus(root: Path) -> list[str]:
    """Address, then vendor and device, of each display controller and processing accelerator."""
    return [
        f"{device.name} {pci_id(device)}"
        for device in sorted((root / "sys/bus/pci/devices").iterdir())
        if text_of(device / "class").startswith(("0x03", "0x12"))
    ]


def numa_node(device: Path) -> int:
    node = int(text_of(device / "numa_node"))
    if node < 0:
        raise UnreadableError("Not provided: the firmware assigns no NUMA node.")
    return node


def probe(report: FactReporter, root: Path = ROOT) -> None:
    report.read("pci.gpus", "/sys/bus/pci", lambda: pci_gpus(root))
    # By bus address: a name can hold a MAC address. Bridges, tunnels and USB docks come and go.
    devices = {link.parent: str(link.resolve()) for link in root.glob("sys/class/net/*/device")}
    adapters = sorted(
        (a for a, device in devices.items() if "/usb" not in device), key=lambda a: (devices[a], a.name)
    )
    report.put("network.count", len(adapters), "/sys/class/net")
    for index, adapter in enumerate(adapters):
        _network(report, f"network.{index}", adapter)
    adapters = sorted(
        root.glob("sys/class/infiniband/*"), key=lambda a: (str((a / "device").resolve()), a.name)
    )
    source = "/sys/class/infiniband"
    report.put("infiniband.count", len(adapters), source)
    for index, adapter in enumerate(adapters):
        for name, file in (
            ("model", "hca_type"),
            ("board", "board_id"),
            ("firmware", "fw_ver"),
            ("guid", "node_guid"),
        ):
            report.read(f"infiniband.{index}.{name}", source, functools.partial(text_of, adapter / file))
        report.read(f"infiniband.{index}.ports", source, functools.partial(_ports, adapter))


def _network(report: FactReporter, name: str, adapter: Path) -> None:
    source = "/sys/class/net"
    report.read(f"{name}.device", source, lambda: pci_id(adapter / "device"))
    report.read(f"{name}.driver", source, lambda: (adapter / "device/driver").readlink().name)
    report.read(f"{name}.firmware", "ethtool", lambda: _firmware(adapter.name))
    report.read(f"{name}.address", source, lambda: text_of(adapter / "address"))
    report.read(f"{name}.speed", source, lambda: _speed(adapter))


def _speed(adapter: Path) -> int:
    text = text_or_empty(adapter / "speed")
    if not text.isdigit():
        raise UnreadableError("Not provided: the link is down or tells no speed.")
    return int(text)


def _firmware(interface: str) -> str:
    """As `ethtool -i`: a question to the kernel, which sends nothing."""
    answer = array.array("B", struct.pack("I", ETHTOOL_GDRVINFO).ljust(196, b"\0"))
    request = struct.pack("16sP", interface.encode(), answer.buffer_info()[0]).ljust(40, b"\0")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, SIOCETHTOOL, request)
    version = answer.tobytes()[68:100].partition(b"\0")[0].decode(errors="replace").strip()
    if version in ("", "N/A"):
        raise UnreadableError("Not supported: the driver tells no firmware version.")
    return version


def _ports(adapter: Path) -> list[str]:
    return [
        f"{port.name}: {text_of(port / 'state').split()[-1]} {text_or_empty(port / 'rate')}".strip()
        for port in sorted(adapter.glob("ports/*"))
    ]
