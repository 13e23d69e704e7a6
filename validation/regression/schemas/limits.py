"""What the schemas share: limits, their words, and the check that they can be met."""

from collections.abc import Sequence

from validation.regression.schemas.plan import Data, LimitBound
from validation.regression.wording import PERCENT, PLAIN
from validation.schema.base import Model

PAIRED = "Tango's for the same samples, else Newcombe's"
NUMERIC = ("mae", "rmse", "bias")
WORDS = {
    "overall_error_rate": "error rate over all classes",
    "subgroup_error_rate": "error rate in each subgroup",
    "condition_error_rate": "error rate in each condition",
    "auroc": "AUROC",
    "mae": "mean absolute error",
    "rmse": "root mean squared error",
    "bias": "size of the mean error",
    "length_change": "change of mean output length",
}


def feasible(rules: Data) -> Data:
    from validation.regression.analyses import feasibility  # it needs NumPy, which most commands do not

    feasibility.check(rules)
    return rules


class RegressionLimits(Model):
    def bounds(self) -> dict[str, LimitBound]:
        return {name: bound for name, bound in self if bound is not None}

    def frozen(self) -> Data:
        return {name: bound.frozen() for name, bound in self.bounds().items()}

    def words(self) -> list[str]:
        plain = (*NUMERIC, "auroc")
        return [
            f"{WORDS.get(name, name.replace('_', ' '))} {bound.words(PLAIN if name in plain else PERCENT)}"
            for name, bound in self.bounds().items()
        ]


def sentence(parts: Sequence[str], sampling: str) -> str:
    limits = "; ".join(parts)
    return f"{limits[0].upper()}{limits[1:]}. {sampling}"
