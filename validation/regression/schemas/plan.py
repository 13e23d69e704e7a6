"""What every regression test fixes beforehand: its samples, its statistics and its predictions' source."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr

from validation.regression import wording
from validation.regression.data import spelling
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.factors import covered
from validation.regression.leaks.independence import leaked_rows
from validation.regression.schemas.configurations import Count, Names, RunConfiguration, RunSource
from validation.regression.schemas.limits import Data
from validation.schema.base import Model, Text
from validation.schema.inputs import DataSet, Freeze
from validation.schema.protocol import CaseDraft, Request
from validation.schema.workload import Positive, Workload
from validation.schema.workload_tests import WorkloadTest

Method = Literal["agresti-coull", "wilson", "clopper-pearson"]
MAX_RUNS = 200


def _ranges(names: Any) -> Any:
    """`0..9` stands for ten classes."""
    classes: list[Any] = []
    for name in names if isinstance(names, list | tuple) else [names]:
        if span := re.fullmatch(r"(\d{1,5})\.\.(\d{1,5})", str(name)):
            classes += map(str, range(int(span[1]), int(span[2]) + 1))
        else:
            classes.append(name)
    return classes


class ColumnNames(Model):
    """What a table calls its columns, or an .npz file its arrays."""

    id: Names = ()
    label: Text | None = None
    prediction: Text = "prediction"


class RegressionTest(WorkloadTest, RunConfiguration):
    """The keys of a configuration, given here, hold for every configuration of the test."""

    SPELT_OUT = ("model", "data", "inputs", "predictions", "prompts", "sheet")

    classes: Annotated[tuple[Text, ...], BeforeValidator(_ranges)] = ()
    samples_per_class: Count
    cluster: Text | None = None
    clusters_per_class: Annotated[int, Field(ge=2)] | None = None
    confidence: Annotated[float, Field(ge=0.8, le=0.9999)] = 0.95
    interval: Method = "agresti-coull"
    joint: bool = False
    max_missing: Annotated[int, Field(ge=0)] = 0
    tolerance: Positive | None = None
    threshold: float | None = None
    columns: ColumnNames = Field(default_factory=ColumnNames)
    exact_labels: bool = False
    sheet: Text | None = None
    inputs: Names = ()
    max_new_tokens: Count = 64
    chat: bool = False
    timeout_s: Positive = 3600
    ignore: Names = ()  # facts that may differ between runs, or go unrecorded
    _leaked: list[int] = PrivateAttr(default_factory=list)

    def method_details(self) -> list[str]:
        return ["Clustered samples count as fewer, by their design effect."] if self.cluster else []

    def with_files(self, path_of: Callable[[str], Path]) -> Self:
        test = self.model_copy()
        test._leaked = leaked_rows(self.subject, path_of) if self.workload else []
        return test

    def with_workloads(self, named: Callable[[str], Workload]) -> Self:
        test = super().with_workloads(named)
        if self.workload is None:
            return test
        subject = test.subject
        if subject.data is None:
            raise ValueError(f"the workload {self.workload} has requests, and no labels. Give it `data`.")
        columns = self.columns.model_copy(update={"label": self.columns.label or subject.labels})
        stated = {key: getattr(subject, key) for key in ("model", "data", "inputs", "sheet")}
        return test.model_copy(
            update=stated | {"columns": columns, "batch_size": self.batch_size or subject.batch_size}
        )

    def spelt_out(self) -> Workload:
        if not (self.model and self.data):
            return super().spelt_out()
        return Workload(model=self.model, data=self.data, inputs=self.inputs, labels=self.columns.label)

    def known_classes(self) -> tuple[str, ...]:
        return self.classes

    def reading(self, **own: Any) -> PredictionColumns:
        labelled = bool(self.classes) or self.tolerance is not None
        shared = self.model_dump(include={"cluster", "tolerance", "exact_labels", "sheet"})
        label = (self.columns.label or "label") if labelled else None
        named = {"label": label, "prediction": self.columns.prediction, "id": self.columns.id or ("id",)}
        return PredictionColumns(**shared, **named, formal=True, traced=True, **own)

    def need_labels(self) -> None:
        if not self.classes and self.tolerance is None:
            raise ValueError(
                "a class that has no samples could go unnoticed. List the `classes` or, for numeric outputs, "
                "give a `tolerance`."
            )

    def rules(
        self, runs: Sequence[RunSource], reading: PredictionColumns, shape: Data, /, **own: Any
    ) -> Data:
        """The criterion: all that a judge needs, beside the observation."""
        keys = Counter(spelling.key(name, self.exact_labels) for name in self.known_classes())
        if twice := [key for key, count in keys.items() if count > 1]:
            raise ValueError(f"class '{twice[0]}' is listed twice. Remove one, or set `exact_labels`.")
        if self.classes and self.tolerance is not None:
            raise ValueError("numeric outputs have no classes. Remove `classes` or `tolerance`.")
        if (self.cluster is None) != (self.clusters_per_class is None):
            raise ValueError("`cluster` and `clusters_per_class` go together. Give both or neither.")
        if len(runs) > MAX_RUNS:
            raise ValueError(f"that makes {len(runs):,} runs; {MAX_RUNS} is the most. Split the test.")
        own = {"limits": {}} | own
        bounds = own["limits"] | {"margin": own.get("margin")} | own.get("drift", {})
        for name, bound in bounds.items():
            if isinstance(bound, dict):
                self._check_bound(name, bound, keys)
        fixed = {
            "classes",
            "samples_per_class",
            "clusters_per_class",
            "confidence",
            "interval",
            "joint",
            "max_missing",
        }
        shape = shape | {"names": [run.name for run in runs]}
        stated = self.model_dump(mode="json", include=fixed)
        return stated | {"case": "", "reading": reading.model_dump(mode="json"), "shape": shape} | own

    def _check_bound(self, name: str, bound: Data, keys: Iterable[str]) -> None:
        if bound["limit"] is None and not bound["for"]:
            raise ValueError(f"{name} has no limit. Give one.")
        if unknown := [label for label in bound["for"] if spelling.key(label, self.exact_labels) not in keys]:
            raise ValueError(f"{name} is set for '{unknown[0]}', which is not in `classes`. Correct it.")

    def request(self, runs: Sequence[RunSource], rules: Data, freeze: Freeze) -> Request:
        """It holds no limit, so that a revised limit keeps its baselines."""
        for run in runs:
            if bool(run.files) == bool(run.configuration.model):
                raise ValueError(
                    f"{run.name} needs either `predictions`, or a `model` and its samples. Give one."
                )
        if all(run.files for run in runs):
            return self._imported(runs, rules, freeze)
        if any(run.files for run in runs):
            raise ValueError(
                "imported and measured runs do not mix. Write files of all with `qualify predict`."
            )
        if len({bool(run.configuration.prompts) for run in runs}) > 1:
            raise ValueError("`prompts` and `data` do not mix. Use one of them.")
        each, inputs = zip(*(self._measured(run.configuration, freeze) for run in runs), strict=True)
        if runs[0].configuration.prompts:
            op, plan = "predictions.generate:measure", self.model_dump(include={"max_new_tokens", "chat"})
        else:
            op, plan = "predictions.predict:measure", self._arrays(rules)
        return Request(
            op=op,
            args={"plan": plan},
            inputs=tuple(dict.fromkeys(name for of_run in inputs for name in of_run)),
            timeout_s=self.timeout_s,
            per_device=all(run.configuration.model and run.configuration.model.in_process for run in runs),
            each=each,
        )

    def _imported(self, runs: Sequence[RunSource], rules: Data, freeze: Freeze) -> Request:
        files = Counter(name for run in runs for name in run.files)
        if twice := [name for name, count in files.items() if count > 1]:
            raise ValueError(
                f"{twice[0]} is named twice, and would be compared with itself. Name each run's own."
            )
        for run in runs:
            if unused := sorted(run.configuration.given().keys() - {"predictions", "frozen"}):
                raise ValueError(f"`{unused[0]}` has no effect on imported predictions. Remove it.")
        frozen = tuple(freeze(name) for run in runs if run.configuration.frozen for name in run.files)
        args = {
            "files": [list(run.files) for run in runs],
            "reading": rules["reading"],
            "shape": rules["shape"],
        }
        return Request(op=str(self.type), args=args, inputs=frozen, local=True, per_device=False)

    def _measured(self, configuration: RunConfiguration, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        source, samples = configuration.model, configuration.data or configuration.prompts
        assert source is not None
        if source.builtin:
            raise ValueError("a built-in model has no labelled samples. Name your own model.")
        if samples is None or (configuration.data and configuration.prompts):
            raise ValueError("give the model either `data` or `prompts: FILE.jsonl`.")
        labelled = self.classes or self.tolerance or self.cluster
        if configuration.prompts and (labelled or not (source.huggingface or source.entry)):
            raise ValueError(
                "`prompts` need a `huggingface` or `entry` model, and have no classes or clusters. "
                "Name such a model and remove `classes`, `tolerance` and `cluster`, or give `data`."
            )
        if not source.in_torch and configuration.precision != "as-loaded":
            what = "an ONNX model" if source.onnx else "this model"
            raise ValueError(f"{what} has its precision built in. Name one model for each precision.")
        model, files = source.frozen(freeze)
        size = configuration.batch_size or (1 if configuration.prompts else 32)
        data = freeze(DataSet(samples, self.sheet, self.inputs) if configuration.data else samples)
        args = {"model": model, "data": data, "precision": configuration.precision, "batch_size": size}
        if self.workload and self.subject.attributes:
            args["attributes"] = list(self.subject.attributes)
        if self._leaked and samples == self.subject.data:
            args["leave_out"] = self._leaked
        return args, (*files, data)

    def _arrays(self, rules: Data) -> Data:
        """Where the classes are not numbers, a model's outputs follow their order."""
        classes, scored = self.known_classes(), rules["reading"]["scores"]
        numbered = all(spelling.key(name).isdecimal() for name in classes)
        if len(self.columns.id) > 1:
            raise ValueError("an .npz file has one array of IDs. Name one in `columns`.")
        index = {spelling.key(name, self.exact_labels): at for at, name in enumerate(classes)}
        # Without labels, answers are only compared with each other.
        unlabelled = {} if self.classes or self.tolerance is not None else {"unlabelled": True}
        return self.model_dump(mode="json", include={"inputs", "cluster", "threshold"}) | {
            **unlabelled,
            **({"confidence": True} if "undecided" in rules["shape"] else {}),
            **({"replaced": rules["shape"]["replaced"]["column"]} if "replaced" in rules["shape"] else {}),
            "label": self.columns.label,
            "id": self.columns.id[0] if self.columns.id else None,
            "by": rules["reading"]["by"],
            "numeric": self.tolerance is not None,
            "names": [] if numbered else list(classes),
            "scores": {
                name: int(spelling.key(name)) if numbered else index[spelling.key(name, self.exact_labels)]
                for name in scored
            },
        }

    def check(
        self, rules: Data, request: Request, expected: str, case: str = "", part: str = ""
    ) -> CaseDraft:
        title = f"{self.title}: {part}" if self.title and part else self.title or part.capitalize()
        origin = "imported" if request.local else None
        return CaseDraft(rules | {"case": case}, expected, request, case, title, origin=origin)

    def sampling(self, method: str = "") -> str:
        """The plan in words, for the approver."""
        each = f" of each class ({wording.listed(self.known_classes(), 30)})" if self.classes else ""
        words = f"At least {self.samples_per_class:,} samples{each}"
        if self.cluster:
            words += f", from at least {self.clusters_per_class} clusters ({self.cluster})"
        if self.tolerance is not None:
            words += f"; an output is wrong beyond ± {wording.limit(self.tolerance, wording.PLAIN)}"
        if self.max_missing:
            words += f"; up to {self.max_missing:,} may lack a label or a prediction"
        level = f"joint {wording.limit(self.confidence)}" if self.joint else wording.limit(self.confidence)
        return f"{words}; {level} intervals ({method or wording.METHODS[self.interval]})"

    def cases(
        self,
        runs: Sequence[RunSource],
        rules: Data,
        freeze: Freeze,
        expected: str,
        factors: Mapping[str, Sequence[str]],
        named: Sequence[str] = (),
    ) -> Iterator[CaseDraft]:
        """The test's own case, and one that checks what differed between its runs."""
        request = self.request(runs, rules, freeze)
        yield self.check(rules, request, expected)
        design = {
            "factors": {name: covered(facts) for name, facts in factors.items()},
            "levels": [dict(run.levels) for run in runs],
            "ignore": covered(self.ignore),
            "named": list(named),
        }
        words = "The runs differ in no recorded fact"
        if factors:
            words = f"The runs differ in {', '.join(factors)}, and in no other recorded fact"
        if self.ignore:
            words += f", apart from {', '.join(self.ignore)}"
        yield self.check(rules | {"design": design}, request, words, "factors", "what differed")
