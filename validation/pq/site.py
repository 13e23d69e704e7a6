"""What a protocol says about the site: its addresses and secrets, its meter and its prices."""

from typing import Annotated, Any, Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, Field, model_validator

from validation.agent.probes.variables import SECRET
from validation.model.base import Model, Text
from validation.model.protocol import FileRef, Freeze
from validation.model.system import Command, Variable
from validation.model.workload import Positive
from validation.pq.limits import Scope

Price = Annotated[float, Field(ge=0)]


def _address(url: str) -> str:
    parts = urlsplit(url)
    plain = url.isascii() and url.isprintable() and " " not in url
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not plain:
        raise ValueError("this is no address. Write https://HOST/PATH, with spaces and accents encoded.")
    if "@" in parts.netloc or any(SECRET.search(key) for key, _ in parse_qsl(parts.query)):
        raise ValueError("the address holds a secret, and records can never be erased. Remove it.")
    return url


Url = Annotated[Text, AfterValidator(_address)]


class Secret(Model):
    """Where the target keeps it. Only this place is recorded."""

    env: Variable | None = None
    file: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _never_written_out(cls, given: Any) -> Any:
        if not isinstance(given, dict) or ("env" in given) == ("file" in given):
            raise ValueError("a secret stays on the target. Write {env: VARIABLE} or {file: PATH}.")
        return given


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
