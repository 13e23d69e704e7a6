"""The `outputs` kind: every output of a workload, against the reference that approval froze."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import PrivateAttr

from validation.oq.models.common import Data, listed
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts, value_of
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, TestType
from validation.schema.results import Comparison, Judgement, Observation, Reason, Verdict, inconclusive
from validation.schema.workload import STACK_FACTS, Positive
from validation.schema.workload_tests import WorkloadTest
from validation.stats.limits import exactly, shown

OPERATION, TIMEOUT_S = "models.reference:measure", 3600
NO_CAUSE = "Where the outputs first differ is not known."


class OutputsTest(WorkloadTest):
    timeout_s: Positive | None = None  # without any sign of progress
    _about: Data = PrivateAttr(default_factory=dict)

    def with_files(self, path_of: Callable[[str], Path]) -> Self:
        from validation.portable.errors import NotMeasuredError
        from validation.portable.reference import read_about

        test = self.model_copy()
        for name in self.subject.references[-1:]:
            try:
                test._about = read_about(path_of(name), str(path_of(name)))
            except NotMeasuredError as cause:
                raise ValueError(str(cause)) from cause
        return test

    def request(self, freeze: Freeze) -> Request:
        subject = self.subject
        reference, (model, files) = subject.frozen_reference(freeze), subject.model.frozen(freeze)
        data, samples = subject.frozen_data(freeze)
        first = freeze(subject.references[0]) if len(subject.references) > 1 else None
        args = {"model": model, "data": data, "batch_size": subject.batch_size}
        return Request(
            op=OPERATION,
            args=args | {"reference": reference, "first": first},
            inputs=(*files, *samples, reference["file"], *filter(None, [first])),
            timeout_s=self.timeout_s or TIMEOUT_S + (subject.model.call_timeout_s or 0),
            per_device=subject.model.in_process,
            fresh=True,
        )

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        subject, about, request = self.subject, self._about, self.request(freeze)
        files, samples = subject.model.frozen(freeze)[1], subject.frozen_data(freeze)[1]
        reference = request.args["reference"]
        criterion = {key: about[key] for key in ("samples", "recorded", "libraries", "reason", "replaces")}
        criterion |= {key: about[key] for key in ("precision", "noise", "processes", "unit")}
        criterion |= {"workload": self.workload, "model": subject.model.words, **subject.allowance}
        criterion["files"] = {"model": list(files), "data": list(samples), "reference": reference["file"]}
        rounding = f", beyond a rounding of {exactly(subject.rounding)}" if subject.rounding else ""
        expected = (
            f"Each of the {about['samples']:,} outputs is as in the reference of {about['recorded']}: "
            "every number "
            f"within a relative {exactly(subject.tolerance)}{rounding}, the same text, "
            "and no other class but at a tie"
        )
        if about["replaces"]:
            expected += f". {replacement(criterion)}"
        yield CaseDraft(criterion, expected, request)


def _result(counts: Data, tolerance: float) -> Literal["identical", "equivalent", "changed"]:
    if counts["changed"] or not float(counts["largest"]) <= tolerance:
        return "changed"
    return "identical" if counts["identical"] == counts["samples"] else "equivalent"


def outputs_changed(request: Request, observation: Observation) -> bool:
    """Whether a step compared outputs with the reference of the same samples, and some had changed."""
    if request.op != OPERATION or not observation.data or not observation.sound:
        return False
    comparison = observation.data.get("reference") or {}
    return bool(comparison.get("changed")) and not comparison.get("unmatched")


def sentence(counts: Data, tolerance: float) -> str:
    """What a comparison found, to follow a colon."""
    count, result = counts["samples"], _result(counts, tolerance)
    if not count:
        return "no sample is in both, so nothing could be compared"
    if result == "identical":
        said = f"all {count:,} outputs are identical"
    elif result == "equivalent":
        said = f"all {count:,} outputs are equivalent, the largest difference is "
        last_digit = not float(counts["largest"]) and not counts.get("ties")
        said += "a rounded last digit" if last_digit else f"{float(counts['largest']):.2g}"
        said += f" (tolerance {tolerance:g})"
        if counts.get("ties"):
            said += f", and {counts['ties']} changed class at a tie"
    else:
        said = f"of {count:,} outputs, {counts['changed']:,} changed"
        if (flipped := counts.get("decisions_changed")) is not None:
            said += f", {f'{flipped:,}' if flipped else 'none'} of them to another class"
    if counts["unmatched"]:
        said += f"; {counts['unmatched']:,} samples are not in both"
    return said


def replacement(criterion: Data) -> str:
    old = criterion["replaces"]
    return (
        f"It replaces the one of {old['recorded']}. Against it: "
        f"{sentence(old['found'], criterion['tolerance'])}. Reason: {criterion['reason'].rstrip('.')}"
    )


def rows_in_words(counts: Data, unit: str) -> str:
    def named(key: str, count: int) -> str:
        rows = counts[key][:20]
        words = f"{unit}s {listed(rows, 20)}" if count > 1 else f"{unit} {listed(rows)}"
        return f"{words} and {count - len(rows):,} more" if count > len(rows) else words

    said = f"Changed: {named('rows', counts['changed'])}." if counts["changed"] else ""
    if flipped := counts.get("decisions_changed"):
        said += f" To another class: {named('flipped_rows', flipped)}."
    if 0 < (largest := float(counts["largest"])) < 1e100:
        said += f" The largest relative difference is {shown(largest, 0)}."
    return said.strip()


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    counts, tolerance, name = data["reference"], criterion["tolerance"], criterion["workload"]
    if counts["unmatched"] or counts["samples"] != criterion["samples"]:
        return inconclusive(
            Reason.NOT_MEASURED,
            f"The reference is of other samples than the data now holds ({sentence(counts, tolerance)}).",
            "Restore the data, or propose a new reference: `qualify reference`.",
        )
    result, said = _result(counts, tolerance), sentence(counts, tolerance)
    if data["distinct"] < counts["samples"]:
        said += f" (only {data['distinct']:,} of the samples differ from each other)"
    first = (
        f"{name}, against its first reference: {sentence(data['first'], tolerance)}." if data["first"] else ""
    )
    versions = ((own, value_of(facts, f"package.{own}")) for own in criterion["libraries"])
    changed = result == "changed"
    cause = data.get("cause", NO_CAUSE) if changed else ""
    comparison = Comparison(
        workload=name,
        result=result,
        sentence=f"{name}: {said}.",
        samples=counts["samples"],
        changed=counts["changed"],
        decisions_changed=counts.get("decisions_changed", 0),
        unit=data["unit"],
        rows=counts["rows"],
        classes=counts.get("pairs", ()),
        warnings=data["warnings"],
        first=first,
        cause=cause,
        libraries=tuple(f"{own} {version or '(absent)'}" for own, version in versions),
    )
    return Judgement(
        verdict=Verdict.FAIL if changed else Verdict.PASS,
        actual=said[0].upper() + said[1:],
        detail=f"{rows_in_words(counts, data['unit'])} {cause}" if changed else "",
        margin=None if changed else 1 - float(counts["largest"]) / tolerance if tolerance else None,
        outputs=comparison,
    )


def _by_class(rows: list[list[Any]], against: str) -> Table:
    from validation.stats.differences import tango

    body = []
    for name, count, errors, lost, gained in rows:
        loss = tango(lost / count, gained / count, count, 0.95)
        points = [f"{100 * value:.1f}" for value in (loss.estimate, loss.low, loss.high)]
        counts = (count, errors, errors + lost - gained, lost, gained)
        body.append((name, *(f"{number:,}" for number in counts), "{} ({} to {})".format(*points)))
    return Table(
        f"Errors by class, against {against}",
        ("Class", "Samples", "Errors before", "Errors after", "Lost", "Gained", "Loss in points (95%)"),
        body,
        "Lost: right before and wrong after. A negative loss is a gain. The intervals are Tango's.",
    )


def tables(counts: Data, unit: str, against: str) -> Iterator[Table]:
    """Where outputs changed: which, from what class to what, and how often wrongly."""
    if not counts["changed"]:
        return
    pairs = [(before, after or "none", f"{count:,}") for before, after, count in counts.get("pairs", ())]
    header = ("Class before", "Class after", "Outputs") if pairs else ()
    yield Table(f"Outputs that changed, against {against}", header, pairs, rows_in_words(counts, unit))
    if counts.get("by_class"):
        yield _by_class(counts["by_class"], against)


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    yield from tables(data["reference"], data["unit"], "the reference")
    if data["first"]:
        yield from tables(data["first"], data["unit"], "the first reference")
    if data["warnings"]:
        note = "The wording is that of the source code. The values that it quoted are left out."
        yield Table("Warnings that were raised", ("Warning",), [[text] for text in data["warnings"]], note)


def for_approval(criterion: Data) -> Iterator[Table]:
    """What the protocol shows of its reference."""
    noise = f"differed by at most {criterion['noise']:.2g}" if criterion["noise"] else "were identical"
    rows = [
        ("Model", criterion["model"][0].upper() + criterion["model"][1:]),
        ("Recorded", f"{criterion['recorded']}, on {criterion['samples']:,} samples"),
        ("Why", criterion["reason"]),
        ("With", ", ".join(f"{name} {version}" for name, version in criterion["libraries"].items())),
        ("Precision", criterion["precision"]),
        ("Noise", f"The outputs of {criterion['processes']} fresh processes {noise}"),
    ]
    note = "A reference shows what the workload answered, and not that its answers are right."
    yield Table(f"The reference of {criterion['workload']}", (), [row for row in rows if row[1]], note)
    if old := criterion["replaces"]:
        yield from tables(old["found"], criterion["unit"], f"the reference of {old['recorded']}")


TEST_TYPE = TestType(
    name="outputs",
    schema=OutputsTest,
    judge=judge,
    method=(
        "The workload answers every sample in a fresh process, "
        "and each output is compared with the reference "
        "that approval froze. Text, counts and stated classes must be equal. "
        "Any other number's difference is "
        "taken relative to its size in the reference, or to the typical size at its position if that is "
        "larger. Another class is accepted only at a tie within the tolerance. A sample that raises, or an "
        "output that is missing or not finite, fails. Once a reference has been replaced, "
        "the outputs are also "
        "compared with the first, which is reported and not judged."
    ),
    depends_on=STACK_FACTS,
    exhibits=exhibits,
)
