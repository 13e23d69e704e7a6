# Each test crosses its lists: kernel × shape × arguments × values × precision × oracle.
# Within a case, every entry point of the kernel meets every layout, and every size that `n` lists.
# The cases that current releases of torch fail stand in oq-open-faults, as does what `without` leaves out.
id: OQ-001
kind: oq
title: Arithmetic of the compute stack
purpose: >-
  Show that the stack's kernels give right answers, in the precision that they declare, on each device:
  against known answers, float64 error bounds, precision probes and the last qualified run.
tests:
  # Matrix products

  - id: OQ-101
    title: Matrix products, from one element to ragged tiles
    kernel: matmul
    oracle: [known_answer, error_bound]
    precision: &products [fp64, fp32, tf32, bf16, fp16]
    shape: [1x1x1, 2x2x2, 1x67x35, 33x67x1, 17x1x19, 7x13x5, 32x64x48, 67x129x35]
    layout: &matrices [contiguous, transposed, first_transposed, second_transposed, sliced, padded, offset]
    gradients: true

  - id: OQ-102
    title: Matrix products with long sums, and sizes past 2^15 and 2^16
    kernel: matmul
    oracle: [known_answer, error_bound]
    precision: *products
    shape: [17x1031x16, 8x4096x8, 3x65543x2, 65539x3x2, 2x3x32771]
    layout: [contiguous, transposed]

  - id: OQ-103
    title: Large matrix products
    kernel: matmul
    oracle: [known_answer, error_bound]
    precision: *products
    shape: 256x256x256
    layout: second_transposed

  - id: OQ-104
    title: Matrix products past 1,024 in every size
    kernel: matmul
    oracle: known_answer
    shape: 1025x1027x1029
    entry_points: [torch.matmul, torch.mm, operator.matmul]

  - id: OQ-105
    title: Batched and fused matrix products
    kernel: [bmm, baddbmm]
    oracle: [known_answer, error_bound]
    precision: *products
    shape: [1x5x7x3, 3x33x65x17, 67x4x8x4, 2x5x1031x6]
    layout: [contiguous, first_transposed, second_transposed, sliced, offset]
    gradients: true

  - id: OQ-106
    title: Batched products of more than 2^16 matrices
    kernel: bmm
    oracle: known_answer
    precision: &usual [fp32, bf16, fp16]
    shape: 65539x1x2x2

  - id: OQ-107
    title: Linear layers
    kernel: linear
    oracle: [known_answer, error_bound]
    precision: *products
    shape: [1x67x35, 33x130x17, 2x9x64x32, 4x2053x8]
    arguments: [{}, {bias: false}]
    layout: [contiguous, transposed, sliced, offset]
    gradients: true

  - id: OQ-108
    title: Fused products with scaling factors
    kernel: addmm
    oracle: [known_answer, error_bound]
    precision: *products
    shape: [1x9x7, 33x65x17]
    arguments: [{}, {beta: 2, alpha: -1}, {beta: 0}]
    layout: [contiguous, transposed, sliced]
    gradients: true

  - id: OQ-109
    title: Matrix products of large, tiny, offset, special and broadcast values
    kernel: [matmul, linear]
    precision: &floats [fp64, fp32, bf16, fp16]
    shape: 19x70x18
    values: [positive, wide, large, tiny, offset, sparse, nan, infinity]
    layout: [contiguous, broadcast]

  - id: OQ-110
    title: Matrix-vector and outer products
    kernel: [mv, outer]
    oracle: [known_answer, error_bound]
    precision: *floats
    shape: [67x129, 5x4099]
    layout: [contiguous, transposed, sliced]
    gradients: true

  - id: OQ-111
    title: Dot products
    kernel: dot
    oracle: [known_answer, error_bound]
    precision: *floats
    shape: [7, 1031, 65543]
    layout: [contiguous, sliced, offset]

  - id: OQ-112
    title: Products that broadcast or contract several axes
    kernel: matmul_broadcast
    oracle: [known_answer, error_bound]
    precision: *floats
    shape: 2x3x17x33x9
    layout: [contiguous, transposed, heads_last, broadcast]
    gradients: true

  - id: OQ-113
    title: Tensor contractions
    kernel: tensordot
    oracle: [known_answer, error_bound]
    precision: *floats
    shape: 17x5x13x9
    layout: [contiguous, transposed]

  - id: OQ-114
    title: Integer matrix products on the CPU
    kernel: matmul
    precision: [int32, int64]
    shape: [7x13x5, 33x129x17]
    layout: [contiguous, transposed]
    when: {device.type: cpu}

  # Without VNNI, oneDNN saturates pairs of 8-bit products. 7-bit factors tell that fault from others.
  - id: OQ-115
    title: int8 matrix products on the CPU
    kernel: int8_matmul
    precision: int8
    shape: [17x8x8, 40x136x24, 32x4104x16, 256x256x256]
    arguments: [{}, {bits: 7}]
    layout: [contiguous, second_transposed]
    when: {device.type: cpu, torch.version: ">=2.4"}

  - id: OQ-116
    title: int8 matrix products on a GPU
    kernel: int8_matmul
    precision: int8
    shape: [17x8x8, 40x136x24, 32x4104x16, 256x256x256]
    layout: second_transposed
    when: {device.type: cuda, device.capability: ">=8.0", torch.version: ">=2.1"}

  - id: OQ-117
    title: fp8 matrix products
    kernel: fp8_matmul
    oracle: known_answer
    precision: fp8_e4m3
    shape: [1x16x16, 67x144x48, 16x4112x16]
    arguments: [{}, {scale_a: 0.5, scale_b: 4}]
    layout: second_transposed
    when: {device.type: cuda, torch.backend: cuda, device.capability: ">=8.9", torch.version: ">=2.5"}

  - id: OQ-118
    title: Products of a matrix with its own transpose
    kernel: gram
    precision: *products
    shape: 35x67
    layout: [contiguous, transposed]

  - id: OQ-119
    title: Complex matrix products
    kernel: complex_matmul
    oracle: [known_answer, error_bound]
    precision: [fp64, fp32]
    shape: 33x67x19

  # Convolutions. A shape is batch, channels, the input's sizes, filters, and the filter's sizes.

  - id: OQ-201
    title: 2-D convolutions, from tiny to ragged
    kernel: conv2d
    oracle: [known_answer, error_bound]
    precision: *products
    shape: [1x1x2x2x1x2x2, 1x3x17x19x8x7x7, 2x16x9x9x32x1x1, 2x17x11x13x9x3x3, 17x4x6x5x4x1x3, 1x128x5x5x16x3x3]
    layout: &images [contiguous, channels_last, transposed, sliced, offset]
    gradients: true

  - id: OQ-202
    title: 2-D convolutions that are strided, padded, dilated, grouped or depthwise
    kernel: conv2d
    oracle: [known_answer, error_bound]
    precision: *products
    shape: 2x8x13x11x16x3x3
    arguments:
      - {padding: 1, bias: false}
      - {stride: 2, padding: 1}
      - {stride: [3, 1], padding: [0, 2]}
      - {dilation: 2, padding: same}
      - {groups: 2}
      - {groups: 8, padding: 1}
      - {groups: 4, stride: 2, dilation: [1, 3], padding: 2}
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-203
    title: Depthwise convolutions
    kernel: conv2d
    oracle: known_answer
    precision: *usual
    shape: [2x32x14x14x32x3x3, 1x32x9x9x32x5x5]
    arguments: [{groups: 32, padding: 1}, {groups: 32, stride: 2, padding: 2}]
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-204
    title: Large 2-D convolutions
    kernel: conv2d
    oracle: known_answer
    precision: [fp32, tf32, bf16, fp16]
    shape: [2x64x28x28x64x3x3, 1x1x259x257x2x3x3, 65539x1x1x2x1x1x2, 1x1031x4x4x8x3x3]
    arguments: {padding: [1, 0]}
    layout: [contiguous, channels_last]

  - id: OQ-205
    title: Convolutions of large, tiny, offset and broadcast values
    kernel: conv2d
    precision: *floats
    shape: 2x8x9x10x8x3x3
    values: [ones, positive, large, tiny, offset]
    layout: [contiguous, channels_last, broadcast]

  - id: OQ-206
    title: 1-D convolutions, plain and transposed
    kernel: [conv1d, conv_transpose1d]
    oracle: [known_answer, error_bound]
    precision: *floats
    shape: 3x6x37x4x5
    arguments: &variants [{}, {stride: 2, padding: 1}, {dilation: 2, groups: 2}]
    layout: [contiguous, transposed, sliced]
    gradients: true

  - id: OQ-207
    title: 1-D convolutions past 2^16
    kernel: [conv1d, conv_transpose1d]
    oracle: known_answer
    precision: *usual
    shape: 1x1x65543x2x3

  - id: OQ-208
    title: 3-D convolutions, plain and transposed
    kernel: [conv3d, conv_transpose3d]
    oracle: [known_answer, error_bound]
    precision: *products
    shape: 2x4x5x7x6x8x2x3x3
    arguments: *variants
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-209
    title: Transposed 2-D convolutions
    kernel: conv_transpose2d
    oracle: [known_answer, error_bound]
    precision: *products
    shape: 2x8x7x9x6x3x4
    arguments: [{}, {stride: 2, padding: 1, output_padding: 1}, {stride: [1, 3], dilation: 2, groups: 2}]
    layout: [contiguous, channels_last, sliced]
    gradients: true

  - id: OQ-210
    title: Convolutions on the CPU keep NaN and infinity in their place
    kernel: conv2d
    precision: *usual
    shape: 2x4x9x10x4x3x3
    values: [nan, infinity]
    layout: [contiguous, channels_last]
    when: {device.type: cpu}

  - id: OQ-211
    title: Convolutions of three channels on the CPU keep NaN and infinity in their place
    kernel: conv2d
    shape: 2x3x9x10x4x3x3
    values: [nan, infinity]
    layout: [contiguous, channels_last]
    when: {device.type: cpu}

  # Attention. Before torch 2.5 the math back end keeps 16-bit scores, which the bound does not allow.

  - id: OQ-301
    title: Attention with each mask
    kernel: attention
    precision: [fp64, fp32]
    shape: &heads [1x1x1x37x16, 2x3x33x47x32]
    arguments: &masks [{}, {is_causal: true}, {mask: boolean}, {mask: additive}, {mask: padding}]
    layout: &attended [contiguous, heads_last, transposed, padded]
    gradients: true

  - id: OQ-302
    title: Attention with each mask, in 16 bits
    kernel: attention
    precision: [bf16, fp16]
    shape: *heads
    arguments: *masks
    layout: *attended
    gradients: true
    when: &recent {torch.version: ">=2.5"}

  - id: OQ-303
    title: Attention over long sequences and wide heads
    kernel: attention
    precision: *usual
    shape: [1x2x128x128x64, 1x1x267x267x8, 1x1x5x2053x16, 1x1x2x32771x8, 1x2x9x17x128]
    arguments: [{}, {is_causal: true}]
    layout: [contiguous, heads_last]
    when: *recent

  - id: OQ-304
    title: Attention with a scale, shared keys, and large or tiny scores
    kernel: attention
    precision: *usual
    shape: 2x4x17x19x16
    arguments: [{scale: 0.5}, {key_heads: 2, is_causal: true}]
    values: [plain, large, tiny]
    layout: [contiguous, broadcast]
    when: *recent

  - id: OQ-305
    title: The math back end of attention
    kernel: attention
    precision: *usual
    shape: &square 2x2x40x40x32
    arguments: [{backend: math}, {backend: math, is_causal: true}, {backend: math, mask: boolean}, {backend: math, mask: additive}]
    layout: [contiguous, heads_last]
    gradients: true
    when: *recent

  - id: OQ-306
    title: The flash back end of attention on the CPU
    kernel: attention
    precision: *usual
    shape: *square
    arguments: [{backend: flash}, {backend: flash, is_causal: true}, {backend: flash, mask: boolean}, {backend: flash, mask: additive}]
    layout: [contiguous, heads_last]
    gradients: true
    when: {device.type: cpu, torch.version: ">=2.5"}

  - id: OQ-307
    title: The flash, efficient and cuDNN back ends of attention on a GPU
    kernel: attention
    precision: [bf16, fp16]
    shape: [2x2x40x40x32, 1x2x136x136x64]
    arguments:
      - {backend: flash}
      - {backend: flash, is_causal: true}
      - {backend: efficient}
      - {backend: efficient, is_causal: true}
      - {backend: efficient, mask: boolean}
      - {backend: efficient, mask: additive}
      - {backend: cudnn}
      - {backend: cudnn, is_causal: true}
      - {backend: cudnn, mask: additive}
    layout: [contiguous, heads_last]
    gradients: true
    when: {device.type: cuda, torch.backend: cuda, device.capability: ">=8.0", torch.version: ">=2.5"}

  - id: OQ-308
    title: Multi-head attention layers
    kernel: multi_head_attention
    precision: *floats
    shape: 2x13x32
    arguments: {heads: 4}
    gradients: true

  - id: OQ-309
    title: Recurrent layers
    kernel: [lstm, gru]
    precision: [fp64, tf32]
    shape: 3x5x9x8
    gradients: true

  - id: OQ-310
    title: Recurrent layers in fp32
    kernel: [lstm, gru]
    shape: 3x5x9x8
    gradients: true
    when: {device.type: cpu}

  # Normalisations, softmax and losses

  - id: OQ-401
    title: Softmax along each axis
    kernel: [softmax, log_softmax]
    precision: *floats
    shape: [3x1x1, 5x7x3, 3x17x67]
    arguments: [{dim: -1}, {dim: 1}, {dim: 0}]
    layout: &strided [contiguous, transposed, sliced, offset]
    gradients: true

  - id: OQ-402
    title: Softmax of long rows and of many rows
    kernel: [softmax, log_softmax]
    precision: *usual
    shape: &long [4x1024, 2x4099, 1x65543, 32771x2]
    arguments: {dim: -1}
    gradients: true

  - id: OQ-403
    title: Softmax of large, tiny, masked and special values
    kernel: [softmax, log_softmax, logsumexp]
    precision: *floats
    shape: 9x67
    values: [wide, large, tiny, offset, masked, nan]
    arguments: {dim: -1}

  - id: OQ-404
    title: Layer normalisation
    kernel: layer_norm
    precision: *floats
    shape: [1x3x5, 3x5x67, 2x2x768]
    arguments: [{}, {eps: 0.1, affine: false}, {axes: 2}]
    layout: *strided
    gradients: true

  - id: OQ-405
    title: Layer normalisation of long rows and of many rows
    kernel: layer_norm
    precision: *usual
    shape: [2x4099, 1x65543, 32771x4]

  - id: OQ-406
    title: RMS normalisation
    kernel: rms_norm
    precision: *floats
    shape: [3x5x67, 2x4099]
    values: [plain, large, tiny]
    arguments: {eps: 1e-6}
    layout: [contiguous, transposed]
    gradients: true
    when: {torch.version: ">=2.4"}

  - id: OQ-407
    title: Batch normalisation and its running statistics
    kernel: batch_norm
    precision: *floats
    shape: [9x5, 4x19x7x5, 2x3x3x4x5, 2x2x67x65]
    arguments: [{}, {training: true}, {training: true, momentum: 0.5, eps: 0.1, affine: false}]
    layout: [contiguous, channels_last, sliced]
    gradients: true

  - id: OQ-408
    title: Group normalisation
    kernel: group_norm
    precision: *floats
    shape: [3x12x7x5, 1x6x1031]
    arguments: [{groups: 3}, {groups: 1, eps: 0.1}, {groups: 6, affine: false}]
    layout: [contiguous, channels_last, sliced]
    gradients: true

  - id: OQ-409
    title: Instance normalisation, unit vectors and cosines
    kernel: [instance_norm, normalize, cosine_similarity]
    precision: *floats
    shape: 3x19x7x5
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-410
    title: Normalisations of large, tiny, offset and special values
    kernel: [layer_norm, instance_norm]
    precision: *floats
    shape: 3x4x67
    values: &awkward [large, tiny, offset, ones, nan]

  - id: OQ-411
    title: Batch normalisation of large, tiny, offset and special values
    kernel: batch_norm
    precision: *floats
    shape: 3x8x5x7
    values: *awkward
    arguments: [{}, {training: true}]
    layout: [contiguous, channels_last]

  - id: OQ-412
    title: Group normalisation of large, tiny, offset and special values
    kernel: group_norm
    precision: *floats
    shape: 3x8x5x7
    values: *awkward
    arguments: {groups: 4}
    layout: [contiguous, sliced]

  - id: OQ-413
    title: Classification losses
    kernel: [cross_entropy, nll_loss]
    precision: *floats
    shape: [1x5, 33x67, 2x5x4x3]
    arguments: [{}, {reduction: none}, {reduction: sum, weighted: true}, {ignore_index: 2, weighted: true}, {ignore_index: -100}]
    layout: [contiguous, sliced]
    gradients: true

  - id: OQ-414
    title: Cross entropy with smoothing, large logits and many classes
    kernel: cross_entropy
    precision: [fp32, bf16]
    shape: [17x10, 2x32771]
    values: [plain, large]
    arguments: [{}, {label_smoothing: 0.2, ignore_index: 3}]
    gradients: true

  - id: OQ-415
    title: Regression and probability losses
    kernel: [mse_loss, l1_loss, huber_loss, smooth_l1_loss, bce, bce_with_logits, soft_cross_entropy]
    precision: *floats
    shape: 17x67
    arguments: [{}, {reduction: none}, {reduction: sum}]
    layout: [contiguous, transposed]
    gradients: true

  - id: OQ-416
    title: Losses of large values
    kernel: [bce_with_logits, kl_div]
    precision: [fp64, fp32, bf16]
    shape: 17x67
    values: [negative, large]
    arguments: [{reduction: none}, {reduction: sum}]
    gradients: true

  - id: OQ-417
    title: Gradients of layer normalisation over many rows
    kernel: layer_norm
    precision: [fp64, fp32]
    shape: 32771x4
    gradients: true

  - id: OQ-418
    title: Channels-last group normalisation of large, tiny and special values
    kernel: group_norm
    precision: *floats
    shape: [3x8x5x7, 2x32x9x9]
    values: [large, tiny, nan]
    arguments: {groups: 4}
    layout: channels_last

  # Elementwise kernels

  - id: OQ-501
    title: Arithmetic is correctly rounded
    kernel: &arithmetic [add, sub, mul, div]
    precision: *floats
    shape: [3, 19x67]
    values: [plain, wide, nan, infinity]
    layout: [contiguous, transposed, first_transposed, sliced, offset]

  - id: OQ-502
    title: Arithmetic with broadcast operands, and its gradients
    kernel: *arithmetic
    precision: *floats
    shape: 3x19x35
    arguments: [{}, {other: [35]}, {other: [19, 1]}]
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-503
    title: Arithmetic on subnormal numbers
    kernel: [mul, neg, copy, relu, abs]
    precision: [fp64, fp32, fp16]
    shape: 131
    values: subnormal

  - id: OQ-504
    title: Integer arithmetic
    kernel: [add, sub, mul, remainder, floor_divide, abs, maximum, lt, sum, argmax, stable_sort,
      bitwise_and, bitwise_or, bitwise_xor]
    precision: [int8, int32, int64]
    shape: 19x67
    layout: [contiguous, sliced]

  - id: OQ-505
    title: Arithmetic with a scalar
    kernel: with_scalar
    precision: *floats
    shape: 19x67
    arguments: [{scalar: 3}, {scalar: -0.1}]

  - id: OQ-506
    title: Arithmetic with a multiplier
    kernel: add_scaled
    precision: *floats
    shape: 19x67
    arguments: {alpha: -0.3}
    gradients: true

  - id: OQ-507
    title: Comparisons, roundings and extremes
    kernel: [eq, ne, lt, le, gt, ge, isnan, isfinite, floor, ceil, trunc, round, abs, maximum, minimum]
    precision: *floats
    shape: 19x67
    values: [halves, nan]
    layout: [contiguous, sliced]

  - id: OQ-508
    title: Activations and elementary functions, with gradients
    kernel: [relu, gelu, silu, sigmoid, tanh, mish, elu, selu, softplus, logsigmoid, leaky_relu, relu6, hardtanh,
      hardsigmoid, hardswish, glu, prelu, exp, expm1, exp2, sin, cos, tan, atan, erf, reciprocal, abs, sign,
      addcmul, addcdiv, lerp, maximum, minimum, sinh, cosh, asinh, asin, acos, atanh, erfc, atan2, logaddexp,
      fmod, square, softsign, celu, hardshrink]
    precision: *floats
    shape: 19x70
    layout: *strided
    gradients: true

  - id: OQ-509
    title: Activations and elementary functions over their range
    kernel: [relu, gelu, silu, sigmoid, tanh, mish, elu, softplus, logsigmoid, leaky_relu, hardswish, exp, expm1,
      sin, cos, erf]
    precision: *floats
    shape: 4099
    values: [wide, large, nan]

  - id: OQ-510
    title: Logarithms and roots
    kernel: [log, log1p, log2, log10, sqrt, rsqrt]
    precision: *floats
    shape: 19x67
    values: positive
    layout: [contiguous, sliced]
    gradients: true

  - id: OQ-511
    title: Functions of the largest, the smallest and infinite numbers
    kernel: [log, log1p, sqrt, rsqrt, reciprocal, exp, tanh, sigmoid, relu]
    precision: *floats
    shape: 1031
    values: [extreme, infinity]

  - id: OQ-512
    title: GELU in its tanh form
    kernel: gelu
    precision: *floats
    shape: 19x67
    values: [plain, wide]
    arguments: {approximate: tanh}
    gradients: true

  - id: OQ-513
    title: Powers
    kernel: pow
    precision: *floats
    shape: 1031
    values: positive
    arguments: [{exponent: 2}, {exponent: 3}, {exponent: -0.5}, {exponent: 1.7}]
    gradients: true

  - id: OQ-514
    title: Clamping
    kernel: clamp
    precision: *floats
    shape: 19x67
    values: [plain, nan]
    arguments: [{min: -0.5, max: 0.5}, {min: 0}]
    layout: [contiguous, sliced]

  - id: OQ-515
    title: Elementwise kernels past 2^16 elements
    kernel: [add, mul, div, relu, gelu, silu, sigmoid, tanh, exp, where, copy]
    precision: *usual
    shape: 65543

  - id: OQ-516
    title: Kernels past 2^20 elements
    kernel: [add, mul, relu, sum, argmax]
    oracle: known_answer
    shape: 1048583

  - id: OQ-517
    title: Gradients of activations over their range
    kernel: [relu, gelu, silu, sigmoid, tanh, elu, softplus, leaky_relu]
    precision: *floats
    shape: 1031
    values: wide
    gradients: true

  - id: OQ-518
    title: Sines of vast angles
    kernel: sin
    precision: *floats
    shape: 1031
    values: vast

  # Reductions, scans and sorting

  - id: OQ-601
    title: Sums
    kernel: sum
    oracle: [known_answer, error_bound]
    precision: *floats
    shape: [1x1x3, 5x19x67]
    arguments: &axes [{}, {dim: 0}, {dim: -1, keepdim: true}, {dim: [0, 2]}]
    layout: &reduced [contiguous, transposed, sliced, offset]
    gradients: true

  - id: OQ-602
    title: Means and variances
    kernel: [mean, var]
    precision: *floats
    shape: 5x19x67
    arguments: *axes
    layout: *reduced
    gradients: true

  - id: OQ-603
    title: Long sums and scans have the known answer
    kernel: [sum, cumsum]
    oracle: known_answer
    precision: *floats
    shape: [1x65543, 3x4099, 32771x3]
    arguments: [{dim: 0}, {dim: 1}]

  - id: OQ-604
    title: Long reductions
    kernel: [sum, mean, var, std, norm]
    precision: *usual
    shape: [4099, 65543]
    values: [plain, positive]

  - id: OQ-605
    title: Reductions of large, tiny, offset and special values
    kernel: [sum, mean, var, std, norm, cumsum]
    precision: *floats
    shape: 9x67
    values: [large, tiny, offset, nan]
    arguments: {dim: 1}

  - id: OQ-606
    title: Scans, products, norms and deviations
    kernel: [cumsum, cumprod, prod, logsumexp, norm, std, nansum, logcumsumexp, var_mean]
    precision: *floats
    shape: 19x35
    arguments: [{dim: 0}, {dim: 1}]
    layout: [contiguous, transposed, sliced]
    gradients: true

  - id: OQ-607
    title: Variances without Bessel's correction
    kernel: [var, std]
    precision: *floats
    shape: 67x5
    arguments: {dim: 1, correction: 0}

  - id: OQ-608
    title: Extremes and their places, with ties and NaN
    kernel: [max, min, amax, amin, argmax, argmin]
    precision: *usual
    shape: 19x67
    values: [negative, ties, nan]
    arguments: [{}, {dim: 0}, {dim: 1}]
    layout: [contiguous, transposed]

  - id: OQ-609
    title: Extremes and orders of more than 2^16 elements
    kernel: [max, min, argmax, argmin, stable_sort, count_nonzero]
    precision: [fp32, fp16]
    shape: 65543
    arguments: {dim: 0}

  - id: OQ-610
    title: Sorting, with ties and NaN
    kernel: [sort, stable_sort, argsort]
    precision: *floats
    shape: [19x67, 1x4099]
    values: [ties, nan]
    arguments: [{}, {dim: 0, descending: true}]

  - id: OQ-611
    title: The largest and smallest elements
    kernel: topk
    precision: *usual
    shape: [41x67, 41x1031]
    values: [plain, nan]
    arguments: [{k: 1}, {k: 5}, {k: 40, dim: 0, largest: false}]

  - id: OQ-612
    title: Medians, running extremes and counts
    kernel: [median, cummax, cummin, any, all, count_nonzero]
    precision: *usual
    shape: 20x67
    values: [plain, sparse]
    arguments: [{dim: 0}, {dim: 1}]

  - id: OQ-613
    title: The k-th smallest element
    kernel: kthvalue
    precision: *usual
    shape: 20x67
    arguments: {k: 7, dim: 1}

  # Pooling and resizing

  - id: OQ-701
    title: 2-D pooling
    kernel: [max_pool2d, avg_pool2d]
    precision: *floats
    shape: 2x9x13x12
    values: [plain, negative]
    arguments: [{kernel_size: 2}, {kernel_size: 3, stride: 2, padding: 1}, {kernel_size: [3, 2], stride: 2, ceil_mode: true}]
    layout: [contiguous, channels_last, sliced]
    gradients: true

  - id: OQ-702
    title: Maximum pooling with indices, dilation and NaN
    kernel: max_pool2d
    precision: *usual
    shape: [2x9x13x12, 1x1x259x257]
    values: [ties, nan]
    arguments: {kernel_size: 2, dilation: 2, return_indices: true}
    layout: [contiguous, channels_last]

  - id: OQ-703
    title: Average pooling that leaves the padding out
    kernel: avg_pool2d
    precision: *floats
    shape: 2x9x13x12
    arguments: {kernel_size: 3, stride: 2, padding: 1, count_include_pad: false, ceil_mode: true}
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-704
    title: Adaptive pooling
    kernel: [adaptive_avg_pool2d, adaptive_max_pool2d]
    precision: *floats
    shape: 2x9x13x12
    arguments: [{output_size: 1}, {output_size: [5, 7]}]
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-705
    title: 1-D pooling
    kernel: [max_pool1d, avg_pool1d]
    precision: *usual
    shape: 2x5x67
    arguments: {kernel_size: 3, stride: 2, padding: 1}
    gradients: true

  - id: OQ-706
    title: 3-D pooling
    kernel: [max_pool3d, avg_pool3d]
    precision: [fp64, fp32]
    shape: 2x3x5x7x6
    arguments: {kernel_size: 3, stride: 2, padding: 1}
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-707
    title: Resizing images
    kernel: interpolate
    precision: *floats
    shape: 2x5x13x11
    arguments:
      - {scale_factor: 2}
      - {size: [17, 7]}
      - {size: [17, 7], mode: nearest-exact}
      - {scale_factor: 2, mode: bilinear}
      - {size: [17, 7], mode: bilinear}
      - {size: [17, 7], mode: bilinear, align_corners: true}
      - {size: [17, 7], mode: bicubic}
      - {size: [17, 7], mode: bicubic, align_corners: true}
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-708
    title: Resizing with antialiasing
    kernel: interpolate
    precision: [fp64, fp32]
    shape: 1x3x37x29
    arguments: [{size: [11, 13], mode: bilinear, antialias: true}, {size: [11, 13], mode: bicubic, antialias: true}]
    layout: [contiguous, channels_last]

  - id: OQ-709
    title: Resizing volumes
    kernel: interpolate
    precision: *usual
    shape: 1x2x5x7x3
    arguments: [{size: [8, 4, 7]}, {size: [8, 4, 7], mode: trilinear}]
    gradients: true

  - id: OQ-710
    title: Padding
    kernel: pad
    precision: *usual
    shape: 2x3x7x9
    arguments:
      - {pad: [1, 2, 3, 0], value: 2}
      - {pad: [1, 2, 3, 0], mode: reflect}
      - {pad: [1, 2, 3, 0], mode: replicate}
      - {pad: [1, 2, 3, 0], mode: circular}
    layout: [contiguous, channels_last]
    gradients: true

  - id: OQ-711
    title: Sampling on a grid
    kernel: grid_sample
    precision: [fp64, fp32]
    shape: 2x3x7x9
    arguments: [{align_corners: false}, {align_corners: true, padding_mode: border}]
    gradients: true

  - id: OQ-712
    title: Unfolding into patches
    kernel: unfold
    precision: *usual
    shape: 2x3x7x9
    arguments: {kernel_size: 3, stride: 2, padding: 1}
    gradients: true

  - id: OQ-713
    title: Shuffling channels into pixels
    kernel: pixel_shuffle
    precision: *usual
    shape: 2x8x5x7
    arguments: {upscale_factor: 2}
    layout: [contiguous, channels_last]

  - id: OQ-714
    title: Adaptive pooling of sequences
    kernel: [adaptive_avg_pool1d, adaptive_max_pool1d]
    shape: 2x5x67
    arguments: {output_size: 7}
    gradients: true

  - id: OQ-715
    title: Adaptive pooling of volumes
    kernel: [adaptive_avg_pool3d, adaptive_max_pool3d]
    shape: 2x3x5x7x6
    arguments: {output_size: [2, 3, 4]}
    gradients: true

  # Indexing, casts and copies

  - id: OQ-721
    title: Indexing and scatter, with repeated indices
    kernel: &indexing [index_select, gather, embedding, index_add, scatter_add, scatter, scatter_max]
    precision: *floats
    shape: 19x35x67
    layout: [contiguous, transposed, sliced]
    gradients: true

  - id: OQ-722
    title: Indexing and scatter with indices past 2^16, and with many indices
    kernel: *indexing
    oracle: known_answer
    precision: [fp32, bf16]
    shape: [65543x1x1031, 257x1x65543]

  - id: OQ-723
    title: Embeddings with a padding row
    kernel: embedding
    precision: *usual
    shape: [19x35x67, 19x4x4099]
    arguments: {padding_idx: 0}
    gradients: true

  - id: OQ-724
    title: Bags of embeddings
    kernel: embedding_bag
    precision: [fp64, fp32]
    shape: 19x35x17
    arguments: [{mode: sum}, {mode: mean}]
    gradients: true

  - id: OQ-725
    title: Counting and encoding labels
    kernel: [bincount, one_hot]
    precision: int64
    shape: [7x4099, 1031x19]

  - id: OQ-726
    title: Masks, rearrangements and copies
    kernel: [where, masked_fill, masked_select, nonzero, cat, stack, flip, roll, repeat, repeat_interleave, tril, triu,
      copy, unique, searchsorted]
    precision: [fp64, fp32, bf16, fp16, int64]
    shape: 3x19x35
    layout: [contiguous, transposed, channels_last, sliced, offset]

  - id: OQ-727
    title: Joining along an inner axis
    kernel: [cat, stack]
    precision: *usual
    shape: 3x19x35
    arguments: [{dim: 1}, {dim: -1}]
    layout: [contiguous, channels_last, broadcast]
    gradients: true

  - id: OQ-728
    title: Casts to 16 bits round to nearest, ties to even
    kernel: cast
    shape: [7, 35x67]
    values: [wide, extreme, nan, infinity]
    arguments: [{to: bf16}, {to: fp16}, {to: bf16, midpoints: true}, {to: fp16, midpoints: true}]
    layout: *strided

  - id: OQ-729
    title: Casts between formats
    kernel: cast
    precision: [fp32, bf16, fp16, int64]
    shape: [35x67, 65543]
    values: large
    arguments: [{to: fp64}, {to: fp32}, {to: bf16}, {to: int32}, {to: int8}]

  - id: OQ-730
    title: Casts from fp64
    kernel: cast
    precision: fp64
    shape: 35x67
    values: [wide, extreme]
    arguments: [{to: fp32}, {to: fp32, midpoints: true}, {to: int64}]

  - id: OQ-731
    title: Casts to fp8
    kernel: cast
    precision: [fp32, bf16]
    shape: 35x67
    values: [wide, nan]
    arguments: [{to: fp8_e4m3}, {to: fp8_e5m2}, {to: fp8_e4m3, midpoints: true}]
    when: &fp8 {torch.version: ">=2.2"}

  - id: OQ-732
    title: Casts from fp8
    kernel: cast
    precision: [fp8_e4m3, fp8_e5m2]
    shape: 35x67
    values: wide
    arguments: [{to: fp32}, {to: bf16}]
    when: *fp8

  - id: OQ-733
    title: Filling rows
    kernel: index_fill
    precision: *usual
    shape: 19x35x7

  # Fourier transforms, solvers and optimisers

  - id: OQ-751
    title: Fourier transforms of power-of-two, mixed and prime lengths
    kernel: [fft, ifft, rfft, irfft, fft2]
    precision: &wide [fp64, fp32]
    shape: [3x64, 6x45, 5x67]
    arguments: [{}, {norm: ortho}]
    layout: [contiguous, sliced]
    gradients: true

  - id: OQ-752
    title: Long, padded and cut Fourier transforms
    kernel: [fft, rfft]
    precision: *wide
    shape: 1031
    arguments: [{}, {n: 1000, norm: forward}, {n: 69984}]

  - id: OQ-753
    title: Linear systems and factorisations
    kernel: [solve, inv, cholesky, cholesky_solve, lstsq, slogdet, svd, svdvals, qr]
    precision: *wide
    shape: [1x2x1, 5x17x3, 1x67x2]
    layout: [contiguous, transposed]
    gradients: true

  - id: OQ-754
    title: Triangular systems
    kernel: solve_triangular
    precision: *wide
    shape: [5x17x3, 1x67x2]
    arguments: [{upper: true}, {upper: false}]
    layout: [contiguous, transposed]
    gradients: true

  - id: OQ-755
    title: Determinants and distances
    kernel: [det, cdist]
    precision: *wide
    shape: [5x9x3, 33x17x29]

  - id: OQ-756
    title: Stochastic gradient descent
    kernel: sgd
    precision: &trained [fp64, fp32, bf16]
    shape: 19x67
    arguments: [{lr: 0.1}, {lr: 0.1, momentum: 0.9, dampening: 0.2, weight_decay: 0.1}, {lr: 0.1, momentum: 0.9, nesterov: true}]

  - id: OQ-757
    title: Adam and AdamW
    kernel: [adam, adamw]
    precision: *trained
    shape: 19x67
    values: [plain, tiny]
    arguments: [{lr: 0.1}, {lr: 0.1, betas: [0.8, 0.5], eps: 0.001, weight_decay: 0.2, amsgrad: true}]

  - id: OQ-758
    title: Fused optimisers
    kernel: [sgd, adam, adamw]
    precision: *wide
    shape: [19x67, 4099]
    arguments: {lr: 0.1, weight_decay: 0.2, fused: true}
    when: {torch.version: ">=2.4"}

  - id: OQ-759
    title: RMSprop and Adagrad
    kernel: [rmsprop, adagrad]
    precision: *trained
    shape: 19x67
    arguments: [{lr: 0.1}, {lr: 0.1, eps: 0.1}]

  - id: OQ-760
    title: Clipping gradients
    kernel: clip_grad_norm
    precision: *trained
    shape: 19x67
    arguments: [{max_norm: 1}, {max_norm: 1000}]

  - id: OQ-761
    title: Random generators
    type: random
    distribution: [uniform, normal, exponential, integer, bernoulli, dropout, multinomial, permutation]

  - id: OQ-762
    title: Random generators in other precisions
    type: random
    distribution: [uniform, normal, dropout]
    precision: [fp64, bf16]
    draws: 16384

  - id: OQ-763
    title: Random generators, long draws
    type: random
    distribution: [normal, dropout]
    draws: 131072

  - id: OQ-764
    title: Eigenvalues
    kernel: [eigh, eigvalsh]
    precision: *wide
    shape: [1x2x1, 5x17x3]
    layout: [contiguous, transposed]

  - id: OQ-765
    title: Eigenvalues of a larger matrix
    kernel: [eigh, eigvalsh]
    precision: fp64
    shape: 1x67x2
    layout: [contiguous, transposed]

  - id: OQ-766
    title: Eigenvalues of a larger matrix, in fp32
    kernel: [eigh, eigvalsh]
    shape: 1x67x2
    layout: [contiguous, transposed]
    when: {device.type: cpu}

  # The stack as a whole

  - id: OQ-801
    title: Products and sums deliver the precision declared
    type: precision
    kernel: [matmul, bmm, addmm, linear, mv, conv1d, conv2d, conv3d, sum]
    precision: *products
    shape: 104x64x104

  - id: OQ-802
    title: Long products and sums deliver the precision declared
    type: precision
    kernel: [matmul, sum]
    precision: *usual
    shape: 52x1024x52

  - id: OQ-803
    title: Scans on the CPU deliver the precision declared
    type: precision
    kernel: cumsum
    precision: *floats
    when: {device.type: cpu}

  - id: OQ-804
    title: Products repeat bit for bit, and have not drifted
    type: repeatability
    kernel: [matmul, linear]
    precision: *usual
    shape: 33x259x35
    gradients: true
    drift: 32

  - id: OQ-805
    title: Convolutions repeat bit for bit, and have not drifted
    type: repeatability
    kernel: conv2d
    precision: *usual
    shape: 2x16x12x12x16x3x3
    gradients: true
    drift: 32

  - id: OQ-806
    title: Normalisations, activations and reductions repeat bit for bit, and have not drifted
    type: repeatability
    kernel: [layer_norm, batch_norm, gelu, silu, sigmoid, tanh, exp, mean, var]
    precision: [fp32, bf16]
    shape: 17x131
    values: positive
    repeats: 200
    drift: 32

  - id: OQ-807
    title: Softmax repeats bit for bit, and has not drifted
    type: repeatability
    kernel: [softmax, log_softmax]
    shape: 17x131
    arguments: {dim: -1}
    repeats: 1000
    drift: 32

  - id: OQ-808
    title: Attention repeats bit for bit, and has not drifted
    type: repeatability
    kernel: attention
    shape: 1x2x17x33x16
    repeats: 500
    drift: 32

  - id: OQ-809
    title: Accumulating scatter repeats bit for bit when determinism is asked for
    type: repeatability
    kernel: index_add
    shape: 7x16x4099
    promise: same_bits_if_deterministic

  - id: OQ-810
    title: The noise floor of accumulating scatter
    type: repeatability
    kernel: [index_add, scatter_add]
    shape: 7x16x4099
    promise: none
    drift: 64

  - id: OQ-811
    title: Soak of matrix products
    type: soak
    kernel: [matmul, linear]
    shape: 32x48x32
    repeats: 2000

  - id: OQ-812
    title: Soak of 16-bit matrix products
    type: soak
    kernel: matmul
    precision: [bf16, fp16]
    shape: 16x32x16
    repeats: 500

  - id: OQ-813
    title: Soak of convolutions
    type: soak
    kernel: conv2d
    shape: 1x8x8x8x8x3x3
    repeats: 1500

  - id: OQ-814
    title: Soak of elementwise kernels, sums and copies
    type: soak
    kernel: [add, mul, relu, sum, copy]
    shape: 1031
    repeats: 500

  - id: OQ-815
    title: Soak of a GPU under load
    type: soak
    kernel: matmul
    precision: [fp32, bf16]
    shape: 1024x512x1024
    repeats: 100
    seconds: 5
    when: &gpu {device.type: cuda}

  - id: OQ-816
    title: Memory holds every pattern
    type: memory
    mebibytes: 64
    gpu_share: 0.75

  - id: OQ-817
    title: A product with ten million rows
    type: huge_tensor
    kernel: matmul
    shape: 251x2x2
    elements: 20000000

  - id: OQ-818
    title: An elementwise kernel past 2^31 elements
    type: huge_tensor
    kernel: neg
    precision: int8
    shape: 65521x8
    entry_points: Tensor.neg_

  - id: OQ-819
    title: Elementwise kernels and copies past 2^31 elements on a GPU
    type: huge_tensor
    kernel: [add, relu, copy]
    precision: bf16
    shape: 251x64
    when: *gpu

  - id: OQ-820
    title: Reductions past 2^31 elements on a GPU
    type: huge_tensor
    kernel: [sum, argmax]
    precision: [fp32, bf16]
    shape: 251x64
    arguments: {dim: 1}
    when: *gpu

  - id: OQ-821
    title: Matrix products past 2^31 elements on a GPU
    type: huge_tensor
    kernel: matmul
    precision: *usual
    shape: 251x64x64
    when: *gpu

  - id: OQ-822
    title: 2-D convolutions past 2^31 elements on a GPU
    type: huge_tensor
    kernel: conv2d
    precision: [bf16, fp16]
    shape: 7x8x32x32x8x3x3
    arguments: {padding: 1}
    when: *gpu

  - id: OQ-823
    title: 3-D convolutions of one sample past 2^31 elements on a GPU
    type: huge_tensor
    kernel: conv3d
    precision: bf16
    shape: 1x8x7x32x32x8x1x3x3
    arguments: {padding: [0, 1, 1]}
    axis: 2
    when: *gpu

  # Models

  - id: OQ-824
    title: A convolutional network agrees with its float64 reference
    type: parity
    model:
      builtin: convnet
    modes: [fp32, bf16, fp16, autocast-bf16, autocast-fp16, int8, int4]

  - id: OQ-825
    title: A transformer agrees with its float64 reference
    type: parity
    model:
      builtin: transformer
    modes: [fp32, bf16, fp16, autocast-bf16, autocast-fp16, int8, int4]

  - id: OQ-826
    title: A convolutional network's answers do not depend on the batch size
    type: batch-invariance
    model:
      builtin: convnet
    batch_sizes: [2, 7, 17]

  - id: OQ-827
    title: A transformer's answers do not depend on the batch size
    type: batch-invariance
    model:
      builtin: transformer
    batch_sizes: [2, 7, 17]

  - id: OQ-828
    title: A convolutional network runs wholly on the device
    type: compute-split
    model:
      builtin: convnet

  - id: OQ-829
    title: A transformer runs wholly on the device
    type: compute-split
    model:
      builtin: transformer

  # The kernels that models use most, crossed with each kind of trigger: tails, sizes, values and repetition

  - id: OQ-901
    title: Matrix products at every tail of a sum
    kernel: [matmul, linear]
    precision: *floats
    shape: 3xnx5
    n: [1-65, 96, 100, 127-129, 255-257, 511-513]

  - id: OQ-902
    title: Matrix products at every tail of a row or column
    kernel: matmul
    precision: *floats
    shape: [nx9x2, 3x9xn]
    n: &tails [1-33, 64]

  - id: OQ-903
    title: Batched and fused products at every tail
    kernel: [bmm, baddbmm]
    precision: *floats
    shape: 1xnxnxn
    n: *tails

  - id: OQ-904
    title: Products past 2^16 elements
    kernel: [matmul, linear, addmm]
    precision: *floats
    shape: 65x1031x9
    layout: &gapped [contiguous, sliced, offset]
    gradients: true

  - id: OQ-905
    title: Batched products past 2^16 elements
    kernel: [bmm, baddbmm]
    precision: *floats
    shape: 5x13x1031x9
    layout: *gapped

  - id: OQ-906
    title: Products of vast and minute values
    kernel: [matmul, linear, addmm]
    precision: *floats
    shape: 9x35x7
    values: &far [vast, minute]

  - id: OQ-907
    title: Batched products of vast, minute and special values
    kernel: [bmm, baddbmm]
    precision: *floats
    shape: 2x9x35x7
    values: [vast, minute, nan]

  - id: OQ-908
    title: Matrix-vector products at every tail
    kernel: &vectors [mv, addmv]
    precision: *floats
    shape: 1xn
    n: *tails
    gradients: true

  - id: OQ-909
    title: Matrix-vector products past 2^16 elements
    kernel: *vectors
    precision: *floats
    shape: 65x1031
    layout: *gapped
    gradients: true

  - id: OQ-910
    title: Matrix-vector products of vast and minute values
    kernel: *vectors
    precision: *floats
    shape: 9x35
    values: *far

  - id: OQ-911
    title: Convolutions at every tail
    kernel: conv2d
    precision: *floats
    shape: 1x3x2xnx4x3x3
    n: *tails
    arguments: {padding: 1}
    gradients: true

  - id: OQ-912
    title: Convolutions past 2^16 elements
    kernel: conv2d
    precision: *floats
    shape: 1x4x16x1031x2x3x3
    arguments: {padding: 1}
    layout: *gapped
    gradients: true

  - id: OQ-913
    title: Convolutions of vast and minute values
    kernel: conv2d
    precision: *floats
    shape: 2x3x5x7x4x3x3
    values: *far
    arguments: {padding: 1}

  - id: OQ-914
    title: Convolutions at every number of channels and filters
    kernel: conv2d
    precision: *usual
    shape: 1xnx4x4xnx3x3
    n: *tails
    layout: [contiguous, channels_last]

  - id: OQ-915
    title: Attention at every tail
    kernel: attention
    precision: *floats
    shape: [1x1xnxnx8, 1x1x3x5xn]
    n: *tails
    gradients: true
    when: *recent

  - id: OQ-916
    title: Attention past 2^16 elements
    kernel: attention
    precision: *floats
    shape: 2x4x130x9x64
    layout: [contiguous, heads_last]
    gradients: true
    when: *recent

  - id: OQ-917
    title: Softmax, reductions and scans at every tail
    kernel: &along [softmax, log_softmax, logsumexp, sum, mean, var, norm, cumsum]
    precision: *floats
    shape: 1xn
    n: [2-33, 64]
    arguments: {dim: -1}
    gradients: true

  - id: OQ-918
    title: Softmax, reductions and scans past 2^16 elements
    kernel: *along
    precision: *floats
    shape: 65x1031
    arguments: {dim: -1}
    layout: *gapped
    gradients: true

  # Not cumsum: in fp16, a parallel scan's partial sums may overflow where the result does not.
  - id: OQ-919
    title: Softmax and reductions of vast and minute values
    kernel: [softmax, log_softmax, logsumexp, sum, mean, var, norm]
    precision: *floats
    shape: 9x35
    values: *far
    arguments: {dim: -1}

  - id: OQ-920
    title: Softmax, reductions and scans repeat bit for bit
    type: repeatability
    kernel: *along
    precision: [fp32, bf16]
    shape: 9x35
    arguments: {dim: -1}
    repeats: 250

  - id: OQ-921
    title: Extremes and sorting at every tail
    kernel: &ordered [max, amax, argmax, stable_sort]
    precision: *floats
    shape: 1xn
    n: *tails
    arguments: {dim: -1}
    gradients: true

  - id: OQ-922
    title: Extremes and sorting past 2^16 elements
    kernel: *ordered
    precision: *floats
    shape: 65x1031
    arguments: {dim: -1}
    layout: *gapped
    gradients: true

  - id: OQ-923
    title: Extremes and sorting of vast and minute values
    kernel: *ordered
    precision: *floats
    shape: 9x35
    values: *far
    arguments: {dim: -1}

  - id: OQ-924
    title: Extremes and sorting repeat bit for bit
    type: repeatability
    kernel: *ordered
    precision: [fp32, bf16]
    shape: 9x35
    arguments: {dim: -1}
    repeats: 250

  - id: OQ-925
    title: Top-k selections at every tail
    kernel: topk
    precision: *floats
    shape: 1xn
    n: *tails
    arguments: {k: 1}
    gradients: true

  - id: OQ-926
    title: Top-k selections past 2^16 elements
    kernel: topk
    precision: *floats
    shape: 65x1031
    arguments: {k: 1}
    layout: *gapped
    gradients: true

  - id: OQ-927
    title: Top-k selections of vast and minute values
    kernel: topk
    precision: *floats
    shape: 9x35
    values: *far
    arguments: {k: 1}

  - id: OQ-928
    title: Layer and batch normalisations at every tail
    kernel: &normalised [layer_norm, batch_norm]
    precision: *floats
    shape: 1x3xn
    n: [2-33, 64]
    gradients: true

  - id: OQ-929
    title: Layer and batch normalisations past 2^16 elements
    kernel: *normalised
    precision: *floats
    shape: 5x13x1031
    layout: *gapped
    gradients: true

  - id: OQ-930
    title: Layer and batch normalisations of vast and minute values
    kernel: *normalised
    precision: *floats
    shape: 2x3x35
    values: *far

  - id: OQ-931
    title: Group normalisations at every tail
    kernel: group_norm
    precision: *floats
    shape: 1x4xn
    n: *tails
    arguments: {groups: 2}
    gradients: true

  - id: OQ-932
    title: Group normalisations past 2^16 elements
    kernel: group_norm
    precision: *floats
    shape: 3x22x1031
    arguments: {groups: 2}
    layout: *gapped
    gradients: true

  - id: OQ-933
    title: Group normalisations of vast and minute values
    kernel: group_norm
    precision: *floats
    shape: 2x4x35
    values: *far
    arguments: {groups: 2}

  - id: OQ-934
    title: Group normalisations repeat bit for bit
    type: repeatability
    kernel: group_norm
    precision: [fp32, bf16]
    shape: 2x4x35
    arguments: {groups: 2}
    repeats: 250

  - id: OQ-935
    title: Losses at every tail
    kernel: &losses [cross_entropy, nll_loss, mse_loss]
    precision: *floats
    shape: 1xn
    n: *tails
    arguments: {reduction: none}
    gradients: true

  - id: OQ-936
    title: Losses past 2^16 elements
    kernel: *losses
    precision: *floats
    shape: 65x1031
    arguments: {reduction: none}
    layout: *gapped
    gradients: true

  - id: OQ-937
    title: Losses of vast and minute values
    kernel: *losses
    precision: *floats
    shape: 9x35
    values: *far
    arguments: {reduction: none}

  - id: OQ-938
    title: Losses repeat bit for bit
    type: repeatability
    kernel: *losses
    precision: [fp32, bf16]
    shape: 9x35
    arguments: {reduction: none}
    repeats: 250

  - id: OQ-939
    title: Activations and arithmetic at every tail
    kernel: &pointwise [relu, leaky_relu, gelu, silu, sigmoid, tanh, softplus, exp, cos, erf, add, mul, div, maximum]
    precision: *floats
    shape: 1xn
    n: *tails
    gradients: true

  - id: OQ-940
    title: Activations and arithmetic past 2^16 elements
    kernel: *pointwise
    precision: *floats
    shape: 65x1031
    layout: *gapped
    gradients: true

  - id: OQ-941
    title: Activations and arithmetic of vast and minute values
    kernel: *pointwise
    precision: *floats
    shape: 9x35
    values: *far

  - id: OQ-942
    title: Activations and arithmetic repeat bit for bit
    type: repeatability
    kernel: *pointwise
    precision: [fp32, bf16]
    shape: 9x35
    repeats: 250

  - id: OQ-943
    title: Logarithms and roots at every tail
    kernel: &roots [log, sqrt, rsqrt]
    precision: *floats
    shape: 1xn
    n: *tails
    values: positive

  - id: OQ-944
    title: Logarithms and roots past 2^16 elements
    kernel: *roots
    precision: *floats
    shape: 65x1031
    values: positive
    layout: *gapped

  - id: OQ-945
    title: Powers at every tail
    kernel: pow
    precision: *floats
    shape: 1xn
    n: *tails
    arguments: {exponent: 2}
    gradients: true

  - id: OQ-946
    title: Powers past 2^16 elements
    kernel: pow
    precision: *floats
    shape: 65x1031
    arguments: {exponent: 2}
    layout: *gapped
    gradients: true

  - id: OQ-947
    title: Powers of vast and minute values
    kernel: pow
    precision: *floats
    shape: 9x35
    values: *far
    arguments: {exponent: 2}

  - id: OQ-948
    title: Clamps at every tail
    kernel: clamp
    precision: *floats
    shape: 1xn
    n: *tails
    arguments: {min: -0.5}
    gradients: true

  - id: OQ-949
    title: Clamps past 2^16 elements
    kernel: clamp
    precision: *floats
    shape: 65x1031
    arguments: {min: -0.5}
    layout: *gapped
    gradients: true

  - id: OQ-950
    title: Clamps of vast and minute values
    kernel: clamp
    precision: *floats
    shape: 9x35
    values: *far
    arguments: {min: -0.5}

  - id: OQ-951
    title: Masks and copies at every tail
    kernel: &moved [where, masked_fill, cat, flip, tril, copy]
    precision: *floats
    shape: 1xn
    n: *tails
    gradients: true

  - id: OQ-952
    title: Masks and copies past 2^16 elements
    kernel: *moved
    precision: *floats
    shape: 65x1031
    layout: *gapped
    gradients: true

  - id: OQ-953
    title: Masks and copies of vast and minute values
    kernel: *moved
    precision: *floats
    shape: 9x35
    values: *far

  - id: OQ-954
    title: Pools at every tail
    kernel: &pools [max_pool2d, avg_pool2d]
    precision: *floats
    shape: 1x2x3xn
    n: *tails
    arguments: {kernel_size: 2, padding: 1}
    gradients: true

  - id: OQ-955
    title: Pools past 2^16 elements
    kernel: *pools
    precision: *floats
    shape: 1x8x8x1031
    arguments: {kernel_size: 2, padding: 1}
    layout: *gapped
    gradients: true

  - id: OQ-956
    title: Pools of vast and minute values
    kernel: *pools
    precision: *floats
    shape: 2x3x5x7
    values: *far
    arguments: {kernel_size: 2, padding: 1}

  - id: OQ-957
    title: Pools repeat bit for bit
    type: repeatability
    kernel: *pools
    precision: [fp32, bf16]
    shape: 2x3x5x7
    arguments: {kernel_size: 2, padding: 1}
    repeats: 250

  - id: OQ-958
    title: Adaptive pools at every tail
    kernel: adaptive_avg_pool2d
    precision: *floats
    shape: 1x2x3xn
    n: *tails
    arguments: {output_size: [2, 3]}
    gradients: true

  - id: OQ-959
    title: Adaptive pools past 2^16 elements
    kernel: adaptive_avg_pool2d
    precision: *floats
    shape: 1x8x8x1031
    arguments: {output_size: [2, 3]}
    layout: *gapped
    gradients: true

  - id: OQ-960
    title: Adaptive pools of vast and minute values
    kernel: adaptive_avg_pool2d
    precision: *floats
    shape: 2x3x5x7
    values: *far
    arguments: {output_size: [2, 3]}

  - id: OQ-961
    title: Resized images at every tail
    kernel: interpolate
    precision: *floats
    shape: 1x2x3xn
    n: *tails
    arguments: [{size: [4, 9]}, {size: [4, 9], mode: bilinear}]
    gradients: true

  - id: OQ-962
    title: Resized images past 2^16 elements
    kernel: interpolate
    precision: *floats
    shape: 1x8x8x1031
    arguments: [{size: [4, 9]}, {size: [4, 9], mode: bilinear}]
    layout: *gapped
    gradients: true

  - id: OQ-963
    title: Resized images of vast and minute values
    kernel: interpolate
    precision: *floats
    shape: 2x3x5x7
    values: *far
    arguments: [{size: [4, 9]}, {size: [4, 9], mode: bilinear}]

  - id: OQ-964
    title: Indexing and scatter at every tail
    kernel: &indexed [index_select, gather, embedding, index_add, scatter_add]
    precision: *floats
    shape: 1xnx3
    n: *tails
    gradients: true

  - id: OQ-965
    title: Indexing and scatter past 2^16 elements
    kernel: *indexed
    precision: *floats
    shape: 65x1031x9
    layout: *gapped
    gradients: true

  - id: OQ-966
    title: Indexing and scatter of vast and minute values
    kernel: *indexed
    precision: *floats
    shape: 9x35x5
    values: *far

  - id: OQ-967
    title: Casts at every tail
    kernel: cast
    precision: [fp32, bf16, fp16]
    shape: 1xn
    n: *tails
    arguments: [{to: fp32}, {to: bf16}, {to: fp16}]

  - id: OQ-968
    title: Attention of minute, tiny and large values
    kernel: attention
    precision: *floats
    shape: 1x2x5x7x16
    values: [minute, tiny, large]
    when: *recent

  - id: OQ-969
    title: Normalisations repeat their gradients bit for bit
    type: repeatability
    kernel: [layer_norm, batch_norm]
    precision: *usual
    shape: 2x3x35
    gradients: true
    repeats: 250

  - id: OQ-970
    title: Soak of batched and fused products
    type: soak
    kernel: [bmm, baddbmm]
    shape: 2x9x35x7
    repeats: 400

  - id: OQ-971
    title: Soak of larger products
    type: soak
    kernel: [matmul, addmm, linear]
    shape: 128x128x128
    repeats: 250

  - id: OQ-972
    title: Soak of indexing and scatter
    type: soak
    kernel: *indexed
    shape: 9x35x5
    repeats: 250

  - id: OQ-973
    title: Soak of masks and copies
    type: soak
    kernel: *moved
    shape: 9x35
    repeats: 250

  - id: OQ-974
    title: Soak of casts
    type: soak
    kernel: cast
    shape: 9x35
    arguments: [{to: bf16}, {to: fp16}]
    repeats: 250

  - id: OQ-975
    title: Scans of vast and minute values
    kernel: cumsum
    precision: [fp64, fp32, bf16]
    shape: 9x35
    values: *far
    arguments: {dim: -1}

  # Variations: each size at 0 and 1, special values and other strides in each operand, masks with structure

  - id: OQ-A01
    title: Variations of arithmetic and comparisons
    type: variations
    kernel: [add, sub, mul, div, maximum, minimum, addcmul, addcdiv, lerp, remainder, fmod, atan2,
      logaddexp, eq, ne, lt, le, gt, ge, where, masked_fill]
    precision: &varied [fp32, bf16]
    shape: &block 2x3x19
    gradients: true

  - id: OQ-A02
    title: Variations of activations and elementary functions
    type: variations
    kernel: [relu, gelu, silu, sigmoid, tanh, mish, elu, selu, celu, softplus, logsigmoid, leaky_relu, relu6,
      hardtanh, hardsigmoid, hardswish, hardshrink, softsign, exp, expm1, exp2, sin, cos, tan, atan, asin, acos,
      sinh, cosh, asinh, atanh, erf, erfc, reciprocal, square, neg, abs, floor, ceil, trunc, round, isnan, isfinite]
    precision: *varied
    shape: &rows 5x19
    gradients: true

  - id: OQ-A03
    title: Variations of logarithms and roots
    type: variations
    kernel: [log, log1p, log2, log10, sqrt, rsqrt]
    precision: *varied
    shape: *rows
    values: positive
    gradients: true

  - id: OQ-A04
    title: Variations of gated and parametric activations
    type: variations
    kernel: [glu, prelu]
    precision: *varied
    shape: 5x18
    gradients: true

  - id: OQ-A05
    title: Variations of GELU in its tanh form
    type: variations
    kernel: gelu
    precision: *varied
    shape: *rows
    arguments: {approximate: tanh}
    gradients: true

  - id: OQ-A06
    title: Variations of powers
    type: variations
    kernel: pow
    precision: *varied
    shape: *rows
    values: positive
    arguments: [{exponent: 2}, {exponent: 3}, {exponent: -1}, {exponent: 1.7}]
    gradients: true

  - id: OQ-A07
    title: Variations of clamps
    type: variations
    kernel: clamp
    precision: *varied
    shape: *rows
    arguments: [{min: -0.5, max: 0.5}, {min: 0}, {max: 0}]
    gradients: true

  - id: OQ-A08
    title: Variations of arithmetic with a multiplier
    type: variations
    kernel: add_scaled
    precision: *varied
    shape: *rows
    arguments: {alpha: -0.3}
    gradients: true

  - id: OQ-A09
    title: Variations of arithmetic with a scalar
    type: variations
    kernel: with_scalar
    precision: *varied
    shape: *rows
    arguments: {scalar: 3}

  - id: OQ-A10
    title: Variations of matrix products
    type: variations
    kernel: [matmul, linear]
    precision: [fp32, tf32, bf16, fp16]
    shape: [3x7x5, 19x35x18]
    gradients: true

  - id: OQ-A11
    title: Variations of fused products
    type: variations
    kernel: addmm
    precision: *varied
    shape: [3x7x5, 19x35x18]
    arguments: &scalings [{beta: 0}, {beta: 2, alpha: -1}]
    gradients: true

  - id: OQ-A12
    title: Variations of batched and fused products
    type: variations
    kernel: baddbmm
    precision: *varied
    shape: &batches [2x3x7x5, 2x19x35x18]
    arguments: *scalings
    gradients: true

  - id: OQ-A13
    title: Variations of batched products and contractions
    type: variations
    kernel: [bmm, tensordot, linear]
    precision: *varied
    shape: *batches
    gradients: true

  - id: OQ-A14
    title: Variations of products that broadcast
    type: variations
    kernel: matmul_broadcast
    precision: *varied
    shape: 2x3x5x19x7
    gradients: true

  - id: OQ-A15
    title: Variations of matrix-vector and outer products
    type: variations
    kernel: [mv, outer, gram]
    precision: *varied
    shape: 19x35
    gradients: true

  - id: OQ-A16
    title: Variations of fused matrix-vector products
    type: variations
    kernel: addmv
    precision: *varied
    shape: 19x35
    arguments: *scalings
    gradients: true

  - id: OQ-A17
    title: Variations of dot products
    type: variations
    kernel: dot
    precision: *varied
    shape: 67
    gradients: true

  - id: OQ-A18
    title: Variations of floor division
    type: variations
    kernel: floor_divide
    shape: *block

  - id: OQ-A20
    title: Variations of 1-D convolutions
    type: variations
    kernel: [conv1d, conv_transpose1d]
    precision: *varied
    shape: 2x4x9x6x3
    arguments: [{}, {stride: 2, dilation: 2, groups: 2}]
    vary: &finite [empty, single, zero, layout]
    without: &no_channels shape 2x0x*
    gradients: true

  - id: OQ-A21
    title: Variations of 2-D convolutions
    type: variations
    kernel: [conv2d, conv_transpose2d]
    precision: *varied
    shape: 2x4x6x7x6x3x2
    vary: *finite
    without: [*no_channels, &one_filter shape 2x4x6x7x1x3x2, &narrow_filter shape 2x4x6x7x6x3x1]
    gradients: true

  - id: OQ-A22
    title: Variations of depthwise convolutions
    type: variations
    kernel: conv2d
    precision: *varied
    shape: 2x8x6x7x8x3x3
    arguments: {groups: 8, padding: same}
    vary: *finite
    without: *no_channels
    gradients: true

  - id: OQ-A23
    title: Variations of 3-D convolutions
    type: variations
    kernel: [conv3d, conv_transpose3d]
    precision: *varied
    shape: 2x2x3x4x5x4x2x2x3
    vary: *finite
    without: *no_channels
    gradients: true

  # A GPU may convolve by a transform, which spreads NaN. Padding times infinity has no agreed value.
  - id: OQ-A24
    title: Special values in each operand of a convolution on the CPU
    type: variations
    kernel: conv2d
    precision: *varied
    shape: 2x4x6x7x6x3x2
    arguments: [{}, {stride: 2, groups: 2}]
    vary: [nan, infinity]
    when: {device.type: cpu}

  # In bf16 these stand in oq-open-faults.
  - id: OQ-A25
    title: Variations of padded 1-D convolutions
    type: variations
    kernel: [conv1d, conv_transpose1d]
    shape: 2x4x9x6x3
    arguments: {stride: 2, padding: 1}
    vary: *finite
    without: *no_channels
    gradients: true

  - id: OQ-A26
    title: Variations of padded 2-D convolutions
    type: variations
    kernel: [conv2d, conv_transpose2d]
    shape: 2x4x6x7x6x3x2
    arguments: {stride: 2, padding: 1}
    vary: *finite
    without: *no_channels
    gradients: true

  - id: OQ-A27
    title: Variations of padded 3-D convolutions
    type: variations
    kernel: [conv3d, conv_transpose3d]
    shape: 2x2x3x4x5x4x2x2x3
    arguments: {stride: 2, padding: 1}
    vary: *finite
    without: *no_channels
    gradients: true

  - id: OQ-A28
    title: Variations of strided, dilated and grouped 2-D convolutions
    type: variations
    kernel: [conv2d, conv_transpose2d]
    precision: *varied
    shape: 2x4x6x7x6x3x2
    arguments: {stride: 2, dilation: 2, groups: 2}
    vary: *finite
    without: [*no_channels, *narrow_filter]
    gradients: true

  # Their gradients stand in oq-open-faults.
  - id: OQ-A29
    title: A 2-D convolution with one filter, or with filters of width 1
    type: variations
    kernel: [conv2d, conv_transpose2d]
    precision: *varied
    shape: 2x4x6x7x6x3x2
    vary: [*one_filter, *narrow_filter]

  - id: OQ-A30
    title: Variations of attention
    type: variations
    kernel: attention
    precision: *usual
    shape: 2x2x5x19x8
    arguments: [{}, {is_causal: true}, {mask: boolean}, {mask: additive}]
    vary: *finite
    gradients: true
    when: *recent

  - id: OQ-A31
    title: NaN in each operand of attention
    type: variations
    kernel: attention
    precision: *usual
    shape: 2x2x5x19x8
    vary: nan

  - id: OQ-A32
    title: Attention under masks with structure, over more keys than a kernel's block
    type: variations
    kernel: attention
    shape: &beyond 1x1x35x1100x8
    arguments: &structured [{mask: boolean}, {mask: additive}, {mask: lowest}]
    vary: mask
    gradients: true

  - id: OQ-A33
    title: Attention under masks with structure, in 16 bits
    type: variations
    kernel: attention
    precision: [bf16, fp16]
    shape: *beyond
    arguments: *structured
    vary: mask
    when: *recent

  - id: OQ-A34
    title: Attention under masks with structure, over more queries than a kernel's block
    type: variations
    kernel: attention
    shape: 1x1x800x35x8
    arguments: {mask: boolean}
    vary: mask
    gradients: true

  - id: OQ-A35
    title: Softmax under masks with structure
    type: variations
    kernel: [softmax, log_softmax, logsumexp]
    precision: *varied
    shape: [3x4099, 1100x3]
    values: masked
    arguments: {dim: -1}
    vary: mask

  - id: OQ-A36
    title: Selection under masks with structure
    type: variations
    kernel: [where, masked_fill, masked_select]
    shape: 5x8209
    vary: mask

  - id: OQ-A37
    title: Variations of multi-head attention layers
    type: variations
    kernel: multi_head_attention
    shape: 2x5x16
    arguments: {heads: 2}
    vary: *finite
    gradients: true

  - id: OQ-A38
    title: Variations of recurrent layers on the CPU
    type: variations
    kernel: [lstm, gru]
    shape: 2x3x5x4
    when: {device.type: cpu}

  - id: OQ-A40
    title: Variations of softmax, reductions and scans along an axis
    type: variations
    kernel: [softmax, log_softmax, logsumexp, sum, nansum, mean, var, std, norm, cumsum, cumprod, prod, normalize,
      cosine_similarity, var_mean, logcumsumexp]
    precision: *varied
    shape: *block
    arguments: &sides [{dim: 0}, {dim: -1}]
    gradients: true

  - id: OQ-A41
    title: Variations of whole reductions
    type: variations
    kernel: [sum, mean, var, norm, max, min, amax, argmax, count_nonzero]
    precision: *varied
    shape: *rows

  - id: OQ-A42
    title: Variations of extremes, orders and counts along an axis
    type: variations
    kernel: [max, min, amax, amin, argmax, argmin, stable_sort, argsort, sort, cummax, cummin, any, all,
      count_nonzero]
    precision: *varied
    shape: *rows
    arguments: *sides

  - id: OQ-A43
    title: Variations of the k-th and the top k elements
    type: variations
    kernel: [topk, kthvalue]
    precision: *varied
    shape: *rows
    arguments: [{k: 1, dim: 0}, {k: 3, dim: 1}]

  - id: OQ-A44
    title: Variations of layer normalisation
    type: variations
    kernel: layer_norm
    precision: *varied
    shape: &planes 2x4x5x7
    arguments: [{}, {affine: false}]
    gradients: true

  - id: OQ-A45
    title: Variations of batch normalisation
    type: variations
    kernel: batch_norm
    precision: *varied
    shape: *planes
    arguments: [{}, {training: true}]
    without: [shape 1x4x5x7, shape 2x4x5x1]
    gradients: true

  - id: OQ-A46
    title: Variations of group normalisation
    type: variations
    kernel: group_norm
    precision: *varied
    shape: *planes
    arguments: {groups: 2}
    without: [shape 2x4x0x7, shape 2x4x5x0]
    gradients: true

  - id: OQ-A47
    title: Variations of RMS normalisation
    type: variations
    kernel: rms_norm
    precision: *varied
    shape: *block
    arguments: {eps: 1e-6}
    gradients: true
    when: {torch.version: ">=2.4"}

  - id: OQ-A48
    title: Variations of classification losses
    type: variations
    kernel: [cross_entropy, nll_loss]
    precision: *varied
    shape: *rows
    arguments: &classified [{reduction: none}, {reduction: sum, weighted: true}, {ignore_index: -100}]
    gradients: true

  - id: OQ-A49
    title: Variations of regression losses
    type: variations
    kernel: [mse_loss, l1_loss, huber_loss, smooth_l1_loss, bce_with_logits, soft_cross_entropy]
    precision: *varied
    shape: *rows
    arguments: [{reduction: none}, {}]
    gradients: true

  - id: OQ-A50
    title: Variations of losses of probabilities
    type: variations
    kernel: [bce, kl_div]
    precision: *varied
    shape: *rows
    arguments: [{reduction: none}, {reduction: sum}]
    vary: &shaped [empty, single, layout, out]
    gradients: true

  - id: OQ-A51
    title: Variations of cross entropy over images
    type: variations
    kernel: cross_entropy
    shape: 2x5x4x3
    arguments: *classified
    gradients: true

  - id: OQ-A52
    title: Variations of instance normalisation
    type: variations
    kernel: instance_norm
    precision: *varied
    shape: *planes
    arguments: [{}, {affine: false}]
    without: shape 1x4x5x7
    gradients: true

  - id: OQ-A53
    title: Variations of batch normalisation of rows
    type: variations
    kernel: batch_norm
    precision: *varied
    shape: *rows
    arguments: [{}, {training: true}]
    without: [each layout of operand 2, stride 0 * operand 2]
    gradients: true

  - id: OQ-A54
    title: Variations of medians
    type: variations
    kernel: median
    precision: *varied
    shape: *rows
    arguments: *sides
    without: stride 0 *

  - id: OQ-A60
    title: Variations of 2-D pooling
    type: variations
    kernel: [max_pool2d, avg_pool2d]
    precision: *varied
    shape: &pictures 2x9x5x7
    arguments: &pooled [{kernel_size: 2}, {kernel_size: 3, stride: 2, padding: 1, ceil_mode: true}]
    gradients: true

  - id: OQ-A61
    title: Variations of 1-D pooling
    type: variations
    kernel: [max_pool1d, avg_pool1d]
    shape: *block
    arguments: *pooled
    gradients: true

  - id: OQ-A62
    title: Variations of 3-D pooling
    type: variations
    kernel: [max_pool3d, avg_pool3d]
    shape: &volumes 2x3x3x4x5
    arguments: {kernel_size: 2}
    gradients: true

  - id: OQ-A63
    title: Variations of adaptive pooling
    type: variations
    kernel: [adaptive_avg_pool2d, adaptive_max_pool2d]
    precision: *varied
    shape: *pictures
    arguments: [{output_size: 1}, {output_size: [3, 4]}]
    gradients: true

  - id: OQ-A64
    title: Variations of adaptive pooling of sequences
    type: variations
    kernel: [adaptive_avg_pool1d, adaptive_max_pool1d]
    shape: *block
    arguments: {output_size: 4}
    gradients: true

  - id: OQ-A65
    title: Variations of adaptive pooling of volumes
    type: variations
    kernel: [adaptive_avg_pool3d, adaptive_max_pool3d]
    shape: *volumes
    arguments: {output_size: 2}
    gradients: true

  - id: OQ-A66
    title: Variations of resizing
    type: variations
    kernel: interpolate
    precision: *varied
    shape: *pictures
    arguments:
      - {size: [8, 3]}
      - {size: [8, 3], mode: nearest-exact}
      - {size: [8, 3], mode: bilinear}
      - {size: [1, 9], mode: bilinear, align_corners: true}
      - {size: [8, 3], mode: bicubic}
    vary: *finite
    gradients: true

  - id: OQ-A67
    title: Variations of resizing with antialiasing
    type: variations
    kernel: interpolate
    shape: *pictures
    arguments: {size: [3, 4], mode: bilinear, antialias: true}
    vary: *finite

  - id: OQ-A68
    title: Variations of padding
    type: variations
    kernel: pad
    precision: *varied
    shape: *planes
    arguments:
      - {pad: [1, 2, 1, 0], value: 2}
      - {pad: [1, 2, 1, 0], mode: reflect}
      - {pad: [1, 2, 1, 0], mode: replicate}
      - {pad: [1, 2, 1, 0], mode: circular}
    gradients: true

  - id: OQ-A69
    title: Variations of sampling on a grid
    type: variations
    kernel: grid_sample
    shape: 2x3x5x7
    arguments: [{align_corners: false}, {align_corners: true, padding_mode: border}]
    vary: *finite
    gradients: true

  - id: OQ-A70
    title: Variations of unfolding
    type: variations
    kernel: unfold
    shape: *planes
    arguments: {kernel_size: 3, stride: 2, padding: 1}
    gradients: true

  - id: OQ-A71
    title: Variations of shuffling channels into pixels
    type: variations
    kernel: pixel_shuffle
    shape: *planes
    arguments: {upscale_factor: 2}
    gradients: true

  - id: OQ-A80
    title: Variations of indexing and scatter
    type: variations
    kernel: [index_select, gather, embedding, index_add, scatter, scatter_max, index_fill]
    precision: *varied
    shape: &tables [5x3x4, 7x35x19]
    gradients: true

  - id: OQ-A81
    title: Variations of bags of embeddings
    type: variations
    kernel: embedding_bag
    shape: 7x19x3
    arguments: [{mode: sum}, {mode: mean}]
    gradients: true

  - id: OQ-A82
    title: Variations of selections, rearrangements and copies
    type: variations
    kernel: [masked_select, nonzero, cat, stack, flip, roll, repeat, repeat_interleave, tril, triu, copy]
    precision: *varied
    shape: *block
    gradients: true

  - id: OQ-A83
    title: Variations of joining along an inner axis
    type: variations
    kernel: [cat, stack]
    shape: *planes
    arguments: [{dim: 1}, {dim: -1}]
    gradients: true

  - id: OQ-A84
    title: Variations of casts
    type: variations
    kernel: cast
    precision: *usual
    shape: *block
    arguments: [{to: fp32}, {to: bf16}, {to: fp16}]

  - id: OQ-A85
    title: Variations of searching and counting
    type: variations
    kernel: [unique, searchsorted, sign, bincount, one_hot]
    shape: *rows
    vary: *shaped

  # torch has no gradient for an index that is smaller than the source.
  - id: OQ-A86
    title: Variations of accumulating scatter
    type: variations
    kernel: scatter_add
    precision: *varied
    shape: *tables

  - id: OQ-A90
    title: Variations of Fourier transforms
    type: variations
    kernel: [fft, ifft, rfft, irfft, fft2]
    shape: 3x5x12
    vary: *finite

  - id: OQ-A91
    title: Variations of linear systems and factorisations
    type: variations
    kernel: [solve, inv, cholesky, cholesky_solve, lstsq, slogdet, det, svd, svdvals, qr, eigh, eigvalsh, cdist]
    shape: 2x5x3
    vary: *shaped
    gradients: true

  - id: OQ-A92
    title: Variations of triangular systems
    type: variations
    kernel: solve_triangular
    shape: 2x5x3
    arguments: [{upper: true}, {upper: false}]
    vary: *shaped
    gradients: true

  - id: OQ-A93
    title: Variations of optimiser steps
    type: variations
    kernel: [sgd, adam, adamw, rmsprop, adagrad]
    shape: *rows
    arguments: {lr: 0.1}
    vary: [empty, single, nan, layout]

  # Each remaining argument, in each layout of each operand

  - id: OQ-B01
    title: Layouts of linear layers without a bias
    type: variations
    kernel: linear
    shape: 2x5x19x7
    arguments: {bias: false}
    vary: layout
    gradients: true

  - id: OQ-B02
    title: Layouts of 1-D convolutions without a bias
    type: variations
    kernel: [conv1d, conv_transpose1d]
    shape: 2x4x9x6x3
    arguments: {bias: false}
    vary: layout
    gradients: true

  - id: OQ-B03
    title: Layouts of 2-D convolutions without a bias
    type: variations
    kernel: [conv2d, conv_transpose2d]
    shape: 2x4x6x7x6x3x2
    arguments: {bias: false}
    vary: layout
    gradients: true

  - id: OQ-B04
    title: Layouts of strided, dilated and grouped 3-D convolutions
    type: variations
    kernel: [conv3d, conv_transpose3d]
    shape: 2x4x3x4x5x4x2x2x3
    arguments: {stride: 2, dilation: 2, padding: 1, groups: 2, bias: false}
    vary: layout
    gradients: true

  - id: OQ-B05
    title: Layouts of transposed 1-D convolutions with a padded output
    type: variations
    kernel: conv_transpose1d
    shape: 2x4x9x6x3
    arguments: &padded_output {stride: 2, output_padding: 1}
    vary: layout
    gradients: true

  - id: OQ-B06
    title: Layouts of transposed 2-D convolutions with a padded output
    type: variations
    kernel: conv_transpose2d
    shape: 2x4x6x7x6x3x2
    arguments: *padded_output
    vary: layout
    gradients: true

  - id: OQ-B07
    title: Layouts of transposed 3-D convolutions with a padded output
    type: variations
    kernel: conv_transpose3d
    shape: 2x2x3x4x5x4x2x2x3
    arguments: *padded_output
    vary: layout
    gradients: true

  - id: OQ-B10
    title: Layouts of attention with a scale, shared keys or padding
    type: variations
    kernel: attention
    shape: 2x4x5x19x8
    arguments: [{scale: 0.5, key_heads: 2}, {backend: math, mask: padding}]
    vary: layout
    gradients: true
    when: *recent

  - id: OQ-B11
    title: Layouts of layer normalisation over two axes
    type: variations
    kernel: layer_norm
    shape: *planes
    arguments: {axes: 2, eps: 0.1}
    vary: layout
    gradients: true

  - id: OQ-B12
    title: Layouts of batch normalisation without weights
    type: variations
    kernel: batch_norm
    shape: *planes
    arguments: {training: true, momentum: 0.5, eps: 0.1, affine: false}
    vary: layout
    gradients: true

  - id: OQ-B13
    title: Layouts of group normalisation without weights
    type: variations
    kernel: group_norm
    shape: *planes
    arguments: {groups: 2, eps: 0.1, affine: false}
    vary: layout
    gradients: true

  - id: OQ-B14
    title: Layouts of normalisations with a large epsilon
    type: variations
    kernel: [instance_norm, normalize]
    shape: *planes
    arguments: {eps: 0.1}
    vary: layout
    gradients: true

  - id: OQ-B15
    title: Layouts of cross entropy with smoothing
    type: variations
    kernel: cross_entropy
    shape: *rows
    arguments: {label_smoothing: 0.2}
    vary: layout
    gradients: true

  - id: OQ-B16
    title: Layouts of the Huber loss with a threshold
    type: variations
    kernel: huber_loss
    shape: *rows
    arguments: {delta: 0.5, reduction: sum}
    vary: layout
    gradients: true

  - id: OQ-B17
    title: Layouts of the smooth L1 loss with a threshold
    type: variations
    kernel: smooth_l1_loss
    shape: *rows
    arguments: {beta: 0.5, reduction: sum}
    vary: layout
    gradients: true

  - id: OQ-B20
    title: Layouts of arithmetic with a broadcast operand
    type: variations
    kernel: [add, sub, mul, div]
    shape: *block
    arguments: {other: [3, 1]}
    vary: layout
    gradients: true

  - id: OQ-B21
    title: Layouts of scaled products and quotients
    type: variations
    kernel: [addcmul, addcdiv]
    shape: *rows
    arguments: {value: -0.5}
    vary: layout
    gradients: true

  - id: OQ-B22
    title: Layouts of exponential linear units with a scale
    type: variations
    kernel: [elu, celu]
    shape: *rows
    arguments: {alpha: 0.5}
    vary: layout
    gradients: true

  - id: OQ-B23
    title: Layouts of softplus with a slope and a threshold
    type: variations
    kernel: softplus
    shape: *rows
    arguments: {beta: 2, threshold: 3}
    vary: layout
    gradients: true

  - id: OQ-B24
    title: Layouts of the leaky rectifier with a slope
    type: variations
    kernel: leaky_relu
    shape: *rows
    arguments: {negative_slope: 0.25}
    vary: layout
    gradients: true

  - id: OQ-B25
    title: Layouts of gating along the first axis
    type: variations
    kernel: glu
    shape: 4x19
    arguments: {dim: 0}
    vary: layout
    gradients: true

  - id: OQ-B26
    title: Layouts of filling with a number
    type: variations
    kernel: masked_fill
    shape: *rows
    arguments: {value: 1000}
    vary: layout
    gradients: true

  - id: OQ-B27
    title: Layouts of triangles off the diagonal
    type: variations
    kernel: [tril, triu]
    shape: *block
    arguments: [{diagonal: 1}, {diagonal: -1}]
    vary: layout
    gradients: true

  - id: OQ-B28
    title: Layouts of casts of midpoints, and to fp64
    type: variations
    kernel: cast
    shape: *block
    arguments: [{to: bf16, midpoints: true}, {to: fp64}]
    vary: layout

  - id: OQ-B29
    title: Layouts of embeddings with a padding row
    type: variations
    kernel: embedding
    shape: 7x19x5
    arguments: {padding_idx: 0}
    vary: layout
    gradients: true

  - id: OQ-B30
    title: Layouts of reductions that keep their axis
    type: variations
    kernel: [sum, nansum, mean, var, std, logsumexp, max, min, amax, amin, argmax, argmin, any, all]
    shape: *block
    arguments: {dim: 1, keepdim: true}
    vary: layout

  - id: OQ-B31
    title: Layouts of variances without Bessel's correction
    type: variations
    kernel: [var, std]
    shape: *block
    arguments: {dim: 1, correction: 0}
    vary: layout
    gradients: true

  - id: OQ-B32
    title: Layouts of other norms
    type: variations
    kernel: norm
    shape: *block
    arguments: [{ord: 1, dim: 1}, {ord: 3, dim: -1}]
    vary: layout
    gradients: true

  - id: OQ-B33
    title: Layouts of descending orders
    type: variations
    kernel: [sort, stable_sort, argsort]
    shape: *block
    arguments: {descending: true}
    vary: layout

  - id: OQ-B34
    title: Layouts of the smallest elements
    type: variations
    kernel: topk
    shape: *block
    arguments: {k: 3, largest: false}
    vary: layout

  - id: OQ-B35
    title: Layouts of searching from the right
    type: variations
    kernel: searchsorted
    shape: *rows
    arguments: {right: true}
    vary: layout

  - id: OQ-B40
    title: Layouts of dilated 1-D maximum pooling, with indices
    type: variations
    kernel: max_pool1d
    shape: *block
    arguments: &dilated {kernel_size: 2, stride: 2, padding: 1, dilation: 2, ceil_mode: true, return_indices: true}
    vary: layout
    gradients: true

  - id: OQ-B41
    title: Layouts of dilated 2-D maximum pooling, with indices
    type: variations
    kernel: max_pool2d
    shape: *pictures
    arguments: *dilated
    vary: layout
    gradients: true

  - id: OQ-B42
    title: Layouts of dilated 3-D maximum pooling, with indices
    type: variations
    kernel: max_pool3d
    shape: *volumes
    arguments: *dilated
    vary: layout
    gradients: true

  - id: OQ-B43
    title: Layouts of 1-D average pooling that leaves the padding out
    type: variations
    kernel: avg_pool1d
    shape: *block
    arguments: &unpadded {kernel_size: 3, stride: 2, padding: 1, ceil_mode: true, count_include_pad: false}
    vary: layout
    gradients: true

  - id: OQ-B44
    title: Layouts of 2-D average pooling that leaves the padding out
    type: variations
    kernel: avg_pool2d
    shape: *pictures
    arguments: *unpadded
    vary: layout
    gradients: true

  - id: OQ-B45
    title: Layouts of 3-D average pooling that leaves the padding out
    type: variations
    kernel: avg_pool3d
    shape: *volumes
    arguments: *unpadded
    vary: layout
    gradients: true

  - id: OQ-B46
    title: Layouts of resized sequences
    type: variations
    kernel: interpolate
    shape: *block
    arguments: [{scale_factor: 2}, {size: 8, mode: nearest-exact}, {size: 8, mode: linear}]
    vary: layout
    gradients: true

  - id: OQ-B47
    title: Layouts of images resized by a factor
    type: variations
    kernel: interpolate
    shape: *pictures
    arguments: [{scale_factor: 2, mode: bilinear}, {scale_factor: 2, mode: bicubic}]
    vary: layout
    gradients: true

  - id: OQ-B48
    title: Layouts of resized volumes
    type: variations
    kernel: interpolate
    shape: *volumes
    arguments: [{scale_factor: 2}, {size: 4, mode: nearest-exact}, {scale_factor: 2, mode: trilinear}]
    vary: layout
    gradients: true

  - id: OQ-B49
    title: Layouts of padded sequences
    type: variations
    kernel: pad
    shape: *block
    arguments: [{pad: [2, 1], mode: reflect}, {pad: [2, 1], mode: replicate}]
    vary: layout
    gradients: true

  - id: OQ-B50
    title: Layouts of padded volumes
    type: variations
    kernel: pad
    shape: *volumes
    arguments: [{pad: [2, 1, 1, 0, 0, 1], mode: reflect}, {pad: [2, 1, 1, 0, 0, 1], mode: replicate}]
    vary: layout
    gradients: true

  - id: OQ-B60
    title: Layouts of padded and scaled Fourier transforms
    type: variations
    kernel: [fft, ifft, rfft]
    shape: 3x5x12
    arguments: {n: 16, norm: forward}
    vary: layout

  - id: OQ-B61
    title: Layouts of orthonormal Fourier transforms
    type: variations
    kernel: [irfft, fft2]
    shape: 3x5x12
    arguments: {norm: ortho}
    vary: layout

  - id: OQ-B62
    title: Layouts of complex matrix products
    type: variations
    kernel: complex_matmul
    shape: 3x7x5
    vary: layout

  - id: OQ-B63
    title: Layouts of upper Cholesky factors
    type: variations
    kernel: cholesky
    shape: 2x5x3
    arguments: {upper: true}
    vary: layout

  - id: OQ-B70
    title: Layouts of gradient descent with momentum
    type: variations
    kernel: sgd
    shape: *rows
    arguments: [{lr: 0.1, momentum: 0.9, dampening: 0.2, weight_decay: 0.1}, {lr: 0.1, momentum: 0.9, nesterov: true}]
    vary: layout

  - id: OQ-B71
    title: Layouts of Adam with every setting
    type: variations
    kernel: [adam, adamw]
    shape: *rows
    arguments: {lr: 0.1, betas: [0.8, 0.5], eps: 0.001, weight_decay: 0.2, amsgrad: true}
    vary: layout

  - id: OQ-B72
    title: Layouts of fused optimisers
    type: variations
    kernel: [sgd, adam, adamw]
    shape: *rows
    arguments: {lr: 0.1, fused: true}
    vary: layout
    when: {torch.version: ">=2.4"}

  - id: OQ-B73
    title: Layouts of RMSprop with momentum
    type: variations
    kernel: rmsprop
    shape: *rows
    arguments: {lr: 0.1, alpha: 0.9, eps: 0.1, momentum: 0.5}
    vary: layout

  - id: OQ-B74
    title: Layouts of Adagrad with a large epsilon
    type: variations
    kernel: adagrad
    shape: *rows
    arguments: {lr: 0.1, eps: 0.1}
    vary: layout

  - id: OQ-B75
    title: Layouts of clipped gradients
    type: variations
    kernel: clip_grad_norm
    shape: *rows
    arguments: {max_norm: 1}
    vary: layout
