"""The default set: one plan, which also puts the change rules in force."""

import shutil

import pytest

from tests.change.support import Site
from tests.documents.examples import paragraphs, rows
from tests.judgement.book import Book, refused
from tests.support.lab import ENGINEER, QA
from validation.verifier.releases.release import rules_in

YEARLY, MONTHLY = "review_every_days: 365", "review_every_days: 30"
AUTHORED = {"meaning": "authored", "by": "engineer"}
REVIEWED, APPROVED = {"meaning": "reviewed", "by": "reviewer"}, {"meaning": "approved", "by": "qa"}


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    site = Site.drafted(tmp_path_factory.mktemp("combined"))
    site.edit("system.yaml", "targets:", "documents: {set: combined}\ntargets:")
    site.staff()
    return site


@pytest.fixture
def site(approved, tmp_path):
    shutil.copytree(approved.root, tmp_path / "lab")
    return Site(tmp_path / "lab")


def due(site):
    return {task.label: task.title for task in site.tasks(ENGINEER)}


def review_days(site):
    return rules_in(site.workspace.records()).schedule.review_every_days


def test_one_plan_holds_the_other_documents_and_no_table_twice(approved):
    assert set(approved.view.state.documents) == {"VAL-PLAN", "IQ-001", "OQ-001", "PQ-001"}
    docx = approved.files("documents/VAL-PLAN-v1*")[0].read_bytes()
    assert set(paragraphs(docx)) >= {
        *("Validation plan", "System description", "User requirements", "Risk assessment"),
        *("Configuration specification", "Change control rules", "Regulatory cross-reference"),
    }
    table = rows(docx)
    assert ["URS-02", "Sums are right.", "High"] in table
    assert ["URS-02", "Not stated", "High", "OQ-001: 2", "measured"] in table
    assert ["URS-01", "Python version; Python packages: calc", "IQ-001"] in table
    assert ["Periodic review", "Every 365 days"] in table
    assert {"loaded-package", "11.10(a)"} <= {row[0] for row in table}
    body = [tuple(row) for row in table if row[0] != "Clause"]
    assert len(body) == len(set(body))
    assert (approved.view.label(approved.view.rules()), approved.problems()) == ("VAL-PLAN v1", "")


def test_edited_rules_are_in_force_only_once_the_plan_is_approved_again(site):
    site.edit("change-rules.yaml", YEARLY, MONTHLY)
    assert due(site) == {"VAL-PLAN v2": "Validation plan (Revised: Change control rules)"}
    site.sign(ENGINEER)
    assert review_days(site) == 365
    site.sign(QA)
    assert (review_days(site), due(site)) == (30, {})


def test_a_moved_pin_leaves_the_plan_as_it_is_and_a_reworded_requirement_does_not(site):
    site.edit("protocols/IQ-001.yaml", "expect: 1.10", "expect: 1.11")
    assert list(due(site)) == ["IQ-001 v2"]
    site.edit("requirements.yaml", "Sums are right.", "Sums are exact.")
    assert due(site)["VAL-PLAN v2"] == "Validation plan (Revised: User requirements)"


def test_a_summary_says_on_its_first_page_that_the_plan_is_not_approved(site, approved):
    (site.root.parent / "env").symlink_to(approved.root.parent / "env")
    site.edit("change-rules.yaml", YEARLY, MONTHLY)
    site.sign(ENGINEER)
    site.run()
    site.summarise()
    summary = site.workspace.records().evidence(site.view.document("SUM-main").entry, "rendered")
    text = paragraphs(summary)
    assert "Not approved at the time of writing: VAL-PLAN v2." in text[: text.index("Signatures")]


def test_the_rules_in_force_follow_the_file_when_the_set_is_changed_and_changed_back(site):
    site.edit("system.yaml", "set: combined", "set: light")
    site.edit("change-rules.yaml", YEARLY, MONTHLY)
    assert (list(due(site)), review_days(site)) == (["CHANGE-RULES v1"], 365)
    site.sign_all()
    assert review_days(site) == 30
    site.edit("system.yaml", "set: light", "set: combined")
    site.edit("change-rules.yaml", MONTHLY, YEARLY)
    assert list(due(site)) == ["VAL-PLAN v2"]
    site.sign_all()
    assert (review_days(site), due(site)) == (365, {})


@pytest.mark.parametrize(
    "policy", [{"signatures": {"rules": [AUTHORED, REVIEWED, APPROVED]}}, {"external": ("plan",)}]
)
def test_a_plan_cannot_hold_rules_that_the_policy_has_signed_otherwise(policy):
    book = Book.staffed()
    plan = book.approve(book.render("plan", "VAL-PLAN", evidence={"rules": {}}))
    book.adopt(**policy)
    assert not book.view.policy.plan_may_hold_rules
    with refused("a plan cannot hold them"):
        book.render("plan", "VAL-PLAN", evidence={"rules": {}})
    book.approve(book.render("plan", "VAL-PLAN"))
    assert book.view.rules().entry is plan
