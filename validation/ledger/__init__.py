"""Signed, linked entries: their format, the rules that admit them, and the state that they add up to."""
