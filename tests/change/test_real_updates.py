"""Real updates of a real stack, and wrong kernels delivered as updates."""

import itertools
import subprocess

import pytest

from tests.change.support import Site
from tests.oq_kernels import faults
from tests.support import nvml
from tests.support.environments import install, lean_python, site_packages
from tests.support.lab import QA
from validation.schema.progress import Progress
from validation.schema.system import Target
from validation.workflow.demo import digits
from validation.workflow.setup import new_workspace

pytestmark = pytest.mark.slow


def released(folder, python, **env):
    digits.write_workload(folder / "workloads")
    found = new_workspace.survey(Target(python=str(python), device="cpu", env=env), Progress(), detect=False)
    found = new_workspace.with_workload(
        found, digits.workload(folder / "workloads"), folder, folder.parent, Progress(), 2
    )
    site = Site(
        new_workspace.create(folder, found, Progress(), oq="oq-quick", pq_test=digits.timed_test()).root
    )
    site.found()
    site.enrol(QA, "qa")
    site.sign_all()
    site.release()
    return site


def requalified(site, fact):
    """The protocols that ran, and the pins that were revised."""
    assert fact in [change.fact for change in site.status().changes]
    stop = first = site.requalify()
    if stop.stage == "approval":
        site.approve(decision="It stands.")
        stop = site.requalify()
    assert stop.stage == "signature", stop.message
    site.approve()
    assert site.status().state == "qualified"
    return [run.protocol[:2] for run in stop.runs], " ".join(first.revised)


def pip(python, *words):
    subprocess.run([python, "-m", "pip", "install", "--quiet", *words], check=True)


@pytest.mark.needs("cc")
def test_updates_one_after_another(tmp_path):
    python = lean_python(tmp_path / "env", "torch")
    subprocess.run([python, "-m", "ensurepip"], check=True, capture_output=True)
    pip(python, "numpy==2.3.5", "six==1.16.0")
    site = released(tmp_path / "lab", python, **nvml.build(tmp_path))
    everything = ["IQ", "OQ", "OQ", "PQ"]

    pip(python, "six==1.17.0")
    assert requalified(site, "package.six") == (["IQ", "OQ"], "")

    pip(python, "numpy==2.4.6")
    assert requalified(site, "package.numpy") == (everything, "iq.yaml: package.numpy from 2.3.5 to 2.4.6")

    with (site.root / "workloads/digits-weights.npz").open("ab") as model:
        model.write(b"\0")
    assert requalified(site, "input.../workloads/digits-weights.npz") == (["IQ", "OQ", "PQ"], "")

    nvml.build(tmp_path, changes={"nvmlSystemGetDriverVersion": "999.10.01"})
    ran, pins = requalified(site, "nvidia.driver")
    assert (ran, pins.endswith("to 999.10.01")) == (everything, True)

    site.edit("system.yaml", "    env:\n", "    env:\n      NVIDIA_TF32_OVERRIDE: '0'\n")
    assert requalified(site, "env.NVIDIA_TF32_OVERRIDE") == (everything, "")
    assert site.findings() == set()


@pytest.mark.needs("micromamba")
def test_torch_to_another_release(tmp_path):
    def conda(action, *packages):
        subprocess.run(
            ["micromamba", action, "-qy", "-p", tmp_path / "env", "-c", "conda-forge", *packages], check=True
        )

    conda("create", "pytorch=2.6.0=cpu_mkl*", "python=3.9", "numpy")
    site = released(tmp_path / "lab", tmp_path / "env/bin/python")
    conda("install", "pytorch=2.7.1=cpu_mkl*")
    ran, pins = requalified(site, "package.torch")
    assert ran == ["IQ", "OQ", "OQ", "PQ"]
    assert "package.torch from 2.6.0 to 2.7.1" in pins
    assert site.findings() == set()


def test_no_wrong_kernel_escapes_the_chosen_subset(tmp_path):
    python = lean_python(tmp_path / "env", "torch", "numpy")
    hook = {"plugin.pth": "import plugin\n"}
    install(python, "plugin", "1.0", **hook)
    site, packages = released(tmp_path / "lab", python), site_packages(python)
    routes = [
        lambda code: install(python, "plugin", "1.1", code, **hook),
        lambda code: (packages / "plugin.py").write_text(code),
        lambda code: (packages / "sitecustomize.py").write_text(code),
    ]

    def restore():
        install(python, "plugin", "1.0", **hook)
        (packages / "sitecustomize.py").unlink(missing_ok=True)

    for name, deliver in zip(faults.FAULTS, itertools.cycle(routes)):
        deliver(faults.start_up(name))
        # With no test omitted, the subset is the full suite.
        assert [test.id for test in site.impact().tests if test.action != "repeat"] == [], name
        restore()
    for name, deliver in zip(("bf16_accumulator", "weight_gradient_is_small"), routes, strict=False):
        deliver(faults.start_up(name))
        site.requalify()
        site.approve(decision="It stands.")
        assert {run.protocol: run.results.verdict for run in site.requalify().runs}["OQ-001"] == "fail"
        restore()
