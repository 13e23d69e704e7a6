"""A Hugging Face folder, with its own tokenizer or image processor. No network, pickle or remote code."""

from __future__ import annotations

import functools
import json
import os
from pathlib import Path
from typing import Any

from ...portable.errors import NotMeasuredError
from ...portable.textfile import read_text
from ..context import Context
from ..entry import needs
from .data import Batch
from .source_base import PythonModel

Data = dict[str, Any]
SAFE = {"local_files_only": True, "trust_remote_code": False}
_POOLING = {"mean": "mean_tokens", "cls": "cls_token", "lasttoken": "lasttoken"}


def transformers(context: Context) -> Any:
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["HF_HOME"] = str(context.scratch / "huggingface")  # no cache may stand in for a frozen file
    return needs("transformers")


def load_folder(context: Context, source: Data) -> Any:
    name, options = source["huggingface"], source["options"]
    folder = context.file(name)
    if not (folder / "config.json").is_file() or (folder / "adapter_config.json").exists():
        raise NotMeasuredError(f"{name} is not a whole model's folder. Write one with save_pretrained.")
    if not any(folder.glob("*.safetensors")):
        raise NotMeasuredError(f"{name} has no safetensors weights, and no pickle is loaded. Convert them.")
    library = transformers(context)
    config = library.AutoConfig.from_pretrained(folder, **SAFE)
    architecture = getattr(library, (config.architectures or ["AutoModel"])[0], None)
    if architecture is None:
        raise NotMeasuredError(f"transformers has no {config.architectures[0]}. Use an entry point.")
    if "precision" in source:  # under the name that every release takes
        options = {key: value for key, value in options.items() if key != "dtype"}
        options["torch_dtype"] = getattr(needs("torch"), source["precision"])
    model, loading = architecture.from_pretrained(
        folder, use_safetensors=True, output_loading_info=True, **SAFE, **options
    )
    # transformers only warns, and fills such weights with random numbers.
    if missing := sorted(loading["missing_keys"]):
        raise NotMeasuredError(f"{name} lacks {len(missing)} weights, such as {missing[0]}. Save it again.")
    return model if "device_map" in options else model.to(context.device)


def texts_of(batch: Batch) -> list[list[str]]:
    """One list of texts, or two for a model of pairs."""
    if isinstance(batch[0], Path):
        return [[read_text(path, batch.samples.place([row])) for path, row in zip(batch, batch.rows)]]
    if isinstance(batch[0], dict) and len(batch[0]) > 2:
        raise NotMeasuredError(
            f"The model reads text, and the data has {', '.join(batch[0])}. "
            "Name the text's column in `inputs`."
        )
    columns = zip(*(row.values() for row in batch)) if isinstance(batch[0], dict) else [batch]
    return [list(map(str, column)) for column in columns]


def _settings(folder: Path, name: str) -> Any:
    return json.loads((folder / name).read_text("utf-8")) if (folder / name).is_file() else {}


class HuggingFaceModel(PythonModel):
    """Arrays go to the model as they are. Text and images first go through the folder's own processor."""

    def __init__(self, context: Context, source: Data, model: Any) -> None:
        super().__init__(model, context.device, source.get("allow_on_cpu", ()))
        self.folder, self.library = context.file(source["huggingface"]), transformers(context)
        self.loaded_as_asked = "precision" in source
        self.task = type(model).__name__.partition("For")[2]
        self.reads_images = model.main_input_name == "pixel_values"
        if self.task in ("SequenceClassification", "ImageClassification"):
            self.own_classes = [model.config.id2label[at] for at in range(model.config.num_labels)]
        self.embeds = not self.own_classes
        self._processor: Any = None

    def encoded(self, batch: Batch) -> Any:
        if self.reads_images:
            if not isinstance(batch[0], Path):
                raise NotMeasuredError("The model reads images. Name a folder of them as its data.")
            self._processor = self._processor or self._image_processor()
            return self._processor(self.images(batch), return_tensors="pt")
        if self.model.main_input_name != "input_ids":
            raise NotMeasuredError("The model reads neither text nor images. Name an entry point.")
        if self._processor is None:
            self._processor = self.library.AutoTokenizer.from_pretrained(self.folder, **SAFE)
            if len(self._processor) <= len(self._processor.all_special_ids):  # made up, for want of files
                raise NotMeasuredError(f"{self.folder.name} has no tokenizer. Save its files with the model.")
            limits = [
                self._processor.model_max_length,
                getattr(self.model.config, "max_position_embeddings", 0),
            ]
            limits.append(_settings(self.folder, "sentence_bert_config.json").get("max_seq_length"))
            self._longest = min(filter(None, limits))
        cut = {"truncation": True, "max_length": self._longest} if self._longest < 1e9 else {}
        return self._processor(*texts_of(batch), padding=len(batch) > 1, return_tensors="pt", **cut)

    def images(self, batch: Batch) -> list[Any]:
        return [_image(path) for path in batch]

    def _image_processor(self) -> Any:
        if not (self.folder / "preprocessor_config.json").is_file():
            raise NotMeasuredError(f"{self.folder.name} has no image processor. Save it with the model.")
        needs("PIL")
        return self.library.AutoImageProcessor.from_pretrained(self.folder, **SAFE)

    def _called(self, batch: Batch) -> Any:
        if isinstance(batch, dict):
            return super()._called(batch)
        given = self.encoded(batch)
        given = {
            name: tensor.to(self.model.device, self.dtype if tensor.is_floating_point() else None)
            for name, tensor in given.items()
        }
        with self._torch.no_grad():
            if self.own_classes:
                return self.call(**given).logits
            if self.task == "TokenClassification":
                return [
                    row[mask.bool()].flatten()
                    for row, mask in zip(self.call(**given).logits, given["attention_mask"])
                ]
            if self.task not in ("", "MaskedLM", "PreTraining"):
                raise NotMeasuredError(f"{type(self.model).__name__} needs an entry point. Name one.")
            output = (self.model.base_model if self.task else self.call)(**given)
            if self.reads_images:
                pooled = getattr(output, "pooler_output", None)
                return output.last_hidden_state[:, 0] if pooled is None else pooled.flatten(1)
            return self._pooled(output.last_hidden_state, given["attention_mask"])

    def _pooled(self, tokens: Any, mask: Any) -> Any:
        """As the folder's sentence-transformers files say, or else the mean."""
        modes, normalised = self._pooling
        if modes == ["mean"]:
            pooled = (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        else:
            pooled = tokens[
                range(len(tokens)), mask.argmax(1) if modes == ["cls"] else mask.cumsum(1).argmax(1)
            ]
        return self._torch.nn.functional.normalize(pooled) if normalised else pooled

    @functools.cached_property
    def _pooling(self) -> tuple[list[str], bool]:
        steps = {
            step["type"].rpartition(".")[2]: step["path"] for step in _settings(self.folder, "modules.json")
        }
        stated = _settings(self.folder / steps["Pooling"], "config.json") if "Pooling" in steps else {}
        older = {f"pooling_mode_{key}": mode for mode, key in _POOLING.items()}
        modes = [older.get(key, key) for key, on in stated.items() if key.startswith("pooling_mode_") and on]
        modes = modes or [stated.get("pooling_mode", "mean")]
        if steps.keys() - {"Transformer", "Pooling", "Normalize"} or modes not in (
            [mode] for mode in _POOLING
        ):
            raise NotMeasuredError(f"{self.folder.name} pools in a way of its own. Name an entry point.")
        return modes, "Normalize" in steps


def _image(path: Path) -> Any:
    with needs("PIL.Image").open(path) as image:
        return needs("PIL.ImageOps").exif_transpose(image).convert("RGB")  # as transformers' pipelines do
