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


def _faults(design: Data, runs: Sequence[Data]) -> Iterator[str]:
    """`design` has the facts of each factor, and each run's level of each factor."""
    planned = list(zip(runs, design["levels"], strict=True))
    for (one, ours), (other, theirs) in itertools.combinations(planned, 2):
        known = [fact for fact in FACTS if fact in one["facts"] and fact in other["facts"]]
        differ = [f for f in known if len({key(run["facts"][f], versions=True) for run in (one, other)}) > 1]
        varied = {name: facts for name, facts in design["factors"].items() if ours[name] != theirs[name]}
        pair = f"{one['name']} and {other['name']}"
        for fact in differ:
            if fact not in design["ignore"] and not any(fact in facts for facts in varied.values()):
                yield f"{fact} differs between {pair}: {one['facts'][fact]} and {other['facts'][fact]}."
        for name, facts in varied.items():
            if set(facts) & set(known) and not set(facts) & set(differ):
                yield f"{name} was to differ between {pair}, and did not."
    for run, levels in planned:
        for fact in design["named"]:
            seen = run["facts"].get(fact)
            if seen and not re.search(
                rf"(?<![^\W_]){re.escape(levels[fact])}(?![^\W_])", seen, re.IGNORECASE
            ):
                yield f"{run['name']} records {fact} {seen}, not {levels[fact]}."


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
        if set(values) != {UNKNOWN} or (fact in FACTORS and runs[0]["files"]):
            varied = any(fact in facts for facts in design["factors"].values())
            role = "may differ" if varied else "not checked" if fact in design["ignore"] else "must be equal"
            said = [
                v if len(values) == 1 else f"{v}: {listed(names, 4, '; ')}" for v, names in values.items()
            ]
            rows.append((fact, role, "\n".join(said)))
    return Table(
        "Facts recorded with the runs", ("Fact", "Plan", "Value"), rows, "No other fact was compared."
    )
