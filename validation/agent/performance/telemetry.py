"""Reads sensors while a window runs, from threads that sleep nearly all the time."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...portable.errors import NotMeasuredError, QueryError
from ..context import Context
from . import drivers, gpus, meters, sensors
from .log import CallLog
from .sensors import ALONE, ENDS, OFTEN, SELDOM, Sensor

Data = dict[str, Any]
POWERCAP = "/sys/class/powercap"


class _Series:
    def __init__(self, sensor: Sensor) -> None:
        self.sensor, self.missing = sensor, "it was never read"
        self.readings: list[tuple[int, Any]] = []

    def read(self) -> None:
        before = drivers.clock()
        try:
            value = self.sensor.read()
        except Exception as cause:
            ours = isinstance(cause, (NotMeasuredError, QueryError)) or "NVML" in type(cause).__name__
            self.missing = str(cause) if ours else f"it cannot be read ({type(cause).__name__})"
        else:
            self.readings.append(((before + drivers.clock()) // 2, value))

    def stored(self, origin: int) -> Data:
        sensor, readings = self.sensor, self.readings[:]
        if not readings:
            return {"source": sensor.source, "missing": self.missing}
        return {
            "source": sensor.source,
            "covers": sensor.covers,
            "step_s": sensor.step_s,
            "t": [round((at - origin) / 1e9, 3) for at, _ in readings],
            "values": [round(value, 4) if isinstance(value, float) else value for _, value in readings],
        }


class Monitor:
    def __init__(self, available: list[Sensor], window_s: float, meter: Data | None = None) -> None:
        self.sensors, self.meter = available, meter
        self.period = min(0.25, max(0.02, window_s / 20))

    @classmethod
    def of(cls, context: Context, plan: Data, gpu: int | None = None) -> Monitor:
        # A client's processors say nothing about a service, unless the protocol puts the service here.
        local = gpu is not None or not plan.get("remote")
        available = sensors.processors(Path(plan["powercap"] or POWERCAP)) if local else []
        if gpu is not None or context.device != "cpu":
            available += gpus.sensors(context, gpu)
        if (meter := plan["meter"]) and not meter["log"]:
            available.append(meters.polled(context, meter))
        return cls(available, plan["window_s"], meter)

    def _poll(self, series: list[_Series], period: float, stop: threading.Event) -> None:
        begun, turn = time.monotonic(), 0
        # Ever more seldom in a long run, so that its record stays small. RAPL wraps in minutes.
        while not stop.wait(max(period, min(10.0, (time.monotonic() - begun) / 500)) if turn else period / 2):
            for one in series:
                if one.sensor.pace != SELDOM or turn % 4 == 0:
                    one.read()
            turn += 1

    def watch(self, drive: Callable[[], CallLog]) -> tuple[CallLog, Data]:
        series, stop = [_Series(sensor) for sensor in self.sensors], threading.Event()
        quick = [one for one in series if one.sensor.pace != ALONE]
        counters = [one for one in quick if one.sensor.pace == ENDS or one.sensor.step_s]
        for one in sorted(quick, key=counters.__contains__):
            one.read()
        polled = [one for one in quick if one.readings and one.sensor.pace in (OFTEN, SELDOM)]
        groups = [(polled, self.period)] if polled else []
        if self.meter:
            groups += [([one], self.meter["interval_s"]) for one in series if one.sensor.pace == ALONE]
        threads = [threading.Thread(target=self._poll, args=(*group, stop), daemon=True) for group in groups]
        for thread in threads:
            thread.start()
        try:
            log = drive()
        finally:
            stop.set()
        calendar, ended = time.time(), drivers.clock()
        if polled:
            threads[0].join()
        for one in [*counters, *(one for one in polled if one not in counters)]:
            one.read()
        for thread in threads:
            thread.join(meters.TIMEOUT_S)
        stored = {one.sensor.name: one.stored(log.origin) for one in series}
        if self.meter and self.meter["log"]:
            seconds = (ended - log.origin) / 1e9
            stored["system.power"] = meters.logged(self.meter, calendar - seconds, seconds)
        return log, stored
