"""How a protocol names a user's code, a model and its data."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from validation.model.base import Model, Text
from validation.model.protocol import FileRef, Freeze, Test
from validation.model.yamlfile import FreeForm, OneOrMore

# A model's code can import anything and read any setting, so every change may move its results.
STACK_FACTS = ("*",)


class EntryPoint(Model):
    """A function in a Python file, called with `device` (if it takes one), `files` and `options`."""

    entry: Text  # "model.py:load"
    code: Annotated[tuple[FileRef, ...], OneOrMore] = ()  # modules and packages that the file imports
    files: dict[str, FileRef] = Field(default_factory=dict)  # each is passed as a path
    options: FreeForm = Field(default_factory=dict)

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str) -> str:
        path, _, function = entry.rpartition(":")
        if not path.endswith(".py") or not function.isidentifier():
            raise ValueError(f"'{entry}' is not an entry point. Write file.py:function.")
        return entry

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `workload.call_entry`, and the inputs that it reads."""
        path, _, function = self.entry.rpartition(":")
        code = [freeze(ref) for ref in (path, *self.code)]
        files = {key: freeze(ref) for key, ref in self.files.items()}
        arguments = {"code": code, "function": function, "files": files, "options": self.options}
        return arguments, (*code, *files.values())


class ModelSource(EntryPoint):
    """A model, from exactly one source."""

    entry: Text | None = None  # type: ignore[assignment]
    builtin: Literal["convnet", "transformer"] | None = None

    @model_validator(mode="after")
    def _one_source(self) -> "ModelSource":
        if (self.entry is None) == (self.builtin is None):
            raise ValueError("name exactly one of builtin and entry.")
        return self

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `models.sources.load`, and the inputs that it reads."""
        if self.builtin:
            return {"builtin": self.builtin}, ()
        entry, inputs = super().frozen(freeze)
        return {"entry": entry}, inputs


class ModelTest(Test):
    """A test that feeds a model the arrays of an .npz file, or a built-in model its own inputs."""

    model: ModelSource
    data: FileRef | None = None
    inputs: Annotated[tuple[Text, ...], OneOrMore] = ()  # several arrays are passed by name

    def workload(
        self, freeze: Freeze, samples: int, **roles: str | None
    ) -> tuple[dict[str, Any], tuple[str, ...]]:
        """A request's `model` and `data`, and its inputs. `roles` names the other arrays to read."""
        model, files = self.model.frozen(freeze)
        if self.model.builtin:
            if self.data or self.inputs or any(roles.values()):
                raise ValueError("a built-in model brings its own data. Remove `data` and its arrays.")
            return {"model": model, "data": {"builtin": self.model.builtin, "samples": samples}}, files
        if self.data is None:
            raise ValueError("the model has no samples. Add `data: FILE.npz`.")
        file = freeze(self.data)
        return {"model": model, "data": {"file": file, "inputs": list(self.inputs), **roles}}, (*files, file)
