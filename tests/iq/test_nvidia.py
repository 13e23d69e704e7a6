"""The real pynvml, against a stand-in library that answers as a captured H200."""

from xml.etree import ElementTree

import pytest

from tests.iq.support import IMPATIENT, Environment, changed, readings, take, values, verdicts, write
from tests.support import nvml
from validation.agent.probes import nvidia
from validation.iq.drafting import draft_tests
from validation.iq.evaluation import evaluate

pytestmark = pytest.mark.needs("cc")

SMALLEST = """
id: IQ-001
kind: iq
title: Inference node
tests:
  - id: IQ-01
    fact: nvidia.driver
    expect: ">=535.104.05, <590"
  - id: IQ-02
    fact: gpu.*.vbios        # every GPU; with no GPU this cannot pass
    expect: 96.00.A5.00.1A
  - id: IQ-03
    fact: package.numpy
    expect: ">=1.26"
"""


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("venv"))
    environment.install("numpy", "2.0.0", {})
    return environment


@pytest.fixture
def inventory(target, tmp_path):
    def taken(changes=None, gpus=1, probes=None):
        return take(probes, hashing=False, python=target.python, env=nvml.build(tmp_path, gpus, changes))

    return taken


@pytest.fixture
def smallest(tmp_path):
    write(tmp_path, {"iq.yaml": SMALLEST})
    return lambda facts: list(verdicts(tmp_path / "iq.yaml", facts).values())


def assert_agrees_with_nvidia_smi(facts, xml):
    report, found = ElementTree.fromstring(xml), values(facts)
    assert found["nvidia.driver"] == report.findtext("driver_version")
    assert found["cuda.driver"] == report.findtext("cuda_version")
    assert found["gpu.count"] == int(report.findtext("attached_gpus"))
    for index, gpu in enumerate(report.iter("gpu")):
        for name, path in {
            "name": "product_name",
            "architecture": "product_architecture",
            "serial": "serial",
            "uuid": "uuid",
            "vbios": "vbios_version",
            "part_number": "board_part_number",
            "gsp_firmware": "gsp_firmware_version",
            "inforom.image": ".//img_version",
            "inforom.oem": ".//oem_object",
            "inforom.ecc": ".//ecc_object",
            "inforom.power": ".//pwr_object",
            "ecc.enabled": ".//current_ecc",
            "mig.enabled": ".//current_mig",
            "power.limit": "gpu_power_readings/current_power_limit",
            "power.default_limit": "gpu_power_readings/default_power_limit",
            "clock.max": "max_clocks/sm_clock",
            "clock.max_memory": "max_clocks/mem_clock",
            "pcie.max_generation": ".//max_link_gen",
            "remapped_rows.uncorrected": ".//remapped_row_unc",
            "remapped_rows.pending": ".//remapped_row_pending",
            "retired_pages.pending": ".//pending_retirement",
        }.items():
            theirs = gpu.findtext(path)
            expected = None if theirs == "N/A" else True
            assert (
                evaluate(f"gpu.{index}.{name}", "present" if theirs == "N/A" else theirs, facts).truth
                is expected
            ), name
        assert f"{found[f'gpu.{index}.memory'] >> 20} MiB" == gpu.findtext("fb_memory_usage/total")
        assert f"{found[f'gpu.{index}.pcie.max_width']}x" == gpu.findtext(".//max_link_width")
        assert found[f"gpu.{index}.pcie.address"] == gpu.get("id")[4:].lower()


def test_the_inventory_agrees_with_nvidia_smi(inventory, smallest):
    facts = inventory()
    assert_agrees_with_nvidia_smi(facts, nvml.SMI_XML.read_text())
    assert facts["gpu.0.inforom.power"].reason.startswith("Not supported")
    assert facts["gpu.0.serial"].identifying and facts["gpu.0.uuid"].identifying
    assert smallest(facts) == ["pass"] * 3
    library = verdicts("iq", facts)
    assert library["IQ-20"] == library["IQ-22"] == "pass"


def test_load_is_no_change_but_firmware_is(inventory):
    before = inventory(gpus=2)
    busy = {
        "nvmlDeviceGetTemperature(0)": 80,
        "nvmlDeviceGetCurrPcieLinkGeneration": 1,
        "nvmlDeviceGetTotalEccErrors(0,0)": 3,
        "nvmlDeviceGetPersistenceMode": 0,
    }
    after = inventory(busy | {(1, "nvmlDeviceGetVbiosVersion"): "96.00.CF.00.01"}, gpus=2)
    assert changed(before, after) == {"gpu.1.vbios"}
    drafted = draft_tests(after, [])["accelerator"]
    assert {"gpu.0.vbios", "gpu.1.vbios", "gpu.*.name"} <= {test["fact"] for test in drafted}
    assert all(evaluate(test["fact"], test["expect"], after).truth for test in drafted)
    assert [t["fact"] for t in drafted if not evaluate(t["fact"], t["expect"], before).truth] == [
        "gpu.1.vbios"
    ]


@pytest.mark.parametrize(
    ("fault", "cause", "status"),
    [
        (nvml.MISMATCH, "Driver/library mismatch", "fail"),
        (nvml.NO_PERMISSION, "Permission denied", "fail"),
        (nvml.HANG, "Timed out", "inconclusive"),
        (nvml.CRASH, "Crashed", "inconclusive"),
    ],
)
def test_a_driver_that_does_not_start_is_named_and_keeps_other_facts(
    inventory, smallest, fault, cause, status
):
    facts = inventory({"nvmlInit": fault}, probes=IMPATIENT)
    assert facts["nvidia.driver"].reason.startswith(cause) and facts["gpu.count"].reason.startswith(cause)
    assert smallest(facts) == ["inconclusive", "inconclusive", "pass"]
    assert verdicts("iq", facts)["IQ-20"] == status


def test_a_cpu_node_with_the_gpu_nodes_image_has_no_gpu(tmp_path, monkeypatch):
    def not_loaded(function):
        raise nvidia.NvmlError(9)

    monkeypatch.setattr(nvidia, "_caller", lambda: not_loaded)
    write(tmp_path, {k[1:]: v for k, v in nvml.CAPTURE["files"].items()})
    found = values(readings(nvidia.probe, tmp_path))
    assert (found["nvidia.status"], found["nvidia.gpu.count"]) == ("no driver", 0)
    assert (found["nvidia.kernel_module"], found["nvidia.kernel_module_type"]) == ("580.178.04", "open")
    write(
        tmp_path / "sys/bus/pci/devices/0000:00:06.0",
        {"class": "0x030200", "vendor": "0x10de", "device": "0x2335"},
    )
    found = values(readings(nvidia.probe, tmp_path))
    assert (found["nvidia.status"], found["nvidia.gpu.count"]) == ("driver not loaded", None)


def test_a_module_that_nvml_loads_after_a_boot_is_seen(tmp_path, monkeypatch):
    def call(function):
        write(tmp_path, {k[1:]: v for k, v in nvml.CAPTURE["files"].items()})
        return 0

    monkeypatch.setattr(nvidia, "_caller", lambda: call)
    assert values(readings(nvidia.probe, tmp_path))["nvidia.kernel_module"] == "580.178.04"


@pytest.mark.parametrize(("fault", "cause"), [(nvml.GPU_LOST, "GPU lost"), (nvml.error(999), "NVML error")])
def test_a_gpu_that_fell_off_the_bus_keeps_the_others(inventory, smallest, fault, cause):
    facts = inventory({"nvmlDeviceGetHandleByIndex(0)": fault}, gpus=2)
    assert facts["gpu.0.vbios"].reason.startswith(cause)
    assert (facts["gpu.count"].value, facts["gpu.1.vbios"].value) == (2, "96.00.A5.00.1A")
    assert smallest(facts) == ["pass", "inconclusive", "pass"]
    library = verdicts("iq", facts)
    assert (library["IQ-20"], library["IQ-22"]) == ("fail", "inconclusive")


def test_each_getter_fails_alone(inventory):
    facts = inventory(
        {
            "nvmlDeviceGetName": b"\xf8\x95\xa0",
            "nvmlDeviceGetSerial": nvml.HANG,
            "nvmlDeviceGetMemoryInfo": nvml.NO_PERMISSION,
            "nvmlDeviceGetGspFirmwareVersion": nvml.MISSING,
            "nvmlSystemGetCudaDriverVersion_v2": nvml.MISSING,
        },
        probes=IMPATIENT,
    )
    causes = [
        facts[f"gpu.0.{name}"].reason.split(":")[0] for name in ("name", "serial", "memory", "gsp_firmware")
    ]
    assert causes == ["Undecodable", "Timed out", "Permission denied", "Old driver"]
    assert (facts["gpu.0.pcie.max_width"].value, facts["cuda.driver"].value) == (16, "13.0")


def test_memory_faults_fail_and_a_card_without_ecc_has_none(inventory):
    facts = inventory(
        {
            (0, "nvmlDeviceGetTotalEccErrors(1,0)"): 2,
            (1, "nvmlDeviceGetRemappedRows"): [0, 1, 1, 0],
            (2, "nvmlDeviceGetTotalEccErrors"): nvml.NOT_SUPPORTED,
            (2, "nvmlDeviceGetRemappedRows"): nvml.NOT_SUPPORTED,
            (3, "nvmlDeviceGetTotalEccErrors"): nvml.NO_PERMISSION,
        },
        gpus=4,
    )
    faults = [facts[f"gpu.{index}.memory_faults"].value for index in range(4)]
    assert faults == [["uncorrected ECC errors"], ["row remapping pending"], [], None]
    assert verdicts("iq", facts)["IQ-22"] == "fail"


def test_mig_nvlink_and_topology(inventory):
    peer = nvml.CAPTURE["devices"][0]["nvmlDeviceGetPciInfo"]["value"]["$struct"] | {"device": 7}
    found = values(
        inventory(
            {
                (0, "nvmlDeviceGetMigMode"): [1, 1],
                (0, "nvmlDeviceGetMaxMigDeviceCount"): 2,
                (0, "nvmlDeviceGetMigDeviceHandleByIndex(0)"): nvml.NOT_FOUND,
                (0, "nvmlDeviceGetMigDeviceHandleByIndex(1)"): 10,
                (9, "nvmlDeviceGetName"): "NVIDIA H200 MIG 1g.18gb",
                (9, "nvmlDeviceGetUUID"): "MIG-00000000-0000-4000-8000-000000000009",
                (0, "nvmlDeviceGetNvLinkState(0)"): 0,
                (0, "nvmlDeviceGetNvLinkState(1)"): 1,
                (0, "nvmlDeviceGetNvLinkRemotePciInfo(1)"): peer,
            },
            gpus=2,
        )
    )
    assert (found["gpu.0.mig.devices"], found["gpu.1.mig.devices"]) == (["NVIDIA H200 MIG 1g.18gb"], [])
    assert (found["gpu.0.nvlink.active"], found["gpu.0.nvlink.peers"]) == (1, ["1: 0000:00:07.0"])
    assert found["gpu.0.topology"] == ["GPU 1: host bridge"]
