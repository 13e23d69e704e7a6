# Cases that current torch releases fail. docs/torch-faults.md reproduces each fault.
# Run this where a workload trains or normalises in these ways; oq holds the same kernels' sound uses.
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
