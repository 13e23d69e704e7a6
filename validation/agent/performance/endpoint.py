"""An HTTP service, timed from the target as its clients would see it."""

from __future__ import annotations

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..context import Context, NotMeasuredError
from . import drivers, harness
from .answers import Answers, read_requests
from .log import QueryError
from .web import Client, pick, secret

Data = dict[str, Any]
INPUT, UNIQUE = "{input}", "{unique}"
CACHE_PAIRS = 8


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


class Endpoint(harness.System):
    def __init__(self, context: Context, service: Data, inputs: list[Any], quality: Answers, plan: Data):
        self.service, self.inputs, self.samples, self.quality = service, inputs, len(inputs), quality
        self.connections, self.timeout_ns = service["connections"], plan["query_timeout_s"] * 1e9
        self.tokens = harness.Tokens() if service["stream"] else None
        self.client = Client(context, service["url"], service["ca"], plan["query_timeout_s"])
        raw = isinstance(inputs[0], Path)
        self.headers = {"content-type": b"application/octet-stream" if raw else b"application/json"}
        for name, value in service["headers"].items():
            text = value if isinstance(value, str) else value["prefix"] + secret(context, value)
            self.headers[name.lower()] = text.encode()
        self.together = ThreadPoolExecutor(max(scenario["size"] for scenario in plan["scenarios"]))
        self.spare = max(1, self.samples // 10)  # the last requests, and the only ones to warm up on
        self.pairs: list[list[int]] | None = None

    def _ask(self, position: int) -> tuple[Any, int, int, int]:
        """The answer, the times of its first and last piece, and its tokens."""
        given, template = self.inputs[position % self.samples], self.service["body"]
        if isinstance(given, Path):
            body = given.read_bytes()
        else:
            body = json.dumps(filled(template, given, uuid.uuid4().hex) if template else given).encode()
        deadline = drivers.clock() + self.timeout_ns
        with self.client.request("POST", body, self.headers) as response:
            if self.tokens:
                return self._streamed(response, deadline)
            pieces = []
            while piece := response.read1(1 << 16):
                pieces.append(piece)
                if drivers.clock() > deadline:
                    raise TimeoutError
            if response.length:
                raise QueryError("the response was cut short")
            response.read()
        answer, now = pick(_parsed(b"".join(pieces)), self.service["answer"]), drivers.clock()
        if answer is None:
            raise QueryError("the response has nothing at `answer`")
        return answer, now, now, 0

    def _streamed(self, response: Any, deadline: float) -> tuple[Any, int, int, int]:
        """Server-sent events, or one JSON object a line."""
        pieces, times, counted = [], [], None
        for line in response:
            now, text = drivers.clock(), line.strip()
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

    def serve(self, position: int, count: int) -> Any:
        if count == 1:
            return [self._ask(position)]
        return list(self.together.map(self._ask, range(position, position + count)))

    def warm(self, position: int, count: int) -> Any:
        return self._ask(self.samples - 1 - position % self.spare)

    def warmed(self) -> None:
        """Sends a few new requests twice. A cache answers the second much sooner."""
        if self.pairs is not None:
            return
        self.pairs = []
        for position in range(min(CACHE_PAIRS, self.samples - self.spare)):
            try:
                self.pairs.append([-drivers.clock() + self._ask(position)[1] for _ in range(2)])
            except (QueryError, TimeoutError):
                continue

    def keep(self, position: int, count: int, output: Any) -> None:
        self.quality.add(position, count, [answer for answer, *_ in output])
        if self.tokens:
            for at, (_, first, last, tokens) in enumerate(output, position):
                self.tokens.add(at, first, last, tokens)


def measure(
    context: Context,
    service: Data,
    requests: str,
    folder: str | None,
    gpu: int | None,
    plan: Data,
    repeat: int = 1,
) -> Data:
    inputs, expected = read_requests(context, requests, folder)
    system = Endpoint(context, service, inputs, Answers(expected, plan["quality"]), plan)
    try:
        found = harness.measure(context, system, {**plan, "remote": True}, repeat, gpu)
    except (QueryError, TimeoutError) as cause:
        raise NotMeasuredError(
            f"The endpoint answered no warm-up request: {str(cause) or 'timed out'}. "
            "Check `url`, `headers`, `body` and `answer`."
        ) from None
    del found["host_memory_bytes"]  # the client's, which says nothing about the service
    return {**found, "twice_ns": system.pairs}
