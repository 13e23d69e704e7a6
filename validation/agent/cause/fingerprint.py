"""A fingerprint of the values that passed one place. It shows how far they moved, not what they are."""

from __future__ import annotations

import datetime
import decimal
import enum
import hashlib
import math
import sys
import types
from array import array
from collections import UserDict, deque
from pathlib import PurePath
from typing import Any

import numpy as np

from ...portable.trace_format import FEWEST_NUMBERS, Gap
from ..watching.hooks import in_site

PERIOD = 4093  # a prime, so that it lines up with no array's rows
FOLD_FROM = 1 << 16  # numbers in an array, from which it is first summed into PERIOD numbers
MAX_NUMBERS = 1 << 28  # in one array
MAX_DEPTH = 8
WORK_PER_BATCH = 50_000  # Python objects that are looked at. Counted and not timed, so that runs agree
NUMBERS_PER_WORK = 50_000
_WEIGHTS = np.tile(np.random.RandomState(0).uniform(-math.sqrt(3), math.sqrt(3), (4, PERIOD)), 2)
_HALF_ROUNDING = {"float16": 0.005, "bfloat16": 0.05}
_SEQUENCES = (list, tuple, deque)
_CODE = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, np.ufunc)


def is_installed(module_name: Any) -> bool:
    """Whether a module is of a package, and neither of Python nor of the user."""
    module = sys.modules.get(str(module_name).partition(".")[0])
    return in_site(str(getattr(module, "__file__", "")))


def _instance(value: Any, module: str, name: str) -> bool:
    """No library is imported for this: one that is not loaded has made no value."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def is_tensor(value: Any) -> bool:
    return _instance(value, "torch", "Tensor")


def _folded(flat: Any) -> Any:
    whole_rows = len(flat) // PERIOD * PERIOD
    with np.errstate(all="ignore"):
        sums = flat[:whole_rows].reshape(-1, PERIOD).sum(0, dtype=np.float64)
        sums[: len(flat) - whole_rows] += flat[whole_rows:]
    return sums


def _folded_tensor(flat: Any) -> Any:
    """On its device, which spares a copy of every layer's output."""
    torch, whole_rows = sys.modules["torch"], len(flat) // PERIOD * PERIOD
    wide = torch.promote_types(flat.dtype, torch.float32 if flat.is_floating_point() else torch.int64)
    sums = flat[:whole_rows].reshape(-1, PERIOD).sum(0, dtype=wide)
    sums[: len(flat) - whole_rows] += flat[whole_rows:]
    return sums


class FingerprintBuilder:
    """Types count for nothing: a list of numbers equals an array of them, and None equals NaN."""

    def __init__(self) -> None:
        self.count = 0
        self.gap = Gap.NONE
        self.work = 0  # in this batch
        self._layout = hashlib.sha256()  # shapes, text, and where numbers are missing
        self._bits = hashlib.sha256()
        self._pending = array("d")
        self._taken = 0
        self._sums, self._squares, self._size = np.zeros(len(_WEIGHTS)), 0.0, 0.0
        self._distinct: set[float] = set()
        self._is_whole = True
        self._rounding = 0.0

    def add(self, value: Any) -> None:
        self.count += 1
        try:
            self._add(value, 0)
        except Exception:  # such as a sparse, quantised or symbolic tensor
            self.leave_out(Gap.OBJECT)
        if len(self._pending) >= PERIOD:
            self._take_pending()

    def leave_out(self, gap: Gap) -> None:
        self.gap = max(self.gap, gap)

    def _add(self, value: Any, depth: int) -> None:
        self.work += 1
        if self.work > WORK_PER_BATCH or depth > MAX_DEPTH:
            self.leave_out(Gap.TOO_LARGE)
        elif isinstance(value, enum.Enum):
            self._add_text(str(value.name))
        elif isinstance(value, (float, np.floating, decimal.Decimal)):
            self._pending.append(float(value))
        elif isinstance(value, (np.datetime64, np.timedelta64, np.complexfloating, complex)):
            self._add_array(np.asarray(value), depth)
        elif isinstance(value, (int, np.integer, np.bool_)):
            self._add_integer(int(value))
        elif value is None or type(value).__name__ in ("NAType", "NaTType"):
            self._pending.append(math.nan)
        elif isinstance(value, (str, PurePath)):
            self._add_text(str(value))
        elif isinstance(value, (bytes, bytearray)):
            self.work += len(value) // NUMBERS_PER_WORK
            self._layout.update(value)
        elif isinstance(value, np.ndarray):
            self._add_array(value, depth)
        elif isinstance(value, _SEQUENCES):
            self._add_sequence(value, depth)
        elif isinstance(value, (dict, UserDict)):
            self._add_mapping(value, depth)
        elif isinstance(value, (set, frozenset)) and all(isinstance(item, (str, int)) for item in value):
            self._add_sequence(sorted(value, key=str), depth)
        elif isinstance(value, (datetime.date, datetime.time, datetime.timedelta, range)):
            self._add_text(str(value))
        elif isinstance(value, _CODE):
            self._layout.update(b"?")
            self.leave_out(Gap.CODE)
        else:
            self._add_object(value, depth)

    def _add_object(self, value: Any, depth: int) -> None:
        if is_tensor(value):
            self._add_tensor(value.detach())
        elif _instance(value, "pandas", "DataFrame") or _instance(value, "pandas", "Series"):
            self._add_table(value, depth)
        elif type(value).__module__.startswith("scipy.sparse"):
            self._add_sparse(value, depth)
        elif _instance(value, "PIL.Image", "Image"):
            self._add_array(np.asarray(value), depth)
        elif hasattr(type(value), "__array__") and math.prod(getattr(value, "shape", ())) <= MAX_NUMBERS:
            self._add_array(np.asarray(value), depth + 1)
        else:
            owner = value.__self__ if isinstance(value, types.MethodType) else value
            self._layout.update(b"?")
            self.leave_out(Gap.OBJECT if is_installed(type(owner).__module__) else Gap.CODE)

    def _add_integer(self, value: int) -> None:
        if abs(value) < 1 << 53:
            self._pending.append(value)
        else:
            self._add_text(hex(value))

    def _add_text(self, text: str) -> None:
        # A workspace and an environment may be moved, so a path counts by its last part.
        if text.startswith("/") and "\n" not in text:
            text = text.rpartition("/")[2]
        self.work += len(text) // NUMBERS_PER_WORK
        self._layout.update(text.encode("utf-8", "surrogatepass") + b"\0")

    def _add_shape(self, shape: Any) -> None:
        if len(shape):
            self._layout.update(str(list(shape)).encode())

    def _add_sequence(self, items: Any, depth: int) -> None:
        self._add_shape([len(items)])
        if len(items) > 16 and type(items[0]) is float and set(map(type, items)) == {float}:
            self.work += len(items) // 20
            self._pending.extend(items)
            return
        for item in items:
            self._add(item, depth + 1)
            if self.gap == Gap.TOO_LARGE and self.work > WORK_PER_BATCH:
                break

    def _add_mapping(self, mapping: Any, depth: int) -> None:
        items = list(mapping.items())
        if all(isinstance(key, str) for key, _ in items):
            items.sort(key=lambda item: item[0])
        self._add_sequence([part for item in items for part in item], depth)

    def _add_array(self, values: Any, depth: int) -> None:
        kind = values.dtype.kind
        if values.size > MAX_NUMBERS:
            self.leave_out(Gap.TOO_LARGE)
        elif kind in "mM":  # whose unit differs between releases
            self._layout.update(values.astype(f"{kind}8[us]").tobytes())
        elif kind == "c":
            self._add_array(np.stack([values.real, values.imag]), depth)
        elif kind in "biuf":
            flat = np.asarray(values).reshape(-1)
            self._add_shape(values.shape)
            self._add_numbers(_folded(flat) if len(flat) >= FOLD_FROM else flat, len(flat), values.dtype.name)
        else:
            self._add(values.tolist(), depth + 1)

    def _add_tensor(self, tensor: Any) -> None:
        if tensor.is_complex():
            self._add_array(tensor.cpu().numpy(), 0)
            return
        flat = tensor.reshape(-1)
        shorter = _folded_tensor(flat) if len(flat) >= FOLD_FROM else flat
        self._add_shape(tensor.shape)
        self._add_numbers(shorter.cpu().double().numpy(), len(flat), str(tensor.dtype).removeprefix("torch."))

    def _add_numbers(self, flat: Any, count: int, type_name: str) -> None:
        self.work += count // NUMBERS_PER_WORK + len(flat) // 500
        self._rounding = max(self._rounding, _HALF_ROUNDING.get(type_name, 0))
        self._pending.frombytes(flat.astype(np.float64).tobytes())

    def _add_table(self, table: Any, depth: int) -> None:
        self.work += 10
        index = np.asarray(table.index)
        if not (index.dtype.kind == "i" and np.array_equal(index, np.arange(len(index)))):
            self._add_array(index, depth)
        if table.ndim == 1:
            self._add_array(np.asarray(table), depth)
            return
        self._add([str(name) for name in table.columns], depth + 1)
        for _, column in table.items():
            self._add_array(np.asarray(column), depth)

    def _add_sparse(self, matrix: Any, depth: int) -> None:
        rows = matrix.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        self._add_shape(matrix.shape)
        self._layout.update(np.concatenate([rows.indptr, rows.indices]).astype(np.int64).tobytes())
        self._add_array(rows.data, depth)

    def _take_pending(self) -> None:
        numbers, self._pending = np.array(self._pending), array("d")
        is_finite = np.isfinite(numbers)
        if not is_finite.all():
            places = np.flatnonzero(~is_finite)
            signs = np.sign(np.nan_to_num(numbers[places]))
            self._layout.update(np.concatenate([places + self._taken, signs]).tobytes())
            numbers[places] = 0
        self._bits.update((numbers + 0.0).tobytes())  # -0.0 becomes 0.0
        self._is_whole = self._is_whole and not (numbers % 1).any()
        if len(self._distinct) < FEWEST_NUMBERS:
            self._distinct.update(np.unique(numbers[numbers != 0])[:FEWEST_NUMBERS].tolist())
        # Large numbers count by their logarithm, so that a column of them hides no other.
        for first in range(0, len(numbers), PERIOD):
            part = np.arcsinh(numbers[first : first + PERIOD])
            weights = _WEIGHTS[:, self._taken % PERIOD :][:, : len(part)]
            self._sums += (weights * part).sum(1)
            self._squares += float(np.square(part).sum())
            self._size += float(((2 + weights[0]) * (2 * np.abs(part) + part)).sum())
            self._taken += len(part)

    def finished(self) -> dict[str, Any]:
        """As `oq.cause.traces.ValueFingerprint` reads it."""
        self._take_pending()
        return {
            "count": self.count,
            "gap": int(self.gap),
            "layout": self._layout.hexdigest()[:12],
            "bits": self._bits.hexdigest()[:12],
            "is_whole": self._is_whole and not self._rounding,
            "is_few": len(self._distinct) < FEWEST_NUMBERS,
            "sums": self._sums.tolist(),
            "norm": math.sqrt(self._squares),
            "size": self._size,
            "rounding": self._rounding,
        }
