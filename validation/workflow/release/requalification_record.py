"""The one record that ends a change: what changed, what was retested, and the release."""

from dataclasses import replace

from validation.documents.content import requalification, revisions
from validation.ledger.documents.base import hashes
from validation.ledger.documents.summary import SummaryReport
from validation.ledger.records import Records
from validation.ledger.state import Document, View, summary_id
from validation.ledger.transaction import Actor
from validation.schema.content import Section
from validation.schema.requalification import AuthorsRemarks, RequalificationClaims
from validation.verifier.releases.record import claims_of
from validation.verifier.releases.scope import assessment_in
from validation.workflow.records.run_reports import about_models
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import next_header, record_version, with_content
from validation.workflow.release.summary_report import ReleaseEvidence, check_evidence, gather_evidence
from validation.workflow.signing.refusals import signing_blocker
from validation.workflow.workspace import Workspace

VERSIONS_LISTED = 3  # a target's summary gets a version with every update


def _cites(view: View, evidence: ReleaseEvidence) -> list[Document]:
    protocols = view.protocols(evidence.newest.target)
    repinned = (protocol for protocol in protocols if protocol.is_part and not view.approval(protocol))
    return list(dict.fromkeys(filter(None, (evidence.change, *evidence.deviations.values(), *repinned))))


def is_current(view: View, record: Document, evidence: ReleaseEvidence) -> bool:
    """Whether it is about the latest runs, assessment and deviation reports."""
    stated = record.event.basis, record.event.cites, record.event.released
    endings = (run.endings[-1] for run in evidence.runs)
    return stated == (hashes(endings), hashes(_cites(view, evidence)), evidence.released)


def remarks_for(records: Records, change: Document, given: AuthorsRemarks) -> AuthorsRemarks:
    """What is said now, or else what was last said of this change."""
    view, reason = records.view, assessment_in(records, change).reason
    said = [(change.entry.index, AuthorsRemarks(reason=reason, reference=change.event.reference))]
    for record in filter(None, map(view.record_of, view.state.documents[change.event.id])):
        said.append((record.entry.index, records.parsed(record.entry, "remarks", AuthorsRemarks)))
    remarks = AuthorsRemarks()
    for each in (*(each for _, each in sorted(said, key=lambda pair: pair[0])), given):
        remarks = remarks.model_copy(update={name: value for name, value in each if value})
    return remarks


def conclusion_of(records: Records, record: Document) -> str:
    if record.entry.evidence("conclusion"):
        return records.evidence(record.entry, "conclusion").decode()
    return "".join(signature.event.conclusion for signature in records.view.signatures(record))


def _about_changed_models(
    records: Records, claims: RequalificationClaims, evidence: ReleaseEvidence
) -> list[Section]:
    """What a report would say of a model and its test data, where one of their files is new."""
    changed = {change.fact for change in claims.changes}
    runs = (
        run for run in evidence.shown if changed & {f"input.{item.name}" for item in run.specification.inputs}
    )
    return [section for run in runs for section in about_models(records, run)]


def draft_record(
    workspace: Workspace, actor: Actor, target: str, conclusion: str, remarks: AuthorsRemarks
) -> Document:
    """Without a `conclusion`, an engineer gives it when signing. Automation can draft only that way."""
    from validation.documents.render.word import requalification_document

    sources = workspace.root / "system.yaml", workspace.requirements_file
    with signed_transaction(workspace, actor, *sources) as transaction:
        records, view = transaction.records, transaction.view
        evidence = gather_evidence(workspace, records, target)
        change, before = evidence.change, evidence.before
        assert change and before
        # A failure is recorded whatever else is amiss.
        if evidence.released or view.rejected(change):
            check_evidence(workspace, records, evidence)
        claims, remarks = claims_of(records, change, evidence.runs), remarks_for(records, change, remarks)
        content = requalification.content(
            requalification.Requalification(
                release=before,
                change=change,
                claims=claims,
                runs=evidence.shown,
                newest=evidence.newest,
                requirements=workspace.requirements,
                outcome=evidence.outcome,
                deviations=evidence.deviations,
                released=evidence.released,
                remarks=remarks,
                conclusion=conclusion,
                author=actor.name,
                models=_about_changed_models(records, claims, evidence),
                weakenings=revisions.first_page(records, evidence.runs, target),
                system=workspace.system,
            )
        )
        header = next_header(workspace, view, summary_id(target), actor.name, f"After {view.label(change)}")
        header = replace(header, history=header.history[-VERSIONS_LISTED:])
        file = requalification_document(header, content, claims, evidence.shown, workspace.templates)
        record = record_version(
            transaction,
            actor,
            header,
            with_content(file, content),
            SummaryReport(
                target=target,
                basis=[run.endings[-1] for run in evidence.runs],
                cites=_cites(view, evidence),
                outcome=evidence.outcome,
                released=evidence.released,
                requirements=workspace.requirements,
                inventory=evidence.newest.inventory,
                configuration_items=evidence.configuration_items,
                conclusion=conclusion,
                claims=claims,
                remarks=remarks,
            ),
        )
        if evidence.released and (blocker := signing_blocker(records, record)):
            raise blocker.error("No release can be drafted.")
        return record
