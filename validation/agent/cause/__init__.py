"""Traces the values inside a workload, so that a change in its outputs can be followed to its start."""
