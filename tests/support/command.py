"""Runs the installed command, as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

QUALIFY = Path(sys.executable).with_name("qualify")
COMMAND = [str(QUALIFY)] if QUALIFY.exists() else [sys.executable, "-m", "validation"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def qualify(*arguments, env=None, cwd=None, expect=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in done.stderr, done.stderr
    if expect is not None:
        assert done.returncode == expect, (done.stdout[-3000:], done.stderr[-3000:])
    return Ran(done.returncode, done.stdout, done.stderr)
