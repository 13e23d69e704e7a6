"""What `init` is asked about a model, and what that means for the columns of its data."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validation.portable.cells import name_key
from validation.regression.data_sets import SampleFolder, input_names, open_samples, require_columns
from validation.regression.leaks.search import Leaks, find_leaks
from validation.schema.errors import InputError
from validation.schema.workload import Workload

Data = dict[str, Any]
MAX_SUBGROUPS = 1000
# Columns whose samples belong together, so that none of their values may be in both data sets.
_GROUPS = re.compile(r"(patient|participant|donor|batch|lot|subject(?=_?id))(_?(id|no|nr|number))?")


@dataclass(frozen=True)
class ModelQuestions:
    """What `init` was asked to draft, beyond the workload itself."""

    by: tuple[str, ...] = ()
    replaces: str | None = None
    undecided_below: float | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.by, *filter(None, [self.replaces]))


NO_QUESTIONS = ModelQuestions()


def leaks_of(workload: Workload) -> Leaks | None:
    if workload.training is None:
        return None
    return find_leaks(
        Path(str(workload.data)), Path(workload.training), workload.layout, workload.separate_by
    )


def with_questions(workload: Workload, questions: ModelQuestions) -> Workload:
    """With the columns that are no inputs, and those that name patients or batches. Raises InputError."""
    if questions.undecided_below is not None and not 0 < questions.undecided_below < 1:
        raise InputError("--undecided-below takes a confidence between 0 and 1, such as 0.8.")
    if not (questions.columns or workload.training):
        return workload
    samples = open_samples(Path(str(workload.data)), workload.sheet)
    if isinstance(samples, SampleFolder):
        if questions.columns:
            raise InputError(
                f"{samples.path} is a folder, and has no column '{questions.columns[0]}'. "
                "Name a table that lists the files, with that column."
            )
    else:
        require_columns(samples, questions.columns, "Name one of those.")
        if unfit := {"id", "label", name_key(workload.labels or "")} & set(map(name_key, questions.columns)):
            raise InputError(f"'{min(unfit)}' holds the IDs or the labels. Name another column.")
        for name in (name for name in questions.by if len(samples.coded(name)[1]) > MAX_SUBGROUPS):
            raise InputError(
                f"--by: '{name}' has over {MAX_SUBGROUPS:,} values. Name a column of sites or lines."
            )
        stated = set(map(name_key, workload.inputs))
        attributes = (
            *workload.attributes,
            *(name for name in questions.columns if name_key(name) not in stated),
        )
        update: Data = {"attributes": tuple(dict.fromkeys(attributes))}
        if workload.training and "separate_by" not in workload.model_fields_set:
            groups = (name for name in samples.names if _GROUPS.fullmatch(name_key(name)))
            update["separate_by"] = _in_training(workload.training, [*groups], questions)
        workload = workload.model_copy(update=update)
    return workload


def _in_training(training: str, groups: list[str], questions: ModelQuestions) -> tuple[str, ...]:
    groups = [name for name in groups if name_key(name) not in map(name_key, questions.by)]
    samples = open_samples(Path(training)) if groups else None
    if samples is None or isinstance(samples, SampleFolder):
        return ()
    return tuple(name for name in groups if name in samples)


def groups_not_compared(workload: Workload, questions: ModelQuestions) -> list[str]:
    """The test data's patients or batches that the search for leaks leaves out."""
    samples = open_samples(Path(str(workload.data)), workload.sheet) if workload.training else None
    if samples is None or isinstance(samples, SampleFolder):
        return []
    settled = set(map(name_key, (*workload.separate_by, *questions.by)))
    return [name for name in samples.names if _GROUPS.fullmatch(key := name_key(name)) and key not in settled]


def with_subgroups_as_inputs(workload: Workload, questions: ModelQuestions) -> Workload | None:
    """For a model that cannot run without them. None if that is no other workload."""
    attributes = tuple(name for name in workload.attributes if name not in questions.by)
    if attributes == workload.attributes or workload.inputs:
        return None
    workload, samples = (
        workload.model_copy(update={"attributes": attributes}),
        open_samples(Path(str(workload.data)), workload.sheet),
    )
    assert not isinstance(samples, SampleFolder)
    return workload.model_copy(update={"inputs": tuple(input_names(samples, workload.layout))})
