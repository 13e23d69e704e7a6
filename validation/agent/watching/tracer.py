"""Traces this process and its children without root. A seccomp filter stops them only where they name a path.

The calls are those of ptrace(2) and seccomp(2). A filter cannot be taken off, so no timed process gets one.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import socket
import stat
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from .hooks import CALLED, EVENTS, LINK, READ, SOUGHT, UNSEEN, WRITTEN, EventLog, kind_of_open

DISTURBED = "disturbed"  # a file: tracing kept the test from something, so its result does not count
_X86_64 = """
open=2 creat=85 openat=257 openat2=437 stat=4 lstat=6 newfstatat=262 statx=332 access=21 faccessat=269
faccessat2=439 chdir=80 readlink=89 readlinkat=267 execve=59 execveat=322 rename=82 renameat=264
renameat2=316 truncate=76 mkdir=83 mkdirat=258 rmdir=84 unlink=87 unlinkat=263 link=86 linkat=265
symlink=88 symlinkat=266 connect=42 listen=50 chroot=161 pivot_root=155 mount=165 setns=308
io_uring_setup=425 open_by_handle_at=304 ptrace=101
"""
_AARCH64 = """
openat=56 openat2=437 newfstatat=79 statx=291 faccessat=48 faccessat2=439 chdir=49 readlinkat=78
execve=221 execveat=281 renameat=38 renameat2=276 truncate=45 mkdirat=34 unlinkat=35 linkat=37
symlinkat=36 connect=203 listen=201 chroot=51 pivot_root=41 mount=40 setns=268 io_uring_setup=425
open_by_handle_at=265 ptrace=117
"""
# A call's paths: the event, and the places of the folder's descriptor and of the path among its arguments.
_PATHS: dict[str, tuple[tuple[str, int | None, int], ...]] = {
    **dict.fromkeys(("stat", "lstat", "access", "chdir"), ((SOUGHT, None, 0),)),
    **dict.fromkeys(("newfstatat", "statx", "faccessat", "faccessat2"), ((SOUGHT, 0, 1),)),
    **dict.fromkeys(("creat", "truncate", "mkdir", "rmdir", "unlink"), ((WRITTEN, None, 0),)),
    **dict.fromkeys(("mkdirat", "unlinkat"), ((WRITTEN, 0, 1),)),
    **dict.fromkeys(("open", "execve"), ((READ, None, 0),)),
    **dict.fromkeys(("openat", "openat2", "execveat"), ((READ, 0, 1),)),
    **dict.fromkeys(("renameat", "renameat2"), ((WRITTEN, 0, 1), (WRITTEN, 2, 3))),
    "rename": ((WRITTEN, None, 0), (WRITTEN, None, 1)),
    "readlink": ((LINK, None, 0),),
    "readlinkat": ((LINK, 0, 1),),
    "link": ((READ, None, 0), (WRITTEN, None, 1)),
    "linkat": ((READ, 0, 1), (WRITTEN, 2, 3)),
    "symlink": ((WRITTEN, None, 1),),
    "symlinkat": ((WRITTEN, 1, 2),),
}
_FLAGS_OF_FSTAT = {"newfstatat": 3, "statx": 2}  # with AT_EMPTY_PATH, they are about an open file
# The calls' numbers, seccomp's name, the count of registers, and those of the number and the arguments.
_MACHINES = {
    "x86_64": (_X86_64, 0xC000003E, 27, 15, (14, 13, 12, 7)),
    "aarch64": (_AARCH64, 0xC00000B7, 34, 8, (0, 1, 2, 3)),
}
_CONT, _GETREGSET, _SEIZE, _LISTEN = 7, 0x4204, 0x4206, 0x4208
_OPTIONS = 0x2 | 0x4 | 0x8 | 0x10 | 0x80 | 0x100000  # fork, vfork, clone, exec, seccomp, exit-kill
_EXEC, _SECCOMP, _STOP, _ALL_CHILDREN = 4, 7, 128, 0x40000000
_SET_SECCOMP, _NO_NEW_PRIVS, _SET_PTRACER = 22, 38, 0x59616D61
_AT_FDCWD, _AT_EMPTY_PATH = -100, 0x1000


def _filter(architecture: int, calls: dict[int, str]) -> bytes:
    load, equals, has_bits, answer = 0x20, 0x15, 0x45, 0x06
    allow, trace = (answer, 0, 0, 0x7FFF0000), (answer, 0, 0, 0x7FF00000)
    rows = [(load, 0, 0, 4), (equals, 1, 0, architecture), trace, (load, 0, 0, 0)]
    for number, name in calls.items():
        then = [trace]
        if name in _FLAGS_OF_FSTAT:
            then = [
                (load, 0, 0, 16 + 8 * _FLAGS_OF_FSTAT[name]),
                (has_bits, 0, 1, _AT_EMPTY_PATH),
                allow,
                trace,
            ]
        rows += [(equals, 0, len(then), number), *then]
    return b"".join(struct.pack("HBBI", *row) for row in (*rows, allow))


def _is_privileged(program: str) -> bool:
    """A traced program does not get the rights that its file would give it."""
    with contextlib.suppress(OSError):
        status = os.stat(program)
        others = status.st_mode & stat.S_ISUID and status.st_uid != os.geteuid()
        return bool(others or status.st_mode & stat.S_ISGID) or "security.capability" in os.listxattr(program)
    return False


class _OpenLog(EventLog):
    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self._descriptor = os.open(self.file, os.O_WRONLY | os.O_APPEND)

    def write(self, event: bytes) -> None:
        os.write(self._descriptor, event)


class _Tracer:
    def __init__(self, folder: Path, machine: str) -> None:
        numbers, self.architecture, count, self._number_at, self._arguments_at = _MACHINES[machine]
        self.calls = {int(number): name for name, number in (each.split("=") for each in numbers.split())}
        self.folder, self.libc = folder, ctypes.CDLL(None, use_errno=True)
        self.libc.ptrace.argtypes = [ctypes.c_long] * 2 + [ctypes.c_void_p] * 2
        self.libc.prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
        self._registers = (ctypes.c_ulonglong * count)()
        self._vector = (ctypes.c_size_t * 2)(ctypes.addressof(self._registers), 8 * count)
        self._memories: dict[int, int] = {}
        self._sockets: set[str] = set()  # that listen, by inode
        self._called: set[str] = set()
        self._made_links = self._other_root = False

    def follow(self) -> None:
        """Until no process is left. One that outlives the test would be crippled without its tracer."""
        self.log = _OpenLog(str(self.folder))
        while True:
            pid, status = os.waitpid(-1, _ALL_CHILDREN)
            event, number = status >> 16, os.WSTOPSIG(status)
            if not os.WIFSTOPPED(status):
                self._forget()
                continue
            try:
                if event == _SECCOMP:
                    self._call(pid)
                elif event == _EXEC:
                    self._forget()
                    self._tell(pid, READ, os.readlink(f"/proc/{pid}/exe"))  # a script's interpreter
            except PermissionError:
                self.log.tell(UNSEEN, "a process hides its memory")
            except (OSError, OverflowError, ValueError, struct.error):
                pass  # it has just died, or its call will fail
            paused = event == _STOP and number != signal.SIGTRAP
            self.libc.ptrace(_LISTEN if paused else _CONT, pid, None, 0 if event else number)

    def _forget(self) -> None:
        while self._memories:
            os.close(self._memories.popitem()[1])

    def _bytes(self, pid: int, address: int, count: int) -> bytes:
        if pid not in self._memories:
            if len(self._memories) > 200:
                self._forget()
            self._memories[pid] = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        return os.pread(self._memories[pid], count, address)

    def _path(self, pid: int, folder: int, address: int) -> str:
        name, ended, _ = self._bytes(pid, address, 256).partition(b"\0")
        path = os.fsdecode(name if ended else self._bytes(pid, address, 4096).partition(b"\0")[0])
        if not path or path[0] == "/":
            return path
        descriptor = ctypes.c_int(folder).value
        return (
            os.readlink(f"/proc/{pid}/{'cwd' if descriptor == _AT_FDCWD else f'fd/{descriptor}'}")
            + "/"
            + path
        )

    def _tell(self, pid: int, kind: str, path: str) -> None:
        if self._other_root and not os.path.samefile(f"/proc/{pid}/root", "/"):
            return
        # A link that the test made is its own, but what that leads to is not.
        if self.log.tell(kind, path, is_path=True) and self._made_links and kind == READ:
            self.log.tell(kind, os.path.realpath(path), is_path=True)

    def _call(self, pid: int) -> None:
        self._vector[1] = size = ctypes.sizeof(self._registers)
        if self.libc.ptrace(_GETREGSET, pid, 1, self._vector):
            return
        name = self.calls.get(self._registers[self._number_at]) if self._vector[1] == size else None
        given = [self._registers[at] for at in self._arguments_at]
        if name in _PATHS:
            self._paths(pid, name, given)
        elif name == "connect":
            self._connect(pid, _address(self._bytes(pid, given[1], min(given[2] & 0xFFFF, 128))))
        elif name == "listen":
            self._sockets.add(str(os.stat(f"/proc/{pid}/fd/{ctypes.c_int(given[0]).value}").st_ino))
        elif name == "ptrace":
            (self.folder / DISTURBED).touch()
        else:
            self._other_root = True
            self.log.tell(UNSEEN, f"a process uses {name or 'another instruction set'}")

    def _connect(self, pid: int, address: str) -> None:
        """A server among the test's own processes is traced, and so is no service."""
        if address not in self._called:
            self._called.add(address)
            if address.rpartition(":")[2] not in _served(pid, self._sockets):
                self.log.tell(CALLED, address)

    def _paths(self, pid: int, name: str, given: list[int]) -> None:
        self._made_links |= name.startswith("symlink")
        for kind, folder, at in _PATHS[name]:
            path = self._path(pid, _AT_FDCWD if folder is None else given[folder], given[at])
            if not path:
                continue
            flags = given[at + 1] if name.startswith("open") else 0
            if name == "openat2":
                [flags] = struct.unpack("Q", self._bytes(pid, flags, 8))
            self._tell(pid, kind_of_open(flags) if flags else kind, path)
            if name == "chdir":  # later paths start where its links led
                for part in (Path(path), *Path(path).parents):
                    self._tell(pid, LINK, str(part))
            elif name.startswith("exec") and _is_privileged(path):
                (self.folder / DISTURBED).touch()


def _address(given: bytes) -> str:
    family, port = struct.unpack("H", given[:2])[0], int.from_bytes(given[2:4], "big")
    if family == socket.AF_UNIX:
        return os.fsdecode(b"@" + given[3:].rstrip(b"\0") if given[2] == 0 else given[2:].partition(b"\0")[0])
    if family not in (socket.AF_INET, socket.AF_INET6):
        raise ValueError("no service has such an address")
    return f"{socket.inet_ntop(family, given[4:8] if family == socket.AF_INET else given[8:24])}:{port}"


def _served(pid: int, sockets: set[str]) -> Iterator[str]:
    """The ports and paths at which these sockets listen. The kernel may have chosen them."""
    for table, at in (("tcp", 9), ("tcp6", 9), ("unix", 6)) if sockets else ():
        with contextlib.suppress(FileNotFoundError):
            for fields in map(
                str.split, os.fsdecode(Path(f"/proc/{pid}/net/{table}").read_bytes()).splitlines()
            ):
                if len(fields) > at and fields[at] in sockets:
                    yield fields[-1] if table == "unix" else str(int(fields[1].rpartition(":")[2], 16))


def _trace(tracer: _Tracer, traced: int, orders: int, answers: int) -> NoReturn:
    try:
        if os.fork():  # so that the test never finds it among its children
            os._exit(0)
        os.setsid()
        os.chdir("/")
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            if descriptor not in (orders, answers):
                with contextlib.suppress(OSError):
                    os.close(descriptor)
        os.write(answers, str(os.getpid()).encode())
        os.read(orders, 1)
        if tracer.libc.ptrace(_SEIZE, traced, None, _OPTIONS) == 0:
            os.close(os.open(f"/proc/{traced}/mem", os.O_RDONLY))
            os.write(answers, b"1")
            tracer.follow()
    finally:
        os._exit(0)


def start(folder: Path) -> bool:
    """Whether tracing is allowed here. Events go to the file in `folder`."""
    if (machine := os.uname().machine) not in _MACHINES or ctypes.sizeof(ctypes.c_void_p) != 8:
        return False
    tracer, traced = _Tracer(folder, machine), os.getpid()
    (orders, to_tracer), (from_tracer, answers) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        _trace(tracer, traced, orders, answers)
    os.waitpid(child, 0)
    os.close(answers)
    prctl = tracer.libc.prctl
    prctl(_SET_PTRACER, int(os.read(from_tracer, 20) or 0), 0, 0, 0)  # Yama would allow only an ancestor
    os.write(to_tracer, b"1")
    attached = os.read(from_tracer, 1)
    for descriptor in (orders, to_tracer, from_tracer):
        os.close(descriptor)
    rows = _filter(tracer.architecture, tracer.calls)
    code = ctypes.create_string_buffer(rows)
    program = ctypes.create_string_buffer(struct.pack("HP", len(rows) // 8, ctypes.addressof(code)))
    if (
        not attached
        or prctl(_NO_NEW_PRIVS, 1, 0, 0, 0)
        or prctl(_SET_SECCOMP, 2, ctypes.addressof(program), 0, 0)
    ):
        return False
    os.access(proof := folder / "proof", os.F_OK)
    return os.fsencode(proof) in (folder / EVENTS).read_bytes()
