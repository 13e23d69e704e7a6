"""Whether a release stands, from all that the records hold. Whatever says "qualified" asks here.

The rules in `records` decide which entries are valid, and can never be tightened: old records must
still open. So a release can be validly approved, and still not stand.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from validation.ledger.events import Performed
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding, Records
from validation.ledger.rules.signatures import closed
from validation.ledger.state import Document, Run, RunEnd, View
from validation.schema.errors import DamagedError, InputError, QualifyError, WaitingError
from validation.schema.system import fleet_of
from validation.verifier import file_checks
from validation.verifier.releases.release import Release, is_documentary
from validation.verifier.releases.scope import assessment_in
from validation.verifier.releases.summary import check_summary
from validation.verifier.verdicts import Recomputation

SUMMARISE = "summarise --conclusion TEXT"


@dataclass(frozen=True)
class ReleaseBlocker:
    why: str
    command: str  # of `qualify`: the next step
    since: LedgerEntry
    # `unseen`: the evidence is held elsewhere, so that it was not checked here.
    state: Literal["changed", "blocked", "in_requalification", "unseen"] = "blocked"
    # `damage`: the records are false or altered, which no further act mends.
    cause: Literal["damage", "overturned", "deviation", "other"] = "other"

    def __str__(self) -> str:
        return f"{self.why} To go on: qualify {self.command}" if self.command else self.why

    @classmethod
    def damage(cls, finding: Finding, since: LedgerEntry) -> "ReleaseBlocker":
        return cls(str(finding), "verify", since, cause="damage")

    def error(self, refused: str) -> QualifyError:
        return (DamagedError if self.cause == "damage" else WaitingError)(f"{refused} {self}")


def release_blockers(release: Release, *, recompute: bool = True) -> list[ReleaseBlocker]:
    """Against an approved release, or against approving a drafted one. In the order of mending them."""
    asked = [_changed, _open_deviations, _unrun, _in_requalification, _unaccepted, replaced]
    return [
        blocker for check in ([_false] if recompute else []) + asked for blocker in _asked(check, release)
    ]


def permanent_blockers(release: Release) -> list[ReleaseBlocker]:
    """The objections that nothing mends, so that the release never stood."""
    return [blocker for check in (_false, replaced) for blocker in _asked(check, release)]


def _asked(
    check: Callable[[Release], Iterable[ReleaseBlocker]], release: Release
) -> Iterator[ReleaseBlocker]:
    try:
        yield from check(release)
    except InputError as cause:
        yield ReleaseBlocker(str(cause), "", release.summary.entry, "unseen")


def at_approval(release: Release) -> list[ReleaseBlocker]:
    """What the approver could have known, and what was recorded on another clone meanwhile."""
    records = release.records
    approval = records.view.approval(release.summary)
    assert approval
    seen = approval.entry.past | approval.entry.bit | records.ledger.state.graph.alongside(approval.entry)
    return release_blockers(replace(release, records=replace(records, seen=seen)), recompute=False)


def recompute_runs(
    records: Records, runs: Iterable[Run], *, relied_on: bool = True
) -> Iterator[ReleaseBlocker]:
    """Recomputes the runs' verdicts, and those that they carry forward."""
    view, waiting = records.view, [(run, ending.entry) for run in runs for ending in run.endings]
    while waiting:
        run, entry = waiting.pop()
        if origin := getattr(entry.event, "carried_from", None):
            waiting.append((view.state.runs[origin], view.state.graph.by_hash[origin]))
        if entry.hash in records.sound:
            continue
        (recomputation := Recomputation(records)).check([entry])
        recomputation.remember_if_clean(entry)
        for problem in recomputation.problems[:1]:
            yield ReleaseBlocker.damage(problem, entry)
        for finding in recomputation.overturned[:relied_on]:
            yield ReleaseBlocker(str(finding), f"run {run.protocol.event.id}", entry, cause="overturned")
        for remark in recomputation.unseen[:relied_on]:
            yield ReleaseBlocker(
                f"{remark.place} cannot be recomputed here. {remark.message}", "", entry, "unseen"
            )


def overturned(records: Records, run: Run) -> bool:
    """Whether a judgement that was corrected since no longer gives one of its passes."""
    return any(blocker.cause == "overturned" for blocker in recompute_runs(records, [run]))


def _altered(records: Records, documents: Iterable[Document]) -> Iterator[ReleaseBlocker]:
    for entry in (entry for document in documents for entry in document.issues if not records.is_request):
        for name in (name for name in entry.subjects if name.startswith("documents/")):
            if remark := file_checks.compare(records.files, name, entry.subjects[name]):
                yield ReleaseBlocker.damage(remark, entry)


def _false(release: Release) -> Iterator[ReleaseBlocker]:
    """A false verdict in another run may hide a failure. Each is recomputed before the next release."""
    records, summary, target = release.records, release.summary, release.target
    view = records.view
    yield from recompute_runs(records, release.runs)
    yield from _altered(records, [summary, *view.basis(summary), *view.cited(summary)])
    attempts = [view.attempts(name, target) for name in view.of_kind("protocol")]
    if view.approval(summary):
        others = [runs[-1] for runs in attempts if runs and view.release(target) is summary]
    else:
        last = view.release(target)
        others = [
            run for runs in attempts for run in runs if not (last and run.entry.within(last.entry.past))
        ]
        others += view.released_on(last, target) if last else []
    yield from recompute_runs(records, (run for run in others if run not in release.runs), relied_on=False)
    if summary.event.kind == "summary" and summary.entry.hash not in records.sound:
        (recomputation := Recomputation(records)).guarded(release.label, check_summary(records, summary))
        yield from (ReleaseBlocker.damage(problem, summary.entry) for problem in recomputation.problems[:1])
        recomputation.remember_if_clean(summary.entry)


def _changed(release: Release) -> Iterator[ReleaseBlocker]:
    records, target = release.records, release.target
    view = records.view
    if view.assessments(release.summary):
        return
    command = "requalify" if view.release(target) else "run"
    for entry, differences in release.sightings():
        if stack := [change.fact for change in differences if not is_documentary(change.fact)]:
            why = f"{stack[0]} was found to differ from {release.label} at {entry.time}."
            yield ReleaseBlocker(why, command, entry, "changed")
            return
    tested = {run.protocol.event.id: run.protocol.event.source for run in release.runs}
    in_force = {protocol.event.id: protocol.event.source for protocol in view.protocols(target)}
    if names := sorted({name for name, _ in tested.items() ^ in_force.items()}):
        why = f"The {names[0]} that is in force is not what {release.label} tested."
        withdrawals = view.state.withdrawals.get(names[0], [])
        approvals = filter(None, map(view.approval, (*view.state.documents[names[0]], *withdrawals)))
        yield ReleaseBlocker(
            why, command, max((s.entry for s in approvals), key=lambda n: n.index), "changed"
        )


def _open_deviations(release: Release) -> Iterator[ReleaseBlocker]:
    """A draft's own are closed before it is approved."""
    view = release.records.view
    cited = view.cited(release.summary)
    if runs := [run for run in view.open_deviations(release.target) if view.deviation(run) not in cited]:
        labels = (
            view.deviation_label(run) + (" (a drift in production)" if run.event.production else "")
            for run in runs
        )
        yield ReleaseBlocker(
            f"Open: {', '.join(labels)}.",
            "deviation",
            runs[0].entry,
            cause="deviation",
        )


def failed_steps(view: View, protocol: str, target: str) -> list[LedgerEntry]:
    """Manual steps that were not as expected, and that no run has yet made a deviation of."""
    performed = view.performed(view.state.documents[protocol][-1], target)
    withdrawals = filter(None, map(view.approval, view.state.withdrawals.get(protocol, ())))
    settled = [] if view.approved(protocol) else [approval.entry for approval in withdrawals]
    return [
        entry
        for entry in performed
        if isinstance(entry.event, Performed) and not entry.event.as_expected
        if not any(entry.within(approval.past) for approval in settled)
    ]


def unfinished(view: View, target: str) -> list[Run]:
    attempts = (run for name in view.of_kind("protocol") for run in view.attempts(name, target))
    return [run for run in attempts if not any(ending.entry.within(view.seen) for ending in run.endings)]


def widened(records: Records, target: str) -> Iterator[tuple[str, str, ReleaseBlocker]]:
    """Each protocol and test that QA added to a change's scope, and that has not been measured since."""
    view = records.view
    for versions in view.of_kind("change").values() if not fleet_of(target) else ():
        if versions[0].event.targets != (target,) or versions[0].event.path == "proposed":
            continue
        rulings = [(version, s) for version in versions for s in view.rulings(version)]
        for version, signature in (pair for pair in rulings if pair[1].event.repeat):
            later = [s.event.omit for _, s in rulings if signature.entry.within(s.entry.past)]
            for test in assessment_in(records, version).impact.tests:
                asked = test.among(signature.event.repeat) and not any(map(test.among, later))
                if (
                    asked
                    and view.approved(test.protocol)
                    and not _measured(view, version, test.protocol, test.id)
                ):
                    why = (
                        f"{signature.by} widened {view.label(version)} to {test.id}, which has not run since."
                    )
                    yield test.protocol, test.id, ReleaseBlocker(why, f"run {test.protocol}", signature.entry)


def _measured(view: View, change: Document, protocol: str, test: str) -> bool:
    runs = (
        run for run in view.attempts(protocol, change.event.targets[0]) if change.entry.within(run.entry.past)
    )
    return any((ending := view.completion(run)) and test not in ending.event.carried for run in runs)


def runs_owed(records: Records, target: str) -> Iterator[tuple[str, ReleaseBlocker]]:
    """The protocols that must run before anything stands."""
    view = records.view
    in_force = {protocol.event.id for protocol in view.protocols(target)}
    node = f" --nodes {target.partition('/')[2]}" if fleet_of(target) else ""

    def command(protocol: str, otherwise: str) -> str:
        return f"run {protocol}{node}" if protocol in in_force else otherwise

    for run in unfinished(view, target):
        name, why = run.protocol.event.id, f"{view.label(run)} is unfinished. Wait for it, or repeat it."
        yield name, ReleaseBlocker(why, command(name, f"run{node}"), run.entry)
    for name in (name for name, own in view.state.performed if own == target):
        for step in failed_steps(view, name, target)[:1]:
            assert isinstance(step.event, Performed)
            why = f"{step.actor} signed {name}:{step.event.case} as not as expected. A run must take that up."
            if name not in in_force:
                why += f" Have {name} approved for {target} again."
            yield name, ReleaseBlocker(why, command(name, f"sign {name}"), step)
    for name, _, blocker in widened(records, target):
        yield name, blocker


def _unrun(release: Release) -> Iterator[ReleaseBlocker]:
    """An open change makes these runs itself."""
    if not release.records.view.assessments(release.summary):
        yield from (blocker for _, blocker in runs_owed(release.records, release.target))


def _in_requalification(release: Release) -> Iterator[ReleaseBlocker]:
    view = release.records.view
    for change in view.assessments(release.summary)[-1:]:
        why, command = f"{view.label(change)} is open.", "requalify"
        if (record := view.record_of(change)) and record.event.released and not closed(view, record):
            why, command = f"{view.label(record)} awaits signature.", "pending"
        yield ReleaseBlocker(why, command, change.entry, "in_requalification")


def cleared(view: View, run: Run, target: str) -> RunEnd | None:
    """The next fabric run that a node took part in, and that passed. A retest may have left it out."""
    for later in view.attempts(run.protocol.event.id, target):
        ending = view.completion(later)
        passed = ending and ending.event.outcome == "pass" and target in ending.event.nodes
        if passed and run.entry.within(later.entry.past):
            return ending
    return None


def _unaccepted(release: Release) -> Iterator[ReleaseBlocker]:
    """What did not pass, and what only another release or run can settle."""
    view, target, summary = release.records.view, release.target, release.summary
    for check in release.checks("outlier")[:1]:
        yield ReleaseBlocker(
            "It is an outlier among its peers. Mend it, and test it again.", "run --nodes", check
        )
    for run in (run for run in view.deviating(target) if not run.entry.within(summary.entry.past)):
        deviation = view.deviation(run)
        # No release rests on a check of production, so QA's closure settles its drift.
        if deviation and not deviation.event.retests and not run.event.production:
            why = (
                f"{view.label(deviation)} accepts a result that {release.label} did not. A new summary must."
            )
            yield ReleaseBlocker(why, SUMMARISE, run.entry)
        elif run.event.nodes and not cleared(view, run, target):
            why = f"It took part in {view.label(run)}, which did not pass, and in no retest of it."
            yield ReleaseBlocker(why, "run --nodes", run.entry)
        elif not view.approval(summary):
            yield ReleaseBlocker(
                f"{release.label} does not mention {view.deviation_label(run)}.", SUMMARISE, run.entry
            )
    newer = view.approved(summary.event.id)
    if (
        newer
        and not newer.event.released
        and newer.entry.index > summary.entry.index
        and not fleet_of(target)
    ):
        why = f"{view.label(newer)} is approved with the outcome {newer.event.outcome}."
        yield ReleaseBlocker(why, SUMMARISE, newer.entry)


def replaced(release: Release) -> Iterator[ReleaseBlocker]:
    """By what was written after it and, perhaps on another clone, before its approval could be known."""
    view, summary = release.records.view, release.summary
    approval = view.approval(summary)
    names = {summary.event.id, *(document.event.id for document in view.cited(summary))}
    others = [version for name in sorted(names) for version in view.state.documents[name]]
    if last := View(view.state, summary.entry.past).release(release.target):
        others += view.assessments(last)
    for other in others:
        known = other is summary or other.entry.within(summary.entry.past)
        if known or (approval and approval.entry.within(other.entry.past)) or not view.counts(other.entry):
            continue
        if not (other.event.released and view.approval(other)):  # the same release, made on two clones
            why = f"{view.label(other)} was written before {release.label} was approved, and overtakes it."
            yield ReleaseBlocker(why, SUMMARISE, summary.entry)
            return
