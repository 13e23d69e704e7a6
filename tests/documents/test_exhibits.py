from openxml_audit import OpenXmlValidator

from tests.documents import examples
from tests.documents.examples import control, paragraphs, rows, run, tree, unzipped
from validation.documents.render.word import report_document
from validation.ooxml.sealing import seal, unseal
from validation.schema.content import Section
from validation.schema.exhibits import Chart, Series, Table

AWKWARD = 'a < b & "c" $x^$ {{ 7*7 }}'
RATES = Series("now", ["cat", "dog", AWKWARD], [0.1, 0.2, 0.3], [0, 0.1, 0.2], [0.2, 0.3, 0.5], "points")
EXHIBITS = [
    Table("Error rates", ("Class", "Rate"), [(AWKWARD, "1.2%")], "Cameras were not varied."),
    Chart("Rates", AWKWARD, "Class", "Rate", [RATES], y_limits={"limit": 0.4}),
    Chart(
        "Latency", "It rises.", "ms", "Queries", [Series("a", [1, 2, 3], [5, 9, 1], style="bars")], log_y=True
    ),
    Chart("Nothing", "No query ended.", "s", "ms", []),
]


def report():
    return report_document(control(), run(figures=[Section("PQ-01 on cpu", exhibits=EXHIBITS)])).docx


def test_exhibits_are_numbered_and_keep_users_text():
    docx = report()
    assert {"Table 1. Error rates", "Figure 1. Rates", "Figure 3. Nothing"} <= set(paragraphs(docx))
    assert [AWKWARD, "1.2%"] in rows(docx)
    assert [each.get("descr") for each in tree(docx).iter("{*}docPr")] == [
        AWKWARD,
        "It rises.",
        "No query ended.",
    ]
    assert sum(data.startswith(b"\x89PNG") for data in unzipped(docx).values()) == 3


def test_a_report_with_charts_is_valid_repeatable_and_can_be_signed(tmp_path):
    docx = report()
    assert docx == report()
    signed = seal(docx, examples.COMPLETE, b"{}", examples.signer(), examples.TIME, "approved")
    assert unseal(signed).meaning == "approved"
    (tmp_path / "report.docx").write_bytes(signed)
    assert OpenXmlValidator().validate(tmp_path / "report.docx").errors == []
