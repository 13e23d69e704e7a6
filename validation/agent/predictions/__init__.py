"""What a model answers for each sample, and the facts under which it answered."""
