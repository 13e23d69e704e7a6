"""The finding in words. It names code, packages and files, and never a value."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from validation.oq.cause.origins import Origin, SearchResult
from validation.oq.cause.traces import Place, Setting
from validation.portable.trace_format import Role

MOST_ORIGINS, MOST_CHANGES = 3, 8


def not_known(why: str) -> str:
    return f"Where the values first differ cannot be told: {why}."


def _lines(places: Iterable[Place]) -> str:
    lines = list(dict.fromkeys(f"{place.file}:{place.line}" for place in places if place.file))
    return _first_few(lines, ", ")


def _first_few(items: Sequence[str], separator: str) -> str:
    more = [f"and {len(items) - MOST_CHANGES:,} more"] if len(items) > MOST_CHANGES else []
    return separator.join([*items[:MOST_CHANGES], *more])


def _line_and_function(place: Place, function: str) -> str:
    return f"{place.file}:{place.line}, {function}" if function else f"{place.file}:{place.line}"


def _layer(place: Place) -> str:
    return f"the layer {place.name}" if place.name else "the model"


def _within_model(place: Place) -> str:
    if place.role == Role.NODE:
        return f"at {place.name}"
    if place.role == Role.LAYER:
        words = f"in {_layer(place)} ({place.function.rpartition('.')[2]})"
        return f"{words}, outside its inner layers" if place.results else words
    if place.role == Role.INPUT:
        return f"in {place.remark or 'the code'}, on the way into {_layer(place)}"
    if place.remark:
        return f"at {place.remark}, and only when ONNX Runtime optimises the graph"
    if place.results:
        return "in the ONNX graph as it is run, though no node differs with the optimiser off"
    return "in the ONNX graph, whose nodes could not be traced"


def _object_read(origin: Origin) -> Place | None:
    """The call that made a package's object, if the origin only takes an attribute or an item from that."""
    place = origin.place
    return origin.unseen_object if place.reads and place.role in (Role.VARIABLE, Role.OPERATION) else None


def _where(origin: Origin) -> str:
    place = origin.place
    if place.role in (Role.NODE, Role.LAYER, Role.INPUT, Role.GRAPH):
        return _within_model(place)
    if place.role == Role.OUTPUT:
        return (
            "after the last step that is traced" if place.is_traced else f"in {place.function or 'the model'}"
        )
    if not place.file:
        return f"in {place.name}, {place.function}" if place.function else f"in {place.name}"
    if maker := _object_read(origin):
        made_at = _line_and_function(maker, maker.function)
        return f"in the object from {made_at}, as {place.file}:{place.line} reads it"
    if place.role == Role.VARIABLE and place.name:
        return f"in `{place.name}` as {place.file}:{place.line} reads it, and what changed that was not seen"
    words = f"at {_line_and_function(place, (origin.call or place).function)}"
    return f"{words}, in what that does to `{place.name}`" if place.role == Role.STATE else words


def _is_an_edit(origin: Origin) -> bool:
    """It only hands on what comes from lines that the reference did not have."""
    place = origin.place
    hands_on = place.role == Role.VARIABLE or place.is_traced
    return bool(origin.edited) and hands_on


class FindingWriter:
    """`changed_reads` names the files that the workload opens by itself, and that differ."""

    def __init__(self, before: Setting, now: Setting, changed_reads: Sequence[str]) -> None:
        self.before, self.now, self.changed_reads = before, now, changed_reads
        self._named: set[str] = set()

    def _versions(self, name: str) -> tuple[str | None, str | None]:
        if name == "Python":
            return self.before.python, self.now.python
        return self.before.versions.get(name), self.now.versions.get(name)

    def _package(self, name: str) -> str:
        before, now = self._versions(name)
        if before == now:
            return f"{name} is {now} as before"
        if before is None or now is None:
            return f"{name} {before} is gone" if before else f"{name} {now} is new"
        return f"{name} {before} → {now}"

    def _packages_of(self, module: str) -> list[str]:
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return [] if top == "builtins" else ["Python"]
        return self.now.providers.get(top, [])

    def _origin(self, origin: Origin) -> str:
        if _is_an_edit(origin):
            return f"at {_lines(origin.edited)}, where the code was edited"
        acting = _object_read(origin) or origin.call or origin.place
        names = [] if acting.role == Role.VARIABLE else self._packages_of(acting.module)
        new_names = [name for name in names if name not in self._named]
        self._named.update(names)
        return "; ".join([_where(origin), *map(self._package, new_names)])

    def _doubts(self, origin: Origin) -> Iterator[str]:
        if origin.edited and not _is_an_edit(origin):
            yield f"It is fed by {_lines(origin.edited)}, where the code was edited."
        if origin.place.file and (maker := origin.unseen_object) and not _object_read(origin):
            made_at = _line_and_function(maker, maker.function)
            yield f"It uses an object from {made_at}, which cannot be compared."
        if origin.has_unseen_data:
            yield "Some of what feeds it is too large to be compared, so the difference may start earlier."
        if origin.has_rounding:
            yield "What feeds it differs no more than rounding does."

    def _other_changes(self) -> Iterator[str]:
        before, now = self.before, self.now
        files = [name for name in now.files if before.files.get(name) != now.files[name]]
        yield from (f"the file {name}" for name in dict.fromkeys([*files, *self.changed_reads]))
        if before.time_zone != now.time_zone:
            yield f"the time zone {before.time_zone} → {now.time_zone}"
        if before.locale != now.locale:
            yield f"the locale {before.locale} → {now.locale}"
        if before.device != now.device:
            yield f"the device {before.device} → {now.device}"
        # What was updated says more than what came with it.
        loaded = sorted(before.loaded | now.loaded, key=lambda name: (None in self._versions(name), name))
        for name in ("Python", *loaded):
            if name not in self._named and len(set(self._versions(name))) > 1:
                yield self._package(name)

    def with_changes(self, *sentences: str) -> str:
        changes = _first_few(list(self._other_changes()), "; ")
        return " ".join([*sentences, f"Changed since the reference: {changes}."] if changes else sentences)

    def of(self, search: SearchResult) -> str:
        if not search.origins:
            return self.with_changes(not_known(_why_none(search)))
        first, *others = search.origins
        sentences = [f"Finding, for the engineer to confirm: the values differ first {self._origin(first)}."]
        sentences += self._doubts(first)
        told = {_where(first)}
        for origin in others:
            if len(told) < MOST_ORIGINS and _where(origin) not in told and not _only_hands_on(origin):
                told.add(_where(origin))
                sentences.append(f"They also start to differ {self._origin(origin)}.")
        return self.with_changes(*sentences)


def _only_hands_on(origin: Origin) -> bool:
    return origin.place.role == Role.VARIABLE and not origin.edited


def _why_none(search: SearchResult) -> str:
    if search.starts_as_rounding:
        return "the differences start as small as rounding, and no one step makes them"
    if lines := _lines(place for place in search.differing if place.role != Role.VARIABLE):
        return f"the values that differ feed each other, as in a loop, at {lines}"
    return "no traced value differs while all that feed it are the same"
