import dataclasses
import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openxml_audit import OpenXmlValidator

from tests.documents import examples
from tests.documents.examples import REQUIREMENTS, W, control, paragraphs, rows, run, summary, troubled_run
from tests.support import office
from validation.documents.render.word import (
    protocol_document,
    record_document,
    report_document,
    summary_document,
)
from validation.ooxml.sealing import content_digest, embedded_data, seal
from validation.schema.base import sha256
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.schema.facts import Fact, Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import NotApplicable, Results, Verdict
from validation.schema.system import Requirement

FAILED = {"verdict": Verdict.FAIL, "actual": "far off"}
AWKWARD = 'a < b & c > d "q" {{ 7*7 }} {% x %} {_{ ]]> &amp; <?contents?>\nΔ 検証 עברית\t' + "w" * 300


def report(made):
    return report_document(control(), made).docx


def signed(docx):
    return seal(docx, examples.COMPLETE, b"{}", examples.signer(), examples.TIME, "approved")


def page_one(docx):
    text = paragraphs(docx)
    return "\n".join(text[: text.index("Contents")])


def row(docx, start):
    return next(cells for cells in rows(docx) if cells[0].startswith(start))


def embedded(docx):
    return json.loads(examples.tree(docx, "customXml/item1.xml").text)


@pytest.fixture(scope="module")
def documents():
    marked = control(demonstration=True)
    many_failures = run(70, altered=dict.fromkeys(range(25), FAILED))
    awkward = run(altered={0: FAILED | {"actual": AWKWARD + "\x00", "detail": "line\n" * 150 + "last line"}})
    made = {
        "protocol": protocol_document(marked, troubled_run().specification),
        "long-protocol": protocol_document(control(), examples.specification(70)),
        "pass": report_document(control(paper="Letter"), run(kind="iq")),
        "fail": report_document(marked, troubled_run()),
        "long": report_document(marked, many_failures),
        "empty": report_document(control(), run(results=Results(results=()), attempts=())),
        "awkward": report_document(control(), awkward),
        "summary": summary_document(marked, summary(troubled_run(), run(kind="iq"))),
        "empty-summary": summary_document(control(), summary(conclusion="")),
    }
    return {name: rendered.docx for name, rendered in made.items()}


@pytest.mark.parametrize(
    ("kind", "family"), [("iq", "Installation"), ("oq", "Operational"), ("pq", "Performance")]
)
def test_each_document_opens_with_its_title_and_is_a_draft(kind, family):
    made = run(kind=kind)
    for rendered, title in (
        (protocol_document(control(), made.specification), f"{family} qualification protocol"),
        (report_document(control(), made), f"{family} qualification report"),
        (summary_document(control(), summary(made)), "Qualification summary report"),
    ):
        assert paragraphs(rendered.docx)[0] == rendered.title == title
        assert "Document status: Draft" in page_one(rendered.docx)
        assert ["1", "2026-01-30 08:00:00 UTC", "Demo Engineer", "First issue"] in rows(rendered.docx)
        assert ["Root certificate", sha256(b"root")] in rows(rendered.docx)


def test_a_protocol_prints_criteria_conditions_methods_inputs_and_limitations(documents):
    docx = documents["protocol"]
    assert row(docx, "OQ-02/bf16/2x")[1:] == [
        "error at most 2 ulp Applies when device.type: cpu",
        "URS-02",
        "bound/1",
    ]
    assert ["bound/1", "Compares with a float64 reference."] in rows(docx)
    assert ["model.py", sha256(b"model")] in rows(docx)
    assert row(docx, "OQ-02/bf16/6x")[1] == "package.torch: 2.5.1"
    assert "Approval accepts 1 known limitation" in page_one(docx)


def test_a_pass_shows_requirement_expected_actual_device_and_evidence():
    docx, case = report(run()), "OQ-01/bf16/3x1031x263/transposed"
    assert "Outcome: PASS\n4 results: 4 passed, 0 failed, 0 inconclusive." in page_one(docx)
    assert "Open points\nNone." in page_one(docx)
    assert "RUN-0003, by Demo Engineer, 2026-01-31 09:00:00 UTC" in page_one(docx)
    assert "node-1" in page_one(docx)
    assert row(docx, case) == [
        f"{case} Matrix product Verifies URS-01",
        "error at most 3 ulp",
        "error 0.3 ulp",
        f"cpu {sha256(case.encode())[:12]}",
        "PASS",
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "Outcome: FAIL",
        "8 results: 5 passed, 1 failed, 1 inconclusive, 1 accepted as a known limitation.",
        "1 further case did not apply",
        "1 case failed: OQ-01/bf16/3x1031x263/transposed",
        "1 case is inconclusive, for Demo Reviewer",
        "1 result was imported",
        "2 earlier runs of this protocol did not pass",
        "not independently approved",
        "not published before measuring",
        "1 notice",
    ],
)
def test_page_one_owns_up(documents, statement):
    assert statement in page_one(documents["fail"])


def test_exceptions_come_first_with_detail_and_a_command(documents):
    table, case = rows(documents["fail"]), "OQ-01/bf16/3x1031x263/transposed"
    first = table.index([f"FAIL: {case}"])
    assert dict(table[first + 1 : first + 8]) == {
        "Test": "Matrix product",
        "Verifies": "URS-01",
        "Expected": "error at most 3 ulp",
        "Actual": "error 4,900 ulp",
        "Detail": "Worst at element [3, 7].",
        "Device and evidence": f"cpu, {sha256(case.encode())}",
        "To reproduce": f"qualify check OQ-001 --only {case}",
    }
    assert table[first + 8] == ["INCONCLUSIVE (crashed): OQ-01/bf16/1x1031x263/transposed"]
    assert first < min(number for number, cells in enumerate(table) if cells[-1] == "PASS")


def test_a_report_lists_attempts_dry_runs_notices_imports_and_what_did_not_apply(documents):
    docx = documents["fail"]
    assert [row(docx, f"RUN-000{number}")[-1] for number in (1, 2, 3)] == ["ABORTED", "FAIL", "FAIL"]
    assert row(docx, "Dry runs")[1].startswith("7 logged")
    assert ["Notice", "The target printed to standard output."] in rows(docx)
    assert row(docx, "OQ-02/bf16/4x")[2] == "Imported: error 0.4 ulp"
    assert ["OQ-02 Convolution", "device.type is cpu", "OQ-02/fp8"] in rows(docx)


@pytest.mark.parametrize(
    ("published", "said"), [(True, "Yes"), (False, "No: the start"), (None, "No: the records")]
)
def test_a_report_says_whether_its_start_was_published(published, said):
    assert row(report(run(published=published)), "Start published")[1].startswith(said)


def test_a_known_limitation_is_never_printed_as_a_pass():
    docx = report(run(altered={1: FAILED | {"limitation": "A vendor's fault."}}))
    assert "Outcome: PASS, with known limitations\n4 results: 3 passed" in page_one(docx)
    assert row(docx, "OQ-02/bf16/2x")[2:] == ["far off", "A vendor's fault.", "FAIL"]


def test_nothing_tested_is_no_pass(documents):
    assert "Outcome: INCONCLUSIVE" in page_one(documents["empty"])
    assert "Nothing was tested" in page_one(documents["empty"])
    assert "Outcome: INCONCLUSIVE" in page_one(documents["empty-summary"])


def test_only_the_iq_report_holds_the_inventory(documents):
    unread = ["nvidia.driver", "libnvidia-ml.so.1 was not found"]
    assert unread in rows(documents["pass"])
    assert unread not in rows(documents["fail"])
    facts = embedded(documents["pass"])["inventory"]["facts"]
    assert facts["python.version"]["value"] == "3.11.7"
    assert (facts["nvidia.driver"]["role"], facts["nvidia.driver"]["source"]) == ("configuration", "NVML")


def test_an_iq_report_prints_what_matters_of_the_inventory_and_carries_the_rest():
    values = {f"package.p{number}": "1.0" for number in range(1000)}
    values |= {"gpu.0.serial": "S-17", "packages.altered": ["torch: a.py"], "packages.missing": []}
    values |= {
        "gpu.0.ecc.uncorrected": 2,
        "gpu.1.ecc.uncorrected": 0,
        "probe.nvidia": False,
        "probe.os": True,
    }
    inventory = Inventory(facts={name: Fact(value=value, source="test") for name, value in values.items()})
    docx = report(run(kind="iq", inventory=inventory))
    printed = {cells[0].split()[-1]: cells[1] for cells in rows(docx) if len(cells) == 2}
    assert {name: value for name, value in printed.items() if name in values} == {
        "gpu.0.ecc.uncorrected": "2",
        "packages.altered": "torch: a.py",
        "probe.nvidia": "no",
        "gpu.0.serial": "S-17",
    }
    assert Inventory.model_validate(embedded(docx)["inventory"]) == inventory


def test_thousands_of_cases_that_are_no_matrix_are_all_listed():
    made = run(2000, altered=dict.fromkeys(range(0, 60, 2), FAILED))
    docx = report(made)
    assert "2,000 results: 1,970 passed, 30 failed, 0 inconclusive." in page_one(docx)
    listed = {(c[0].split()[0], c[1], c[2], c[4].lower()) for c in rows(docx) if len(c) == 5}
    assert listed >= {(r.id, r.expected, r.actual, r.verdict) for r in made.results.results}
    table = rows(protocol_document(control(), made.specification).docx)
    listed = {(cells[0].split()[0], cells[1].partition(" Applies")[0]) for cells in table if len(cells) == 4}
    assert listed >= {(case.id, case.expected) for case in made.specification.cases}


def test_a_report_prints_only_the_methods_that_judged_a_result():
    base = examples.specification(2, methods={"bound/1": "Used.", "other/1": "Unused."})
    unused = base.cases[1].model_copy(update={"judge": "other/1"})
    made = run(specification=base.model_copy(update={"cases": (base.cases[0], unused)}))
    excluded = NotApplicable(id=unused.id, test=unused.test, title="Convolution", reason="no GPU")
    results = Results(results=made.results.results[:1], not_applicable=(excluded,))
    table = rows(report(dataclasses.replace(made, results=results)))
    assert (["bound/1", "Used."] in table, ["other/1", "Unused."] in table) == (True, False)


def test_a_report_prints_no_table_twice():
    same, other = (Table("Conditions", ("Threads",), [(count,)]) for count in ("7", "9"))
    figures = [Section(f"PQ-1 on cuda:{n}", exhibits=[table]) for n, table in enumerate((same, other, same))]
    docx = report(run(figures=figures))
    assert [cells for cells in rows(docx) if cells in (["7"], ["9"])] == [["7"], ["9"]]
    assert "Table 3. Conditions\nThe same as Table 1." in "\n".join(paragraphs(docx))


def test_points_stand_on_the_first_page_and_leading_sections_before_the_tests():
    point, revised = "A limit was loosened.", Section("What was revised", ["It was 0.9."])
    assert f"Open points\n{point}\nSignatures" in page_one(report(run(points=[point])))
    docx = protocol_document(control(), examples.specification(), points=[point], sections=[revised]).docx
    assert f"Open points\n{point}\nSignatures" in page_one(docx)
    assert paragraphs(docx).index("It was 0.9.") < paragraphs(docx).index("Expected")


def test_the_summary_traces_both_ways_and_shows_gaps():
    reworded = REQUIREMENTS[0].model_copy(update={"text": "Something else."})
    untested = Requirement(id="URS-03", text="Backups are kept.", risk="low")
    docx = summary_document(control(), summary(run(), requirements=(reworded, untested))).docx
    for statement in (
        "Outcome: INCONCLUSIVE",
        "Requirements that were not tested: URS-03.",
        "Tests that trace to no requirement: OQ-02.",
        "reworded since their tests were approved: URS-01.",
        "Not part of this summary: installation qualification, performance qualification.",
    ):
        assert statement in page_one(docx)
    assert row(docx, "URS-01")[2:] == ["High", "OQ-001 OQ-01: pass", "PASS"]
    assert ["URS-03", "Backups are kept.", "Low", "Gap: no result", "NOT TESTED"] in rows(docx)
    assert ["OQ-001", "OQ-01 Matrix product", "URS-01", "2 of 2", "PASS"] in rows(docx)
    assert [
        "OQ-001",
        "OQ-02 Convolution",
        "URS-02 Gap: URS-02 is not a requirement",
        "2 of 2",
        "PASS",
    ] in rows(docx)


def test_a_summary_leaves_plain_passes_to_the_matrix_that_goes_with_it():
    made = dataclasses.replace(summary(run(altered={1: FAILED})), matrix="TRACE-main")
    docx = summary_document(control(), made).docx
    assert row(docx, "URS-01")[3:] == ["OQ-001: 1 test passed", "PASS"]
    assert row(docx, "URS-02")[3:] == ["OQ-001 OQ-02: fail", "FAIL"]
    assert any(text.startswith("TRACE-main traces each of the 2 tests.") for text in paragraphs(docx))
    assert ["OQ-001", "OQ-02 Convolution", "URS-02", "1 of 2", "FAIL"] in rows(docx)
    assert ["OQ-001", "OQ-01 Matrix product", "URS-01", "2 of 2", "PASS"] not in rows(docx)


def test_a_requirement_whose_cases_did_not_apply_is_a_gap():
    made = run(2)
    excluded = NotApplicable(id="OQ-02/x", test="OQ-02", title="Convolution", reason="no GPU")
    made = dataclasses.replace(
        made, results=Results(results=made.results.results[:1], not_applicable=(excluded,))
    )
    docx = summary_document(control(), summary(made)).docx
    assert "Outcome: INCONCLUSIVE" in page_one(docx)
    assert ["OQ-001", "OQ-02 Convolution", "URS-02", "0 of 0", "NOT APPLICABLE"] in rows(docx)


def test_the_summary_passes_only_if_every_run_does():
    passing = [run(kind=kind) for kind in ("iq", "oq", "pq")]
    docx = summary_document(control(), summary(*passing)).docx
    assert "Outcome: PASS\nRuns passed: 3 of 3" in page_one(docx)
    assert "Open points\nNone." in page_one(docx)
    assert "I have read the reports, and accept the results." in paragraphs(docx)
    failing = summary(run(altered={0: FAILED}), *passing)
    assert "Outcome: FAIL" in page_one(summary_document(control(), failing).docx)


def test_the_summary_does_not_pass_off_one_stack_as_another():
    updated = Inventory(facts={"python.version": Fact(value="3.12.1", source="sys.version_info")})
    docx = summary_document(control(), summary(run(kind="iq"), run(inventory=updated))).docx
    assert "The runs were made on different stacks." in page_one(docx)
    assert ["Python", "3.11.7 / 3.12.1 (differs between the runs)"] in rows(docx)


def test_documents_embed_what_they_print_and_no_launch_settings(documents):
    made = troubled_run()
    assert (
        FrozenProtocol.model_validate(embedded(documents["protocol"])["specification"]) == made.specification
    )
    assert Results.model_validate(embedded(documents["fail"])["results"]) == made.results
    assert Results.model_validate(embedded(documents["summary"])["runs"][0]["results"]) == made.results
    for docx in documents.values():
        assert b"not-for-documents" not in b"".join(examples.unzipped(docx).values())


def test_more_than_ten_megabytes_of_data_can_be_read_back():
    results = ["a < b" * 200] * 11_000
    docx = record_document(control(), DocumentContent("T", "", "H", "", ()), data={"runs": results}).docx
    assert embedded_data(docx)["runs"] == results


def test_users_text_comes_out_as_typed_or_visibly_escaped(documents):
    assert AWKWARD + "\\u0000" in paragraphs(documents["awkward"])
    system = examples.SYSTEM.model_copy(update={"name": "<?contents?> \u202eLIAF\x1b"})
    docx = report_document(control(system=system), run()).docx
    assert "whether <?contents?> \\u202eLIAF\\u001b computes" in page_one(docx)


@settings(max_examples=25)
@given(st.text(st.sampled_from("<>&\"'{}%#_ \n\t") | st.characters(categories=("L", "N", "P", "S"))))
def test_any_printable_text_survives(text):
    assert ["Actual", text] in rows(report(run(1, altered={0: FAILED | {"actual": text}})))


def test_the_command_quotes_its_case():
    case = examples.specification(1).cases[0].model_copy(update={"id": "OQ-01/a b;$(c)'"})
    docx = report(
        run(
            specification=examples.specification(1).model_copy(update={"cases": (case,)}), altered={0: FAILED}
        )
    )
    assert shlex.split(row(docx, "To reproduce")[1]) == ["qualify", "check", "OQ-001", "--only", case.id]


def test_the_same_inputs_give_the_same_bytes_in_another_process(documents):
    script = (
        "import sys; from tests.documents.examples import *; from validation.documents.render.word import *;"
        "made = summary_document(control(demonstration=True), summary(troubled_run(), run(kind='iq')));"
        "sys.stdout.buffer.write(made.docx)"
    )
    elsewhere = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo", "LC_ALL": "C"}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, env=elsewhere)
    assert done.stdout == documents["summary"]
    assert len(set(map(content_digest, documents.values()))) == len(documents)


def test_contents_link_to_real_headings_and_nothing_asks_for_an_update(documents):
    for docx in documents.values():
        body = examples.tree(docx)
        headings = body.xpath("//w:p[w:pPr/w:pStyle/@w:val='Heading1']", namespaces={"w": W[1:-1]})
        targets = [(p.find(f"{W}bookmarkStart").get(f"{W}name"), examples.text_of(p)) for p in headings]
        assert [
            (link.get(f"{W}anchor"), examples.text_of(link)) for link in body.iter(f"{W}hyperlink")
        ] == targets
        assert len(targets) >= 7
        assert not re.search(rb"updateFields|w:dirty", b"".join(examples.unzipped(docx).values()))


def test_documents_are_valid_office_open_xml(documents, tmp_path):
    def errors(docx):
        (tmp_path / "a.docx").write_bytes(docx)
        return [error.description for error in OpenXmlValidator().validate(tmp_path / "a.docx").errors]

    assert errors(documents["pass"]) == []
    for name, docx in documents.items():
        assert errors(signed(docx)) == [], name
    parts = examples.unzipped(documents["pass"])
    disordered = re.sub(rb"(<w:tcW[^>]*>)(<w:shd[^>]*>)", rb"\2\1", parts["word/document.xml"])
    assert errors(examples.zipped(parts | {"word/document.xml": disordered}))


@pytest.mark.needs("soffice", "pdftotext", "pdfinfo")
def test_every_page_is_controlled(documents, tmp_path):
    names = ("protocol", "pass", "fail", "long", "summary", "awkward")
    for name in names:
        (tmp_path / f"{name}.docx").write_bytes(signed(documents[name]))
    pdfs = dict(zip(names, office.convert([tmp_path / f"{n}.docx" for n in names], tmp_path), strict=True))
    for name, pdf in pdfs.items():
        pages = office.pages(pdf)
        assert all(
            text in pages[0] for text in ("Open points", "Document status: Approved", "Checked in full")
        )
        for number, page in enumerate(pages, 1):
            assert f"Page {number} of {len(pages)}" in page
            assert "OQ-001-R-main, version 2" in page
            assert ("DEMONSTRATION" in page) == (name not in ("pass", "awkward"))
    assert sum("Case Expected Actual Device" in page for page in office.pages(pdfs["long"])) > 1
    assert "last line" in " ".join(office.pages(pdfs["awkward"]))
    for name, paper in (("pass", "(letter)"), ("fail", "(A4)")):
        assert paper in subprocess.run(["pdfinfo", pdfs[name]], capture_output=True, text=True).stdout
