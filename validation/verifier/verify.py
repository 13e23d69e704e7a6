"""`verify`: offline, and with no cache. The steps are numbered as under "Verifying" in docs/format.md."""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from validation.ledger import certificates
from validation.ledger.files import Files
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding, Records, read
from validation.ooxml.sealing import unseal
from validation.schema.errors import DamagedError, InputError
from validation.storage.workspace_folder import WorkspaceFolder
from validation.verifier import claims
from validation.verifier.anchors import Anchors, check_newest, check_root, missing_entries, trusted_roots
from validation.verifier.cores import Cores
from validation.verifier.result import VerificationResult
from validation.verifier.single_document import verify_document
from validation.verifier.sources import in_package, records_at
from validation.verifier.steps import Steps
from validation.verifier.verdicts import Recomputation
from validation.verifier.word_files import entries_in, read_document


def verify(
    path: Path, anchors: Anchors | None = None, workspace: WorkspaceFolder | Records | None = None
) -> VerificationResult:
    """A workspace, an exported package or one document. `workspace` is where a document may come from."""
    anchors = anchors or Anchors()
    if not path.exists():
        raise InputError(f"There is no {path}. Name a workspace, an exported package or a .docx file.")
    trusted = trusted_roots(anchors.trust)
    try:
        if path.suffix.lower() == ".docx" and not path.is_dir():
            return verify_document(path, trusted, workspace)
        with records_at(path, anchors) as source:
            verifier = Verifier(source.files, source.store)
            return verifier.result(source.compare_with_listing(verifier.records), anchors, trusted)
    except DamagedError as cause:
        return VerificationResult(problems=[Finding("damaged", path.name, str(cause))])


class Verifier:
    """Checks one set of records: all of it and then, for as long as files are only added, what is new."""

    def __init__(self, files: Files, store: Files | None = None) -> None:
        self.problems: list[Finding] = []
        self.steps = Steps(files, store, open_package)
        self._check()

    def _check(self) -> None:
        steps = self.steps
        with Cores() as cores:
            steps.begin_to_open_documents(cores)

            # 1. Each entry is signed by an enrolled key, follows its parents, and obeys the rules.
            self.problems += steps.check_entries()

            # 2. Each file that an entry names is there and unaltered, and there is no other.
            self.problems += steps.check_files()
            if not self.records.view.state.founding:
                return

            # 3. Each verdict, release and award follows from the recorded evidence.
            self.problems += steps.recompute_claims(cores)

            # 4. Each time stamp is genuine.
            self.problems += steps.check_time_stamps()

            # 5. Each fully signed document was issued, and its Word file says what the entries say.
            self.problems += steps.check_documents()

    def result(
        self, listing: VerificationResult, anchors: Anchors | None = None, trusted: set[str] | None = None
    ) -> VerificationResult:
        ledger = self.records.ledger
        result = VerificationResult(problems=list(self.problems), heads=sorted(ledger.state.graph.heads))

        # 6. The records are those that Git's history, or the package's index, lists.
        result.add(listing.problems, listing.findings)

        # 7. What leaves them valid, but an inspector should know, is a finding.
        result.add(findings=self.steps.findings())

        # 8. They reach as far as the anchors that are held elsewhere.
        check_newest(ledger, anchors or Anchors(), result)

        # 9. Their root is the trusted one.
        check_root(ledger, trusted, result)

        if ledger.state.founding:
            result.checked = self.steps.counts()
        else:
            empty = Finding("empty", "", "There is no valid founding entry, so nothing was verified.")
            (result.problems if result.problems else result.findings).append(empty)
        return result

    @property
    def records(self) -> Records:
        return self.steps.records

    def extend(self, touched: Mapping[str, bool], in_store: Mapping[str, bool]) -> bool:
        """Given each file that was touched, and whether it is there. If False, verify afresh.

        This can only say that all is still well. What is wrong is always found as the command finds it.
        """
        if not self.steps.concerned_by(touched, in_store):
            return True
        if self.problems or not self.steps.take_added(touched, in_store):
            return False
        self._check()
        return not self.problems


def open_package(data: bytes, name: str) -> tuple[str, Records]:
    """The root and the records of another workspace's package, once all of it has verified."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "package.zip")
        path.write_bytes(data)
        if not zipfile.is_zipfile(path):
            raise InputError(f"{name} is not a package. Name the file that `qualify export` wrote.")
        result = verify(path)
        if result.problems or not result.root:
            problem = str(result.problems[0]).replace(f"{folder}/", "") if result.problems else "It is empty."
            raise DamagedError(f"{name} does not verify. {problem} Ask for a new `qualify export`.")
        return result.root, read(in_package(path).files)


def recomputed(records: Records, entries: Sequence[LedgerEntry] | None = None) -> Recomputation:
    """Step 3 alone, for these entries; by default, for all."""
    return claims.recompute(records, records.ledger.entries if entries is None else entries, open_package)


def verify_as_part(path: Path, records: Records) -> tuple[VerificationResult, list[Finding]]:
    """Of a document that should come from these records; and what it shows to be missing from them."""
    founding = records.view.state.founding
    result = verify(path, Anchors(certificates.fingerprint(founding.root) if founding else None), records)
    if not result.valid:
        return result, []
    embedded = entries_in(unseal(read_document(path)))
    if not founding or embedded[0] != records.ledger.entries[0].hash:
        result.add([Finding("foreign", "", "It is genuine, but comes from another workspace.")])
        return result, []
    if missing := list(missing_entries(path.name, embedded, records.ledger)):
        message = "It is genuine, but these records lack its signature: they are behind, or were cut short."
        result.problems.append(Finding("missing", "", message))
        result.findings = [finding for finding in result.findings if finding.kind != "end_unknown"]
    return result, missing
