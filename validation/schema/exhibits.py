"""Tables and charts that a kind of test adds to a report, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]  # none: the first column names the rows
    rows: Sequence[Sequence[str]]  # already worded, with units and sensible digits
    note: str = ""  # what the figures cover, and what they do not


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float] | Sequence[str]  # text: categories
    y: Sequence[float]
    low: Sequence[float] = ()  # with `high`, an interval around each y
    high: Sequence[float] = ()
    style: Literal["line", "points", "bars", "steps"] = "line"


@dataclass(frozen=True)
class Chart:
    caption: str
    description: str  # alternative text: what a reader who cannot see it should learn
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_limits: Mapping[str, float] = field(default_factory=dict)  # labelled lines
    y_limits: Mapping[str, float] = field(default_factory=dict)
    log_x: bool = False
    log_y: bool = False


Exhibit = Table | Chart
