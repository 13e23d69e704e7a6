"""Old beside new, and the loosened limit on the first page."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.change.support import CALC
from tests.stored import FORMAT_1
from tests.support.command import qualify
from tests.support.environments import install, lean_python
from tests.support.lab import ENGINEER, actor
from validation.change.audit_trail import trail
from validation.change.differences import between_protocols, between_rules
from validation.change.limits import effect_on_fact, effect_on_limit
from validation.change.revisions import revision_of
from validation.ledger.events import WithdrawalProposed
from validation.ledger.files import Folder
from validation.ledger.records import read
from validation.schema.change_rules import ChangeRules
from validation.schema.system import Requirement
from validation.suite.protocol_file import Protocol
from validation.workflow.signing import people

TIMED = """\
id: PQ-002
kind: pq
title: Timed
tests:
  - id: PQ-9
    verifies: URS-03
    type: inference
    model: {entry: 'timed.py:load'}
    data: timed.npz
    window_s: 0.3
    warmup_s: 0.05
    repeats: 1
    limits:
      accuracy: {at_least: 0.9}
      throughput_per_s: {at_least: 1}
"""
RATES = """\
id: OQ-002
kind: oq
title: Rates
reviewer: Reviewer
tests:
  - id: R-1
    type: error-rates
    predictions: results.csv
    classes: [cat, dog]
    samples_per_class: 400
    limits: {error_rate: 0.1, sensitivity: 0.8}
"""


def write_timed(folder):
    """93 of 100 answers are right."""
    labels = np.arange(100) % 2
    answers = np.where(np.arange(100) < 7, 1 - labels, labels)
    np.savez(folder / "timed.npz", inputs=np.c_[answers, np.arange(100)].astype("f4"), labels=labels)
    (folder / "timed.py").write_text("def load():\n    return lambda rows: [int(row[0]) for row in rows]\n")
    (folder / "timed.yaml").write_text(TIMED)


def rows(folder, text, old, new, requirements=((), ())):
    write_timed(folder)
    frozen = []
    for written, own in zip((text, text.replace(old, new)), requirements, strict=True):
        (folder / "p.yaml").write_text(written)
        frozen.append(Protocol(folder / "p.yaml").freeze(own))
    return [(each.subject, each.old, each.new, each.effect) for each in between_protocols(*frozen)]


def test_a_limit_is_shown_once_and_in_words(tmp_path):
    assert rows(tmp_path, TIMED, "0.9", "0.85") == [
        ("PQ-9/accuracy", "Accuracy at least 0.9", "Accuracy at least 0.85", "loosened")
    ]


@pytest.mark.parametrize(
    ("text", "old", "new", "effects"),
    [
        (TIMED, "0.9", "0.95", {"tightened"}),
        (TIMED, "      throughput_per_s: {at_least: 1}\n", "", {"removed"}),
        (TIMED, "window_s: 0.3", "window_s: 0.2", {"loosened"}),
        (TIMED, "repeats: 1", "repeats: 1\n    when: {gpu.count: '>=1'}", {"loosened"}),
        (TIMED, "repeats: 1", "repeats: 1  # a comment", set()),
        (RATES, "error_rate: 0.1", "error_rate: 0.2", {"loosened"}),
        (RATES, "error_rate: 0.1", "error_rate: 0.08", {"tightened"}),
        (RATES, "sensitivity: 0.8", "sensitivity: 0.7", {"loosened"}),
        (RATES, "sensitivity: 0.8", "sensitivity: 0.85", {"tightened"}),
        (RATES, ", sensitivity: 0.8", "", {"loosened"}),
        (RATES, "sensitivity: 0.8", "sensitivity: {at_least: 0.8, for: {cat: 0.6}}", {"loosened"}),
        (RATES, "sensitivity: 0.8", "sensitivity: {at_least: 0.8, for: {cat: 0.85}}", {"tightened"}),
        (RATES, "400", "300", {"loosened"}),
    ],
)
def test_which_way_a_test_moved(tmp_path, text, old, new, effects):
    told = rows(tmp_path, text, old, new)
    assert {effect for *_, effect in told} == effects
    assert all(before != after for _, before, after, _ in told)


def test_a_requirement_and_a_known_limitation(tmp_path):
    high, low = (Requirement(id="URS-03", text=f"It is {risk}.", risk=risk) for risk in ("high", "low"))
    accepted = (
        "known_limitations: [{cases: PQ-9/accuracy, versions: {package.numpy: '2.0'}, reason: A bug}]\ntests:"
    )
    assert rows(tmp_path, TIMED, "tests:", accepted, ([high], [low])) == [
        (
            "PQ-9/accuracy",
            "A failure counts",
            "A failure is accepted on package.numpy 2.0: A bug",
            "loosened",
        ),
        ("URS-03", "It is high. (high risk)", "It is low. (low risk)", "loosened"),
    ]


@pytest.mark.parametrize(
    ("fact", "old", "new", "effect"),
    [
        ("package.numpy", ">=1.26, <2", ">=1.26, <3", "loosened"),
        ("package.numpy", ">=1.9", ">=1.10", "tightened"),
        ("package.numpy", "1.26.4", ">=1.26.4", "loosened"),
        ("package.numpy", ">=1, <2", ">=2, <3", "loosened"),
        ("package.numpy", "1.26.4", ">=2", "loosened"),
        ("package.numpy", "2.1.*", "2.*", "loosened"),
        ("package.numpy", "~=2.1.0", "~=2.1", "loosened"),
        ("package.numpy", "2.*", "2.1.*", "tightened"),
        ("package.numpy", "2.1.*", "2.2.*", "loosened"),
        ("gpu.count", "1", "2", "changed"),
        ("env.OMP_NUM_THREADS", "1", "absent", "changed"),
        ("host.memory", ">=64 GiB", ">=60 GB", "loosened"),
        ("gpu.*.ecc.enabled", True, "present", "loosened"),
        ("packages.damaged", {"excludes": ["numpy", "torch"]}, {"excludes": ["numpy"]}, "loosened"),
        ("env.OMP_NUM_THREADS", "1", ["1", "absent"], "loosened"),
    ],
)
def test_which_way_an_expectation_moved(fact, old, new, effect):
    assert effect_on_fact(fact, old, new) == effect


@given(st.integers(1, 99), st.integers(1, 99), st.sampled_from(["least", "most"]))
def test_a_limit_is_loosened_exactly_if_a_value_passes_that_did_not(old, new, side):
    def passing(limit):
        return {value for value in range(101) if (value >= limit if side == "least" else value <= limit)}

    effect = effect_on_limit(("limit",), old / 100, new / 100, f"Rate at {side} {old}%. At least 500 samples")
    assert (effect == "loosened") == (passing(new) > passing(old))


def test_the_change_rules():
    text = (Path(__file__).parents[2] / "templates/change-rules.yaml").read_text()
    revised = text.replace("    repeat: iq\n", "    repeat: iq\n    standing: true\n").replace("365", "730")
    old, new = (ChangeRules.model_validate(yaml.safe_load(each)) for each in (text, revised))
    assert [(d.subject, d.old, d.new, d.effect) for d in between_rules(old, new)] == [
        ("Rule tool", "standing: no", "standing: yes", "loosened"),
        ("The review", "Every 365 days", "Every 730 days", "loosened"),
    ]


def test_records_of_the_first_release_get_their_differences():
    records = read(Folder(FORMAT_1 / "cpu/records"))
    [difference] = revision_of(records, records.view.state.documents["IQ-001"][1]).differences
    assert (difference.old, difference.new) == ("package.numpy: 2.3.5", "package.numpy: 2.4.6")
    assert any("package.numpy: 2.4.6 (version moved)" in line.new for line in trail(records))


def first_page(text):
    return text.partition("Signatures")[0]


@pytest.mark.slow
def test_a_loosened_limit_stands_on_the_first_page_of_what_relies_on_it(lab):
    lean_python(lab.python.parents[1], "numpy")
    write_timed(lab.root / "protocols")
    lab.sign_all()
    accuracy = lab.run("PQ-002")[0].results.results[0]
    assert (accuracy.verdict, accuracy.actual[:4]) == ("inconclusive", "0.93")
    lab.edit("protocols/timed.yaml", "0.9", "0.85")
    assert "timed.yaml changed; PQ-9/accuracy loosened" in lab.tasks(ENGINEER, "PQ-002")[0].title
    lab.sign(ENGINEER, "PQ-002", comment="Agreed with the pathologist")
    lab.sign_all()
    assert lab.requalify(reference="CC-0042").stage == "approval"  # of a comparison of the model's outputs
    lab.approve(decision="It stands.")
    assert lab.requalify().stage == "deviation"
    lab.write_up("DEV-0004")
    assert lab.requalify("Fit.").stage == "signature"
    lab.approve()

    loosened = "PQ-9/accuracy from “Accuracy at least 0.9” to “Accuracy at least 0.85”"
    assert loosened in first_page(lab.text("PQ-002"))
    assert f"Revised by {ENGINEER}. Reason: Agreed with the pathologist" in lab.text("PQ-002")
    for name in ("CHG-main-001", "SUM-main", "DEV-0004"):
        page = first_page(lab.text(name))
        assert loosened in page and "Agreed with the pathologist" in page
        assert ("would not have passed before (inconclusive)" in page) == (name != "CHG-main-001")
    for words, item in (("at least 0.85", "PQ-002 v2"), ("cc-0042", "SUM-main v3"), ("0.93", "RUN-0004")):
        found = qualify("-C", lab.root, "log", "--search", words, "--json", expect=0).json["entries"]
        assert item in {line["item"] for line in found} and "IQ-001 v1" not in {
            line["item"] for line in found
        }


def test_what_was_loosened_or_removed_is_told_until_it_is_put_back(lab):
    def release():
        lab.sign_all()
        lab.release()
        return first_page(lab.text("SUM-main"))

    lab.edit("protocols/IQ-001.yaml", ">=3.9", ">=3.8")
    lab.edit("protocols/oq.yaml", "  - {id: OQ-2", "# - {id: OQ-2")
    lab.edit("protocols/oq.yaml", "verifies: URS-02", "verifies: [URS-02, URS-03]")
    people.propose(lab.workspace, actor(ENGINEER), WithdrawalProposed(protocol="PQ-001", reason="Not served"))
    page = release()
    assert "at least 3.9” to “python.version: at least 3.8”. The result would have passed before too" in page
    assert "OQ-2, “It holds”. It passed when it last ran" in page
    assert "Not served): all the tests of PQ-001" in page
    assert "Loosened in IQ-001 v2" in first_page(lab.text("IQ-001-R-main"))

    lab.edit("protocols/IQ-001.yaml", ">=3.8", ">=3.9")
    page = release()
    assert "Loosened" not in page and "Removed in OQ-001 v2" in page


def test_a_pin_that_moved_and_then_became_a_range_is_told_as_loosened(lab):
    install(lab.python, "calc", "1.11", CALC)
    lab.requalify()
    lab.conclude()
    lab.decide()
    lab.edit("protocols/IQ-001.yaml", '"1.11"', '">=1.11"')
    lab.sign_all()
    lab.requalify()
    loosened = "from “package.calc: 1.11” to “package.calc: at least 1.11”."
    assert loosened in first_page(lab.text("IQ-001"))
    assert f"{loosened} The result would have passed before too" in lab.draft_text()


@pytest.mark.slow
def test_a_test_that_an_update_switches_off_stands_on_the_first_page(lab):
    lab.edit("protocols/oq.yaml", "{id: OQ-2,", "{id: OQ-9, when: {package.calc: '<2'},")
    lab.sign_all()
    lab.release()
    for version in ("2.0", "2.1"):
        install(lab.python, "calc", version, CALC)
        lab.requalify()
        lab.conclude()
        lab.decide()
        assert "No longer tested, since it does not apply now: OQ-9 of OQ-001" in first_page(
            lab.text("SUM-main")
        )


@pytest.mark.slow
def test_rules_that_move_into_the_plan_and_out_again_are_set_beside_those_in_force(lab):
    settings = (lab.root / "system.yaml").read_text()
    (lab.root / "system.yaml").write_text(f"{settings}documents: {{set: combined}}\n")
    lab.edit("change-rules.yaml", "365", "500")
    lab.sign_all()
    assert "from “Every 365 days” to “Every 500 days”" in first_page(lab.text("VAL-PLAN"))
    [difference] = revision_of(lab.workspace.records(), lab.view.rules()).differences
    assert difference.effect == "loosened"

    # Without their file the rules stay in force, so no plan may come that leaves them out.
    rules = (lab.root / "change-rules.yaml").read_text()
    (lab.root / "change-rules.yaml").unlink()
    assert lab.tasks(ENGINEER) == []

    (lab.root / "system.yaml").write_text(settings)
    (lab.root / "change-rules.yaml").write_text(rules.replace("500", "400"))
    lab.sign_all()
    [difference] = revision_of(lab.workspace.records(), lab.view.rules()).differences
    assert (difference.old, difference.effect) == ("Every 500 days", "tightened")
