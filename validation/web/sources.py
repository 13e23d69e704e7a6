"""What the page can be opened on: a workspace, a signing request, or an exported package."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from validation.ledger import clock
from validation.ledger.files import Archive, Folder
from validation.ledger.records import Finding, Records
from validation.ledger.trail import TrailLine
from validation.schema.errors import InputError, RefusedError
from validation.schema.progress import Progress
from validation.storage.git import GitError
from validation.verifier.package_index import INDEX
from validation.verifier.result import VerificationResult
from validation.verifier.sources import compare_with_git, in_package, store_of
from validation.verifier.verify import Verifier
from validation.web.watch import Scan, Touched, Watch
from validation.workflow.records import history
from validation.workflow.signing.enclosures import verify_reply, verify_request
from validation.workflow.signing.request_file import EarlierReply, RequestFile
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import declared_targets
from validation.workflow.workspace.record_store import RecordStore


@dataclass(frozen=True)
class VerifiedRecords:
    """Records, and what was found on checking those very records. Pages show no others."""

    records: Records | None  # None if they cannot be read at all
    problems: list[Finding]
    in_full: Callable[[], VerificationResult]  # with the findings, which take longer
    time: str

    @property
    def valid(self) -> bool:
        return not self.problems

    @classmethod
    def of(cls, verifier: Verifier, beside: VerificationResult) -> "VerifiedRecords":
        """`beside` has what was found outside the records."""
        in_full = functools.partial(verifier.result, beside)
        return cls(verifier.records, [*verifier.problems, *beside.problems], in_full, clock.now())

    @classmethod
    def failed(cls, why: str) -> "VerifiedRecords":
        result = VerificationResult(problems=[Finding("damaged", "", why)])
        return cls(None, result.problems, lambda: replace(result), clock.now())


class RecordSource(ABC):
    path: Path
    kind: str

    @abstractmethod
    def changed(self) -> bool:
        """Whether any file was touched since `verified` began. It stays so until that is asked again."""

    @abstractmethod
    def verified(self) -> VerifiedRecords:
        """The records as they are. Nobody may read what it returned before meanwhile."""

    @abstractmethod
    def place(self, progress: Progress | None = None) -> RecordStore:
        """A new one each time, as each command has, so that an act shares nothing with the readers."""

    def unrecorded(self) -> list[TrailLine]:
        return []

    def declared_targets(self) -> list[str]:
        """Those that may not have run yet."""
        workspace = self.workspace()
        return declared_targets(workspace.system) if workspace else []

    def workspace(self) -> Workspace | None:
        """For the files that people edit."""
        return None


class _TouchedFiles:
    """What a watch has told, kept until it is verified. None stands for everything."""

    def __init__(self, path: Path) -> None:
        self._watch = Watch(path)
        self._touched: Touched | None = None

    def any(self) -> bool:
        more = self._watch.touched()
        self._touched = None if more is None or self._touched is None else self._touched | more
        return self._touched != {}

    def take(self) -> Touched | None:
        self.any()
        touched, self._touched = self._touched, {}
        return touched


def _any_touched(scans: Iterable[Scan]) -> bool:
    answers = [scan.touched() for scan in scans]  # each is asked, so that none tells twice
    return any(answers)


class WorkspaceSource(RecordSource):
    kind = "workspace"

    def __init__(self, root: Path) -> None:
        self.path, self._reader = root, Workspace(root)
        self._records = _TouchedFiles(self._reader.folder.path)
        self._store: Path | None = None  # for evidence that is held outside Git
        self._held: _TouchedFiles | None = None
        self._verifier: Verifier | None = None
        self._edited = self._beside()
        self._stale = True
        self._references: list[Scan] = []
        self._tips: list[str] = []  # of Git, while all that they hold is known to be here

    def _beside(self) -> dict[Path, Scan]:
        files = (self.path / "system.yaml", *sorted(self.path.glob("requirements.*")))
        return {path: Scan(path) for path in files}

    def changed(self) -> bool:
        if _any_touched(self._edited.values()) or set(self.path.glob("requirements.*")) - self._edited.keys():
            self._edited, self._stale = self._beside(), True
            vars(self._reader).pop("system", None)  # it may name another store by now
        if _any_touched(self._references) or self._reader.git.exists != bool(self._references):
            self._stale = True
        if self._stale or store_of(self._reader) != self._store:
            return True
        return self._records.any() or bool(self._held and self._held.any())

    def verified(self) -> VerifiedRecords:
        with self._reader.locked():
            self.changed()
            verifier, self._verifier, self._stale = self._verifier, None, False
            if (store := store_of(self._reader)) != self._store:
                self._store, verifier = store, None
                self._held = _TouchedFiles(store / "evidence") if store else None
            touched = self._records.take()
            held = self._held.take() if self._held else {}
            in_store = {f"evidence/{name}": there for name, there in (held or {}).items()}
            if not verifier or touched is None or held is None or not verifier.extend(touched, in_store):
                verifier, self._tips = Verifier(self._reader.folder, Folder(store) if store else None), []
            verification = VerifiedRecords.of(verifier, self._against_git(verifier))
            self._verifier = verifier
        return verification

    def _against_git(self, verifier: Verifier) -> VerificationResult:
        git = self._reader.git
        if git.exists != bool(self._references):
            self._references = [*map(Scan, git.reference_files())] if git.exists else []
        known, self._tips = self._tips, []
        tips = git.tips() if git.exists else []
        with suppress(GitError):
            if known and tips and (tips == known or verifier.steps.has(git.entries_between(known, tips))):
                self._tips = tips
                return VerificationResult()
        result = compare_with_git(self._reader)
        self._tips = [] if result.problems or result.findings else tips
        return result

    def place(self, progress: Progress | None = None) -> Workspace:
        return Workspace(self.path, progress)

    def workspace(self) -> Workspace:
        return self.place()

    def unrecorded(self) -> list[TrailLine]:
        return history.noticed(self._reader)


class RequestSource(RecordSource):
    kind = "request"

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.opened = RequestFile(self.path)
        self.earlier_replies: list[EarlierReply] = []
        self._files: list[Scan] = []

    def changed(self) -> bool:
        if _any_touched(self._files):
            self._files = []
        return not self._files

    def verified(self) -> VerifiedRecords:
        reply = self.opened.reply
        self._files = [Scan(self.path), Scan(reply)]
        self.opened = self.place()
        if self.opened.reply != reply:  # another request has taken its name
            return self.verified()
        self.earlier_replies = self.opened.earlier_replies()
        result, records = verify_request(self.opened.request), self.opened.records()
        result.add(verify_reply(records, self.opened.request))
        return VerifiedRecords(records, result.problems, lambda: replace(result), clock.now())

    def place(self, progress: Progress | None = None) -> RequestFile:
        return RequestFile(self.path, progress)

    def unrecorded(self) -> list[TrailLine]:
        return history.noticed(self.opened)

    def declared_targets(self) -> list[str]:
        return self.opened.targets()


class PackageSource(RecordSource):
    kind = "package"

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        if not ((path / INDEX).exists() if path.is_dir() else INDEX in Archive(path).names()):
            raise InputError(
                f"{path} is no exported package. Name a workspace with -C, and a request with --request."
            )
        self._files = _TouchedFiles(self.path)

    def changed(self) -> bool:
        return self._files.any()

    def verified(self) -> VerifiedRecords:
        self._files.take()
        package = in_package(self.path)
        verifier = Verifier(package.files)
        return VerifiedRecords.of(verifier, package.compare_with_listing(verifier.records))

    def place(self, progress: Progress | None = None) -> RecordStore:
        raise RefusedError("A package can only be read. Sign in its workspace.")
