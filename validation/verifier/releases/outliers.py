"""How one figure is spread over a fleet's nodes and cards, for each model of device apart."""

import functools
from dataclasses import dataclass, field
from typing import NamedTuple

from validation.judging.planning import device_facts
from validation.schema.facts import Facts, value_of
from validation.schema.protocol import FrozenProtocol, OutlierRule
from validation.schema.results import Results
from validation.stats.outliers import fence


class DeviceFigure(NamedTuple):
    value: float
    target: str
    device: str | None


@dataclass
class FigureSpread:
    protocol: str
    case: str
    model: str
    title: str
    unit: str
    higher_is_better: bool
    rule: OutlierRule | None
    points: list[DeviceFigure] = field(default_factory=list)

    @functools.cached_property
    def limit(self) -> float | None:
        """Ask only once every point is in."""
        if self.rule is None or len(self.points) < self.rule.smallest_group:
            return None
        values = [point.value for point in self.points]
        return fence(values, self.rule.deviations, self.rule.share, higher_is_better=self.higher_is_better)

    @property
    def outliers(self) -> list[DeviceFigure]:
        """The worst first."""
        sign, limit = 1 if self.higher_is_better else -1, self.limit
        beyond = [point for point in self.points if limit is not None and sign * point.value < sign * limit]
        return sorted(beyond, key=lambda point: sign * point.value)


def model_of(facts: Facts, device: str | None = None) -> str:
    """Of a device, or of what a whole node computes with."""
    if device:
        return str(value_of(device_facts(device, facts) or {}, "device.name") or device)
    count = value_of(facts, "gpu.count")
    if not isinstance(count, int) or not count:
        return str(value_of(facts, "cpu.model") or "unknown")
    names = sorted({str(value_of(facts, f"gpu.{index}.name")) for index in range(count)})
    return f"{count} × {' and '.join(names)}"


class FigureSpreads(dict[tuple[str, str, str], FigureSpread]):
    def add(self, target: str, specification: FrozenProtocol, facts: Facts, results: Results) -> None:
        model = functools.cache(functools.partial(model_of, facts))
        for result in results.results:
            if figure := result.figure:
                key = specification.id, result.case, model(result.device)
                if key not in self:
                    self[key] = FigureSpread(
                        *key, result.title, figure.unit, figure.higher_is_better, specification.outliers
                    )
                self[key].points.append(DeviceFigure(figure.value, target, result.device))
