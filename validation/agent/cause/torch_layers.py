"""Traces the input and the output of each torch module, wherever it is called from."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Mapping
from typing import Any

from ...portable.trace_format import Gap, Role
from .fingerprint import is_tensor
from .sites import Site, digest
from .tracer import TracedCall, TracedPlace, Tracer, operands_of

MAX_REPEATS = 3  # of one layer within its parent, beyond which its calls are traced together


def _tensors(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if is_tensor(value) else []


class LayerTracer:
    """Only the first tensor counts. Releases of a library differ harmlessly in the others."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.is_installed = False
        self._paths: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
        self._sites: dict[tuple[str, str], tuple[Site, Site]] = {}
        self._node_sites: dict[str, Site] = {}
        self._callers: list[TracedCall] = []  # of the layers that are running, outermost first

    def install(self) -> None:
        """Once the workload has imported torch."""
        base = getattr(getattr(sys.modules.get("torch"), "nn", None), "Module", None)
        if self.is_installed or base is None:
            return
        original = base.__call__

        def call(module: Any, /, *args: Any, **kwargs: Any) -> Any:
            if not self.tracer.is_active:
                return original(module, *args, **kwargs)
            return self._traced(module, original, args, kwargs)

        base.__call__, self.is_installed = call, True

    def _sites_of(self, module: Any) -> tuple[Site, Site]:
        if module not in self._paths:
            for path, part in module.named_modules():
                self._paths.setdefault(part, path)
        path, kind = self._paths[module], type(module).__name__
        if (path, kind) not in self._sites:
            # A release may rename a layer's class, and a checkpoint fixes its path.
            layer = Site(digest("layer", path), Role.LAYER, name=path, is_result=True)
            self._sites[path, kind] = layer, Site(digest("input", path), Role.INPUT, name=path)
        return self._sites[path, kind]

    def _note_input(
        self, call: TracedCall, outer: TracedCall, given: TracedPlace, tensors: list[Any]
    ) -> None:
        caller, earlier = self._callers[0], {*outer.arguments.values(), *outer.finished}
        if not given.module:
            given.module, given.remark = outer.callee.module, outer.callee.name
            # Its weights come with the model.
            model = [place for place in operands_of(caller.place) if not place.site.is_argument]
            call.place.side_inputs.update(model, caller.place.sources)
            call.place.sources.add(given)
        if tensors and outer.site.role == Role.CALL and id(tensors[0]) in outer.arguments:
            given.sources.add(outer.arguments[id(tensors[0])])
        else:
            given.sources.update(earlier, outer.place.sources)
        # A mask, say, reaches a layer beside its first tensor.
        given.side_inputs.update(caller.arguments.values())
        if len(tensors) > 1:
            call.place.sources.update(earlier if outer is not caller else ())
            call.place.side_inputs.update(given.side_inputs)
        if tensors:
            self.tracer.note(given, tensors[0])
            call.arguments[id(tensors[0])] = given
        else:
            self.tracer.skip(given)

    def _traced(self, module: Any, original: Any, args: Any, kwargs: Any) -> Any:
        tracer, outer = self.tracer, self.tracer.current
        layer, input_site = self._sites_of(module)
        outer.repeats[layer] += 1
        call = tracer.enter(layer, module, min(outer.repeats[layer], MAX_REPEATS + 1))
        self._callers.append(outer)
        self._note_input(call, outer, tracer.place(input_site), _tensors([args, kwargs]))
        try:
            result = self._run(module, original, args, kwargs)
        finally:
            self._callers.pop()
            tracer.leave(layer)
        tensors = _tensors(result)
        tracer.note(call.place, tensors[0] if tensors else result)
        if len(tensors) > 1 and not self._callers:  # its caller may use any of them
            tracer.fingerprints[call.place].leave_out(Gap.SKIPPED)
        return result

    def _run(self, module: Any, original: Any, args: Any, kwargs: Any) -> Any:
        fx = sys.modules.get("torch.fx")
        if fx and isinstance(module, fx.GraphModule) and not kwargs:
            return self._interpret(fx, module, args)
        return original(module, *args, **kwargs)

    def _interpret(self, fx: Any, program: Any, args: Any) -> Any:
        """An exported program has nodes in place of layers."""
        tracer, interpreter, places = self.tracer, fx.Interpreter(program), {}

        def run_node(node: Any) -> Any:
            result = fx.Interpreter.run_node(interpreter, node)
            if node.op == "placeholder":
                places[node] = tracer.current.place.sources
            elif node.op in ("call_function", "call_method", "call_module") and _tensors(result):
                site = Site(digest("node", node.name), Role.NODE, name=f"the exported node {node.name}")
                place = tracer.place(self._node_sites.setdefault(node.name, site))
                place.module = "torch"
                place.sources.update(*(places.get(source, ()) for source in node.all_input_nodes))
                tracer.note(place, _tensors(result))
                places[node] = {place}
            elif node.op == "output":
                tracer.current.results.update(*(places.get(source, ()) for source in node.all_input_nodes))
            return result

        interpreter.run_node = run_node
        return interpreter.run(*args)
