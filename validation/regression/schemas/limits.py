"""What the schemas share: limits, their words, and the check that they can be met."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, Field, model_validator

from validation.regression import wording
from validation.regression.wording import PERCENT, PLAIN
from validation.schema.base import Model, Text
from validation.schema.workload import Positive

Data = dict[str, Any]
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


def _inside(share: float) -> float:
    if not 0 < share < 1:
        raise ValueError(
            f"{share:g} could never pass, or never fail. Write a share between 0 and 1: 0.02 is 2%."
        )
    return share


Share = Annotated[float, AfterValidator(_inside)]


class LimitBound(Model):
    """A limit for every class, and others `for` some. A bare number is the former."""

    side: ClassVar[str]
    own: dict[Text, Share] = Field(default_factory=dict, alias="for")

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {cls.side: value}

    def frozen(self) -> Data:
        return {"limit": getattr(self, self.side), "for": self.own}

    def words(self, unit: str = PERCENT) -> str:
        general = getattr(self, self.side)
        parts = [wording.limit(general, unit)] if general else []
        parts += [f"{wording.limit(limit, unit)} for {name}" for name, limit in self.own.items()]
        return f"{self.side.replace('_', ' ')} {', '.join(parts)}"


class Ceiling(LimitBound):
    side = "at_most"
    at_most: Share | None = None


class Floor(LimitBound):
    side = "at_least"
    at_least: Share | None = None


class Margin(Ceiling):
    at_most: Share


class MagnitudeCeiling(Ceiling):
    at_most: Positive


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
