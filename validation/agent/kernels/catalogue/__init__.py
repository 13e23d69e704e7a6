"""Every kernel that a protocol can name: its operands, its NumPy reference and its entry points."""

from . import (
    convolutions,
    elementwise,
    indexing,
    losses,
    normalisations,
    optimisers,
    products,
    reductions,
    resampling,
    sequences,
    solvers,
    spectral,
)
from .kernel import Kernel

KERNELS: dict[str, Kernel] = {
    **products.KERNELS,
    **convolutions.KERNELS,
    **sequences.KERNELS,
    **normalisations.KERNELS,
    **losses.KERNELS,
    **elementwise.KERNELS,
    **reductions.KERNELS,
    **resampling.KERNELS,
    **indexing.KERNELS,
    **spectral.KERNELS,
    **solvers.KERNELS,
    **optimisers.KERNELS,
}
