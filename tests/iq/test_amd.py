"""AMD, against a double with the shapes of amdsmi's Python interface and a tree like amdgpu's sysfs."""

import sys

import pytest

from tests.iq.support import readings, take, values, verdicts, write
from tests.iq.test_stack import double
from validation.agent.probes import amd

AMDSMI = """
from enum import IntEnum
AmdSmiMemoryType = IntEnum("AmdSmiMemoryType", "VRAM VIS_VRAM GTT", start=0)
AmdSmiClkType = IntEnum("AmdSmiClkType", {"GFX": 0, "MEM": 4})
AmdSmiFwBlock = IntEnum("AmdSmiFwBlock", "AMDSMI_FW_ID_SMU")
AmdSmiIoLinkType = IntEnum("AmdSmiIoLinkType", "UNDEFINED PCIEXPRESS XGMI", start=0)

class AmdSmiLibraryException(Exception):
    def get_error_code(self):
        return self.args[0]

def refusing(code):
    def call(*arguments):
        raise AmdSmiLibraryException(code)
    return call

amdsmi_init = lambda: None
amdsmi_get_processor_handles = lambda: [0, 1]
amdsmi_get_lib_version = lambda: {"year": 24, "major": 6, "minor": 3, "release": 0, "build": "24.6.3.0"}
amdsmi_get_gpu_device_bdf = lambda h: f"0000:0{h + 1}:00.0"
amdsmi_get_gpu_driver_info = lambda h: {"driver_name": "amdgpu", "driver_version": "6.8.5", "driver_date": ""}
amdsmi_get_gpu_asic_info = lambda h: {
    "market_name": "AMD Instinct MI300X", "asic_serial": f"0x00000000000000A{h}",
    "target_graphics_version": "gfx942"}
amdsmi_get_gpu_board_info = lambda h: {"model_number": "102-G30211-00", "product_serial": "N/A"}
amdsmi_get_gpu_vbios_info = lambda h: {"part_number": "113-M3000100-102", "version": "022.040.003.043.000001"}
amdsmi_get_gpu_memory_total = lambda h, kind: [192 << 30][kind]
amdsmi_get_fw_info = lambda h: {"fw_list": [{"fw_name": AmdSmiFwBlock(1), "fw_version": "00.85.112.142"}]}
amdsmi_get_gpu_ecc_enabled = lambda h: 0x1ff
amdsmi_get_gpu_total_ecc_count = lambda h: {
    "correctable_count": 5, "uncorrectable_count": 0, "deferred_count": 0}
amdsmi_get_gpu_bad_page_info = lambda h: [{"value": 0, "page_address": 1, "page_size": 4096, "status": h}]
amdsmi_get_power_cap_info = lambda h: {"power_cap": 700000000, "default_power_cap": 750000000}
amdsmi_get_clock_info = lambda h, kind: {"clk": 132, "max_clk": {0: 2100, 4: 1300}[kind]}
amdsmi_get_gpu_compute_partition = lambda h: "SPX"
amdsmi_get_gpu_memory_partition = refusing(10)
amdsmi_get_pcie_info = refusing(2)
amdsmi_topo_get_link_type = lambda a, b: {"hops": 1, "type": 2}
"""
CARD = {
    "vendor": "0x1002\n",
    "device": "0x740f\n",
    "config": b"\x02\x10",
    "product_name": "Instinct MI210\n",
    "unique_id": "a1\n",
    "serial_number": "0001\n",
    "vbios_version": "113-D67301-064\n",
    "mem_info_vram_total": "68702699520\n",
    "fw_version/smc_fw_version": "0x00443b00\n",
    "ras/features": "feature mask: 0x1fff\n",
    "ras/umc_err_count": "ue: 1\nce: 2\n",
    "ras/gfx_err_count": "ue: 0\nce: 3\n",
    "ras/gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : F\n",
    "hwmon/hwmon3/power1_cap": "300000000\n",
    "hwmon/hwmon3/temp1_input": "41000\n",
    "pp_dpm_sclk": "0: 500Mhz\n1: 800Mhz *\n2: 1700Mhz\n",
    "max_link_speed": "16.0 GT/s PCIe\n",
    "max_link_width": "16\n",
    "numa_node": "1\n",
}


@pytest.fixture
def root(tmp_path):
    device = tmp_path / "sys/bus/pci/devices/0000:01:00.0"
    write(device, CARD)
    node = "location_id 256\ndomain 0\ngfx_target_version 90010\n"
    write(
        tmp_path,
        {"sys/class/kfd/kfd/topology/nodes/2/properties": node, "sys/module/amdgpu/version": "6.7.0\n"},
    )
    (tmp_path / "sys/bus/pci/drivers/amdgpu").mkdir(parents=True)
    (tmp_path / "sys/bus/pci/drivers/amdgpu" / device.name).symlink_to(device)
    yield tmp_path
    sys.modules.pop("amdsmi", None)


def test_amdsmi_gives_the_gpus_and_torchs_device_is_matched(environment):
    double(environment, hip="6.2", built="gfx942", uuids=[b"00000000000000a1".hex()])
    write(environment.site, {"amdsmi.py": AMDSMI})
    facts = take(hashing=False, python=environment.python)
    found = values(facts)
    first = found["gpu.count"] - 2  # NVIDIA's cards, if this machine has any, come first
    card = {name.split(".", 2)[2]: fact for name, fact in facts.items() if name.startswith(f"gpu.{first}.")}
    assert (found["amd.driver"], found["amd.smi"], found["torch.device.0.gpu"]) == (
        "6.8.5",
        "24.6.3.0",
        first + 1,
    )
    assert (
        values(card).items()
        >= {
            "vendor": "AMD",
            "name": "AMD Instinct MI300X",
            "vbios": "113-M3000100-102",
            "memory": 192 << 30,
            "power.limit": 700,
            "clock.max_memory": 1300,
            "ecc.enabled": True,
            "firmware": ["SMU 00.85.112.142"],
            "topology": ["0000:02:00.0: XGMI, 1 hops"],
            "memory_faults": [],
        }.items()
    )
    causes = [
        card[name].reason.split(":")[0]
        for name in ("serial", "partition.memory", "pcie.width", "temperature")
    ]
    assert causes == ["Not supported", "Permission denied", "Not supported", "Old driver"]
    assert found[f"gpu.{first + 1}.memory_faults"] == ["page retirement pending"]
    assert verdicts("iq", facts)["IQ-22"] == "fail"


def test_sysfs_serves_without_amdsmi(root):
    seen = readings(amd.probe, {}, root)
    found = {name.removeprefix("amd.gpu.0."): value for name, value in values(seen).items()}
    assert (
        found.items()
        >= {
            "amd.status": "ok",
            "amd.driver": "6.7.0",
            "amd.gpu.count": 1,
            "name": "Instinct MI210",
            "uuid": "GPU-00000000000000a1",
            "architecture": "gfx90a",
            "ecc.corrected": 5,
            "ecc.uncorrected": 1,
            "retired_pages.failed": True,
            "retired_pages.pending": False,
            "power.limit": 300,
            "clock.max": 1700,
            "temperature": 41,
            "pcie.max_generation": 4,
            "numa_node": 1,
        }.items()
    )
    assert seen["amd.gpu.0.partition.memory"]["reason"].startswith("Not supported")
    write(root, {"sys/bus/pci/devices/0000:01:00.0/config": b"\xff\xff"})
    assert values(readings(amd.probe, {}, root))["amd.status"] == "GPU lost"


def test_sysfs_fills_what_amdsmi_lacks(root):
    write(root, {"opt/rocm/share/amd_smi/amdsmi/__init__.py": AMDSMI})
    seen = readings(amd.probe, {}, root)
    assert seen["amd.gpu.0.serial"] == {"value": "0001", "source": "sysfs"}
    assert seen["amd.gpu.0.name"] == {"value": "AMD Instinct MI300X", "source": "AMD SMI"}


def test_a_mixed_rocm_is_named_and_keeps_the_cards(root):
    broken = "raise AttributeError('/opt/rocm/lib/libamd_smi.so: undefined symbol: amdsmi_reset_gpu')"
    write(root, {"opt/rocm/share/amd_smi/amdsmi/__init__.py": broken})
    seen = readings(amd.probe, {}, root)
    assert seen["amd.smi"]["reason"].startswith("Library mismatch")
    assert (values(seen)["amd.status"], values(seen)["amd.gpu.0.vbios"]) == (
        "library mismatch",
        "113-D67301-064",
    )


ASIC = "amdsmi_get_gpu_asic_info = lambda h: {{'asic_serial': '0x161', 'target_graphics_version': '{}'}}"


@pytest.mark.parametrize(
    ("answer", "fact", "value"),
    [
        ("amdsmi_get_power_cap_info = lambda h: {'power_cap': 560}", "1.power.limit", 560),
        ("amdsmi_get_power_cap_info = lambda h: {'power_cap': 0}", "1.power.limit", None),
        ("amdsmi_get_gpu_bad_page_info = lambda h: 'No bad pages found.'", "1.retired_pages.count", 0),
        ("amdsmi_get_gpu_ecc_enabled = lambda h: 0", "1.ecc.uncorrected", None),
        (ASIC.format("gfx9010"), "1.architecture", "gfx90a"),
        (ASIC.format(f"gfx{2**64 - 1}"), "1.architecture", None),
        (ASIC.format("gfx942"), "0.uuid", "GPU-00000000000000a1"),  # 161 in decimal
    ],
)
def test_what_other_releases_of_amdsmi_answer(root, monkeypatch, answer, fact, value):
    monkeypatch.syspath_prepend(root / "opt/rocm/share/amd_smi")
    write(root, {"opt/rocm/share/amd_smi/amdsmi/__init__.py": AMDSMI + answer})
    assert values(readings(amd.probe, {}, root))[f"amd.gpu.{fact}"] == value


def test_a_deferred_error_is_a_memory_fault(environment):
    write(
        environment.site, {"amdsmi.py": AMDSMI.replace('"deferred_count": 0', '"deferred_count": 2 - 2 * h')}
    )
    found = values(take(hashing=False, python=environment.python))
    first = found["gpu.count"] - 2
    assert (found[f"gpu.{first}.ecc.deferred"], found[f"gpu.{first}.memory_faults"]) == (
        2,
        ["deferred ECC errors"],
    )


def test_deferred_errors_are_read_where_they_are_counted(root, monkeypatch):
    assert readings(amd.probe, {}, root)["amd.gpu.0.ecc.deferred"]["reason"].startswith("Not supported")
    write(root, {"sys/bus/pci/devices/0000:01:00.0/ras/umc_err_count": "ue: 1\nce: 2\nde: 4\n"})
    assert values(readings(amd.probe, {}, root))["amd.gpu.0.ecc.deferred"] == 4
    monkeypatch.syspath_prepend(root / "opt/rocm/share/amd_smi")
    write(root, {"opt/rocm/share/amd_smi/amdsmi/__init__.py": AMDSMI.replace(', "deferred_count": 0', "")})
    assert readings(amd.probe, {}, root)["amd.gpu.1.ecc.deferred"]["reason"].startswith("Not supported")
