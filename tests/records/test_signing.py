import datetime

import pytest
from pydantic import ValidationError

from tests.change.support import Site
from tests.support.lab import ENGINEER, QA, actor
from tests.support.office import text_of
from validation.ledger.documents.deviation import Investigation
from validation.ledger.events import ExternalApproval, PolicyProposed, Revoked, Signed, WithdrawalProposed
from validation.ledger.policy import Policy, default_policy
from validation.schema.errors import RefusedError, WaitingError
from validation.verifier.verify import verify
from validation.workflow.operation.status import status
from validation.workflow.release.deviation_reports import write_up
from validation.workflow.reports.reissue import reissue
from validation.workflow.signing import people
from validation.workflow.signing.sign_items import record_external

REPORT = "IQ-001-R-main"
FOUND = Investigation(cause="A wrong setting", impact="None", action="Corrected")


def policy_with(**changes):
    present = default_policy().model_dump(mode="json")
    return Policy.model_validate(
        present | changes | {"signatures": present["signatures"] | changes.get("signatures", {})}
    )


def adopt(lab, **changes):
    item = people.propose(
        lab.workspace, actor(ENGINEER), PolicyProposed(policy=policy_with(**changes), reason="SOP")
    )
    if lab.view.person(QA):
        lab.sign(QA, lab.view.label(item))


def state(lab):
    return status(lab.workspace, *lab.workspace.target(None)).state


def signature(lab, name, meaning="approved", **fields):
    document = lab.view.document(name)
    return Signed(item=document.entry.hash, content=document.event.content, meaning=meaning, **fields)


def test_two_people_qualify_a_system(at):
    lab = at("qualified")
    assert [path.name.rpartition("-")[0] for path in lab.files("documents/*")] == [
        f"{REPORT}-v1",
        "IQ-001-v1",
        "SUM-main-v1",
    ]
    assert lab.findings() == set()
    assert [state(at(stage, stage)) for stage in ("approved", "executed")] == [
        "not_qualified",
        "awaiting_signature",
    ]
    assert state(lab) == "qualified"


@pytest.mark.parametrize("stage", ["staffed", "authored"])
def test_nothing_runs_before_approval(at, stage):
    with pytest.raises(WaitingError, match="Not approved: IQ-001"):
        at(stage).run()


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("protocols/IQ-001.yaml", ">=3.9", ">=2", "IQ-001.yaml changed"),
        ("requirements.yaml", "recent", "any", "requirements"),
    ],
)
def test_an_edit_after_approval_is_refused(at, file, old, new, named):
    lab = at("approved")
    (lab.root / file).write_text((lab.root / file).read_text().replace(old, new))
    with pytest.raises(WaitingError, match=named):
        lab.run()
    assert [task.label for task in lab.tasks(ENGINEER)] == ["IQ-001 v2"]


def test_comments_and_line_endings_are_no_edit(at):
    lab = at("approved")
    path = lab.root / "protocols/IQ-001.yaml"
    path.write_bytes(b"# a note\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert lab.tasks(ENGINEER) == []


def test_an_executor_with_the_qa_role_cannot_approve_their_run(at):
    lab = at("approved")
    lab.enrol("Both", "engineer", "qa", by=[ENGINEER, QA])
    lab.run(name="Both")
    lab.summarise()
    lab.sign("Both", REPORT)
    lab.sign(ENGINEER)
    assert lab.tasks("Both", alone=True) == []
    for item in (REPORT, "SUM-main"):
        with pytest.raises(RefusedError, match="wrote or executed"):
            lab.sign("Both", item, alone=True)
    lab.forge("Both", signature(lab, REPORT))
    assert "wrote or executed" in lab.problems()


def test_only_the_executor_signs_as_executed(at):
    lab = at("approved")
    lab.enrol("Second Engineer", "engineer")
    lab.run()
    for name in ("Second Engineer", QA):
        with pytest.raises(RefusedError, match="as executed by Test Engineer"):
            lab.sign(name, REPORT)


def test_automation_executes_and_never_approves(at):
    lab = at("approved")
    lab.enrol("Nightly", "automation")
    lab.run(name="Nightly")
    assert [made.meaning for made in lab.sign("Nightly")] == ["executed"]
    with pytest.raises(RefusedError, match="never approves"):
        lab.sign("Nightly", REPORT)
    with pytest.raises(RefusedError, match="cannot write a summary"):
        lab.summarise("Nightly")
    with pytest.raises(RefusedError, match="cannot execute"):
        lab.run(name=QA)


def test_one_person_alone_is_marked(at):
    lab = at("founded")
    lab.sign(ENGINEER)
    assert lab.tasks(ENGINEER) == []
    with pytest.raises(RefusedError, match="--alone"):
        lab.sign(ENGINEER, "IQ-001")
    lab.sign(ENGINEER, alone=True)
    lab.run()
    lab.summarise()
    lab.sign(ENGINEER)
    lab.sign(ENGINEER, alone=True)
    assert len(lab.files("documents/*")) == 3
    for path in lab.files("documents/*"):
        assert "not independently approved" in text_of(path)
        assert "not_independent" in {finding.kind for finding in verify(path).findings}
    assert "not independently approved" in status(lab.workspace, *lab.workspace.target(None)).message


def test_working_alone_cannot_be_hidden_or_outlive_the_first_approver(at):
    hidden, late = at("founded", "hidden"), at("authored", "late")
    hidden.sign(ENGINEER)
    hidden.forge(ENGINEER, signature(hidden, "IQ-001"))
    assert "wrote or executed" in hidden.problems()
    late.append(ENGINEER, Revoked(person=QA, reason="In the way"))
    with pytest.raises(RefusedError, match="wrote or executed"):
        late.append(ENGINEER, signature(late, "IQ-001", independent=False))


def test_a_policy_can_forbid_working_alone(at):
    lab = at("founded")
    adopt(lab, alone=False)
    lab.sign(ENGINEER)
    assert lab.tasks(ENGINEER, alone=True) == []


def test_rejection_needs_a_reason_and_is_final(at):
    lab = at("authored")
    with pytest.raises(RefusedError, match="needs its reason"):
        lab.sign(QA, "IQ-001", reject=True)
    lab.sign(QA, "IQ-001", reject=True, comment="Too loose")
    with pytest.raises(RefusedError, match="it was rejected"):
        lab.sign(QA, "IQ-001")
    assert lab.tasks(ENGINEER) == []
    assert "Too loose" in text_of(lab.root / "drafts/IQ-001-v1.docx")
    assert "was rejected" in verify(lab.root / "drafts/IQ-001-v1.docx").problems[0].message
    assert [made.label for made in lab.sign(ENGINEER, "IQ-001")] == ["IQ-001 v2"]


def test_a_summary_waits_for_its_reports(at):
    lab = at("executed")
    with pytest.raises(RefusedError, match=f"rests on {REPORT} v1"):
        lab.sign(QA, "SUM-main")
    lab.sign(QA, REPORT, reject=True, comment="Wrong template")
    assert lab.tasks(QA) == []
    reissue(lab.workspace, actor(ENGINEER), REPORT, "New template")
    lab.summarise()
    assert [made.label for made in lab.sign_all()[2:]] == [f"{REPORT} v2", "SUM-main v2"]
    assert state(lab) == "qualified"


def test_a_signature_is_refused_if_the_item_was_replaced_after_listing(at):
    from validation.workflow.signing.sign_items import sign

    lab = at("authored")
    listed = lab.tasks(QA)
    lab.write_protocol(expect=">=2")
    lab.sign(ENGINEER)
    with pytest.raises(RefusedError, match="a later version replaces it"):
        sign(lab.workspace, actor(QA), listed)


def test_a_policy_orders_meanings_and_needs_the_approver(at):
    lab = at("staffed")
    lab.enrol("Test Reviewer", "reviewer", by=[ENGINEER, QA])
    steps = [("authored", "engineer"), ("reviewed", "reviewer"), ("approved", "qa")]
    policy = policy_with(signatures={"protocol": [{"meaning": meaning, "by": by} for meaning, by in steps]})
    people.propose(lab.workspace, actor(ENGINEER), PolicyProposed(policy=policy, reason="SOP 12"))
    assert lab.view.policy == default_policy()
    lab.sign(QA)
    lab.sign(ENGINEER)
    with pytest.raises(RefusedError, match="as reviewed"):
        lab.sign(QA, "IQ-001")
    assert [made.meaning for name in ("Test Reviewer", QA) for made in lab.sign(name)] == [
        "reviewed",
        "approved",
    ]
    assert verify(lab.files("documents/*")[0]).problems == []


@pytest.mark.parametrize(
    "steps",
    [
        [("executed", "engineer")],
        [("approved", "qa"), ("executed", "engineer")],
        [("executed", "engineer"), ("approved", "automation")],
        [("executed", "engineer"), ("approved", "engineer")],
    ],
)
def test_no_policy_gives_up_independence(steps):
    with pytest.raises(ValidationError):
        policy_with(signatures={"report": [{"meaning": meaning, "by": by} for meaning, by in steps]})


def approve_in_ink(lab, approver="Site QA", days=0):
    (lab.root.parent / "scan.pdf").write_bytes(b"%PDF signed in ink")
    date = datetime.datetime.now(datetime.UTC).date() + datetime.timedelta(days)
    external = ExternalApproval(approver=approver, date=date, system="paper", reference="QA-2041")
    return record_external(
        lab.workspace, actor(ENGINEER), "IQ-001", external, lab.root.parent / "scan.pdf", None, ""
    )


def test_an_external_approval_prints_as_such(at):
    lab = at("authored")
    with pytest.raises(RefusedError, match="allows no external"):
        approve_in_ink(lab)
    adopt(lab, external=["protocol"])
    path = lab.root / "records" / approve_in_ink(lab).file
    assert "approved externally, recorded by Test Engineer" in text_of(path)
    assert "QA-2041" in text_of(path)
    assert verify(path).problems == []
    assert b"%PDF signed in ink" in [file.read_bytes() for file in lab.files("evidence/*/*")]
    assert lab.run()[0].results.verdict == "pass"


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [({"approver": "test engineer"}, "their own"), ({"days": 3}, "date"), ({"days": -3}, "date")],
)
def test_an_external_approval_is_someone_elses_and_of_this_content(at, arguments, refusal):
    lab = at("authored")
    adopt(lab, external=["protocol"])
    with pytest.raises(RefusedError, match=refusal):
        approve_in_ink(lab, **arguments)


def test_a_failed_run_stays_and_blocks_until_a_new_summary(at, monkeypatch):
    lab = at("qualified")
    adopt(lab, separate_documents=True)
    with monkeypatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "3")
        assert lab.run()[0].results.verdict == "fail"
        assert state(lab) == "changed"
    lab.run()
    assert state(lab) != "qualified"
    with pytest.raises(WaitingError, match="OMP_NUM_THREADS has changed"):
        lab.summarise()
    site = Site(lab.root)
    site.requalify()
    site.approve(decision="Nothing was analysed meanwhile.")
    site.requalify()
    with pytest.raises(WaitingError, match="DEV-0002 is open"):
        lab.summarise()
    write_up(lab.workspace, actor(ENGINEER), ["DEV-0002"], FOUND)
    lab.summarise()
    lab.sign_all()
    assert state(lab) == "qualified"
    report = text_of(lab.files(f"documents/{REPORT}-v3-*")[0])
    assert all(f"RUN-000{number}" in report for number in (1, 2, 3))
    (old,) = lab.files("documents/SUM-main-v1-*")
    assert "superseded by SUM-main v2" in str(verify(old, workspace=lab.workspace).findings)


def test_a_failing_protocol_leaves_the_summary_only_by_approved_withdrawal(at):
    lab = at("approved")
    lab.write_protocol("IQ-002", expect="<3")
    lab.sign_all()
    lab.run()
    (lab.root / "protocols/IQ-002.yaml").unlink()
    assert lab.summarise().event.outcome == "fail"
    lab.sign_all()
    assert state(lab) == "not_qualified"
    people.propose(lab.workspace, actor(ENGINEER), WithdrawalProposed(protocol="IQ-002", reason="Not needed"))
    assert lab.summarise().event.outcome == "fail"
    lab.sign(QA)
    with pytest.raises(WaitingError, match="DEV-0002 is open"):
        lab.summarise()
    write_up(lab.workspace, actor(ENGINEER), ["DEV-0002"], FOUND.model_copy(update={"accepted": "Withdrawn"}))
    assert lab.summarise().event.outcome == "pass"


def test_an_untested_requirement_is_no_pass(at):
    lab = at("executed")
    with (lab.root / "requirements.yaml").open("a") as file:
        file.write("  - {id: URS-02, text: Nobody tests this.}\n")
    assert lab.summarise().event.outcome == "inconclusive"


def test_runs_on_different_configurations_make_no_summary(at, monkeypatch):
    lab = at("executed")
    lab.write_protocol("IQ-002")
    lab.sign_all()
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    lab.run("IQ-002")
    with pytest.raises(WaitingError, match=r"env\.OMP_NUM_THREADS (differs|has changed)"):
        lab.summarise()
