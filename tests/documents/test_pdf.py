import contextlib
import http.server
import io
import re
import subprocess
import threading

import pytest
from asn1crypto import keys, tsp
from asn1crypto import x509 as asn1
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.timestamps import DummyTimeStamper
from pyhanko.sign.validation import validate_pdf_signature
from pyhanko_certvalidator import ValidationContext

from tests.documents import examples
from tests.documents.examples import COMPLETE, TIME, signer
from tests.support import office
from validation.documents.render import pdf
from validation.documents.render.word import report_document
from validation.ooxml.sealing import seal
from validation.schema.errors import InputError, UnreachableError


@pytest.fixture(scope="module")
def docx():
    draft = report_document(examples.control(), examples.run()).docx
    return seal(draft, COMPLETE, b"{}", signer(), TIME, "approved")


@pytest.fixture(scope="module")
def converted(docx):
    return pdf.archival_pdf(docx)


def as_asn1(certificate):
    return asn1.Certificate.load(certificate.public_bytes(Encoding.DER))


@contextlib.contextmanager
def authority(reply=None):
    """A time stamp authority on loopback. With `reply`, a faulty one."""
    purpose = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
    key = examples.key("Demo TSA").private_bytes(Encoding.DER, PrivateFormat.PKCS8, NoEncryption())
    stamper = DummyTimeStamper(
        as_asn1(examples.certificate("Demo TSA", "Demo Root", purpose)), keys.PrivateKeyInfo.load(key)
    )

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            request = tsp.TimeStampReq.load(self.rfile.read(int(self.headers["Content-Length"])))
            status, body = reply or (200, stamper.request_tsa_response(request).dump())
            self.send_response(status)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@pytest.fixture
def already_converted(converted, monkeypatch):
    monkeypatch.setattr(pdf, "archival_pdf", lambda docx: converted)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.needs("soffice", "pdfsig", "certutil")
def test_pdfsig_accepts_the_copy_until_it_is_altered(docx, tmp_path):
    copy, store = tmp_path / "copy.pdf", f"sql:{tmp_path}"
    copy.write_bytes(pdf.signed_pdf(docx, signer(), "True copy – für 李"))
    (tmp_path / "root.pem").write_bytes(examples.root().public_bytes(Encoding.PEM))
    for arguments in (["-N", "--empty-password"], ["-A", "-n", "root", "-t", "CT,C,C", "-i", "root.pem"]):
        subprocess.run(["certutil", "-d", store, *arguments], cwd=tmp_path, check=True)
    verdict = output("pdfsig", "-nssdir", store, copy)
    for line in (
        "Signature is Valid",
        "Certificate is Trusted",
        "Total document signed",
        "ETSI.CAdES",
        "Demo QA",
    ):
        assert line in verdict
    assert re.search(r'pdfaid:part(="|>)2', output("pdfinfo", "-meta", copy))
    assert "Document status: Approved" in office.pages(copy)[0]
    copy.write_bytes(copy.read_bytes().replace(b"/MediaBox[0 0", b"/MediaBox[0 9", 1))
    assert "Digest Mismatch" in output("pdfsig", "-nssdir", store, copy)


@pytest.mark.needs("soffice")
def test_the_copy_can_carry_a_time_stamp(docx, already_converted):
    with authority() as url:
        copy = pdf.signed_pdf(docx, signer(), "True copy", url)
    (signature,) = PdfFileReader(io.BytesIO(copy)).embedded_signatures
    status = validate_pdf_signature(signature, ValidationContext(trust_roots=[as_asn1(examples.root())]))
    assert status.bottom_line
    assert status.timestamp_validity.trusted
    assert signature.sig_object["/Reason"] == "True copy"


@pytest.mark.needs("soffice")
@pytest.mark.parametrize("reply", [(500, b""), (200, b"not a time stamp")])
def test_a_faulty_authority_is_named(docx, already_converted, reply):
    with authority(reply) as url, pytest.raises(UnreachableError, match=f"{url} gave no time stamp"):
        pdf.signed_pdf(docx, signer(), "True copy", url)


def test_without_libreoffice_the_error_says_what_to_install(docx, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(pdf, "_USUAL_PLACES", ("soffice",))
    with pytest.raises(InputError, match="needs LibreOffice"):
        pdf.signed_pdf(docx, signer(), "True copy")


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ("echo no filter", InputError, r"made no PDF \(no filter\)"),
        ("sleep 60 & wait", UnreachableError, "did not finish"),
    ],
)
def test_a_failing_or_hanging_libreoffice_is_reported(docx, tmp_path, monkeypatch, script, error, message):
    program = tmp_path / "soffice"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setattr(pdf, "_USUAL_PLACES", (str(program),))
    monkeypatch.setattr(pdf, "TIMEOUT_S", 2)
    with pytest.raises(error, match=message):
        pdf.signed_pdf(docx, signer(), "True copy")
