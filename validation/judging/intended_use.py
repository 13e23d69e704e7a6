"""The rule of `intended-use` tests: a fault that no workload can reach does not block."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from validation.judging.planning import PlannedCase
from validation.judging.test_types import lists_use
from validation.oq.operators.intended_use import TYPES_OF_KERNELS, Use
from validation.schema.base import digest_of
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.results import Observation, Result, Results, Verdict

_NAMES_A_MODEL = (
    "entry",
    "exported",
    "huggingface",
    "mlflow",
    "command",
    "endpoint",
    "safetensors",
    "options",
)


def may_be_excused(case: Case) -> bool:
    return case.judge.partition("/")[0] in TYPES_OF_KERNELS


def _uses(judged: Iterable[tuple[PlannedCase, Result]], steps: Mapping[str, Observation]) -> dict[str, Use]:
    """By device, where every list of calls is complete."""
    by_device: dict[str, list[tuple[PlannedCase, Result]]] = {}
    for planned, result in judged:
        if lists_use(planned.case):
            by_device.setdefault(str(planned.device), []).append((planned, result))
    return {
        device: Use(
            [planned.case.criterion["workload"] for planned, _ in lists],
            [steps[str(planned.step)].data or {} for planned, _ in lists],
            lists[0][0].case.criterion["operators"],
        )
        for device, lists in by_device.items()
        if all(result.verdict == Verdict.PASS for _, result in lists)
    }


def with_excuses(
    judged: Sequence[tuple[PlannedCase, Result]], steps: Mapping[str, Observation]
) -> Iterator[Result]:
    uses = _uses(judged, steps)
    for planned, result in judged:
        use, request, excuse = uses.get(str(planned.device)), planned.case.request, None
        if use and request and may_be_excused(planned.case) and result.is_fault and not result.limitation:
            with suppress(LookupError, TypeError, ValueError):  # what is malformed excuses nothing
                excuse = use.excuse(request.args, steps[str(planned.step)].data or {})
        yield result.model_copy(update={"limitation": excuse, "outside_use": True}) if excuse else result


def judged_together(specification: FrozenProtocol, results: Results) -> set[str]:
    """The tests that list calls, and those with faults that the lists excused. None is carried forward."""
    listing = {case.test for case in specification.cases if lists_use(case)}
    return listing | {result.test for result in results.results if result.outside_use}


def _models(case: Case) -> Iterator[str]:
    """What a case runs of the user's, in which mode. ONNX Runtime has kernels of its own."""
    for args in (case.request.args | own for own in case.request.each or ({},)) if case.request else ():
        model = {"entry": args["pipeline"]} if "pipeline" in args else args.get("model")
        if isinstance(model, dict) and not model.keys() & {"builtin", "onnx"}:
            mode = args.get("mode") or args.get("precision") or "as-loaded"
            named = {key: model[key] for key in _NAMES_A_MODEL if key in model}
            yield digest_of([named, "fp32" if mode == "tf32" else mode])
        yield from (digest_of({key: args[key]}) for key in ("trainer", "service") if key in args)


def unlisted_use(runs: Sequence[tuple[FrozenProtocol, Results]]) -> str | None:
    """Why faults that one protocol excused may yet reach what another one runs."""
    for specification, results in runs:
        if not any(result.outside_use for result in results.results):
            continue
        passed = {result.case for result in results.results if result.verdict == Verdict.PASS}
        lists = (case for case in specification.cases if lists_use(case) and case.id in passed)
        listed = {model for case in lists for model in _models(case)}
        for other, own in runs:
            ran = {result.case for result in own.results}
            for case in (
                case for case in other.cases if case.id in ran and not listed.issuperset(_models(case))
            ):
                return (
                    f"{specification.id} has faults outside the intended use, and does not list the calls "
                    f"of what {other.id} runs in {case.test}. Give it an `intended-use` test of that, or "
                    "known limitations."
                )
    return None
