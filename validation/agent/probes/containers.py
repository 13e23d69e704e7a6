"""What can be seen of a container from within. Its image's digest cannot: the launcher observes that."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from .report import text_or_empty

OBSERVED = "QUALIFY_OBSERVED_IMAGE"  # set by the launcher: the image's digest, then its others


def runtime_of(root: Path, environ: Mapping[str, str]) -> str:
    # Under cgroup v2, /proc/self/cgroup no longer tells; the mounts of "/" and /etc/hostname still do.
    mounts = [
        line
        for line in text_or_empty(root / "proc/self/mountinfo").splitlines()
        if re.search(r"^(\S+ ){4}/(etc/hostname|etc/hosts)? ", line)
    ]
    traces = " ".join(mounts) + text_or_empty(root / "proc/self/cgroup")
    signs = {
        "apptainer": (root / ".singularity.d").is_dir(),
        "enroot": "ENROOT_PID" in environ or "/enroot" in traces,
        "podman": (root / "run/.containerenv").exists(),
        "docker": (root / ".dockerenv").exists() or "/docker/" in traces,
        "kubernetes": "kubepods" in traces or "/kubelet/pods/" in traces,
        "other": "containerd" in traces or (root / "run/systemd/container").exists(),
    }
    return next((runtime for runtime, seen in signs.items() if seen), "none")
