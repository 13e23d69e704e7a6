"""Fills the Word templates. The same inputs and template give the same bytes."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docxtpl import DocxTemplate
from jinja2 import StrictUndefined, Template, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from lxml import etree
from markupsafe import Markup

from validation.documents.content import operators, views
from validation.documents.content.inputs import DocumentHeader, ReportedRun, SummaryContent
from validation.documents.content.wording import FILTERS, Wording
from validation.documents.render import layout, template
from validation.documents.render.exhibits import ExhibitWriter, logo_in_text
from validation.documents.render.template import TemplateFault, Types
from validation.ooxml import package, sealing, signature_block
from validation.ooxml.package import BODY, TYPES, Parts
from validation.ooxml.signature_block import SignatureBlock
from validation.ooxml.text import in_run, visible
from validation.readers.userfile import MAX_OFFICE_FILE, read_bytes
from validation.schema.base import canonical
from validation.schema.content import DocumentContent, Section
from validation.schema.errors import DamagedError, InputError
from validation.schema.protocol import FrozenProtocol
from validation.schema.requalification import RequalificationClaims
from validation.suite.exhibits import for_approval

WORDS = Wording("workloads")
_FILLED = re.compile(r"word/(document|header\d*|footer\d*|footnotes|endnotes)\.xml")
_LITERALS = {"{_{": "{{", "}_}": "}}", "{_%": "{%", "%_}": "%}"}


@dataclass(frozen=True)
class WordFile:
    docx: bytes  # unsigned, and marked as a draft
    title: str
    template: bytes


def protocol_document(
    header: DocumentHeader,
    protocol: FrozenProtocol,
    templates: Path | None = None,
    points: Sequence[str] = (),
    sections: Sequence[Section] = (),
) -> WordFile:
    """`points` stand on the first page, and `sections` before the tests."""
    title = f"{views.FAMILIES[protocol.kind]} protocol"
    writer, tables = ExhibitWriter(), list(for_approval(protocol))
    leading = writer.sections(sections)
    frozen = writer.sections([WORDS.section("frozen", tables)] if tables else [])
    fields = views.protocol(protocol) | {
        "points": [*points, *operators.rules(protocol)],
        "leading": leading,
        "sections": leading + frozen,
    }
    return _document("protocol", templates, header, title, fields, {"specification": protocol}, (), writer)


def report_document(header: DocumentHeader, run: ReportedRun, templates: Path | None = None) -> WordFile:
    title = f"{views.FAMILIES[run.specification.kind]} report"
    writer = ExhibitWriter(refer_to_repeats=True)
    fields: views.Fields = views.report(run) | {
        "points": [*run.points, *operators.open_points(run.results.results)],
        "figures": writer.sections(run.figures),
        "sections": writer.sections(run.sections),
    }
    data = _run_data(run)
    if fields["inventory"]:
        data["inventory"] = run.inventory
    required = [fields["run"].verdict, *(result.id for result in fields["exceptions"] + fields["accepted"])]
    return _document("report", templates, header, title, fields, data, required, writer)


def summary_document(
    header: DocumentHeader, summary: SummaryContent, templates: Path | None = None
) -> WordFile:
    writer = ExhibitWriter()
    fields: views.Fields = views.summary(summary) | {"sections": writer.sections(summary.sections)}
    data = {"requirements": list(summary.requirements), "runs": [_run_data(run) for run in summary.runs]}
    required = [
        fields["summary"].verdict,
        *(requirement.id for requirement in fields["requirements"] if requirement.verdict != "PASS"),
        *(report.id for report in fields["reports"] if report.run.verdict != "PASS"),
        *summary.points,
        *(section.title for section in summary.sections),
    ]
    return _document("summary", templates, header, summary.title, fields, data, required, writer)


def record_document(
    header: DocumentHeader,
    record: DocumentContent,
    templates: Path | None = None,
    data: dict[str, Any] | None = None,
) -> WordFile:
    writer, data = ExhibitWriter(), {"content": record} | (data or {})
    fields = views.record(record) | {"sections": writer.sections(record.sections)}
    required = [record.headline, *record.points, *(section.title for section in record.sections)]
    return _document("record", templates, header, record.title, fields, data, required, writer)


def requalification_document(
    header: DocumentHeader,
    record: DocumentContent,
    claims: RequalificationClaims,
    runs: Sequence[ReportedRun],
    templates: Path | None = None,
) -> WordFile:
    """It prints little, and carries every result."""
    return record_document(header, record, templates, {"claims": claims, "runs": list(map(_run_data, runs))})


def _run_data(run: ReportedRun) -> dict[str, Any]:
    return {"run": run.label, "entry": run.entry, "protocol": run.specification.id, "results": run.results}


def _document(
    name: str,
    folder: Path | None,
    header: DocumentHeader,
    title: str,
    fields: views.Fields,
    data: dict[str, Any],
    required: Sequence[str],
    writer: ExhibitWriter,
) -> WordFile:
    path = template.find(name, folder)
    source = read_bytes(path, MAX_OFFICE_FILE)
    try:
        parts, types = _filled(source, fields | views.common(header, title), header, required)
        pictures = dict(writer.pictures)
        if header.logo:
            pictures["logo"] = header.logo
        layout.add_pictures(parts, types, pictures)
        layout.add_properties(parts, types, header, title)
        heading = {"document": header.id, "version": header.history[-1].version, "kind": name}
        layout.add_stores(parts, types, canonical(heading | data))
        parts[TYPES] = template.types_part(types)
        parts = sealing.sealed(parts, SignatureBlock("Draft"), b"", None, "", "")
        sealing.check_parts(parts)
    except (TemplateFault, DamagedError) as cause:
        raise InputError(f"The template {path} cannot be used: {str(cause).rstrip('.')}.") from cause
    return WordFile(package.write(parts), title, source)


def _filled(
    source: bytes, fields: views.Fields, header: DocumentHeader, required: Sequence[str]
) -> tuple[Parts, Types]:
    fixed, types, compiled = _compiled(source)
    place = Markup((signature_block.START + b"<w:p/>" + signature_block.END).decode())
    fields = fields | {
        "signatures": place,
        "contents": Markup(layout.CONTENTS),
        "logo": logo_in_text(header.logo),
    }
    roots = {name: _fill(part, name, fields) for name, part in compiled.items()}
    layout.add_points(roots[BODY], fields.get("points", ()))
    layout.add_contents(roots[BODY], fixed.get("word/styles.xml", b"<styles/>"))
    if header.paper:
        layout.set_paper(roots[BODY], header.paper)
    for number, root in enumerate(roots.values()):
        layout.mend(root, first_id=1 + number * 100_000)
    parts = fixed | {name: package.serialised(root) for name, root in roots.items()}
    _check_shown(roots, header, required)
    return parts, dict(types)


def _fill(part: Template, name: str, fields: views.Fields) -> etree._Element:
    try:
        xml = part.render(fields)
    except Exception as cause:  # a template is a program, and can raise anything
        problem = re.sub(r"'types\.SimpleNamespace object' has no attribute", "there is no field", str(cause))
        raise TemplateFault(
            f"{problem}. Correct the tag, in {name}; docs/documents.md lists the fields"
        ) from cause
    blocks_wanted = 1 if name == BODY else 0
    if xml.count(signature_block.START.decode()) != blocks_wanted:
        raise TemplateFault("its body needs {{p signatures }} exactly once, in a paragraph of its own")
    try:
        return package.parse(xml.encode(), name)
    except DamagedError as cause:
        raise TemplateFault(
            f"a loop or condition in {name} starts and ends at different levels. "
            "Use {%p … %} around paragraphs and {%tr … %} around rows"
        ) from cause


def _check_shown(roots: dict[str, etree._Element], header: DocumentHeader, required: Sequence[str]) -> None:
    """A template may word things as it likes, but may not leave out a failure or the demonstration mark."""
    texts = {name: etree.tostring(root, method="text", encoding="unicode") for name, root in roots.items()}
    body, position = texts[BODY], 0
    for text in required:
        shown = layout.printed(text)
        # Exceptions are usually printed in order, so look onward first.
        position = body.find(shown, max(position, 0))
        if position < 0 and shown not in body:
            raise TemplateFault(f"it leaves out {text}. Print the verdict and every exception")
    if not any(visible(header.number or header.id) in text for text in texts.values()):
        raise TemplateFault("it leaves out the document's ID. Print {{ document.number or document.id }}")
    margins = [text for name, text in texts.items() if name.startswith(("word/header", "word/footer"))]
    if header.demonstration and not any("demonstration" in text.lower() for text in margins):
        raise TemplateFault("it does not mark a demonstration. Say so in the header or footer")


def _as_markup(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    return Markup("" if value is None else in_run(str(value), quote="&quot;"))


@functools.lru_cache(maxsize=8)
def _compiled(source: bytes) -> tuple[Parts, Types, dict[str, Template]]:
    """docxtpl supplies the template language. Its renderer is not used: it rewrites users' text."""
    environment = ImmutableSandboxedEnvironment(
        autoescape=True, undefined=StrictUndefined, finalize=_as_markup, optimized=False
    )
    environment.filters |= FILTERS
    # These would write raw markup, or differ from one rendering to the next.
    for unwanted in ("safe", "urlize", "xmlattr", "random"):
        del environment.filters[unwanted]
    del environment.globals["lipsum"]
    parts, types = template.load(source)
    compiled = {}
    for name in sorted(filter(_FILLED.fullmatch, parts)):
        text = _as_jinja(parts[name])
        try:
            compiled[name] = environment.from_string(text)
        except TemplateSyntaxError as cause:
            near = re.sub(r"<[^>]*>|^#\}|\{#$", "", text.split("\n")[cause.lineno - 1])
            raise TemplateFault(f"{cause.message} Correct the tag near “{near[:120]}”, in {name}") from cause
    return parts, types, compiled


def _as_jinja(part: bytes) -> str:
    text = layout.in_schema_order(DocxTemplate(None).patch_xml(part.decode()))
    # docxtpl's escapes for literal braces become tags that print them.
    text = re.sub(r"\{_[{%]|[}%]_\}", lambda match: "{{ '" + _LITERALS[match[0]] + "' }}", text)
    # A line for each paragraph, so that an error can quote its own. The comment prints nothing.
    return re.sub(r"(?=<w:p[ >])", "{#\n#}", text)


def parsed(source: bytes) -> list[nodes.Template]:
    """The syntax trees of a template that compiles."""
    parts, _, compiled = _compiled(source)
    return [part.environment.parse(_as_jinja(parts[name])) for name, part in compiled.items()]
