"""AMD's driver and GPUs."""

from __future__ import annotations

from collections.abc import Mapping

from .report import Report, UnreadableError


def probe(report: Report, environ: Mapping[str, str]) -> None:
    from .report import ROOT

    if (ROOT / "sys/module/amdgpu").exists():
        raise UnreadableError("Not read: AMD GPUs.")
    report.put("amd.status", "no driver", "sysfs")
    report.put("amd.gpu.count", 0, "sysfs")
