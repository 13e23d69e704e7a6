"""What is a change, and which tests it repeats."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.change.support import CALC
from tests.support.command import qualify
from tests.support.environments import install, site_packages
from tests.support.lab import QA
from validation.change import plans
from validation.change.impact import assess
from validation.schema.change_rules import CanaryTests, ChangeRule, ChangeRules
from validation.schema.facts import Change
from validation.schema.results import Result, Results
from validation.workflow.signing.sign_items import ApprovalDecisions
from validation.workflow.targets import current_configuration

IQ = ["IQ-1", "IQ-2"]
ALL = [*IQ, "OQ-1", "OQ-2", "PQ-1"]


def test_an_unchanged_target_needs_nothing(site):
    before = site.files("entries/*/*")
    assert site.status().state == "qualified"
    assert site.requalify().stage == "unchanged"
    assert site.files("entries/*/*") == before


def test_a_package_that_no_test_loads_repeats_only_the_iq(site):
    install(site.python, "unrelated", "2.0")
    before = site.files("entries/*/*")
    state = qualify("-C", site.root, "status", "--json", expect=1).json
    assert state["state"] == "changed"
    assert {"fact": "package.unrelated", "before": "1.0", "after": "2.0"}.items() <= state["changes"][
        -1
    ].items()
    impact = qualify("-C", site.root, "impact", "--json", expect=0).json
    assert ([test["id"] for test in impact["repeat"]], impact["standing"]) == (IQ, True)
    assert [test["id"] for test in impact["omit"]] == ["OQ-1", "OQ-2", "PQ-1"]
    assert all("not seen to use" in test["reason"] for test in impact["omit"])
    assert site.files("entries/*/*") == before


def tamper(site):
    (site_packages(site.python) / "calc.py").write_text(CALC + "# patched\n")


CHANGES = {
    "a loaded package": (
        lambda site: install(site.python, "calc", "1.11", CALC),
        "package.calc",
        [*IQ, "OQ-1"],
    ),
    "its file, in place": (tamper, "files.calc", [*IQ, "OQ-1"]),
    "a package that was tried": (
        lambda site: install(site.python, "turbo", "1"),
        "module.turbo",
        [*IQ, "OQ-1"],
    ),
    "start-up code": (
        lambda site: install(site.python, "x", "1", **{"x.pth": "import x\n"}),
        "startup.x.pth",
        ALL,
    ),
    "a model": (lambda site: site.edit("protocols/model.bin", "1", "2"), "input.model.bin", [*IQ, "PQ-1"]),
    "workload code": (lambda site: site.edit("protocols/checks.py", "True", "1 > 0"), "input.checks.py", ALL),
    "a requirement": (
        lambda site: site.edit("requirements.yaml", "served", "ready"),
        "requirement.URS-03",
        [*IQ, "PQ-1"],
    ),
    "a protocol": (
        lambda site: site.edit("protocols/oq.yaml", "It holds", "So"),
        "protocol.OQ-001",
        [*IQ, "OQ-2"],
    ),
    "a precision variable": (
        lambda site: site.edit("system.yaml", "cpu}", "cpu, env: {NVIDIA_TF32_OVERRIDE: 1}}"),
        "env.NVIDIA_TF32_OVERRIDE",
        ALL,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_each_change_reaches_its_tests(site, name):
    make, fact, repeated = CHANGES[name]
    make(site)
    impact = site.impact()
    assert fact in [change.fact for change in impact.changes]
    assert [test.id for test in impact.tests if test.action != "omit"] == repeated
    assert not impact.standing


def test_another_release_of_the_tool_is_a_change(site, monkeypatch):
    monkeypatch.setattr(current_configuration, "this_tool", lambda: "gxp-validation 9 (abc)")
    assert [change.fact for change in site.status().changes] == ["tool"]
    assert site.repeated() == IQ


def test_a_model_that_is_gone_is_a_change(site):
    (site.root / "protocols/model.bin").unlink()
    assert [(c.fact, c.note) for c in site.status().changes] == [("input.model.bin", "now unreadable")]


def test_other_processes_and_unowned_code_are_not_taken_for_unused(site, monkeypatch, tmp_path):
    (tmp_path / "own.py").write_text("x = 1\n")
    (site_packages(site.python) / "own.pth").write_text(f"{tmp_path}\n")
    monkeypatch.setenv("MISHAP", f"import own; os.system('{site.python} -c \"import unrelated\"')")
    site.requalify(emergency=True, reason="Our own code")
    site.approve(decision="It stands.")
    install(site.python, "unrelated", "2.0")
    assert site.repeated() == [*IQ, "OQ-2"]
    (tmp_path / "own.py").write_text("x = 2\n")
    assert {"module.own", f"read.{tmp_path}/own.py"} <= {change.fact for change in site.status().changes}


def test_rules_count_only_once_approved(site):
    site.edit(
        "change-rules.yaml",
        "env.*, container.*]\n    repeat: all",
        "env.*]\n    repeat: all\n    from_risk: high",
    )
    CHANGES["a precision variable"][0](site)
    assert site.repeated() == ALL
    site.sign_all()
    assert site.repeated() == [*IQ, "OQ-1", "OQ-2"]
    assert "Its risk is low" in site.impact().tests[-1].reason


@pytest.fixture(scope="module")
def assessed(first):
    from tests.change.support import Site

    workspace = Site(first / "kept/lab").workspace
    release = current_configuration.released(workspace, "main")
    specifications = [each.specification for each in release.tested.values()]
    return lambda facts, rules: assess(
        [Change(fact=f, before="1", after="2") for f in facts], release, specifications, rules
    )


FACTS = st.sampled_from(["package.calc", "package.other", "cpu.model", "nvidia.driver", "dpkg.vim", "tool"])
RULE = st.builds(
    ChangeRule,
    id=st.uuids().map(str),
    why=st.just("Because"),
    changes=st.tuples(st.sampled_from(["package.*", "nvidia.*", "dpkg.*", "tool"])),
    repeat=st.tuples(st.sampled_from(["all", "iq", "oq", "PQ-001", "OQ-2"])),
    only_if_unused=st.booleans(),
    only_users=st.booleans(),
    from_risk=st.sampled_from(["low", "medium", "high"]),
    probe=st.none(),
)


@given(st.sets(FACTS, min_size=1), FACTS, st.lists(RULE, max_size=4, unique_by=lambda rule: rule.id))
def test_whatever_the_rules_more_changes_never_repeat_less(assessed, facts, another, rules):
    fewer, more = (assessed(some, ChangeRules(rules=rules)) for some in (facts, facts | {another}))
    repeated = [{test.id for test in impact.tests if test.action == "repeat"} for impact in (fewer, more)]
    assert {*IQ} <= repeated[0] <= repeated[1]
    assert all(test.reason for test in fewer.tests)
    if "cpu.model" in facts:  # no rule can know it
        assert repeated[0] == {*ALL}


@pytest.mark.parametrize(
    ("seen", "enough"),
    [
        ([("pass", 0.3)], True),
        ([("pass", 0.3), ("pass", 0.1)], False),
        ([("pass", None)], False),
        ([("fail", 0.9)], False),
        ([], False),
    ],
)
def test_a_probe_needs_its_margin(seen, enough):
    plain = {"id": "P", "case": "P", "test": "P", "title": "", "verifies": (), "expected": "", "actual": ""}
    results = [
        Result(**plain, device=None, evidence="", verdict=verdict, margin=margin) for verdict, margin in seen
    ]
    assert CanaryTests(tests="P", margin=0.2).suffices(Results(results=results)) is enough


@pytest.mark.parametrize(("margin", "carried"), [(0, ("OQ-2",)), (0.2, ())])
def test_the_full_test_runs_where_the_probes_margin_is_too_small(site, margin, carried):
    site.edit(
        "change-rules.yaml", "env.*, container.*]", f"env.*]\n    probe: {{tests: OQ-1, margin: {margin}}}"
    )
    site.sign_all()
    CHANGES["a precision variable"][0](site)
    site.requalify(emergency=True, reason="Speed")
    assert site.view.last_run("OQ-001", "main").endings[0].event.carried == carried
    site.sign("Test Engineer")
    site.sign(QA, rulings=ApprovalDecisions(decision="It stands."))
    assert site.findings() == set()


def test_what_happened_is_compared_with_what_was_planned():
    def moved(**values):
        return [
            Change(fact=name.replace("_", "."), before="0", after=after) for name, after in values.items()
        ]

    planned = moved(package_numpy="2.3", package_scipy="*", nvidia_driver="580")
    actual = moved(
        package_numpy="2.3", files_numpy="x", package_scipy="9", nvidia_driver="590", package_six="1"
    )
    assert plans.compared(planned, actual) == (["nvidia.driver", "package.six"], ["nvidia.driver"])
