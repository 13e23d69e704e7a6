"""The types of regression test."""

from collections.abc import Callable
from typing import Any

from validation.regression import schemas
from validation.regression.wording import FLIPS, LOSS
from validation.schema.protocol import Test, TestType
from validation.schema.workload import STACK_FACTS

VERDICTS = (
    "A limit passes if its whole interval is on the good side. It fails if the interval is wholly on the bad "
    "side, also after Holm's correction for the number of limits. Otherwise it is inconclusive, as it is "
    "when samples, labels or predictions are missing."
)


def _test_type(name: str, schema: type[Test], method: str, verdicts: str = VERDICTS) -> TestType:
    def late(step: str) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            from validation.regression.analyses import steps  # few commands need NumPy

            return getattr(steps, step)(name, *args)

        return call

    return TestType(
        name=name,
        schema=schema,
        judge=lambda criterion, data, facts: late("judge")(criterion, data),
        method=f"{method} {verdicts}",
        depends_on=STACK_FACTS,
        compare=late("compare") if schema is schemas.ErrorRatesTest else None,
        read=late("read"),
        exhibits=late("exhibits"),
    )


TEST_TYPES = (
    _test_type(
        "error-rates",
        schemas.ErrorRatesTest,
        "Errors are counted by class and condition, each rate with the interval that the test names.",
    ),
    _test_type(
        "before-after", schemas.BeforeAfterTest, f"{LOSS} A new class is judged against its own target."
    ),
    _test_type(
        "repeated-runs",
        schemas.RepeatedRunsTest,
        "Each run is a fresh process, or is imported. The probability that a run before beats a run after is "
        "Mann-Whitney's U over the number of pairs. Levene's test and Cohen's d are reported beside it.",
        "It passes if Newcombe's whole interval is below the bar. It fails if it reaches the bar and the "
        "Mann-Whitney test is significant after Holm's correction. Otherwise it is inconclusive.",
    ),
    _test_type(
        "noise-floor",
        schemas.NoiseFloorTest,
        f"One configuration runs several times, in fresh processes. {FLIPS}",
    ),
    _test_type(
        "grid",
        schemas.GridTest,
        f"Each configuration runs in a process of its own, and is compared with the first. {LOSS} {FLIPS}",
    ),
    _test_type(
        "attribution",
        schemas.AttributionTest,
        "The baseline is repeated for its noise floor; then each change runs alone, and all run together. A "
        "cause is a change, or the interaction, whose joint interval lies above the noise floor. The verdict "
        f"is on the combined run. {LOSS}",
    ),
    _test_type(
        "fleet",
        schemas.FleetRatesTest,
        "Imported predictions are counted for each combination of the named columns and the class. A "
        "combination without samples is unknown; neither it nor one that mixes stacks can pass.",
    ),
)
