"""Scores a study on the recorded runs, and writes its report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from validation.ledger.documents.award import AwardReport, award_id
from validation.ledger.events import Noticed
from validation.ledger.files import MAX_FILE
from validation.ledger.records import Records
from validation.ledger.state import Document
from validation.ledger.transaction import Actor
from validation.schema.base import sha256
from validation.schema.errors import InputError, RefusedError, WaitingError, suggest
from validation.selection.award import Award
from validation.selection.decision import ApprovedStudy, basis_of, decide, versions_of
from validation.selection.study import RegisteredStudy
from validation.verifier import foreign_packages
from validation.verifier.verify import open_package
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record
from validation.workflow.study.registration import study_drafts
from validation.workflow.workspace import Workspace


@dataclass(frozen=True)
class AwardEvidence:
    """What an award needs beyond this workspace's runs. Gathering it checks all that needs no key."""

    study: str
    archives: dict[str, bytes]  # by root
    packages: dict[str, Records]


def _approved(workspace: Workspace, name: str) -> list[ApprovedStudy]:
    records = workspace.records()
    if versions := versions_of(records, name):
        return versions
    known = {study for study, _ in study_drafts(workspace).values()}
    known |= set(records.view.of_kind("study"))
    if name in known:
        raise WaitingError(f"{name} is not approved. Its author and then QA must `qualify sign --pending`.")
    listed = f"Name one of: {', '.join(sorted(known))}." if known else "Write it in studies/."
    raise InputError(f"There is no study {name}. {suggest(name, known) or listed}")


def gather(workspace: Workspace, name: str, given: Sequence[Path]) -> AwardEvidence:
    """The last award's packages stay, unless a later one from the same workspace is given."""
    records, versions = workspace.records(), _approved(workspace, name)
    edited = False
    with suppress(InputError):  # the records suffice, even once the models' files are gone
        edited = any(study == name and draft for study, draft in study_drafts(workspace).values())
    latest = records.view.document(name)
    if edited or (latest and latest is not versions[-1].document and not records.view.rejected(latest)):
        workspace.progress.warn(f"{name} has a revision that is not approved, and so is not scored.")
    roots = {candidate.root for version in versions for candidate in version.registered.study.measured}
    last = records.view.document(award_id(name))
    archives = foreign_packages.kept_in(records, last.entry) if last else {}
    opened = foreign_packages.all_opened(archives, open_package)
    for path in given:
        try:
            if path.stat().st_size >= MAX_FILE:
                raise InputError(
                    f"{path} is larger than the records can keep, {MAX_FILE >> 20} MiB. "
                    "Ask the candidate to export a workspace that holds only this study."
                )
            data = path.read_bytes()
        except OSError as cause:
            raise InputError(f"Cannot read {path}: {cause.strerror}. Name an exported package.") from cause
        root, foreign = open_package(data, str(path))
        if root not in roots:
            raise RefusedError(
                f"{path} has the root {root}, which no candidate of {name} names as `root`. "
                "Check the file, or revise the study."
            )
        if root in opened and not foreign_packages.extends(foreign, opened[root]):
            raise RefusedError(f"{path} lacks entries of an earlier package. Ask for a new `qualify export`.")
        if foreign_packages.lacks_observations(foreign):
            raise InputError(f"{path} lacks evidence that is held outside Git. Export it --with-held.")
        archives[root], opened[root] = data, foreign
    return AwardEvidence(name, archives, opened)


def score(workspace: Workspace, evidence: AwardEvidence) -> tuple[ApprovedStudy, Award]:
    records = workspace.records()
    versions = versions_of(records, evidence.study)
    return versions[-1], decide(records, versions, evidence.packages)


def _dry_runs(versions: Sequence[ApprovedStudy], *everywhere: Records) -> int:
    protocols = {p.protocol for v in versions for pins in v.registered.pins.values() for p in pins.values()}
    events = (entry.event for records in everywhere for entry in records.ledger.entries)
    return sum(isinstance(e, Noticed) and e.what == "dry_run" and e.about in protocols for e in events)


def write_award(workspace: Workspace, actor: Actor, evidence: AwardEvidence) -> Document:
    from validation.selection import award_document

    with signed_transaction(workspace, actor) as transaction:
        records, view, name = transaction.records, transaction.view, award_id(evidence.study)
        versions = versions_of(records, evidence.study)
        award = decide(records, versions, evidence.packages)
        context = award_document.AwardContext(
            versions=versions,
            packages={root: sha256(data) for root, data in evidence.archives.items()},
            dry_runs=_dry_runs(versions, records, *evidence.packages.values()),
            other_studies=[
                key for key in view.of_kind("study") if key != evidence.study and view.approved(key)
            ],
            earlier=[(view.label(d), _winner(records, d)) for d in view.state.documents.get(name, ())],
        )
        return write_record(
            workspace,
            transaction,
            actor,
            name,
            award_document.report(award, context),
            "Scored again" if context.earlier else "First version",
            AwardReport(
                study=versions[-1].document,
                run_ends=basis_of(records, versions),
                outcome=award.rankings[-1].outcome,
                award=award,
                packages=evidence.archives,
                held=bool(records.store),
            ),
        )


def _winner(records: Records, document: Document) -> str | None:
    return records.parsed(document.entry, "award", Award).rankings[-1].winner


def recorded(workspace: Workspace, name: str) -> tuple[Document, RegisteredStudy, Award]:
    """The study's newest award, signed or not."""
    _approved(workspace, name)
    records = workspace.records()
    if (document := records.view.document(award_id(name))) is None:
        raise WaitingError(f"{name} has no award yet. Write it with `qualify study award {name}`.")
    registered = records.parsed(records.view.cited(document)[0].entry, "study", RegisteredStudy)
    return document, registered, records.parsed(document.entry, "award", Award)
