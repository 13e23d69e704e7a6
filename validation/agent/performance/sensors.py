"""What a sensor is, and those of the host's processors."""

from __future__ import annotations

import contextlib
import os
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...portable.errors import NotMeasuredError

# How often a sensor is read. `ALONE` gets a thread of its own, since it may take seconds to answer.
ENDS, OFTEN, SELDOM, ALONE = "ends", "often", "seldom", "alone"
MIRROR_UJ = 1_000_000


@dataclass
class Sensor:
    name: str  # scope and quantity: gpu.power
    source: str
    read: Callable[[], Any]  # raises where there is no reading
    pace: str = OFTEN
    covers: str = ""
    step_s: float = 0  # how long a counter stands still between its updates


def absent(name: str, source: str, reason: str) -> Sensor:
    def read() -> None:
        raise NotMeasuredError(reason)

    return Sensor(name, source, read, ENDS)


def _number(path: Path) -> int:
    return int(path.read_bytes())


class Rapl:
    """Joules of all packages and their memory, across the counters' wraps."""

    def __init__(self, root: Path) -> None:
        self.zones: list[Path] = []
        self.last: list[int] = []
        names: list[str] = []
        # Cores lie within their package, psys around it, and intel-rapl-mmio repeats it.
        for zone in sorted(root.glob("intel-rapl:*")):
            name, parent = (zone / "name").read_text().strip(), root / zone.name.rpartition(":")[0]
            if name == "dram" and parent in self.zones:
                kind = name
            elif match := re.fullmatch(r"(package-\d+)(-die-\d+)?", name):
                kind = match[1]
            else:
                continue
            count = _number(zone / "energy_uj")
            # On some processors every die shows the whole package's counter.
            others = (_number(z / "energy_uj") for z, n in zip(self.zones, names) if n == kind != "dram")
            if not any(abs(other - count) < MIRROR_UJ for other in others):
                self.zones.append(zone)
                self.last.append(count)
                names.append(kind)
        self.ranges = [_number(zone / "max_energy_range_uj") for zone in self.zones]
        self.covers = "the CPU packages" + (" and their memory" if "dram" in names else "")
        self.total = 0

    def read(self) -> float:
        counts = [_number(zone / "energy_uj") for zone in self.zones]
        self.total += sum((now - was) % whole for now, was, whole in zip(counts, self.last, self.ranges))
        self.last = counts
        return self.total / 1e6


def rapl(root: Path) -> Sensor:
    try:
        counter = Rapl(root)
    except PermissionError:
        return absent("cpu.energy", "RAPL", "this user may not read RAPL's counters")
    except (OSError, ValueError):
        return absent("cpu.energy", "RAPL", "RAPL's counters cannot be read")
    if not counter.zones:
        return absent("cpu.energy", "RAPL", "this machine shows no RAPL counter")
    return Sensor("cpu.energy", "RAPL", counter.read, covers=counter.covers, step_s=0.001)


def _others_cpu_s() -> float:
    """Processor seconds of everything but this process and its finished children."""
    with Path("/proc/stat").open("rb") as file:
        user, nice, system = map(int, file.readline().split()[1:4])
    return float((user + nice + system) / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4]))


def processors(powercap: Path, root: Path = Path("/sys")) -> list[Sensor]:
    cores = [root / f"devices/system/cpu/cpu{number}" for number in sorted(os.sched_getaffinity(0))]
    cores = cores[:: len(cores) // 8 + 1]
    packages = []
    for monitor in sorted(root.glob("class/hwmon/hwmon*")):
        with contextlib.suppress(OSError):
            if (monitor / "name").read_text().strip() in ("coretemp", "k10temp", "cpu_thermal"):
                packages.append(monitor / "temp1_input")
    events: list[int] = []

    def throttle() -> list[str]:
        events.append(_number(cores[0] / "thermal_throttle/package_throttle_count"))
        return ["thermal"] if len(events) > 1 and events.pop(0) != events[0] else []

    def clock() -> int:
        return round(statistics.fmean(_number(core / "cpufreq/scaling_cur_freq") for core in cores) / 1e3)

    return [
        rapl(powercap),
        Sensor("cpu.clock", "cpufreq", clock, SELDOM),
        Sensor("cpu.temperature", "hwmon", lambda: max(map(_number, packages)) / 1e3, SELDOM),
        Sensor("cpu.throttle", "sysfs", throttle, SELDOM),
        Sensor("cpu.others", "/proc/stat", _others_cpu_s, ENDS),
    ]
