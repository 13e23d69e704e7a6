"""Performance qualification: production workloads, measured."""
