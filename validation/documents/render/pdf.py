"""A signed PDF/A copy of a Word document: LibreOffice converts, pyHanko signs (PAdES)."""

import contextlib
import io
import json
import os
import shutil
import signal
import subprocess
import tempfile
import warnings
from pathlib import Path

from asn1crypto import algos, cms
from asn1crypto import x509 as asn1
from cryptography.hazmat.primitives.serialization import Encoding

from validation.ledger.coroutines import awaited
from validation.ledger.signer import Signer
from validation.schema.errors import InputError, UnreachableError

# pyHanko imports algorithms that cryptography deprecates. None is used here.
with warnings.catch_warnings(action="ignore"):
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import fields, signers, timestamps
    from pyhanko_certvalidator.registry import SimpleCertificateStore

TIMEOUT_S = 900
_USUAL_PLACES = (
    "soffice",
    "libreoffice",
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)
# PDF/A-2b: part 1 is older than PAdES.
_FILTER = "pdf:writer_pdf_Export:" + json.dumps({"SelectPdfVersion": {"type": "long", "value": "2"}})


def signed_pdf(docx: bytes, signer: Signer, reason: str, timestamp_url: str | None = None) -> bytes:
    writer = IncrementalPdfFileWriter(io.BytesIO(archival_pdf(docx)))
    metadata = signers.PdfSignatureMetadata(
        field_name="Signature1",
        md_algorithm="sha256",
        name=signer.name,
        reason=reason,
        subfilter=fields.SigSeedSubFilter.PADES,
    )
    stamper = _TimeStamper(timestamp_url, timeout=30) if timestamp_url else None
    return bytes(awaited(signers.async_sign_pdf(writer, metadata, _PdfSigner(signer), stamper)).getbuffer())


def archival_pdf(docx: bytes) -> bytes:
    program = next(filter(None, map(shutil.which, _USUAL_PLACES)), None)
    if program is None:
        raise InputError(
            "A PDF copy needs LibreOffice, and soffice is not on the path. Install it (on Debian or Ubuntu: "
            "apt install libreoffice-writer). The Word document is the record, and needs no PDF."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        source = Path(scratch, "document.docx")
        source.write_bytes(docx)
        # With its own profile it ignores the user's settings, and a LibreOffice that is already open.
        profile = f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}"
        options = ["--headless", "--norestore", "--infilter=MS Word 2007 XML", "--convert-to", _FILTER]
        said = _run([program, profile, *options, "--outdir", scratch, str(source)])
        result = source.with_suffix(".pdf")
        pdf = result.read_bytes() if result.exists() else b""
    if not pdf:
        raise InputError(f"LibreOffice made no PDF ({said}). Check that its Writer is installed.")
    if b"pdfaid:part" not in pdf:
        raise InputError("This LibreOffice did not write PDF/A. Install version 7.4 or later.")
    return pdf


def _run(command: list[str]) -> str:
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=TIMEOUT_S)
        except BaseException as cause:
            # soffice is a launcher, and the real program is its child.
            with contextlib.suppress(ProcessLookupError):
                if hasattr(os, "killpg"):
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.kill()
            if isinstance(cause, subprocess.TimeoutExpired):
                raise UnreachableError(f"LibreOffice did not finish in {TIMEOUT_S} s. Try again.") from cause
            raise
    return output.decode(errors="replace").strip()[-300:] or f"exit status {process.returncode}"


class _TimeStamper(timestamps.HTTPTimeStamper):
    async def async_timestamp(self, message_digest: bytes, md_algorithm: str) -> cms.ContentInfo:
        try:
            return await super().async_timestamp(message_digest, md_algorithm)
        except Exception as cause:  # from the network, or from parsing whatever came back
            raise UnreachableError(
                f"The time stamp authority {self.url} gave no time stamp. Check its address, and try again."
            ) from cause


class _PdfSigner(signers.Signer):
    """Signs through `Signer.sign`, since a key on a token cannot be handed over."""

    def __init__(self, signer: Signer) -> None:
        chain = [asn1.Certificate.load(item.public_bytes(Encoding.DER)) for item in signer.chain]
        issuers = SimpleCertificateStore()  # type: ignore[no-untyped-call]
        issuers.register_multiple(chain[1:])
        super().__init__(
            signing_cert=chain[0],
            cert_registry=issuers,
            signature_mechanism=algos.SignedDigestAlgorithm({"algorithm": "sha256_rsa"}),
        )
        self._sign, self._size = signer.sign, chain[0].public_key.byte_size

    async def async_sign_raw(self, data: bytes, digest_algorithm: str, dry_run: bool = False) -> bytes:
        return bytes(self._size) if dry_run else self._sign(data)
