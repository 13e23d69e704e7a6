"""Where a computation really ran."""

from __future__ import annotations

import functools
from typing import Any

import torch


@functools.cache
def identity(device: Any) -> dict[str, Any]:
    """A torch device's name and UUID. torch before 2.5 tells no UUID."""
    if device.type != "cuda":
        return {"device": device.type}
    properties = torch.cuda.get_device_properties(device)
    uuid = getattr(properties, "uuid", None)
    return {"device": str(device), "name": properties.name, "uuid": None if uuid is None else f"GPU-{uuid}"}


def ran_on(*outputs: Any) -> list[dict[str, Any]]:
    """The proof that per-device data holds under `ran_on`: read from the outputs, never from the request."""
    return [identity(device) for device in sorted({output.device for output in outputs}, key=str)]


def synchronise(device: str) -> None:
    if device != "cpu":
        torch.cuda.synchronize(device)
