"""Whatever a source returns for a batch, as numbers and text for each sample. Free of torch."""

from __future__ import annotations

import contextlib
import json
import numbers
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..context import FaultError
from .errors import as_rows

LABEL_KEYS = ("prediction", "label", "class")
SCORE_KEYS = ("logits", "probabilities", "scores")


@dataclass
class Outputs:
    count: int
    values: Any  # every number, sample after sample
    sizes: Any  # how many each sample has: one number for all, or a list
    lead: int  # how many of a sample's numbers come first, as its scores or its prediction
    stated: list[str] | None = None  # each sample's answer, where that is text
    rest: list[str] | None = None  # its structure, and any other text in it


def on_host(value: Any) -> Any:
    """A tensor, a series or a sparse matrix as an array. It may share the model's buffer."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        return (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    if hasattr(value, "toarray"):
        return value.toarray()
    return np.asarray(value) if hasattr(value, "__array__") and not np.isscalar(value) else value


def _in_order(mapping: Any, ignore: Collection[str]) -> list[tuple[str, Any]]:
    """The answer first."""
    first = (*LABEL_KEYS, *SCORE_KEYS)
    items = [(str(key), value) for key, value in mapping.items() if str(key) not in ignore]
    return sorted(
        items, key=lambda item: first.index(key) if (key := item[0].lower()) in first else len(first)
    )


def _parts(result: Any, count: int, ignore: Collection[str]) -> list[Any]:
    """A result's columns, or the outputs of a model that has several. Each has something for every sample."""
    if isinstance(result, Mapping) or hasattr(result, "columns"):
        held = [value for _, value in _in_order(result, ignore)]
    elif isinstance(result, (tuple, list)) and result and _are_parts(result, count):
        held = list(result)
    else:
        return [result]
    parts = [part for value in held for part in _parts(value, count, ignore)]
    return [part for part in parts if _rows(part) == count] or parts[:1]


def _rows(part: Any) -> int | None:
    shape = getattr(part, "shape", None)
    return len(part) if isinstance(part, (list, tuple)) else shape[0] if shape else None


def _are_parts(result: Any, count: int) -> bool:
    if _rows(result[0]) != count or np.isscalar(result[0]):
        return False
    tables = all(getattr(part, "ndim", 0) > 1 and len(part) == count for part in result)
    return len(result) != count or isinstance(result, tuple) or tables


def _flattened(value: Any, found: list[float], ignore: Collection[str]) -> Any:
    """The value without its numbers, which go to `found`."""
    if isinstance(value, str):
        return value
    if isinstance(value, (numbers.Real, np.bool_)) or value is None:
        found.append(float("nan") if value is None else float(value))
        return 0
    if isinstance(value, Mapping):
        ordered = _in_order(dict(sorted(value.items(), key=lambda item: str(item[0]))), ignore)
        # Only an answer that is null is missing.
        return {
            key: None if item is None and key.lower() not in LABEL_KEYS else _flattened(item, found, ignore)
            for key, item in ordered
        }
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    value = on_host(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        found += value.reshape(-1).tolist()
        return 0
    if isinstance(value, (list, tuple, np.ndarray)):
        items = [_flattened(item, found, ignore) for item in value]
        return items if any(item != 0 for item in items) else 0
    raise FaultError(
        f"The model returned {type(value).__name__}. Return a label, or numbers, for each sample."
    )


def _answer(value: Any) -> Any:
    """The part of a sample's output that says what it is, if it has one."""
    if isinstance(value, Mapping) and value:
        key, first = _in_order(value, ())[0]
        return _answer(first) if key.lower() in (*LABEL_KEYS, *SCORE_KEYS) or len(value) == 1 else value
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], (str, Mapping)):
        return _answer(value[0])
    return value


def _one_by_one(items: Any, several: bool, ignore: Collection[str]) -> Outputs:
    values: list[float] = []
    sizes, stated, rest = [], [], []
    for item in items:
        before, answer = len(values), _answer(item[0] if several else item)
        shape = _flattened(item, values, ignore)
        sizes.append(len(values) - before)
        stated.append(answer if isinstance(answer, str) else "")
        # A stated answer is compared apart, since it may change at a tie.
        text = json.dumps(shape)
        text = text.replace(json.dumps(answer), "0", 1) if isinstance(answer, str) else text
        rest.append(text if '"' in text else "")
    lead: list[float] = []
    _flattened(answer, lead, ignore)
    texts = isinstance(answer, str) or any(stated)
    return Outputs(
        len(sizes), np.array(values), sizes, len(lead), stated if texts else None, rest if any(rest) else None
    )


def _as_array(part: Any, count: int) -> Any:
    """A list of numbers, or of equal lists of them, is quicker to take as an array."""
    if isinstance(part, list) and len(part) == count and isinstance(part[0], (float, int, list, np.ndarray)):
        with contextlib.suppress(ValueError, TypeError):
            return np.array(part) if np.array(part[0]).dtype.kind in "biuf" and _even(part) else part
    return on_host(part)


def _even(rows: list[Any]) -> bool:
    return len({_rows(row) for row in rows}) == 1 and not any(isinstance(row, str) for row in rows)


def outputs_from(result: Any, count: int, ignore: Collection[str] = ()) -> Outputs:
    parts = [_as_array(part, count) for part in _parts(result, count, ignore)]
    if not parts or not all(isinstance(part, (list, tuple, np.ndarray)) for part in parts):
        if count == 1 and parts and np.isscalar(parts[0]):
            return outputs_from([parts[0]], 1)
        raise FaultError(
            f"The model returned {type(result).__name__}. Return a label, or numbers, for each sample."
        )
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for part in parts):
        tables = [as_rows(part, count).reshape(count, -1) for part in parts]
        table = np.array(tables[0]) if len(tables) == 1 else np.concatenate(tables, 1)
        return Outputs(count, table.reshape(-1), table.shape[1], tables[0].shape[1])
    if len(parts[0]) != count:
        raise FaultError(f"{count:,} samples gave {len(parts[0]):,} outputs. Return one for each.")
    several = len(parts) > 1
    if not several and all(isinstance(item, str) for item in parts[0]):
        return Outputs(count, np.zeros(0), 0, 0, list(map(str, parts[0])))
    return _one_by_one(zip(*parts) if several else parts[0], several, ignore)


def parts_on_host(result: Any, count: int) -> list[Any]:
    return [np.array(on_host(part)) for part in _parts(result, count, ())]


def first_part(result: Any) -> Any:
    if isinstance(result, Mapping) and result:
        return first_part(result["logits"] if "logits" in result else next(iter(result.values())))
    if isinstance(result, (tuple, list)) and result and not np.isscalar(result[0]):
        return first_part(result[0])
    return result


def first_array(result: Any, count: int) -> Any:
    """A copy of the numbers that a model gives first."""
    if isinstance(result, list) and len(result) == count and not _are_parts(result, count):
        outputs = outputs_from(result, count)
        even = outputs.lead and outputs.values.size % count == 0
        first = outputs.values.reshape(count, -1)[:, : outputs.lead] if even else None
    else:
        first = on_host(first_part(result))
    if (array := np.array(first)).dtype.kind not in "biuf":
        raise FaultError(f"The model returned {type(result).__name__}. Return a tensor or an array.")
    return array
