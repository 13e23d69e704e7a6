"""Loads a model from any source that a protocol can name. None of them runs a pickle's code."""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import torch

from ..context import Context, NotMeasuredError
from ..workload import load_model, needs
from . import builtin
from .onnx_model import OnnxModel
from .running import TorchModel

# Members of an exported archive that torch would unpickle unrestricted, or load as a library.
UNSAFE_MEMBER = re.compile(r"custom_obj_|opaque_obj_|aotinductor/|\.so$")


def load(context: Context, source: dict[str, Any]) -> Any:
    allowed = source.get("allow_on_cpu", ())
    if "onnx" in source:
        return OnnxModel(context, source["onnx"], source["providers"], allowed)
    if "builtin" in source:
        model = builtin.build(source["builtin"]).to(context.device)
    elif "exported" in source:
        model = _exported(context, source["exported"])
    elif "huggingface" in source:
        model = huggingface(context, source["huggingface"], source["options"])
    else:
        model = load_model(context, source["entry"])
        if "safetensors" in source:
            _load_weights(context, model, source["safetensors"])
    return TorchModel(model, context.device, allowed)


@contextlib.contextmanager
def _tensors_only(name: str) -> Iterator[None]:
    """torch.export.load retries without `weights_only` when a file holds more than tensors."""
    original = torch.load

    def restricted(*args: Any, **kwargs: Any) -> Any:
        return original(*args, **{**kwargs, "weights_only": True})

    torch.load = restricted
    try:
        yield
    except Exception as cause:
        said = "it holds pickled objects" if isinstance(cause, pickle.UnpicklingError) else str(cause)[:200]
        raise NotMeasuredError(
            f"Cannot load {name}: {said}. Export it again with plain tensors, or use an entry point."
        ) from cause
    finally:
        torch.load = original


def _exported(context: Context, name: str) -> Any:
    path = context.file(name)
    if tuple(map(int, re.findall(r"\d+", torch.__version__)[:2])) < (2, 6):
        raise NotMeasuredError("Loading an exported program safely needs torch 2.6. Use an entry point.")
    if not zipfile.is_zipfile(path):
        raise NotMeasuredError(f"{name} is not an exported program. Write it with torch.export.save.")
    with zipfile.ZipFile(path) as archive:
        if unsafe := [member for member in archive.namelist() if UNSAFE_MEMBER.search(member)]:
            raise NotMeasuredError(f"{name} holds pickled objects or code ({unsafe[0]}). Use an entry point.")
    with _tensors_only(name), path.open("rb") as file:
        program = torch.export.load(file)
    passes = importlib.import_module("torch.export.passes")
    return passes.move_to_device_pass(program, context.device).module()


def _load_weights(context: Context, model: Any, name: str) -> None:
    if not isinstance(model, torch.nn.Module):
        raise NotMeasuredError("`safetensors` needs an entry point that returns a torch.nn.Module.")
    library, path = needs("safetensors.torch"), context.file(name)
    try:
        library.load_model(model, path, strict=True)
    except Exception as cause:
        said = " ".join(str(cause).split())[:300]
        raise NotMeasuredError(f"Cannot load {name}: {said}. Name this model's safetensors file.") from cause


def transformers(context: Context) -> Any:
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["HF_HOME"] = str(context.scratch / "huggingface")  # no cache may stand in for a frozen file
    return needs("transformers")


def huggingface(context: Context, name: str, options: dict[str, Any]) -> Any:
    folder = context.file(name)
    if not (folder / "config.json").is_file() or (folder / "adapter_config.json").exists():
        raise NotMeasuredError(f"{name} is not a whole model's folder. Write one with save_pretrained.")
    if not any(folder.glob("*.safetensors")):
        raise NotMeasuredError(f"{name} has no safetensors weights, and no pickle is loaded. Convert them.")
    library = transformers(context)
    safe = {"local_files_only": True, "trust_remote_code": False}
    config = library.AutoConfig.from_pretrained(folder, **safe)
    architecture = getattr(library, (config.architectures or ["AutoModel"])[0], None)
    if architecture is None:
        raise NotMeasuredError(f"transformers has no {config.architectures[0]}. Use an entry point.")
    model, loading = architecture.from_pretrained(
        folder, use_safetensors=True, output_loading_info=True, **safe, **options
    )
    # transformers only warns, and fills such weights with random numbers.
    if missing := sorted(loading["missing_keys"]):
        raise NotMeasuredError(f"{name} lacks {len(missing)} weights, such as {missing[0]}. Save it again.")
    return model.eval() if "device_map" in options else model.to(context.device).eval()
