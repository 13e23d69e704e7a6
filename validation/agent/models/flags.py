"""torch's precision flags, as a model left them."""

from __future__ import annotations

import functools
import sys
from typing import Any

# torch 2.9 added `fp32_precision`; once that is set, reading `allow_tf32` may raise.
OLD = ("cuda.matmul.allow_tf32", "cudnn.allow_tf32")
NEW = tuple(
    f"{owner}.fp32_precision" for owner in ("cuda.matmul", "cudnn.conv", "mkldnn.matmul", "mkldnn.conv")
)
SUMS = tuple(f"cuda.matmul.allow_{name}_reduced_precision_reduction" for name in ("fp16", "bf16"))


def current() -> dict[str, Any]:
    if (torch := sys.modules.get("torch")) is None:
        return {}
    from ..kernels.flags import read_flag

    names = (*(NEW if hasattr(torch.backends.cudnn, "conv") else OLD), *SUMS)
    # Named only when set, so that the digest of the flags still equals that in earlier predictions.
    split_k = (f"{name}_split_k" for name in SUMS)
    names += (*(n for n in split_k if read_flag(torch.backends.cuda.matmul, n.rpartition(".")[2]) is False),)
    if read_flag(torch.backends.cuda.matmul, "allow_fp16_accumulation"):
        names += ("cuda.matmul.allow_fp16_accumulation",)
    return {name: functools.reduce(getattr, name.split("."), torch.backends) for name in names}
