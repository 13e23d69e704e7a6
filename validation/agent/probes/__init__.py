"""Reads the target's facts. The controller's catalogue gives each its role and unit."""
