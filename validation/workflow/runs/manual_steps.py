"""A person carries out a manual step, and signs what they observed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from validation.ledger.events import Performed
from validation.ledger.graph import LedgerEntry
from validation.ledger.state import Document, View
from validation.ledger.transaction import Actor
from validation.readers.userfile import typed
from validation.schema.errors import InputError
from validation.schema.protocol import Case, FrozenProtocol
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.signing.request_file import RequestFile
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.record_store import RecordStore

# Control characters, and those that reorder text, so that one type of file could pass for another.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class ManualStep:
    protocol: Document
    case: Case
    done: bool  # for the next run
    passed_in: str | None = None  # the run that took it up and passed, while no other run is due

    @property
    def state(self) -> str:
        if self.done:
            return "done"
        return f"done in {self.passed_in}" if self.passed_in else "to do"

    @property
    def name(self) -> str:
        return f"{self.protocol.event.id}:{self.case.id}"


def steps_in(view: View, protocol: Document, specification: FrozenProtocol, target: str) -> list[ManualStep]:
    done = {
        entry.event.case for entry in view.performed(protocol, target) if isinstance(entry.event, Performed)
    }
    cases = (case for case in specification.cases if case.request and case.request.op == "manual")
    passed_in = _passed_in(view, protocol, target)
    return [ManualStep(protocol, case, case.id in done, passed_in) for case in cases]


def _passed_in(view: View, protocol: Document, target: str) -> str | None:
    run, change = view.last_run(protocol.event.id, target), view.open_change(target)
    ending = view.completion(run) if run else None
    if not run or not ending or ending.event.outcome != "pass" or not run.protocol.tests_as(protocol):
        return None
    return None if change and not change.entry.within(run.entry.past) else view.label(run)


def manual_steps(place: RecordStore, target: str) -> list[ManualStep]:
    records = place.records()
    return [
        step
        for protocol in records.view.protocols(target)
        for step in steps_in(records.view, protocol, records.specification(protocol), target)
    ]


def find_step(place: RecordStore, target: str, name: str, attachments: Sequence[Path]) -> ManualStep:
    steps = [step for step in manual_steps(place, target) if name in (step.name, step.case.id)]
    if len(steps) != 1:
        raise InputError(f"{name} names {len(steps)} approved manual steps. `qualify perform` lists them.")
    if steps[0].case.criterion["attachment"] and not attachments:
        raise InputError(f"{name} needs its evidence. Give it with --attach FILE.")
    return steps[0]


def perform(
    place: RecordStore,
    actor: Actor,
    target: str,
    step: ManualStep,
    observed: str,
    as_expected: bool,
    attachments: Sequence[Path],
    names: Sequence[str] = (),
) -> LedgerEntry:
    """`names` are those under which the attachments were uploaded."""
    if attachments and isinstance(place, RequestFile) and place.has_store:
        raise InputError(
            "This workspace keeps attachments outside Git, so a reply cannot carry one. "
            "Record the step in the workspace."
        )
    kept = "elsewhere" if isinstance(place, Workspace) and place.store else "evidence"
    attached: dict[str, bytes] = {}
    for path, given in zip(attachments, names or [path.name for path in attachments], strict=True):
        own = unicodedata.normalize("NFC", _UNSEEN.sub("", typed(given, f"The name of {path}")))
        if (name := f"{kept}/{own or 'file'}") in attached:
            raise InputError(f"Two attachments are named {own}. Rename one.")
        attached[name] = path.read_bytes()
        if not attached[name]:
            raise InputError(f"{own} is empty. Attach the file that shows the result.")
    event = Performed(
        protocol=step.protocol.entry.hash,
        target=target,
        case=step.case.id,
        observed=observed,
        as_expected=as_expected,
    )
    with signed_transaction(place, actor) as transaction:
        return transaction.append(actor, event, attached)
