"""Tests of single kernels. NumPy is imported only when a protocol is frozen, never to judge."""

from validation.oq.kernels import generators, huge, kernel, memory, precision, repeatability, soak

KINDS = (kernel.KIND, precision.KIND, repeatability.KIND, soak.KIND, memory.KIND, huge.KIND, generators.KIND)
