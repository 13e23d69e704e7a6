"""Deliberately wrong kernels. The file stands alone, so that a target can run it as it starts.

    start_up("sum_drops_tail")           the text of a sitecustomize.py, or of a package, with that fault
    stack(folder, "sum_drops_tail")      writes it, and returns the environment that makes a target load it
    with installed(FAULTS[name]): ...    the fault in this process, for a while

A fault wraps the real kernel through `torch.library`, which needs torch 2.9 or later.
"""

import contextlib
import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

torch = None  # imported when a fault is installed, so that listing the faults is instant


@dataclass(frozen=True)
class Fault:
    kind: str
    operator: str  # of aten, or a Python name that starts with "torch."
    kernels: tuple[str, ...]  # the library's kernels, distributions or types of test that can reach it
    wrong: Callable  # takes the real kernel, then its arguments
    likely_test: str = ""  # the library's test to try first, which shortens the search


FAULTS = {}


def fault(kind, operator, kernels, likely_test=""):
    def keep(wrong):
        FAULTS[wrong.__name__] = Fault(kind, operator, tuple(kernels.split()), wrong, likely_test)
        return wrong

    return keep


def install(chosen):
    """Returns the function that removes the fault."""
    global torch
    import torch

    if chosen.operator.startswith("torch."):
        *path, name = chosen.operator.split(".")[1:]
        owner = torch
        for part in path:
            owner = getattr(owner, part)
        real = getattr(owner, name)
        setattr(owner, name, lambda *args, **kwargs: chosen.wrong(real, *args, **kwargs))
        return lambda: setattr(owner, name, real)

    library, inside = torch.library.Library("aten", "IMPL"), []

    def override(key):
        kernel = torch.library.get_kernel(f"aten::{chosen.operator}", key)

        def wrapped(keys, *args, **kwargs):
            def real(*args, **kwargs):
                return kernel.call_boxed(keys, *args, **kwargs)

            if isinstance(args[0], (int, float)):  # a scalar operand on its way through a cast
                args = torch.tensor(args[0], dtype=torch.float64), *args[1:]
            if inside:
                return real(*args, **kwargs)
            inside.append(True)
            try:
                return chosen.wrong(real, *args, **kwargs)
            finally:
                inside.pop()

        library.impl(chosen.operator, wrapped, key, with_keyset=True)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for key in ("CPU", "CUDA") if torch.version.cuda else ("CPU",):
            override(key)
    return library._destroy


@contextlib.contextmanager
def installed(chosen):
    remove = install(chosen)
    try:
        yield
    finally:
        remove()


def start_up(name):
    assert name in FAULTS, f"no fault {name}"
    return f"{Path(__file__).read_text()}\nREMOVE = install(FAULTS[{name!r}])\n"


def stack(folder, name):
    Path(folder).mkdir(parents=True, exist_ok=True)
    (Path(folder) / "sitecustomize.py").write_text(start_up(name))
    return {"PYTHONPATH": str(folder)}


def last(x):
    """The index of a tensor's last element."""
    return (-1,) * x.ndim


def zero_last(x):
    x[last(x)] = 0
    return x


def flip_bit(x):
    """The lowest bit of the last element."""
    whole = {8: torch.int64, 4: torch.int32, 2: torch.int16, 1: torch.int8}[x.element_size()]
    x.view(whole)[last(x)] ^= 1
    return x


def cut(x, bits):
    """fp32 with only so many fraction bits."""
    if x.dtype != torch.float32:
        return x
    return (x.contiguous().view(torch.int32) & -(1 << 23 - bits)).view(torch.float32)


def every(period):
    calls = itertools.count(1)
    return lambda: next(calls) % period == 0


def half(x):
    return x.dtype in (torch.bfloat16, torch.float16)


# The kinds of failure seen in the field


@fault("huge tensor", "neg_", "neg", "OQ-818")
def index_wraps_at_2_31(real, x):
    real(x.view(-1)[: 2**31] if x.numel() > 2**31 else x)
    return x


@fault("extreme shape", "mm", "matmul", "OQ-817")
def tall_product_partly_zero(real, a, b):
    y = real(a, b)
    y[2**23 :] = 0
    return y


@fault("extreme shape", "bmm", "bmm", "OQ-106")
def batch_count_is_16_bits(real, a, b):
    y = real(a, b)
    y[65535:] = 0
    return y


@fault("extreme shape", "_softmax", "softmax", "OQ-402")
def softmax_splits_long_rows(real, x, dim, widen):
    return torch.cat([real(part.contiguous(), dim, widen) for part in x.split(2**15, dim)], dim)


@fault("memory layout", "mm", "matmul", "OQ-101")
def product_ignores_offset(real, a, b):
    return real(a.as_strided(a.shape, a.stride(), 0), b)


@fault("memory layout", "torch.nn.functional.scaled_dot_product_attention", "attention", "OQ-305")
def attention_assumes_contiguous(real, q, k, v, **more):
    if v.transpose(1, 2).is_contiguous():
        v = v.transpose(1, 2).reshape(v.shape)
    return real(q, k, v, **more)


@fault("memory layout", "avg_pool2d", "avg_pool2d", "OQ-701")
def channels_last_drops_a_channel(real, x, *more):
    y = real(x, *more)
    if not x.is_contiguous() and x.is_contiguous(memory_format=torch.channels_last):
        y[:, -1] = y[:, 0]
    return y


@fault("memory layout", "mm", "matmul", "OQ-109")
def broadcast_rows_read_as_zero(real, a, b):
    y = real(a, b)
    return zero_last(y) if a.stride(0) == 0 and len(a) > 1 else y


@fault("memory layout", "relu_", "relu", "OQ-940")
def in_place_writes_between_elements(real, x):
    if x.ndim and x.shape[-1] > 1 and x.stride(-1) == 2:
        x.as_strided((1,), (1,), x.storage_offset() + 1).zero_()
    return real(x)


@fault("memory layout", "cumprod", "cumprod", "OQ-606")
def scan_overwrites_its_input(real, x, *more, **named):
    y = real(x, *more, **named)
    if x.stride(-1) == 2:
        x.data[last(x)] *= 1 + 2.0**-22
    return y


@fault("precision default", "mm", "matmul", "OQ-109")
def tf32_behind_fp32(real, a, b):
    return real(cut(a, 10), cut(b, 10))


@fault("precision default", "convolution", "conv2d", "OQ-801")
def convolution_loses_three_bits(real, x, weight, *more):
    return real(cut(x, 20), weight, *more)


@fault("precision default", "bmm", "bmm", "OQ-105")
def fp64_computed_in_fp32(real, a, b):
    return real(a.float(), b.float()).double() if a.dtype == torch.float64 else real(a, b)


@fault("long sum", "mm", "matmul", "OQ-102")
def bf16_accumulator(real, a, b):
    if a.dtype != torch.bfloat16 or a.shape[1] < 1024:
        return real(a, b)
    return sum(real(x, y) for x, y in zip(a.split(256, 1), b.split(256)))  # noqa: B905


@fault("long sum", "cumsum", "cumsum", "OQ-603")
def scan_loses_its_carry(real, x, dim, **more):
    return torch.cat([real(part, dim, **more) for part in x.split(4096, dim)], dim)


@fault("tiny shape", "convolution", "conv2d", "OQ-201")
def tiny_convolution_takes_one_tap(real, x, weight, *more):
    if x.dtype == torch.bfloat16 and x.numel() == 4:
        weight = weight * (torch.arange(weight.numel(), device=x.device) == 0).view(weight.shape)
    return real(x, weight, *more)


@fault("tiny shape", "addmm", "linear addmm", "OQ-108")
def one_row_forgets_its_bias(real, c, a, b, **more):
    return real(c * (len(a) > 1), a, b, **more)


@fault("graph fusion", "avg_pool2d", "avg_pool2d", "OQ-703")
def padding_merged_into_pooling(real, x, size, stride=(), padding=0, ceil=False, include=True, divisor=None):
    return real(x, size, stride, padding, ceil, True, divisor)


@fault("graph fusion", "_native_multi_head_attention", "multi_head_attention", "OQ-308")
def fused_attention_drops_a_bias(real, q, k, v, width, heads, w_in, b_in, *more):
    return real(q, k, v, width, heads, w_in, b_in * 0, *more)


@fault("unrepeatable", "_softmax", "softmax", "OQ-920")
def softmax_jitters(real, *args, now=every(7)):  # noqa: B008
    y = real(*args)
    return flip_bit(y) if now() and y.dtype == torch.float32 else y


@fault("rare corruption", "mm", "soak", "OQ-812")
def one_bit_in_5000_products(real, a, b, now=every(5000)):  # noqa: B008
    return flip_bit(real(a, b)) if now() else real(a, b)


@fault("rare corruption", "convolution", "soak", "OQ-813")
def one_bit_in_2000_convolutions(real, *args, now=every(2000)):  # noqa: B008
    y = real(*args)
    return zero_last(y) if now() else y


@fault("memory cell", "copy_", "memory", "OQ-816")
def stuck_bit(real, to, source, *more, stuck=[]):  # noqa: B006
    real(to, source, *more)
    if to.dtype == torch.int64 and to.numel() >= 2**17:
        stuck[:] = stuck or [to.data_ptr()]
        if to.data_ptr() == stuck[0]:
            to[4242] |= 1 << 17
    return to


@fault("gradients", "convolution_backward", "conv2d", "OQ-203")
def weight_gradient_is_small(real, *args):
    x, weight, bias = real(*args)
    return x, None if weight is None else weight * 0.999, bias


@fault("gradients", "gelu_backward", "gelu", "OQ-517")
def gelu_gradient_uses_tanh(real, g, x, **_):
    return real(g, x, approximate="tanh")


@fault("gradients", "embedding_dense_backward", "embedding", "OQ-723")
def padding_row_is_trained(real, g, index, rows, padding, scale):
    return real(g, index, rows, -1, scale)


@fault("gradients", "native_layer_norm_backward", "layer_norm", "OQ-417")
def bias_gradient_skips_many_rows(real, g, *more):
    x, weight, bias = real(g, *more)
    rows = g.numel() // g.shape[-1]
    return x, weight, bias - g[last(g)] if bias is not None and rows > 1024 else bias


@fault("buffer tail", "sum.dim_IntList", "sum", "OQ-604")
def sum_drops_tail(real, x, dim=None, *more, **named):
    if x.ndim == 1 and len(x) > 4096:
        x = x[: len(x) // 8 * 8]
    return real(x, dim, *more, **named)


@fault("buffer tail", "mm", "matmul", "OQ-901")
def product_drops_ragged_tail(real, a, b):
    length = a.shape[1] - (a.shape[1] > 32 and a.shape[1] % 32 == 23)
    return real(a[:, :length], b[:length])


@fault("buffer tail", "silu", "silu", "OQ-939")
def vector_tail_is_stale(real, x):
    return zero_last(real(x)) if x.numel() % 16 == 15 else real(x)


# Values


@fault("values", "_softmax", "softmax", "OQ-403")
def softmax_overflows(real, x, dim, widen):
    powers = (x.float() if half(x) else x).exp()
    return (powers / powers.sum(dim, keepdim=True)).to(x.dtype)


@fault("values", "var.correction", "var", "OQ-605")
def variance_in_one_pass(real, x, dim=None, *, correction=None, keepdim=False):
    if x.dtype != torch.float32:
        return real(x, dim, correction=correction, keepdim=keepdim)
    moments = (x * x).mean(dim, keepdim) - x.mean(dim, keepdim) ** 2
    count = x.numel() // moments.numel()
    return moments * (count / (count - (1 if correction is None else correction)))


@fault("values", "relu", "relu", "OQ-509")
def relu_swallows_nan(real, x):
    return real(x).nan_to_num(0, float("inf"))


@fault("values", "mm", "matmul", "OQ-906")
def product_saturates_like_fp16(real, a, b):
    y = real(a, b)
    return torch.where(y.isinf(), y, y.clamp(-65504, 65504)) if y.dtype == torch.float32 else y


@fault("values", "mul.out", "mul", "OQ-501")
def subnormals_are_flushed(real, a, b, *, out):
    real(a, b, out=out)
    return out.masked_fill_(out.abs() < torch.finfo(out.dtype).tiny, 0) if out.is_floating_point() else out


@fault("values", "sin", "sin", "OQ-518")
def sine_reduces_large_angles_badly(real, x):
    return real(torch.where(x.abs() > 1e5, x % 6.2831855, x))


@fault("values", "tanh", "tanh", "OQ-509")
def tanh_saturates_early(real, x):
    return torch.where(x.abs() > 6, x.sign(), real(x))


# Arguments


@fault("arguments", "addmm", "addmm", "OQ-108")
def beta_is_ignored(real, c, a, b, *, beta=1, alpha=1):
    return real(c, a, b, alpha=alpha)


@fault("arguments", "native_layer_norm", "layer_norm", "OQ-404")
def epsilon_is_fixed(real, x, shape, weight, bias, eps):
    return real(x, shape, weight, bias, 1e-5)


@fault("arguments", "convolution", "conv2d", "OQ-202")
def dilated_groups_are_swapped(real, x, weight, bias, stride, padding, dilation, transposed, extra, groups):
    weight = weight.flip(0) if groups > 1 and max(dilation) > 1 else weight
    return real(x, weight, bias, stride, padding, dilation, transposed, extra, groups)


@fault("arguments", "torch.nn.functional.scaled_dot_product_attention", "attention", "OQ-304")
def attention_ignores_scale(real, *args, scale=None, **more):
    return real(*args, **more)


@fault("arguments", "upsample_bilinear2d", "interpolate", "OQ-707")
def corners_are_never_aligned(real, x, size, corners, *more):
    return real(x, size, False, *more)


# One for each remaining family of kernels


@fault("family", "_int_mm", "int8_matmul", "OQ-115")
def int8_accumulator_is_16_bits(real, a, b):
    return real(a, b).clamp(-(2**15), 2**15 - 1)


@fault("family", "native_batch_norm", "batch_norm", "OQ-407")
def running_variance_is_biased(real, x, weight, bias, mean, variance, training, momentum, eps):
    outputs = real(x, weight, bias, mean, variance, training, momentum, eps)
    if training and variance is not None:
        variance -= momentum * x.transpose(0, 1).flatten(1).var(1) * x.shape[1] / x.numel()
    return outputs


@fault("family", "nll_loss_forward", "cross_entropy nll_loss", "OQ-414")
def mean_loss_counts_ignored_labels(real, x, target, weight, reduction, ignored):
    loss, total = real(x, target, weight, reduction, ignored)
    return loss * (target != ignored).to(loss.dtype).mean() if reduction == 1 else loss, total


@fault("family", "gelu", "gelu", "OQ-517")
def gelu_is_approximated(real, x, **_):
    return real(x, approximate="tanh")


@fault("family", "argmax", "argmax", "OQ-921")
def argmax_takes_the_last_tie(real, x, dim=None, *more):
    return real(x, dim, *more) if dim is None else x.shape[dim] - 1 - real(x.flip(dim), dim, *more)


@fault("family", "max_pool2d_with_indices", "max_pool2d", "OQ-701")
def pooling_pads_with_zero(real, x, size, stride=(), padding=(0,), *more):
    y, places = real(x, size, stride, padding, *more)
    if max(padding):
        y[..., 0] = y[..., 0].clamp(min=0)
    return y, places


@fault("family", "index_add", "index_add", "OQ-721")
def repeated_indices_race(real, x, dim, index, source, **more):
    return x.index_copy(dim, index, x.index_select(dim, index) + source)


@fault("family", "index_select", "index_select", "OQ-722")
def index_is_16_bits(real, x, dim, index):
    return real(x, dim, index % 2**16)


@fault("family", "sort.stable", "stable_sort argsort", "OQ-610")
def sort_is_unstable(real, x, *, stable, dim=-1, descending=False):
    values, places = real(x.flip(dim), stable=stable, dim=dim, descending=descending)
    return values, x.shape[dim] - 1 - places


@fault("family", "_to_copy", "cast", "OQ-728")
def cast_truncates(real, x, **more):
    return real(cut(x, 7) if more.get("dtype") == torch.bfloat16 else x, **more)


@fault("family", "_fft_r2c", "rfft", "OQ-752")
def prime_transform_is_coarse(real, x, dims, *more):
    return real(cut(x, 12) if x.shape[dims[-1]] in (67, 1031) else x, dims, *more)


@fault("family", "linalg_cholesky_ex", "cholesky", "OQ-753")
def cholesky_adds_jitter(real, a, **more):
    return real(a + 1e-6 * torch.eye(a.shape[-1], dtype=a.dtype, device=a.device), **more)


@fault("family", "normal_", "normal", "OQ-762")
def normal_tails_are_cut(real, x, mean=0.0, deviation=1.0, **more):
    return real(x, mean, deviation, **more).clamp_(mean - 2.9 * deviation, mean + 2.9 * deviation)


@fault("family", "torch.manual_seed", "uniform", "OQ-762")
def seed_is_ignored(real, seed):
    return torch.default_generator


@fault("family", "addcdiv_", "adam", "OQ-757")
def optimiser_step_is_long(real, p, mean, root, *, value=1):
    return real(p, mean, root, value=value * 1.001)


# Those that only a variation can show


@fault("variation", "gather", "gather")
def index_of_one_column_is_returned(real, x, dim, index, **more):
    narrow = index.ndim == 2 and index.shape[1] == 1 < x.shape[1] and dim == 0
    return index.to(x.dtype) if narrow else real(x, dim, index, **more)


@fault("variation", "dot", "dot")
def empty_sum_is_one(real, a, b):
    return real(a, b) + (a.numel() == 0)


@fault("variation", "minimum", "minimum")
def second_operands_nan_is_dropped(real, a, b):
    return torch.where(b.isnan(), a, real(a, b))


@fault("variation", "addcmul", "addcmul")
def third_operands_order_is_assumed(real, a, b, c, **more):
    misread = a.is_contiguous() and c.ndim > 1 and c.mT.is_contiguous()
    return real(a, b, c.mT.reshape(c.shape) if misread else c, **more)


@fault("variation", "mish_backward", "mish")
def gradients_order_is_assumed(real, gradient, x):
    misread = x.is_contiguous() and x.ndim == 2 and gradient.T.is_contiguous()
    return real(gradient.T.reshape(x.shape) if misread else gradient, x)


@fault("variation", "atan.out", "atan")
def stale_output_is_scaled_by_zero(real, x, *, out):
    stale = out.isnan()
    return real(x, out=out).masked_fill_(stale, float("nan"))


@fault("variation", "_log_softmax", "log_softmax")
def wholly_masked_block_gives_nan(real, x, dim, to_float):
    y = real(x, dim, to_float)
    if x.ndim and x.shape[-1] > 512:
        y[x[..., :512].isinf().all(-1)] = float("nan")
    return y
