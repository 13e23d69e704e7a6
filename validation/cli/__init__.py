"""The `qualify` command. Heavy imports wait inside each command, so that `--help` is instant."""

import atexit
import gc
import os
import signal
import sys
from itertools import takewhile
from typing import NoReturn

INTERRUPTED = 130
_SHARED = {"--json": 0, "--python": 1, "--device": 1, "--target": 1, "--as": 1, "--passphrase-file": 1}


def _arranged(words: list[str]) -> list[str]:
    """Lets the options that many commands share stand before the command too, and --encoding anywhere."""
    front: list[str] = []
    for at, word in enumerate(takewhile("--".__ne__, words)):
        if word.partition("=")[0] == "--encoding" and ("=" in word or words[at + 1 :]):
            end = at + (1 if "=" in word else 2)
            front, words = words[at:end], words[:at] + words[end:]
            break
    back: list[str] = []
    while words and (words[0].partition("=")[0] in _SHARED or words[0] == "-C"):
        size = 1 if "=" in words[0] else 1 + _SHARED.get(words[0], 1)
        (front if words[0] == "-C" else back).extend(words[:size])
        words = words[size:]
    return front + words + back


def _fail(message: str, status: int) -> NoReturn:
    from validation.cli.common import emit, invocation, say

    invocation.end_progress()
    say(message, aside=True)
    if "--json" in sys.argv:
        emit({"error": message})
    sys.exit(status)


def collect_less() -> None:
    """A command keeps most of what it builds, and searching that for cycles costs a fifth of its time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main() -> None:
    collect_less()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped run is recorded as aborted
    try:
        _run()
    except (KeyboardInterrupt, SystemExit) as end:
        if isinstance(end, SystemExit) and end.code != INTERRUPTED:  # Typer's form of an interruption
            raise
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        _fail("Interrupted. No record was lost; repeat the command to try again.", INTERRUPTED)


def _run() -> None:
    from validation.cli.app import app
    from validation.cli.common import invocation
    from validation.schema.errors import QualifyError

    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(_arranged(sys.argv[1:]), prog_name="qualify")
    except QualifyError as error:
        _fail(str(error), error.exit_status)
    except MemoryError:
        _fail("There is too little memory for this input. Split it, or allow more; no record was lost.", 2)
    except BrokenPipeError:
        os._exit(141)
    except OSError as error:
        place = f" {error.filename}" if error.filename else " a file"
        _fail(
            f"Cannot use{place}: {error.strerror or error}. "
            "Put that right and try again; no record was lost.",
            2,
        )
    finally:
        invocation.end_progress()
