"""Entries that keep every rule but do not follow from their evidence, and what verifying says of each."""

from dataclasses import replace

import pytest

from tests.judgement.book import (
    FAIL,
    NOISY,
    NOTHING,
    PASS,
    SAYS,
    UNMEASURED,
    case,
    inventory,
    observations,
    specification,
)
from validation.judging.runs import manual_steps
from validation.judging.test_types import TEST_TYPES
from validation.judging.verdicts import judge
from validation.ledger import events
from validation.ledger.documents.note import NotedRun
from validation.ledger.files import Overlay, evidence_path
from validation.ledger.records import read
from validation.schema.base import digest_of
from validation.schema.change_rules import CanaryTests
from validation.schema.errors import DamagedError
from validation.schema.facts import configuration
from validation.schema.protocol import OutlierRule, Request
from validation.schema.results import Verdict
from validation.schema.system import Requirement
from validation.verifier.releases.fleet import survey

NEWER = inventory(driver="2")


def first_result(**changes):
    def doctor(results):
        first, *rest = results.results
        return results.model_copy(update={"results": (first.model_copy(update=changes), *rest)})

    return doctor


def keeping(*places):
    return lambda found: found.model_copy(update={"results": tuple(found.results[at] for at in places)})


def speed(value):
    return PASS | {"figure": {"value": value, "unit": "/s", "higher_is_better": True}}


@pytest.fixture
def protocol(book):
    return book.protocol()


class TestRun:
    @pytest.mark.parametrize(
        ("says", "stated", "problem"),
        [
            (FAIL, {"outcome": "pass"}, "recorded as pass, but its results add up to fail"),
            (FAIL, {"failed": 0}, "miscounts"),
            (NOISY, {"inconclusive": 0}, "miscounts"),
            (FAIL, {"doctor": keeping(1)}, "A is recorded as absent"),
            (PASS, {"doctor": keeping(0, 1, 1)}, "recorded twice"),
            (FAIL, {"doctor": first_result(limitation="Known")}, "A is recorded as fail"),
            (PASS, {"evidence": {"results": {}}}, "malformed"),
        ],
    )
    def test_is_recorded_as_its_observations_give(self, book, protocol, says, stated, problem):
        book.run(protocol, says)
        assert book.problems() == ""
        book.run(protocol, says, **stated)
        assert problem in book.problems()

    @pytest.mark.parametrize("judges", [("suite/1", "says/2"), ("suite/1", "says/1", "x/1"), ("says/1",)])
    def test_is_excused_only_by_a_real_earlier_judgement(self, book, protocol, monkeypatch, judges):
        monkeypatch.setitem(TEST_TYPES, "says", replace(SAYS, version=2))
        book.run(protocol, FAIL, doctor=first_result(verdict=Verdict.PASS), judges=judges)
        assert "observation gives fail" in book.problems()

    def test_of_a_node_keeps_its_figure(self, book, protocol):
        def doctor(results):
            return first_result(figure=results.results[0].figure.model_copy(update={"value": 99}))(results)

        book.run(protocol, speed(50), "farm/a", doctor=doctor)
        assert "another figure" in book.problems()

    def test_names_the_first_and_last_release_of_its_own_protocol_as_baselines(self, book, protocol):
        other, runs = book.protocol("A"), []
        for _ in range(2):
            runs.append(book.run(protocol))
            book.release(book.run(other), runs[-1])
        book.end(book.start(protocol, baselines={"launch": runs[0].hash, "previous": runs[1].hash}))
        assert book.problems() == ""
        book.end(book.start(protocol, baselines={}))
        assert "other baselines" in book.problems()

    def test_takes_up_a_manual_step_only_for_its_own_case(self, book):
        cases = [
            case(name, request=Request(op="manual", args={"n": name}, per_device=False)) for name in "AB"
        ]
        protocol = book.protocol("P", *cases)
        book.add(
            events.Performed(protocol=protocol.hash, target="main", case="A", observed="x", as_expected=True)
        )
        steps = manual_steps(book.state.runs[book.start(protocol).hash], specification(*cases))
        assert [len(step.data["performed"]) for step in steps.values()] == [1, 0]


@pytest.mark.parametrize(
    ("recorded", "problem"), [(FAIL, "add up to fail"), (PASS, "observation gives fail")]
)
def test_a_note_is_recomputed_as_a_run_is(book, recorded, problem):
    frozen = specification()
    evidence = {"specification": frozen, "inventory": inventory()}
    evidence["note"] = NotedRun(devices=("cpu",), judges=("suite/1", "says/1"))
    evidence["observations"] = observations(frozen.cases, FAIL)
    evidence["results"] = judge(frozen, ["cpu"], inventory(), observations(frozen.cases, recorded))
    book.render("note", "NOTE-1", evidence=evidence, outcome="pass")
    assert problem in book.problems()


class TestFiles:
    def problems(self, book, change):
        files = book.transaction.finished()
        change(files)
        return "\n".join(map(str, read(Overlay(files, book.records.files.below)).problems))

    def test_evidence_is_checked_whenever_it_is_read(self, book, protocol):
        path = evidence_path(protocol.evidence("specification"))
        book.transaction.files[path] += b" "
        with pytest.raises(DamagedError, match="was altered"):
            book.records.evidence(protocol, "specification")
        del book.transaction.files[path]
        with pytest.raises(DamagedError, match="is missing"):
            book.records.evidence(protocol, "specification")

    def test_each_kind_of_loss_is_named(self, book, protocol):
        last = book.state.graph.entries[-1]
        marker, elsewhere = f"heads/{last.hash}", last.path.replace("/000/", "/001/")
        for change, problem in (
            (lambda files: files.pop(protocol.path), f"follows entry {protocol.hash[:16]}, which is missing"),
            (lambda files: files.pop(marker), "no marker names it"),
            (lambda files: files.update({f"heads/{NOTHING}": b""}), "which this marks, is missing"),
            (lambda files: files.update({marker: b"x"}), "marker was edited"),
            (lambda files: files.update({elsewhere: files.pop(last.path)}), "edited or renamed"),
        ):
            assert problem in self.problems(book, change)


class TestRelease:
    def test_never_accepts_what_was_not_measured(self, book, protocol):
        ended = book.run(protocol, UNMEASURED)
        book.summary(book.report(ended), outcome="inconclusive", cites=[book.deviation(ended)])
        assert "has no result" in book.problems()

    def test_needs_a_result_for_each_requirement(self, book, protocol):
        book.summary(book.report(book.run(protocol)), outcome="inconclusive", needs=("URS-1", "URS-2"))
        assert "has no result" in book.problems()

    def test_needs_a_result_of_each_protocol(self, book, protocol):
        empty = book.run(book.protocol("Q", case("A", when={"driver": "2"})))
        reports = book.report(book.run(protocol)), book.report(empty)
        book.summary(*reports, outcome="inconclusive", cites=[book.deviation(empty)])
        assert "has no result" in book.problems()

    @pytest.mark.parametrize(
        ("stated", "fact"), [({"facts": NEWER}, "driver"), ({"devices": ()}, "the device")]
    )
    def test_is_of_one_configuration(self, book, protocol, stated, fact):
        book.release(book.run(protocol, **stated), book.run(book.protocol("Q")))
        assert f"different configurations ({fact} differs)" in book.problems()

    def test_that_follows_another_is_of_one_configuration_too(self, book, protocol):
        book.release(book.run(protocol))
        book.release(book.run(protocol, facts=NEWER))
        assert "different configurations" in book.problems()

    @pytest.mark.parametrize("where", ["facts", "others", "undone"])
    def test_of_a_changed_target_needs_an_assessment(self, book, protocol, where):
        first = book.release(book.run(protocol))
        if where == "undone":
            book.differed(first)
        ended = book.run(protocol, facts=NEWER if where == "facts" else None)
        book.release(ended, **{} if where == "undone" else {where: NEWER})
        assert "driver has changed since SUM-main v1" in book.problems()


class TestReleaseAfterAChange:
    OMIT = (("P:A", "omit"), ("P:B", "omit"))

    def carrying(self, book, protocol, released, change, says=PASS):
        ended = book.run(protocol, says, change=change, carried=("B",), carried_from=released.hash)
        book.release(ended, cites=[change])
        return book.problems()

    @pytest.mark.parametrize(
        ("scope", "margin", "allowed"),
        [
            ({"P:B": "omit"}, 0, True),
            ({"P:B": "repeat"}, 1, False),
            ({"Q:B": "omit"}, 1, False),
            ({"P:B": "probe"}, 0.6, True),
            ({"P:B": "probe"}, 0.4, False),
        ],
    )
    def test_carries_only_what_the_scope_and_its_probes_allow(self, book, protocol, scope, margin, allowed):
        released = book.run(protocol)
        change = book.change(book.release(released), scope, probes=[CanaryTests(tests=["A"], margin=0.5)])
        problems = self.carrying(book, protocol, released, book.approve(change), PASS | {"margin": margin})
        assert problems == "" if allowed else "carries B forward" in problems

    def test_carries_no_test_that_was_revised(self, book, protocol):
        released = book.run(protocol)
        change = book.approve(book.change(book.release(released), self.OMIT))
        revised = book.protocol("P", case("A"), case("B", expected="More"))
        assert "carries B forward" in self.carrying(book, revised, released, change)

    def test_carries_no_manual_step(self, book, protocol):
        step = events.Performed(
            protocol=protocol.hash, target="main", case="B", observed="x", as_expected=True
        )
        released = book.run(protocol)
        change = book.approve(book.change(book.release(released), self.OMIT))
        book.add(step)
        assert "carries B forward" in self.carrying(book, protocol, released, change)

    @pytest.mark.parametrize(
        ("tested", "stated", "problem"), [(None, NEWER, "made on"), (NEWER, None, "is of")]
    )
    def test_is_of_the_configuration_that_was_assessed(self, book, protocol, tested, stated, problem):
        change = book.approve(book.change(book.release(book.run(protocol)), facts=NEWER))
        book.release(book.run(protocol, facts=tested), facts=stated, cites=[change])
        assert f"{problem} another configuration than was assessed" in book.problems()

    @pytest.mark.parametrize(
        ("scope", "problem"),
        [(OMIT, ""), ({"P:A": "omit", "P:B": "probe"}, "older"), ({"P:A": "omit", "Q:B": "omit"}, "older")],
    )
    def test_keeps_an_older_run_only_if_all_its_tests_are_omitted(self, book, protocol, scope, problem):
        released = book.run(protocol)
        change = book.approve(book.change(book.release(released), scope, facts=NEWER))
        book.release(released, facts=NEWER, cites=[change])
        assert problem in book.problems() and bool(problem) == bool(book.problems())

    def test_keeps_no_older_run_of_another_configuration_or_version(self, book, protocol):
        first = book.release(book.run(protocol))
        between = book.run(protocol, facts=NEWER)
        book.summary(book.report(between), cites=[book.change(first, self.OMIT)])
        assert "neither released nor assessed" in book.problems()
        revised = book.run(book.protocol("P", case("A"), case("B", expected="More")))
        book.summary(book.report(revised), cites=[book.change(first, self.OMIT)])
        assert "RUN-0003 is older" in book.problems()


class TestNode:
    def run(self, book, protocol, says=PASS, **stated):
        return book.run(protocol, says, "farm/a", **stated)

    def survey(self, book, *nodes, needs=("URS-1",)):
        return survey(
            book.records, nodes or ["farm/a"], [Requirement(id=name, text="It works.") for name in needs]
        )

    def word(self, book, **stated):
        (standing,) = self.survey(book, **stated).standings
        return f"{standing.word}: {standing.why}"

    def across(self, book, facts):
        start = book.start(book.protocol("X", across=True), "farm", nodes=("farm/a",))
        members = {"configurations": {"farm/a": digest_of(configuration(facts.facts))}}
        return book.end(start, nodes=("farm/a",), evidence={"members": members})

    def test_needs_a_run_of_every_protocol_and_one_of_its_own(self, book):
        assert self.word(book) == "missing: No protocol is approved."
        self.across(book, inventory())
        assert self.word(book) == "missing: No protocol tests the node itself."
        protocol = book.protocol()
        assert self.word(book) == "missing: P v1 has not been run."
        self.run(book, protocol)
        assert self.word(book) == "released: "
        self.across(book, NEWER)
        self.run(book, book.protocol("Q"), facts=NEWER)
        assert self.word(book) == "changed: Its runs differ in driver."
        self.run(book, protocol, facts=NEWER, devices=())
        assert self.word(book) == "changed: Its runs differ in their devices."

    def test_crossed_the_fabric_as_it_is_configured(self, book, protocol):
        self.run(book, protocol)
        self.across(book, NEWER)
        assert self.word(book) == "changed: It was configured otherwise in X."

    def test_needs_a_measured_result_for_each_requirement(self, book, protocol):
        self.run(book, protocol)
        assert self.word(book, needs=["URS-2"]) == "inconclusive: No test of URS-2 passed."
        ended = self.run(book, protocol, UNMEASURED)
        assert self.word(book) == "inconclusive: P: A."
        book.deviation(ended)
        assert "no deviation can accept" in self.word(book)

    def test_stands_until_it_deviates_or_is_run_again(self, book, protocol):
        book.approve(book.fleet(self.run(book, protocol)))
        assert self.word(book).startswith("stands")
        assert (self.survey(book).verdict, self.survey(book).outcome) == ("pass", None)
        self.run(book, protocol, FAIL)
        assert (self.word(book), self.survey(book).verdict) == ("failed: P: A.", "fail")
        self.run(book, protocol)
        assert self.word(book) == "blocked: DEV-0002 must be written up."
        assert self.survey(book).verdict == "inconclusive"

    def test_that_changed_repeats_every_protocol_and_asks_for_a_decision(self, book, protocol):
        other = book.protocol("Q")
        release = book.approve(book.fleet(self.run(book, protocol), self.run(book, other)))
        book.differed(release, "farm/a")
        assert self.word(book) == "changed: driver changed after it was tested."
        self.run(book, protocol)
        assert self.word(book) == "changed: driver changed after it was tested."
        runs = self.run(book, protocol), self.run(book, other)
        assert self.word(book) == "released: "
        book.fleet(*runs)
        assert "asks for no decision" in book.problems()
        book.differed(release, "farm/a", after="3")
        assert self.word(book) == "changed: driver changed after it was tested."

    def test_seen_to_differ_is_held_even_if_the_difference_looks_as_tested(self, book, protocol):
        book.differed(book.approve(book.fleet(self.run(book, protocol))), "farm/a", after="1")
        assert self.word(book) == "changed: driver changed after it was tested."

    def test_whose_module_changed_repeats_every_protocol(self, book, protocol):
        def using(version):
            return {"usage": {"tests": {}, "modules": {"calc": version}}}

        book.approve(
            book.fleet(self.run(book, protocol, evidence=using("1")), self.run(book, book.protocol("Q")))
        )
        self.run(book, protocol, evidence=using("2"))
        assert self.word(book) == "changed: module.calc changed, and not every protocol was run again."

    def test_that_is_missing_keeps_the_fleet_from_a_pass(self, book, protocol):
        book.fleet(self.run(book, protocol), roster=("farm/a", "farm/b"))
        assert "says pass, but its nodes' results give inconclusive" in book.problems()

    def test_that_is_far_slower_than_its_peers_fails_the_fleet(self, book):
        protocol = book.protocol(rule=OutlierRule(deviations=3, share=0.1, smallest_group=3))
        speeds = {"farm/a": 50, "farm/b": 100, "farm/c": 100}
        book.fleet(*(book.run(protocol, speed(v), node) for node, v in speeds.items()), targets=tuple(speeds))
        assert "It releases farm/a" in book.problems() and "results give fail" in book.problems()
