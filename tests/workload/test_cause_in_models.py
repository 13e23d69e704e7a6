"""The finding names a torch layer, a tokenizer or an ONNX node."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from tests.support.environments import install, lean_python
from tests.workload.tracing import FINDING, System

ACTIVATION = """\
import torch


class Gate(torch.nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(1.702 * x)


class Norm(torch.nn.Module):
    def forward(self, x):
        return x / (1 + x.abs())
"""
NETWORK = """\
import torch
from torch import nn

import gates


class Block(nn.Module):
    def __init__(self, last):
        super().__init__()
        self.linear, self.last = nn.Linear(8, 8), last

    def forward(self, x):
        return x + self.last(self.linear(x))


def load(weights):
    model = nn.Sequential(Block(gates.Norm()), Block(gates.Gate()), Block(gates.Gate()), nn.Linear(8, 3))
    state = torch.load(weights)
    model.load_state_dict(state)
    return model.eval()
"""
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "fine", "film"]
PIPELINE = """\
import transformers


def load(folder):
    classify = transformers.pipeline("text-classification", str(folder))
    return lambda texts: [answer["score"] for answer in classify(texts)]
"""


def write_inputs(width):
    np.savez("data.npz", inputs=np.random.RandomState(0).randn(40, width).astype("f4"))


def test_a_layer_after_harmless_rounding_and_then_a_file_of_weights(here):
    import torch

    python = lean_python(here / "env", "torch", "numpy")
    install(python, "gates", "1.0", ACTIVATION)
    Path("model.py").write_text(NETWORK)
    write_inputs(8)
    torch.manual_seed(0)
    shapes = {f"{block}.linear": 8 for block in range(3)} | {"3": 3}
    state = {f"{name}.weight": torch.randn(rows, 8) for name, rows in shapes.items()}
    state |= {f"{name}.bias": torch.randn(rows) for name, rows in shapes.items()}
    torch.save(state, "weights.pt")
    recorded = System(python, "data.npz", model="model.py:load", files=["weights=weights.pt"])

    rounded = ACTIVATION.replace("x / (1 + x.abs())", "x * (1 / (1 + x.abs()))")
    install(python, "gates", "2.0", rounded.replace("1.702", "1.7"))
    assert recorded.finding() == (
        f"{FINDING}in the layer 1.last (Gate); gates 1.0 → 2.0. "
        "What feeds it differs no more than rounding does."
    )
    install(python, "gates", "1.0", ACTIVATION)
    state["2.linear.bias"][0] += 0.5
    torch.save(state, "weights.pt")
    assert re.fullmatch(
        rf"{FINDING}at model.py:18, torch.load; torch is \S+ as before. "
        r"They also start to differ in the layer 2.linear \(Linear\). "
        "Changed since the reference: the file weights.pt.",
        recorded.finding(),
    )


def write_graph(bias):
    import onnx
    from onnx import helper, numpy_helper

    weights = {"w": np.random.RandomState(1).randn(6, 6).astype("f4"), "b": np.full(6, bias, "f4")}
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["product"], "dense"),
        helper.make_node("Tanh", ["product"], ["hidden"]),
        helper.make_node("Add", ["hidden", "b"], ["shifted"], "shift"),
        helper.make_node("Mul", ["shifted", "product"], ["y"], "gate"),
    ]
    given, made = ([helper.make_tensor_value_info(name, 1, ["n", 6])] for name in "xy")
    tensors = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    model = helper.make_model(
        helper.make_graph(nodes, "g", given, made, tensors),
        ir_version=9,
        opset_imports=[helper.make_opsetid("", 17)],
    )
    Path("weights.bin").unlink(missing_ok=True)
    onnx.save(model, "model.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)


@pytest.mark.preload("numpy", "onnxruntime")
def test_an_onnx_node_on_a_target_without_onnx(here):
    write_graph(1)
    write_inputs(6)
    recorded = System(lean_python(here / "env", "onnxruntime"), "data.npz", model="model.onnx")
    write_graph(1.01)
    assert re.fullmatch(
        rf"{FINDING}at the ONNX node shift \(Add\); onnxruntime is \S+ as before. "
        "Changed since the reference: the file weights.bin.",
        recorded.finding(),
    )


def write_classifier():
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.BertConfig(vocab_size=len(WORDS), initializer_range=0.5, **sizes)
    transformers.BertForSequenceClassification(config).save_pretrained("model")
    transformers.BertTokenizer(vocab={word: at for at, word in enumerate(WORDS)}).save_pretrained("model")
    texts = (" ".join(np.random.RandomState(seed).choice(WORDS[5:], 2 + seed % 4)) for seed in range(40))
    Path("data.csv").write_text("text\n" + "".join(f"{text.capitalize()}\n" for text in texts))


def edit_json(name, **changes):
    path = Path("model", name)
    before = path.read_text()
    path.write_text(json.dumps(json.loads(before) | changes))
    return lambda: path.write_text(before)


@pytest.mark.slow
@pytest.mark.preload("numpy", "torch", "transformers.pipelines", "transformers.models.bert.modeling_bert")
@pytest.mark.parametrize("has_code", [False, True])
def test_the_tokenizer_or_a_layer_of_a_hugging_face_model(here, has_code):
    write_classifier()
    Path("model.py").write_text(PIPELINE)
    options = {"model": "model.py:load", "files": ["folder=model"]} if has_code else {"model": "model"}
    recorded = System(lean_python(here / "env", "torch", "transformers"), **options)

    undo = edit_json("tokenizer_config.json", do_lower_case=False)
    pipeline = "in transformers.TextClassificationPipeline, on the way into the model"
    assert re.fullmatch(
        rf"{FINDING}{pipeline if has_code else 'in the tokenizer'}; transformers is \S+ as before. "
        "Changed since the reference: the file model/tokenizer_config.json.",
        recorded.finding(),
    )
    undo()
    edit_json("config.json", hidden_act="relu")
    assert recorded.finding().startswith(
        f"{FINDING}in the layer bert.encoder.layer.0.intermediate.intermediate_act_fn (ReLU); torch is "
    )


@pytest.mark.slow
@pytest.mark.preload("numpy", "torch", "torch._dynamo", "torch.export.passes")
def test_a_node_of_an_exported_program(here):
    import torch

    def export(activation):
        torch.manual_seed(0)
        model = torch.nn.Sequential(torch.nn.Linear(8, 8), activation, torch.nn.Linear(8, 3)).eval()
        torch.export.save(torch.export.export(model, (torch.ones(8, 8),)), "model.pt2")

    export(torch.nn.LeakyReLU(0.1))
    write_inputs(8)
    recorded = System(lean_python(here / "env", "torch", "numpy"), "data.npz", model="model.pt2")
    export(torch.nn.LeakyReLU(0.2))
    assert recorded.finding().startswith(f"{FINDING}at the exported node leaky_relu; torch is ")


@pytest.mark.slow
@pytest.mark.preload("numpy", "torch", "transformers.models.gpt2.modeling_gpt2")
def test_a_layer_of_a_model_that_generates(here):
    import torch
    import transformers

    write_classifier()
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 2, "n_head": 1, "initializer_range": 0.5}
    config = transformers.GPT2Config(vocab_size=len(WORDS), bos_token_id=2, eos_token_id=None, **sizes)
    transformers.GPT2LMHeadModel(config).save_pretrained("model")
    python = lean_python(here / "env", "torch", "transformers")
    recorded = System(python, model="model", settings=["max_new_tokens=5"])
    edit_json("config.json", activation_function="tanh")
    assert recorded.finding().startswith(f"{FINDING}in the layer transformer.h.0.mlp.act (Tanh); torch is ")
