"""One rank of an MPI job. All ranks share one output, so only the first writes more than a short line."""

from __future__ import annotations

import importlib
import json
import os
import select
import socket
import threading
import time
from typing import Any

from ...portable.errors import NotMeasuredError
from ..main import attempt
from . import work
from .groups import Mpi, Torch, listening

LINGER_S = 3.0  # the launcher ends every rank once one has gone, so the others need time to speak


class _Rank:
    def __init__(self, marker: str, asked: dict[str, Any]) -> None:
        self.marker, self.asked = marker, asked
        self.mpi = importlib.import_module("mpi4py.MPI")
        self.world = self.mpi.COMM_WORLD
        self.output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self.at: list[Any] = []
        self.moved = time.monotonic()
        self.place = work.RankPlacement(self._publish)
        self.node = {"slurm_node": os.environ.get("SLURMD_NODENAME")}

    def _publish(self, at: list[Any]) -> None:
        self.at, self.moved = at, time.monotonic()

    def say(self, message: dict[str, Any]) -> None:
        self.output.write(f"\n{self.marker}{json.dumps(message)}\n".encode())
        self.output.flush()

    def give_up(self, **why: Any) -> None:
        self.say({"rank": self.world.rank, "at": self.at, **self.node, **why})
        time.sleep(LINGER_S)
        os._exit(1)

    def watch(self) -> None:
        """MPI and torch let other threads run while they wait. The first rank's input is the lifeline."""
        while True:
            starting = self.at[1:] == ["the rendezvous", True]
            if time.monotonic() - self.moved > max(self.asked["stall_s"], self.asked["start_s"] * starting):
                self.give_up(stalled=True)
            if select.select([0] if self.world.rank == 0 else [], [], [], 0.2)[0] and not os.read(0, 1):
                os._exit(1)

    def measure(self) -> dict[str, Any]:
        asked, group = self.asked, Mpi()
        nodes, ranks = asked["shape"]
        if group.size != nodes * ranks:
            raise NotMeasuredError(f"MPI has {group.size} ranks, not {nodes * ranks}. Check its launcher.")
        if asked["work"]["name"] != "traffic":
            return {**work.do(asked["work"], group, self.place), **work.identity(group)}
        with self.place.within("the rendezvous"):
            machines = set(self.world.allgather(work.identity(group)["machine"]))
            address = socket.gethostname() if len(machines) > 1 else "127.0.0.1"
            server = listening(address) if group.rank == 0 else None
            meeting = self.world.bcast(server and {"address": address, "port": server.getsockname()[1]})
            meeting |= {"socket": server, "patience_s": 2 * asked["stall_s"] + asked["start_s"]}
            other = Torch(asked["library"], group.rank, group.size, group.rank % ranks, meeting)
        timings = work.traffic({"mpi": group, "torch": other}, self.place, asked["work"]["events"])
        return {**timings, **work.identity(other)}


def main(marker: str, asked: dict[str, Any]) -> None:
    rank = _Rank(marker, asked)
    if rank.world.rank == 0:
        rank.say({"ready": True})
    threading.Thread(target=rank.watch, daemon=True).start()
    outcome = attempt(rank.measure)
    if "data" not in outcome:
        rank.give_up(**{**outcome, "trace": outcome.get("trace", "")[-400:]})
    with rank.place.within("the gathering of the results"):
        every = rank.world.gather({**outcome, **rank.node})
    if every:
        rank.say({"ranks": every})
    rank.mpi.Finalize()
    os._exit(0)
