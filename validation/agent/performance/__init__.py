"""Timed runs of a workload."""
