id: OQ-001
kind: oq
title: Arithmetic of the compute stack, short selection
purpose: >-
  Show that matrix products and convolutions give right answers in fp32, bf16 and fp16 on each device.
  This is a small part of the library's full protocol, oq.
tests:
  - id: OQ-01
    title: Matrix products give the known answer
    kernel: matmul
    oracle: known_answer
    precision: [fp32, bf16, fp16]
    shape: [1x64x33, 67x129x35, 5x4099x3]
    layout: [contiguous, transposed]

  - id: OQ-02
    title: Matrix products and their gradients stay within the error bound
    kernel: matmul
    oracle: error_bound
    precision: [fp32, bf16, fp16]
    shape: [67x129x35, 9x1031x8]
    gradients: true

  - id: OQ-03
    title: Convolutions give the known answer
    kernel: conv2d
    oracle: known_answer
    precision: [fp32, bf16, fp16]
    shape: 2x8x13x11x16x3x3
    arguments: [{padding: 1}, {stride: 2, groups: 2}]
    layout: [contiguous, channels_last]

  - id: OQ-04
    title: Convolutions and their gradients stay within the error bound
    kernel: conv2d
    oracle: error_bound
    precision: [fp32, bf16, fp16]
    shape: 2x16x12x12x16x3x3
    arguments: {padding: 1}
    gradients: true

  - id: OQ-90
    title: A convolutional network agrees with its float64 reference
    type: parity
    model:
      builtin: convnet
    modes: [fp32, bf16, fp16]
