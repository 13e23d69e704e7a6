"""A model in ONNX Runtime, whose own profile tells which execution provider ran each node."""

from __future__ import annotations

import json
import math
import mmap
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ..context import Context
from ..entry import needs
from .data import Batch
from .placement import HEAVY, PlacementTally
from .source_base import GraphModel

CPU = "CPUExecutionProvider"
GPUS = tuple(f"{name}ExecutionProvider" for name in ("CUDA", "Tensorrt", "NvTensorRTRTX", "ROCM", "MIGraphX"))
ARITHMETIC = re.compile(r"tf32|(fp16|bf16|int8)_enable|algo_search|strict_mode|sdpa_kernel")
NARROW = {"float16": "trt_fp16_enable", "bfloat16": "trt_bf16_enable"}
FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


def external_files(model: Path) -> list[Path]:
    """The weights that a graph keeps beside it: the `location` entries of its protobuf."""
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as graph:
        entries = re.findall(rb"\n\x08location\x12([\x01-\x7f])(?=(.{1,127}))", graph, re.DOTALL)
    return sorted({model.parent / name[: size[0]].decode(errors="replace") for size, name in entries})


def _model_file(context: Context, name: str) -> Path:
    path = context.file(name)
    graphs = list(path.glob("*.onnx")) if path.is_dir() else [path]
    if len(graphs) != 1:
        raise NotMeasuredError(f"{name} holds {len(graphs)} .onnx files. Keep one, with its external data.")
    if loose := [file for file in external_files(graphs[0]) if not context.holds(str(file))]:
        raise NotMeasuredError(
            f"{name} keeps weights in {loose[0].name}, which is not frozen. List it under `uses`."
        )
    return graphs[0]


def tally(events: list[dict[str, Any]]) -> PlacementTally:
    placements = PlacementTally()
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
            placements.bookkeeping[node["op_name"]] += 1
        else:
            placements.count(node["provider"], node["op_name"])
    return placements


class OnnxModel(GraphModel):
    def __init__(
        self,
        context: Context,
        name: str,
        providers: Sequence[str],
        allow_on_cpu: Sequence[str] = (),
        stated: dict[str, dict[str, Any]] | None = None,
        optimised: bool = True,
    ) -> None:
        """`stated` holds the protocol's options, by provider."""
        runtime, self.stated = needs("onnxruntime"), stated or {}
        self.intended = list(providers) or [CPU if context.device == "cpu" else GPUS[0]]
        self.allow_on_cpu = allow_on_cpu
        self.index = context.device.partition(":")[2] or "0"
        options = runtime.SessionOptions()
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(tempfile.mkdtemp(dir=context.scratch)) / "profile")
        if not optimised:
            options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        settings = [
            self.stated.get(provider, {}) | ({"device_id": self.index} if provider in GPUS else {})
            for provider in self.intended
        ]
        self.session = runtime.InferenceSession(
            str(_model_file(context, name)), options, self.intended, settings
        )
        self.session.disable_fallback()  # or an error mid-run would move the work to the CPU
        self.takes = {item.name: item for item in self.session.get_inputs()}
        self.names = list(self.takes)
        first = next(iter(self.takes.values())).shape
        self.fixed_size = first[0] if first and isinstance(first[0], int) and first[0] > 0 else None
        self.gives = [item.name for item in self.session.get_outputs()]
        self.nodes: PlacementTally | None = None

    def _typed(self, name: str, array: Any) -> Any:
        wanted, kind = self.takes[name], array.dtype.kind
        allowed: dict[str, Any] = FLOATS if kind == "f" else {**FLOATS, **INTEGERS} if kind in "biu" else {}
        array = array.astype(allowed.get(wanted.type, array.dtype), copy=False)
        single = array.size == len(array) and len(wanted.shape) in (1, 2)
        return array.reshape((-1, 1)[: len(wanted.shape)]) if single else array

    def run(self, arrays: dict[str, Any]) -> Any:
        if len(arrays) == len(self.names) == 1:
            arrays = dict(zip(self.names, arrays.values()))
        if arrays.keys() != self.takes.keys():
            raise NotMeasuredError(f"The model takes {', '.join(self.names)}. Name those arrays in `inputs`.")
        outputs = self.session.run(None, {name: self._typed(name, array) for name, array in arrays.items()})
        if self.nodes is None:
            # Nodes are placed once, when the session is made, so the first call speaks for all.
            self.nodes = tally(json.loads(Path(self.session.end_profiling()).read_text("utf-8")))
        return tuple(output for name, output in zip(self.gives, outputs) if name not in self.ignore)

    def precisions(self, batch: Batch) -> set[str]:
        types = {item.type for item in (*self.takes.values(), *self.session.get_outputs())}
        seen = {np.dtype(FLOATS[name]).name for name in types & FLOATS.keys()}
        options = self.provider_options()
        for provider in set(self.intended) & set(GPUS):
            own = options.get(provider, {})
            seen |= {"tf32"} if own.get("use_tf32") != "0" else set()
            seen |= {name for name, key in NARROW.items() if own.get(key) == "1"}
        return seen | {"float32"}

    def provider_options(self) -> dict[str, dict[str, str]]:
        """As the session reports them: those that were stated, and those that choose the arithmetic."""
        by_provider = {}
        for provider, own in self.session.get_provider_options().items():
            # Releases that lack the option always use TF32.
            own = {"use_tf32": "1", **own} if provider == GPUS[0] else own
            wanted = (key for key in own if key in self.stated.get(provider, ()) or ARITHMETIC.search(key))
            by_provider[provider] = {key: own[key] for key in sorted(wanted)}
        return by_provider

    def _device(self, provider: str) -> dict[str, Any]:
        if provider not in GPUS:
            return {"device": "cpu"}
        from ..devices import identity

        torch = needs("torch")  # which names the GPU as the inventory does
        return identity(torch.device("cuda", int(self.session.get_provider_options()[provider]["device_id"])))

    def split(self, *batches: Batch) -> dict[str, Any]:
        self.result(batches[0])
        assert self.nodes is not None
        used = [provider for provider in self.nodes.operators if provider != CPU]
        ran_on = [self._device(provider) for provider in used]
        if not used or self.nodes.heavy_on(CPU, self.allow_on_cpu):
            # Named apart from "cpu", so that falling back from another provider fails on a CPU target too.
            ran_on.append({"device": "cpu" if CPU in self.intended else CPU})
        where = {"intended": self.intended, "providers": self.provider_options(), "ran_on": ran_on}
        return {**self.nodes.report(), **where}

    proof = split
