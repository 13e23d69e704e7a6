"""Requalifying after an unrelated package, against a full qualification on the library's protocols."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import QUALIFY, compare, seconds
from tests.support.environments import install, lean_python


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QUALIFY_HOME"] = f"{scratch}/home"
        lab, python = Path(scratch, "lab"), lean_python(Path(scratch, "env"), "torch", "numpy")
        Path(scratch, "secret").write_text("a benchmark's passphrase")
        secret = "--passphrase-file", f"{scratch}/secret"
        engineer, qa = (("--as", name, *secret) for name in ("Engineer", "QA"))

        def qualify(*words: object, status: int = 0) -> None:
            done = subprocess.run([*QUALIFY, *map(str, words)], cwd=lab, capture_output=True, text=True)
            assert done.returncode == status, done.stdout + done.stderr

        def sign() -> None:
            qualify("sign", "--pending", *engineer)
            qualify("sign", "--pending", *qa)

        def qualification() -> None:
            qualify("run", *engineer)
            qualify("summarise", "--conclusion", "Fit for use.", *engineer)
            sign()

        def requalification() -> None:
            qualify("requalify", "--conclusion", "Still fit for use.", *engineer, status=3)
            sign()

        lab.mkdir()
        install(python, "unrelated", "1.0")
        qualify("init", lab, "--python", python)
        qualify("people", "enrol", "Engineer", *secret)
        qualify("people", "enrol", "QA", "--role", "qa", *secret)
        full = seconds(sign) + seconds(qualification)
        install(python, "unrelated", "1.1")
        ours = seconds(requalification)
        qualify("status")
    return compare("requalifying, in 3 commands", ours, "a full qualification", full, 0.2)


if __name__ == "__main__":
    sys.exit(not main())
