"""From a change to a release, on each path."""

import dataclasses

import pytest

from tests.change.support import BROKEN, CALC
from tests.support.command import qualify
from tests.support.environments import bare_python, install
from tests.support.lab import ENGINEER, QA, actor
from validation.schema.errors import InputError, RefusedError, WaitingError
from validation.verifier.releases import summary
from validation.verifier.verify import verify
from validation.workflow.changes import impact_assessment
from validation.workflow.release import summary_report
from validation.workflow.runs import formal_run
from validation.workflow.signing.sign_items import ApprovalDecisions
from validation.workflow.targets import current_configuration

DECISION = "The work of that night stands."


def precision(site):
    site.edit("system.yaml", "cpu}", "cpu, env: {NVIDIA_TF32_OVERRIDE: 1}}")


def test_a_standing_change_takes_three_commands(site):
    install(site.python, "unrelated", "2.0")
    inside = "-C", site.root
    ran = qualify(
        *inside, "requalify", "--conclusion", "Still fit.", *site.credentials(ENGINEER), "--json", expect=3
    )
    assert [run["protocol"] for run in ran.json["runs"]] == ["IQ-001"]
    assert f"SUM-main v2: authored by {ENGINEER}, then approved by {QA}" in ran.json["awaiting"]
    assert site.status().state == "in_requalification"
    for name in (ENGINEER, QA):
        qualify(*inside, "sign", "--pending", *site.credentials(name), expect=0)
    assert site.status().state == "qualified"
    assert site.findings() == set()
    report = site.text("SUM-main")
    for words in (
        "Requalification report",
        "package.unrelated1.02.0",
        "carried forward from RUN-0002",
        "supersedes SUM-main v1",
    ):
        assert words in report
    old, new = site.files("documents/SUM-main*")
    assert [verify(path).valid for path in (new, *site.files("documents/CHG*"))] == [True, True]
    assert "superseded" in [finding.kind for finding in verify(old, workspace=site.workspace).findings]


def test_a_moved_pin_is_drafted_and_nothing_runs_before_its_approval(site):
    install(site.python, "calc", "1.11", CALC)
    stop = site.requalify(reason="Nightly update", reference="CC-0042")
    assert (stop.stage, stop.runs) == ("approval", ())
    assert stop.revised == ["IQ-001.yaml: package.calc from 1.10 to 1.11"]
    assert (
        '# drafted from the target\n    verifies: URS-01\n    fact: package.calc\n    expect: "1.11"\n'
        in (site.root / "protocols/IQ-001.yaml").read_text()
    )
    assert site.requalify().change == stop.change == "CHG-main-001 v1"
    site.approve()
    stop = site.requalify(conclusion="")
    assert (stop.stage, [run.protocol for run in stop.runs]) == ("conclusion", ["IQ-001", "OQ-001"])
    assert [(r.id, r.carried) for r in stop.runs[1].results.results] == [("OQ-1", None), ("OQ-2", "RUN-0002")]
    assert (site.requalify().stage, site.requalify().runs) == ("signature", [])
    with pytest.raises(RefusedError, match="asks for a decision on the work done"):
        site.approve()
    site.approve(decision=DECISION)
    assert site.status().state == "qualified"
    assert site.findings() == set()
    assert DECISION in site.text("SUM-main")
    assert all(words in site.text("CHG-main-001") for words in ("Unapproved change", "CC-0042", "Unknown"))
    assert "Carried from RUN-0002" in site.text("OQ-001-R-main")
    assert "PASS: 1.10PASS: 1.11" in site.text("IQ-001-R-main")

    install(site.python, "calc", "1.10", CALC)
    assert site.requalify().revised == ["IQ-001.yaml: package.calc from 1.11 to 1.10"]
    site.approve(decision=DECISION)
    assert "a return to SUM-main v1" in site.text("CHG-main-002")


def test_a_range_is_never_widened_to_fit(site):
    site.edit("protocols/IQ-001.yaml", "1.10", '">=1.10, <2"')
    site.sign_all()
    site.release()
    install(site.python, "calc", "2.0", CALC)
    stop = site.requalify(emergency=True, reason="Security fix")
    assert (stop.revised, stop.stage, stop.verdict) == ([], "deviation", "fail")


def test_a_change_cannot_be_released_without_its_assessment(site, monkeypatch):
    precision(site)
    site.run()
    with pytest.raises(WaitingError, match="no impact assessment covers that"):
        site.summarise()
    monkeypatch.setattr(summary_report, "release_mismatches", lambda *arguments: iter(()))
    monkeypatch.setattr(summary_report, "signing_blocker", lambda *arguments: None)
    site.summarise()
    assert "no impact assessment covers that" in site.problems()


def test_undoing_a_change_that_was_seen_is_a_change_too(site):
    precision(site)
    assert site.requalify().stage == "approval"
    site.sign(ENGINEER)
    site.sign(QA, "CHG-main-001", reject=True, comment="Not on this system")
    assert site.requalify().stage == "rejected"
    site.edit("system.yaml", ", env: {NVIDIA_TF32_OVERRIDE: 1}", "")
    assert [(c.fact, c.note) for c in site.status().changes] == [("env.NVIDIA_TF32_OVERRIDE", "rolled back")]
    assert site.requalify().change == "CHG-main-001 v2"
    site.approve(decision=DECISION)
    assert len(site.requalify().runs) == 3
    site.approve()
    assert site.status().state == "qualified"


def request(site, **values):
    workspace = site.workspace
    release = current_configuration.released(workspace, "main")
    found = impact_assessment.foreseen(workspace, release, values, None)
    return impact_assessment.request_change(
        workspace, actor(ENGINEER), release, found, impact_assessment.ChangeJustification("Speed")
    )


@pytest.mark.parametrize(
    ("value", "in_time", "path"), [("1", True, "planned"), ("0", True, "drift"), ("1", False, "drift")]
)
def test_a_planned_change_runs_at_once_only_if_made_as_approved(site, value, in_time, path):
    request(site, **{"env.NVIDIA_TF32_OVERRIDE": value})
    assert site.status().state == "qualified"
    precision(site)
    if not in_time:
        site.requalify()
        install(site.python, "unrelated", "2.0")
    site.sign(ENGINEER, "CHG-main-001")
    site.sign(QA, "CHG-main-001")
    stop = site.requalify()
    assert site.view.open_change("main").event.path == path
    assert stop.stage == ("signature" if path == "planned" else "approval")
    site.approve(decision=DECISION)
    assert ("What happened goes beyond CHG-main-001 v1" in site.text("CHG-main-002")) == (value == "0")


def test_a_staging_target_shows_the_impact_beforehand(site, tmp_path):
    staging = bare_python(tmp_path / "staging")
    install(staging, "calc", "1.11", CALC)
    install(staging, "unrelated", "1.0")
    site.edit("system.yaml", "targets:\n", f"targets:\n  next: {{python: {staging}, device: cpu}}\n")
    impact = qualify(
        "-C", site.root, "impact", "--target", "main", "--staging", "next", "--json", expect=0
    ).json
    assert [change["fact"] for change in impact["changes"]] == ["files.calc", "package.calc"]
    assert [test["id"] for test in impact["omit"]] == ["OQ-2", "PQ-1"]
    assert (
        "Did you mean 'cpu.model'"
        in qualify("-C", site.root, "impact", "--target", "main", "--set", "cpu.modle=x", expect=2).err
    )


def test_qa_narrows_only_with_a_justification_and_never_the_iq(site):
    precision(site)
    site.requalify()
    site.sign(ENGINEER)
    with pytest.raises(RefusedError, match="needs its justification"):
        site.sign(QA, rulings=ApprovalDecisions(omit=("pq",)))
    with pytest.raises(InputError, match="IQ-1 cannot be omitted"):
        site.sign(QA, comment="No time", rulings=ApprovalDecisions(omit=("all",)))
    site.sign(QA, comment="It serves on the CPU.", rulings=ApprovalDecisions(DECISION, omit=("pq",)))
    assert [run.protocol for run in site.requalify().runs] == ["IQ-001", "OQ-001"]
    site.approve()
    assert f"Narrowed by {QA}: It serves on the CPU." in site.text("SUM-main")
    assert site.findings() == set()


def test_widening_after_the_run_stops_the_release(site):
    install(site.python, "unrelated", "2.0")
    site.requalify()
    site.sign(ENGINEER)
    site.sign(QA, "CHG-main-001", rulings=ApprovalDecisions(repeat=("OQ-2",)))
    with pytest.raises(RefusedError, match="was widened since"):
        site.sign(QA, "SUM-main")
    assert [run.protocol for run in site.requalify().runs] == ["OQ-001"]
    site.approve()
    assert site.status().state == "qualified"


def test_no_run_precedes_the_approval_of_drift_and_none_carries_more_than_allowed(site, monkeypatch):
    precision(site)
    site.requalify()
    order = dataclasses.replace(
        formal_run.prepare(site.workspace), change=site.view.open_change("main").entry.hash
    )
    with pytest.raises(RefusedError, match="was not approved before the run"):
        formal_run.run(site.workspace, actor(ENGINEER), order)
    site.approve(decision=DECISION)

    def everything(tested, release, scope):
        return {
            test.id: test for test in scope if test.id == "OQ-1" and test.protocol == tested.specification.id
        }

    monkeypatch.setattr(formal_run, "may_carry", everything)
    with pytest.raises(WaitingError, match="carries OQ-1 forward"):
        site.requalify()
    with monkeypatch.context() as doctored:
        doctored.setattr(summary, "rejection_reason", lambda *arguments: None)
        site.summarise()
    assert "carries OQ-1 forward, which CHG-main-001 v1 does not allow" in site.problems()


def test_a_stack_that_changes_during_a_run_invalidates_it(site, monkeypatch):
    monkeypatch.setenv("MISHAP", "import calc; open(calc.__file__, 'a').write('# edited')")
    [run] = site.run("OQ-001")
    assert {(result.verdict, result.reason) for result in run.results.results} == {
        ("inconclusive", "stack_changed")
    }
    assert site.findings() == {"release"}  # which the deviation holds


def test_a_faulty_update_is_caught_and_blocks(site):
    install(site.python, "calc", "1.11", BROKEN)
    site.requalify()
    site.approve(decision=DECISION)
    stop = site.requalify()
    assert (stop.stage, stop.verdict) == ("deviation", "fail")
    assert site.status().state == "blocked"
    install(site.python, "calc", "1.12", CALC)
    assert site.requalify().revised == ["IQ-001.yaml: package.calc from 1.11 to 1.12"]
    site.approve(decision=DECISION)
    assert site.requalify().stage == "deviation"
    site.write_up("DEV-0005")
    assert site.requalify().stage == "signature"
    site.approve()
    assert site.status().state == "qualified"
    assert site.findings() == set()
    assert "DEV-0005: Retested in RUN-0007" in site.text("SUM-main")
    assert all(verify(path).valid for path in site.files("documents/*"))
