"""How a target, and the workspace's files, differ from the release. Needs no key and records nothing."""

from dataclasses import dataclass
from pathlib import Path

from validation.change.release import Release, is_paper, surroundings
from validation.model.errors import UnreachableError, WaitingError
from validation.model.facts import Change, Facts, Inventory, changes, value_of
from validation.model.inputs import Input
from validation.model.protocol import Request
from validation.model.system import Target, applies_to
from validation.records.tool import this_tool
from validation.target.session import Session, Step
from validation.workflow.observing import look
from validation.workflow.privacy import Mask
from validation.workflow.workspace import Workspace

HASHING_S = 4 * 3600
Digests = dict[str, str | None]  # of the workspace's models and data, which a fleet's nodes share


@dataclass(frozen=True)
class Present:
    inventory: Inventory
    elsewhere: dict[str, dict[str, str | None]]  # the digests of modules and files on the target
    devices: tuple[str, ...]


def released(workspace: Workspace, name: str) -> Release:
    records = workspace.records()
    if retirement := records.view.retired(name):
        raise WaitingError(f"{name} was retired by {records.view.label(retirement)}.")
    if release := Release.of(records, name):
        return release
    raise WaitingError(
        f"{name} has no release to compare with. Qualify it first: `qualify run`, `summarise`, `sign`."
    )


def observe_present(workspace: Workspace, release: Release, target: Target) -> Present:
    records, session = release.records, Session(target)
    in_force = [
        known.specification
        if (known := release.tested.get(document.event.id)) and known.run.protocol is document
        else records.specification(document)
        for document in records.view.protocols(release.target)
    ]
    inventory, lost = look(session, in_force, Mask.of(workspace), workspace.progress)
    if lost:
        raise UnreachableError(lost.message)
    modules = [name.removeprefix("module.") for name in release.surroundings if name.startswith("module.")]
    files = sorted({name for name, item in _inputs(release).items() if item.on_target})
    elsewhere: dict[str, dict[str, str | None]] = {"modules": {}, "files": {}}
    if modules or files:
        request = Request(op="usage:look", args={"modules": modules, "files": files}, timeout_s=HASHING_S)
        [seen] = session.run([Step(request)])
        if seen.data is None:
            raise UnreachableError(f"The target's own files could not be read. {seen.message}")
        elsewhere = seen.data
    return Present(inventory, elsewhere, target.device)


def _inputs(release: Release) -> dict[str, Input]:
    return {item.name: item for each in release.tested.values() for item in each.specification.inputs}


def _digest(item: Input, path: Path) -> str | None:
    try:
        return item.digest_at(path)
    except OSError:
        return None


def _protocols(workspace: Workspace, release: Release) -> dict[str, str | None]:
    """Each one's `source` as the file alone moves it. Requirements and inputs are facts of their own."""
    view = release.records.view
    found: dict[str, str | None] = dict.fromkeys(
        document.event.id for document in view.protocols(release.target)
    )
    for name, protocol in workspace.protocols.items():
        latest = view.document(name)
        ended = latest and not view.approved(name) and (view.rejected(latest) or view.approval(latest))
        if name in found or (not ended and applies_to(protocol.targets, release.target)):
            old = release.tested[name].specification if name in release.tested else None
            found[name] = protocol.source(old.requirements if old else (), old.inputs if old else ())
    return found


def _surroundings(workspace: Workspace, release: Release, present: Present, digests: Digests) -> Facts:
    inputs, folder = _inputs(release), workspace.root / "protocols"
    for name, item in inputs.items():
        if not item.on_target and name not in digests:
            digests[name] = _digest(item, folder / Path(name).expanduser())
    return surroundings(
        _protocols(workspace, release),
        {name: (present.elsewhere["files"] if i.on_target else digests)[name] for name, i in inputs.items()},
        {name: str(digest) for name, digest in present.elsewhere["modules"].items()},
        workspace.requirements,
        present.devices,
        str(this_tool()),
    )


def differences(
    workspace: Workspace, release: Release, present: Present, digests: Digests | None = None
) -> list[Change]:
    """What was recorded as changed, and is back, still counts: nobody has assessed the time between."""
    now = {
        **present.inventory.facts,
        **_surroundings(workspace, release, present, {} if digests is None else digests),
    }
    found = changes({**release.facts, **release.surroundings}, now)
    named = {change.fact for change in found}
    back = {
        seen.fact: Change(
            fact=seen.fact, before=seen.after, after=value_of(now, seen.fact), note="rolled back"
        )
        for seen in release.changes_seen()
        if seen.fact not in named and seen.note != "rolled back" and not is_paper(seen.fact)
    }
    return sorted([*found, *back.values()], key=lambda change: change.fact)
