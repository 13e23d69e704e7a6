"""Runs a few samples of each released workload against its reference, and watches it do so."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from validation.agent.watching.environment import UNSET, is_of_a_login
from validation.judging.test_types import compares_outputs
from validation.oq.models.common import listed
from validation.portable.errors import FAULT
from validation.portable.fact_names import FAMILIES, path_in
from validation.schema.protocol import Case, Request
from validation.schema.usage import ANYTHING, ProcessUsage, Usage
from validation.target.session import Session, Step
from validation.verifier.releases.release import RecordedRun, Release
from validation.workflow.workspace.pseudonyms import Pseudonymiser

# How long its samples took for the reference: usually, if something that it reads differs, and for all.
BRIEF_S, WIDE_S, ALL_S = 0.2, 60, 1e9
AS_APPROVED = "as in the reference"


@dataclass(frozen=True)
class SpotCheck:
    workload: str
    model: dict[str, Any]
    used: ProcessUsage
    differing: Sequence[str]  # in the environment
    samples: int = 0
    of: int = 0
    changed: bool = False
    failure: str = ""  # why it could not run

    @property
    def _environment(self) -> str:
        return f"what differs in the environment: {listed(self.differing, 8)}" if self.differing else ""

    @property
    def outcome(self) -> str:
        """As the value of a fact."""
        return "; ".join(filter(None, ("other outputs", self._environment))) if self.changed else AS_APPROVED

    @property
    def sentence(self) -> str:
        if self.failure:
            said = f"The spot check of {self.workload} could not run. {self.failure.rstrip('.')}"
            return "; ".join(filter(None, (said, self._environment))) + "."
        count = f"all {self.of:,}" if self.samples == self.of else f"{self.samples:,} of {self.of:,}"
        return f"On {count} samples, {self.workload} still gives the reference outputs."


def comparisons(release: Release) -> Iterator[tuple[RecordedRun, Case]]:
    for tested in release.tested.values():
        if tested.specification.kind != "iq":
            yield from ((tested, case) for case in tested.specification.cases if compares_outputs(case))


def _differing(before: Mapping[str, str], after: Mapping[str, str]) -> Iterator[str]:
    for name in sorted(before):
        was, now = before[name], after.get(name, UNSET)
        if was != now and (name in after or not (is_of_a_login(name) or name.startswith(FAMILIES))):
            words = ["set" if value.startswith("#") else value for value in (was, now)]
            shown = path_in(name) if name.startswith(FAMILIES) else name
            yield shown if words == ["set", "set"] else f"{shown} ({words[0]} → {words[1]})"


def _environment(usage: Usage, used: ProcessUsage) -> tuple[list[str], list[str]]:
    """What differs: of that which the workload reads, and of the rest."""
    if not usage.watched:
        return [], []
    now = {**used.environment, **used.variables, **used.unwatched}
    new = dict.fromkeys(now.keys() - usage.hints.keys(), UNSET)
    others = {name: value for name, value in (new | usage.environment).items() if not is_of_a_login(name)}
    return list(_differing(usage.hints, now)), list(_differing(others, now))


def spot_check(
    session: Session,
    tested: RecordedRun,
    case: Case,
    known: Sequence[str],
    pseudonymiser: Pseudonymiser,
    thorough: bool,
) -> SpotCheck:
    """On the first device that the release tested. The same command looks at the `known` reads."""
    assert case.request
    request, name = case.request, case.criterion["workload"]
    args = {key: request.args[key] for key in ("model", "data", "batch_size", "reference")}
    device = next(iter(tested.run.endings[-1].event.devices), "cpu") if request.per_device else None

    def run(seconds: float) -> tuple[SpotCheck, bool]:
        asked = Request(
            op="models.spot:check",
            args=args | {"seconds": seconds},
            inputs=request.inputs,
            timeout_s=request.timeout_s,
        )
        [seen], used = session.watch([Step(asked, device)], known)
        used = pseudonymiser.used(used)
        read, others = _environment(tested.usage, used) if used.variables else ([], [])
        if seen.data is None or not seen.sound:
            failure = pseudonymiser.text(str((seen.data or {}).get(FAULT) or seen.message))
            return SpotCheck(name, args["model"], used, [*read, *others], failure=failure), False
        checked = SpotCheck(name, args["model"], used, [*read, *others], **seen.data)
        # Native code, and code that walks the environment, read variables unseen. PATH has facts of its own.
        doubtful = bool(read) or any(name != "PATH" for name in others)
        return checked, doubtful and not checked.changed and checked.samples < checked.of

    if thorough and ANYTHING in tested.usage.of(case.test):  # its outputs are all that shows of it
        return run(ALL_S)[0]
    checked, doubtful = run(BRIEF_S)
    return run(WIDE_S)[0] if doubtful and "endpoint" not in args["model"] else checked
