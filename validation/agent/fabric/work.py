"""What each rank does. Every rank makes the same calls in the same order."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ...portable import exact_answers
from ...portable.exact_answers import partner, turns

Data = dict[str, Any]
ROUNDS, WARM_UP = 5, 3


class RankPlacement:
    """Where a rank is: the calls that it has begun, the last one's name, and whether it is still in it."""

    def __init__(self, publish: Callable[[list[Any]], None]) -> None:
        self._publish, self._count = publish, 0
        publish([0, "", False])

    @contextlib.contextmanager
    def within(self, name: str) -> Iterator[None]:
        self._count += 1
        self._publish([self._count, name, True])
        yield
        self._publish([self._count, name, False])


def identity(group: Any) -> Data:
    """The kernel's boot id tells machines apart, whatever they are called."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes()
    return {**group.identity(), "machine": hashlib.sha256(boot).hexdigest()[:12]}


def _check(
    group: Any, place: RankPlacement, tally: Data, operation: str, dtype: str, reduction: str, count: int
) -> None:
    wanted = exact_answers.expected(operation, dtype, reduction, count, group.rank, group.size)
    send = group.buffer(exact_answers.sent(operation, dtype, count, group.rank, group.size), dtype)
    receive = group.buffer(np.full(len(wanted), exact_answers.UNWRITTEN), dtype)
    call = group.bound(operation, send, receive, reduction)
    name = f"{operation} of {count:,} {dtype}" + (f" ({reduction})" if reduction != "sum" else "")
    with place.within(name):
        call()
        group.finish()
    seen = group.read(receive)
    wrong = np.flatnonzero(seen != wanted)
    tally["checked"] = tally.get("checked", 0) + 1
    tally["wrong"] = tally.get("wrong", 0) + len(wrong)
    if len(wrong):
        at = wrong[0]
        tally.setdefault("first", f"{name}: element {at} is {seen[at]:.10g}, not {wanted[at]:.10g}")


def _zeros(group: Any, operation: str, count: int) -> Callable[[], object]:
    """Zeros, since sums in place would overflow."""
    sizes = exact_answers.lengths(operation, count, group.size)
    send, receive = (group.buffer(np.zeros(size, np.float32), "float32") for size in sizes)
    call: Callable[[], object] = group.bound(operation, send, receive, "sum")
    return call


def _timed(group: Any, call: Callable[[], object], iterations: int) -> float:
    start = time.perf_counter()
    for _ in range(iterations):
        call()
    group.finish()
    return (time.perf_counter() - start) / iterations


def collectives(
    group: Any, place: RankPlacement, operations: list[str], sizes: list[int], iterations: int
) -> Data:
    tallies: Data = {operation: {} for operation in operations}
    for operation in operations:
        for trial in exact_answers.trials(operation, group.library, group.size):
            _check(group, place, tallies[operation], operation, *trial)
    seconds: Data = {}
    for operation in operations:
        for size in sizes:
            count = exact_answers.count_for(operation, size, group.size)
            call, rounds = _zeros(group, operation, count), []
            for repeats in (WARM_UP, *[iterations] * ROUNDS):
                with place.within(f"{operation} of {size:,} B"):
                    group.barrier()
                    rounds.append(_timed(group, call, repeats))
            seconds[f"{operation}/{size}"] = rounds[1:]
            _check(group, place, tallies[operation], operation, "float32", "sum", count)
    return {"answers": tallies, "seconds": seconds}


def links(group: Any, place: RankPlacement, size: int, iterations: int, most_turns: int) -> Data:
    """The higher rank of a pair returns what it got, and the lower one keeps the time."""
    count, seconds, wrong = max(size // 4, 1), {}, {}
    own = exact_answers.sent("broadcast", "float32", count, group.rank, group.size)
    send = group.buffer(own, "float32")

    def there_and_back(peer: int, receive: Any) -> None:
        if group.rank < peer:
            group.send(send, peer)
        group.receive(receive, peer)
        if group.rank > peer:
            group.send(receive, peer)

    for turn in range(min(turns(group.size), most_turns)):
        peer = partner(group.rank, group.size, turn)
        receive = group.buffer(np.full(count, exact_answers.UNWRITTEN), "float32")
        with place.within(f"the barrier before round {turn + 1}"):
            group.barrier()
        with place.within(f"the exchange of round {turn + 1}"):
            if peer is None:
                continue
            call = functools.partial(there_and_back, peer, receive)
            rounds = [_timed(group, call, repeats) for repeats in (WARM_UP, *[iterations] * ROUNDS)]
        if group.rank < peer:
            seconds[peer], wrong[peer] = (
                statistics.median(rounds[1:]),
                int((group.read(receive) != own).sum()),
            )
    return {"seconds": seconds, "wrong": wrong}


def traffic(groups: Data, place: RankPlacement, events: list[list[Any]]) -> Data:
    """`events` are side, operation, bytes and the pause before it. MPI stays in the main thread."""
    tallies: Data = {side: {} for side in groups}
    plays: Data = {side: [] for side in groups}
    calls: Data = {}
    for side, operation, size, pause_s in events:
        group, key = groups[side], f"{side}/{operation}/{size}"
        if key not in calls:
            count = exact_answers.count_for(operation, size, group.size)
            _check(group, place, tallies[side], operation, "float32", "sum", count)
            calls[key] = _zeros(group, operation, count)
        plays[side].append((pause_s, calls[key], f"{side}'s {operation} of {size:,} B"))

    def play(side: str, place: RankPlacement) -> float:
        start = time.perf_counter()
        for pause_s, call, name in plays[side]:
            if pause_s:
                time.sleep(pause_s)
            with place.within(name):
                call()
                groups[side].finish()
        return time.perf_counter() - start

    def together() -> float:
        start = time.perf_counter()
        other = pool.submit(play, "torch", RankPlacement(lambda _: None))
        play("mpi", place)
        with place.within("torch's part of the joint replay"):
            other.result()
        return time.perf_counter() - start

    phases: Data = {side: functools.partial(play, side, place) for side in groups}
    seconds: Data = {name: [] for name in (*phases, "together")}
    pool = ThreadPoolExecutor(1, initializer=groups["torch"].adopt_thread)
    for _ in range(1 + ROUNDS):
        for name, phase in (*phases.items(), ("together", together)):
            with place.within(f"the barrier before the replay ({name})"):
                groups["mpi"].barrier()
            seconds[name].append(phase())
    return {"answers": tallies, "seconds": {name: rounds[1:] for name, rounds in seconds.items()}}


def outputs(
    group: Any, place: RankPlacement, context: Any, model: Data, data: Data, split: str, samples: int
) -> Data:
    """With `split: data` each rank takes a share of the samples. Otherwise the model divides the work."""
    from ...portable.output_errors import as_rows
    from ...portable.recipes import pack
    from ..models import sources
    from ..models.data import load_samples

    context.device = group.device
    given = load_samples(context, data)
    loaded = sources.load(context, model, given)
    total = min(len(given), samples)
    first, last = (
        (total * (group.rank + at) // group.size for at in (0, 1)) if split == "data" else (0, total)
    )
    if first == last:
        raise ValueError(f"{total} samples leave rank {group.rank} without one. Give more.")
    batch = given.batch(first, last - first)
    with place.within("the model"):
        rows, proof = as_rows(loaded(batch), last - first), loaded.proof(batch)["ran_on"]
    with place.within("the gathering of the outputs"):
        parts = group.gathered(rows)
    whole = np.concatenate(parts) if split == "data" else parts[0]
    devices = sorted({own["device"] for own in proof})
    return {"devices": devices, **({"shape": whole.shape, "outputs": pack(whole)} if group.rank == 0 else {})}


def do(work: Data, group: Any, place: RankPlacement, context: Any = None) -> Data:
    warnings.simplefilter("ignore")
    arguments = {key: value for key, value in work.items() if key != "name"}
    arguments |= {"context": context} if work["name"] == "outputs" else {}
    measured: Data = {"collectives": collectives, "links": links, "outputs": outputs}[work["name"]](  # type: ignore[operator]
        group, place, **arguments
    )
    with place.within("the last barrier"):
        group.barrier()
    return measured
