"""The heading of a file of reference outputs."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .arrays import ArrayFile
from .errors import NotMeasuredError

FORMAT = "qualify-reference-outputs/1"


def read_about(path: Path, name: str) -> dict[str, Any]:
    try:
        about = json.loads(str(ArrayFile(path, name).array("about")))
        if about["format"] == FORMAT:
            return dict(about)
    except (NotMeasuredError, ValueError, LookupError, TypeError):
        pass
    raise NotMeasuredError(f"{name} holds no reference outputs. Restore it, or see `qualify reference`.")
