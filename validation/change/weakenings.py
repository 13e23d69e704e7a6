"""The loosened limits and removed tests that a record relies on, for its first page."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from validation.change.differences import Difference, between_protocols
from validation.change.revisions import between
from validation.judging.runs import observed_in
from validation.judging.verdicts import judge
from validation.ledger.events import WithdrawalProposed
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.oq.models.common import listed
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations, Result, Verdict
from validation.schema.system import applies_to
from validation.verifier.releases.release import RecordedRun

LONGEST = 160  # characters of a limit or a reason


@dataclass(frozen=True)
class Weakening:
    """One revision's differences in one test, or all the tests that it removed."""

    version: Document | None  # None: the one that is being written
    differences: Sequence[Difference]
    outcome: str = ""  # whether the result would have passed before
    decisive: bool = False  # it would not have


def _short(text: str) -> str:
    text = " ".join(text.split()).rstrip(".")
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 1]}…"


def _approved_versions(view: View, name: str) -> list[Document]:
    return [each for each in view.state.documents.get(name, ()) if view.approval(each)]


def _grouped(version: Document | None, differences: Sequence[Difference]) -> Iterator[Weakening]:
    groups: dict[str, list[Difference]] = {}
    for each in differences:
        groups.setdefault("" if each.effect == "removed" else each.test or each.subject, []).append(each)
    return (Weakening(version, group) for group in groups.values())


def _still_holding(
    records: Records, versions: Sequence[Document], present: FrozenProtocol
) -> Iterator[Weakening]:
    """What these versions weakened, less what was put back since. Each is set beside the present."""
    for old, new in pairwise(versions):
        # A version that only moves pins loosens nothing, though the next is set beside it.
        then = [] if new.is_part else [each for each in between(records, old, new) if each.weakens]
        if then:
            subjects = {name for each in then for name in each.cases or (each.subject,)}
            now = (each for each in between_protocols(records.specification(old), present) if each.weakens)
            yield from _grouped(new, [each for each in now if subjects & {*each.cases, each.subject}])


def _as_before(records: Records, run: Run, differences: Sequence[Difference]) -> Sequence[Result] | None:
    """The run's observations, judged by the old limits. None if they are held elsewhere."""
    cases = {case.id: case for each in differences for case in each.as_before}
    old = RecordedRun(records, run).specification.model_copy(
        update={"cases": tuple(cases.values()), "limitations": ()}
    )
    entry = run.endings[-1].entry
    try:
        observed, baselines = Observations(steps={}), {}
        if any(case.request for case in old.cases):
            observed = records.parsed(entry, "observations", Observations)
            baselines = observed_in(records, run.event.baselines)
    except InputError:
        return None
    return judge(
        old, run.event.devices, records.parsed(entry, "inventory", Inventory), observed, baselines
    ).results


def _judged(records: Records, runs: Sequence[Run], weakening: Weakening) -> Weakening:
    differences = weakening.differences
    if differences[0].effect == "removed":
        return _last_results(records, runs, weakening)
    if not any(each.cases for each in differences):
        return weakening
    judged = [_as_before(records, run, differences) for run in runs]
    for run, results in zip(runs, judged, strict=True):
        now = {result.id: result for result in RecordedRun(records, run).results.results}
        for result in (result for result in results or () if result.verdict != Verdict.PASS):
            own = now.get(result.id)
            if own and (own.verdict == Verdict.PASS or own.limitation):
                said = f"The result, {_short(own.actual)}, would not have passed before ({result.verdict})."
                return replace(weakening, outcome=said, decisive=True)
    if not all(judged) or not all(each.as_before for each in differences):
        return replace(weakening, outcome="This run cannot show whether it would have passed before.")
    if all(result.verdict == Verdict.PASS for results in judged for result in results or ()):
        return replace(weakening, outcome="The result would have passed before too.")
    return replace(weakening, outcome="The result passes neither.")


def _last_results(records: Records, runs: Sequence[Run], weakening: Weakening) -> Weakening:
    """A test that is gone has only the result that it last had."""
    view, version = records.view, weakening.version
    assert version
    cases, seen = {name for each in weakening.differences for name in each.cases}, False
    for target in dict.fromkeys(run.event.target for run in runs):
        attempts = reversed(view.attempts(version.event.id, target))
        last = next((r for r in attempts if r.protocol.entry.index < version.entry.index and r.endings), None)
        results = (
            [each for each in RecordedRun(records, last).results.results if each.case in cases]
            if last
            else []
        )
        seen |= bool(results)
        if last and (unpassed := [each for each in results if each.verdict != Verdict.PASS]):
            first = unpassed[0]
            said = f"{first.id} did not pass when it last ran, in {view.label(last)} ({first.verdict})."
            return replace(weakening, outcome=said, decisive=True)
    return replace(weakening, outcome="It passed when it last ran." if seen else "It had no result here.")


def _merged(weakenings: Iterable[Weakening]) -> list[Weakening]:
    """One revision may loosen the same limit in many tests."""
    alike: dict[object, Weakening] = {}
    for each in weakenings:
        key = each.version, each.outcome, each.differences[0].old, each.differences[0].new
        earlier = alike[key].differences if key in alike else ()
        alike[key] = replace(each, differences=[*earlier, *each.differences])
    return list(alike.values())


def in_words(difference: Difference, where: str = "this version") -> str:
    old, new = _short(difference.old), _short(difference.new)
    how = f", “{old}”" if difference.effect == "removed" else f" from “{old}” to “{new}”"
    return f"{difference.effect.capitalize()} in {where}: {difference.subject}{how}."


def _sentence(view: View, weakening: Weakening, protocol: str = "") -> str:
    first, *others = weakening.differences
    where = f"the new version of {protocol}"
    if version := weakening.version:
        said = f"{version.entry.actor}, {version.entry.time[:10]}: {_short(version.event.reason)}"
        where = f"{view.label(version)} ({said})"
    told = in_words(first, where)
    if others:
        told += f" Likewise {listed((each.subject for each in others), 3)}."
    return f"{told} {weakening.outcome}".strip()


def _changed_since_release(
    records: Records, runs: Sequence[Run], versions: Sequence[Document]
) -> Iterator[Weakening]:
    """A change that is not plainly a loosening is told once, and only if the result needed it."""
    previous = runs[0].event.baselines.get("previous")
    released = records.ledger.state.runs[previous].protocol if previous else versions[0]
    if released is not runs[0].protocol:
        changed = [each for each in between(records, released, runs[0].protocol) if each.effect == "changed"]
        grouped = _grouped(records.view.as_signed(versions[-1]), [each for each in changed if each.as_before])
        yield from (judged for each in grouped if (judged := _judged(records, runs, each)).decisive)


def _withdrawn(records: Records, target: str, runs: Sequence[Run]) -> Iterator[str]:
    """A fleet's results are those of the nodes that made `runs`."""
    view = records.view
    in_force = {protocol.event.id for protocol in view.protocols(target)}
    tested = dict.fromkeys([target, *(run.event.target for run in runs)])
    for name in view.of_kind("protocol").keys() - in_force:
        versions = [each for each in _approved_versions(view, name) if applies_to(each.event.targets, target)]
        attempts = [run for each in tested for run in view.attempts(name, each)]
        if not versions or (view.approved(name) and not attempts):
            continue  # it was never for this target
        withdrawals = [each.entry for each in view.state.withdrawals.get(name, ()) if view.approval(each)]
        entry = later.entry if (later := view.approved(name)) else next(reversed(withdrawals), None)
        reason = (
            entry.event.reason if entry and isinstance(entry.event, WithdrawalProposed) else "other targets"
        )
        said = f" ({entry.actor}, {entry.time[:10]}: {_short(reason)})" if entry else ""
        latest = {run.event.target: run for run in filter(view.completion, attempts)}.values()
        last = min(latest, key=lambda run: run.endings[-1].event.outcome == Verdict.PASS, default=None)
        outcome = "It had no result here."
        if last and last.endings[-1].event.outcome == Verdict.PASS:
            outcome = "It passed when it last ran."
        elif last:
            outcome = (
                f"It did not pass when it last ran, in {view.label(last)} ({last.endings[-1].event.outcome})."
            )
        yield f"Removed{said}: all the tests of {name}. {outcome}"


def _released_before(view: View, run: Run) -> list[Run]:
    """Of its protocol: the last run that was released, and the first of each signed version."""
    target = run.event.target
    runs = [
        each
        for release in view.releases(target)
        for each in view.released_on(release, target)
        if each.protocol.event.id == run.protocol.event.id
    ]
    firsts = {view.as_signed(each.protocol): each for each in runs}
    return list(dict.fromkeys([*runs[:1], *firsts.values()]))


def _switched_off(records: Records, run: Run) -> Iterator[str]:
    """An update can take a test away with no revision, if the test's condition holds no longer."""
    tested = RecordedRun(records, run)
    skipped = {case.id: case for case in tested.results.not_applicable}
    conditions = {case.id: case.when for case in tested.specification.cases}
    for earlier in _released_before(records.view, run) if skipped else ():
        before = RecordedRun(records, earlier)
        # A condition that was revised is told as a revision.
        same = {case.id for case in before.specification.cases if conditions.get(case.id) == case.when}
        cases = (result.case for result in before.results.results)
        lost = [skipped[name] for name in cases if name in skipped and name in same]
        if lost:
            tests = listed(dict.fromkeys(case.test for case in lost), 3)
            yield (
                f"No longer tested, since it does not apply now: {tests} of {run.protocol.event.id} "
                f"({_short(lost[0].reason)}). It had results in {records.view.label(earlier)}."
            )
            return


def weakenings(records: Records, runs: Sequence[Run], target: str | None = None) -> list[str]:
    """In words, first those without which a result would not have passed.

    With `target`, for its summary: also the protocols and tests that it is no longer tested by.
    """
    view, by_protocol, weakened = records.view, dict[Document, list[Run]](), list[Weakening]()
    for run in (run for run in runs if run.endings and run.endings[-1].entry.evidence("inventory")):
        by_protocol.setdefault(run.protocol, []).append(run)
    for protocol, own in by_protocol.items():
        versions = [
            v for v in _approved_versions(view, protocol.event.id) if v.entry.index <= protocol.entry.index
        ]
        if len(versions) > 1:
            holding = _still_holding(records, versions, records.specification(protocol))
            weakened += [_judged(records, own, weakening) for weakening in holding]
            weakened += _changed_since_release(records, own, versions)
    weakened = _merged(weakened)
    weakened.sort(key=lambda each: (not each.decisive, -each.version.entry.index if each.version else 0))
    sentences = [_sentence(view, weakening) for weakening in weakened]
    decisive = sum(each.decisive for each in weakened)
    lost = []
    if target:
        lost = [told for own in by_protocol.values() for told in _switched_off(records, own[-1])]
        lost += sorted(_withdrawn(records, target, runs))
    return [*sentences[:decisive], *lost, *sentences[decisive:]]


def weakenings_of_draft(records: Records, draft: FrozenProtocol) -> list[str]:
    """For a protocol's own first page: what it weakens, and what earlier versions did."""
    view = records.view
    if not (versions := _approved_versions(view, draft.id)):
        return []
    own = [each for each in between_protocols(records.specification(versions[-1]), draft) if each.weakens]
    return [
        _sentence(view, each, draft.id)
        for each in _merged([*_grouped(None, own), *_still_holding(records, versions, draft)])
    ]
