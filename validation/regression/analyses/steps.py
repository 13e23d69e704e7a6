"""The steps that the kinds share: predictions become counts, and counts a judgement and exhibits.

Imported tables are reduced as they are read. The agent's compact predictions are reduced when judged.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType

from validation.regression.analyses import (
    attribution,
    before_after,
    earlier_runs,
    fleet,
    grid,
    noise,
    rates,
    repeats,
    replaced,
    undecided,
)
from validation.regression.analyses.lines import Data, judgement, settle, sources_table
from validation.regression.data import factors
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions, observed_predictions
from validation.schema.errors import InputError
from validation.schema.exhibits import Exhibit
from validation.schema.results import Judgement, Reason, Verdict, inconclusive

# Each has `reduce`, `lines` and `exhibits`.
ANALYSES: dict[str, ModuleType] = {
    "error-rates": rates,
    "before-after": before_after,
    "repeated-runs": repeats,
    "noise-floor": noise,
    "grid": grid,
    "attribution": attribution,
    "fleet": fleet,
}
# The further cases of `error-rates`, by their name in a test's shape.
FURTHER: dict[str, ModuleType] = {"replaced": replaced, "undecided": undecided}


def reduced(kind: str, runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    described = [run.described() | {"name": name} for run, name in zip(runs, shape["names"], strict=True)]
    counts: Data = {"runs": described, **ANALYSES[kind].reduce(runs, reading, shape)}
    return counts | {
        name: own.reduce(runs[0], reading, shape[name]) for name, own in FURTHER.items() if name in shape
    }


def read(kind: str, args: Data, locate: Callable[[str], Path]) -> Data:
    from validation.regression.data.tables import read_combinations, read_predictions

    reading = PredictionColumns(**args["reading"])
    if "scores" in args:
        return {"counts": repeats.read_scores(args["scores"], locate(args["scores"]), reading)}
    shape, runs = args["shape"], []
    if shape.get("installed"):
        shape = shape | {"combinations": read_combinations(locate(shape["installed"]), reading.by)}
    for files in args["files"]:
        runs.append(read_predictions({name: locate(name) for name in files}, reading))
    return {"counts": reduced(kind, runs, reading, shape)}


def _counts(kind: str, rules: Data, data: Data) -> Data:
    if "counts" in data:
        return dict(data["counts"])
    reading = PredictionColumns(**rules["reading"])
    return reduced(
        kind, [observed_predictions(run, reading) for run in data["each"]], reading, rules["shape"]
    )


def judge(kind: str, rules: Data, data: Data) -> Judgement:
    try:
        counts = _counts(kind, rules, data)
        if rules["case"] == "factors":
            return factors.judge(rules["design"], counts["runs"])
        if rules["case"] == "drift":  # `compare` decides
            return Judgement(verdict=Verdict.PASS, actual="")
        settled = settle(FURTHER.get(rules["case"], ANALYSES[kind]).lines(rules, counts), rules)
    except InputError as cause:
        return inconclusive(Reason.NOT_MEASURED, str(cause))
    judged = judgement(settled, counts["runs"], rules, "run" if kind == "repeated-runs" else "sample")
    if kind == "attribution":
        return judged.model_copy(update={"actual": f"{judged.actual}. {attribution.remark(rules, counts)}"})
    return judged


def compare(kind: str, rules: Data, data: Data, baselines: dict[str, Data], so_far: Judgement) -> Judgement:
    if rules["case"] != "drift":
        return so_far
    try:
        earlier = {name: _counts(kind, rules, own) for name, own in baselines.items()}
    except InputError as cause:
        return inconclusive(Reason.NOT_MEASURED, f"An earlier run cannot be compared. {cause}")
    return earlier_runs.judge(rules, _counts(kind, rules, data), earlier)


def exhibits(kind: str, rules: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    try:
        counts = _counts(kind, rules, data)
        if rules["case"] == "factors":
            yield factors.table(rules["design"], counts["runs"])
        elif rules["case"] == "drift":
            yield from earlier_runs.exhibits(
                rules, counts, {n: _counts(kind, rules, own) for n, own in baselines.items()}
            )
        elif rules["case"] in FURTHER:
            yield from FURTHER[rules["case"]].exhibits(rules, counts)
        else:
            yield from ANALYSES[kind].exhibits(rules, counts)
            yield sources_table(counts["runs"])
    except InputError:
        return  # the case's result gives the reason
