"""Old beside new, in words, for two versions of a protocol, of the change rules, or of a plan."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from validation.change.limits import Path, effect_on_fact, effect_on_limit
from validation.judging.carry_forward import by_test
from validation.judging.test_types import compares_outputs, lists_reads
from validation.oq.models import outputs
from validation.oq.models.common import listed
from validation.schema.change_rules import ChangeRule, ChangeRules
from validation.schema.content import Section
from validation.schema.exhibits import Table
from validation.schema.facts import Change, sides
from validation.schema.protocol import Case, FrozenProtocol
from validation.schema.system import Requirement
from validation.verifier.releases.pins import pinned_version

Effect = Literal["loosened", "removed", "changed", "tightened", "added", "version moved"]
EFFECTS: tuple[Effect, ...] = ("loosened", "removed", "changed", "tightened", "added", "version moved")
NONE, NOT_TESTED = "None", "Not tested"
# Copies of other cases' limits, and how a report is laid out.
_RESTATED = {"targets", "tails", "exhibits", "locate_above", "hint"}
_RISKS = ("low", "medium", "high")

Leaves = dict[Path, tuple[Any, Any]]


@dataclass(frozen=True)
class Difference:
    subject: str
    old: str
    new: str
    effect: Effect
    test: str = ""  # none: it is about no one test
    cases: tuple[str, ...] = ()
    as_before: tuple[Case, ...] = ()  # the new cases with the old limits, if a result can be judged by those

    @property
    def weakens(self) -> bool:
        return self.effect in ("loosened", "removed")


def _leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            if key not in _RESTATED:
                yield from _leaves(inner, (*path, key))
    elif value is not None:
        yield path, value


def _differing(old: Any, new: Any) -> Leaves:
    before, after = dict(_leaves(old)), dict(_leaves(new))
    pairs = {path: (before.get(path), after.get(path)) for path in before | after}
    return {path: pair for path, pair in pairs.items() if pair[0] != pair[1]}


def _value(value: Any) -> str | list[str] | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    return (
        None if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    )


def _spelt_out(leaves: Leaves) -> tuple[str, str]:
    old, new = [], []
    for path, (before, after) in leaves.items():
        name = " ".join(path[-2:]).removeprefix("rules ").removeprefix("plan ").replace("_", " ")
        was, now = sides(Change(fact=name, before=_value(before), after=_value(after)))
        old.append(f"{name}: {was}")
        new.append(f"{name}: {now}")
    return listed(old, 6), listed(new, 6)


def _without_what_stays(old: str, new: str) -> tuple[str, str]:
    """An expected result goes on to say how it is measured. Its first clause names it, and always stays."""
    before, after = (re.split(r"(?<=[,;.]) ", text) for text in (old, new))
    while min(len(before), len(after)) > 1 and before[-1] == after[-1]:
        before.pop()
        after.pop()
    return " ".join(before).rstrip(",;."), " ".join(after).rstrip(",;.")


def _with(criterion: dict[str, Any], path: Path, value: Any) -> dict[str, Any]:
    inner = _with(criterion.get(path[0]) or {}, path[1:], value) if path[1:] else value
    return criterion | {path[0]: inner}


def _overall(effects: Sequence[Effect]) -> Effect:
    return min(effects, key=EFFECTS.index)


def _of_fact(old: Case, new: Case) -> Difference:
    same_fact = old.criterion["fact"] == new.criterion["fact"]
    effect: Effect = "removed"  # the fact that it tested is tested no longer
    if same_fact and pinned_version(old) and pinned_version(new):
        effect = "version moved"
    elif same_fact:
        effect = effect_on_fact(old.criterion["fact"], old.criterion["expect"], new.criterion["expect"])
    return Difference(new.id, old.expected, new.expected, effect, new.test, (new.id,), (old,))


def _differing_limits(old: Case, new: Case) -> Leaves:
    """A class without a limit of its own has the general one."""
    leaves = _differing(old.criterion, new.criterion)
    for path in [path for path in leaves if path[-2:-1] == ("for",)]:
        before, after = (dict(_leaves(case.criterion)) for case in (old, new))
        general = (*path[:-2], "limit")
        leaves[path] = before.get(path, before.get(general)), after.get(path, after.get(general))
    return leaves


def _of_limits(old: Case, new: Case) -> Difference | None:
    leaves = _differing_limits(old, new)
    measured = _differing(*(case.request.args if case.request else {} for case in (old, new)))
    if compares_outputs(new):  # all else describes its reference, which has a row of its own
        leaves = {path: pair for path, pair in leaves.items() if path[0] in ("tolerance", "rounding")}
        measured = {path: pair for path, pair in measured.items() if path[0] not in ("reference", "first")}
    elif lists_reads(new):
        measured = {}
    measured = {path: pair for path, pair in measured.items() if pair not in leaves.values()}
    if not leaves and not measured:
        return None
    effects = {path: effect_on_limit(path, *pair, old.expected) for path, pair in leaves.items()}
    effect = _overall(
        [*effects.values(), *(effect_on_limit(path, *pair, "") for path, pair in measured.items())]
    )
    criterion = new.criterion
    for path in (path for path in leaves if effects[path] == effect):
        criterion = _with(criterion, path, leaves[path][0])
    # A result says nothing of how it would have come out if measured otherwise.
    judgeable = criterion != new.criterion and old.judge == new.judge and not lists_reads(new)
    judgeable &= effect == "loosened" or not measured
    words = _without_what_stays(old.expected, new.expected)
    if old.expected == new.expected or (not leaves and compares_outputs(new)) or lists_reads(new):
        words = _spelt_out(leaves | measured)
    as_before = (new.model_copy(update={"criterion": criterion}),) if judgeable else ()
    return Difference(new.id, *words, effect, new.test, (new.id,), as_before)


def _reference(criterion: Mapping[str, Any]) -> str:
    libraries = listed((f"{name} {version}" for name, version in criterion["libraries"].items()), 5)
    recorded = f"{criterion['samples']:,} outputs, recorded {criterion['recorded']}"
    return f"{recorded} with {libraries}" if libraries else recorded


def _of_case(old: Case, new: Case) -> Iterator[Difference]:
    own = Difference(new.id, "", "", "changed", new.test, (new.id,))
    if old.request is None and new.request is None and old.criterion != new.criterion:
        yield _of_fact(old, new)
    elif old.judge.partition("/")[0] != new.judge.partition("/")[0]:
        yield replace(own, old=old.expected, new=new.expected, effect="removed")  # another test took its ID
        return
    elif difference := _of_limits(old, new):
        yield difference
    elif old.expected != new.expected and new.request and not new.criterion.keys() - {"attachment"}:
        yield replace(own, old=old.expected, new=new.expected)  # a person's words are all that it expects
    if compares_outputs(new) and old.criterion["recorded"] != new.criterion["recorded"]:
        against = f". {outputs.replacement(new.criterion)}" if new.criterion["replaces"] else ""
        subject = f"The reference of {new.criterion['workload']}"
        yield Difference(subject, _reference(old.criterion), _reference(new.criterion) + against, "changed")
    if conditions := _differing(old.when, new.when):
        effects: list[Effect] = [
            "loosened" if before is None else "tightened" if after is None else "changed"
            for before, after in conditions.values()
        ]
        before, after = (f"Applies if {words}" for words in _spelt_out(conditions))
        before, after = before if old.when else "Always applies", after if new.when else "Always applies"
        yield replace(own, old=before, new=after, effect=_overall(effects))


def _cases_in_words(cases: Sequence[Case]) -> str:
    if len(cases) == 1:
        return cases[0].expected
    return f"{len(cases):,} cases: {listed((case.id.partition('/')[2] for case in cases), 4)}"


def _of_test(test: str, old: Sequence[Case], new: Sequence[Case]) -> Iterator[Difference]:
    before, after = ({case.id: case for case in cases} for cases in (old, new))
    if lost := [case for case in old if case.id not in after]:
        subject = lost[0].id if len(lost) == 1 else test
        yield Difference(
            subject, _cases_in_words(lost), NOT_TESTED, "removed", test, tuple(c.id for c in lost)
        )
    if gained := [case for case in new if case.id not in before]:
        subject = gained[0].id if len(gained) == 1 else test
        yield Difference(subject, NOT_TESTED, _cases_in_words(gained), "added", test)
    alike: dict[tuple[str, str, Effect], list[Difference]] = {}
    for case in (case for case in new if before.get(case.id, case) != case):
        for difference in _of_case(before[case.id], case):
            alike.setdefault((difference.old, difference.new, difference.effect), []).append(difference)
    for first, *others in alike.values():
        cases = tuple(name for each in (first, *others) for name in each.cases)
        as_before = tuple(case for each in (first, *others) for case in each.as_before)
        yield replace(first, subject=test if others else first.subject, cases=cases, as_before=as_before)
    for field, words in (("verifies", "Verifies"), ("depends_on", "Depends on")):
        if old and new and (was := getattr(old[0], field)) != (now := getattr(new[0], field)):
            said = [f"{words} {', '.join(each) or 'nothing'}" for each in (was, now)]
            yield Difference(test, said[0], said[1], "changed")
    if len(old) == len(new) == 1 and old[0].title != new[0].title:
        yield Difference(f"The title of {test}", old[0].title, new[0].title, "changed")


def _requirement(item: Requirement | None) -> str:
    if item is None:
        return "Not verified by this protocol"
    hazard = f" Hazard: {item.hazard}" if item.hazard else ""
    return f"{item.text} ({item.rating or item.risk} risk){hazard}"


def _of_requirements(old: Sequence[Requirement], new: Sequence[Requirement]) -> Iterator[Difference]:
    before, after = ({item.id: item for item in items} for items in (old, new))
    for name in before | after:
        if (was := before.get(name)) != (now := after.get(name)):
            lowered = was and now and _RISKS.index(now.risk) < _RISKS.index(was.risk)
            effect: Effect = "loosened" if lowered else "changed" if was else "added"
            yield Difference(name, _requirement(was), _requirement(now), effect)


def _of_limitations(old: FrozenProtocol, new: FrozenProtocol) -> Iterator[Difference]:
    counts, cases = "A failure counts", {case.id: case for case in new.cases}
    for one, other in ((new, old), (old, new)):
        for limitation in (each for each in one.limitations if each not in other.limitations):
            versions = ", ".join(f"{fact} {version}" for fact, version in limitation.versions.items())
            subject, accepted = (
                listed(limitation.cases, 3),
                f"A failure is accepted on {versions}: {limitation.reason}",
            )
            if one is new:
                own = tuple(cases[name] for name in limitation.cases)
                yield Difference(subject, counts, accepted, "loosened", own[0].test, limitation.cases, own)
            else:
                yield Difference(subject, accepted, counts, "tightened")


def _of_files(old: FrozenProtocol, new: FrozenProtocol) -> Iterator[Difference]:
    before, after = ({item.name: item.sha256 for item in each.inputs} for each in (old, new))
    references = {
        case.criterion["files"]["reference"] for case in (*old.cases, *new.cases) if compares_outputs(case)
    }
    for name in before | after:
        if before.get(name) != after.get(name) and not (
            name in references and (name in before) != (name in after)
        ):
            change = Change(fact=name, before=before.get(name), after=after.get(name))
            yield Difference(f"The file {name.removeprefix('../')}", *sides(change), "changed")


def _of_heading(old: FrozenProtocol, new: FrozenProtocol) -> Iterator[Difference]:
    for field in ("title", "purpose", "reviewer"):
        if (was := getattr(old, field)) != (now := getattr(new, field)):
            yield Difference(f"The {field}", was or NONE, now or NONE, "changed")
    if old.targets != new.targets:
        first, second = (", ".join(each.targets) or "All" for each in (old, new))
        yield Difference("The targets", first, second, "changed")
    if probes := _differing(old.probes, new.probes):
        yield Difference("What the inventory reads", *_spelt_out(probes), "changed")
    if rule := _differing(*(each.outliers.model_dump() if each.outliers else {} for each in (old, new))):
        wider = any(
            after is None or (before is not None and after > before) for before, after in rule.values()
        )
        yield Difference("The rule for outliers", *_spelt_out(rule), "loosened" if wider else "tightened")


def _ordered(differences: Iterator[Difference] | Sequence[Difference]) -> list[Difference]:
    return sorted(differences, key=lambda difference: EFFECTS.index(difference.effect))


def between_protocols(old: FrozenProtocol, new: FrozenProtocol) -> list[Difference]:
    """What weakens it comes first."""
    before, after = by_test(old), by_test(new)
    tests = (
        difference
        for test in before | after
        if before.get(test) != after.get(test)
        for difference in _of_test(test, before.get(test, ()), after.get(test, ()))
    )
    requirements = _of_requirements(old.requirements, new.requirements)
    return _ordered(
        [*tests, *_of_limitations(old, new), *requirements, *_of_files(old, new), *_of_heading(old, new)]
    )


def _effect_on_rule(old: ChangeRule, new: ChangeRule) -> Effect:
    """A rule is looser if it repeats less, or lets the tests start sooner."""
    looser = (
        "all" not in new.repeat and not set(new.repeat) >= set(old.repeat),
        new.standing > old.standing,
        new.only_users > old.only_users,
        new.only_if_unused < old.only_if_unused,
        _RISKS.index(new.from_risk) > _RISKS.index(old.from_risk),
        bool(new.probe and (not old.probe or new.probe.margin < old.probe.margin)),
    )
    return "loosened" if any(looser) else "changed"


def between_rules(old: ChangeRules, new: ChangeRules) -> list[Difference]:
    before, after = ({rule.id: rule for rule in each.rules} for each in (old, new))
    differences = []
    for name in before | after:
        if (was := before.get(name)) != (now := after.get(name)):
            both = was and now
            stated = (
                rule.model_dump(exclude={"id"}, exclude_defaults=not both) if rule else {}
                for rule in (was, now)
            )
            words = _spelt_out(_differing(*stated))
            effect = _effect_on_rule(was, now) if was and now else "added" if now else "changed"
            differences.append(
                Difference(f"Rule {name}", words[0] if was else NONE, words[1] if now else NONE, effect)
            )
    orders = [[name for name in one if name in other] for one, other in ((before, after), (after, before))]
    if orders[0] != orders[1]:
        differences.append(
            Difference("The order of the rules", ", ".join(orders[0]), ", ".join(orders[1]), "changed")
        )
    for (key,), (was, now) in _differing(old.schedule.model_dump(), new.schedule.model_dump()).items():
        first, second = (f"Every {days} days" if days else "Not scheduled" for days in (was, now))
        effect = "loosened" if now is None or (was and now > was) else "tightened"
        differences.append(Difference(f"The {key.partition('_')[0]}", first, second, effect))
    if old.no_spot_check != new.no_spot_check:
        effect = "tightened" if set(new.no_spot_check) <= set(old.no_spot_check) else "loosened"
        first, second = (", ".join(each.no_spot_check) or NONE for each in (old, new))
        differences.append(Difference("Targets without a spot check", first, second, effect))
    return _ordered(differences)


def _lines(sections: Sequence[Section]) -> dict[tuple[str, str], list[str]]:
    """By section and by a row's first cell. A section's paragraphs count as one row."""
    lines: dict[tuple[str, str], list[str]] = {}
    for section in sections:
        lines.setdefault((section.title, ""), []).extend(section.text)
        for table in (exhibit for exhibit in section.exhibits if isinstance(exhibit, Table)):
            for row in table.rows:
                lines.setdefault((section.title, row[0]), []).extend(row[1:])
    return lines


def between_sections(old: Sequence[Section], new: Sequence[Section]) -> list[Difference]:
    """Of a document that is only its text, such as the plan with its requirements."""
    before, after = _lines(old), _lines(new)
    differences: dict[tuple[str, str, str], Difference] = {}
    for section, row in before | after:
        was, now = before.get((section, row), []), after.get((section, row), [])
        lost, gained = (
            [cell for cell in one if cell and cell not in other] for one, other in ((was, now), (now, was))
        )
        if lost or gained:
            first, second = "; ".join(lost) or NONE, "; ".join(gained) or NONE
            subject = f"{section}: {row}" if row else section
            differences.setdefault(
                (row, first, second), Difference(subject, first, second, "changed" if was else "added")
            )
    return _ordered(list(differences.values()))
