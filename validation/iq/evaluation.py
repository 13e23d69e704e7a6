"""Holds an inventory against an expectation: of one fact, of every match of `*`, or of a count."""

import re
from dataclasses import dataclass
from typing import Any

from validation.iq import catalogue
from validation.iq.expectation import Expectation, every, holds, parse
from validation.iq.values import show
from validation.portable.variables import ALLOWED, PERSONAL
from validation.schema.errors import suggest
from validation.schema.facts import Fact, Facts, value_of
from validation.schema.protocol import Condition

MAX_SHOWN = 16
PSEUDONYM = "pseudonym-"  # how a masked value starts
_OF_HASHES = ("packages.damaged", "packages.altered", "packages.missing")


@dataclass(frozen=True)
class Clause:
    each: Expectation
    count: Expectation | None = None  # how many matches must meet `each`; None: all, and at least one

    def __str__(self) -> str:
        return f"{self.each}, for {self.count} of them" if self.count else str(self.each)


@dataclass(frozen=True)
class ExpectationOutcome:
    truth: bool | None
    actual: str
    detail: str = ""


def clauses(name: str, written: Any) -> list[Clause]:
    """Raises ValueError, with a remedy, for a malformed expectation."""
    try:
        parts = written.get("all_of") if isinstance(written, dict) and len(written) == 1 else None
        if parts and isinstance(parts, list | tuple):
            return [clause for part in parts for clause in clauses(name, part)]
        if not (isinstance(written, dict) and "count" in written):
            return [Clause(parse(written, name))]
        if "*" not in name or written.keys() - {"count", "of"}:
            raise ValueError("`count` goes with `of` and a fact with `*`, as in {count: 8, of: NVIDIA H200}")
        return [Clause(parse(written.get("of", "present"), name), parse(written["count"], "gpu.count"))]
    except ValueError as cause:
        raise ValueError(str(cause) if str(cause).endswith((".", "?")) else f"{cause}.") from cause


def wording(name: str, written: Any) -> str:
    stated = clauses(name, written)
    words = " and ".join(f"({c})" if len(stated) > 1 and c.each.form == "one_of" else str(c) for c in stated)
    return f"{words}, for each" if "*" in name and not any(c.count for c in stated) else words


def _gap(name: str, facts: Facts) -> str | None:
    """Why the inventory's silence on a fact does not show that it is absent."""
    family, _, rest = name.partition(".")
    probe = facts.get(f"probe.{catalogue.PROBE_OF.get(catalogue.pattern_of(name) or '')}")
    if probe is not None and probe.value is not True:
        return probe.reason or "Not read."
    if not facts:
        return "Not read: there is no inventory."
    if family in ("site", "artifact") and "*" not in rest:
        hint = suggest(name, [known for known in facts if known.startswith(f"{family}.")])
        return f"Not read: no probe defines it. {hint or 'Add it under `probes`.'}"
    extra = value_of(facts, "python.extra_variables")
    if (
        family == "env"
        and "*" not in rest
        and rest not in (*ALLOWED, *(extra if isinstance(extra, list) else ()))
    ):
        return (
            f"Not read: not on the allow-list. {suggest(rest, ALLOWED) or 'Add it to `env` under `probes`.'}"
        )
    if name in ("device.uuid", "device.capability") and value_of(facts, "device.type") == "cpu":
        return None
    return "Not read: the case has no such device fact." if family == "device" else None


def look_up(name: str, facts: Facts) -> Fact | None:
    """None only if the fact is known to be absent."""
    if name in facts:
        return facts[name]
    gap = _gap(name, facts)
    return Fact(value=None, source="", reason=gap) if gap else None


def _matches(name: str, facts: Facts) -> tuple[dict[str, str], str | None]:
    """Each fact that `name` stands for, with the text of its `*`; and why there may be more."""
    if "*" not in name:
        return {name: ""}, None
    if ".N." in (catalogue.pattern_of(name) or ""):
        # By the count, so that a GPU which lacks the fact is judged too.
        count = look_up(f"{name.partition('*')[0]}count", facts)
        if count is not None and isinstance(count.value, int):
            return {name.replace("*", str(index)): str(index) for index in range(count.value)}, None
        gap = (count and count.reason) or "Not read: their number is unknown."
    else:
        gap = _gap(name, facts) or ""
    pattern = re.compile("(.*)".join(map(re.escape, name.split("*"))))
    return {known: match[1] for known in facts if (match := pattern.fullmatch(known))}, gap or None


def is_masked(fact: Fact | None) -> bool:
    value = fact.value if fact and fact.identifying else None
    return str(value[0] if isinstance(value, list) and value else value).startswith(PSEUDONYM)


def unchecked(package: str, facts: Facts) -> bool:
    """Whether no hash vouches for the package's code."""
    if package.startswith("conda."):
        return package not in facts
    lists = (value_of(facts, name) for name in ("packages.unrecorded", "packages.editable"))
    return f"files.{package}" not in facts or any(
        isinstance(names, list) and package in names for names in lists
    )


def _hidden_by_mask(name: str, leaf: Expectation) -> bool:
    if leaf.form == "same_as" or all(text.startswith(PSEUDONYM) for text in leaf.texts):
        return False
    # A variable is masked only for what its value holds, so it differs from any text without that.
    plain = leaf.form in ("==", "!=", "equals") and not PERSONAL.search(leaf.texts[0])
    return not (name.startswith("env.") and plain)


def _one(name: str, star: str, expectation: Expectation, facts: Facts) -> ExpectationOutcome:
    def other(known: str) -> Fact | None:
        return look_up(known.replace("*", star), facts)

    def words(fact: Fact | None) -> str:
        return "absent" if fact is None else show(fact)

    fact = look_up(name, facts)
    beside = "; ".join(f"{n.replace('*', star)} is {words(other(n))}" for n in expectation.others())
    actual = f"{words(fact)} ({beside})" if beside else words(fact)
    leaves = expectation.leaves()
    if is_masked(fact) and any(_hidden_by_mask(name, leaf) for leaf in leaves):
        return ExpectationOutcome(
            None, actual, "Cannot compare: expect the pseudonym that `qualify inventory` shows."
        )
    try:
        truth = holds(expectation, fact, catalogue.entry_of(name).form, other)
    except ValueError as cause:
        return ExpectationOutcome(None, actual, f"Cannot compare: {cause}.")
    if truth and name in _OF_HASHES:
        texts = [text for leaf in leaves if leaf.form in ("excludes", "contains") for text in leaf.texts]
        named = [text.partition(": ")[0] for text in texts]
        if unknown := ", ".join(package for package in named if unchecked(package, facts)):
            return ExpectationOutcome(None, actual, f"Not checked: no recorded hashes cover {unknown}.")
    return ExpectationOutcome(truth, actual)


def _listed(outcomes: dict[str, ExpectationOutcome]) -> str:
    if len(outcomes) > 1 and len(actuals := {outcome.actual for outcome in outcomes.values()}) == 1:
        return f"{actuals.pop()} (all {len(outcomes)})"
    ordered = sorted(outcomes.items(), key=lambda item: item[1].truth is True)
    shown = [f"{name}: {outcome.actual}" for name, outcome in ordered[:MAX_SHOWN]]
    if len(ordered) > MAX_SHOWN:
        shown.append(f"and {len(ordered) - MAX_SHOWN} more")
    return "; ".join(shown)


def _clause(name: str, clause: Clause, facts: Facts) -> ExpectationOutcome:
    names, gap = _matches(name, facts)
    outcomes = {known: _one(known, star, clause.each, facts) for known, star in names.items()}
    if "*" not in name:
        return outcomes[name]
    truths = [outcome.truth for outcome in outcomes.values()]
    actual = "; ".join(filter(None, [_listed(outcomes), gap and f"unreadable ({gap})"])) or "there is none"
    detail = next((outcome.detail for outcome in outcomes.values() if outcome.detail), "")
    if clause.count:
        met = truths.count(True)
        possible = {
            holds(clause.count, Fact(value=number, source=""), "number", facts.get)
            for number in range(met, met + truths.count(None) + 1)
        }
        truth = None if gap or len(possible) > 1 else possible.pop()
        if truth and None in truths:  # a test of an unreadable fact never passes
            truth = None
        return ExpectationOutcome(truth, f"{met} of {len(truths)}: {actual}", detail)
    if not truths and not gap:
        open_family = "NAME" in (catalogue.pattern_of(name) or "")
        return ExpectationOutcome(open_family and clause.each.form == "absent", actual)
    return ExpectationOutcome(every([*truths, None if gap else True]), actual, detail)


def evaluate(name: str, written: Any, facts: Facts) -> ExpectationOutcome:
    name = catalogue.normalised(name)
    outcomes = [_clause(name, clause, facts) for clause in clauses(name, written)]
    truth = every(outcome.truth for outcome in outcomes)
    return next(outcome for outcome in outcomes if outcome.truth is truth)


def check_condition(condition: Condition) -> None:
    """Raises ValueError for a misspelt fact or a malformed expectation."""
    for name, written in condition.items():
        known = catalogue.checked(name, device=True)
        try:
            clauses(known, written)
        except ValueError as cause:
            raise ValueError(f"{name}: {cause}") from cause


def applies(condition: Condition, facts: Facts) -> tuple[bool | None, str]:
    """Whether every expectation holds, or None if an unreadable fact leaves that open; and why not."""
    outcomes = {name: evaluate(name, written, facts) for name, written in condition.items()}
    truth = every(outcome.truth for outcome in outcomes.values())
    if truth:
        return True, ""
    name, outcome = next(item for item in outcomes.items() if item[1].truth is truth)
    needed = wording(catalogue.normalised(name), condition[name])
    return truth, f"needs {name} {needed}; found {outcome.actual}. {outcome.detail}".removesuffix(". ")
