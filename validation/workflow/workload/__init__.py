"""The user's own system: naming it, recording its reference outputs, and drafting its tests."""
