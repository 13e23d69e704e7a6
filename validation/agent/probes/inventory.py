"""The probes that make up an inventory."""

from __future__ import annotations

import importlib
from typing import Any

from ..context import Context
from .containers import OBSERVED
from .distributions import preload
from .report import FactReporter
from .supervisor import Probe, ProbeResults, supervise

PATIENCE_S = 30
SLOW_PATIENCE_S = 120  # a first import of torch, or a first read, from a network disk


def take(
    context: Context,
    site: dict[str, Any],
    artifacts: dict[str, str],
    env: list[str],
    timeout_s: float | None,
    hashing: bool,
) -> dict[str, Any]:
    findings = ProbeResults()

    def probe(
        name: str, module: str, patience_s: float, *arguments: Any, after: tuple[str, ...] = ()
    ) -> Probe:
        def work(report: FactReporter) -> None:
            importlib.import_module(f"{__package__}.{module}").probe(report, *arguments)

        return Probe(name, work, timeout_s or patience_s, after)

    environ = context.environ
    commands = probe("site", "site", SLOW_PATIENCE_S, site, artifacts, environ)
    commands.patience_s += max((fact["timeout_s"] for fact in site.values()), default=0)
    packages = probe("python", "interpreter", SLOW_PATIENCE_S, environ, env)
    packages.prepare = preload
    probes = [
        probe("torch", "stack", SLOW_PATIENCE_S),  # first, since it takes longest
        probe("host", "host", PATIENCE_S),
        probe("os", "system", PATIENCE_S, environ),
        probe("adapters", "adapters", PATIENCE_S),
        probe("nvidia", "nvidia", PATIENCE_S),
        probe("amd", "amd", PATIENCE_S, environ),
        probe("system", "managers", SLOW_PATIENCE_S, environ),
        commands,
        packages,
        probe("files", "integrity", SLOW_PATIENCE_S, hashing),
        probe("loaded", "loaded", SLOW_PATIENCE_S, findings, hashing, after=("torch", "files")),
    ]
    supervise(probes, findings)
    return {"facts": findings.facts, "stopped": findings.stopped, "image": environ.get(OBSERVED)}
