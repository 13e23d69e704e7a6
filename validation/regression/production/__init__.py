"""Production's inputs and outputs, against the data that a workload was qualified on."""
