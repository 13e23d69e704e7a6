"""The sensors of the GPU under test, through NVML or AMD SMI."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from ...portable.errors import NotMeasuredError
from ..context import Context
from ..probes.managers import rocm_folder
from ..probes.report import ROOT
from .sensors import ENDS, SELDOM, Sensor, absent

COVERS = "the GPU's board, without the host"
# NVML's clock event reasons. Idling, and clocks that were set on purpose, are no throttling.
REASONS = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x10: "sync boost",
    0x20: "thermal (software)",
    0x40: "thermal (hardware)",
    0x80: "power brake",
}
# The limits of which AMD's cards, from MI300 on, count the violations.
VIOLATIONS = {
    "ppt_pwr": "power cap",
    "socket_thrm": "thermal (socket)",
    "vr_thrm": "thermal (voltage regulator)",
    "hbm_thrm": "thermal (memory)",
    "prochot_thrm": "thermal (hardware)",
}
ALL_ONES = (0xFFFF, 0xFFFFFFFF)  # what older releases of amdsmi pass on where later ones say "N/A"
Processes = Callable[[], list[tuple[int, Any]]]  # each one's id, and its bytes if known


def _tenants(source: str, processes: Processes, used: Callable[[], int], inside: bool) -> list[Sensor]:
    """`inside`: this process uses the GPU. In a container the driver lists it under another id, or not."""

    def others() -> int:
        listed = processes()
        if inside and not listed:
            raise NotMeasuredError("the driver does not show this machine's processes")
        return len({pid for pid, _ in listed}) - inside

    def memory() -> int:
        own = []
        if inside:
            with contextlib.suppress(Exception):
                listed = processes()
                own = [size for pid, size in listed if size and (pid == os.getpid() or len(listed) == 1)]
        return int(own[0]) if own else used()

    return [Sensor("gpu.others", source, others, SELDOM), Sensor("gpu.memory", source, memory, SELDOM)]


def _only(handles: list[Any]) -> Any:
    if len(handles) != 1:
        raise NotMeasuredError("the GPU cannot be told from the others; torch 2.5 and later name it")
    return handles[0]


def _nvidia(uuid: str | None, index: int | None) -> list[Sensor]:
    try:
        nvml = importlib.import_module(f"{str(__package__).rpartition('.')[0]}._pynvml")
    except ModuleNotFoundError:  # the agent is being used as a library
        nvml = importlib.import_module("pynvml")
    nvml.nvmlInit()
    # torch and NVML may number the cards differently.
    if uuid:
        card = nvml.nvmlDeviceGetHandleByUUID(uuid)
    elif index is not None:
        card = nvml.nvmlDeviceGetHandleByIndex(index)
    else:
        card = _only([nvml.nvmlDeviceGetHandleByIndex(n) for n in range(nvml.nvmlDeviceGetCount())])

    def throttle() -> list[str]:
        try:
            bits = nvml.nvmlDeviceGetCurrentClocksEventReasons(card)
        except (AttributeError, nvml.NVMLError):  # its name before driver 535
            bits = nvml.nvmlDeviceGetCurrentClocksThrottleReasons(card)
        return [reason for bit, reason in REASONS.items() if bits & bit]

    def energy() -> float:
        return float(nvml.nvmlDeviceGetTotalEnergyConsumption(card) / 1e3)

    def processes() -> list[tuple[int, Any]]:
        return [(p.pid, p.usedGpuMemory) for p in nvml.nvmlDeviceGetComputeRunningProcesses(card)]

    return [
        Sensor(
            "gpu.power",
            "NVML's power readings",
            lambda: nvml.nvmlDeviceGetPowerUsage(card) / 1e3,
            covers=COVERS,
        ),
        Sensor("gpu.clock", "NVML", lambda: nvml.nvmlDeviceGetClockInfo(card, nvml.NVML_CLOCK_SM)),
        Sensor("gpu.temperature", "NVML", lambda: nvml.nvmlDeviceGetTemperature(card, 0)),
        Sensor("gpu.throttle", "NVML", throttle),
        *_tenants("NVML", processes, lambda: nvml.nvmlDeviceGetMemoryInfo(card).used, index is None),
        # A reading takes milliseconds, so there are only two.
        Sensor("gpu.energy", "NVML's energy counter", energy, ENDS, COVERS, 0.1),
    ]


def _amd_throttle(smi: Any, card: Any) -> Sensor:
    before: dict[str, Any] = {}

    def violations() -> list[str]:
        """A reading watches for 0.1 s. The counters also show what happened since the last."""
        now, was = smi.amdsmi_get_violation_status(card), dict(before)
        before.update(now)
        known = [key for key in VIOLATIONS if now[f"active_{key}"] in (True, False)]
        if not known:
            raise NotMeasuredError("this GPU or driver does not have it")
        grown = {key for key, count in was.items() if key.startswith("acc_") and count != now[key]}
        return [VIOLATIONS[key] for key in known if now[f"active_{key}"] or f"acc_{key}" in grown]

    def status() -> list[str]:
        throttle = smi.amdsmi_get_gpu_metrics_info(card)["throttle_status"]
        if isinstance(throttle, str) or throttle == 0xFFFFFFFF:
            raise NotMeasuredError("this GPU or driver does not have it")
        return ["throttled"] if throttle else []

    try:
        violations()
    except Exception:  # an earlier card, or an earlier AMD SMI
        return Sensor("gpu.throttle", "AMD SMI", status)
    return Sensor("gpu.throttle", "AMD SMI's violation status", violations, SELDOM)


def _amd(context: Context, uuid: str | None, index: int | None) -> list[Sensor]:
    sys.path.append(str(rocm_folder(ROOT, context.environ) / "share/amd_smi"))
    smi = importlib.import_module("amdsmi")
    smi.amdsmi_init()
    cards = smi.amdsmi_get_processor_handles()
    if uuid and len(cards) > 1:
        # torch spells the card's serial number as a UUID, one hexadecimal digit to a byte.
        digits = uuid.removeprefix("GPU-").replace("-", "")
        serial = int(bytes.fromhex(digits) if len(digits) == 32 else digits, 16)
        cards = [c for c in cards if int(smi.amdsmi_get_gpu_asic_info(c)["asic_serial"], 16) == serial]
    card = _only(cards) if index is None else cards[index]

    def first(observed: dict[str, Any], *keys: str, counter: bool = False) -> float:
        """Releases rename their keys, and cards answer "N/A" for what they lack."""
        for key in keys:
            if type(observed.get(key)) in (int, float) and (counter or observed[key] not in ALL_ONES):
                return float(observed[key])
        raise NotMeasuredError("this GPU or driver does not have it")

    def energy() -> float:
        observed = smi.amdsmi_get_energy_count(card)
        count = first(observed, "energy_accumulator", "power", counter=True)
        return count * first(observed, "counter_resolution") / 1e6

    def power() -> float:
        return first(smi.amdsmi_get_power_info(card), "current_socket_power", "average_socket_power")

    def temperature() -> float:
        kind = smi.AmdSmiTemperatureType.HOTSPOT
        return float(smi.amdsmi_get_temp_metric(card, kind, smi.AmdSmiTemperatureMetric.CURRENT))

    def clock() -> float:
        return first(smi.amdsmi_get_clock_info(card, smi.AmdSmiClkType.GFX), "clk", "cur_clk")

    def processes() -> list[tuple[int, Any]]:
        return [(p["pid"], p["memory_usage"]["vram_mem"]) for p in smi.amdsmi_get_gpu_process_list(card)]

    def used() -> int:
        return int(smi.amdsmi_get_gpu_memory_usage(card, smi.AmdSmiMemoryType.VRAM))

    return [
        Sensor("gpu.power", "AMD SMI's power readings", power, covers=COVERS),
        Sensor("gpu.clock", "AMD SMI", clock),
        Sensor("gpu.temperature", "AMD SMI", temperature),
        _amd_throttle(smi, card),
        *_tenants("AMD SMI", processes, used, index is None),
        Sensor("gpu.energy", "AMD SMI's energy counter", energy, ENDS, COVERS, 0.1),
    ]


def sensors(context: Context, index: int | None) -> list[Sensor]:
    """Of the device under test or, for a service, of the GPU that the vendor's tool numbers `index`."""
    uuid, vendors = None, ["NVML", "AMD SMI"]
    if index is None:
        import torch

        from ..devices import identity

        uuid = identity(torch.device(context.device))["uuid"]
        vendors = ["AMD SMI" if torch.version.hip else "NVML"]
    reasons = []
    for vendor in vendors:
        try:
            return _nvidia(uuid, index) if vendor == "NVML" else _amd(context, uuid, index)
        except Exception as cause:
            reasons.append(f"{vendor}: {' '.join(str(cause).split())[:100] or type(cause).__name__}")
    return [absent("gpu.energy", " or ".join(vendors), "; ".join(reasons))]
