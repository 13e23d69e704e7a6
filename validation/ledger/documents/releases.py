"""The rules that summaries and fleet reports share, since either can release."""

from collections.abc import Iterable

from validation.ledger.events import StatusChecked
from validation.ledger.state import (
    Document,
    Run,
    SignableItem,
    View,
)


def allows_record(view: View, cited: Iterable[Document]) -> bool:
    parts = (document.event.kind for document in cited if document.is_part)
    return view.policy.record_replaces("report") and all(map(view.policy.record_replaces, parts))


def overtaken(view: View, summary: Document) -> str | None:
    """Why a summary that was drafted can no longer be approved."""
    if summary.is_record and not allows_record(view, view.cited(summary)):
        return "the policy now wants its parts signed on their own"
    for document in view.cited(summary):
        # Two clones may have given one ID to reports on different runs.
        stays = document.event.kind == "deviation" and view.approval(document)
        if view.rejected(document) or not (stays or view.document(document.event.id) is document):
            return f"{view.label(document)}, which it cites, was rejected or revised"
        if any(s.event.repeat and not s.entry.within(summary.entry.past) for s in view.signatures(document)):
            return f"the scope of {view.label(document)} was widened since"
    for target in summary.event.targets if summary.event.released else ():
        for run in view.open_deviations(target):
            if not run.endings[0].entry.within(summary.entry.past):
                return f"{view.deviation_label(run)} has opened since"
    return next(filter(None, (_since(view, summary, *each) for each in summary.rests_on.items())), None)


def _since(view: View, report: Document, target: str, runs: list[Run]) -> str | None:
    """A fleet report is about a node's latest runs, and the changes that had been seen on it."""
    past = report.entry.past
    for run in runs:
        for later in view.attempts(run.protocol.event.id, target):
            if not later.entry.within(past) and view.completion(later):
                return f"{view.label(later)} has tested {target} since"
    release = View(view.state, past).release(target)
    checks = view.state.checks.get((release.entry.hash, target), []) if release else []
    entries = [
        n
        for n in checks
        if view.counts(n) and isinstance(n.event, StatusChecked) and n.event.result == "differed"
    ]
    known = {entry.evidence("changes") for entry in entries if entry.within(past)}
    return f"{target} has changed since" if any(n.evidence("changes") not in known for n in entries) else None


def lacks_decision(view: View, item: SignableItem) -> Document | None:
    """The change whose window still needs QA's decision, if approving `item` would release it."""
    if not isinstance(item, Document) or not item.event.released:
        return None
    return next((change for change in (item, *view.cited(item)) if undecided(view, change)), None)


def undecided(view: View, change: Document) -> bool:
    on_records = (ruling for ruling in view.rulings(change) if ruling.event.item != change.entry.hash)
    return change.event.window and not any(s.event.decision for s in (*view.signatures(change), *on_records))


def takes_conclusion(view: View, item: SignableItem) -> bool:
    """Whether the next signature is that of a record's author, who has yet to conclude."""
    is_record = isinstance(item, Document) and item.is_record
    return is_record and not item.entry.evidence("conclusion") and not view.signatures(item)


def lacks_conclusion(view: View, item: SignableItem) -> bool:
    """Only a release must have one."""
    return isinstance(item, Document) and item.event.released and takes_conclusion(view, item)
