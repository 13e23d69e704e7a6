"""Maps changes to tests. Whatever is not known to be out of a change's reach is repeated."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from validation.judging.carry_forward import by_test, unchanged
from validation.judging.intended_use import judged_together
from validation.judging.test_types import compares_outputs, lists_reads, type_of
from validation.portable.fact_names import path_in
from validation.schema.assessment import Impact, ScopeDecision
from validation.schema.change_rules import ChangeRule, ChangeRules, matches
from validation.schema.facts import Change
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.system import Risk
from validation.schema.usage import ANYTHING, GPU, SEEN
from validation.verifier.releases.release import RecordedRun, Release

_RISKS: tuple[Risk, ...] = ("low", "medium", "high")
SPECIFIED = ("protocol.", "requirement.", "input.")  # the specifications say which tests these reach
_WATCHED = ("package.", "dpkg.", "rpm.", "conda.", "module.")
_OF_GPUS = ("gpu.", "nvidia.", "amd.", "cuda.", "rocm.", "torch.device.")
Uses = Mapping[tuple[str, str], set[str]]  # by protocol and test
_ORDER = ("omit", "probe", "repeat")


def subjects(change: Change) -> set[str] | None:
    """The names under which a test would be seen to use what changed. None: use cannot be seen."""
    family, _, name = change.fact.partition(".")
    if "readable" in change.note:
        return None
    if family == "packages" and isinstance(change.before, list) and isinstance(change.after, list):
        # These list faults of installation, each starting with its package.
        named = [re.match(r"([a-z0-9.-]+)(:| \(|$)", line) for line in {*change.before} ^ {*change.after}]
        return {f"{p}{m[1]}" for m in named if m for p in ("", "package.")} if all(named) else None
    if family == "files":
        return {name, f"package.{name}"}
    if change.fact.startswith(SEEN):
        return {change.fact}
    if change.fact.startswith(_WATCHED):
        return {change.fact.partition(":")[0]}
    return {GPU} if change.fact.startswith(_OF_GPUS) else None


@dataclass(frozen=True)
class _Ruled:
    change: Change
    subjects: set[str] | None
    rule: ChangeRule | None


def assess(
    changes: Sequence[Change],
    release: Release,
    specifications: Iterable[FrozenProtocol],
    rules: ChangeRules,
    anew: Uses | None = None,
) -> Impact:
    """`anew` is what tests were seen to use on the changed stack. Without it, this is a forecast."""
    uses, of_workloads = {}, set[str]()
    for name, tested in release.tested.items():
        for test, cases in by_test(tested.specification).items():
            # A person or a file gives the others' results, so only `depends_on` says what moves them.
            runs = any(case.request and not case.request.local for case in cases)
            uses[name, test] = (
                tested.usage.of(test) | (anew or {}).get((name, test), set()) if runs else set()
            )
            of_workloads |= uses[name, test] if compares_outputs(cases[0]) else set()
    used = set[str]().union(*uses.values())
    ruled = [_ruled(change, rules, used) for change in changes if not change.fact.startswith(SPECIFIED)]
    ruled.sort(key=lambda each: not each.change.fact.startswith("package."))  # the plainest reason first
    tests = [
        decision
        for specification in sorted(specifications, key=lambda s: (s.kind, s.id))
        for decision in _decide(specification, release.tested.get(specification.id), changes, ruled, uses)
    ]
    changed = {name for each in ruled for name in each.subjects or ()}
    return Impact(
        changes=tuple(changes),
        rules={each.change.fact: each.rule.id for each in ruled if each.rule},
        standing=0 < len(changes) == sum(bool(each.rule and each.rule.standing) for each in ruled),
        tests=tuple(tests),
        unused=sorted(changed - of_workloads) if of_workloads and ANYTHING not in of_workloads else (),
    )


def _ruled(change: Change, rules: ChangeRules, used: set[str]) -> _Ruled:
    names = subjects(change)
    unused = names is not None and not used & {*names, ANYTHING}
    fitting = (r for r in rules.rules if matches(change.fact, r.changes) and (unused or not r.only_if_unused))
    return _Ruled(change, names, next(fitting, None))


def _decide(
    specification: FrozenProtocol,
    before: RecordedRun | None,
    changes: Sequence[Change],
    ruled: Sequence[_Ruled],
    uses: Uses,
) -> list[ScopeDecision]:
    risks = {item.id: item.risk for item in specification.requirements}
    same = unchanged(before.specification, specification) if before else set()
    tests, moved, decisions = by_test(specification), {change.fact for change in changes}, []
    for name, cases in tests.items():
        test = ScopeDecision(
            id=name,
            protocol=specification.id,
            kind=specification.kind,
            title=cases[0].title.partition(": ")[0] if len(cases) > 1 else cases[0].title,
            verifies=cases[0].verifies,
            risk=max(
                (risks.get(each, "high") for each in cases[0].verifies), key=_RISKS.index, default="high"
            ),
            action="omit",
            reason="Nothing changed that it rests on.",
        )
        if why := _required(specification, cases, name in same, moved):
            decisions.append(_as(test, "repeat", why, required=True))
        elif ANYTHING in (own := uses.get((specification.id, name), {ANYTHING})):
            decisions.append(_as(test, "repeat", _unseen(before), required=True))
        elif why := _declared(cases, moved):
            decisions.append(_as(test, "repeat", why))
        else:
            decisions.append(_strictest(test, [_by_rule(test, cases[0], own, each, tests) for each in ruled]))
    return _completed(decisions, before)


def _unseen(before: RecordedRun | None) -> str:
    if before and not before.usage.watched:
        return "What it reads was not watched when it was released."
    why = before and next(iter(before.usage.unseen), None)
    return (
        f"Not all that it depends on was seen: {why or 'it calls a service, or did not run on this stack'}."
    )


def _as(test: ScopeDecision, action: str, reason: str, **more: object) -> ScopeDecision:
    return test.model_copy(update={"action": action, "reason": reason, **more})


def _required(
    specification: FrozenProtocol, cases: Sequence[Case], same: bool, moved: set[str]
) -> str | None:
    if specification.kind == "iq" or not all(case.request for case in cases):
        return "The installation is checked after every change."
    if compares_outputs(cases[0]) or lists_reads(cases[0]):
        return "The workload's outputs and reads are compared after every change."
    if inputs := moved & {f"input.{name}" for case in cases if case.request for name in case.request.inputs}:
        return f"It reads {min(inputs).removeprefix('input.')}, which changed."
    if not same:
        return "It is new, or was revised."
    if "target.device" in moved:
        return "The target's devices changed."
    ids = {case.id for case in cases}
    bound = {fact for each in specification.limitations if ids & set(each.cases) for fact in each.versions}
    return f"Its known limitation is bound to {min(moved & bound)}, which changed." if moved & bound else None


def _declared(cases: Sequence[Case], moved: set[str]) -> str | None:
    patterns = {*cases[0].depends_on, *(f"requirement.{name}" for name in cases[0].verifies)}
    for case in cases:
        patterns |= {fact for condition in (case.when, *case.when.get("either", ())) for fact in condition}
    hit = min((fact for fact in moved if matches(fact, patterns)), default=None)
    return hit and f"It depends on {hit}, which changed."


def _by_rule(
    test: ScopeDecision, case: Case, uses: set[str], ruled: _Ruled, siblings: Iterable[str]
) -> ScopeDecision:
    fact, rule, kind = ruled.change.fact, ruled.rule, type_of(case.judge)
    if rule is None and fact.startswith(SEEN):
        if fact in uses:
            return _as(test, "repeat", f"It depends on {path_in(fact)}, which changed.")
        return _as(test, "omit", f"It was not seen to use {path_in(fact)}.")
    if rule is None:
        return _as(test, "repeat", f"No approved rule knows {fact}.")
    if kind and not matches(fact, kind.depends_on):
        return _as(test, "omit", f"Tests of the type {kind.name} do not depend on {fact}.")
    if not test.among(rule.repeat):
        return _as(test, "omit", f"Rule {rule.id} does not repeat it for {fact}.")
    seen = ruled.subjects is None or bool(ruled.subjects & uses)
    if rule.only_users and not seen:
        return _as(test, "omit", f"It was not seen to use {fact} (rule {rule.id}).")
    if _RISKS.index(test.risk) < _RISKS.index(rule.from_risk):
        return _as(test, "omit", f"Its risk is {test.risk}, and rule {rule.id} starts at {rule.from_risk}.")
    if (probe := rule.probe) and not probe.covers(test.id) and any(map(probe.covers, siblings)):
        room = f" with {probe.margin:.0%} to spare" if probe.margin else ""
        reason = f"Rule {rule.id} repeats it for {fact}, unless {', '.join(probe.tests)} passes{room}."
        return _as(test, "probe", reason, probes=(probe,))
    return _as(test, "repeat", f"Rule {rule.id} repeats it for {fact}.")


def _strictest(test: ScopeDecision, decisions: Sequence[ScopeDecision]) -> ScopeDecision:
    first = max(decisions, key=lambda decision: _ORDER.index(decision.action), default=test)
    more = sum(decision.action == first.action for decision in decisions) - 1
    rest = f" Likewise for {more} more change{'s' if more > 1 else ''}." if more > 0 else ""
    probes = tuple(dict.fromkeys(probe for decision in decisions for probe in decision.probes))
    return _as(first, first.action, first.reason + rest, probes=probes if first.action == "probe" else ())


def _completed(tests: list[ScopeDecision], before: RecordedRun | None) -> list[ScopeDecision]:
    """A protocol that runs at all also runs its probes, and whatever did not pass last time."""
    if before is None or all(test.action == "omit" for test in tests):
        return tests
    unpassed = {result.test for result in before.results.unpassed}
    together = judged_together(before.specification, before.results)
    probes = {probe for test in tests for probe in test.probes}
    return [
        _as(test, "repeat", "It did not pass last time.", required=True)
        if test.id in unpassed and not test.required
        else _as(test, "repeat", "Faults are judged by the calls that are seen beside them.", required=True)
        if test.id in together and not test.required
        else _as(test, "repeat", "It is a probe for other tests.")
        if test.action != "repeat" and any(probe.covers(test.id) for probe in probes)
        else test
        for test in tests
    ]
