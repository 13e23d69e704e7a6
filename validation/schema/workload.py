"""How a user's code, a model and its data are named."""

import shlex
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from validation.schema.base import Model, Text
from validation.schema.fields import Command, FreeForm, OneOrMore
from validation.schema.inputs import DataSet, FileRef, Freeze, name_of
from validation.schema.service import Service

# A model's code can import anything and read any setting, so every change may move its results.
STACK_FACTS = ("*",)
Positive = Annotated[float, Field(gt=0)]
Names = Annotated[tuple[Text, ...], OneOrMore]
Move = Callable[[str], str]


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
    unwatched: Names = ()  # files and folders, with `*`, that it reads and that change by themselves

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str) -> str:
        path, _, function = str(entry).rpartition(":")
        if not path.endswith(".py") or not function.isidentifier():
            raise ValueError(f"'{entry}' is not an entry point. Write file.py:function.")
        return entry

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `entry.call_entry`, and the inputs that it reads."""
        path, _, function = self.entry.rpartition(":")
        code = [freeze(ref) for ref in (path, *self.code)]
        files = {key: freeze(ref) for key, ref in self.files.items()}
        arguments = {"code": code, "function": function, "files": files, "options": self.options}
        arguments |= {"unwatched": list(self.unwatched)} if self.unwatched else {}
        return arguments, (*code, *files.values())


SOURCES = ("builtin", "entry", "exported", "huggingface", "mlflow", "onnx", "command", "endpoint")
FILES = ("exported", "huggingface", "mlflow", "onnx", "safetensors")
# The keys that go with only some sources.
_ONLY_WITH = {
    "code": ("entry",),
    "files": ("entry",),
    "safetensors": ("entry",),
    "options": ("entry", "huggingface", "onnx"),
    "providers": ("onnx",),
    "directory": ("entry", "command"),
    "max_new_tokens": ("huggingface",),
    "chat": ("huggingface",),
}
_AS_WRITTEN = {
    *("builtin", "command", "directory", "allow_on_cpu", "classes", "threshold", "ignore"),
    *("max_new_tokens", "chat", "call_timeout_s", "unwatched"),
}
_HUGGINGFACE_OPTIONS = ("attn_implementation", "device_map", "dtype", "torch_dtype")
_SHELL = {"<", ">", ">>", "|", "&&", "||", ";"}


class ModelSource(EntryPoint):
    """What turns a batch of samples into outputs. It has exactly one source."""

    entry: Text | None = None  # type: ignore[assignment]
    builtin: Literal["convnet", "transformer"] | None = None
    exported: FileRef | None = None
    huggingface: FileRef | None = None
    mlflow: FileRef | None = None
    onnx: FileRef | None = None
    command: Command = ()
    endpoint: Service | None = None
    safetensors: FileRef | None = None  # weights for the entry point's module
    uses: Annotated[tuple[FileRef, ...], OneOrMore] = ()  # what else it imports or opens, where that lies
    directory: Text | None = None  # the one that it runs in
    providers: Names = ()
    allow_on_cpu: Names = ()  # operators that are meant to run there
    classes: Names = ()  # in the order of its scores
    threshold: float | None = None  # from which a lone score means the second class
    ignore: Names = ()  # parts of an output that differ by design, such as a time
    max_new_tokens: Annotated[int, Field(ge=1)] | None = None
    chat: bool = False
    call_timeout_s: Positive | None = None

    @field_validator("command")
    @classmethod
    def _reads_and_writes(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        for place in ("{input}", "{output}") if words else ():
            if not any(place in word for word in words):
                raise ValueError(f"it lacks {place}. Write it like: python predict.py {{input}} {{output}}")
        if signs := _SHELL.intersection(words):
            raise ValueError(f"no shell reads the command, so {min(signs)} has no effect. Write sh -c '…'.")
        return words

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
        for provider, options in self.options.items() if self.onnx else ():
            if provider not in (self.providers or ("CPUExecutionProvider", "CUDAExecutionProvider")):
                raise ValueError(
                    f"'{provider}' in `options` is none of `providers`. "
                    "Write it like: options: {CUDAExecutionProvider: {use_tf32: 0}}"
                )
            if not isinstance(options, dict) or "device_id" in options:
                raise ValueError(
                    f"give {provider} its options by name, less device_id, which the target sets."
                )
        return self

    @property
    def in_process(self) -> bool:
        """Only then can it prove its device."""
        return not (self.command or self.endpoint)

    @property
    def in_torch(self) -> bool:
        """Whether it may be a torch module, whose precision can be set."""
        return self.in_process and not (self.onnx or self.mlflow)

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `models.sources.load`, and the inputs that it reads."""
        files = {key: freeze(ref) for key in FILES if (ref := getattr(self, key))}
        source = files | self.model_dump(mode="json", include=_AS_WRITTEN, exclude_defaults=True)
        inputs: tuple[str, ...] = ()
        if self.entry:
            source["entry"], inputs = super().frozen(freeze)
        if self.endpoint:
            source["endpoint"], inputs = self.endpoint.frozen(freeze)
        if self.huggingface or (self.onnx and self.options):
            source["options"] = self.options
        if self.onnx:
            source["providers"] = list(self.providers)
        if self.uses:
            source["uses"] = [freeze(ref) for ref in self.uses]
        return source, (*inputs, *files.values(), *source.get("uses", ()))

    def moved(self, move: Move) -> "ModelSource":
        """With each of its paths put through `move`."""
        paths: dict[str, Any] = {key: _moved(getattr(self, key), move) for key in (*FILES, "directory")}
        paths |= {
            key: tuple(_moved(ref, move) for ref in getattr(self, key))
            for key in ("code", "uses", "unwatched")
        }
        paths["files"] = {key: _moved(ref, move) for key, ref in self.files.items()}
        if self.entry:
            path, _, function = self.entry.rpartition(":")
            paths["entry"] = f"{move(path)}:{function}"
        if self.endpoint:
            paths["endpoint"] = self.endpoint.model_copy(update={"ca": _moved(self.endpoint.ca, move)})
        return self.model_copy(update=paths)

    @property
    def command_line(self) -> str:
        return " ".join(
            word if word in ("{input}", "{output}") else shlex.quote(word) for word in self.command
        )

    @property
    def words(self) -> str:
        if self.command:
            return f"the command {self.command_line}"
        if self.endpoint:
            return f"the service at {self.endpoint.url}"
        kinds = {
            "entry": "the entry point",
            "builtin": "the built-in",
            "exported": "the exported program",
            "huggingface": "the Hugging Face model",
            "mlflow": "the MLflow model",
            "onnx": "the ONNX model",
        }
        kind, ref = next((words, ref) for key, words in kinds.items() if (ref := getattr(self, key)))
        return f"{kind} {PurePath(name_of(ref)).name}"


def _moved(ref: FileRef | None, move: Move) -> FileRef | None:
    return move(ref) if isinstance(ref, str) else ref


class SampleLayout(Model):
    """Which parts of a data set are the model's inputs."""

    sheet: str | None = None
    inputs: tuple[str, ...] = ()  # none: all but the labels, the IDs and those `apart`
    apart: tuple[str, ...] = ()


class WorkloadStatement(Model):
    """What the site says of a workload. A report prints it."""

    name: str
    data: str
    data_source: str | None
    label_source: str | None
    generative: bool


class Workload(Model):
    """A source and its samples. `system.yaml` names one, and a test may spell one out."""

    model: ModelSource
    data: FileRef | None = None  # an .npz file, a table or a folder
    inputs: Names = ()  # its arrays or columns; by default all but the labels and IDs
    labels: Text | None = None
    sheet: Text | None = None
    attributes: Names = ()  # columns that describe a sample and are no inputs, such as its site
    data_source: Text | None = None  # where the samples came from, in the site's words
    label_source: Text | None = None  # and who labelled and checked them
    training: Text | None = None  # all that the model was trained and tuned on; it is read on this machine
    separate_by: Names = ()  # columns, such as a patient, of which no value may be in both
    generative: bool | None = None
    requests: FileRef | None = None  # in place of `data`: lines with an `input` or a `file` in `folder`
    folder: FileRef | None = None
    batch_size: Annotated[int, Field(ge=1, le=1_000_000)] = 32
    references: Names = ()  # of its outputs, oldest first; the last is in force
    tolerance: Annotated[float, Field(ge=0, lt=1)] = 0  # relative
    rounding: Annotated[float, Field(ge=0)] = 0  # absolute: the last digit of outputs that are rounded

    @model_validator(mode="after")
    def _has_samples(self) -> "Workload":
        if not self.model.builtin and bool(self.data) == bool(self.requests):
            raise ValueError("the model has no samples, or two sets. Give it `data`: a file or a folder.")
        if self.training and not isinstance(self.data, str):
            raise ValueError("`training` is compared with `data` on this machine. Name both here.")
        if self.separate_by and not self.training:
            raise ValueError("`separate_by` is about the training data. Name that in `training`.")
        if both := [name for name in self.attributes if name in self.inputs]:
            raise ValueError(f"'{both[0]}' is in `inputs` and in `attributes`. Remove it from one.")
        return self

    @property
    def layout(self) -> SampleLayout:
        apart = (*self.attributes, *filter(None, [self.labels]))
        return SampleLayout(sheet=self.sheet, inputs=self.inputs, apart=apart)

    def statement(self, name: str) -> WorkloadStatement:
        return WorkloadStatement(
            name=name,
            data=name_of(self.data or self.requests or ""),
            data_source=self.data_source,
            label_source=self.label_source,
            generative=bool(self.generative or self.model.max_new_tokens or self.model.chat),
        )

    def frozen_data(self, freeze: Freeze, **roles: str | None) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The argument of the agent's `models.data.load_samples`, and the inputs that it reads."""
        if self.requests:
            files = {
                "requests": freeze(self.requests),
                "folder": freeze(self.folder) if self.folder else None,
            }
            return files, tuple(filter(None, files.values()))
        assert self.data
        file = freeze(DataSet(self.data, self.sheet, (*self.inputs, *self.layout.apart)))
        roles |= {"labels": roles.get("labels") or self.labels} if "labels" in roles or self.labels else {}
        apart = {"apart": list(self.attributes)} if self.attributes else {}
        return {"file": file, "inputs": list(self.inputs), **roles, **apart}, (file,)

    def frozen(self, freeze: Freeze, **roles: str | None) -> tuple[dict[str, Any], tuple[str, ...]]:
        """A request's `model` and `data`, and its inputs. `roles` names the other arrays to read."""
        (model, files), (data, samples) = self.model.frozen(freeze), self.frozen_data(freeze, **roles)
        return {"model": model, "data": data}, (*files, *samples)

    def frozen_reference(self, freeze: Freeze) -> dict[str, Any]:
        if not self.references:
            raise ValueError("the workload has no reference outputs. Record them: `qualify reference`.")
        return {"file": freeze(self.references[-1]), **self.allowance}

    @property
    def allowance(self) -> dict[str, float]:
        return {"tolerance": self.tolerance, "rounding": self.rounding}

    def moved(self, move: Move) -> "Workload":
        """With each of its paths put through `move`."""
        files = ("data", "training", "requests", "folder")
        paths: dict[str, Any] = {key: _moved(getattr(self, key), move) for key in files}
        paths |= {"model": self.model.moved(move), "references": tuple(map(move, self.references))}
        return self.model_copy(update=paths)
