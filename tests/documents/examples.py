"""Inputs for documents, and people to sign them."""

import dataclasses
import datetime
import functools
import io
import warnings
import zipfile

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.x509.oid import NameOID
from lxml import etree

from validation.documents.content.inputs import (
    DocumentHeader,
    HistoryEntry,
    ProtocolApproval,
    ReportedAttempt,
    ReportedRun,
    SummaryContent,
)
from validation.ledger.signer import Signer
from validation.ooxml.signature_block import PrintedSignature, SignatureBlock
from validation.schema.base import sha256
from validation.schema.facts import Fact, Inventory
from validation.schema.inputs import Input
from validation.schema.protocol import Case, FrozenProtocol, KnownLimitation
from validation.schema.results import NotApplicable, Reason, Result, Results, Verdict
from validation.schema.system import Requirement, System, Target

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
TIME = "2026-01-31T09:30:00Z"
REQUIREMENTS = (
    Requirement(id="URS-01", text="Matrix products are correct in every precision in use.", risk="high"),
    Requirement(id="URS-02", text="Convolutions are correct."),
)
SYSTEM = System(
    name="Inference node",
    description="One server that runs an image classifier.",
    intended_use="Sorting images for a later review by a person.",
    risk="high",
    targets={"main": Target(device=("cpu",), env={"TOKEN": "not-for-documents"})},
)
AUTHORED = PrintedSignature("Demo Engineer", "authored", TIME, sha256(b"authored"))
APPROVED = PrintedSignature(
    "Demo QA", "approved", "2026-02-01T10:00:00Z", sha256(b"approved"), "Checked in full"
)
AWAITING = SignatureBlock("Awaiting signature", (AUTHORED,), ("approved",))
COMPLETE = SignatureBlock("Approved", (AUTHORED, APPROVED))


def control(id="OQ-001-R-main", **changes):
    history = [
        HistoryEntry("1", "2026-01-30T08:00:00Z", "Demo Engineer", "First issue"),
        HistoryEntry("2", TIME, "Demo Engineer", "Repeated after a driver update"),
    ]
    fields = {"system": SYSTEM, "demonstration": False, "root": sha256(b"root"), "tool": "qualify 0.1.0"}
    return DocumentHeader(id, history, **fields | changes)


def specification(cases=4, kind="oq", **changes):
    listed = [
        Case(
            id=f"OQ-0{1 + number % 2}/bf16/{number + 1}x1031x263/transposed",
            test=f"OQ-0{1 + number % 2}",
            title=("Matrix product", "Convolution")[number % 2],
            verifies=(f"URS-0{1 + number % 2}",),
            judge="bound/1",
            request=None,
            criterion={"at_most": number + 1},
            expected=f"error at most {number + 1} ulp",
            when={"device.type": "cpu"} if number == 1 else {},
        )
        for number in range(cases)
    ]
    return FrozenProtocol(
        id=f"{kind.upper()}-001",
        kind=kind,
        title="Kernels of the inference node",
        purpose="Shows that the kernels that the classifier uses give correct results.",
        reviewer="Demo Reviewer",
        source=sha256(b"source"),
        requirements=REQUIREMENTS,
        inputs=(Input(name="model.py", sha256=sha256(b"model")),),
        probes={},
        methods={"bound/1": "Compares with a float64 reference."},
        limitations=(),
        cases=tuple(listed),
    ).model_copy(update=changes)


def result(case, **changes):
    shared = {key: getattr(case, key) for key in ("id", "test", "title", "verifies", "expected")}
    seen = {"verdict": Verdict.PASS, "actual": f"error 0.{case.criterion['at_most']} ulp", "device": "cpu"}
    return Result(**shared | seen | changes, case=case.id, evidence=sha256(case.id.encode()))


def run(cases=4, kind="oq", altered=None, **changes):
    """`altered` holds, by a case's position, how its result differs from a pass."""
    specified = changes.pop("specification", None) or specification(cases, kind)
    results = tuple(result(case, **(altered or {}).get(n, {})) for n, case in enumerate(specified.cases))
    facts = {
        "cpu.model": Fact(value="Example CPU", source="/proc/cpuinfo"),
        "python.version": Fact(value="3.11.7", source="sys.version_info"),
        "nvidia.driver": Fact(value=None, source="NVML", reason="libnvidia-ml.so.1 was not found"),
    }
    passing = ReportedRun(
        label="RUN-0003",
        entry=sha256(b"run"),
        specification=specified,
        approval=ProtocolApproval(
            "1", sha256(b"approval"), "Demo QA", "2026-01-30T12:00:00Z", independent=True
        ),
        target="main",
        node="node-1",
        devices=("cpu",),
        executor="Demo Engineer",
        started="2026-01-31T09:00:00Z",
        ended="2026-01-31T09:20:00Z",
        published=True,
        notices=(),
        inventory=Inventory(facts=facts),
        results=Results(results=results),
        attempts=(),
        dry_runs=0,
    )
    attempt = ReportedAttempt("RUN-0003", "1", passing.started, "Demo Engineer", passing.results.verdict)
    return dataclasses.replace(passing, **{"attempts": (attempt,)} | changes)


def troubled_run(cases=8):
    """A run with everything that a report must own up to."""
    base = specification(cases)
    reason = "The vendor has confirmed the fault; the classifier never uses this shape."
    known = KnownLimitation(cases=(base.cases[5].id,), versions={"package.torch": "2.5.1"}, reason=reason)
    made = run(
        specification=base.model_copy(update={"limitations": (known,)}),
        altered={
            0: {"verdict": Verdict.INCONCLUSIVE, "reason": Reason.CRASHED, "actual": "The agent died."},
            2: {"verdict": Verdict.FAIL, "actual": "error 4,900 ulp", "detail": "Worst at element [3, 7]."},
            3: {"origin": "imported"},
            5: {"verdict": Verdict.FAIL, "actual": "error 77 ulp", "limitation": reason},
        },
        published=False,
        notices=("The target printed to standard output.",),
        dry_runs=7,
    )
    excluded = NotApplicable(id="OQ-02/fp8", test="OQ-02", title="Convolution", reason="device.type is cpu")
    earlier = (
        ReportedAttempt("RUN-0001", "1", "2026-01-30T13:00:00Z", "Demo Engineer", "aborted"),
        ReportedAttempt("RUN-0002", "1", "2026-01-30T14:00:00Z", "Demo Engineer", Verdict.FAIL),
    )
    return dataclasses.replace(
        made,
        approval=dataclasses.replace(made.approval, independent=False),
        results=made.results.model_copy(update={"not_applicable": (excluded,)}),
        attempts=(*earlier, *made.attempts),
    )


def summary(*runs, requirements=REQUIREMENTS, conclusion="I have read the reports, and accept the results."):
    reports = [(f"{item.specification.id}-R-main", "1") for item in runs]
    return SummaryContent("main", requirements, runs, reports, conclusion, "Demo Engineer")


@functools.cache
def key(name):
    return rsa.generate_private_key(65537, 2048)


def certificate(name, issuer, *extensions):
    def named(common):
        site = x509.NameAttribute(NameOID.ORGANIZATION_NAME, "Labor Süd & Co, <QA>")
        return x509.Name([site, x509.NameAttribute(NameOID.COMMON_NAME, common)])

    now, authority = datetime.datetime.now(datetime.UTC), name == issuer
    usage = x509.KeyUsage(True, True, False, False, False, authority, authority, False, False)
    builder = x509.CertificateBuilder(
        named(issuer),
        named(name),
        key(name).public_key(),
        x509.random_serial_number(),
        now - datetime.timedelta(days=1),
        now + datetime.timedelta(days=30),
    )
    for extension in (x509.BasicConstraints(authority, None), usage, *extensions):
        builder = builder.add_extension(extension, critical=True)
    return builder.sign(key(issuer), hashes.SHA256())


@functools.cache
def root():
    return certificate("Demo Root", "Demo Root")


def signer(name="Demo QA"):
    return _signer(name)


@functools.cache
def _signer(name):
    chain = (certificate(name, "Demo Root"), root())
    return Signer(name, chain, lambda data: key(name).sign(data, padding.PKCS1v15(), hashes.SHA256()))


def unzipped(docx):
    with zipfile.ZipFile(io.BytesIO(docx)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts, *more, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in (*parts.items(), *more):
            archive.writestr(name, data)
    return buffer.getvalue()


def text_of(element):
    marks = {f"{W}br": "\n", f"{W}tab": "\t"}
    return "".join(marks.get(node.tag) or node.text or "" for node in element.iter(f"{W}t", *marks))


def tree(docx, part="word/document.xml"):
    return etree.fromstring(unzipped(docx)[part])


def paragraphs(docx, part="word/document.xml"):
    return [text_of(paragraph) for paragraph in tree(docx, part).iter(f"{W}p")]


def rows(docx):
    return [
        [" ".join(map(text_of, cell.iter(f"{W}p"))) for cell in row.iter(f"{W}tc")]
        for row in tree(docx).iter(f"{W}tr")
    ]
