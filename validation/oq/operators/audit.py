"""The `operators` type: each distinct call that a workload makes, against its float64 reference."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from validation.oq.kernels.common import count, number
from validation.oq.models.common import Data, listed
from validation.oq.operators.common import WatchedTest, unseen
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, TestType
from validation.schema.results import Judgement, OperatorCoverage, Reason, decided, inconclusive
from validation.schema.workload import STACK_FACTS

Precision = Literal["fp64", "fp32", "tf32", "fp16", "bf16"]
PRECISIONS: tuple[str, ...] = get_args(Precision)  # from the finest to the coarsest
# How far watching may move the outputs of a model that has no tolerance of its own.
USUAL_TOLERANCE = 0.05
FILLED_ELSEWHERE = "a native or Triton kernel that fills tensors without going through torch's dispatcher"


class OperatorsTest(WatchedTest):
    precision: Precision | None = None  # the coarsest that any call may compute in
    every_batch: bool = False

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        as_qualified = self.workload and self.modes == ("as-loaded",)
        tolerance = (self.subject.tolerance if as_qualified else 0) or USUAL_TOLERANCE
        criterion = {"worst": 1, "typical": 1, "precision": self.precision, "tolerance": tolerance}
        precision = (
            f"{self.precision} or finer" if self.precision else "the precision that torch's flags declare"
        )
        expected = (
            f"Each distinct operator call of {{name}} has worst and typical error ≤ 1 × bound, in {precision}"
        )
        return self.drafts(freeze, "audit", expected, criterion, every_batch=self.every_batch)


def _counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def _precision(row: Data) -> str:
    name = "TF32" if row["precision"] == "tf32" else str(row["precision"])
    return f"{name} ({row['note']})" if row["note"] else name


def _precisions(rows: Sequence[Data]) -> list[str]:
    floats = [row for row in rows if row["precision"] in PRECISIONS]
    return list(
        dict.fromkeys(map(_precision, sorted(floats, key=lambda row: PRECISIONS.index(row["precision"]))))
    )


def _unaudited(rows: Sequence[Data]) -> list[str]:
    calls = Counter[tuple[str, str]]()
    layers: dict[str, str] = {}
    for row in (row for row in rows if row["unaudited"]):
        calls.update({(row["operator"], why): count(distinct) for why, distinct in row["unaudited"].items()})
        layers.setdefault(row["operator"], row["layer"])
    return [
        f"{operator} in {layers[operator]} ({_counted(distinct, 'distinct call')}: {why})"
        for (operator, why), distinct in calls.items()
    ]


def _coverage(name: str, data: Data) -> OperatorCoverage:
    rows = data["operators"]
    operators = {row["operator"] for row in rows}
    audited = operators - {row["operator"] for row in rows if row["unaudited"]}
    distinct = sum(count(row["distinct"]) - sum(row["unaudited"].values()) for row in rows)
    samples = f"{data['samples']:,} of {_counted(data['of'], 'sample')}"
    sentence = (
        f"{len(audited)} of {_counted(len(operators), 'operator')}, {_counted(distinct, 'distinct call')}"
    )
    sentence += f", on {samples}, in {' and '.join(_precisions(rows)) or 'whole numbers'}"
    elsewhere = [FILLED_ELSEWHERE] if data["filled_elsewhere"] else []
    return OperatorCoverage(
        workload=name,
        sentence=sentence,
        operators=len(operators),
        audited=len(audited),
        distinct_calls=distinct,
        precisions=_precisions(rows),
        not_audited=(*_unaudited(rows), *elsewhere, *unseen(data)),
    )


def _failure(failure: Data) -> str:
    call = f"In {failure['layer']}, {failure['operator']} of {', '.join(failure['operands'])}"
    result = f"its result {failure['result']} of shape {failure['shape']}"
    if not failure["wrong"]:
        return f"{call}: the typical error of {result} is {number(failure['typical']):g} × bound."
    return (
        f"{call}: {result} is off at {failure['at']} by {number(failure['worst']):g} × bound. "
        f"Of {failure['sampled']:,} elements judged, {failure['wrong']:,} exceed it."
    )


def _reproduction(failure: Data) -> str:
    lead = "These lines show it on drawn values, with torch alone:"
    if not failure["shown"]:
        lead = "These lines make the same call. Their drawn values did not show the fault, which may be rare:"
    return "\n".join([lead, *(f"    {line}" for line in failure["lines"])])


def _too_coarse(criterion: Data, rows: Sequence[Data]) -> list[Data]:
    coarser = PRECISIONS[PRECISIONS.index(criterion["precision"]) + 1 :] if criterion["precision"] else ()
    return [row for row in rows if row["precision"] in coarser]


def _verdict(criterion: Data, data: Data, coverage: OperatorCoverage) -> Judgement:
    rows = data["operators"]
    worst, typical = (max((number(row[key]) for row in rows), default=0) for key in ("worst", "typical"))
    actual = f"{coverage.sentence}. Worst {worst:g}, typical {typical:g} × bound"
    if worst > criterion["worst"] or typical > criterion["typical"]:
        failures = data["failures"]
        lines = [
            *map(_failure, failures[:1]),
            *map(_reproduction, failures[:1]),
            *map(_failure, failures[1:]),
        ]
        return decided(False, actual, "\n".join(lines))
    if coarse := _too_coarse(criterion, rows):
        return decided(
            False,
            f"{listed(dict.fromkeys(row['operator'] for row in coarse), 5)} ran in {_precision(coarse[0])}",
            f"The protocol declares {criterion['precision']}. Look for what set torch's flags or cast the "
            f"model or, if that is wanted, write `precision: {coarse[0]['precision']}`.",
        )
    if not any(count(row["checked"]) for row in rows):
        detail = f"Not audited: {'; '.join(coverage.not_audited)}." if coverage.not_audited else ""
        return inconclusive(Reason.NOT_MEASURED, "No call of torch was audited.", detail)
    if data["repeatable"] and number(data["difference"]) > criterion["tolerance"]:
        return inconclusive(
            Reason.WITHIN_NOISE,
            f"{actual}. But watching changed the outputs by more than {criterion['tolerance']:g}",
            "So these are not the calls that gave the plain pass its outputs.",
        )
    return decided(True, actual, margin=1 - max(worst / criterion["worst"], typical / criterion["typical"]))


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    coverage = _coverage(criterion["workload"], data)
    return _verdict(criterion, data, coverage).model_copy(update={"operators": coverage})


def _row(row: Data, on_several: bool) -> tuple[str, ...]:
    checked = bool(row["checked"] or row["failed"])
    compared = f"{100 * row['compared'] // max(row['elements'], 1)}%" if row["elements"] else ""
    errors = (f"{number(row[key]):g}" if checked else "not audited" for key in ("worst", "typical"))
    precision = _precision(row) + (" on the CPU" if row["device"] == "cpu" and on_several else "")
    calls = f"{row['checked']:,} of {row['calls']:,}"
    return row["operator"], precision, f"{row['distinct']:,}", calls, compared, *errors


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    rows = sorted(data["operators"], key=lambda row: (row["operator"].strip("_"), row["precision"]))
    on_several = len({row["device"] for row in rows}) > 1
    if data["identical"]:
        path = "The watched pass gave the plain pass's outputs, bit for bit."
    elif data["repeatable"]:
        path = "The watched pass did not give the plain pass's outputs."
    else:
        path = f"Watching moved the outputs by {float(data['difference']):.2g}. Plain passes differ too."
    yield Table(
        f"The operators of {criterion['workload']}",
        ("Operator", "Precision", "Distinct calls", "Calls checked", "Elements", "Worst", "Typical"),
        [_row(row, on_several) for row in rows],
        f"Elements: the share of the distinct calls' results that was compared. Errors are × bound. {path}",
    )
    if not_audited := _coverage(criterion["workload"], data).not_audited:
        note = "Only the tests of the whole model cover these."
        yield Table("What was not audited", ("Not audited",), [[text] for text in not_audited], note)


TEST_TYPE = TestType(
    name="operators",
    schema=OperatorsTest,
    judge=judge,
    method=(
        "The workload runs its first batch, one sample alone and, while that is cheap, further batches. A "
        "trainer takes two steps, with its gradients and optimiser. Each runs once plainly and once watched "
        "at torch's dispatcher, and the outputs are compared. Each call is set beside a float64 NumPy "
        "reference on its real operands, with the error bounds of the kernel tests, in the precision that "
        "torch's flags declare for it. A call is distinct by its types, shapes, strides, device, settings "
        "and flags. The result of a distinct call is searched for the element that lies farthest from the "
        "reference. That element, the edges and a drawn sample are judged; a repeated call is judged on its "
        "edges and a smaller sample, unless making it twice gives other bits. What has no reference, or "
        "cannot be seen, is named as an open point. Only counts, shapes and shares of the bound leave the "
        "target."
    ),
    depends_on=STACK_FACTS,
    exhibits=exhibits,
)
