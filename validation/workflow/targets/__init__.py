"""Looks at a target: its inventory, a spot check, and how it differs from its release."""
