"""The whole set of documents, from a plan to a retirement, in a site's own look."""

import csv
import shutil
import zipfile
from pathlib import Path

import docx
import pytest
from openxml_audit import OpenXmlValidator
from PIL import Image

from tests.change.support import BROKEN, CALC, FILES, Site
from tests.documents.examples import W, paragraphs, rows, tree
from tests.support import office
from tests.support.command import qualify
from tests.support.environments import install
from tests.support.lab import ENGINEER, actor
from validation.workflow.reports.reissue import regenerates, reissue

AWKWARD = "a < b & {{ 7*7 }} {% x %} 検証 " + "w" * 120
SETTINGS = f"""\
gamp_category: 4
environment: "{AWKWARD}\\x1b"
documents: {{set: full, company: Labor Süd & Co, logo: logo.jpg, paper: Letter, numbering: "VAL-{{n:03}}"}}
"""
TITLES = {
    "VAL-PLAN": "Validation plan",
    "SYS-DESC": "System description",
    "USER-REQ": "User requirements",
    "RISK-ASSESSMENT": "Risk assessment",
    "CONFIG-SPEC": "Configuration specification",
    "REG-XREF": "Regulatory cross-reference",
    "CHANGE-RULES": "Change control rules",
    "IQ-001": "Installation qualification protocol",
    "OQ-001": "Operational qualification protocol",
    "PQ-001": "Performance qualification protocol",
    "IQ-001-R-main": "Installation qualification report",
    "OQ-001-R-main": "Operational qualification report",
    "PQ-001-R-main": "Performance qualification report",
    "TRACE-main": "Traceability matrix",
    "AUDIT-TRAIL": "Audit trail",
    "SUM-main": "Requalification report",
    "CHG-main-001": "Impact assessment",
    "DEV-0005": "Deviation report",
    "REV-main": "Periodic review",
    "RET-main": "Retirement",
}


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    """Released, broken by an update, mended, reviewed and retired."""
    folder = tmp_path_factory.mktemp("life")
    site = Site.drafted(folder)
    Image.new("RGB", (400, 100), "navy").save(site.root / "logo.jpg")
    site.edit("system.yaml", "targets:", SETTINGS + "targets:")
    site.staff()
    site.release()
    install(site.python, "calc", "1.11", BROKEN)
    site.requalify()
    site.approve(decision="No batch was analysed.")
    site.requalify()
    install(site.python, "calc", "1.11", CALC)
    site.requalify()
    site.approve(decision="No batch was analysed.")
    site.requalify()
    site.write_up("DEV-0005")
    site.requalify()
    site.approve()
    for words in (
        ["review", "--conclusion", "In order."],
        ["audit-trail"],
        ["retire", "--reason", "Replaced", "--retention", "Ten years"],
    ):
        qualify("-C", site.root, *words, *site.credentials(ENGINEER), expect=0)
        site.sign_all()
    return site


def newest(site, name):
    return site.files(f"documents/{name}-v*")[-1]


@pytest.mark.parametrize("name", TITLES)
def test_each_opens_with_its_title_is_valid_and_has_the_sites_look(life, name):
    path = newest(life, name)
    data, number = path.read_bytes(), life.view.document(name).event.number
    assert next(filter(None, paragraphs(data))).startswith(TITLES[name])
    assert [str(error) for error in OpenXmlValidator().validate(path).errors] == []
    assert tree(data).find(f".//{W}pgSz").get(f"{W}w") == "12240"
    margins = " ".join(paragraphs(data, "word/header1.xml") + paragraphs(data, "word/footer1.xml"))
    assert number in margins
    assert "Labor Süd & Co" in margins + office.text_of(path)
    assert any("logo" in part for part in zipfile.ZipFile(path).namelist())


def test_numbers_are_unique_and_outlive_a_version(life):
    numbers = [{d.event.number for d in versions} for versions in life.view.state.documents.values()]
    assert sorted(n for each in numbers for n in each) == [f"VAL-{n + 1:03}" for n in range(len(numbers))]


def test_every_version_follows_from_the_records_byte_for_byte(life):
    workspace = life.workspace
    versions = [document for each in life.view.state.documents.values() for document in each]
    assert [d.event.id for d in versions if not regenerates(workspace, d)] == []
    assert life.problems() == ""


def test_users_text_is_printed_as_typed(life):
    assert AWKWARD + "\\u001b" in office.text_of(newest(life, "USER-REQ"))


def test_the_matrix_traces_both_ways(life):
    table = rows(newest(life, "TRACE-main").read_bytes())
    tests = "OQ-001 (pass): OQ-1\nOQ-001 (pass, carried forward): OQ-2"  # only OQ-1 loads what was updated
    assert ["URS-02", "Sums are right.", "High", tests, "PASS"] in table
    assert [row[2] for row in table if row[0] == "PQ-001"] == ["URS-03"]


def test_any_past_version_can_be_retrieved_and_is_known_as_superseded(life, tmp_path):
    words = ("-C", life.root, "retrieve", "SUM-main v1", "--out", tmp_path, "--regenerate", "--json")
    found = qualify(*words, expect=0).json
    [file] = tmp_path.glob("*.docx")
    assert found["regenerates"]
    assert file.read_bytes() == life.files("documents/SUM-main-v1-*")[0].read_bytes()
    assert "superseded by SUM-main v2" in qualify("-C", life.root, "verify", file, expect=0).out


def test_the_data_that_a_document_carries_can_be_retrieved_as_tables(life, tmp_path):
    def retrieved(name):
        files = qualify(
            "-C", life.root, "retrieve", name, "--out", tmp_path, "--data", "--json", expect=0
        ).json
        texts = {Path(file).name: Path(file).read_text("utf-8-sig") for file in files["tables"]}
        return {name: list(csv.DictReader(text.splitlines(True))) for name, text in texts.items()}

    cases = retrieved("OQ-001")["OQ-001-v1-cases.csv"]
    assert [(row["case"], row["expected"]) for row in cases] == [("OQ-1", "2 + 3 is 5"), ("OQ-2", "It holds")]
    results, inventory = retrieved("IQ-001-R-main v1").values()
    assert [(row["case"], row["verdict"]) for row in results] == [("IQ-1", "pass"), ("IQ-2", "pass")]
    assert {row["fact"]: row["value"] for row in inventory}["package.unrelated"] == "1.0"
    refused = qualify("-C", life.root, "retrieve", "VAL-PLAN", "--out", tmp_path, "--data", expect=2)
    assert "Leave out --data" in refused.err


def test_a_new_template_makes_a_new_version_without_new_tests(site):
    qualify("-C", site.root, "templates", "copy", "summary", "report", expect=0)
    assert "would be lost" in qualify("-C", site.root, "templates", "copy", expect=2).err
    for name in ("summary", "report"):
        edited = docx.Document(path := site.root / f"templates/{name}.docx")
        edited.add_paragraph("Form 7 of {{ system.name }}")
        edited.save(path)
    qualify("-C", site.root, "templates", "check", expect=0)
    runs = len(site.view.state.runs)
    words = ("reissue", "OQ-001-R-main", "SUM-main", "--reason", "Form 7", *site.credentials(ENGINEER))
    qualify("-C", site.root, *words, expect=0)
    assert site.status().state == "qualified"
    site.sign_all()
    assert all("Form 7 of Test system" in site.text(name) for name in ("OQ-001-R-main", "SUM-main"))
    assert (len(site.view.state.runs), site.status().state, site.problems()) == (runs, "qualified", "")
    shutil.rmtree(site.root / "templates")
    assert regenerates(site.workspace, site.view.document("SUM-main"))


def test_a_reissued_protocol_needs_no_new_run(site):
    reissue(site.workspace, actor(ENGINEER), "OQ-001", "New look")
    site.sign_all()
    assert site.view.label(site.view.approved("OQ-001")) == "OQ-001 v2"
    assert (site.status().state, site.problems()) == ("qualified", "")


def test_a_reissued_summary_cannot_release_a_target_that_failed_since(site, monkeypatch):
    monkeypatch.setenv("MISHAP", "assert False")
    assert site.run("OQ-001")[0].results.verdict != "pass"
    words = ("reissue", "SUM-main", "--reason", "Look", *site.credentials(ENGINEER))
    assert "the latest run" in qualify("-C", site.root, *words, expect=2).err
    assert site.status().state == "blocked"


@pytest.mark.parametrize(
    ("tag", "said"),
    [
        ("{{ run.nod }}", "no field 'nod'"),
        ("{% if run.dry_runs > 99 %}{{ run.exectuor }}{% endif %}", "no field 'exectuor'. Did you mean"),
        ("{{ run.__class__ }}", "unsafe"),
    ],
)
def test_the_check_names_an_unknown_field(tmp_path, tag, said):
    qualify("templates", "copy", "report", cwd=tmp_path, expect=0)
    edited = docx.Document(path := tmp_path / "templates/report.docx")
    edited.add_paragraph(tag)
    edited.save(path)
    assert said in qualify("templates", "check", path, expect=2).err


def test_the_check_refuses_a_template_that_hides_failures(tmp_path):
    qualify("templates", "copy", "report", cwd=tmp_path, expect=0)
    edited = docx.Document(path := tmp_path / "templates/report.docx")
    edited._body.clear_content()
    for text in ("{{ run.verdict }}", "{{p signatures }}"):
        edited.add_paragraph(text)
    edited.save(path)
    assert "it leaves out T-" in qualify("templates", "check", path, expect=2).err


def test_a_revised_requirement_revises_the_papers_that_print_it(tmp_path):
    site = Site.drafted(tmp_path)
    site.edit("system.yaml", "targets:", "documents: {set: [requirements, description]}\ntargets:")
    site.staff()
    assert site.tasks(ENGINEER) == []
    (site.root / "requirements.yaml").write_text(
        FILES["requirements.yaml"] + "  - {id: URS-04, text: New.}\n"
    )
    assert [task.label for task in site.tasks(ENGINEER)] == ["USER-REQ v2"]


@pytest.mark.parametrize(("source", "status", "outcome"), [(CALC, 0, "PASS"), (BROKEN, 1, "FAIL")])
def test_a_benchmark_note_needs_one_person_and_qualifies_nothing(tmp_path, source, status, outcome):
    site = Site.drafted(tmp_path)
    install(site.python, "calc", "1.10", source)
    site.found()
    words = ("note", "OQ-001", "--conclusion", "For a paper.", *site.credentials(ENGINEER))
    qualify("-C", site.root, *words, expect=status)
    site.sign(ENGINEER, "NOTE-001")
    assert all(text in site.text("NOTE-001") for text in (f"Outcome: {outcome}", "no qualification"))
    assert (site.status().state, site.problems()) == ("not_qualified", "")


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("{logo: missing.png}", "the logo"),
        ("{numbering: 'VAL-{year}'}", "use {id} or {n}"),
        ("{set: everything}", "is no document"),
    ],
)
def test_a_wrong_setting_is_named(site, setting, said):
    site.edit("system.yaml", "targets:", f"documents: {setting}\ntargets:")
    assert said in qualify("-C", site.root, "audit-trail", *site.credentials(ENGINEER), expect=2).err
