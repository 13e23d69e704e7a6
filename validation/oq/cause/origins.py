"""Follows a changed output back through the values that differ, to where their inputs do not.

So a value that differs and never reaches an output, such as a date in a log line, is no origin.
"""

import functools
import math
from collections import deque
from dataclasses import dataclass, field

from validation.oq.cause.traces import Place, StoredTrace, ValueFingerprint, WorkloadTrace
from validation.portable.trace_format import Gap, Role

SINGLE_TOLERANCE = 1e-4  # a package may compute in 32 bits, whatever the rest of the workload does
GROWTH = 10  # by which a step may enlarge a difference, and still only be handing it on
_ABSENT = ValueFingerprint(0, Gap.NONE, "absent", "absent", is_whole=True)


@dataclass(frozen=True)
class PlaceComparison:
    """One place now, against the reference."""

    now: ValueFingerprint
    time: tuple[int, int]  # its block, and its turn in that
    difference: float = 0
    tolerance: float = 0
    is_recounted: bool = False  # it ran another number of times
    is_new: bool = False  # the reference never came there
    is_noisy: bool = False  # it differs from run to run, as a time does

    @property
    def is_complete(self) -> bool:
        return self.now.is_complete and not (self.is_new or self.is_noisy)

    @property
    def is_object(self) -> bool:
        return self.now.gap in (Gap.CODE, Gap.OBJECT)

    @property
    def is_beyond_rounding(self) -> bool:
        return self.difference > self.tolerance / GROWTH

    def explains(self, later: "PlaceComparison") -> bool:
        tolerance = max(self.tolerance, SINGLE_TOLERANCE)
        if math.isinf(later.difference):  # such as a class, which tells nothing of how far its scores moved
            return self.difference > tolerance / 4
        return self.difference > tolerance or self.difference >= later.difference / GROWTH


@dataclass
class Inputs:
    """What feeds a place that differs."""

    differing: list[str] = field(default_factory=list)
    indirect: list[str] = field(default_factory=list)  # they differ, and reach it through an object
    unseen: list[str] = field(default_factory=list)  # they could not be compared; the nearest is first
    has_rounding: bool = False


@dataclass(frozen=True)
class Origin:
    place: Place
    time: tuple[int, int]
    call: Place | None = None  # that changed it in place
    edited: tuple[Place, ...] = ()  # lines that feed it, and that the reference did not have
    unseen_object: Place | None = None  # where an object that it uses was made
    has_unseen_data: bool = False
    has_rounding: bool = False


@dataclass(frozen=True)
class SearchResult:
    origins: list[Origin]  # the earliest is first
    starts_as_rounding: bool
    differing: list[Place]  # on the way to the output


class OriginSearch:
    """In one block of samples. `again` is a second trace of the present stack, which shows the noise."""

    def __init__(self, reference: StoredTrace, now: WorkloadTrace, again: WorkloadTrace, block: int) -> None:
        self.reference, self.now, self.again, self.block = reference, now, again, block + 1
        self._known = {key for fingerprints in reference.fingerprints for key in fingerprints}
        self._turns = [{key: turn for turn, key in enumerate(own)} for own in now.fingerprints]
        self.compared = functools.cache(self._compared)

    def _compared(self, key: str) -> PlaceComparison:
        """What was made in loading, or was cached earlier, is compared where it was last made."""
        runs = (self.reference.fingerprints, self.now.fingerprints, self.again.fingerprints)
        block = next((at for at in range(self.block, 0, -1) if key in runs[0][at] or key in runs[1][at]), 0)
        before, now, again = (run[block].get(key, _ABSENT) for run in runs)
        time = (block, self._turns[block].get(key, len(self._turns[block])))
        tolerance = max(self.reference.tolerance, now.rounding)
        if key not in self._known:
            return PlaceComparison(now, time, is_new=True)
        if now.difference_from(again, self.reference.tolerance) > tolerance:
            return PlaceComparison(now, time, is_noisy=True)
        difference = now.difference_from(before, self.reference.tolerance)
        return PlaceComparison(now, time, difference, tolerance, is_recounted=now.count != before.count)

    def _data_inputs(self, key: str) -> list[str]:
        place, own = self.now.places[key], self.compared(key)
        if place.is_traced and place.role != Role.LAYER and not (own.is_object or own.is_recounted):
            return place.results
        inputs = [*place.operands, *place.results]
        if place.role == Role.STATE:
            calls = (self.now.places[operand] for operand in place.operands)
            inputs += [part for call in calls if call.is_dropped for part in (*call.operands, *call.results)]
        assigned = self.now.assigned_from.get(place.reads, [])
        if own.is_object and not own.difference:  # which no plain data can be
            assigned = [source for source in assigned if not self.compared(source).is_complete]
        inputs += assigned
        # A value that is only handed on has one source.
        earlier = [(source, other) for source in inputs if (other := self.compared(source)).time < own.time]
        same = [source for source, other in earlier if other.difference and other.now.holds_same_as(own.now)]
        return same if same and own.now.is_complete else inputs

    def _tests(self, key: str) -> list[str]:
        """Those that chose which assignment it got, or whether it ran."""
        place = self.now.places[key]
        return [*self.now.assigned_if.get(place.reads, []), *place.steered_by]

    def _passed_through(self, key: str) -> list[str]:
        place = self.now.places[key]
        tests = self._tests(key) if self.compared(key).is_new else self.now.assigned_if.get(place.reads, [])
        return [*self._data_inputs(key), *tests]

    def _gather(self, key: str, sources: list[str], inputs: Inputs, *, are_indirect: bool = False) -> None:
        """Looks through whatever cannot be compared."""
        own, met = self.compared(key), {key, *sources}
        waiting = deque((source, False) for source in sources)
        while waiting:
            source, is_within_object = waiting.popleft()
            other = self.compared(source)
            if other.explains(own):
                if are_indirect or (is_within_object and other.time[0] < own.time[0]):
                    inputs.indirect.append(source)
                elif not is_within_object or other.time < own.time:
                    inputs.differing.append(source)
                continue
            inputs.has_rounding |= other.difference > 0 and not are_indirect
            if not other.is_complete:
                inputs.unseen.append(source)
                further = [each for each in self._passed_through(source) if each not in met]
                met.update(further)
                waiting.extend((each, is_within_object or other.is_object) for each in further)

    def _inputs(self, key: str) -> Inputs:
        place, inputs = self.now.places[key], Inputs()
        self._gather(key, self._data_inputs(key), inputs)
        hands_on = place.role == Role.VARIABLE or place.is_traced
        if self.compared(key).is_recounted or (hands_on and not inputs.differing):
            self._gather(key, self._tests(key), inputs)
        if not inputs.differing:
            self._gather(key, place.side_inputs, inputs, are_indirect=True)
        return inputs

    def _origin(self, key: str, inputs: Inputs) -> Origin:
        place, places = self.now.places[key], self.now.places
        unseen = [(places[source], self.compared(source).now.gap) for source in inputs.unseen]
        makers = (own for own, gap in unseen if gap == Gap.OBJECT and own.role == Role.CALL and own.file)
        calls = (places[operand] for operand in place.operands if place.role == Role.STATE)
        return Origin(
            place,
            self.compared(key).time,
            call=next((call for call in calls if call.is_dropped), None),
            edited=tuple(own for own, _ in unseen if own.file and own.site not in self.reference.sites),
            unseen_object=next((maker for maker in makers if not maker.is_traced), None),
            has_unseen_data=any(gap == Gap.TOO_LARGE for _, gap in unseen),
            has_rounding=inputs.has_rounding,
        )

    def run(self) -> SearchResult:
        outputs = (key for key, place in self.now.places.items() if place.role == Role.OUTPUT)
        waiting = [key for key in outputs if self.compared(key).difference]
        met, origins, starts_as_rounding = dict.fromkeys(waiting), [], False
        while waiting:
            key = waiting.pop()
            own, inputs = self.compared(key), self._inputs(key)
            if not inputs.differing:
                if not own.is_beyond_rounding:
                    starts_as_rounding = True
                # Whatever runs more or less often was steered there, unless it is a call that raised.
                elif not own.is_recounted or self.now.places[key].role == Role.CALL:
                    origins.append(self._origin(key, inputs))
            further = [source for source in inputs.differing or inputs.indirect if source not in met]
            met |= dict.fromkeys(further)
            waiting += dict.fromkeys(further)
        origins.sort(key=lambda origin: origin.time)
        differing = sorted(met, key=lambda key: self.compared(key).time)
        return SearchResult(origins, starts_as_rounding, [self.now.places[key] for key in differing])
