"""Changes that are described beforehand, and how what happened compares with them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from validation.schema.change_rules import matches
from validation.schema.errors import InputError, suggest
from validation.schema.facts import Change, Facts, changes, printed, value_of
from validation.schema.usage import SEEN

ANY, REMOVED = "*", "absent"
_OPEN = (
    "package.",
    "dpkg.",
    "rpm.",
    "conda.",
    "env.",
    "input.",
    "protocol.",
    "requirement.",
    "module.",
    *SEEN,
)
# Facts that only restate a change, and that nobody should have to foresee.
_CONSEQUENCES = {
    "package.*": ("files.{name}", "packages.*", "module.{module}"),
    "package.numpy": ("numpy.*", "library.openblas.*"),
    "package.torch": ("torch.*", "library.*", "loaded.*", "cuda.runtime", "rocm.hip"),
    "nvidia.driver": ("nvidia.*", "cuda.driver", "gpu.*.gsp*", "library.cuda.*", "library.nvml.*"),
    "env.*": ("torch.default.*", "torch.threads"),
    "python.version": ("python.sha256",),
    "input.*": ("protocol.*", "input.{name}/*"),
    "read.*": ("protocol.*", "input.*.reads.json"),
    **dict.fromkeys(("dpkg.*", "rpm.*"), ("read./usr/*", "read./lib*", "read./bin/*", "read./etc/*")),
}
# What tells two machines apart whatever their software.
_OF_THE_MACHINE = ("host.*", "cpu.*", "network.*", "infiniband.*", "pci.*", "cgroup.*", "python.prefix")


def described(values: Mapping[str, str], known: Facts) -> list[Change]:
    """`values` gives each fact's next value: `*` for any, `absent` for none."""
    planned = []
    for typed, value in values.items():
        family, _, name = typed.partition(".")
        fact = f"package.{re.sub(r'[-_.]+', '-', name).lower()}" if family == "package" else typed
        if fact not in known and not fact.startswith(_OPEN) and not any(fnmatchcase(k, fact) for k in known):
            raise InputError(
                f"--set: there is no fact {fact}. {suggest(fact, known) or 'See `qualify inventory`.'}"
            )
        for each in [name for name in known if fnmatchcase(name, fact)] or [fact]:
            before = value_of(known, each)
            if value == REMOVED:
                planned.append(Change(fact=each, before=before, after=None, note="removed"))
            else:
                planned.append(
                    Change(
                        fact=each, before=before, after=value, note="changed" if each in known else "added"
                    )
                )
    return planned


def staged(released: Facts, staging: Facts) -> list[Change]:
    """How production would change if it got the staging target's software."""
    own = {name for facts in (released, staging) for name, fact in facts.items() if fact.identifying}
    return [
        c for c in changes(released, staging) if c.fact not in own and not matches(c.fact, _OF_THE_MACHINE)
    ]


def _consequences(fact: str) -> Iterable[str]:
    name = fact.partition(".")[2]
    for pattern, others in _CONSEQUENCES.items():
        if fnmatchcase(fact, pattern):
            yield from (other.format(name=name, module=name.replace("-", "_")) for other in others)


def _foresaw(plan: Change, actual: Change) -> bool:
    return matches(actual.fact, [plan.fact]) and printed(plan.after) in (ANY, printed(actual.after))


def concerns(planned: Sequence[Change], actual: Sequence[Change]) -> bool:
    return any(matches(change.fact, [plan.fact]) for plan in planned for change in actual)


def compared(planned: Sequence[Change], actual: Sequence[Change]) -> tuple[list[str], list[str]]:
    """The facts that changed and were not planned so, and those that were planned and did not change so."""
    realised = [plan for plan in planned if any(_foresaw(plan, change) for change in actual)]
    follow = [pattern for plan in realised for pattern in _consequences(plan.fact)]
    named = {plan.fact for plan in planned}
    unplanned = [
        change.fact
        for change in actual
        if not any(_foresaw(plan, change) for plan in realised)
        and (change.fact in named or not matches(change.fact, follow))
    ]
    return unplanned, [plan.fact for plan in planned if plan not in realised]
