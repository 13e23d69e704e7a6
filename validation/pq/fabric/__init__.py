"""Tests of what joins devices and nodes."""
