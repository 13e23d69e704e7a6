"""A user's own check, and results imported from JUnit XML."""

import subprocess
import sys

import pytest

from tests.oq_models.support import DEVICES, assert_result, run, write_protocol
from validation.schema.system import Requirement
from validation.suite.protocol_file import Protocol

CHECKS = """
import numpy as np

def holds(table, limit):
    total = sum(map(int, table.read_text().split()))
    return total <= limit, f"Total {total}"

def numpy_true():
    return np.float64(1) < 2

def asserts():
    assert 1 + 1 == 3, "arithmetic is off"
    return True

def forgets():
    pass

def truthy():
    return "failed"

def exits():
    raise SystemExit(0)

def on_device(device):
    import torch
    ones = torch.ones(3, 3)
    return (ones.to(device) @ ones.to(device)).sum() == (ones @ ones).sum().item()

def ignores_device(device):
    return True
"""


def check(function, **keys):
    on_device = keys.pop("on_device", False)
    entry = {"entry": f"checks.py:{function}", **keys}
    return {"type": "python", "check": entry, "expected": "It holds", "on_device": on_device}


@pytest.fixture(scope="module", params=DEVICES)
def checks(request, folder):
    (folder / "checks.py").write_text(CHECKS)
    (folder / "table.txt").write_text("3 4")
    tests = {name: check(name) for name in ("numpy_true", "asserts", "forgets", "truthy", "exits")}
    tests |= {
        f"limit-{n}": check("holds", files={"table": "table.txt"}, options={"limit": n}) for n in (6, 7)
    }
    tests |= {name: check(name, on_device=True) for name in ("on_device", "ignores_device")}
    return run(folder, tests | {"undeclared": check("on_device")}, request.param)


@pytest.mark.parametrize(
    ("test", "verdict", "words"),
    [
        ("limit-7", "pass", "Total 7"),
        ("limit-6", "fail", "Total 7"),
        ("numpy_true", "pass", "True"),
        ("on_device", "pass", "True"),
        ("asserts", "fail", "AssertionError at checks.py:12: arithmetic is off"),
        ("forgets", "inconclusive", "Return True or False"),
        ("truthy", "inconclusive", "Return True or False"),
        ("exits", "inconclusive", "SystemExit"),
        ("undeclared", "inconclusive", "on_device"),
    ],
)
def test_a_check_passes_only_by_saying_so(checks, test, verdict, words):
    assert_result(checks[test], verdict, words)


def test_a_check_of_a_gpu_must_use_it(checks):
    result = checks["ignores_device"]
    assert result.verdict == ("pass" if result.device == "cpu" else "fail")


def test_a_check_whose_assertions_would_be_skipped_cannot_pass(tmp_path):
    (tmp_path / "checks.py").write_text(CHECKS)
    assert_result(run(tmp_path, {"t": check("asserts")}, env={"PYTHONOPTIMIZE": "1"})["t"], "inconclusive")


SITE_TESTS = """
import pytest

@pytest.mark.parametrize("n", [1, 2])
def test_good(n):
    assert n

def test_bad():
    assert False

@pytest.mark.skip
def test_skipped(): ...

@pytest.mark.xfail
def test_expected():
    assert False

def test_broken(absent_fixture): ...
"""
CASE = '<testcase name="a"/>'
FILES = {
    "namespace": (f'<testsuite xmlns="urn:x"><testsuite>{CASE}</testsuite></testsuite>', "pass", "1 passed"),
    "empty": ("<testsuites/>", "inconclusive", "0 passed"),
    "not-run": ('<testsuite><testcase name="a" status="notrun"/></testsuite>', "inconclusive", "not run"),
    "unknown": ('<testsuite><testcase name="a" status="timeout"/></testsuite>', "inconclusive", "not run"),
    "ctest": ('<testsuite><testcase name="a" status="fail"/></testsuite>', "fail", "Failed: a"),
    "flaky": (
        '<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>',
        "inconclusive",
        "retry",
    ),
    "hidden": (f'<testsuite name="s" errors="1">{CASE}</testsuite>', "inconclusive", "suite 's'"),
    "crashed": (f'<testsuite name="s">{CASE}<error/></testsuite>', "inconclusive", "suite 's'"),
    "cut": (f"<testsuite>\n{CASE}", "inconclusive", "line 2"),
    "html": (f"<html>{CASE}</html>", "inconclusive", "<html>"),
    "entity": (
        f'<!DOCTYPE t [<!ENTITY a "b">]><testsuite>{CASE}</testsuite>',
        "inconclusive",
        "document type",
    ),
}
SELECTED = {
    "all": ({}, "fail", "2 passed, 1 failed, 1 raised, 2 not run"),
    "good": ({"select": "*.test_good*", "min_tests": 2}, "pass", "Imported: 2 passed; dated 2"),
    "exact": ({"select": "test_good[1]"}, "pass", "1 passed"),
    "few": ({"select": "test_good*", "min_tests": 3}, "inconclusive", "at least 3"),
    "bad": ({"select": "test_bad"}, "fail", "test_site.test_bad"),
    "skipped": ({"select": ["test_good*", "test_skipped"]}, "inconclusive", "test_skipped"),
    "expected": ({"select": "test_expected"}, "inconclusive", "not run"),
    "broken": ({"select": "test_broken"}, "inconclusive", "raised"),
    "renamed": ({"select": ["test_good*", "test_gone"]}, "inconclusive", "No test matches test_gone"),
}


@pytest.fixture(scope="module")
def imported(folder):
    (folder / "test_site.py").write_text(SITE_TESTS)
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=site.xml"], cwd=folder, capture_output=True)
    tests = {name: {"type": "junit", "file": "site.xml", **keys} for name, (keys, *_) in SELECTED.items()}
    for name, (text, *_) in FILES.items():
        (folder / f"{name}.xml").write_text(text, "utf-16" if name == "namespace" else "utf-8")
        tests[name] = {"type": "junit", "file": f"{name}.xml"}
    return run(folder, tests)


@pytest.mark.parametrize("test", [*SELECTED, *FILES])
def test_only_tests_that_all_passed_are_imported_as_a_pass(imported, test):
    assert_result(imported[test], *(SELECTED | FILES)[test][1:])
    assert (imported[test].origin, imported[test].device) == ("imported", None)


def test_both_trace_to_requirements(tmp_path):
    for name in ("checks.py", "site.xml"):
        (tmp_path / name).touch()
    tests = {
        "a": check("holds") | {"verifies": "URS-1"},
        "b": {"type": "junit", "file": "site.xml", "verifies": "URS-2"},
    }
    protocol = Protocol(write_protocol(tmp_path, tests))
    frozen = protocol.freeze(protocol.traced([Requirement(id=f"URS-{n}", text="Works") for n in (1, 2)]))
    assert [case.verifies for case in frozen.cases] == [("URS-1",), ("URS-2",)]
    assert [item.name for item in frozen.inputs] == ["checks.py", "site.xml"]
