"""What a study says, and how approval freezes it. `RegisteredStudy` is a stored format."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from validation.pq.limits import Scope
from validation.schema.base import Digest, Identifier, Model, Text
from validation.schema.protocol import Condition
from validation.schema.system import device_name
from validation.selection.metrics import ALL, OVERALL, POWER
from validation.selection.money import CandidatePrices, CostTerms, Share


def _by_workload(given: Any) -> Any:
    if isinstance(given, dict):
        return given
    try:
        return {ALL: float(given)}
    except (TypeError, ValueError):
        raise ValueError("write a number such as 1234.5, or one for each workload: {ID: 1234.5}.") from None


def _fingerprint(given: Any) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", digits := re.sub(r"[\s:]", "", str(given)).lower()):
        raise ValueError("write the `sha256` that `qualify root --json` prints in that workspace.")
    return digits


Numbers = Annotated[dict[str, Annotated[float, Field(ge=0)]], BeforeValidator(_by_workload)]


class StudyMetric(Model):
    weight: Share = Decimal(0)
    reference: Numbers = Field(default_factory=dict)  # the value that scores 1
    at_least: Numbers = Field(default_factory=dict)
    at_most: Numbers = Field(default_factory=dict)


class StudyWorkload(Model):
    id: Identifier
    title: str = ""
    share: Share  # of production's run time


class OmittedWork(Model):
    name: Text
    share: Share | None = None


class VendorClaim(Model):
    """A figure that nobody measured here."""

    kind: Literal["peak", "published", "estimate"]
    metric: Text
    workload: Identifier | None = None
    value: Annotated[float, Field(gt=0)]
    source: Text


class Candidate(Model):
    id: Identifier
    title: str = ""
    protocol: Text | None = None  # None: it has claims only, and is never ranked
    tests: dict[Identifier, Identifier] = Field(default_factory=dict)  # by default, each workload's own id
    target: Text | None = None
    device: Annotated[str, AfterValidator(device_name)] | None = None
    root: Annotated[str, BeforeValidator(_fingerprint)] | None = None  # of the workspace that measures it
    facts: Condition = Field(default_factory=dict)  # what a run's inventory must show
    claims: tuple[VendorClaim, ...] = ()
    costs: CandidatePrices | None = None


class Disclosure(Model):
    run_by: Text
    relationships: Text


class Study(Model):
    id: Identifier
    title: Text
    scope: Text
    disclosure: Disclosure
    candidates: Annotated[tuple[Candidate, ...], Field(min_length=1)]
    workloads: Annotated[tuple[StudyWorkload, ...], Field(min_length=1)]
    basis: str = ""  # where the workloads and their shares come from
    left_out: tuple[OmittedWork, ...] = ()
    metrics: dict[str, StudyMetric]
    normalisation: Literal["ratio", "capped"] = "ratio"
    work: Literal["throughput_per_s", "tokens_per_s", "max_rate_per_s"] = "throughput_per_s"
    meter: Scope = "system"
    costs: CostTerms | None = None

    @property
    def measured(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.protocol]

    @property
    def weights(self) -> dict[str, float]:
        return {name: float(criterion.weight) for name, criterion in self.metrics.items() if criterion.weight}

    @property
    def covered(self) -> Decimal:
        return sum((workload.share for workload in self.workloads), Decimal(0))

    @property
    def readings(self) -> list[str]:
        """The metrics to read from each workload's runs."""
        return [name for name in dict.fromkeys((*self.metrics, self.work, POWER)) if name not in OVERALL]

    def candidate(self, name: str) -> Candidate:
        return next(candidate for candidate in self.candidates if candidate.id == name)

    def by_workload(self, metric: str, numbers: Mapping[str, float]) -> dict[str, float]:
        """One number stands for each workload, unless the metric is of the whole mix."""
        if metric in OVERALL or ALL not in numbers:
            return dict(numbers)
        return {workload.id: numbers.get(workload.id, numbers[ALL]) for workload in self.workloads}

    def shares(self, among: Mapping[str, object] | None = None) -> dict[str, float]:
        """Scaled to add up to 1 over the workloads `among`."""
        shares = {each.id: each.share for each in self.workloads if among is None or each.id in among}
        if not shares:  # a metric of the whole mix
            return {ALL: 1.0}
        return {name: float(share / sum(shares.values())) for name, share in shares.items()}


class PinnedTest(Model):
    """The test that measures one workload on one candidate."""

    protocol: Identifier
    test: Identifier
    digest: Digest  # of its cases, code, model and data
    conditions: Digest  # of its load, window, data and quality targets, which candidates should share
    expected: tuple[str, ...]


class RegisteredStudy(Model):
    study: Study  # with each candidate's target and device filled in
    pins: dict[str, dict[str, PinnedTest]]  # by candidate and workload

    def source(self, name: str, workload: str) -> tuple[object, ...] | None:
        """All that says which runs measure it. While this stays, a revision keeps the runs."""
        if (pin := self.pins.get(name, {}).get(workload)) is None:
            return None
        candidate = self.study.candidate(name)
        return candidate.root, candidate.target, candidate.device, candidate.facts, pin.protocol, pin.digest
