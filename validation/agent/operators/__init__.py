"""The operator audit: a workload's own calls of torch, each against an independent reference."""
