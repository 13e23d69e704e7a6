"""Proposes a reference for approval: a new one, as after a retraining, or a workspace's first."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from validation.agent.models.comparison import compare
from validation.agent.models.recording import read_recording
from validation.judging.test_types import compares_outputs
from validation.oq.models import outputs
from validation.oq.models.reads import ReadsTest, read_list
from validation.portable.errors import NotMeasuredError
from validation.readers import defaults
from validation.readers.yamlfile import compose, dumped, read_text
from validation.schema.errors import InputError, UnreachableError, suggest
from validation.schema.exhibits import Table
from validation.schema.facts import Change, Facts
from validation.schema.system import Target, applies_to
from validation.schema.workload import Workload
from validation.schema.workload_tests import WorkloadTest
from validation.storage.disk import replace_file
from validation.suite.protocol_file import Protocol
from validation.target.session import Session
from validation.workflow.protocols import editor_schemas
from validation.workflow.setup import operator_tests, reads_list, workload_tests
from validation.workflow.setup.model_questions import NO_QUESTIONS
from validation.workflow.setup.model_tests import further_tests
from validation.workflow.setup.new_workspace import first_node
from validation.workflow.setup.reference_run import ReferenceRun, record, relative_to, watch
from validation.workflow.setup.workload_options import absolute, name_for, paths_of
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.targets.spot_check import SpotCheck
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser

FIRST = "The workspace had no reference, so this one was recorded on the stack as it was then."


@dataclass(frozen=True)
class Proposal:
    workload: str
    path: Path
    said: str
    tables: list[Table]
    found: dict[str, Any] | None  # against the reference that it replaces


def _entry(node: Any, key: str) -> Any:
    return next(((name, value) for name, value in node.value if name.value == key), None)


def _last(node: Any) -> Any:
    """A block's own end lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node


def _write(workspace: Workspace, name: str, workload: Workload) -> None:
    """Rewrites one workload's lines of `system.yaml`, and no others."""
    path = workspace.root / "system.yaml"
    text, written = read_text(path), {name: workload_tests.as_written(workload, workspace.root)}
    root = compose(text)
    known = _entry(root, "workloads")
    if root.flow_style or (known and (known[1].flow_style or not known[1].value)):
        raise InputError(f"{path}: write `workloads` as indented lines, so that a reference can be added.")
    if not known:
        text = text.rstrip("\n") + "\n" + dumped({"workloads": written})
    else:
        own = _entry(known[1], name)
        column, end = known[1].value[0][0].start_mark.column, _last((own or known)[1]).end_mark.index
        end = min(at for at in (text.find("\n", end - 1) + 1, len(text)) if at)
        start = own[0].start_mark.index - column if own else end
        text = text[:start].rstrip("\n") + "\n" + textwrap.indent(dumped(written), " " * column) + text[end:]
    replace_file(path, text.encode())
    vars(workspace).pop("system", None)
    vars(workspace).pop("protocols", None)


def _reached(workspace: Workspace, target: Target) -> tuple[Target, Facts]:
    session = Session(first_node(target) if target.is_fleet else target)
    inventory, connection_error = observe_inventory(
        session, [], Pseudonymiser.of(workspace), workspace.progress
    )
    if connection_error:
        raise UnreachableError(f"No reference can be recorded without the target. {connection_error.message}")
    return session.target, inventory.facts


def _tests(workspace: Workspace) -> Iterator[tuple[Protocol, WorkloadTest]]:
    for protocol in workspace.protocols.values():
        yield from ((protocol, test) for test in protocol.tests if isinstance(test, WorkloadTest))


def _draft_comparison(
    workspace: Workspace, name: str, recorded: ReferenceRun, verifies: list[str], targets: list[str]
) -> None:
    folder, taken = (
        workspace.root / "protocols",
        {*workspace.protocols, *workspace.records().view.state.documents},
    )
    suffix = next(
        own
        for own in ("", *(f"-{number}" for number in range(2, 1000)))
        if f"OQ-WORKLOAD{own}" not in taken and not (folder / f"workload{own}.yaml").exists()
    )
    further = further_tests(name, workspace.system.workloads[name], NO_QUESTIONS)
    tests = [workload_tests.outputs_test(name), reads_list.test_of(name), *further]
    tests += operator_tests.audit(name, recorded)
    data = workload_tests.protocol(f"OQ-WORKLOAD{suffix}", name, tests, verifies)
    data = {**data, "targets": targets, "tests": data.pop("tests")} if targets else data
    file = f"protocols/workload{suffix}.yaml"
    (workspace.root / file).write_text(editor_schemas.with_schemas({file: dumped(data)})[file], "utf-8")
    defaults.add(folder, {data["id"]: defaults.limits_in(data, workspace.system.workloads)})
    vars(workspace).pop("protocols", None)


def _approved_references(workspace: Workspace, workload: Workload) -> list[str]:
    """A proposal that nobody approved is nothing to compare with."""
    records, folder = workspace.records(), workspace.root / "protocols"
    versions = (
        d for own in records.view.of_kind("protocol").values() for d in own if records.view.approval(d)
    )
    cases = (case for d in versions if d.event.family == "oq" for case in records.specification(d).cases)
    known = {absolute(folder / c.criterion["files"]["reference"]) for c in cases if compares_outputs(c)}
    return [path for path in workload.references if path in known]


def _against(recorded: ReferenceRun, path: str) -> dict[str, Any]:
    try:
        old = read_recording(Path(path), path)
    except NotMeasuredError as cause:
        raise InputError(f"{cause} A new reference is compared with it.") from cause
    comparison = compare(recorded.recording, old, **recorded.workload.allowance)
    numbers = recorded.recording.numbers_of_rows
    comparison |= {key: numbers[rows].tolist() for key, rows in comparison.items() if key.endswith("rows")}
    return {
        "recorded": old.about["recorded"],
        "found": comparison | {"largest": min(comparison["largest"], 1e300)},
    }


def _named(workspace: Workspace, name: str | None) -> tuple[str, Workload]:
    """With absolute paths."""
    known = workspace.system.workloads
    if name is None and len(known) == 1:
        [name] = known
    if name is None or name not in known:
        remedy = suggest(name or "", known) or (f"Name one of: {', '.join(known)}." if known else "Add one.")
        raise InputError(
            f"system.yaml has {f'no workload {name}' if name else 'not just one workload'}. {remedy}"
        )
    return name, known[name].moved(lambda path: absolute(workspace.root / Path(path).expanduser()))


def _list_reads(workspace: Workspace, name: str, target_name: str, passes: Sequence[dict[str, Any]]) -> bool:
    """Whether the list is another now."""
    for warning in reads_list.warnings(passes):
        workspace.progress.warn(warning)
    tests = ((protocol, test) for protocol, test in _tests(workspace) if test.workload == name)
    paths = {protocol.path_of(test.approved) for protocol, test in tests if isinstance(test, ReadsTest)}
    watched, pseudonymiser = reads_list.watched_in(passes), Pseudonymiser.of(workspace)
    usual = [reads_list.path_of(workspace.root, name)]
    return any([reads_list.write(path, target_name, watched, pseudonymiser) for path in paths or usual])  # noqa: C419


def propose_reads(
    workspace: Workspace, name: str | None, target_name: str, target: Target
) -> tuple[str, bool]:
    """The workload's name, and whether what it reads differs from the list."""
    name, workload = _named(workspace, name)
    passes = watch(workload, *_reached(workspace, target), workspace.root, workspace.progress)
    if (cached := reads_list.with_caches(workload, passes, workspace.root)).model != workload.model:
        _write(workspace, name, cached)
    return name, _list_reads(workspace, name, target_name, passes)


def revise_reads(
    workspace: Workspace,
    target_name: str,
    target: Target,
    changes: Sequence[Change],
    spots: Sequence[SpotCheck],
) -> list[str]:
    """Drafts anew each list that the changes may have outdated. Returns what was drafted, in words."""
    moved, told = {change.fact for change in changes}, []
    for protocol, test in list(_tests(workspace)):
        if not (isinstance(test, ReadsTest) and applies_to(protocol.targets, target_name)):
            continue
        spot = next((spot for spot in spots if spot.workload == test.workload), None)
        with suppress(ValueError):
            known = read_list(protocol.path_of(test.approved)).targets.values()
            facts = {fact for each in known for fact in each.own} | set(spot.used.own if spot else ())
            if spot and not facts & moved and {*spot.used.unseen} <= {w for e in known for w in e.unseen}:
                continue
        try:
            if propose_reads(workspace, test.workload, target_name, target)[1]:
                told.append(f"{Path(test.approved).name}: what {test.workload} reads now")
        except InputError as cause:
            workspace.progress.warn(f"What {test.workload} reads could not be listed anew. {cause}")
    return told


def propose(
    workspace: Workspace, name: str | None, target_name: str, target: Target, reason: str
) -> Proposal:
    name, workload = _named(workspace, name)
    approved = _approved_references(workspace, workload)
    if approved and not reason:
        raise InputError("QA must know why the outputs may change. Say so with --reason.")
    own = [test for _, test in _tests(workspace) if test.workload == name]
    with TemporaryDirectory() as scratch:
        recorded = record(
            workload, *_reached(workspace, target), workspace.root, Path(scratch), workspace.progress
        )
        replaced = _against(recorded, approved[-1]) if approved else None
        recorded.recording.about |= {"reason": reason, "replaces": replaced}
        path = workload_tests.save_reference(recorded, name, workspace.root, workspace.store)
    proposed = workload_tests.named(recorded, path)
    _write(workspace, name, proposed.model_copy(update={"references": (*approved, str(path))}))
    _list_reads(workspace, name, target_name, recorded.passes)
    if not any(isinstance(test, outputs.OutputsTest) for test in own):
        verifies = [each for test in own for each in test.verifies][:1] or [workspace.requirements[-1].id]
        _draft_comparison(workspace, name, recorded, verifies, [])
    if recorded.tolerance != proposed.tolerance:
        workspace.progress.warn(
            f"The tolerance stays {proposed.tolerance:g}. "
            f"This precision and noise would give {recorded.tolerance:g}."
        )
    said = (
        f"Recorded {relative_to(workspace.root, str(path))}: {len(recorded.recording):,} outputs of {name}."
    )
    if not replaced:
        return Proposal(name, path, said, [], None)
    comparison = replaced["found"]
    said += f" Against the approved reference: {outputs.sentence(comparison, proposed.tolerance)}."
    tables = list(outputs.tables(comparison, recorded.seen["unit"], "the approved reference"))
    return Proposal(name, path, said, tables, comparison)


def _uncompared(workspace: Workspace, target_name: str) -> Iterator[tuple[Workload, Protocol, WorkloadTest]]:
    """What tests spell out and no workload names, each once. Its paths are absolute."""

    def identity(workload: Workload) -> list[object]:
        others = (*workload.model.uses, *workload.references, workload.training)
        return [workload.model.words, *sorted(path for path in paths_of(workload) if path not in others)]

    def at(folder: Path, workload: Workload) -> Workload:
        return workload.moved(lambda path: absolute(folder / Path(path).expanduser()))

    known = [identity(at(workspace.root, workload)) for workload in workspace.system.workloads.values()]
    for protocol, test in _tests(workspace):
        if test.workload or protocol.across_nodes or not applies_to(protocol.targets, target_name):
            continue
        try:
            workload = at(protocol.path.parent, test.subject)
        except ValueError:
            continue  # it imports its predictions, or has prompts with reference answers of their own
        if not workload.model.builtin and identity(workload) not in known:
            known.append(identity(workload))
            yield workload, protocol, test


def draft_missing(workspace: Workspace, target_name: str, target: Target) -> list[str]:
    """A comparison for each workload that has none, for approval. Returns what was drafted, in words."""
    if not (missing := list(_uncompared(workspace, target_name))):
        return []
    told, reached = [], _reached(workspace, target)
    for workload, protocol, test in missing:
        stem, taken = name_for(workload.model), workspace.system.workloads
        name = next(
            own for own in (stem, *(f"{stem}-{at}" for at in range(2, len(taken) + 3))) if own not in taken
        )
        with TemporaryDirectory() as scratch:
            try:
                recorded = record(workload, *reached, workspace.root, Path(scratch), workspace.progress)
            except InputError as cause:
                workspace.progress.warn(f"The outputs of {test.id} are not compared. {cause}")
                continue
            recorded.recording.about["reason"] = FIRST
            path = workload_tests.save_reference(recorded, name, workspace.root, workspace.store)
        _write(workspace, name, workload_tests.named(recorded, path))
        _list_reads(workspace, name, target_name, recorded.passes)
        _draft_comparison(workspace, name, recorded, [*test.verifies], [*protocol.targets])
        told.append(
            f"system.yaml and protocols/: a comparison of every output of {name}. Its reference was recorded "
            "now, so it guards against later changes, and cannot show whether this one moved any output"
        )
    return told
