"""Tests that run a workload: one that `system.yaml` names, or one that they spell out."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from pydantic import PrivateAttr

from validation.schema.base import Identifier
from validation.schema.inputs import FileRef, Freeze
from validation.schema.protocol import Test
from validation.schema.workload import ModelSource, Names, Positive, Workload


class WorkloadTest(Test):
    SPELT_OUT: ClassVar[tuple[str, ...]] = ()  # the keys that a named workload stands for

    workload: Identifier | None = None
    _named: Workload | None = PrivateAttr(None)

    def with_workloads(self, named: Callable[[str], Workload]) -> Self:
        if self.workload is None:
            return self
        if twice := [key for key in self.SPELT_OUT if key in self.model_fields_set]:
            raise ValueError(f"the workload {self.workload} says what `{twice[0]}` would. Keep one of them.")
        test = self.model_copy()
        test._named = named(self.workload)
        return test

    def spelt_out(self) -> Workload:
        """Raises ValueError if a part is missing."""
        raise ValueError("it names no workload. Add `workload: NAME`, from system.yaml.")

    @property
    def subject(self) -> Workload:
        return self._named or self.spelt_out()


class ModelTest(WorkloadTest):
    SPELT_OUT: ClassVar[tuple[str, ...]] = ("model", "data", "inputs")

    model: ModelSource | None = None
    data: FileRef | None = None
    inputs: Names = ()  # several arrays are passed by name
    timeout_s: Positive | None = None

    def spelt_out(self) -> Workload:
        if self.model is None:
            raise ValueError("it names nothing to run. Add `workload: NAME`, or `model` and `data`.")
        if self.data is None and not self.model.builtin:
            raise ValueError("the model has no samples. Add `data`: a file or a folder.")
        return Workload(model=self.model, data=self.data, inputs=self.inputs)

    def frozen_workload(
        self, freeze: Freeze, samples: int, **roles: str | None
    ) -> tuple[dict[str, Any], tuple[str, ...]]:
        """As `Workload.frozen`. A built-in model brings that many `samples` of its own."""
        subject = self.subject
        if not subject.model.builtin:
            return subject.frozen(freeze, **roles)
        if subject.data or subject.inputs or any(roles.values()):
            raise ValueError("a built-in model brings its own data. Remove `data` and its arrays.")
        data = {"builtin": subject.model.builtin, "samples": samples}
        return {"model": subject.model.frozen(freeze)[0], "data": data}, ()
