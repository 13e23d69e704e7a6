"""Decides whether records can be trusted. Start at `verify.py`."""
