"""Releases that keep every rule, as the first release of this tool approved them, and that do not stand."""

from dataclasses import replace
from datetime import timedelta

import pytest

from tests.judgement.book import FAIL, SAYS, case, inventory
from tests.judgement.test_recomputing import first_result
from validation.judging.test_types import TEST_TYPES
from validation.ledger import clock, events
from validation.ledger.files import evidence_path
from validation.schema.facts import Change, Changes
from validation.schema.results import Verdict
from validation.verifier.claims import undermined
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release
from validation.verifier.verdicts import Recomputation
from validation.verifier.verify import recomputed
from validation.workflow.operation.status import recorded_status, status_at
from validation.workflow.signing.pending import open_items, refusal

FORGED = {"doctor": first_result(verdict=Verdict.PASS)}


@pytest.fixture
def protocol(book):
    return book.protocol()


@pytest.fixture
def at(monkeypatch):
    """Sets the clock to a number of days after the records began, and gives that second."""
    start = clock.moment(clock.now())

    def move(days):
        time = start + timedelta(days=days)
        monkeypatch.setattr(clock, "now", lambda: clock.written(time))
        return clock.written(time), clock.written(time + timedelta(seconds=1))

    return move


def state(book):
    return recorded_status(book.records, "main").state


def state_at(book, second):
    """The target is as it was when last checked."""
    return status_at(book.records, "main", *second, lambda name: recorded_status(book.records, name)).state


def findings(book):
    assert book.problems() == ""
    return "\n".join(map(str, undermined(book.records)))


def why_refused(book, entry):
    return refusal(book.records, book.state.items[entry.hash]) or ""


def drafted(book, *ended, **stated):
    return book.author(book.summary(*(book.approve(book.report(each)) for each in ended), **stated))


def matched(book, release):
    event = events.StatusChecked(target="main", release=release.hash, result="matched")
    return book.add(event, changes=Changes(changes=()))


def failed_step(book, protocol, name="A"):
    event = events.Performed(
        protocol=protocol.hash, target="main", case=name, observed="x", as_expected=False
    )
    return book.add(event)


def assessed(book, release, scope=(), **stated):
    """An update of the driver from 1 to 2."""
    seen = Changes(changes=[Change(fact="driver", before="1", after="2")])
    return book.change(release, scope, inventory(driver="2"), seen=seen, **stated)


def test_a_sound_release_stands_everywhere(book, protocol):
    summary = drafted(book, book.run(protocol))
    assert why_refused(book, summary) == ""
    book.sign(summary)
    assert (state(book), findings(book)) == ("qualified", "")


class TestAFalsePass:
    def test_is_refused_at_every_signature_and_never_qualifies(self, book, protocol):
        report = book.report(book.run(protocol, FAIL, **FORGED))
        assert "A is recorded as pass, but its observation gives fail" in why_refused(book, report)
        summary = book.summary(book.approve(report))
        assert "observation gives fail" in why_refused(book, summary)
        book.approve(summary)
        assert state(book) == "blocked"
        assert state_at(book, (clock.now(), "9")) == "blocked"

    def test_is_not_buried_by_an_honest_one(self, book, protocol):
        book.run(protocol, FAIL, **FORGED)
        assert "RUN-0001: A is recorded as pass" in why_refused(book, drafted(book, book.run(protocol)))

    def test_is_not_carried_forward(self, book, protocol):
        forged = book.run(protocol, FAIL, **FORGED)
        change = book.approve(book.change(book.release(forged), {"P:A": "omit", "P:B": "repeat"}))
        again = book.run(protocol, change=change, carried=("A",), carried_from=forged.hash)
        assert "RUN-0001" in why_refused(book, book.report(again))

    @pytest.mark.parametrize("stated", [{"outcome": "pass"}, {"failed": 0}])
    def test_is_found_without_its_observations(self, book, protocol, stated):
        hold_elsewhere(book, book.run(protocol, FAIL, **stated))
        assert book.problems() != ""

    def test_of_the_inventory_is_found_without_any(self, book, monkeypatch):
        monkeypatch.setitem(
            TEST_TYPES, "says", replace(SAYS, judge=lambda *_: SAYS.judge({}, {"says": FAIL}, {}))
        )
        hold_elsewhere(book, book.run(book.protocol("P", case("A", request=None)), **FORGED))
        assert "A is recorded as pass, but its observation gives fail" in book.problems()

    def test_is_excused_only_by_a_correction_of_its_own_kind(self, book, monkeypatch):
        monkeypatch.setitem(TEST_TYPES, "other", replace(SAYS, name="other"))
        both = {"methods": {"says/1": "", "other/1": ""}}
        protocol = book.protocol("P", case("A"), case("B", judge="other/1"), frozen=both)
        report = book.report(book.run(protocol, FAIL, **FORGED))
        monkeypatch.setitem(TEST_TYPES, "other", replace(SAYS, name="other", version=2))
        assert "observation gives fail" in book.problems()
        monkeypatch.setitem(TEST_TYPES, "says", replace(SAYS, version=2))
        assert book.problems() == ""
        assert [finding.kind for finding in recomputed(book.records).findings] == ["corrected"]
        assert why_refused(book, report).endswith("corrected since. To go on: qualify run P")


def hold_elsewhere(book, ended):
    digest = ended.subjects["elsewhere/observations"] = ended.subjects.pop("evidence/observations")
    del book.transaction.files[evidence_path(digest)]


def test_nothing_is_signed_on_observations_that_are_not_at_hand(book, protocol):
    ended = book.run(protocol)
    summary = drafted(book, ended)
    hold_elsewhere(book, ended)
    assert "RUN-0001 cannot be recomputed here" in why_refused(book, summary)
    book.sign(summary)
    assert "were not all recomputed" in recorded_status(book.records, "main").message
    (rejudging := Recomputation(book.records)).check()
    assert (len(rejudging.unseen), rejudging.problems) == (1, [])


class TestAFailedManualStep:
    def test_after_a_passing_run_stops_the_release(self, book, protocol):
        summary = drafted(book, book.run(protocol))
        failed_step(book, protocol)
        assert why_refused(book, summary).endswith("A run must take that up. To go on: qualify run P")
        book.sign(summary)
        assert state(book) == "blocked"
        assert "approved against the records. Test Engineer signed P:A as not as expected" in findings(book)

    def test_after_the_release_blocks_it_from_then_on(self, book, protocol, at):
        release = book.release(book.run(protocol))
        before = at(1)
        at(2)
        matched(book, release)
        at(3)
        failed_step(book, protocol)
        after = at(4)
        at(5)
        assert (state_at(book, before), state_at(book, after)) == ("qualified", "blocked")
        assert "approved against" not in findings(book)
        assert "does not stand" in findings(book)

    def test_does_not_leave_with_its_protocol(self, book, protocol):
        failed_step(book, protocol)
        assert why_refused(book, book.draft("P", case("C"))) == ""
        assert "signed a step of P on main" in why_refused(book, book.draft("P", targets=("other",)))
        withdrawal = book.add(events.WithdrawalProposed(protocol="P", reason="x"))
        assert "signed a step of P on main" in why_refused(book, withdrawal)


class TestALaterDifference:
    @pytest.fixture
    def waiting(self, book, protocol):
        """The summary of an update from 1 to 2, and the release that it would follow."""
        first, newer = book.release(book.run(protocol)), inventory(driver="2")
        change = book.approve(assessed(book, first, {"P:A": "repeat", "P:B": "repeat"}))
        return first, drafted(
            book, book.run(protocol, change=change, facts=newer), facts=newer, others=newer, cites=[change]
        )

    def test_that_was_assessed_changes_nothing(self, book, waiting):
        book.differed(waiting[0], after="2")
        assert why_refused(book, waiting[1]) == ""
        book.sign(waiting[1])
        assert (state(book), findings(book)) == ("qualified", "")

    def test_stops_the_release(self, book, waiting):
        book.differed(waiting[0], after="3")
        assert "driver was found to differ from SUM-main v2" in why_refused(book, waiting[1])
        book.sign(waiting[1])
        found = recorded_status(book.records, "main")
        assert (found.state, found.changes) == ("changed", [Change(fact="driver", before="2", after="3")])
        assert "approved against the records" in findings(book)

    def test_on_another_clone_is_not_lost_in_the_merge(self, book, waiting):
        before = book.state.graph.entries[-1]
        book.sign(waiting[1])
        with book.beside(before):
            book.differed(waiting[0], after="3")
        matched(book, waiting[1])
        assert state(book) == "changed"

    def test_may_be_a_return_to_the_old_stack(self, book, waiting, at):
        at(1)
        matched(book, waiting[0])
        assert "driver was found to differ" in why_refused(book, waiting[1])

    def test_may_show_in_a_run_before_any_release(self, book, protocol):
        summary = drafted(book, book.run(protocol))
        book.run(protocol)
        assert why_refused(book, summary) == ""
        book.run(protocol, facts=inventory(driver="2"))
        assert why_refused(book, summary).endswith("To go on: qualify run")

    def test_does_not_make_an_earlier_draft_a_forgery(self, book, protocol):
        ended = book.run(protocol)
        release = book.release(ended)
        drafted(book, ended)
        book.differed(release)
        assert book.problems() == ""


def test_a_summary_that_was_replaced_meanwhile_releases_nothing(book, protocol):
    report = book.approve(book.report(book.run(protocol)))
    summary = book.author(book.summary(report))
    before = book.state.graph.entries[-1]
    book.summary(report)
    with book.beside(before):
        book.sign(summary)
    assert state(book) == "blocked"
    assert "SUM-main v2 was written before SUM-main v1 was approved" in findings(book)
    book.approve(book.summary(report))
    assert state(book) == "qualified"
    assert "SUM-main v1: It was approved against the records" in findings(book)


def test_a_draft_after_the_approval_replaces_nothing(book, protocol):
    report = book.approve(book.report(book.run(protocol)))
    book.approve(book.summary(report))
    book.summary(report)
    assert (state(book), findings(book)) == ("qualified", "")


def test_a_widened_scope_outlives_its_version(book, protocol):
    ended, scope = book.run(protocol), {"P:A": "omit", "P:B": "repeat"}
    release = book.release(ended)
    book.approve(book.change(release, scope), repeat=("A",))
    change = book.approve(book.change(release, scope))
    summary = drafted(
        book, book.run(protocol, change=change, carried=("A",), carried_from=ended.hash), cites=[change]
    )
    assert "Test QA widened CHG-1 v1 to A, which has not run since" in why_refused(book, summary)
    book.sign(summary)
    assert state(book) == "blocked"
    book.run(protocol)
    assert state(book) == "qualified"


def test_a_run_without_an_end_is_not_forgotten_after_a_later_pass(book, protocol):
    book.release(book.run(protocol))
    started = book.start(protocol)
    book.run(protocol)
    assert "RUN-0002 is unfinished" in recorded_status(book.records, "main").message
    book.end(started, outcome="aborted", concern="Its observations are gone.")
    assert "Open: DEV-0002" in recorded_status(book.records, "main").message


def test_a_deviation_is_closed_once(book, protocol):
    failed = book.run(protocol, FAIL)
    first, second = (book.author(book.deviation(failed, id=name)) for name in ("DEV-1", "DEV-2"))
    book.sign(first)
    assert open_items(book.view) == []
    book.sign(second)
    assert findings(book) == "DEV-0001: DEV-1 v1 and DEV-2 v1 both close it."


class TestAWrongClock:
    def test_ahead_does_not_vouch_for_the_days_to_come(self, book, protocol, at):
        release = book.release(book.run(protocol))
        at(400)
        matched(book, release)
        at(2)
        book.differed(release)
        asked = at(3)
        at(4)
        assert state_at(book, asked) == "changed"

    def test_ahead_does_not_put_off_a_failure(self, book, protocol, at):
        release = book.release(book.run(protocol))
        at(400)
        book.run(protocol, FAIL)
        asked = at(3)
        at(4)
        matched(book, release)
        assert state_at(book, asked) == "blocked"

    def test_behind_does_not_close_a_deviation_early(self, book, protocol, at):
        release = book.release(book.run(protocol))
        at(1)
        failed, retest = book.run(protocol, FAIL), book.run(protocol)
        asked = at(2)
        at(3)
        report = book.author(book.deviation(failed, retests=[retest]))
        at(-400)
        book.sign(report)
        later = at(4)
        matched(book, release)
        assert (state_at(book, asked), state_at(book, later)) == ("blocked", "qualified")


def test_a_node_is_held_as_a_host_is(book, protocol):
    report = book.author(book.fleet(book.run(protocol, target="farm/a")))
    event = events.Performed(
        protocol=protocol.hash, target="farm/a", case="A", observed="x", as_expected=False
    )
    book.add(event)
    assert why_refused(book, report).endswith("qualify run P --nodes a")
    book.sign(report)
    assert gate.release_blockers(Release.of(book.records, "farm/a"))[0].state == "blocked"


def test_a_check_without_an_answer_leaves_its_time_unknown(book, protocol, at):
    release = book.release(book.run(protocol))
    at(1)
    book.add(
        events.StatusChecked(target="main", release=release.hash, result="unreachable"),
        changes=Changes(changes=()),
    )
    asked = at(2)
    at(3)
    matched(book, release)
    assert state_at(book, asked) == "unknown"


def test_two_clones_may_give_one_id_to_reports_on_different_runs(book, protocol):
    failures = [book.run(protocol, FAIL), book.run(protocol, FAIL)]
    retest = book.run(protocol)
    reports = [book.approve(book.deviation(failed, retests=[retest])) for failed in failures]
    book.sign(drafted(book, retest, cites=reports))
    assert state(book) == "qualified"
