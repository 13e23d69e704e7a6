"""A selection study, from its pre-registration to the qualification of its winner."""

from pathlib import Path

from validation.ledger.documents.award import award_id
from validation.ledger.records import Records
from validation.workflow.workspace import Workspace


def study_files(workspace: Workspace) -> list[Path]:
    paths = sorted((workspace.root / "studies").glob("[!.]*"))
    return [path for path in paths if path.suffix.lower() in (".yaml", ".yml")]


def studies_on(records: Records, protocols: set[str]) -> list[str]:
    """The approved studies that rest on one of these protocols, and have no approved award."""
    view = records.view
    names = [name for name in view.of_kind("study") if not view.approved(award_id(name))]
    if not names:
        return []
    from validation.selection.study import RegisteredStudy

    return [
        study.event.id
        for study in filter(None, map(view.approved, names))
        for pins in records.parsed(study.entry, "study", RegisteredStudy).pins.values()
        if protocols & {pin.protocol for pin in pins.values()}
    ]
