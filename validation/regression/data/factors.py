"""Checks, from the facts recorded with each run, that only the intended factors differed."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from validation.regression.data.spelling import key
from validation.regression.wording import UNKNOWN, listed
from validation.schema.exhibits import Table
from validation.schema.results import Judgement, Reason, Verdict, inconclusive

Data = dict[str, Any]
FACTORS = ("gpu_model", "gpu_count", "driver", "framework", "precision", "batch_size", "model", "data")
# These need not be recorded, but must agree where they are.
FACTS = (*FACTORS, "engine", "container", "cpu_model", "python", "numpy", "torch_flags")
COVERS = {"hardware": ("gpu_model", "gpu_count", "driver", "cpu_model"), "model": ("model", "engine")}


def covered(names: Sequence[str]) -> list[str]:
    """The facts that some factors stand for."""
    if unknown := [name for name in names if name not in (*FACTS, *COVERS)]:
        raise ValueError(f"'{unknown[0]}' is not a recorded fact. Use: hardware, {', '.join(FACTS)}.")
    return [fact for name in names for fact in COVERS.get(name, (name,))]


def _differs(fact: str, one: Data, other: Data) -> bool:
    return key(one["facts"][fact], versions=True) != key(other["facts"][fact], versions=True)


def _has_word(text: str, word: str) -> bool:
    """`H100` is in `NVIDIA H100 80GB`, and `H10` is not."""
    return bool(re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text, re.IGNORECASE))


def _faults(design: Data, runs: Sequence[Data]) -> Iterator[str]:
    """`design` has the facts of each factor, and each run's level of each factor."""
    planned = list(zip(runs, design["levels"], strict=True))
    for (one, levels), (other, other_levels) in itertools.combinations(planned, 2):
        known = [fact for fact in FACTS if fact in one["facts"] and fact in other["facts"]]
        differing = [fact for fact in known if _differs(fact, one, other)]
        varied = {
            name: facts for name, facts in design["factors"].items() if levels[name] != other_levels[name]
        }
        pair = f"{one['name']} and {other['name']}"
        for fact in differing:
            if fact not in design["ignore"] and not any(fact in facts for facts in varied.values()):
                yield f"{fact} differs between {pair}: {one['facts'][fact]} and {other['facts'][fact]}."
        for name, facts in varied.items():
            if set(facts) & set(known) and not set(facts) & set(differing):
                yield f"{name} was to differ between {pair}, and did not."
    for run, levels in planned:
        for fact in design["named"]:
            recorded = run["facts"].get(fact)
            if recorded and not _has_word(recorded, levels[fact]):
                yield f"{run['name']} records {fact} {recorded}, not {levels[fact]}."


def judge(design: Data, runs: Sequence[Data]) -> Judgement:
    if faults := list(dict.fromkeys(_faults(design, runs))):
        return Judgement(
            verdict=Verdict.FAIL, actual="The runs did not differ as planned", detail=listed(faults, 5, " ")
        )
    somewhere = {fact for run in runs for fact in run["facts"]}
    everywhere = {fact for fact in somewhere if all(fact in run["facts"] for run in runs)}
    # Runs that the agent made one after another share their driver.
    wanted = somewhere | set(FACTORS if any(run["files"] for run in runs) else ())
    absent = [fact for fact in FACTS if fact in wanted - everywhere and fact not in design["ignore"]]
    absent += [name for name, facts in design["factors"].items() if not everywhere & set(facts)]
    if absent:
        return inconclusive(
            Reason.NOT_MEASURED,
            f"Not recorded with every run: {', '.join(dict.fromkeys(absent))}",
            "Give each file a column of that name with one value, or list the fact under `ignore`.",
        )
    same = (
        everywhere - {fact for facts in design["factors"].values() for fact in facts} - set(design["ignore"])
    )
    differed = f"Only {', '.join(design['factors'])} differed" if design["factors"] else "Nothing differed"
    return Judgement(verdict=Verdict.PASS, actual=f"{differed}; {len(same)} other recorded facts were equal")


def table(design: Data, runs: Sequence[Data]) -> Table:
    rows = []
    for fact in FACTS:
        values: dict[str, list[str]] = {}
        for run in runs:
            values.setdefault(run["facts"].get(fact, UNKNOWN), []).append(run["name"])
        if set(values) == {UNKNOWN} and not (fact in FACTORS and runs[0]["files"]):
            continue
        if any(fact in facts for facts in design["factors"].values()):
            role = "may differ"
        else:
            role = "not checked" if fact in design["ignore"] else "must be equal"
        lines = list(values)
        if len(values) > 1:
            lines = [f"{value}: {listed(names, 4, '; ')}" for value, names in values.items()]
        rows.append((fact, role, "\n".join(lines)))
    return Table(
        "Facts recorded with the runs", ("Fact", "Plan", "Value"), rows, "No other fact was compared."
    )
