"""Draws a chart. Series differ by marker and line too, so that nothing depends on colour."""

import io
import textwrap
import warnings
from collections.abc import Callable
from itertools import cycle, pairwise
from typing import Any

from validation.ooxml.text import visible
from validation.schema.exhibits import Chart, Series

INCHES = (6.6, 3.0)
_COLOURS = ("#1F3A5F", "#C8641E", "#3C8C6E", "#8C5A9E", "#6E7882", "#B4323C")
_LOOKS = tuple(zip(_COLOURS, "osD^vx", cycle(("-", "--", "-.")), ("", "//", "..", "xx", "\\\\", "++")))
_STYLE: Any = {
    "font.size": 8,
    "text.parse_math": False,  # a $ in a user's text is a $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


def png(chart: Chart) -> bytes:
    return drawn_png(lambda axes: _draw(axes, chart), INCHES)


def drawn_png(draw: Callable[[Any], None], inches: tuple[float, float]) -> bytes:
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # missing glyphs and crowded labels still give a picture
        figure = Figure(figsize=inches, layout="constrained")
        draw(figure.subplots())
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=150, metadata={"Software": None})
    return buffer.getvalue()


def _draw(axes: Any, chart: Chart) -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    categories = list(dict.fromkeys(x for series in chart.series for x in series.x if isinstance(x, str)))
    width = 0.8 / max(len(chart.series), 1)
    drawn = []
    for number, (series, look) in enumerate(zip(chart.series, cycle(_LOOKS))):
        shift = (number + 0.5) * width - 0.4 if series.style in ("bars", "points") else 0
        x = [categories.index(x) + shift if isinstance(x, str) else x for x in series.x]
        drawn.append(_series(axes, series, x, look, width))
    if categories:
        step = 1 + len(categories) // 40
        labels = [textwrap.shorten(visible(name), 30, placeholder="…") for name in categories[::step]]
        slant = {"rotation": 40, "ha": "right"} if sum(map(len, labels)) > 70 else {}
        axes.set_xticks(range(0, len(categories), step), labels, **slant)
    names = [series.name for series in chart.series]
    dashes = cycle(((0, (1, 2)), (0, (6, 2)), (0, (6, 2, 1, 2))))
    for line, limits in ((axes.axvline, chart.x_limits), (axes.axhline, chart.y_limits)):
        drawn += [
            line(value, color="black", linewidth=1, linestyle=next(dashes)) for value in limits.values()
        ]
        names += limits
    for axis, scale, log in (
        (axes.xaxis, axes.set_xscale, chart.log_x),
        (axes.yaxis, axes.set_yscale, chart.log_y),
    ):
        if log:
            scale("log")
            low, high = axis.get_view_interval()
            plain = FuncFormatter(lambda value, _: f"{value:g}")
            axis.set_major_formatter(plain)
            axis.set_minor_formatter(plain if high < 10 * low else NullFormatter())
    axes.set(xlabel=visible(chart.x_label), ylabel=visible(chart.y_label))
    axes.grid(color="#E4E9EF")
    if len(drawn) > 1:
        labels = [textwrap.fill(visible(name), 28) for name in names]
        axes.legend(drawn, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _series(axes: Any, series: Series, x: list[float], look: tuple[str, ...], width: float) -> Any:
    colour, marker, dash, hatch = look
    if series.low and series.high:
        axes.vlines(x, series.low, series.high, color="black" if series.style == "bars" else colour, zorder=3)
    if series.style == "bars":
        gap = min((b - a for a, b in pairwise(x) if b > a), default=1)
        return axes.bar(x, series.y, width * gap, color=colour, hatch=hatch, edgecolor="white", alpha=0.85)
    return axes.plot(
        x,
        series.y,
        color=colour,
        marker=marker if series.style == "points" or (series.style == "line" and len(x) <= 40) else "",
        markersize=4,
        linestyle="" if series.style == "points" else dash,
        linewidth=1.2,
        drawstyle="steps-post" if series.style == "steps" else "default",
    )[0]
