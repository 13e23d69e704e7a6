"""Runs a plan in a target. A crash or a hang costs one step; a new agent takes the rest."""

import base64
import json
import os
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate, takewhile
from pathlib import Path
from typing import IO, Any

from pydantic import ValidationError

from validation.portable.files import members, samples_in
from validation.schema.encoding import stated
from validation.schema.inputs import Input, is_table
from validation.schema.progress import Progress
from validation.schema.protocol import Request
from validation.schema.results import Observation, Reason
from validation.schema.system import Target
from validation.schema.usage import ProcessUsage
from validation.target import launch, ranks
from validation.target.process import MAX_TEXT, AgentLostError, AgentProcess


@dataclass(frozen=True)
class Step:
    request: Request
    device: str | None = None
    name: str = ""  # a named step's process is watched for what it uses


HASHING_S = 4 * 3600
MAX_ASIDE = 20_000
_WATCH_THEMSELVES = ("models.reference:", "operators.first_pass:")  # their reads are part of their result


@dataclass
class Session:
    target: Target
    inputs: Sequence[Input] = ()
    paths: Mapping[str, Path] = field(default_factory=dict)  # where the controller holds each input
    folder: Path = Path()  # the protocol's, where the names of its files start
    printed: str = ""  # the start of what the target wrote to standard output
    used: dict[str, list[ProcessUsage]] = field(
        default_factory=dict
    )  # by step, one for each of its processes
    peers: Mapping[str, Target] = field(default_factory=dict)  # for a run across a fleet: its nodes, by name
    stand_ins: Mapping[str, Path] = field(
        default_factory=dict
    )  # for inputs that are no longer at their paths
    progress: Progress = field(default_factory=Progress)
    sink: IO[bytes] | None = None  # takes a file that a step sends ahead of its result
    checked: bool = False  # this command has hashed the inputs already
    known: Sequence[str] = ()  # reads that this command looks at elsewhere

    def watch(
        self, steps: Sequence[Step], known: Sequence[str] = ()
    ) -> tuple[list[Observation], ProcessUsage]:
        """Steps that share a process, and what it used."""
        own = replace(self, used={}, known=known)
        seen = list(own.run([replace(step, name="watched") for step in steps]))
        return seen, (own.used.get("watched") or [ProcessUsage()])[-1]

    def run(self, steps: Sequence[Step]) -> Generator[Observation, None, None]:
        """Exactly one observation for each step, in order."""
        done = 0
        while done < len(steps):
            rest = steps[done:]
            if ranks.is_spread(rest[0].request):
                done += 1
                yield self._spread(rest[0])
                continue
            batch = list(takewhile(lambda step: not step.request.fresh, rest)) or [rest[0]]
            try:
                for observation in self._run_once(batch):
                    done += 1
                    yield observation
            except AgentLostError as lost:
                # A target that cannot start will not start for the next step either.
                count = len(steps) - done if lost.observation.failure == Reason.UNREACHABLE else 1
                done += count
                yield from [lost.observation] * count

    def _spread(self, step: Step) -> Observation:
        def on(target: Target, requests: Sequence[Request]) -> Iterator[Observation]:
            try:
                yield from replace(self, target=target)._run_once([Step(request) for request in requests])
            except AgentLostError as lost:
                yield lost.observation

        if step.name:
            self.used.setdefault(step.name, []).append(ProcessUsage())
        return ranks.observe(step.request, self.peers or {"": self.target}, on)

    def _run_once(self, steps: Sequence[Step], *, traced: bool = True) -> Iterator[Observation]:
        agent = AgentProcess(launch.command(self.target), self.note)
        watched = [self.used.setdefault(step.name, []) for step in steps if step.name]
        asking = Step(Request(op="usage:seen", args={"known": list(self.known)}))
        used, done = ProcessUsage(), len(steps)
        try:
            agent.send(self._message(agent.marker, [*steps, *([asking] if watched else [])], traced))
            try:
                agent.receive(self.target.start_timeout_s)
            except AgentLostError as lost:
                trace = lost.observation.trace
                said = f" It said: {trace.splitlines()[-1]}" if trace else ""
                raise AgentLostError(
                    Reason.UNREACHABLE, f"The agent did not start. {lost}{said}", trace
                ) from None
            for number, (step, private) in enumerate(zip(steps, _private(steps), strict=True)):
                message = self._answer(agent, step.request.timeout_s, private)
                self.note(str(message.get("printed", "")))
                if message.get("disturbed") and traced:
                    done = number
                    break
                yield _observation(message, number)
                if message.get("last"):
                    return
            with suppress(AgentLostError, ValidationError):
                if watched and done == len(steps):
                    used = ProcessUsage.model_validate(
                        _observation(agent.receive(HASHING_S), len(steps)).data
                    )
        finally:
            for processes in watched[:done]:
                processes.append(used)
            agent.stop()
        if done < len(steps):  # tracing would deny it its rights, or its own debugger
            yield from self._run_once(steps[done:], traced=False)

    def note(self, text: str) -> None:
        self.printed = (self.printed + text)[:MAX_TEXT]

    def _answer(self, agent: AgentProcess, timeout_s: float, private: bool) -> dict[str, Any]:
        """A step may take as long as it needs, if it keeps saying that it gets on."""
        told: dict[str, Any] = {}
        since = time.monotonic()

        def tick() -> None:
            if "then" in told:
                passed = min(1, (time.monotonic() - since) / max(told["after_s"], 1e-9))
                self.progress.within(told["done"] + passed * (told["then"] - told["done"]))

        deadline = since + timeout_s
        while True:
            try:
                message = agent.receive(timeout_s, tick, deadline)
            except AgentLostError as lost:
                seen = lost.observation
                if private and seen.trace:
                    self.progress.aside(f"The target's standard error ended with: {seen.trace}")
                text = seen.message + (f" It had reached {told.get('at')!s:.40}." if "at" in told else "")
                raise AgentLostError(
                    seen.failure or Reason.CRASHED, text, "" if private else seen.trace
                ) from None
            if not isinstance(meanwhile := message.get("meanwhile"), dict):
                return message
            try:
                if "aside" in meanwhile:
                    self.progress.aside(str(meanwhile["aside"])[:MAX_ASIDE])
                elif "chunk" in meanwhile and self.sink:
                    self.sink.write(base64.b64decode(meanwhile["chunk"]))
                elif "done" in meanwhile:
                    told, since = meanwhile, time.monotonic()
                    deadline = since + timeout_s if "at" in told else deadline
                    self.progress.within(float(told["done"]))
                    tick()
            except (LookupError, TypeError, ValueError):
                return message  # which answers no step

    def _message(self, marker: str, steps: Sequence[Step], traced: bool) -> Iterator[bytes]:
        """A target on this machine reads the inputs where they lie. Another gets them, laid out alike."""
        wanted = {name for step in steps for name in step.request.inputs}
        staged = self.target.is_indirect or not wanted.isdisjoint(self.stand_ins)
        inputs: dict[str, Any] = {}
        files: dict[str, Path | bytes] = {}
        for number, frozen in enumerate(item for item in self.inputs if item.name in wanted):
            inputs[frozen.name] = described = frozen.model_dump()
            if frozen.on_target:
                continue
            described["place"] = place = str(_absolute(self.paths[frozen.name]))
            path = self.stand_ins.get(frozen.name, self.paths[frozen.name])
            if staged and path.is_dir():
                names = (samples_in if frozen.samples else members)(path)
                files |= {f"files{place}/{name}": path / name for name in names}
            elif staged:
                files[f"files{place}"] = path
            if frozen.samples and is_table(frozen.name) and not path.is_dir():
                from validation.readers.sample_table import prepared

                described["table"] = f"tables/{number}"
                files[described["table"]] = prepared(path, frozen)
        sizes = {
            place: len(own) if isinstance(own, bytes) else own.stat().st_size for place, own in files.items()
        }
        watched = any(step.name or step.request.op.startswith(_WATCH_THEMSELVES) for step in steps)
        plan = {
            "marker": marker,
            "watch": watched and not any(step.request.is_timed for step in steps),
            "traced": traced,
            "checked": self.checked,
            "root": str(_absolute(self.folder).parent) if self.folder.name == "protocols" else "",
            "inputs": inputs,
            "folder": str(self.folder.resolve()),
            "encoding": stated(None if self.folder == Path() else self.folder),
            "staged": staged,
            "files": list(sizes.items()),
            "steps": [
                {"op": step.request.op, "args": step.request.args, "device": step.device, "private": private}
                for step, private in zip(steps, _private(steps), strict=True)
            ],
        }
        return _chunks(launch.payload() + json.dumps(plan).encode() + b"\n", files, sizes)


def _private(steps: Sequence[Step]) -> Iterator[bool]:
    """From its first file of the user's on, what a process says may quote one, and is never recorded."""
    return accumulate((bool(step.request.inputs) for step in steps), max)


def _absolute(path: Path) -> Path:
    """With no `..`, and with the links that a user named left as links."""
    while ".." in path.parts:
        at = path.parts.index("..")
        path = Path(*path.parts[:at]).resolve().parent.joinpath(*path.parts[at + 1 :])
    return Path(os.path.normpath(path.absolute()))


def _chunks(head: bytes, files: Mapping[str, Path | bytes], sizes: Mapping[str, int]) -> Iterator[bytes]:
    yield head
    for place, content in files.items():
        if isinstance(content, bytes):
            yield content
            continue
        with content.open("rb") as file:
            for start in range(0, sizes[place], 1 << 20):
                size = min(1 << 20, sizes[place] - start)
                # A file that shrank meanwhile is padded, and then fails its hash on the target.
                yield file.read(size).ljust(size, b"\0")


def _observation(message: dict[str, Any], number: int) -> Observation:
    try:
        if message.get("step") == number:
            return Observation.model_validate(message.get("observation"))
    except ValidationError:
        pass
    raise AgentLostError(
        Reason.CRASHED,
        "The target sent a message that does not answer the step. "
        "Check that nothing else writes to its standard output.",
    )
