"""A window's energy, from a counter or from power readings. Nothing is estimated."""

from dataclasses import dataclass

import numpy as np

from validation.pq.judging.windows import Data, UnmeasuredError, queries_of, readings, why_missing
from validation.stats.intervals import Interval

MIN_READINGS = 5
MAX_GAP = 0.25  # of the window, without a reading
DISAGREEMENT = 0.05  # between a GPU's counter and its power readings, beyond which both are reported
ROUNDING_S = 0.002


@dataclass(frozen=True)
class Energy:
    joules: Interval
    source: str
    covers: str
    remark: str = ""


def _counted(series: Data, seconds: float) -> Interval:
    times, joules = series["t"], series["values"][-1] - series["values"][0]
    if times[0] > ROUNDING_S or times[-1] < seconds - ROUNDING_S:
        raise UnmeasuredError("the counter could not be read at both ends of the window")
    if not joules > 0 or (np.diff(series["values"]) < 0).any():
        raise UnmeasuredError("the counter stood still or ran backwards")
    watts, read_s = joules / (times[-1] - times[0]), times[-1] - times[0]
    # Either reading may be one update old, and together they span a little more than the window.
    stale = series["step_s"]
    high = joules * read_s / (read_s - stale) if read_s > stale else np.inf
    return Interval(joules, max(0.0, joules - watts * (stale + read_s - seconds)), high)


def _integrated(series: Data, seconds: float) -> Interval:
    """Between two readings, the power is taken to lie between them."""
    times, watts = np.array(series["t"], float), np.array(series["values"], float)
    inside = (times >= 0) & (times <= seconds)
    if inside.sum() < MIN_READINGS:
        raise UnmeasuredError(f"the window holds {inside.sum()} power readings, and needs {MIN_READINGS}")
    gaps, watts = np.diff([0, *times[inside], seconds]), np.pad(watts[inside], 1, "edge")
    if gaps.max() > MAX_GAP * seconds:
        raise UnmeasuredError(f"there is no power reading for {gaps.max():.3g} s of the window")
    if not (watts > 0).all():
        raise UnmeasuredError("the sensor read no power")
    low, high = (float(gaps @ pick(watts[1:], watts[:-1])) for pick in (np.minimum, np.maximum))
    return Interval((low + high) / 2, low, high)


def _read(window: Data, name: str) -> Energy:
    series, seconds = window["telemetry"][name], queries_of(window).seconds
    joules = (_counted if name.endswith("energy") else _integrated)(series, seconds)
    return Energy(joules, series["source"], series["covers"])


def _of_gpu(window: Data) -> Energy:
    counted = _read(window, "gpu.energy")
    try:
        sampled, own = _read(window, "gpu.power").joules, counted.joules
    except (KeyError, UnmeasuredError):
        return counted
    if sampled.high >= own.low * (1 - DISAGREEMENT) and sampled.low <= own.high * (1 + DISAGREEMENT):
        return counted
    both = Interval(own.estimate, min(own.low, sampled.estimate), max(own.high, sampled.estimate))
    remark = f"power readings give {sampled.estimate / own.estimate:.0%} of that, so the interval spans both"
    return Energy(both, counted.source, counted.covers, remark)


def energy(window: Data, scope: str) -> Energy:
    counter, power = f"{scope}.energy", f"{scope}.power"
    if readings(window, counter):
        return _of_gpu(window) if scope == "gpu" else _read(window, counter)
    if not readings(window, power):
        raise UnmeasuredError(why_missing(window, counter, why_missing(window, power, "there is no meter")))
    reading = _read(window, power)
    if scope == "system":
        try:
            part = energy(window, "gpu").joules.low
        except UnmeasuredError:
            return reading
        if reading.joules.high < part:
            raise UnmeasuredError(
                "the meter shows less than the GPU alone used, so it misses part of the system"
            )
    return reading
