"""A list of SSH hosts: one real sshd, on several loopback addresses."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.cluster.support import Farm, losses, standings
from tests.support.command import qualify
from tests.support.environments import lean_python
from tests.support.ssh import running_sshd
from validation.ledger.trail import trail
from validation.schema.hostlist import compress, expand
from validation.workflow.workspace.pseudonyms import Pseudonymiser

pytestmark = pytest.mark.needs("sshd", "ssh", "ssh-keygen", "scontrol")
LINKS = """\
id: PQ-FABRIC
kind: pq
title: Fabric
targets: farm
across_nodes: true
tests:
  - {id: F-1, verifies: URS-01, type: collective, library: gloo, shapes: allx1, operations: broadcast}
"""


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd"), "127.0.0.1", "127.0.0.2") as launcher:
        yield launcher("user")


def test_hosts_are_qualified_under_pseudonyms_and_a_dead_one_is_named(ssh, tmp_path):
    privacy = f"privacy: {{store: {tmp_path}/store, pseudonyms: true}}\n"
    farm = Farm.approved(tmp_path, f"hosts: '127.0.0.[1-3]'\n    launcher: {json.dumps(ssh)}", extra=privacy)
    ran = farm.json("run", expect=3)
    assert list(standings(ran).values()) == ["passed", "passed", "missing"]
    assert ["Connection refused" in why for why in losses(ran).values()] == [True]
    assert len(farm.release()) == 2
    assert "127.0.0." not in str(list(trail(farm.view)))
    assert "127.0.0." not in farm.report() and "Not separate machines" in farm.report()
    farm.flag("127.0.0.2", "sh").write_text("export OMP_NUM_THREADS=2")
    watched = farm.json("monitor", expect=1)
    assert [each["state"] for each in watched["targets"]] == ["qualified", "changed", "not_qualified"]
    assert farm.hostlist("--recorded", expect=1) == "127.0.0.1"
    assert farm.hostlist("--recorded", "--nodes", "127.0.0.2", expect=1) == "no-qualified-node"
    assert farm.problems() == ""
    assert (
        Pseudonymiser(b"key").anew("n3").text("Host n3, not n30.")
        == f"Host {Pseudonymiser(b'key').name('n3')}, not n30."
    )


def test_nodes_that_are_one_machine_do_not_pass_for_a_network(ssh, tmp_path):
    reach = f"hosts: '127.0.0.[1-2]'\n    launcher: {json.dumps(ssh)}\n    env: {{GLOO_SOCKET_IFNAME: lo}}"
    farm = Farm.approved(tmp_path, reach, lean_python(tmp_path / "env", "torch", "numpy"), fabric=LINKS)
    [test] = farm.json("check", "PQ-FABRIC", expect=3, by=None)["tests"]
    assert test["actual"] == "Ran with 2 ranks on 127.0.0.[1-2], which are 1 machine."


def test_init_drafts_a_fleet_from_its_first_node(ssh, tmp_path):
    qualify(
        "init", tmp_path, "--hosts", "127.0.0.[1-2]", "--launcher", ssh, "--python", sys.executable, expect=0
    )
    assert "hosts: 127.0.0.[1-2]" in (tmp_path / "system.yaml").read_text()
    assert "\noutliers: " in (tmp_path / "protocols/pq.yaml").read_text()
    assert "--slurm gpus" in qualify("init", tmp_path / "b", "--slurm", "nodes=a gpus=x", expect=2).err


@given(st.sets(st.from_regex(r"(n|gpu-|a1b)0?[0-9]{0,2}", fullmatch=True), min_size=1, max_size=12))
def test_slurm_reads_a_host_list_as_it_was_meant(tmp_path_factory, hosts):
    configuration = tmp_path_factory.getbasetemp() / "slurm.conf"
    configuration.write_text("ClusterName=none\nSlurmctldHost=localhost\n")
    words = ["env", f"SLURM_CONF={configuration}", "scontrol", "show", "hostnames", compress(hosts)]
    read = subprocess.run(words, capture_output=True, text=True).stdout.split()
    assert sorted(read) == sorted(expand([compress(hosts)])) == sorted(hosts)


@pytest.mark.parametrize("text", ["-oProxyCommand=x", "a;b", "n[3-1]", "n[1-99999]", "n[1", "$(x)"])
def test_what_is_no_host_is_refused(text):
    with pytest.raises(ValueError, match=r"no host name|no range|runs backwards"):
        expand([text])
