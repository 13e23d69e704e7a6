"""What happens after an entry was made, or beside it on another branch, and must take its force away."""

import pytest

from tests.judgement.book import FAIL, NOISY, OTHER, PASS, inventory, refused
from tests.support.lab import QA
from validation.ledger import events
from validation.ledger.documents.fleet_report import stands
from validation.schema.system import Requirement
from validation.verifier.releases.fleet import survey

NODE = "farm/a"


@pytest.fixture
def protocol(book):
    return book.protocol()


def newest(book):
    return book.state.graph.entries[-1]


def surveyed(book, *others):
    return survey(book.records, [NODE, *others], [Requirement(id="URS-1", text="It works.")])


class TestFleetReport:
    def test_is_not_approved_after_another_run_of_its_node(self, book, protocol):
        report = book.author(book.fleet(book.run(protocol, PASS, NODE)))
        book.run(protocol, PASS, NODE)
        with refused("RUN-0002 has tested farm/a since"):
            book.sign(report)

    def test_is_approved_although_a_later_run_was_aborted(self, book, protocol):
        report = book.author(book.fleet(book.run(protocol, PASS, NODE)))
        book.run(protocol, PASS, NODE, outcome="aborted")
        book.sign(report)
        assert book.view.release(NODE)

    @pytest.mark.parametrize("after", ["2", "3"])
    def test_is_not_approved_after_a_change_that_it_did_not_know(self, book, protocol, after):
        first = book.approve(book.fleet(book.run(protocol, PASS, NODE)))
        book.differed(first, NODE)
        report = book.author(book.fleet(book.run(protocol, PASS, NODE, facts=inventory(driver="2"))))
        book.differed(first, NODE, after=after)
        if after == "3":
            with refused("farm/a has changed since"):
                book.sign(report)
        else:
            book.sign(report)
            assert book.view.release(NODE).entry is report

    def test_accepts_no_failure_by_a_deviation_that_names_a_retest(self, book, protocol):
        failed = book.run(protocol, FAIL, NODE)
        deviation = book.deviation(failed, retests=[book.run(protocol, PASS, NODE)])
        assert not stands(book.state.runs[failed.hash], [book.state.items[deviation.hash]])


class TestNode:
    def test_needs_a_new_release_once_it_was_an_outlier(self, book, protocol):
        release = book.approve(book.fleet(book.run(protocol, PASS, NODE)))
        assert surveyed(book).standings[0].word == "stands"
        book.add(events.StatusChecked(target=NODE, release=release.hash, result="outlier"), changes={})
        assert surveyed(book).standings[0].word == "released"

    def test_is_retired_and_then_counts_against_nothing(self, book, protocol):
        book.run(protocol, PASS, "farm/b")
        book.approve(book.render("retirement", "RET-farm.a"))
        found = surveyed(book, "farm/b")
        assert ([each.word for each in found.standings], found.verdict) == (["retired", "released"], "pass")

    def test_meets_no_requirement_by_a_run_that_did_not_pass(self, book, protocol):
        for node, says in ((NODE, NOISY), ("farm/b", PASS)):
            book.run(protocol, says, node)
        found = surveyed(book, "farm/b")
        assert found.met == {"URS-1": 1}


@pytest.mark.parametrize("kind", ["report", "summary", "fleet", "award"])
def test_a_document_falls_with_the_approval_of_its_protocol(book, kind):
    study, protocol = book.approve(book.study()), book.author(book.draft())
    fork = newest(book)
    book.sign(protocol)
    ended = book.run(protocol, PASS, NODE if kind == "fleet" else "main")
    if kind == "award":
        made = book.award(ended, cites=[study])
    else:
        made = getattr(book, kind)(book.report(ended) if kind == "summary" else ended)
    assert book.view.counts(made)
    with book.beside(fork):
        book.reject(protocol)
    assert not book.view.counts(made)


@pytest.mark.parametrize("kind", ["award", "change", "carried"])
def test_an_entry_falls_with_the_approval_that_it_departs_from(book, protocol, kind):
    ended = book.run(protocol)
    basis = book.author(book.study() if kind == "award" else book.summary(book.approve(book.report(ended))))
    fork = newest(book)
    book.sign(basis)
    made = book.award(ended, cites=[basis]) if kind == "award" else book.change(basis)
    if kind == "carried":
        made = book.run(protocol, change=book.approve(made), carried=("B",), carried_from=ended.hash)
    assert book.view.counts(made)
    with book.beside(fork):
        book.reject(basis)
    assert not book.view.counts(made)


def test_an_entry_in_a_persons_name_needs_that_persons_key(book, protocol):
    step = events.Performed(protocol=protocol.hash, target="main", case="A", observed="x", as_expected=True)
    with refused("not signed with the enrolled key"):
        book.add(step, QA, key=OTHER)
    book.add(step, QA)


def test_a_run_and_a_document_each_need_their_role(book, protocol):
    with refused("execute a protocol"):
        book.start(protocol, by=QA)
    with refused("write a plan"):
        book.render("plan", "PLAN", by=QA)


def test_a_decision_that_came_with_the_change_is_not_asked_for_again(book, protocol):
    change = book.change(book.release(book.run(protocol)), window=True)
    book.approve(change, decision="The work stands.")
    release = book.release(book.run(protocol), cites=[change])
    assert book.view.release("main").entry is release
