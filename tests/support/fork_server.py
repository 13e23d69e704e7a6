"""Runs in a target's interpreter, imports what agents need, and then forks an agent for each request.

It is given as the text of `python -c`, so that no module of the tests shows in an inventory.
tests/support/warm.py starts it and says when it is used.
"""

import contextlib
import gc
import importlib
import io
import json
import marshal
import os
import select
import socket
import sys
import zlib
from importlib.machinery import PathFinder


class Memo:
    """Results that a forked agent leaves in a file for later agents, of any server."""

    def __init__(self, descriptor, started_ns):
        self.descriptor, self.started_ns, self.offset, self.known = descriptor, started_ns, 0, {}

    def catch_up(self):
        size = os.fstat(self.descriptor).st_size
        records, start = io.BytesIO(os.pread(self.descriptor, size - self.offset, self.offset)), self.offset
        with contextlib.suppress(EOFError):
            while True:
                key, value = marshal.loads(marshal.load(records))
                self.known[key], self.offset = value, start + records.tell()

    def get(self, key, compute):
        if key not in self.known:
            self.known[key] = compute()
            with contextlib.suppress(OSError):  # a workload may close every descriptor
                os.write(self.descriptor, marshal.dumps(marshal.dumps((key, self.known[key]))))
        return self.known[key]

    def compile(self, source, file, mode, **options):
        key = file, zlib.crc32(source.encode())
        return marshal.loads(self.get(key, lambda: marshal.dumps(compile(source, file, mode, **options))))

    def remembering_hashes(self, digest):
        """Only files older than the test run: a change within one tick of the clock would not show."""

        def remembered(path, algorithm="sha256", **options):
            found = os.stat(path)  # noqa: PTH116
            if found.st_ctime_ns >= self.started_ns:
                return digest(path, algorithm, **options)
            key = algorithm, found.st_dev, found.st_ino, found.st_ctime_ns
            return self.get(key, lambda: digest(path, algorithm, **options))

        return remembered

    def remembering_owners(self, managers):
        """Which of this machine's system packages own some files. No test installs one."""
        system_claims = managers.system_claims

        def remembered(paths, root=managers.ROOT):
            def look_up():
                return {path: vars(claim) for path, claim in system_claims(paths, root).items()}

            found = self.get(frozenset(paths), look_up) if root == managers.ROOT else look_up()
            return {path: managers.PackageClaim(**claim) for path, claim in found.items()}

        return remembered


class PreloadedLibraries:
    """Imports libraries, and keeps them out of `sys.modules` until the agent imports them itself."""

    def __init__(self, names):
        self.hidden = {}  # by library, the modules that importing it and those before it has loaded
        before = set(sys.modules)
        for name in names:
            library = name.partition(".")[0]
            if PathFinder.find_spec(library):
                importlib.import_module(name)
                self.hidden[library] = {new: sys.modules[new] for new in sys.modules if new not in before}
        self.loaded = {new: sys.modules.pop(new) for new in list(sys.modules) if new not in before}

    def find_spec(self, name, path=None, target=None):
        if path is not None or name not in self.loaded:
            return None
        spec = PathFinder.find_spec(name)
        if spec is None or spec.origin != getattr(self.loaded[name], "__file__", None):
            return None  # something else now stands before it
        spec.loader = self
        return spec

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        name = module.__name__
        del sys.modules[name]
        own = {key: value for key, value in self.loaded.items() if key.partition(".")[0] == name}
        revealed = {key: value for key, value in self.hidden.get(name, own).items() if key not in sys.modules}
        sys.modules.update(revealed)
        # Each new process seeds these afresh.
        if "torch" in revealed:
            revealed["torch"].default_generator.seed()
        if "numpy.random" in revealed:
            revealed["numpy.random"].seed()


def import_agent(memo):
    """From the same bytes that a cold agent gets."""
    stdin = sys.stdin.buffer
    boot = {"__name__": "boot", "compile": memo.compile}
    exec(stdin.read(int(stdin.readline())), boot)
    sources = json.loads(zlib.decompress(stdin.read(int(stdin.readline()))))
    sys.meta_path.insert(0, boot["MemoryImporter"](sources))
    package = boot["PACKAGE"] + ".agent"
    hashing = importlib.import_module(f"{package}.probes.file_hashes")
    hashing.digest = memo.remembering_hashes(hashing.digest)
    managers = importlib.import_module(f"{package}.probes.managers")
    managers.system_claims = memo.remembering_owners(managers)
    common = tuple(
        f"{package.replace('.', '/')}/{start}"
        for start in ("main", "usage", "_pynvml", "probes/", "watching/")
    )
    for file in sources:
        if file.startswith(common) and not file.endswith("__init__.py"):
            importlib.import_module(file.removesuffix(".py").replace("/", "."))


def serve(control, memo):
    """Returns the request and its pipes in each forked process, and ends when nobody needs it."""
    waiting, callers = [control], {}
    while waiting:
        for ready in select.select(waiting, [], [])[0]:
            if ready is not control:
                pid, caller = callers.pop(ready)
                with caller, contextlib.suppress(OSError):
                    caller.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
                waiting.remove(ready)
                os.close(ready)
                continue
            request, descriptors, _, _ = socket.recv_fds(control, 1 << 20, 4)
            if not request:
                waiting.remove(control)
                continue
            caller = socket.socket(fileno=descriptors.pop())
            memo.catch_up()
            if not (pid := os.fork()):
                os.setsid()
                with caller, control:
                    caller.send(b"%d" % os.getpid())
                for ended, (_, other) in callers.items():
                    os.close(ended)
                    other.close()
                return json.loads(request), descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            waiting.append(os.pidfd_open(pid))
            callers[waiting[-1]] = pid, caller
    os._exit(0)


def become(request, pipes):
    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
        os.close(pipe)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    os.sched_setaffinity(0, request["cores"])
    importlib.invalidate_caches()
    sys.argv[:] = ["-c"]


def main():
    control, descriptor, started_ns, *libraries = sys.argv[1:]
    del sys.path[0]
    gc.disable()
    memo = Memo(int(descriptor), int(started_ns))
    os.set_inheritable(memo.descriptor, False)
    memo.catch_up()
    import_agent(memo)
    if libraries:
        sys.meta_path.insert(0, PreloadedLibraries(libraries))
    gc.freeze()
    gc.enable()
    request, pipes = serve(socket.socket(fileno=int(control)), memo)
    become(request, pipes)
    exec(request["code"], {"__name__": "__main__", "compile": memo.compile})


main()
