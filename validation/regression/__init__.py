"""Tells a regression from noise, class by class."""

import importlib
from collections.abc import Callable
from typing import Any

from validation.model.protocol import Kind, Test
from validation.model.workload import STACK_FACTS
from validation.regression import schemas
from validation.regression.wording import FLIPS

VERDICTS = (
    "A limit passes if its whole interval is on the good side. It fails if the interval is wholly on the bad "
    "side, also after Holm's correction for the number of limits. Otherwise it is inconclusive, as it is "
    "when samples, labels or predictions are missing. Clustered samples count as fewer, by their design "
    "effect."
)
LOSS = (
    "The loss of accuracy in each class is judged against its margin: on the same samples with Tango's score "
    "interval, with McNemar's exact test beside it, and on different samples with Newcombe's interval."
)


def _kind(name: str, schema: type[Test], method: str, verdicts: str = VERDICTS) -> Kind:
    def late(step: str) -> Callable[..., Any]:
        """Every command imports the kinds, and few need NumPy."""
        return lambda *args: getattr(importlib.import_module(f"{__name__}.analysis"), step)(name, *args)

    return Kind(
        name=name,
        schema=schema,
        judge=lambda criterion, data, facts: late("judge")(criterion, data),
        method=f"{method} {verdicts}",
        depends_on=STACK_FACTS,
        compare=late("compare") if schema is schemas.ErrorRates else None,
        read=late("read"),
        exhibits=late("exhibits"),
    )


KINDS = (
    _kind(
        "error-rates",
        schemas.ErrorRates,
        "Errors are counted by class and condition, each rate with the interval that the test names. AUROC "
        "takes the wider of DeLong's and Newcombe's intervals, and mean errors take Student's t. Earlier "
        f"runs are those that the target was qualified on. {LOSS}",
    ),
    _kind("before-after", schemas.BeforeAfter, f"{LOSS} A new class is judged against its own target."),
    _kind(
        "repeated-runs",
        schemas.RepeatedRuns,
        "Each run is a fresh process, or is imported. The probability that a run before beats a run after is "
        "Mann-Whitney's U over the number of pairs. Levene's test and Cohen's d are reported beside it.",
        "It passes if Newcombe's whole interval is below the bar. It fails if it reaches the bar and the "
        "Mann-Whitney test is significant after Holm's correction. Otherwise it is inconclusive.",
    ),
    _kind(
        "noise-floor",
        schemas.NoiseFloor,
        f"One configuration runs several times, in fresh processes. {FLIPS}",
    ),
    _kind(
        "grid",
        schemas.Grid,
        f"Each configuration runs in a process of its own, and is compared with the first. {LOSS} {FLIPS}",
    ),
    _kind(
        "attribution",
        schemas.Attribution,
        "The baseline is repeated for its noise floor; then each change runs alone, and all run together. A "
        "cause is a change, or the interaction, whose joint interval lies above the noise floor. The verdict "
        f"is on the combined run. {LOSS}",
    ),
    _kind(
        "fleet",
        schemas.Fleet,
        "Imported predictions are counted for each combination of the named columns and the class. A "
        "combination without samples is unknown; neither it nor one that mixes stacks can pass.",
    ),
)
