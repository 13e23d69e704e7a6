"""Names what a page showed, so that a signature is refused if that changed before it was made."""

from validation.ledger.rules.signatures import closed, outstanding
from validation.ledger.state import Document, Run, SignableItem, View, fleet_id, summary_id
from validation.schema.base import digest_of
from validation.schema.system import fleet_of
from validation.workflow.changes.change_progress import runs_under


def _signed(view: View, item: SignableItem) -> list[object]:
    return [
        item.entry.hash,
        [signature.entry.hash for signature in view.signatures(item)],
        closed(view, item),
    ]


def _ended(runs: list[Run]) -> list[list[str]]:
    return [[run.entry.hash, *(ending.entry.hash for ending in run.endings)] for run in runs]


def of_item(view: View, item: SignableItem) -> str:
    """The item, its signatures and needs, those of what it rests on, and the results shown beside it."""
    shown = [*_signed(view, item), [str(need) for need in outstanding(view, item)]]
    if isinstance(item, Document):
        shown += [_signed(view, other) for other in (*view.basis(item), *view.cited(item))]
        shown += _ended(runs_under(view, item)) if item.event.kind == "change" else []
    return digest_of(shown)


def latest_summary(view: View, target: str) -> Document | None:
    return view.document(summary_id(target)) or view.document(fleet_id(target))


def of_target(view: View, target: str) -> str:
    """What a conclusion, a write-up or a manual step is about: protocols, last runs and their documents."""
    protocols = view.protocols(target)
    last = {
        key: runs[-1] for key, runs in view.state.attempts.items() if target in (key[1], fleet_of(key[1]))
    }
    deviating = [run for name in sorted({name for _, name in last}) for run in view.open_deviations(name)]
    documents = [
        *protocols,
        view.open_change(target),
        latest_summary(view, target),
        *map(view.deviation, deviating),
    ]
    steps = [entry.hash for protocol in protocols for entry in view.performed(protocol, target)]
    return digest_of([target, _ended([*last.values()]), [d and _signed(view, d) for d in documents], steps])
