"""One way to call any model: NumPy arrays in, one NumPy array out, and proof of where it ran."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ..context import NotMeasuredError
from ..devices import ran_on, synchronise
from .split import Split, tensors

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


class TorchModel:
    def __init__(self, model: Any, device: str, by_name: bool = False) -> None:
        self.model, self.device, self.by_name = model, device, by_name
        parameters = model.parameters() if isinstance(model, torch.nn.Module) else ()
        # NumPy saves float64 unless told otherwise; a module gets floats in its own type.
        self.dtype = next(
            (p.dtype for p in parameters if p.is_floating_point() and p.element_size() > 1), None
        )

    def _tensor(self, array: Any) -> Any:
        tensor = torch.from_numpy(array)
        dtype = self.dtype if self.dtype and tensor.is_floating_point() else tensor.dtype
        return tensor.to(self.device, dtype, copy=True)  # a model may overwrite its input

    def forward(self, batch: Batch) -> Any:
        given = {name: self._tensor(array) for name, array in batch.items()}
        with torch.no_grad():
            named = len(given) > 1 or self.by_name
            return first_output(self.model(**given) if named else self.model(*given.values()))

    def __call__(self, batch: Batch) -> Any:
        output = self.forward(batch)
        synchronise(self.device)  # the model may have used other streams
        return to_numpy(output)

    def split(self, *batches: Batch) -> dict[str, Any]:
        """The operators by device, and `ran_on`, from one more call with each batch."""
        split, outputs = Split(), []
        for batch in batches:
            split.begin()
            outputs += tensors(split.watch(lambda batch=batch: self.forward(batch)))  # type: ignore[misc]
        return {"operators": split.operators, "ran_on": split.ran_on(outputs)}

    def proof(self, *batches: Batch) -> dict[str, Any]:
        if self.device == "cpu" and not torch.cuda.is_initialized():
            # No GPU was ever opened in this process, so there is nothing to watch for.
            outputs = tensors([self.forward(batch) for batch in batches])
            return {"ran_on": ran_on(*outputs) or [{"device": "cpu"}]}
        return self.split(*batches)
