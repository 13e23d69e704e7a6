"""A model in ONNX Runtime, whose own profile tells which execution provider ran each node."""

from __future__ import annotations

import json
import math
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..context import Context, NotMeasuredError
from ..devices import identity
from ..workload import needs
from .placement import HEAVY, Tally

CPU = "CPUExecutionProvider"
GPUS = tuple(f"{name}ExecutionProvider" for name in ("CUDA", "Tensorrt", "NvTensorRTRTX", "ROCM", "MIGraphX"))
FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


def _model_file(context: Context, name: str) -> Path:
    path = context.file(name)
    if not path.is_dir():
        # Alone in a folder, it cannot reach external weights that were never hashed.
        return Path(shutil.copyfile(path, Path(tempfile.mkdtemp(dir=context.scratch)) / path.name))
    found = list(path.glob("*.onnx"))
    if len(found) != 1:
        raise NotMeasuredError(f"{name} holds {len(found)} .onnx files. Keep one, with its external data.")
    return found[0]


def tally(events: list[dict[str, Any]]) -> Tally:
    found = Tally()
    for event in events:
        node = event.get("args") or {}
        if event.get("cat") != "Node" or "provider" not in node or node["op_name"].startswith("Memcpy"):
            continue
        shapes = [*node.get("input_type_shape", ()), *node.get("output_type_shape", ())]
        data = [
            math.prod(size) > 1
            for item in shapes
            for kind, size in item.items()
            if kind not in ("int64", "int32", "bool")
        ]
        # ONNX Runtime keeps arithmetic on shapes on the CPU by design.
        if node["provider"] == CPU and shapes and not any(data) and not HEAVY.search(node["op_name"]):
            found.bookkeeping[node["op_name"]] += 1
        else:
            found.count(node["provider"], node["op_name"])
    return found


class OnnxModel:
    def __init__(
        self,
        context: Context,
        name: str,
        providers: Sequence[str],
        allow_on_cpu: Sequence[str] = (),
        optimised: bool = True,
    ) -> None:
        runtime = needs("onnxruntime")
        self.intended = list(providers) or [CPU if context.device == "cpu" else GPUS[0]]
        self.allow_on_cpu = allow_on_cpu
        self.index = context.device.partition(":")[2] or "0"
        options = runtime.SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(tempfile.mkdtemp(dir=context.scratch)) / "profile")
        if not optimised:
            options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        settings = [{"device_id": self.index} if provider in GPUS else {} for provider in self.intended]
        self.session = runtime.InferenceSession(
            str(_model_file(context, name)), options, self.intended, settings
        )
        self.session.disable_fallback()  # or an error mid-run would move the work to the CPU
        self.types = {item.name: item.type for item in self.session.get_inputs()}
        self.output = self.session.get_outputs()[0].name
        self.nodes: Tally | None = None

    def _typed(self, name: str, array: Any) -> Any:
        allowed: dict[str, Any] = FLOATS if array.dtype.kind == "f" else INTEGERS
        return array.astype(allowed.get(self.types[name], array.dtype), copy=False)

    def __call__(self, batch: dict[str, Any]) -> Any:
        if len(batch) == len(self.types) == 1:
            batch = dict(zip(self.types, batch.values()))
        if batch.keys() != self.types.keys():
            raise NotMeasuredError(f"The model takes {', '.join(self.types)}. Name those arrays in `inputs`.")
        output = self.session.run([self.output], {name: self._typed(name, a) for name, a in batch.items()})[0]
        if self.nodes is None:
            # Nodes are placed once, when the session is made, so the first call speaks for all.
            self.nodes = tally(json.loads(Path(self.session.end_profiling()).read_text("utf-8")))
        return np.asarray(output)

    def _device(self, provider: str) -> dict[str, Any]:
        if provider not in GPUS:
            return {"device": "cpu"}
        return identity(torch.device("cuda", int(self.session.get_provider_options()[provider]["device_id"])))

    def split(self, *batches: dict[str, Any]) -> dict[str, Any]:
        self(batches[0])
        assert self.nodes is not None
        used = [provider for provider in self.nodes.operators if provider != CPU]
        ran_on = [self._device(provider) for provider in used]
        if not used or self.nodes.heavy_on(CPU, self.allow_on_cpu):
            # Named apart from "cpu", so that falling back from another provider fails on a CPU target too.
            ran_on.append({"device": "cpu" if CPU in self.intended else CPU})
        return {**self.nodes.report(), "intended": self.intended, "ran_on": ran_on}

    proof = split
