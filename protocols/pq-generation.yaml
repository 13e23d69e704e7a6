# Fetch the model on the target first, which needs huggingface_hub and transformers:
#   hf download distilbert/distilgpt2 config.json generation_config.json model.safetensors tokenizer.json tokenizer_config.json --local-dir ~/qualify-models/distilgpt2
#   rm -r ~/qualify-models/distilgpt2/.cache
id: PQ-GENERATION
kind: pq
title: Text generation with DistilGPT2
purpose: >-
  Measures the public DistilGPT2 continuing short prompts by 16 tokens, alone and in batches. Each answer
  must be the one computed beforehand in float64 on a CPU; the prompts were chosen so that no token is a
  near tie in fp32. The speed limits are floors for any working machine, so set your own before approval.
tests:
  - id: PQ-001
    type: generation
    title: DistilGPT2
    model:
      huggingface:
        on_target: ~/qualify-models/distilgpt2
        sha256: c12324cbcfaf981da34c73103973534e232970ba01977d225f5245752a1a8ce7
    prompts: pq/generation.jsonl
    reference: pq/generation-reference.json
    max_new_tokens: 16
    batch_size: 4
    limits:
      agreement: {at_least: 0.99}
      first_token_ms:
        p90: {at_most: 5000, previous: 0.2}
      per_token_ms:
        p90: {at_most: 2000, previous: 0.2}
      tokens_per_s: {at_least: 1, previous: 0.1, launch: 0.2}
