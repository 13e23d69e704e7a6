"""Draws one figure by date. A verdict has the same marker and colour in every such chart."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import Any, Literal

from validation.documents.render.charts import drawn_png
from validation.ooxml.text import visible

Mark = Literal["Pass", "Fail", "Inconclusive", "No limit", "Does not count"]
_RED = "#B4232C"
_MARKERS: dict[Mark, dict[str, Any]] = {
    "Pass": {"marker": "o", "color": "#1B7A43"},
    "Fail": {"marker": "X", "color": _RED, "markersize": 8},
    "Inconclusive": {"marker": "^", "color": "#B87A00", "markersize": 7},
    "No limit": {"marker": "s", "color": "#1F3A5F"},
    "Does not count": {"marker": "o", "color": "#6E7882", "markerfacecolor": "none"},
}
INCHES = (5.4, 3.0)
NEAR = 4  # times the height of the data. A limit that lies further away would flatten it


@dataclass(frozen=True)
class PlottedRun:
    time: datetime
    value: float
    low: float
    high: float
    mark: Mark
    lower_limit: float | None = None
    upper_limit: float | None = None
    after_change: bool = False  # of the model or the stack


@dataclass(frozen=True)
class LimitSpan:
    side: Literal["Lower", "Upper"]
    value: float
    start: datetime
    end: datetime


@dataclass(frozen=True)
class TrendPlot:
    title: str
    unit: str
    runs: Sequence[PlottedRun]  # oldest first, and at least one

    @property
    def edges(self) -> list[datetime]:
        """Each run lies between two of these. What changed between runs is drawn midway, and at neither."""
        times = [run.time for run in self.runs]
        margin = (max(times) - min(times)) / 12 or timedelta(days=3)
        midway = [before + (after - before) / 2 for before, after in pairwise(times)]
        return [min(times) - margin, *midway, max(times) + margin]

    @property
    def limits(self) -> list[LimitSpan]:
        lower = self._spans("Lower", [run.lower_limit for run in self.runs])
        return lower + self._spans("Upper", [run.upper_limit for run in self.runs])

    def _spans(self, side: Literal["Lower", "Upper"], limits: list[float | None]) -> list[LimitSpan]:
        spans: list[LimitSpan] = []
        for limit, (start, end) in zip(limits, pairwise(self.edges), strict=True):
            if limit is None:
                continue
            if spans and (spans[-1].value, spans[-1].end) == (limit, start):
                start = spans.pop().start
            spans.append(LimitSpan(side, limit, start, end))
        return spans

    @property
    def scale(self) -> tuple[float, float]:
        """The data, and the limits that are near it."""
        bottom, top = min(run.low for run in self.runs), max(run.high for run in self.runs)
        height = max(top - bottom, 0.05 * max(abs(top), abs(bottom))) or 1
        reach = NEAR * height
        near = [span.value for span in self.limits if bottom - reach <= span.value <= top + reach]
        bottom, top = min([bottom, *near]), max([top, *near])
        margin = 0.15 * max(top - bottom, height)
        return bottom - margin, top + margin

    def limit_in_words(self, side: str) -> str:
        bottom, top = self.scale
        spans = [span for span in self.limits if span.side == side]
        values = ", then ".join(f"{span.value:,.10g}" for span in spans)
        outside = [span for span in spans if not bottom <= span.value <= top]
        words = f"{side} limit: {values} {self.unit}".rstrip()
        if len(outside) == len(spans):
            return f"{words} (off the scale)"
        return f"{words} (partly off the scale)" if outside else words


def png(plot: TrendPlot) -> bytes:
    return drawn_png(partial(_draw, plot), INCHES)


def _draw(plot: TrendPlot, axes: Any) -> None:
    from matplotlib import dates

    edges, (bottom, top) = plot.edges, plot.scale
    for mark, look in _MARKERS.items():
        if runs := [run for run in plot.runs if run.mark == mark]:
            times = [run.time for run in runs]
            axes.vlines(times, [run.low for run in runs], [run.high for run in runs], color=look["color"])
            axes.plot(times, [run.value for run in runs], linestyle="", label=mark, zorder=3, **look)
    _draw_limits(plot, axes)
    if changed := [edge for edge, run in zip(edges, plot.runs, strict=False) if run.after_change]:
        axes.vlines(changed, bottom, top, color="#6E7882", linestyle=":", label="New model or stack")

    locator = dates.AutoDateLocator(tz=UTC, minticks=3, maxticks=6)  # type: ignore[no-untyped-call]
    within_days = edges[-1] - edges[0] < timedelta(days=4)
    axes.xaxis.set_major_locator(locator)
    pattern = "%Y-%m-%d\n%H:%M:%S" if within_days else "%Y-%m-%d"
    axes.xaxis.set_major_formatter(dates.DateFormatter(pattern, tz=UTC))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.6g}" if abs(value) < 1e6 else f"{value:,.0f}")
    axes.set(xlim=(edges[0], edges[-1]), ylim=(bottom, top), xlabel="Date (UTC)", ylabel=visible(plot.unit))
    axes.set_title(textwrap.fill(visible(plot.title), 80), loc="left", fontsize=8)
    axes.grid(color="#E4E9EF")
    axes.figure.legend(loc="outside lower left", ncols=2, frameon=False)


def _draw_limits(plot: TrendPlot, axes: Any) -> None:
    """The side that fails is shaded, so that a limit which is off the scale still shows where it lies."""
    bottom, top = plot.scale
    labelled = set()
    for span in plot.limits:
        label = None if span.side in labelled else textwrap.fill(visible(plot.limit_in_words(span.side)), 45)
        labelled.add(span.side)
        times = [span.start, span.end]
        axes.plot(times, [span.value] * 2, color=_RED, linestyle="--", linewidth=1, label=label)
        far_edge = max(top, span.value) if span.side == "Upper" else min(bottom, span.value)
        axes.fill_between(times, span.value, far_edge, color=_RED, alpha=0.07, linewidth=0)
