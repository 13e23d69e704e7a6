"""What a protocol says about each kind of regression test."""

from validation.regression.schemas.changes import AttributionTest, BeforeAfterTest, RepeatedRunsTest
from validation.regression.schemas.grids import GridTest, NoiseFloorTest
from validation.regression.schemas.rates import ErrorRatesTest, FleetRatesTest

__all__ = [
    "AttributionTest",
    "BeforeAfterTest",
    "ErrorRatesTest",
    "FleetRatesTest",
    "GridTest",
    "NoiseFloorTest",
    "RepeatedRunsTest",
]
