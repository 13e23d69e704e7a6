"""A trace as the agent reports it, the part that a reference keeps, and how far two values are apart."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from validation.portable.fact_names import READ, unnamed
from validation.portable.trace_format import FORMAT, Gap, Role

Data = dict[str, Any]
SHORT = 4  # hexadecimal digits of a digest: enough to show a change, too few to guess a secret from


@dataclass(frozen=True)
class ValueFingerprint:
    """Of the values at one place, in one block of samples."""

    count: int
    gap: int
    layout: str  # a digest of their shapes and text
    bits: str  # a digest of their numbers
    is_whole: bool
    sums: list[float] = field(default_factory=list)  # of the numbers, under four sets of random weights
    cells: list[str] = field(default_factory=list)  # in place of `sums`: digests of `size`, rounded two ways
    # A reference keeps none of these.
    is_few: bool = False
    norm: float = 0
    size: float = 0
    rounding: float = 0  # the tolerance of a 16-bit format, if they are in one

    @property
    def is_complete(self) -> bool:
        return self.gap == Gap.NONE

    def holds_same_as(self, other: "ValueFingerprint") -> bool:
        return (self.count, self.layout, self.bits) == (other.count, other.layout, other.bits)

    def _cells(self, tolerance: float) -> list[str]:
        """Sizes within a quarter of the tolerance share one of the two, and those a half apart neither."""
        place = math.log(self.size) / (max(tolerance, self.rounding) / 2) if self.size else 0
        cells = (math.floor(place + offset) for offset in (0, 0.5))
        return [hashlib.sha256(str(cell).encode()).hexdigest()[:SHORT] for cell in cells]

    def stored(self, tolerance: float) -> Data:
        kept = {
            "count": self.count,
            "gap": self.gap,
            "layout": self.layout[:SHORT],
            "is_whole": self.is_whole,
        }
        if self.is_few:
            return kept | {"bits": self.bits[:SHORT], "cells": self._cells(tolerance)}
        digits = 12 if tolerance < 1e-6 else 8
        return kept | {"bits": self.bits[: 2 * SHORT], "sums": [float(f"{s:.{digits}g}") for s in self.sums]}

    def difference_from(self, before: "ValueFingerprint", tolerance: float) -> float:
        """Relative to its size. Infinite where rounding cannot be why, or where only digests are known."""
        if self.count != before.count or not self.layout.startswith(before.layout):
            return math.inf
        if self.bits.startswith(before.bits):
            return 0
        if (self.is_whole and before.is_whole) or not self.norm:
            return math.inf
        if not before.sums:
            is_near = any(a == b for a, b in zip(self._cells(tolerance), before.cells, strict=True))
            return tolerance / 100 if is_near else math.inf
        return math.dist(self.sums, before.sums) / math.sqrt(len(self.sums)) / self.norm


Block = dict[str, ValueFingerprint]  # by place, in the order in which they got their first value


@dataclass(frozen=True)
class Place:
    """An expression, a layer or a node, within one chain of calls. The lists hold the keys of others."""

    site: str
    role: Role
    file: str
    line: int
    name: str
    function: str  # that it calls
    module: str  # of that function, or else of its value's type
    is_traced: bool  # a call whose inside is traced too
    is_dropped: bool  # a call whose result is not used
    operands: list[str]
    results: list[str]  # of the functions, layers and nodes that ran within it
    side_inputs: list[str]
    steered_by: list[str]
    reads: str  # a variable
    remark: str


@dataclass(frozen=True)
class Setting:
    """What a workload ran with."""

    python: str
    versions: dict[str, str]  # of every installed package
    providers: dict[str, list[str]]  # the packages of each top-level module that it imported
    files: dict[str, str]  # short digests of the model's frozen files
    time_zone: str
    locale: str
    device: str
    reads: dict[str, str] = field(default_factory=dict)  # short digests of other files, by digests of names

    @property
    def loaded(self) -> set[str]:
        return {name for names in self.providers.values() for name in names}


def short_reads(states: Mapping[str, Any]) -> dict[str, str]:
    """A reference may be in Git, where a path may need a pseudonym."""
    return {unnamed(fact): unnamed(str(own))[:SHORT] for fact, own in states.items() if fact.startswith(READ)}


def _blocks(data: Data) -> list[Block]:
    return [{key: ValueFingerprint(**own) for key, own in block.items()} for block in data["fingerprints"]]


@dataclass(frozen=True)
class WorkloadTrace:
    blocks: list[list[int]]  # of rows: the first, and the one after the last
    fingerprints: list[Block]  # those of loading, and then those of each block
    setting: Setting
    sites: list[str]
    places: dict[str, Place]
    assigned_from: dict[str, list[str]]  # by variable
    assigned_if: dict[str, list[str]]

    @classmethod
    def of(cls, data: Data, reads: Mapping[str, Any]) -> "WorkloadTrace":
        return cls(
            data["blocks"],
            _blocks(data),
            replace(Setting(**data["setting"]), reads=short_reads(reads)),
            data["sites"],
            {key: Place(**own | {"role": Role(own["role"])}) for key, own in data["places"].items()},
            data["assigned_from"],
            data["assigned_if"],
        )

    def stored(self, batch_size: int, tolerance: float) -> Data:
        """It holds no source code and no value."""
        return {
            "format": FORMAT,
            "batch_size": batch_size,
            "tolerance": tolerance,
            "blocks": self.blocks,
            "fingerprints": [
                {key: own.stored(tolerance) for key, own in block.items()} for block in self.fingerprints
            ],
            "setting": vars(self.setting),
            "sites": self.sites,
        }


@dataclass(frozen=True)
class StoredTrace:
    batch_size: int
    tolerance: float
    blocks: list[list[int]]
    fingerprints: list[Block]
    setting: Setting
    sites: frozenset[str]

    @classmethod
    def of(cls, data: Data) -> "StoredTrace":
        setting, sites = Setting(**data["setting"]), frozenset(data["sites"])
        return cls(data["batch_size"], data["tolerance"], data["blocks"], _blocks(data), setting, sites)
