"""Tries a template on made-up results, so that a mistake shows before a real document needs it."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

from jinja2 import nodes

from validation.documents.content import inputs, views
from validation.documents.render import word
from validation.documents.render.exhibits import ExhibitWriter
from validation.readers.userfile import MAX_OFFICE_FILE, read_bytes
from validation.schema.content import DocumentContent, Section
from validation.schema.errors import InputError, suggest
from validation.schema.exhibits import Table
from validation.schema.facts import Fact, Inventory
from validation.schema.inputs import Input
from validation.schema.protocol import Case, FrozenProtocol, KnownLimitation, Request
from validation.schema.results import NotApplicable, Reason, Result, Results, Verdict
from validation.schema.system import Requirement, SystemDescription

_TIME, _DIGEST = "2000-01-01T00:00:00Z", "0" * 64
_SECTIONS = (Section("Sample section", ["Text."], [Table("Caption", ("Column",), [("Cell",)])]),)
_REQUIREMENTS = tuple(Requirement(id=f"URS-{n}", text="Sample") for n in range(3))
_HEADER = inputs.DocumentHeader(
    "SAMPLE",
    [inputs.HistoryEntry("1", _TIME, "Demo Engineer", "Sample")],
    SystemDescription(name="Sample", description="Sample", intended_use="Sample", risk="high"),
    True,
    _DIGEST,
    "sample",
)
_RECORD = DocumentContent(
    "Sample", "Lead.", "Headline", "Detail.", _SECTIONS, facts=[("A", "B")], points=["Point."]
)
_KERNEL = Request(op="kernels.measure:error_bound", args={"kernel": "matmul", "precision": "fp32"})
_WHEN = {"device.type": "cpu"}
_FACTS = {
    "python.version": Fact(value="3", source="sample"),
    "host.name": Fact(value="node", source="sample"),
    "host.serial": Fact(value=None, source="sample", reason="Sample"),
}
_OF_JINJA = {*dir(dict), *dir(list), *dir(str), *("index0", "revindex", "first", "last", "length", "cycle")}


def _run(cases: int, *, sound: bool) -> inputs.ReportedRun:
    def named(number: int) -> dict[str, Any]:
        return {"id": f"T-{number % 2}/{number}", "test": f"T-{number % 2}", "title": "Sample"}

    def result(number: int) -> Result:
        verdict = Verdict.PASS if sound else list(Verdict)[number % 3]
        return Result(
            **named(number),
            **common,
            case=named(number)["id"],
            device="cpu",
            evidence=_DIGEST,
            actual="2",
            margin=0.5,
            verdict=verdict,
            reason=Reason.RAISED if verdict == Verdict.INCONCLUSIVE else None,
            limitation="Known" if number == 4 and not sound else None,
        )

    common: dict[str, Any] = {"verifies": ("URS-0",), "expected": "2"}
    specification = FrozenProtocol(
        id="IQ-000",
        kind="iq",
        title="Sample",
        purpose="Sample",
        reviewer=None,
        source=_DIGEST,
        requirements=_REQUIREMENTS,
        inputs=(Input(name="model.py", sha256=_DIGEST),),
        probes={},
        methods={"fact/1": "Sample"},
        limitations=(KnownLimitation(cases=("T-0/4",), versions={"torch.version": "2"}, reason="Known"),),
        cases=tuple(
            Case(
                **named(n),
                **common,
                judge="fact/1",
                request=_KERNEL if n % 2 else None,
                criterion={},
                when=_WHEN,
            )
            for n in range(cases + 1)
        ),
    )
    results = Results(
        results=tuple(map(result, range(cases))),
        not_applicable=(NotApplicable(**named(cases), reason="No GPU"),),
    )
    return inputs.ReportedRun(
        label="RUN-0001",
        entry=_DIGEST,
        specification=specification,
        approval=inputs.ProtocolApproval("1", _DIGEST, "Demo QA", _TIME, True),
        target="main",
        node="node",
        devices=["cpu"],
        executor="Demo Engineer",
        started=_TIME,
        ended=_TIME,
        published=None,
        notices=["Notice."],
        inventory=Inventory(facts=_FACTS),
        results=results,
        attempts=[inputs.ReportedAttempt("RUN-0001", "1", _TIME, "Demo Engineer", results.verdict)],
        dry_runs=0,
        figures=_SECTIONS,
        sections=_SECTIONS,
    )


def _summary(run: inputs.ReportedRun) -> inputs.SummaryContent:
    return inputs.SummaryContent(
        "main",
        _REQUIREMENTS,
        [run],
        [("R", "1")],
        "Fit.",
        "Demo Engineer",
        points=["Point."],
        sections=_SECTIONS,
    )


def _names(value: Any) -> set[str]:
    value = vars(value) if isinstance(value, SimpleNamespace) else value
    if isinstance(value, dict):
        return set(value).union(*map(_names, value.values()))
    return set().union(*map(_names, value)) if isinstance(value, list) else set()


def _fields(name: str) -> views.Fields:
    run, sections = _run(90, sound=False), ExhibitWriter().sections(_SECTIONS)
    own = {
        "protocol": views.protocol(run.specification)
        | {"sections": sections, "leading": sections, "points": []},
        "report": views.report(run) | {"figures": sections, "sections": sections, "points": []},
        "summary": views.summary(_summary(run)) | {"sections": sections},
        "record": views.record(_RECORD) | {"sections": sections},
    }
    return own[name] | views.common(_HEADER, "") | {"signatures": "", "contents": "", "logo": ""}


def check(path: Path, name: str) -> None:
    """Raises InputError, naming the fault."""
    with TemporaryDirectory() as scratch:
        folder, copy = Path(scratch), Path(scratch, name + path.suffix.lower())
        copy.write_bytes(source := read_bytes(path, MAX_OFFICE_FILE))
        try:
            for run in (_run(3, sound=True), _run(6, sound=False), _run(90, sound=False)):
                header = replace(_HEADER, demonstration=len(run.results.results) > 3)
                if name == "protocol":
                    word.protocol_document(header, run.specification, folder)
                elif name == "report":
                    word.report_document(header, run, folder)
                elif name == "summary":
                    word.summary_document(header, _summary(run), folder)
                else:
                    word.record_document(header, _RECORD, folder)
        except InputError as cause:
            raise InputError(str(cause).replace(str(copy), str(path))) from cause
    # A branch that the samples never took can still name a field that does not exist.
    known = _names(_fields(name))
    for tree in word.parsed(source):
        own = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
        used = (
            {node.name for node in tree.find_all(nodes.Name)} - own - {"loop", "dict", "range", "namespace"}
        )
        used |= {node.attr for node in tree.find_all(nodes.Getattr)} - _OF_JINJA
        if unknown := sorted(used - known - {node.key for node in tree.find_all(nodes.Keyword)}):
            remedy = suggest(unknown[0], known) or "docs/documents.md lists the fields."
            raise InputError(
                f"The template {path} cannot be used: there is no field '{unknown[0]}'. {remedy}"
            )
