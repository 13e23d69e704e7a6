"""Tests of single kernels. NumPy is imported only when a protocol is frozen, never to judge."""
