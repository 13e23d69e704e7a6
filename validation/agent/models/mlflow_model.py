"""An MLflow model folder, loaded and called as MLflow serves it."""

from __future__ import annotations

import os
from typing import Any

from ..context import Context
from ..entry import needs
from .data import Batch, FileSamples
from .source_base import PythonModel, as_arrays


class MlflowModel(PythonModel):
    def __init__(self, context: Context, name: str) -> None:
        os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
        self.served = needs("mlflow.pyfunc").load_model(str(context.file(name)))
        self.schema = self.served.metadata.get_input_schema()
        super().__init__(self.served.predict, context.device)

    def _called(self, batch: Batch) -> Any:
        if not isinstance(batch, dict) and isinstance(batch.samples, FileSamples):
            return self.call(list(map(str, batch)))
        if isinstance(batch, dict) or (self.schema and self.schema.is_tensor_spec()):
            return self.call(self._arrays(batch))
        table = needs("pandas").DataFrame(
            {name: batch.samples.cells(name, batch.rows) for name in batch.samples.inputs}
        )
        # A table does not say how wide its numbers are, and MLflow refuses to narrow them.
        for column in self.schema.inputs if self.schema else ():
            kind = getattr(column.type, "name", "")
            if column.name in table and table[column.name].dtype.kind in _CASTS.get(kind, ""):
                table[column.name] = table[column.name].astype(column.type.to_pandas())
        return self.call(table)

    def _arrays(self, batch: Batch) -> Any:
        specs = self.schema.inputs if self.schema and self.schema.is_tensor_spec() else []
        arrays = {name: array.copy() for name, array in as_arrays(batch, [s.name for s in specs]).items()}
        if len(arrays) > 1:
            return arrays
        [array] = arrays.values()
        return array.astype(specs[0].type) if specs and specs[0].type.kind == "f" else array


_CASTS = {"double": "if", "float": "if", "integer": "i"}
