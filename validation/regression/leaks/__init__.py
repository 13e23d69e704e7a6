"""Test samples that are also in the training data."""
