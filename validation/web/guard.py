"""Lets through only requests that know the token and come from this page, on this machine.

The token is in the path and not in a cookie, which a browser would also send to any other local port.
"""

import hmac
import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

MAX_UPLOAD = 64 << 20
MAX_BODY = 4 * MAX_UPLOAD  # up to here a form is still read, so that a refusal can keep what was typed
POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'"
)
HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # with none at all, a browser would hide a form's origin too
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_LOCAL = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")  # any port, so that an SSH tunnel works


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    def __init__(self, app: WSGIApplication, token: str) -> None:
        self._app, self._token = app, token

    def _objection(self, environ: WSGIEnvironment, token: str) -> str | None:
        host = environ.get("HTTP_HOST", "")
        if not _LOCAL.fullmatch(host):
            return "This page answers only to the host names 127.0.0.1 and localhost."
        if not same(token, self._token):
            return "The address lacks its token, which changes at each start. Use the one that was printed."
        if environ.get("HTTP_ORIGIN", f"http://{host}") != f"http://{host}":
            return "The request has another origin than this page."
        return None

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            return start_response(
                status, [*(h for h in headers if h[0] not in HEADERS), *HEADERS.items()], error
            )

        token, _, rest = environ.get("PATH_INFO", "").removeprefix("/").partition("/")
        if blocker := self._objection(environ, token):
            start("403 Forbidden", [("Content-Type", "text/plain; charset=utf-8")])
            return [blocker.encode()]
        return self._app(environ | {"SCRIPT_NAME": f"/{token}", "PATH_INFO": f"/{rest}"}, start)
