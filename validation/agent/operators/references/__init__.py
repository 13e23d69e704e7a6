"""A reference for each operator of aten, by its name without underscores at either end.

Each takes a call's results and arguments, and states formulas in the arithmetic of `kernels.bounded`.
Wherever the kernel catalogue has the formula, that is used.
"""

from ..formulas import Reference
from . import (
    attention,
    convolutions,
    elementwise,
    indexing,
    losses,
    normalisations,
    optimisers,
    products,
    reductions,
    resampling,
    signals,
)

REFERENCES: dict[str, Reference] = {
    **elementwise.REFERENCES,
    **products.REFERENCES,
    **convolutions.REFERENCES,
    **attention.REFERENCES,
    **normalisations.REFERENCES,
    **reductions.REFERENCES,
    **indexing.REFERENCES,
    **resampling.REFERENCES,
    **signals.REFERENCES,
    **losses.REFERENCES,
    **optimisers.REFERENCES,
}
