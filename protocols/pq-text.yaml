# Fetch the model on the target first, which needs huggingface_hub and transformers:
#   hf download distilbert/distilbert-base-uncased-finetuned-sst-2-english config.json model.safetensors tokenizer_config.json vocab.txt --local-dir ~/qualify-models/distilbert-sst-2
#   rm -r ~/qualify-models/distilbert-sst-2/.cache
id: PQ-TEXT
kind: pq
title: Text classification with DistilBERT
purpose: >-
  Measures a whole pipeline, from sentence to sentiment, on the public DistilBERT tuned on SST-2: alone, in
  batches, and as a server. Each answer to 32 sentences is compared with the same model's, computed
  beforehand in float64 on a CPU. The speed limits are floors for any working machine, so set your own
  before approval.
tests:
  - &sentiment
    id: PQ-001
    type: pipeline
    title: Sentiment
    pipeline:
      entry: pq/text.py:load
      files:
        folder:
          on_target: ~/qualify-models/distilbert-sst-2
          sha256: 132d349f8893ffbecc1f875b5b016f3a24d948fd172695da69475f411b23b2a9
    requests: pq/text.jsonl
    batch_size: 16
    limits:
      agreement: {at_least: 0.99}
      latency_ms:
        p90: {at_most: 2000, previous: 0.2}
      throughput_per_s: {at_least: 1, previous: 0.1, launch: 0.2}
  - <<: *sentiment
    id: PQ-002
    title: Sentiment as a server
    scenario: server
    rate_per_s: 5  # without it, the highest rate that holds the bound is searched for
    limits:
      agreement: {at_least: 0.99}
      latency_ms:
        p90: {at_most: 10000}
