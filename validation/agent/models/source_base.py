"""One way to call any source: a batch in, its outputs out, and proof of where it ran."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import re
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ...portable.output_errors import as_rows
from . import flags
from .data import Batch, Samples, size_of
from .outputs import Outputs, first_array, first_part, outputs_from, parts_on_host

Data = dict[str, Any]
ON_CPU = {"ran_on": [{"device": "cpu"}]}


class Source:
    classes: Sequence[str] = ()  # these four as the workload states them
    threshold: float | None = None
    ignore: Sequence[str] = ()
    timeout_s: float | None = None  # of one call
    own_classes: Sequence[str] = ()  # these as the model's own files do
    embeds = generates = False
    in_process = True
    fixed_size: int | None = None  # of the only batch that it takes
    said = ""  # by another process, on its standard error

    def result(self, batch: Batch) -> Any:
        """Whatever it returns, once its device is done."""
        raise NotImplementedError

    def __call__(self, batch: Batch) -> Any:
        """Its first output, as an array on the host."""
        return first_array(self.result(batch), size_of(batch))

    def outputs(self, batch: Batch) -> Outputs:
        return outputs_from(self.result(batch), size_of(batch), self.ignore)

    def proof(self, *batches: Batch) -> Data:
        """`ran_on`, where that can be seen."""
        return {}

    def split(self, *batches: Batch) -> Data:
        raise NotMeasuredError("Its operators cannot be seen from here. Test a torch or an ONNX model.")

    def precisions(self, batch: Batch) -> set[str]:
        """The floating-point types that it computes in, as far as that shows."""
        return set()


def outputs_of(model: Any, samples: Samples, size: int) -> Any:
    total = len(samples)
    starts = range(0, total, size)
    return np.concatenate([as_rows(model(samples.batch(at, size)), min(size, total - at)) for at in starts])


def uses_gpu() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized())


def is_module(model: Any) -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(model, torch.nn.Module))


def as_arrays(batch: Batch, names: Sequence[str]) -> dict[str, Any]:
    """For a graph, which takes arrays: a table's columns by name, or else side by side."""
    if isinstance(batch, dict):
        return batch
    columns = {name: batch.samples.cells(name, batch.rows) for name in batch.samples.inputs}
    if hasattr(batch.samples, "files"):
        raise NotMeasuredError("The model takes arrays, and not files. Name an entry point that reads them.")
    arrays = {name: np.array(cells) for name, cells in columns.items()}
    if len(names) > 1 or (len(arrays) == 1 and next(iter(arrays.values())).ndim > 1):
        return arrays
    if len({array.dtype.kind == "U" for array in arrays.values()}) > 1:
        text = next(name for name, array in arrays.items() if array.dtype.kind == "U")
        raise NotMeasuredError(
            f"The model takes numbers, and '{text}' holds text. Name the others in `inputs`."
        )
    return {"inputs": np.stack(list(arrays.values()), 1)}


class PythonModel(Source):
    """A function or a torch module. Arrays reach it as tensors, if the target has torch."""

    loaded_as_asked = False  # in the precision of its mode, and so not to be cast

    def __init__(self, model: Any, device: str, allow_on_cpu: Sequence[str] = ()) -> None:
        self.model, self.device, self.allow_on_cpu = model, device, allow_on_cpu
        self.call = model  # a mode may wrap it
        self.autocast: Any = None
        parameters = model.parameters() if is_module(model) else ()
        # NumPy saves float64 unless told otherwise, and a module can only take floats of its own type.
        floats = (p.dtype for p in parameters if p.is_floating_point() and p.element_size() > 1)
        self.dtype = next(floats, None)

    @functools.cached_property
    def _torch(self) -> Any:
        return importlib.import_module("torch") if importlib.util.find_spec("torch") else None

    def tensor(self, array: Any) -> Any:
        """A copy, since a model may overwrite its input."""
        if self._torch is None or array.dtype.kind == "U":
            return array.copy()
        tensor = self._torch.from_numpy(array)
        dtype = self.dtype if self.dtype and tensor.is_floating_point() else tensor.dtype
        return tensor.to(self.device, dtype, copy=True)

    def _called(self, batch: Batch) -> Any:
        if not isinstance(batch, dict):
            return self.call(list(batch))
        given = {name: self.tensor(array) for name, array in batch.items()}
        with self._torch.no_grad() if self._torch else contextlib.nullcontext():
            return self.call(**given) if len(given) > 1 else self.call(*given.values())

    def forward(self, batch: Batch) -> Any:
        if self.autocast is None:
            return self._called(batch)
        with self._torch.autocast(self.device.partition(":")[0], self.autocast):
            return self._called(batch)

    def synchronise(self) -> None:
        if self.device != "cpu" and uses_gpu():
            self._torch.cuda.synchronize(self.device)

    def result(self, batch: Batch) -> Any:
        result = self.forward(batch)
        self.synchronise()  # the model may have used other streams
        return result

    def watched(self, *batches: Batch) -> Any:
        from .split import DeviceSplit

        split = DeviceSplit()
        for batch in batches:
            result = split.watch(functools.partial(self.forward, batch))
            if isinstance(batch, dict):  # raw data becomes an answer on the host
                split.returned(first_part(result))
        return split

    def split(self, *batches: Batch) -> Data:
        """The operators by device, and `ran_on`, from one more call with each batch."""
        split = self.watched(*batches)
        return {**split.report(), "intended": [self.device], "ran_on": split.ran_on(self.allow_on_cpu)}

    def proof(self, *batches: Batch) -> Data:
        """Where no GPU was ever opened in this process, there is nothing to watch for."""
        if uses_gpu():
            return self.split(*batches)
        if self.device != "cpu":
            raise NotMeasuredError(
                f"The model never used {self.device} through torch, so its device is unproven. "
                "Use `device` in the entry point, or test another runtime as `type: device`."
            )
        return dict(ON_CPU)

    def precisions(self, batch: Batch) -> set[str]:
        if "torch" not in sys.modules:
            return set()
        split = self.watched(batch)
        seen = {str(dtype).removeprefix("torch.") for dtype in split.precisions}
        # By default CUDA convolves with 10 fraction bits, and a flag lets it multiply so too.
        coarse = " ".join(
            name for name, value in flags.current().items() if "32" in name and value in (True, "tf32")
        )
        on_gpu = " ".join(
            name for place, names in split.operators.items() if place != "cpu" for name in names
        )
        tf32 = ("cuda.matmul" in coarse and on_gpu) or ("cudnn" in coarse and re.search("conv|rnn", on_gpu))
        return seen | ({"tf32"} if tf32 and "float32" in seen else set())


class StagedPipeline:
    """A pipeline's steps as one function, which adds up the time of each."""

    def __init__(self, stages: Data, synchronise: Any) -> None:
        self.stages, self.synchronise = stages, synchronise
        self.spent = dict.fromkeys(stages, 0)

    def __call__(self, value: Any) -> Any:
        for name, stage in self.stages.items():
            before = time.perf_counter_ns()
            value = stage(value)
            self.synchronise()
            self.spent[name] += time.perf_counter_ns() - before
        return value


class GraphModel(Source):
    """A source that takes arrays, given tables too. One with a fixed size gets short batches filled up."""

    names: Sequence[str] = ()  # of its inputs

    def run(self, arrays: dict[str, Any]) -> Any:
        raise NotImplementedError

    def result(self, batch: Batch) -> Any:
        arrays, count, size = as_arrays(batch, self.names), size_of(batch), self.fixed_size
        if size is None or size == count:
            return self.run(arrays)
        pieces = []
        for first in range(0, count, size):
            rows = np.minimum(np.arange(first, first + size), count - 1)
            pieces.append(
                parts_on_host(self.run({name: array[rows] for name, array in arrays.items()}), size)
            )
        return tuple(np.concatenate(part)[:count] for part in zip(*pieces))
