"""Sources that need torch. They run in this process, since each agent would import it again."""

import json
import os
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from torch import nn

from validation.agent import entry
from validation.agent.context import Context
from validation.agent.models import sources, training_mode
from validation.agent.models.data import load_samples
from validation.agent.models.passes import one_pass
from validation.agent.models.source_base import PythonModel
from validation.portable.errors import FaultError
from validation.readers.inputs import frozen_input
from validation.readers.sample_table import prepared
from validation.workflow.setup.workload_options import WorkloadOptions, workload_of

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "fine", "film"]
TEXTS = ["good film", "bad bad bad film", "fine"]
SMALL = {
    "vocab_size": 9,
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}


@pytest.fixture(autouse=True)
def apart(here, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    torch.manual_seed(0)
    with mock.patch.dict(os.environ):
        yield


def answered(model, data, **options):
    """The source, and a row of numbers for each sample."""
    inputs = {}

    def freeze(ref):
        found = frozen_input(ref, Path)
        inputs[found.name] = found.model_dump() | {"place": found.name}
        if found.name.endswith(".csv"):
            Path("table").write_bytes(prepared(Path(found.name), found))
            inputs[found.name]["table"] = "table"
        return found.name

    args, _ = workload_of(WorkloadOptions(Path(data), model, **options), Path("lab")).frozen(freeze)
    context = Context(Path.cwd(), inputs)
    samples = load_samples(context, args["data"])
    source = sources.load(context, args["model"], samples)
    found = one_pass(context, source, samples, 32)
    entry.refuse_unfrozen(context)
    return source, np.concatenate([*found.tables()]) if found.width else found


def saved(model, texts=TEXTS):
    model.eval().save_pretrained("model")
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)})
    tokenizer.save_pretrained("model")
    Path("data.csv").write_text("site,text\n" + "".join(f"north,{text}\n" for text in texts))
    return tokenizer


def test_a_text_classifier_answers_as_its_pipeline_does():
    model = transformers.BertForSequenceClassification(
        transformers.BertConfig(**SMALL, id2label={0: "NO", 1: "YES"})
    )
    pipeline = transformers.pipeline(
        "text-classification", model, tokenizer=saved(model), function_to_apply="none"
    )
    source, found = answered("model", "data.csv")
    expected = [
        [own["score"] for own in sorted(row, key=lambda own: own["label"])]
        for row in pipeline(TEXTS, top_k=2)
    ]
    assert source.own_classes == ["NO", "YES"] and np.allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token"])
def test_embeddings_are_pooled_as_the_folder_says(pooling):
    model = transformers.BertModel(transformers.BertConfig(**SMALL))
    tokenizer = saved(model)
    steps = [
        {"type": f"sentence_transformers.models.{name}", "path": "p"} for name in ("Pooling", "Normalize")
    ]
    Path("model/modules.json").write_text(json.dumps(steps))
    Path("model/p").mkdir()
    Path("model/p/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
    tokens = [model(**tokenizer(text, return_tensors="pt"))[0][0].detach().numpy() for text in TEXTS]
    alone = [own.mean(0) if pooling == "mean_tokens" else own[0] for own in tokens]
    assert np.allclose(
        answered("model", "data.csv")[1], [row / np.linalg.norm(row) for row in alone], atol=1e-5
    )


def test_an_image_classifier_answers_as_its_pipeline_does():
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1], num_labels=3)
    model, processor = (
        transformers.ResNetForImageClassification(config).eval(),
        transformers.ViTImageProcessor(),
    )
    model.save_pretrained("model")
    processor.save_pretrained("model")
    Path("images").mkdir()
    for number, mode in enumerate(("RGB", "L", "RGBA")):
        pixels = np.random.RandomState(number).randint(0, 255, (20 + number, 30, 3), np.uint8)
        Image.fromarray(pixels).convert(mode).save(f"images/{number}.png")
    pipeline = transformers.pipeline("image-classification", model, image_processor=processor)
    rows = pipeline([f"images/{number}.png" for number in range(3)], function_to_apply="none")
    expected = [[own["score"] for own in sorted(row, key=lambda own: own["label"])] for row in rows]
    assert np.allclose(answered("model", "images")[1], expected, atol=1e-5)


def test_a_language_model_generates_and_only_digests_are_kept():
    config = transformers.GPT2Config(
        vocab_size=9, n_embd=8, n_layer=1, n_head=1, bos_token_id=2, eos_token_id=None
    )
    model = transformers.GPT2LMHeadModel(config)
    tokenizer = saved(model)
    source, found = answered("model", "data.csv", settings=["max_new_tokens=3"])
    given = tokenizer(TEXTS[1], return_tensors="pt").input_ids
    for _ in range(3):
        given = torch.cat([given, model(given).logits[:, -1:].argmax(-1)], 1)
    text = tokenizer.decode(given[0, -3:], skip_special_tokens=True)
    assert source.generates and found.answers[int(found.stated[1])] == text


def test_an_exported_program_of_a_fixed_size_takes_a_table_of_any():
    model, values = nn.Linear(2, 3).eval(), np.arange(14).reshape(7, 2)
    torch.export.save(torch.export.export(model, (torch.ones(4, 2),)), "m.pt2")
    Path("data.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in values))
    expected = values @ model.weight.detach().numpy().T + model.bias.detach().numpy()
    assert np.allclose(answered("m.pt2", "data.csv")[1], expected, atol=1e-5)


class Own(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x, training=self.training)


@pytest.mark.parametrize(
    "layer", [nn.Dropout(), nn.BatchNorm1d(2), nn.LSTM(2, 2, 2, dropout=0.5), nn.RReLU(), Own()]
)
def test_a_layer_in_training_mode_is_named(layer):
    model = nn.Sequential(nn.Linear(2, 2), layer)
    with pytest.raises(
        FaultError, match=rf"training mode, in which its layer 1 \({type(layer).__name__}\).*\.eval\(\)"
    ):
        training_mode.refuse(model)
    training_mode.refuse(model.eval())


def test_a_function_cannot_hide_training_mode_and_an_idle_or_indifferent_module_is_no_fault():
    np.savez("d.npz", inputs=np.ones((4, 2), "f4"))
    code = (
        "from torch import nn\nidle = nn.Dropout()\ndef load():\n    model = nn.Sequential({})\n    "
        "return lambda x: model(x)"
    )
    Path("hides.py").write_text(code.format("nn.Dropout(0.1)"))
    with pytest.raises(FaultError, match="training mode"):
        answered("hides.py:load", "d.npz")
    Path("indifferent.py").write_text(code.format("nn.Dropout(0), nn.ReLU()"))
    assert (answered("indifferent.py:load", "d.npz")[1] == 1).all()


def test_floats_are_cast_only_to_a_modules_own_parameters():
    batch = {"x": np.array([[1.7e9 + 1]])}
    assert PythonModel(lambda x: x - 1.7e9, "cpu")(batch) == 1
    assert PythonModel(nn.Linear(1, 1), "cpu")(batch).dtype == np.float32
