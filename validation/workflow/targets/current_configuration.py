"""How a target, and the workspace's files, differ from the release. Needs no key and records nothing."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from validation.ledger.tool import this_tool
from validation.portable.fact_names import ABSENT, FAMILIES, path_in, unnamed
from validation.portable.files import combined, file_digests
from validation.schema.base import canonical
from validation.schema.errors import UnreachableError, WaitingError
from validation.schema.facts import Change, Fact, Facts, Inventory, changes, value_of
from validation.schema.inputs import Input
from validation.schema.progress import Asides
from validation.schema.protocol import Request
from validation.schema.results import Observation
from validation.schema.system import Target, applies_to, fleet_of
from validation.schema.usage import SERVICE, State
from validation.suite.rehearsal import services_in
from validation.target.session import HASHING_S, Session, Step
from validation.verifier.releases.release import (
    RecordedRun,
    Release,
    configuration_items,
    is_documentary,
    rules_in,
)
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.targets.spot_check import AS_APPROVED, SpotCheck, comparisons, spot_check
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser

Contents = dict[str, dict[str, str] | None]  # by input, its files' digests; None if it cannot be read
MOST_NAMED = 10


@dataclass(frozen=True)
class CurrentConfiguration:
    target: Target
    inventory: Inventory
    contents: Contents
    modules: dict[str, str]
    reads: dict[str, State]  # and services
    spots: Sequence[SpotCheck]
    failures: Sequence[str]  # what could not be checked


def released(workspace: Workspace, name: str) -> Release:
    records = workspace.records()
    if retirement := records.view.retired(name):
        raise WaitingError(
            f"{name} was retired by {records.view.label(retirement)}. "
            "To use it again, give it a new name in system.yaml."
        )
    if release := Release.of(records, name):
        return release
    raise WaitingError(
        f"{name} has no release to compare with. Qualify it first: `qualify run`, `summarise`, `sign`."
    )


def spot_check_is_off(release: Release) -> bool:
    return not {release.target, fleet_of(release.target)}.isdisjoint(rules_in(release.records).no_spot_check)


def _inputs(release: Release) -> dict[str, Input]:
    return {item.name: item for each in release.tested.values() for item in each.specification.inputs}


def _path(workspace: Workspace, name: str) -> Path:
    return workspace.root / "protocols" / Path(name).expanduser()


def contents_of(workspace: Workspace, release: Release, known: Contents) -> Contents:
    """Of the inputs on this machine. A fleet's nodes share what is `known`."""
    for name, item in _inputs(release).items():
        if not item.on_target and name not in known:
            try:
                known[name] = file_digests(_path(workspace, name), item.samples)
            except OSError:
                known[name] = None
    return known


def session_for(workspace: Workspace, tested: RecordedRun, target: Target) -> Session:
    inputs = tested.specification.inputs
    paths = {item.name: _path(workspace, item.name) for item in inputs if not item.on_target}
    return Session(
        target, inputs, paths, workspace.root / "protocols", progress=Asides(workspace.progress.aside)
    )


def _elsewhere(
    workspace: Workspace, release: Release, target: Target, reads: Sequence[str]
) -> dict[str, Any]:
    modules = [name.removeprefix("module.") for name in release.surroundings if name.startswith("module.")]
    files = sorted(name for name, item in _inputs(release).items() if item.on_target)
    if not (modules or files or reads):
        return {"modules": {}, "files": {}, "reads": {}}
    args = {"modules": modules, "files": files, "reads": reads}
    [seen] = Session(target, folder=workspace.root / "protocols").run(
        [Step(Request(op="usage:look", args=args, timeout_s=HASHING_S))]
    )
    if seen.data is None:
        raise UnreachableError(
            f"The target's own files could not be read. {Pseudonymiser.of(workspace).text(seen.message)}"
        )
    return seen.data


def _identities(workspace: Workspace, release: Release, target: Target) -> Iterator[Observation]:
    for tested in release.tested.values():
        requests = (case.request for case in tested.specification.cases if case.request)
        services = {canonical(own): own for request in requests for own in services_in(request)}.values()
        asked = (
            Request(op="http_client:identity", args={"service": own}, inputs=[*filter(None, [own["ca"]])])
            for own in services
        )
        yield from session_for(workspace, tested, target).run(list(map(Step, asked)))


def observe_configuration(
    workspace: Workspace,
    release: Release,
    target: Target,
    shared: Contents | None = None,
    *,
    thorough: bool = False,
) -> CurrentConfiguration:
    """If `thorough`, a workload whose dependencies cannot be seen answers all its samples."""
    records, pseudonymiser = release.records, Pseudonymiser.of(workspace)
    in_force = [
        known.specification
        if (known := release.tested.get(document.event.id)) and known.run.protocol is document
        else records.specification(document)
        for document in records.view.protocols(release.target)
    ]
    reads = {pseudonymiser.real(fact): fact for fact in release.surroundings if fact.startswith(FAMILIES)}
    due = [] if spot_check_is_off(release) else list(comparisons(release))
    contents, inputs = contents_of(workspace, release, {} if shared is None else shared), _inputs(release)
    # A model that has changed is not run: that it changed is the answer.
    moved = {name for name, own in contents.items() if name in inputs and _digest(own) != inputs[name].sha256}

    def spots() -> list[SpotCheck]:
        return [
            spot_check(
                replace(session_for(workspace, tested, target), checked=True),
                tested,
                case,
                [*reads],
                pseudonymiser,
                thorough,
            )
            for tested, case in due
            if case.request and moved.isdisjoint(case.request.inputs)
        ]

    # A node's job has room for one step at a time.
    with ThreadPoolExecutor(1) as pool:
        alongside = None if fleet_of(release.target) else pool.submit(spots)
        session = Session(target)
        inventory, connection_error = observe_inventory(session, in_force, pseudonymiser, workspace.progress)
        if connection_error:
            raise UnreachableError(connection_error.message)
        seen = _elsewhere(workspace, release, session.target, [*reads])
        services = list(_identities(workspace, release, session.target))
        if due:
            workspace.progress.stage("Running the spot check")
        checked = alongside.result() if alongside else spots()
    # A cache that was deleted is no change once the workload has written the same bytes again.
    if {path_in(fact) for fact in reads.values()} & {name for spot in checked for name in spot.used.written}:
        seen = _elsewhere(workspace, release, session.target, [*reads])
    states = pseudonymiser.reads(seen["reads"]) | {
        k: v for own in services for k, v in (own.data or {}).items()
    }
    failures = [spot.sentence for spot in checked if spot.failure]
    failures = [pseudonymiser.text(own.message) for own in services if own.data is None] or failures
    digests = {name: contents[name] if not i.on_target else seen["files"][name] for name, i in inputs.items()}
    return CurrentConfiguration(target, inventory, digests, seen["modules"], states, checked, failures)


def _digest(files: Mapping[str, str] | None) -> str | None:
    return None if files is None else combined(dict(files))


def _protocols(workspace: Workspace, release: Release) -> dict[str, str | None]:
    """Each one's `source` as the file alone moves it. Requirements and inputs are facts of their own."""
    view = release.records.view
    sources: dict[str, str | None] = dict.fromkeys(
        document.event.id for document in view.protocols(release.target)
    )
    for name, protocol in workspace.protocols.items():
        latest = view.document(name)
        ended = latest and not view.approved(name) and (view.rejected(latest) or view.approval(latest))
        if name in sources or (not ended and applies_to(protocol.targets, release.target)):
            old = release.tested[name].specification if name in release.tested else None
            sources[name] = protocol.source(old.requirements if old else (), old.inputs if old else ())
    return sources


def _reads(release: Release, present: CurrentConfiguration) -> dict[str, State]:
    """What the released tests read, as it is now, and what a workload has begun to read."""
    before = release.surroundings
    watched = [each.usage for each in release.tested.values() if each.usage.watched]
    # A service that is down, or that the release never asked, has not changed for that.
    read_now = {
        fact: str(own.value) for fact, own in before.items() if fact.startswith(SERVICE) and present.failures
    }
    states = read_now | {fact: own for fact, own in present.reads.items() if watched}
    outputs = {name for usage in watched for name in usage.written}
    for spot in present.spots if watched else ():
        other_home = any(name.partition(" ")[0] == "HOME" for name in spot.differing)
        for fact, state in spot.used.own.items():
            new = fact not in before and state != ABSENT and unnamed(path_in(fact)) not in outputs
            if new and not (other_home and _is_a_copy(fact, state, before)):
                states[fact] = state
    return states


def _is_a_copy(fact: str, state: State, before: Facts) -> bool:
    """Another login has its own of what lies in a home folder."""
    family, name = fact.partition(".")[0], fact.rpartition("/")[2]
    return any(
        own.value == state and other.startswith(f"{family}.") and other.endswith(f"/{name}")
        for other, own in before.items()
    )


def _surroundings(workspace: Workspace, release: Release, present: CurrentConfiguration) -> Facts:
    itemised = {name for each in release.tested.values() for name in each.usage.members}
    return configuration_items(
        _protocols(workspace, release),
        {name: _digest(files) for name, files in present.contents.items()},
        {name: files for name, files in present.contents.items() if files and name in itemised},
        present.modules,
        _reads(release, present),
        workspace.requirements,
        present.target.device,
        str(this_tool()),
    )


def differences(workspace: Workspace, release: Release, present: CurrentConfiguration) -> list[Change]:
    """What was recorded as changed, and is back, still counts: nobody has assessed the time between.

    Raises UnreachableError if nothing else differs and a check could not run.
    """
    before = {**release.facts, **release.surroundings}
    now = {**present.inventory.facts, **_surroundings(workspace, release, present)}
    for spot in (spot for spot in present.spots if not spot.failure):
        before[f"outputs.{spot.workload}"] = Fact(value=AS_APPROVED, source="the spot check")
        now[f"outputs.{spot.workload}"] = Fact(value=spot.outcome, source="the spot check")
    detected = changes(before, now)
    if present.failures and all(is_documentary(change.fact) for change in detected):
        raise UnreachableError(" ".join(present.failures))
    named = {change.fact for change in detected}
    back = {
        seen.fact: Change(
            fact=seen.fact, before=seen.after, after=value_of(now, seen.fact), note="rolled back"
        )
        for _, recorded in release.sightings()
        for seen in recorded
        if seen.fact not in named and seen.note != "rolled back" and not is_documentary(seen.fact)
    }
    return sorted([*detected, *back.values()], key=lambda change: change.fact)


def unrecorded_names(
    workspace: Workspace, release: Release, present: CurrentConfiguration, detected: Sequence[Change]
) -> Iterator[str]:
    """For the terminal only: what pseudonyms stand for, and which samples are not the reference's."""
    pseudonymiser, facts = Pseudonymiser.of(workspace), [change.fact for change in detected]
    hidden = [fact for fact in facts if fact.startswith(FAMILIES) and pseudonymiser.real(fact) != fact]
    yield from (f"{path_in(fact)} is {path_in(pseudonymiser.real(fact))}" for fact in hidden[:MOST_NAMED])
    for _, case in comparisons(release):
        files = case.criterion["files"]
        for name in (name for name in files["data"] if f"input.{name}" in facts):
            if "" not in (digests := present.contents[name] or {"": ""}):
                yield from _other_samples(name, digests, _path(workspace, files["reference"]))


def _other_samples(name: str, digests: Mapping[str, str], reference: Path) -> Iterator[str]:
    from validation.agent.models.data import text_digests
    from validation.agent.models.recording import read_recording
    from validation.oq.models.common import listed
    from validation.portable.errors import NotMeasuredError

    with suppress(NotMeasuredError):  # its loss is a change of its own
        known = set(read_recording(reference, str(reference)).samples.tolist())
        now = dict(zip(digests, text_digests(digests.values()).tolist(), strict=True))
        others = listed((file for file, own in now.items() if own not in known), MOST_NAMED)
        yield (
            f"New or changed in {name}: {others or 'none'}. Samples that are gone: "
            f"{len(known - {*now.values()}):,}."
        )
