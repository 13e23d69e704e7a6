"""Studies in a real workspace: which runs count, revisions, packages, and what `verify` recomputes."""

import zipfile
from dataclasses import replace
from unittest import mock

import pytest

from tests.change.support import FOUND
from tests.selection.support import STUDY, Bench, set_boards
from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, actor, git
from tests.web.support import Reader
from validation.ledger.certificates import fingerprint
from validation.readers.yamlfile import read_yaml
from validation.schema.base import canonical
from validation.schema.errors import DamagedError, InputError, RefusedError, WaitingError
from validation.schema.exhibits import Table
from validation.schema.results import Verdict
from validation.selection import award_document, decision, plan_document
from validation.selection.award import ThresholdResult
from validation.verifier.study_tables import misprints
from validation.verifier.verify import verify
from validation.web.sources import WorkspaceSource
from validation.workflow.release.deviation_reports import write_up
from validation.workflow.reports.inspection_package import export
from validation.workflow.reports.reissue import regenerates, reissue
from validation.workflow.signing.pending import drafts_in
from validation.workflow.study import adoption, award_report
from validation.workflow.study.registration import study_drafts

FILE = "studies/study.yaml"


def runs(ranking, name):
    return [(a.label, a.verdict or a.why) for a in ranking.attempts if a.candidate == name]


def test_runs_before_approval_do_not_count(unregistered, tmp_path):
    bench = unregistered.copy(tmp_path / "lab")
    bench.sign(ENGINEER, "S-1")
    with pytest.raises(WaitingError, match="S-1 is not approved"):
        bench.award()
    bench.sign(QA, "S-1")
    ranking = bench.ranking()
    assert runs(ranking, "quick") == [("RUN-0001", "it began before the study was approved")]
    assert (ranking.winner, ranking.outcome) == (None, "inconclusive")


def test_the_signed_report_and_its_winners_qualification(bench, tmp_path):
    with pytest.raises(WaitingError, match="no award yet"):
        adoption.winner_of(bench.workspace, "S-1")
    text = bench.issue()
    for said in ("Winner: quick", "1.55", "lent board B", "cover 80%", "No: it began", "device-reported"):
        assert said in text
    assert "Boards <b>&</b> {{ 7 * 7 }}" in text
    assert bench.problems() == ""
    assert verify(bench.files("documents/S-1-AWARD*")[0]).problems == []
    assert regenerates(bench.workspace, bench.view.document("S-1-AWARD"))

    qualify("-C", bench.root, "study", "adopt", "S-1", tmp_path / "new", expect=0)
    new = Bench(tmp_path / "new").workspace
    (test,) = read_yaml(new.root / "protocols/pq.yaml").data["tests"]
    assert (test["id"], test["verifies"], test["identity"]["sdk"]) == ("A", ["URS-01", "S-1-T1"], "2.10")
    assert float(test["limits"]["latency_ms"]["p50"]["at_most"]) == 50
    texts = {requirement.id: requirement.text for requirement in new.requirements}
    assert (texts["URS-01"], texts["S-1-T1"]) == ("Python is recent.", "p50 latency (ms) for w at most 50.")
    assert new.protocols["PQ-1"].freeze().cases
    assert "URS-01-STACK" in [each.id for each in new.protocols["IQ-001"].traced(new.requirements)]
    bench.edit("protocols/engine.txt", "2", "3")
    with pytest.raises(InputError, match="no longer what quick won on"):
        adoption.winner_of(bench.workspace, "S-1")


def test_an_award_is_read_and_signed_on_the_review_page(bench):
    bench.award()
    for name in (ENGINEER, QA):
        bench.credentials(name)
    reader = Reader(WorkspaceSource(bench.root))
    assert "Winner: quick" in reader.document("S-1-AWARD").sign(ENGINEER, "authored").text
    reader.document("S-1-AWARD").sign(QA)
    assert bench.view.approved("S-1-AWARD") and bench.problems() == ""
    assert {seen.status for seen in reader.everything().values()} == {200}


def test_new_weights_are_a_visible_revision_with_both_rankings(bench):
    bench.award()
    bench.edit(FILE, "weight: 70%", "weight: 20%")  # quick: 0.2 × 2 + 0.8 × 0.5 = 0.8
    bench.edit(FILE, "weight: 30%", "weight: 80%")
    assert bench.ranking().winner == "quick"
    assert "not approved" in bench.warnings.said[-1]
    bench.register()
    with pytest.raises(RefusedError, match="S-1 v1 was revised since"):
        bench.sign(ENGINEER, "S-1-AWARD")
    text = bench.issue()
    for said in ("Winner: cheap", "Ranking under S-1 v1. Winner: quick", "latency_ms.p50 weight0.70.2"):
        assert said in text
    assert bench.problems() == ""


@pytest.mark.slow
def test_a_new_run_is_pooled_and_a_new_stack_is_scored_afresh(bench, boards):
    bench.issue()
    bench.award()
    set_boards(boards, A={"pace_s": 0.008})
    bench.run()
    with pytest.raises(RefusedError, match="RUN-0003 was made since"):
        bench.sign(ENGINEER, "S-1-AWARD")
    assert "superseded" in bench.findings()
    assert bench.ranking().standing("quick").tied_with == ("cheap",)
    bench.edit("system.yaml", "device: cpu", "device: cpu, env: {OMP_NUM_THREADS: '7'}")
    bench.run()
    ranking = bench.ranking()
    assert ranking.winner == "cheap"
    assert runs(ranking, "quick")[2:] == [
        ("RUN-0003", "it was a pass, before env.OMP_NUM_THREADS changed"),
        ("RUN-0004", "pass"),
    ]


def test_a_stack_that_no_longer_runs_does_not_win_on_its_past(bench, boards):
    assert bench.ranking().winner == "quick"
    bench.edit("system.yaml", "device: cpu", "device: cpu, env: {OMP_NUM_THREADS: '7'}")
    set_boards(boards, A={"status": 1})
    bench.run()
    ranking = bench.ranking()
    assert ("RUN-0002", "it was a pass, before env.OMP_NUM_THREADS changed") in runs(ranking, "quick")
    assert ranking.winner is None


def test_a_candidate_in_a_fleet_is_one_node(bench):
    bench.edit("system.yaml", "device: cpu", "device: cpu, hosts: [n1, n2]")
    with pytest.raises(InputError, match="line 12: quick: main has several nodes"):
        study_drafts(bench.workspace)
    bench.edit(FILE, "{w: B}", "{w: B}\n    target: main/n2")
    bench.edit(FILE, "{w: A}", "{w: A}\n    target: main/n3")
    with pytest.raises(InputError, match="quick: main has no node 'n3'"):
        study_drafts(bench.workspace)
    bench.edit(FILE, "main/n3", "main/n1")
    assert [draft.id for draft in drafts_in(bench.workspace)] == ["S-1"]


def test_wrong_outputs_put_a_candidate_out_until_qa_approves_a_retest(bench, boards):
    set_boards(boards, A={"gain": 3}, B={"status": 1})
    bench.run()
    set_boards(boards)
    bench.run()
    ranking = bench.ranking()
    assert (ranking.standing("quick").verdict, ranking.winner) == ("fail", "cheap")
    assert [a.verdict for a in ranking.attempts if a.candidate == "cheap"] == [None, "pass", None, "pass"]
    write_up(bench.workspace, actor(ENGINEER), ["DEV-0003"], FOUND)
    assert bench.ranking().winner == "cheap"
    bench.sign(ENGINEER, "DEV-0003")
    bench.sign(QA, "DEV-0003")
    assert bench.ranking().winner == "quick"


def test_a_run_on_another_device_puts_no_rival_out(unregistered, boards, tmp_path):
    bench = unregistered.copy(tmp_path / "lab")
    bench.register()
    set_boards(boards, A={"execution": "emulator"})
    bench.run()
    ranking = bench.ranking()
    assert runs(ranking, "quick")[-1] == ("RUN-0002", "it ran on another device than the registered one")
    assert (ranking.standing("cheap").rank, ranking.winner) == (1, None)


def test_an_easier_test_is_not_the_registered_one(bench):
    bench.edit("protocols/pq.yaml", "min_queries: 12", "min_queries: 11")
    bench.sign(ENGINEER, "PQ-1")
    bench.sign(QA, "PQ-1")
    bench.run()
    assert runs(bench.ranking(), "quick")[-1] == ("RUN-0003", "the test in PQ-1 v2 is not the registered one")
    assert [(draft.id, draft.reason) for draft in drafts_in(bench.workspace)] == [("S-1", "Changed: tests")]


@pytest.mark.slow
def test_partition_shapes_are_told_apart_by_their_facts(unregistered, tmp_path):
    bench = unregistered.copy(tmp_path / "lab")
    bench.edit("system.yaml", "device: cpu", "device: cpu, env: {OMP_NUM_THREADS: '1'}")
    for test, threads in (("A", 1), ("B", 2)):
        bench.edit(FILE, f"{{w: {test}}}", f"{{w: A}}\n    facts: {{env.OMP_NUM_THREADS: '{threads}'}}")
    bench.register()
    bench.run()
    ranking = bench.ranking()
    assert runs(ranking, "quick")[-1] == ("RUN-0002", "pass")
    assert "another stack than the registered one" in runs(ranking, "cheap")[-1][1]
    assert ranking.winner is None


@pytest.mark.slow
def test_whoever_measured_cannot_approve_the_award(bench):
    bench.enrol("Both", "engineer", "qa", by=(ENGINEER, QA))
    bench.run(name="Both")
    bench.award()
    bench.sign(ENGINEER, "S-1-AWARD")
    with pytest.raises(RefusedError, match="Both wrote or executed"):
        bench.sign("Both", "S-1-AWARD")


def doctored(**changes):
    def decide(*given):
        award = decision.decide(*given)
        return award.model_copy(update={"rankings": (award.rankings[0].model_copy(update=changes),)})

    return mock.patch.object(award_report, "decide", decide)


def misprinted(award, context, real=award_document.report):
    return replace(real(award, context), facts=[("Winner", "cheap")])


@pytest.mark.parametrize(
    ("doctor", "problem"),
    [
        (doctored(winner="cheap"), "winner is recorded as cheap, but the study and its runs give quick"),
        (doctored(outcome=Verdict.FAIL), "It is recorded as fail, but"),
        (doctored(attempts=()), "attempts is recorded as []"),
        (mock.patch.object(award_report, "basis_of", lambda *_: ()), "does not name every run"),
        (mock.patch.object(award_document, "report", misprinted), "It prints cheap as the winner"),
    ],
)
def test_verify_recomputes_the_award(bench, doctor, problem):
    with doctor, mock.patch.object(award_document, "_bars", lambda *_: []):
        bench.award()
    assert problem in bench.problems()


def each_misprint(record):
    for number, section in enumerate(record.sections):
        for at, exhibit in enumerate(section.exhibits):
            if isinstance(exhibit, Table):
                wrong = replace(exhibit, rows=[(*exhibit.rows[0][:-1], "9.99"), *exhibit.rows[1:]])
            else:
                wrong = replace(exhibit, series=[replace(exhibit.series[0], y=[9.99, 1])])
            for shown in ([wrong], []):
                own = replace(section, exhibits=[*section.exhibits[:at], *shown, *section.exhibits[at + 1 :]])
                yield replace(
                    record, sections=[*record.sections[:number], own, *record.sections[number + 1 :]]
                )


@pytest.mark.parametrize(("module", "function"), [(award_document, "report"), (plan_document, "plan")])
def test_verify_checks_every_table_and_chart(bench, module, function):
    real, sound = getattr(module, function), []

    def wrong(*given):
        sound.append(real(*given))
        return next(each_misprint(sound[0]))

    with mock.patch.object(module, function, wrong):
        if function == "plan":
            bench.edit(FILE, "Two boards.", "Both boards.")
            bench.sign(ENGINEER, "S-1")
        else:
            bench.award()
    assert "is not what the records give" in bench.problems()
    found = [list(misprints(canonical(record), sound[0])) for record in each_misprint(sound[0])]
    assert len(found) > 10 and all(found)


def test_a_study_that_lists_in_its_own_order_or_is_issued_again_verifies(bench):
    bench.edit(
        FILE, "{w: A}", "{w: A}\n    facts: {python.version: {not: '2', matches: '3.*'}, os.name: present}"
    )
    bench.register()
    reissue(bench.workspace, actor(ENGINEER), "S-1", "New template")
    assert bench.problems() == ""


def test_adopting_takes_every_threshold_along(bench, tmp_path):
    bench.edit(FILE, "hours_per_day: 8}", "hours_per_day: 8, cap: 2500}")
    bench.register()
    with mock.patch.object(award_document, "_bars", lambda *_: []):
        bench.issue()
    winner = adoption.winner_of(bench.workspace, "S-1")
    # The boards have no meter, so their study could not have had these.
    metered = [
        ThresholdResult(metric=metric, workload=workload, limit=limit, verdict="pass")
        for metric, workload, limit in (
            ("power_w", "w", 75),
            ("work_per_joule", "*", 4),
            ("unit_cost", "*", 3),
        )
    ]
    study = winner.study.model_copy(update={"meter": "cpu"})
    winner = replace(winner, study=study, thresholds=[*winner.thresholds, *metered])
    by_hand = adoption._carried(winner, [])[0]["costs.yaml"]["tests"]
    assert len(by_hand) == 4  # a board's test can limit no power
    model = "{id: A, model: {builtin: convnet}, limits: {throughput_per_s: {at_least: 1}}}"
    (bench.root / "protocols/pq.yaml").write_text(f"{{id: PQ-1, kind: pq, title: T, tests: [{model}]}}")
    winner = replace(winner, protocol=bench.workspace.protocols["PQ-1"])
    new = adoption.adopt(bench.workspace, winner, tmp_path / "new", bench.workspace.target(None)[1])
    cases = [case for name in ("PQ-1", "PQ-1-COSTS") for case in new.protocols[name].freeze().cases]
    texts = {each.id: each.text for each in new.requirements}
    for name, required, expected in (
        ("S-1-T2", "Cost of ownership (EUR) at most 2,500", "Cost of ownership (EUR) at most 2,500"),
        ("S-1-T3", "Mean power (W) for w at most 75", "Mean CPU power at most 75 W"),
        ("S-1-T4", "over summed power (per J) at least 4", "CPU energy per sample at most 0.25 J"),
        ("S-1-T5", "units of work (EUR) at most 3", "units of work (EUR) at most 3"),
    ):
        assert required in texts[name]
        assert any(name in case.verifies and expected in case.expected for case in cases)
    assert git(new.root, "status", "--porcelain", "protocols/costs.yaml") == ""


def test_an_award_needs_the_study_in_force(bench):
    award = bench.award()
    attached = {f"evidence/{role}": b"{}" for role in ("rendered", "award", "content")}
    for change, refusal in (
        ({"cites": (bench.view.document("PQ-1").entry.hash,)}, "approved study that is in force"),
        ({"id": "OTHER-AWARD"}, "not named after its study"),
        ({"basis": ("0" * 64,)}, "has not ended, or was overruled"),
    ):
        with pytest.raises(RefusedError, match=refusal):
            bench.append(ENGINEER, award.event.model_copy(update=change), attached)


@pytest.mark.slow
def test_a_candidate_from_another_workspace(unregistered, shared, tmp_path):
    site = Bench.drafted(tmp_path / "site", shared[1], shared[0])
    bench, root = unregistered.copy(tmp_path / "lab"), fingerprint(site.view.state.founding.root)
    bench.edit(FILE, "{w: A}", f"{{w: A}}\n    root: {root}\n    target: main\n    device: cpu")
    bench.register()
    bench.run()
    assert bench.ranking().standing("quick").score is None
    site.sign(ENGINEER, "PQ-1")
    site.sign(QA, "PQ-1")
    site.run()
    export(site.workspace, early := tmp_path / "early.zip")
    assert "does not quote the study's approval" in runs(bench.ranking(early), "quick")[0][1]

    approval = qualify("-C", bench.root, "study", "show", "S-1", "--json", expect=3).json["approval"]
    site.edit("protocols/pq.yaml", "title: Boards", f"title: Boards\npurpose: For study {approval}.")
    site.sign(ENGINEER, "PQ-1")
    site.sign(QA, "PQ-1")
    site.run()
    export(site.workspace, late := tmp_path / "late.zip")
    assert "Winner: quick" in bench.issue(late)
    assert bench.ranking().winner == "quick"
    assert bench.problems() == ""

    with pytest.raises(RefusedError, match="lacks entries of an earlier package"):
        bench.ranking(early)
    export(unregistered.workspace, other := tmp_path / "other.zip")
    with pytest.raises(RefusedError, match="which no candidate of S-1 names"):
        bench.ranking(other)
    with zipfile.ZipFile(late) as sound, zipfile.ZipFile(tmp_path / "altered.zip", "w") as altered:
        for name in sound.namelist():
            altered.writestr(name, sound.read(name).replace(b'"pass"', b'"fail"'))
    with pytest.raises(DamagedError, match=r"altered\.zip does not verify"):
        bench.ranking(tmp_path / "altered.zip")
    award_report.write_award(bench.workspace, actor(ENGINEER), award_report.AwardEvidence("S-1", {}, {}))
    assert "leaves out entries of a package" in bench.problems()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight: 30%", "weight: 40%", "line 7: the weights add up to 1.1"),
        ("share: 80%", "share: 80", "line 6: share"),
        (", reference: 1000", "", "line 9: a weight needs a fixed `reference`"),
        ("reference: 4", "reference: {x: 4}", "there is no workload x"),
        ("reference: 4", "reference: .nan", "write a number"),
        ("at_most: 50", "at_least: 50", "less is better here"),
        ("latency_ms.p50", "latency_ms", "Write it like latency_ms.p99"),
        ("latency_ms.p50", "output_error", "can be 0"),
        ("total_cost", "total_costs", "Did you mean 'total_cost'"),
        ("hardware: 2000", "hardware: 2000 USD", "line 15: this is in USD, and the study is in EUR"),
        ("hardware: 2000", "hardware: 2.000", "can be read in two ways"),
        ("hardware: 2000", "hardware: '2,000'", "is not an amount"),
        ("hardware: 2000", "hardware: -1", "is not an amount"),
        ("    costs: {once: {hardware: 2000}}\n", "", "a missing price is not 0"),
        ("2027-01-01", "01/02/2027", "Write it like 2027-03-31"),
        ("id: cheap", "id: quick", "line 16: quick is used twice"),
        ("{w: B}", "{w: C}", "line 16: cheap: PQ-1 has no timed test C"),
        ("{w: B}", "{w: B}\n    device: cuda", "main has no cuda"),
        ("{w: B}", "{w: B}\n    target: other", "name its `target`"),
        ("protocol: PQ-1", "protocol: PQ-2", "there is no protocol PQ-2"),
        (", relationships: The supplier lent board B.", "", "'relationships' is missing"),
        ("id: S-1", "id: PQ-1", "the ID of another document"),
    ],
)
def test_a_mistake_in_a_study_is_named(unregistered, old, new, message):
    try:
        unregistered.edit(FILE, old, new)
        with pytest.raises(InputError, match=r"study\.yaml") as caught:
            study_drafts(unregistered.workspace)
    finally:
        unregistered.write_study(STUDY)
    assert message in str(caught.value)


def test_one_repeat_is_refused(bench):
    bench.edit("protocols/pq.yaml", "repeats: 2", "repeats: 1")
    with pytest.raises(InputError, match="one repeat shows no spread"):
        study_drafts(bench.workspace)


@pytest.mark.parametrize("name", ["SUM-main", "VAL-PLAN", "REQ"])  # the last one's award would be REQ-AWARD
def test_a_study_cannot_take_a_reserved_id(bench, name):
    bench.edit(FILE, "id: S-1", f"id: {name}")
    with pytest.raises(InputError, match="is kept for other documents"):
        bench.tasks(ENGINEER, name)
