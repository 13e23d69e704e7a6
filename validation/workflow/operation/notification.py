"""Tells people what a monitor found, through a command that the site names."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from validation.schema.base import digest_of
from validation.schema.errors import InputError, UnreachableError
from validation.storage.disk import replace_file
from validation.workflow.workspace import Workspace

TIMEOUT_S = 120
LONGEST_LINE = 900  # mail allows 998


@dataclass(frozen=True)
class Message:
    subject: str
    lines: Sequence[str]
    about: object  # what makes it news: a message about the same is sent once


def command_of(text: str) -> list[str]:
    """Split as a shell would split it. No shell runs it."""
    try:
        words = shlex.split(text)
    except ValueError as cause:
        raise InputError(
            f"--notify: {cause}. Close the quotation, as in \"mail -s 'Lab' qa@site\"."
        ) from cause
    if not words:
        raise InputError('--notify: name a command that reads a message, such as "mail -s Lab qa@site".')
    return words


def _plain(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:LONGEST_LINE]


def _body(message: Message) -> str:
    """Each line is indented, since `mail` obeys one that starts with ~, and ends at a lone full stop."""
    lines = (part for line in message.lines for part in line.splitlines() or [""])
    return "".join(f"  {_plain(line)}\n" for line in (message.subject, "", *lines))


def notify(workspace: Workspace, command: Sequence[str], scope: str, message: Message | None) -> bool:
    """Whether it was sent. None: all is well, so the next trouble is news. `scope` names the timer."""
    marker = workspace.kept / f"notified-{digest_of([command, scope])[:16]}"
    if message is None:
        marker.unlink(missing_ok=True)
        return False
    news = digest_of(message.about).encode()
    if marker.exists() and marker.read_bytes() == news:
        return False
    failed = "Nobody was told, and the next `qualify monitor` tries again."
    try:
        done = subprocess.run(
            command,
            input=_body(message).encode(),
            capture_output=True,
            timeout=TIMEOUT_S,
            env=os.environ | {"QUALIFY_SUBJECT": _plain(message.subject)},
        )
    except (OSError, subprocess.TimeoutExpired) as cause:
        raise UnreachableError(f"--notify: {command[0]} did not run: {cause}. {failed}") from cause
    if done.returncode:
        said = _plain(done.stderr.decode(errors="replace"))[-300:]
        raise UnreachableError(f"--notify: {command[0]} ended with status {done.returncode}: {said} {failed}")
    replace_file(marker, news)
    return True
