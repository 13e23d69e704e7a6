"""An HTTP service that is posted one sample a request."""

from __future__ import annotations

import json
import time
import uuid
from pathlib import Path
from typing import Any

from ...portable.errors import QueryError
from ..context import Context
from ..http_client import Client, headers_of, pick
from .data import Batch
from .source_base import Source

Data = dict[str, Any]
INPUT, UNIQUE = "{input}", "{unique}"
TIMEOUT_S = 60


def filled(template: Any, given: Any, unique: str) -> Any:
    if isinstance(template, dict):
        return {key: filled(item, given, unique) for key, item in template.items()}
    if isinstance(template, list):
        return [filled(item, given, unique) for item in template]
    if not isinstance(template, str):
        return template
    return given if template == INPUT else template.replace(UNIQUE, unique).replace(INPUT, str(given))


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise QueryError("the response is not JSON") from None


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN, which is how an empty cell is read."""
    if isinstance(value, dict):
        return {key: _with_nulls(item) for key, item in value.items()}
    return None if isinstance(value, float) and value != value else value


def requests_in(batch: Batch) -> list[Any]:
    if not isinstance(batch, dict):
        return list(map(_with_nulls, batch))
    rows = zip(*(array.tolist() for array in batch.values()))
    return [row[0] if len(row) == 1 else dict(zip(batch, row)) for row in rows]


class ServiceSource(Source):
    in_process = False

    def __init__(self, context: Context, service: Data, timeout_s: float | None) -> None:
        self.service, self.timeout_ns = service, (timeout_s or TIMEOUT_S) * 1e9
        self.client = Client(context, service["url"], service["ca"], timeout_s or TIMEOUT_S)
        self.headers = headers_of(context, service)
        context.services.append(service)

    def result(self, batch: Batch) -> Any:
        return [self.ask(given)[0] for given in requests_in(batch)]

    def ask(self, given: Any) -> tuple[Any, int, int, int]:
        """The answer, the times of its first and last piece, and its tokens."""
        template = self.service["body"]
        if isinstance(given, Path):
            body, kind = given.read_bytes(), b"application/octet-stream"
        else:
            body = json.dumps(filled(template, given, uuid.uuid4().hex) if template else given).encode()
            kind = b"application/json"
        deadline = time.perf_counter_ns() + self.timeout_ns
        with self.client.request("POST", body, {"content-type": kind, **self.headers}) as response:
            if self.service["stream"]:
                return self._streamed(response, deadline)
            pieces = []
            while piece := response.read1(1 << 16):
                pieces.append(piece)
                if time.perf_counter_ns() > deadline:
                    raise TimeoutError
            if response.length:
                raise QueryError("the response was cut short")
            response.read()
        answer, now = pick(_parsed(b"".join(pieces)), self.service["answer"]), time.perf_counter_ns()
        if answer is None:
            raise QueryError("the response has nothing at `answer`")
        return answer, now, now, 0

    def _streamed(self, response: Any, deadline: float) -> tuple[Any, int, int, int]:
        """Server-sent events, or one JSON object a line."""
        pieces, times, counted = [], [], None
        for line in response:
            now, text = time.perf_counter_ns(), line.strip()
            if now > deadline:
                raise TimeoutError
            text = text[5:].strip() if text.startswith(b"data:") else text
            if not text.startswith(b"{"):
                continue
            event = _parsed(text)
            if event.get("error"):
                raise QueryError("the stream reported an error")
            counted = pick(event, self.service["tokens"]) or counted
            if (piece := pick(event, self.service["answer"])) and isinstance(piece, str):
                pieces.append(piece)
                times.append(now)
        response.read()
        if not pieces:
            raise QueryError("the stream has no text at `answer`")
        tokens = counted if isinstance(counted, int) and counted > 0 else len(pieces)
        return "".join(pieces), times[0], times[-1], tokens
