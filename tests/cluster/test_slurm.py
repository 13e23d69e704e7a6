"""Against a real Slurm with four nodes."""

import json
import os
import signal
import subprocess

import pytest

from tests.cluster.support import Farm, losses, standings
from tests.support.command import COMMAND, qualify
from tests.support.environments import lean_python
from tests.support.lab import ENGINEER, QA, actor
from tests.support.slurm import PROGRAMS, running_slurm, until
from validation.change.timeline import periods
from validation.ledger.documents.deviation import Investigation
from validation.workflow.fleet.batch import Batch
from validation.workflow.release.deviation_reports import write_up
from validation.workflow.signing.sign_items import ApprovalDecisions

pytestmark = pytest.mark.needs(*PROGRAMS)
# TCP only: the nodes would give their shared memory the same name.
LOOPBACK = "{GLOO_SOCKET_IFNAME: lo, OMPI_MCA_btl: 'self,tcp', OMPI_MCA_btl_tcp_if_include: lo}"
FABRIC = """\
id: PQ-FABRIC
kind: pq
title: Fabric
targets: farm
across_nodes: true
tests:
  - {id: F-1, verifies: URS-01, type: collective, library: mpi, shapes: allx2, shared_machine: true}
  - id: F-2
    verifies: URS-01
    type: collective
    library: gloo
    shapes: allx1
    operations: all_reduce
    shared_machine: true
"""


@pytest.fixture(scope="module")
def cluster():
    with running_slurm(4) as slurm:
        yield slurm


@pytest.fixture
def slurm(cluster):
    cluster.wait_idle()
    yield cluster
    until(lambda: not cluster.jobs(), "the tool's jobs to end")


def farm_on(folder, nodes, more=""):
    return Farm.approved(folder, f"slurm: {{partition: main, nodes: '{nodes}', time: 30{more}}}")


def started(farm, *words):
    words = [*COMMAND, "-C", farm.root, *words, "--json", *farm.credentials(ENGINEER)]
    # A shell's background job ignores Ctrl-C, and so would its children.
    words = ["env", "--default-signal=INT", *words]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, stdin=subprocess.DEVNULL)


def held(farm, *nodes):
    for node in nodes:
        farm.flag(node, "wait").touch()
    return lambda: all(farm.flag(node, "began").exists() for node in nodes)


def test_a_partition_is_qualified_and_one_changed_node_is_requalified(slurm, tmp_path):
    farm = Farm.approved(tmp_path, "slurm: {partition: main, account: 'a lab; $(false)', time: 30}")
    slurm.ask("scontrol", "update", "nodename=n3", "state=drain", "reason=bad fan")
    ran = farm.json("run", expect=3)
    assert standings(ran) == {"n1": "passed", "n2": "passed", "n3": "missing", "n4": "passed"}
    assert losses(ran) == {"n3": "Slurm has the node as drained (bad fan)."}
    for run in (run for run in ran["runs"] if not run["lost"]):
        job = " ".join(slurm.ask("scontrol", "show", "job", run["job"]))
        assert f" NodeList={run['target'][5:]} " in job and "TimeLimit=00:30:00" in job
        assert "Account=a lab; $(false)" in job and "OverSubscribe=NO" in job
    assert farm.release() == ["n1", "n2", "n4"]
    assert "Releases 3 of 4 nodes" in farm.report() and "drained (bad fan)" in farm.report()
    assert farm.hostlist("--recorded", expect=3) == "n[1-2,4]"

    slurm.ask("scontrol", "update", "nodename=n3", "state=resume")
    slurm.wait_idle()
    assert {run["target"] for run in farm.json("run", expect=0)["runs"]} == {"farm/n3"}
    assert farm.release() == ["n3"]
    assert "No node lacks a run" in farm.command("run", expect=2).err

    farm.flag("n2", "sh").write_text("export OMP_NUM_THREADS=2")
    assert farm.hostlist(expect=1) == "n[1,3-4]"
    again = farm.json("requalify", "--conclusion", "Fit again.", expect=3)
    assert (again["stage"], {run["target"] for run in again["runs"]}) == ("signature", {"farm/n2"})
    farm.sign(ENGINEER)
    assert "--decision" in farm.command("sign", "--pending", expect=2, by=QA).err
    farm.sign(QA, rulings=ApprovalDecisions("The work stands."))
    assert "env.OMP_NUM_THREADS" in farm.report() and "How group B differs" in farm.report()
    assert farm.hostlist("--recorded", expect=0) == "n[1-4]"
    assert slurm.ask("scontrol", "show", "hostnames", "n[1-4]") == slurm.nodes
    assert farm.problems() == ""
    qualify("verify", farm.files("documents/FLEET-farm-v3*")[0], expect=0)


@pytest.mark.slow
def test_a_preempted_a_timed_out_and_a_lost_node_are_named_and_the_rest_stands(slurm, tmp_path):
    farm = farm_on(tmp_path, "n[1-4]")
    holding, run = held(farm, "n1", "n2", "n3"), started(farm, "run")
    until(holding, "the checks to begin")
    slurm.ask(
        "scontrol", "update", f"jobid={slurm.jobs('--nodelist=n2')[0]}", "timelimit=0:01", "endtime=now"
    )
    slurm.ask(
        "sbatch", "--partition=urgent", "--nodelist=n1", "--exclusive", "--output=/dev/null", "--wrap=true"
    )
    slurm.ask("scontrol", "update", "nodename=n3", "state=down", "reason=power")
    ran = json.loads(run.communicate()[0])
    slurm.ask("scontrol", "update", "nodename=n3", "state=resume")
    assert run.returncode == 3
    assert {node: why.split(maxsplit=2)[2] for node, why in losses(ran).items()} == {
        "n1": "was preempted.",
        "n2": "reached its time limit.",
        "n3": "lost its node.",
    }
    assert standings(ran) == {"n1": "missing", "n2": "missing", "n3": "missing", "n4": "passed"}
    assert farm.view.state.deviating == {} and farm.problems() == ""


def test_an_interruption_cancels_its_own_jobs_and_no_other(slurm, tmp_path):
    farm = farm_on(tmp_path, "n[1-2]")
    [other] = slurm.ask("sbatch", "--parsable", "-wn2", "--exclusive", "-o/dev/null", "--wrap=sleep 600")
    holding, run = held(farm, "n1"), started(farm, "run")
    until(holding, "the check to begin")
    [batch] = Batch.all(farm.workspace)
    until(lambda: "1 waiting (Resources), 1 running" in batch.noted("queue"), "the queue's report")
    run.send_signal(signal.SIGINT)
    said = run.communicate()[1].decode()
    assert run.returncode == 130 and "waiting" in said and "Traceback" not in said
    until(lambda: slurm.jobs() == [other], "only the other job to remain")
    slurm.ask("scancel", other)
    ended = {(r.event.target, r.protocol.event.id): r.endings[0].event for r in farm.view.state.all_runs()}
    assert {event.outcome for event in ended.values()} == {"aborted"}
    assert ended["farm/n1", "OQ-001"].notices == (f"{ENGINEER} cancelled it.",)


def test_a_run_is_left_and_collected_and_cannot_be_edited_meanwhile(slurm, tmp_path):
    farm = farm_on(tmp_path, "n[1-2]")
    farm.flag("n2", "broken").touch()
    farm.command("run", "--detach", expect=3)
    assert "qualify collect" in farm.command("run", expect=3).err
    [batch] = Batch.all(farm.workspace)
    until(lambda: not batch.alive, "the collector to finish")
    seen = batch.folder / "2/seen"
    assert b'"passed":false' in seen.read_bytes()
    seen.write_bytes(seen.read_bytes().replace(b'"passed":false', b'"passed":true'))
    assert "must collect it" in farm.command("collect", expect=2, by=QA).err
    ran = farm.json("collect", expect=3)
    assert standings(ran) == {"n1": "passed", "n2": "missing"}
    assert "altered while they waited" in losses(ran)["n2"]


def test_a_killed_collector_leaves_no_job(slurm, tmp_path):
    farm = farm_on(tmp_path, "n1")
    holding, run = held(farm, "n1"), started(farm, "run")
    until(holding, "the check to begin")
    with open(f"/proc/{run.pid}/task/{run.pid}/children") as file:  # noqa: PTH123
        [collector] = file.read().split()
    os.kill(int(collector), signal.SIGKILL)
    assert losses(json.loads(run.communicate()[0])) == {"n1": "Its collector was stopped."}


def test_a_request_that_slurm_refuses_is_explained(slurm, tmp_path):
    farm = farm_on(tmp_path, "n[1,9]", ", gpus: 8")
    found = losses(farm.json("check", "IQ-001", expect=3, by=None))
    assert "Invalid generic resource" in found["n1"] and "not in the partition" in found["n9"]
    assert "--target farm/NODE" in farm.command("inventory", expect=2, by=None).err
    assert "no node 'n7'" in farm.command("run", "--nodes", "n7", expect=2).err


def test_a_container_starts_within_the_job(slurm, tmp_path):
    runtime = tmp_path / "apptainer"
    runtime.write_text(
        '#!/bin/sh\necho "$SLURMD_NODENAME $1" >"$0.log"; shift 2; export "$1"; shift 2; exec "$@"\n'
    )
    runtime.chmod(0o755)
    (tmp_path / "stack.sif").write_bytes(b"abc")
    container = f"{{runtime: apptainer, program: {runtime}, image: {tmp_path}/stack.sif}}"
    farm = Farm.approved(tmp_path, f"slurm: {{nodes: n2}}\n    container: {container}")
    facts = farm.json("inventory", "--target", "farm/n2", "--no-hashing", expect=0, by=None)["facts"]
    assert facts["container.digest"].startswith("sha256:ba7816bf8f01cfea")  # of "abc", in FIPS 180
    assert (tmp_path / "apptainer.log").read_text() == "n2 exec\n"


@pytest.mark.needs("mpiexec")
def test_the_fabric_runs_in_one_job_across_the_nodes(slurm, tmp_path):
    reach = f"slurm: {{nodes: 'n[1-2]'}}\n    env: {LOOPBACK}"
    farm = Farm.approved(
        tmp_path, reach, lean_python(tmp_path / "env", "torch", "numpy", "mpi4py"), fabric=FABRIC
    )
    ran = farm.json("run", expect=0)
    actual = {test["id"]: test["actual"] for test in ran["tests"]}
    assert "4 ranks on n[1-2], which are 1 machine" in actual["F-1/allx2/all_to_all"]
    assert "2 ranks on n[1-2]" in actual["F-2/allx1/all_reduce"]
    assert farm.release() == ["n1", "n2"]
    assert "Across the nodes: PQ-FABRIC" in farm.report() and farm.problems() == ""


@pytest.mark.needs("mpiexec")
@pytest.mark.slow
def test_a_node_that_a_fabric_retest_leaves_out_stays_blocked(slurm, tmp_path):
    python = lean_python(tmp_path / "env", "numpy", "mpi4py")
    reach = f"slurm: {{nodes: 'n[1-3]'}}\n    env: {LOOPBACK}"
    farm = Farm.approved(
        tmp_path, reach, python, fabric=FABRIC.partition("  - id: F-2")[0].replace("x2", "x1")
    )
    farm.command("run", expect=0)
    assert farm.release() == ["n1", "n2", "n3"]
    farm.flag("n3", "sh").write_text('[ "$SLURM_NTASKS" = 1 ] || exit 1')
    farm.command("run", "PQ-FABRIC", "--nodes", "all", expect=3)
    assert farm.hostlist("--recorded", expect=1) == "no-qualified-node"
    farm.command("run", "PQ-FABRIC", "--nodes", "n[1-2]", expect=0)
    write_up(farm.workspace, actor(ENGINEER), ["DEV-0005"], Investigation(cause="A", impact="B", action="C"))
    farm.sign_all()
    assert farm.hostlist("--recorded", expect=1) == "n[1-2]"
    assert periods(farm.workspace.records(), "farm/n3")[-1].state == "blocked"
