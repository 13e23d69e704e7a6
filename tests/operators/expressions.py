"""Ordinary uses of torch, which between them call every operator that has a reference."""

import torch
import torch.nn.functional as F  # noqa: F401  (the expressions use it)
from torch import nn


def draws(dtype, device="cpu"):
    generator = torch.Generator().manual_seed(0)

    def floats(*shape):
        return torch.randn(shape, generator=generator).to(device, dtype).requires_grad_()

    def whole(limit, *shape):
        return torch.randint(limit, shape, generator=generator).to(device)

    return floats, whole


def last(x):
    return x.contiguous(memory_format=torch.channels_last)


def statistics(r):
    return r(6).detach(), r(6).detach().abs() + 0.1


def like(x, module):
    return module.to(x.device, x.dtype)


def stepped(r, optimiser, **settings):
    parameters = [nn.Parameter(r(*shape).detach()) for shape in ((5, 7), (9,))]
    made = optimiser(parameters, lr=0.01, **settings)
    for _ in range(2):
        for parameter in parameters:
            parameter.grad = r(*parameter.shape).detach()
        nn.utils.clip_grad_norm_(parameters, 1, foreach=settings.get("foreach"))
        made.step()


def encoded(x, **masks):
    layer = like(x, nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, activation="gelu")).eval()
    with torch.no_grad():
        return layer(x, **masks)


def recurrent(x, **settings):
    with torch.no_grad():
        return like(x, nn.LSTM(5, 4, **settings))(x)[0]


def assigned(x, key, value):
    y = x.clone()
    y[key] = value
    return y


UNARY = (
    "neg abs floor ceil trunc round sign exp expm1 exp2 sin cos sinh cosh tanh atan asinh erf erfc sigmoid"
)
ACTIVATIONS = "relu relu6 gelu silu mish elu selu celu softplus leaky_relu hardtanh hardsigmoid hardswish glu"
# r draws floats of a shape, and i whole numbers below a limit.
EXPRESSIONS = [
    *(f"r(5, 9).{name}()" for name in UNARY.split()),
    *(f"(r(5, 9).abs() + 0.1).{name}()" for name in ("log", "log1p", "log2", "log10", "sqrt", "rsqrt")),
    *(f"(r(5, 9).tanh() * 0.9).{name}()" for name in ("asin", "acos", "atanh", "tan")),
    *(f"F.{name}(r(5, 10) * 3)" for name in ACTIVATIONS.split()),
    "F.gelu(r(5, 9), approximate='tanh') + F.elu(r(5, 9) * 1, inplace=True) + F.prelu(r(5, 9), r(9))",
    "F.logsigmoid(r(9).detach())",
    "(1 - r(5, 9)) * 0.1 - 2 / (r(9).abs() + 1) + torch.add(r(5, 1), r(9), alpha=0.3) / 3",
    "r(5, 9).detach().mul_(r(9).detach()).sub_(0.7).relu_().T",
    "r(5, 9) * torch.tensor(0.123456) + i(1000, 9)",
    "r(9) ** 2 + (r(9).abs() + 0.1) ** r(9) + 1.7 ** r(9) + (r(9).abs() + 0.1) ** -0.5",
    "torch.atan2(r(9), r(9)) + torch.logaddexp(r(9), r(9)) + torch.lerp(r(9), r(9), 0.3)",
    "torch.maximum(r(9), r(9)) + torch.minimum(r(9), r(9))",
    "r(9).clamp(-0.3, 0.7) + r(9).clamp_min(0.1) + r(9).clamp_max(0.1)",
    "r(99).detach() // 0.1 + r(99).detach() % 0.3 + r(99).detach().fmod(-0.3)",
    "(i(99, 9) - 50) // 7 + (i(99, 9) - 50) % 7 + torch.div(i(99, 9) - 50, 7, rounding_mode='trunc')",
    "~((r(9) > 0.1) & (r(9) <= r(9)) | (i(3, 9) == 1) ^ (i(3, 9) != 2)), i(9, 9) < 4, r(9) >= 0",
    "r(9).logical_and(i(2, 9)).logical_or(i(2, 9)).logical_xor(i(2, 9)).logical_not()",
    "[f(r(9).detach() / i(2, 9)) for f in (torch.isnan, torch.isinf, torch.isposinf, torch.isneginf)]",
    "(r(9).detach().log() / i(2, 9)).nan_to_num()",
    "torch.where(r(9) > 0, r(5, 9), 0.1).masked_fill(r(9) > 0, -7.3).tril(1).triu(-2)",
    "r(5, 9).double().half().T.contiguous(), (r(9) * 9).long(), r(9).bool(), i(999, 9).bfloat16()",
    "(x := r(9)).new_zeros(3), x.new_ones(3), x.new_full([3], 0.1)",
    "torch.full_like(r(9), 2), torch.full([3], 7), torch.ones_like(r(9))",
    "torch.zeros(3), torch.ones(3).zero_().fill_(0.3), torch.zeros_like(r(3)), torch.scalar_tensor(2)",
    "torch.arange(9), torch.arange(2, 9.0), torch.arange(1, -4, -0.1, dtype=r(1).dtype)",
    "torch.native_dropout(r(5, 9), 0.3, True)[0]",
    "r(5, 9) @ r(7, 9).T + F.linear(r(5, 9), r(7, 9), r(7))",
    "r(2, 5, 9) @ r(2, 9, 7) + torch.baddbmm(r(7), r(2, 5, 9), r(2, 9, 7), beta=0, alpha=0.3)",
    "r(5, 9) @ r(9) + torch.addmv(r(5), r(5, 9), r(9)) + r(9) @ r(9)",
    "torch._int_mm(i(99, 32, 16).char(), i(99, 16, 8).char())",
    "F.conv1d(r(2, 4, 11), r(6, 4, 3), r(6), 2, 1)",
    "F.conv2d(last(r(2, 4, 9, 8)), r(6, 2, 3, 2), r(6), (2, 1), (1, 3), (1, 2), 2)",
    "F.conv2d(r(2, 4, 9, 8), r(4, 1, 3, 3), padding='same', groups=4)",
    "F.conv3d(r(1, 2, 4, 5, 6), r(3, 2, 2, 3, 1), stride=2)",
    "F.conv_transpose2d(r(2, 4, 5, 4), r(4, 3, 3, 2), r(6), 2, 1, 1, 2)",
    "F.scaled_dot_product_attention(r(2, 3, 5, 8), r(2, 3, 7, 8), r(2, 3, 7, 8), r(2, 1, 5, 7) > -0.5)",
    "F.scaled_dot_product_attention(r(2, 4, 5, 8), *r(2, 2, 2, 5, 8), is_causal=True, enable_gqa=True)",
    "F.scaled_dot_product_attention(r(3, 5, 8), r(3, 7, 8), r(3, 7, 4), r(5, 7), scale=0.2)",
    "encoded(r(2, 5, 8)), encoded(r(2, 5, 8), src_key_padding_mask=i(5, 2, 5) > 3)",
    "F.layer_norm(r(3, 5, 9), [9], r(9), r(9)) + F.layer_norm(r(3, 5, 9) + 3, [5, 9])",
    "F.rms_norm(r(5, 9), [9], r(9), 1e-6)",
    "F.batch_norm(r(3, 6, 5, 4), *statistics(r), r(6), r(6))",
    "F.batch_norm(last(r(3, 6, 5, 4)), *statistics(r), r(6), r(6), True)",
    "F.batch_norm(r(7, 6), None, None, training=True)",
    "torch._native_batch_norm_legit_no_training(r(7, 6), r(6), r(6), *statistics(r), 0.1, 1e-5)[0]",
    "torch._native_batch_norm_legit(r(7, 6), r(6), r(6), True, 0.1, 1e-5)[0]",
    "F.group_norm(r(3, 6, 5, 4), 2, r(6), r(6)) + F.instance_norm(r(3, 6, 5, 4))",
    "torch._weight_norm(r(5, 9).detach(), r(5, 1).detach())",
    "r(3, 5, 9).softmax(-1) + r(3, 5, 9).log_softmax(1)",
    "r(3, 5, 9).sum() + r(3, 5, 9).mean((0, 2)) + r(3, 5).nansum(0) + r(5, 9).logsumexp(1) + r(5, 3).prod(1)",
    "r(5, 9).var(1) + r(5, 9).std(1, correction=0) + sum(torch.var_mean(r(9))) + sum(torch.std_mean(r(9)))",
    "F.normalize(r(5, 9)) + r(9).norm(1) + r(9).norm(torch.inf)",
    "r(5, 9).amax(1) + r(5, 9).amin(1) + r(9).max() + r(5, 9).min(1).values + r(9, 5).max(0, True).values",
    "i(3, 5, 9).argmax(), r(5, 9).argmin(1), i(2, 5, 9).any(), i(9, 5, 9).all(0), i(2, 9).count_nonzero()",
    "r(5, 9).round().topk(3).values.sum() + r(5, 9).round().sort(0, descending=True).values",
    "r(5, 9).cumsum(1) + i(2, 5, 9).cumsum(0) + r(5, 9).detach().cumprod(0)",
    "torch.cat([r(5, 2), r(0), r(5, 7)], -1) + torch.stack([r(5)] * 9, 1)",
    "F.embedding(i(7, 2, 9), r(7, 5), padding_idx=1) + r(5, 7).index_select(1, i(7, 9)).T",
    "r(5, 9).gather(1, i(9, 5, 4)) + r(7, 9)[i(7, 5, 1), i(9, 4)]",
    "assigned(r(5, 9), i(2, 5) > 0, 2.5) + assigned(r(5, 9), (slice(None), i(9, 3)), r(3))",
    "r(5, 9).scatter(1, i(9, 5, 2), 1.0) + r(5, 9).scatter_add(0, i(5, 7, 9), r(7, 9))",
    "r(5, 9).index_copy(0, i(5, 1), r(1, 9)).index_fill(1, i(9, 2), 3)",
    "r(5, 9).masked_select(i(2, 9) > 0).sum() + r(9).masked_scatter(i(2, 9) > 0, r(9))",
    "i(2, 5, 9).nonzero(), torch.isin(i(9, 9), i(9, 3)), torch.repeat_interleave(i(3, 9))",
    "r(5, 9).repeat(2, 1, 2).flip(1).roll(2, 2)[1, ::2]",
    "F.pad(r(5, 9), (1, 2, -1, 3), value=0.1)",
    "[F.pad(r(2, *[4] * n).detach(), [1, 2] * n, 'reflect') for n in (1, 2, 3)]",
    "[F.pad(r(2, *[4] * n).detach(), [1, 2] * n, 'replicate') for n in (1, 2, 3)]",
    "F.max_pool2d(r(2, 3, 9, 8).relu(), 3, 2, 1) + F.avg_pool2d(r(3, 9, 8), 2, ceil_mode=True)",
    "F.adaptive_avg_pool2d(r(2, 3, 9, 8), (4, 3))",
    "F.max_pool3d(x := r(1, 2, 4, 5, 5).float(), 2) + F.avg_pool3d(x, 2) + F.adaptive_avg_pool3d(x, 2)",
    "sum(F.interpolate(r(1, 2, *[3] * n), scale_factor=2, mode=mode).sum() for n in (1, 2, 3)"
    " for mode in ('nearest', 'nearest-exact', ('linear', 'bilinear', 'trilinear')[n - 1]))",
    "F.interpolate(r(2, 3, 5, 4), (7, 9), mode='bicubic', align_corners=True)",
    "sum(F.interpolate(r(1, 2, 9, 8).float(), 4, mode=m, antialias=True) for m in ('bilinear', 'bicubic'))",
    "F.pixel_shuffle(r(2, 8, 3, 3).detach(), 2)",
    "torch.stft(r(2, 64).detach().float(), 20, window=torch.hann_window(20), return_complex=True).abs()",
    "torch.fft.rfft(r(9, 2).detach().float(), dim=0, norm='ortho')",
    "recurrent(r(7, 3, 5).float(), num_layers=2, bidirectional=True)",
    "recurrent(r(7, 3, 5).float(), bias=False)",
    "F.cross_entropy(r(9, 5), i(5, 9), r(5).detach().abs(), ignore_index=1)",
    "F.cross_entropy(r(2, 5, 3, 4), i(5, 2, 3, 4), reduction='none')",
    "F.mse_loss(r(9), r(9)) + F.huber_loss(r(9), r(9), 'sum', 0.5)",
    "F.smooth_l1_loss(r(9), r(9), reduction='none')",
    "F.binary_cross_entropy_with_logits(r(9), r(9).detach().sigmoid())",
    "stepped(r, torch.optim.SGD, momentum=0.9, weight_decay=0.1)",
    "stepped(r, torch.optim.AdamW, foreach=False), stepped(r, torch.optim.AdamW, foreach=True)",
    "stepped(r, torch.optim.AdamW, fused=True), stepped(r, torch.optim.Adam, fused=True, amsgrad=True)",
]


def evaluate(expression, dtype, device="cpu"):
    """With its gradients, if it has any."""
    floats, whole = draws(dtype, device)
    y = eval(expression, {**globals(), "r": floats, "i": whole})
    if isinstance(y, torch.Tensor) and y.requires_grad:
        y.backward(floats(*y.shape).detach().to(y.dtype))
