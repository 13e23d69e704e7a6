"""The user's own folder, for keys and caches. It is never part of a workspace."""

import os
from pathlib import Path


def home() -> Path:
    if chosen := os.environ.get("QUALIFY_HOME"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "gxp-validation"
