"""Other installations than the developer's. These download packages."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.oq_kernels.test_stacks import interpreter
from tests.path.test_manual import ROOT, blocks
from tests.support.command import qualify

pytestmark = pytest.mark.slow

DECLARED = [
    *map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
]
FOR_TESTS = ("pytest", "hypothesis", "jsonschema", "statsmodels", "click")
# Those that lean most on the libraries. None needs torch, whose releases tests/oq_kernels covers.
SELECTION = (
    "tests/model",
    "tests/stats",
    "tests/documents/test_exhibits.py",
    "tests/documents/test_pdf.py",
    "tests/records/test_site_keys.py",
    "tests/regression/test_tables.py",
    "tests/web/test_reading.py",
    "tests/release/test_editing.py",
    "tests/release/test_habits.py",
    "tests/release/test_surface.py",
)


def run(*words, cwd=ROOT, **env):
    own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run([*map(str, words)], cwd=cwd, env=own | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize("end", ["oldest", "newest"])
def test_each_end_of_the_declared_versions(end, tmp_path):
    venv.create(folder := ROOT / ".cache" / end, symlinks=True, with_pip=True)
    wanted = [str(needed) for needed in DECLARED if needed.name != "torch"]
    assert all(">=" in needed for needed in wanted)
    if end == "oldest":
        wanted = [needed.replace(">=", "==") for needed in wanted]
    install = folder / "bin/python", "-m", "pip", "install", "--prefer-binary"
    run(*install, *["--upgrade", "--upgrade-strategy=eager"] * (end == "newest"), *wanted, *FOR_TESTS)
    # The validator would hold lxml above our floor, and older releases of it misjudge sound documents.
    run(*install, "--no-deps", "--force-reinstall", ROOT, "openxml-audit>=0.8")
    command, with_torch = folder / "bin/qualify", ("--python", sys.executable)
    run(command, "self-test", *with_torch, cwd=tmp_path)
    run(command, "demo", tmp_path / "demo", *with_torch, "--device", "cpu")
    for records in (tmp_path / "demo", "records/cpu", "records/gpu"):
        run(command, "verify", records)
    qualify("verify", tmp_path / "demo", expect=0)
    run(
        folder / "bin/python",
        "-m",
        "pytest",
        "-q",
        "--tb=short",
        "--basetemp",
        tmp_path / "inner",
        *SELECTION,
    )


@pytest.mark.needs("micromamba")
def test_the_agent_on_python_3_9_and_torch_2_0(tmp_path):
    python = interpreter("2.0.0")
    facts = qualify("inventory", "--python", python, "--json", expect=0).json["facts"]
    assert facts["python.version"].startswith("3.9.") and facts["torch.version"].startswith("2.0.")
    every_module = (
        "import importlib, pkgutil, validation.agent as a, validation.portable as b\n"
        "for p in (a, b):\n"
        "  for m in pkgutil.walk_packages(p.__path__, p.__name__ + '.'): importlib.import_module(m.name)"
    )
    run(python, "-B", "-c", every_module)
    qualify("self-test", "--python", python, cwd=tmp_path, expect=0)
    qualify("check", "pq", "--python", python, expect=0)
    qualify("demo", tmp_path / "demo", "--python", python, expect=0)


def test_installing_from_a_folder_of_wheels(tmp_path):
    connected, apart = blocks("docs/install.md", "sh")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    gather = connected.replace(" wheels .", f" wheels --constraint {ROOT}/constraints.txt {ROOT}")
    run("bash", "-ec", gather, cwd=tmp_path, PATH=path)
    # With no configuration, pip knows no other folder of wheels either.
    said = run(
        "env",
        "-i",
        f"PATH={path}",
        f"HOME={tmp_path}",
        "PIP_CONFIG_FILE=/dev/null",
        "bash",
        "-ec",
        apart,
        cwd=tmp_path,
    )
    assert "Self-test: PASS" in said
