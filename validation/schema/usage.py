"""What tests were seen to use."""

import functools
from collections.abc import Iterable, Mapping

from pydantic import Field

from validation.portable.fact_names import FAMILIES, UNSTEADY, path_in, unnamed
from validation.schema.base import Model, later

ANYTHING = "*"  # it called a service, or not all that it did was seen
GPU = "gpu"
PROCESS = "process"  # it ran on the target, unlike a manual or an imported test
SERVICE = "service."
SEEN = (*FAMILIES, SERVICE)  # the families of facts that come from watching
State = str | list[str]  # what a read found: a digest, a folder's entries, or a few words


class ProcessUsage(Model):
    """One process. Reads and services are named as facts."""

    packages: tuple[str, ...] = ()  # by their facts' names, such as package.numpy and dpkg.libc6
    modules: dict[str, str] = Field(default_factory=dict)  # that no package owns, or that were not found
    elsewhere: bool = True
    unseen: tuple[str, ...] = ("a test's process could not be watched",)  # why some reads may be missing
    own: dict[str, State] = Field(default_factory=dict)
    system: dict[str, State] = Field(default_factory=dict)  # of the operating system and the interpreter
    services: dict[str, str] = Field(default_factory=dict)
    members: dict[str, dict[str, str]] = Field(default_factory=dict)  # of frozen folders
    written: tuple[str, ...] = ()
    unwatched: dict[str, str] = Field(default_factory=dict)  # this and the rest hold short digests
    variables: dict[str, str] = Field(default_factory=dict)  # that it read
    environment: dict[str, str] = Field(default_factory=dict)  # the other variables

    @property
    def reads(self) -> dict[str, State]:
        return {**self.own, **self.system, **self.services}

    @property
    def names(self) -> set[str]:
        modules = (f"module.{name}" for name in self.modules)
        return {PROCESS, *self.packages, *modules, *self.reads, *([ANYTHING] if self.elsewhere else [])}


class Usage(Model):
    """One run."""

    # Packages, module.NAME, reads, and the names above. A read that no test lists was made by all.
    tests: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    modules: dict[str, str] = Field(default_factory=dict)  # the digest of each one's code, or "absent"
    watched: bool = later(False)  # if not, only imports were seen
    unseen: tuple[str, ...] = later(())
    reads: dict[str, State] = later({})
    members: dict[str, dict[str, str]] = later({})
    written: tuple[str, ...] = later(())  # digests of the paths
    hints: dict[str, str] = later({})  # the variables and unwatched files that were read
    environment: dict[str, str] = later({})

    @functools.cached_property
    def _shared(self) -> set[str]:
        return self.reads.keys() - {name for names in self.tests.values() for name in names}

    def of(self, test: str) -> set[str]:
        if not self.watched or test not in self.tests:
            return {ANYTHING}
        return {*self.tests[test], *(self._shared if PROCESS in self.tests[test] else ())}


def compact(tests: Mapping[str, set[str]]) -> dict[str, tuple[str, ...]]:
    """As `Usage.tests` holds them."""
    ran = [names for names in tests.values() if PROCESS in names]
    shared = {name for name in set.intersection(*ran) if name.startswith(SEEN)} if ran else set()
    return {test: tuple(sorted(names - shared)) for test, names in tests.items()}


def together(reads: Iterable[Mapping[str, State]], written: Iterable[str]) -> dict[str, State]:
    """What any of the processes wrote is no input of another. `written` is as `Usage` holds it."""
    merged: dict[str, State] = {}
    outputs = set(written)
    for fact, state in (
        pair for own in reads for pair in own.items() if unnamed(path_in(pair[0])) not in outputs
    ):
        merged[fact] = state if merged.get(fact, state) == state else UNSTEADY
    return merged
