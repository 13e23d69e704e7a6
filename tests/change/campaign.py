"""A seeded campaign: draws ways of reading, places and changes, and asks `status` after each.

The workload ignores what it reads, so no change can show in its outputs: only the watching finds it.
`python -m tests.change.campaign SEEDS` prints the counts.
"""

import ctypes.util
import os
import random
import shutil
import sqlite3
import sys
import tempfile
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from tests.support.environments import install, lean_python
from tests.workload.support import Drafted, samples, write_table

# Each reads the path `p`.
WAYS = {
    "open": "open(p, 'rb').read()",
    "memmap": "np.memmap(p, mode='r')[0]",
    "descriptor of a folder": (
        "os.open(os.path.basename(p), 0, dir_fd=os.open(os.path.dirname(p), os.O_PATH))"
    ),
    "resolved first": "pathlib.Path(p).resolve().read_bytes()",
    "after chdir": "os.chdir(os.path.dirname(p)); open(os.path.basename(p), 'rb'); os.chdir(HERE)",
    "fopen": "ctypes.CDLL(None).fopen(os.fsencode(p), b'r')",
    "sqlite": "sqlite3.connect(p).execute('select * from t').fetchall()",
    "thread": "t = threading.Thread(target=open, args=(p, 'rb')); t.start(); t.join()",
    "fork": (
        "t = multiprocessing.get_context('fork').Process(target=open, args=(p, 'rb')); t.start(); t.join()"
    ),
    "child": "subprocess.run(['cat', p], capture_output=True)",
    "grandchild": "subprocess.run(['sh', '-c', 'cat \"$0\" | wc', p], capture_output=True)",
    "child Python": (
        "subprocess.run([sys.executable, '-c', 'import sys; open(sys.argv[1])', p], capture_output=True)"
    ),
    "program": "subprocess.run([p])",
    "library": "ctypes.CDLL(p)",
    "import": "sys.path.insert(0, os.path.dirname(p)); __import__(pathlib.Path(p).stem)",
    "exists": "os.path.exists(p + '.override')",
    "tried natively": "ctypes.CDLL(None).fopen(os.fsencode(p + '.override'), b'r')",
    "optional import": (
        "sys.path.append(os.path.dirname(p)); importlib.util.find_spec(pathlib.Path(p).stem + '_x')"
    ),
    "listdir": "os.listdir(os.path.dirname(p))",
    "listed by a child": "subprocess.run(['ls', os.path.dirname(p)], capture_output=True)",
}
PLACES = ("beside", "workspace", "outside", "home cache", "environment", "odd name", "link", "linked folder")
EDITS = ("append", "same size and time", "replace", "delete")
MODEL = """\
import contextlib, ctypes, importlib.util, logging.handlers, multiprocessing, os, pathlib, sqlite3
import subprocess, sys, tempfile, threading
import numpy as np, helper

HERE = os.path.dirname(__file__)
AT_LOAD, ON_ONE_SAMPLE = {at_load!r}, {on_one!r}

def read(readers):
    for code, p in readers:
        with contextlib.suppress(Exception):
            exec(code, globals() | {{"p": p}})

def load():
    log = logging.getLogger("model")
    log.addHandler(logging.handlers.RotatingFileHandler(HERE + "/model.log", maxBytes=50, backupCount=2))
    cache = pathlib.Path(HERE, "cache", "features.txt")
    if not cache.exists():
        cache.parent.mkdir(exist_ok=True)
        cache.write_text(str(os.getpid()))
    cache.read_text()
    with tempfile.NamedTemporaryFile(dir=HERE) as file:
        open(file.name).read()
    os.path.expanduser("~"), os.environ.get("USER")
    read(AT_LOAD)

    def answer(rows):
        log.error("%d rows", len(rows))
        if any(row["a"] == {rare!r} for row in rows):
            read(ON_ONE_SAMPLE)
        return np.array([[row["a"], row["b"], row["c"]] for row in rows])

    return answer
"""


@dataclass
class Counts:
    found: int = 0
    quiet: int = 0
    missed: list = field(default_factory=list)
    false_alarms: list = field(default_factory=list)


@dataclass
class Reader:
    way: str
    place: str
    asked: Path
    file: Path


def _write(way, file):
    file.parent.mkdir(parents=True)
    if way == "sqlite":
        with closing(sqlite3.connect(file)) as database:
            database.executescript("create table t (x); insert into t values (1)")
    elif way == "library":
        shutil.copy(next(Path("/usr/lib").glob(f"**/{ctypes.util.find_library('z')}")), file)
    else:
        file.write_text("#!/bin/sh\n# 1\n")
        file.chmod(0o755)


def _planted(number, way, place, top):
    folder = {
        "beside": top / "system",
        "workspace": top / "system/lab",
        "home cache": top / "home/.cache",
        "environment": top / "env/share",
        "odd name": top / "Prüfung 1 (alt)",
    }.get(place, top / "outside") / f"d{number}"
    asked = file = folder / f"part{number}.py"
    _write(way, file)
    link = top / f"links{number}"
    if place == "link":
        link.mkdir()
        (asked := link / file.name).symlink_to(file)
    elif place == "linked folder":
        link.symlink_to(folder)
        asked = link / file.name
    return Reader(way, place, asked, file)


@contextmanager
def _kept(*folders):
    with tempfile.TemporaryDirectory() as scratch:
        for number, folder in enumerate(folders):
            shutil.copytree(folder, f"{scratch}/{number}", symlinks=True)
        yield
        for number, folder in enumerate(folders):
            shutil.rmtree(folder)
            shutil.copytree(f"{scratch}/{number}", folder, symlinks=True)


@contextmanager
def _changed(reader, draw):
    """Yields the change in words, and a name that `status` must give."""
    file, asked = reader.file, reader.asked
    appears = {"exists": ".py.override", "tried natively": ".py.override", "optional import": "_x.py"}
    with _kept(*{file.parent, asked.parent.resolve()}):
        if reader.way in (*appears, "listdir", "listed by a child"):
            (new := asked.with_name(asked.stem + appears.get(reader.way, "_new.py"))).touch()
            yield "appears", new.name
        elif "link" in reader.place and draw.random() < 0.6:
            other = Path(shutil.copytree(file.parent, f"{file.parent}-other"))
            (other / file.name).write_bytes(file.read_bytes() + b"#")
            link = asked if reader.place == "link" else asked.parent
            before = link.readlink()
            link.unlink()
            link.symlink_to(other / file.name if link is asked else other)
            yield "pointed elsewhere", link.name
            link.unlink()
            link.symlink_to(before)
        else:
            edit, content, was = draw.choice(EDITS), file.read_bytes(), file.stat()
            if edit in ("replace", "delete"):
                file.unlink()
            if edit == "same size and time":
                file.write_bytes(content[:-2] + b"2\n")
                os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
            elif edit != "delete":
                file.write_bytes(content + b"#")
            yield edit, file.name


def _innocent(top, python, readers):
    """Each is made, and stays."""
    system = top / "system"
    for file in (system / "model.py", system / "data.csv", *(reader.file for reader in readers)):
        file.touch()
    yield "touched files", {}
    (system / "model.log").rename(system / "model.log.2026-01-31")
    yield "a rotated log", {}
    for folder in (system, *(reader.asked.parent for reader in readers)):
        for name in (".model.py.swp", "download.tmp", "notes.txt~"):
            (folder / name).write_text("x")
    yield "temporary files", {}
    shutil.rmtree(system / "cache")
    yield "a cache that is written anew", {}
    (system / "train.py").write_text("import this")
    yield "another script beside the model", {}
    for reader in readers:
        shutil.copy(reader.file, copy := reader.file.with_name("copy"))
        copy.replace(reader.file)
    install(python, "helper", "1.0")
    yield "a reinstall of the same bytes", {}
    (top / "other").mkdir()
    login = {"HOME": f"{top}/other", "USER": "other", "TERM": "dumb", "LANG": "C", "SSH_TTY": "/dev/pts/9"}
    yield "another login", login | {"PATH": f"{top}/other/bin:{os.environ['PATH']}"}


def campaign(top, seed, count, counts):
    draw, python = random.Random(seed), lean_python(top / "env", "numpy")
    install(python, "helper", "1.0")
    (top / "system").mkdir()
    ways = draw.sample(sorted(WAYS), count)
    readers = [_planted(number, way, draw.choice(PLACES), top) for number, way in enumerate(ways)]
    late = [reader for reader in readers if reader.way != "import" and draw.random() < 0.3]
    calls = [[(WAYS[r.way], str(r.asked)) for r in readers if (r in late) == own] for own in (False, True)]
    write_table(top / "system/data.csv", values := samples())
    (top / "system/model.py").write_text(
        MODEL.format(at_load=calls[0], on_one=calls[1], rare=float(values[47, 0]))
    )
    with chdir(top / "system"):
        site = Drafted.of(python, model="model.py:load", folder=top / "system/lab")
    site.staff()
    site.release()
    for reader in readers:
        with _changed(reader, draw) as (change, name):
            found = site.status()
        named = any(name in f"{each.fact} {each.after}" for each in found.changes)
        if found.state == "changed" and named:
            counts.found += 1
        else:
            counts.missed.append((seed, reader.way, reader.place, change, found.message, found.changes))
    for what, variables in _innocent(top, python, readers):
        with mock.patch.dict(os.environ, variables):
            found = site.status()
        if found.state == "qualified":
            counts.quiet += 1
        else:
            counts.false_alarms.append((seed, what, found.message, found.changes))
    return counts


if __name__ == "__main__":
    total = Counts()
    for seed in range(int(sys.argv[1])):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["QUALIFY_HOME"] = f"{scratch}/keys"
            campaign(Path(scratch), seed, len(WAYS), total)
    print(*total.missed, *total.false_alarms, sep="\n")
    print(f"{total.found} of {total.found + len(total.missed)} changes were found and named.")
    print(
        f"{len(total.false_alarms)} of {total.quiet + len(total.false_alarms)} innocent ones raised an alarm."
    )
    sys.exit(bool(total.missed or total.false_alarms))
