"""Every kernel that a protocol can name: its operands, its NumPy reference and its entry points."""

from . import convolutions, products

KERNELS = {name: kernel for family in (products, convolutions) for name, kernel in family.KERNELS.items()}
