import dataclasses
import re
from pathlib import Path
from types import SimpleNamespace
from xml.sax.saxutils import escape, unescape

import pytest

from tests.documents import examples
from tests.documents.examples import W, control, paragraphs, troubled_run, unzipped, zipped
from tests.support import office
from validation.documents.content import views
from validation.documents.render import template, template_check
from validation.documents.render.word import protocol_document, report_document, summary_document
from validation.ooxml.sealing import seal, unseal
from validation.schema.errors import InputError
from validation.schema.shipped import shipped

BODY = "word/document.xml"
REPORT = (shipped("templates") / "report.xml").read_text(encoding="utf-8")
RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def report(folder=None):
    return report_document(control(demonstration=True), troubled_run(), folder)


def with_paragraph(text):
    return REPORT.replace("<w:sectPr>", f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p><w:sectPr>")


def with_relationship(kind, target):
    added = f'<Relationship Id="x" Type="{RELATIONSHIP}/{kind}" Target="{target}" TargetMode="External"/>'
    return REPORT.replace('Target="styles.xml"/>', f'Target="styles.xml"/>{added}')


def test_a_file_in_the_workspace_replaces_only_its_own_template(tmp_path):
    (tmp_path / "report.xml").write_text(with_paragraph("Site {{ run.node }} {_{ x }_}"), encoding="utf-8")
    rendered = report(tmp_path)
    assert paragraphs(rendered.docx)[-1] == "Site node-1 {{ x }}"
    assert rendered.template == (tmp_path / "report.xml").read_bytes()
    protocol = protocol_document(control(), examples.specification(), tmp_path)
    assert protocol.template == (shipped("templates") / "protocol.xml").read_bytes()
    assert report(tmp_path / "absent").docx == report().docx


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("report.docx", template.editable("report")),
        ("report.xml", REPORT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("report.xml", REPORT.replace('encoding="UTF-8"', 'encoding="UTF-16"').encode("utf-16")),
    ],
    ids=["docx", "windows", "utf-16"],
)
def test_the_form_of_a_template_makes_no_difference(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert report(tmp_path).docx == report().docx


@pytest.mark.parametrize("length", [1, 3, 7])
def test_tags_survive_word_splitting_runs_and_curling_quotes(tmp_path, length):
    seam = (
        '</w:t></w:r><w:proofErr w:type="spellStart"/><w:r w:rsidR="00A1B2C3"><w:rPr><w:lang w:val="de-DE"/>'
        '</w:rPr><w:lastRenderedPageBreak/><w:t xml:space="preserve">'
    )

    def split(found):
        text = re.sub(r"'([^']*)'", r"‘\1’", unescape(found[2]))
        pieces = (escape(text[start : start + length]) for start in range(0, len(text), length))
        return found[1] + seam.join(pieces) + "</w:t>"

    as_saved = re.sub(r"(<w:t(?: [^>]*)?>)([^<]*\{[^<]*)</w:t>", split, REPORT)
    ids = 'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" w14:paraId="1A2B3C4D"'
    (tmp_path / "report.xml").write_text(as_saved.replace("<w:p>", f"<w:p {ids}>"), encoding="utf-8")
    docx = report(tmp_path).docx
    assert paragraphs(docx) == paragraphs(report().docx)
    assert b"paraId" not in unzipped(docx)[BODY]


@pytest.mark.needs("soffice")
def test_templates_saved_by_libreoffice_give_the_same_text_and_a_good_signature(tmp_path):
    for name in template.NAMES:
        (tmp_path / f"{name}.docx").write_bytes(template.editable(name))
    saved = tmp_path / "saved"
    office.convert(sorted(tmp_path.glob("*.docx")), saved, to="docx")
    made = troubled_run(70)
    for render, subject in (
        (protocol_document, made.specification),
        (report_document, made),
        (summary_document, examples.summary(made)),
    ):
        rendered = render(control(), subject, saved)
        assert rendered.template.startswith(b"PK")
        own = render(control(), subject)
        assert list(filter(None, paragraphs(rendered.docx))) == list(filter(None, paragraphs(own.docx)))
    signed = seal(rendered.docx, examples.COMPLETE, b"{}", examples.signer(), examples.TIME, "approved")
    assert unseal(signed).shows(examples.COMPLETE)
    (tmp_path / "signed.docx").write_bytes(signed)
    assert [intact for intact, _ in office.signatures(tmp_path / "signed.docx")[0]] == [True]


def test_pictures_and_links_are_kept_and_what_would_prompt_is_dropped(tmp_path):
    logo = (
        '<pkg:part pkg:name="/word/media/logo.png" pkg:contentType="image/png">'
        "<pkg:binaryData>iVBO\nRw==</pkg:binaryData></pkg:part></pkg:package>"
    )
    site = with_relationship("hyperlink", "https://example.org/?a=1&amp;b=2").replace("</pkg:package>", logo)
    site = site.replace("<w:compat>", '<w:updateFields w:val="true"/><w:compat>')
    (tmp_path / "report.xml").write_text(site, encoding="utf-8")
    signed = seal(report(tmp_path).docx, examples.COMPLETE, b"", examples.signer(), examples.TIME, "approved")
    parts = unzipped(signed)
    assert unseal(signed).meaning == "approved"
    assert parts["word/media/logo.png"] == b"\x89PNG"
    assert b"example.org" in parts["word/_rels/document.xml.rels"]
    assert b"updateFields" not in parts["word/settings.xml"]


def test_an_emptied_cell_or_table_leaves_a_document_that_word_can_open(tmp_path):
    def tags(*texts):
        return "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in texts)

    def table(*cells):
        return "<w:tbl>" + "".join(f"<w:tr><w:tc>{cell}</w:tc></w:tr>" for cell in cells) + "</w:tbl>"

    added = table(tags("{%p if false %}", "x", "{%p endif %}")) + table(
        *map(tags, ("{%tr if false %}", "x", "{%tr endif %}"))
    )
    (tmp_path / "report.xml").write_text(REPORT.replace("<w:sectPr>", f"{added}<w:sectPr>"), encoding="utf-8")
    last = list(examples.tree(report(tmp_path).docx).iter(f"{W}tbl"))[-1]
    assert [node.tag.removeprefix(W) for node in last.iter()] == ["tbl", "tr", "tc", "p"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (with_paragraph("{{ sytsem.name }}"), "'sytsem' is undefined"),
        (with_paragraph("{{ run.nodes }}"), "there is no field 'nodes'"),
        (with_paragraph("Host {{ run.node }"), "near “Host {{ run.node }"),
        (with_paragraph("{%p if run %}"), "endif"),
        (with_paragraph("{{ 1 / 0 }}"), "division by zero"),
        (with_paragraph("{{ run.__class__.__mro__ }}"), "unsafe"),
        (with_paragraph("{{ exceptions.clear() }}"), "unsafe"),
        (with_paragraph("{% include 'system.yaml' %}"), "no loader"),
        (with_paragraph("{{ run.node|safe }}"), "No filter named 'safe'"),
        (with_paragraph("{{p signatures }}"), "exactly once"),
        (REPORT.replace("{{p signatures }}", ""), "exactly once"),
        (REPORT.replace("{{p signatures }}", "{{ signatures }}"), "signature block was moved"),
        (REPORT.replace("{%tr for attempt", "{% for attempt"), "different levels"),
        (
            REPORT.replace("result.id", "result.test").replace("result.command", "1"),
            "leaves out OQ-01/bf16/1x",
        ),
        (REPORT.replace("DEMONSTRATION", ""), "does not mark a demonstration"),
        (REPORT.replace("<w:sectPr>", "<w:ins/><w:sectPr>"), "tracked changes"),
        (with_relationship("image", "logo.png"), "links to logo.png"),
        (REPORT.replace("<pkg:package", '<!DOCTYPE a [<!ENTITY b "c">]><pkg:package'), "entities"),
        (REPORT.replace("document.main+xml", "template.main+xml"), "not a plain Word document"),
        (REPORT.replace(W[1:-1], "http://purl.oclc.org/ooxml/wordprocessingml/main"), "Strict"),
        (REPORT[:5000], "not well-formed"),
        ("", "not well-formed"),
        ("<html/>", "not a plain Word document"),
        ("PK and no more", "not a Word document"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_broken_template_is_named(tmp_path, content, problem):
    (tmp_path / "report.xml").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=f"report.xml cannot be used: .*{re.escape(problem)}"):
        report(tmp_path)


def test_two_replacements_or_an_unreadable_one_are_refused(tmp_path):
    (tmp_path / "report.xml").mkdir()
    with pytest.raises(InputError, match=r"Cannot read .*report\.xml"):
        report(tmp_path)
    (tmp_path / "report.docx").write_bytes(zipped({}))
    with pytest.raises(InputError, match="Remove one"):
        report(tmp_path)


def test_a_sites_template_from_the_first_release_still_renders_and_cannot_hide_a_point(tmp_path):
    folder, point = Path(__file__).with_name("first-release"), "A limit was loosened."
    made = dataclasses.replace(troubled_run(70), points=[point])
    for name in ("protocol", "report"):
        template_check.check(folder / f"{name}.docx", name)
    protocol = protocol_document(control(), made.specification, folder, [point]).docx
    for docx in (protocol, report_document(control(), made, folder).docx):
        assert paragraphs(docx)[1] == point
        assert any(text.startswith("Appendix: every") for text in paragraphs(docx))


def test_the_shipped_templates_share_one_look():
    looks = [unzipped(template.editable(name)) | {BODY: b""} for name in template.NAMES]
    assert looks[0] == looks[1] == looks[2]


def test_every_field_is_documented():
    def names(value):
        value = vars(value) if isinstance(value, SimpleNamespace) else value
        if isinstance(value, dict):
            return set(value).union(*map(names, value.values()))
        return set().union(*map(names, value)) if isinstance(value, list) else set()

    made = troubled_run()
    fields = [
        views.common(control(), ""),
        views.protocol(made.specification),
        views.report(made),
        views.report(examples.run(kind="iq")),
        views.summary(examples.summary(made)),
    ]
    manual = (Path(__file__).parents[2] / "docs/documents.md").read_text(encoding="utf-8")
    assert names(fields) - set(re.findall(r"`(\w+)`", manual)) == set()
