"""A target in use: its status, the monitor, the deployment gate and the periodic review."""
