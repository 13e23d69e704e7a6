"""Verdicts: pure functions of an approved criterion and a recorded observation."""
