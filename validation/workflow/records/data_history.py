"""How often a test data set has been used, on which models and by whom."""

from collections.abc import Iterator
from pathlib import PurePath

from validation.documents.content.model_evidence import DataHistory, DataUse, data_sets_of
from validation.ledger.events import Noticed
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.regression.wording import listed
from validation.schema.base import digest_of
from validation.schema.protocol import FrozenProtocol

_HOW_IT_RUNS = ("directory", "call_timeout_s", "unwatched")  # no part of what the model is


def _models(specification: FrozenProtocol, data: str) -> Iterator[tuple[str, str]]:
    """Each model that a protocol tries on the data with this hash: its digest, and its name."""
    hashes = {item.name: item.sha256 for item in specification.inputs}

    def by_content(value: object, files: list[str]) -> object:
        """With hashes for names, so that moving a file makes no new model."""
        if isinstance(value, dict):
            return {key: by_content(item, files) for key, item in value.items()}
        if isinstance(value, list):
            return [by_content(item, files) for item in value]
        if isinstance(value, str) and value in hashes:
            files.append(PurePath(value).name)
            return hashes[value]
        return value

    for case in specification.cases:
        if case.request and data in (hashes[name] for name in data_sets_of(case)):
            for args in (case.request.args, *case.request.each):
                if model := args.get("model"):
                    files = list[str]()
                    model = {key: own for key, own in sorted(model.items()) if key not in _HOW_IT_RUNS}
                    digest = digest_of(by_content(model, files))
                    yield digest, f"{listed(dict.fromkeys(files), 4) or 'No files'} ({digest[:8]})"


def history_of(records: Records, data: str) -> DataHistory:
    """`data` is a SHA-256. A run counts once it has started, whatever became of it."""
    view, by_protocol = records.view, dict[Document, list[Run]]()
    for run in view.state.all_runs():
        if run.entry.within(view.seen) and not run.event.production and run.protocol.event.family != "iq":
            by_protocol.setdefault(run.protocol, []).append(run)
    names, runs_of, protocols = dict[str, str](), dict[str, list[Run]](), set[Document]()
    for protocol, runs in by_protocol.items():
        if data.encode() not in records.evidence(protocol.entry, "specification"):
            continue  # which spares parsing the large ones
        specification = records.specification(protocol)
        for run in runs:
            carried = {test for ending in view.counted(run.endings) for test in ending.event.carried}
            cases = tuple(case for case in specification.cases if case.test not in carried)
            for digest, name in dict(
                _models(specification.model_copy(update={"cases": cases}), data)
            ).items():
                names[digest] = name
                runs_of.setdefault(digest, []).append(run)
                protocols.add(protocol)
    uses = []
    for digest, runs in runs_of.items():
        runs.sort(key=lambda run: run.entry.index)
        people = list(dict.fromkeys(run.entry.actor for run in runs))
        labels = list(map(view.label, runs))
        uses.append(DataUse(names[digest], labels, people, runs[0].began[:10], runs[-1].began[:10]))
    dry_runs = {
        entry.event.id
        for entry in records.ledger.entries
        if isinstance(entry.event, Noticed) and entry.event.what == "dry_run" and entry.within(view.seen)
        if View(view.state, entry.past).approved(entry.event.about) in protocols
    }
    return DataHistory(uses, len(dry_runs))
