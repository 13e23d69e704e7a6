"""Checks that misbehave, for a protocol's `python` tests."""

import os
import signal
import sys
import time


def fine():
    return True


def prints():
    print("Loading weights...", flush=True)
    os.write(1, b'{"step": 0, "observation": {"data": {}}}\n')
    return True


def crashes():
    os.kill(os.getpid(), signal.SIGSEGV)


def exits():
    sys.exit(0)


def hangs():
    time.sleep(600)


def litters():
    import tempfile

    tempfile.mkstemp()
    return True
