"""The schemas of `system.yaml` and `requirements.yaml`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from validation.schema import hostlist
from validation.schema.base import Identifier, Model, Text
from validation.schema.encoding import checked
from validation.schema.fields import Command, OneOrMore, Variable
from validation.schema.workload import Workload

Risk = Annotated[
    Literal["high", "medium", "low"],
    BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value),
]


def device_name(text: str) -> str:
    name = text.strip().lower()
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9]\d*))?", name):
        raise ValueError(f"'{text}' is not a device. Write cpu, cuda (every GPU) or cuda:N.")
    return name


class Container(Model):
    """With `image`, the tool starts the container and observes its digest. Without, `digest` is a claim."""

    runtime: Literal["docker", "podman", "apptainer", "singularity", "enroot"]
    image: Annotated[str, StringConstraints(pattern=r"^[^\s-][^\n]*$")] | None = None
    digest: Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-f]{64}$")] | None = None
    options: Command = ()  # for the runtime, such as `--gpus all` or `--nv`
    program: Text | None = None  # the runtime's path, if it is not on the PATH

    @model_validator(mode="after")
    def _complete(self) -> "Container":
        if self.image is None and (self.digest is None or self.options or self.program):
            raise ValueError(
                "name the `image` to start, or only the `digest` of one that the launcher starts."
            )
        return self


def _hosts(texts: tuple[str, ...]) -> tuple[str, ...]:
    hosts = hostlist.expand(texts)
    if bool(hosts) != bool(texts) or len({host.rpartition("@")[2] for host in hosts}) < len(hosts):
        raise ValueError("name at least one host, and each only once.")
    return tuple(hosts)


Hosts = Annotated[tuple[str, ...], OneOrMore, AfterValidator(_hosts)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$")]
Count = Annotated[int, Field(ge=1)]


class Slurm(Model):
    """What each node's job asks for."""

    partition: Word | None = None
    nodes: Hosts = ()  # by default, all of the partition
    account: Word | None = None
    qos: Word | None = None
    gpus: Annotated[str, StringConstraints(pattern=r"^([\w.-]+:)?[1-9][0-9]*$")] | None = None  # 8, or h100:8
    cpus: Count | None = None
    memory: Annotated[str, StringConstraints(pattern=r"^[0-9]+[KMGT]?$")] | None = None
    exclusive: bool = True
    time: Annotated[str, StringConstraints(pattern=r"^([0-9]+-)?[0-9]+(:[0-9]+){0,2}$")] | None = None
    wait_s: Annotated[float, Field(gt=0)] | None = None  # in the queue, for a run
    mpi: Word = "pmix"  # srun's plugin
    options: Command = ()  # for the job
    step_options: Command = ()  # for each srun within it

    @model_validator(mode="after")
    def _names_nodes(self) -> "Slurm":
        if not self.partition and not self.nodes:
            raise ValueError("name the `partition`, the `nodes`, or both.")
        if any("@" in node for node in self.nodes):
            raise ValueError("a Slurm node has no user name. Remove it from `nodes`.")
        return self


class Target(Model):
    """A Python interpreter, how to reach it, and the devices to qualify. With nodes, it is a fleet."""

    python: Text | None = None  # None: this tool's interpreter, or `python3` behind a launcher
    # Stated, never detected at run time: a run must not pass on the CPU because the GPU is gone.
    device: Annotated[tuple[Annotated[str, AfterValidator(device_name)], ...], OneOrMore, Field(min_length=1)]
    launcher: Command = ()
    container: Container | None = None
    env: dict[Variable, str] = Field(default_factory=dict)
    modules: Annotated[tuple[Text, ...], OneOrMore] = ()
    setup: Text | None = None  # a script on the target, sourced before the interpreter starts
    start_timeout_s: Annotated[float, Field(gt=0)] = 120
    hosts: Hosts = ()  # each is added to the launcher, which is ssh by default
    slurm: Slurm | None = None  # its commands run behind the launcher
    parallel: Annotated[int, Field(ge=1, le=1000)] = 64  # nodes at work at once
    mpi_launcher: Command = ()

    @model_validator(mode="after")
    def _one_way(self) -> "Target":
        if self.hosts and self.slurm:
            raise ValueError("give `hosts` or `slurm`, not both. Slurm's nodes go under `slurm: nodes:`.")
        return self

    @property
    def is_fleet(self) -> bool:
        return bool(self.hosts or self.slurm)

    @property
    def is_indirect(self) -> bool:
        """Whether its paths may mean something else than they do here."""
        contained = self.container and self.container.image
        return bool(self.launcher or contained or self.is_fleet or self.through())

    def through(self) -> list[str]:
        """What stands between the launcher and the interpreter."""
        return []


def fleet_of(target: str) -> str | None:
    """A fleet's node is the target FLEET/NODE."""
    fleet, slash, _ = target.partition("/")
    return fleet if slash else None


def applies_to(targets: Sequence[str], target: str) -> bool:
    """Whether a protocol for `targets` is for `target`. None is all."""
    return not targets or (fleet_of(target) or target) in targets


class Privacy(Model):
    store: Text  # a folder outside Git, for per-sample and free-text evidence
    pseudonyms: bool = False


# The documents that a set can add to protocols, reports and the summary, with their IDs.
DOCUMENT_IDS = {
    "plan": "VAL-PLAN",
    "description": "SYS-DESC",
    "requirements": "USER-REQ",
    "risks": "RISK-ASSESSMENT",
    "configuration": "CONFIG-SPEC",
    "regulations": "REG-XREF",
    "traceability": "TRACE",
    "audit-trail": "AUDIT-TRAIL",
}


# The combined set's plan has the full set's other early documents, and the change rules, as its sections.
_SETS = {"combined": ("plan", "traceability", "audit-trail"), "full": tuple(DOCUMENT_IDS), "light": ()}


class DocumentSettings(Model):
    set: Annotated[tuple[Text, ...], OneOrMore] = ("light",)
    company: str = ""
    logo: Text | None = None
    paper: Literal["A4", "Letter"] | None = None
    numbering: Text | None = None

    @field_validator("set")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in names if name.lower() not in (*_SETS, *DOCUMENT_IDS)]:
            raise ValueError(
                f"'{unknown[0]}' is no document. Write {', '.join(_SETS)}, "
                f"or some of: {', '.join(DOCUMENT_IDS)}."
            )
        return tuple(name.lower() for name in names)

    @field_validator("numbering")
    @classmethod
    def _tells_apart(cls, scheme: str | None) -> str | None:
        rest = re.sub(r"\{(id|type|year|n(:0[1-9])?)\}", "", scheme or "")
        if scheme and ("{" in rest or "}" in rest or not re.search(r"\{(id|n)\b", scheme)):
            raise ValueError("use {id} or {n}, and optionally {type} and {year}, as in 'VAL-{year}-{n:04}'.")
        return scheme

    @property
    def chosen(self) -> list[str]:
        named = {each for name in self.set for each in _SETS.get(name, (name,))}
        return [name for name in DOCUMENT_IDS if name in named]

    @property
    def is_combined(self) -> bool:
        return "combined" in self.set


class SystemDescription(Model):
    """What every document prints about the system."""

    name: Text
    description: Text
    intended_use: Text
    risk: Risk


def _category(value: Any) -> Any:
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


class System(SystemDescription):
    gamp_category: Annotated[Literal[1, 3, 4, 5] | None, BeforeValidator(_category)] = None
    environment: str = ""  # where and under which conditions it operates
    risk_scheme: dict[Text, Risk] = Field(
        default_factory=dict
    )  # the site's ratings, and what each stands for
    encoding: Annotated[Text, AfterValidator(checked)] | None = None  # of the files that are not Unicode
    documents: DocumentSettings = Field(default_factory=DocumentSettings)
    targets: Annotated[dict[Identifier, Target], Field(min_length=1)]
    workloads: dict[Identifier, Workload] = Field(default_factory=dict)
    privacy: Privacy | None = None
    built_by: Annotated[tuple[Text, ...], OneOrMore] = ()  # a release says whether they also tested it


class Requirement(Model):
    id: Identifier
    text: Text
    risk: Risk = "medium"
    rating: str = ""  # the risk in the site's own scheme
    hazard: str = ""  # what could go wrong


class Requirements(Model):
    requirements: Annotated[tuple[Requirement, ...], Field(min_length=1)]

    @field_validator("requirements")
    @classmethod
    def _unique(cls, value: tuple[Requirement, ...]) -> tuple[Requirement, ...]:
        if twice := [name for name, count in Counter(item.id for item in value).items() if count > 1]:
            raise ValueError(f"{', '.join(twice)} is used twice. Give each requirement its own id.")
        return value
