"""Tests that need much memory: bit patterns, and tensors past 2³¹ elements."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ...portable.errors import NotMeasuredError
from ..context import Context
from ..devices import ran_on
from .calls import Answer
from .flags import precision_flags
from .measure import difference, whole
from .problem import Problem, digest
from .tensors import Bits

MIB = 1 << 20
_ALTERNATE = 0x5555555555555555
_ODD = 0x9E3779B97F4A7C15 - (1 << 64)  # multiplying by an odd number gives each address its own word
PATTERNS = ("zeros", "ones", "alternate", "alternate inverted", "address", "address inverted")


def _release(device: str) -> None:
    if device != "cpu":
        torch.cuda.empty_cache()


def _pattern(name: str, number: int, addresses: Any) -> Any:
    inverted = -1 if name == "ones" or name.endswith("inverted") else 0
    if name.startswith("address"):
        return (addresses + number * len(addresses)).mul_(_ODD).bitwise_xor_(inverted)
    return torch.full_like(addresses, (_ALTERNATE if name.startswith("alternate") else 0) ^ inverted)


def _wrong_words(block: Any, wanted: Any) -> int:
    return int(torch.count_nonzero(block != wanted))


def patterns(context: Context, mebibytes: int, share: float) -> dict[str, Any]:
    """Writes all of the memory before reading any, so that aliased addresses show and caches do not help."""
    device, size, total = context.device, mebibytes * MIB, None
    if device != "cpu":
        _release(device)
        free, total = torch.cuda.mem_get_info(device)
        size = max(size, math.ceil(share * total))
        if size > free - 512 * MIB:
            raise NotMeasuredError(
                f"{size // MIB} MiB must be tested, but {free // MIB} MiB are free. "
                f"Stop other work on {device}."
            )
    block_size = MIB if device == "cpu" else 64 * MIB
    addresses = torch.arange(block_size // 8, device=device)
    blocks = [torch.empty_like(addresses) for _ in range(math.ceil(size / block_size))]
    wrong, first = dict.fromkeys(PATTERNS, 0), None
    for name in PATTERNS:
        for number, block in enumerate(blocks):
            block.copy_(_pattern(name, number, addresses))
        for number, block in enumerate(blocks):
            wanted = _pattern(name, number, addresses)
            wrong[name] += _wrong_words(block, wanted)
            if wrong[name] and first is None:
                word = int(np.argmax(block.cpu().numpy() != wanted.cpu().numpy()))
                first = {"pattern": name, "byte": number * block_size + 8 * word}
    # The device checks itself, so the check must be shown to see a flipped bit.
    blocks[-1][-1] ^= 1
    seen = _wrong_words(blocks[-1], _pattern(PATTERNS[-1], len(blocks) - 1, addresses)) > 0
    data = {"ran_on": ran_on(*blocks), "bytes": len(blocks) * block_size, "total": total}
    del blocks, block
    _release(device)
    return {**data, "wrong": wrong, "first": first, "control_seen": seen}


def _periods(tensor: Any, axis: int, periods: int) -> Iterator[tuple[int, Any]]:
    """Runs of whole periods, small enough that no index in the harness itself grows large."""
    split = tensor.unflatten(axis, (periods, -1))
    step = max(1, (1 << 24) * periods // tensor.numel())
    for start in range(0, periods, step):
        yield start, split.narrow(axis, start, min(step, periods - start))


def _tiled(block: Any, axis: int, periods: int) -> Any:
    shape = list(block.shape)
    shape[axis] *= periods
    if block.is_cuda:
        tensor = block.new_empty(shape)
    else:  # NumPy asks for huge pages, which are several times faster to touch
        memory = np.empty(math.prod(shape) * block.element_size(), np.uint8)
        tensor = torch.from_numpy(memory).view(block.dtype).view(shape)
    for _, run in _periods(tensor, axis, periods):
        run.copy_(block.unsqueeze(axis))
    return tensor


def _differs(run: Any, first: Any, transform: bool) -> bool:
    if transform:
        return bool((run.round() != first.round()).any())
    if not run.is_cuda and not run.is_floating_point():
        rows, row = run.numpy(), first.numpy()
        if row.shape[-1] * row.itemsize % 8 == 0 and row.strides[-1] == row.itemsize:
            rows, row = rows.view(np.int64), row.view(np.int64)  # eight bytes at a time
        return bool((rows != row).any())
    return bool((run != first).any())


@np.errstate(all="ignore")
def huge(context: Context, axis: int, periods: int, hint: dict[str, str], **case: Any) -> dict[str, Any]:
    """The first operand repeats a small block along `axis`, so the output must repeat the block's answer."""
    problem, device = Problem(**case), context.device
    blocks = [None if x is None else Bits.of(x, problem.form.dtype).tensor(device) for x in problem.operands]
    shape = problem.operands[0].shape
    try:
        tensors: list[Any] = [
            _tiled(x, axis, periods) if x is not None and x.shape == shape else x for x in blocks
        ]
        entry = problem.entries[0]
        with precision_flags(problem.precision) as flags:
            output = problem.definition.entries[entry](torch, *tensors, **problem.passed)
        first = output.unflatten(axis, (periods, -1)).narrow(axis, 0, 1)
        transform = problem.definition.transform
        wrong = [start for start, run in _periods(output, axis, periods) if _differs(run, first, transform)]
        values = whole(problem, Answer("output", [Bits.read(first.squeeze(axis))], entry))
        sha256 = digest(values)
        data = {"flags": flags, "ran_on": ran_on(output), "sha256": sha256, "wrong_runs": len(wrong)}
        data |= {"elements": tensors[0].numel(), "first_wrong_period": wrong[0] if wrong else None}
    finally:
        tensors, output, first = [], None, None
        _release(device)
    if not sha256.startswith(hint["output"]):
        data["where"] = {"call": entry, "part": "output", **difference(values, problem.exact()[0]["output"])}
    return data
