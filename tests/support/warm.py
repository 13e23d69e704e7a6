"""Spares tests the cost of starting up: agents are forked, and commands run in the test's own process.

Each agent is still a process of its own in the target's interpreter, and is really traced.
A test marked `cold`, and each test under `pytest --cold`, gets none of this.
"""

import functools
import hashlib
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from validation.storage import keys
from validation.target import launch, process

MOST_SERVERS = 8
# What the interpreter or a library reads as it loads. Other values need another server.
READ_AT_START = re.compile(
    r"PYTHON|LD_|LC_|LANG|TZ|HOME|GLIBC|MALLOC|G?OMP|KMP|MKL|OPENBLAS|NPY|(PY)?TORCH|ATEN|CUDA|(ONE)?DNN"
)
RUNS_CODE_AT_START = ("PYTHONPATH", "LD_PRELOAD", "LD_AUDIT")

cold = False
libraries = ()  # from the `preload` marker
_servers = {}
_lock = threading.Lock()
_started_ns = time.time_ns()
_spawn, _scrypt, _fsync, _key_bits = process.spawn, hashlib.scrypt, os.fsync, keys.BITS
# At its real strength, so that a real process opens the same key files.
_remembered_scrypt = functools.cache(_scrypt)


def configure(is_cold=False, preloaded=()):
    global cold, libraries
    cold, libraries = is_cold, tuple(preloaded)
    process.spawn = _spawn if cold else _fork_or_spawn
    hashlib.scrypt = _scrypt if cold else _remembered_scrypt
    os.fsync = _fsync if cold else os.fstat  # only a power cut could tell
    keys.BITS = _key_bits if cold else 2048


class ForkedAgent:
    """As much of `subprocess.Popen` as the controller uses."""

    def __init__(self, control, request):
        (stdin, to_agent), (from_agent, stdout), (errors, stderr) = os.pipe(), os.pipe(), os.pipe()
        self.stdin = os.fdopen(to_agent, "wb")
        self.stdout, self.stderr = os.fdopen(from_agent, "rb"), os.fdopen(errors, "rb")
        self.returncode = None
        self._server, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            socket.send_fds(control, [json.dumps(request).encode()], [stdin, stdout, stderr, theirs.fileno()])
        for descriptor in (stdin, stdout, stderr):
            os.close(descriptor)

    def await_start(self):
        answer = self._server.recv(32)
        assert answer, "The fork server has ended. Run the test with --cold to see why."
        self.pid = int(answer)

    def poll(self, timeout=0):
        if self.returncode is None:
            ended = select.poll()
            ended.register(self._server, select.POLLIN)
            if ended.poll(timeout * 1000):
                with self._server:
                    self.returncode = int(self._server.recv(32))
        return self.returncode

    def wait(self, timeout):
        if self.poll(timeout) is None:
            raise subprocess.TimeoutExpired("agent", timeout)
        return self.returncode

    def terminate(self):
        try:
            os.kill(self.pid, signal.SIGTERM)
        except ProcessLookupError:
            return


@functools.cache
def _memo():
    return tempfile.TemporaryFile("a+b")


def _start_server(python, environment):
    control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    shared = theirs.fileno(), _memo().fileno()
    source = Path(__file__).with_name("fork_server.py").read_text()
    with theirs:
        server = subprocess.Popen(
            [python, "-B", "-c", source, *map(str, (*shared, _started_ns)), *libraries],
            cwd="/",
            env=environment,
            pass_fds=shared,
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
    threading.Thread(target=server.communicate, args=[launch.payload()], daemon=True).start()
    return control


def _server_key(python, environment):
    """What a server has read as it started. None where a fork could differ from a new process."""
    folder = Path(python).parent.parent
    if not (
        Path(python).is_absolute()
        and os.path.realpath(python) == os.path.realpath(sys.executable)
        and (folder / "pyvenv.cfg").is_file()
        and not any(environment.get(name) for name in RUNS_CODE_AT_START)
    ):
        return None
    installed = () if folder == Path(sys.prefix) else sorted(folder.glob("lib/python*/site-packages/*"))
    if any("customize" in path.name for path in installed):
        return None
    preloaded = [path for path in installed if path.stem in libraries or path.suffix == ".pth"]
    if not all(path.is_symlink() for path in preloaded):  # a test's own copy, which it may edit
        return None
    variables = sorted(item for item in environment.items() if READ_AT_START.match(item[0]))
    settings = (folder / "pyvenv.cfg").read_text()
    return python, settings, libraries, *variables, *(path.resolve() for path in preloaded)


def _fork_or_spawn(command):
    """Forks only for `[env NAME=VALUE...] PYTHON -B -c CODE`."""
    before, (python, *options, code) = command[:-4], ["", "", *command][-4:]
    is_direct = before[:1] in ([], ["env"]) and all("=" in word for word in before[1:])
    if not is_direct or options != ["-B", "-c"]:
        return _spawn(command)
    environment = os.environ | dict(word.split("=", 1) for word in before[1:])
    if (key := _server_key(python, environment)) is None:
        return _spawn(command)
    cores = sorted(os.sched_getaffinity(0))
    request = {"code": code, "environment": environment, "folder": str(Path.cwd()), "cores": cores}
    with _lock:
        _servers[key] = _servers.pop(key, None) or _start_server(python, environment)
        if len(_servers) > MOST_SERVERS:
            _servers.pop(next(iter(_servers))).close()
        agent = ForkedAgent(_servers[key], request)
    agent.await_start()
    return agent
