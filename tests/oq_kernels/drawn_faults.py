"""Faults drawn at random, and so blind to the protocol: an operator, when it goes wrong, and how."""

import random

from tests.oq_kernels import faults

# Operators of aten, and the library's kernels that call them.
FORWARD = {
    "mm": "matmul", "bmm": "bmm", "addmm": "addmm linear", "baddbmm": "baddbmm", "mv": "mv",
    "convolution": "conv1d conv2d conv3d conv_transpose2d", "_softmax": "softmax",
    "_log_softmax": "log_softmax cross_entropy", "native_layer_norm": "layer_norm",
    "native_batch_norm": "batch_norm", "native_group_norm": "group_norm",
    "_scaled_dot_product_flash_attention_for_cpu": "attention", "nll_loss_forward": "nll_loss",
    "mse_loss": "mse_loss", "gelu": "gelu", "silu": "silu", "relu": "relu", "sigmoid": "sigmoid",
    "tanh": "tanh", "exp": "exp", "log": "log", "rsqrt": "rsqrt", "erf": "erf", "cos": "cos",
    "leaky_relu": "leaky_relu", "softplus": "softplus", "pow.Tensor_Scalar": "pow", "clamp": "clamp",
    "maximum": "maximum", "where.self": "where", "sum.dim_IntList": "sum", "mean.dim": "mean",
    "var.correction": "var", "linalg_vector_norm": "norm", "logsumexp": "logsumexp", "cumsum": "cumsum",
    "amax": "amax", "max.dim": "max", "topk": "topk", "sort.stable": "sort stable_sort",
    "max_pool2d_with_indices": "max_pool2d", "avg_pool2d": "avg_pool2d",
    "_adaptive_avg_pool2d": "adaptive_avg_pool2d", "upsample_bilinear2d": "interpolate",
    "upsample_nearest2d": "interpolate", "index_select": "index_select embedding", "gather": "gather",
    "scatter_add": "scatter_add", "index_add": "index_add", "flip": "flip", "tril": "tril",
    "_to_copy": "cast", "clone": "copy",
}  # fmt: skip
BACKWARD = {
    "convolution_backward": "conv1d conv2d conv3d conv_transpose2d", "_softmax_backward_data": "softmax",
    "_log_softmax_backward_data": "log_softmax cross_entropy", "native_layer_norm_backward": "layer_norm",
    "native_batch_norm_backward": "batch_norm", "native_group_norm_backward": "group_norm",
    "_scaled_dot_product_flash_attention_for_cpu_backward": "attention", "gelu_backward": "gelu",
    "silu_backward": "silu", "threshold_backward": "relu", "sigmoid_backward": "sigmoid",
    "tanh_backward": "tanh", "max_pool2d_with_indices_backward": "max_pool2d",
    "avg_pool2d_backward": "avg_pool2d", "upsample_bilinear2d_backward": "interpolate",
    "embedding_dense_backward": "embedding",
}  # fmt: skip


def _largest(x):
    return float(x.abs().nan_to_num(0, 0).max())


def _trigger(rng, backward):
    """Words, and a test of the first floating-point operand."""
    size, width = 2 ** rng.randint(8, 16), 2 ** rng.randint(4, 10)
    modulus, period = 2 ** rng.randint(2, 5), rng.choice([20, 50, 100, 200, 500])
    rest, now, bound = rng.randrange(modulus), faults.every(period), 10.0 ** rng.randint(1, 4)
    triggers = {
        f"more than {size} elements": lambda x: x.numel() > size,
        f"rows longer than {width}": lambda x: x.shape[-1] > width,
        f"row length {rest} modulo {modulus}": lambda x: x.shape[-1] % modulus == rest,
        "a first axis of 1": lambda x: len(x) == 1,
        "not contiguous": lambda x: not x.is_contiguous(),
        f"not contiguous, more than {size} elements": lambda x: x.numel() > size and not x.is_contiguous(),
        "at an offset": lambda x: x.storage_offset() > 0,
        f"one call in {period}": lambda x: now(),
    }
    if not backward:
        triggers[f"a value above {bound:g}"] = lambda x: _largest(x) > bound
        triggers[f"all values below {1 / bound:g}"] = lambda x: _largest(x) < 1 / bound
    return rng.choice(list(triggers.items()))


def _scaled(y):
    return y.mul_(1 + (2.0**-4 if faults.half(y) else 2.0**-12))


def _displaced(y):
    y[faults.last(y)] += 0.25 * _largest(y) or 1
    return y


def _row_zeroed(y):
    y[(-1,) * max(y.ndim - 1, 0)] = 0
    return y


EFFECTS = {"slightly scaled": _scaled, "last element off": _displaced, "last row zero": _row_zeroed}


def _wrong(dtype, applies, effect):
    def wrong(real, *args, **named):
        result = real(*args, **named)
        x = next((a for a in args if isinstance(a, faults.torch.Tensor) and a.is_floating_point()), None)
        y = result[0] if isinstance(result, tuple) else result
        usable = x is not None and x.ndim and x.numel() and y is not None and y.is_floating_point()
        if usable and y.element_size() > 1 and dtype in ("any", str(x.dtype)[6:]) and applies(x):
            effect(y)
        return result

    return wrong


def draw(seed, count):
    rng, drawn = random.Random(seed), {}
    while len(drawn) < count:
        operator, kernels = rng.choice(list((FORWARD | BACKWARD).items()))
        dtype = rng.choice(["any", "any", "float32", "float32", "bfloat16", "float16", "float64"])
        when, applies = _trigger(rng, operator in BACKWARD)
        how, effect = rng.choice(list(EFFECTS.items()))
        fault = faults.Fault("drawn", operator, tuple(kernels.split()), _wrong(dtype, applies, effect))
        drawn[f"{operator}, {dtype}, {when}: {how}"] = fault
    return drawn
