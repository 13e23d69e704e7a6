"""Drafts a workload's tests from its reference run, and says at once what they will not show."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from validation.portable.fact_names import READ, path_in
from validation.pq.metrics import FULL_WINDOW_S
from validation.regression.data import spelling
from validation.regression.wording import listed
from validation.schema.errors import InputError
from validation.schema.workload import Workload
from validation.stats.claims import smallest
from validation.stats.intervals import agresti_coull
from validation.workflow.setup import model_tests, operator_tests, reads_list
from validation.workflow.setup.model_questions import NO_QUESTIONS, ModelQuestions
from validation.workflow.setup.reference_run import ReferenceRun, relative_to, rounded_up
from validation.workflow.workspace import Workspace

Data = dict[str, Any]
ACCURACY, CLASS_ERROR_RATE = 0.9, 0.2
HEADROOM = 4  # between a drafted limit of speed and what was seen
MAX_IN_GIT = 20 << 20  # bytes of numbers
FEW_NUMBERS = 16  # a sample; more may be an embedding, from which its input can be told
LOCAL = "references/local"  # which Git ignores
REQUIREMENT = (
    "high",
    "The workload gives the outputs that it was qualified on, and is right often enough in each class.",
    "An update changes its answers unnoticed, or it misses a rare class.",
)


def _needed(error_rate: float) -> int:
    """The fewest samples that could show it."""
    return smallest(lambda count: agresti_coull(0, count).high <= error_rate) or 0


def save_reference(recorded: ReferenceRun, name: str, root: Path, store: Path | None) -> Path:
    """Beside the protocols and in Git, unless it is large or could tell what the samples are."""
    recording = recorded.recording
    numbers = int(recording.starts[-1])
    telling = (
        numbers > FEW_NUMBERS * len(recording)
        and "classes" not in recorded.seen
        and not recorded.seen["named"]
    )
    local = telling or numbers * (4 if recorded.seen["narrow"] else 8) > MAX_IN_GIT
    folder = store / "references" if store else root / (LOCAL if local else "references")
    taken = [
        path.name for place in (folder, root / "references", root / LOCAL) for path in place.glob("*.npz")
    ]
    path = folder / next(file for at in range(1, len(taken) + 2) if (file := f"{name}-{at}.npz") not in taken)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if folder == root / LOCAL:
            (folder / ".gitignore").write_text("*\n", "utf-8")
        with path.open("xb") as stream:
            recording.save(stream, recorded.seen["narrow"])
    except OSError as cause:
        raise InputError(f"Cannot write {path}: {cause.strerror}. Check the folder.") from cause
    return path


def as_written(workload: Workload, root: Path) -> Data:
    """For `system.yaml`."""
    workload = workload.moved(lambda path: relative_to(root, path))
    written: Data = workload.model_dump(mode="json", exclude_defaults=True) | {
        "batch_size": workload.batch_size
    }
    if workload.model.command:
        written["model"]["command"] = workload.model.command_line
    return {key: written[key] for key in Workload.model_fields if key in written}


def named(recorded: ReferenceRun, reference: Path) -> Workload:
    """A tolerance that the user stated stays."""
    drafted = {"tolerance": recorded.tolerance, "rounding": recorded.seen["rounding"]}
    if recorded.recording.stated.any() and recorded.recording.decisions is None:  # it answers in free text
        drafted["generative"] = True
    stated = recorded.workload.model_fields_set
    return recorded.workload.model_copy(
        update={key: value for key, value in drafted.items() if key not in stated}
        | {"references": (str(reference),)}
    )


def outputs_test(name: str) -> Data:
    return {"type": "outputs", "title": "Every output is as in the reference", "workload": name}


def _error_rates_test(name: str, recorded: ReferenceRun, questions: ModelQuestions) -> Data:
    classes, leaked = recorded.seen["classes"], model_tests.leaked_by_class(recorded)
    fewest = min(count - leaked[spelling.key(label)] for label, count, _ in classes)
    limits = {"error_rate": {"at_most": CLASS_ERROR_RATE}}
    if questions.by:
        limits["subgroup_error_rate"] = {"at_most": CLASS_ERROR_RATE}
    if recorded.workload.training:  # here, and not in the timed test, leaked samples count for nothing
        limits["overall_error_rate"] = {"at_most": round(1 - ACCURACY, 6)}
    return {
        "type": "error-rates",
        "title": "Errors in each class",
        "workload": name,
        "classes": [label for label, _, _ in classes],
        "samples_per_class": max(_needed(CLASS_ERROR_RATE), fewest),
        "limits": limits,
        **model_tests.further_limits(questions),
    }


def oq_tests(name: str, recorded: ReferenceRun, questions: ModelQuestions = NO_QUESTIONS) -> list[Data]:
    tests, workload = [outputs_test(name)], recorded.workload
    if recorded.seen.get("classes"):
        tests.append(_error_rates_test(name, recorded, questions))
    # Each sample alone costs a command a start, and a service gets them one by one anyway.
    size = min(workload.batch_size, len(recorded.recording), 32 if workload.model.in_process else 4)
    if size > 1 and not workload.model.endpoint:
        samples = min(len(recorded.recording), 2 * size if workload.model.in_process else size)
        own = {"workload": name, "batch_sizes": [size], "samples": samples}
        tests.append({"type": "batch-invariance", "title": "A sample's neighbours do not matter", **own})
    tests += [reads_list.test_of(name), *model_tests.further_tests(name, workload, questions)]
    return [*tests, *operator_tests.audit(name, recorded)]


def protocol(identifier: str, name: str, tests: Sequence[Data], verifies: Sequence[str]) -> Data:
    statistical = any(test["type"] == "error-rates" for test in tests)
    prefix = identifier.replace("OQ-WORKLOAD", "WL")
    return {
        "id": identifier,
        "kind": "oq",
        "title": f"Outputs of {name}",
        "purpose": f"Show that {name} gives the answers that it was qualified on"
        + (", and that they are right often enough in each class." if statistical else "."),
        **({"reviewer": "Quality Assurance"} if statistical else {}),
        "tests": [
            {"id": f"{prefix}-{at:02}", "verifies": [*verifies], **test} for at, test in enumerate(tests, 1)
        ],
    }


def pq_test(name: str, recorded: ReferenceRun) -> Data:
    """The usual limits of speed, or looser ones for a workload that is slow by nature."""
    seen, model, size = recorded.seen, recorded.workload.model, recorded.workload.batch_size
    test: Data = {"type": "endpoint"} if model.endpoint else {}
    test |= {"title": "The production model", "workload": name}
    by_labels = seen.get("classes") and not recorded.workload.training
    limits: Data = {"accuracy": {"at_least": ACCURACY}} if by_labels else {"agreement": {"at_least": 1}}
    per_sample = seen["seconds"] / len(recorded.recording)
    if model.command:  # whose start would be all that a latency measures
        test |= {"scenario": "offline", "batch_size": min(size, 1000)}
        per_sample = max(per_sample, seen["single_s"] / test["batch_size"])
    else:
        usual = max(100, round(rounded_up(HEADROOM * 1000 * seen["single_s"])))
        # A bound on p99 takes 299 answers.
        limits["latency_ms"] = {
            "p50": {"at_most": usual},
            "p99" if usual <= 500 else "p90": {"at_most": 5 * usual},
        }
    limits["throughput_per_s"] = {
        "at_least": 10 if HEADROOM * per_sample <= 0.1 else 1 / rounded_up(HEADROOM * per_sample)
    }
    return test | {"warmup_s": 5, "window_s": FULL_WINDOW_S, "repeats": 3, "limits": limits}


def _about_limits(classes: Sequence[Sequence[Any]], file_of_accuracy: str) -> Iterator[str]:
    needed, total, errors = _needed(CLASS_ERROR_RATE), sum(c[1] for c in classes), sum(c[2] for c in classes)
    if small := [f"{label} has {count:,}" for label, count, _ in classes if count < needed]:
        yield (
            "The data is too small for the drafted limit by class. "
            f"An error rate of at most {CLASS_ERROR_RATE:.0%} "
            f"needs {needed} distinct samples of a class, and {listed(small, 6)}. Add samples, "
            "or change the limit "
            "and `samples_per_class` in protocols/workload.yaml; `qualify plan` helps."
        )
    unshown = [c for c in classes if c[2] and agresti_coull(c[2], c[1]).high > CLASS_ERROR_RATE]
    if unshown:
        wrong = listed((f"{label} {own:,} of {count:,}" for label, count, own in unshown), 6)
        yield (
            f"As it is, the model will not pass an error rate of at most {CLASS_ERROR_RATE:.0%} in each "
            f"class. Wrong: {wrong}."
        )
    if total < (fewest := _needed(1 - ACCURACY)):
        yield (
            f"The data is too small for the drafted accuracy of {ACCURACY:g}, which needs {fewest} distinct "
            f"samples and has {total}. Add samples, or change the limit in protocols/{file_of_accuracy}."
        )
    elif agresti_coull(total - errors, total).low < ACCURACY:
        yield (
            f"As it is, the model will not pass an accuracy of at least {ACCURACY:g} with 95% confidence: "
            f"{total - errors:,} of {total:,} samples are right."
        )


def warnings(recorded: ReferenceRun, questions: ModelQuestions = NO_QUESTIONS) -> Iterator[str]:
    seen, recording = recorded.seen, recorded.recording
    if (distinct := len(set(recording.samples.tolist()))) < len(recording):
        yield f"The {len(recording):,} samples hold only {distinct:,} distinct ones. Repeats count once."
    if classes := seen.get("classes"):
        yield from _about_limits(classes, "workload.yaml" if recorded.workload.training else "pq.yaml")
    elif seen["labelled"]:
        yield (
            "The labels and the outputs are not both classes, so no limit on errors was drafted. "
            "For quantities, "
            "add an `error-rates` test with a `tolerance`."
        )
    if float(seen.get("alone", 0)) > recorded.tolerance:
        yield (
            "A sample's output depends on its neighbours in the batch, so batch invariance will fail. "
            "If production sends one at a time, use `batch_size: 1`."
        )
    if skipped := [f"{count:,} × {suffix}" for suffix, count in seen["skipped"].items()]:
        yield f"Files that are unlike the rest are no samples: {listed(skipped, 6)}."
    for file in seen["foreign"]:
        yield f"The command loads {file}, which is not the target's. Name its interpreter with --python."
    yield from model_tests.warnings(recorded, questions, _needed(CLASS_ERROR_RATE))
    yield from reads_list.warnings(recorded.passes)
    yield from operator_tests.warnings(recorded)
    yield from (f"The workload raised {text}" for text in seen["warnings"])


def described(workspace: Workspace, recorded: ReferenceRun) -> str:
    [(name, workload)] = workspace.system.workloads.items()
    seen, about = recorded.seen, recorded.recording.about
    said = f"Recorded the outputs of {name} on {about['samples']:,} samples"
    said += f" in {len(seen['classes']):,} classes" if seen.get("classes") else ""
    said += f" (inputs: {listed(seen['inputs'], 8)})" if seen["unit"] != "file" else ""
    noise = f"differ by at most {about['noise']:.2g}" if about["noise"] else "agree to the last bit"
    said += (
        f". {about['processes']} fresh processes {noise}; "
        f"for {about['precision']} the tolerance is {workload.tolerance:g}."
    )
    if read := [
        path_in(fact) for fact in reads_list.watched_in(recorded.passes).own if fact.startswith(READ)
    ]:
        said += f" It also reads {listed(read, 5)}, which approval will freeze."
    if Path(workload.references[0]).parent != Path("references"):
        said += f" The reference is kept out of Git, in {workload.references[0]}: back it up with the data."
    return said + (
        f" Its outputs are taken to stand for {listed(seen.get('assumed') or (), 8)}, in that order."
        if seen.get("assumed")
        else ""
    )
