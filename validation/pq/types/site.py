"""What a protocol says about the site: its addresses and secrets, its meter and its prices."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from validation.pq.limits import Scope
from validation.schema.base import Model, Text
from validation.schema.fields import Command
from validation.schema.inputs import FileRef, Freeze
from validation.schema.service import Secret, Url
from validation.schema.workload import Positive

Price = Annotated[float, Field(ge=0)]


class Redfish(Model):
    url: Url  # of the chassis's EnvironmentMetrics or Power, or of a power Sensor
    user: Text | None = None
    password: Secret | None = None
    ca: FileRef | None = None

    @model_validator(mode="after")
    def _both(self) -> Self:
        if bool(self.user) != bool(self.password):
            raise ValueError("give both `user` and `password`, or neither.")
        return self


class MeterLog(Model):
    file: Text  # on the target, written while the test runs
    time: Text = "time"
    watts: Text = "watts"
    wait_s: Annotated[float, Field(ge=0, le=300)] = 10


class Meter(Model):
    redfish: Redfish | None = None
    ipmi: Command = ()
    log: MeterLog | None = None
    covers: Text = "the whole system"
    interval_s: Positive = 1

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, (self.redfish, self.ipmi, self.log))) != 1:
            raise ValueError("name exactly one of: redfish, ipmi, log.")
        if any(word.startswith(("-P", "-k", "-y", "--password")) for word in self.ipmi):
            raise ValueError("the command holds a secret, and records can never be erased. Use -E or -f.")
        return self

    def frozen(self, freeze: Freeze) -> tuple[dict[str, Any], tuple[str, ...]]:
        meter = self.model_dump(mode="json")
        if not (self.redfish and self.redfish.ca):
            return meter, ()
        meter["redfish"]["ca"] = freeze(self.redfish.ca)
        return meter, (meter["redfish"]["ca"],)


class Prices(Model):
    currency: Annotated[Text, Field(max_length=10)]
    per_hour: Price = 0
    per_kwh: Price = 0
    energy: Scope = "system"  # the meter whose reading is paid for
    samples_per_run: Annotated[int, Field(ge=1)] | None = None  # by default, those of the timed window

    @model_validator(mode="after")
    def _not_free(self) -> Self:
        if not self.per_hour and not self.per_kwh:
            raise ValueError("there is no price. Add `per_hour` or `per_kwh`.")
        return self
