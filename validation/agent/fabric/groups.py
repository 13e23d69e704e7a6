"""One way to call a collective, in torch.distributed or in MPI. The last rank is a broadcast's root."""

from __future__ import annotations

import contextlib
import datetime
import importlib
import socket
from collections.abc import Callable
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError


class Mpi:
    """On buffers in host memory."""

    library = "mpi"

    def __init__(self) -> None:
        self._mpi = importlib.import_module("mpi4py.MPI")
        self._world = self._mpi.COMM_WORLD
        self.rank, self.size = self._world.rank, self._world.size

    def identity(self) -> dict[str, Any]:
        return {"device": "cpu", "library": self._mpi.Get_library_version().partition(",")[0].strip()[:80]}

    def buffer(self, values: Any, dtype: str) -> Any:
        return np.array(values, dtype)

    def read(self, buffer: Any) -> Any:
        return buffer

    def bound(self, operation: str, send: Any, receive: Any, reduction: str) -> Callable[[], object]:
        world, how, root = self._world, getattr(self._mpi, reduction.upper()), self.size - 1
        if operation == "broadcast" and self.rank == root:
            receive[:] = send
        return {
            "all_reduce": lambda: world.Allreduce(send, receive, how),
            "all_gather": lambda: world.Allgather(send, receive),
            "reduce_scatter": lambda: world.Reduce_scatter_block(send, receive, how),
            "all_to_all": lambda: world.Alltoall(send, receive),
            "broadcast": lambda: world.Bcast(receive, root),
        }[operation]

    def send(self, buffer: Any, peer: int) -> None:
        self._world.Send(buffer, peer)

    def receive(self, buffer: Any, peer: int) -> None:
        self._world.Recv(buffer, peer)

    def finish(self) -> None:
        pass

    def barrier(self) -> None:
        self._world.Barrier()


def listening(address: str) -> socket.socket:
    """On every interface, as torch listens, unless all ranks are on this machine."""
    return socket.create_server((address if address.startswith("127.") else "", 0), backlog=4096)


class Torch:
    """NCCL on each rank's own GPU, or Gloo in host memory."""

    def __init__(self, library: str, rank: int, size: int, local: int, meeting: dict[str, Any]) -> None:
        self.library, self.rank, self.size = library, rank, size
        torch = self._torch = importlib.import_module("torch")
        dist = self._dist = importlib.import_module("torch.distributed")
        if not (dist.is_available() and getattr(dist, f"is_{library}_available")()):
            raise NotMeasuredError(f"This torch was built without {library}.")
        self.device = f"cuda:{local}" if library == "nccl" else "cpu"
        if library == "nccl":
            if local >= torch.cuda.device_count():
                raise NotMeasuredError(f"It needs cuda:{local}; torch sees {torch.cuda.device_count()} GPUs.")
            torch.cuda.set_device(self.device)
        # Longer than the stall that ends the step, since torch's own error names no rank.
        patience = datetime.timedelta(seconds=meeting["patience_s"])
        given, server = (
            (meeting["address"], meeting["port"], size, rank == 0, patience),
            meeting.get("socket"),
        )
        store = None
        if server and rank == 0:
            with contextlib.suppress(TypeError):  # torch 2.0 takes no socket
                store = dist.TCPStore(*given, master_listen_fd=server.fileno())
        if server and store is None:
            server.close()
        self._server = server
        dist.init_process_group(
            library, store=store or dist.TCPStore(*given), rank=rank, world_size=size, timeout=patience
        )
        self._token = torch.zeros(1, device=self.device)

    def identity(self) -> dict[str, Any]:
        from ..devices import ran_on

        return {**ran_on(self._token)[0], "library": self._dist.get_backend()}

    def buffer(self, values: Any, dtype: str) -> Any:
        return self._torch.from_numpy(values).to(self.device, getattr(self._torch, dtype), copy=True)

    def read(self, buffer: Any) -> Any:
        return buffer.cpu().double().numpy()

    def bound(self, operation: str, send: Any, receive: Any, reduction: str) -> Callable[[], object]:
        dist, how, root = self._dist, getattr(self._dist.ReduceOp, reduction.upper()), self.size - 1
        if operation == "all_reduce" or (operation == "broadcast" and self.rank == root):
            receive.copy_(send)  # these work in place
        if operation == "all_gather" and self.library == "gloo":  # its flat form came late
            parts = list(receive.chunk(self.size))
            return lambda: dist.all_gather(parts, send)
        return {
            "all_reduce": lambda: dist.all_reduce(receive, how),
            "all_gather": lambda: dist.all_gather_into_tensor(receive, send),
            "reduce_scatter": lambda: dist.reduce_scatter_tensor(receive, send, how),
            "all_to_all": lambda: dist.all_to_all_single(receive, send),
            "broadcast": lambda: dist.broadcast(receive, root),
        }[operation]

    def send(self, buffer: Any, peer: int) -> None:
        self._dist.send(buffer, peer)

    def receive(self, buffer: Any, peer: int) -> None:
        self._dist.recv(buffer, peer)

    def adopt_thread(self) -> None:
        """Each thread has its own current device."""
        if self.device != "cpu":
            self._torch.cuda.set_device(self.device)

    def finish(self) -> None:
        """NCCL's calls return before their work is done."""
        if self.device != "cpu":
            self._torch.cuda.synchronize(self.device)

    def barrier(self) -> None:
        self._dist.all_reduce(self._token)
        self.finish()

    def gathered(self, value: Any) -> list[Any]:
        values = [None] * self.size
        self._dist.all_gather_object(values, value)
        return values
