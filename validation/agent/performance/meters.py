"""Meters of a whole system: its BMC through Redfish or IPMI, or the log of a meter at the socket."""

from __future__ import annotations

import base64
import json
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...portable.errors import NotMeasuredError, QueryError
from ..context import Context
from ..http_client import Client, pick, secret
from .sensors import ALONE, Sensor
from .tables import read_timed

Data = dict[str, Any]
TIMEOUT_S = 10
# Where Redfish's EnvironmentMetrics, Power and Sensor resources hold the present draw.
WATTS = ("PowerWatts.Reading", "PowerControl.0.PowerConsumedWatts")


def _watts(value: Any) -> float:
    # A BMC without a power sensor often answers 0.
    if type(value) not in (int, float) or not 0 < value < 1e9:
        raise NotMeasuredError("the meter gives no reading in watts")
    return float(value)


def _redfish(context: Context, bmc: Data) -> Callable[[], float]:
    client = Client(context, bmc["url"], bmc["ca"], TIMEOUT_S)
    headers = {"Accept": "application/json"}
    refused: list[QueryError] = []
    if bmc["user"]:
        login = f"{bmc['user']}:{secret(context, bmc['password'])}"
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"

    def read() -> float:
        if refused:  # a BMC locks an account that keeps trying
            raise refused[0]
        try:
            with client.request("GET", None, headers) as response:
                answer = json.loads(response.read(1 << 20))
        except QueryError as cause:
            refused.extend([cause] if str(cause) in ("HTTP 401", "HTTP 403") else [])
            raise
        paths = ("Reading",) if pick(answer, "ReadingUnits") == "W" else WATTS
        return _watts(next(filter(None, (pick(answer, path) for path in paths)), None))

    return read


def _ipmi(context: Context, command: list[str]) -> Callable[[], float]:
    def read() -> float:
        try:
            done = subprocess.run(command, capture_output=True, env=context.environ, timeout=TIMEOUT_S)
        except FileNotFoundError:
            raise NotMeasuredError(f"the target has no {Path(command[0]).name}") from None
        if done.returncode:
            raise NotMeasuredError(f"the command ended with status {done.returncode}")
        if re.search(rb"state is:\s*deactivated|Power Measurement\s*:\s*Not", done.stdout):
            raise NotMeasuredError("the BMC's power measurement is switched off")
        match = re.search(rb"(?:Instantaneous power reading|Current Power)\s*:\s*(\d+) Watts", done.stdout)
        return _watts(match and int(match[1]))

    return read


def polled(context: Context, meter: Data) -> Sensor:
    if meter["redfish"]:
        return Sensor("system.power", "Redfish", _redfish(context, meter["redfish"]), ALONE, meter["covers"])
    return Sensor("system.power", "IPMI", _ipmi(context, meter["ipmi"]), ALONE, meter["covers"])


def logged(meter: Data, origin: float, seconds: float) -> Data:
    """The readings of a window that began at `origin`, by the calendar's clock."""
    log, described = meter["log"], {"source": "the meter's log", "covers": meter["covers"]}
    path, deadline = Path(log["file"]).expanduser(), time.monotonic() + log["wait_s"]
    try:
        while True:  # a logger may write late
            rows = read_timed(path, log["file"], [log["time"], log["watts"]], growing=True)
            if (rows and rows[-1][0] >= origin + seconds) or time.monotonic() >= deadline:
                break
            time.sleep(0.25)
    except NotMeasuredError as cause:
        return {**described, "missing": str(cause).rstrip(".")}
    within = [(at - origin, watts) for at, watts in rows if 0 <= at - origin <= seconds and watts > 0]
    if not within:
        return {
            **described,
            "missing": "the log has no reading within the window; check its clock and time zone",
        }
    return {**described, "t": [round(at, 3) for at, _ in within], "values": [watts for _, watts in within]}
