"""`verify` for awards: each is computed again from the study and the runs as they stood."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from validation.model.errors import DamagedError
from validation.records.reading import Records, Remark
from validation.records.rules.studies import overtaken
from validation.records.state import Document, View
from validation.selection.award import Award
from validation.selection.deciding import basis_of, decide, versions_of
from validation.suite.judging import MALFORMED
from validation.workflow.study import packages

_WORDING = ("why", "label", "stack")


def _differences(was: Any, now: Any, place: str) -> Iterator[str]:
    """Another machine's NumPy may differ in the last digits."""
    if isinstance(was, dict) and isinstance(now, dict) and was.keys() == now.keys():
        for key in (key for key in was if key not in _WORDING or isinstance(was[key], dict)):
            yield from _differences(was[key], now[key], f"{place}.{key}")
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for number, pair in enumerate(zip(was, now, strict=True)):
            yield from _differences(pair[0], pair[1], f"{place}[{number}]")
    elif was != now and not (
        isinstance(was, float) and isinstance(now, float) and math.isclose(was, now, rel_tol=1e-6)
    ):
        yield f"{place} is recorded as {str(was)[:60]}, but the study and its runs give {str(now)[:60]}."


def check_award(records: Records, document: Document) -> Iterator[str]:
    earlier = [
        d for d in records.view.state.documents[document.event.id] if d.node.index < document.node.index
    ]
    then, event = replace(records, seen=document.node.past), document.event
    opened = packages.all_opened(packages.kept_in(records, document.node))
    for before in (d for d in earlier[-1:] if then.view.counts(d.node)):
        for root, older in packages.all_opened(packages.kept_in(records, before.node)).items():
            if not packages.extends(opened.get(root), older):
                yield f"It leaves out entries of a package that {records.view.label(before)} had."
    versions = versions_of(then, records.view.cited(document)[0].event.id)
    try:
        award, stored = decide(then, versions, opened), records.parsed(document.node, "award", Award)
        printed = dict(json.loads(records.evidence(document.node, "content"))["facts"]).get("Winner")
    except MALFORMED as cause:
        raise DamagedError(f"Its study or its content is malformed: {cause!r}.") from cause
    ranking = award.rankings[-1]
    if event.basis != basis_of(then, versions):
        yield "It does not name every run of its candidates."
    if event.outcome != ranking.outcome:
        yield f"It is recorded as {event.outcome}, but the study and its runs give {ranking.outcome}."
    if printed != (ranking.winner or "None"):
        yield f"It prints {printed} as the winner, but the study and its runs give {ranking.winner}."
    found = _differences(stored.model_dump(mode="json"), award.model_dump(mode="json"), "award")
    yield from filter(None, [next(found, None)])


def superseded_awards(view: View) -> Iterator[Remark]:
    for name in view.of_kind("award"):
        if (signed := view.approved(name)) and (why := overtaken(view, signed)):
            yield Remark("superseded", view.label(signed), f"{why}. Score it again.")
