"""Drafts what an inspector asks about a model: independent test data, subgroups and the replaced process."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from validation.agent.models.confidence import confidences
from validation.regression.data import spelling
from validation.regression.data_sets import SampleFolder, open_samples
from validation.regression.wording import listed
from validation.schema.errors import InputError
from validation.schema.workload import Workload
from validation.workflow.setup.model_questions import ModelQuestions, groups_not_compared, leaks_of
from validation.workflow.setup.reference_run import ReferenceRun

Data = dict[str, Any]
MARGIN, UNDECIDED_SHARE, DECIDED_ERROR_RATE = 0.05, 0.2, 0.1


def check_answerable(recorded: ReferenceRun, questions: ModelQuestions) -> None:
    if (
        questions.undecided_below
        and confidences(recorded.recording, recorded.recording.about["rule"]) is None
    ):
        raise InputError(
            "--undecided-below: the model gives no confidence. Return a score for each class, or "
            "`confidence` between 0 and 1 beside the class."
        )


def leaked_by_class(recorded: ReferenceRun) -> Counter[str]:
    leaks, recording = leaks_of(recorded.workload), recorded.recording
    if leaks is None or recording.labels is None:
        return Counter()
    classes = recording.about["rule"]["classes"]
    return Counter(spelling.key(classes[code]) for code in recording.labels[leaks.leaked] if code >= 0)


def further_limits(questions: ModelQuestions) -> Data:
    """Keys for the drafted `error-rates` test."""
    keys: Data = {"by": list(questions.by)} if questions.by else {}
    if questions.replaces:
        keys["replaced"] = {"column": questions.replaces, "margin": MARGIN}
    if questions.undecided_below:
        limits = {"share": UNDECIDED_SHARE, "error_rate": DECIDED_ERROR_RATE}
        keys["undecided"] = {"below": questions.undecided_below, **limits}
    return keys


def further_tests(name: str, workload: Workload, questions: ModelQuestions) -> Iterator[Data]:
    if workload.training:
        title = "The test data is independent of the training data"
        yield {"type": "independence", "title": title, "workload": name, "limits": {"leaked_share": 0}}
    if isinstance(workload.data, str):
        yield {
            "type": "production",
            "title": "Production stays like the test data",
            "workload": name,
            **({"by": list(questions.by)} if questions.by else {}),
            "limits": {"alarm_beyond": 0.2, "pass_within": 0.5},
        }


def warnings(recorded: ReferenceRun, questions: ModelQuestions, fewest: int) -> Iterator[str]:
    """`fewest` samples can show the drafted error rate."""
    workload = recorded.workload
    if (leaks := leaks_of(workload)) and leaks.leaked:
        ways = [f"{way}: {listed(place.split(', '))}." for way, place in leaks.places.items() if place]
        yield (
            f"{len(leaks.leaked):,} of the {leaks.samples:,} test samples are also in the training data, so "
            f"the test of independence will fail. {' '.join(ways)} "
            + (f"The files: {listed(leaks.files)}. " if leaks.files else "")
            + "Remove them from the test data, and record the outputs again: qualify reference"
        )
    for name in groups_not_compared(workload, questions):
        yield (
            f"Whether test and training data share a {name} is not checked. "
            "For that, both need the column, and the workload must list it under `separate_by`."
        )
    if not recorded.seen.get("classes"):
        if questions.columns or questions.undecided_below:
            yield "--by, --replaces and --undecided-below need labelled classes, so nothing was drafted."
        return
    samples = open_samples(Path(str(workload.data)), workload.sheet) if questions.by else None
    for name in questions.by:
        assert samples is not None and not isinstance(samples, SampleFolder)
        codes, texts = samples.coded(name)
        sizes = Counter(spelling.key(texts[code], versions=True) for code in codes.tolist())
        spelt = {spelling.key(text, versions=True): text.strip() or "(empty)" for text in texts}
        if small := [f"{spelt[key]} has {size:,}" for key, size in sizes.items() if size < fewest]:
            yield f"Each {name} needs {fewest} samples for the drafted limit, and {listed(small, 6)}."
