"""`verify`: a workspace, an exported package or one document. Offline, and with no cache."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from validation.documents.sealing import unseal
from validation.model.errors import DamagedError, InputError, QualifyError, UnreachableError
from validation.records import certificates, checks
from validation.records.files import Archive, Files, Folder
from validation.records.git import GitError
from validation.records.ledger import Ledger
from validation.records.reading import Records, Remark, read
from validation.records.trail import ended_by
from validation.workflow import package
from validation.workflow.document_checks import check_alone, entries_in
from validation.workflow.verifier import Verifier
from validation.workflow.workspace import Workspace


@dataclass
class Verification:
    problems: list[Remark] = field(default_factory=list)
    findings: list[Remark] = field(default_factory=list)
    checked: dict[str, int] = field(default_factory=dict)
    root: str | None = None
    heads: list[str] = field(default_factory=list)

    @property
    def valid(self) -> bool:
        return not self.problems

    def add(self, problems: Sequence[Remark], findings: Sequence[Remark] = ()) -> None:
        self.problems += problems
        self.findings += findings


@dataclass(frozen=True)
class Anchors:
    """What the verifier holds from elsewhere."""

    trust: str | None = None  # a root certificate's file, or its SHA-256
    against: Sequence[str] = ()  # issued documents, or entries' hashes
    remote: bool = False  # fetch first
    store: Path | None = None


def verify(
    path: Path, anchors: Anchors | None = None, context: Workspace | Records | None = None
) -> Verification:
    anchors, result = anchors or Anchors(), Verification()
    if not path.exists():
        raise InputError(f"There is no {path}. Name a workspace, an exported package or a .docx file.")
    pinned = _pinned(anchors.trust)
    try:
        if path.is_dir():
            ledger = _verify_folder(path, anchors, result)
        elif path.suffix.lower() == ".docx":
            ledger = _verify_document(path, context, result)
        else:
            ledger = _verify_package(Archive(path, "records/"), Archive(path), anchors, result)
    except DamagedError as cause:
        result.add([Remark("damaged", path.name, str(cause))])
        return result
    _check_root(ledger, pinned, result)
    return result


def verification_of(verifier: Verifier) -> Verification:
    """What the command would say of the records that it has checked."""
    result = Verification()
    _check_root(_summed_up(verifier, Anchors(), result).ledger, None, result)
    return result


def verify_as_part(path: Path, records: Records) -> tuple[Verification, list[Remark]]:
    """Of a document that should come from these records; and what it shows to be missing from them."""
    founding = records.view.state.founding
    result = verify(path, Anchors(certificates.fingerprint(founding.root) if founding else None), records)
    if not result.valid:
        return result, []
    embedded = entries_in(unseal(_document_bytes(path)))
    if not founding or embedded[0] != records.ledger.nodes[0].hash:
        result.add([Remark("foreign", "", "It is genuine, but comes from another workspace.")])
        return result, []
    if lacking := list(_lacking(path.name, embedded, records.ledger)):
        message = "It is genuine, but these records lack its signature: they are behind, or were cut short."
        result.problems.append(Remark("missing", "", message))
        result.findings = [finding for finding in result.findings if finding.kind != "end_unknown"]
    return result, lacking


def _pinned(trust: str | None) -> set[str] | None:
    if trust is None:
        return None
    if re.fullmatch(r"[0-9a-f]{64}", digits := re.sub(r"[\s:]", "", trust).lower()):
        return {digits}
    return {
        certificates.fingerprint(certificates.encode(c)) for c in certificates.read_certificates(Path(trust))
    }


def _check_root(ledger: Ledger, pinned: set[str] | None, result: Verification) -> None:
    founding = ledger.state.founding
    result.root = certificates.fingerprint(founding.root) if founding else None
    if pinned is not None and result.root not in pinned:
        result.add(
            [Remark("foreign", "", f"The root ({result.root or 'none'}) is not the one that --trust names.")]
        )
    elif pinned is None and founding:
        message = (
            "The root came from the records themselves, so anyone could have made them. Pin it with --trust."
        )
        result.add([], [Remark("root_not_pinned", "", message)])
    if founding and founding.demonstration:
        result.add(
            [], [Remark("demonstration", "", "These records are a demonstration, with throwaway signers.")]
        )


def _verify_folder(path: Path, anchors: Anchors, result: Verification) -> Ledger:
    path = path.absolute()
    if (path / package.INDEX).exists() and not (path / "system.yaml").exists():
        return _verify_package(Folder(path / "records"), Folder(path), anchors, result)
    if (path / "records").is_dir() or (path / "system.yaml").exists():
        workspace = Workspace(path)
    elif (path / "entries").is_dir() and path.name != "records":
        return _verify_records(Folder(path), anchors, result).ledger
    else:
        workspace = Workspace(path.parent) if (path / "entries").is_dir() else Workspace.open(path)
    if anchors.store is None:
        anchors = Anchors(anchors.trust, anchors.against, anchors.remote, store_of(workspace))
    with workspace.locked() if workspace.local.is_dir() else nullcontext():
        in_git = witnessed(workspace, result, fetch=anchors.remote)
        ledger = _verify_records(workspace.folder, anchors, result).ledger
        result.add(lost(in_git, set(workspace.folder.names("entries")) if in_git else ()))
    return ledger


def lost(in_git: Mapping[str, str], present: Collection[str]) -> list[Remark]:
    behind = " If this clone is only behind, `git pull`."
    return [
        Remark("missing", name, f"The entry is in {where}, but not here.{behind * ('remote' in where)}")
        for name, where in sorted(in_git.items())
        if name not in present
    ]


def store_of(workspace: Workspace) -> Path | None:
    try:
        return workspace.store if workspace.store and workspace.store.is_dir() else None
    except QualifyError:
        return None  # the records verify without system.yaml


def witnessed(workspace: Workspace, result: Verification, *, fetch: bool = False) -> dict[str, str]:
    git = workspace.git
    try:
        if fetch:
            remote = git.remote() if git.exists else None
            if remote is None:
                raise InputError("--remote: the workspace has no Git remote. Add one with `git remote add`.")
            git.fetch(remote)
        return git.witnessed() if git.exists else {}
    except GitError as cause:
        if fetch:
            raise UnreachableError(
                f"Cannot fetch the remote ({cause}). Check it, or leave out --remote."
            ) from cause
        result.add([], [Remark("git_unavailable", "", f"Git's history was not compared: {cause}.")])
        return {}


def _verify_package(files: Files, top: Files, anchors: Anchors, result: Verification) -> Ledger:
    records = _verify_records(files, anchors, result)
    result.add(list(package.check(top, records)))
    return records.ledger


def _verify_records(files: Files, anchors: Anchors, result: Verification) -> Records:
    return _summed_up(Verifier(files, Folder(anchors.store) if anchors.store else None), anchors, result)


def _summed_up(verifier: Verifier, anchors: Anchors, result: Verification) -> Records:
    records = verifier.records
    state = records.ledger.state
    result.add(verifier.problems, verifier.findings())
    result.heads = sorted(state.graph.heads)
    result.add(list(_missing_against(anchors.against, records.ledger)))
    if state.founding is None:
        empty = Remark("empty", "", "There is no valid founding entry, so nothing was verified.")
        problems = [empty] if records.files.names() and result.problems else []
        result.add(problems, [] if result.problems else [empty])
        return records
    if not anchors.against and not anchors.remote:
        message = (
            "Whether the newest entries were removed shows only against a head held elsewhere: "
            "--against, --remote."
        )
        result.add([], [Remark("end_unknown", "", message)])
    issued = sum(len(document.issues) for versions in state.documents.values() for document in versions)
    result.checked = {"entries": len(state.graph.nodes), "documents": issued, "verdicts": verifier.verdicts}
    return records


def _missing_against(against: Sequence[str], ledger: Ledger) -> Iterator[Remark]:
    for anchor in against:
        if re.fullmatch(r"[0-9a-f]{16,64}", anchor):
            wanted = [anchor]
        else:
            try:
                check_alone(docx := _document_bytes(Path(anchor)))
            except DamagedError as cause:
                raise InputError(f"--against: {anchor} is no genuine document. {cause}") from cause
            wanted = entries_in(unseal(docx))
        yield from _lacking(anchor, wanted, ledger)


def _lacking(anchor: str, wanted: Sequence[str], ledger: Ledger) -> Iterator[Remark]:
    known = ledger.state.graph.by_hash
    if lacking := [
        name for name in wanted if name not in known and not any(k.startswith(name) for k in known)
    ]:
        message = (
            f"It names entry {lacking[0][:16]}, which the records lack: they were cut short or rewritten."
        )
        yield Remark("missing", anchor, message)


def _document_bytes(path: Path) -> bytes:
    try:
        return Folder(path.resolve().parent).read(path.resolve().name)
    except FileNotFoundError as cause:
        raise InputError(f"There is no {path}. Check the path.") from cause


def _verify_document(path: Path, context: Workspace | Records | None, result: Verification) -> Ledger:
    ledger, document = check_alone(_document_bytes(path))
    view, label = ledger.view, ledger.view.label(document)
    result.checked = {"entries": len(ledger.nodes), "documents": 1}
    result.heads = [ledger.nodes[-1].hash]
    if not view.approval(document):
        state = "was rejected" if view.rejected(document) else "is not fully signed"
        result.add(
            [Remark("unsigned", label, f"This copy is genuine, but it {state}: it is no issued document.")]
        )
    result.add([], [r for r in checks.loose_ends(view) if r.kind in ("not_independent", "recovery_key")])
    clocks = checks.Clocks()
    clocks.add(Records(Folder(path), ledger), ledger.nodes)
    result.add([], clocks.findings(view))
    here = (read(context.folder) if isinstance(context, Workspace) else context).view if context else None
    if here is None or not here.state.founding or here.state.graph.nodes[0].hash != ledger.nodes[0].hash:
        message = "A document cannot know what came later, such as a new version. Its workspace can: use -C."
        result.add([], [Remark("end_unknown", label, message)])
    elif (signature := here.state.signatures.get(ledger.nodes[-1].hash)) is None:
        result.add(
            [],
            [Remark("end_unknown", label, "The workspace lacks its signature: it is behind, or cut short.")],
        )
    elif not here.counts(signature.node):
        result.add(
            [Remark("overruled", label, "A parallel rejection or revocation overruled its signature.")]
        )
    elif signature.completes and (end := ended_by(here, here.state.items[document.node.hash])):
        message = "It was withdrawn." if end.withdrawn else ""
        if current := here.approved(document.event.id):
            message += f" It is superseded by {here.label(current)}."
        message = message.strip() or "It was superseded, and its successor was withdrawn."
        result.add([], [Remark("superseded", label, message)])
    return ledger
