"""Finds where a workload's values first differ from its reference's. That decides no verdict."""
