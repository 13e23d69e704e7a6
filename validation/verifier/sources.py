"""Finds the records at a path, and the second list of them that is kept there: Git's, or an index."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from validation.ledger.files import Archive, Files, Folder
from validation.ledger.records import Finding, Records
from validation.schema.errors import InputError, QualifyError, UnreachableError
from validation.storage.git import GitError
from validation.storage.workspace_folder import WorkspaceFolder
from validation.verifier import package_index
from validation.verifier.anchors import Anchors
from validation.verifier.result import VerificationResult


@dataclass(frozen=True)
class RecordFiles:
    files: Files
    store: Files | None = None  # evidence that is held outside Git
    package: Files | None = None  # all of an exported package
    in_git: VerificationResult = field(default_factory=VerificationResult)

    def compare_with_listing(self, records: Records) -> VerificationResult:
        if self.package:
            return VerificationResult(problems=list(package_index.check(self.package, records)))
        return self.in_git


def in_package(path: Path, store: Files | None = None) -> RecordFiles:
    if path.is_dir():
        return RecordFiles(Folder(path / "records"), store, Folder(path))
    return RecordFiles(Archive(path, "records/"), store, Archive(path))


@contextmanager
def records_at(path: Path, anchors: Anchors) -> Iterator[RecordFiles]:
    """A package, packed or not; a workspace, which is locked meanwhile; or a bare folder of records."""
    store = Folder(anchors.store) if anchors.store else None
    has_settings = (path / "system.yaml").exists()
    if not path.is_dir() or ((path / package_index.INDEX).exists() and not has_settings):
        yield in_package(path, store)
        return
    path = path.absolute()
    if has_settings or (path / "records").is_dir():
        workspace = WorkspaceFolder(path)
    elif not (path / "entries").is_dir():
        workspace = WorkspaceFolder.open(path)
    elif path.name == "records":
        workspace = WorkspaceFolder(path.parent)
    else:
        yield RecordFiles(Folder(path), store)
        return
    if store is None and (own := store_of(workspace)):
        store = Folder(own)
    with workspace.locked() if workspace.local.is_dir() else nullcontext():
        yield RecordFiles(workspace.folder, store, in_git=compare_with_git(workspace, fetch=anchors.remote))


def store_of(workspace: WorkspaceFolder) -> Path | None:
    try:
        return workspace.store if workspace.store and workspace.store.is_dir() else None
    except QualifyError:
        return None  # the records verify without system.yaml


def compare_with_git(workspace: WorkspaceFolder, *, fetch: bool = False) -> VerificationResult:
    git = workspace.git
    try:
        if fetch:
            remote = git.remote() if git.exists else None
            if remote is None:
                raise InputError("--remote: the workspace has no Git remote. Add one with `git remote add`.")
            git.fetch(remote)
        in_git = git.witnessed() if git.exists else {}
    except GitError as cause:
        if fetch:
            raise UnreachableError(
                f"Cannot fetch the remote ({cause}). Check it, or leave out --remote."
            ) from cause
        message = f"Git's history was not compared: {cause}."
        return VerificationResult(findings=[Finding("git_unavailable", "", message)])
    present = set(workspace.folder.names("entries")) if in_git else set()
    return VerificationResult(problems=list(_lost(in_git, present)))


def _lost(in_git: Mapping[str, str], present: Collection[str]) -> Iterator[Finding]:
    for name, where in sorted(in_git.items()):
        if name not in present:
            advice = " If this clone is only behind, `git pull`." if "remote" in where else ""
            yield Finding("missing", name, f"The entry is in {where}, but not here.{advice}")
