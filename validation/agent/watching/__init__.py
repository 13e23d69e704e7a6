"""Sees what a test and its children read, run, look for and call."""
