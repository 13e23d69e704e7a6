"""`make gpu-proof`: all that only a GPU can show. docs/gpu-proof.md describes it."""
