"""Every reference passes torch's own result, and fails one that is wrong."""

import functools

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from tests.operators.expressions import EXPRESSIONS, evaluate
from tests.operators.support import audited, unaudited, wrong
from validation.agent.operators import comparison, operands
from validation.agent.operators.audit import Audit
from validation.agent.operators.calls import Call, kernel_of, tensors_in
from validation.agent.operators.references import REFERENCES
from validation.agent.operators.watcher import Watcher

DRAWS = {"randn", "randint", "uniform_"}
ONLY_ON_CUDA = (
    "cudnn",
    "efficient_attention",
    "flash_attention",
    "flash_attention_backward",
    "fused_rms_norm",
)
aten = torch.ops.aten


def assert_sound(dtype, device="cpu", unchecked=DRAWS):
    for expression in EXPRESSIONS:
        audit = audited(functools.partial(evaluate, expression, dtype, device))
        assert (wrong(audit), unaudited(audit).keys() - unchecked) == (set(), set()), expression
        assert not audit.watcher.filled_elsewhere, expression


@pytest.mark.parametrize(
    "dtype",
    [torch.bfloat16, *(pytest.param(own, marks=pytest.mark.slow) for own in (torch.float64, torch.float16))],
    ids=str,
)
def test_torchs_results_and_gradients_are_within_their_bounds(dtype):
    assert_sound(dtype)


def test_so_are_samples_of_them_read_as_from_a_device(monkeypatch):
    """A GPU's operands are sampled where they lie. Here the same code reads tensors on the host."""
    real = operands.Operand.of.__func__

    def as_on_a_device(cls, name, tensor):
        operand = real(cls, name, tensor)
        return operand if tensor.is_complex() else operand.viewed(lambda _: tensor.detach())

    monkeypatch.setattr(operands.Operand, "of", classmethod(as_on_a_device))
    monkeypatch.setattr(comparison, "THOROUGH_SAMPLE", 8)
    assert_sound(torch.float32)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
def test_a_gpus_results_and_gradients_are_within_their_bounds(dtype):
    assert_sound(
        dtype, "cuda:0", DRAWS | {"_cudnn_rnn", "_cudnn_rnn_flatten_weight", "_fused_rms_norm_backward"}
    )


def spoil(result):
    y = next(own for own in tensors_in(result) if own is not None and own.numel())
    y = torch.view_as_real(y) if y.is_complex() else y
    last = (-1,) * y.ndim
    y[last] = ~y[last] if y.dtype == torch.bool else y[last].nan_to_num(0, 0, 0) * 0 - 77


def test_every_reference_fails_a_wrong_element():
    caught, sound = set(), Audit()

    def listener(call, run):
        if (kernel := kernel_of(call.operator)) in REFERENCES.keys() - caught:
            arguments = [(p, copied(v) if p.written else v) for p, v in call.arguments]
            args, named = (
                [v for p, v in arguments if not p.keyword],
                {p.name: v for p, v in arguments if p.keyword},
            )

            def faulty():
                result = call.operator(*args, **named)
                spoil(args[0] if result is None else result)
                return result

            (audit := Audit())(Call(call.operator, arguments), faulty)
            caught.update([kernel] if audit.failures else [])
        return sound(call, run)

    def copied(value):
        return (
            [own.clone() for own in value]
            if isinstance(value, list)
            else value
            if value is None
            else value.clone()
        )

    with Watcher(listener).watching():
        for expression in EXPRESSIONS:
            evaluate(expression, torch.float32)
        aten._index_put_impl_(torch.zeros(3), [torch.tensor([1])], torch.ones(1))
        aten._unsafe_index_put(torch.zeros(3), [torch.tensor([1])], torch.ones(1))
        aten._unsafe_index(torch.zeros(3), [torch.tensor([1])])
    assert not sound.failures
    missed = REFERENCES.keys() - caught
    assert {name for name in missed if not any(part in name for part in ONLY_ON_CUDA)} == set()
    assert not [name for name in missed if "for_cpu" in name]


def stand_in(operator, args, kwargs, results):
    """Audits a call of a CUDA operator, whose results another back end computed."""
    (audit := Audit())(Call.of(operator.default, args, kwargs), lambda: results)
    assert unaudited(audit) == {}
    return wrong(audit)


@pytest.mark.parametrize("off", [0, 0.01])
def test_cudas_operators_are_read_by_their_schemas(off):
    q, k, v, flowing = (torch.randn(2, 3, 5, 8).requires_grad_() for _ in range(4))
    mask, none, scale = torch.randn(2, 3, 5, 5), torch.empty(0), {"scale": 0.3}
    state = torch.zeros(2, dtype=torch.uint64)
    verdicts = []
    with torch.no_grad():
        for name, bias in (("flash", None), ("efficient", mask), ("cudnn", mask)):
            cpu = {"attn_mask": bias, **scale}
            y, sums = aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, 0.0, True, **cpu)
            back = aten._scaled_dot_product_flash_attention_for_cpu_backward(
                flowing, q, k, v, y, sums, 0.0, True, **cpu
            )
            sums = {"flash": sums, "efficient": F.pad(sums, (0, 27), value=np.inf), "cudnn": sums[..., None]}[
                name
            ]
            args = (0.0, True) if name == "flash" else (bias, True, 0.0, True)
            forward = getattr(aten, f"_scaled_dot_product_{name}_attention")
            verdicts.append(stand_in(forward, (q, k, v, *args), scale, (y, sums + off, None, 5, state)))
            args = {
                "flash": (y, sums, None, None, 5, 5, 0.0, True, state, state),
                "efficient": (bias, y, sums, none, none, 0.0, [True, True, True, False], True),
                "cudnn": (y, sums, none, none, bias, None, None, 5, 5, 0.0, True),
            }[name]
            backward = getattr(aten, f"_scaled_dot_product_{name}_attention_backward")
            verdicts.append(
                stand_in(backward, (flowing, q, k, v, *args), scale, (back[0], back[1] + off, back[2]))
            )
        weight, reserve = torch.rand(3), torch.empty(0, dtype=torch.uint8)
        y, mean, deviation = aten.native_batch_norm(q, weight, weight, None, None, True, 0.1, 1e-5)
        args = q, weight, weight, None, None, True, 0.1, 1e-5
        verdicts.append(stand_in(aten.cudnn_batch_norm, args, {}, (y, mean + off, deviation, reserve)))
        saved = weight, None, None, mean, deviation
        back = aten.native_batch_norm_backward(flowing, q, *saved, True, 1e-5, [True] * 3)
        args = q, flowing, *saved, 1e-5, reserve
        verdicts.append(stand_in(aten.cudnn_batch_norm_backward, args, {}, (*back[:2], back[2] + off)))
        y = F.rms_norm(q, [8], v[0, 0, 0]) + off
        verdicts.append(stand_in(aten._fused_rms_norm, (q, [8], v[0, 0, 0], None), {}, (y, none)))
    assert list(map(bool, verdicts)) == [bool(off)] * 9
