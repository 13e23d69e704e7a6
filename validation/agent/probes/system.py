"""The operating system: distribution, kernel, limits and clock."""

from __future__ import annotations

import ctypes
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...portable.variables import SECRET, without_credentials
from .containers import runtime_of
from .report import ROOT, FactReporter, UnreadableError, text_of, text_or_empty

TIME_ERROR = 5  # adjtimex: the clock is not synchronised
UNLIMITED = 1 << 62
# These say where a boot found its disks and its network, which may differ each time and names the site.
_PER_BOOT = re.compile(
    r"(BOOT_IMAGE|BOOTIF|root|rootflags|resume|resume_offset|initrd|ip|ifname|nameserver|hostname|ds|ostree"
    r"|nfsroot|netroot|cryptdevice|vt\.handoff|rd\.[\w.]+|systemd\.[\w.]+"
    r"|[\w.-]*(uuid|[._]id|wwid|host|name|node|cluster|server|serial|user|seed|[._]time|mac))="
    r"|[^=]*=.*([a-z]\.[\w-]+\.[a-z]|::)"
    r"|.*(/|[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{24}|\d+\.\d+\.\d+\.\d+|([0-9a-f]{2}[:-]){5})",
    re.IGNORECASE,
)


def probe(report: FactReporter, environ: Mapping[str, str], root: Path = ROOT) -> None:
    release = "etc/os-release" if (root / "etc/os-release").exists() else "usr/lib/os-release"
    for name, key in (("os.name", "PRETTY_NAME"), ("os.id", "ID"), ("os.version", "VERSION_ID")):
        report.read_file(name, root, release, lambda text, key=key: _release(text, key))  # type: ignore[misc]
    report.read("os.libc", "confstr", lambda: str(os.confstr("CS_GNU_LIBC_VERSION")).split()[-1])
    report.put("kernel.release", os.uname().release, "uname")
    report.read_file("kernel.cmdline", root, "proc/cmdline", lambda text: " ".join(_words(text)))
    report.read_file("kernel.parameters", root, "proc/cmdline", _parameters)
    report.read_file("kernel.hugepages", root, "sys/kernel/mm/transparent_hugepage/enabled", _chosen)
    report.read("cgroup.memory_limit", "/sys/fs/cgroup", lambda: _memory_limit(root))
    report.read("cgroup.cpu_limit", "/sys/fs/cgroup", lambda: _cpu_limit(root))
    report.read("clock.synchronised", "adjtimex", _synchronised)
    report.put("container.runtime", runtime_of(root, environ), "marker files and mounts")


def _release(text: str, key: str) -> str | None:
    match = re.search(rf"^{key}=(.*)$", text, re.MULTILINE)
    return " ".join(shlex.split(match[1])) if match else None


def _chosen(text: str) -> str:
    return text.partition("[")[2].partition("]")[0]


def _words(cmdline: str) -> Iterator[str]:
    """The kernel's own part of the line, with anything like a password left out."""
    for word in re.findall(r'(?:[^\s"]|"[^"]*")+', cmdline):
        if word == "--":
            return
        key, equals, value = word.partition("=")
        yield (
            f"{key}=(withheld)"
            if equals and (SECRET.search(key) or (re.search(r":.*@", value) and key != "memmap"))
            else without_credentials(word)
        )


def _parameters(cmdline: str) -> list[str]:
    host = os.uname().nodename.partition(".")[0]
    words = (word for word in _words(cmdline) if not _PER_BOOT.match(word))
    return [word for word in words if host not in re.split(r"[=,.:]", word)[1:]]


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """The process's control group and those above it, since the tightest limit binds."""
    for line in text_of(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            parts = [part for part in path.split("/") if part not in ("", "..")]
            for depth in range(len(parts) + 1):
                yield root.joinpath("sys/fs/cgroup", controller if controllers else "", *parts[:depth])


def _memory_limit(root: Path) -> int | None:
    files = ("memory.max", "memory.limit_in_bytes")
    texts = [text_or_empty(group / file) for group in _groups(root, "memory") for file in files]
    return min((int(text) for text in texts if text.isdigit() and int(text) < UNLIMITED), default=None)


def _cpu_limit(root: Path) -> float | None:
    limits = []
    for group in _groups(root, "cpu"):
        old = " ".join(text_or_empty(group / f"cpu.cfs_{part}_us") for part in ("quota", "period"))
        if match := re.fullmatch(r"(\d+) (\d+)", text_or_empty(group / "cpu.max") or old):
            limits.append(int(match[1]) / int(match[2]))
    return min(limits, default=None)


def _synchronised() -> bool:
    state = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512))  # no mode is set, so it only reads
    if state < 0:
        raise UnreadableError("Permission denied: the kernel does not tell this process.")
    return bool(state != TIME_ERROR)
