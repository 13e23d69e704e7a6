"""What only Python can tell: variables, host names and imports; and files, where tracing is denied.

Any Python that a test starts gets this file as its `sitecustomize`, so it imports nothing of the agent.
An event is three fields, each ended by a zero byte: its kind, a name, and what was there at first.
"""

from __future__ import annotations

import contextlib
import os
import stat
import sys

TYPE_CHECKING = False  # importing `typing` would be a read of this file's own
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

READ, OPENED_TO_WRITE, WRITTEN, SOUGHT, LINK = "read", "opened", "written", "sought", "link"
IMPORTED_FROM, LISTED, MODULE, MISSED, VARIABLE = "imported-from", "listed", "module", "missed", "variable"
HOST, CALLED, UNSEEN = "host", "called", "unseen"
EVENTS, DENIED = "events", "denied"  # files beside this one
_IMPORT_SYSTEM = ("importlib", "_frozen_importlib", "pkg_resources", "site")
_CHANGES = {"os.mkdir": (0,), "os.remove": (0,), "os.rename": (0, 1), "os.symlink": (1,), "os.link": (1,)}


def state_of(path: str) -> str:
    """Empty if nothing is there. It starts with `d` for a folder, and `f` for a plain file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    kind = "d" if stat.S_ISDIR(status.st_mode) else "f" if stat.S_ISREG(status.st_mode) else "s"
    return f"{kind}{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def in_site(path: str) -> bool:
    """Whether it lies among installed packages. A user's own folder may be called `ml-packages`."""
    return "/site-packages/" in f"{path}/" or "/dist-packages/" in f"{path}/"


def kind_of_open(flags: int) -> str:
    if flags & os.O_TRUNC or flags & os.O_ACCMODE == os.O_WRONLY:
        return WRITTEN
    return OPENED_TO_WRITE if flags & (os.O_RDWR | os.O_CREAT) else SOUGHT if flags & os.O_PATH else READ


class EventLog:
    """Each event once. Several processes append to one file."""

    def __init__(self, folder: str) -> None:
        self.file, self._told = f"{folder}/{EVENTS}", set()  # type: ignore[var-annotated]

    def tell(self, kind: str, name: str, *, is_path: bool = False) -> bool:
        """Whether it was new."""
        if (kind, name) in self._told:
            return False
        self._told.add((kind, name))
        self.write(os.fsencode(f"{kind}\0{name}\0{state_of(name) if is_path else ''}\0"))
        return True

    def write(self, event: bytes) -> None:
        # Opened anew, since a program may close every descriptor that it did not open.
        with contextlib.suppress(OSError):
            descriptor = os.open(self.file, os.O_WRONLY | os.O_APPEND)
            os.write(descriptor, event)
            os.close(descriptor)

    def path(self, kind: str, path: Any) -> bool:
        named = isinstance(path, (str, bytes, os.PathLike))
        return named and self.tell(kind, os.path.join(os.getcwd(), os.fsdecode(path)), is_path=True)


class _Finder:
    """Finds nothing. A file of a module's name among the user's code would take that module's place.

    The `last` is asked only for what no other has. Libraries try such imports, and use them if they appear.
    """

    def __init__(self, log: EventLog, last: bool) -> None:
        self.log, self.last, self.library = log, last, os.path.dirname(os.__file__)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if path is None:
            self.log.tell(MISSED if self.last else MODULE, name)
        leaf, ahead = name.rpartition(".")[2], True
        for folder in map(str, sys.path if path is None else path):
            if in_site(folder) or folder.startswith(self.library):
                ahead = False
            elif not folder.endswith(".zip"):
                with contextlib.suppress(OSError):
                    self.log.path(IMPORTED_FROM, folder)
                    if ahead or self.last:
                        self.log.path(SOUGHT, os.path.join(folder, f"{leaf}.py"))
                        self.log.path(SOUGHT, os.path.join(folder, f"{leaf}/__init__.py"))


def _watch_variables(log: EventLog) -> None:
    kind: Any = type(os.environ)
    get, iterate = kind.__getitem__, kind.__iter__
    walked: dict[Any, Any] = {}  # copying the environment is no use of each variable

    def __iter__(self: Any) -> Iterator[Any]:
        for name in iterate(self):
            yield walked.setdefault(name, name)

    def __getitem__(self: Any, name: Any) -> Any:
        if isinstance(name, (str, bytes)) and walked.get(name) is not name:
            log.tell(VARIABLE, os.fsdecode(name))
        return get(self, name)

    kind.__iter__, kind.__getitem__ = __iter__, __getitem__


def _in_place_of_tracing(log: EventLog, event: str, given: tuple[Any, ...]) -> None:
    if event == "open" and given[0] != log.file:
        log.path(kind_of_open(given[2]), given[0])
    elif event == "sqlite3.connect":
        log.path(OPENED_TO_WRITE, given[0])
    elif event in ("os.listdir", "os.scandir"):
        log.path(READ, given[0] or ".")
    elif event == "socket.connect":
        log.tell(CALLED, "{}:{}".format(*given[1]) if isinstance(given[1], tuple) else os.fsdecode(given[1]))
    elif event == "subprocess.Popen":
        for word in given[1] if isinstance(given[1], (list, tuple)) else ():
            if os.path.isfile(word):
                log.path(READ, word)
    for at in _CHANGES.get(event, ()):
        log.path(WRITTEN, given[at])


def install(folder: str) -> None:
    log, denied = EventLog(folder), os.path.exists(f"{folder}/{DENIED}")

    def audit(event: str, given: tuple[Any, ...]) -> None:
        try:
            if event in ("os.listdir", "os.scandir"):
                caller = str(sys._getframe(1).f_globals.get("__name__"))
                own = any(part.startswith(_IMPORT_SYSTEM) for part in caller.split("."))
                log.path(IMPORTED_FROM if own else LISTED, given[0] or ".")
            elif event == "socket.getaddrinfo" and given[0]:
                log.tell(HOST, f"{os.fsdecode(given[0])}:{given[1]}")
            if denied:
                _in_place_of_tracing(log, event, given)
        except (OSError, TypeError, ValueError):
            pass  # the call itself will say what is wrong with it

    for known in (*sys.path, *sys.path_importer_cache):
        log.tell(IMPORTED_FROM, os.path.abspath(known))
    sys.meta_path[:] = [_Finder(log, False), *sys.meta_path, _Finder(log, True)]
    _watch_variables(log)
    sys.addaudithook(audit)


if __name__ == "sitecustomize":
    _folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != _folder]
    install(_folder)
    # The interpreter's own file of this name runs as it would have.
    _this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as _cause:
        sys.modules[__name__] = _this
        if _cause.name != __name__:
            raise
