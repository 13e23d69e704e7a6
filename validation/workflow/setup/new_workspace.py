"""`init`: a new workspace, with requirements and protocols drafted from the target."""

import json
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from validation.iq.drafting import draft_tests
from validation.iq.inventory import loaded_by_stack
from validation.iq.values import show
from validation.judging.planning import default_device
from validation.readers import defaults
from validation.readers.yamlfile import dumped, read_yaml
from validation.schema.encoding import stated
from validation.schema.errors import InputError, UnreachableError
from validation.schema.facts import Facts, value_of
from validation.schema.hostlist import compress
from validation.schema.progress import Progress
from validation.schema.shipped import shipped
from validation.schema.system import Target
from validation.schema.workload import Workload
from validation.storage.git import GitError
from validation.suite.protocol_file import needs_gpu
from validation.target.fleet import Fleet
from validation.target.nodes import on_node
from validation.target.session import Session
from validation.workflow.protocols import editor_schemas
from validation.workflow.setup import operator_tests, reads_list
from validation.workflow.setup import workload_tests as own_tests
from validation.workflow.setup.library_protocols import LibraryProtocol
from validation.workflow.setup.model_questions import NO_QUESTIONS, ModelQuestions, with_subgroups_as_inputs
from validation.workflow.setup.model_tests import check_answerable
from validation.workflow.setup.reference_run import PROCESSES, ReferenceRun, record, relative_to
from validation.workflow.setup.workload_options import name_for, paths_of
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser

Data = dict[str, Any]
TARGET = "main"
_REQUIREMENTS = {  # risk, text and hazard
    "host": (
        "medium",
        "The host has the specified processor, memory and operating system.",
        "Workloads run out of memory or time, or take other code paths than were tested.",
    ),
    "software": (
        "high",
        "Python and the packages that the workloads load have the specified versions.",
        "Untested code computes the results.",
    ),
    "accelerator": (
        "high",
        "The GPUs, their firmware, their driver and their libraries are as specified.",
        "Untested kernels or hardware compute the results.",
    ),
    "intact": (
        "high",
        "The software is installed intact, and any GPU's driver and memory are in working order.",
        "Altered files or faulty memory corrupt results unnoticed.",
    ),
    "arithmetic": (
        "high",
        "Kernels and models give right results, to the declared precision, on each device.",
        "Wrong or coarse numbers lead to wrong decisions.",
    ),
    "performance": (
        "high",
        "Each workload meets its limits of quality, latency and throughput.",
        "Answers are wrong too often, or come too late.",
    ),
    "outputs": own_tests.REQUIREMENT,
}
_OUTLIERS = "outliers: {deviations: 4, share: 0.15}  # a node this far below its peers is not released\n"
_CPU_ONLY = "device: cpu  # the tests and cases that only a GPU can run are left out\n"
_SET_LIMITS = "# Set each limit from what production needs, before signing.\n"
_SYSTEM_NOTE = (
    "# Drafted from the target. The name, description and intended use are printed in every document.\n"
    "# Check the risk and the GAMP category, and say under `environment` where and how it operates.\n"
)
_OWN = ("system.yaml", "requirements.yaml", "change-rules.yaml", "protocols", "records")
_GIT_FILES = {
    ".gitattributes": (
        "# Hashed bytes must reach every checkout unchanged.\n/records/** -text\n/references/** -text\n"
        "/workloads/** -text\n"
    ),
    ".gitignore": "/drafts/\n/.qualify/\n~$*\n.~lock.*\n",
}


@dataclass(frozen=True)
class TargetSurvey:
    """What a draft needs to know about the target."""

    target: Target
    facts: Facts
    loaded: Sequence[str]
    reached: Target  # the target, or one of its nodes
    recorded: ReferenceRun | None = None
    questions: ModelQuestions = NO_QUESTIONS

    def has(self, package: str) -> bool:
        """One that is installed and broken is tested, and fails."""
        return any(value_of(self.facts, name) for name in (f"package.{package}", f"{package}.version"))


def check_free(folder: Path, *also: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a new or empty folder.")
    if taken := [name for name in (*_OWN, *also) if (folder / name).exists()]:
        raise InputError(
            f"{folder} already has {taken[0]}, which would be overwritten. Name a new or empty folder."
        )
    if not shutil.which("git"):
        raise InputError("A workspace is a Git repository, and git is not installed. Install it.")


def privacy(folder: Path, store: Path | None) -> dict[str, Any]:
    """The part of `system.yaml` that keeps sensitive evidence in `store`, with pseudonyms."""
    if store and store.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"--store: {store} lies inside the workspace. Choose a folder outside it.")
    return {"privacy": {"store": str(store.absolute()), "pseudonyms": True}} if store else {}


def survey(target: Target, progress: Progress, *, detect: bool) -> TargetSurvey:
    session = Session(first_node(target) if target.is_fleet else target)
    inventory, connection_error = observe_inventory(session, [], Pseudonymiser(), progress)
    if connection_error:
        raise UnreachableError(f"Nothing can be drafted without the target. {connection_error.message}")
    device = {"device": (default_device(inventory.facts),)} if detect else {}
    named, reached = (each.model_copy(update=device) for each in (target, session.target))
    return TargetSurvey(named, inventory.facts, loaded_by_stack(inventory.facts), reached)


def with_workload(
    surveyed: TargetSurvey,
    workload: Workload,
    folder: Path,
    scratch: Path,
    progress: Progress,
    processes: int = PROCESSES,
    questions: ModelQuestions = NO_QUESTIONS,
) -> TargetSurvey:
    try:
        recorded = record(workload, surveyed.reached, surveyed.facts, folder, scratch, progress, processes)
    except InputError:
        if not (wider := with_subgroups_as_inputs(workload, questions)):
            raise
        progress.warn(
            f"The model cannot run without {', '.join(questions.by)}. It is tried with that as an input."
        )
        recorded = record(wider, surveyed.reached, surveyed.facts, folder, scratch, progress, processes)
    check_answerable(recorded, questions)
    loaded = sorted({*surveyed.loaded, *recorded.seen["packages"]})
    return replace(surveyed, loaded=loaded, recorded=recorded, questions=questions)


def first_node(fleet: Target) -> Target:
    """An idle one, if there is any."""
    states = {host: state for host, state in Fleet(fleet).states().items() if not state.unavailable}
    if not states:
        raise UnreachableError("Nothing can be drafted without a node, and none is up. See `sinfo`.")
    return on_node(fleet, min(states, key=lambda host: states[host].state != "idle"))


def create(
    folder: Path,
    surveyed: TargetSurvey,
    progress: Progress,
    *,
    system: Mapping[str, Any] | None = None,
    oq: str = "oq",
    pq_test: Mapping[str, Any] | None = None,
    also: Sequence[Path] = (),
) -> Workspace:
    progress.stage("Drafting requirements and protocols")
    pins = {group: tests for group, tests in draft_tests(surveyed.facts, surveyed.loaded).items() if tests}
    recorded, torch = surveyed.recorded, surveyed.has("torch")
    tested = {
        "intact": True,
        "arithmetic": torch,
        "performance": torch or recorded or pq_test,
        "outputs": recorded,
    }
    groups = [group for group in _REQUIREMENTS if group in pins or tested.get(group)]
    urs = {group: f"URS-{number:02}" for number, group in enumerate(groups, 1)}
    requirements = [
        {
            "id": urs[g],
            "text": _REQUIREMENTS[g][1],
            "risk": _REQUIREMENTS[g][0],
            "hazard": _REQUIREMENTS[g][2],
        }
        for g in groups
    ]
    pinned = [{"verifies": [urs[group]], **test} for group, tests in pins.items() for test in tests]
    protocols, workloads, kept = {"iq": _iq(surveyed, urs["intact"], pinned)}, {}, list(also)
    if torch:
        protocols["oq"] = _library_oq(surveyed, oq, urs["arithmetic"]).text(
            "OQ-001", _CPU_ONLY if _on_cpu(surveyed) else ""
        )
    if recorded:
        name, privacy = name_for(recorded.workload.model), (system or {}).get("privacy")
        reference = own_tests.save_reference(
            recorded, name, folder.absolute(), privacy and folder.absolute() / privacy["store"]
        )
        kept += [reference] if reference.parent == folder.absolute() / "references" else []
        workloads[name], pq_test = (
            own_tests.named(recorded, reference),
            pq_test or own_tests.pq_test(name, recorded),
        )
        own = own_tests.protocol(
            "OQ-WORKLOAD", name, own_tests.oq_tests(name, recorded, surveyed.questions), [urs["outputs"]]
        )
        protocols["workload"] = _SET_LIMITS + dumped(own)
        if torch and oq == "oq" and (use := operator_tests.intended_use(name, recorded, urs["arithmetic"])):
            protocols["oq"] += _following_use(surveyed, use, urs["arithmetic"])
    if pq_test or torch:
        protocols["pq"] = _pq(surveyed, urs["performance"], pq_test)
    described = _system(folder, surveyed, system or {}, workloads)
    files = {
        "system.yaml": _SYSTEM_NOTE + dumped(described),
        "requirements.yaml": dumped({"requirements": requirements}),
        "change-rules.yaml": (shipped("templates") / "change-rules.yaml").read_text("utf-8"),
    }
    files = editor_schemas.with_schemas(
        files | {f"protocols/{name}.yaml": text for name, text in protocols.items()}
    )
    workspace = Workspace(folder, progress)
    for name in ("protocols", "templates", "records", editor_schemas.FOLDER):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    if recorded:
        kept.append(reads_list.path_of(workspace.root, next(iter(workloads))))
        reads_list.write(
            kept[-1], TARGET, reads_list.watched_in(recorded.passes), Pseudonymiser.of(workspace)
        )
    written = [read_yaml(folder / "protocols" / f"{name}.yaml").data for name in protocols]
    drafted: dict[str, Any] = {data["id"]: defaults.limits_in(data, workloads) for data in written}
    drafted["system"] = {key: described[key] for key in ("name", "intended_use") if key not in (system or {})}
    kept.append(defaults.add(folder / "protocols", drafted))
    for name, text in _GIT_FILES.items():
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(
                ("\n" if file.tell() else "")
                + text
                + (_unconverted(folder, workloads) if name == ".gitattributes" else "")
            )
    try:
        if not workspace.git.exists:
            workspace.git.create()
    except GitError as cause:
        raise InputError(f"Cannot make {folder} a Git repository: {cause}") from cause
    paths = [*(workspace.root / name for name in (*files, *_GIT_FILES)), *(path.absolute() for path in kept)]
    workspace.commit("Draft the requirements and protocols", "qualify", *paths)
    return workspace


def _unconverted(folder: Path, workloads: Mapping[str, Workload]) -> str:
    """Lines for the workloads' own files within the workspace."""
    paths = (relative_to(folder, path) for workload in workloads.values() for path in paths_of(workload))
    within = (
        f"/{path}{'/**' if (folder / path).is_dir() else ''}"
        for path in paths
        if not Path(path).is_absolute()
    )
    return "".join(f"{json.dumps(pattern, ensure_ascii=False)} -text\n" for pattern in within)


def _system(
    folder: Path, surveyed: TargetSurvey, given: Mapping[str, Any], workloads: Mapping[str, Workload]
) -> Data:
    def fact(name: str) -> str:
        return show(surveyed.facts[name]) if value_of(surveyed.facts, name) is not None else "unknown"

    gpus = f" and {fact('gpu.count')} × {fact('gpu.0.name')}" if value_of(surveyed.facts, "gpu.count") else ""
    target = surveyed.target.model_dump(mode="json", exclude_defaults=True)
    for part, key in ((target, "hosts"), (target.get("slurm", {}), "nodes")):
        if key in part:
            part[key] = compress(part[key])
    torch = f" and torch {fact('torch.version')}" if surveyed.has("torch") else ""
    written = {name: own_tests.as_written(workload, folder) for name, workload in workloads.items()}
    return {
        "name": folder.resolve().name or "Compute stack",
        "description": (
            f"Python {fact('python.version')}{torch} on {fact('os.name')}, with {fact('cpu.model')}{gpus}."
        ),
        "intended_use": "Running the workloads that the PQ protocols name.",
        "risk": "high",
        "gamp_category": 5,
        "environment": "",
        **({"encoding": encoding} if (encoding := stated()) else {}),
        "documents": {"set": "combined"},
        **given,
        "targets": {TARGET: target},
        **({"workloads": written} if written else {}),
    }


def _on_cpu(survey: TargetSurvey) -> bool:
    return set(survey.target.device) == {"cpu"}


def _library_oq(survey: TargetSurvey, name: str, requirement: str) -> LibraryProtocol:
    def can_run(test: Data) -> bool:
        return not (_on_cpu(survey) and needs_gpu(test.get("when", {})))

    return LibraryProtocol(name, requirement, can_run)


def _following_use(survey: TargetSurvey, use: Data, requirement: str) -> str:
    """The end of an OQ that follows the intended use."""
    open_faults = _library_oq(survey, "oq-open-faults", requirement).tests_text()
    return (
        "\n  # The workload's calls. A fault above or below blocks only if one of them can meet it.\n"
        + textwrap.indent(yaml.safe_dump([use], sort_keys=False), "  ")
        + "\n  # Open faults of current torch releases. Expect some of these cases to fail.\n"
        + open_faults
    )


def _iq(surveyed: TargetSurvey, intact: str, pinned: Sequence[Mapping[str, Any]]) -> str:
    header = {
        "id": "IQ-001",
        "kind": "iq",
        "title": "Installation of the compute stack",
        "purpose": "Show that hardware and software are the specified ones, and are installed intact.",
        "tests": [{"id": f"IQ-P{number:02}", **test} for number, test in enumerate(pinned, 1)],
    }
    # The library checks every package's files. A workspace holds only those that its workloads load to that.
    unwanted = ["packages.altered", *(f"{name}." for name in ("torch", "numpy") if not surveyed.has(name))]
    if not surveyed.has("numpy"):
        unwanted.append("packages.")
    drivers = {value_of(surveyed.facts, f"{vendor}.status") for vendor in ("nvidia", "amd")}
    if _on_cpu(surveyed) and drivers == {"no driver"}:
        unwanted += ["nvidia.", "amd.", "gpu.", "cuda.", "torch.device."]

    def wanted(test: Data) -> bool:
        return not any(fact.startswith(tuple(unwanted)) for fact in (test["fact"], *test.get("when", ())))

    library = LibraryProtocol("iq", intact, wanted)
    if not surveyed.has("torch"):
        library.without_torch()
    note = "# Drafted from what is installed. Check each value against what should be, before signing.\n"
    return f"{note}{dumped(header)}\n  # What holds on any sound stack.\n{library.tests_text()}"


def _pq(surveyed: TargetSurvey, requirement: str, test: Mapping[str, Any] | None) -> str:
    outliers = _OUTLIERS if surveyed.target.is_fleet else ""
    if test is None:
        return LibraryProtocol("pq", requirement, lambda test: True).text("PQ-001", outliers)
    header = {
        "id": "PQ-001",
        "kind": "pq",
        "title": "Performance of the workload",
        "purpose": "Show that the model is accurate and fast enough on this stack.",
    }
    tests = [{"id": "PQ-01", "verifies": [requirement], **test}]
    return _SET_LIMITS + dumped(header) + outliers + dumped({"tests": tests})
