"""One way to call any model: NumPy arrays in, one NumPy array out, and proof of where it ran."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from ..context import NotMeasuredError
from ..devices import ran_on, synchronise
from .data import Samples, as_rows
from .split import Split, could_use_gpu, tensors

Batch = dict[str, Any]  # array name to array; the first axis counts samples


def first_output(result: Any) -> Any:
    if isinstance(result, Mapping) and result:
        return first_output(result["logits"] if "logits" in result else next(iter(result.values())))
    if isinstance(result, (tuple, list)) and result and not np.isscalar(result[0]):
        return first_output(result[0])
    return result


def to_numpy(output: Any) -> Any:
    """A copy on the host, since a model may reuse its buffer."""
    if isinstance(output, torch.Tensor):
        output = output.detach().cpu()
        narrow = output.is_floating_point() and output.element_size() < 4
        return (output.float() if narrow else output).numpy().copy()
    array = np.array(output)
    if array.dtype.kind not in "biuf":
        raise NotMeasuredError(f"The model returned {type(output).__name__}. Return a tensor or an array.")
    return array


def outputs_of(model: Any, samples: Samples, size: int) -> Any:
    total = len(samples)
    starts = range(0, total, size)
    return np.concatenate([as_rows(model(samples.batch(at, size)), min(size, total - at)) for at in starts])


class TorchModel:
    def __init__(self, model: Any, device: str, allow_on_cpu: Sequence[str] = ()) -> None:
        self.model, self.device, self.allow_on_cpu = model, device, allow_on_cpu
        self.call = model  # a mode may wrap it
        self.autocast: Any = None
        parameters = model.parameters() if isinstance(model, torch.nn.Module) else ()
        # NumPy saves float64 unless told otherwise; a model gets floats in its own type, or torch's.
        floats = (p.dtype for p in parameters if p.is_floating_point() and p.element_size() > 1)
        self.dtype = next(floats, None)

    def _tensor(self, array: Any) -> Any:
        tensor = torch.from_numpy(array)
        dtype = self.dtype if self.dtype and tensor.is_floating_point() else tensor.dtype
        if self.dtype is None and dtype == torch.float64:
            dtype = torch.get_default_dtype()
        return tensor.to(self.device, dtype, copy=True)  # a model may overwrite its input

    def forward(self, batch: Batch) -> Any:
        given = {name: self._tensor(array) for name, array in batch.items()}
        call = (
            functools.partial(self.call, **given)
            if len(given) > 1
            else functools.partial(self.call, *given.values())
        )
        with torch.no_grad():
            if self.autocast is None:
                return first_output(call())
            with torch.autocast(self.device.partition(":")[0], self.autocast):
                return first_output(call())

    def __call__(self, batch: Batch) -> Any:
        output = self.forward(batch)
        synchronise(self.device)  # the model may have used other streams
        return to_numpy(output)

    def watched(self, *batches: Batch) -> Split:
        split = Split()
        for batch in batches:
            split.returned(split.watch(functools.partial(self.forward, batch)))
        return split

    def split(self, *batches: Batch) -> dict[str, Any]:
        """The operators by device, and `ran_on`, from one more call with each batch."""
        split = self.watched(*batches)
        return {**split.report(), "intended": [self.device], "ran_on": split.ran_on(self.allow_on_cpu)}

    def proof(self, *batches: Batch) -> dict[str, Any]:
        if could_use_gpu(self.device):
            return self.split(*batches)
        return {"ran_on": ran_on(*tensors([self.forward(batch) for batch in batches])) or [{"device": "cpu"}]}
