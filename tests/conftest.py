import functools
import os
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A background job ignores Ctrl-C and passes that on, so the tests that interrupt a command would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

LONGEST = ("path", "change", "oq_kernels", "cluster", "workload", "selection", "pq", "web")
SYSTEM_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin"


@functools.cache
def has_gpu():
    probe = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return shutil.which("nvidia-smi") and subprocess.run([sys.executable, "-c", probe]).returncode == 0


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left to finish one alone."""
    items.sort(
        key=lambda item: LONGEST.index(own) if (own := item.path.parent.name) in LONGEST else len(LONGEST)
    )


def pytest_runtest_setup(item):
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
