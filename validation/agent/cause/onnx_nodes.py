"""Traces each node of an ONNX graph, in a copy of its session that has the optimiser off.

Showing a node's output keeps the optimiser from fusing it. So a fault of the optimiser is sought apart,
with one output shown at a time.
"""

from __future__ import annotations

import contextlib
import os
import sys
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ...portable.trace_format import Role
from .onnx_graph import OnnxNode, nodes_of, with_outputs
from .sites import Site, digest
from .tracer import TracedPlace, Tracer

MAX_SESSIONS = 40  # pairs of them, in the search for a node that the optimiser spoils
MAX_CHECKS = 8  # batches on which that search is tried
SMALL_FEED = 512  # numbers. With more, samples run one by one, since every node's output is held at once


def _is_near(one: Any, other: Any, tolerance: float) -> bool:
    if not isinstance(one, np.ndarray) or not isinstance(other, np.ndarray):
        return True
    if one.shape != other.shape or one.dtype.kind != "f":
        return np.array_equal(one, other)
    size = np.sqrt(np.mean(np.square(other[np.isfinite(other)], dtype=float))) if other.size else 0
    return np.allclose(one, other, tolerance, tolerance * np.nan_to_num(size), equal_nan=True)


class UnoptimisedCopy:
    def __init__(self, runtime: Any, session: Any) -> None:
        self.runtime, self.providers = runtime, session.get_providers()
        self.provider_options = [session.get_provider_options()[name] for name in self.providers]
        self.level = session.get_session_options().graph_optimization_level
        path = session._model_path and Path(session._model_path).absolute()
        self.folder = path.parent if path else Path.cwd()
        self.model = path.read_bytes() if path else bytes(session._model_bytes)
        self.outputs = [output.name for output in session.get_outputs()]
        self.takes_any_size = all(i.shape and not isinstance(i.shape[0], int) for i in session.get_inputs())
        self.nodes = [node for node in nodes_of(self.model) if node.operator != "Constant"]
        self.producers = {name: node for node in self.nodes for name in node.outputs}
        self.sites = {node: Site(digest(node.outputs), Role.NODE, name=node.words) for node in self.nodes}
        self.session = self._session(self.producers, optimised=False)

    def _session(self, shown: Iterable[str], optimised: bool) -> Any:
        options, levels = self.runtime.SessionOptions(), self.runtime.GraphOptimizationLevel
        options.graph_optimization_level = self.level if optimised else levels.ORT_DISABLE_ALL
        options.log_severity_level = 3
        # For weights that lie beside the graph. Releases before 1.21 look in the working folder.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(self.folder)
        )
        model, start = with_outputs(self.model, (n for n in shown if n not in self.outputs)), Path.cwd()
        os.chdir(self.folder)
        try:
            return self.runtime.InferenceSession(model, options, self.providers, self.provider_options)
        finally:
            os.chdir(start)

    def parts(self, feed: dict[str, Any]) -> list[dict[str, Any]]:
        """The whole feed, or one sample after another."""
        counts = {len(array) for array in feed.values()} if self.takes_any_size else set()
        if len(counts) != 1 or sum(np.size(array) for array in feed.values()) <= SMALL_FEED:
            return [feed]
        return [{name: array[at : at + 1] for name, array in feed.items()} for at in range(min(counts))]

    def _ancestors(self, node: OnnxNode) -> list[OnnxNode]:
        wanted, ancestors = set(node.inputs), []
        for other in reversed(self.nodes):
            if wanted.intersection(other.outputs):
                wanted.update(other.inputs)
                ancestors.append(other)
        return ancestors[::-1]

    def spoilt_by_optimiser(self, feed: dict[str, Any], tolerance: float) -> OnnxNode | None:
        """A node that differs once the graph is optimised, while all that feed it do not."""
        verdicts: dict[OnnxNode, bool] = {}

        def differs(node: OnnxNode) -> bool:
            if node not in verdicts:
                on, off = (self._session(node.outputs, own).run(node.outputs, feed) for own in (True, False))
                verdicts[node] = not all(_is_near(*pair, tolerance) for pair in zip(on, off))
            return verdicts[node]

        last_nodes = (self.producers[name] for name in self.outputs if name in self.producers)
        node = next(filter(differs, last_nodes), None)
        while node and len(verdicts) < MAX_SESSIONS:
            # Halving finds an early one that differs. In a graph with branches it may not be the first.
            candidates = [*self._ancestors(node), node]
            low, high = 0, len(candidates) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if differs(candidates[middle]) else (middle + 1, high)
            sources = (self.producers[name] for name in candidates[high].inputs if name in self.producers)
            node = next(filter(differs, sources), None)
            if node is None:
                return candidates[high]
        return None


class NodeTracer:
    def __init__(self, tracer: Tracer, tolerance: float) -> None:
        self.tracer, self.tolerance = tracer, tolerance
        self.is_installed = False
        self.checks_optimiser = False
        self._graph = Site("onnx", Role.GRAPH, is_result=True)
        self._feed = Site("feed", Role.INPUT)
        self._copies: weakref.WeakKeyDictionary[Any, UnoptimisedCopy | None] = weakref.WeakKeyDictionary()
        self._checks = 0

    def install(self) -> None:
        """Once the workload has imported ONNX Runtime."""
        runtime = sys.modules.get("onnxruntime")
        if self.is_installed or not runtime or not hasattr(runtime, "InferenceSession"):
            return
        original = runtime.InferenceSession.run

        def run(session: Any, output_names: Any, input_feed: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(session, output_names, input_feed, *args, **kwargs)
            if self.tracer.is_active:
                self._trace(runtime, session, dict(input_feed), result)
            return result

        runtime.InferenceSession.run, self.is_installed = run, True

    def _trace(self, runtime: Any, session: Any, feed: dict[str, Any], result: Any) -> None:
        tracer, outer = self.tracer, self.tracer.current
        outer.repeats[self._graph] += 1
        call = tracer.enter(self._graph, runtime.InferenceSession, min(outer.repeats[self._graph], 3))
        given = tracer.place(self._feed)
        given.sources.update(outer.arguments.values(), outer.finished, outer.place.sources)
        given.module, given.remark = outer.callee.module, outer.callee.name
        tracer.note(given, feed)
        call.place.sources.add(given)
        try:
            if session not in self._copies:
                self._copies[session] = UnoptimisedCopy(runtime, session)
            if copy := self._copies[session]:
                self._trace_nodes(copy, feed, given)
                self._check_optimiser(copy, feed, call.place)
        except Exception:  # such as a custom operator. The graph is then traced as a whole
            self._copies[session] = None
        tracer.leave(self._graph)
        tracer.note(call.place, result)

    def _trace_nodes(self, copy: UnoptimisedCopy, feed: dict[str, Any], given: TracedPlace) -> None:
        tracer = self.tracer
        places = {node: tracer.place(site) for node, site in copy.sites.items()}
        for node, place in places.items():
            place.module = "onnxruntime"
            place.sources.update(places[copy.producers[n]] for n in node.inputs if n in copy.producers)
            if feed.keys() & set(node.inputs):
                place.sources.add(given)
        tracer.current.results.update(places[copy.producers[n]] for n in copy.outputs if n in copy.producers)
        for part in copy.parts(feed):
            with tracer.paused():
                values = dict(zip(copy.producers, copy.session.run(list(copy.producers), part)))
            for node, place in places.items():
                tracer.note(place, [values[name] for name in node.outputs])

    def _check_optimiser(self, copy: UnoptimisedCopy, feed: dict[str, Any], place: TracedPlace) -> None:
        if self.checks_optimiser and not place.remark and self._checks < MAX_CHECKS:
            self._checks += 1
            with self.tracer.paused(), contextlib.suppress(Exception):
                node = copy.spoilt_by_optimiser(feed, self.tolerance)
                place.remark = node.words if node else ""
