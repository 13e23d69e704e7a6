"""Tests of what a workload asks of torch: the audit of its calls, and the use that they make up."""
