"""What the verifier holds from elsewhere: a trusted root, and entries that must be there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from validation.ledger import certificates
from validation.ledger.admission import Ledger
from validation.ledger.records import Finding
from validation.ooxml.sealing import unseal
from validation.schema.errors import DamagedError, InputError
from validation.verifier.result import VerificationResult
from validation.verifier.word_files import check_alone, entries_in, read_document


@dataclass(frozen=True)
class Anchors:
    trust: str | None = None  # a root certificate's file, or its SHA-256
    against: Sequence[str] = ()  # issued documents, or entries' hashes
    remote: bool = False  # fetch first
    store: Path | None = None


def trusted_roots(trust: str | None) -> set[str] | None:
    if trust is None:
        return None
    if re.fullmatch(r"[0-9a-f]{64}", digits := re.sub(r"[\s:]", "", trust).lower()):
        return {digits}
    return {
        certificates.fingerprint(certificates.encode(c)) for c in certificates.read_certificates(Path(trust))
    }


def check_root(ledger: Ledger, pinned: set[str] | None, result: VerificationResult) -> None:
    founding = ledger.state.founding
    result.root = certificates.fingerprint(founding.root) if founding else None
    if pinned is not None and result.root not in pinned:
        result.add(
            [Finding("foreign", "", f"The root ({result.root or 'none'}) is not the one that --trust names.")]
        )
    elif pinned is None and founding:
        message = (
            "The root came from the records themselves, so anyone could have made them. Pin it with --trust."
        )
        result.add(findings=[Finding("root_not_pinned", "", message)])
    if founding and founding.demonstration:
        result.add(
            findings=[
                Finding("demonstration", "", "These records are a demonstration, with throwaway signers.")
            ]
        )


def check_newest(ledger: Ledger, anchors: Anchors, result: VerificationResult) -> None:
    """Nothing in the records names their newest entries, so only an anchor shows that none was removed."""
    for anchor in anchors.against:
        result.add(missing_entries(anchor, _entries_named_by(anchor), ledger))
    if ledger.state.founding and not anchors.against and not anchors.remote:
        message = (
            "Whether the newest entries were removed shows only against a head held elsewhere: "
            "--against, --remote."
        )
        result.add(findings=[Finding("end_unknown", "", message)])


def _entries_named_by(anchor: str) -> list[str]:
    if re.fullmatch(r"[0-9a-f]{16,64}", anchor):
        return [anchor]
    try:
        check_alone(docx := read_document(Path(anchor)))
    except DamagedError as cause:
        raise InputError(f"--against: {anchor} is not a genuine document. {cause}") from cause
    return entries_in(unseal(docx))


def missing_entries(anchor: str, wanted: Sequence[str], ledger: Ledger) -> Iterator[Finding]:
    known = ledger.state.graph.by_hash
    if lacking := [
        name for name in wanted if name not in known and not any(k.startswith(name) for k in known)
    ]:
        message = (
            f"It names entry {lacking[0][:16]}, which the records lack: they were cut short or rewritten."
        )
        yield Finding("missing", anchor, message)
