# Fetch the model on the target first, which needs huggingface_hub and transformers:
#   hf download microsoft/resnet-50 config.json model.safetensors --local-dir ~/qualify-models/resnet-50
#   rm -r ~/qualify-models/resnet-50/.cache
id: PQ-VISION
kind: pq
title: Image classification with ResNet-50
purpose: >-
  Measures the public ResNet-50 at 224 × 224 pixels, alone and in batches. Its inputs are 16 synthetic
  images, and every output is compared with one computed beforehand in float64 on a CPU. The speed limits
  are floors for any working machine, so set your own before approval.
tests:
  - id: PQ-001
    title: ResNet-50
    model:
      entry: pq/vision.py:load
      files:
        folder:
          on_target: ~/qualify-models/resnet-50
          sha256: 2878cd19776de1574361f7d7756c01d4acf8da613ac746ee4dfc882501bcdae7
    data: pq/vision.npz
    batch_size: 16
    limits:
      output_error: {at_most: 0.01}
      latency_ms:
        p90: {at_most: 5000, previous: 0.2}
      throughput_per_s: {at_least: 0.2, previous: 0.1, launch: 0.2}
