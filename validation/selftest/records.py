"""A small real qualification, then each way of doctoring it."""

import re
import shutil
import venv
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp

from validation.ledger import envelope
from validation.ledger.transaction import Actor
from validation.schema.base import sha256
from validation.schema.content import DocumentContent
from validation.schema.errors import RefusedError, WaitingError
from validation.schema.results import Verdict
from validation.schema.system import Target
from validation.selftest import report, throwaway
from validation.selftest.checks import (
    NotRunError,
    SelfCheck,
    SelfCheckResult,
    SelfTestPart,
    only,
    write_protocol,
)
from validation.verifier.anchors import Anchors
from validation.verifier.verify import verify
from validation.workflow.operation.status import status
from validation.workflow.release.summary_report import summarise
from validation.workflow.runs import formal_run
from validation.workflow.signing import people
from validation.workflow.signing.pending import named_for, pending_for
from validation.workflow.signing.sign_items import sign
from validation.workflow.workspace import Workspace

_VALID, _NOT_VALID, _REFUSED = "valid", "not valid", "refused"
_VARIABLE = "OMP_NUM_THREADS"


@dataclass(frozen=True)
class Lab:
    authored: Path  # the workspace while its protocol awaited approval
    released: Path
    engineer: Actor

    def copy(self, stage: Path | None = None) -> Workspace:
        folder = Path(mkdtemp(dir=self.released.parent), "copy")
        return Workspace(shutil.copytree(stage or self.released, folder))

    @property
    def summary(self) -> Path:
        return Path(only([*self.released.glob("records/documents/SUM-*")]))


def _sign_all(workspace: Workspace, actor: Actor) -> None:
    records = workspace.records()
    sign(workspace, actor, pending_for(workspace, records.ledger.signer(records.view, actor.name)))


def _prepare(folder: Path, _: Target) -> Lab:
    venv.create(folder / "env", symlinks=True)  # an empty environment has a short inventory
    target = Target(python=str(folder / "env/bin/python"), device=("cpu",), env={_VARIABLE: "1"})
    engineer, qa = throwaway.actor("Engineer"), throwaway.actor("QA")
    root = throwaway.founded(folder / "released", engineer, target).root
    (root / "requirements.yaml").write_text("requirements: [{id: R, text: One thread.}]", "utf-8")
    write_protocol(root / "protocols/p.yaml", "iq", f"verifies: R, fact: env.{_VARIABLE}, expect: '1'")
    workspace = Workspace(root)
    people.request_key(workspace, qa, ["qa"])
    _sign_all(workspace, engineer)
    authored = shutil.copytree(root, folder / "authored")
    _sign_all(workspace, qa)
    if unmeasured := [
        result
        for run in formal_run.run(workspace, engineer, formal_run.prepare(workspace))
        for result in run.results.results
        if result.reason
    ]:
        raise NotRunError(unmeasured[0].actual)
    summarise(workspace, engineer, "Made for the self-test.")
    _sign_all(workspace, engineer)
    _sign_all(workspace, qa)
    return Lab(authored, root, engineer)


def _verified(path: Path, cause: str = "", anchors: Anchors | None = None) -> str:
    """A refusal counts only if it names the cause."""
    result = verify(path, anchors)
    if result.valid:
        return _VALID
    named = cause and any(cause in f"{problem.kind} {problem}" for problem in result.problems)
    return _NOT_VALID if named else f"{_NOT_VALID}, for another reason: {result.problems[:1]}"


def _flip(path: Path) -> None:
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def _doctored(pattern: str, doctor: Callable[[Path], None], cause: str | None = None) -> Callable[[Lab], str]:
    def find(lab: Lab) -> str:
        workspace = lab.copy()
        files = sorted(workspace.folder.path.glob(pattern))
        doctor(chosen := files[len(files) // 2])
        return _verified(workspace.root, cause or chosen.name)

    return find


def _add_document(beside: Path) -> None:
    shutil.copy(beside, beside.with_name("added.docx"))


def _backdated(lab: Lab) -> str:
    """With every name mended, so that only the signature can tell."""
    folder = lab.copy(lab.authored).folder.path
    path, head = max(folder.glob("entries/*/*")), only([*folder.glob("heads/*")])
    old = envelope.parse(path.read_bytes())
    predicate = old.statement.predicate.model_copy(update={"time": "2020-01-01T00:00:00Z"})
    statement = old.statement.model_copy(update={"predicate": predicate})
    forged = envelope.envelope(statement, old.key, lambda _: old.signature)
    was, now = old.hash[:16], sha256(forged)[:16]
    path.rename(path.with_name(path.name.replace(was, now))).write_bytes(forged)
    head = head.rename(head.with_name(sha256(forged)))
    head.write_text(head.read_text("utf-8").replace(was, now), "utf-8")
    return _verified(folder.parent, "signature")


def _false_pass(lab: Lab) -> str:
    """In an entry that is truly signed. This tool would refuse to sign the document too."""
    workspace, failed = lab.copy(), SelfCheckResult("F-01", "F", "Made up", "1", "2", made=True)
    false = DocumentContent("False pass", "", "Outcome: PASS", "", ())
    report.draft(workspace, lab.engineer, false, report.note([failed], Verdict.PASS))
    return _verified(workspace.root, "recorded as pass")


def _edited(pattern: bytes, replacement: bytes, cause: str) -> Callable[[Lab], str]:
    """The summary, with the first match replaced in each of its parts."""

    def find(lab: Lab) -> str:
        edited, count = BytesIO(), 0
        with zipfile.ZipFile(lab.summary) as old, zipfile.ZipFile(edited, "w") as new:
            for name in old.namelist():
                part, replaced = re.subn(pattern, replacement, old.read(name), count=1)
                new.writestr(name, part)
                count += replaced
        if not count:
            raise NotRunError("The summary lacks what was to be edited.")
        (path := lab.released.parent / "edited.docx").write_bytes(edited.getvalue())
        return _verified(path, cause)

    return find


def _cut_short(lab: Lab) -> str:
    return _verified(lab.authored, "cut short", Anchors(against=[str(lab.summary)]))


def _own_approval(lab: Lab) -> str:
    workspace = lab.copy(lab.authored)
    records = workspace.records()
    try:
        named_for(workspace, records.ledger.signer(records.view, lab.engineer.name), ["P"], alone=True)
    except RefusedError as cause:
        return _REFUSED if "another person" in str(cause) else f"{_REFUSED}, for another reason: {cause}"
    return "allowed"


def _unapproved_run(lab: Lab) -> str:
    try:
        formal_run.prepare(lab.copy(lab.authored), ["P"])
    except WaitingError:
        return _REFUSED
    return "allowed"


def _state(threads: str) -> Callable[[Lab], str]:
    def find(lab: Lab) -> str:
        workspace = Workspace(lab.released)
        name, target = workspace.target(None)
        return status(workspace, name, target.model_copy(update={"env": {_VARIABLE: threads}})).state

    return find


PART = SelfTestPart(
    "REC",
    "Records and signatures",
    "Genuine records verify, and altered ones do not. Approval is independent and comes first. "
    "A changed target is reported.",
    "An empty Python environment is qualified in a temporary workspace, from protocol to approved summary. "
    "Copies are then altered, each in one way. A refusal counts only if it names the file or the cause.",
    _prepare,
    [
        SelfCheck("The workspace, untouched", _VALID, lambda lab: _verified(lab.released)),
        SelfCheck("The summary on its own, untouched", _VALID, lambda lab: _verified(lab.summary)),
        SelfCheck("One bit of an entry is changed", _NOT_VALID, _doctored("entries/*/*", _flip)),
        SelfCheck("An entry is removed", _NOT_VALID, _doctored("entries/*/*", Path.unlink, "missing")),
        SelfCheck("An entry is backdated, and renamed to match", _NOT_VALID, _backdated),
        SelfCheck("One bit of the evidence is changed", _NOT_VALID, _doctored("evidence/*/*", _flip)),
        SelfCheck("A file of evidence is removed", _NOT_VALID, _doctored("evidence/*/*", Path.unlink)),
        SelfCheck("An issued document is removed", _NOT_VALID, _doctored("documents/*", Path.unlink)),
        SelfCheck("A document is added", _NOT_VALID, _doctored("documents/*", _add_document, "added.docx")),
        SelfCheck("A failure is signed as a pass", _NOT_VALID, _false_pass),
        SelfCheck(
            "The summary's text is edited", _NOT_VALID, _edited(b"Made for the", b"Unfit for", "document.xml")
        ),
        SelfCheck(
            "The summary's Office signature is edited",
            _NOT_VALID,
            _edited(rb"(<SignatureValue>.{8}).{16}", rb"\g<1>" + b"A" * 16, "signature"),
        ),
        SelfCheck("The newest entries are removed, and a summary is at hand", _NOT_VALID, _cut_short),
        SelfCheck(
            "The records have another root than the trusted one",
            _NOT_VALID,
            lambda lab: _verified(lab.released, "root", Anchors(trust="0" * 64)),
        ),
        SelfCheck("An author approves their own protocol", _REFUSED, _own_approval),
        SelfCheck("A protocol is run before its approval", _REFUSED, _unapproved_run),
        SelfCheck("The target, unchanged", "qualified", _state("1")),
        SelfCheck("The target, with another number of threads", "changed", _state("2")),
    ],
)
