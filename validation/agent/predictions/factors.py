"""The facts that a grid can vary, as the process that predicts sees them."""

from __future__ import annotations

import hashlib
import json
import platform
import sys
from typing import Any

import numpy as np

from ..context import Context
from ..models import flags


def _digest(context: Context, source: dict[str, Any]) -> str:
    """A lone file's SHA-256; else one over the contents and options, whatever the files are called."""
    entry = source.get("entry", {})
    names = [
        source[key] for key in ("exported", "huggingface", "mlflow", "onnx", "safetensors") if key in source
    ]
    names += [*entry.get("code", ()), *entry.get("files", {}).values(), *source.get("uses", ())]
    digests = list(map(context.sha256, names))
    settings = [entry.get("function"), entry.get("options"), source.get("options")]
    settings += [source[key] for key in ("command", "endpoint") if key in source]
    if len(digests) == 1 and not any(settings):
        return digests[0]
    return hashlib.sha256(json.dumps([digests, settings], sort_keys=True).encode()).hexdigest()


def proved(facts: dict[str, str], ran_on: list[dict[str, Any]]) -> dict[str, Any]:
    """With the GPUs that computed, which may be fewer than those installed."""
    gpus = {proof["device"]: proof["name"] for proof in ran_on if proof.get("name")}
    used = {"gpu_model": ", ".join(sorted(set(gpus.values()))) or "none", "gpu_count": str(len(gpus))}
    return {"facts": {**used, **facts}, "ran_on": ran_on}


def recorded(context: Context, model: dict[str, Any], data: str, precision: str, size: int) -> dict[str, str]:
    """Call it once the model is loaded, and before a precision is applied."""
    torch = sys.modules.get("torch")
    libraries = [f"torch {torch.__version__}"] if torch else []
    if torch and context.device != "cpu":
        libraries += [
            f"runtime {torch.version.cuda or torch.version.hip}",
            f"cuDNN {torch.backends.cudnn.version()}",
        ]
    for library, key in (("onnxruntime", "onnx"), ("transformers", "huggingface"), ("mlflow", "mlflow")):
        if key in model:
            libraries.append(f"{library} {sys.modules[library].__version__}")
    return {
        "framework": ", ".join(libraries) or "none",
        "precision": precision,
        "batch_size": str(size),
        "model": _digest(context, model),
        "data": context.sha256(data),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "torch_flags": hashlib.sha256(json.dumps(flags.current()).encode()).hexdigest()[:12],
    }
