"""What the tests that watch a workload's calls share."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from validation.oq.models.common import Data
from validation.oq.models.parity import Mode
from validation.schema.base import Text
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request
from validation.schema.workload import EntryPoint
from validation.schema.workload_tests import ModelTest

TIMEOUT_S = 3600  # for one batch
USUAL_BATCH = 8


class WatchedTest(ModelTest):
    """It watches a model, or the first steps of a `trainer`."""

    SPELT_OUT = (*ModelTest.SPELT_OUT, "trainer", "labels")

    modes: Annotated[tuple[Mode, ...], OneOrMore, Field(min_length=1)] = ("as-loaded",)
    trainer: EntryPoint | None = None
    labels: Text | None = None
    batch_size: Annotated[int, Field(ge=1)] | None = None

    def _of_training(self, trainer: EntryPoint, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        if self.model or "modes" in self.model_fields_set:
            raise ValueError("a `trainer` builds its own model. Remove `model` and `modes`.")
        if self.data is None:
            raise ValueError("the trainer has no samples. Add `data`: an .npz file with labels.")
        (entry, code), file = trainer.frozen(freeze), freeze(self.data)
        data = {"file": file, "inputs": list(self.inputs), "labels": self.labels}
        return {"trainer": entry, "data": data, "batch_size": self.batch_size or USUAL_BATCH}, (*code, file)

    def _of_model(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        subject = self.subject
        if not subject.model.in_process or subject.model.onnx:
            raise ValueError(f"the calls of {subject.model.words} cannot be seen. Remove the test.")
        size = self.batch_size or (subject.batch_size if self.workload else USUAL_BATCH)
        args, inputs = self.frozen_workload(freeze, size)
        return args | {"batch_size": size}, inputs

    def drafts(
        self, freeze: Freeze, function: str, expected: str, criterion: Data, **more: Any
    ) -> Iterator[CaseDraft]:
        """One for each mode. `{name}` in `expected` stands for what is watched."""
        args, inputs = self._of_training(self.trainer, freeze) if self.trainer else self._of_model(freeze)
        watched = f"the training of {self.trainer.entry}" if self.trainer else self.subject.model.words
        for mode in self.modes:
            name = (self.workload or watched) + ("" if mode == "as-loaded" else f" in mode {mode}")
            request = Request(
                op=f"operators.measure:{function}",
                args=args | more | ({} if self.trainer else {"mode": mode}),
                inputs=inputs,
                timeout_s=self.timeout_s or TIMEOUT_S,
                fresh=True,
            )
            case = mode if len(self.modes) > 1 else ""
            yield CaseDraft(criterion | {"workload": name}, expected.replace("{name}", name), request, case)


def other_path(data: Data) -> str:
    """Why the watched pass may not have taken the plain pass's path, if it gave other outputs."""
    if data["identical"] or not data["repeatable"]:
        return ""
    difference = float(data["difference"])
    size = f"by {difference:.2g}" if difference < 1e100 else "in kind"
    return f"whatever kernels made the plain pass's outputs differ {size} from those of the watched pass"


def unseen(data: Data) -> list[str]:
    return [*data["unseen"], *filter(None, [other_path(data)])]
