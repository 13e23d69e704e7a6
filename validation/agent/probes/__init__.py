"""Reads the target's facts."""

from __future__ import annotations

import platform
from typing import Any

from ..context import Context


def basics(context: Context) -> dict[str, Any]:
    import numpy
    import torch

    from ..devices import identity

    values = {
        "host.name": platform.node(),
        "python.version": platform.python_version(),
        "package.numpy": numpy.__version__,
        "package.torch": str(torch.__version__),
        "torch.backend": "cuda" if torch.version.cuda else "cpu",
        "torch.device.count": torch.cuda.device_count(),
    }
    for index in range(torch.cuda.device_count()):
        found = identity(torch.device("cuda", index))
        values |= {f"torch.device.{index}.{key}": found[key] for key in ("name", "uuid")}
    return {name: {"value": value, "source": "Python"} for name, value in values.items()}
