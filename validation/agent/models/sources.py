"""Loads a model from any source that a protocol can name."""

from __future__ import annotations

from typing import Any

from ..context import Context
from ..workload import load_model
from . import builtin
from .running import TorchModel


def load(context: Context, source: dict[str, Any]) -> Any:
    if "builtin" in source:
        return TorchModel(builtin.build(source["builtin"]).to(context.device), context.device)
    return TorchModel(load_model(context, source["entry"]), context.device)
