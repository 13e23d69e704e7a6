"""What the pages show."""

import json
import re
import shutil
import zipfile
from dataclasses import replace
from hashlib import sha256
from io import BytesIO
from types import SimpleNamespace
from unittest import mock

import pytest
from lxml import html

from tests.change.support import BROKEN
from tests.stored import FORMAT_1
from tests.support.environments import install
from tests.support.lab import ENGINEER, QA, Lab, actor
from tests.support.office import text_of
from tests.web.support import Reader, fleet, links_in, updated, with_manual_step, written
from validation.ledger import clock
from validation.ledger.events import WithdrawalProposed
from validation.schema.errors import InputError, WaitingError
from validation.verifier.verify import verify
from validation.web import word
from validation.web.app import create_app
from validation.web.export import write_site
from validation.web.server_state import ServerState
from validation.web.sources import PackageSource, RequestSource, WorkspaceSource
from validation.workflow.records.versions import write_record
from validation.workflow.reports.inspection_package import export
from validation.workflow.runs import manual_steps
from validation.workflow.signing import people
from validation.workflow.signing.request_file import write_request

EXAMPLE = FORMAT_1 / "cpu"


def test_home_says_the_state_what_is_overdue_and_what_awaits_whom(site, reader):
    home = reader.get()
    [(target, state, checked, _, overdue)] = home.rows("State")
    assert (target, state, overdue) == ("main", "Qualified", "Nothing")
    assert checked[:10] == site.view.state.all_runs()[0].entry.time[:10]
    assert "Records Verified" in home.text
    with mock.patch.object(clock, "now", return_value="2090-01-01T00:00:00Z"):
        [(_, state, _, _, overdue)] = reader.get().rows("State")
    assert state == "Overdue" and "The periodic review was due on" in overdue

    updated(site)
    own = reader.get(query_string={"me": QA}).rows(f"Awaiting the signature of {QA}")
    assert [row[0] for row in own] == ["CHG-main-001 v1", "IQ-001 v2"]
    assert reader.get().rows("State")[0][3] == "CHG-main-001 v1 is open. See CHG-main-001 v1"
    assert "Who acts next" not in reader.get().text  # QA does, and that is listed
    assert "Nothing awaits your signature" in reader.get(query_string={"me": ENGINEER}).text


def test_a_change_is_on_one_screen_also_in_a_request(site, reader, tmp_path):
    install(site.python, "calc", "1.11", BROKEN)
    site.requalify()
    site.approve()
    site.requalify()
    write_request(site.workspace, tmp_path / "request.zip")
    for each in (reader, Reader(RequestSource(tmp_path / "request.zip"))):
        assert "Records Verified" in each.get().text
        change = each.get().click("CHG-main-001")
        assert ["package.calc", "1.10", "1.11"] in [row[:3] for row in change.rows("Facts before and after")]
        assert ["URS-02", "Sums are right.", "high", "1 of 2"] in change.rows("Requirements affected")
        assert any(row[1].startswith("OQ-1") for row in change.rows("Tests repeated"))
        assert [(row[1][:4], bool(row[2])) for row in change.rows("Tests omitted")] == [
            ("OQ-2", True),
            ("PQ-1", True),
        ]
        [moved] = change.rows("Results of OQ-001 that differ")
        assert moved[2:] == ["PASS: 2 + 3 is 5", "FAIL: 2 + 3 is -1"]

        requirement = change.click("URS-02")
        assert [(row[1], row[-1]) for row in requirement.rows("Tests")] == [
            ("OQ-1", "Fail"),
            ("OQ-2", "Pass"),
        ]
        run = requirement.click("RUN-")
        assert [row[0][:4] for row in run.click("Fail").rows("Results")] == ["OQ-1"]
        assert [row[0][:4] for row in run.click("Pass").rows("Results")] == ["OQ-2"]
        assert run.click("Inconclusive").rows("Results") == []
        result = run.click("OQ-1")
        raw = json.loads(result.tree.findtext(".//pre"))
        assert "2 + 3 is -1" in str(raw)
        assert sha256(json.dumps(raw, separators=(",", ":")).encode()).hexdigest() in result.text
        assert sha256(result.click("observations").response.data).hexdigest() in result.text
        assert result.click("URS-02").text == requirement.text
        assert "in RUN-0002" in run.click("OQ-2").text  # the run that measured what was carried
        assert {seen.status for seen in each.everything().values()} == {200}


def test_a_requirement_does_not_pass_on_an_older_protocols_run_or_on_no_test(site, reader):
    with_manual_step(site)
    site.edit("requirements.yaml", "requirements:\n", "requirements:\n  - {id: URS-09, text: Untested.}\n")
    target = reader.get("/targets/main")
    verdicts = {row[0]: row[-1] for row in target.rows("Requirements")}
    assert verdicts == {"URS-01": "Pass", "URS-02": "Pass", "URS-03": "Not run", "URS-09": "No test"}
    assert target.rows("Protocols")[-1][-1] == "Not run in this version"


def test_the_trail_is_searched_by_words_and_dates(site, reader):
    def found(**query):
        return [row[1:4] for row in reader.get("/trail", query_string=query).rows("Audit trail")]

    assert found(q="sum-MAIN signed as approved") == [[QA, "SUM-main v1", "signed as approved"]]
    assert found(q="no such words") == found(since="2999-01-01") == found(until="2000-01-01") == []
    assert len(found(since="2000-01-01")) == len(site.files("entries/*/*"))


def test_a_document_is_read_downloaded_and_verified(site, reader):
    [issued], summary = site.files("documents/SUM-*"), reader.document("SUM-main")
    assert "".join(summary.tree.xpath("string(//article)").split()) == "".join(text_of(issued).split())
    assert summary.click("Download the signed").response.data == issued.read_bytes()

    def verified(data, name="a.docx"):
        return reader.get("/verify").send(document=(BytesIO(data), name))

    assert "a.docx Verified" in verified(issued.read_bytes()).text
    with zipfile.ZipFile(issued) as old, zipfile.ZipFile(edited := BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"Fit for the tests", b"Fit for anything"))
    assert "a.docx Not verified" in verified(edited.getvalue()).text
    foreign = verified(next(EXAMPLE.glob("records/documents/SUM-*")).read_bytes()).text
    assert "a.docx Not verified" in foreign and "is not that of these records" in foreign
    assert "Choose one signed Word file" in verified(b"text", "a.txt").alert
    site.summarise()
    assert "a.docx Not verified" in verified(reader.document("SUM-main").click("Download").response.data).text


def test_the_data_that_a_document_carries_is_downloaded_as_a_table(reader):
    for name, table, row in (
        ("OQ-001", "cases", b"OQ-1,,URS-02,python/1,2 + 3 is 5,"),
        ("IQ-001-R-main", "inventory", b"package.unrelated,1.0,configuration,"),
        ("SUM-main", "results", b"OQ-001,RUN-0002,OQ-1,,URS-02,2 + 3 is 5,2 + 3 is 5,pass,"),
    ):
        assert b"\n" + row in reader.document(name).click(f"Its {table}").response.data


def test_a_request_that_leaves_out_evidence_does_not_verify(site, tmp_path):
    write_request(site.workspace, tmp_path / "whole.zip")
    results = site.view.state.all_runs()[0].endings[0].entry.evidence("results")
    with zipfile.ZipFile(tmp_path / "whole.zip") as old, zipfile.ZipFile(tmp_path / "cut.zip", "w") as new:
        for name in (name for name in old.namelist() if results not in name):
            new.writestr(name, old.read(name))
    said = Reader(RequestSource(tmp_path / "cut.zip")).get("/verify").text
    assert "Not verified" in said and f"{results}: The file is missing" in said


def test_nodes_are_grouped_under_their_fleet_whose_report_may_need_a_decision(site, reader):
    def asking(*arguments):
        return write_record(*arguments[:-1], replace(arguments[-1], asks_decision=True))

    fleet(site, 3)
    form = reader.get().click("rack").click("Write a conclusion")
    assert form.rows("Conclusion")[0] == ["IQ-001 v1", "Pass 2 Not run 1"]
    with mock.patch("validation.workflow.fleet.fleet_report.write_record", asking):
        report = form.sign(ENGINEER, conclusion="Two are fit.").sign(ENGINEER, "authored")
    assert "Decision on the work done" in report.sign(QA).alert
    assert "signed as approved" in report.sign(QA, decision="It stands.").text
    home = reader.get()
    assert [row[0] for row in home.rows("State")] == ["main"]
    assert [row[:2] for row in home.rows("Fleet rack: 3 nodes")] == [["rack/n0002", "Not qualified"]]
    qualified = home.click("Qualified")
    assert [row[0] for row in qualified.rows("Fleet rack")] == ["rack/n0000", "rack/n0001"]
    assert [row[-1] for row in qualified.click("rack/n0001").rows("Requirements")] == ["Pass"] * 3


def test_a_workspace_without_records_and_an_exported_package_can_be_read(tmp_path):
    empty = Reader(WorkspaceSource(Lab.create(tmp_path / "lab").root))
    assert {seen.status for seen in empty.everything().values()} == {200}
    assert "There are none yet" in empty.get().text and "Verified" not in empty.get("/verify").text
    report = Reader(PackageSource(EXAMPLE)).document("PQ-001-R-main")
    assert report.tree.xpath("//article//img[@alt != '']") and not report.tree.xpath("//form")
    with pytest.raises(InputError, match="no exported package"):
        PackageSource(tmp_path / "lab")


def test_the_export_is_whole_and_leaves_held_evidence_out(held, tmp_path):
    site = held
    folder = tmp_path / "site"
    assert write_site(WorkspaceSource(site.root), folder).valid
    for page in folder.glob("*.html"):
        tree = html.parse(page)
        assert not tree.xpath("//form | //*[@role='alert']"), page
        assert all((folder / link).exists() for link in links_in(tree)), page
    exported = {path.read_bytes() for path in folder.iterdir()}
    assert exported >= {path.read_bytes() for path in site.files("documents/*")}
    held = {path.read_bytes() for path in tmp_path.glob("store/evidence/*/*")}
    assert held and not held & exported
    for place, words in ((folder, "exists"), (site.root / "records/site", "signed files only")):
        with pytest.raises(InputError, match=words):
            write_site(WorkspaceSource(site.root), place)


def test_an_export_neither_spoils_a_package_nor_copies_its_held_evidence(held, tmp_path):
    export(held.workspace, tmp_path / "package.zip", with_held=True)
    shutil.unpack_archive(tmp_path / "package.zip", package := tmp_path / "package")
    for source in (PackageSource(package), WorkspaceSource(held.root)):
        for inside in ("site", "records/notes/site"):
            with pytest.raises(InputError, match=r"would no longer verify|signed files only"):
                write_site(source, package / inside)
    assert write_site(PackageSource(package), tmp_path / "site").valid and verify(package).valid
    exported = {path.read_bytes() for path in tmp_path.glob("site/*")}
    assert not exported & {path.read_bytes() for path in tmp_path.glob("store/evidence/*/*")}


def test_an_export_of_an_altered_entry_says_so_on_every_page(site, tmp_path):
    (entry := site.files("entries/*/*run-ended*")[0]).write_bytes(entry.read_bytes() + b" ")
    assert not write_site(WorkspaceSource(site.root), tmp_path / "site").valid
    pages = {path.name: path.read_text() for path in tmp_path.glob("site/*.html")}
    assert all("records do not verify" in text and "Qualified" not in text for text in pages.values())
    assert entry.name in pages["index.html"]


def test_a_genuine_document_that_the_records_lack_is_not_called_theirs(site, tmp_path):
    behind = site.copy(tmp_path / "behind")
    site.summarise()
    site.sign_all()
    [newer] = site.files("documents/SUM-main-v2*")
    said = (
        Reader(WorkspaceSource(behind.root))
        .get("/verify")
        .send(document=(BytesIO(newer.read_bytes()), "a.docx"))
        .text
    )
    assert "a.docx Not verified" in said and "from these records" not in said
    [problem] = behind.verify(against=[str(newer)]).problems
    assert "The records Not verified" in said and problem.message in said


def test_a_withdrawal_still_shows_after_a_later_version_is_approved(site, reader):
    withdrawal = WithdrawalProposed(protocol="IQ-001", reason="It tests the wrong thing.")
    site.sign(QA, site.view.label(people.propose(site.workspace, actor(ENGINEER), withdrawal)))
    for version in ("3.8", "3.7"):
        site.write_protocol(expect=f">={version}")
        site.sign(ENGINEER, "IQ-001")
        site.sign(QA, "IQ-001")
    listed = reader.get("/documents", query_string={"q": "IQ-001 protocol"})
    assert [row[-1].split()[0] for row in listed.rows("Documents")] == ["Approved", "Superseded", "Withdrawn"]
    assert "It tests the wrong thing." in listed.click("IQ-001 v1").text
    found = verify(site.files("documents/IQ-001-v1*")[0], workspace=site.workspace).findings
    assert "It was withdrawn. It is superseded by IQ-001 v3." in [finding.message for finding in found]


def test_a_file_that_is_not_what_its_entry_names_is_never_shown_for_signing(site, reader):
    with mock.patch("validation.workflow.records.versions.content_digest", return_value="0" * 64):
        written(site, "PLAN-001", "Other words")
    refused = reader.document("PLAN-001")
    assert "is not what its entry names" in refused.alert and "Other words" not in refused.text


def test_no_export_is_made_of_records_that_keep_changing(site, tmp_path):
    source, names = WorkspaceSource(site.root), iter("ABC")
    verified = source.verified
    source.verified = lambda: (verified(), site.request(next(names), "qa"))[0]
    with pytest.raises(WaitingError, match="keep changing"):
        write_site(source, tmp_path / "site")
    assert not list(tmp_path.iterdir())


def test_documents_say_when_each_version_was_in_force_and_answer_for_a_date(site, reader):
    def in_force_on(day):
        rows = reader.get("/documents", query_string={"q": "IQ-001 protocol", "on": day}).rows("Documents")
        return [row[0] for row in rows]

    site.write_protocol(expect=">=3.8")
    site.sign(ENGINEER, "IQ-001")
    assert in_force_on("2031-01-01") == ["IQ-001 v1"]  # written is not yet in force
    with mock.patch.object(clock, "now", return_value="2030-03-02T10:00:00Z"):
        site.sign(QA, "IQ-001")
    newer, older = reader.get("/documents", query_string={"q": "IQ-001 protocol"}).rows("Documents")
    assert newer[3] == "From 2030-03-02 10:00:00 UTC until now"
    assert older[3].endswith("until 2030-03-02 10:00:00 UTC")
    days = ["2000-01-01", "2030-03-01", "2030-03-02", "2030-03-03"]
    assert [*map(in_force_on, days)] == [[], ["IQ-001 v1"], ["IQ-001 v2", "IQ-001 v1"], ["IQ-001 v2"]]
    assert "is no date" in reader.get("/documents", query_string={"on": "02/03/2030"}).alert


def test_a_search_finds_what_each_list_shows_and_the_trail_links_its_items(site, reader):
    for address, heading in (("/trail", "Audit trail"), ("/documents", "Documents"), ("/runs", "Runs")):
        row = reader.get(address).rows(heading)[0]
        for cell in row:
            query = re.sub(r"^From |until now$", "", cell)
            assert row in reader.get(address, query_string={"q": query}).rows(heading), (address, cell)
    trail = reader.get("/trail")
    assert all(cell.xpath("a") for cell in trail.tree.xpath("//tr/td[3]"))
    for label in ("SUM-main v1", "RUN-0002"):
        assert trail.click(label).tree.findtext(".//h1").strip() == label


def test_requirements_sort_by_number_and_one_altered_file_hides_only_its_own(site, reader):
    site.edit(
        "requirements.yaml",
        "requirements:\n",
        "requirements:\n  - {id: URS-10, text: A}\n  - {id: URS-4, text: B}\n",
    )
    results = site.view.last_run("OQ-001", "main").endings[0].entry.evidence("results")
    site.files(f"evidence/*/{results}")[0].write_text("{}")
    target = reader.get("/targets/main")
    assert [(row[0], row[-1]) for row in target.rows("Requirements")] == [
        ("URS-01", "Pass, unverified"),
        ("URS-02", "Unknown"),
        ("URS-03", "Pass, unverified"),
        ("URS-4", "No test"),
        ("URS-10", "No test"),
    ]
    assert "was altered" in target.click("URS-02").text and target.click("URS-01").rows("Tests")


def test_an_export_has_result_pages_keeps_a_spreadsheet_and_explains_a_file_that_it_lacks(site, tmp_path):
    with_manual_step(site)
    (sheet := tmp_path / "readings.xlsx").write_bytes(b"PK cells")
    [step] = manual_steps.manual_steps(site.workspace, "main")
    manual_steps.perform(site.workspace, actor(QA), "main", step, "Read", True, [sheet])
    site.files("documents/SUM-*")[0].write_bytes(b"altered")
    write_site(WorkspaceSource(site.root), folder := tmp_path / "site")
    pages = {path.name: html.parse(path) for path in folder.glob("*.html")}
    assert all((folder / link).exists() for tree in pages.values() for link in links_in(tree))
    assert [path.read_bytes() for path in folder.glob("*.xlsx")] == [b"PK cells"]
    [missing] = folder.glob("missing-*.html")
    assert "was altered" in missing.read_text() and not list(folder.glob("SUM-*"))
    assert any("2 + 3 is 5" in tree.xpath("string(//pre)") for tree in pages.values())


def test_long_sections_are_folded_and_lose_nothing():
    def section(title, look, rows):
        return [word.Paragraph(title, look), word.WordTable([(False, [])] * rows)]

    outcome, short = section("Outcome", "", 100), section("Short", "heading", 3)
    tests = [block for number in range(237) for block in section(f"OQ-{number}", "subheading", 20)]
    *unfolded, long = word.folded([*outcome, *short, word.Paragraph("Tests", "heading"), *tests])
    assert unfolded == outcome + short and (long.heading.text, long.lines) == ("Tests", 237 * 21)
    assert [block for each in long.blocks for block in (each.heading, *each.blocks)] == tests


def test_a_loosened_limit_shows_on_its_protocol_change_run_and_in_the_trail(site, reader):
    site.edit("protocols/IQ-001.yaml", ">=3.9", ">=3.8")
    site.sign(ENGINEER, "IQ-001", comment="An older laboratory machine")
    site.requalify(reference="CC-0042")
    site.approve()
    site.requalify()
    protocol = reader.document("IQ-001")
    for page, heading in (
        (protocol, "What this version changes"),
        (reader.document("CHG-main-001"), "IQ-001"),
    ):
        [(_, old, new, effect)] = page.rows(heading)
        assert ("3.9" in old, "3.8" in new, effect) == (True, True, "Loosened")
    assert f"Revised by {ENGINEER}. Reason: An older laboratory machine" in protocol.text
    for page in (reader.get("/runs").click("RUN-0004"), reader.document("IQ-001-R-main")):
        assert page.text.count("Loosened in IQ-001 v2") == 1
    for words, item in (("at least 3.8", "IQ-001 v2"), ("CC-0042", "CHG-main-001 v1")):
        rows = reader.get("/trail", query_string={"q": words}).rows("Audit trail")
        assert item in [row[2] for row in rows]


def test_a_revision_in_the_first_releases_records_shows_old_beside_new():
    reader = Reader(PackageSource(FORMAT_1 / "cpu"))
    [(_, old, new, _)] = reader.document("IQ-001").rows("What this version changes")
    assert "numpy" in old and "2.4.6" in new and "2.4.6" not in old


def test_many_omitted_tests_are_counted_under_their_reason_and_folded_with_their_titles():
    tests = [
        SimpleNamespace(protocol="OQ-001", id=f"OQ-{number}", title="Sums", reason="It did not change.")
        for number in range(237)
    ]
    parts = create_app(ServerState(None)).jinja_env.get_template("parts.html").module
    [row] = html.fromstring(str(parts.tests_by_reason(tests))).xpath("//tr[td]")
    assert row.findtext(".//summary") == "237 tests" and row[2].text == "It did not change."
    assert [line.text_content() for line in row.xpath(".//details/p")][-1] == "OQ-236 Sums"
