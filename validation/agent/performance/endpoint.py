"""An HTTP service, timed from the target as its clients would see it."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ...portable.errors import NotMeasuredError, QueryError
from ..context import Context
from ..models import sources
from ..models.data import Samples, load_samples
from ..models.service import requests_in
from . import drivers, harness
from .scoring import scorer

Data = dict[str, Any]
CACHE_PAIRS = 8


class Endpoint(harness.SystemUnderTest):
    def __init__(self, service: Any, samples: Samples, quality: Any, plan: Data) -> None:
        self.service, self.data, self.samples, self.quality = service, samples, len(samples), quality
        self.connections = service.service["connections"]
        self.tokens = harness.Tokens() if service.service["stream"] else None
        self.together = ThreadPoolExecutor(max(scenario["size"] for scenario in plan["scenarios"]))
        self.spare = max(1, self.samples // 10)  # the last requests, and the only ones to warm up on
        self.pairs: list[list[int]] | None = None

    def _ask(self, position: int) -> Any:
        return self.service.ask(requests_in(self.data.going_round(position, 1))[0])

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
        self.quality.add(position, count, self.quality.taken([answer for answer, *_ in output], count))
        if self.tokens:
            for at, (_, first, last, tokens) in enumerate(output, position):
                self.tokens.add(at, first, last, tokens)


def measure(
    context: Context,
    gpu: int | None,
    plan: Data,
    repeat: int = 1,
    *,
    model: Data | None = None,
    data: Data | None = None,
    service: Data | None = None,
    **requests: Any,
) -> Data:
    """A test names a workload's `model` and `data`, or spells out its `service`, `requests` and `folder`."""
    data, model = data or requests, model or {"endpoint": service}
    samples = load_samples(context, data)
    source = sources.load(context, {**model, "call_timeout_s": plan["query_timeout_s"]}, samples)
    system = Endpoint(source, samples, scorer(context, source, samples, data, plan["quality"]), plan)
    try:
        measured = harness.measure(context, system, {**plan, "remote": True}, repeat, gpu)
    except (QueryError, TimeoutError) as cause:
        raise NotMeasuredError(
            f"The endpoint answered no warm-up request: {str(cause) or 'timed out'}. "
            "Check `url`, `headers`, `body` and `answer`."
        ) from None
    del measured["host_memory_bytes"]  # the client's, which says nothing about the service
    return {**measured, "twice_ns": system.pairs}
