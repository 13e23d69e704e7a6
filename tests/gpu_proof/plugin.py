"""Makes pytest write each test's result to the journal, and end at a test that hangs."""

import faulthandler
import os

import pytest

from tests.gpu_proof.jobs import FAILED, PASSED, SKIPPED, Journal

JOURNAL = Journal(os.environ["GPU_PROOF_FOLDER"])
REPORTS = []


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    REPORTS.clear()
    JOURNAL.running.write_text(item.nodeid)
    with JOURNAL.log.open("a") as log:
        # From a thread of its own, so that it works while a test waits in native code.
        faulthandler.dump_traceback_later(float(os.environ["GPU_PROOF_LIMIT_S"]), exit=True, file=log)
        try:
            ran = yield
        finally:
            faulthandler.cancel_dump_traceback_later()
    outcomes = {report.outcome for report in REPORTS}
    outcome = FAILED if "failed" in outcomes else SKIPPED if "skipped" in outcomes else PASSED
    JOURNAL.add(item.nodeid, outcome, "".join(report.longreprtext for report in REPORTS))
    JOURNAL.running.unlink()
    return ran


def pytest_runtest_logreport(report):
    REPORTS.append(report)
