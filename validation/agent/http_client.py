"""HTTP to the one address that a protocol names: no proxy, no redirect, and no secret in any message."""

from __future__ import annotations

import contextlib
import hashlib
import http.client
import json
import os
import select
import socket
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

from ..portable.errors import NotMeasuredError, QueryError
from ..portable.textfile import read_text
from ..portable.variables import SECRET
from .context import Context

IDENTITY_S = 30
MAX_IDLE_S = 2  # servers close idle connections, and losing that race is no fault of theirs


def secret(context: Context, source: dict[str, Any]) -> str:
    if source["env"]:
        value, place = context.environ.get(source["env"], ""), f"The variable {source['env']}"
    else:
        place = f"The file {source['file']}"
        context.secrets.append(os.path.normpath(Path(source["file"]).expanduser().absolute()))
        value = read_text(Path(source["file"]).expanduser(), source["file"])
    value = value.strip()
    if not value or not value.isprintable():
        raise NotMeasuredError(f"{place} holds no secret of one line on the target. Put it there.")
    return value


class Client:
    """Keeps connections open between requests. Threads may share it."""

    def __init__(self, context: Context, url: str, ca: str | None, timeout_s: float) -> None:
        parts = urlsplit(url)
        self.path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self.host, self.timeout_s = parts.netloc, timeout_s
        self.tls = None
        if parts.scheme == "https":
            try:
                self.tls = ssl.create_default_context(cafile=context.file(ca) if ca else None)
            except ssl.SSLError as cause:
                raise NotMeasuredError(f"{ca} holds no certificate. Save it as PEM.") from cause
        self._idle: list[tuple[float, http.client.HTTPConnection]] = []

    def connection(self) -> http.client.HTTPConnection:
        with contextlib.suppress(IndexError):
            while True:
                since, connection = self._idle.pop()
                if connection.sock and time.monotonic() - since < MAX_IDLE_S:
                    closing = select.poll()
                    closing.register(connection.sock, select.POLLIN)
                    if not closing.poll(0):
                        return connection
                connection.close()
        if self.tls:
            return http.client.HTTPSConnection(self.host, timeout=self.timeout_s, context=self.tls)
        return http.client.HTTPConnection(self.host, timeout=self.timeout_s)

    @contextlib.contextmanager
    def request(self, method: str, body: bytes | None, headers: dict[str, Any]) -> Iterator[Any]:
        """A successful response, to be read to its end."""
        connection = self.connection()
        try:
            connection.request(method, self.path, body, headers)
            response = connection.getresponse()
            if not 200 <= response.status < 300:
                raise QueryError(f"HTTP {response.status}")
            yield response
        except BaseException as cause:
            connection.close()
            if isinstance(cause, socket.timeout):
                raise TimeoutError from None
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise QueryError("the certificate is not trusted; name its authority in `ca`") from None
            if isinstance(cause, (OSError, http.client.HTTPException)):
                raise QueryError(type(cause).__name__) from None
            raise
        self._idle.append((time.monotonic(), connection))


def headers_of(context: Context, service: dict[str, Any]) -> dict[str, bytes]:
    return {
        name.lower(): (value if isinstance(value, str) else value["prefix"] + secret(context, value)).encode()
        for name, value in service["headers"].items()
    }


def _version(context: Context, service: dict[str, Any]) -> str:
    """A secret goes only to the service that it is for."""
    own = urlsplit(service["version"])[:2] == urlsplit(service["url"])[:2]
    client = Client(context, service["version"], service["ca"], IDENTITY_S)
    with client.request("GET", None, headers_of(context, service) if own else {}) as response:
        said = response.read(1 << 24)
    if place := service.get("version_at"):
        try:
            version = pick(json.loads(said), place)
        except ValueError:
            version = None
        if version is None:
            raise QueryError("its response has nothing at `version_at`")
        said = (version if isinstance(version, str) else json.dumps(version, sort_keys=True)).encode()
    text = said.strip().decode("ascii", "replace")
    readable = 0 < len(text) <= 80 and text.isascii() and text.isprintable() and not SECRET.search(text)
    return text if readable else hashlib.sha256(said).hexdigest()


def identity(context: Context, service: dict[str, Any]) -> dict[str, str]:
    """As facts: its certificate, and what its version address says."""
    client, facts, asked = Client(context, service["url"], service["ca"], IDENTITY_S), {}, service["url"]
    try:
        with contextlib.closing(client.connection()) as connection:
            connection.connect()
            if client.tls:
                certificate = cast(Any, connection.sock).getpeercert(binary_form=True)
                facts[f"service.{client.host}.certificate"] = hashlib.sha256(certificate).hexdigest()
        if asked := service.get("version"):
            facts[f"service.{asked.partition('://')[2]}.version"] = _version(context, service)
    except (OSError, QueryError) as cause:
        why = "its certificate is not trusted" if isinstance(cause, ssl.SSLCertVerificationError) else cause
        raise NotMeasuredError(f"The service at {asked} gives no answer: {why or 'it timed out'}.") from None
    return facts


def pick(value: Any, path: str) -> Any:
    """`choices.0.text` within parsed JSON, or None."""
    for key in path.split(".") if path else ():
        if isinstance(value, list) and key.isdigit() and int(key) < len(value):
            value = value[int(key)]
        elif isinstance(value, dict):
            value = value.get(key)
        else:
            return None
    return value
