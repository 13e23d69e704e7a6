"""The facts that a protocol defines: a command's output, a file's text, an artifact's hash."""

from __future__ import annotations

import functools
import math
import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from ...portable import textfile
from ...portable.files import members
from ...portable.variables import without_credentials
from . import file_hashes
from .report import FactReporter, UnreadableError

MAX_READ = 1 << 20
MAX_VALUE = 4000


def probe(
    report: FactReporter, site: Mapping[str, Any], artifacts: Mapping[str, str], environ: Mapping[str, str]
) -> None:
    for name, fact in site.items():
        source = f"the protocol's {'command' if fact['command'] else 'file'}"
        report.read(f"site.{name}", source, functools.partial(_value, fact, environ))
    for name, path in artifacts.items():
        report.read(
            f"artifact.{name}", "SHA-256 of the protocol's path", functools.partial(_artifact, path, report)
        )


def _artifact(name: str, report: FactReporter) -> str:
    """As `context.path_digest`, but in parallel."""
    path = Path(name).expanduser()
    files = {member: str(path / member) for member in members(path)} if path.is_dir() else {"": str(path)}
    if not files:
        raise UnreadableError("Empty: the folder holds no file that can be listed.")
    digests = file_hashes.digests(files.values(), report.tell)
    for digest in digests.values():
        if isinstance(digest, OSError):
            raise digest
    if "" in files:
        return str(digests[str(path)])
    return file_hashes.listing_digest({member: digests[file] for member, file in files.items()})


def _text(file: IO[bytes], name: str) -> str:
    raw = file.read(MAX_READ + 1)
    if len(raw) > MAX_READ:
        raise UnreadableError("Too long: more than 1 MiB. Record it under `artifacts`.")
    try:  # the kernel's files part their fields with NULs
        text = textfile.decode(raw, name, textfile.stated, nuls=True)
    except textfile.NotTextError as cause:
        raise UnreadableError(f"Not text: {cause}") from cause
    return text.replace("\r\n", "\n").strip("\0 \t\n")


def _output(command: list[str], timeout_s: float, environ: Mapping[str, str]) -> str:
    # A file, not a pipe, which a child of the command could hold open. Errors may hold secrets.
    with tempfile.TemporaryFile() as output:
        try:
            done = subprocess.run(
                command, stdout=output, stderr=subprocess.DEVNULL, env=environ, timeout=timeout_s, cwd="/"
            )
        except FileNotFoundError as error:
            raise UnreadableError(f"Not installed: the target has no {Path(command[0]).name}.") from error
        except subprocess.TimeoutExpired as error:
            raise UnreadableError(f"Timed out: the command did not end within {timeout_s:g} s.") from error
        if done.returncode:
            raise UnreadableError(f"Failed: the command ended with status {done.returncode}.")
        output.seek(0)
        return _text(output, "the command's output")


def _value(fact: Mapping[str, Any], environ: Mapping[str, str]) -> str | float:
    if fact["command"]:
        text = _output(fact["command"], fact["timeout_s"], environ)
    else:
        with Path(fact["file"]).expanduser().open("rb") as file:
            text = _text(file, Path(fact["file"]).name)
    if fact["pattern"]:
        match = re.search(fact["pattern"], text, re.MULTILINE)
        if not match:
            raise UnreadableError("No match: the pattern is not in the text.")
        text = (match[1 if match.re.groups else 0] or "").strip()
    if not text:
        raise UnreadableError("Empty: there is no text.")
    if len(text) > MAX_VALUE:
        raise UnreadableError(f"Too long: more than {MAX_VALUE} characters. Pick the value with `pattern`.")
    if fact["type"] == "text":
        return without_credentials(text)
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text) or not math.isfinite(float(text)):
        raise UnreadableError("Not a number: pick one with `pattern`.")
    return int(text) if text.lstrip("+-").isdigit() else float(text)
