"""Does one piece of work on each of a fleet's nodes, side by side, or on all of them together."""

import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from validation.schema.errors import UnreachableError
from validation.schema.system import Target
from validation.target.nodes import OnNode, on_node
from validation.target.slurm import Job, NodeState, Scheduler

T = TypeVar("T")
Group = tuple[str, ...]  # the hosts of one job
SILENCE_S = 600  # for which a scheduler may be restarting
RECHECK_S = 30


@dataclass(frozen=True)
class Lost:
    why: str
    job: str = ""
    busy: bool = False  # its job only waited too long


@dataclass(frozen=True)
class Queue:
    """How many pieces of work are where."""

    waiting: dict[str, int]  # by Slurm's reason
    running: int
    done: int
    lost: int

    def __str__(self) -> str:
        reasons = ", ".join(reason for reason in self.waiting if reason not in ("", "None"))
        counts = {
            f"waiting{f' ({reasons})' if reasons else ''}": sum(self.waiting.values()),
            "running": self.running,
            "done": self.done,
            "lost": self.lost,
        }
        return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


class Fleet:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.scheduler = Scheduler(target) if target.slurm else None

    def states(self) -> dict[str, NodeState]:
        if self.scheduler:
            return self.scheduler.nodes()
        return dict.fromkeys(self.target.hosts, NodeState("idle", "none", ""))

    def tidy(self) -> AbstractContextManager[None]:
        return self.scheduler.tidy() if self.scheduler else nullcontext()

    def ended(self, job: str) -> str | None:
        """Why a job is gone. While it is being killed, Slurm does not say yet."""
        with suppress(UnreachableError):
            for _ in range(60 if self.scheduler and job else 0):
                assert self.scheduler
                if (reported := self.scheduler.job(job)).state != "COMPLETING":
                    break
                time.sleep(0.5)
            return reported.lost if self.scheduler and job else None
        return None

    def each(
        self,
        groups: Sequence[Group],
        work: Callable[[list[OnNode]], T],
        report: Callable[[Queue], None],
        wait_s: float | None = None,
    ) -> Iterator[tuple[Group, T | Lost]]:
        """One answer for each group, as they come. Call within `tidy`. `report` may raise, to stop."""
        return _Round(self, work, wait_s).run(groups, report)


@dataclass
class _Round(Generic[T]):
    fleet: Fleet
    work: Callable[[list[OnNode]], T]
    wait_s: float | None
    states: dict[str, NodeState] = field(default_factory=dict)
    queued: dict[str, tuple[Group, float]] = field(default_factory=dict)  # by job, with its start
    reasons: Counter[str] = field(default_factory=Counter)
    running: int = 0
    answers: "queue.SimpleQueue[tuple[Group, str, T | Lost | Exception]]" = field(
        default_factory=queue.SimpleQueue
    )
    heard: float = field(default_factory=time.monotonic)
    checked: float = field(default_factory=time.monotonic)

    def run(
        self, groups: Sequence[Group], report: Callable[[Queue], None]
    ) -> Iterator[tuple[Group, T | Lost]]:
        self.states = self.fleet.states()
        # Idle nodes first, so that busy ones do not fill every place in the queue.
        due = deque(
            sorted(groups, key=lambda g: any(getattr(self.states.get(h), "state", "") != "idle" for h in g))
        )
        done, lost, pause, polled = 0, 0, 0.05, 0.0
        while done + lost < len(groups):
            while due and len(self.queued) + self.running < self.fleet.target.parallel:
                self._begin(due.popleft())
                pause = 0.05
            if self.queued and time.monotonic() - polled >= pause:
                self._poll()
                # Quick while jobs start at once, and then sparing of the scheduler.
                polled, pause = time.monotonic(), min(pause * 1.5, RECHECK_S)
            waiting = self.reasons + Counter({"": len(due) + len(self.queued) - self.reasons.total()})
            report(Queue(dict(waiting), self.running, done, lost))
            with suppress(queue.Empty):
                group, job, answer = self.answers.get(timeout=min(pause, 0.25))
                self.running -= 1
                if job and self.fleet.scheduler:
                    with suppress(UnreachableError):
                        self.fleet.scheduler.cancel(job)
                if isinstance(answer, Exception):
                    raise answer
                done, lost = done + (not isinstance(answer, Lost)), lost + isinstance(answer, Lost)
                yield group, answer
        report(Queue({}, 0, done, lost))

    def _unavailable(self, group: Group) -> str | None:
        gone = "It is no longer among the target's nodes."
        reasons = (self.states[host].unavailable if host in self.states else gone for host in group)
        return next(filter(None, reasons), None)

    def _lose(self, group: Group, why: str, job: str = "", busy: bool = False) -> None:
        self.running += 1
        self.answers.put((group, job, Lost(why, job, busy)))

    def _begin(self, group: Group) -> None:
        if why := self._unavailable(group):
            self._lose(group, why)
        elif self.fleet.scheduler is None:
            self._start(group, "")
        else:
            try:
                self.queued[self.fleet.scheduler.submit(group)] = group, time.monotonic()
            except UnreachableError as cause:
                self._lose(group, str(cause))

    def _start(self, group: Group, job: str) -> None:
        targets = [on_node(self.fleet.target, host, job, self.states[host].address) for host in group]

        def work() -> None:
            try:
                self.answers.put((group, job, self.work(targets)))
            except Exception as cause:
                self.answers.put((group, job, cause))

        self.running += 1
        threading.Thread(target=work, daemon=True).start()

    def _poll(self) -> None:
        assert self.fleet.scheduler
        now = time.monotonic()
        try:
            jobs = self.fleet.scheduler.jobs()
            if now - self.checked > RECHECK_S or any("NotAvail" in job.reason for job in jobs.values()):
                self.states, self.checked = self.fleet.states(), now
        except UnreachableError as cause:
            for number in (
                [*self.queued] if now - self.heard > min(SILENCE_S, self.wait_s or SILENCE_S) else ()
            ):
                self._lose(self.queued.pop(number)[0], str(cause), number)
            return
        self.heard, self.reasons = now, Counter()
        for number, (group, since) in [*self.queued.items()]:
            job = jobs.get(number, Job(number, "GONE", ""))
            why = job.lost or (self._unavailable(group) if job.waits else None)
            if why:
                self._lose(self.queued.pop(number)[0], why, number)
            elif job.waits and self.wait_s and now - since > self.wait_s:
                why = f"Its job was still waiting after {self.wait_s:g} s ({job.reason})."
                self._lose(self.queued.pop(number)[0], why, number, busy=True)
            elif job.waits:
                self.reasons[job.reason] += 1
            else:
                self._start(self.queued.pop(number)[0], number)
