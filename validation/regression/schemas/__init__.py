"""What a protocol says about each kind of regression test."""

from validation.regression.schemas.changes import Attribution, BeforeAfter, RepeatedRuns
from validation.regression.schemas.grids import GridTest, NoiseFloor
from validation.regression.schemas.rates import ErrorRates, FleetRatesTest

__all__ = [
    "Attribution",
    "BeforeAfter",
    "ErrorRates",
    "FleetRatesTest",
    "GridTest",
    "NoiseFloor",
    "RepeatedRuns",
]
