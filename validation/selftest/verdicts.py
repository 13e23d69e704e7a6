"""Made-up facts, timings and predictions whose verdicts follow from the requirement alone."""

from array import array
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

from validation.agent.performance.log import CallLog
from validation.judging.planning import step_name
from validation.judging.verdicts import judge
from validation.regression.analyses import standalone
from validation.regression.data.columns import PredictionColumns
from validation.schema.facts import Change, Fact, Inventory, Value
from validation.schema.results import Observation, Observations, Reason, Verdict, conclude
from validation.selftest.checks import SelfCheck, SelfTestPart, frozen, only

Find = Callable[[Path], str]
_GPUS: dict[str, Value] = {"gpu.count": 2, "gpu.0.name": "A", "gpu.1.name": "B"}
_TIMED = (
    "model: {entry: 'model.py:load'}, data: data.npz, scenario: single-stream, window_s: 0.1, repeats: 1, "
    "limits: {accuracy: {at_least: 0.9}, latency_ms: {p99: {at_most: 10}}}"
)


def _facts(name: str, expect: str, values: dict[str, Value], moved: tuple[Change, ...] = ()) -> Find:
    def find(folder: Path) -> str:
        facts = {key: Fact(value=value, source="made up") for key, value in values.items()}
        specification = frozen(folder, "iq", f"fact: '{name}', expect: {expect}")
        observed = Observations(steps={}, moved=moved)
        return judge(specification, ["cpu"], Inventory(facts=facts), observed).verdict

    return find


def _fact(name: str, expect: str, value: Value) -> Find:
    return _facts(name, expect, {name: value})


def _timing(
    times_ms: Sequence[int] = (1,) * 400, right: int = 950, not_finite: int = 0, device: str = "cpu"
) -> Observation:
    log, ends = CallLog(0), [total * 1_000_000 for total in accumulate(times_ms)]
    log.start, log.end, log.size = array("q", [0, *ends[:-1]]), array("q", ends), array("q", [1] * len(ends))
    window = {"scenario": "single-stream", "size": 1, "log": log.stored(), "telemetry": {}}
    quality = {"samples": 1000, "of": 1000, "answered": 1000, "accuracy": right, "not_finite": not_finite}
    ran_on = [{"device": device}]
    repeat = {"windows": [window], "quality": quality, "ran_on": ran_on}
    return Observation(data={"each": [repeat], "ran_on": ran_on})


def _timed(observe: Callable[[], Observation | None]) -> Find:
    def find(folder: Path) -> str:
        for name in ("model.py", "data.npz"):
            (folder / name).touch()
        specification, seen = frozen(folder, "pq", _TIMED), observe()
        steps = {step_name(case, "cpu"): seen for case in specification.cases if seen}
        return judge(specification, ["cpu"], Inventory(facts={}), Observations(steps=steps)).verdict

    return find


def _compared(size: int, before: tuple[int, int], after: tuple[int, int]) -> Find:
    """Two classes of `size` samples, with so many errors in each."""

    def table(path: Path, errors: tuple[int, int]) -> Path:
        rows = [
            f"{label}{n},{label},{other if n < wrong else label}\n"
            for label, other, wrong in zip("ab", "ba", errors, strict=True)
            for n in range(size)
        ]
        path.write_text("id,label,prediction\n" + "".join(rows), "utf-8")
        return path

    def find(folder: Path) -> str:
        reading = PredictionColumns(joined=True)
        rules = standalone.rules_of(reading, margin={"limit": 0.02, "for": {}}, new_classes={})
        files = table(folder / "before.csv", before), table(folder / "after.csv", after)
        return str(standalone.compare(*files, reading, rules).data["verdict"])

    return find


def _whole(*verdicts: str) -> Find:
    return lambda _: conclude(map(Verdict, verdicts))


def _exact_text(folder: Path) -> str:
    return str(only(frozen(folder, "iq", "fact: cuda.runtime, expect: 12.10").cases).criterion["expect"])


_RANGE, _NUMPY = "'>=535.104.05, <590'", "package.numpy"
_MOVED = (Change(fact=_NUMPY, before="2.0.0", after="2.0.1"),)
_PASS, _FAIL, _OPEN = "pass", "fail", "inconclusive"

PART: SelfTestPart[Path] = SelfTestPart(
    "VER",
    "Verdicts",
    "A result passes only if its observation meets its criterion. What is missing or unclear never passes.",
    "Made-up observations go through the code that reads a protocol and judges a run. Each expected verdict "
    "follows from the check's wording. Timed runs have two limits: p99 latency at most 10 ms, and accuracy "
    "at least 0.9. Comparisons tolerate a loss of 0.02 in each of two classes.",
    lambda folder, _: folder,
    [
        SelfCheck(
            "Driver 535.104.05, in >=535.104.05, <590", _PASS, _fact("nvidia.driver", _RANGE, "535.104.05")
        ),
        SelfCheck("Driver 535.86.10, below that range", _FAIL, _fact("nvidia.driver", _RANGE, "535.86.10")),
        SelfCheck("Driver 590.44.01, above that range", _FAIL, _fact("nvidia.driver", _RANGE, "590.44.01")),
        SelfCheck("A driver that could not be read", _OPEN, _fact("nvidia.driver", _RANGE, None)),
        SelfCheck("A protocol's 12.10 is read as written", "12.10", _exact_text),
        SelfCheck("CUDA 12.1, where 12.10 is required", _FAIL, _fact("cuda.runtime", "12.10", "12.1")),
        SelfCheck("NumPy 1.9.3, where >=1.26 is required", _FAIL, _fact(_NUMPY, "'>=1.26'", "1.9.3")),
        SelfCheck("Two GPUs, both as required", _PASS, _facts("gpu.*.name", "[A, B]", _GPUS)),
        SelfCheck("Two GPUs, one of another model", _FAIL, _facts("gpu.*.name", "A", _GPUS)),
        SelfCheck("A test of every GPU, with no GPU", _FAIL, _facts("gpu.*.name", "A", {"gpu.count": 0})),
        SelfCheck(
            "A stack that changed during the run", _OPEN, _facts(_NUMPY, "'>=1'", {_NUMPY: "2.0"}, _MOVED)
        ),
        SelfCheck("400 answers in 1 ms each; 950 of 1,000 right", _PASS, _timed(_timing)),
        SelfCheck("5% of the answers take 50 ms", _FAIL, _timed(lambda: _timing([1] * 950 + [50] * 50))),
        SelfCheck("298 answers, too few to bound p99", _OPEN, _timed(lambda: _timing([1] * 298))),
        SelfCheck("Fast, with 800 of 1,000 right", _FAIL, _timed(lambda: _timing(right=800))),
        SelfCheck("905 of 1,000 right, within noise of the limit", _OPEN, _timed(lambda: _timing(right=905))),
        SelfCheck("One output is NaN", _FAIL, _timed(lambda: _timing(not_finite=1))),
        SelfCheck("The run used another device", _FAIL, _timed(lambda: _timing(device="cuda:0"))),
        SelfCheck("The target crashed", _OPEN, _timed(lambda: Observation(failure=Reason.CRASHED))),
        SelfCheck("The observation is empty", _OPEN, _timed(lambda: Observation(data={}))),
        SelfCheck("The case was never measured", _OPEN, _timed(lambda: None)),
        SelfCheck("1,000 samples a class, none changed", _PASS, _compared(1000, (50, 50), (50, 50))),
        SelfCheck("One class loses 0.1, and the other gains it", _FAIL, _compared(1000, (0, 100), (100, 0))),
        SelfCheck("20 samples a class, none changed", _OPEN, _compared(20, (1, 1), (1, 1))),
        SelfCheck("A run with passes and one failure", _FAIL, _whole(_PASS, _FAIL, _PASS)),
        SelfCheck("A run with passes and one inconclusive result", _OPEN, _whole(_PASS, _OPEN)),
        SelfCheck("A run that tested nothing", _OPEN, _whole()),
    ],
)
