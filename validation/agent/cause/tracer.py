"""Keeps a fingerprint for each traced place, and which places feed which.

A place is a site within one chain of calls, so a helper that is called from two lines is traced twice.
"""

from __future__ import annotations

import contextlib
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...portable.trace_format import Gap, Role
from .callees import Callee, describe, identity
from .fingerprint import WORK_PER_BATCH, FingerprintBuilder
from .sites import Site, SiteTable, digest

MAX_PLACES = 50_000
MAX_CALLEES = 8  # that one call is traced apart for, as in a loop over the steps of a pipeline
COSTLY = 1000  # work, from which a value that is read again and again is fingerprinted once a batch
_UNSET = object()


@dataclass(eq=False)
class TracedPlace:
    site: Site
    key: str
    outer: TracedCall | None  # the call in which it is evaluated
    own: TracedCall | None = None  # the call whose result it is
    sources: set[TracedPlace] = field(default_factory=set)  # that were seen to feed it
    side_inputs: set[TracedPlace] = field(default_factory=set)  # that may feed it by ways that are not traced
    module: str = ""  # of its first value's type
    remark: str = ""


@dataclass(eq=False)
class TracedCall:
    """All the calls from one site, within one chain of calls."""

    key: str
    site: Site
    callee: Callee
    place: TracedPlace = field(init=False)
    places: dict[Site, TracedPlace] = field(default_factory=dict)
    calls: dict[tuple[Site, int], TracedCall] = field(default_factory=dict)
    callees: defaultdict[Site, list[Any]] = field(default_factory=lambda: defaultdict(list))
    results: set[TracedPlace] = field(default_factory=set)  # of the functions and layers that ran in it
    # Since it was last entered:
    arguments: dict[int, TracedPlace] = field(default_factory=dict)  # by the identity of each one's value
    finished: set[TracedPlace] = field(default_factory=set)
    repeats: Counter[Site] = field(default_factory=Counter)


class Tracer:
    """The rewritten source calls `value`, `callee`, `result`, `entered`, `caught` and the two `state`s."""

    def __init__(self) -> None:
        self.table = SiteTable()
        self.places: list[TracedPlace] = []
        self.passed: defaultdict[str, set[TracedPlace]] = defaultdict(set)  # by parameter, its arguments
        self.fingerprints: dict[
            TracedPlace, FingerprintBuilder
        ] = {}  # of this block, in the order of their first values
        self.on_call: Callable[[], None] = lambda: None
        self._root = TracedCall("", Site("", Role.CALL), Callee())
        self._root.place = TracedPlace(self._root.site, "", None)
        self._stack = [self._root]
        self._costly: dict[TracedPlace, Any] = {}
        self._thread = threading.get_ident()
        self._is_busy = False

    @property
    def is_active(self) -> bool:
        """Other threads run in no fixed order, and looking at a value may run the user's code."""
        return not self._is_busy and threading.get_ident() == self._thread

    @property
    def current(self) -> TracedCall:
        return self._stack[-1]

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        was_busy, self._is_busy = self._is_busy, True
        try:
            yield
        finally:
            self._is_busy = was_busy

    def _new_place(self, site: Site, key: str, own: TracedCall | None = None) -> TracedPlace:
        if len(self.places) >= MAX_PLACES:
            raise TooManyPlaces
        self.places.append(TracedPlace(site, key, self.current, own))
        return self.places[-1]

    def place(self, site: Site) -> TracedPlace:
        places = self.current.places
        if site not in places:
            places[site] = self._new_place(site, digest(self.current.key, site.key))
        return places[site]

    def _fingerprint(self, place: TracedPlace) -> FingerprintBuilder:
        if place not in self.fingerprints:
            self.fingerprints[place] = FingerprintBuilder()
        return self.fingerprints[place]

    def note(self, place: TracedPlace, value: Any) -> None:
        fingerprint = self._fingerprint(place)
        if fingerprint.work > WORK_PER_BATCH:  # as in an inner loop, which must stay quick
            fingerprint.count += 1
            fingerprint.gap = Gap.TOO_LARGE
        elif self._costly.get(place, _UNSET) is value:
            self.skip(place)
        else:
            work, self._is_busy = fingerprint.work, True
            fingerprint.add(value)
            self._is_busy = False
            if place.site.reads and fingerprint.work - work > COSTLY and isinstance(value, (list, dict, set)):
                self._costly[place] = value
        place.module = place.module or str(type(value).__module__)
        if place.site.is_argument:
            self.current.arguments[id(value)] = place
        if place.site.is_result:
            self.hand_back(place)

    def skip(self, place: TracedPlace) -> None:
        fingerprint = self._fingerprint(place)
        fingerprint.count += 1
        fingerprint.leave_out(Gap.SKIPPED)

    def hand_back(self, place: TracedPlace) -> None:
        self.current.results.add(place)
        self.current.finished.add(place)

    def enter(self, site: Site, function: Any = None, variant: int = 0) -> TracedCall:
        outer = self.current
        if (site, variant) not in outer.calls:
            with self.paused():
                call = TracedCall(
                    digest(outer.key, site.call_key or site.key, variant), site, describe(function)
                )
            call.place = self._new_place(site, digest(call.key, site.key), call)
            outer.calls[site, variant] = call
        call = outer.calls[site, variant]
        call.arguments.clear()
        call.finished.clear()
        call.repeats.clear()
        self._stack.append(call)
        return call

    def leave(self, site: Site) -> TracedCall | None:
        """Also leaves the calls within it that raised."""
        for depth in range(len(self._stack) - 1, 0, -1):
            if (call := self._stack[depth]).site is site:
                del self._stack[depth:]
                return call
        return None

    def step(self, site: Site, function: Any, run: Callable[[], Any]) -> Any:
        """Traces a call that the agent makes on the workload's behalf."""
        call = self.enter(site, function)
        call.place.sources |= self._stack[-2].finished
        try:
            result = run()
        finally:
            self.leave(site)
        self.note(call.place, result)
        return result

    def next_batch(self) -> None:
        self._costly.clear()
        for fingerprint in self.fingerprints.values():
            fingerprint.work = 0

    def finish_block(self) -> dict[str, dict[str, Any]]:
        """The fingerprints since the last block, by place."""
        fingerprints, self.fingerprints = self.fingerprints, {}
        return {place.key: fingerprint.finished() for place, fingerprint in fingerprints.items()}

    def value(self, number: int, value: Any) -> Any:
        if self.is_active:
            self.note(self.place(self.table.sites[number]), value)
        return value

    def callee(self, number: int, function: Any) -> Any:
        if self.is_active:
            self.on_call()
            site = self.table.sites[number]
            # Recursion is traced as its outermost call.
            if all(call.site is not site for call in self._stack):
                known, own = self.current.callees[site], identity(function)
                if own not in known and len(known) < MAX_CALLEES:
                    known.append(own)
                self.enter(site, function, known.index(own) if own in known else MAX_CALLEES)
        return function

    def result(self, number: int, value: Any) -> Any:
        if self.is_active and (call := self.leave(self.table.sites[number])):
            if call.callee.gives_stale_memory:
                self.skip(call.place)
            else:
                self.note(call.place, value)
        return value

    def entered(self, number: int, *values: Any) -> None:
        if self.is_active:
            call = self.current
            for parameter, value in zip(self.table.parameters[number], values):
                if id(value) in call.arguments:
                    self.passed[parameter].add(call.arguments[id(value)])
                else:  # a package calls back with something that it made of its arguments
                    self.passed[parameter].update(call.arguments.values(), call.place.sources)
                    if not call.callee.is_traced:
                        self.passed[parameter].update(call.finished, operands_of(call.place))

    def caught(self, first: int, last: int) -> None:
        """An exception may have ended the calls at these sites."""
        if self.is_active:
            for site in {call.site for call in self._stack}.intersection(self.table.sites[first:last]):
                self.leave(site)

    def state(self, number: int, value: Any) -> None:
        """What is put into a container is traced on its way in. An array may still hold stale memory."""
        if self.is_active and isinstance(value, (list, dict, set, np.ndarray)):
            self.skip(self.place(self.table.sites[number]))
        else:
            self.value(number, value)

    def argument_state(self, number: int, value: Any) -> None:
        """Only data counts here: whatever is passed to `print` would otherwise depend on all else that is."""
        if isinstance(value, (list, dict, set, str, int, float)) or hasattr(type(value), "__array__"):
            self.value(number, value)

    def graph(self) -> dict[str, Any]:
        """As `oq.cause.traces.WorkloadTrace` reads it."""
        by_site: dict[Site, list[TracedPlace]] = defaultdict(list)
        for place in self.places:
            by_site[place.site].append(place)

        def anywhere(sites: Iterable[Site]) -> list[str]:
            return [place.key for site in dict.fromkeys(sites) for place in by_site.get(site, ())]

        def described(place: TracedPlace) -> dict[str, Any]:
            site, own = place.site, place.own
            operands = anywhere(site.operands) if site.is_lazy else _keys(operands_of(place))
            results = own.results if own else set()
            tests = [*site.steered_by, *(test for result in results for test in result.site.steered_by)]
            return {
                "site": site.key,
                "role": site.role.value,
                "file": site.file,
                "line": site.line,
                "name": site.name,
                "function": own.callee.name if own and not site.package else "",
                "module": site.package or (own.callee.module if own else place.module),
                "is_traced": bool(own and own.callee.is_traced and results),
                "is_dropped": site.is_dropped,
                "operands": operands + _keys(place.sources),
                "results": _keys(results),
                "side_inputs": _keys(place.side_inputs),
                "steered_by": anywhere(tests),
                "reads": site.reads,
                "remark": place.remark,
            }

        read = {site.reads for site in by_site if site.reads}
        return {
            "places": {place.key: described(place) for place in self.places},
            "assigned_from": {
                name: anywhere(self.table.assigned_from[name]) + _keys(self.passed[name]) for name in read
            },
            "assigned_if": {name: anywhere(self.table.assigned_if[name]) for name in read},
            "sites": [site.key for site in self.table.sites],
        }


class TooManyPlaces(BaseException):
    """No `except Exception` of the workload's may swallow it."""


def _keys(places: Iterable[TracedPlace]) -> list[str]:
    return sorted(place.key for place in places)


def operands_of(place: TracedPlace) -> Iterator[TracedPlace]:
    """A call's function is evaluated before the call is entered, and its arguments after."""
    for site in place.site.operands:
        for call in filter(None, (place.outer, place.own)):
            if site in call.places:
                yield call.places[site]
            if site.role == Role.CALL:
                variants = (call.calls.get((site, variant)) for variant in range(MAX_CALLEES + 1))
                yield from (variant.place for variant in variants if variant)
