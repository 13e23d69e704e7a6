"""Loads any source that a workload can name, where it lies and as it is given."""

from __future__ import annotations

import importlib.util
import os
import sys
from typing import Any

from ...portable.errors import NotMeasuredError
from .. import remarks
from ..context import Context
from ..entry import call_entry, needs
from . import training_mode
from .data import Batch, ListedSamples, Samples
from .source_base import PythonModel, Source, StagedPipeline, is_module

Data = dict[str, Any]


def load(context: Context, source: Data, samples: Samples) -> Source:
    for name in source.get("uses", ()):
        context.file(name)
    context.unwatch(source.get("unwatched", ()))
    if "directory" in source:
        _enter(context, source["directory"])
    loaded = _loaded(context, source, samples)
    loaded.classes, loaded.threshold = source.get("classes", ()), source.get("threshold")
    loaded.ignore, loaded.timeout_s = source.get("ignore", ()), source.get("call_timeout_s")
    return loaded


def _enter(context: Context, name: str) -> None:
    directory = context.place(name)
    try:
        if context.origin(str(directory)) != str(directory):
            directory.mkdir(parents=True, exist_ok=True)
        os.chdir(directory)
    except OSError as cause:
        raise NotMeasuredError(
            f"Cannot work in {directory}: {cause.strerror}. Correct `directory`."
        ) from cause
    sys.path.append(str(directory))
    context.code_folders.append(directory)


def _loaded(context: Context, source: Data, samples: Samples) -> Source:
    allowed = source.get("allow_on_cpu", ())
    if "command" in source:
        from .command import CommandSource

        return CommandSource(context, source["command"])
    if "endpoint" in source:
        from .service import ServiceSource

        return ServiceSource(context, source["endpoint"], source.get("call_timeout_s"))
    if "onnx" in source:
        from .onnx_model import OnnxModel

        return OnnxModel(context, source["onnx"], source["providers"], allowed, source.get("options"))
    if "mlflow" in source:
        from .mlflow_model import MlflowModel

        return MlflowModel(context, source["mlflow"])
    if "entry" in source:
        if not isinstance(samples, ListedSamples) and importlib.util.find_spec("torch"):
            needs("torch")  # whose tensors the arrays become
        return EntryPointSource(context, source)
    needs("torch")
    if "builtin" in source:
        from . import builtin

        return PythonModel(builtin.build(source["builtin"]).to(context.device), context.device, allowed)
    if "exported" in source:
        from .exported import ExportedModel

        return ExportedModel(context, source["exported"], allowed)
    from . import huggingface, language

    model = huggingface.load_folder(context, source)
    if model.can_generate() and isinstance(samples, ListedSamples):
        settings = {"max_new_tokens": source.get("max_new_tokens", 64), "chat": source.get("chat", False)}
        return language.GreedyGenerator(context, source, settings, model)
    return huggingface.HuggingFaceModel(context, source, model)


class EntryPointSource(PythonModel):
    """What a user's function returns: a function of a batch, a module, or a dict of stages."""

    def __init__(self, context: Context, source: Data) -> None:
        model = call_entry(context, source["entry"])
        if isinstance(model, dict) and model and all(map(callable, model.values())):
            model = StagedPipeline(model, self.synchronise)
        if not callable(model):
            raise NotMeasuredError(
                f"{source['entry']['function']}() returned {type(model).__name__}, which cannot be called. "
                "Return a torch module, a dict of named stages, or a function of a batch, such as "
                "lambda rows: model.predict_proba(pandas.DataFrame(rows))."
            )
        if is_module(model):
            model = model.to(context.device)
        if "safetensors" in source:
            _load_weights(context, model, source["safetensors"])
        super().__init__(model, context.device, source.get("allow_on_cpu", ()))
        training_mode.refuse(model)
        self._called_before = is_module(model)

    def result(self, batch: Batch) -> Any:
        if self._called_before:
            return super().result(batch)
        self._called_before = True
        try:
            return super().result(batch)
        finally:  # afterwards, since a function may load its model when it is first called
            training_mode.refuse_in_call(lambda: self.forward(batch))


def _load_weights(context: Context, model: Any, name: str) -> None:
    if not is_module(model):
        raise NotMeasuredError(
            "`safetensors` needs an entry point that returns a torch.nn.Module. "
            "Return the module, or pass the file under `files` and load it yourself."
        )
    library, path = needs("safetensors.torch"), context.file(name)
    try:
        missing, unexpected = library.load_model(model, path, strict=False)
    except Exception as cause:
        said = remarks.raised(cause).rstrip(".")
        raise NotMeasuredError(f"Cannot load {name}: {said}. Name this model's safetensors file.") from cause
    if odd := sorted({*missing, *unexpected}):
        raise NotMeasuredError(
            f"Cannot load {name}: only it or the model has {', '.join(odd[:5])}. "
            "Name this model's safetensors file."
        )
