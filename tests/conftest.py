import functools
import gc
import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from tests.support import warm
from validation.cli import collect_less

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl-C and passes that on, so the tests that interrupt a command would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Idle threads of numerical libraries would otherwise spin, at the other worker's cost.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
collect_less()

LONGEST = ("path", "change", "oq_kernels", "cluster", "workload", "selection", "pq", "web")
# By folder, for tests with no `preload` marker. An interpreter that lacks a library goes without it.
PRELOADED = {
    **dict.fromkeys(("oq_models", "pq", "regression"), ("numpy", "torch", "torch._dynamo")),
    **dict.fromkeys(("path", "selection", "workload"), ("numpy", "torch")),
    "change": ("numpy",),
}
SYSTEM_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin"


@functools.cache
def has_gpu():
    probe = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return shutil.which("nvidia-smi") and subprocess.run([sys.executable, "-c", probe]).returncode == 0


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="Start every command and agent as a new process.")


def pytest_collection_finish():
    gc.freeze()


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left to finish one alone."""
    items.sort(
        key=lambda item: LONGEST.index(own) if (own := item.path.parent.name) in LONGEST else len(LONGEST)
    )


def pytest_runtest_setup(item):
    is_cold = item.config.option.cold or any(map(item.get_closest_marker, ("cold", "gpu")))
    preload = item.get_closest_marker("preload")
    warm.configure(is_cold, preload.args if preload else PRELOADED.get(item.path.parent.name, ()))
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("needs a CUDA device")
    for marker in item.iter_markers("needs"):
        for program in marker.args:
            if not shutil.which(program, path=SYSTEM_PATH):
                pytest.skip(f"needs {program}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("QUALIFY_TEST_NO_SKIPS") and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"Only GPU tests may skip here: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test may read or write the developer's own keys."""
    os.environ["QUALIFY_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def bare(tmp_path_factory):
    """An interpreter with nothing installed."""
    from tests.support.environments import bare_python

    return bare_python(tmp_path_factory.mktemp("bare"))
