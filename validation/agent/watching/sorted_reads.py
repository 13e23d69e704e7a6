"""Sorts what a watched process touched into its inputs, its outputs and the packages that it used."""

from __future__ import annotations

import functools
import ipaddress
import os
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ...portable.fact_names import CALLS, LINK, LISTED, READ, SOUGHT, unnamed
from ..context import Context
from ..probes import libraries
from ..probes.distributions import installed
from ..probes.integrity import standard_library
from ..probes.loaded import located, owners_among
from ..probes.managers import conda_claims, system_claims
from ..probes.report import text_or_empty
from . import events, hooks
from .events import PathAccess
from .states import ENVIRONMENT, PathNames

# What the kernel makes up, who is logged in, how names resolve, and where the loader looks for faster builds.
_NO_INPUT = re.compile(
    r"/(proc|sys|dev(?!/shm/)|(var/)?run(?!/media/)|var/lib/sss|usr/(lib|share)/locale)(/|$)"
    r"|/etc/(passwd|group|hosts|hostname|machine-id|mtab|ld\.so\.cache|locale\.alias"
    r"|(nsswitch|resolv|host|gai)\.conf)$|.*/gconv/"
)
_NEVER_THERE = re.compile(
    r"/(__pycache__|glibc-hwcaps|tls|haswell|x86_64|avx512_1|aarch64|atomics)(/|$)|/<[^/]*>$|/__init__\.[^/]*(so|pyc)$"
    r"|\.(dist|egg)-info/|/_qualify_agent/"
)
_OF_THE_SYSTEM = re.compile(
    r"/(usr(?!/local/share/|/src/)|lib(32|64)?|s?bin|etc|opt/rocm[^/]*|\.singularity\.d)(/|$)"
    r"|\{env\}/(bin|lib64$|pyvenv\.cfg$)"
)
_OF_THE_RECORDS = re.compile(r"(\.git|\.qualify|records|drafts)(/|$)")
_NO_SERVICE = re.compile(
    r":(0|53)$|^(/var)?/run/(nscd|systemd|nvidia)|^/dev/log$|^/var/lib/sss/|nvidia-mps|^@cuda"
)
_BYTECODE = re.compile(r"/__pycache__/([^/.]+)\.[^/]*pyc$")
_METADATA = re.compile(r".*/([^/]*\.(?:dist|egg)-info)/(.*)")
_OPENS, _MOVED = {hooks.READ, hooks.OPENED_TO_WRITE}, "moved"
_ROTATED = re.compile(r"[.-]\d[^/]*$")


@dataclass
class SortedReads:
    """Reads are named as facts."""

    own: set[str] = field(default_factory=set)
    system: set[str] = field(default_factory=set)  # of the operating system and the interpreter
    unwatched: dict[str, str] = field(default_factory=dict)  # each with the name under which it is recorded
    unsteady: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)  # paths' names
    rewritten: set[str] = field(default_factory=set)  # of those, the ones that were there, and were read
    packages: set[str] = field(default_factory=set)
    names: dict[str, set[str]] = field(default_factory=dict)  # as in `WatchedEvents`


@functools.cache
def _parents(folder: str) -> frozenset[str]:
    above = os.path.dirname(folder)
    return frozenset([folder]) | (_parents(above) if above != folder else frozenset())


def _above(path: str) -> frozenset[str]:
    return _parents(os.path.dirname(path))


def _services(called: Collection[str], hosts: Collection[str]) -> Iterator[str]:
    """By name where Python looked one up. The address behind a name changes freely."""
    for address in (address for address in called if not _NO_SERVICE.search(address)):
        number, _, port = address.rpartition(":")
        if address.startswith(("/", "@")) or not port.isdigit():
            yield address
        elif named := [host for host in hosts if host.endswith(f":{port}")]:
            yield from named
        else:
            try:
                yield f"{'localhost' if ipaddress.ip_address(number).is_loopback else '*'}:{port}"
            except ValueError:
                yield address


def start_up_code() -> list[str]:
    """The .pth files that run something."""
    files = (file for folder in sys.path if hooks.in_site(folder) for file in Path(folder).glob("*.pth"))
    return [str(file) for file in files if re.search(r"(?m)^import\s", text_or_empty(file))]


def _touched(
    context: Context, happened: events.WatchedEvents, loaded: Iterable[str]
) -> dict[str, PathAccess]:
    """By the names that the controller has for them. `loaded` may be older than the watching."""
    for path in map(events.plain_path, loaded):
        happened.paths.setdefault(path, PathAccess(hooks.state_of(path))).kinds.add(hooks.READ)
    scratch = tuple(f"{own}/" for own in (context.scratch, os.path.realpath(context.scratch)))
    by_path: dict[str, PathAccess] = {}
    for asked, touched in happened.paths.items():
        path, first, kinds = context.origin(asked) or "/", touched.first, set(touched.kinds)
        if f"{path}/".startswith(scratch) or _NO_INPUT.match(path):
            continue
        if "/__pycache__" in path:
            if not (_BYTECODE.search(path) and first and hooks.READ in kinds):
                continue
            path, kinds = _BYTECODE.sub(r"/\1.py", path), {hooks.READ}
            first = hooks.state_of(path)
        elif first[:1] == "f" and hooks.READ in kinds and hooks.state_of(asked) == first:
            kinds.discard(hooks.WRITTEN)  # it was only opened so, as for a lock
        elif first[:1] != "d" and kinds & _OPENS and hooks.state_of(asked) != first:
            kinds.add(hooks.WRITTEN if hooks.OPENED_TO_WRITE in kinds else _MOVED)
        if path != asked:  # a copy, or our own link to what lies beside it
            kinds.discard(hooks.LINK)
        by_path.setdefault(path, PathAccess(first)).kinds |= kinds
    return by_path


def _asked_about(opened: Collection[str]) -> set[str]:
    """The distributions whose metadata was read for its own sake, and not in a walk through them all."""
    read = [match.groups() for match in map(_METADATA.match, opened) if match]
    walked, names = Counter(file for _, file in read), {each.info.name: each.name for each in installed()}
    most = max(2, 0.9 * len({*names.values()}))
    wanted = (info for info, file in read if walked[file] < most and file != "entry_points.txt")
    return {names[info] for info in wanted if info in names}


class _Sorter:
    def __init__(self, context: Context) -> None:
        self.context, self.places, happened = context, PathNames(context.root), events.so_far(context)
        self.names, self.modules = happened.names, libraries.modules()
        mapped = libraries.mapped(data=bool(self.names[hooks.UNSEEN]))
        self.touched = _touched(context, happened, (*self.modules, *mapped, *start_up_code()))
        sites = {each.folder for each in installed() if each.record}
        sites |= {os.path.normpath(folder) for folder in sys.path if os.path.realpath(folder) in sites}
        # `pip install --target` may have filled a folder that holds the user's own files too.
        self.packaged = {f"{site}/{name}" for site in sites for own in installed() for name in own.modules}
        self.standard = {*standard_library(), os.path.dirname(os.__file__)}
        written = (path for path, own in self.touched.items() if hooks.WRITTEN in own.kinds)
        self.written = {path for path in written if self.touched[path].first[:1] != "d"}
        self.written |= {path for path in self.touched if _above(path) & self.written}
        self.written_in = set(map(os.path.dirname, (*self.written, *context.unwatched)))
        self.frozen, self.frozen_folders = context.frozen()
        # Folders that were only passed through, or that one login has and the next has not.
        named = (part for value in context.environ.values() for part in value.split(":") if part[:1] == "/")
        ends = (
            *self.touched,
            *self.frozen,
            *(f"{own}/." for own in (*named, *self.places.roots, context.start)),
        )
        self.on_the_way = {above for folder in set(map(os.path.dirname, ends)) for above in _parents(folder)}

    def _in_python(self, path: str) -> bool:
        return hooks.in_site(path) or bool(_parents(path) & (self.packaged | self.standard))

    def _is_system(self, path: str, name: str) -> bool:
        if not name.startswith(("/", ENVIRONMENT)):
            return False
        base = sys.base_prefix != sys.prefix and sys.base_prefix in _parents(path)
        return bool(base or _OF_THE_SYSTEM.match(name))

    def _covered(self, opened: list[str], reads: SortedReads) -> set[str]:
        """The files whose content the inventory has. Their packages count as used."""
        real = {path: os.path.realpath(path) for path in opened if not self._in_python(path)}
        wanted = {path: self.modules.get(path, "") for path in (*opened, *real.values())}
        owners, used = owners_among({p: name for p, name in wanted.items() if not _METADATA.match(p)}, ())
        looked_for = self.names[hooks.MODULE]
        used |= _asked_about(opened) | {each.name for each in installed() if each.provides(looked_for)}
        conda = conda_claims()
        claims = system_claims([*{own for pair in real.items() for own in pair if _OF_THE_SYSTEM.match(own)}])
        reads.packages = {f"package.{name}" for name in used} | {claim.owner for claim in claims.values()}
        covered = set()
        for path in opened:
            places = [path, located(path)]
            if conda and path.startswith(sys.prefix):  # conda links many of its files
                places.append(real.get(path, path))
            reads.packages |= {conda[own][0].owner for own in places if own in conda}
            standard = not hooks.in_site(path) and _parents(path) & self.standard
            owned = any(own in owners or own in conda for own in places)
            if standard or _METADATA.match(path) or (owned and not os.path.dirname(path).endswith("/bin")):
                covered.add(path)
        return covered

    def _facts(self, path: str, touched: PathAccess) -> Iterator[str]:
        """The families in which a path is a read."""
        kind, kinds = touched.first[:1], touched.kinds
        if kind == "f" and kinds & _OPENS:
            yield READ
        if self._in_python(path) or path in self.frozen_folders:
            return
        if hooks.LINK in kinds and os.path.islink(path):
            yield LINK
        if kind == "d" and hooks.READ in kinds:
            if path in self.names[hooks.LISTED] or path not in self.names[hooks.IMPORTED_FROM]:
                yield LISTED
        elif kind == "d":
            if hooks.SOUGHT in kinds and hooks.WRITTEN not in kinds and path not in self.on_the_way:
                yield SOUGHT
        elif kind != "s" and not (kind and kinds & _OPENS) and kinds != {hooks.LINK}:
            rotated = _ROTATED.sub("", path) in self.written
            if not (rotated or _NEVER_THERE.search(path) or path in self.on_the_way):
                yield SOUGHT

    def _unwatched(self, path: str, family: str) -> str | None:
        """A cache may name its files after samples, so they go by their pattern and a digest."""
        for each in self.context.unwatched:
            if any(own == each or fnmatchcase(own, each) for own in _parents(path)):
                pattern = self.places.name(each)
                return pattern if path == each else f"{pattern} ({unnamed(self.places.name(path))})"
        return self.places.name(path) if family == LISTED and path in self.written_in else None

    def sorted(self) -> SortedReads:
        reads = SortedReads(names=self.names)
        reads.written = {self.places.name(path) for path in self.written if os.path.lexists(path)}
        left_out = self.written | self.frozen | set(self.context.secrets)
        inputs = {path: own for path, own in self.touched.items() if path not in left_out}
        opened = [path for path, own in inputs.items() if own.first[:1] == "f" and own.kinds & _OPENS]
        covered = self._covered(opened, reads)
        for path, touched in inputs.items():
            if path in covered or _OF_THE_RECORDS.match(name := self.places.name(path)):
                continue
            for family in self._facts(path, touched):
                if recorded := self._unwatched(path, family):
                    reads.unwatched[family + name] = family + recorded
                    continue
                (reads.system if self._is_system(path, name) else reads.own).add(family + name)
                if family == READ and _MOVED in touched.kinds:
                    reads.unsteady.add(family + name)
        for path in self.written - self.frozen - set(self.context.secrets):
            # Such as a database. Its content is no fact, but may move an output.
            if self.touched[path].first[:1] == "f" and self.touched[path].kinds & _OPENS:
                name = self.places.name(path)
                reads.rewritten.add(name)
                reads.unwatched[READ + name] = READ + (self._unwatched(path, READ) or name)
        reads.own |= {CALLS + name for name in _services(self.names[hooks.CALLED], self.names[hooks.HOST])}
        return reads


def sort(context: Context) -> SortedReads:
    """Once for a process: the sorting reads files too."""
    if context.sorted is None:
        context.sorted = _Sorter(context).sorted()
    reads: SortedReads = context.sorted
    return reads
