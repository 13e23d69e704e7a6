"""ONNX Runtime's provider options. The CUDA provider is a double, around a real session on the CPU."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from pydantic import ValidationError

from validation.agent.context import Context
from validation.agent.models import sources
from validation.agent.models.data import Samples
from validation.schema.workload import ModelSource

CUDA = "CUDAExecutionProvider"
DEFAULTS = {"user_compute_stream": "0", "cudnn_conv_algo_search": "EXHAUSTIVE", "use_tf32": "1"}


@pytest.fixture
def load(tmp_path, monkeypatch):
    x, y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 3]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "g", [x], [y])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, tmp_path / "m.onnx")

    class Session(onnxruntime.InferenceSession):
        def __init__(self, path, options, providers, settings):
            super().__init__(path, options, ["CPUExecutionProvider"])
            self._provider_options[providers[0]] = DEFAULTS | {k: str(v) for k, v in settings[0].items()}

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    place = {"on_target": False, "place": str(tmp_path / "m.onnx")}
    context = Context(tmp_path, {"m.onnx": place}, checked=True)
    context.device, batch = "cuda:0", {"x": np.ones((2, 3), "f4")}

    def loaded(**keys):
        source = sources.load(context, ModelSource(onnx="m.onnx", **keys).frozen(str)[0], Samples(batch))
        return source.proof(batch)["providers"][CUDA], source.precisions(batch)

    return loaded


def test_tf32_is_recorded_as_the_provider_has_it_and_a_protocol_can_switch_it_off(load):
    assert load() == ({"cudnn_conv_algo_search": "EXHAUSTIVE", "use_tf32": "1"}, {"float32", "tf32"})
    options, precisions = load(options={CUDA: {"use_tf32": 0, "prefer_nhwc": 1}})
    assert (options["use_tf32"], options["prefer_nhwc"], precisions) == ("0", "1", {"float32"})


@pytest.mark.parametrize("options", [{"use_tf32": 0}, {CUDA: 0}, {CUDA: {"device_id": 1}}])
def test_options_that_no_provider_would_get_are_refused(options):
    with pytest.raises(ValidationError):
        ModelSource(onnx="m.onnx", options=options)


def test_a_model_without_options_is_frozen_as_it_always_was():
    assert ModelSource(onnx="m.onnx").frozen(str)[0] == {"onnx": "m.onnx", "providers": []}
