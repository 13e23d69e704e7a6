"""Sensors and meters, each against a stand-in at the vendor's boundary."""

import base64
import datetime
import ipaddress
import json
import os
import ssl
import subprocess
import sys
import threading
import time
import types
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.oq_models.support import assert_pass, assert_result
from tests.pq.support import BRIEF, run, serving, write_lines
from validation.agent.context import Context
from validation.agent.performance import gpus, meters, sensors
from validation.portable.errors import NotMeasuredError
from validation.pq.judging.energy import energy
from validation.pq.judging.windows import queries_of

PASSWORD = "bmc-7d02a9"
REFUSED = []
RESOURCES = {
    "/EnvironmentMetrics": {"PowerWatts": {"Reading": 900.0}},
    "/Power": {"PowerControl": [{"PowerConsumedWatts": 900, "PowerCapacityWatts": 3000}]},
    "/Sensor": {"Reading": 900, "ReadingUnits": "W"},
    "/Fan": {"Reading": 900, "ReadingUnits": "RPM"},
    "/Unpowered": {"PowerControl": [{"PowerConsumedWatts": 0, "PowerCapacityWatts": 3000}]},
}
DCMI = """\
    Instantaneous power reading:                   900 Watts
    Average power reading over sample period:      410 Watts
    Power reading state is:                   {}
"""
AMDSMI = """
import time, types
AmdSmiClkType = types.SimpleNamespace(GFX=0)
AmdSmiMemoryType = types.SimpleNamespace(VRAM=0)
amdsmi_init = lambda: None
amdsmi_get_processor_handles = lambda: [0, 1, 2]
amdsmi_get_energy_count = lambda h: {
    "energy_accumulator": int(time.monotonic() * 550e6 / 15.3), "counter_resolution": 15.3, "timestamp": 0}
amdsmi_get_power_info = lambda h: {"current_socket_power": "N/A", "average_socket_power": 550}
amdsmi_get_clock_info = lambda h, kind: {"clk": 2100}
amdsmi_get_gpu_metrics_info = lambda h: {"throttle_status": "N/A"}
def amdsmi_get_violation_status(h):
    if h != 1:
        raise LookupError("AMDSMI_STATUS_NOT_SUPPORTED")
    found = {f"{how}_{key}": 0 for how in ("acc", "active") for key in ("ppt_pwr", "socket_thrm", "vr_thrm")}
    found |= {"acc_prochot_thrm": "N/A", "active_prochot_thrm": "N/A", "acc_counter": time.monotonic_ns()}
    # The memory is too hot only between readings.
    return found | {"active_ppt_pwr": True, "acc_hbm_thrm": time.monotonic_ns(), "active_hbm_thrm": False}
amdsmi_get_gpu_process_list = lambda h: []
amdsmi_get_gpu_memory_usage = lambda h, kind: 1 << 30
"""


class Server(BaseHTTPRequestHandler):
    """A BMC, and a service that echoes."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *_):
        pass

    def send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        known = (
            self.headers["Authorization"]
            == "Basic " + base64.b64encode(f"monitor:{PASSWORD}".encode()).decode()
        )
        REFUSED.extend([self.path] * (not known))
        self.send(200 if known else 401, json.dumps(RESOURCES[self.path]).encode())

    def do_POST(self):
        time.sleep(0.01)
        self.send(200, self.rfile.read(int(self.headers["Content-Length"])))


def self_signed(folder):
    key, name, now = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=bmc"),
        datetime.datetime.now(),
    )
    day = datetime.timedelta(2)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    (folder / "bmc.pem").write_bytes(
        builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(pem)
    )
    (folder / "bmc.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "bmc.pem", folder / "bmc.key")
    return context


@contextmanager
def logging_to(path):
    """A meter whose own clock ticks evenly, however late its lines are written."""
    stop, first = threading.Event(), time.time()

    def log():
        with path.open("w", buffering=1) as file:
            file.write("Meter 7\nTimestamp;Power (W)\n")
            written = 0
            while not stop.wait(0.1):
                while (at := first + written * 0.04) < time.time():
                    file.write(f"{datetime.datetime.fromtimestamp(at, datetime.UTC).isoformat()};900,0\n")
                    written += 1

    thread = threading.Thread(target=log)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sensors")
    source = Path(__file__).with_name("card.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", folder / "libnvidia-ml.so.1"], check=True)
    (folder / "amdsmi.py").write_text(AMDSMI)
    write_lines(folder / "echo.jsonl", [(1, 1)])
    with (
        serving(Server) as url,
        serving(Server, self_signed(folder)) as bmc,
        logging_to(folder / "meter.csv"),
    ):

        def test(scope, window_s=0.05, gpu=None, **meter):
            limits = {"energy_j_per_sample": {scope: {"at_most": 1e6}}}
            own = {"gpu": gpu} if gpu is not None else {"meter": meter | {"interval_s": 0.02}}
            load = {"scenario": "single-stream", "window_s": window_s, "limits": limits}
            return (
                {"type": "endpoint", "endpoint": {"url": url}, "requests": "echo.jsonl"} | BRIEF | load | own
            )

        def redfish(path, window_s=0.05, **changes):
            login = {"url": bmc + path, "user": "monitor", "password": {"env": "BMC"}, "ca": "bmc.pem"}
            return test("system", window_s, redfish=login | changes)

        log = {"file": str(folder / "meter.csv"), "time": "timestamp", "watts": "Power (W)"}
        tests = {
            "nvml": test("gpu", 1, gpu=0),
            "no-counter": test("gpu", 1, gpu=1),
            "amd": test("gpu", 1, gpu=2),
            "no-card": test("gpu", gpu=3),
            **{path[1:]: redfish(path, 0.3) for path in RESOURCES},
            "refused": redfish("/Power", 0.3, user="guest"),
            "untrusted": redfish("/Power", ca=None),
            "ipmi": test("system", 0.3, ipmi=["printf", DCMI.format("activated")]),
            "ipmi-off": test("system", ipmi=["printf", DCMI.format("deactivated")]),
            "ipmi-absent": test("system", ipmi="no-such-ipmitool"),
            "log": test("system", 0.5, log=log),
            "no-log": test("system", log=log | {"file": str(folder / "absent.csv")}),
        }
        return run(
            folder, tests, env={"LD_LIBRARY_PATH": str(folder), "PYTHONPATH": str(folder), "BMC": PASSWORD}
        )


needs_cc = pytest.mark.needs("cc")


@needs_cc
@pytest.mark.parametrize(
    ("test", "scope", "watts", "source"),
    [
        ("nvml", "gpu", 700, "NVML's energy counter"),
        ("amd", "gpu", 550, "AMD SMI's energy counter"),
        ("log", "system", 900, "the meter's log"),
    ],
)
def test_the_energy_is_the_known_power_over_the_window(results, test, scope, watts, source):
    assert_result(results[f"{test}/energy-{scope}"], "pass", f"from {source}")
    window = results.data(test)["windows"][0]
    found, known = energy(window, scope).joules, watts * queries_of(window).seconds
    assert found.low * 0.99 <= known <= found.high * 1.01


@needs_cc
@pytest.mark.parametrize("test", ["EnvironmentMetrics", "Power", "Sensor", "ipmi"])
def test_a_bmc_is_polled_for_its_present_draw(results, test):
    assert set(results.data(test)["windows"][0]["telemetry"]["system.power"]["values"]) == {900}


@needs_cc
def test_a_cards_state_is_reported(results):
    assert_pass(results["nvml/agreement"])
    said = results.text("nvml")
    assert all(
        words in said for words in ("1,290 MHz", "63 °C", "power cap", "3,070 MiB", "on the GPU | 2 |")
    )
    assert "2,100 MHz" in results.text("amd") and "GPU throttle" not in results.text("amd")
    telemetry = results.data("no-counter")["windows"][0]["telemetry"]
    assert telemetry["gpu.energy"]["missing"] == "Not Supported"
    assert set(telemetry["gpu.power"]["values"]) == {700}


@needs_cc
@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("no-card", "NVML: Invalid Argument"),
        ("Fan", "no reading in watts"),
        ("Unpowered", "no reading in watts"),
        ("refused", "HTTP 401"),
        ("untrusted", "not trusted"),
        ("ipmi-off", "switched off"),
        ("ipmi-absent", "has no no-such-ipmitool"),
        ("no-log", "Cannot read"),
    ],
)
def test_no_reading_means_not_measured(results, test, words):
    assert_result(results.of(test)[1], "inconclusive", "Not measured", words)
    assert PASSWORD not in results.observed.model_dump_json() + results.specification.model_dump_json()


@needs_cc
def test_a_refused_password_is_tried_once(results):
    assert REFUSED == ["/Power"]


def test_a_log_from_another_hour_is_not_used(tmp_path):
    (tmp_path / "log.csv").write_text("time,watts\n1000,900\n1001,\n1001.5,N/A\n1002,905\n1003,9")
    meter = {
        "covers": "",
        "log": {"file": str(tmp_path / "log.csv"), "time": "time", "watts": "watts", "wait_s": 0},
    }
    assert meters.logged(meter, 999.5, 60)["values"] == [900, 905]
    assert "time zone" in meters.logged(meter, 4599.5, 60)["missing"]


def zones(root, counts):
    for zone, (name, microjoules) in counts.items():
        (root / zone).mkdir(exist_ok=True)
        for file, value in {"name": name, "energy_uj": microjoules, "max_energy_range_uj": 10**9}.items():
            (root / zone / file).write_text(f"{value}\n")


def test_rapl_adds_packages_and_memory_across_wraps_and_counts_nothing_twice(tmp_path):
    def after(joules):
        def counter(start, share=1):
            return (start + joules * share) * 10**6 % 10**9

        return {
            "intel-rapl:0": ("package-0-die-0", counter(900)),
            "intel-rapl:0:0": ("core", counter(5)),
            "intel-rapl:0:1": ("dram", counter(50)),
            "intel-rapl:1": ("package-0-die-1", counter(900) + 40),  # the same counter again
            "intel-rapl:2": ("package-1-die-0", counter(900)),
            "intel-rapl:3": ("package-1-die-1", counter(300)),
            "intel-rapl:4": ("psys", counter(1, 3)),
            "intel-rapl-mmio:0": ("package-0", counter(900)),
        }

    zones(tmp_path, after(0))
    sensor = sensors.rapl(tmp_path)
    for joules in (0, 600, 1200, 1800):
        zones(tmp_path, after(joules))
        assert sensor.read() == 4 * joules
    assert sensor.covers == "the CPU packages and their memory"


def test_rapl_that_cannot_be_read_gives_no_figure(tmp_path):
    with pytest.raises(NotMeasuredError, match="no RAPL counter"):
        sensors.rapl(tmp_path).read()
    zones(tmp_path, {"intel-rapl:0": ("package-0", "")})
    with pytest.raises(NotMeasuredError, match="cannot be read"):
        sensors.rapl(tmp_path).read()


def test_a_processors_clock_temperature_and_throttling_are_read(tmp_path):
    files = {"class/hwmon/hwmon0/name": "nvme", "class/hwmon/hwmon0/temp1_input": 99_000}
    files |= {"class/hwmon/hwmon1/name": "coretemp", "class/hwmon/hwmon1/temp1_input": 71_500}
    for core in os.sched_getaffinity(0):
        files[f"devices/system/cpu/cpu{core}/cpufreq/scaling_cur_freq"] = 2_400_000
    events = f"devices/system/cpu/cpu{min(os.sched_getaffinity(0))}/thermal_throttle/package_throttle_count"
    for name, value in (files | {events: 5}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{value}\n")
    read = {sensor.name: sensor.read for sensor in sensors.processors(tmp_path, tmp_path)}
    assert (read["cpu.clock"](), read["cpu.temperature"](), read["cpu.throttle"]()) == (2400, 71.5, [])
    (tmp_path / events).write_text("6")
    assert (read["cpu.throttle"](), read["cpu.throttle"]()) == (["thermal"], [])


@pytest.mark.parametrize(
    ("listed", "others", "memory"),
    [([(os.getpid(), 5), (1, 7)], 1, 5), ([(4_000_000, 5)], 0, 5), ([(4_000_000, 5), (4_000_001, 7)], 1, 99)],
)
def test_this_process_is_not_another_even_under_a_containers_id(listed, others, memory):
    assert [sensor.read() for sensor in gpus._tenants("", lambda: listed, lambda: 99, True)] == [
        others,
        memory,
    ]


def test_an_mi300s_throttling_is_read_from_its_violations(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "amdsmi", smi := types.ModuleType("amdsmi"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    exec(AMDSMI, vars(smi))
    [throttle] = (own for own in gpus._amd(Context(tmp_path, {}), None, 1) if own.name == "gpu.throttle")
    assert throttle.read() == ["power cap", "thermal (memory)"]
