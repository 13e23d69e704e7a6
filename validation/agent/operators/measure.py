"""The audit of a workload's calls, and the survey of them that the intended use rests on."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...portable.errors import FaultError, NotMeasuredError
from ..context import Context
from ..models.data import Samples
from ..models.source_base import Source
from .audit import Audit
from .reproduction import recorded
from .subjects import Inference, Training
from .survey import Survey
from .unseen import NATIVE, UnseenWork
from .watcher import Watcher

Data = dict[str, Any]
# Once the results that were seen hold this many elements, or came from this many calls, no further batch
# is audited, unless the test asks for all.
ENOUGH_ELEMENTS, ENOUGH_CALLS = 1 << 26, 5000


class WatchedRun:
    def __init__(self, subject: Inference | Training, watcher: Watcher, unseen: UnseenWork) -> None:
        self.subject, self.watcher, self.unseen = subject, watcher, unseen
        self.rows: set[int] = set()
        self.identical, self.repeatable, self.difference = True, True, 0.0

    @contextlib.contextmanager
    def _watching(self) -> Iterator[None]:
        with self.unseen.listening(), self.watcher.watching():
            yield

    def watch(self, rows: Sequence[int]) -> Any:
        self.rows.update(rows)
        try:
            return self.subject.run(rows, self._watching)
        except FaultError as cause:
            raise NotMeasuredError(f"Its calls cannot be watched. {cause}") from None

    def watch_beside_plain(self, rows: Sequence[int]) -> None:
        """The plain pass is first, so that what a model sets up once is not watched."""
        plain = self.subject.run(rows)
        apart = self.subject.difference(plain, self.watch(rows))
        if not apart.identical:
            self.identical, self.difference = False, float(np.max([self.difference, apart.relative]))
            self.repeatable &= self.subject.difference(plain, self.subject.run(rows)).identical

    def conditions(self) -> Data:
        return {
            "samples": len(self.rows),
            "of": len(self.subject.samples),
            "identical": self.identical,
            "repeatable": self.repeatable,  # whether two plain passes agree
            "difference": self.difference,
            "unseen": self.unseen.kinds()
            + [f"the calls within {name}" for name in sorted(self.watcher.unopened)],
        }


def _subject(context: Context, data: Data, batch_size: int, **code: Any) -> Inference | Training:
    if "trainer" in code:
        return Training(context, code["trainer"], data, batch_size)
    return Inference.load(context, code["model"], data, batch_size, code["mode"])


def _tell(context: Context, done: int, total: int) -> None:
    context.tell({"done": done / total, "at": f"batch {done + 1:,}"})


def audit(context: Context, every_batch: bool, **workload: Any) -> Data:
    unseen, checks = UnseenWork(), Audit()
    run = WatchedRun(subject := _subject(context, **workload), Watcher(checks), unseen)
    for number, rows in enumerate(batches := subject.batches):
        enough = checks.elements > ENOUGH_ELEMENTS or checks.calls > ENOUGH_CALLS
        if enough and number > 1 and not every_batch:
            break
        _tell(context, number, len(batches))
        run.watch_beside_plain(rows)
    return {
        **run.conditions(),
        **subject.proof(),
        "operators": checks.rows(),
        "filled_elsewhere": run.watcher.filled_elsewhere,
        "failures": [recorded(failure) for failure in checks.failures],
    }


def _listed(calls: Survey) -> Data:
    return {"calls": sorted(calls.ways), "gradients": calls.gradients, "precisions": sorted(calls.precisions)}


def _surveyed(run: WatchedRun, calls: Survey) -> Data:
    conditions = run.conditions()
    conditions["unseen"] += [NATIVE] if run.watcher.filled_elsewhere else []
    return conditions | _listed(calls)


def survey(context: Context, **workload: Any) -> Data:
    """Of every batch, since a rare sample may take a branch of its own."""
    unseen, calls = UnseenWork(), Survey()
    run = WatchedRun(subject := _subject(context, **workload), Watcher(calls, opens_unaudited=True), unseen)
    for number, rows in enumerate(batches := subject.batches):
        _tell(context, number, len(batches))
        (run.watch if number else run.watch_beside_plain)(rows)
    proof, surveyed = subject.proof(), _surveyed(run, calls)
    # Last, since a model that warms itself up under the watcher might never be compiled.
    if not surveyed["unseen"]:
        subject.set_up_again(run.watcher.watching)
    return surveyed | _listed(calls) | proof


def first_look(context: Context, source: Source, samples: Samples, size: int) -> Data:
    """A survey of one batch, from which the tests are drafted."""
    subject, calls = Inference(context, source, samples, size), Survey()
    run = WatchedRun(subject, Watcher(calls, opens_unaudited=True), UnseenWork())
    try:
        run.watch_beside_plain(subject.batches[0])
    except NotMeasuredError as cause:
        return {"error": str(cause)}
    return _surveyed(run, calls)
