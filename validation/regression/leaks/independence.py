"""The `independence` type of test: the test data against the training data."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from validation.regression import wording
from validation.regression.wording import PERCENT, counted
from validation.schema.base import Model
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.inputs import DataSet, Freeze, is_table
from validation.schema.protocol import CaseDraft, Request, TestType
from validation.schema.results import Judgement, Reason, decided, inconclusive
from validation.schema.workload import SampleLayout, Workload
from validation.schema.workload_tests import WorkloadTest

Data = dict[str, Any]
NAME = "independence"


class IndependenceLimits(Model):
    leaked_share: Annotated[float, Field(ge=0, lt=1)] = 0


def leaked_rows(workload: Workload, path_of: Callable[[str], Path]) -> list[int]:
    """The samples that count for nothing. Raises InputError."""
    if workload.training is None:
        return []
    from validation.regression.leaks.search import find_leaks  # few commands need NumPy

    paths = path_of(str(workload.data)), path_of(workload.training)
    return find_leaks(*paths, workload.layout, workload.separate_by).leaked


class IndependenceTest(WorkloadTest):
    limits: IndependenceLimits = Field(default_factory=IndependenceLimits)

    def with_files(self, path_of: Callable[[str], Path]) -> "IndependenceTest":
        # Now, and not first in a run: an error may quote a sample, and a run would record it.
        leaked_rows(self.subject, path_of)
        return self

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        subject, share = self.subject, self.limits.leaked_share
        if subject.training is None:
            raise ValueError(f"the workload {self.workload} has no training data. Name it in `training`.")
        [data] = subject.frozen_data(freeze)[1]
        # A table of training data is never sent to the target, and so need not be prepared for it.
        whole = subject.training if is_table(subject.training) else DataSet(subject.training)
        training = data if subject.training == data else freeze(whole)
        args: Data = {"data": data, "training": training, "separate_by": list(subject.separate_by)}
        args["layout"] = subject.layout.model_dump(mode="json")
        request = Request(op=NAME, args=args, inputs=(data, training), local=True, per_device=False)
        expected = (
            f"At most {wording.limit(share)} of the test samples are" if share else "No test sample is"
        ) + " also in the training data, as an exact or a near copy"
        expected += "".join(f", or by its {name}" for name in subject.separate_by)
        yield CaseDraft({"leaked_share": share}, expected, request)


def read(args: Data, locate: Callable[[str], Path]) -> Data:
    from validation.regression.leaks.search import find_leaks

    paths = locate(args["data"]), locate(args["training"])
    leaks = find_leaks(*paths, SampleLayout(**args["layout"]), tuple(args["separate_by"]))
    ways = [{"way": way, "leaked": len(rows), "place": leaks.places[way]} for way, rows in leaks.rows.items()]
    return {
        "samples": leaks.samples,
        "training_samples": leaks.training_samples,
        "ways": ways,
        "unnamed": leaks.unnamed,
    }


def _first_places(way: Data, most: int) -> str:
    places, leaked = str(way["place"]).split(", ")[:most], int(way["leaked"])
    return ", ".join(places) + (f" and {leaked - len(places):,} more" if leaked > len(places) else "")


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    leaked, limit = sum(way["leaked"] for way in data["ways"]), criterion["leaked_share"]
    share, among = (
        leaked / data["samples"],
        f"among the {counted(data['training_samples'], 'training sample')}",
    )
    actual = f"None of the {data['samples']:,} test samples is {among}"
    if leaked:
        actual = (
            f"{leaked:,} of the {data['samples']:,} test samples ({wording.number(share, PERCENT, limit)}%) "
            f"leaked: they are {among}, and count in no error rate"
        )
    if share <= limit and data["unnamed"]:
        gaps = [f"'{name}' is empty in {counted(count, 'row')}" for name, count in data["unnamed"].items()]
        detail = f"{'; '.join(gaps)} of the test and training data, so those may be shared. Fill them in."
        return inconclusive(Reason.NOT_MEASURED, actual, detail)
    where = [f"{way['way']}: {_first_places(way, 10)}." for way in data["ways"] if way["leaked"]]
    return decided(share <= limit, actual, " ".join([*where, "Remove them from the test data."]))


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    rows = [(way["way"], f"{way['leaked']:,}", _first_places(way, 100)) for way in data["ways"]]
    yield Table(
        "Test samples that are also in the training data",
        ("Searched for", "Samples", "Where in the test data"),
        rows,
        "Nothing else was searched for: a reworded text, or a cropped or mirrored image, is not found. "
        "That this is all that the model was trained and tuned on is the site's statement.",
    )


TEST_TYPE = TestType(
    name=NAME,
    schema=IndependenceTest,
    judge=judge,
    method=(
        "Every test sample's inputs are looked for in the training data, whatever its ID and label: exactly, "
        "as text without case and spacing, and as an image. Perceptual hashes nominate images, and their "
        "thumbnails decide. A sample also leaks if a patient or batch that the protocol names is in both. "
        "All samples are searched, so the share has no interval."
    ),
    depends_on=(),
    read=read,
    exhibits=exhibits,
)
