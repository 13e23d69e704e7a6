"""Whatever a source returns for a batch, as numbers and text for each sample. Free of torch."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import decimal
import enum
import json
import numbers
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from ...portable.errors import FaultError
from ...portable.output_errors import as_rows

LABEL_KEYS = ("prediction", "label", "class")
SCORE_KEYS = ("logits", "probabilities", "scores")


@dataclasses.dataclass
class Outputs:
    count: int
    values: Any  # every number, sample after sample
    sizes: Any  # how many each sample has: one number for all, or a list
    lead: int  # how many of a sample's numbers come first, as its scores or its prediction
    stated: list[str] | None = None  # each sample's answer, where that is text
    rest: list[str] | None = None  # its structure, and any other text in it
    names: Sequence[str] = ()  # of the first sample's numbers: each one's key, or its array's
    whole: Any = False  # which of a sample's numbers are integers by type; one answer if their count varies
    left_out: Sequence[str] = ()  # parts that have no row for each sample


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


def _parts(result: Any, count: int, ignore: Collection[str], name: str = "") -> list[tuple[str, Any]]:
    """A result's columns, or the outputs of a model that has several, each with its name or its place."""
    if isinstance(result, Mapping) or hasattr(result, "columns"):
        held = _in_order(result, ignore)
    elif isinstance(result, (tuple, list)) and result and _are_parts(result, count):
        held = [(str(at), value) for at, value in enumerate(result) if str(at) not in ignore]
    else:
        return [(name, result)]
    return [part for key, value in held for part in _parts(value, count, ignore, f"{name}.{key}".lstrip("."))]


def _by_sample(parts: list[tuple[str, Any]], count: int) -> list[tuple[str, Any]]:
    return [(name, part) for name, part in parts if _rows(part) == count] or parts[:1]


def _simple(value: Any) -> Any:
    """As text, a number, a list or a dict, if it is another of Python's usual kinds."""
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)):
        return str(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    return vars(value) if dataclasses.is_dataclass(value) and hasattr(value, "__dict__") else value


def _rows(part: Any) -> int | None:
    shape = getattr(part, "shape", None)
    return len(part) if isinstance(part, (list, tuple)) else shape[0] if shape else None


def _are_parts(result: Any, count: int) -> bool:
    if _rows(result[0]) != count or np.isscalar(result[0]):
        return False
    tables = all(getattr(part, "ndim", 0) > 1 and len(part) == count for part in result)
    return len(result) != count or isinstance(result, tuple) or tables


class _Numbers:
    """Takes the numbers out of samples' outputs."""

    def __init__(self, ignore: Collection[str]) -> None:
        self.ignore = ignore
        self.values: list[float] = []
        self.names: list[str] = []

    def _take(self, values: list[Any], name: str) -> int:
        self.values += values
        self.names += [name] * len(values)
        return 0

    def without(self, value: Any, name: str = "") -> Any:
        """The value without its numbers."""
        if type(value) is float or type(value) is int:
            return self._take([value], name)
        if isinstance(value := _simple(value), str):
            return value
        if isinstance(value, (numbers.Integral, np.bool_)):
            return self._take([int(value)], name)
        if isinstance(value, numbers.Real) or value is None:
            return self._take([float("nan") if value is None else float(value)], name)
        if isinstance(value, Mapping):
            ordered = _in_order(dict(sorted(value.items(), key=lambda item: str(item[0]))), self.ignore)
            # Only an answer that is null is missing.
            return {
                key: None if item is None and key.lower() not in LABEL_KEYS else self.without(item, key)
                for key, item in ordered
            }
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        value = on_host(value)
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            return self._take(value.reshape(-1).tolist(), name)
        if isinstance(value, (list, tuple, np.ndarray)):
            items = [self.without(item, name) for item in value]
            return items if any(item != 0 for item in items) else 0
        raise FaultError(
            f"The model returned {type(value).__name__}. Return a label, or numbers, for each sample."
        )


def _answer(value: Any) -> Any:
    """The part of a sample's output that says what it is, if it has one."""
    if isinstance(value := _simple(value), Mapping) and value:
        key, first = _in_order(value, ())[0]
        return _answer(first) if key.lower() in (*LABEL_KEYS, *SCORE_KEYS) or len(value) == 1 else value
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], (str, Mapping)):
        return _answer(value[0])
    return value


def _one_by_one(parts: list[tuple[str, Any]], ignore: Collection[str], heading: str) -> Outputs:
    taken, names = _Numbers(ignore), [name for name, _ in parts]
    sizes, stated, rest = [], [], []
    for item in zip(parts[0][1], *(_with_blanks(part) for _, part in parts[1:])):
        before, answer = len(taken.values), _answer(item[0])
        shape = [taken.without(part, name) for name, part in zip(names, item)]
        sizes.append(len(taken.values) - before)
        stated.append(answer if isinstance(answer, str) else "")
        # A stated answer is compared apart, since it may change at a tie.
        text = json.dumps(shape)
        text = text.replace(json.dumps(answer), "0", 1) if isinstance(answer, str) else text
        has_text = '"' in text
        rest.append(heading + text if has_text else heading)
    lead = _Numbers(ignore)
    lead.without(answer)
    integers = np.array([type(value) is not float for value in taken.values], bool)
    return Outputs(
        len(sizes),
        np.array(taken.values, float),
        sizes,
        len(lead.values),
        stated if isinstance(answer, str) or any(stated) else None,
        rest if any(rest) else None,
        taken.names[: sizes[0]],
        integers.reshape(len(sizes), -1).all(0) if sizes[0] and len(set(sizes)) == 1 else integers.all(),
    )


def _with_blanks(column: Any) -> Any:
    """Beside the answer, an empty cell in a column of text is no missing output."""
    if isinstance(column, np.ndarray) and column.dtype.kind != "O":
        return column
    texts = isinstance(column, np.ndarray) or any(isinstance(cell, str) for cell in column)
    blank = (cell is None or (texts and isinstance(cell, float) and cell != cell) for cell in column)
    return ["" if is_blank else cell for cell, is_blank in zip(column, blank)]


def _as_table(parts: list[tuple[str, Any]], count: int, heading: str) -> Outputs:
    tables = [as_rows(part, count).reshape(count, -1) for _, part in parts]
    table = np.array(tables[0]) if len(tables) == 1 else np.concatenate(tables, 1)
    widths, lead = [own.shape[1] for own in tables], tables[0].shape[1]
    if max(widths) == 1 and parts[0][0].lower() not in LABEL_KEYS and are_probabilities(table).all():
        lead = len(tables)  # a column for each class
    names = []
    if len(parts) > 1:
        names = [name for (name, _), width in zip(parts, widths) for _ in range(width)]
    whole = [own.dtype.kind != "f" for own in tables]
    rest = [heading] * count if heading else None
    return Outputs(
        count,
        table.reshape(-1),
        table.shape[1],
        lead,
        None,
        rest,
        names,
        np.repeat(whole, widths) if names else whole[0],
    )


def are_probabilities(table: Any) -> Any:
    with np.errstate(all="ignore"):
        return (table >= 0).all(1) & (np.abs(table.sum(1) - 1) < 0.02)


def _as_array(part: Any, count: int) -> Any:
    """A list of numbers, or of equal lists of them, is quicker to take as an array."""
    if isinstance(part, list) and len(part) == count and isinstance(part[0], (float, int, list, np.ndarray)):
        with contextlib.suppress(ValueError, TypeError):
            first = np.array(part[0])
            return np.array(part) if first.size and first.dtype.kind in "biuf" and _even(part) else part
    part = on_host(part)
    return list(part) if isinstance(part, np.ndarray) and not part.size and _rows(part) == count else part


def _even(rows: list[Any]) -> bool:
    return len({_rows(row) for row in rows}) == 1 and not any(isinstance(row, str) for row in rows)


def _is_text(part: Any) -> bool:
    return isinstance(part, str) or (bool(_rows(part)) and all(isinstance(item, str) for item in part))


def outputs_from(result: Any, count: int, ignore: Collection[str] = ()) -> Outputs:
    """Text that goes for the whole batch, such as the names of its classes, is part of each output."""
    every = _parts(result, count, ignore)
    parts = [(name, _as_array(part, count)) for name, part in _by_sample(every, count)]
    others = {name: part for name, part in every if name not in dict(parts) and part is not None}
    shared = {name: np.array(part).tolist() for name, part in others.items() if _is_text(part)}
    heading = json.dumps([[name for name, _ in parts], shared]) if len(parts) > 1 or shared else ""
    if not parts or not all(isinstance(part, (list, tuple, np.ndarray)) for _, part in parts):
        if count == 1 and parts and np.isscalar(parts[0][1]):
            return outputs_from([parts[0][1]], 1)
        raise FaultError(
            f"The model returned {type(result).__name__}. Return a label, or numbers, for each sample."
        )
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "biuf" for _, part in parts):
        outputs = _as_table(parts, count, heading)
    elif len(first := parts[0][1]) != count:
        raise FaultError(f"{count:,} samples gave {len(first):,} outputs. Return one for each.")
    elif not heading and all(type(item) in (str, np.str_) for item in first):
        outputs = Outputs(count, np.zeros(0), 0, 0, list(map(str, first)))
    else:
        outputs = _one_by_one(parts, ignore, heading)
    outputs.left_out = [name for name in others if name not in shared]
    return outputs


def parts_on_host(result: Any, count: int) -> list[Any]:
    return [np.array(on_host(part)) for _, part in _by_sample(_parts(result, count, ()), count)]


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
