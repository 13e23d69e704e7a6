"""Runs one step on several ranks, and names those that hold the others up."""

import json
import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from validation.schema.hostlist import compress
from validation.schema.protocol import Request
from validation.schema.results import Observation, Reason
from validation.schema.system import Target
from validation.target import launch
from validation.target.nodes import OnNode, mpi_command, node_name
from validation.target.process import AgentLostError, AgentProcess

Data = dict[str, Any]
Run = Callable[[Target, Sequence[Request]], Iterator[Observation]]
GRACE_S = 10  # for the other ranks to say where they are, once one has given up


def is_spread(request: Request) -> bool:
    return request.op == "fabric.ranks:run"


def observe(request: Request, peers: Mapping[str, Target], run: Run) -> Observation:
    """`peers` are the nodes at hand, by the names that the records use."""
    wanted, ranks = request.args["shape"]
    count = wanted or len(peers)
    if count > len(peers):
        message = f"It needs {count} nodes, and {len(peers)} took part."
        return Observation(failure=Reason.NOT_MEASURED, message=message)
    names = list(peers)[:count]
    targets = [peers[name] for name in names]
    request = request.model_copy(update={"args": request.args | {"shape": [count, ranks]}})
    try:
        by_rank = _mpi(request, targets) if request.args["mpi"] else _torch(request, targets, run)
    except AgentLostError as lost:
        return lost.observation
    # Slurm places the ranks in its own order.
    by_host = {node_name(t.host): name for name, t in peers.items() if isinstance(t, OnNode) and t.asked}
    for rank in range(count * ranks):
        own = by_rank.setdefault(rank, {})
        own["node"] = by_host.get(own.pop("slurm_node", None), names[rank // ranks])
    every = [by_rank[rank] for rank in range(count * ranks)]
    return Observation(data={"ranks": every}) if all("data" in own for own in every) else trouble(every)


def _torch(request: Request, targets: Sequence[Target], run: Run) -> dict[int, Data]:
    """Each node's agent starts its own ranks. The first one says where they meet."""
    answers: queue.SimpleQueue[tuple[int, Observation]] = queue.SimpleQueue()
    address = getattr(targets[0], "address", "") if len(targets) > 1 else "127.0.0.1"

    def on(node: int, meeting: Data | None) -> Request:
        return request.model_copy(update={"args": request.args | {"node": node, "meeting": meeting}})

    first = run(targets[0], [Request(op="fabric.ranks:meet", args={"address": address}), on(0, None)])
    if (met := next(first)).data is None:
        raise AgentLostError(met.failure or Reason.CRASHED, met.message, met.trace)
    others = (run(target, [on(node, met.data)]) for node, target in enumerate(targets[1:], 1))
    for node, steps in enumerate((first, *others)):
        threading.Thread(target=lambda n, s: answers.put((n, *s)), args=(node, steps), daemon=True).start()
    by_rank: dict[int, Data] = {}
    patience, ranks = None, request.args["shape"][1]
    with suppress(queue.Empty):
        for _ in targets:
            node, seen = answers.get(timeout=patience)
            told = seen.data["ranks"] if seen.data else [seen.model_dump()] * ranks
            by_rank |= {node * ranks + local: dict(own) for local, own in enumerate(told)}
            patience = GRACE_S + request.args["stall_s"] * all("data" in own for own in told)
    return by_rank


def _mpi(request: Request, targets: Sequence[Target]) -> dict[int, Data]:
    try:
        agent = AgentProcess(mpi_command(targets, request.args["shape"][1]), lambda _: None)
    except ValueError as cause:
        raise AgentLostError(Reason.NOT_MEASURED, str(cause)) from cause
    by_rank: dict[int, Data] = {}
    try:
        whole = launch.payload() + json.dumps({"marker": agent.marker, "mpi": request.args}).encode() + b"\n"
        agent.send([b"%d\n" % len(whole), whole])
        try:
            agent.receive(targets[0].start_timeout_s)
        except AgentLostError as lost:
            trace = lost.observation.trace
            told = [line for line in trace.splitlines() if "error" in line.lower()] or [str(lost)]
            said = f"MPI did not start. Check mpi4py, and `mpi_launcher` or Slurm's `mpi`. {told[-1][:200]}"
            raise AgentLostError(Reason.NOT_MEASURED, said, trace) from None
        end = time.monotonic() + request.timeout_s
        with suppress(AgentLostError):
            while "ranks" not in (message := agent.receive(max(end - time.monotonic(), 0.1))):
                by_rank[message.pop("rank", -1)] = message
                end = min(end, time.monotonic() + GRACE_S)
            return dict(enumerate(message["ranks"]))
        return by_rank
    finally:
        agent.stop()


def _named(ranks: Sequence[int], every: Sequence[Data]) -> str:
    numbers = ", ".join(map(str, ranks[:16])) + (f" and {len(ranks) - 16} more" if len(ranks) > 16 else "")
    nodes = compress(filter(None, (every[rank]["node"] for rank in ranks)))
    return f"rank{'s' if len(ranks) > 1 else ''} {numbers}{f' ({nodes[:200]})' if nodes else ''}"


def trouble(every: Sequence[Data]) -> Observation:
    """A rank says `data`; or where it was `at`, and any `failure`; or nothing."""
    failed = [rank for rank, own in enumerate(every) if own.get("failure")]
    stalled = [rank for rank, own in enumerate(every) if own.get("stalled")]
    # One rank's end breaks its peers' connections, so their errors say least.
    causes = [rank for rank in failed if not stalled or not (every[rank].get("at") or [0, "", False])[2]]
    if causes:
        cut_off = {r for r in causes if every[r].get("cut_off") or "onnect" in every[r]["message"]}
        rank = min(causes, key=lambda r: (r in cut_off, every[r]["failure"] != "crashed"))
        own = every[rank]
        message = f"At {_named([rank], every)}: {own['message']}"
        return Observation(failure=own["failure"], message=message, trace=own.get("trace", ""))
    silent = [rank for rank, own in enumerate(every) if not own.get("at") and "data" not in own]
    places = {rank: own["at"] for rank, own in enumerate(every) if own.get("at") and "data" not in own}
    furthest = max(places.values(), default=[0, "", False])
    waiting = [rank for rank, at in places.items() if at[0] == furthest[0] and at[2]]
    behind = [rank for rank, at in places.items() if rank not in waiting and not at[2]]
    behind = behind or [rank for rank in places if rank not in waiting]
    parts = [f"{_named(waiting, every)} waited in {furthest[1]}"] if waiting else []
    parts += [f"{_named(behind, every)} never arrived"] if behind else []
    parts += [f"{_named(silent, every)} gave no answer"] if silent else []
    if not stalled:
        return Observation(failure=Reason.CRASHED, message=f"The ranks ended early: {'; '.join(parts)}.")
    return Observation(failure=Reason.TIMED_OUT, message=f"A collective hung: {'; '.join(parts)}.")
