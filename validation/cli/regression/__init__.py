"""Commands that tell a regression from noise."""

from collections.abc import Callable

from validation.cli.regression.analyses import compare, error_rates, fleet
from validation.cli.regression.planning import plan, splits
from validation.cli.regression.runs import predict, tables

COMMANDS: tuple[Callable[..., None], ...] = (plan, splits, predict, error_rates, compare, fleet, tables)
