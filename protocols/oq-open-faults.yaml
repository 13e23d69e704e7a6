# Cases that current torch releases fail. docs/torch-faults.md reproduces each fault.
# oq holds the same kernels' sound uses.
id: OQ-002
kind: oq
title: Arithmetic with open faults in torch
purpose: Show whether the stack has the faults that are known in current torch releases.
tests:
  - id: OQ-01
    title: Gradients of layer normalisation over many rows, in 16 bits
    kernel: layer_norm
    precision: [bf16, fp16]
    shape: 32771x4
    gradients: true

  - id: OQ-02
    title: Group normalisation of offset values in channels-last order
    kernel: group_norm
    precision: [fp64, fp32]
    shape: 3x8x5x7
    values: offset
    arguments: {groups: 4}
    layout: channels_last

  - id: OQ-03
    title: Recurrent layers in fp32 on CUDA
    kernel: [lstm, gru]
    shape: 3x5x9x8
    gradients: true
    when: {device.type: cuda}

  - id: OQ-04
    title: Eigenvalues of a matrix of order 32 to 512, in fp32 on CUDA
    kernel: [eigh, eigvalsh]
    shape: 1x67x2
    layout: [contiguous, transposed]
    when: {device.type: cuda}

  - id: OQ-05
    title: Infinity in a 16-bit convolution of an odd number of channels
    kernel: conv2d
    precision: [bf16, fp16]
    shape: 2x3x9x10x4x3x3
    values: [nan, infinity]
    layout: [contiguous, channels_last]
    when: {device.type: cpu}

  - id: OQ-06
    title: The gradient of instance normalisation of one image, from a channels-last gradient
    type: variations
    kernel: instance_norm
    precision: [fp32, bf16]
    shape: 2x4x5x7
    vary: shape 1x4x5x7
    gradients: true

  - id: OQ-07
    title: The gradient of batch normalisation of one image or column, from a channels-last gradient
    type: variations
    kernel: batch_norm
    precision: [fp32, bf16]
    shape: 2x4x5x7
    arguments: [{}, {training: true}]
    vary: [shape 1x4x5x7, shape 2x4x5x1]
    gradients: true

  - id: OQ-08
    title: The gradient of batch normalisation of rows, with gaps in the weight
    type: variations
    kernel: batch_norm
    precision: [fp32, bf16]
    shape: 5x19
    arguments: [{}, {training: true}]
    vary: [each layout of operand 2, stride 0 on axis 0 in operand 2]
    gradients: true

  - id: OQ-09
    title: Medians of a broadcast operand
    type: variations
    kernel: median
    precision: [fp32, bf16]
    shape: 5x19
    arguments: [{dim: 0}, {dim: -1}]
    vary: [stride 0 on axis 0 in operand 1, stride 0 on axis 1 in operand 1]

  - id: OQ-10
    title: Gradients of a padded 1-D convolution of an axis of one, in bf16
    type: variations
    kernel: [conv1d, conv_transpose1d]
    precision: bf16
    shape: 2x4x9x6x3
    arguments: {stride: 2, padding: 1}
    vary: [single, layout]
    gradients: true

  - id: OQ-11
    title: Gradients of a padded 2-D convolution of an axis of one, in bf16
    type: variations
    kernel: [conv2d, conv_transpose2d]
    precision: bf16
    shape: 2x4x6x7x6x3x2
    arguments: {stride: 2, padding: 1}
    vary: [single, layout]
    gradients: true

  - id: OQ-12
    title: Gradients of a padded 3-D convolution of an axis of one, in bf16
    type: variations
    kernel: [conv3d, conv_transpose3d]
    precision: bf16
    shape: 2x2x3x4x5x4x2x2x3
    arguments: {padding: 1}
    vary: [single, layout]
    gradients: true

  - id: OQ-13
    title: A convolution of no channels
    type: variations
    kernel: conv2d
    shape: 2x4x6x7x6x3x2
    vary: empty

  - id: OQ-14
    title: The gradient of group normalisation of empty images
    type: variations
    kernel: group_norm
    precision: [fp32, bf16]
    shape: 2x4x5x7
    arguments: {groups: 2}
    vary: empty
    gradients: true

  - id: OQ-15
    title: A grouped convolution with a channels-last filter of width 1
    type: variations
    kernel: [conv2d, conv_transpose2d]
    precision: [fp32, bf16]
    shape: 2x4x6x7x6x3x2
    arguments: {stride: 2, dilation: 2, groups: 2}
    vary: shape 2x4x6x7x6x3x1
    gradients: true

  - id: OQ-16
    title: Gradients of a 2-D convolution with one channels-last filter, or with filters of width 1
    type: variations
    kernel: [conv2d, conv_transpose2d]
    precision: [fp64, fp32, bf16]
    shape: 2x4x6x7x6x3x2
    vary: [shape 2x4x6x7x1x3x2, shape 2x4x6x7x6x3x1]
    gradients: true
