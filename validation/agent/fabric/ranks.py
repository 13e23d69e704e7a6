"""Starts one node's ranks of torch.distributed as children, and watches where each one is."""

from __future__ import annotations

import json
import mmap
import os
import signal
import socket
import time
from pathlib import Path
from typing import Any

import torch.distributed  # noqa: F401  Once, and not in each child. No GPU is touched before the fork.

from ..context import Context
from ..main import attempt, told
from . import work
from .groups import Torch, listening

SLOT = 256
LINGER_S = 1.0  # lets other nodes see the stall themselves, before these ranks' end breaks their connections
_meeting: dict[str, Any] = {}


def meet(context: Context, address: str) -> dict[str, Any]:
    """Where the ranks meet. Over ssh, that is the address at which this node was reached."""
    address = address or [*context.environ.get("SSH_CONNECTION", "").split()[2:3], socket.gethostname()][0]
    server = listening(address)
    _meeting.update(address=address, port=server.getsockname()[1], socket=server)
    return {"address": address, "port": _meeting["port"]}


def _rank(context: Context, asked: dict[str, Any], local: int, slots: mmap.mmap) -> dict[str, Any]:
    def publish(at: list[Any]) -> None:
        slots[local * SLOT : (local + 1) * SLOT] = json.dumps(at).encode().ljust(SLOT)

    nodes, ranks = asked["shape"]
    place, rank = work.RankPlacement(publish), asked["node"] * ranks + local
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(local), WORLD_SIZE=str(nodes * ranks))
    meeting = {**(asked["meeting"] or _meeting), "patience_s": 2 * asked["stall_s"] + 60}
    with place.within("the rendezvous"):
        group = Torch(asked["library"], rank, nodes * ranks, local, meeting)
    return {**work.do(asked["work"], group, place, context), **work.identity(group)}


def _outcome(path: Path, status: int | None, slot: bytes, stalled: bool) -> dict[str, Any]:
    at = json.loads(slot) if slot.startswith(b"[") else None
    if status is None:
        return {"at": at, "stalled": stalled}
    if path.exists():
        outcome: dict[str, Any] = json.loads(path.read_bytes())
        cut_off = "onnect" in outcome.get("said", outcome.get("message", ""))
        return outcome if "data" in outcome else {**outcome, "at": at, "cut_off": cut_off}
    code = os.waitstatus_to_exitcode(status)
    how = f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"
    return {"failure": "crashed", "message": f"Its process {how}."}


def run(context: Context, **asked: Any) -> dict[str, Any]:
    ranks = asked["shape"][1]
    slots, children = mmap.mmap(-1, SLOT * ranks), []
    files = [context.scratch / f"rank-{local}" for local in range(ranks)]
    for local in range(ranks):
        if (child := os.fork()) == 0:
            try:
                outcome = attempt(lambda: _rank(context, asked, local, slots), context)  # noqa: B023
                files[local].write_text(json.dumps(outcome))
            finally:
                os._exit(0)
        children.append(child)
    if _meeting:
        _meeting["socket"].close()
    statuses: dict[int, int] = {}
    last, moved, failed = b"", time.monotonic(), False
    # Each stage of the start may wait for another node, which has torch still to import.
    while len(statuses) < ranks and time.monotonic() - moved < (
        LINGER_S if failed else max(asked["stall_s"], asked["start_s"] if b'rendezvous", true' in last else 0)
    ):
        time.sleep(0.02)
        if slots[:] != last and not failed:
            last, moved = slots[:], time.monotonic()
        for local in set(range(ranks)) - statuses.keys():
            ended, status = os.waitpid(children[local], os.WNOHANG)
            if ended:
                statuses[local] = status
                if not files[local].exists() or not files[local].read_bytes().startswith(b'{"data"'):
                    failed, moved = True, time.monotonic()
    places = slots[:]
    time.sleep(LINGER_S * (len(statuses) < ranks))
    for local in set(range(ranks)) - statuses.keys():
        os.kill(children[local], signal.SIGKILL)
    outcomes = (
        _outcome(files[local], statuses.get(local), places[local * SLOT : (local + 1) * SLOT], not failed)
        for local in range(ranks)
    )
    return {"ranks": [told(context, outcome) for outcome in outcomes]}
