"""Watched stand-ins for a test, which show what it uses and are never judged."""

from collections.abc import Iterator
from typing import Any

from validation.schema.protocol import Request
from validation.schema.usage import ProcessUsage
from validation.target.session import Session, Step

# These load a model and call it, and do little else.
_ONLY_CALL = (
    *("models.reference:measure", "models.measure:invariance", "models.measure:compute_split"),
    *("predictions.predict:measure", "performance.inference:measure"),
    *("operators.measure:audit", "operators.measure:survey"),
)
_STACK = Request(op="usage:stack", fresh=True)


def _calls(request: Request) -> Iterator[dict[str, Any]]:
    return (request.args | own for own in request.each or ({},))


def models_in(request: Request) -> list[dict[str, Any]]:
    return [args["model"] for args in _calls(request) if isinstance(args.get("model"), dict)]


def services_in(request: Request) -> list[dict[str, Any]]:
    named = (model.get("endpoint") for model in models_in(request))
    return list(filter(None, (request.args.get("service"), *named)))


def only_calls(request: Request, model: dict[str, Any]) -> bool:
    """Whether a spot check of that model shows what this request would load."""
    as_it_is = "trainer" not in request.args and request.args.get("mode", "as-loaded") == "as-loaded"
    return request.op in _ONLY_CALL and as_it_is and all(own == model for own in models_in(request))


def is_built_in(request: Request) -> bool:
    """Whether it runs only the library's own kernels or models."""
    models = models_in(request)
    return request.op.startswith("kernels.") or bool(models and all("builtin" in model for model in models))


def rehearsals(request: Request) -> list[Request]:
    """The library's own tests share one. A timed test runs each sample once, and any other as it is."""
    return [_STACK] if is_built_in(request) else untimed(request)


def untimed(request: Request) -> list[Request]:
    calls = list(_calls(request))
    if request.is_timed:
        plan = request.args["plan"] | {"rehearsal": True, "warmup_s": 0, "window_s": 0, "min_queries": 1}
        calls = [request.args | {"plan": plan}]
    return [request.model_copy(update={"args": args, "each": (), "fresh": True}) for args in calls]


def rehearse(session: Session, request: Request, device: str | None) -> ProcessUsage:
    """One that does not get to its end has not shown all that it would use."""
    [seen], used = session.watch([Step(request, device)])
    return used if seen.sound else used.model_copy(update={"elsewhere": True})
