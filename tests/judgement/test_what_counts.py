"""Runs, reports and releases that claim more than their basis gives, and the reason for each refusal."""

import pytest

from tests.judgement.book import FAIL, NOISY, NOTHING, OTHER, PASS, case, hashes, refused
from tests.support.lab import ENGINEER, QA, actor
from validation.ledger import events
from validation.ledger.excerpt import excerpt, replay
from validation.schema.errors import DamagedError


@pytest.fixture
def protocol(book):
    return book.protocol()


@pytest.fixture
def release(book, protocol):
    return book.release(book.run(protocol))


def retire(book, target):
    book.approve(book.render("retirement", f"RET-{target}"))


class TestRun:
    def test_is_of_the_protocol_in_force(self, book, protocol):
        book.protocol()
        for other in (protocol, book.author(book.draft())):
            with refused("not approved before the run, or was no longer in force"):
                book.start(other)
        with refused("names no protocol"):
            book.start(book.approve(book.render("plan", "PLAN")))

    def test_is_on_a_target_that_the_protocol_is_for(self, book):
        own, across = book.protocol(targets=("main",)), book.protocol("X", across=True)
        with refused("not for the target"):
            book.start(own, "other")
        for protocol, nodes in ((own, ("main/a",)), (across, ()), (across, ("other/a",))):
            with refused("whether it runs across nodes"):
                book.start(protocol, nodes=nodes)
        retire(book, "main")
        with refused("was retired"):
            book.start(own)

    def test_under_a_change_follows_its_approval(self, book, protocol, release):
        with refused("no open change"):
            book.start(protocol, change=release.hash)
        change = book.change(release)
        with refused("CHG-1 v1 was not approved before"):
            book.start(protocol, change=change.hash)
        urgent = book.change(release, path="emergency")
        with refused("no open change"):
            book.start(protocol, change=change.hash)
        book.start(protocol, change=urgent.hash)
        book.reject(book.author(urgent))
        with refused("no open change"):
            book.start(protocol, change=urgent.hash)

    def test_ends_once_after_its_start_and_by_its_executor(self, book, protocol):
        fork, start = book.state.graph.entries[-1], book.start(protocol)
        with book.beside(fork), refused("never recorded as started"):
            book.end(start)
        with refused("can complete it"):
            book.end(start, by=QA)
        ended = book.end(start, FAIL)
        with refused("already ended"):
            book.end(start)
        for name in (NOTHING, ended.hash):
            with refused("never recorded as started"):
                book.end(start, run=name)

    @pytest.mark.parametrize("role", ["inventory", "observations", "results", "members"])
    def test_ends_with_its_evidence(self, book, role):
        start = book.start(book.protocol(across=True), "farm", nodes=("farm/a",))
        with refused(f"names no {role}"):
            book.end(start, nodes=("farm/a",), evidence={"members": {}, role: None})

    def test_credits_no_node_that_it_was_not_started_for(self, book):
        start = book.start(book.protocol(across=True), "farm", nodes=("farm/a",))
        with refused("not started for these nodes"):
            book.end(start, nodes=("farm/a", "farm/b"), evidence={"members": {}})

    def test_carries_results_only_under_a_change_and_from_the_release(self, book, protocol):
        unreleased, released = book.run(protocol), book.run(protocol)
        change = book.approve(book.change(book.release(released)))
        for under, source in ((None, released), (change, unreleased)):
            with refused("carried only under a change"):
                book.run(protocol, change=under, carried=("A",), carried_from=source.hash)

    @pytest.mark.parametrize(
        ("says", "stated"), [(FAIL, {"outcome": "aborted"}), (FAIL, {"failed": 0}), (NOISY, {})]
    )
    def test_that_did_not_pass_is_a_deviation_however_it_is_ended(self, book, protocol, says, stated):
        book.run(protocol, says, **stated)
        assert len(book.view.open_deviations("main")) == 1


class TestReport:
    def test_is_of_one_ended_run_under_its_own_name_and_outcome(self, book, protocol):
        start = book.start(protocol)
        ended = book.end(start, FAIL)
        for basis in (hashes(start), hashes(ended, ended), hashes(book.start(protocol)), (NOTHING,)):
            with refused("exactly one run that has ended"):
                book.report(ended, basis=basis)
        for stated in ({"id": "Q-R-main"}, {"targets": ("other",)}):
            with refused("not named after"):
                book.report(ended, **stated)
        with refused("says pass, but its run's outcome is fail"):
            book.report(ended, outcome="pass")

    def test_needs_its_evidence_and_an_id_of_its_own_kind(self, book, protocol):
        with refused("names no specification"):
            book.render("protocol", "Q")
        with refused("already the ID of a protocol"):
            book.render("plan", "P")

    def test_is_issued_only_once_approved(self, book, protocol):
        def issue(signature, name="documents/a.docx"):
            book.transaction.append(actor(QA), events.Issued(signature=signature), {name: b""})

        draft = book.draft("Q")
        with refused("fully signed"):
            issue(book.sign(draft, "authored", ENGINEER).hash)
        approval = book.sign(draft)
        with refused("as one file"):
            issue(approval.hash, "evidence/other")
        for name in (NOTHING, book.adopt().hash):
            with refused("no signature of a document"):
                issue(name)
        with book.beside(book.state.graph.by_hash[approval.parents[0]]):
            book.reject(draft)
        with refused("no signature of a document"):
            issue(approval.hash)


class TestSummary:
    def test_is_named_after_its_one_target(self, book, protocol):
        report = book.report(book.run(protocol))
        for stated in ({"id": "SUM-other"}, {"targets": ("main", "other")}):
            with refused("not named after its target"):
                book.summary(report, **stated)

    def test_rests_on_the_latest_run_of_each_protocol_and_nothing_else(self, book):
        with refused("latest run of every"):
            book.summary()
        protocol = book.protocol()
        old, new = book.report(book.run(protocol)), book.report(book.run(protocol))
        for basis in ([old], [new, protocol]):
            with refused("latest run of every"):
                book.summary(*basis)
        book.protocol("P", case("Stricter"))
        with refused("latest run of every"):
            book.summary(new)

    def test_passes_only_if_each_report_does_and_then_is_a_release(self, book, protocol):
        with refused("with a pass is a release"):
            book.summary(book.report(book.run(protocol)), released=False)
        failed = book.run(protocol, FAIL)
        with refused("says pass, but one of its reports"):
            book.summary(book.report(failed), cites=[book.deviation(failed)])

    def test_releases_a_failure_only_with_the_deviation_that_accepts_it(self, book, protocol):
        earlier = book.run(protocol, FAIL)
        other = book.deviation(earlier, id="DEV-0")
        failed = book.run(protocol, FAIL)
        report = book.report(failed)
        for cites in ([], [other]):
            with refused("accepted with a deviation"):
                book.summary(report, outcome="fail", cites=cites)
        own = book.deviation(failed)
        with refused("DEV-0001 is open"):
            book.summary(report, outcome="fail", cites=[own])
        summary = book.author(book.summary(report, outcome="fail", cites=[own, other]))
        for waiting in (report, own, other):
            with refused(f"rests on {waiting.event.id} v1, which is not approved"):
                book.sign(summary)
            book.approve(waiting)
        book.sign(summary)
        assert book.view.release("main") and book.problems() == ""

    def test_cites_the_open_change_and_only_its_own_targets_documents(self, book, protocol, release):
        report, change = book.report(book.run(protocol)), book.change(release)
        with refused("must cite CHG-1 v1"):
            book.summary(report)
        with refused("is not a change or deviation"):
            book.summary(report, cites=[change, protocol])
        with refused("about another target"):
            book.summary(report, cites=[change, book.deviation(book.run(protocol, FAIL, "other"))])

    @pytest.mark.parametrize(
        ("since", "reason"),
        [
            (lambda book, change, _: book.reject(book.author(change)), "rejected or revised"),
            (lambda book, change, _: book.change(book.view.release("main").entry), "rejected or revised"),
            (lambda book, change, _: book.approve(change, repeat=("all",)), "widened since"),
            (lambda book, _, protocol: book.run(protocol, FAIL), "has opened since"),
        ],
    )
    def test_is_not_approved_once_overtaken(self, book, protocol, release, since, reason):
        change = book.change(release)
        summary = book.author(book.summary(book.report(book.run(protocol)), cites=[change]))
        since(book, change, protocol)
        with refused(reason):
            book.sign(summary)

    def test_falls_with_an_approval_that_it_rests_on(self, book, protocol):
        report = book.author(book.report(book.run(protocol)))
        summary = book.author(book.summary(report))
        fork = book.state.graph.entries[-1]
        book.sign(report)
        book.sign(summary)
        assert book.view.release("main")
        with book.beside(fork):
            book.reject(report)
        assert book.view.release("main") is None

    def test_carries_its_approvals_into_its_document(self, book, protocol):
        failed = book.run(protocol, FAIL)
        book.release(failed, outcome="fail", cites=[book.approve(book.deviation(failed))])
        alone = replay(excerpt(book.records, book.state.graph.entries[-1])).view
        assert all(map(alone.approved, ["P", "P-R-main", "DEV-1", "SUM-main"]))


class TestDeviation:
    def test_is_about_its_targets_runs_that_did_not_pass(self, book, protocol):
        passed, failed = book.run(protocol), book.run(protocol, FAIL)
        for runs, stated in (([], {}), ([failed, passed], {}), ([failed], {"targets": ("other",)})):
            with refused("runs on its target that did not pass"):
                book.deviation(*runs, **stated)

    def test_is_retested_by_a_later_pass_of_the_same_protocol_and_target(self, book, protocol):
        earlier, failed = book.run(protocol), book.run(protocol, FAIL)
        others = book.run(protocol, FAIL), book.run(protocol, PASS, "other"), book.run(book.protocol("Q"))
        for retest in (earlier, *others, book.start(protocol), protocol):
            with refused("A retest is a later run"):
                book.deviation(failed, retests=[retest])
        book.deviation(failed, retests=[book.run(protocol)])


class TestChange:
    def test_departs_from_its_targets_present_release(self, book, protocol, release):
        for stated in ({"path": None}, {"targets": ("main", "other")}):
            with refused("its path and exactly one target"):
                book.change(release, **stated)
        with refused("by its fleet report"):
            book.change(release, targets=("farm/a",))
        for basis, target in ((protocol, "main"), (release, "other")):
            with refused("present release"):
                book.change(basis, targets=(target,))

    def test_is_planned_only_by_a_request_approved_before(self, book, protocol, release):
        request = book.change(release, id="REQ-1", path="proposed")
        for cites in ([], [request]):
            with refused("approved before"):
                book.change(release, path="planned", cites=cites)
        with refused("cites a document that is not a change"):
            book.change(release, path="planned", cites=[book.approve(request), protocol])
        book.change(release, path="planned", cites=[request])

    def test_is_narrowed_or_decided_only_by_its_approver_with_reasons(self, book, protocol, release):
        change = book.change(release, window=True)
        for stated in ({"omit": ("A",), "comment": "x"}, {"repeat": ("A",)}, {"decision": "x"}):
            with refused("whoever approves the change|goes with the approval"):
                book.sign(change, "authored", ENGINEER, **stated)
            with refused("whoever approves the change|goes with the approval"):
                book.approve(book.draft("Q"), **stated)
        with refused("justification"):
            book.approve(change, omit=("A",))
        book.sign(change)
        with refused("asks for a decision"):
            book.release(book.run(protocol), cites=[change])

    def test_a_check_names_a_release_of_its_target_and_what_it_found(self, book, release):
        with refused("no release of its target"):
            book.differed(release, "other")
        with refused("no release of its target"):
            book.differed(book.adopt())
        with refused("names no changes"):
            book.add(events.StatusChecked(target="main", release=release.hash, result="matched"))


def test_a_manual_step_or_a_withdrawal_is_of_the_protocol_in_force(book, protocol):
    step = events.Performed(protocol=NOTHING, target="main", case="A", observed="x", as_expected=True)
    book.protocol()
    for other in (protocol, book.draft(), book.adopt()):
        with refused("approved and in force"):
            book.add(step.model_copy(update={"protocol": other.hash}))
    for name in ("Q", book.approve(book.render("plan", "PLAN")).event.id):
        with refused("not an approved protocol"):
            book.add(events.WithdrawalProposed(protocol=name, reason="x"))


def test_a_document_alone_is_checked_against_the_revocations_before_it(book, protocol):
    book.enrol(OTHER, "qa")
    revoked = book.add(events.Revoked(person=OTHER, reason="Left"))
    policy = book.adopt(alone=False)
    book.protocol("Q")
    proof = excerpt(book.records, book.state.graph.entries[-1])
    assert replay(proof).state.graph.by_hash.keys() >= {revoked.hash, policy.hash}
    with pytest.raises(DamagedError, match="out of order"):
        replay(proof.replace(revoked.hash.encode(), NOTHING.encode()))


class TestFleetReport:
    def test_is_a_release_of_its_own_fleets_nodes(self, book, protocol):
        ended = book.run(protocol, PASS, "farm/a")
        for stated in ({"released": False, "outcome": "fail"}, {"released": False, "targets": ()}):
            with refused("marked as a release and names no nodes"):
                book.fleet(ended, **stated)
        for stated in ({"id": "FLEET-other"}, {"id": "FLEET-None", "targets": ("main",)}):
            with refused("not named after"):
                book.fleet(ended, **stated)
        retire(book, "farm.a")
        with refused("was retired"):
            book.fleet(ended)

    def test_rests_on_the_latest_complete_run_of_each_protocol(self, book):
        def refuses(*ended):
            with refused("latest run of every"):
                book.fleet(*ended)

        refuses()
        protocol = book.protocol()
        old, new = book.run(protocol, PASS, "farm/a"), book.run(protocol, PASS, "farm/a")
        refuses(old)
        revised = book.protocol("P", case("Stricter"))
        refuses(new)
        refuses(book.run(revised, PASS, "farm/a", outcome="aborted"))
        own, across = book.run(revised, PASS, "farm/a"), book.protocol("X", across=True)
        refuses(own)
        start = book.start(across, "farm", nodes=("farm/a", "farm/b"))
        refuses(own, book.end(start, nodes=("farm/b",), evidence={"members": {}}))

    def test_releases_a_failure_only_with_the_deviation_that_accepts_it(self, book, protocol):
        other = book.deviation(book.run(protocol, FAIL, "farm/a"), id="DEV-0")
        failed = book.run(protocol, FAIL, "farm/a")
        with refused("no deviation accepts it"):
            book.fleet(failed, cites=[other], outcome="fail")
        own = book.deviation(failed)
        with refused("DEV-0001 is open"):
            book.fleet(failed, cites=[own], outcome="fail")
        book.fleet(failed, cites=[own, other], outcome="fail")
        assert book.problems() == ""


class TestAward:
    def test_rests_on_the_study_in_force_and_on_ended_runs(self, book, protocol):
        ended, old, study = book.run(protocol), book.approve(book.study()), book.approve(book.study())
        for cites in ([], [old], [book.study()], [protocol], [study, study], [ended]):
            with refused("approved study that is in force"):
                book.award(ended, cites=cites)
        for stated in ({"id": "T-AWARD"}, {"outcome": None}):
            with refused("not named after its study, or has no outcome"):
                book.award(ended, cites=[study], **stated)
        with refused("has not ended, or was overruled"):
            book.award(ended, book.start(protocol), cites=[study])

    def test_is_not_approved_after_another_run_or_study(self, book, protocol):
        award = book.award(book.run(protocol))
        book.start(protocol)
        with refused("RUN-0002 was made since"):
            book.author(award)
        book.approve(book.study())
        with refused("revised since"):
            book.author(award)
