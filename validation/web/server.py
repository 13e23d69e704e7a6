"""Serves the page on the loopback address until it is interrupted."""

import logging
import os
import secrets
import socket
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from waitress.server import create_server

from validation.schema.errors import InputError
from validation.schema.progress import Progress
from validation.web.app import create_app
from validation.web.guard import MAX_BODY, Guard
from validation.web.server_state import ServerState


def serve(state: ServerState, port: int, progress: Progress) -> None:
    try:
        listening = socket.create_server(("127.0.0.1", port))
    except OSError as cause:
        reason = os.strerror(cause.errno or 0)
        raise InputError(f"Cannot use port {port}: {reason}. Leave out --port for a free one.") from cause
    token = secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # readers who wait their turn are no fault
    server = create_server(
        Guard(create_app(state), token), sockets=[listening], threads=8, max_request_body_size=MAX_BODY
    )
    address = f"http://127.0.0.1:{listening.getsockname()[1]}/{token}/"
    print(address, flush=True)
    progress.stage("Open that address in a browser on this machine, and keep it private. Ctrl+C stops it.")
    with TemporaryDirectory() as private, suppress(KeyboardInterrupt):
        _open_browser(address, Path(private))
        server.run()


def _open_browser(address: str, private: Path) -> None:
    """Through a file, since other users of the machine can read a browser's command line."""
    desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if desktop and sys.stdout.isatty():
        (page := private / "review.html").write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
        webbrowser.open(page.as_uri())
