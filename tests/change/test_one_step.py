"""The default path from an update to a release: one record, and two signatures."""

import pytest

from tests.change.support import BROKEN, CALC
from tests.support import office
from tests.support.command import qualify
from tests.support.environments import install
from tests.support.lab import ENGINEER, QA
from validation.ledger.policy import RequiredSignature, default_policy
from validation.ooxml.sealing import embedded_data
from validation.schema.errors import DamagedError, InputError, RefusedError
from validation.suite.protocol_file import Protocol
from validation.verifier.releases.pins import pinned_version
from validation.verifier.verify import verify
from validation.workflow.changes import pins
from validation.workflow.release import requalification_record
from validation.workflow.reports.reading_copies import reading_copy
from validation.workflow.reports.reissue import regenerates
from validation.workflow.signing.request_file import RequestFile


def test_an_update_takes_one_record_and_two_signatures(lab):
    signatures, documents = len(lab.view.state.signatures), lab.files("documents/*")
    inside, engineer, qa = ("-C", lab.root), lab.credentials(ENGINEER), lab.credentials(QA)
    install(lab.python, "calc", "1.11", CALC)
    ran = qualify(*inside, "requalify", "--reference", "CC-0042", *engineer, "--json", expect=3).json
    assert [run["protocol"] for run in ran["runs"]] == ["IQ-001", "OQ-001"]
    assert ran["awaiting"] == [f"SUM-main v2: authored by {ENGINEER}, then approved by {QA}"]
    assert lab.view.label(lab.view.approved("IQ-001")) == "IQ-001 v1"

    assert "needs your --conclusion" in qualify(*inside, "sign", "--pending", *engineer, expect=0).out
    assert "needs your conclusion" in qualify(*inside, "sign", "SUM-main", *engineer, expect=2).err
    qualify(*inside, "sign", "--pending", "--conclusion", "Still fit.", *engineer, expect=0)
    assert "asks for a decision" in qualify(*inside, "sign", "--pending", *qa, expect=2).err
    assert "SUM-main v2 awaits signature" in qualify(*inside, "status", expect=3).out
    qualify(*inside, "sign", "--pending", "--decision", "No batch ran.", *qa, expect=0)

    assert (lab.status().state, lab.findings()) == ("qualified", set())
    assert len(lab.view.state.signatures) == signatures + 2 and lab.tasks(ENGINEER) == []
    assert lab.view.label(lab.view.approved("IQ-001")) == "IQ-001 v2"
    [record] = set(lab.files("documents/*")) - set(documents)
    assert verify(record).valid and regenerates(lab.workspace, lab.view.document("SUM-main"))
    text = lab.text("SUM-main")
    for words in (
        "calc from 1.10 to 1.11",
        "accepts as the pinned version: calc 1.11",
        "Tests repeated: 3 of 5",
        "Carried forward from RUN-0003",
        "CC-0042",
        "Conclusion: Still fit.",
        "No batch ran.",
    ):
        assert words in text
    inside_it = [
        r["id"] for run in embedded_data(record.read_bytes())["runs"] for r in run["results"]["results"]
    ]
    assert inside_it == ["IQ-1", "IQ-2", "OQ-1", "OQ-2", "PQ-1"]

    # The next update builds on the accepted pin and on carried results, and its file is no larger.
    install(lab.python, "calc", "1.12", CALC)
    lab.requalify()
    lab.conclude()
    lab.decide()
    assert (lab.status().state, lab.findings()) == ("qualified", set())
    newest = verify(lab.files("documents/SUM-main-v3*")[0])
    assert newest.valid and newest.checked == verify(record).checked


def test_a_range_still_fails_and_the_record_says_so(lab):
    lab.edit("protocols/IQ-001.yaml", "1.10", '">=1.10, <2"')
    lab.sign_all()
    lab.release()
    install(lab.python, "calc", "2.0", CALC)
    stop = lab.requalify()
    assert (stop.revised, stop.stage, stop.verdict) == ([], "deviation", "fail")
    assert "FAIL: main is not released" in lab.draft_text()
    assert (lab.requalify().verdict, lab.awaiting()) == ("fail", ["SUM-main v3"])
    lab.conclude()
    lab.decide()
    assert (lab.status().state, lab.problems()) == ("blocked", "")


@pytest.mark.slow
def test_a_faulty_update_is_rolled_back_and_its_pin_never_comes_into_force(lab):
    install(lab.python, "calc", "1.11", BROKEN)
    assert lab.requalify().verdict == "fail"
    install(lab.python, "calc", "1.10", CALC)
    stop = lab.requalify()
    assert (stop.stage, stop.verdict) == ("deviation", "inconclusive")
    assert "a deviation is open: main is not released" in lab.draft_text()
    lab.approve(decision="No batch ran.")
    assert lab.status().state == "blocked"
    lab.write_up("DEV-0005")
    assert lab.requalify("As qualified.").stage == "signature"
    lab.approve()  # QA has decided on this change already
    assert (lab.status().state, lab.findings()) == ("qualified", set())
    assert [bool(lab.view.approval(d)) for d in lab.view.state.documents["IQ-001"]] == [True, False, True]
    assert "No batch ran." in lab.text("SUM-main")
    assert all(verify(path).valid for path in lab.files("documents/*"))


def test_qa_sends_the_record_back_for_more_tests_or_rejects_it(lab):
    install(lab.python, "unrelated", "2.0")
    lab.requalify()
    lab.conclude()
    with pytest.raises(InputError, match="repeated iq already"):
        lab.decide("", repeat=("iq",))
    with pytest.raises(InputError, match="none can be omitted"):
        lab.decide("", omit=("pq",))
    said = qualify("-C", lab.root, "sign", "--pending", "--repeat", "OQ-2", *lab.credentials(QA), expect=0)
    assert "qualify requalify" in said.out and lab.status().state == "in_requalification"
    [run] = lab.requalify().runs
    assert [(r.id, r.carried) for r in run.results.results] == [("OQ-1", "RUN-0002"), ("OQ-2", None)]
    assert f"{QA} sent SUM-main v2 back to repeat OQ-2" in lab.draft_text()
    lab.conclude()
    lab.sign(QA, "SUM-main", reject=True, comment="Why was it updated?")
    assert (lab.requalify().stage, lab.awaiting()) == ("rejected", [])
    assert lab.requalify(reason="Security fix").runs == []
    assert all(words in lab.draft_text() for words in ("Why was it updated?", "Security fix"))
    lab.conclude()
    lab.decide("")
    assert (lab.status().state, lab.findings()) == ("qualified", set())


@pytest.mark.slow
def test_a_widening_outlives_a_further_update(lab):
    install(lab.python, "unrelated", "2.0")
    lab.requalify()
    lab.conclude()
    lab.decide(repeat=("pq",))
    install(lab.python, "unrelated", "3.0")
    assert [run.protocol for run in lab.requalify().runs] == ["IQ-001", "PQ-001"]
    lab.conclude()
    with pytest.raises(RefusedError, match="asks for a decision"):  # the first was about the first update
        lab.decide("")


@pytest.mark.slow
def test_a_revised_test_is_still_approved_before_it_runs(lab):
    install(lab.python, "calc", "1.11", CALC)
    lab.edit("protocols/IQ-001.yaml", '">=3.9"', '">=3.8"')
    stop = lab.requalify()
    assert (stop.stage, stop.runs) == ("approval", ())
    lab.approve(decision="It stands.")
    assert lab.requalify().stage == "signature" and lab.awaiting() == ["SUM-main v2"]
    lab.conclude()
    lab.decide("")
    assert (lab.status().state, lab.findings()) == ("qualified", set())


@pytest.mark.slow
def test_a_pin_that_another_target_shares_waits_for_a_person(lab):
    lab.edit("system.yaml", "targets:\n", "targets:\n  next: {device: cpu}\n")
    install(lab.python, "calc", "1.11", CALC)
    ran = qualify(
        "-C", lab.root, "requalify", "--target", "main", *lab.credentials(ENGINEER), "--json", expect=3
    )
    assert (ran.json["stage"], ran.json["runs"]) == ("approval", [])


@pytest.mark.parametrize(
    ("fact", "is_pin"),
    [("package.calc", True), ("gpu.*.capability", False), ("torch.device.0.capability", False)],
)
def test_another_kind_of_gpu_is_no_moved_pin(tmp_path, fact, is_pin):
    path = tmp_path / "iq.yaml"
    path.write_text(f"id: IQ-9\nkind: iq\ntitle: T\ntests: [{{id: T, fact: '{fact}', expect: '9.0'}}]\n")
    [case] = Protocol(path).freeze(()).cases
    assert pinned_version(case) == ("9.0" if is_pin else None)


@pytest.mark.slow
def test_a_record_tells_that_its_assessment_was_once_rejected(lab):
    install(lab.python, "unrelated", "2.0")
    lab.edit("protocols/model.bin", "1", "2")
    assert lab.requalify().stage == "approval"
    lab.sign(ENGINEER, "CHG-main-001")
    lab.sign(QA, "CHG-main-001", reject=True, comment="Neither update is wanted.")
    lab.edit("protocols/model.bin", "2", "1")
    assert lab.requalify().stage == "signature"
    assert f"{QA} rejected CHG-main-001 v1: Neither update is wanted." in lab.draft_text()


@pytest.mark.slow
@pytest.mark.parametrize("undone", [True, False])
def test_a_rejected_revision_that_stays_in_its_file_holds_up_the_tests(lab, undone):
    lab.edit("protocols/pq.yaml", "The model loads", "It loads")
    lab.sign(ENGINEER)
    lab.sign(QA, "PQ-001", reject=True, comment="Too vague.")
    install(lab.python, "calc", "1.11", CALC)
    stop = lab.requalify()
    assert (stop.stage, stop.runs) == ("approval", ())
    assert stop.awaiting[0].startswith("PQ-001 v2 was rejected, and its file still has that revision")
    assert stop.message.endswith("qualify sign PQ-001")
    if undone:
        lab.edit("protocols/pq.yaml", "It loads", "The model loads")
    else:
        lab.sign(ENGINEER, "PQ-001")
        lab.sign(QA, "PQ-001")
    assert ("PQ-001" in [run.protocol for run in lab.requalify().runs]) != undone
    lab.conclude()
    lab.decide()
    assert (lab.status().state, lab.findings()) == ("qualified", set())


@pytest.mark.slow
def test_a_stricter_policy_overtakes_a_record_that_awaits_signature(lab):
    install(lab.python, "calc", "1.11", CALC)
    lab.requalify()
    lab.adopt(approval_before_testing=True)
    with pytest.raises(RefusedError, match="policy now wants its parts signed"):
        lab.conclude()
    stop = lab.requalify()
    assert (stop.stage, [line.partition(":")[0][:6] for line in stop.awaiting]) == (
        "approval",
        ["IQ-001", "CHG-ma"],
    )
    lab.approve(decision="It stands.")
    assert len(lab.requalify().runs) == 2 and lab.awaiting() == ["SUM-main v3"]
    lab.conclude()
    lab.decide("")
    assert (lab.status().state, lab.findings()) == ("qualified", set())


@pytest.mark.parametrize(
    ("reviewed", "fields", "replaced"),
    [
        ((), {}, {"report", "change", "protocol"}),
        ((), {"approval_before_testing": True}, {"report"}),
        ((), {"separate_documents": True}, set()),
        ((), {"external": ("summary",)}, set()),
        ((), {"external": ("summary", "report", "change")}, {"report", "change"}),
        (("protocol",), {}, {"report", "change"}),
        (("report",), {}, set()),
        (("report", "summary"), {}, {"report", "change", "protocol"}),
    ],
)
def test_a_record_never_spares_a_review_that_the_site_wants(reviewed, fields, replaced):
    review, signatures = RequiredSignature(meaning="reviewed", by="reviewer"), default_policy().signatures
    signatures |= {kind: (signatures[kind][0], review, signatures[kind][1]) for kind in reviewed}
    policy = default_policy().model_copy(update={"signatures": signatures, **fields})
    assert {kind for kind in ("report", "change", "protocol") if policy.record_replaces(kind)} == replaced


def test_verify_finds_a_false_claim(lab, monkeypatch):
    honest = requalification_record.claims_of

    def flattering(*arguments):
        claims = honest(*arguments)
        none = dict.fromkeys(claims.not_retested, ())
        return claims.model_copy(update={"not_retested": none, "changes": claims.changes[:1]})

    install(lab.python, "unrelated", "2.0")
    monkeypatch.setattr(requalification_record, "claims_of", flattering)
    monkeypatch.setattr(requalification_record, "signing_blocker", lambda *arguments: None)
    lab.requalify()
    problems = lab.problems()
    assert "what was not retested does not follow" in problems
    assert "leaves out that package.unrelated changed" in problems


@pytest.mark.slow
def test_a_limit_cannot_pass_for_a_moved_pin(lab, monkeypatch):
    install(lab.python, "calc", "1.11", CALC)
    lab.edit("protocols/IQ-001.yaml", '">=3.9"', '">=3.1"')
    with monkeypatch.context() as doctored:
        doctored.setattr(pins, "moved_pins", lambda *arguments: [])
        doctored.setattr("validation.verifier.releases.record.moved_pins", lambda *arguments: [])
        lab.requalify()
    assert "IQ-001 v2 differs from IQ-001 v1 in more than the versions" in lab.problems()
    with pytest.raises(DamagedError, match="in more than the versions"):
        lab.conclude()


@pytest.mark.slow
def test_the_rounds_that_earlier_tutorials_gave_still_end_in_a_release(lab):
    engineer, qa, decided = lab.credentials(ENGINEER), lab.credentials(QA), ("--decision", "No batch ran.")

    def run(*words, expect=0):
        qualify("-C", lab.root, *words, expect=expect)

    def signed(*decision):
        run("sign", "--pending", *engineer)
        run("sign", "--pending", *decision, *qa)

    install(lab.python, "calc", "1.11", CALC)
    run("requalify", "--reason", "Nightly update", "--reference", "CC-0042", *engineer, expect=3)
    signed()
    run("requalify", "--conclusion", "The results are unchanged.", *engineer, expect=3)
    signed(*decided)
    run("status")
    assert "CC-0042" in lab.text("SUM-main")

    install(lab.python, "calc", "1.12", BROKEN)
    run("requalify", "--reason", "Nightly update", *engineer, expect=1)
    signed(*decided)
    run("requalify", *engineer, expect=1)
    install(lab.python, "calc", "1.11", CALC)
    run("requalify", "--reason", "Rolled back", *engineer, expect=3)
    signed(*decided)
    run("requalify", *engineer, expect=3)
    lab.write_up("DEV-0007")
    run("requalify", "--conclusion", "As qualified.", *engineer, expect=3)
    signed()
    run("status")
    run("verify")


@pytest.mark.slow
def test_qa_signs_the_record_from_a_request_file(lab, tmp_path):
    install(lab.python, "calc", "1.11", CALC)
    lab.requalify()
    lab.conclude()
    inside, request = ("-C", lab.root), tmp_path / "request.zip"
    qualify(*inside, "request", request, expect=0)
    qualify(
        "sign", "--pending", "--decision", "It stands.", "--request", request, *lab.credentials(QA), expect=0
    )
    qualify(*inside, "import", RequestFile(request).reply, expect=0)
    assert (lab.status().state, lab.findings()) == ("qualified", set())
    qualify(*inside, "export", tmp_path / "package.zip", expect=0)
    assert verify(tmp_path / "package.zip").valid
    qualify(*inside, "reissue", "IQ-001", "--reason", "For the file", *lab.credentials(ENGINEER), expect=0)
    lab.sign_all()
    assert (lab.status().state, "1.11" in lab.text("IQ-001")) == ("qualified", True)


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_a_record_with_too_much_to_say_keeps_to_four_pages(lab, tmp_path):
    talk = "The supplier's bulletin of last week, which the lab discussed at length, explains it. " * 12
    fact = "  - {{id: T-{0}, title: {1}, verifies: URS-01, fact: python.version, expect: '>=3.9'}}\n"
    for number in range(2, 12):
        tests = "".join(fact.format(n, "A long title " * 8) for n in range(6))
        header = f"id: IQ-{number:03}\nkind: iq\ntitle: {'Software of many kinds ' * 6}\ntests:\n"
        (lab.root / f"protocols/more-{number}.yaml").write_text(header + tests)
    lab.sign_all()
    lab.release()
    for path in lab.root.glob("protocols/more-*.yaml"):
        path.write_text(path.read_text().replace(">=3.9", ">=3.8"))
    lab.sign(ENGINEER, comment=talk)
    lab.sign(QA)
    for number in range(40):
        install(lab.python, f"a_package_with_a_rather_long_name_{number}", "2024.10.31.post1+local.build.7")
    install(lab.python, "calc", "1.11", BROKEN)
    copies = []

    def keep():
        copies.append(tmp_path / f"{len(copies)}.docx")
        copies[-1].write_bytes(reading_copy(lab.workspace.records(), lab.view.document("SUM-main")))

    assert lab.requalify(reason=talk, reference="CC-0042").verdict == "fail"
    lab.conclude(text=talk[:400])
    lab.decide(talk[:400])
    keep()
    install(lab.python, "calc", "1.12", CALC)
    lab.requalify()
    lab.write_up(*map(lab.view.deviation_label, lab.view.open_deviations("main")))
    lab.requalify()
    lab.conclude(text=talk[:400])
    lab.sign(QA, "SUM-main", reject=True, comment=talk[:400])
    keep()
    lab.requalify(reason=f"Again. {talk}")
    lab.conclude(text=talk[:400])
    lab.approve(decision=talk[:400])
    keep()
    assert lab.status().state == "qualified"
    for pages in map(office.pages, office.convert(copies, tmp_path)):
        assert len(pages) <= 4 and "calc from 1.10 to 1.1" in pages[0]
        assert pages[0].count("Loosened in IQ-0") == 4 and "And 6 more" in pages[0]
