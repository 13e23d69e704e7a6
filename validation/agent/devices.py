"""Where a computation really ran, and how much memory it took. A target without torch imports this too."""

from __future__ import annotations

import functools
import re
import sys
from pathlib import Path
from typing import Any


@functools.cache
def identity(device: Any) -> dict[str, Any]:
    """A torch device's name and UUID. torch before 2.5 tells no UUID."""
    if device.type != "cuda":
        return {"device": device.type}
    import torch

    properties = torch.cuda.get_device_properties(device)
    uuid = getattr(properties, "uuid", None)
    return {"device": str(device), "name": properties.name, "uuid": None if uuid is None else f"GPU-{uuid}"}


def ran_on(*outputs: Any) -> list[dict[str, Any]]:
    """The proof that per-device data holds under `ran_on`: read from the outputs, never from the request."""
    return [identity(device) for device in sorted({output.device for output in outputs}, key=str)]


def synchronise(device: str) -> None:
    if device != "cpu":
        import torch

        torch.cuda.synchronize(device)


def peak_memory() -> dict[str, Any]:
    """Since the process began. getrusage would count what its launcher used before it."""
    peak = re.search(rb"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_bytes())
    peaks: dict[str, Any] = {"host_memory_bytes": int(peak[1]) << 10 if peak else None}
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        peaks["torch_memory_bytes"] = sum(
            map(torch.cuda.max_memory_reserved, range(torch.cuda.device_count()))
        )
    return peaks
