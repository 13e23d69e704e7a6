"""Shares a long list of the library's own steps among several agents, so that the cores are used."""

import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing
from fnmatch import fnmatchcase

from validation.schema.facts import Facts, value_of
from validation.schema.results import Observation
from validation.suite.rehearsal import is_built_in
from validation.target.session import Session, Step

MAX_AGENTS = 8
STEPS_PER_AGENT = 500  # fewer do not repay an import of torch
BYTES_PER_AGENT = 4 << 30

Share = dict[str, Step]


def shares_of(steps: Mapping[str, Step], facts: Facts) -> list[Share]:
    """The steps of each agent. Those in no share must have the machine to themselves."""
    shared = {name: step for name, step in steps.items() if _may_share(step)}
    on_gpu = any(step.device not in (None, "cpu") for step in shared.values())
    count = min(len(shared) // STEPS_PER_AGENT, _room_for_agents(facts, on_gpu))
    if count < 2:
        return []
    shares: list[Share] = [{} for _ in range(count)]
    for number, (name, step) in enumerate(shared.items()):
        # Neighbours cost about the same, so dealing them out evens the load. Huge tensors take turns.
        shares[0 if _needs_memory(step) else number % count][name] = step
    return shares


def _needs_memory(step: Step) -> bool:
    return step.request.op.startswith("kernels.memory:")


def _may_share(step: Step) -> bool:
    request = step.request
    if request.fresh or request.each or request.inputs or request.is_timed:
        return False
    return is_built_in(request) and not (_needs_memory(step) and step.device != "cpu")


def _room_for_agents(facts: Facts, on_gpu: bool) -> int:
    def values(*patterns: str) -> list[object]:
        names = (name for name in facts if any(fnmatchcase(name, pattern) for pattern in patterns))
        return [value_of(facts, name) for name in names]

    # In another mode a GPU admits one process.
    if on_gpu and set(values("gpu.*.compute_mode")) != {"default"}:
        return 1
    cores = values("cpu.available", "cgroup.cpu_limit")
    memories = values("host.memory", "cgroup.memory_limit")
    if on_gpu:
        memories += values("torch.device.*.memory")
    limits = [count for count in cores if isinstance(count, int | float)]
    limits += [size / BYTES_PER_AGENT for size in memories if isinstance(size, int | float)]
    return min(int(min(limits, default=1)), MAX_AGENTS)


def run_shares(session: Session, shares: list[Share]) -> Iterator[tuple[str, Observation]]:
    """Each observation as it comes. As in any session, a crash or a hang costs one step."""
    answers: queue.SimpleQueue[tuple[str, Observation] | Exception | None] = queue.SimpleQueue()
    stopped = threading.Event()

    def work(share: Share) -> None:
        try:
            with closing(session.run(list(share.values()))) as observations:
                for answer in zip(share, observations, strict=True):
                    if stopped.is_set():
                        break
                    answers.put(answer)
            answers.put(None)
        except Exception as cause:
            answers.put(cause)

    # Daemons, so that Ctrl-C waits for no step: an agent ends when its controller does.
    for share in shares:
        threading.Thread(target=work, args=[share], daemon=True).start()
    try:
        for _ in shares:
            while answer := answers.get():
                if isinstance(answer, Exception):
                    raise answer
                yield answer
    finally:
        stopped.set()
