"""The machine and its operating system, read from trees like a server's /proc and /sys."""

import hashlib
import os
import platform
import subprocess

import pytest

from tests.iq.support import changed, readings, values, write
from validation.agent.probes import adapters, host, loaded, managers, system
from validation.agent.probes.containers import runtime_of
from validation.schema.facts import Fact


def cpuinfo(model="Intel(R) Xeon(R) Gold 6430", flags="fpu avx2"):
    return "".join(
        f"processor\t: {n}\nmodel name\t: {model}\nmicrocode\t: 0x2b000590\nflags\t\t: {flags}\n\n"
        for n in range(4)
    )


SERVER = {
    "proc/cpuinfo": cpuinfo(),
    "proc/meminfo": "MemTotal:       527988292 kB\nMemFree: 1 kB\n",
    "sys/class/dmi/id/sys_vendor": "Dell Inc.\n",
    "sys/class/dmi/id/product_name": "PowerEdge R760xa\n",
    "sys/class/dmi/id/bios_version": "2.1.5\n",
    "sys/class/ipmi/ipmi0/device/bmc/firmware_revision": "7.10\n",
    "sys/devices/system/node/node0/cpulist": "0-3\n",
    **{
        f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list": f"{n % 2},{n % 2 + 2}"
        for n in range(4)
    },
    "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor": "performance\n",
}


def test_a_server(tmp_path):
    write(tmp_path, SERVER)
    seen = readings(host.probe, tmp_path)
    assert (
        values(seen).items()
        >= {
            "host.maker": "Dell Inc.",
            "host.bios.version": "2.1.5",
            "host.bmc.version": "7.10",
            "host.memory": 527988292 * 1024,
            "host.memory_rounded": 504 << 30,
            "host.numa": ["node0: CPUs 0-3"],
            "cpu.microcode": "0x2b000590",
            "cpu.flags": ["avx2", "fpu"],
            "cpu.cores": 2,
            "cpu.threads": 4,
            "cpu.governor": "performance",
        }.items()
    )
    assert seen["host.serial"]["reason"].startswith("Not provided")


def test_a_reboot_that_moves_usable_memory_across_half_a_gib_is_no_change(tmp_path):
    blocks = {f"memory{n}/online": "1" for n in range(12)} | {"block_size_bytes": "80000000\n"}
    write(tmp_path / "sys/devices/system/memory", blocks)
    for kib in (24641500, 24641600):  # 23.5 GiB lies between
        write(tmp_path, SERVER | {"proc/meminfo": f"MemTotal: {kib} kB"})
        assert readings(host.probe, tmp_path)["host.memory_rounded"]["value"] == 24 << 30


def test_a_serial_that_only_root_may_read_is_no_configuration_for_others(tmp_path, monkeypatch):
    write(tmp_path, SERVER | {"sys/class/dmi/id/product_serial": "ABC123"})
    read = readings(host.probe, tmp_path)["host.serial"]
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # the tests may run as root
    denied = readings(host.probe, tmp_path)["host.serial"]
    assert read["value"] == "ABC123" and denied["reason"].startswith("Permission denied")
    assert changed({"host.serial": Fact(**read)}, {"host.serial": Fact(**denied)}) == set()


@pytest.mark.parametrize(
    ("machine", "files", "silicon"),
    [
        ("x86_64", {}, ("real", "none")),
        (
            "x86_64",
            {"proc/cpuinfo": cpuinfo(flags="hypervisor"), "sys/class/dmi/id/sys_vendor": "VMware, Inc."},
            ("virtual", "VMware"),
        ),
        (
            "x86_64",
            {"proc/cpuinfo": cpuinfo("QEMU TCG CPU version 2.5+", "hypervisor")},
            ("emulated", "QEMU"),
        ),
        ("x86_64", {"proc/cpuinfo": cpuinfo("VirtualApple @ 2.50GHz")}, ("emulated", "Rosetta")),
        ("aarch64", {}, ("emulated", "user-mode emulator")),
    ],
)
def test_real_virtual_or_emulated(tmp_path, monkeypatch, machine, files, silicon):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    write(tmp_path, SERVER | files)
    found = values(readings(host.probe, tmp_path))
    assert (found["host.silicon"], found["host.hypervisor"]) == silicon


def test_the_kernel_line_keeps_settings_and_drops_secrets_and_addresses(tmp_path):
    line = "BOOT_IMAGE=/vmlinuz root=UUID=1 ro iommu=pt ip=10.0.0.7"
    line += f" rootpw=hunter2 ks=http://h/k?t=hunter2 log=a.lab.example id={os.uname().nodename} nodename=n7"
    line += " rd.iscsi.password=hunter2 a=https://u:hunter2@h -- x"
    write(tmp_path, {"proc/cmdline": line, "etc/os-release": 'PRETTY_NAME="Rocky Linux 9.4"\nID=rocky\n'})
    found = values(readings(system.probe, {}, tmp_path))
    assert found["kernel.parameters"] == ["ro", "iommu=pt", "rootpw=(withheld)", "a=(withheld)"]
    assert "ip=10.0.0.7" in found["kernel.cmdline"] and "hunter2" not in found["kernel.cmdline"]
    assert (found["os.name"], found["os.id"]) == ("Rocky Linux 9.4", "rocky")


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/job/step",
            {"job/memory.max": "1024", "job/step/memory.max": "max", "job/cpu.max": "150000 100000"},
        ),
        (
            "4:memory:/job\n1:cpu,cpuacct:/",
            {
                "memory/memory.limit_in_bytes": "9223372036854771712",
                "memory/job/memory.limit_in_bytes": "1024",
                "cpu/cpu.cfs_quota_us": "150000",
                "cpu/cpu.cfs_period_us": "100000",
            },
        ),
    ],
)
def test_the_tightest_cgroup_limit_binds(tmp_path, groups, files):
    write(tmp_path, {"proc/self/cgroup": groups})
    assert "cgroup.memory_limit" not in readings(system.probe, {}, tmp_path)
    write(tmp_path / "sys/fs/cgroup", files)
    found = values(readings(system.probe, {}, tmp_path))
    assert (found["cgroup.memory_limit"], found["cgroup.cpu_limit"]) == (1024, 1.5)


@pytest.mark.parametrize(
    ("files", "runtime"),
    [
        (
            {"proc/self/mountinfo": "9 1 0:5 / /var/lib/docker/overlay2/a/merged rw - overlay overlay rw"},
            "none",
        ),
        ({"proc/self/mountinfo": "9 1 8:1 /var/lib/docker/containers/a/hostname /etc/hostname rw"}, "docker"),
        ({"run/.containerenv": ""}, "podman"),
        ({".singularity.d/runscript": "", ".dockerenv": ""}, "apptainer"),
        ({"proc/self/mountinfo": "9 1 8:1 /home/u/.local/share/enroot/job / rw"}, "enroot"),
    ],
)
def test_the_runtime_is_seen_inside_a_cgroup_namespace(tmp_path, files, runtime):
    write(tmp_path, files | {"proc/self/cgroup": "0::/\n"})
    assert runtime_of(tmp_path, {}) == runtime


def test_adapters_have_no_address_in_their_names(tmp_path):
    write(
        tmp_path / "sys/class/net", {"enx020000000001/address": "02:00:00:00:00:01", "docker0/address": "x"}
    )
    write(
        tmp_path / "sys/class/net/enx020000000001",
        {"device/vendor": "0x15b3", "device/device": "0x1021", "speed": "100000"},
    )
    port = {"ports/1/state": "4: ACTIVE", "ports/1/rate": "400 Gb/sec (4X NDR)"}
    write(tmp_path / "sys/class/infiniband/mlx5_0", {"fw_ver": "28.39.1002\n", **port})
    found = values(readings(adapters.probe, tmp_path))
    assert (found["network.count"], found["network.0.device"], found["network.0.speed"]) == (
        1,
        "15b3:1021",
        100000,
    )
    assert found["infiniband.0.firmware"] == "28.39.1002"
    assert found["infiniband.0.ports"] == ["1: ACTIVE 400 Gb/sec (4X NDR)"]
    assert not any("enx" in name for name in found)


@pytest.mark.needs("dpkg-query")
def test_debian_packages_are_those_of_dpkg_query():
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Version}\n"]
    rows = [line.split() for line in subprocess.check_output(query, text=True).splitlines()]
    found = values(readings(managers.probe, {}))
    ours = {(name[5:].partition(":")[0], value) for name, value in found.items() if name.startswith("dpkg.")}
    assert ours == {(row[1], row[2]) for row in rows if row[0] not in ("config-files", "not-installed")}


def test_a_loaded_system_library_is_checked_against_dpkg(tmp_path, monkeypatch):
    library = tmp_path / "usr/lib/libm.so.6"
    write(tmp_path, {"usr/lib/libm.so.6": "sound"})
    write(
        tmp_path,
        {"var/lib/dpkg/info/libc6:amd64.md5sums": f"{hashlib.md5(b'sound').hexdigest()}  lib/libm.so.6\n"},
    )
    monkeypatch.setattr(loaded, "system_claims", lambda paths: managers.system_claims(paths, tmp_path))

    def altered():
        found = values(readings(loaded._outside_python, {str(library): library.name}, lambda path: "0" * 64))
        assert (found["loaded.system_packages"], found["loaded.unowned"]) == (["dpkg.libc6"], [])
        return found["loaded.altered"]

    assert altered() == []
    library.write_text("patched")
    assert altered() == [f"dpkg.libc6: libm.so.6 (sha256 {'0' * 16})"]


SPEC = """
Name: lab
Epoch: 2
Version: 1.4
Release: 3.el9
Summary: s
License: none
BuildArch: noarch
%description
%install
mkdir -p %{buildroot}/opt/lab && printf sound > %{buildroot}/opt/lab/liblab.so
%files
/opt/lab/liblab.so
"""


@pytest.mark.needs("rpm", "rpmbuild")
def test_rpm_packages_and_their_hashes(tmp_path):
    write(tmp_path, {"lab.spec": SPEC})
    subprocess.run(
        ["rpmbuild", "--quiet", "-bb", "-D", f"_topdir {tmp_path}", tmp_path / "lab.spec"], check=True
    )
    package = next(tmp_path.rglob("*.rpm"))
    subprocess.run(
        ["rpm", "--dbpath", tmp_path / "var/lib/rpm", "-i", "--justdb", "--nodeps", package], check=True
    )
    write(
        tmp_path,
        {"usr/local/cuda/bin/nvcc": "", "usr/local/cuda/version.json": '{"cuda": {"version": "12.10.1"}}'},
    )
    write(tmp_path, {"opt/rocm/.info/version": "6.2.0-66\n"})
    found = values(readings(managers.probe, {}, tmp_path))
    assert (found["rpm.lab"], found["cuda.toolkit"], found["rocm.version"]) == (
        "2:1.4-3.el9",
        "12.10.1",
        "6.2.0-66",
    )
    path = str(tmp_path / "opt/lab/liblab.so")
    claims = managers.system_claims([path, str(tmp_path / "opt/other.so")], tmp_path)
    assert claims == {path: managers.PackageClaim("rpm.lab", "sha256", hashlib.sha256(b"sound").hexdigest())}
