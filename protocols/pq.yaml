# A first PQ that needs no download. Add your production model, with its own limits and full windows.
id: PQ-LIB
kind: pq
title: Inference with the built-in models
purpose: >-
  Shows that the stack serves a small convolutional network and a small transformer correctly and at a
  usable speed. The outputs of the timed run are compared with a float64 reference that is computed
  beforehand, outside the stack under test. The windows are short and the speed limits are floors for
  any working machine: they are no evidence of sustained or production performance.
tests:
  - id: PQ-001
    title: Built-in convolutional network
    model:
      builtin: convnet
    batch_size: 16
    warmup_s: 0.2
    window_s: 1
    repeats: 1
    limits:
      accuracy: {at_least: 0.9}  # the label is the reference's best class
      output_error: {at_most: 0.01}
      latency_ms:
        p50: {at_most: 1000}
        p90: {at_most: 2000}
      throughput_per_s: {at_least: 5}
  - id: PQ-002
    title: Built-in transformer
    model:
      builtin: transformer
    batch_size: 16
    warmup_s: 0.2
    window_s: 1
    repeats: 1
    limits:
      accuracy: {at_least: 0.9}
      output_error: {at_most: 0.01}
      latency_ms:
        p50: {at_most: 1000}
        p90: {at_most: 2000}
      throughput_per_s: {at_least: 5}
  - id: PQ-003
    title: Built-in transformer as a server
    model:
      builtin: transformer
    scenario: server
    rate_per_s: 100
    batch_size: 16
    max_wait_ms: 20
    max_lag_ms: 1000  # a busy machine wakes the generator late
    warmup_s: 0.2
    window_s: 1
    repeats: 1
    limits:
      output_error: {at_most: 0.01}
      latency_ms:
        p90: {at_most: 10000}
