"""The operators by which a workload reaches each of the library's kernels, as patterns of their names.

A pattern also stands for the operator's gradient. Where torch composes a kernel of others, it names those
that the kernel cannot do without. Approval freezes this table with the test that applies it.
"""

_PRODUCTS = "*mm addmm_activation mv addmv dot vdot addr"
_STEPS = "add addcmul addcdiv lerp fused_adam* fused_sgd fused_adagrad"
_BY_PATTERNS = {
    _PRODUCTS: "matmul bmm matmul_broadcast gram complex_matmul tensordot addmm baddbmm linear",
    "mv addmv": "mv addmv",
    "dot vdot": "dot",
    "mul": "outer",
    "mul pow": "square",
    "int_mm": "int8_matmul",
    "scaled_mm*": "fp8_matmul",
    "*convolution*": "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d",
    "grouped_*convolution*": "grouped",  # any of those, where a case has several groups
    "grouped_narrow_*": "grouped_narrow",  # and a filter of width 1
    "*attention* safe_softmax": "attention",
    "*attention* *softmax transform_bias_rescale_qkv": "multi_head_attention",
    "*rnn* *lstm* *gru* sigmoid": "lstm gru",
    "softmax safe_softmax masked_softmax softmax_backward_data": "softmax",
    "log_softmax*": "log_softmax soft_cross_entropy",
    "*layer_norm": "layer_norm",
    "*rms_norm rsqrt": "rms_norm",
    "*group_norm": "group_norm",
    "*batch_norm*": "batch_norm instance_norm",
    "linalg_vector_norm norm": "norm normalize cosine_similarity clip_grad_norm",
    "cdist* euclidean_dist": "cdist",
    "nll_loss* log_softmax*": "cross_entropy",
    "nll_loss*": "nll_loss",
    "abs": "l1_loss softsign",
    "binary_cross_entropy": "bce",
    "binary_cross_entropy_with_logits": "bce_with_logits",
    "xlogy": "kl_div",
    "add": "add_scaled",
    "sub rsub": "sub",
    "add rsub mul div": "with_scalar",
    "floor_divide div": "floor_divide",
    "ne abs": "isfinite",
    "clamp clamp_min clamp_max": "clamp",
    "sign sgn": "sign",
    "relu threshold addmm_activation": "relu",
    "gelu addmm_activation": "gelu",
    "elu celu": "selu celu",
    "hardtanh": "relu6",
    "log_sigmoid*": "logsigmoid",
    "prelu*": "prelu",
    "var var_mean": "var var_mean",
    "std std_mean": "std",
    "*logcumsumexp": "logcumsumexp",
    "sort": "stable_sort argsort",
    "unique*": "unique",
    "searchsorted bucketize": "searchsorted",
    "max_pool*": "max_pool1d max_pool2d max_pool3d",
    "avg_pool*": "avg_pool1d avg_pool2d avg_pool3d",
    "adaptive_avg_pool* mean": "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d",
    "adaptive_max_pool*": "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d",
    "upsample_*": "interpolate",
    "*grid_sampler*": "grid_sample",
    "*_pad* copy": "pad",
    "im2col col2im": "unfold",
    "index_select index embedding*": "index_select embedding",
    "embedding_bag*": "embedding_bag",
    "index_add *index_put*": "index_add",
    "scatter*": "scatter_add scatter_max one_hot",
    "scatter* index_copy *index_put*": "scatter",
    "masked_select index": "masked_select",
    "cat stack": "cat stack",
    "repeat_interleave clone": "repeat_interleave",
    "clone copy to_copy": "copy cast",
    "fft_*": "fft ifft rfft irfft fft2",
    "linalg_solve* linalg_lu*": "solve",
    "linalg_inv*": "inv",
    "linalg_solve_triangular triangular_solve": "solve_triangular",
    "*cholesky*": "cholesky cholesky_solve",
    "linalg_lstsq linalg_pinv": "lstsq",
    "linalg_*det": "det slogdet",
    "linalg_svd": "svd svdvals",
    "linalg_eigh": "eigh eigvalsh",
    "linalg_qr": "qr",
    _STEPS: "sgd adam adamw rmsprop adagrad",
    # The distributions of the random tests
    "rand rand_like uniform": "uniform",
    "randn randn_like normal": "normal",
    "exponential multinomial": "exponential",
    "randint* random": "integer",
    "*dropout* bernoulli": "dropout",
    "randperm": "permutation",
}
_SAME_NAME = """
    add mul div addcmul addcdiv lerp maximum minimum remainder eq ne lt le gt ge isnan neg abs floor ceil
    trunc round exp expm1 log log1p sqrt sin cos erf exp2 log2 log10 tan sinh cosh asinh asin acos atanh
    erfc atan2 logaddexp fmod bitwise_and bitwise_or bitwise_xor hardshrink atan rsqrt reciprocal pow tanh
    sigmoid silu mish elu softplus leaky_relu hardtanh hardsigmoid hardswish glu sum nansum mean logsumexp
    prod cumsum cumprod cummax cummin max min amax amin argmax argmin count_nonzero any all sort topk median
    kthvalue pixel_shuffle gather index_fill bincount where masked_fill nonzero flip roll repeat tril triu
    mse_loss huber_loss smooth_l1_loss bernoulli multinomial
"""
OPERATORS = {name: name for name in _SAME_NAME.split()} | {
    kernel: patterns for patterns, kernels in _BY_PATTERNS.items() for kernel in kernels.split()
}
