"""`verify` for studies: an award is computed again from the study and the runs as they stood."""

import json
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from validation.documents import study_plan, study_report
from validation.model.base import sha256
from validation.model.errors import DamagedError
from validation.records.reading import Records, Remark
from validation.records.rules.studies import overtaken
from validation.records.state import Document, View
from validation.selection.award import Award
from validation.selection.deciding import basis_of, decide, versions_of
from validation.selection.study import Registered
from validation.suite.judging import MALFORMED
from validation.workflow.study import packages
from validation.workflow.study.printed import misprints

_WORDING = ("why", "label")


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
    opened = packages.all_opened(kept := packages.kept_in(records, document.node))
    for before in (d for d in earlier[-1:] if then.view.counts(d.node)):
        for root, older in packages.all_opened(packages.kept_in(records, before.node)).items():
            if not packages.extends(opened.get(root), older):
                yield f"It leaves out entries of a package that {records.view.label(before)} had."
    versions = versions_of(then, records.view.cited(document)[0].event.id)
    try:
        award, stored = decide(then, versions, opened), records.parsed(document.node, "award", Award)
        content = records.evidence(document.node, "content")
        printed = dict(json.loads(content)["facts"]).get("Winner")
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
    if difference := next(found, None):
        yield difference
        return
    # From the stored figures, which round as they did. The rest of the context is only in prose.
    context = study_report.Context(versions, {root: sha256(data) for root, data in kept.items()}, 0, (), ())
    yield from misprints(content, study_report.report(stored, context))


def check_study(records: Records, document: Document) -> Iterator[str]:
    view, node = replace(records, seen=document.node.past).view, document.node
    versions = (d.node for d in view.state.documents[document.event.id] if d.node.index < node.index)
    if any(all(d.evidence(role) == node.evidence(role) for role in ("study", "content")) for d in versions):
        return  # it was issued again, with what was checked then
    before = view.approved(document.event.id)
    previous = records.parsed(before.node, "study", Registered) if before else None
    due = study_plan.plan(records.parsed(node, "study", Registered), previous)
    yield from misprints(records.evidence(node, "content"), due)


def superseded_awards(view: View) -> Iterator[Remark]:
    for name in view.of_kind("award"):
        if (signed := view.approved(name)) and (why := overtaken(view, signed)):
            yield Remark("superseded", view.label(signed), f"{why}. Score it again.")
