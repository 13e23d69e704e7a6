"""Tells a protocol whose version pins moved from one that was revised in any other way."""

from fnmatch import fnmatchcase

from validation.iq import catalogue, versions
from validation.iq.evaluation import clauses
from validation.schema.facts import Facts
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.requalification import MovedPin

# They name a release as a version does, though no scheme orders them.
_NAMED_RELEASES = ("os.name", "container.digest", "container.content", "container.declared_digest")
# What the tool words or derives. No verdict depends on it.
_UNJUDGED = {"cases": (), "source": "", "methods": {}, "defaults": ()}


def pinned_version(case: Case) -> str | None:
    """The one version that a case expects. A range, a pattern, a count or a setting is none."""
    fact, expect = case.criterion.get("fact"), case.criterion.get("expect")
    if case.request or not case.judge.startswith("fact/") or not isinstance(fact, str):
        return None
    if catalogue.entry_of(fact).form not in versions.SCHEMES and fact not in _NAMED_RELEASES:
        return None
    if fact.endswith(".capability") and fact.startswith(("gpu.", "device.", "torch.device.")):
        return None  # it is written as a version, but names a kind of hardware
    [clause, *others] = clauses(fact, expect)
    if others or clause.count or clause.each.form not in ("==", "equals") or "*" in clause.each.texts[0]:
        return None
    return clause.each.texts[0]


def moved_pin(protocol: str, old: Case, new: Case) -> MovedPin | None:
    """None unless the two differ in their pinned version, and in nothing else."""
    before, after = pinned_version(old), pinned_version(new)
    if not before or not after or before == after or old.criterion["fact"] != new.criterion["fact"]:
        return None
    fact = old.criterion["fact"]
    wording = new.expected.removesuffix(", for each") == f"{fact}: {after}"
    if not wording or new.model_copy(update={"criterion": old.criterion, "expected": old.expected}) != old:
        return None
    return MovedPin(protocol=protocol, test=old.test, fact=fact, before=before, after=after)


def moved_pins(old: FrozenProtocol, new: FrozenProtocol, facts: Facts) -> list[MovedPin] | None:
    """None if anything else differs, or if a pin moved to another version than `facts` have."""
    if old.model_copy(update=_UNJUDGED) != new.model_copy(update=_UNJUDGED):
        return None
    if len(old.cases) != len(new.cases):
        return None
    pins = []
    for before, after in zip(old.cases, new.cases, strict=True):
        if before == after or _respelt(before, after):
            continue
        pin = moved_pin(old.id, before, after)
        if pin is None:
            return None
        if {str(fact.value) for name, fact in facts.items() if fnmatchcase(name, pin.fact)} != {pin.after}:
            return None
        pins.append(pin)
    return pins


def _respelt(old: Case, new: Case) -> bool:
    """A pin that moved and came back may be written as "1.2" where it was "==1.2"."""
    version = pinned_version(old)
    criterion = new.criterion | {"expect": old.criterion.get("expect")}
    return (
        bool(version)
        and version == pinned_version(new)
        and new.model_copy(update={"criterion": criterion}) == old
    )
