"""How a protocol names a user's code, a model and its data."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from validation.model.base import Model, Text
from validation.model.protocol import FileRef, Freeze, Test
from validation.model.yamlfile import FreeForm, OneOrMore

# A model's code can import anything and read any setting, so every change may move its results.
STACK_FACTS = ("*",)
Positive = Annotated[float, Field(gt=0)]


class AtLeast(Model):
    at_least: Positive


class AtMost(Model):
    at_most: Annotated[float, Field(ge=0)]


class EntryPoint(Model):
    """A function in a Python file, called with `device` (if it takes one), `files` and `options`."""

    entry: Text  # "model.py:load"
    code: Annotated[tuple[FileRef, ...], OneOrMore] = ()  # modules and packages that the file imports
    files: dict[str, FileRef] = Field(default_factory=dict)  # each is passed as a path
    options: FreeForm = Field(default_factory=dict)

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str) -> str:
        path, _, function = str(entry).rpartition(":")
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


SOURCES = ("builtin", "entry", "exported", "huggingface", "onnx")
# The keys that go with only some sources.
_ONLY_WITH = {
    "code": ("entry",),
    "files": ("entry",),
    "safetensors": ("entry",),
    "options": ("entry", "huggingface"),
    "providers": ("onnx",),
}
_HUGGINGFACE_OPTIONS = ("attn_implementation", "device_map", "dtype", "torch_dtype")


class ModelSource(EntryPoint):
    """A model, from exactly one source."""

    entry: Text | None = None  # type: ignore[assignment]
    builtin: Literal["convnet", "transformer"] | None = None
    exported: FileRef | None = None
    huggingface: FileRef | None = None
    onnx: FileRef | None = None
    safetensors: FileRef | None = None  # weights for the entry point's module
    providers: Annotated[tuple[Text, ...], OneOrMore] = ()
    allow_on_cpu: Annotated[tuple[Text, ...], OneOrMore] = ()  # operators that are meant to run there

    @model_validator(mode="after")
    def _one_source(self) -> "ModelSource":
        named = [source for source in SOURCES if getattr(self, source)]
        if len(named) != 1:
            raise ValueError(f"name exactly one of: {', '.join(SOURCES)}.")
        for key, sources in _ONLY_WITH.items():
            if getattr(self, key) and named[0] not in sources:
                raise ValueError(f"`{key}` goes with {' or '.join(sources)}, not with {named[0]}. Remove it.")
        # Others could load code or weights that were never hashed.
        if self.huggingface and (other := sorted(self.options.keys() - set(_HUGGINGFACE_OPTIONS))):
            raise ValueError(
                f"option '{other[0]}' needs an entry point. Use: {', '.join(_HUGGINGFACE_OPTIONS)}."
            )
        return self

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `models.sources.load`, and the inputs that it reads."""
        refs = {key: getattr(self, key) for key in ("exported", "huggingface", "onnx", "safetensors")}
        files = {key: freeze(ref) for key, ref in refs.items() if ref}
        source: dict[str, Any] = dict(files)
        inputs: tuple[str, ...] = ()
        if self.builtin:
            source["builtin"] = self.builtin
        if self.entry:
            source["entry"], inputs = super().frozen(freeze)
        if self.huggingface:
            source["options"] = self.options
        if self.onnx:
            source["providers"] = list(self.providers)
        if self.allow_on_cpu:
            source["allow_on_cpu"] = list(self.allow_on_cpu)
        return source, (*inputs, *files.values())


class ModelTest(Test):
    """A test that feeds a model the arrays of an .npz file, or a built-in model its own inputs."""

    model: ModelSource
    data: FileRef | None = None
    inputs: Annotated[tuple[Text, ...], OneOrMore] = ()  # several arrays are passed by name
    timeout_s: Positive | None = None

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
